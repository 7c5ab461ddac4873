"""The book's pages: which there are, and what their cells hold."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

from robustbook import datasets

ROOT = Path(__file__).resolve().parents[2]


def toc_files() -> list[Path]:
    """Every page in ``_toc.yml``, in reading order."""

    def names(entry: Any) -> Iterator[str]:
        if isinstance(entry, list):
            for child in entry:
                yield from names(child)
        elif isinstance(entry, dict):
            yield from (entry[key] for key in ("root", "file") if key in entry)
            for key in ("parts", "chapters", "sections"):
                yield from names(entry.get(key))

    def source(name: str) -> Path:
        for path in (ROOT / f"{name}{suffix}" for suffix in (".ipynb", ".md", "")):
            if path.is_file():
                return path
        raise FileNotFoundError(f"_toc.yml lists {name}, which does not exist")

    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    return [source(name) for name in names(toc)]


def notebooks(page: str = "") -> list[Path]:
    """The notebooks in ``_toc.yml`` whose path contains ``page``."""
    listed = [path for path in toc_files() if path.suffix == ".ipynb"]
    chosen = [path for path in listed if page.removeprefix("./") in relative(path)]
    if page and not chosen:
        raise SystemExit(f"No notebook in _toc.yml has {page!r} in its path.")
    return chosen


def relative(path: Path) -> str:
    return path.relative_to(ROOT).as_posix()


def chapter_number(path: Path) -> int | None:
    """The number in the name of the page's folder, as in ``book/02-rankings``."""
    match = re.match(r"(\d+)-", path.parent.name)
    return int(match[1]) if match else None


def title(path: Path) -> str:
    """The page's first heading."""
    if path.suffix == ".ipynb":
        text = "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")
    else:
        text = path.read_text(encoding="utf-8")
    heading = re.search(r"^# (.+)", text, re.MULTILINE)
    return heading[1] if heading else path.stem


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def parse(text: str) -> NotebookNode:
    return nbformat.reads(text, as_version=4)


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def downloads(path: Path) -> list[str]:
    """The files of ``datasets.DOWNLOADS`` that the notebook's code names."""
    code = "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "code")
    return [name for name in datasets.DOWNLOADS if name in code]


def pretrained_models(path: Path) -> list[str]:
    """The models that the notebook's code names to ``models.pretrained``, and cannot do without."""
    cells = [cell for cell in read(path).cells if cell.cell_type == "code"]
    code = "\n".join(cell.source for cell in cells if "optional-model" not in tags(cell))
    return re.findall(r"""\bpretrained\(\s*["']([^"']+)["']""", code)


if __name__ == "__main__":
    import sys

    print(*(relative(path) for path in notebooks(*sys.argv[1:])))
