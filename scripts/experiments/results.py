"""Run the long experiments and store their tables. One that is up to date is left alone.

Each finished task is kept in build/results, so a run that is killed loses only those under way.
Run the command again without --force to go on. A damaged table or task is computed again.
"""

import argparse
import json
import platform
import shutil
import zlib
from contextlib import ExitStack
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import torch
from tqdm import tqdm

from robustbook import assets, datasets
from robustbook._files import write_whole
from robustbook.datasets.result_tables import NewerFormatError, save_results

EXPERIMENTS = (
    "detection",
    "detection-edges",
    "detection-evasion",
    "detection-hardened",
    "detection-q",
    "detection-trial",
    "fast-training",
    "hardening",
    "prompt-search",
    "pruning",
    "pruning-long",
    "random-subspaces",
    "real-models",
    "real-patches",
    "smoothing",
    "ten-classes",
    "text-ablation",
    "text-accuracy",
    "text-words",
    "trade-off",
    "transformer-typos",
    "verification",
)
UNFINISHED = Path(__file__).resolve().parents[2] / "build" / "results"


def experiment(name: str) -> Any:
    return import_module(f"scripts.experiments.{name.replace('-', '_')}")


def run_task(name: str, task: dict[str, Any], device: str, kept: Path) -> list[dict[str, Any]]:
    module = experiment(name)
    path = kept / f"{joblib.hash([module.SETTINGS, task, device])}.task"
    if (content := _read_kept(path)) is None:
        content = json.dumps([task | row for row in module.run(device, **task)]).encode()
        kept.mkdir(parents=True, exist_ok=True)
        write_whole(path, _checksum(content) + b"\n" + content)
    return json.loads(content)


def _read_kept(path: Path) -> bytes | None:
    """The JSON of a kept task, or None if it is missing or does not match the checksum above it."""
    if not path.exists():
        return None
    checksum, _, content = path.read_bytes().partition(b"\n")
    return content if checksum == _checksum(content) else None


def _checksum(content: bytes) -> bytes:
    return f"{zlib.crc32(content):08x}".encode()


def compute(name: str, tasks: list[dict], device: str, jobs: int, kept: Path) -> pd.DataFrame:
    """The table of these tasks, from whichever backend joblib is set to use."""
    calls = (joblib.delayed(run_task)(name, task, device, kept) for task in tasks)
    finished = joblib.Parallel(jobs, return_as="generator")(calls)
    return pd.DataFrame([row for rows in tqdm(finished, name, len(tasks)) for row in rows])


def _follows(path: Path, settings: dict[str, Any]) -> bool:
    """Whether the stored table is whole and was made with these settings."""
    try:
        return path.exists() and datasets.results(path).attrs.get("settings") == settings
    except NewerFormatError as error:
        raise SystemExit(f"{error}, or replace it with --force") from None
    except ValueError:
        print(f"{path} is damaged, and will be computed again")
        return False


def update(name: str, out: Path, device: str, jobs: int, force: bool) -> None:
    """Write the experiment's table into the folder ``out``, unless it is up to date there."""
    module, path = experiment(name), out / f"{name}.csv"
    # The folder exists for as long as this table's run is unfinished. That is how a forced run
    # that was killed goes on, although the table that it was to replace looks up to date.
    kept = UNFINISHED / f"{name}-{joblib.hash([str(path.resolve()), module.SETTINGS])}"
    if force and kept.exists():
        shutil.rmtree(kept)
    if not force and not kept.exists() and _follows(path, module.SETTINGS):
        print(f"{name}: up to date")
        return
    kept.mkdir(parents=True, exist_ok=True)
    table = compute(name, module.tasks(), device, jobs, kept)
    packages = ("torch", "numpy", "scikit-learn", "numba")
    on_gpu = device.startswith("cuda")
    save_results(
        path,
        table,
        settings=module.SETTINGS,
        versions={package: metadata.version(package) for package in packages},
        hardware=torch.cuda.get_device_name() if on_gpu else f"{platform.machine()} CPU",
    )
    shutil.rmtree(kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; all by default")
    parser.add_argument("--out", type=Path, default=assets.RESULTS, help="folder to write to")
    parser.add_argument("--force", action="store_true", help="compute every task again")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--jobs", type=int, default=1, help="tasks at once")
    parser.add_argument("--dask", action="store_true", help="run them on a local Dask cluster")
    options = parser.parse_args()
    if unknown := set(options.names) - set(EXPERIMENTS):
        parser.error(f"no experiment is called {', '.join(sorted(unknown))}")
    options.out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if options.dask:
            from distributed import Client

            cluster = {"n_workers": options.jobs, "threads_per_worker": 1}
            stack.enter_context(Client(**cluster, dashboard_address=None))
            stack.enter_context(joblib.parallel_config("dask"))
        for name in options.names or EXPERIMENTS:
            update(name, options.out, options.device, options.jobs, options.force)


if __name__ == "__main__":
    main()
