"""How the notebooks run under nbval: claims raise, and a page that downloads skips offline."""

import os
import runpy
from pathlib import Path

import pytest

STARTUP = str(Path(__file__).parent / "tests" / "startup.py")
runpy.run_path(STARTUP)

if folder := os.environ.get("ROBUSTBOOK_DATA"):
    # A notebook runs in its own folder, where a relative path would mean something else.
    os.environ["ROBUSTBOOK_DATA"] = str(Path(folder).expanduser().resolve())


def pytest_configure(config):
    if config.getoption("nbval_lax", False) or config.getoption("nbval", False):
        from scripts.site.refresh import ENVIRONMENT

        os.environ.update(ENVIRONMENT, PYTHONSTARTUP=STARTUP)


def pytest_collection_modifyitems(items):
    paths = {item.path for item in items if item.path.suffix == ".ipynb"}
    lacking = {path: _lacking_file(path) or _lacking_model(path) for path in paths}
    for item in items:
        if what := lacking.get(item.path):
            item.add_marker(pytest.mark.skip(reason=f"{item.path.name} needs {what}"))


def _lacking_file(notebook):
    from robustbook import datasets
    from robustbook.datasets.downloads import OfflineError
    from scripts.site import pages

    # With a data folder no page may skip for want of a file: a missing one then fails it.
    if os.environ.get("ROBUSTBOOK_DATA"):
        return None
    for name in pages.downloads(notebook):
        try:
            datasets.fetch(name)
        except OfflineError:
            return f"{name}, and there is no connection to download it"
        except ConnectionError:
            # The server answered, so the address or the checksum is wrong. Let the page fail.
            return None
    return None


def _lacking_model(notebook):
    from scripts.site import pages

    if os.environ.get("ROBUSTBOOK_REQUIRE_HUB") == "1":
        return None
    for name in pages.pretrained_models(notebook):
        from robustbook.models.pretrained import download  # here, because it imports torch

        try:
            download(name)
        except (ConnectionError, ImportError) as error:
            return f"{name}: {error}"
        except ValueError:
            # The hub answered that there is no such model. Let the page fail.
            return None
    return None
