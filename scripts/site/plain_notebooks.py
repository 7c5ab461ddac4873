"""Make the download and Colab buttons hand out plain pages, and not their MyST sources.

The pages themselves, like those copies, show no answer that someone has typed into a source.
"""

import json
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util import logging

from scripts.lab import workbook
from scripts.plain import ConversionError, answers
from scripts.site import pages, repository

logger = logging.getLogger(__name__)


def withhold_answers(app: Sphinx, docname: str, source: list[str]) -> None:
    page = pages.ROOT / f"{docname}.ipynb"
    if not page.exists():
        return
    notebook = pages.parse(source[0])
    for warning in answers.withhold(notebook, page):
        logger.warning(warning)
    source[0] = json.dumps(notebook)


def point_buttons(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    for group in context.get("header_buttons", []):
        for button in group.get("buttons", []):
            if button.get("text") == ".ipynb":
                button["tooltip"] = "Download the notebook"
            elif button.get("text") == "Colab":
                start = button["url"].partition("/blob/")[0]
                button["url"] = f"{start}/blob/{repository.PLAIN_BRANCH}/{page}.ipynb"


def replace_downloads(app: Sphinx, failure: Exception | None) -> None:
    """Write over the sources that Sphinx has copied for the download button.

    Every one is written at each build, since an exercise's number depends on the pages before it.
    The library's reference has no plain form, so its pages download as they are written.
    """
    if failure is not None or app.builder.format != "html":
        return
    for page in workbook.readable_pages():
        download = Path(app.outdir) / "_sources" / pages.relative(page)
        if download.exists():
            try:
                download.write_bytes(workbook.plain_copy(page))
            except ConversionError as error:
                logger.warning(str(error))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", withhold_answers, priority=400)  # before captions are put in boxes
    app.connect("html-page-context", point_buttons, priority=600)  # the theme adds them at 501
    app.connect("build-finished", replace_downloads)
    return {"parallel_read_safe": True}
