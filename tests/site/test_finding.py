"""Finding things on the built site: the search, the links to the reference, the bibliography."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from robustbook.page.claims import claim_anchor
from scripts.site import pages, scorecard
from scripts.site.reference import public_names

pytestmark = pytest.mark.browser
PATIENCE = 60_000
BREAKDOWN = "book/04-breakdown/breakdown-function.html"
KEMENY = "book/reference/rankings.html#robustbook.rankings.kemeny"

# The search page's own ranking, without the wait for it to show its results one by one.
RANKED = """queries => queries.map(query =>
    Search._performSearch(...Search._parseQuery(query))
        .reverse().map(([page, , anchor]) => `${page}.html${anchor}`))"""


def needs(chapter):
    dropped = not (pages.ROOT / "book" / chapter).exists()
    return pytest.mark.skipif(dropped, reason=f"this fork has dropped {chapter}")


def search(tab, base, query):
    """Search as a reader does, and return the links that are found."""
    tab.goto(f"{base}search.html?{urlencode({'q': query})}")
    expect(tab.locator("#search-results h2")).to_have_text("Search Results", timeout=PATIENCE)
    tab.wait_for_load_state("networkidle")
    return tab.locator("#search-results li > a")


def ranked(tab, base, queries):
    tab.goto(f"{base}search.html")
    return dict(zip(queries, tab.evaluate(RANKED, list(queries)), strict=True))


def spot(tab):
    """The element on which the page has landed, once its formulas have taken up their room."""
    tab.wait_for_load_state("networkidle")
    tab.evaluate("window.MathJax?.startup?.promise")
    tab.wait_for_function(
        """() => {
            const top = document.querySelector(":target")?.getBoundingClientRect().top;
            return top >= 0 && top < innerHeight - 40;
        }""",
        timeout=PATIENCE,
    )
    return tab.locator(":target")


def verdict_address(entry):
    page = pages.relative(entry.page.with_suffix(".html"))
    return f"{page}#{claim_anchor(entry.claim, entry.finding)}"


def glossary_terms():
    source = (pages.ROOT / "book/glossary.md").read_text(encoding="utf-8")
    tables = re.findall(r"^\| Term \|.*\n.*\n((?:\|.*\n?)+)", source, re.MULTILINE)
    terms = [row.split("|")[1].strip() for table in tables for row in table.splitlines()]
    return [re.sub(r"[*`]", "", term) for term in terms if "$" not in term]


@needs("04-breakdown")
@pytest.mark.parametrize("query", ["Theorem 4.3.3", "thm 4.3.3", "Thm. 4.3.3", "4.3.3"])
def test_a_theorem_is_found_by_its_number(tab, base, query):
    results = search(tab, base, query)
    assert results.first.get_attribute("href") == f"{BREAKDOWN}#theorem-4-3-3"
    assert results.nth(1).get_attribute("href").startswith(f"{BREAKDOWN}#claim-theorem-4-3-3")
    results.first.click()
    expect(spot(tab)).to_contain_text(re.compile(r"^\s*Theorem 4\.3\.3"))


@needs("07-topology")
def test_a_figure_of_the_thesis_leads_to_the_verdict_on_it(tab, base):
    search(tab, base, "Figure 7.19").first.click()
    expect(spot(tab)).to_contain_text("Thesis, Figure 7.19")


@pytest.mark.parametrize("query", ["Theorem 9.9.9", "thm 9.9.9", "9.9.9", "Theorem 3.4.3.3"])
def test_a_number_that_the_book_lacks_finds_nothing(tab, base, query):
    expect(search(tab, base, query)).to_have_count(0)


def test_every_claim_brings_its_statement_or_its_verdict_first(tab, base):
    entries = scorecard.entries()
    results = ranked(tab, base, sorted({entry.claim for entry in entries}))
    for claim, (first, *_) in results.items():
        verdicts = {verdict_address(entry) for entry in entries if entry.claim == claim}
        statement = "#" + re.sub(r"\W+", "-", claim.lower())
        assert first in verdicts or first.endswith(statement), claim
        assert verdicts <= set(results[claim]), claim


def test_a_glossary_term_lands_on_its_row(tab, base):
    term = glossary_terms()[-1]
    search(tab, base, term).first.click()
    expect(spot(tab).locator("td > p").first).to_have_text(term.replace("'", "’"))


def test_every_glossary_term_brings_its_own_row_first(tab, base):
    results = ranked(tab, base, glossary_terms())
    tab.goto(f"{base}book/glossary.html")
    first_cells = "rows => rows.map(row => [row.id, row.querySelector('td > p').textContent])"
    rows = dict(tab.locator("tr[id]").evaluate_all(first_cells))
    assert len(results) > 30
    for term, (first, *_) in results.items():
        page, _, anchor = first.partition("#")
        assert page == "book/glossary.html", term
        assert rows[anchor].replace("’", "'") == term.replace("’", "'")


@pytest.mark.parametrize("query", ["kemeny", "rankings.kemeny", "robustbook.rankings.kemeny()"])
def test_a_function_is_found_by_its_name(tab, base, query):
    search(tab, base, query).first.click()
    tab.wait_for_url(base + KEMENY)
    expect(spot(tab)).to_contain_text("kemeny(profile")


def test_every_public_name_brings_its_own_entry_first(tab, base):
    """A bare name may also be a glossary term, or a name in another package, which can precede."""
    names = [(package, name) for package, listed in public_names().items() for name in listed]
    results = ranked(tab, base, [query for pair in names for query in (pair[1], ".".join(pair))])
    for package, name in names:
        entry = f"book/reference/{package}.html#robustbook.{package}.{name}"
        assert results[f"{package}.{name}"][0] == entry
        for earlier in results[name][: results[name].index(entry)]:
            assert "#term-" in earlier or earlier.lower().endswith(f".{name.lower()}"), name


@needs("04-breakdown")
def test_a_page_links_the_functions_that_its_code_uses(tab, base):
    tab.goto(base + BREAKDOWN)
    tab.locator(".functions-used").get_by_role("link", name="kemeny", exact=True).click()
    tab.wait_for_url(base + KEMENY)


def test_a_name_in_backticks_links_to_its_entry(tab, base):
    tab.goto(f"{base}book/guide/writing.html")
    tab.locator("article p").get_by_role("link", name="page.claim", exact=True).first.click()
    expect(spot(tab)).to_contain_text("claim(name, verdict")


def test_the_bibliography_links_to_arxiv_and_to_dois(tab, base):
    tab.goto(f"{base}book/bibliography.html")
    links = tab.locator("article a").evaluate_all("links => links.map(link => link.href)")
    assert "https://arxiv.org/abs/1706.06083" in links
    assert "https://doi.org/10.1214/aoms/1177703732" in links
