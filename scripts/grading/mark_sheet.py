"""The CSV file of one set's marks, which grading and the lecturer both write in."""

import csv
import io
import math
import unicodedata
from collections import UserString
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution

from robustbook.datasets.text_cells import from_cell
from scripts.grading.problem_sets import GradingError, grade_id
from scripts.spreadsheet import write_csv

SUMMARY = ["student", "automatic", "by hand", "awaiting", "total", "note"]
DETAILS = ["adjustment", "recheck", "unanswered", "failed tests", "file", "notebook", "graded with"]
TEXT = {
    "student",
    "note",
    "recheck",
    "unanswered",
    "failed tests",
    "file",
    "notebook",
    "graded with",
}
RECHECK = "The notebook changed after these marks were entered by hand."


class MarkSheet:
    """A row for each student. Rows and columns that the lecturer added are kept as they are."""

    def __init__(self, path: Path, problem_set: NotebookNode) -> None:
        self.path = path
        self.by_hand = {
            f"{grade_id(cell)} (out of {cell.metadata.nbgrader.points:g})": cell.metadata.nbgrader
            for cell in problem_set.cells
            if is_grade(cell) and is_solution(cell)
        }
        header, self.rows = self._read() if path.exists() else ([], [])
        self.header = list(dict.fromkeys([*header, *SUMMARY, *self.by_hand, *DETAILS]))
        self._add_up()

    def row(self, student: str) -> dict[str, Any]:
        """The student's row, which is added if there is none yet."""
        rows = [row for row in self.rows if row["student"] == student]
        if len(rows) > 1:
            raise GradingError(f"{self.path} has {len(rows)} rows for {student!r}. Keep one.")
        if not rows:
            self.rows.append({"student": student})
        return rows[0] if rows else self.rows[-1]

    def record(self, student: str, values: dict[str, Any]) -> None:
        """Enter the result of grading, and leave what the lecturer has entered."""
        row = self.row(student)
        is_marked = any(row.get(column) for column in self.by_hand)
        if is_marked and "notebook" in values and row.get("notebook") != values["notebook"]:
            row["recheck"] = RECHECK
        row.update(values)

    def save(self) -> None:
        self._add_up()
        write_csv(
            self.path, [self.header, *([row.get(c) for c in self.header] for row in self.rows)]
        )

    def _add_up(self) -> None:
        for row in self.rows:
            if not row["student"]:
                continue
            marks, awaiting = 0.0, 0.0
            for column, cell in self.by_hand.items():
                mark = self._number(row, column, 0, cell.points)
                if mark is not None:
                    marks += mark
                elif cell.grade_id not in row.get("unanswered", "").split():
                    awaiting += cell.points
            automatic = self._number(row, "automatic")
            adjustment = self._number(row, "adjustment") or 0
            # A total is shown only once it is final, so that nobody publishes half a mark.
            total = None if automatic is None or awaiting else automatic + marks + adjustment
            sums = {"automatic": automatic, "by hand": marks, "awaiting": awaiting, "total": total}
            row.update({column: _tidy(number) for column, number in sums.items()})

    def _number(
        self, row: dict[str, Any], column: str, least: float = -1000, most: float = 1000
    ) -> float | None:
        text = "" if row.get(column) is None else str(row[column]).strip()
        if not text:
            return None
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            number = math.nan
        if not least <= number <= most:
            raise GradingError(
                f"In {self.path}, {row['student']!r} has {text!r} under {column!r}, which needs a "
                f"number from {least:g} to {most:g}. Correct it and grade again."
            )
        return number

    def _read(self) -> tuple[list[str], list[dict[str, Any]]]:
        try:
            text = self.path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise GradingError(f"{self.path} is not in UTF-8. Save it as CSV UTF-8.") from error
        # Where the decimal sign is a comma, spreadsheets separate the cells with semicolons.
        delimiter = max(",;\t", key=text.partition("\n")[0].count)
        lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        header = [from_cell(heading) for heading in lines[0]] if lines else []
        named = [heading for heading in header if heading]
        if "student" not in named or len(set(named)) < len(named):
            raise GradingError(
                f"The first row of {self.path} needs the heading 'student', and no heading twice."
            )
        rows = []
        for number, line in enumerate(lines[1:], start=2):
            cells = {heading: cell for heading, cell in zip(header, line, strict=False) if heading}
            if sum(map(bool, line)) > sum(map(bool, cells.values())):
                raise GradingError(f"Row {number} of {self.path} has a cell under no heading.")
            # A UserString is not a str, so write_csv gives back the lecturer's cell unchanged.
            row: dict[str, Any] = {
                heading: from_cell(cell) if heading in TEXT else UserString(cell)
                for heading, cell in cells.items()
            }
            rows.append(row | {"student": unicodedata.normalize("NFC", row.get("student", ""))})
        return named, rows


def _tidy(number: float | None) -> float | None:
    """Write 7 and not 7.0, and 0.3 and not 0.30000000000000004."""
    if number is None:
        return None
    return int(number) if number.is_integer() else round(number, 6)
