"""What pyproject.toml declares, what requirements.txt pins and what the code imports must agree."""

import ast
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from scripts.site import pages

PROJECT = tomllib.loads((pages.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]
EXTRAS = [
    Requirement(line) for extra in PROJECT["optional-dependencies"].values() for line in extra
]

PACKAGE_OF_MODULE = {
    "IPython": "ipython",
    "PIL": "pillow",
    "huggingface_hub": "huggingface-hub",
    "sklearn": "scikit-learn",
}
# The library imports this only under a notebook's kernel, which has brought it along.
COMES_WITH_THE_KERNEL = {"ipython"}
# The library names this to pandas, which imports it.
IMPORTED_BY_PANDAS = {"openpyxl"}
# Only models.pretrained imports these, and it says what to install if they are missing.
FOR_PRETRAINED = {"huggingface-hub", "transformers"}


def names(requirements):
    return {requirement.name for requirement in requirements}


def imported_packages(source):
    modules = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            modules.add(node.module.split(".")[0])
    others = modules - sys.stdlib_module_names - {"robustbook"}
    return {PACKAGE_OF_MODULE.get(module, module) for module in others}


def test_the_library_requires_what_it_imports_and_nothing_else():
    sources = [path.read_text(encoding="utf-8") for path in pages.ROOT.glob("lib/**/*.py")]
    imported = {package for source in sources for package in imported_packages(source)}
    assert imported - COMES_WITH_THE_KERNEL - FOR_PRETRAINED == names(REQUIRED) - IMPORTED_BY_PANDAS
    assert names(EXTRAS) >= COMES_WITH_THE_KERNEL | FOR_PRETRAINED


@pytest.mark.parametrize("path", pages.notebooks(), ids=pages.relative)
def test_a_page_installs_whatever_it_needs_beyond_the_library(path):
    code = "\n".join(cell.source for cell in pages.read(path).cells if cell.cell_type == "code")
    beyond = imported_packages(code) - names(REQUIRED) - COMES_WITH_THE_KERNEL
    assert beyond <= names(EXTRAS)
    assert [package for package in beyond if f'"install", "-q", "{package}"' not in code] == []


def test_every_dependency_has_a_pin_within_its_range():
    lines = (pages.ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split()[0].split("==") for line in lines if "==" in line.partition("#")[0])
    for requirement in [*REQUIRED, *EXTRAS]:
        if requirement.name not in COMES_WITH_THE_KERNEL:
            assert pins[requirement.name] in requirement.specifier, requirement


def test_each_list_of_pins_includes_the_one_before_and_moves_none_of_its_pins():
    files = ["requirements.txt", "requirements-course.txt", "requirements-dev.txt"]
    lists = [(pages.ROOT / file).read_text(encoding="utf-8").splitlines() for file in files]
    assert f"-r {files[0]}" in lists[1] and f"-r {files[1]}" in lists[2]
    pinned = [[line.partition("==")[0] for line in lines if "==" in line] for lines in lists]
    assert "nbgrader" in pinned[1]
    assert len(set().union(*pinned)) == sum(map(len, pinned))
