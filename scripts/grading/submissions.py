"""Find each student's notebooks in a folder, and tell which set each one answers."""

import hashlib
import json
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from scripts.grading.problem_sets import SEED_CELL, STAMP, GradingError, grade_id

# Some browsers add .txt or .json to the name of a notebook that they save.
NOTEBOOK_SUFFIX = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Cell:
    """All that is taken from a student's cell. Its outputs, tags and points are not trusted."""

    kind: str
    source: str
    grade_id: str | None
    id: str | None


@dataclass(frozen=True)
class Submission:
    file: str  # from the folder of submissions
    digest: str = ""
    cells: list[Cell] = field(default_factory=list)
    set_name: str | None = None
    seed: int | None = None  # of the copy that the student says they were given
    fault: str = ""  # why it cannot be graded


def collect(
    folder: Path, sets: dict[str, NotebookNode]
) -> tuple[dict[str, list[Submission]], list[str]]:
    """Each student's notebooks, and the names of the stray files that belong to nobody.

    A student is a notebook or a folder that lies directly in ``folder``, and has its name.
    """
    if not folder.is_dir():
        advice = "Unpack it if it is an archive." if folder.exists() else "It does not exist."
        raise GradingError(f"FROM must be a folder of submissions, and {folder} is not. {advice}")
    students: dict[str, list[Submission]] = defaultdict(list)
    strays = []
    for entry in sorted(folder.iterdir()):
        if _is_hidden(entry, folder):
            continue
        if entry.is_dir():
            name = entry.name
            paths = [path for path in sorted(entry.rglob("*")) if _is_notebook(path, folder)]
        elif _is_notebook(entry, folder):
            name, paths = NOTEBOOK_SUFFIX.sub("", entry.name), [entry]
        else:
            strays.append(entry.name)
            continue
        # macOS and Windows spell the same accented name with different characters.
        students[unicodedata.normalize("NFC", name)] += [_read(p, folder, sets) for p in paths]
    if not any(students.values()):
        raise GradingError(f"There is no notebook in {folder}. Unpack any archive there first.")
    return students, strays


def choose(notebooks: list[Submission], set_name: str) -> Submission:
    """The one notebook of a student that answers this set, or else the reason why there is none."""
    # Two identical files are one answer.
    answers = list({each.digest: each for each in notebooks if each.set_name == set_name}.values())
    if len(answers) == 1:
        return answers[0]
    if answers:
        files = ", ".join(each.file for each in answers)
        fault = (
            f"{len(answers)} different notebooks answer this set. Keep one of them, or give their "
            "folder as FROM if they are the work of several students."
        )
        return Submission(files, fault=fault)
    files = ", ".join(each.file for each in notebooks)
    faults = [each.fault or f"{each.file} belongs to set {each.set_name}." for each in notebooks]
    return Submission(files, fault=" ".join(faults) or "The student's folder holds no notebook.")


def _is_hidden(path: Path, folder: Path) -> bool:
    return any(part[0] == "." or part == "__MACOSX" for part in path.relative_to(folder).parts)


def _is_notebook(path: Path, folder: Path) -> bool:
    named_so = NOTEBOOK_SUFFIX.search(path.name) is not None
    return named_so and not path.is_dir() and not _is_hidden(path, folder)


def _read(path: Path, folder: Path, sets: dict[str, NotebookNode]) -> Submission:
    """Read the JSON directly, since nbformat would refuse a notebook for a harmless blemish."""
    file = path.relative_to(folder).as_posix()
    try:
        content = path.read_bytes()
        notebook = json.loads(content)
        cells = [_cell(cell) for cell in notebook["cells"]]
        stamp = notebook.get("metadata", {}).get(STAMP, {})
        set_name = stamp["name"] if stamp.get("name") in sets else _likeliest_set(cells, sets)
        seed = stamp["seed"] if isinstance(stamp.get("seed"), int) else _written_seed(cells)
    except OSError as error:
        return Submission(file, fault=f"{file} cannot be read: {error.strerror}.")
    except (ValueError, RecursionError) as error:
        return Submission(file, fault=f"{file} is not valid JSON: {error}.")
    except (AttributeError, KeyError, TypeError):
        return Submission(file, fault=f"{file} is JSON, but it is not a notebook.")
    if set_name is None:
        return Submission(file, fault=f"{file} is not a copy of any set that was handed out.")
    return Submission(file, hashlib.sha256(content).hexdigest(), cells, set_name, seed)


def _cell(cell: Any) -> Cell:
    labels = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id"), cell.get("id")
    name, cell_id = (label if isinstance(label, str) else None for label in labels)
    # JSON can hold half of a character, which could not be written to a file again.
    source = "".join(cell["source"]).encode(errors="replace").decode()
    return Cell(str(cell["cell_type"]), source, name, cell_id)


def _likeliest_set(cells: list[Cell], sets: dict[str, NotebookNode]) -> str | None:
    """The set of which the notebook has most of the answer cells, if its metadata are lost."""
    labels = {cell.grade_id or cell.id for cell in cells}
    for name, notebook in sets.items():
        answers = [cell for cell in notebook.cells if is_solution(cell)]
        found = [cell for cell in answers if grade_id(cell) in labels or cell.id in labels]
        if 2 * len(found) > len(answers):
            return name
    return None


def _written_seed(cells: list[Cell]) -> int | None:
    for cell in cells:
        number = re.fullmatch(r"SEED = (\d{1,10})\s*", cell.source)
        if number and SEED_CELL in (cell.grade_id, cell.id):
            return int(number[1])
    return None
