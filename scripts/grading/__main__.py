"""The commands behind `make problems` and `make grade`."""

import argparse
import sys
from pathlib import Path

from scripts.grading import handout
from scripts.grading.grade import grade_folder
from scripts.grading.problem_sets import COURSE, ROOT, GradingError

PROBLEMS = ROOT / "build" / "problems"
# This is outside build/, which people delete, because marks entered by hand cannot be made again.
MARKS = ROOT / "marks"


def folder(text: str) -> Path:
    """The shell does not expand the tilde of `make grade FROM=~/submissions`."""
    return Path(text).expanduser()


def seconds(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("a cell needs at least 1 second")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="python -m scripts.grading", description=__doc__)
    commands = top.add_subparsers(dest="command", required=True)

    problems = commands.add_parser("problems", help="write the copies of the problem sets")
    problems.add_argument("--seed", type=int, required=True, help="what the data are drawn from")
    problems.add_argument("--course", type=folder, default=COURSE, help="where the sets are")
    problems.add_argument("--out", type=folder, default=PROBLEMS, help="where the copies go")

    grade = commands.add_parser("grade", help="grade a folder of submissions")
    grade.add_argument("submissions", type=folder, help="a notebook or a folder for each student")
    grade.add_argument("--set", help="the set to grade; by default, every set that is found")
    grade.add_argument("--seed", type=int, help="confirms the seed if the submissions disagree")
    grade.add_argument("--timeout", type=seconds, default=60, help="the seconds allowed to a cell")
    grade.add_argument("--problems", type=folder, default=PROBLEMS, help="where the copies went")
    grade.add_argument("--out", type=folder, default=MARKS, help="where the marks go")
    return top


def main(arguments: list[str] | None = None) -> None:
    options = parser().parse_args(arguments)
    try:
        if options.command == "problems":
            names = handout.write_copies(options.course, options.seed, options.out)
            print(f"Wrote {', '.join(names)} with SEED={options.seed}.")
            print(f"Hand out {options.out / 'student'}, and keep {options.out / 'instructor'}.")
        else:
            sets = handout.read_instructor_copies(options.problems)
            grade_folder(
                options.submissions, sets, options.out, options.timeout, options.set, options.seed
            )
    except (GradingError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
