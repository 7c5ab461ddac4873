import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import robustbook

LIBRARY = Path(robustbook.__file__).parent

# Any package may also use `_checks`, `_compiled` and `_files`, which import nothing of ours.
MAY_IMPORT = {
    "_nn": set(),
    "rankings": set(),
    "attacks": {"_nn"},
    "topology": {"_nn"},
    "detection": {"_nn", "topology"},
    "subspaces": {"_nn", "attacks"},
    "intervals": {"_nn"},
    "certificates": {"_nn", "intervals"},
    "text": {"_nn", "intervals"},
    "datasets": {"assets"},
    "models": {"_nn", "assets", "datasets", "text"},
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    used = set()
    for path in (LIBRARY / package).rglob("*.py"):
        level_of_the_library = len(path.relative_to(LIBRARY).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == level_of_the_library:
                used |= {node.module.split(".")[0]} if node.module else {n.name for n in node.names}
    assert used - {"_checks", "_compiled", "_files"} == MAY_IMPORT[package]


@pytest.mark.parametrize(
    ("imported", "absent"),
    [
        ("rankings", {"torch", "matplotlib", "robustbook.page"}),
        ("rankings, datasets, page", {"torch", "pooch", "IPython", "scipy.stats"}),
        ("attacks, certificates, models, subspaces", {"matplotlib", "robustbook.page", "numba"}),
        ("detection, text", {"matplotlib", "robustbook.page", "ripser"}),
    ],
)
def test_imports_run_one_way(imported, absent):
    code = f"import sys; from robustbook import {imported}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "robustbook" in loaded and not absent.intersection(loaded)


def test_the_kernels_run_where_no_cache_can_be_written(tmp_path):
    # Permissions do not stop root, but nobody can make a folder where a file is in the way.
    copy = tmp_path / "robustbook"
    shutil.copytree(LIBRARY, copy, ignore=shutil.ignore_patterns("__pycache__", "*.safetensors"))
    for package in list(copy.rglob("__init__.py")):
        (package.parent / "__pycache__").touch()
    home = tmp_path / "home"
    home.touch()
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "HOME": str(home)}
    environment |= {"XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
    code = (
        "from robustbook import text, topology; print(topology.__file__);"
        "print(len(topology.graph_diagram([[0, 1], [1, 2]], [1.0, 2.0])))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    location, points = output.splitlines()
    assert location.startswith(str(copy)) and int(points) > 0
