"""The plain copy of a whole page, with its solutions folded, removed or open."""

import contextlib
import itertools
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

import nbformat
from nbformat import NotebookNode

from scripts.plain import ConversionError, answers, outline, syntax
from scripts.plain.markdown import Writer
from scripts.site import pages

Solutions = Literal["folded", "removed", "open"]


def convert(page: Path, beside: Collection[Path] = (), solutions: Solutions = "folded") -> bytes:
    """The file of a page's plain copy.

    Parameters
    ----------
    page
        A notebook or a Markdown page.
    beside
        The pages that are handed out with it, in the book's folders. Links to them stay relative.
    solutions
        ``"folded"`` makes each solution one folded cell of text, which Run All cannot open.
        ``"removed"`` leaves out the solutions and all outputs, as for students.
        ``"open"`` shows the solutions, with their code in cells that run, as for an instructor.
        Only that copy has the answers that someone has typed into a page of the book.
    """
    if page.suffix != ".ipynb":
        return convert_text(page.read_text(encoding="utf-8"), page, beside)
    with _blaming(_name(page)):
        notebook, writer = pages.read(page), Writer(page, beside)
    numbers = {id(cell): number for number, cell in enumerate(notebook.cells, 1)}
    if solutions != "open" and page in outline.book():
        answers.withhold(notebook, page)
    cells = []
    for is_solution, group in itertools.groupby(notebook.cells, _is_solution):
        if is_solution and solutions == "removed":
            continue
        run = []
        for cell in group:
            with _blaming(f"{_name(page)}, cell {numbers[id(cell)]}"):
                run.append(_plain_cell(cell, writer))
        cells += [_fold(run)] if is_solution and solutions == "folded" else run
    if references := writer.references():
        cells.append(nbformat.v4.new_markdown_cell(references, id="references"))
    for cell in cells:
        if solutions == "removed" and cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if solutions == "open" and cell.cell_type == "markdown" and "solution" in pages.tags(cell):
            cell.source = syntax.folded("Solution", cell.source, is_open=True)
    notebook.cells = cells
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # the first with ids for cells
    return (nbformat.writes(notebook) + "\n").encode()


def convert_text(text: str, page: Path, beside: Collection[Path] = ()) -> bytes:
    """The plain copy of a Markdown page that holds this text."""
    with _blaming(_name(page)):
        writer = Writer(page, beside)
        plain = writer.convert(text)
        return (f"{plain}\n\n{writer.references()}".strip() + "\n").encode()


def _is_solution(cell: NotebookNode) -> bool:
    return "solution" in pages.tags(cell)


def _plain_cell(cell: NotebookNode, writer: Writer) -> NotebookNode:
    is_solution = "solution" in pages.tags(cell)
    if cell.cell_type == "markdown":
        cell.source = writer.convert(_unboxed(cell.source) if is_solution else cell.source)
    elif is_solution:
        cell.metadata.pop("jupyter", None)
    elif prompt := cell.metadata.get("mystnb", {}).get("code_prompt_show"):
        # Colab folds only a cell that is a form with a title. Jupyter shows that line in its place.
        cell.source = f"# @title {prompt.removeprefix('Show ').capitalize()}\n{cell.source}"
        cell.metadata.cellView = "form"
    return cell


def _unboxed(solution: str) -> str:
    """A solution's text without the site's box around it, so that it is not folded twice."""
    blocks = syntax.parse(solution).children
    box = syntax.directive(blocks[0]) if len(blocks) == 1 else None
    if box is None or box.name not in ("admonition", "dropdown"):
        return solution
    return box.body if box.argument == "Solution" else f"**{box.argument}**\n\n{box.body}"


def _fold(solution: list[NotebookNode]) -> NotebookNode:
    """One folded cell of text, with a solution's words, its code and what the code shows."""
    parts = []
    for cell in solution:
        if cell.cell_type == "code":
            parts.append(syntax.fenced(cell.source, "python"))
            parts += [_output(output, cell) for output in cell.outputs]
        else:
            parts.append(cell.source)
    source = syntax.folded("Solution", "\n\n".join(filter(None, parts)))
    name = solution[0].get("id") or nbformat.v4.new_markdown_cell().id
    return nbformat.v4.new_markdown_cell(source, id=name, metadata={"tags": ["solution"]})


def _output(output: NotebookNode, cell: NotebookNode) -> str:
    data = output.get("data", {})
    if png := data.get("image/png"):
        alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "The solution's figure")
        return f"![{syntax.escape(alt)}](data:image/png;base64,{''.join(png.split())})"
    text = output.get("text") or data.get("text/plain")
    return f"*Output:*\n\n{syntax.fenced(text, 'text')}" if text else ""


def _name(page: Path) -> str:
    return pages.relative(page) if page.is_relative_to(pages.ROOT) else str(page)


@contextlib.contextmanager
def _blaming(place: str) -> Iterator[None]:
    """Say in an error which page and cell caused it."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise ConversionError(f"{place}: {error}") from error
