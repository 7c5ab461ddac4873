"""The notebooks that the built site hands out."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

from scripts.plain import copies
from scripts.site import pages

pytestmark = pytest.mark.browser
SITE = pages.ROOT / "_build" / "html"
TEMPLATE = pages.ROOT / "book/guide/template.ipynb"
# The words of each box's title, without those of its formulas, which MathJax may have typeset.
TITLES = """html => {
    const page = new DOMParser().parseFromString(html, "text/html");
    page.querySelectorAll(".math").forEach(formula => formula.remove());
    const titles = page.querySelectorAll(":is(.proof, .exercise) > .admonition-title");
    return [...titles].map(title => title.textContent);
}"""


def test_the_download_button_gives_the_plain_notebook(browser, base):
    tab = browser.new_page()
    tab.goto(base + "book/guide/template.html")
    tab.locator(".dropdown-download-buttons > button").click()
    button = tab.locator(".btn-download-source-button")
    expect(button).to_be_visible()
    with tab.expect_download() as started:
        button.click()
    content = started.value.path().read_bytes()
    assert started.value.suggested_filename == "template.ipynb"
    assert content == copies.convert(TEMPLATE)
    assert b"Mallows (1957)" in content and b"{cite" not in content and b":::" not in content
    tab.close()


def words(heading):
    return re.findall(r"[^\W_]+", re.sub(r"\$.*?\$", "", heading))


@pytest.mark.parametrize("path", pages.notebooks(), ids=pages.relative)
def test_boxes_have_the_headings_and_numbers_that_they_have_on_the_site(browser, path):
    tab, name = browser.new_page(), pages.relative(path)
    on_site = tab.evaluate(TITLES, (SITE / name).with_suffix(".html").read_text(encoding="utf-8"))
    tab.close()
    if not on_site:  # a fork's own page may have no box
        assert not re.search(r"\{(prf:|exercise)", path.read_text(encoding="utf-8"))
        return
    text = "\n".join(cell.source for cell in nbformat.read(SITE / "_sources" / name, 4).cells)
    kinds = "|".join({title.split()[0] for title in on_site})
    in_copy = re.findall(rf"^[> ]*> (\*\*(?:{kinds})(?: \S*\d)?\*\*.*)", text, re.MULTILINE)
    assert list(map(words, in_copy)) == list(map(words, on_site))
