"""Move a student's work into a fresh copy of the set, so that only their own cells are theirs.

nbgrader repairs an edited test, but it does not put back a deleted set-up cell, and it stops at a
duplicated cell or at damaged metadata. After this step it meets none of these.
"""

import copy
from collections import defaultdict

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.utils import is_grade, is_solution

from scripts.grading.problem_sets import SEED_CELL, STAMP, grade_id
from scripts.grading.submissions import Cell

# nbgrader gives 0 to an answer that is as it was handed out. This line sends it to the marker.
LOOK_NEARBY = "The answer may be in a cell that the student added near this one."


def restore(cells: list[Cell], blank: NotebookNode) -> tuple[NotebookNode, list[str]]:
    """The blank copy with the student's answers and added cells, and notes on what was repaired."""
    versions, added_after = _sort(cells, blank)
    notebook = copy.deepcopy(blank)
    given_cells, notebook.cells = notebook.cells, added_after[None]
    for given in given_cells:
        if is_solution(given):
            notebook.cells += _answer(given, versions[given.id], bool(added_after[given.id]))
        elif given.cell_type == "code" and grade_id(given) != SEED_CELL:
            # The student's own code may have assigned another seed since the first cell.
            notebook.cells += [new_code_cell(f"SEED = {blank.metadata[STAMP]['seed']}"), given]
        else:
            notebook.cells.append(given)
        notebook.cells += added_after[given.id]
    return notebook, _repairs(versions, blank)


def _sort(
    cells: list[Cell], blank: NotebookNode
) -> tuple[dict[str, list[str]], dict[str | None, list[NotebookNode]]]:
    """By the id of each given cell: the student's texts of it, and the cells added after it."""
    id_of = {grade_id(cell): cell.id for cell in blank.cells if grade_id(cell)}
    ids = {cell.id for cell in blank.cells}
    versions, added_after = defaultdict(list), defaultdict(list)
    previous = None
    for cell in cells:
        given_id = id_of.get(cell.grade_id, cell.id)
        if given_id is not None and given_id in ids:
            versions[given_id].append(cell.source)
            previous = given_id
        elif cell.source.strip():
            new_cell = new_code_cell if cell.kind == "code" else new_markdown_cell
            added_after[previous].append(new_cell(cell.source))
    return versions, added_after


def _answer(given: NotebookNode, texts: list[str], is_followed: bool) -> list[NotebookNode]:
    """The answer cell with the student's text, after any earlier pieces or copies of it."""
    is_code = given.cell_type == "code"
    written = [text for text in texts if text != given.source]
    if written:
        given.source = written.pop()
    elif not texts:
        # The placeholder would overwrite a function that the student defined in a new cell.
        given.source = f"# {LOOK_NEARBY}" if is_code else LOOK_NEARBY
    elif is_followed and is_grade(given):
        given.source += f"\n\n# {LOOK_NEARBY}" if is_code else f"\n\n{LOOK_NEARBY}"
    return [*map(new_code_cell if is_code else new_markdown_cell, written), given]


def _repairs(versions: dict[str, list[str]], blank: NotebookNode) -> list[str]:
    changes = defaultdict(list)
    for given in blank.cells:
        name, texts = grade_id(given) or given.id, versions[given.id]
        if not texts:
            changes["deleted"].append(name)
        elif len(texts) > 1:
            changes["duplicated"].append(name)
        elif not is_solution(given) and texts[0].strip() != given.source.strip():
            changes["edited"].append(name)
    return [f"Repaired {change} cells: {', '.join(names)}." for change, names in changes.items()]
