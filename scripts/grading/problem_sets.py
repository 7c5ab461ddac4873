"""Find and read the problem sets, and give one its seed."""

import copy
from pathlib import Path

import nbformat
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parents[2]
COURSE = ROOT / "course"
SEED_CELL = "seed"
# Every copy records its set and its seed under this key of the notebook's metadata.
STAMP = "problem_set"
# NumPy's older generator and scikit-learn stop at 2**32, and the sets add offsets to the seed.
LARGEST_SEED = 10**9


class GradingError(Exception):
    """Something that the lecturer must put right. The message says what it is."""


def sources(course: Path = COURSE) -> list[Path]:
    """The notebook of each problem set, which has the name of its folder."""
    return sorted(path for path in course.glob("*/*.ipynb") if path.stem == path.parent.name)


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except ValueError as error:
        raise GradingError(f"{path} is not a notebook: {error}") from error


def grade_id(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def with_seed(source: NotebookNode, name: str, seed: int) -> NotebookNode:
    """A copy of the set that draws its data from this seed."""
    if not 0 <= seed <= LARGEST_SEED:
        raise GradingError(f"SEED must be a whole number from 0 to {LARGEST_SEED}, not {seed}.")
    notebook = copy.deepcopy(source)
    cells = [cell for cell in notebook.cells if grade_id(cell) == SEED_CELL]
    if len(cells) != 1:
        raise GradingError(f"{name} must have exactly one cell with the grade_id {SEED_CELL!r}.")
    cells[0].source = f"SEED = {seed}"
    notebook.metadata[STAMP] = {"name": name, "seed": seed}
    return notebook
