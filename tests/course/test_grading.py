"""Hand out the lightest problem set and grade a class through nbgrader, with real kernels."""

import copy
import csv
import json
import re
import shutil
import unicodedata
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.utils import is_grade, is_solution

from robustbook.datasets.text_cells import from_cell
from scripts.grading import problem_sets
from scripts.grading.__main__ import main
from scripts.grading.problem_sets import STAMP, grade_id

SET, SEED = "1-rankings", 2027
SOURCE = problem_sets.read(problem_sets.COURSE / SET / f"{SET}.ipynb")
GRADED = [cell for cell in SOURCE.cells if is_grade(cell)]
TESTS = {grade_id(c): c.metadata.nbgrader.points for c in GRADED if not is_solution(c)}
BY_HAND = {grade_id(c): c.metadata.nbgrader.points for c in GRADED if is_solution(c)}
AUTOMATIC = sum(TESTS.values())
PROOF = next(iter(BY_HAND))
PROOF_COLUMN = f"{PROOF} (out of {BY_HAND[PROOF]})"
FIRST, *_, LAST = (test.partition("-test")[0] for test in TESTS)
WRONG_ANSWERS = Path(__file__).parent / "wrong_answers" / "rankings.py"
KILL_THE_KERNEL = "import os\nos._exit(1)"
ACCENTED = 'étudiant "a", group 1'


def cell_of(notebook, name):
    return next(cell for cell in notebook.cells if grade_id(cell) == name)


def add_after(notebook, name, cell):
    notebook.cells.insert(notebook.cells.index(cell_of(notebook, name)) + 1, cell)


def points_of(answer):
    return sum(points for test, points in TESTS.items() if test.startswith(f"{answer}-test"))


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def hand_out(root, seed):
    main(["problems", f"--seed={seed}", f"--course={root}/course", f"--out={root}/problems"])


def grade(root, folder, *options):
    places = [f"--problems={root}/problems", f"--out={root}/marks"]
    main(["grade", str(root / folder), *places, "--timeout=600", *options])


def sheet(root):
    return root / "marks" / str(SEED) / f"{SET}.csv"


def rows(root):
    with sheet(root).open(encoding="utf-8-sig", newline="") as file:
        return {from_cell(row["student"]): row for row in csv.DictReader(file)}


def blank(root):
    return problem_sets.read(root / "problems" / "student" / f"{SET}.ipynb")


def solved(root):
    """A student's copy with the right answers. The experiment, which takes time, is only begun."""
    notebook = blank(root)
    for cell in filter(is_solution, notebook.cells):
        cell.source = "# begun" if is_grade(cell) else cell_of(SOURCE, grade_id(cell)).source
    return notebook


def untidy(root):
    """Right answers from a student who did many odd things, none of which should cost marks."""
    notebook = solved(root)
    notebook.metadata = {"kernelspec": {"name": "their-own"}}
    notebook.cells.remove(cell_of(notebook, "setup"))
    add_after(notebook, LAST, copy.deepcopy(cell_of(notebook, LAST)))
    add_after(notebook, "seed", new_code_cell("import sys\ndef helper(): print(file=sys.stderr)"))
    cell_of(
        notebook, FIRST
    ).source += f"\nquiet = {FIRST}\ndef {FIRST}(*a, **k): return helper() or quiet(*a, **k)\n1 / 0"
    cell_of(notebook, "experiment").source = KILL_THE_KERNEL
    cell_of(notebook, PROOF).source = "YOUR ANSWER HERE"
    add_after(notebook, PROOF, new_markdown_cell("My proof is in a cell of its own."))
    return notebook


