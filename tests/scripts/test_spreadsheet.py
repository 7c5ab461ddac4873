import csv

from robustbook.datasets.text_cells import from_cell
from scripts.spreadsheet import write_csv


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    risky = ["=1+1", "@x", "+a", "-a", "007", "TRUE", "\t=1", "a;=1", "a\n=1", "'quoted"]
    plain = ["student-a", 'team, "b"', "équipe-c"]
    write_csv(tmp_path / "t.csv", [{"name": name, "mark": -1.5} for name in risky + plain])
    header, *rows = read(tmp_path / "t.csv")
    cells = [name for name, _ in rows]
    assert header == ["name", "mark"] and {mark for _, mark in rows} == {"-1.5"}
    assert all(cell.startswith("'") for cell in cells[: len(risky)])
    assert cells[len(risky) :] == plain
    assert [from_cell(cell) for cell in cells] == risky + plain


def test_dicts_with_gaps_and_lists_give_the_same_table(tmp_path):
    write_csv(tmp_path / "dicts.csv", [{"a": 1}, {"=b": "", "a": None}, {"=b": 2}])
    write_csv(tmp_path / "lists.csv", [["a", "=b"], [1, None], [None, ""], [None, 2]])
    expected = [["a", "'=b"], ["1", ""], ["", ""], ["", "2"]]
    assert read(tmp_path / "dicts.csv") == read(tmp_path / "lists.csv") == expected
