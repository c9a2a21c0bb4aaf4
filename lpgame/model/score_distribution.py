"""The distribution of the classifier's score, which is a sum of independent log-ratios.

A distribution is a list of atoms: scores, each with a weight in every population that is followed. The attributes
are independent, so the distribution of a sum is the convolution of its terms: every pair of atoms gives an atom
at the sum of their scores, with the product of their masses.

Earnings are carried along as mass times mean earnings. An object's earnings add up over its attributes, so a pair
of atoms with masses m1, m2 and earnings e1, e2 has the earnings `e1 * m2 + m1 * e2`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.family import ObservedShares
from lpgame.model.quantities import Booleans, Floats

# The rows of a distribution's weights. One that follows fewer populations has only the first rows.
PLAYERS = 0  # the mass of the bad objects that play
EARNINGS = 1  # what that mass earns on passing
GOOD = 2  # the mass of the good objects
UNMOVED = 3  # the mass of the bad objects that do not play

INFINITE_LOG_RATIO = 1e6  # stands for an infinite log-ratio; no object meets both signs of it
SAME_SCORE = 1e-12  # sums this close differ by rounding alone


# Condensing to a given size:
WIDEST_BIN = 0.25  # keeps sparse tails apart. It holds near a log-ratio of 0, and grows in proportion further out
HEAVY_SHARE = 0.5  # an atom with this share of a bin's mass stays exact, as a tie on it would matter
_TERM_SIZE_DIVISOR = 5  # a term gets so many times fewer atoms than the running sum, as a sum costs their product
_FEWEST_TERM_ATOMS = 32  # but no fewer than these, so that an attribute of few levels stays exact


@dataclass(frozen=True, eq=False)
class ScoreDistribution:
    """Atoms at ascending `values`, with one row of `weights` for each population that is followed."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, log_ratio: Floats, *rows: Floats) -> "ScoreDistribution":
        """One attribute's distribution, from its levels' log-ratios and weights. Levels without weight are left out."""
        weights = np.array(rows)
        held = weights.any(axis=0)
        return _merged(np.clip(log_ratio[held], -INFINITE_LOG_RATIO, INFINITE_LOG_RATIO), weights[:, held])

    @classmethod
    def of_observed(cls, observed: ObservedShares, rows: int = 2) -> "ScoreDistribution":
        """One attribute's distribution, with the first `rows` of PLAYERS, EARNINGS, GOOD and UNMOVED."""
        weights = (observed.shown, observed.earnings, observed.good, observed.unmoved)
        return cls.of(observed.log_ratio, *weights[:rows])

    @classmethod
    def point(cls, rows: int = 2) -> "ScoreDistribution":
        """The sum of no terms: all mass at a score of 0, with no earnings."""
        return cls(np.zeros(1), np.array([[1.0], [0.0], [1.0], [1.0]])[:rows])

    def __len__(self) -> int:
        return len(self.values)

    def __add__(self, other: "ScoreDistribution") -> "ScoreDistribution":
        """The distribution of the sum of two independent scores."""
        short, long = (self, other) if len(self) <= len(other) else (other, self)
        weights = combine(short.weights[:, :, None], long.weights[:, None, :]).reshape(len(self.weights), -1)
        values = (short.values[:, None] + long.values).ravel()
        if len(short) == 1:  # a shift keeps the atoms in order
            return ScoreDistribution(values, weights)
        return _merged(values, weights)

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
        """The distribution with only the atoms that are marked True."""
        return ScoreDistribution(self.values[atoms], self.weights[:, atoms])

    def condensed(self, size: int) -> "ScoreDistribution":
        """About `size` atoms. Light ones merge at their mean; heavy ones, which make ties, stay exact."""
        if len(self) <= size:
            return self
        mass = self.mass
        # A new bin starts after each 1 / size of the mass, and wherever the last one would grow too wide.
        bins = np.floor(mass.cumsum() * size) + np.floor(np.arcsinh(self.values) / WIDEST_BIN)
        heavy = mass * size >= HEAVY_SHARE
        splits = (bins[1:] != bins[:-1]) | heavy[1:] | heavy[:-1]
        starts = np.flatnonzero(np.concatenate([[True], splits]))
        # Means are taken of offsets from each bin's first atom, so that a lone atom keeps its value exactly.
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


def sum_of_scores(start: ScoreDistribution, terms: Iterable[ScoreDistribution], size: int) -> ScoreDistribution:
    """The sum of `start` and `terms`: exact while it is small, and condensed to about `size` atoms between terms."""
    for term in terms:
        start, term = _condensed_pair(start, term, size)
        start += term
    return start


def sum_with_error(terms: Iterable[ScoreDistribution], size: int) -> tuple[ScoreDistribution, float]:
    """The result of `sum_of_scores`, and the most by which its condensing can change a player's chance to pass."""
    running, error = ScoreDistribution.point(), 0.0
    for term in terms:
        condensed_running, condensed_term = _condensed_pair(running, term, size)
        error += _distance(running, condensed_running) + _distance(term, condensed_term)
        running = condensed_running + condensed_term
    return running, error


def term_size(size: int) -> int:
    """How many atoms a term keeps when it is added to a running sum of `size` atoms."""
    return max(_FEWEST_TERM_ATOMS, size // _TERM_SIZE_DIVISOR)


def _condensed_pair(
    running: ScoreDistribution, term: ScoreDistribution, size: int
) -> tuple[ScoreDistribution, ScoreDistribution]:
    """Condense a running sum and its next term, unless one is a single atom and so adds no atoms to the other."""
    if min(len(running), len(term)) <= 1:
        return running, term
    return running.condensed(size), term.condensed(term_size(size))


def _distance(one: ScoreDistribution, other: ScoreDistribution) -> float:
    """The greatest difference between the players' distribution functions."""
    limits = np.concatenate([one.values, other.values])
    return float(np.abs(one.below(limits) - other.below(limits))[PLAYERS].max(initial=0.0))


def _merged(values: Floats, weights: Floats) -> ScoreDistribution:
    """Sort atoms by value, and merge those that are equal but for rounding."""
    order = values.argsort(kind="stable")
    values, weights = values[order], weights.take(order, axis=1)
    distinct = values[1:] - values[:-1] > SAME_SCORE
    if distinct.all():
        return ScoreDistribution(values, weights)
    starts = np.flatnonzero(np.concatenate([[True], distinct]))
    return ScoreDistribution(values[starts], np.add.reduceat(weights, starts, axis=1))
