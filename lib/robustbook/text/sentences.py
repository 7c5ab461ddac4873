"""Margins, certificates and attacks, for sentences as strings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from .._checks import check_counts, warn
from .._nn.modes import evaluating
from .._nn.precision import double_twin, in_double
from ..intervals.certificates import ROWS_TO_CHECK, check_rounding, least_margin
from .batches import SYMBOLS_AT_ONCE, Labels, Task, read_task
from .bounds import AGREEMENT, proved_margins, rank_shares
from .checks import check_plain
from .exact import worst_choices
from .network import TextCNN
from .search import all_choices, chosen, hotflip_choices, logit_margins
from .symbols import Table, count_up_to, rewrite

MAX_ENUMERATED = 2_000_000

# Other sentences may round a few times worse than the ones on which rounding was measured.
_ROUNDING_FACTOR = 4


@dataclass(frozen=True)
class Perturbed:
    """A sentence after its substitutions, with the model's margin on it.

    Attributes
    ----------
    sentence : str
        The sentence. Everything but the substitutions is as it was typed.
    margin : float
        The logit of the true class less the largest other. It is negative if the model is fooled.
    """

    sentence: str
    margin: float


def margin(model: TextCNN, sentences: Sequence[str], labels: Labels) -> Tensor:
    """For each sentence, the logit of its label less the largest other logit.

    Parameters
    ----------
    model : TextCNN
        The classifier. It is run in eval mode, and left as it was found.
    sentences : list of str
        The original sentences.
    labels : list of int
        The true class of each sentence.

    Returns
    -------
    tensor of shape (batch,)
        The margins, which are positive where the model is right.

    Examples
    --------
    >>> from robustbook import models
    >>> margin(models.load("sst-char-normal"), ["A good film", "A good film"], [1, 0]) > 0
    tensor([ True, False])
    """
    task = read_task(model, sentences, labels, {})
    return _measure(task, lambda options, y: logit_margins(model(options), y))


def verified_margin(
    model: TextCNN,
    sentences: Sequence[str],
    labels: Labels,
    table: Table,
    delta: int,
    method: str = "simplex",
) -> Tensor:
    """Prove a lower bound on each sentence's margin after any ``delta`` or fewer substitutions.

    Parameters
    ----------
    model : TextCNN
        The classifier. It is run in eval mode, and left as it was found.
    sentences : list of str
        The original sentences.
    labels : list of int
        The true class of each sentence.
    table : dict
        For each symbol, the list of the symbols that may replace it.
    delta : int
        The most symbols of a sentence that may be replaced.
    method : "simplex" or "top"
        ``"simplex"`` is the bound of Huang et al., and ``"top"`` is never looser. The networks
        named ``…-verified`` were trained on ``"top"``, and the simplex proves little for them.

    Returns
    -------
    tensor of shape (batch,)
        Where the bound exceeds ``intervals.TOLERANCE``, the prediction is proved safe.

    Examples
    --------
    >>> from robustbook import models, text
    >>> model = models.load("sst-char-verified")
    >>> verified_margin(model, ["A warm and funny film."], [1], text.TYPOS, 1, "top") > 0
    tensor([True])
    """
    check_counts(0, delta=delta)
    check_plain(model)
    rank_shares(delta, method, model.width)  # refuses an unknown method even with no sentences
    task, twin = read_task(model, sentences, labels, table), double_twin(model)

    def bound(options: Tensor, y: Tensor, delta: int) -> Tensor:
        return proved_margins(twin, options, y, delta, method, like=model.vectors)

    with evaluating(model), torch.no_grad():
        for _, options, y in islice(task.batches(), 1):
            clean, own = options[:ROWS_TO_CHECK, :, :1], y[:ROWS_TO_CHECK]
            # Undo the 1% by which a bound may exceed the one that allows for the model's rounding.
            at_no_budget = bound(clean, own, 0)
            check_rounding(at_no_budget - 2 * AGREEMENT * at_no_budget.abs(), model(clean), own)
    return _measure(task, lambda options, y: least_margin(bound(options, y, delta), y))


def hotflip(
    model: TextCNN, sentences: Sequence[str], labels: Labels, table: Table, delta: int
) -> list[Perturbed]:
    """Attack each sentence greedily, guided by the gradient. This may miss worse sentences.

    Parameters
    ----------
    model : TextCNN
        The classifier. It is run in eval mode, and left as it was found.
    sentences : list of str
        The original sentences.
    labels : list of int
        The true class of each sentence.
    table : dict
        For each symbol, the list of the symbols that may replace it.
    delta : int
        The most symbols of a sentence that may be replaced.

    Returns
    -------
    list of Perturbed
        The worst sentence that was found for each original one.

    Examples
    --------
    >>> from robustbook import models, text
    >>> model = models.load("sst-char-normal")
    >>> hotflip(model, ["A good film"], [1], text.TYPOS, delta=1)[0].sentence
    'A goof film'
    """
    check_counts(0, delta=delta)
    task = read_task(model, sentences, labels, table)
    try:
        check_plain(model)
    except ValueError:
        warn(
            "model has a hook or a method of its own, which hotflip's gradient may not follow. The "
            "margins are true, but the attack may be weak; enumerate_worst is exact for any model"
        )
    return _attack(task, lambda options, y: hotflip_choices(model, options, y, delta))


def worst_cases(
    model: TextCNN, sentences: Sequence[str], labels: Labels, table: Table, delta: int
) -> list[Perturbed]:
    """Find the exact worst case of each of many sentences, as :func:`worst_case` does for one.

    Parameters
    ----------
    model : TextCNN
        The classifier. It is run in eval mode, and left as it was found.
    sentences : list of str
        The original sentences.
    labels : list of int
        The true class of each sentence.
    table : dict
        For each symbol, the list of the symbols that may replace it.
    delta : int
        The most symbols of a sentence that may be replaced.

    Returns
    -------
    list of Perturbed
        The sentence with the least margin for each original one.
    """
    check_counts(0, delta=delta)
    check_plain(model)
    task, twin = read_task(model, sentences, labels, table), double_twin(model)

    def choose(options: Tensor, y: Tensor) -> Tensor:
        on_twin = options.to(twin.vectors.device)
        choices = worst_choices(twin, on_twin, y, delta).to(options.device)
        worst = chosen(options, choices)
        _warn_if_rounding_decides(model(worst), twin(worst.to(on_twin.device)), y)
        return choices

    return _attack(task, choose)


def worst_case(model: TextCNN, sentence: str, label: int, table: Table, delta: int) -> Perturbed:
    """Find the sentence with the least margin among all within ``delta`` substitutions, exactly.

    The time is linear in the length of the sentence. It refuses a model with hidden dense layers,
    and a problem of over ``MAX_CELLS`` cells: there is one for each window, each way to fill it
    and each budget up to ``delta``.

    Parameters
    ----------
    model : TextCNN
        The classifier. It is run in eval mode, and left as it was found.
    sentence : str
        The original sentence.
    label : int
        Its true class.
    table : dict
        For each symbol, the list of the symbols that may replace it.
    delta : int
        The most symbols of a sentence that may be replaced.

    Examples
    --------
    >>> from robustbook import models, text
    >>> worst_case(models.load("sst-char-normal"), "A good film", 1, text.TYPOS, 0).sentence
    'A good film'
    """
    return worst_cases(model, [sentence], [label], table, delta)[0]


def enumerate_worst(
    model: TextCNN, sentence: str, label: int, table: Table, delta: int, limit: int = MAX_ENUMERATED
) -> Perturbed:
    """Find the worst case by running the model on every sentence within ``delta`` substitutions.

    This is slow, but it is exact for any model, even one with hidden layers or with hooks.

    Parameters
    ----------
    model : TextCNN
        The classifier. It is run in eval mode, and left as it was found.
    sentence : str
        The original sentence.
    label : int
        Its true class.
    table : dict
        For each symbol, the list of the symbols that may replace it.
    delta : int
        The most symbols of a sentence that may be replaced.
    limit : int
        The most sentences to try. If there are more, the call is refused at once.

    Examples
    --------
    >>> from robustbook import models, text
    >>> model = models.load("sst-char-normal")
    >>> enumerate_worst(model, "A good film", 1, text.TYPOS, delta=1).sentence
    'A vood film'
    """
    task = read_task(model, [sentence], [label], table)
    if (size := count_up_to(limit, sentence, task.table, delta, model.unit)) > limit:
        raise ValueError(
            f"there are over {limit:,} sentences to try (at least 10^{int(math.log10(size))}). "
            "Raise limit, lower delta, or use worst_case"
        )

    def try_all(options: Tensor, y: Tensor) -> Tensor:
        best, least = options[:, :, 0] * 0, torch.inf
        for choices in all_choices(options, delta, 1 + SYMBOLS_AT_ONCE // options.shape[1]):
            logits = model(chosen(options, choices))
            value, row = logit_margins(logits, y.expand(len(choices))).min(0)
            if value.isnan():
                return choices[row, None]  # its margin is NaN, which no reader takes for safe
            if value < least:
                best, least = choices[row, None], float(value)
        return best

    return _attack(task, try_all)[0]


def _measure(task: Task, measure: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """One number for each sentence, from ``measure(options, labels)`` on each batch."""
    with evaluating(task.model), torch.no_grad():
        found = task.model.vectors.new_empty(len(task.sentences))
        for rows, options, y in task.batches():
            found[y.new_tensor(rows)] = measure(options, y).to(found)
    return found


def _attack(task: Task, choose: Callable[[Tensor, Tensor], Tensor]) -> list[Perturbed]:
    """Make the substitutions that ``choose(options, labels)`` picks, and ask the model itself."""
    found, model = {}, task.model
    with evaluating(model), torch.no_grad():
        for rows, options, y in task.batches():
            choices = choose(options, y)
            margins = logit_margins(model(chosen(options, choices)), y)
            if not margins.isfinite().all():
                warn("model's logits are NaN or overflow on some sentences; run it in float32")
            for row, own, value in zip(rows, choices.tolist(), margins.tolist(), strict=True):
                sentence = rewrite(task.sentences[row], model.unit, task.table, own)
                found[row] = Perturbed(sentence, value)
    return [found[row] for row in sorted(found)]


def _warn_if_rounding_decides(logits: Tensor, exact_logits: Tensor, y: Tensor) -> None:
    """The search is exact for the weights, but the model may round another sentence below 0."""
    rounding = (in_double(logits) - exact_logits).abs().amax(1)
    margins = in_double(logit_margins(logits, y))
    if ((margins > 0) & (margins <= 2 * _ROUNDING_FACTOR * rounding)).any():
        warn(
            "a worst-case margin is positive by less than the model's own rounding error, so it "
            "does not show that the sentence is safe. Use a wider dtype, or enumerate_worst"
        )
