"""Write a table for a spreadsheet, in which students' names and messages stay text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from robustbook._files import write_whole
from robustbook.datasets.text_cells import to_cell


def write_csv(path: Path, rows: Iterable[Mapping[str, object] | Sequence[object]]) -> None:
    """Write the rows as a CSV file, which is either whole or left as it was.

    The rows are either dicts, whose keys make the header, or lists, of which the first is the
    header. A number stays a number, and None leaves its cell empty. A string that a spreadsheet
    would run or convert, such as ``=1+1`` or ``007``, is written after an apostrophe, and
    ``robustbook.datasets.text_cells.from_cell`` gives it back. The file is in UTF-8 with a byte
    order mark, without which Excel garbles accented names, so read it as ``"utf-8-sig"``.
    """
    rows = list(rows)
    header = list(dict.fromkeys(key for row in rows if isinstance(row, Mapping) for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in [header, *rows] if header else rows:
        values = map(row.get, header) if isinstance(row, Mapping) else row
        writer.writerow(_cell(value) for value in values)
    write_whole(path, text.getvalue().encode("utf-8-sig"))


def _cell(value: object) -> object:
    return to_cell(value) if isinstance(value, str) and value else value
