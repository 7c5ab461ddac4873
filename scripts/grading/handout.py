"""Write this year's copies of the problem sets, and read back the ones that were handed out."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from robustbook._files import write_whole
from scripts.grading import problem_sets
from scripts.grading.autograder import student_copy
from scripts.grading.problem_sets import STAMP, GradingError, grade_id


def write_copies(course: Path, seed: int, out: Path) -> list[str]:
    """Write a student's and an instructor's copy of every set, and return the sets' names."""
    sources = problem_sets.sources(course)
    if not sources:
        raise GradingError(f"There is no problem set in {course}. A set is NAME/NAME.ipynb there.")
    # Nothing is written until every set is ready, so that a failure cannot leave a mix of seeds.
    copies = {}
    for path in sources:
        instructor = problem_sets.with_seed(problem_sets.read(path), path.stem, seed)
        student = student_copy(instructor)
        _refuse_marking_guides(student, path)
        copies[out / "instructor" / path.name] = instructor
        copies[out / "student" / path.name] = student
    for path, notebook in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, nbformat.writes(notebook).encode())
    return [path.stem for path in sources]


def _refuse_marking_guides(student: NotebookNode, path: Path) -> None:
    """nbgrader cannot tell that a written answer has been left in an ordinary cell."""
    for number, cell in enumerate(student.cells, start=1):
        if "**Marking guide.**" in cell.source:
            raise GradingError(
                f"Students would see the marking guide in cell {grade_id(cell) or number} of "
                f"{path}. Make that cell a manually graded answer in its nbgrader metadata."
            )


def read_instructor_copies(out: Path) -> dict[str, NotebookNode]:
    """The sets as they were handed out, by name."""
    copies = {}
    for path in sorted(out.glob("instructor/*.ipynb")):
        notebook = problem_sets.read(path)
        stamp = notebook.metadata.get(STAMP, {})
        if stamp.get("name") == path.stem:
            # The lecturer may have tried another seed in this copy, and saved it.
            copies[path.stem] = problem_sets.with_seed(notebook, path.stem, stamp["seed"])
    if not copies:
        raise GradingError(
            f"There are no instructor's copies in {out}. First run `make problems SEED=...` with "
            "the seed that you handed out, which is in the first code cell of every copy."
        )
    return copies
