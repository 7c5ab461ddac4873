"""Write a plain working copy of each page, and a start page that leads to them."""

import argparse
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from scripts.lab import scorecard
from scripts.plain import ConversionError, answers, copies, ledger, syntax
from scripts.site import pages

BOOK = pages.ROOT / "book"
SPHINX_ONLY = {"eval-rst", "package-index", "toctree"}
START = """\
# Start here

These notebooks are your own copies of the book's pages, so change whatever you like. Open one from
the contents below. Run a cell with Shift+Enter, or the whole page with *Run All Cells* in the *Run*
menu. Proofs and solutions are folded: click one to open it. Run All leaves them shut.

`make lab` never overwrites a page whose cells you have changed. To get a fresh copy of one, rename
or delete yours, and run `make lab` again. To change the book itself, use `make edit`.

## Contents
"""


def readable_pages() -> list[Path]:
    """The pages of the book, but for the library's reference, which only Sphinx can write out."""

    def needs_sphinx(page: Path) -> bool:
        found = syntax.directives(page.read_text(encoding="utf-8"))
        return any(directive.name in SPHINX_ONLY for directive in found)

    in_book = [page for page in pages.toc_files() if page.is_relative_to(BOOK)]
    return [page for page in in_book if page.suffix == ".ipynb" or not needs_sphinx(page)]


def start_page(chosen: list[Path]) -> str:
    """What to do, and the contents, with a chapter's pages listed under its first one."""
    lines, chapters = [], set()
    for page in chosen:
        link = f"[{pages.title(page)}]({quote(page.relative_to(BOOK).as_posix())})"
        if (number := pages.chapter_number(page)) is None:
            lines.append(f"- {link}")
        else:
            lines.append(f"  - {link}" if number in chapters else f"- **Chapter {number}: {link}**")
            chapters.add(number)
    return "\n".join([START, *lines])


def render() -> dict[str, bytes]:
    """Every file of the workbook, by its path in the output folder."""
    chosen = readable_pages()
    files = {"start.md": copies.convert_text(start_page(chosen), BOOK / "start.md", chosen)}
    for page in chosen:
        files[page.relative_to(BOOK).as_posix()] = plain_copy(page, chosen)
    return files


def plain_copy(page: Path, beside: Collection[Path] = ()) -> bytes:
    """The plain copy of a readable page, with the scorecard's tables written out."""
    if page.suffix == ".ipynb":
        return copies.convert(page, beside)
    text = scorecard.fill(page.read_text(encoding="utf-8"), page)
    return copies.convert_text(text, page, beside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("workbook"))
    out = parser.parse_args().out
    try:
        files = render()
    except ConversionError as error:
        raise SystemExit(f"{error}\n`make edit` opens the sources.") from None
    ledger.report(ledger.export(files, out), out)
    answers.report(pages.notebooks())
    print(f"Your copies of the pages are in {out}.")
