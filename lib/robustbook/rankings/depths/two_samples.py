"""Compare two groups of voters by depth, with a DD-plot or a test (section 3.5.2)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..arguments import Seed, as_generator
from ..profile import Profile, ProfileLike, merged, same_items
from .metric_depth import SAME_DEPTH, depth

MIN_TESTED = 8  # with fewer ballots the normal approximation is poor


class Homogeneity(NamedTuple):
    """The result of :func:`homogeneity_test`.

    Attributes
    ----------
    pvalue
        The two-sided p-value.
    deeper
        The chance that a ballot of the first group is deeper than one of the second. Ties count
        half, so the value is 1/2 when the groups have the same distribution.
    """

    pvalue: float
    deeper: float


def dd_coordinates(
    first: ProfileLike, second: ProfileLike, metric: str = "kendall"
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the points of a depth-versus-depth plot, or DD-plot (Eq. 3.5.18).

    Each group gets a ``(rows, 2)`` array: each ballot's depth in ``first``, and in ``second``.

    Parameters
    ----------
    first, second
        The ballots of the two groups, each as a Profile, an array or a DataFrame of ranks.
    metric
        The name of the distance between rankings: one of ``METRICS``.

    Examples
    --------
    >>> dd_coordinates([[0, 1, 2]], [[2, 1, 0]])
    (array([[1., 0.]]), array([[0., 1.]]))
    """
    groups = same_items(first=first, second=second)
    ours, theirs = (
        np.column_stack([depth(group.ranks, judge, metric) for judge in groups]) for group in groups
    )
    return ours, theirs


def homogeneity_test(
    first: ProfileLike,
    second: ProfileLike,
    reference: ProfileLike | None = None,
    *,
    reference_size: int | None = None,
    seed: Seed = 0,
    metric: str = "kendall",
) -> Homogeneity:
    """Test whether two samples have the same distribution, and return a :class:`Homogeneity`.

    This is Wilcoxon's rank-sum test on the ballots' depths. The p-value is two-sided, from the
    normal approximation with corrections for ties and continuity. The test cannot detect a
    difference that leaves the distribution of depth unchanged.

    Parameters
    ----------
    first, second
        The two samples, each with at least 8 ballots to test. Weights must be counts of voters.
    reference
        Other ballots, in which depth is measured. Do not reuse the tested ones, because a ballot is
        deeper in a sample that contains it.
    reference_size
        Without ``reference``, this many ballots of ``first`` are held out as one; half by default.
    seed
        An integer or a numpy Generator, which chooses the ballots to hold out.
    metric
        The name of the distance between rankings: one of ``METRICS``.

    Examples
    --------
    >>> homogeneity_test([[0, 1, 2]] * 20, [[2, 1, 0]] * 10).deeper
    1.0
    """
    if isinstance(reference, int | np.integer):
        raise ValueError(f"reference must be ballots: did you mean reference_size={reference}?")
    if reference is None:
        first, second = same_items(first=first, second=second)
        reference, first = _hold_out(first, reference_size, seed)
    elif reference_size is not None:
        raise ValueError("give either reference or reference_size, not both")
    else:
        first, second, reference = same_items(first=first, second=second, reference=reference)
    sizes = _count(first, "first"), _count(second, "second")
    depths = depth(np.vstack([first.ranks, second.ranks]), reference, metric)

    # Counts at each level of depth stand for the sorted sample, so weights cost nothing.
    order = np.argsort(depths)
    level = np.empty(len(depths), dtype=np.int64)
    level[order] = np.cumsum(np.diff(depths[order], prepend=depths.min()) > SAME_DEPTH)
    ours, theirs = (
        np.bincount(part, group.weights, level.max() + 1)
        for part, group in zip(np.split(level, [len(first.ranks)]), (first, second), strict=True)
    )
    wins, pairs, total = ours @ (np.cumsum(theirs) - theirs / 2), np.prod(sizes), sum(sizes)
    variance = pairs * (total**3 - ((ours + theirs) ** 3).sum()) / (12 * total * (total - 1))
    excess = abs(wins - pairs / 2) - 0.5
    pvalue = 2 * ndtr(-excess / np.sqrt(variance)) if excess > 0 else 1.0
    return Homogeneity(float(pvalue), float(wins / pairs))


def _count(profile: Profile, name: str) -> float:
    if (profile.weights % 1).any():
        raise ValueError(f"the weights of {name} must be whole counts of voters, to be tested")
    if (count := profile.weights.sum()) < MIN_TESTED:
        raise ValueError(
            f"{name} has too few ballots: {count:.0f}, and the test needs {MIN_TESTED}"
        )
    return float(count)


def _hold_out(first: Profile, size: int | None, seed: Seed) -> tuple[Profile, Profile]:
    """A reference drawn without replacement, and the ballots that remain."""
    count = int(_count(first, "first"))
    size = count // 2 if size is None else size
    if not isinstance(size, int | np.integer) or size < 1:
        raise ValueError(f"reference_size must be a whole number from 1, not {size!r}")
    if count - size < MIN_TESTED:
        raise ValueError(
            f"first has too few ballots: {count}, of which {size} go to the reference, and the "
            f"test needs {MIN_TESTED} more"
        )
    pool = merged(first)
    held = as_generator(seed).multivariate_hypergeometric(pool.weights.astype(int), size)
    return Profile(pool.ranks, held), Profile(pool.ranks, pool.weights - held)
