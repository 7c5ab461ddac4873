"""Spare the build the work that it would otherwise do many times over. No page changes."""

import functools
import gc
from typing import Any

import pybtex.plugin
from sphinx.application import Sphinx

# A build keeps every page in memory, and each full pass of the garbage collector visits them all.
# Python's own threshold, of 700 new objects, makes those passes frequent.
NEW_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def share_sidebars(
    sidebars: dict[int, str],
    app: Sphinx,
    page: str,
    template: str,
    context: dict[str, Any],
    tree: Any,
) -> None:
    """Draw one sidebar for all the listings of the library's source that are equally deep.

    A listing is not in the table of contents, so no entry of its sidebar is marked as current.
    """
    if not page.startswith("_modules/"):
        return
    draw, depth = context["toctree"], page.count("/")

    def shared(**options: Any) -> str:
        if depth not in sidebars:
            sidebars[depth] = draw(**options)
        return sidebars[depth]

    context["toctree"] = shared


def setup(app: Sphinx) -> dict[str, bool]:
    gc.set_threshold(NEW_OBJECTS_BETWEEN_COLLECTIONS)
    # For each citation, pybtex reads the entry points of every installed package again.
    pybtex.plugin.entry_points = functools.cache(pybtex.plugin.entry_points)
    # The theme draws the sidebar at priority 500.
    app.connect("html-page-context", functools.partial(share_sidebars, {}), priority=400)
    return {"parallel_read_safe": True}
