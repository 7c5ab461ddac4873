"""What one page must know of the others: their headings, and where its exercises' count starts.

Each page is read once for all the pages that ask about it.
"""

import functools
import itertools
from pathlib import Path

import yaml
from myst_parser.mdit_to_docutils.base import default_slugify

from scripts.plain import syntax
from scripts.site import pages


@functools.cache
def book() -> dict[Path, str]:
    """The pages in reading order, each with the prefix of its exercises' numbers, such as "4.".

    A chapter in a numbered part of ``_toc.yml`` has its folder's number, here and on the site. If
    the folder has none, or an earlier chapter has taken it, the chapter gets the first number
    after those of all the folders. The unnumbered pages have no prefix.
    """
    toc = yaml.safe_load((pages.ROOT / "_toc.yml").read_text(encoding="utf-8"))
    spare = itertools.count(1 + max(pages.chapter_number(page) or 0 for page in pages.toc_files()))
    first_pages: dict[Path, str] = {}
    for part in toc.get("parts", [toc]):
        numbered = part.get("numbered") or part.get("options", {}).get("numbered")
        for name in (entry["file"] for entry in part.get("chapters", []) if "file" in entry):
            page, prefix = (pages.ROOT / name).with_suffix(""), ""
            if numbered:
                number = pages.chapter_number(page)
                is_free = number is not None and f"{number}." not in first_pages.values()
                prefix = f"{number if is_free else next(spare)}."
            first_pages[page] = prefix
    prefixes, prefix = {}, ""
    for page in pages.toc_files():
        prefixes[page] = prefix = first_pages.get(page.with_suffix(""), prefix)
    return prefixes


def exercises_before(page: Path) -> tuple[str, int]:
    """The prefix of the page's exercise numbers, and how many earlier exercises share it."""
    if page not in book():
        return "", 0
    prefix, order = book()[page], list(book())
    earlier = [other for other in order[: order.index(page)] if book()[other] == prefix]
    return prefix, sum(map(_count_exercises, earlier))


@functools.cache
def headings(page: Path) -> dict[str, str]:
    """The words of each heading, by the slug with which a MyST link reaches it."""
    found = {}
    for text in _prose(page):
        for node in syntax.parse(text).children if "# " in text else []:
            if node.type == "heading":
                kinds = ("text", "text_special", "code_inline")
                words = "".join(part.content for part in node.walk() if part.type in kinds)
                found[default_slugify(words)] = words
    return found


@functools.cache
def _count_exercises(page: Path) -> int:
    found = [d for text in _prose(page) if "{exercise}" in text for d in syntax.directives(text)]
    return sum(d.name == "exercise" and "nonumber" not in d.options for d in found)


@functools.cache
def _prose(page: Path) -> list[str]:
    if page.suffix != ".ipynb":
        return [page.read_text(encoding="utf-8")]
    return [cell.source for cell in pages.read(page).cells if cell.cell_type == "markdown"]
