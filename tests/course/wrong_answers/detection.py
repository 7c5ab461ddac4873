"""Plausible wrong answers to problem set 4, each of which its tests must reject."""

import numpy as np
from scipy import sparse


def _parts_of_the_formula(edges, weights, least=0.0):
    """Return each vertex's heaviest weight, and the heaviest forest as negative times."""
    size = edges.max() + 1
    edges, weights = edges[weights > least], weights[weights > least]
    heaviest = np.zeros(size)
    np.maximum.at(heaviest, edges.ravel(), weights.repeat(2))
    times = sparse.coo_array((-weights, tuple(edges.T)), shape=(size, size))
    return heaviest, sparse.csgraph.minimum_spanning_tree(times)


def subtracts_every_edge(edges, weights, end):
    heaviest, forest = _parts_of_the_formula(edges, weights)
    return heaviest.sum() - weights.sum() + end * (np.count_nonzero(heaviest) - forest.nnz)


def counts_absent_vertices_as_components(edges, weights, end):
    heaviest, forest = _parts_of_the_formula(edges, weights)
    return heaviest.sum() + forest.sum() + end * (len(heaviest) - forest.nnz)


def treats_tiny_weights_as_zero(edges, weights, end):
    heaviest, forest = _parts_of_the_formula(edges, weights, least=1e-8)
    return heaviest.sum() + forest.sum() + end * (np.count_nonzero(heaviest) - forest.nnz)


def counts_pixels_without_wires(wires, chances):
    pixels, outputs = wires.T
    present = sum(1 - np.prod(1 - chances[pixels[outputs == v]]) for v in set(outputs))
    return chances.sum() + present - chances[pixels].sum()


def adds_the_chances_of_an_output(wires, chances):
    pixels, outputs = wires.T
    present = np.bincount(outputs, chances[pixels]).clip(max=1).sum()
    return chances[np.unique(pixels)].sum() + present - chances[pixels].sum()


def uses_the_euler_characteristic(wires, order):
    counts = []
    for j in range(len(order) + 1):
        pixels, outputs = wires[np.isin(wires[:, 0], order[:j])].T
        counts.append(len(set(pixels)) + len(set(outputs)) - len(pixels))
    return np.array(counts)


def relabels_only_the_outputs_of_the_new_pixel(wires, order):
    label, counts = {}, [0]
    for pixel in order:
        outputs = wires[wires[:, 0] == pixel, 1]
        touched = {label[output] for output in outputs if output in label}
        label |= dict.fromkeys(outputs, min(touched, default=pixel))
        counts.append(counts[-1] + (len(outputs) > 0) - len(touched))
    return np.array(counts)


def leaves_out_the_ties(calibration, scores):
    return (1 + (calibration < scores[:, None]).sum(axis=1)) / (len(calibration) + 1)


def leaves_out_the_new_image(calibration, scores):
    return (calibration <= scores[:, None]).mean(axis=1)


def assumes_sorted_calibration_scores(calibration, scores):
    return (1 + np.searchsorted(calibration, scores, "right")) / (len(calibration) + 1)


def _wins_and_matches(controls, control_strata, attacked, attacked_strata):
    """Return two tables with a row for each attack and a column for each control."""
    wins = (1 + np.sign(controls - attacked[:, None])) / 2
    return wins, control_strata == attacked_strata[:, None]


def weights_every_pair_equally(*groups):
    wins, matches = _wins_and_matches(*groups)
    if not matches.any():
        raise ValueError("The groups do not overlap.")
    return wins[matches].mean()


def gives_an_unmatched_attack_one_half(*groups):
    rows = zip(*_wins_and_matches(*groups), strict=True)
    return np.mean([wins[alike].mean() if alike.any() else 0.5 for wins, alike in rows])


def reports_chance_when_nothing_overlaps(*groups):
    rows = zip(*_wins_and_matches(*groups), strict=True)
    return np.mean([wins[alike].mean() for wins, alike in rows if alike.any()] or [0.5])


WRONG = {
    "total_persistence": [
        subtracts_every_edge,
        counts_absent_vertices_as_components,
        treats_tiny_weights_as_zero,
    ],
    "expected_euler": [counts_pixels_without_wires, adds_the_chances_of_an_output],
    "count_curve": [uses_the_euler_characteristic, relabels_only_the_outputs_of_the_new_pixel],
    "p_values": [leaves_out_the_ties, leaves_out_the_new_image, assumes_sorted_calibration_scores],
    "stratified_auc": [
        weights_every_pair_equally,
        gives_an_unmatched_attack_one_half,
        reports_chance_when_nothing_overlaps,
    ],
}
