"""Tell a notebook that someone has edited from one that was only opened, run and saved."""

import json
from collections.abc import Iterator
from typing import Any

# What Jupyter, Colab and the editors write into a cell's metadata by themselves.
VIEWER_STATE = {
    *("collapsed", "editable", "execution", "ExecuteTime", "jupyter", "scrolled", "trusted"),
    *("cellView", "colab", "executionInfo", "id", "outputId", "pycharm", "vscode"),
}
# The notebook's metadata in every file that the first release exported.
FIRST_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
_DAMAGED = (ValueError, KeyError, TypeError, AttributeError)


def authored(content: bytes) -> bytes:
    """What a person puts into a notebook: text, pasted images, and such metadata as tags or slides.

    Any other file, and a notebook that is damaged, is returned whole.
    """
    try:
        cells = [
            [
                cell["cell_type"],
                "".join(cell["source"]),
                _chosen(cell),
                cell.get("attachments") or {},
            ]
            for cell in _cells(content)
        ]
    except _DAMAGED:
        return content
    return json.dumps(cells, sort_keys=True).encode()


def typed_text(content: bytes) -> bytes:
    """The text of a notebook's cells, which is what earlier ledgers of ``make lab`` knew it by."""
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in _cells(content)]
    except _DAMAGED:
        return content
    return json.dumps(cells).encode()


def before_it_was_opened(content: bytes) -> Iterator[bytes]:
    """The file as it may have been exported, with its outputs and without them.

    Earlier ledgers of ``make course`` know a file only by its bytes, so those must be rebuilt.
    """
    try:
        notebook = json.loads(content) | {"metadata": FIRST_METADATA, "cells": _cells(content)}
        for cell in notebook["cells"]:
            form = {"cellView": "form"} if "cellView" in cell["metadata"] else {}
            cell["metadata"] = _chosen(cell) | form
            tags = cell["metadata"].get("tags", [])
            if "install" in tags:
                cell["metadata"]["jupyter"] = {"source_hidden": True}
            elif "hide-input" in tags and "solution" not in tags:
                cell["metadata"]["jupyter"] = {"source_hidden": True, "outputs_hidden": False}
        yield _as_jupyter_writes(notebook)
        for cell in notebook["cells"]:
            cell |= {"outputs": [], "execution_count": None} if "outputs" in cell else {}
        yield _as_jupyter_writes(notebook)
    except _DAMAGED:
        return


def _cells(content: bytes) -> list[dict[str, Any]]:
    """The cells that are not empty. Running the last cell of a notebook adds an empty one."""
    return [cell for cell in json.loads(content)["cells"] if "".join(cell["source"]).strip()]


def _chosen(cell: dict[str, Any]) -> dict[str, Any]:
    """A cell's metadata, without the viewer's own and the blanks that its side panel fills in."""
    blanks: list[Any] = [[], {}, "", {"slide_type": ""}]
    metadata = cell["metadata"].items()
    return {
        key: value for key, value in metadata if key not in VIEWER_STATE and value not in blanks
    }


def _as_jupyter_writes(notebook: dict[str, Any]) -> bytes:
    return f"{json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()
