"""Plausible wrong answers to problem set 3, each of which its tests must reject."""

import numpy as np
import torch


def scales_and_then_clips(g, x, eps):
    return np.clip(eps * g / max(np.linalg.norm(g), 1e-300), -x, 1 - x)


def ignores_only_the_pixels_that_cannot_move(g, x, eps):
    useful = g * np.where(g > 0, x < 1, x > 0)
    return np.clip(eps * useful / max(np.linalg.norm(useful), 1e-300), -x, 1 - x)


def searches_a_fixed_range(g, x, eps):
    low, high = 0.0, 1000.0
    for _ in range(80):
        middle = (low + high) / 2
        fits = np.linalg.norm(np.clip(middle * g, -x, 1 - x)) <= eps
        low, high = (middle, high) if fits else (low, middle)
    return np.clip(low * g, -x, 1 - x)


def attacks_only_the_runner_up(weights, bias, x, y, step):
    logits = weights @ x + bias
    logits[y] = -np.inf
    rival = logits.argmax()
    logits = weights @ (x + step(weights[rival] - weights[y], x)) + bias
    return logits[y] - logits[rival]


def lets_the_true_class_compete(weights, bias, x, y, step):
    gradients = weights - weights[y]
    return min(bias[y] - b - g @ (x + step(g, x)) for g, b in zip(gradients, bias, strict=True))


def detaches_the_second_logit(logits, period):
    largest, classes = logits.topk(2, dim=1)
    first, second = largest[:, :1], largest[:, 1:].detach()
    tooth = torch.floor((first - second) / period)
    return logits.scatter(1, classes[:, :1], 2 * second - first + (2 * tooth + 1) * period)


def closes_each_tooth_on_the_right(logits, period):
    largest, classes = logits.topk(2, dim=1)
    first, second = largest[:, :1], largest[:, 1:]
    tooth = torch.ceil((first - second) / period) - 1
    return logits.scatter(1, classes[:, :1], 2 * second - first + (2 * tooth + 1) * period)


def _simba_that_accepts(accepts, query, x, directions, step):
    current = query(x)
    for direction in directions:
        for proposal in (x + step * direction, x - step * direction):
            reported = query(proposal)
            if reported < 0:
                return proposal
            if accepts(reported - current):
                x, current = proposal, reported
                break
    return x


def only_reverses_the_comparison(query, x, directions, step, limit):
    return _simba_that_accepts(lambda change: change > 0, query, x, directions, step)


def accepts_a_jump_to_a_later_tooth(query, x, directions, step, limit):
    return _simba_that_accepts(lambda change: not -limit <= change <= 0, query, x, directions, step)


def accepts_a_step_that_changes_nothing(query, x, directions, step, limit):
    def accepts(change):
        return 0 <= change <= limit or change < -limit

    return _simba_that_accepts(accepts, query, x, directions, step)


def adds_only_the_misclassified_probes(is_wrong, z, probes, radius):
    total = is_wrong(z + radius * probes) @ probes
    return total / np.linalg.norm(total)


def forgets_the_radius(is_wrong, z, probes, radius):
    total = np.where(is_wrong(z + probes), 1, -1) @ probes
    return total / np.linalg.norm(total)


def _bisect(is_wrong, right, wrong):
    for _ in range(30):
        middle = (right + wrong) / 2
        right, wrong = (right, middle) if is_wrong(middle[None])[0] else (middle, wrong)
    return wrong


def _follow_the_normal(is_wrong, x, start, probes, radius=None, reach=1):
    z = _bisect(is_wrong, x, start)
    length = np.linalg.norm(z - x)
    total = np.where(is_wrong(z + (radius or length / 1000) * probes), 1, -1) @ probes
    far = x + reach * length * total / np.linalg.norm(total)
    return _bisect(is_wrong, x, far) if is_wrong(far[None])[0] else z


def stops_at_the_first_boundary_point(is_wrong, x, start, queries, rng):
    return _bisect(is_wrong, x, start)


def does_not_count_the_bisections(is_wrong, x, start, queries, rng):
    return _follow_the_normal(is_wrong, x, start, rng.normal(size=(queries, len(x))))


def uses_a_fixed_radius(is_wrong, x, start, queries, rng):
    probes = rng.normal(size=(queries - 61, len(x)))
    return _follow_the_normal(is_wrong, x, start, probes, radius=0.01)


def trusts_a_poor_estimate(is_wrong, x, start, queries, rng):
    probes = rng.normal(size=(queries - 61, len(x)))
    return _follow_the_normal(is_wrong, x, start, probes, reach=100)


WRONG = {
    "best_step": [
        scales_and_then_clips,
        ignores_only_the_pixels_that_cannot_move,
        searches_a_fixed_range,
    ],
    "worst_margin": [attacks_only_the_runner_up, lets_the_true_class_compete],
    "sawtooth": [detaches_the_second_logit, closes_each_tooth_on_the_right],
    "adaptive_simba": [
        only_reverses_the_comparison,
        accepts_a_jump_to_a_later_tooth,
        accepts_a_step_that_changes_nothing,
    ],
    "estimate_normal": [adds_only_the_misclassified_probes, forgets_the_radius],
    "label_only_attack": [
        stops_at_the_first_boundary_point,
        does_not_count_the_bisections,
        uses_a_fixed_radius,
        trusts_a_poor_estimate,
    ],
}