def tampered(root):
    """A wrong answer whose test is edited and duplicated, no answer with no test, another seed."""
    notebook = solved(root)
    load = f"import runpy\n{FIRST} = runpy.run_path({str(WRONG_ANSWERS)!r})['WRONG']['{FIRST}'][0]"
    cell_of(notebook, FIRST).source = load
    test = cell_of(notebook, f"{FIRST}-test")
    test.source, test.metadata.tags, test.metadata.nbgrader.points = "", ["skip-execution"], 100
    add_after(notebook, FIRST, copy.deepcopy(test))
    cell_of(notebook, LAST).source = "print('drawn from', SEED)"
    notebook.cells = [c for c in notebook.cells if not grade_id(c).startswith(f"{LAST}-test")]
    cell_of(notebook, "seed").source = "SEED = 1"
    add_after(notebook, "seed", new_code_cell("SEED = 2"))
    return notebook


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("grading")
    save(root / "course" / SET / f"{SET}.ipynb", SOURCE)
    other = {**SOURCE, "cells": [cell_of(SOURCE, "seed")]}
    save(root / "course/2-other/2-other.ipynb", other)
    hand_out(root, SEED)
    files = {
        unicodedata.normalize("NFD", f"{ACCENTED}/upload/My answers (2).IPYNB"): untidy(root),
        unicodedata.normalize("NFD", f"{ACCENTED}/.ipynb_checkpoints/old.ipynb"): blank(root),
        "007.ipynb": blank(root),
        "=1+1.Ipynb": tampered(root),
        "@x.ipynb": json.dumps(blank(root))[:500],
        "-1.ipynb": "[1]",
        "other-set.ipynb": problem_sets.read(root / "problems/student/2-other.ipynb"),
        "unrelated.ipynb": nbformat.v4.new_notebook(cells=[new_code_cell("1")]),
        "twice/draft.ipynb": blank(root),
        "twice/final.ipynb": solved(root),
        "no-notebook/answers.pdf": "",
        "__MACOSX/._007.ipynb": "",
        "index.html": "",
    }
    for name, content in files.items():
        save(root / "class" / name, content)
    grade(root, "class", f"--set={SET}")
    return root


@pytest.fixture
def root(graded, tmp_path):
    return Path(shutil.copytree(graded, tmp_path / "again"))


def test_students_get_the_seed_and_no_solutions(graded):
    student = (graded / "problems/student" / f"{SET}.ipynb").read_text(encoding="utf-8")
    instructor = (graded / "problems/instructor" / f"{SET}.ipynb").read_text(encoding="utf-8")
    for secret in ("BEGIN SOLUTION", "BEGIN HIDDEN TESTS", "Marking guide"):
        assert secret in instructor and secret not in student
    assert f"SEED = {SEED}" in student and f"SEED = {SEED}" in instructor


def test_a_marking_guide_outside_an_answer_cell_stops_the_hand_out(root):
    leaky = {**SOURCE, "cells": [cell_of(SOURCE, "seed"), new_markdown_cell("**Marking guide.**")]}
    save(root / "course/2-other/2-other.ipynb", leaky)
    with pytest.raises(SystemExit, match="marking guide in cell 2 of .*2-other"):
        hand_out(root, SEED + 1)
    assert blank(root).metadata[STAMP]["seed"] == SEED


@pytest.mark.parametrize(
    ("student", "automatic", "awaiting", "note"),
    [
        ("007", 0, 0, "^$"),
        (ACCENTED, AUTOMATIC, 100 - AUTOMATIC, "setup.*duplicated.*ZeroDivision.*kernel died"),
        ("=1+1", AUTOMATIC - points_of(FIRST) - points_of(LAST), 100 - AUTOMATIC, "edited.*seed"),
    ],
)
def test_the_marks(graded, student, automatic, awaiting, note):
    row = rows(graded)[student]
    assert (row["automatic"], row["awaiting"]) == (str(automatic), str(awaiting))
    assert row["total"] == ("" if awaiting else str(automatic))
    assert re.search(note, row["note"])


def test_what_cannot_be_graded_has_a_row_that_says_why(graded):
    reasons = {
        "@x": "not valid JSON",
        "-1": "not a notebook",
        "other-set": "belongs to set 2-other",
        "unrelated": "not a copy of any set",
        "twice": "2 different notebooks",
        "no-notebook": "holds no notebook",
    }
    ungraded = {student: row for student, row in rows(graded).items() if not row["automatic"]}
    assert ungraded.keys() == reasons.keys()
    assert all(reason in ungraded[student]["note"] for student, reason in reasons.items())


def test_names_stay_text(graded):
    assert {"'=1+1", "'@x", "'-1", "'007"} <= {row["student"] for row in rows(graded).values()}


