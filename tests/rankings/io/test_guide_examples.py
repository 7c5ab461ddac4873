"""The tables on the guide's pages are read as those pages say."""

import re
from pathlib import Path

import pytest

from robustbook.rankings import read

GUIDE = Path(__file__).parents[3] / "book/guide"


def examples(page):
    return re.findall(r"```text\n(.*?)```", (GUIDE / page).read_text("utf-8"), re.DOTALL)


*BALLOTS, VOTES = examples("ranking-files.md")
(WARNING,) = examples("ballot-rules.md")


@pytest.mark.parametrize("number", range(5))
def test_the_five_tables_of_ballots(number, tmp_path, recwarn):
    (tmp_path / "a.csv").write_text(BALLOTS[number])
    profile = read(tmp_path / "a.csv")
    ballots = [profile.describe(ranks) for ranks in profile.ranks]
    assert ballots == ["pizza > tacos > sushi", "sushi > pizza > tacos"]
    expected = [] if number else [WARNING.split()]
    assert [str(warning.message).split() for warning in recwarn] == expected


def test_the_table_of_votes(tmp_path):
    (tmp_path / "a.csv").write_text(VOTES)
    assert read(tmp_path / "a.csv").outcome.tolist() == [1, 0.5, 0]
