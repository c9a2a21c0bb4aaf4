"""What each level of an attribute is worth at any shown share, and the shares that are worth trying. Compiled.

A level's worth drops each time that its likelihood ratio rises past a step of the others' score distribution, and it
is linear between the steps. So the shares worth trying are the corners of that staircase. Only some are picked.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lpgame.game.search.objectives import GREATEST_LOG_RATIO
from lpgame.game.search.sums import ascending_order, mass_of, merged_atoms
from lpgame.model.quantities import Floats, Integers
from lpgame.model.score_distribution import EARNINGS, GOOD, INFINITE_LOG_RATIO, PLAYERS, UNMOVED
from lpgame.model.stakes import TIE
from lpgame.runtime.compiled import compiled

# Which steps become corners. Each further one makes a response more exact, and its program larger.
_QUANTILES = 16  # so many chances to pass cover the whole staircase evenly
_NEARBY_CHANCES = (-0.03, -0.01, 0.0, 0.01, 0.03)  # around a level's present chance, for small corrections
_HEAVY_MASS = 0.01  # a step this high matters enough to be met exactly
_MAX_HEAVY_STEPS = 10  # only the highest of those are taken
_PLAIN_SHARES = 4  # nobody, everybody, the level's own bad share, and what it shows at present

_PAST_A_STEP = 1e-6  # a log-ratio well beyond the slack of a tie, so that the level falls off the step
_QUANTILE_ROUNDING = 1e-9  # a sum of masses that is this far under a chance has reached it
_SAME_CORNER = 1e-13  # corners this close would be the same column of the program
_SINGLY: Any = np.intp(1)  # a run of one atom; for a plain 1, numba would compile the sort a second time


class Levels(NamedTuple):
    """One attribute under an objective. With F[row] the others' weight that passes beside level j at the share y,

    worth_j(y) = sum over the rows of (slopes[row, j] * y + intercepts[row, j]) * F[row]
    """

    good: Floats
    bad: Floats
    parts: Floats  # of the profit, in money
    slopes: Floats
    intercepts: Floats
    strategic_share: float
    log_cutoff: float


@compiled
def _count_up_to(ascending: Floats, limit: float) -> int:
    """Return how many of the values are at most `limit`, by a binary search."""
    below, span = 0, len(ascending)
    while span > 1:
        half = span // 2
        below += half * (ascending[below + half - 1] <= limit)
        span -= half
    return int(below + (ascending[below] <= limit))


@compiled
def _log_ratio(shown: float, good: float, bad: float, strategic_share: float) -> float:
    seen = strategic_share * shown + (1 - strategic_share) * bad
    if seen <= 0:
        return -INFINITE_LOG_RATIO
    if good <= 0:
        return INFINITE_LOG_RATIO
    return min(math.log(seen / good), INFINITE_LOG_RATIO)


@compiled
def running_totals(weights: Floats) -> Floats:
    """Return the rows in which column k holds the weights of the first k atoms."""
    totals = np.zeros((len(weights), weights.shape[1] + 1))
    for row in range(len(weights)):
        total = 0.0
        for atom in range(weights.shape[1]):
            total += weights[row, atom]
            totals[row, atom + 1] = total
    return totals


@compiled
def total_worth(levels: Levels, shown: Floats, scores: Floats, totals: Floats) -> float:
    """Return the worth of all levels at these shares. `scores` and their running `totals` are the others'."""
    good, bad, _, slopes, intercepts, strategic_share, log_cutoff = levels
    worth = 0.0
    for level in range(len(shown)):
        passed = _count_up_to(scores, log_cutoff - _log_ratio(shown[level], good[level], bad[level], strategic_share))
        for row in range(len(totals)):
            worth += (slopes[row, level] * shown[level] + intercepts[row, level]) * totals[row, passed]
    return worth


@compiled
def own_scores(levels: Levels, shown: Floats) -> tuple[Floats, Floats]:
    """Return the values and weights of the attribute's own score, where passing objects earn their whole part."""
    good, bad, parts, slopes, _, strategic_share, _ = levels
    follows_all = len(slopes) > GOOD
    held = np.empty(len(shown), np.intp)
    count = 0
    for level in range(len(shown)):
        if shown[level] > 0 or (follows_all and good[level] + bad[level] > 0):
            held[count] = level
            count += 1

    values, weights = np.empty(count), np.empty((len(slopes), count))
    for atom in range(count):
        level = held[atom]
        values[atom] = _log_ratio(shown[level], good[level], bad[level], strategic_share)
        weights[PLAYERS, atom] = shown[level]
        weights[EARNINGS, atom] = shown[level] * parts[level]
        if follows_all:
            weights[GOOD, atom] = good[level]
            weights[UNMOVED, atom] = bad[level]
    return merged_atoms(values, weights, _SINGLY)


