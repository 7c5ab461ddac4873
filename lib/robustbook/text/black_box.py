"""An attack on any text classifier, which needs only its logits: enumeration or a beam search."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import combinations, product

import torch
from torch import Tensor, nn
from tqdm import tqdm

from .._checks import check_counts, warn
from .._nn.modes import evaluating
from .batches import Labels, checked_labels
from .network import TextCNN
from .queries import Classify, Edit, Edits, Oracle, warn_of_probabilities
from .symbols import Table, checked_sentences, checked_table, count_up_to

# Each sentence in the beam is extended in this many ways, on average, at each step.
_TRIES_FOR_EACH = 12
# Edits this close may share a window or a token, so that their effects do not simply add up.
_NEAR = 3
# Two calls on one sentence may differ by this much, from rounding in batches of different shapes.
_REPEATABLE = 1e-2
# An infinite change of a lead is counted as this, so that changes can be added up.
_HUGE = 1e30


@dataclass(frozen=True)
class Attacked:
    """The worst variant of a sentence that :func:`attack` found.

    Attributes
    ----------
    sentence : str
        The variant. Everything but the substitutions is as it was typed.
    margin : float
        The logit of the true class less the largest other. It is negative if the model is fooled.
    exact : bool
        Whether every variant was tried. If not, a positive margin proves nothing.
    queries : int
        The number of sentences that the classifier was given.
    """

    sentence: str
    margin: float
    exact: bool
    queries: int


def attack(
    classify: Classify,
    sentences: Sequence[str],
    labels: Labels,
    table: Table,
    delta: int,
    *,
    unit: str | None = None,
    queries: int = 1000,
    beam: int = 3,
    batch_size: int = 64,
    progress: bool = False,
) -> list[Attacked]:
    """Look for the substitutions that lower a classifier's margin the most, from its logits alone.

    If a sentence has no more than ``queries`` variants, all are tried, and the result is exact.
    Otherwise each single substitution is tried, to measure its effect. A beam search then adds one
    substitution at a time. It tries those whose effects, if they added up, would do the most harm,
    and those that lie beside a substitution already made.

    Parameters
    ----------
    classify : function, or a TextCNN
        Maps a list of strings to logits of shape ``(batch, classes)``, as a tensor, an array or a
        list. A single logit means class 1 when it is positive. ``models.pretrained`` gives such a
        function for a Hugging Face text classifier.
    sentences : list of str
        The original sentences.
    labels : list of int
        The true class of each sentence.
    table : dict
        For each symbol, the list of the symbols that may replace it.
    delta : int
        The most symbols of a sentence that may be replaced.
    unit : "char", "word" or None
        What a symbol is. None means the unit of a ``TextCNN``, and otherwise ``"char"``.
    queries : int
        The most variants of each sentence that the classifier is given. The search usually needs
        far fewer: one for each single substitution, and about ``18 * beam`` for each further step.
    beam : int
        How many variants the search keeps at each step. Raise it for a stronger attack.
    batch_size : int
        The most sentences that the classifier is given at once.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    list of Attacked
        For each sentence, the variant with the least margin among those that were tried.

    Warns
    -----
    RuntimeWarning
        If the classifier gives two different answers for one sentence. Nothing is then ``exact``.

    Examples
    --------
    >>> def classify(sentences):
    ...     return [[0.5, float(sentence.count("good"))] for sentence in sentences]
    >>> attack(classify, ["A good film"], [1], {"g": "f", "m": "n"}, delta=1)
    [Attacked(sentence='A food film', margin=-0.5, exact=True, queries=4)]
    """
    if not callable(classify):
        raise TypeError(f"classify must be a function, not {type(classify).__name__}")
    check_counts(0, delta=delta)
    check_counts(1, beam=beam, batch_size=batch_size)
    check_counts(2, queries=queries)
    unit = unit or (classify.unit if isinstance(classify, TextCNN) else "char")
    sentences, table = checked_sentences(sentences, unit), checked_table(table, unit)
    rows = zip(sentences, checked_labels(labels, len(sentences), "cpu"), strict=True)

    found, single_outputs = [], set[float]()
    with (
        evaluating(classify) if isinstance(classify, nn.Module) else nullcontext(),
        torch.no_grad(),
    ):
        for sentence, label in tqdm(rows, "attack", len(sentences), disable=not progress):
            oracle = Oracle(_on_strings(classify), sentence, label, table, unit, batch_size)
            exact = count_up_to(queries, sentence, table, delta, unit) <= queries
            if exact:
                oracle.ask(_all_variants(oracle.substitutes, delta))
            else:
                _search(oracle, delta, beam, queries - 1)
            found.append(_worst_tried(oracle, exact, queries))
            single_outputs |= oracle.single_outputs
    warn_of_probabilities(single_outputs)
    return found


def _on_strings(classify: Classify) -> Classify:
    if isinstance(classify, TextCNN):
        return lambda sentences: classify(classify.encode(sentences))
    return classify


def _all_variants(substitutes: list[int], delta: int) -> list[Edits]:
    """Every set of up to ``delta`` edits at different places, the smallest first."""
    places = [place for place, options in enumerate(substitutes) if options]
    return [
        frozenset(zip(where, what, strict=True))
        for size in range(min(delta, len(places)) + 1)
        for where in combinations(places, size)
        for what in product(*(range(1, substitutes[place] + 1) for place in where))
    ]


def _search(oracle: Oracle, delta: int, beam: int, budget: int) -> None:
    """Measure the single edits, and then grow the best variants by one edit at each step."""
    clean, *singles = _all_variants(oracle.substitutes, 1)
    # If there are too many, an evenly spaced sample leaves some queries for the later steps.
    affordable = budget - 1 if delta == 1 else (budget - 1) * 3 // 4
    if len(singles) > affordable:
        singles = [singles[k * len(singles) // affordable] for k in range(affordable)]
    oracle.ask([clean, *singles])
    effects = {edit: oracle.leads[one] - oracle.leads[clean] for one in singles for edit in one}
    tried = singles
    for steps_left in range(delta - 1, 0, -1):
        if not tried:
            break
        share = math.ceil((budget - len(oracle.margins)) / steps_left)
        tried = _extensions(oracle, tried, effects, steps_left, beam)[:share]
        oracle.ask(tried)


def _extensions(
    oracle: Oracle, tried: list[Edits], effects: dict[Edit, Tensor], steps_left: int, beam: int
) -> list[Edits]:
    """The variants with one more edit that are worth trying, the most promising first."""
    changes = torch.stack(list(effects.values())).nan_to_num(0.0, _HUGE, -_HUGE)

    def outlook(leads: Tensor, steps: int) -> Tensor:
        """The margin after more of the best steps, which may help a rival that is far behind."""
        return (leads + steps * changes.amin(0)).amin(-1)

    far, near = dict[Edits, float](), dict[Edits, float]()
    for variant in sorted(tried, key=lambda v: float(outlook(oracle.leads[v], steps_left)))[:beam]:
        predicted = outlook(oracle.leads[variant] + changes, steps_left - 1).tolist()
        for edit, margin in zip(effects, predicted, strict=True):
            if gap := min(abs(edit[0] - place) for place, _ in variant):
                (near if gap <= _NEAR else far)[variant | {edit}] = margin
    most = beam * _TRIES_FOR_EACH
    chosen = (
        sorted(far, key=far.__getitem__)[:most] + sorted(near, key=near.__getitem__)[: most // 2]
    )
    return sorted(dict.fromkeys(chosen), key=(far | near).__getitem__)


def _worst_tried(oracle: Oracle, exact: bool, queries: int) -> Attacked:
    """The result. If a query is left, it checks that the classifier gives the same answer again."""
    worst = min(oracle.margins, key=oracle.margins.__getitem__)
    margin, used = oracle.margins[worst], len(oracle.margins)
    if used < queries:
        again, used = float(oracle.leads_of([worst]).min()), used + 1
        if not math.isclose(again, margin, rel_tol=_REPEATABLE, abs_tol=_REPEATABLE):
            warn(
                "classify gave two different answers for one sentence, so no result is exact, and "
                "a low margin may be luck. Put its model in eval mode, and mask any padding"
            )
            margin, exact = again, False
    return Attacked(oracle.written(worst), margin, exact, used)