def test_a_student_cannot_choose_the_seed(graded):
    executed = problem_sets.read(sheet(graded).with_suffix("") / "=1+1.ipynb")
    assert cell_of(executed, LAST).outputs[0].text == f"drawn from {SEED}\n"


def test_a_lecturer_cannot_grade_with_another_seed_unawares(root):
    with pytest.raises(SystemExit, match=f"made with SEED={SEED}"):
        grade(root, "class", "--seed=1")
    hand_out(root, SEED + 1)
    with pytest.raises(SystemExit, match=f"Nothing was graded.* 3 with SEED={SEED}"):
        grade(root, "class")
    assert not (root / "marks" / str(SEED + 1)).exists()


def edit_in_a_spreadsheet(root, entries):
    """Save the sheet as a spreadsheet does where the decimal sign is a comma."""
    table = [row | entries.get(student, {}) for student, row in rows(root).items()]
    with sheet(root).open("w", encoding="utf-8", newline="") as file:
        header = list(dict.fromkeys(key for row in table for key in row))
        writer = csv.DictWriter(file, header, delimiter=";")
        writer.writeheader()
        writer.writerows(reversed(table))


def test_marks_entered_by_hand_outlast_late_and_changed_submissions(root):
    marks = {column: "1,5" for column in rows(root)["007"] if "(out of" in column}
    entries = {
        ACCENTED: marks | {"adjustment": "-2", "my column": "0042"},
        "=1+1": {PROOF_COLUMN: "1"},
        "007": {PROOF_COLUMN: "2"},
    }
    edit_in_a_spreadsheet(root, entries)
    resubmitted = solved(root)
    add_after(resubmitted, "seed", new_code_cell(KILL_THE_KERNEL))
    save(root / "late/=1+1.ipynb", resubmitted)
    save(root / "late/007.ipynb", "")
    save(root / "late/newcomer.ipynb", "")
    grade(root, "late")

    after = rows(root)
    assert float(after[ACCENTED]["total"]) == AUTOMATIC + 1.5 * len(BY_HAND) - 2
    assert (after[ACCENTED]["my column"], after[ACCENTED]["recheck"]) == ("0042", "")
    assert (after["=1+1"]["automatic"], after["=1+1"]["by hand"]) == ("0", "1")
    assert "notebook changed" in after["=1+1"]["recheck"]
    assert after["007"]["total"] == "2" and "earlier file" in after["007"]["note"]
    assert "not valid JSON" in after["newcomer"]["note"]


def test_a_cell_that_hangs_is_stopped_even_if_it_ignores_the_interrupt(root):
    notebook = problem_sets.read(root / "problems/student/2-other.ipynb")
    deaf = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\ntime.sleep(600)"
    notebook.cells += [new_code_cell("import time\ntime.sleep(600)"), new_code_cell(deaf)]
    save(root / "sleepy/student-a.ipynb", notebook)
    grade(root, "sleepy", "--timeout=3")
    notes = sheet(root).with_stem("2-other").read_text(encoding="utf-8")
    assert "stopped after 3 seconds in cell 2" in notes and "died or hung in cell 3" in notes


def test_an_unchanged_notebook_is_not_run_again(root):
    before, executed = rows(root), sheet(root).with_suffix("") / "007.ipynb"
    executed.write_text("left alone", encoding="utf-8")
    grade(root, "class", f"--set={SET}")
    assert rows(root) == before and executed.read_text(encoding="utf-8") == "left alone"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({PROOF_COLUMN: "good"}, f"'007' has 'good' under '{PROOF}"),
        ({PROOF_COLUMN: str(BY_HAND[PROOF] + 1)}, "needs a number from 0 to"),
        ({"": "a remark"}, "under no heading"),
    ],
)
def test_a_sheet_that_cannot_be_understood_is_left_as_it_is(root, entry, message):
    edit_in_a_spreadsheet(root, {"007": entry})
    content = sheet(root).read_bytes()
    with pytest.raises(SystemExit, match=message):
        grade(root, "class", f"--set={SET}")
    assert sheet(root).read_bytes() == content
