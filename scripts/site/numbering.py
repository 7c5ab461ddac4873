"""Give each chapter the number of its folder, whichever other chapters a fork has dropped.

Sphinx counts the chapters in ``_toc.yml``. But the prose, the thesis and ``CHAPTERS=`` name a
chapter by a number that never changes, so this puts that number in the place of Sphinx's count.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from scripts.plain import outline
from scripts.site import pages


def number_chapters_by_folder(app: Sphinx, env: BuildEnvironment) -> list[str]:
    for page, prefix in outline.book().items():
        docname = pages.relative(page.with_suffix(""))
        if not prefix or docname not in env.toc_secnumbers:
            continue
        chapter = int(prefix.rstrip("."))
        # The sidebar reads the first of these. The search and the previous and next links read the
        # page's title.
        for node in [*env.tocs[docname].findall(nodes.reference), env.titles[docname]]:
            if number := node.get("secnumber"):
                node["secnumber"] = [chapter, *number[1:]]
        # The headings, and then whatever is counted within a chapter, such as its exercises.
        for numbers in [env.toc_secnumbers[docname], *env.toc_fignumbers.get(docname, {}).values()]:
            numbers |= {key: (chapter, *number[1:]) for key, number in numbers.items() if number}
    return []  # no page needs writing again on our account


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("env-get-updated", number_chapters_by_folder, priority=600)  # Sphinx counts at 500
    return {"parallel_read_safe": True}
