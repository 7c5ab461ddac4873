"""How each text network is made."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from robustbook import datasets, text
from robustbook.models.training import Loss, cross_entropy
from robustbook.text.symbols import Table
from scripts.training.fused_bounds import RANKS, clean_and_bound_losses
from scripts.training.fused_hotflip import HotFlip, clean_and_attacked_losses, clean_loss
from scripts.training.recipes import Recipe

# The weight of each perturbed loss at the end of training.
TRAININGS = {
    "normal": {},
    "augmented": {"random": 0.5},
    "adversarial": {"hotflip": 0.5},
    "paper": {"simplex": 0.75},
    "verified": {"top": 0.8},
}
SETTINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "sst-char": ("sst", {}),
    "sst-word": ("sst", {"vectors": "glove"}),
    "sst-word-fitted": ("sst", {"vectors": "counter-fitted"}),
    "ag-char": ("ag-news", {"width": 10, "hidden": [100, 100], "classes": 4}),
}
# With the paper's layers, even 140 epochs on the top bound did no better on dev than its recipe.
LARGER = {"sst-char-verified": {"width": 8, "channels": 256}}


def _recipe(name: str, epochs: int, rate: float, batch: int, shortest: int = 0) -> Recipe:
    setting, _, kind = name.rpartition("-")
    (data, arguments), weights = SETTINGS[setting], TRAININGS[kind]
    training = {"epochs": epochs, "batch_size": batch, "learning_rate": rate, "seed": 0}
    ramp = 0.8 if weights.keys() & {"simplex", "top"} else 0
    return Recipe(
        data,
        "text-cnn",
        arguments | LARGER.get(name, {}) | {"seed": 0},
        training | {"method": "adam-decay"},
        substitutions={"weights": weights, "delta": 3, "ramp": ramp} if weights else {},
        shortest=shortest,
        half=True,
    )


# Epochs, learning rate and batch size, chosen on the dev sets. A bound's loss needs a low rate, or
# it switches most channels off for good.
_SCHEDULES: dict[str, Any] = {
    "sst-char-normal": (10, 0.01, 128),
    "sst-char-augmented": (10, 0.01, 128),
    "sst-char-adversarial": (20, 0.002, 40),
    "sst-char-paper": (78, 0.002, 40),  # the paper's 150,000 steps
    "sst-char-verified": (40, 0.0015, 64, 20),
    "sst-word-normal": (6, 0.01, 128),
    "sst-word-augmented": (6, 0.01, 128),
    "sst-word-adversarial": (6, 0.01, 128),
    "sst-word-paper": (6, 0.005, 128),
    "sst-word-verified": (6, 0.005, 128),
    "sst-word-fitted-normal": (6, 0.01, 128),
    "sst-word-fitted-paper": (6, 0.005, 128),
    "sst-word-fitted-verified": (6, 0.005, 128),
    # One schedule for all five, so that they can be ranked.
    **{f"ag-char-{training}": (20, 0.003, 64) for training in TRAININGS},
}
SHIPPED = {name: _recipe(name, *schedule) for name, schedule in _SCHEDULES.items()}


def table_for(model: text.TextCNN) -> Table:
    return text.TYPOS if model.unit == "char" else datasets.synonyms()


def mixed_loss(
    weights: dict[str, float] | None = None, delta: int = 0, ramp: float = 0
) -> Callable[[float], Loss]:
    """Perturbed losses with these weights, and the usual loss with the rest, κ.

    The weights and δ rise from 0 during the share ``ramp`` of the steps.
    """

    def at(done: float) -> Loss:
        grown = min(1, done / ramp) if ramp else 1

        def loss(model: Any, options: Tensor, y: Tensor) -> Tensor:
            if not weights:
                return (clean_loss if y.is_cpu else cross_entropy)(model, options, y)
            total = torch.zeros((), device=y.device)
            for method, weight in weights.items():
                clean, worse = _both_losses(model, options, y, grown * delta, method)
                total = total + grown * weight * worse
            return total + (1 - grown * sum(weights.values())) * clean

        return loss

    return at


def _both_losses(
    model: text.TextCNN, options: Tensor, y: Tensor, delta: float, method: str
) -> tuple[Tensor, Tensor]:
    """The usual loss and the perturbed one, through a compiled kernel where there is one."""
    if y.is_cpu and method in ("simplex", "top") and delta <= RANKS:
        return clean_and_bound_losses(model, options, y, delta, method)
    if y.is_cpu and method in ("random", "hotflip"):
        attack = HotFlip() if method == "hotflip" else None
        return clean_and_attacked_losses(model, options, y, math.ceil(delta), attack)
    return cross_entropy(model, options, y), text.perturbed_loss(model, options, y, delta, method)
