"""The steps of the guide's "Teach with it", on a copy of the repository."""

import json
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
import yaml

from scripts.site import pages

pytestmark = pytest.mark.install

# Every test of `make test` that reads the book's pages, its guide or its table of contents.
TESTS_OF_THE_BOOK = [
    *("tests/test_book.py", "tests/test_page_recipe.py", "tests/test_guide.py"),
    *("tests/test_dependencies.py", "tests/scripts/course", "tests/scripts/lab"),
    "tests/scripts/plain",
]


def module(*arguments, cwd):
    subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, check=True)


def text(path):
    return path.read_text(encoding="utf-8")


def keep_one_chapter_and_add_pages(clone, kept):
    """Drop every other chapter. Add a copy of the template, and a page that has no exercises."""
    dropped = [folder.name for folder in clone.glob("book/[0-9]*") if folder.name != kept]
    for name in dropped:
        shutil.rmtree(clone / "book" / name)
    shutil.copy(clone / "book/guide/template.ipynb", clone / "book" / kept / "my-page.ipynb")
    notes = pages.read(clone / "book/guide/template.ipynb")
    cells = [nbformat.v4.new_markdown_cell("# My notes"), nbformat.v4.new_code_cell("x = 1")]
    notes.cells = [*cells, nbformat.v4.new_code_cell("")]  # as JupyterLab leaves it
    nbformat.write(notes, clone / "book" / kept / "my-notes.ipynb")

    toc = yaml.safe_load(text(clone / "_toc.yml"))
    for part in toc["parts"]:
        part["chapters"] = [c for c in part["chapters"] if c["file"].split("/")[1] not in dropped]
        for chapter in part["chapters"]:
            if kept in chapter["file"]:
                added = [{"file": f"book/{kept}/{name}"} for name in ("my-page", "my-notes")]
                chapter["sections"] = [*chapter.get("sections", []), *added]
    toc["parts"] = [part for part in toc["parts"] if part["chapters"]]
    (clone / "_toc.yml").write_text(yaml.safe_dump(toc), encoding="utf-8")
    return dropped


def test_drop_chapters_add_pages_and_set_the_address(clone):
    # The shortest chapter that is not the first makes the build small, and its number tells.
    folders = [path.parent.name for path in pages.notebooks() if pages.chapter_number(path)]
    kept = min((name for name in folders if name != folders[0]), key=folders.count, default=None)
    if kept is None:
        pytest.skip("there is only one chapter")
    number = int(kept.partition("-")[0])
    dropped = keep_one_chapter_and_add_pages(clone, kept)
    module("scripts.site.repository", "https://github.com/example/course", cwd=clone)
    module("scripts.site.refresh", "my-notes", cwd=clone)

    build = "from jupyter_book.cli.main import main; main()"
    options = ["build", ".", "--warningiserror", "--keep-going", "--quiet"]
    subprocess.run([sys.executable, "-c", build, *options], cwd=clone, check=True)
    module("pytest", *TESTS_OF_THE_BOOK, "-k", "not your_own_network", cwd=clone)

    site = clone / "_build/html/book"
    added = text(site / kept / "my-page.html")
    assert f"/github/example/course/blob/notebooks/book/{kept}/my-page.ipynb" in added
    gone = f"({'|'.join(dropped)})/"
    for path in site.rglob("*.html"):
        assert not re.search(f'href="[^"]*{gone}', text(path)), path

    # The chapter keeps its number in the headings, the previous and next links, the sidebar, the
    # exercises and the search.
    index = json.loads(text(site.parent / "searchindex.js").partition("(")[2].removesuffix(")"))
    for pattern, where in [
        (r'section-number">(\d+)\.', added),
        (r'toctree-l\d.*?href="[^"]*">(\d+)\.', added),
        (r">Exercise (\d+)\.", added),
        (r'section-number">(\d+)\.', "".join(index["titles"])),
    ]:
        assert set(re.findall(pattern, where)) == {str(number)}, pattern

    # The Colab button leads to a file of the published branch, and it is the one that downloads.
    module("scripts.plain", cwd=clone)
    published, downloads = clone / "build/notebooks/book", site.parent / "_sources/book"
    for path in published.rglob("*.ipynb"):
        name = path.relative_to(published)
        assert path.read_bytes() == (downloads / name).read_bytes()
        assert not re.search(gone, text(path)), path
        on_site = re.findall(r">(Exercise [\d.]+) <", text((site / name).with_suffix(".html")))
        assert re.findall(r"\*\*(Exercise [\d.]+)\*\*", text(path)) == on_site
    mine = text(published / kept / "my-page.ipynb")
    assert "(https://example.github.io/course/book/scorecard.html)" in mine
    assert ":::" in text(clone / "book/index.md") and ":::" not in text(downloads / "index.md")
