"""The distribution of a sum of independent log-ratios."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.family import ObservedShares
from lpgame.model.quantities import Booleans, Floats

# Rows of a spectrum's weights. The first is a mass, and the second what that mass earns on passing.
PLAYERS, EARNINGS, GOOD, UNMOVED = range(4)

FAR = 1e6  # stands for an infinite log-ratio; no object meets both signs of it
_BLUR_ATOMS = 9
_SAME = 1e-12  # sums this close differ by rounding alone
_WIDEST_BIN = 0.25  # near a log-ratio of 0; further out it grows in proportion


@dataclass(frozen=True, eq=False)
class ScoreDistribution:
    """Atoms at ascending `values`, with one row of `weights` for each population that is followed."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, log_ratio: Floats, *rows: Floats) -> "ScoreDistribution":
        weights = np.array(rows)
        held = weights.any(axis=0)
        return _merged(np.clip(log_ratio[held], -FAR, FAR), weights[:, held])

    @classmethod
    def of_observed(cls, display: ObservedShares, rows: int = 2) -> "ScoreDistribution":
        weights = (display.shown, display.earnings, display.good, display.unmoved)
        return cls.of(display.log_ratio, *weights[:rows])

    @classmethod
    def point(cls, rows: int = 2) -> "ScoreDistribution":
        """No evidence either way."""
        return cls(np.zeros(1), np.array([[1.0], [0.0], [1.0], [1.0]])[:rows])

    def __len__(self) -> int:
        return len(self.values)

    def __add__(self, other: "ScoreDistribution") -> "ScoreDistribution":
        short, long = (self, other) if len(self) <= len(other) else (other, self)
        weights = combine(short.weights[:, :, None], long.weights[:, None, :]).reshape(len(self.weights), -1)
        values = (short.values[:, None] + long.values).ravel()
        return ScoreDistribution(values, weights) if len(short) == 1 else _merged(values, weights)

    @cached_property
    def cumulative(self) -> Floats:
        """Column k holds the weights of the first k atoms."""
        totals = np.zeros((len(self.weights), len(self) + 1))
        np.cumsum(self.weights, axis=1, out=totals[:, 1:])
        return totals

    @property
    def mass(self) -> Floats:
        """Each atom's mean weight over the populations."""
        if len(self.weights) <= GOOD:
            return np.asarray(self.weights[PLAYERS])
        return np.asarray(np.delete(self.weights, EARNINGS, axis=0).mean(axis=0))

    def below(self, limits: Floats) -> Floats:
        """The weights at or below each limit, with the rows on a new leading axis."""
        return self.cumulative.take(self.values.searchsorted(limits, side="right"), axis=1)

    def keep(self, atoms: Booleans) -> "ScoreDistribution":
        return ScoreDistribution(self.values[atoms], self.weights[:, atoms])

    def blurred(self, width: float, lean: float) -> "ScoreDistribution":
        """Each atom spread evenly over `width`, of which the share `lean` lies below it."""
        weights = ScoreDistribution.point(len(self.weights)).weights.repeat(_BLUR_ATOMS, axis=1) / _BLUR_ATOMS
        return self + ScoreDistribution((np.linspace(0, 1, _BLUR_ATOMS) - lean) * width, weights)

    def condensed(self, size: int) -> "ScoreDistribution":
        """About `size` atoms. Light ones merge at their mean; heavy ones, which make ties, stay exact."""
        if len(self) <= size:
            return self
        mass = self.mass
        bins = np.floor(mass.cumsum() * size) + np.floor(np.arcsinh(self.values) / _WIDEST_BIN)
        heavy = mass * size >= 0.5
        starts = np.flatnonzero(np.concatenate([[True], (bins[1:] != bins[:-1]) | heavy[1:] | heavy[:-1]]))
        first = self.values[starts]
        offsets = self.values - np.repeat(first, np.diff(starts, append=len(self)))
        totals = np.maximum(np.add.reduceat(mass, starts), np.finfo(float).tiny)
        values = first + np.add.reduceat(mass * offsets, starts) / totals
        return ScoreDistribution(values, np.add.reduceat(self.weights, starts, axis=1))


def combine(left: Floats, right: Floats) -> Floats:
    """The weights of independent pairs: masses multiply, and the two sides' earnings add up."""
    product = left * right
    if len(product) > EARNINGS:
        product[EARNINGS] = left[EARNINGS] * right[PLAYERS] + left[PLAYERS] * right[EARNINGS]
    return product


def total(start: ScoreDistribution, terms: Iterable[ScoreDistribution], size: int) -> ScoreDistribution:
    """The sum of all, exact while it is small, and condensed to about `size` atoms between terms."""
    for term in terms:
        start, term = _condensed_pair(start, term, size)
        start += term
    return start


def total_with_error(terms: Iterable[ScoreDistribution], size: int) -> tuple[ScoreDistribution, float]:
    """The sum as `total` gives it, and the most by which its condensing can change a player's chance to pass."""
    running, error = ScoreDistribution.point(), 0.0
    for term in terms:
        condensed = _condensed_pair(running, term, size)
        error += _distance(running, condensed[0]) + _distance(term, condensed[1])
        running = condensed[0] + condensed[1]
    return running, error


def _condensed_pair(
    running: ScoreDistribution, term: ScoreDistribution, size: int
) -> tuple[ScoreDistribution, ScoreDistribution]:
    if min(len(running), len(term)) <= 1:
        return running, term
    return running.condensed(size), term.condensed(max(32, size // 5))


def _distance(one: ScoreDistribution, other: ScoreDistribution) -> float:
    """The greatest difference between the players' distribution functions."""
    limits = np.concatenate([one.values, other.values])
    return float(np.abs(one.below(limits) - other.below(limits))[PLAYERS].max(initial=0.0))


def _merged(values: Floats, weights: Floats) -> ScoreDistribution:
    order = values.argsort(kind="stable")
    values, weights = values[order], weights.take(order, axis=1)
    distinct = values[1:] - values[:-1] > _SAME
    if distinct.all():
        return ScoreDistribution(values, weights)
    starts = np.flatnonzero(np.concatenate([[True], distinct]))
    return ScoreDistribution(values[starts], np.add.reduceat(weights, starts, axis=1))
