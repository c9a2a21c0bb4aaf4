"""How much of a population passes: exactly where the support is small, and otherwise between bounds."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import FAR, ScoreDistribution, combine

_GROUP_ATOMS = 130_000
_HEAVY_ATOMS = 30_000
_MAX_LATTICE = 2**23
_NEAR = 1e-7  # no lattice resolves a tie, so objects this close to the cutoff are enumerated instead


def passing(terms: Sequence[ScoreDistribution], cutoff: float, tolerance: float) -> tuple[Floats, Floats]:
    """Lower and upper bounds on the weights of the objects whose terms sum to at most `cutoff`.

    Earnings must be shares of the greatest profit, so that one `tolerance` serves them and the mass.
    """
    finite = [term.keep(np.abs(term.values) < FAR) for term in terms]
    # One level that no bad object shows is enough to pass; one that no good object shows blocks.
    certain = _weight([term.keep(term.values < FAR) for term in terms]) - _weight(finite)
    if not all(finite):
        return certain, certain
    groups = _groups(finite)
    if len(groups) == 2:
        exact = certain + _meet(groups[0], groups[1], cutoff)
        return exact, exact
    lower, upper = _bracket(groups, finite, cutoff, tolerance)
    return certain + lower, certain + np.maximum(lower, upper)


def _weight(terms: Sequence[ScoreDistribution]) -> Floats:
    return reduce(combine, (term.weights.sum(axis=1) for term in terms))


def _groups(terms: Sequence[ScoreDistribution]) -> list[ScoreDistribution]:
    """The terms summed exactly into as few groups as fit in memory, at least two, the largest last."""
    cells = sum(math.log(len(term)) for term in terms)
    groups = [ScoreDistribution.point(len(terms[0].weights))] * max(2, math.ceil(cells / math.log(_GROUP_ATOMS)))
    for term in sorted(terms, key=len, reverse=True):
        groups.sort(key=len)
        if len(groups[0]) * len(term) > 4 * _GROUP_ATOMS:
            groups.append(term)
        else:
            groups[0] += term
    groups.sort(key=len)
    # Where equal values merged, the groups came out smaller than planned.
    while len(groups) > 2 and len(groups[0]) * len(groups[1]) <= _GROUP_ATOMS:
        groups = sorted([groups[0] + groups[1], *groups[2:]], key=len)
    return groups


def _meet(left: ScoreDistribution, right: ScoreDistribution, cutoff: float) -> Floats:
    return np.asarray(combine(left.weights, right.below(cutoff - left.values)).sum(axis=1))


def _bracket(
    groups: list[ScoreDistribution], terms: Sequence[ScoreDistribution], cutoff: float, tolerance: float
) -> tuple[Floats, Floats]:
    """Round all groups but the last down to a lattice, and refine it until few objects are in doubt."""
    negligible = tolerance / (100 * len(groups))
    *rounded, last = _trimmed(groups, cutoff, negligible)
    step, near, passes = 40 * tolerance, np.zeros((2, len(last.weights))), 0
    while True:
        lattice = _on_lattice(rounded, step, negligible)
        lower = _meet(last, lattice, cutoff - _NEAR - step * len(rounded))
        upper = _meet(last, lattice, cutoff + _NEAR) + 4 * len(groups) * negligible
        passes += 1
        if passes == 2 and (upper - lower).max() > tolerance:
            near = _near_ties(terms, cutoff)
        lower, upper = lower + near[0], upper - near[1]
        width = float((upper - lower).max())
        if width <= tolerance or (passes > 1 and 2 * len(lattice) > _MAX_LATTICE) or step < _NEAR:
            return lower, upper
        step *= max(min(0.8 * tolerance / width, 0.7), 1 / 150, min(len(lattice) / _MAX_LATTICE, 0.7))


def _core(spectrum: ScoreDistribution, negligible: float) -> ScoreDistribution:
    """The spectrum without its two tails of at most `negligible` mass each."""
    mass = spectrum.mass
    held = (mass.cumsum() > negligible) & (mass[::-1].cumsum()[::-1] > negligible)
    held[mass.argmax()] = True
    return spectrum.keep(held)


def _trimmed(groups: list[ScoreDistribution], cutoff: float, negligible: float) -> list[ScoreDistribution]:
    """Shorten the lattice: drop the tails, and pull in values that decide an object whatever the rest."""
    cores = [_core(group, negligible) for group in groups]
    for index, core in enumerate(cores):
        rest = cores[:index] + cores[index + 1 :]
        passes = cutoff - sum(other.values[-1] for other in rest) - 1
        fails = cutoff - sum(other.values[0] for other in rest) + 1
        cores[index] = ScoreDistribution(np.clip(core.values, passes, fails), core.weights)
    return cores


def _on_lattice(groups: list[ScoreDistribution], step: float, negligible: float) -> ScoreDistribution:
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
        half = halves[index % 2] + _heaviest(term, 64)
        halves[index % 2] = _heaviest(half, _HEAVY_ATOMS)
    totals = [_meet(halves[0], halves[1], limit) for limit in (cutoff - _NEAR, cutoff, cutoff + _NEAR)]
    return np.diff(totals, axis=0)


def _heaviest(spectrum: ScoreDistribution, count: int) -> ScoreDistribution:
    held = np.zeros(len(spectrum), dtype=bool)
    held[np.argsort(-spectrum.mass)[:count]] = True
    return spectrum.keep(held)
