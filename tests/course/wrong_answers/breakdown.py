"""Plausible wrong answers to problem set 2, each of which its tests must reject."""

from itertools import pairwise

import numpy as np

from robustbook import rankings


def _risk(ranks, voters):
    return rankings.kemeny_score(ranks, voters) / voters.weights.sum()


def assumes_the_greatest_gain_never_runs_out(target, rival, voters):
    gap = _risk(target, voters) - _risk(rival, voters)
    return max(gap, 0) / (2 * max(rankings.distance(target, rival), 1))


def replaces_only_whole_rows(target, rival, voters):
    shares = voters.weights / voters.weights.sum()
    behind = rankings.distance(voters.ranks, target) - rankings.distance(voters.ranks, rival)
    gains = behind + rankings.distance(target, rival)
    order = np.argsort(-gains)
    closed_before = np.cumsum((shares * gains)[order]) - (shares * gains)[order]
    return shares[order][closed_before < shares @ behind].sum()


def _added_for_each_honest_ballot(target, rivals, voters):
    gaps = _risk(target, voters) - _risk(rivals, voters)
    return np.max(gaps / np.maximum(rankings.distance(rivals, target), 1))


def catches_only_the_median(target, voters):
    ratio = _added_for_each_honest_ballot(target, rankings.kemeny(voters), voters)
    return ratio / (1 + ratio)


def gives_a_share_of_the_honest_ballots(target, voters):
    return _added_for_each_honest_ballot(target, rankings.all_rankings(len(target)), voters)


def leaves_out_only_the_ballot_itself(ballots):
    return (len(ballots) * rankings.depth(ballots, ballots) - 1) / (len(ballots) - 1)


def drops_the_copies_of_other_ballots_too(ballots):
    distinct = np.unique(ballots, axis=0)
    return (len(distinct) * rankings.depth(ballots, distinct) - 1) / (len(distinct) - 1)


def returns_the_penalised_loss(buckets, voters, budget):
    return rankings.bucket_loss(buckets, voters) + budget * np.sum(buckets[:, None] < buckets)


def replaces_a_share_of_every_ballot(buckets, voters, budget):
    worst_ballot = np.argsort(np.argsort(-buckets))
    largest_loss = rankings.distance(buckets, worst_ballot)
    return (1 - budget) * rankings.bucket_loss(buckets, voters) + budget * largest_loss


def applies_downward_merge(p, consensus, budget):
    return rankings.downward_merge(p, consensus, min(budget, 0.5))


def joins_the_best_two_buckets_greedily(p, consensus, budget):
    buckets = consensus.copy()
    while buckets.max() > 0:
        members = [buckets == number for number in range(buckets.max() + 1)]
        savings = [np.sum(budget + 0.5 - p[np.ix_(*couple)]) for couple in pairwise(members)]
        if max(savings) <= 0:
            break
        buckets -= buckets > np.argmax(savings)
    return buckets


WRONG = {
    "catch_up_budget": [assumes_the_greatest_gain_never_runs_out, replaces_only_whole_rows],
    "takeover_share": [catches_only_the_median, gives_a_share_of_the_honest_ballots],
    "depth_without_copies": [
        leaves_out_only_the_ballot_itself,
        drops_the_copies_of_other_ballots_too,
    ],
    "worst_loss": [returns_the_penalised_loss, replaces_a_share_of_every_ballot],
    "insured_buckets": [applies_downward_merge, joins_the_best_two_buckets_greedily],
}
