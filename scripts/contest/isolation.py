"""Run a job in a process of its own, so that its accidents do not end the contest.

This is no sandbox. The process has all the rights of whoever started the scorer.
"""

import multiprocessing
import os
import random
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

# Jobs take and return arrays. A tensor would be put in memory that both processes share, and an
# attack that wrote into its x would then change the scorer's digits.
Job = Callable[..., dict[str, Any]]

# A fork server imports torch once for all the jobs. Windows has none, and on macOS it is unsafe.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
_LONGEST_MESSAGE = 400


class JobFailed(Exception):
    """The job gave no result. The message says why, in words for the student."""


def run(job: Job, *arguments: object, seconds: float, seed: int) -> dict[str, np.ndarray]:
    """Call ``job(*arguments)`` in a new process, on one thread, and return its arrays."""
    context: Any = multiprocessing.get_context(START_METHOD)
    if START_METHOD == "forkserver":
        context.set_forkserver_preload([__name__, job.__module__])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        answer = Path(scratch) / "answer.npz"
        process = context.Process(target=_work, args=(job, arguments, seed, answer), daemon=True)
        process.start()
        try:
            process.join(seconds)
            if process.is_alive():
                raise JobFailed(f"it did not finish within {seconds:g} seconds")
        finally:
            process.kill()
            process.join()
        if process.exitcode != 0 or not answer.exists():
            raise JobFailed(f"its process ended without a result (exit code {process.exitcode})")
        with np.load(answer, allow_pickle=False) as file:
            result = dict(file)
    if "error" in result:
        raise JobFailed(str(result["error"]))
    return result


def _work(job: Job, arguments: tuple, seed: int, answer: Path) -> None:
    # Whatever the job prints is dropped, even from C, and the files that it writes are temporary.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", encoding="utf-8", errors="replace")
    os.chdir(answer.parent)
    sys.dont_write_bytecode = True
    tqdm.set_lock(threading.RLock())  # its usual lock is a semaphore, which a killed job leaks
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (students may use the global generator)
    try:
        result = job(*arguments)
    except BaseException as error:  # sys.exit raises no Exception
        result = {"error": _describe(error)}
    np.savez(answer, **result)
    os._exit(0)  # an ordinary exit would wait for any thread that the job left running


def _describe(error: BaseException) -> str:
    """The error, with the last line of a student's file that led to it."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith("submitted_")
    ]
    return f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE] + "".join(places[-1:])
