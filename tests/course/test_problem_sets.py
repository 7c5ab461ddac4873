"""Each problem set in course/, run in this process. Pick one with `-k rankings`."""

import ast
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.utils import is_grade, is_locked, is_solution

from scripts.grading import problem_sets
from scripts.grading.autograder import student_copy
from scripts.grading.problem_sets import grade_id

SEEDS = (2027, 1)
MYST = r"^\s*(:::|```\{)|\{(cite\S*|ref|eq|doc|term|numref|prf:\w+)\}`"


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def is_test(cell):
    return is_grade(cell) and not is_solution(cell)


def is_marked_by_hand(cell):
    return is_grade(cell) and is_solution(cell)


def answer_tested_by(cell):
    return re.sub(r"-test(-\d+)?$", "", grade_id(cell))


def execute(cell, names):
    """Run the cell as a kernel would, and return the value that the kernel would show."""
    tree, label = ast.parse(cell.source), f"<cell {grade_id(cell)}>"
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, label, "exec"), names)
    return eval(compile(ast.Expression(last.value), label, "eval"), names) if last else None


def error_of(cell, names):
    try:
        execute(cell, names)
    except Exception as error:
        return error
    return None


def solve(notebook):
    """Run the solutions. Return their namespace, and what it held before each cell."""
    names, before = {"__name__": "__main__"}, {}
    for cell in code(notebook):
        if is_marked_by_hand(cell):
            continue  # the reference experiment is slow, and no test depends on it
        before[grade_id(cell)] = dict(names)
        shown = execute(cell, names)
        # nbgrader would take a number that a test cell shows for the cell's mark.
        assert shown is None or not is_test(cell), f"{grade_id(cell)} ends by showing a value"
    return names, before


@pytest.fixture(scope="module", params=problem_sets.sources(), ids=lambda path: path.stem)
def path(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", lambda *args, **keywords: None)
        yield request.param
    plt.close("all")


@pytest.fixture(scope="module")
def source(path):
    return problem_sets.read(path)


@pytest.fixture(scope="module")
def seeded(path, source):
    return [problem_sets.with_seed(source, path.stem, seed) for seed in SEEDS]


@pytest.fixture(scope="module")
def solved(seeded):
    return solve(seeded[0])


@pytest.fixture(scope="module")
def blank(seeded):
    return student_copy(seeded[0])


def test_the_form(source):
    nbformat.validate(source)
    MetadataValidator().validate_nb(source)
    assert source.metadata.kernelspec.name == "python3"
    assert sum(cell.metadata.nbgrader.points for cell in source.cells if is_grade(cell)) == 100
    first = code(source)[0]
    assert (grade_id(first), first.source) == ("seed", "SEED = 0")
    assert not any(cell.outputs or cell.execution_count for cell in code(source))
    for cell in source.cells:
        assert is_locked(cell) or is_solution(cell), cell.source
        if cell.cell_type == "markdown":
            assert not re.search(MYST, cell.source, re.MULTILINE), grade_id(cell)
            assert ("**Marking guide.**" in cell.source) == is_solution(cell), grade_id(cell)
    answers = {
        grade_id(cell) for cell in code(source) if not is_locked(cell) and not is_grade(cell)
    }
    assert answers == {answer_tested_by(cell) for cell in source.cells if is_test(cell)}


def test_the_solutions_pass_for_two_seeds_whose_data_differ(seeded, solved):
    _, first = solved
    _, second = solve(seeded[1])
    last_test = [grade_id(cell) for cell in seeded[0].cells if is_test(cell)][-1]

    def printed(names):
        arrays = {name: value for name, value in names.items() if hasattr(value, "tolist")}
        # Printing abridges a large array, and gives the same text for equal tensors.
        return {name: repr(value) for name, value in arrays.items()}

    one, other = printed(first[last_test]), printed(second[last_test])
    assert any(one[name] != other[name] for name in one.keys() & other.keys())


def test_the_blank_copy_passes_no_test(blank):
    names = {"__name__": "__main__"}
    for cell in code(blank):
        if is_test(cell):
            assert error_of(cell, names), f"{grade_id(cell)} passes with no answer"
        elif is_solution(cell):
            error_of(cell, names)
        else:
            execute(cell, names)


def test_the_blank_copy_gives_nothing_away(source, blank):
    handed_out = "\n".join(cell.source for cell in blank.cells)
    assert not re.search("(BEGIN|END) (SOLUTION|HIDDEN TESTS)|Marking guide", handed_out)
    for cell, released in zip(source.cells, blank.cells, strict=True):
        if is_solution(cell) and cell.cell_type == "markdown":
            assert released.source == "YOUR ANSWER HERE"
        elif is_solution(cell):
            assert "# YOUR CODE HERE" in released.source
        # A solution or a hidden test may also have been repeated in a cell that students see.
        for secret in re.findall(r"### BEGIN [A-Z ]+\n(.*?)### END", cell.source, re.DOTALL):
            assert " ".join(secret.split()) not in " ".join(handed_out.split()), grade_id(cell)


def test_each_wrong_answer_fails_a_test(path, seeded, solved):
    file = Path(__file__).parent / "wrong_answers" / f"{path.stem.partition('-')[2]}.py"
    wrong_answers = runpy.run_path(str(file))["WRONG"]
    names, before = solved
    tests = [cell for cell in seeded[0].cells if is_test(cell)]
    functions = {answer for answer in map(answer_tested_by, tests) if callable(names[answer])}
    assert functions <= {answer for answer, mistakes in wrong_answers.items() if mistakes}

    def is_caught(answer, mistake, test):
        # The solutions look up their globals in this very dict, so it is refilled and not copied.
        names.clear()
        names.update({**before[grade_id(test)], answer: mistake})
        error = error_of(test, names)
        assert not isinstance(error, NameError | ImportError), f"{mistake} is broken: {error}"
        return error is not None

    accepted = [
        (answer, mistake)
        for answer, mistakes in wrong_answers.items()
        for mistake in mistakes
        if not any(
            is_caught(answer, mistake, test) for test in tests if answer_tested_by(test) == answer
        )
    ]
    assert accepted == []
