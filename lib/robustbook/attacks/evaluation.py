"""Robust accuracy from an ensemble of attacks, after checks on the model."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from .._checks import check_counts
from .._nn.inputs import Bounds, check_inputs
from .._nn.modes import evaluating
from .._nn.seeds import seeded, seeded_generator
from .apgd import ascend, ascend_towards_each, likeliest_rivals, may_stop
from .diagnosis import diagnose
from .geometry import Ball, check_norm, choose, clip, steepest
from .goals import Goal
from .square import search_squares
from .tally import Tally

_ROWS_TO_DIAGNOSE = 32
# A short run of APGD has this many times fewer steps than a full run.
_SHORTER = 10
# After a short run towards each class, this many classes get a longer one.
_FINALISTS = 2
# Square may find an input or two that APGD missed on any network. Past this share of all inputs we
# suspect the gradients, and give Square this many times the queries.
_BEATEN_SHARE, _LONGER = 0.02, 10
# The steps against the gradient add up to this many budgets, so that they can cross the ball.
_REVERSED_PATH = 2.5


@dataclass(frozen=True)
class Evaluation:
    """What :func:`evaluate` found. Print it to see the attacks that were run, and the warnings.

    Attributes
    ----------
    clean : float
        The accuracy on the clean inputs.
    robust : float
        The accuracy on ``adversarial``. The true robust accuracy is at most this.
    adversarial : tensor like x
        For each row a point within the budget that fools the model, or else the one that came
        closest. A row that was misclassified from the start is unchanged.
    warnings : list of str
        A sentence or two on each sign that the model misleads attacks, and on what was done about
        it. It is empty when nothing is suspect.
    stages : dict
        For each attack that was run, in order: its name and effort, and the accuracy left after it.
    """

    clean: float
    robust: float
    adversarial: Tensor = field(repr=False)
    warnings: list[str]
    stages: dict[str, float]

    def __str__(self) -> str:
        lines = [f"{self.clean:6.1%}  clean accuracy, on {len(self.adversarial):,} inputs"]
        lines += [f"{left:6.1%}  after {name}" for name, left in self.stages.items()]
        lines += [f"{self.robust:6.1%}  robust accuracy, at most"]
        return "\n".join(lines + [f"Warning: {sentence}" for sentence in self.warnings])


def evaluate(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    eps: float,
    norm: str = "linf",
    bounds: Bounds = (0, 1),
    *,
    steps: int = 100,
    targets: int = 9,
    queries: int = 500,
    draws: int = 4,
    seed: int = 0,
    batch_size: int = 256,
    progress: bool = False,
) -> Evaluation:
    """Check the model, then run APGD and Square in turn, each on the inputs that still stand.

    The attacks are three of the four in AutoAttack (Croce and Hein, 2020): :func:`apgd` on the
    cross-entropy, :func:`apgd` towards each wrong class on the DLR loss, and :func:`square`. To
    save time, each class first gets a tenth of the steps, and the two that came closest then share
    a full run. Then comes a short run of APGD from the points at which Square ended. Last, a short
    run goes against the gradient, and is listed among the stages only if it fools the model.

    The checks come first, on at most 32 rows. They look for probabilities in place of logits,
    logits on an unusual scale, randomness, and gradients that are zero or missing. The attacks are
    adapted to what is found, and the result says so in its ``warnings``. A random model that has
    gradients is not given to Square. No set of checks finds every way to hide a gradient, so the
    result is an upper bound on the robust accuracy, and never a proof of it.

    Parameters
    ----------
    model : nn.Module
        The classifier. It maps a batch to logits or probabilities, which may come in a tuple, in a
        dict or as an attribute ``logits``.
    x : tensor of shape (batch, ...)
        The clean inputs.
    y : tensor of shape (batch,)
        Their true classes.
    eps : float
        The budget: the greatest length of the perturbation.
    norm : "linf" or "l2"
        The norm in which the budget is measured.
    bounds : (low, high) or None
        The range of valid inputs, which the attacks do not leave.
    steps : int
        How many gradient steps a full run of APGD takes.
    targets : int
        How many wrong classes the targeted attack tries. With 0 it is left out.
    queries : int
        How many queries Square makes on each row. If the gradients prove useless, a second run
        makes ten times as many. With 0 Square is left out, and so is that check on the gradients.
    draws : int
        If the model is random: over how many calls each gradient is averaged, 2 or more.
    seed : int
        Fixes the attacks' random choices, and the draws of a random model.
    batch_size : int
        How many inputs go through the model at once.
    progress : bool
        Whether to show a progress bar for each attack, with the accuracy so far.

    Returns
    -------
    Evaluation
        The accuracies ``clean`` and ``robust``, the inputs ``adversarial``, and ``warnings``.

    Examples
    --------
    >>> model = nn.Linear(1, 1, bias=False)
    >>> model.weight.data = torch.ones(1, 1)
    >>> x, y = torch.tensor([[0.1], [0.3], [0.5], [0.7]]), torch.ones(4)
    >>> result = evaluate(model, x, y, eps=0.2, bounds=None)
    >>> result.clean, result.robust, result.warnings
    (1.0, 0.75, [])
    """
    bounds = check_inputs(x, y, eps, bounds)
    check_norm(norm)
    check_counts(1, steps=steps, batch_size=batch_size, **{"the number of rows of x": len(x)})
    check_counts(0, targets=targets, queries=queries)
    check_counts(2, draws=draws)
    ball = Ball(eps, norm, bounds, seeded_generator(seed, x.device))

    with (
        evaluating(model),
        seeded(seed, x.device),
        torch.inference_mode(False),
        torch.no_grad(),
        _collecting_warnings() as raised,
    ):
        found = diagnose(model, clip(x[: min(batch_size, _ROWS_TO_DIAGNOSE)].clone(), bounds))
        if not (found.differentiable or queries):
            raise ValueError("queries must be 1 or more, because the model gives no gradient")
        tally = Tally(found, x, y, bounds, draws if found.random else 1, batch_size, progress)
        clean = tally.accuracy()
        if found.differentiable:
            _white_box(tally, ball, steps, targets)
        # Square keeps any change that seems to help, so noise in the logits leads it astray.
        if queries and not (found.random and found.differentiable):
            _black_box(tally, ball, steps, queries)
        if found.differentiable and not found.random:
            _check_for_reversed_gradients(tally, ball, math.ceil(steps / _SHORTER))
        robust = tally.accuracy_afresh()
    return Evaluation(clean, robust, tally.adversarial, found.warnings + raised, tally.stages)


def _white_box(tally: Tally, ball: Ball, steps: int, targets: int) -> None:
    """APGD on the cross-entropy, and then towards the wrong classes one by one."""
    tally.run(f"APGD-CE, {steps} steps", lambda goal, x, _: ascend(goal, x, ball, steps)[0])
    if targets:
        name = f"targeted APGD-DLR, {steps} steps"
        tally.run(name, lambda goal, x, _: _targeted(goal, x, ball, steps, targets))


def _targeted(goal: Goal, clean: Tensor, ball: Ball, steps: int, targets: int) -> Tensor:
    """A short run towards each wrong class. Those that came closest then share the steps."""
    rivals = likeliest_rivals(goal, clean, targets)
    best, losses = ascend_towards_each(goal, clean, ball, math.ceil(steps / _SHORTER), rivals)
    left = ~may_stop(goal, goal.query(best))
    if left.any():
        finalists = rivals.gather(1, losses.argsort(dim=1, descending=True))[left, :_FINALISTS]
        share = math.ceil(steps / finalists.shape[1])
        best[left] = ascend_towards_each(goal[left], clean[left], ball, share, finalists)[0]
    return best


def _black_box(tally: Tally, ball: Ball, steps: int, queries: int) -> None:
    """A short run of Square, and a long one if the gradients turn out to be of little use."""
    fell = _square_then_apgd(tally, ball, steps, queries)
    beaten = tally.found.differentiable and fell > max(1, _BEATEN_SHARE * len(tally.x))
    if beaten:
        tally.found.warnings.append(
            f"The black-box Square attack led to {fell:.0f} adversarial examples that the "
            "white-box attacks had missed, which is a sign of gradient masking. Square was given "
            f"{_LONGER} times the queries on any inputs left, and the result may still be too high."
        )
    if beaten or tally.found.flat:
        _square_then_apgd(tally, ball, steps, _LONGER * queries)


def _square_then_apgd(tally: Tally, ball: Ball, steps: int, queries: int) -> float:
    """Square, and a short run of APGD from where it ends. Returns how many rows fell."""
    name, short = f"Square, {queries:,} queries", math.ceil(steps / _SHORTER)
    fell = tally.run(name, lambda goal, x, _: search_squares(goal, x, ball, queries))
    if tally.found.differentiable:
        # Square crosses flat regions that stop a gradient, but is slow to climb the slope beyond.
        name = f"APGD-CE from the best of those {queries:,} queries"
        fell += tally.run(name, lambda goal, x, last: ascend(goal, x, ball, short, start=last)[0])
    return fell


def _check_for_reversed_gradients(tally: Tally, ball: Ball, steps: int) -> None:
    """Logits can be altered so that they rise where they should fall, which misleads Square too."""
    name = f"PGD against the gradient, {steps} steps"
    fell = tally.run(name, lambda goal, x, _: _descend(goal, x, ball, steps))
    if not fell:
        tally.stages.pop(name, None)
    if fell > max(1, _BEATEN_SHARE * len(tally.x)):
        tally.found.warnings.append(
            f"Steps against the gradient led to {fell:.0f} adversarial examples that every other "
            "attack had missed, so the logits point the wrong way. This is a form of gradient "
            "masking, and the result may still be too high: attack the model without the step "
            "that alters its logits."
        )


def _descend(goal: Goal, clean: Tensor, ball: Ball, steps: int) -> Tensor:
    """PGD with its sign reversed. Each row stops at the first point that fools the model."""
    point, step_size = clean, ball.eps * min(1, _REVERSED_PATH / steps)
    for _ in range(steps):
        logits, gradient = goal.gradient(point, goal.margin)
        direction = steepest(-gradient, point, ball.norm, ball.bounds)
        point = choose(goal.met(logits), point, ball.nearest(clean, point + step_size * direction))
    return point


@contextmanager
def _collecting_warnings() -> Iterator[list[str]]:
    """Gather each distinct ``RuntimeWarning`` in a list, and show other warnings as usual."""
    sentences: list[str] = []
    show = warnings.showwarning

    def collect(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if category is not RuntimeWarning:
            show(message, category, *place, **more)
        elif str(message) not in sentences:
            sentences.append(str(message))

    with warnings.catch_warnings(action="always", category=RuntimeWarning):
        warnings.showwarning = collect
        yield sentences
