"""Students' notebooks, alone in a folder, with only the installed package."""

import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest

from scripts.site import pages

pytestmark = pytest.mark.install

# A quick page of each chapter, which needs no download. Any other chapter runs its first.
QUICK = {
    *("robust-statistics", "rankings-and-distances", "depth", "buckets", "defences"),
    *("persistence", "viability", "intervals", "linear-bounds"),
}
# Importing torch takes longer than most of these pages do, so it is done once. Each page still
# has a process of its own, in which it imports the library.
RUN_PAGES = """
import multiprocessing, pathlib, sys
import pandas, scipy.stats, sklearn, torch
from run_page import run_page

for page in map(pathlib.Path, sys.argv[1:]):
    arguments = page, pathlib.Path("build/runs", page.stem)
    process = multiprocessing.get_context("fork").Process(target=run_page, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0, page
"""


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def new_environment(folder):
    run(sys.executable, "-m", "venv", folder, cwd=folder.parent)
    return folder / "bin" / "python"


def a_page_of_each_chapter():
    in_chapters = [path for path in pages.notebooks() if pages.chapter_number(path)]
    offline = [p for p in in_chapters if not pages.downloads(p) and not pages.pretrained_models(p)]
    chosen = {}
    for path in offline:
        if path.parent not in chosen or path.stem in QUICK:
            chosen[path.parent] = path
    # A page that needs more than the library must install that itself.
    with_ripser = [p for p in offline if "from ripser import" in p.read_text(encoding="utf-8")]
    return list(dict.fromkeys([*chosen.values(), *with_ripser]))


def run_students_copies(chosen, command, clone, desk):
    chapters = " ".join(path.parent.name for path in chosen)
    run(sys.executable, "-m", "scripts.course", "--chapters", chapters, "--out", desk, cwd=clone)
    shutil.copy(clone / "scripts" / "run_page.py", desk)
    run(*command, *(f"student/{path.parent.name}/{path.name}" for path in chosen), cwd=desk)
    assert [path for path in chosen if not list(desk.glob(f"build/runs/{path.stem}/*.png"))] == []
    python = command[0]
    code = "import robustbook; print(robustbook.__file__)"
    location = subprocess.check_output([python, "-c", code], cwd=desk, text=True)
    assert location.startswith(str(python.parent.parent))


def test_from_the_wheel_and_then_from_a_git_address(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUSTBOOK_STRICT", "1")
    monkeypatch.delenv("ROBUSTBOOK_DATA", raising=False)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=clone)
    (wheel,) = tmp_path.glob("*.whl")
    assets = {path for path in (clone / "lib/robustbook/assets").rglob("*.*") if path.is_file()}
    packed = set(zipfile.ZipFile(wheel).namelist())
    assert {path.relative_to(clone / "lib").as_posix() for path in assets} <= packed

    # Only torch is held to our version, which spares a download of another build.
    python = new_environment(tmp_path / "environment")
    torch = f"torch=={version('torch').partition('+')[0]}"
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", wheel, torch, cwd=tmp_path)
    installed = subprocess.check_output([python, "-m", "pip", "list"], text=True)
    assert "ripser" not in installed and "transformers" not in installed
    chosen = a_page_of_each_chapter()
    run_students_copies(chosen, [python, "-c", RUN_PAGES], clone, tmp_path / "first-desk")

    # As on Colab: the dependencies are there, and the notebook's first cell does the rest.
    run(python, "-m", "pip", "uninstall", "--quiet", "--yes", "robustbook", cwd=tmp_path)
    run(sys.executable, "-m", "scripts.site.repository", clone.as_uri(), cwd=clone)
    run_students_copies(chosen, [python, "-c", RUN_PAGES], clone, tmp_path / "second-desk")
