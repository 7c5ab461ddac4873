"""The two courses fit their time, and use nothing before it has been taught."""

import re
from itertools import pairwise

import pytest

from scripts.site import pages

SYLLABUS = pages.ROOT / "book/guide/syllabus.md"
HOURS = {"an hour and a half": 90, "an hour": 60}


def slots(first_cell):
    """The rows of one course's table, as lists of cells."""
    rows = re.findall(rf"^\| ({first_cell} \|.*)\|$", SYLLABUS.read_text("utf-8"), re.MULTILINE)
    return [[cell.strip() for cell in row.split("|")] for row in rows]


def linked(text, folder):
    """The notebooks that a text links to, less those of a chapter that a fork has dropped."""
    paths = [(folder / name).resolve() for name in re.findall(r"\((\S+\.ipynb)\)", text)]
    return [path for path in paths if path.exists()]


def source(path):
    return "\n".join(cell.source for cell in pages.read(path).cells)


def minutes(path):
    stated = re.search(r"Allow about (an hour and a half|an hour|\d+)", source(path))[1]
    return HOURS.get(stated) or int(stated)


def prerequisites(path):
    sentence = re.search(r"^Read (.*?) first\b", source(path), re.MULTILINE)
    return linked(sentence[1], path.parent) if sentence else []


@pytest.mark.parametrize("first_cell", [r"\d+", r"\d+:\d+"], ids=["weeks", "one day"])
def test_a_course_gives_true_times_and_real_exercises_in_a_possible_order(first_cell):
    read = []
    assert slots(first_cell)
    for _, reading, stated, exercises, *_ in slots(first_cell):
        paths = linked(reading, SYLLABUS.parent)
        for path in paths:
            assert set(prerequisites(path)) <= set(read), path
            read.append(path)
        if len(paths) == reading.count(".ipynb"):
            assert sum(map(minutes, paths)) == int(stated) <= 180, reading
            titles = re.findall(r"{exercise} (.*)", "\n".join(map(source, paths)))
            assert set(exercises.split("; ")) <= set(titles)


def test_each_slot_of_the_day_leaves_time_for_its_exercise():
    starts = [(row[0].split(":"), int(row[2])) for row in slots(r"\d+:\d+")]
    starts = [(60 * int(hour) + int(minute), length) for (hour, minute), length in starts]
    assert len(starts) > 1
    for (start, length), (next_start, _) in pairwise(starts):
        assert start + length + 15 <= next_start
