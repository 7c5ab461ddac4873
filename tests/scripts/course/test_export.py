import ast
import builtins
import re

import nbformat
import pytest

from scripts.course import export as course
from scripts.plain import ledger
from scripts.site import pages

FILES = course.render(course.select(""))


def names(source, *kinds):
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds)]


@pytest.mark.parametrize("name", [n[8:] for n in FILES if n[:8] == "student/" and ".ipynb" in n])
def test_students_get_no_solution_and_need_none(name):
    student, instructor = (
        nbformat.reads(FILES[f"{who}/{name}"].decode(), 4) for who in ("student", "instructor")
    )
    solutions = [cell.source for cell in instructor.cells if "solution" in pages.tags(cell)]
    # A page has no list of references for its students if only its solutions cite anything.
    lesson = {cell.id for cell in instructor.cells if "solution" not in pages.tags(cell)}
    assert {cell.id for cell in student.cells} ^ lesson <= {"references"}
    assert not any(cell.get("outputs") or cell.source in solutions for cell in student.cells)

    code = "\n".join(cell.source for cell in student.cells if cell.cell_type == "code")
    bound = {*dir(builtins), *(node.arg for node in names(code, ast.arg))}
    bound |= {node.name for node in names(code, ast.FunctionDef, ast.ClassDef, ast.ExceptHandler)}
    bound |= {node.asname or node.name.split(".")[0] for node in names(code, ast.alias)}
    bound |= {node.id for node in names(code, ast.Name) if isinstance(node.ctx, ast.Store)}
    assert {node.id for node in names(code, ast.Name)} <= bound


def test_the_instructor_has_the_solutions_open_and_their_code_runs():
    for page in (path for path in course.select("") if path.suffix == ".ipynb"):
        cells = nbformat.reads(
            FILES[f"instructor/{page.parent.name}/{page.name}"].decode(), 4
        ).cells
        solutions = [cell for cell in cells if "solution" in pages.tags(cell)]
        written = [cell for cell in pages.read(page).cells if "solution" in pages.tags(cell)]
        assert [cell.cell_type for cell in solutions] == [cell.cell_type for cell in written]
        for cell in solutions:
            assert "jupyter" not in cell.metadata and "cellView" not in cell.metadata
            assert cell.cell_type == "code" or cell.source.startswith("<details open>")


def test_no_myst_is_handed_out():
    assert [name for name, text in FILES.items() if b"{cite" in text or b":::" in text] == []


def test_a_subset_has_no_relative_link_that_leaves_it(tmp_path):
    folders = [path.parent.name for path in course.select("")]
    ledger.export(course.render(course.select(max(folders, key=folders.count))), tmp_path)
    (folder,) = tmp_path.glob("student/*/")
    text = "".join(path.read_text(encoding="utf-8") for path in folder.iterdir())
    links = re.findall(r"\]\(([\w./-]+\.(?:ipynb|md))", text)
    assert links or not (folder / "index.md").exists()  # a chapter of one page may have none
    assert all((folder / link).exists() for link in links)
    with pytest.raises(SystemExit, match="'99'"):
        course.select("99")
