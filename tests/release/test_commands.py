"""The commands and the variables of the releases."""

import hashlib
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from robustbook import datasets, page
from scripts.site import pages

TARGETS = {
    target
    for path in Path(__file__).parent.glob("*/surface.json")
    for target in json.loads(path.read_text(encoding="utf-8"))["make"]
}
OPTIONS = {
    "run_page": ["--size", "--out"],
    "course": ["--chapters", "--out"],
    "checkpoints": ["--out", "--force", "--device", "--bfloat16"],
    "results": ["--out", "--force", "--device", "--jobs", "--dask"],
}
OTHER_SCRIPTS = [
    *("bench", "cover", "pages", "refresh", "repository", "samples", "scorecard"),
    *("sphinx_extension", "word_vectors"),
]


def output(*command):
    # A make that runs these tests would otherwise pass its own variables down.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    return subprocess.check_output(command, cwd=pages.ROOT, text=True, env=environment)


@pytest.mark.parametrize("target", sorted(TARGETS))
def test_a_make_target_is_listed_and_has_a_recipe(target):
    assert f"make {target} " in output("make", "help")
    assert "Nothing to be done" not in output("make", "--dry-run", target, "URL=x")


@pytest.mark.parametrize(
    ("target", "variable"),
    [
        ("book", "PYTHON"),
        *[(target, "PAGE") for target in ("test", "refresh")],
        *[(target, "ARGS") for target in ("lab", "checkpoints", "results", "bench")],
        ("course", "CHAPTERS"),
        ("repository", "URL"),
    ],
)
def test_a_make_variable_reaches_its_command(target, variable):
    # The marker must be a program that exists, because make may ask PYTHON for its version.
    marker = f"{sys.executable} -B"
    assert marker in output("make", "--dry-run", "--always-make", target, f"{variable}={marker}")


@pytest.mark.parametrize("script", OPTIONS)
def test_a_script_keeps_its_options(script, monkeypatch, capsys):
    # This is what `python -m` does, without a new process that must import torch again.
    monkeypatch.setattr(sys, "argv", [script, "--help"])
    with pytest.raises(SystemExit, match="^0$"):
        runpy.run_module(f"scripts.{script}", run_name="__main__")
    usage = capsys.readouterr().out
    assert [option for option in OPTIONS[script] if option not in usage] == []


def test_the_other_scripts_keep_their_names():
    code = "; ".join(f"import scripts.{script}" for script in OTHER_SCRIPTS)
    output(sys.executable, "-c", code)


def test_the_scorecard_command_writes_the_scorecard(tmp_path):
    # The command runs on a book of one page, so that the real scorecard is left alone.
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "index.md").write_text("# A book", encoding="utf-8")
    (tmp_path / "_toc.yml").write_text("root: book/index", encoding="utf-8")
    shutil.copytree(pages.ROOT / "scripts", tmp_path / "scripts")
    subprocess.run([sys.executable, "-m", "scripts.scorecard"], cwd=tmp_path, check=True)
    written = (tmp_path / "book" / "scorecard.csv").read_text(encoding="utf-8")
    assert written.startswith("claim,page,verdict,evidence")


def test_the_data_folder_is_read(tmp_path, monkeypatch):
    name = next(iter(datasets.DOWNLOADS))
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).touch()
    monkeypatch.setenv("ROBUSTBOOK_DATA", str(tmp_path))
    assert datasets.fetch(name) == tmp_path / name


def test_the_cache_folder_is_read(tmp_path, monkeypatch):
    # With the checksum of an empty file, the cached file passes and nothing is downloaded.
    empty = hashlib.sha256(b"").hexdigest()
    name, download = next(iter(datasets.DOWNLOADS.items()))
    monkeypatch.setitem(datasets.DOWNLOADS, name, download._replace(checksum=f"sha256:{empty}"))
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).touch()
    monkeypatch.delenv("ROBUSTBOOK_DATA", raising=False)
    monkeypatch.setenv("ROBUSTBOOK_CACHE", str(tmp_path))
    assert datasets.fetch(name) == tmp_path / name


def test_the_size_and_the_device_are_read(monkeypatch):
    monkeypatch.setenv("ROBUSTBOOK_SIZE", "full")
    monkeypatch.setenv("ROBUSTBOOK_DEVICE", "cpu")
    assert page.gpu_cell().full
    monkeypatch.setenv("ROBUSTBOOK_DEVICE", "abacus")
    with pytest.raises(ValueError, match="ROBUSTBOOK_DEVICE"):
        page.gpu_cell()


def test_strictness_is_read(monkeypatch):
    monkeypatch.setenv("ROBUSTBOOK_STRICT", "1")
    with pytest.raises(AssertionError):
        page.claim("Figure 1.1", "reproduced", "Two is below one.", holds=False, evidence="2 > 1")
