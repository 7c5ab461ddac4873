import hashlib
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from scripts.plain import edits, ledger


def test_edited_files_are_never_overwritten_or_removed(tmp_path):
    ledger.export(
        dict.fromkeys(["a/edited", "a/dropped-edited", "a/same", "b/dropped"], b"1"), tmp_path
    )
    for name in ("a/edited", "a/dropped-edited", "a/theirs"):
        (tmp_path / name).write_bytes(b"mine")
    for _ in range(2):
        kept = ledger.export(dict.fromkeys(["a/edited", "a/same", "a/theirs"], b"2"), tmp_path)
        assert kept == ["a/dropped-edited", "a/edited", "a/theirs"]
        assert {(tmp_path / name).read_bytes() for name in kept} == {b"mine"}
    assert (tmp_path / "a/same").read_bytes() == b"2" and not (tmp_path / "b").exists()


def test_the_ledger_of_a_released_course_is_read(tmp_path):
    (tmp_path / "page").write_bytes(b"1")
    (tmp_path / ".written.json").write_text(json.dumps({"page": hashlib.sha256(b"1").hexdigest()}))
    assert ledger.export({"page": b"2"}, tmp_path) == []
    assert (tmp_path / "page").read_bytes() == b"2"


def notebook(*sources, printed=""):
    outputs = [new_output("stream", text=printed)] if printed else []
    cells = [new_code_cell(code, id=f"c{i}", outputs=outputs) for i, code in enumerate(sources)]
    return nbformat.writes(new_notebook(cells=cells)).encode()


def hand_out(content, folder):
    return ledger.export({"page.ipynb": content}, folder)


@pytest.mark.parametrize("renewed", [notebook("x = 2"), notebook("x = 1", printed="new")])
def test_a_notebook_that_was_only_run_keeps_its_outputs_until_the_book_changes(renewed, tmp_path):
    copy, run = tmp_path / "page.ipynb", notebook("x = 1", "", printed="mine")
    hand_out(notebook("x = 1"), tmp_path)
    copy.write_bytes(run)
    assert hand_out(notebook("x = 1"), tmp_path) == [] and copy.read_bytes() == run
    assert hand_out(renewed, tmp_path) == [] and copy.read_bytes() == renewed


@pytest.mark.parametrize(
    "mine", [notebook("x = 3"), notebook("x = 1", "y"), notebook(), b'{"cells": [', b"[]", b"\xff"]
)
def test_a_notebook_whose_cells_changed_is_kept_until_it_is_deleted(mine, tmp_path):
    copy = tmp_path / "page.ipynb"
    hand_out(notebook("x = 1"), tmp_path)
    copy.write_bytes(mine)
    for original in ("x = 1", "x = 2"):
        assert hand_out(notebook(original), tmp_path) == ["page.ipynb"]
        assert copy.read_bytes() == mine
    copy.unlink()
    assert hand_out(notebook("x = 1"), tmp_path) == [] and copy.read_bytes() == notebook("x = 1")


def opened_and_run(content):
    """The file that JupyterLab saves after Run All, with its side panel open."""
    page = nbformat.reads(content.decode(), 4)
    page.metadata.language_info = {"name": "python", "version": "3.12.1"}
    for count, cell in enumerate(page.cells, 1):
        cell.update(execution_count=count, outputs=[new_output("stream", text="é")])
        cell.metadata |= {"editable": True, "slideshow": {"slide_type": ""}, "collapsed": False}
        cell.metadata.get("jupyter", {}).pop("outputs_hidden", None)
    page.cells.append(new_code_cell())
    return page


@pytest.mark.parametrize("ledger_knows", [[bytes], [bytes, edits.typed_text], None])
@pytest.mark.parametrize("edit", [None, "source", "tags", "slideshow"])
def test_a_run_is_told_from_an_edit_whichever_release_wrote_the_ledger(
    edit, ledger_knows, tmp_path
):
    folded = {"tags": ["hide-input"], "jupyter": {"source_hidden": True, "outputs_hidden": False}}
    page = new_notebook(cells=[new_code_cell("é = 1", metadata=folded)])
    page.metadata = nbformat.from_dict(edits.FIRST_METADATA)
    exported, copy = f"{nbformat.writes(page)}\n".encode(), tmp_path / "page.ipynb"
    hand_out(exported, tmp_path)
    if ledger_knows:
        entry = " ".join(hashlib.sha256(form(exported)).hexdigest() for form in ledger_knows)
        (tmp_path / ".written.json").write_text(json.dumps({"page.ipynb": entry}))

    page = opened_and_run(exported)
    if edit == "source":
        page.cells[0].source = "é = 2"
    elif edit:
        page.cells[0].metadata[edit] = ["mine"] if edit == "tags" else {"slide_type": "slide"}
    nbformat.write(page, copy)
    saved, renewed = copy.read_bytes(), notebook("x = 2")
    # An earlier ledger of `make lab` knew only the text, so it cannot show a change of metadata.
    if edit in ("tags", "slideshow") and edits.typed_text in (ledger_knows or []):
        renewed = exported
    hand_out(renewed, tmp_path)
    assert copy.read_bytes() == (saved if edit else renewed)


def test_a_copy_for_students_loses_the_outputs_of_a_trial_run(tmp_path):
    hand_out(notebook("x = 1"), tmp_path)
    (tmp_path / "page.ipynb").write_bytes(notebook("x = 1", printed="mine"))
    assert ledger.export({"page.ipynb": notebook("x = 1")}, tmp_path, unrun=["page.ipynb"]) == []
    assert (tmp_path / "page.ipynb").read_bytes() == notebook("x = 1")
