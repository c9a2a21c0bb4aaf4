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
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import INFINITE_LOG_RATIO, ScoreDistribution, combine
from lpgame.runtime.deadline import Deadline

_log = logging.getLogger(__name__)

_GROUP_ATOMS = 130_000  # the planned size of a group: larger ones make more games exact, and are slower to sort
_GROUP_OVERSHOOT = 4  # a group may outgrow the plan by this factor, since terms do not divide evenly
_ALL_ATOMS = 1_100_000  # where the groups would hold more together, they are planned smaller
_MAX_LATTICE = 2**23  # cells; it limits memory, at 64 MB a row
# Under a time limit the lattice is sized to the time left. Its work is about its cells times the root of the groups.
_WORK_PER_SECOND = 1_000_000
_LEAST_WORK = 200_000  # is done even when the time is up, as a coarser bracket would say little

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
_FEW_TERMS = 20  # with no more, the enumeration is quick enough to be done even when the time is up
_SECONDS_PER_TERM = 0.05  # about what it takes


class _Lattice(NamedTuple):
    """Weights on evenly spaced scores, of which the first is `origin`."""

    origin: float
    weights: Floats


def passing(
    terms: Sequence[ScoreDistribution], cutoff: float, tolerance: float, deadline: Deadline
) -> tuple[Floats, Floats]:
    """Lower and upper bounds on the weights of the objects whose terms sum to at most `cutoff`.

    Near the deadline they may be left further apart than `tolerance`.
    """
    finite = [term.keep(np.abs(term.values) < INFINITE_LOG_RATIO) for term in terms]
    # One level that no bad object shows is enough to pass; one that no good object shows blocks.
    certain = _weight([term.keep(term.values < INFINITE_LOG_RATIO) for term in terms]) - _weight(finite)
    if any(len(term) == 0 for term in finite):
        return certain, certain
    groups = _groups(finite)
    if len(groups) == 2:
        exact = certain + _meet(groups[0], groups[1], cutoff)
        return exact, exact
    lower, upper = _bracket(groups, finite, cutoff, tolerance, deadline)
    return certain + lower, certain + np.maximum(lower, upper)


def _weight(terms: Sequence[ScoreDistribution]) -> Floats:
    """The weights of all objects that the terms hold, whatever their score."""
    return reduce(combine, (term.weights.sum(axis=1) for term in terms))


def _groups(terms: Sequence[ScoreDistribution]) -> list[ScoreDistribution]:
    """The terms summed exactly into as few groups as fit in memory, at least two, the largest last."""
    log_combinations = sum(math.log(len(term)) for term in terms)
    atoms = _GROUP_ATOMS
    while atoms * log_combinations / math.log(atoms) > _ALL_ATOMS:
        atoms //= 2
    planned = max(2, math.ceil(log_combinations / math.log(atoms)))
    groups = [ScoreDistribution.point(len(terms[0].weights))] * planned
    for term in sorted(terms, key=len, reverse=True):
        groups.sort(key=len)
        if len(groups[0]) > 1 and len(groups[0]) * len(term) > _GROUP_OVERSHOOT * atoms:
            groups.append(term)
        else:
            groups[0] += term
    groups.sort(key=len)
    # Where equal values merged, the groups came out smaller than planned.
    while len(groups) > 2 and len(groups[0]) * len(groups[1]) <= atoms:
        groups = sorted([groups[0] + groups[1], *groups[2:]], key=len)
    return groups


def _meet(left: ScoreDistribution, right: ScoreDistribution, cutoff: float) -> Floats:
    """The weights of the pairs of atoms, one from each side, that sum to at most `cutoff`."""
    return np.asarray(combine(left.weights, right.below(cutoff - left.values)).sum(axis=1))


def _bracket(
    groups: list[ScoreDistribution],
    terms: Sequence[ScoreDistribution],
    cutoff: float,
    tolerance: float,
    deadline: Deadline,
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
        work = max(_LEAST_WORK, deadline.remaining * _WORK_PER_SECOND)
        most_cells = min(_MAX_LATTICE, work / math.sqrt(len(groups)))
        # If refining fell short, the doubt may be a tie.
        if rounds == 2 and (upper - lower).max() > tolerance and _has_time_for_ties(len(terms), deadline):
            just_passing, just_failing = _near_ties(terms, cutoff)
        lower = lower + just_passing
        upper = upper - just_failing
        width = float((upper - lower).max())
        _log.debug("A lattice of %d cells brackets the passing weight within %.3g", len(lattice), width)
        lattice_is_full = rounds > 1 and 2 * len(lattice) > _MAX_LATTICE
        if width <= tolerance or lattice_is_full or step < _NEAR:
            return lower, upper
        if most_cells < _MAX_LATTICE and 2 * len(lattice) > most_cells:
            deadline.was_hit = True
            return lower, upper
        step *= _step_factor(width, tolerance, fullness=len(lattice) / most_cells)


def _has_time_for_ties(terms: int, deadline: Deadline) -> bool:
    return terms <= _FEW_TERMS or deadline.remaining > terms * _SECONDS_PER_TERM


def _step_factor(width: float, tolerance: float, fullness: float) -> float:
    """The factor on the lattice's step for the next round. The bracket's width is about proportional to the step."""
    wanted = _AIMED_WIDTH * tolerance / width
    return min(max(wanted, fullness, _SHARPEST_SHRINK), _MILDEST_SHRINK)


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
    least = np.array([core.values[0] for core in cores])
    greatest = np.array([core.values[-1] for core in cores])
    for index, core in enumerate(cores):
        surely_passes = cutoff - (greatest.sum() - greatest[index]) - 1
        surely_fails = cutoff - (least.sum() - least[index]) + 1
        values = np.clip(core.values, surely_passes, surely_fails)
        cores[index] = ScoreDistribution(values, core.weights)
        least[index], greatest[index] = values[0], values[-1]
    return cores


def _on_lattice(groups: list[ScoreDistribution], step: float, negligible: float) -> ScoreDistribution:
    """The sum of the groups, each rounded down to cells of width `step`. Negligible tails are dropped on the way."""
    origin, weights = _lattice_sum(groups, step, negligible)
    return ScoreDistribution(origin + step * np.arange(weights.shape[1]), weights)


def _lattice_sum(groups: list[ScoreDistribution], step: float, negligible: float) -> _Lattice:
    """Sum the groups by halves, so that few of the convolutions are long. Each drops two tails."""
    if len(groups) == 1:
        (group,) = groups
        cells = ((group.values - group.values[0]) / step).astype(np.intp)
        return _Lattice(group.values[0], np.array([np.bincount(cells, row) for row in group.weights]))
    middle = len(groups) // 2
    left, right = _lattice_sum(groups[:middle], step, negligible), _lattice_sum(groups[middle:], step, negligible)
    weights = _convolve(left.weights, right.weights)
    mass = weights[0].cumsum()
    first, last = mass.searchsorted([negligible, mass[-1] - negligible])
    first = min(first, len(mass) - 1)
    return _Lattice(left.origin + right.origin + step * first, weights[:, first : max(first, last) + 1])


def _convolve(left: Floats, right: Floats) -> Floats:
    """The weights of the sum of two independent scores on one lattice, by FFT."""
    from scipy import fft  # slow to import, and only large games get here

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
