"""Run notebooks, save their outputs, and rewrite the scorecard."""

import argparse
import base64
import os
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from robustbook.page.sliders import shrink_png
from scripts.plain import answers
from scripts.site import pages, repository, scorecard

# Saved outputs are what the tests compare with, so both run the same way.
ENVIRONMENT = {"ROBUSTBOOK_STRICT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

WIDGET = "application/vnd.jupyter.widget-view+json"

# An author gives a code cell one of these tags; the site and nbval need the ones that follow.
IMPLIED_TAGS = {
    "install": ["remove-cell"],
    "check": ["hide-input"],
    "claim": ["hide-input"],
    "setup": ["hide-input"],
    "starter": ["nbval-check-output"],
    "solution": ["hide-cell"],
}
FOLDED = {
    "solution": "the solution's code",
    "check": "the check",
    "claim": "how this claim is tested",
    "setup": "the set-up",
    "hide-input": "the plotting code",
}


def refresh(path: Path) -> None:
    """Run one notebook. If a cell fails, the file stays as it was."""
    notebook = pages.read(path)
    # Running the last cell in Jupyter adds an empty one, which the site would show.
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    repository.set_first_cell(notebook, repository.address())
    client = NotebookClient(
        notebook, kernel_name="python3", timeout=None, record_timing=False, coalesce_streams=True
    )
    client.execute(cwd=path.parent)
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for cell in notebook.cells:
        if cell.cell_type == "code":
            _tidy_outputs(cell)
            _fold(cell)
    nbformat.write(notebook, path)
    for notice in answers.record_starters(notebook, path) + answers.withhold(notebook, path):
        print(f"  {notice}")


def _tidy_outputs(cell: NotebookNode) -> None:
    # Progress bars and warnings go to stderr, and hold the author's own paths.
    for output in cell.outputs:
        if output.get("name") == "stderr":
            print(f"  not saved: {output.text.strip()}")
    # Where ipywidgets is installed, a progress bar is a widget, which is dead once it is saved.
    cell.outputs = [
        output
        for output in cell.outputs
        if output.get("name") != "stderr" and WIDGET not in output.get("data", {})
    ]
    for output in cell.outputs:
        if png := output.get("data", {}).get("image/png"):
            output.data["image/png"] = base64.b64encode(shrink_png(base64.b64decode(png))).decode()


def _fold(cell: NotebookNode) -> None:
    tags = pages.tags(cell)
    tags = [*tags, *(implied for tag in tags for implied in IMPLIED_TAGS.get(tag, []))]
    if "solution" in tags and "check_" in cell.source:
        tags.append("nbval-check-output")
    if tags:
        cell.metadata.tags = list(dict.fromkeys(tags))
    if what := next((what for tag, what in FOLDED.items() if tag in tags), None):
        cell.metadata.jupyter = {"source_hidden": True, "outputs_hidden": "solution" in tags}
        prompts = {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
        cell.metadata.mystnb = cell.metadata.get("mystnb", {}) | prompts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", default="", help="part of a notebook's path")
    os.environ.update(ENVIRONMENT)
    failed = []
    for path in pages.notebooks(parser.parse_args().page):
        print(pages.relative(path), flush=True)
        start = time.perf_counter()
        try:
            refresh(path)
        except CellExecutionError as error:
            print(error)
            failed.append(pages.relative(path))
        print(f"  {time.perf_counter() - start:.0f} s")
    scorecard.write()
    if failed:
        raise SystemExit(f"Failed, and left as they were: {', '.join(failed)}")


if __name__ == "__main__":
    main()
