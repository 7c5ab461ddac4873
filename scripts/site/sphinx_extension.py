"""What the site needs beyond Jupyter Book, so that a fork has little to edit."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config

from scripts.site import pages, scorecard


def offer_buttons(app: Sphinx, config: Config) -> None:
    """Show the repository and Colab buttons only when they have somewhere to go."""
    options = config.html_theme_options
    on_github = (options.get("repository_url") or "").startswith("https://github.com/")
    options["use_repository_button"] = on_github
    options["launch_buttons"] = (
        {"colab_url": "https://colab.research.google.com"} if on_github else {}
    )


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always loads Thebe's settings, twice, which is an error in the browser."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}"
    ]


def fill_scorecard(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace the scorecard's markers with what the saved outputs say now."""
    if "<!-- scorecard " not in source[0]:
        return
    app.env.note_reread()
    found = scorecard.entries()
    parts = {
        "totals": scorecard.totals_html(found),
        "verdicts": scorecard.verdicts_markdown(),
        "corrections": scorecard.corrections_markdown(found),
        "filters": scorecard.filters_html(found),
        "tables": scorecard.tables_markdown(found),
    }
    source[0] = re.sub(r"<!-- scorecard (\w+) -->", lambda marker: parts[marker[1]], source[0])


def unlink_dropped_chapters(app: Sphinx, doctree: nodes.document) -> None:
    """Turn a link into a chapter that a fork has dropped into plain text.

    A dead link into a chapter that is still in ``_toc.yml`` remains an error.
    """
    chapters = {None, *map(pages.chapter_number, pages.toc_files())}
    for link in list(doctree.findall(addnodes.pending_xref)):
        if pages.chapter_number(Path(link["reftarget"])) not in chapters:
            link.replace_self(link.children)


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("scripts.site.speed")
    app.setup_extension("scripts.site.theorems")
    app.setup_extension("scripts.site.numbering")
    app.setup_extension("scripts.site.captions")
    app.setup_extension("scripts.site.presentation")
    app.setup_extension("scripts.site.plain_notebooks")
    app.setup_extension("scripts.site.search")
    app.setup_extension("scripts.site.reference")
    app.setup_extension("scripts.site.library_links")
    app.add_js_file("scorecard.js", loading_method="defer")
    app.connect("config-inited", offer_buttons)
    app.connect("html-page-context", drop_thebe)
    app.connect("source-read", fill_scorecard)
    app.connect("doctree-read", unlink_dropped_chapters)
    return {"parallel_read_safe": True}
