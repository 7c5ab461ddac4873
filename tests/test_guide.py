import re
from importlib import import_module

import pytest

from scripts.site import pages

METHODS = ["rankings", "attacks", "topology", "detection", "subspaces", "intervals", "text"]


def test_the_code_of_your_own_network_runs_from_top_to_bottom():
    source = (pages.ROOT / "book" / "guide" / "your-network.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", source, re.DOTALL)), names)
    clean = names["models"].accuracy(names["model"], names["x"], names["y"])
    assert 0.3 < names["proved"].float().mean() <= names["result"].robust and clean > 0.6
    assert names["result"].robust < names["result"].clean and names["result"].warnings == []


MARKDOWN_PAGES = [
    *pages.ROOT.glob("*.md"),
    *pages.ROOT.glob("lib/**/*.md"),
    *(path for path in pages.toc_files() if path.suffix == ".md"),
]


def links(path):
    """The relative addresses of a page's links and images, without their anchors."""
    prose = re.sub(r"```\w*\n.*?```|`[^`\n]+`", "", path.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"(?:\]\(|^\[[^\]^]+\]: +)<?([^\s)>#]+)", prose, re.MULTILINE)
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def in_a_dropped_chapter(target, book):
    """Whether the target's folder is a chapter of which neither the number nor the name is left.

    A fork may drop whole chapters. A misspelt folder still shares one of the two with a real one.
    """
    chapter = re.fullmatch(r"(\d\d)-([a-z-]+)", target.parent.name)
    if chapter is None or target.parent.parent != book:
        return False
    number, name = chapter.groups()
    return not [*book.glob(f"{number}-*/"), *book.glob(f"*-{name}/")]


def dead_links(path, book):
    targets = {link: (path.parent / link).resolve() for link in links(path)}
    return [
        link
        for link, target in targets.items()
        if not target.exists() and not in_a_dropped_chapter(target, book)
    ]


@pytest.mark.parametrize("path", MARKDOWN_PAGES, ids=pages.relative)
def test_no_link_is_dead(path):
    assert dead_links(path, pages.ROOT / "book") == []


@pytest.mark.parametrize(
    ("link", "dead"),
    [
        ("../02-rankings/consensus.ipynb", False),
        ("../02-rankings/consensus.ipynb#kemeny", False),
        ("../03-depth/trimming.ipynb", False),  # this book has dropped chapter 3
        ("https://example.org/page", False),
        ("../02-rankings/concensus.ipynb", True),
        ("../02-rankings/concensus.ipynb#kemeny", True),
        ("../02-rankngs/consensus.ipynb", True),
        ("../20-rankings/consensus.ipynb", True),
        ("../2-rankings/consensus.ipynb", True),
        ("../rankings/consensus.ipynb", True),
        ("02-rankings/consensus.ipynb", True),
        ("03-depth/trimming.ipynb", True),
        ("../giude/page.md", True),
    ],
)
@pytest.mark.parametrize("form", ["[a]({})", '![a]({} "title")', "[a][b]\n\n[b]: {}"])
def test_a_misspelt_link_is_told_from_a_dropped_chapter(link, dead, form, tmp_path):
    for name in ("02-rankings/consensus.ipynb", "guide/page.md"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(form.format(link), encoding="utf-8")
    expected = [link.partition("#")[0]] if dead else []
    assert dead_links(tmp_path / "guide/page.md", tmp_path) == expected


@pytest.mark.parametrize("name", [*METHODS, "certificates", "datasets", "models", "page"])
def test_every_public_name_is_documented(name):
    module = import_module(f"robustbook.{name}")
    assert f"robustbook.{name}\n" in (pages.ROOT / "book/guide/api.md").read_text(encoding="utf-8")
    public = [getattr(module, key) for key in module.__all__]
    assert all(thing.__doc__ for thing in public if callable(thing))
