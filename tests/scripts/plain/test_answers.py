"""A lecturer types into the template's source, and the students must not get what was typed."""

import copy
import json
import sys

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from scripts.course import export as course
from scripts.plain import answers, copies
from scripts.site import pages, plain_notebooks

PAGE = pages.ROOT / "book/guide/template.ipynb"
ANSWER = "def reverse(ranks):\n    return SECRET - ranks\n\n\ncheck_reverse(reverse)"
PASSED = [new_output("stream", text="SECRET\nPassed.\n")]
WHERE = 'book/guide/template.ipynb, exercise "Reverse a ranking", cell '


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """The template, to be changed in memory, with a record of the starters that is a copy."""
    notebook, read = pages.read(PAGE), pages.read
    record = tmp_path / "starters.json"
    record.write_bytes(answers.RECORD.read_bytes())
    monkeypatch.setattr(answers, "RECORD", record)
    monkeypatch.setattr(
        pages, "read", lambda path: copy.deepcopy(notebook) if path == PAGE else read(path)
    )
    return notebook


def starter(notebook):
    return next(cell for cell in notebook.cells if "starter" in pages.tags(cell))


def add_after_the_starter(notebook, cell):
    notebook.cells.insert(notebook.cells.index(starter(notebook)) + 1, cell)


def warnings():
    return answers.withhold(pages.read(PAGE), PAGE)


TYPING = {
    "run": lambda page: starter(page).update(source=ANSWER, outputs=PASSED),
    "not run": lambda page: starter(page).update(source=ANSWER),
    "half typed": lambda page: starter(page).update(source="def reverse(ranks): (SECRET -"),
    "comment": lambda page: starter(page).update(source=f"{starter(page).source}\n# SECRET"),
    "scratch code": lambda page: add_after_the_starter(page, new_code_cell("SECRET - 1")),
    "scratch prose": lambda page: add_after_the_starter(page, new_markdown_cell("It is SECRET.")),
    "pasted starter": lambda page: add_after_the_starter(
        page, new_code_cell(ANSWER, metadata={"tags": ["starter"]})
    ),
    "at the end": lambda page: page.cells.append(new_code_cell("check_reverse(SECRET)")),
}


@pytest.mark.parametrize("typing", TYPING.values(), ids=TYPING)
def test_only_the_instructor_gets_an_answer(notebook, typing):
    untouched = copies.convert(PAGE, solutions="removed")
    typing(notebook)
    assert copies.convert(PAGE, solutions="removed") == untouched
    assert b"SECRET" not in copies.convert(PAGE)
    assert b"SECRET" in copies.convert(PAGE, solutions="open")
    (warning,) = warnings()
    assert warning.startswith(WHERE)


def test_the_site_shows_no_answer_and_its_build_is_warned(notebook, monkeypatch):
    starter(notebook).update(source=ANSWER, outputs=PASSED)
    source, warned = [json.dumps(notebook)], []
    monkeypatch.setattr(plain_notebooks.logger, "warning", warned.append)
    plain_notebooks.withhold_answers(None, "book/guide/template", source)
    assert "SECRET" not in source[0] and "your code here" in source[0]
    assert warned == warnings() != []


def test_make_course_says_what_it_withheld(notebook, tmp_path, monkeypatch, capsys):
    starter(notebook).source = ANSWER
    monkeypatch.setattr(course, "select", lambda chapters: [PAGE])
    monkeypatch.setattr(sys, "argv", ["course", "--out", str(tmp_path / "course")])
    course.main()
    assert f"Warning: {WHERE}" in capsys.readouterr().out
    assert b"SECRET" not in (tmp_path / "course/student/guide/template.ipynb").read_bytes()


def test_a_refresh_accepts_a_new_starter_only_if_it_fails_its_check(notebook):
    original = starter(notebook).source
    starter(notebook).update(source=ANSWER, outputs=PASSED)
    answers.record_starters(notebook, PAGE)
    assert b"SECRET" not in copies.convert(PAGE) and b"your code here" in copies.convert(PAGE)

    starter(notebook).update(source=original.replace("your code", "HINT"), outputs=[])
    assert warnings()
    answers.record_starters(notebook, PAGE)
    assert b"HINT" in copies.convert(PAGE, solutions="removed") and warnings() == []


def test_new_exercises_given_cells_and_formatting_draw_no_warning(notebook):
    starter(notebook).source = starter(notebook).source.replace("\n\n\n", "\n")
    add_after_the_starter(notebook, new_code_cell(""))
    add_after_the_starter(notebook, new_code_cell("DATA = 1", metadata={"tags": ["given"]}))
    add_after_the_starter(notebook, new_markdown_cell(":::{exercise} NEW\nWhy?\n:::"))
    handed_out = copies.convert(PAGE, solutions="removed")
    assert b"DATA" in handed_out and b"NEW" in handed_out and warnings() == []
