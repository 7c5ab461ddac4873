"""The four jobs that run students' code. Each is given a new process, and loads the model anew."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from robustbook import attacks, certificates

from .entries import Entry, load_function, load_model

NO_CLASS = -1


def evaluate(entry: Entry, x: np.ndarray, y: np.ndarray, eps: float, seed: int) -> dict[str, Any]:
    """Check that the model keeps to the rules, and attack it with ``attacks.evaluate``."""
    model, digits = load_model(entry), torch.tensor(x)
    # A random model would get a new chance to err for every attack in the contest.
    if not torch.allclose(_logits(model, digits), _logits(model, digits), 0, 0, equal_nan=True):
        raise ValueError("the model must be deterministic, but two calls gave different logits")
    result = attacks.evaluate(model, digits, torch.tensor(y), eps, seed=seed)
    return {"points": result.adversarial.numpy(), "warnings": result.warnings}


def attack(path: Path, target: Entry, x: np.ndarray, y: np.ndarray, eps: float) -> dict[str, Any]:
    """Call a submitted attack. What it returns is checked by the scorer, outside this process."""
    model = load_model(target)
    points = load_function(path, "attack")(model, torch.tensor(x), torch.tensor(y), eps)
    if not isinstance(points, Tensor):
        raise TypeError(f"attack must return a tensor, not {type(points).__name__}")
    return {"points": points.detach().to("cpu", torch.float32).numpy()}


def classify(entry: Entry, batches: list[np.ndarray]) -> dict[str, Any]:
    """The model's class for each digit of each batch. Logits with a NaN name no class."""
    model = load_model(entry)
    logits = torch.stack([_logits(model, torch.tensor(batch)) for batch in batches])
    return {"classes": logits.argmax(2).masked_fill(logits.isnan().any(2), NO_CLASS).numpy()}


def certify(entry: Entry, x: np.ndarray, y: np.ndarray, eps: float) -> dict[str, Any]:
    """Whether CROWN proves each digit robust."""
    model, enough = load_model(entry), certificates.TOLERANCE
    # The certifier warns when the model rounds more than the proof allows for, which voids it.
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        margins = certificates.margin(model, torch.tensor(x), torch.tensor(y), eps, enough=enough)
    return {"proved": (margins > enough).numpy()}


def _logits(model: nn.Module, x: Tensor) -> Tensor:
    with torch.no_grad():
        logits = model(x.clone())
    if not isinstance(logits, Tensor) or logits.shape != (len(x), 10):
        found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        raise ValueError(f"the model must return logits of shape ({len(x)}, 10), not {found}")
    return logits.clone()
