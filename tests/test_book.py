"""What nbval cannot see. It runs the cells; these tests read what the notebooks have saved."""

import ast
import csv
import re

import pytest

from robustbook.page.claims import claim_anchor
from robustbook.page.exercises import NOT_YET, PASSED
from scripts.plain import answers
from scripts.site import pages, refresh, repository, scorecard

each_notebook = pytest.mark.parametrize("path", pages.notebooks(), ids=pages.relative)


def code_cells(path, tag=None):
    cells = [cell for cell in pages.read(path).cells if cell.cell_type == "code"]
    return [cell for cell in cells if tag is None or tag in pages.tags(cell)]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def defined_names(cell):
    body = ast.parse(cell.source).body
    return {node.name for node in body if isinstance(node, ast.FunctionDef)}


def test_every_page_is_in_the_toc():
    found = {path for kind in ("ipynb", "md") for path in pages.ROOT.glob(f"book/**/*.{kind}")}
    found = {path for path in found if ".ipynb_checkpoints" not in path.parts}
    assert found == set(pages.toc_files()), "list each page in _toc.yml, or move it out of book/"


@each_notebook
def test_outputs_are_saved_from_one_clean_run(path):
    cells = code_cells(path)
    counts = [cell.execution_count for cell in cells]
    assert counts == list(range(1, len(cells) + 1)), "run make refresh"
    outputs = [output for cell in cells for output in cell.outputs]
    assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in outputs)
    assert not any(refresh.WIDGET in output.get("data", {}) for output in outputs)
    stated = sum(cell.source.count("page.claim(") for cell in cells)
    assert sum("robustbook" in output.get("metadata", {}) for output in outputs) >= stated


@each_notebook
def test_first_cell_follows_the_repository_address(path):
    assert pages.read(path).cells[0].source == repository.FIRST_CELL.format(
        address=repository.address()
    )


@each_notebook
def test_figures_have_alt_text(path):
    for cell in code_cells(path):
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            assert cell.metadata.get("mystnb", {}).get("image", {}).get("alt"), cell.source


@each_notebook
def test_every_exercise_has_a_solution(path):
    marks = "".join(
        "S" if "solution" in pages.tags(cell) else "E" * cell.source.count(":::{exercise}")
        for cell in pages.read(path).cells
    )
    assert re.fullmatch("(ES+)*", marks), "follow each exercise with a cell tagged `solution`"


@each_notebook
def test_no_answer_is_typed_into_the_page(path):
    assert answers.withhold(pages.read(path), path) == []


@each_notebook
def test_checks_fail_on_the_starter_and_pass_on_the_solution(path):
    """The tag makes nbval confirm that a fresh run prints the same."""
    checks = [name for cell in code_cells(path, "check") for name in defined_names(cell)]
    assert checks or not code_cells(path, "starter"), "give the starter a cell tagged `check`"
    for check in checks:
        (starter,) = (c for c in code_cells(path, "starter") if f"{check}(" in c.source)
        (solution,) = (c for c in code_cells(path, "solution") if f"{check}(" in c.source)
        assert NOT_YET in printed(starter) and "raised" not in printed(starter)
        assert PASSED in printed(solution) and NOT_YET not in printed(solution)
        assert all("nbval-check-output" in pages.tags(cell) for cell in (starter, solution))
        assert not defined_names(starter) & defined_names(solution)


def test_the_scorecard_is_current_and_every_claim_holds():
    with scorecard.CSV_FILE.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    entries = scorecard.entries()
    # A fork may have dropped a chapter since the file was written.
    kept = [row for row in rows if (pages.ROOT / row[1]).parent.exists()]
    assert [header, *kept] == [scorecard.COLUMNS, *(e.row() for e in entries)], "run make refresh"
    assert all(entry.holds for entry in entries)
    anchors = [(entry.page, claim_anchor(entry.claim, entry.finding)) for entry in entries]
    assert len(set(anchors)) == len(anchors)
