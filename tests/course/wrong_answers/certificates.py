"""Plausible wrong answers to problem set 6, each of which its tests must reject."""

from itertools import combinations

import numpy as np


def gives_stable_neurons_a_free_slope(net, delta, alpha):
    lower, upper = net.box(delta)
    unstable = (lower < 0) & (upper > 0)
    s = np.divide(upper, upper - lower, out=1.0 * (upper > 0), where=unstable)
    a = net.w * np.where(net.w > 0, alpha, s)
    intercept = net.w.clip(max=0) @ np.where(unstable, -s * lower, 0)
    return net.b + a @ net.z + intercept + np.sort(net.changes @ a)[:delta].clip(max=0).sum()


def always_spends_the_whole_budget(net, delta, alpha):
    lower, upper = net.box(delta)
    unstable = (lower < 0) & (upper > 0)
    s = np.divide(upper, upper - lower, out=1.0 * (upper > 0), where=unstable)
    a = net.w * np.where(unstable & (net.w > 0), alpha, s)
    intercept = net.w.clip(max=0) @ np.where(unstable, -s * lower, 0)
    return net.b + a @ net.z + intercept + np.sort(net.changes @ a)[:delta].sum()


def takes_the_least_area(net, delta):
    lower, upper = net.box(delta)
    return 1.0 * (upper > -lower)


def takes_the_slope_of_the_chord(net, delta):
    lower, upper = net.box(delta)
    return (upper / (upper - lower)).clip(0, 1)


def adds_typos_greedily(net, delta, bound):
    theta = np.zeros(len(net.changes))
    if bound(net, delta) > 0:
        return None
    for _ in range(delta):
        if net.margin(theta) > 0:
            candidates = np.maximum(theta, np.eye(len(theta)))
            theta = candidates[net.margin(candidates).argmin()]
    return theta if net.margin(theta) <= 0 else None


def bounds_once_and_then_tries_everything(net, delta, bound):
    if bound(net, delta) > 0:
        return None
    positions = range(len(net.changes))
    for count in range(delta + 1):
        for chosen in combinations(positions, count):
            theta = 1.0 * np.isin(positions, chosen)
            if net.margin(theta) <= 0:
                return theta
    return None


def treats_every_alphabet_as_binary(delta, rho, q):
    law = np.polynomial.polynomial.polypow([1 - rho, 0, rho], delta)
    return law, law[::-1]


def lets_the_noise_redraw_the_same_symbol(delta, rho, q):
    law = np.polynomial.polynomial.polypow([1 - rho + rho / q, (q - 2) * rho / q, rho / q], delta)
    return law, law[::-1]


def takes_the_groups_as_they_come(under_p, under_q, p):
    return np.interp(p, np.r_[0, under_p.cumsum()], np.r_[0, under_q.cumsum()])


def takes_the_whole_of_the_last_group(under_p, under_q, p):
    order = np.arctan2(under_q, under_p).argsort()
    needed = under_p[order].cumsum() - under_p[order] < p
    return under_q[order][needed].sum()


WRONG = {
    "shared_bound": [gives_stable_neurons_a_free_slope, always_spends_the_whole_budget],
    "best_slopes": [takes_the_least_area, takes_the_slope_of_the_chord],
    "find_attack": [adds_typos_greedily, bounds_once_and_then_tries_everything],
    "ratio_laws": [treats_every_alphabet_as_binary, lets_the_noise_redraw_the_same_symbol],
    "least_mass": [takes_the_groups_as_they_come, takes_the_whole_of_the_last_group],
}
