"""How much of a population passes: exactly where the scores take few values, and otherwise between bounds.

The task is the weight of the objects with `X1 + ... + Xn <= cutoff`, for independent, discrete scores Xi.

1. The terms are summed exactly into a few groups.
2. Two groups A and B meet in the middle: the answer is the sum over a of `P(A = a) * P(B <= cutoff - a)`.
3. With more groups, all but the last are rounded down to a lattice and convolved by FFT. Rounding k groups lowers
   a sum by less than `k * step`. So an object surely passes if its rounded sum is at most `cutoff - k * step`, and
   surely fails if that is above `cutoff`. The step shrinks until little weight lies in between.

Earnings here are shares of the greatest profit, so that one tolerance serves them and the mass.
"""

import logging
import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import INFINITE_LOG_RATIO, ScoreDistribution, combine

_log = logging.getLogger(__name__)

_GROUP_ATOMS = 130_000  # the planned size of a group: larger ones make more games exact, and are slower to sort
_GROUP_OVERSHOOT = 4  # a group may outgrow the plan by this factor, since terms do not divide evenly
_MAX_LATTICE = 2**23  # cells; it limits memory, at 64 MB a row

_TAIL_DIVISOR = 100  # the tails that are dropped hold about 1 / this of the tolerance, and so hardly widen the bracket
_TAILS_PER_GROUP = 4  # a group loses both tails when it is trimmed, and both again on the lattice

_FIRST_STEP = 40  # times the tolerance: a coarse, cheap lattice, whose bracket tells how fine the next must be
_AIMED_WIDTH = 0.8  # of the tolerance: aiming a little under it saves another round
_MILDEST_SHRINK = 0.7  # the step shrinks at least so much in a round, so that the rounds are few
_SHARPEST_SHRINK = 1 / 150  # and at most so much, as a coarse bracket is a rough guide

_NEAR = 1e-7  # no lattice resolves a tie, so objects this close to the cutoff are enumerated instead
# That enumeration follows only the heaviest atoms. More of them find more ties, and take longer.
_HEAVY_TERM_ATOMS = 64
_HEAVY_SUM_ATOMS = 30_000


def passing(terms: Sequence[ScoreDistribution], cutoff: float, tolerance: float) -> tuple[Floats, Floats]:
    """Lower and upper bounds on the weights of the objects whose terms sum to at most `cutoff`."""
    finite = [term.keep(np.abs(term.values) < INFINITE_LOG_RATIO) for term in terms]
    # One level that no bad object shows is enough to pass; one that no good object shows blocks.
    certain = _weight([term.keep(term.values < INFINITE_LOG_RATIO) for term in terms]) - _weight(finite)
    if any(len(term) == 0 for term in finite):
        return certain, certain
    groups = _groups(finite)
    if len(groups) == 2:
        exact = certain + _meet(groups[0], groups[1], cutoff)
        return exact, exact
    lower, upper = _bracket(groups, finite, cutoff, tolerance)
    return certain + lower, certain + np.maximum(lower, upper)


def _weight(terms: Sequence[ScoreDistribution]) -> Floats:
    """The weights of all objects that the terms hold, whatever their score."""
    return reduce(combine, (term.weights.sum(axis=1) for term in terms))


def _groups(terms: Sequence[ScoreDistribution]) -> list[ScoreDistribution]:
    """The terms summed exactly into as few groups as fit in memory, at least two, the largest last."""
    log_combinations = sum(math.log(len(term)) for term in terms)
    planned = max(2, math.ceil(log_combinations / math.log(_GROUP_ATOMS)))
    groups = [ScoreDistribution.point(len(terms[0].weights))] * planned
    for term in sorted(terms, key=len, reverse=True):
        groups.sort(key=len)
        if len(groups[0]) * len(term) > _GROUP_OVERSHOOT * _GROUP_ATOMS:
            groups.append(term)
        else:
            groups[0] += term
    groups.sort(key=len)
    # Where equal values merged, the groups came out smaller than planned.
    while len(groups) > 2 and len(groups[0]) * len(groups[1]) <= _GROUP_ATOMS:
        groups = sorted([groups[0] + groups[1], *groups[2:]], key=len)
    return groups


def _meet(left: ScoreDistribution, right: ScoreDistribution, cutoff: float) -> Floats:
    """The weights of the pairs of atoms, one from each side, that sum to at most `cutoff`."""
    return np.asarray(combine(left.weights, right.below(cutoff - left.values)).sum(axis=1))


