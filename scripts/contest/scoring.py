"""Run every attack against every model, and record which digits each model still gets right."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from robustbook import datasets

from . import isolation, jobs
from .entries import Entry
from .isolation import JobFailed

# The first is undefended. An attack that cannot run on it is not tried on the others.
REFERENCES = (
    "mnist-lenet",
    "mnist-lenet-distilled",
    "mnist-lenet-adversarial",
    "mnist-lenet-verified",
)
# In float32, x + eps can land this far outside the ball. Such a pixel is moved back, unpunished.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Settings:
    eps: float = 0.2
    seed: int = 0
    digits: int = 200
    seconds: float = 300


@dataclass
class Outcome:
    """What happened to one model. Each array says, digit by digit, whether it was right."""

    entry: Entry
    clean: np.ndarray
    after_par: np.ndarray
    after_attack: dict[str, np.ndarray]
    attack_notes: dict[str, str]
    warnings: list[str]
    certified: float | None = None
    note: str = ""

    @property
    def robust(self) -> np.ndarray:
        """A digit counts only if no attack at all made the model err on it."""
        return np.all([self.clean, self.after_par, *self.after_attack.values()], axis=0)


@dataclass
class Results:
    """The outcome for each model that ran, and the reason for each entry that did not."""

    outcomes: list[Outcome] = field(default_factory=list)
    failed_defences: dict[str, str] = field(default_factory=dict)
    failed_attacks: dict[str, str] = field(default_factory=dict)


def draw_digits(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Digits and their labels, drawn without replacement from MNIST's test set."""
    x, y = datasets.images("mnist")
    rows = np.random.default_rng(seed).permutation(len(x))[:count]
    return x.numpy()[rows], y.numpy()[rows]


def admit(points: np.ndarray, x: np.ndarray, eps: float) -> tuple[np.ndarray, str]:
    """The attacked digits, with the clean one in place of any that breaks the threat model.

    The second result is a note on those that were replaced, and is empty if there were none.
    """
    if points.shape != x.shape:
        raise JobFailed(f"it returned the shape {points.shape}, and x has the shape {x.shape}")
    faults = {
        "hold NaN": np.isnan(points),
        "are outside [0, 1]": (points < -ROUNDING) | (points > 1 + ROUNDING),
        "are further than eps from x": np.abs(points - x) > eps + ROUNDING,
    }
    admitted, counts = np.clip(points, x - eps, x + eps).clip(0, 1), []
    for fault, pixels in faults.items():
        if (rows := pixels.reshape(len(x), -1).any(1)).any():
            admitted[rows] = x[rows]
            counts.append(f"{rows.sum()} of {len(x)} digits {fault}")
    return admitted, f"{' and '.join(counts)}, so they count as not attacked" if counts else ""


class Contest:
    """One draw of the digits, on which all the entries are scored."""

    def __init__(self, entries: list[Entry], settings: Settings, references: Sequence[str]) -> None:
        self.entries, self.settings = entries, settings
        self.references = [Entry(name, reference=True) for name in references]
        self.x, self.y = draw_digits(settings.digits, settings.seed)
        self.run = partial(isolation.run, seconds=settings.seconds, seed=settings.seed)
        self.results = Results()

    def play(self) -> Results:
        """Score the reference networks, and then each submitted defence."""
        targets = self.references + [entry for entry in self.entries if entry.defence]
        for number, target in enumerate(targets, start=1):
            print(f"Model {number} of {len(targets)}: {target.name!r}", file=sys.stderr)
            try:
                self.results.outcomes.append(self._score(target))
            except JobFailed as failure:
                if target.reference:
                    # Without it the attacks' scores would mean something else.
                    raise JobFailed(f"{target.name} could not be scored: {failure}") from None
                self.results.failed_defences[target.name] = str(failure)
        return self.results

    def _score(self, target: Entry) -> Outcome:
        x, y, eps = self.x, self.y, self.settings.eps
        par = self.run(jobs.evaluate, target, x, y, eps, self.settings.seed)
        attacked, notes = self._attack(target)
        # No attack has run in the process that classifies, and it is not given the labels.
        batches = [*attacked.values(), admit(par["points"], x, eps)[0], x]
        *right, after_par, clean = self.run(jobs.classify, target, batches)["classes"] == y
        # A digit that is wrong from the start stays wrong, even if an attack happens to mend it.
        after_attack = {name: row & clean for name, row in zip(attacked, right, strict=True)}
        warnings = par["warnings"].tolist()
        outcome = Outcome(target, clean, after_par & clean, after_attack, notes, warnings)
        try:
            # No proof exists for a digit that an attack has broken, so none is sought.
            standing = outcome.robust
            proved = self.run(jobs.certify, target, x[standing], y[standing], eps)["proved"]
            outcome.certified = proved.sum() / len(x)
        except JobFailed as failure:
            outcome.note = f"No certificate: {failure}"
        return outcome

    def _attack(self, target: Entry) -> tuple[dict[str, np.ndarray], dict[str, str]]:
        """Each attack's admitted digits, and its note. One that fails leaves the digits clean."""
        attacked, notes, eps = {}, {}, self.settings.eps
        for entry in self.entries:
            if entry.attack is None or entry.name in self.results.failed_attacks:
                continue
            try:
                points = self.run(jobs.attack, entry.attack, target, self.x, self.y, eps)["points"]
                attacked[entry.name], notes[entry.name] = admit(points, self.x, eps)
            except JobFailed as failure:
                if target in self.references[:1]:
                    self.results.failed_attacks[entry.name] = str(failure)
                else:
                    attacked[entry.name], notes[entry.name] = self.x, str(failure)
        return attacked, notes
