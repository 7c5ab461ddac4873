"""Keep an answer that someone typed into a source page out of what the students are given.

Nothing in a saved file tells an answer from a new starter, unless the cell is run. So
``make refresh``, which runs it, records each starter that fails its check in ``starters.json``, and
only a recorded starter is handed out. The source page itself is never changed.
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from nbformat import NotebookNode

from robustbook._files import write_whole
from robustbook.page.exercises import PASSED
from scripts.site import pages

RECORD = Path(__file__).with_name("starters.json")
# In the section "Exercises", a cell that has none of these tags must state an exercise.
EXERCISE_TAGS = {"check", "starter", "solution", "given"}
EXERCISE = re.compile(r"^[:`]{3,}\{exercise\}(.*)", re.MULTILINE)

# The lines of each starter, by its page and then by its cell's id.
Record = dict[str, dict[str, list[str]]]


def withhold(notebook: NotebookNode, page: Path) -> list[str]:
    """Take whatever may be an answer out of a notebook in memory, and return a warning for each."""
    record, name = _read_record(), pages.relative(page)
    # A starter that was copied from another page, such as the template, is as good as it was there.
    approved = ["\n".join(lines) for starters in record.values() for lines in starters.values()]
    refresh = f"`make refresh PAGE={name}`"
    kept, warnings = [], []
    for cell, place, is_scratch in _cells(notebook, page):
        if is_scratch:
            warnings.append(
                f"{place}: this cell may hold an answer, so students do not get it. Tag it `given` "
                "if they should, or `solution` if it is one; otherwise move it out of the book."
            )
            continue
        if _is_starter(cell) and not _is_among(cell.source, approved):
            original = record.get(name, {}).get(cell.get("id", ""))
            outcome = "get the starter as it was" if original else "do not get the cell"
            warnings.append(
                f"{place}: the starter has changed and may hold an answer, so students {outcome}. "
                f"If it is meant as the new starter, run {refresh}; it must fail its check."
            )
            if not original:
                continue
            cell.source, cell.outputs = "\n".join(original), []
        if _is_starter(cell) and _passes(cell):  # the answer was run, and then taken out again
            cell.outputs = []
        kept.append(cell)
    notebook.cells = kept
    return warnings


def report(chosen: Iterable[Path]) -> None:
    """Say what the students' copies of these pages leave out."""
    for page in chosen:
        for warning in withhold(pages.read(page), page) if page.suffix == ".ipynb" else []:
            print(f"Warning: {warning}")


def record_starters(notebook: NotebookNode, page: Path) -> list[str]:
    """Record the starters of a notebook that has just run, and return a notice for each change."""
    record, name = _read_record(), pages.relative(page)
    before, notices = record.get(name, {}), []
    now: dict[str, list[str]] = {}
    for cell, place, _ in _cells(notebook, page):
        if not _is_starter(cell):
            continue
        key = cell.get("id", "")
        if _passes(cell):
            notices.append(f"{place}: the starter passes its check, so students do not get it.")
            now |= {key: before[key]} if key in before else {}
            continue
        now[key] = cell.source.split("\n")
        if now[key] not in before.values():
            notices.append(f"{place}: students now get this starter as it stands.")
    record[name] = now
    record = {name: record[name] for name in sorted(record) if (pages.ROOT / name).exists()}
    write_whole(RECORD, f"{json.dumps(record, indent=1, ensure_ascii=False)}\n".encode())
    return notices


def _read_record() -> Record:
    return json.loads(RECORD.read_text(encoding="utf-8"))


def _cells(notebook: NotebookNode, page: Path) -> Iterator[tuple[NotebookNode, str, bool]]:
    """Each cell, the words that tell a lecturer where it is, and whether it is a scratch cell."""
    section = exercise = ""
    functions: dict[str, str] = {}  # the exercise of each function that a check or starter defines
    for number, cell in enumerate(notebook.cells, 1):
        tags, is_code = set(pages.tags(cell)), cell.cell_type == "code"
        is_free = bool(cell.source.strip()) and tags.isdisjoint(EXERCISE_TAGS)
        if is_free and not is_code:
            if headings := re.findall(r"^## (.*)", cell.source, re.MULTILINE):
                section, exercise, is_free = headings[-1].strip(), "", False
            if titles := EXERCISE.findall(cell.source):
                exercise, is_free = titles[-1].strip() or "without a title", False
        defined = re.findall(r"^def (\w+)", cell.source, re.MULTILINE) if is_code else []
        if tags & {"check", "starter"}:
            functions |= dict.fromkeys(defined, exercise)

        # Anywhere on the page, an attempt shows by calling a check or by redefining a starter.
        called = re.findall(r"\b(check_\w+)\(", cell.source) if is_code else []
        attempted = [functions[name] for name in [*defined, *called] if name in functions]
        is_scratch = is_free and bool(attempted or (section == "Exercises" and exercise))
        title = attempted[0] if is_scratch and attempted else exercise
        yield cell, f'{pages.relative(page)}, exercise "{title}", cell {number}', is_scratch


def _is_starter(cell: NotebookNode) -> bool:
    tags = pages.tags(cell)
    return cell.cell_type == "code" and "starter" in tags and "solution" not in tags


def _passes(cell: NotebookNode) -> bool:
    return PASSED in "".join(output.get("text", "") for output in cell.outputs).splitlines()


def _is_among(source: str, approved: list[str]) -> bool:
    return source in approved or _without_layout(source) in map(_without_layout, approved)


def _without_layout(source: str) -> list[str]:
    """The code and its comments, in a form that the formatter does not change."""
    try:
        return [ast.dump(ast.parse(source)), *re.findall(r"#\s*(.*\S)", source)]
    except SyntaxError:  # an answer that is half typed
        return [source]
