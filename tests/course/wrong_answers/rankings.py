"""Plausible wrong answers to problem set 1, each of which its tests must reject."""

from itertools import permutations

import numpy as np
from scipy.optimize import linear_sum_assignment

from robustbook import rankings


def _cancelling_orderings(leads):
    items = list(range(len(leads)))
    orderings = []
    for i, j in permutations(items, 2):
        others = [k for k in items if k not in (i, j)]
        orderings += [[i, j, *others], [*others[::-1], i, j]] * max(leads[i, j] // 2, 0)
    return np.array(orderings, dtype=int).reshape(-1, len(leads))


def returns_orderings(leads):
    return _cancelling_orderings(leads)


def returns_no_ballot_when_all_leads_are_zero(leads):
    return np.argsort(_cancelling_orderings(leads))


def matches_only_the_signs_of_the_leads(leads):
    return np.argsort(_cancelling_orderings(2 * np.sign(leads)))


def sorts_by_the_number_of_defeats(p):
    return np.argsort(np.argsort((p < 0.5).sum(axis=1)))


def chooses_the_last_item_greedily(p):
    remaining = list(range(len(p)))
    ranks = np.zeros(len(p), dtype=int)
    while remaining:
        last = min(remaining, key=lambda item: p[item, remaining].sum())
        remaining.remove(last)
        ranks[last] = len(remaining)
    return ranks


def takes_the_most_frequent_ballot(ballots):
    distinct, counts = np.unique(ballots, axis=0, return_counts=True)
    return distinct[counts.argmax()]


def counts_repeated_ballots_once(ballots):
    distinct = np.unique(ballots, axis=0)
    return distinct[rankings.distance(distinct[:, None], distinct).sum(axis=1).argmin()]


def returns_a_median_that_nobody_cast(ballots):
    return rankings.kemeny(ballots)


def sorts_the_median_ranks(ballots):
    return np.argsort(np.argsort(np.median(ballots, axis=0)))


def squares_the_displacements(ballots):
    cost = ((ballots[:, :, None] - np.arange(ballots.shape[1])) ** 2).mean(axis=0)
    return linear_sum_assignment(cost)[1]


def assigns_items_to_places(ballots):
    cost = np.abs(ballots[:, :, None] - np.arange(ballots.shape[1])).mean(axis=0)
    return linear_sum_assignment(cost.T)[1]


def _results(rule, honest, lies, copies):
    return [rule(np.vstack([honest, np.tile(lie, (copies, 1))])) for lie in lies]


def tries_only_the_reverse(rule, honest, copies):
    before = rule(honest)
    return rankings.distance(_results(rule, honest, [before.max() - before], copies), before).max()


def replaces_honest_ballots(rule, honest, copies):
    every = rankings.all_rankings(honest.shape[1])
    return rankings.distance(_results(rule, honest[copies:], every, copies), rule(honest)).max()


def measures_from_the_kemeny_median(rule, honest, copies):
    every = rankings.all_rankings(honest.shape[1])
    return rankings.distance(_results(rule, honest, every, copies), rankings.kemeny(honest)).max()


WRONG = {
    "ballots_for": [
        returns_orderings,
        returns_no_ballot_when_all_leads_are_zero,
        matches_only_the_signs_of_the_leads,
    ],
    "kemeny_by_subsets": [sorts_by_the_number_of_defeats, chooses_the_last_item_greedily],
    "best_ballot": [
        takes_the_most_frequent_ballot,
        counts_repeated_ballots_once,
        returns_a_median_that_nobody_cast,
    ],
    "footrule_median": [sorts_the_median_ranks, squares_the_displacements, assigns_items_to_places],
    "largest_shift": [
        tries_only_the_reverse,
        replaces_honest_ballots,
        measures_from_the_kemeny_median,
    ],
}