@compiled
def corners_of(
    levels: Levels, present: Floats, scores: Floats, weights: Floats, totals: Floats
) -> tuple[Integers, Floats, Floats, Floats]:
    """Return the position at which each level's corners start, and each corner's share, worth and chance to pass.

    `present` holds the shares that the levels show now. The other arrays are of the other attributes' score.
    """
    good, bad, _, slopes, intercepts, strategic_share, log_cutoff = levels
    mass = mass_of(weights)
    mass_up_to = np.empty(len(mass))
    mass_so_far = 0.0
    for step in range(len(mass)):
        mass_so_far += mass[step]
        mass_up_to[step] = mass_so_far
    main_ratios = _main_ratios(scores, mass, mass_up_to, log_cutoff)

    on_steps = len(main_ratios) + len(_NEARBY_CHANCES)
    shares = np.empty(on_steps + _PLAIN_SHARES)
    room = len(good) * len(shares)
    starts = np.zeros(len(good) + 1, np.intp)
    shown, worth, chance = np.empty(room), np.zeros(room), np.empty(room)
    count = 0
    for level in range(len(good)):
        passed = _count_up_to(scores, log_cutoff - _log_ratio(present[level], good[level], bad[level], strategic_share))
        present_chance = mass_up_to[passed - 1] if passed else 0.0
        for place in range(on_steps):
            if place < len(main_ratios):
                ratio = main_ratios[place]
            else:
                step = _step_reaching(mass_up_to, present_chance - _NEARBY_CHANCES[place - len(main_ratios)])
                ratio = _ratio_beside(scores[step], log_cutoff)
            share = (ratio * good[level] - (1 - strategic_share) * bad[level]) / strategic_share
            shares[place] = min(max(share, 0.0), 1.0)
        for place, share in enumerate((0.0, bad[level], present[level], 1.0)):
            shares[on_steps + place] = share
        _sort_few(shares)

        previous = -1.0
        for share in shares:
            if share - previous > _SAME_CORNER:
                passed = _count_up_to(scores, log_cutoff - _log_ratio(share, good[level], bad[level], strategic_share))
                for row in range(len(totals)):
                    worth[count] += (slopes[row, level] * share + intercepts[row, level]) * totals[row, passed]
                shown[count] = previous = share
                chance[count] = totals[PLAYERS, passed]
                count += 1
        starts[level + 1] = count
    return starts, shown[:count], worth[:count], chance[:count]


@compiled
def _main_ratios(scores: Floats, mass: Floats, mass_up_to: Floats, log_cutoff: float) -> Floats:
    """Return the ratios that every level tries, ascending: mimicry, the main steps, and just past the heavy ones."""
    heavy, lightness = np.empty(len(mass), np.intp), np.empty(len(mass))
    heavy_count = 0
    for step in range(len(mass)):
        if mass[step] >= _HEAVY_MASS:
            heavy[heavy_count], lightness[heavy_count] = step, -mass[step]
            heavy_count += 1
    heaviest = ascending_order(lightness[:heavy_count], _SINGLY)[:_MAX_HEAVY_STEPS]

    ratios = np.empty(_QUANTILES + 2 + 2 * len(heaviest))
    for quantile in range(_QUANTILES + 1):
        ratios[quantile] = _ratio_beside(scores[_step_reaching(mass_up_to, quantile / _QUANTILES)], log_cutoff)
    ratios[_QUANTILES + 1] = 1.0
    for rank in range(len(heaviest)):
        on_step = _ratio_beside(scores[heavy[heaviest[rank]]], log_cutoff)
        ratios[_QUANTILES + 2 + 2 * rank] = on_step
        ratios[_QUANTILES + 3 + 2 * rank] = on_step * (1 + _PAST_A_STEP)
    _sort_few(ratios)
    return ratios


@compiled
def _step_reaching(mass_up_to: Floats, chance: float) -> int:
    """Return the first step at which the chance to pass reaches `chance`, or else the last."""
    return min(_count_up_to(mass_up_to, chance - _QUANTILE_ROUNDING), len(mass_up_to) - 1)


@compiled
def _ratio_beside(score: float, log_cutoff: float) -> float:
    """Return the greatest likelihood ratio that passes together with `score`, leaving the slack of a tie unused."""
    return math.exp(log_cutoff - TIE + min(-score, GREATEST_LOG_RATIO))


@compiled
def _sort_few(values: Floats) -> None:
    """Sort in place by insertion, which is quickest for a few values that are nearly in order."""
    for end in range(1, len(values)):
        value, place = values[end], end
        while place > 0 and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
