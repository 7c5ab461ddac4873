"""Spare the build the work that it would otherwise do many times over. No page changes."""

import atexit
import functools
import gc
from typing import Any

import pybtex.plugin
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

# A build keeps every page in memory, and each full pass of the garbage collector visits them all.
# Python's own threshold, of 700 new objects, makes those passes frequent.
NEW_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class Sidebars:
    """Gives the theme the table of contents for each page's sidebar, more cheaply than Sphinx."""

    def __init__(self) -> None:
        self.titles: dict[str, nodes.bullet_list] = {}
        self.of_listings: dict[int, str] = {}

    def take_over(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
    ) -> None:
        draw = context["toctree"]

        def from_titles(**options: Any) -> str:
            # Sphinx would copy every heading of the book, only to throw them away again.
            tocs = app.env.tocs
            self.titles = self.titles or {name: _without_headings(tocs[name]) for name in tocs}
            app.env.tocs = self.titles if options.get("titles_only") else tocs
            try:
                return draw(**options)
            finally:
                app.env.tocs = tocs

        def shared(**options: Any) -> str:
            # A listing of the library's source is not in the contents, so its links depend only on
            # how deep its folder is.
            if (depth := page.count("/")) not in self.of_listings:
                self.of_listings[depth] = from_titles(**options)
            return self.of_listings[depth]

        context["toctree"] = shared if page.startswith("_modules/") else from_titles


def _without_headings(toc: nodes.bullet_list) -> nodes.bullet_list:
    """A page's own table of contents, with only its title and the pages under it."""
    toc = toc.deepcopy()
    for title in toc.children:
        if isinstance(title, nodes.list_item) and len(title) > 1:
            pages_under_it = list(title.findall(addnodes.toctree))
            title[1:] = [nodes.bullet_list("", *pages_under_it)] if pages_under_it else []
    return toc


def setup(app: Sphinx) -> dict[str, bool]:
    gc.set_threshold(NEW_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would make more such passes as it exits
    # For each citation, pybtex reads the entry points of every installed package again.
    pybtex.plugin.entry_points = functools.cache(pybtex.plugin.entry_points)
    # The theme draws the sidebar at priority 500.
    app.connect("html-page-context", Sidebars().take_over, priority=400)
    return {"parallel_read_safe": True}