def _bracket(
    groups: list[ScoreDistribution], terms: Sequence[ScoreDistribution], cutoff: float, tolerance: float
) -> tuple[Floats, Floats]:
    """Round all groups but the last down to a lattice, and refine it until few objects are in doubt."""
    negligible = tolerance / (_TAIL_DIVISOR * len(groups))
    dropped = _TAILS_PER_GROUP * len(groups) * negligible
    *rounded, last = _trimmed(groups, cutoff, negligible)
    step = _FIRST_STEP * tolerance
    just_passing = just_failing = np.zeros(len(last.weights))
    rounds = 0
    while True:
        rounds += 1
        lattice = _on_lattice(rounded, step, negligible)
        lower = _meet(last, lattice, cutoff - _NEAR - step * len(rounded))
        upper = _meet(last, lattice, cutoff + _NEAR) + dropped
        if rounds == 2 and (upper - lower).max() > tolerance:  # refining fell short, so the doubt may be a tie
            just_passing, just_failing = _near_ties(terms, cutoff)
        lower = lower + just_passing
        upper = upper - just_failing
        width = float((upper - lower).max())
        _log.debug("A lattice of %d cells brackets the passing weight within %.3g", len(lattice), width)
        lattice_is_full = rounds > 1 and 2 * len(lattice) > _MAX_LATTICE
        if width <= tolerance or lattice_is_full or step < _NEAR:
            return lower, upper
        step *= _step_factor(width, tolerance, len(lattice))


def _step_factor(width: float, tolerance: float, cells: int) -> float:
    """The factor on the lattice's step for the next round. The bracket's width is about proportional to the step."""
    wanted = _AIMED_WIDTH * tolerance / width
    fits_in_memory = cells / _MAX_LATTICE
    return min(max(wanted, fits_in_memory, _SHARPEST_SHRINK), _MILDEST_SHRINK)


def _core(scores: ScoreDistribution, negligible: float) -> ScoreDistribution:
    """The distribution without its two tails of at most `negligible` mass each."""
    mass = scores.mass
    mass_up_to = mass.cumsum()
    mass_from = mass[::-1].cumsum()[::-1]
    held = (mass_up_to > negligible) & (mass_from > negligible)
    held[mass.argmax()] = True  # never leave it empty
    return scores.keep(held)


def _trimmed(groups: list[ScoreDistribution], cutoff: float, negligible: float) -> list[ScoreDistribution]:
    """Shorten the lattice: drop the tails, and pull in values that decide an object whatever the rest."""
    cores = [_core(group, negligible) for group in groups]
    for index, core in enumerate(cores):
        rest = cores[:index] + cores[index + 1 :]
        surely_passes = cutoff - sum(other.values[-1] for other in rest) - 1
        surely_fails = cutoff - sum(other.values[0] for other in rest) + 1
        cores[index] = ScoreDistribution(np.clip(core.values, surely_passes, surely_fails), core.weights)
    return cores


def _on_lattice(groups: list[ScoreDistribution], step: float, negligible: float) -> ScoreDistribution:
    """The sum of the groups, each rounded down to cells of width `step`. Negligible tails are dropped on the way."""
    origin, running = 0.0, ScoreDistribution.point(len(groups[0].weights)).weights
    for group in groups:
        cells = ((group.values - group.values[0]) / step).astype(np.intp)
        running = _convolve(running, np.array([np.bincount(cells, row) for row in group.weights]))
        values = origin + group.values[0] + step * np.arange(running.shape[1])
        mass = running[0].cumsum()
        first, last = mass.searchsorted([negligible, mass[-1] - negligible])
        held = slice(min(first, len(mass) - 1), max(first, last) + 1)
        values, running = values[held], running[:, held]
        origin = values[0]
    return ScoreDistribution(values, running)


def _convolve(left: Floats, right: Floats) -> Floats:
    """The weights of the sum of two independent scores on one lattice, by FFT."""
    from scipy import fft  # slow to import, and only large games get here

    if left.shape[1] == 1:
        return combine(left, right)
    length = left.shape[1] + right.shape[1] - 1
    padded = fft.next_fast_len(length, real=True)
    product = combine(fft.rfft(left, padded), fft.rfft(right, padded))  # type: ignore[arg-type]
    return np.asarray(np.maximum(fft.irfft(product, padded)[:, :length], 0.0))


def _near_ties(terms: Sequence[ScoreDistribution], cutoff: float) -> Floats:
    """The weights just under and just over the cutoff, among the heaviest atoms."""
    halves = [ScoreDistribution.point(len(terms[0].weights))] * 2
    for index, term in enumerate(terms):
        half = halves[index % 2] + _heaviest(term, _HEAVY_TERM_ATOMS)
        halves[index % 2] = _heaviest(half, _HEAVY_SUM_ATOMS)
    totals = [_meet(halves[0], halves[1], limit) for limit in (cutoff - _NEAR, cutoff, cutoff + _NEAR)]
    return np.diff(totals, axis=0)


def _heaviest(scores: ScoreDistribution, count: int) -> ScoreDistribution:
    """The distribution with only its `count` atoms of greatest mass."""
    held = np.zeros(len(scores), dtype=bool)
    held[np.argsort(-scores.mass)[:count]] = True
    return scores.keep(held)
