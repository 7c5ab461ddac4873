"""How make sets up .venv. The Pythons are stand-ins, so nothing is really installed."""

import os
import shutil
import subprocess

import pytest

from scripts.site import pages

# It says which Python it is, makes an environment by copying itself there, and logs each install.
# Like the real venv, it leaves in place a Python that is already there.
STAND_IN = """#!/bin/sh
case "$1 $2" in
"-c "*) echo "Python {name}" ;;
"-m venv") mkdir -p "$3/bin"; [ -e "$3/bin/python" ] || cp "$0" "$3/bin/python" ;;
"-m pip") [ {name} != unfit ] && [ ! -e offline ] && echo {name} >> installs ;;
esac
"""


@pytest.fixture
def make(tmp_path):
    """Run make in a bare project, where `python3`, `newer` and `unfit` are three Pythons."""
    for pattern in ("Makefile", "pyproject.toml", "requirements*.txt"):
        for path in pages.ROOT.glob(pattern):
            shutil.copy(path, tmp_path)
    (tmp_path / "pythons").mkdir()
    for name in ("python3", "newer", "unfit"):
        (tmp_path / "pythons" / name).write_text(STAND_IN.format(name=name), encoding="utf-8")
        (tmp_path / "pythons" / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path / 'pythons'}{os.pathsep}{os.environ['PATH']}"}

    def run(*arguments):
        command = ["make", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def installs(folder):
    return (folder / "installs").read_text(encoding="utf-8").split()


def leave_a_file(folder):
    (path := folder / ".venv" / "mine").touch()
    return path


@pytest.mark.parametrize(("choice", "used"), [(["PYTHON=newer"], "newer"), ([], "python3")])
def test_another_python_replaces_the_one_whose_install_failed(make, tmp_path, choice, used):
    assert make("results", "PYTHON=unfit").returncode != 0
    assert make("results", *choice).returncode == 0
    assert installs(tmp_path) == [used]


def test_the_same_python_goes_on_with_a_failed_install(make, tmp_path):
    (tmp_path / "offline").touch()
    assert make("results").returncode != 0
    mine = leave_a_file(tmp_path)
    (tmp_path / "offline").unlink()
    assert make("results", "PYTHON=misspelt").returncode != 0
    assert make("results").returncode == 0 and mine.exists()


@pytest.mark.parametrize("choice", [["PYTHON=newer"], []])
def test_later_commands_keep_the_python_of_the_first(make, tmp_path, choice):
    make("results", "PYTHON=newer")
    mine = leave_a_file(tmp_path)
    assert make("results", *choice).returncode == 0
    assert installs(tmp_path) == ["newer"]
    assert make("bench", *choice).returncode == 0
    assert set(installs(tmp_path)) == {"newer"} and mine.exists()


def test_a_working_environment_is_not_given_up_for_another_python(make, tmp_path):
    make("results")
    mine = leave_a_file(tmp_path)
    refused = make("bench", "PYTHON=newer")
    assert refused.returncode != 0 and "delete .venv" in refused.stderr
    assert installs(tmp_path) == ["python3"] and mine.exists()


def test_nor_is_it_after_a_failed_update(make, tmp_path):
    make("results", "PYTHON=newer")
    mine = leave_a_file(tmp_path)
    os.utime(tmp_path / ".venv" / ".reader", (0, 0))
    (tmp_path / "offline").touch()
    assert make("results").returncode != 0
    (tmp_path / "offline").unlink()
    assert make("results").returncode == 0
    assert installs(tmp_path) == ["newer", "newer"] and mine.exists()


def test_an_environment_made_by_hand_is_used_and_never_emptied(make, tmp_path):
    subprocess.run([tmp_path / "pythons/newer", "-m", "venv", ".venv"], cwd=tmp_path, check=True)
    mine = leave_a_file(tmp_path)
    assert make("results", "PYTHON=python3").returncode != 0
    assert make("results").returncode == 0
    assert installs(tmp_path) == ["newer"] and mine.exists()


def test_only_a_lecturer_installs_nbgrader(make, tmp_path):
    assert "requirements-course.txt" not in make("contest").stdout
    assert "requirements-course.txt" in make("problems", "SEED=2027").stdout
    assert "pip install" not in make("grade", "FROM=folder").stdout


def test_the_folder_and_the_seed_reach_the_grading_command_as_they_were_typed(make, tmp_path):
    assert "make problems SEED=" in make("problems").stderr
    assert "FROM=folder" in make("grade").stderr
    (tmp_path / ".venv/bin/python").write_text('#!/bin/sh\nprintf "%s\\n" "$@"', encoding="utf-8")
    folder = """week 1's "late" work"""
    printed = make("--silent", "grade", f"FROM={folder}", "SET=1-rankings", "SEED=0").stdout
    assert printed.splitlines()[2:] == ["grade", folder, "--set", "1-rankings", "--seed", "0"]
