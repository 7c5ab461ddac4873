"""Rankings as arrays: ranks, orderings, ties, and the list of all of them."""

import itertools

import numpy as np
import scipy  # which loads scipy.stats, a slow import, only when it is first used
from numpy.typing import ArrayLike, NDArray

from .._checks import check_counts
from .arguments import Names, as_labelled, matching_columns

MAX_ENUMERATED_ITEMS = 9


def as_ranks(values: ArrayLike, name: str = "ranks") -> NDArray[np.int64]:
    """Check ranks and copy them as signed integers, so that differences never wrap around.

    Whole numbers are kept as they are. Halves (a spreadsheet's ties) and NaN (unranked, so
    last and tied) are renumbered 0, 1, 2, ... along the last axis.
    """
    ranks, _ = as_labelled(name, values)
    if ranks.ndim == 0 or ranks.shape[-1] == 0:
        raise ValueError(f"{name} is empty: it needs a rank for each item, for at least one voter")
    if (ranks < 0).any():
        raise ValueError(f"{name} holds a negative rank; 0 is best, and NaN means unranked")
    if (ranks > 2**53).any():
        raise ValueError(f"{name} holds an infinite or enormous rank; NaN means unranked")
    if ranks.dtype.kind == "f":
        if (ranks % 0.5 > 0).any():
            raise ValueError(f"{name} holds fractions: are these scores? Rank them first, 0 best")
        if (ranks % 1 != 0).any():
            return renumber(ranks)
    return ranks.astype(np.int64)


def ranks_of(name: str, values: ArrayLike, other: str, items: Names, n: int) -> NDArray[np.int64]:
    """Check rankings of the ``n`` items of the argument ``other``, and put them in its order."""
    numbers, labels = as_labelled(name, values)
    ranks = as_ranks(numbers, name)[..., matching_columns(name, labels, other, items)]
    if ranks.shape[-1] != n:
        raise ValueError(f"{name} has {ranks.shape[-1]} items and {other} has {n} items")
    return ranks


def renumber(ranks: NDArray) -> NDArray[np.int64]:
    """Number each row's distinct ranks 0, 1, 2, ..., with NaN last."""
    filled = np.where(np.isnan(ranks), np.inf, ranks)
    return scipy.stats.rankdata(filled, method="dense", axis=-1).astype(np.int64) - 1


def as_permutations(values: ArrayLike, name: str) -> NDArray[np.int64]:
    """Check that every row holds each of 0, ..., n - 1 once."""
    rows = as_ranks(values, name)
    n = rows.shape[-1]
    if (np.sort(rows, axis=-1) != np.arange(n)).any():
        raise ValueError(
            f"{name} must hold each of 0 to {n - 1} once: one is listed twice or is out of range"
        )
    return rows


def midranks(ranks: NDArray[np.int64]) -> NDArray[np.float64]:
    """Places counted from 0, where tied items share the mean of the places that they fill."""
    return scipy.stats.rankdata(ranks, axis=-1) - 1.0


def to_ranks(ordering: ArrayLike) -> NDArray[np.int64]:
    """Convert orderings to ranks, and return an array of the same shape.

    Parameters
    ----------
    ordering
        The item numbers from best to worst, of shape ``(..., n)``.

    Examples
    --------
    >>> to_ranks([2, 0, 1])  # item 2 is best, so its rank is 0
    array([1, 2, 0])
    """
    return np.argsort(as_permutations(ordering, "ordering"), axis=-1)


def to_ordering(ranks: ArrayLike) -> NDArray[np.int64]:
    """Convert ranks to orderings, and return the item numbers from best to worst.

    Parameters
    ----------
    ranks
        The rank of each item, of shape ``(..., n)``. Tied items are listed by their numbers.

    Examples
    --------
    >>> to_ordering([1, 2, 0])
    array([2, 0, 1])
    """
    return np.argsort(as_ranks(ranks), axis=-1, kind="stable")


def all_rankings(n: int) -> NDArray[np.int64]:
    """Return all strict rankings as an array of shape ``(n!, n)``, in lexicographic order.

    Parameters
    ----------
    n
        The number of items, at most 9.

    Examples
    --------
    >>> all_rankings(3).tolist()
    [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
    """
    check_counts(1, n=n)
    check_listable(n, "use kemeny for a consensus, or a model's sample method for an expectation")
    return np.array(list(itertools.permutations(range(n))), dtype=np.int64)


def check_listable(n: int, instead: str) -> None:
    """Refuse to list the rankings of too many items, and say what to do instead."""
    if n > MAX_ENUMERATED_ITEMS:
        raise ValueError(
            f"{n} items have too many rankings to list (the limit is {MAX_ENUMERATED_ITEMS} "
            f"items): {instead}"
        )
