"""Plausible wrong answers to problem set 5, each of which its tests must reject."""

import numpy as np
import torch


def always_steps_forwards(scores, slopes, lipschitz):
    with np.errstate(all="ignore"):
        total = abs(slopes) + np.sqrt(slopes**2 - 2 * lipschitz * scores)
        real = total > 0
        return np.where(real, 2 * scores / total, np.inf), np.where(
            real, total / lipschitz, -np.inf
        )


def subtracts_nearly_equal_numbers(scores, slopes, lipschitz):
    with np.errstate(all="ignore"):
        root = np.sqrt(slopes**2 - 2 * lipschitz * scores)
        starts, ends = (-slopes - root) / lipschitz, (-slopes + root) / lipschitz
        if lipschitz == 0:
            starts = np.where(slopes < 0, -scores / slopes, -np.inf)
            ends = np.where(slopes < 0, np.inf, -scores / slopes)
    empty = np.isnan(root) | (slopes == 0)
    return np.where(empty, np.inf, starts), np.where(empty, -np.inf, ends)


def searches_a_grid(starts, ends, eps):
    grid = np.linspace(-eps, eps, 1000)
    return max(grid, key=lambda t: np.sum((starts <= t) & (t <= ends)))


def ignores_the_budget(starts, ends, eps):
    return max(starts[np.isfinite(starts)], key=lambda t: np.sum((starts <= t) & (t <= ends)))


def divides_by_the_norm(g, x, basis):
    points = x.clone().requires_grad_()
    (gradients,) = torch.autograd.grad(g(points).sum(), points)
    return (gradients @ basis / gradients.norm(dim=1, keepdim=True)).numpy()


def takes_the_first_coordinates(g, x, basis):
    points = x.clone().requires_grad_()
    (gradients,) = torch.autograd.grad(g(points).sum(), points)
    return (gradients[:, : basis.shape[1]] / g(x)[:, None]).numpy()


def ignores_the_inputs_that_rise(a, weights):
    p = weights @ a
    length, products = np.linalg.norm(p), a @ p
    return 1 / length, length / products[products >= 0].min() if products.all() else np.inf


def returns_the_multiple_for_the_length(a, weights):
    p = weights @ a
    least = (a @ p).min()
    return 1 / np.linalg.norm(p), 1 / least if least > 0 else np.inf


def averages_the_gradients(a, tolerance, longest):
    return np.full(len(a), 1 / len(a))


def stops_at_the_first_universal_vector(a, tolerance, longest):
    weights = np.eye(len(a))[np.linalg.norm(a, axis=1).argmin()]
    while True:
        p = weights @ a
        worst = (a @ p).argmin()
        if np.linalg.norm(p) * longest < 1 or a[worst] @ p > 0:
            return weights
        towards = a[worst] - p
        t = min(-(p @ towards) / (towards @ towards), 1)
        weights = (1 - t) * weights + t * np.eye(len(a))[worst]


def keeps_the_largest_weights(a, weights):
    weights[weights.argsort()[: -(a.shape[1] + 1)]] = 0
    return weights / weights.sum()


def lets_weights_turn_negative(a, weights):
    k = a.shape[1]
    while np.count_nonzero(weights) > k + 1:
        chosen = np.flatnonzero(weights)[: k + 2]
        c = np.linalg.svd(np.vstack([a[chosen].T, np.ones(k + 2)]))[2][-1]
        largest = abs(c).argmax()
        weights[chosen] -= c * weights[chosen[largest]] / c[largest]
        weights[chosen[largest]] = 0
    return weights


WRONG = {
    "sure_intervals": [always_steps_forwards, subtracts_nearly_equal_numbers],
    "best_step": [searches_a_grid, ignores_the_budget],
    "scaled_gradients": [divides_by_the_norm, takes_the_first_coordinates],
    "length_bounds": [ignores_the_inputs_that_rise, returns_the_multiple_for_the_length],
    "nearest_weights": [averages_the_gradients, stops_at_the_first_universal_vector],
    "thin_out": [keeps_the_largest_weights, lets_weights_turn_negative],
}
