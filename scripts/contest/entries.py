"""Find what the students handed in, and load it."""

import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from robustbook import models


@dataclass(frozen=True)
class Entry:
    """One team's files. A shipped reference network has a name and no file."""

    name: str
    defence: Path | None = None
    attack: Path | None = None
    reference: bool = False


def find_entries(folder: Path) -> list[Entry]:
    """An entry for each subfolder, in the order of their names.

    A loose archive or script becomes an empty entry, so that the lecturer sees a row for it.
    """
    paths = [path for path in sorted(folder.resolve().iterdir()) if not _is_litter(path)]
    if not any(path.is_dir() for path in paths):
        raise ValueError(f"{folder} holds no entries: give a folder with a subfolder for each team")
    return [
        Entry(path.name, _file(path, "defence.py", "defense.py"), _file(path, "attack.py"))
        for path in paths
        if path.is_dir() or path.suffix in (".zip", ".py")
    ]


def load_model(entry: Entry) -> nn.Module:
    """The entry's model, in eval mode. This runs a student's code."""
    if entry.defence is None:
        return models.load(entry.name)
    model = load_function(entry.defence, "load")(entry.defence.parent)
    if not isinstance(model, nn.Module):
        raise TypeError(f"load must return an nn.Module, not {type(model).__name__}")
    model.eval()
    return model


def load_function(path: Path, name: str) -> Callable:
    """Run a student's file, and return one of the functions that it defines."""
    spec = importlib.util.spec_from_file_location(f"submitted_{path.stem}", path)
    assert spec and spec.loader  # both exist for any name that ends in .py
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not callable(getattr(module, name, None)):
        raise ValueError(f"{path.name} defines no function called {name}")
    return getattr(module, name)


def _file(folder: Path, *names: str) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name in ("__pycache__", "__MACOSX")
