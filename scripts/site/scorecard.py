"""The scorecard: every claim in the saved outputs of the notebooks in ``_toc.yml``."""

import csv
import html
import itertools
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from robustbook.page.claims import VERDICTS, as_html, claim_anchor, verdict_badge
from scripts.site import pages

CSV_FILE = pages.ROOT / "book" / "scorecard.csv"
COLUMNS = ["claim", "page", "verdict", "evidence"]


class Entry(NamedTuple):
    page: Path
    claim: str
    verdict: str
    finding: str
    evidence: str
    holds: bool
    departures: str = ""

    def row(self) -> list[str]:
        cells = [self.claim, pages.relative(self.page), self.verdict]
        departures = f". Departures: {self.departures}" if self.departures else ""
        cells.append(f"{self.finding} Measured: {self.evidence}{departures}")
        # A spreadsheet would run a cell that begins like a formula.
        return [re.sub(r"^(?=[=+\-@\t\r])", "'", cell) for cell in cells]


def entries() -> list[Entry]:
    """The claims of the chapters, in reading order.

    Those of the guide are only examples, and remain so in a page that began as a copy of one.
    """
    found = [
        Entry(path, **output.metadata["robustbook"])
        for path in pages.notebooks()
        for cell in pages.read(path).cells
        for output in cell.get("outputs", [])
        if "robustbook" in output.get("metadata", {})
    ]
    examples = {(e.claim, e.finding) for e in found if e.page.parent.name == "guide"}
    return [entry for entry in found if (entry.claim, entry.finding) not in examples]


def write() -> None:
    with CSV_FILE.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *(e.row() for e in entries())])


def totals_html(found: list[Entry]) -> str:
    """A tile for each verdict, with its number of rows."""
    counts = Counter(entry.verdict for entry in found)
    tiles = (f"<div><b>{counts[name]}</b>{verdict_badge(name)}</div>" for name in VERDICTS)
    claims = len({entry.claim for entry in found})
    return (
        f'<div class="scorecard-totals">{"".join(tiles)}</div>'
        f"<p><small>{claims} claims, in {len(found)} rows.</small></p>"
    )


def corrections_markdown(found: list[Entry]) -> str:
    return ", ".join(_link(entry) for entry in found if entry.verdict == "corrected") + "."


def verdicts_markdown() -> str:
    rows = (f"| {verdict_badge(name)} | {meaning} |" for name, meaning in VERDICTS.items())
    return "\n".join(["| Verdict | Meaning |", "|---|---|", *rows])


def filters_html(found: list[Entry]) -> str:
    """Menus of the verdicts and of the chapters, which ``scorecard.js`` shows and makes work."""
    chapters: dict[str, str] = {}
    with_claims = {_chapter(entry.page) for entry in found}
    for path in pages.toc_files():  # a chapter is named by its first page
        if (number := _chapter(path)) in with_claims:
            chapters.setdefault(number, f"{number}. {pages.title(path)}")
    chapters.pop("", None)

    def menu(name: str, choices: dict[str, str]) -> str:
        options = "".join(
            f'<option value="{value}">{html.escape(text)}</option>'
            for value, text in ({"": "all"} | choices).items()
        )
        return f'<label>{name.title()} <select name="{name}">{options}</select></label>'

    menus = menu("verdict", {name: name for name in VERDICTS}) + menu("chapter", chapters)
    return f'<form class="scorecard-filters" hidden>{menus}<output></output></form>'


def tables_markdown(found: list[Entry]) -> str:
    """A heading and a table for each page, with links that hold from the folder ``book``."""
    sections = []
    for page, group in itertools.groupby(found, key=lambda entry: entry.page):
        rows = " ".join("".join(map(_row, group)).split())  # a blank line would end the HTML
        sections.append(f'### {pages.title(page)}\n\n<table class="table scorecard">{rows}</table>')
    return "\n\n".join(sections)


def _row(entry: Entry) -> str:
    notes = {"Evidence": entry.evidence, "Departures": entry.departures}
    small = "".join(f"<small><b>{k}:</b> {as_html(v)}</small>" for k, v in notes.items() if v)
    return (
        f'<tr data-verdict="{entry.verdict}" data-chapter="{_chapter(entry.page)}">'
        f"<td>{_link(entry)}<br>{verdict_badge(entry.verdict)}</td>"
        f"<td>{as_html(entry.finding)}{small}</td></tr>"
    )


def _chapter(page: Path) -> str:
    return str(pages.chapter_number(page) or "")


def _link(entry: Entry) -> str:
    address = entry.page.relative_to(pages.ROOT / "book").with_suffix(".html").as_posix()
    anchor = claim_anchor(entry.claim, entry.finding)
    return f'<a href="{address}#{anchor}">{html.escape(entry.claim)}</a>'


if __name__ == "__main__":
    write()
