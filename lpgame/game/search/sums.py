"""Sums of score distributions, compiled, since a search makes thousands of small ones.

They give what `model.score_distribution.sum_of_scores` gives, which explains them and needs no compiler.
A distribution is passed as its ascending `values` and its rows of `weights`.
"""

import math
from collections.abc import Iterable

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.model.score_distribution import (
    EARNINGS,
    GOOD,
    HEAVY_SHARE,
    PLAYERS,
    SAME_SCORE,
    UNMOVED,
    WIDEST_BIN,
    ScoreDistribution,
    term_size,
)
from lpgame.runtime.compiled import compiled


def quick_sum(start: ScoreDistribution, terms: Iterable[ScoreDistribution], size: int) -> ScoreDistribution:
    """Return the sum of `start` and `terms`, condensed to about `size` atoms between terms."""
    values, weights = start.values, start.weights
    atoms_of_term = term_size(size)
    for term in terms:
        if len(values) > 1 and len(term.values) > 1:
            values, weights = _condensed(values, weights, size)
        term_values, term_weights = term.values, term.weights
        if len(values) > 1 and len(term_values) > atoms_of_term:
            term_values, term_weights = _condensed(term_values, term_weights, atoms_of_term)
        values, weights = _convolved(values, weights, term_values, term_weights)
    return ScoreDistribution(values, weights)


@compiled
def mass_of(weights: Floats) -> Floats:
    """Return each atom's mean weight over the populations."""
    mass = np.empty(weights.shape[1])
    for atom in range(len(mass)):
        mass[atom] = weights[PLAYERS, atom]
        if len(weights) > GOOD:
            mass[atom] = (mass[atom] + weights[GOOD, atom] + weights[UNMOVED, atom]) / 3
    return mass


@compiled
def ascending_order(values: Floats, run: int) -> Integers:
    """Return the positions that sort `values`, by a merge sort. Each `run` of them in a row must ascend already."""
    count = len(values)
    order, merged = np.empty(count, np.intp), np.empty(count, np.intp)
    for position in range(count):
        order[position] = position
    while run < count:
        for start in range(0, count, 2 * run):
            middle, end = min(start + run, count), min(start + 2 * run, count)
            left, right = start, middle
            while left < middle and right < end:
                # Written without a branch, which the processor would guess wrong half of the time.
                from_left, from_right = order[left], order[right]
                takes_right = values[from_right] < values[from_left]
                merged[left + right - middle] = from_right if takes_right else from_left
                right += takes_right
                left += 1 - takes_right
            for rest in range(left, middle):
                merged[rest + end - middle] = order[rest]
            for rest in range(right, end):
                merged[rest] = order[rest]
        order, merged = merged, order
        run *= 2
    return order


@compiled
def merged_atoms(values: Floats, weights: Floats, run: int) -> tuple[Floats, Floats]:
    """Sort atoms that ascend in runs of `run`, and merge those that are equal but for rounding."""
    kept = np.empty(len(values))
    places = np.empty(len(values), np.intp)
    count, previous = 0, -math.inf
    for atom in ascending_order(values, run):
        if values[atom] - previous > SAME_SCORE:
            kept[count] = values[atom]
            count += 1
        previous = values[atom]
        places[atom] = count - 1
    kept = kept[:count]
    # numba first takes `count` for the constant 0, and would compile `_pooled` for that too.
    return kept, _pooled(weights, places, len(kept))


@compiled
def _pooled(weights: Floats, places: Integers, count: int) -> Floats:
    """Return the weights of `count` new atoms, when each old one is added to that at its place."""
    pooled = np.zeros((len(weights), count))
    for row in range(len(weights)):
        for atom in range(len(places)):
            pooled[row, places[atom]] += weights[row, atom]
    return pooled


@compiled
def _convolved(values: Floats, weights: Floats, term_values: Floats, term_weights: Floats) -> tuple[Floats, Floats]:
    """Return the distribution of the sum of two independent scores."""
    run = len(values)
    sums = np.empty(run * len(term_values))
    products = np.empty((len(weights), len(sums)))
    for term_atom in range(len(term_values)):
        first = term_atom * run
        for atom in range(run):
            sums[first + atom] = values[atom] + term_values[term_atom]
        for row in range(len(weights)):
            for atom in range(run):
                products[row, first + atom] = weights[row, atom] * term_weights[row, term_atom]
        for atom in range(run):
            earned_before = weights[EARNINGS, atom] * term_weights[PLAYERS, term_atom]
            earned_in_term = weights[PLAYERS, atom] * term_weights[EARNINGS, term_atom]
            products[EARNINGS, first + atom] = earned_before + earned_in_term
    return merged_atoms(sums, products, run)


@compiled
def _condensed(values: Floats, weights: Floats, size: int) -> tuple[Floats, Floats]:
    """Return about `size` atoms. Light ones merge at their mean; heavy ones, which make ties, stay exact."""
    if len(values) <= size:
        return values, weights
    mass = mass_of(weights)
    places = np.empty(len(values), np.intp)
    means, totals, offsets = np.empty(len(values)), np.zeros(len(values)), np.zeros(len(values))
    count, mass_so_far, quantile, widest_end, was_heavy = 0, 0.0, -1, -math.inf, False
    for atom in range(len(values)):
        mass_so_far += mass[atom]
        is_heavy = mass[atom] * size >= HEAVY_SHARE
        is_too_wide = values[atom] >= widest_end
        if is_too_wide:
            widest_end = math.sinh((math.floor(math.asinh(values[atom]) / WIDEST_BIN) + 1) * WIDEST_BIN)
        if is_heavy or was_heavy or is_too_wide or int(mass_so_far * size) != quantile:
            means[count] = values[atom]
            count += 1
        quantile, was_heavy = int(mass_so_far * size), is_heavy
        # Means are taken of offsets from each bin's first atom, so that a lone atom keeps its value exactly.
        places[atom] = count - 1
        totals[count - 1] += mass[atom]
        offsets[count - 1] += mass[atom] * (values[atom] - means[count - 1])
    for place in range(count):
        if totals[place] > 0:
            means[place] += offsets[place] / totals[place]
    means = means[:count]
    return means, _pooled(weights, places, len(means))
