"""Grade a folder of submissions into a mark sheet for each set."""

import functools
import hashlib
import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from robustbook._files import write_whole
from scripts.grading import submissions
from scripts.grading.autograder import Autograder
from scripts.grading.mark_sheet import MarkSheet
from scripts.grading.problem_sets import STAMP, GradingError
from scripts.grading.restore import restore
from scripts.grading.submissions import Submission


def grade_folder(
    folder: Path,
    sets: dict[str, NotebookNode],
    out: Path,
    timeout: int,
    only: str | None = None,
    seed: int | None = None,
) -> None:
    """Grade the set named by ``only``, or else every set that somebody in the folder answered."""
    if only and only not in sets:
        raise GradingError(f"There is no set {only!r}. SET is one of {', '.join(sets)}.")
    if out.resolve().is_relative_to(folder.resolve()):
        raise GradingError(f"{folder} holds {out}, where the marks go. Give a narrower FROM.")
    students, strays = submissions.collect(folder, sets)
    for stray in strays:
        print(f"Ignored {stray!r}, which is neither a notebook nor a folder.")
    notebooks = [notebook for each in students.values() for notebook in each]
    names = [only] if only else sorted({each.set_name for each in notebooks if each.set_name})
    if not names:
        raise GradingError(f"No notebook in {folder} answers a set. {notebooks[0].fault}")

    classes = {name: _class_of(name, students, everyone=bool(only)) for name in names}
    for name, chosen in classes.items():
        _check_seed(sets[name], list(chosen.values()), confirmed=seed)
    for name, chosen in classes.items():
        _grade_set(sets[name], chosen, out, timeout)


def _class_of(
    name: str, students: dict[str, list[Submission]], everyone: bool
) -> dict[str, Submission]:
    """Who gets a row in this set. Unless everyone does, leave out those who only did other sets."""
    return {
        student: submissions.choose(notebooks, name)
        for student, notebooks in students.items()
        if everyone or not notebooks or any(each.set_name in (name, None) for each in notebooks)
    }


def _check_seed(problem_set: NotebookNode, chosen: list[Submission], confirmed: int | None) -> None:
    """Stop if the seed looks wrong. What the submissions say is evidence, and is never obeyed."""
    name, seed = problem_set.metadata[STAMP]["name"], problem_set.metadata[STAMP]["seed"]
    if confirmed not in (None, seed):
        raise GradingError(
            f"The instructor's copies were made with SEED={seed}. If you handed out "
            f"SEED={confirmed}, run `make problems SEED={confirmed}` and grade again."
        )
    seeds = Counter(each.seed for each in chosen if each.seed is not None)
    if confirmed is None and seeds and 2 * seeds[seed] <= seeds.total():
        counts = ", ".join(f"{count} with SEED={each}" for each, count in seeds.most_common())
        raise GradingError(
            f"Nothing was graded, because the instructor's copy of {name} has SEED={seed} and the "
            f"submissions do not agree: there are {counts}. If you handed out another seed, run "
            f"`make problems` with it. If {seed} is right, add SEED={seed} to `make grade`."
        )


def _grade_set(
    problem_set: NotebookNode, chosen: dict[str, Submission], out: Path, timeout: int
) -> None:
    name, seed = problem_set.metadata[STAMP]["name"], problem_set.metadata[STAMP]["seed"]
    copies, path = out / str(seed) / name, out / str(seed) / f"{name}.csv"
    copies.mkdir(parents=True, exist_ok=True)
    # Marks and students' work must never be pushed to a fork, wherever this folder is.
    write_whole(copies.parent / ".gitignore", b"*\n")
    cells = [[cell.source, cell.metadata.get("nbgrader")] for cell in problem_set.cells]
    version = hashlib.sha256(json.dumps(cells, sort_keys=True).encode()).hexdigest()[:8]
    graded_with = f"seed {seed}, version {version}, timeout {timeout}"

    print(f"Grading {name} with SEED={seed}.", flush=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as workspace:
        # Setting up nbgrader takes seconds, and a run that only adds up the marks does without it.
        autograder = functools.cache(lambda: Autograder(problem_set, Path(workspace)))
        for student, submission in chosen.items():
            earlier = MarkSheet(path, problem_set).row(student)
            wanted = {"notebook": f"sha256 {submission.digest[:12]}", "graded with": graded_with}
            copy = copies / f"{student}.ipynb"
            values: dict[str, Any] = {}
            if submission.fault:
                values = _not_graded(submission, submission.fault, earlier)
            elif not (earlier.items() >= wanted.items() and copy.exists()):
                ready = autograder()  # a fault in the set itself stops the run, and is no student's
                try:
                    values = wanted | _score(submission, ready, timeout, copy)
                except GradingError as error:
                    values = _not_graded(submission, str(error), earlier)
            # The sheet is read again, since the lecturer may have saved it while the code ran.
            sheet = MarkSheet(path, problem_set)
            sheet.record(student, values)
            sheet.save()
            print(_summary(sheet.row(student)), flush=True)
    print(f"The marks are in {path}, and the notebooks to mark by hand are in {copies}.")


def _score(
    submission: Submission, autograder: Autograder, timeout: int, copy: Path
) -> dict[str, Any]:
    """Have nbgrader score the notebook, save it for the marker, and return its cells of the row."""
    notebook, notes = restore(submission.cells, autograder.blank)
    seed = autograder.blank.metadata[STAMP]["seed"]
    if submission.seed not in (None, seed):
        notes.insert(0, f"This is a copy for SEED={submission.seed}, graded with SEED={seed}.")
    if copy.stem == autograder.name:
        notes.append("The file has the name of the set, which does not say whose work it is.")
    result = autograder.score(notebook, timeout)
    write_whole(copy, nbformat.writes(result.executed).encode())
    return {
        "automatic": result.automatic,
        "note": " ".join(notes + result.notes),
        "unanswered": " ".join(result.unanswered),
        "failed tests": " ".join(result.failed_tests),
        "file": submission.file,
    }


def _not_graded(submission: Submission, reason: str, earlier: dict[str, Any]) -> dict[str, Any]:
    """A file that cannot be graded takes away no marks that the student already has."""
    values = {"note": f"Not graded. {reason}", "graded with": ""}
    if earlier.get("notebook"):
        return values | {"note": f"{values['note']} The marks are those of an earlier file."}
    return values | {"file": submission.file}


def _summary(row: dict[str, Any]) -> str:
    marks = f"{row['automatic']} automatic, {row['awaiting']} awaiting marking by hand. "
    line = f"  {row['student']}: {'' if row['automatic'] is None else marks}{row['note']}"
    # A name may hold characters that a terminal would obey.
    return "".join(letter if letter.isprintable() else "?" for letter in line).rstrip()
