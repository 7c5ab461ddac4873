"""Write every notebook as one that stands alone, for the branch from which Colab opens them."""

import argparse
from pathlib import Path

from scripts.plain import ConversionError, answers, copies, ledger
from scripts.site import pages

README = """\
# The notebooks, in plain Markdown

These are copies of the book's pages for Colab, and for any other viewer that does not know MyST.
`make notebooks` writes them, and the workflow replaces this branch at each publication. To change
a page, edit its source on the main branch.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/notebooks"))
    out = parser.parse_args().out
    try:
        files = {pages.relative(page): copies.convert(page) for page in pages.notebooks()}
    except ConversionError as error:
        raise SystemExit(error) from None
    others = {"README.md": README.encode(), "LICENSE": (pages.ROOT / "LICENSE").read_bytes()}
    ledger.report(ledger.export(files | others, out, unrun=files), out)
    answers.report(pages.notebooks())
    print(f"{len(files)} notebooks are in {out}.")


if __name__ == "__main__":
    main()
