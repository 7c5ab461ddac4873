"""Turn the results into scores and ranks. Accuracies are in percent, and scores in points."""

from typing import Any

import numpy as np

from .entries import Entry
from .scoring import Outcome, Results

Row = dict[str, Any]

# A constant classifier is provably robust on a tenth of the digits, which is more than an
# undefended network is. So a defence is ranked only if it is accurate in the first place.
LEAST_CLEAN = 0.9

DEFENCE_COLUMNS = ("rank", "name", "score", "clean", "robust", "certified", "note", "warnings")
ATTACK_COLUMNS = ("rank", "name", "score", "accuracy left", "par", "models", "note")


def defences(entries: list[Entry], results: Results) -> list[Row]:
    """A row for each model, and for each entry in which nothing was found."""
    rows = [_defence(outcome) for outcome in results.outcomes]
    rows += [_unscored(name, reason) for name, reason in results.failed_defences.items()]
    reason = "this is not a folder with defence.py or attack.py directly inside it"
    rows += [_unscored(e.name, reason) for e in entries if not (e.defence or e.attack)]
    return _ranked(rows, DEFENCE_COLUMNS)


def attacks(entries: list[Entry], results: Results) -> list[Row]:
    """A row for each attack. Its score is how much less accuracy it leaves than the par does."""
    rows = [
        _unscored(entry.name, results.failed_attacks[entry.name])
        if entry.name in results.failed_attacks
        else _attack(entry, [outcome for outcome in results.outcomes if _counts(entry, outcome)])
        for entry in entries
        if entry.attack
    ]
    return _ranked(rows, ATTACK_COLUMNS)


def pairs(entries: list[Entry], results: Results) -> list[Row]:
    """A row for each attack against each model, from which the attacks' scores can be checked."""
    return [
        {
            "attack": entry.name,
            "model": outcome.entry.name,
            "counts": "yes" if _counts(entry, outcome) else "no",
            "accuracy left": _percent(outcome.after_attack[entry.name]),
            "par": _percent(outcome.after_par),
            "note": _one_line(outcome.attack_notes[entry.name]),
        }
        for entry in entries
        for outcome in results.outcomes
        if entry.name in outcome.after_attack
    ]


def _defence(outcome: Outcome) -> Row:
    score, notes = _percent([outcome.robust.mean(), outcome.certified or 0]), [outcome.note]
    if outcome.entry.reference:
        notes.insert(0, "A shipped reference network.")
    elif not _qualifies(outcome):
        notes.insert(0, f"Not ranked, because its clean accuracy is below {LEAST_CLEAN:.0%}.")
    return {
        "name": outcome.entry.name,
        "competes": not outcome.entry.reference and _qualifies(outcome),
        "score": score if _qualifies(outcome) else None,
        "clean": _percent(outcome.clean),
        "robust": _percent(outcome.robust),
        "certified": None if outcome.certified is None else _percent(outcome.certified),
        "note": _one_line(*notes),
        "warnings": _one_line(*outcome.warnings),
    }


def _attack(entry: Entry, outcomes: list[Outcome]) -> Row:
    left = np.mean([outcome.after_attack[entry.name] for outcome in outcomes])
    par = np.mean([outcome.after_par for outcome in outcomes])
    notes = [note for outcome in outcomes if (note := outcome.attack_notes[entry.name])]
    summary = f"Faults on {len(notes)} of {len(outcomes)} models (see pairs.csv). The first:"
    return {
        "name": entry.name,
        "competes": True,
        "score": _percent(par - left),
        "accuracy left": _percent(left),
        "par": _percent(par),
        "models": len(outcomes),
        "note": _one_line(summary, notes[0]) if notes else "",
    }


def _qualifies(outcome: Outcome) -> bool:
    return bool(outcome.clean.mean() >= LEAST_CLEAN)


def _counts(attacker: Entry, outcome: Outcome) -> bool:
    """A team could plant a weakness in its own defence, so that one is left out of its score."""
    return outcome.entry.reference or (_qualifies(outcome) and outcome.entry != attacker)


def _unscored(name: str, reason: str) -> Row:
    return {"name": name, "note": _one_line("Not scored:", reason)}


def _ranked(rows: list[Row], columns: tuple[str, ...]) -> list[Row]:
    """The rows from the best score down. Equal scores share a rank."""
    scores = [row["score"] for row in rows if row.get("competes")]
    for row in rows:
        if row.get("competes"):
            row["rank"] = 1 + sum(score > row["score"] for score in scores)
    rows = sorted(rows, key=lambda row: np.inf if row.get("score") is None else -row["score"])
    return [{column: row.get(column) for column in columns} for row in rows]


def _percent(shares: Any) -> float:
    return round(100 * float(np.mean(shares)), 2) + 0.0  # adding zero turns -0.0 into 0.0


def _one_line(*sentences: str) -> str:
    """The sentences without line breaks and semicolons, which a CSV cell would hold as codes."""
    return " ".join(" ".join(sentences).replace(";", ",").split())
