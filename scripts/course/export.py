"""Export the chapters as a course: a folder for students and one for the instructor."""

import argparse
from pathlib import Path

from scripts.plain import ConversionError, answers, copies, ledger
from scripts.site import pages

AUDIENCES: dict[str, copies.Solutions] = {"student": "removed", "instructor": "open"}


def select(chapters: str) -> list[Path]:
    """The pages of the chapters named by number or by folder, as in "1, 02-rankings"; or all."""
    available = [path for path in pages.toc_files() if pages.chapter_number(path) is not None]
    chosen: set[Path] = set()
    for name in chapters.replace(",", " ").split():
        found = {
            path
            for path in available
            if name == path.parent.name or name.lstrip("0") == str(pages.chapter_number(path))
        }
        if not found:
            folders = ", ".join(dict.fromkeys(path.parent.name for path in available))
            raise SystemExit(f"CHAPTERS has {name!r}, but the chapters are {folders}.")
        chosen |= found
    return [path for path in available if path in chosen or not chosen]


def render(selected: list[Path]) -> dict[str, bytes]:
    """Every file of the course, by its path in the output folder."""
    files = {}
    for audience, solutions in AUDIENCES.items():
        for page in selected:
            name = f"{audience}/{page.parent.name}/{page.name}"
            files[name] = copies.convert(page, selected, solutions)
        files[f"{audience}/LICENSE"] = (pages.ROOT / "LICENSE").read_bytes()
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chapters", default="", help='such as "1 2"; all by default')
    parser.add_argument("--out", type=Path, default=Path("build/course"))
    options = parser.parse_args()
    selected = select(options.chapters)
    try:
        files = render(selected)
    except ConversionError as error:
        raise SystemExit(error) from None
    for_students = [name for name in files if name.startswith("student/")]
    ledger.report(ledger.export(files, options.out, unrun=for_students), options.out)
    answers.report(selected)
    print(f"{len(selected)} pages are in {options.out}/student and {options.out}/instructor.")
