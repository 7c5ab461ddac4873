"""Drive nbgrader, which removes the solutions from a set, and runs and scores a notebook."""

import logging
import os
import sqlite3
import sysconfig
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import Execute, InstantiateTests
from nbgrader.utils import is_grade, is_solution
from sqlalchemy import Engine, event
from traitlets.config import Config

from scripts.grading.problem_sets import STAMP, GradingError, grade_id, read

KERNEL_LOST = "KernelLost"
TIMED_OUT = "CellTimeoutError"


@dataclass(frozen=True)
class Result:
    automatic: float
    failed_tests: list[str]
    unanswered: list[str]  # the cells for marking by hand that are still as they were handed out
    notes: list[str]
    executed: NotebookNode


class LenientExecute(Execute):
    """nbgrader's own step that runs the cells, changed where it would take away earned marks."""

    kernel_is_lost = False

    def preprocess_cell(
        self, cell: NotebookNode, resources: dict, index: int
    ) -> tuple[NotebookNode, dict]:
        if not self.kernel_is_lost:
            try:
                cell, resources = super().preprocess_cell(cell, resources, index)
            except (DeadKernelError, TimeoutError):
                # nbgrader would give up the whole notebook. Here the earlier tests still count.
                self.kernel_is_lost = True
        if cell.cell_type == "code":
            if self.kernel_is_lost:
                reason = "The kernel had died or no longer answered."
                cell.outputs = [new_output("error", ename=KERNEL_LOST, evalue=reason)]
            # nbgrader fails a test that writes to stderr, as a mere warning or progress bar does.
            for output in cell.outputs:
                if output.output_type == "stream":
                    output.name = "stdout"
        return cell, resources


class _FirstCause(logging.Handler):
    """nbgrader logs the cause of a failure, and then raises an error that does not name it."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        if not self.cause and record.getMessage().startswith("Traceback"):
            lines = record.getMessage().splitlines()[1:]
            self.cause = next(line for line in lines if not line.startswith(" "))


class Autograder:
    """An nbgrader course in an empty folder, with this one set as its assignment.

    ``blank`` is the copy for students. nbgrader's gradebook keeps the hidden tests, and it puts
    them back into every notebook that it scores.
    """

    def __init__(self, instructor_copy: NotebookNode, folder: Path, gradebook: bool = True) -> None:
        self.name = instructor_copy.metadata[STAMP]["name"]
        self.folder = folder
        self.scored = 0
        _put_our_programs_on_the_path()
        self._write(instructor_copy, "source")
        config = Config()
        config.GenerateAssignment.no_database = not gradebook
        config.SaveCells.enabled = gradebook
        # This step starts a kernel to expand nbgrader's AUTOTEST lines, which the sets do not use.
        config.GenerateAssignment.preprocessors = [
            step
            for step in GenerateAssignment.preprocessors.default()
            if step is not InstantiateTests
        ]
        self._run(GenerateAssignment, config)
        self.blank = read(self._path("release"))

    def score(self, notebook: NotebookNode, timeout: int) -> Result:
        """Run the notebook, allowing each cell ``timeout`` seconds, and collect its marks."""
        # nbgrader uses a student's id in file patterns, so it never sees the real name.
        self.scored += 1
        student = f"student-{self.scored}"
        self._write(notebook, f"submitted/{student}")
        config = Config()
        config.Execute.timeout = timeout
        config.Execute.extra_arguments = ["--log-level=ERROR"]
        config.Execute.shutdown_kernel = "immediate"
        config.Autograde.autograde_preprocessors = [
            LenientExecute if step is Execute else step
            for step in Autograde.autograde_preprocessors.default()
        ]
        self._run(Autograde, config, student)

        executed = read(self._path(f"autograded/{student}"))
        by_hand = {grade_id(cell) for cell in self.blank.cells if is_solution(cell)}
        with Gradebook(self._course(student).db_url) as gradebook:
            grades = gradebook.find_submission_notebook(self.name, self.name, student).grades
            tests = [grade for grade in grades if grade.name not in by_hand]
            return Result(
                automatic=sum(test.score for test in tests),
                failed_tests=sorted(test.name for test in tests if test.score < test.max_score),
                unanswered=sorted(
                    grade.name
                    for grade in grades
                    if grade.name in by_hand and not grade.needs_manual_grade
                ),
                notes=_mishaps(executed, timeout),
                executed=executed,
            )

    def _path(self, step: str) -> Path:
        return self.folder / step / self.name / f"{self.name}.ipynb"

    def _write(self, notebook: NotebookNode, step: str) -> None:
        self._path(step).parent.mkdir(parents=True)
        nbformat.write(notebook, self._path(step))

    def _course(self, student: str) -> CourseDirectory:
        return CourseDirectory(root=str(self.folder), assignment_id=self.name, student_id=student)

    def _run(self, converter: type, config: Config, student: str = "*") -> None:
        log, errors = logging.Logger("nbgrader"), _FirstCause()
        log.addHandler(errors)
        event.listen(Engine, "connect", _do_not_wait_for_the_disk)
        try:
            with warnings.catch_warnings():
                # SQLAlchemy warns about the way that nbgrader uses it, which is not for us to mend.
                warnings.filterwarnings("ignore", module="nbgrader.api")
                converter(coursedir=self._course(student), config=config, log=log).start()
        except NbGraderException as error:
            raise GradingError(
                f"nbgrader failed on {self.name}: {errors.cause or error}"
            ) from error
        finally:
            event.remove(Engine, "connect", _do_not_wait_for_the_disk)


def student_copy(instructor_copy: NotebookNode) -> NotebookNode:
    """The set as nbgrader releases it, with no solutions and no hidden tests."""
    with tempfile.TemporaryDirectory() as folder:
        return Autograder(instructor_copy, Path(folder), gradebook=False).blank


def _put_our_programs_on_the_path() -> None:
    """nbgrader calls ``alembic`` by name, and ``make`` does not activate the environment."""
    programs, path = sysconfig.get_path("scripts"), os.get_exec_path()
    if path[0] != programs:
        os.environ["PATH"] = os.pathsep.join([programs, *path])


def _do_not_wait_for_the_disk(connection: sqlite3.Connection, _record: object) -> None:
    """nbgrader commits after every cell, to a gradebook that is thrown away after the run."""
    connection.execute("PRAGMA synchronous = OFF")


def _ordinary_errors(cell: NotebookNode) -> set[str]:
    """The errors that mean only that an answer is missing or wrong, and so need no note."""
    is_test = is_grade(cell) and not is_solution(cell)
    return {"NotImplementedError"} | ({"AssertionError", "NameError"} if is_test else set())


def _mishaps(executed: NotebookNode, timeout: int) -> list[str]:
    """Say where the notebook crashed, hung or killed the kernel."""
    hung, lost, crashed = [], [], []
    for number, cell in enumerate(executed.cells, start=1):
        errors = [out.ename for out in cell.get("outputs", []) if out.output_type == "error"]
        place = grade_id(cell) or f"cell {number}"
        if KERNEL_LOST in errors:
            lost.append(place)
        elif TIMED_OUT in errors:
            hung.append(place)
        elif errors and errors[0] not in _ordinary_errors(cell):
            crashed.append(f"{place} ({errors[0]})")
    notes = []
    if crashed:
        notes.append(f"The code crashed in {', '.join(crashed)}.")
    if hung:
        notes.append(f"The code was stopped after {timeout} seconds in {', '.join(hung)}.")
    if lost:
        notes.append(f"The kernel died or hung in {lost[0]}, so the later tests earned nothing.")
    return notes
