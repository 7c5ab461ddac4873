"""Score a folder of contest entries, and write defences.csv, attacks.csv and pairs.csv.

This runs the students' code with all your rights. It is no sandbox.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from scripts.spreadsheet import write_csv

from . import scoring, tables
from .entries import find_entries
from .isolation import JobFailed
from .scoring import Contest, Settings

# The least and the greatest value of each setting. On fewer than ten digits a constant classifier
# might qualify by luck, and the greatest time limit is a day.
RANGES = {"eps": (0, 1), "seed": (0, 2**32 - 1), "digits": (10, 10_000), "seconds": (1, 86_400)}


def parse(arguments: Sequence[str] | None) -> tuple[Path, Path, Settings]:
    parser = argparse.ArgumentParser(
        "python -m scripts.contest",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("folder", type=Path, help="holds a subfolder for each team")
    add("--eps", type=float, default=Settings.eps, help="the most by which a pixel may change")
    add("--seed", type=int, default=Settings.seed, help="fixes the digits and the random numbers")
    add("--digits", type=int, default=Settings.digits, help="how many test digits to draw")
    add("--seconds", type=float, default=Settings.seconds, help="the time limit of each process")
    add("--out", type=Path, default=Path("build/contest"), help="the folder for the tables")
    given = vars(parser.parse_args(arguments))
    for name, (least, greatest) in RANGES.items():
        if not least <= given[name] <= greatest:
            parser.error(f"--{name} must be from {least} to {greatest}, not {given[name]}")
    return given.pop("folder"), given.pop("out"), Settings(**given)


def show(title: str, rows: list[tables.Row]) -> None:
    """Print the figures as a table, and the notes and warnings below it."""

    def plain(value: object) -> str:
        # A name or a message may hold control codes, which a terminal would obey.
        text = "" if value is None else str(value)
        return "".join(letter if letter.isprintable() else "?" for letter in text)

    cells = pd.DataFrame([{key: plain(value) for key, value in row.items()} for row in rows])
    remarks = cells.filter(["note", "warnings"])
    print(f"\n{title}\n{cells.drop(columns=remarks.columns).to_string(index=False)}")
    for name, sentences in zip(cells["name"], remarks.to_numpy(), strict=True):
        if any(sentences):
            print(f"  {name}:", *filter(None, sentences))


def main(arguments: Sequence[str] | None = None) -> None:
    folder, out, settings = parse(arguments)
    try:
        entries = find_entries(folder)
        out.mkdir(parents=True, exist_ok=True)  # now, so that a bad path costs no hours of work
        results = Contest(entries, settings, scoring.REFERENCES).play()
    except (OSError, ValueError) as error:
        raise SystemExit(str(error)) from None
    except JobFailed as failure:
        raise SystemExit(f"{failure}. Try more --seconds or fewer --digits.") from None
    sheets = {
        "defences": tables.defences(entries, results),
        "attacks": tables.attacks(entries, results),
        "pairs": tables.pairs(entries, results),
    }
    draw = {"eps": settings.eps, "digits": settings.digits, "seed": settings.seed}
    for name, rows in sheets.items():
        write_csv(out / f"{name}.csv", [row | draw for row in rows])
    for name in ("defences", "attacks"):
        if sheets[name]:
            show(name.capitalize(), sheets[name])
    print(f"\nThe tables are in {out}.")


if __name__ == "__main__":
    main()
