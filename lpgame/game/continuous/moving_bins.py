"""A continuous attribute whose bad objects all move by one transform, `x -> move(x, T)`.

The bins hold fixed shares of the bad class and move with it, so they are fine wherever it goes. A transform is
monotone in x, so a bin with edges (a, b) keeps its bad share at (move(a, T), move(b, T)). Only its good share
changes, and the good class's distribution function gives that exactly. An object earns
`max(part - penalty * |move(x, T) - x|, 0)`, with x the median of its bin.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from lpgame.game.continuous.transforms import Transform
from lpgame.model.errors import LpgameError, check_array
from lpgame.model.family import Family, ObservedShares
from lpgame.model.quantities import Floats, Money, frozen
from lpgame.model.read_only import ReadOnly

_QUARTILES = (0.25, 0.5, 0.75)
_QUANTILE_ERROR = 1e-4  # how far cdf(quantile(p)) may miss p: loose enough for quantiles that are found numerically

# A sample counts as continuous only if spreading it along the line hides no heap of equal values.
_FEWEST_DISTINCT_VALUES = 10
_LARGEST_HEAP_SHARE = 0.1  # of the sample, on one value
_CHANCE_REPEATS = 2  # but any sample may hold a value so often, as rounded numbers do

_THINNEST_TAIL = 1e-7  # the outermost bins hold about this share: too little to matter, wherever it goes
_BRACKET_POINTS = 33  # values of T between which a mimicking T is sought; more would tell closer ones apart
_SECANT_STEPS = 8  # one is exact for scaling and shifts, and the rest serve curved families

# Pairs of a bad and a good quantile that mimicry may bring together: the medians, the like quartiles, and then the
# opposite quartiles, for a move that mirrors the class.
_BAD_QUANTILES = (0.5, 0.25, 0.75, 0.25, 0.75)
_GOOD_QUANTILES = (0.5, 0.25, 0.75, 0.75, 0.25)


@dataclass(frozen=True, eq=False)
class Distribution:
    """A continuous distribution, as its distribution function and the inverse of that."""

    cdf: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]

    def masses(self, edges: Floats) -> Floats:
        """The mass between ascending `edges` on the last axis, with both tails as bins of their own."""
        return np.maximum(np.diff(self.cdf(edges), prepend=0.0, append=1.0), 0.0)


def as_distribution(what: str, given: Any) -> Distribution:
    """Read a user's scipy.stats distribution or sample. `what` names it in errors."""
    if not hasattr(given, "cdf"):
        return _from_sample(what, check_array(f"{what}, if not a scipy.stats distribution,", given))
    quantile = getattr(given, "ppf", None) or getattr(given, "icdf", None)  # scipy's older and newer names
    if quantile is None or not _is_continuous(what, Distribution(given.cdf, quantile)):
        raise LpgameError(
            f"{what} is not a continuous distribution of one variable, or its parameters are invalid. "
            "For a discrete one, give its shares to Attribute."
        )
    return Distribution(given.cdf, quantile)


def _is_continuous(what: str, distribution: Distribution) -> bool:
    """Whether the distribution function undoes the quantile function at the quartiles, which a jump prevents."""
    try:
        shares = distribution.cdf(np.asarray(distribution.quantile(np.array(_QUARTILES))))
    except TypeError as error:
        raise LpgameError(f"{what} lacks its parameters ({error}). Give them, as in gamma(2).") from None
    return np.allclose(shares, _QUARTILES, atol=_QUANTILE_ERROR)


def _from_sample(what: str, sample: Floats) -> Distribution:
    """Spread the sample evenly between some of its quantiles.

    The raw sample would let fine bins tell the classes apart by noise alone.
    """
    if not np.isfinite(sample).all():
        raise LpgameError(f"{what} holds NaN or infinite values. Drop or fill them.")
    values, counts = np.unique(sample, return_counts=True)
    largest_heap = max(_CHANCE_REPEATS, _LARGEST_HEAP_SHARE * len(sample))
    if len(values) < _FEWEST_DISTINCT_VALUES or counts.max() > largest_heap:
        raise LpgameError(
            f"{what} has too few distinct values, or one too often, to count as continuous. "
            "Give its counts to Attribute, or its table to build_game."
        )
    shares_below = (counts.cumsum() - counts / 2) / len(sample)
    pieces = int(2 * len(sample) ** (1 / 3))  # the Rice rule for the bins of a histogram
    # A cosine puts the knots closer together towards the ends, where the density changes fastest.
    wanted_shares = (1 - np.cos(np.pi * np.linspace(0, 1, pieces + 1))) / 2
    knots = np.unique(shares_below.searchsorted(wanted_shares).clip(0, len(values) - 1))
    points = values[knots]
    shares = np.concatenate([[0.0], shares_below[knots[1:-1]], [1.0]])
    return Distribution(cdf=partial(_interpolated, points, shares), quantile=partial(_interpolated, shares, points))


def _interpolated(known: Floats, values: Floats, wanted: Floats) -> Floats:
    """`np.interp` with the wanted points last, so that `partial` makes a function of them that pickles."""
    return np.interp(wanted, known, values)


class BinGrid(NamedTuple):
    """The bins before any move. The outer two reach to infinity, so there is one edge fewer than there are bins."""

    edges: Floats
    medians: Floats
    bad_shares: Floats


@dataclass(frozen=True, eq=False)
class Transformed(Family, ReadOnly):
    """The family of a continuous attribute that moves by `moves`, at `penalty` for each unit of distance."""

    good: Distribution = field(repr=False)
    bad: Distribution = field(repr=False)
    penalty: Money
    moves: Transform = field(repr=False)
    bins: int
    low: float
    high: float
    stay: float

    @cached_property
    def grid(self) -> BinGrid:
        """The bins, cut at quantiles of the bad class."""
        shares = np.concatenate([[0.0], _shares_at_edges(self.bins), [1.0]])
        return BinGrid(
            edges=frozen(self.bad.quantile(shares[1:-1])),
            medians=frozen(self.bad.quantile((shares[1:] + shares[:-1]) / 2)),
            bad_shares=frozen(np.diff(shares)),
        )

    def check(self, name: str) -> None:
        """Refuse a transform that is not monotone at a few trial values of T, or that moves x at `stay`."""
        edges = self.grid.edges
        trials = np.array([self.stay, self.low, (self.low + self.high) / 2, self.high])
        moved = self.moves.move(edges, trials[:, None])
        if np.shape(moved) != (len(trials), len(edges)) or not _rows_are_monotone(moved):
            raise LpgameError(f"The moves of {name!r} must give a number for every x and T, and be monotone in x.")
        if not np.allclose(moved[0], edges):
            raise LpgameError(f"The moves of {name!r} change x at T = {self.stay}. Give the T that does not as stay.")

    def observed_shares(self, parameters: Floats, part: Money, strategic_share: float) -> ObservedShares:
        edges, medians, bad_shares = self.grid
        distances = np.abs(self.moves.move(medians, parameters[:, None]) - medians)
        earnings = bad_shares * np.maximum(part - self.penalty * distances, 0.0)
        moved_edges = self.moves.move(edges, parameters[:, None])
        mirrored = moved_edges[:, :1] > moved_edges[:, -1:]
        if mirrored.any():  # put the bins in ascending order; their bad shares are the same from either end
            moved_edges = np.where(mirrored, moved_edges[:, ::-1], moved_edges)
            earnings = np.where(mirrored, earnings[:, ::-1], earnings)
        if strategic_share == 1:
            return ObservedShares(
                good=self.good.masses(moved_edges),
                unmoved=bad_shares,  # has no weight, as all play
                shown=bad_shares,
                earnings=earnings,
                strategic_share=strategic_share,
            )
        # Those who do not play need fine bins too, where they stand.
        all_edges = np.sort(np.hstack([moved_edges, np.broadcast_to(edges, moved_edges.shape)]))
        return ObservedShares(
            good=self.good.masses(all_edges),
            unmoved=self.bad.masses(all_edges),
            shown=_spread(np.broadcast_to(bad_shares, earnings.shape), moved_edges, all_edges),
            earnings=_spread(earnings, moved_edges, all_edges),
            strategic_share=strategic_share,
        )

    def mimicking(self, strategic_share: float) -> Floats:
        """The values of T at which the moved bad class has the good one's median, or one of its quartiles."""
        sources = self.bad.quantile(np.array(_BAD_QUANTILES))
        targets = self.good.quantile(np.array(_GOOD_QUANTILES))
        trials = np.linspace(self.low, self.high, _BRACKET_POINTS)
        misses = self.moves.move(sources, trials[:, None]) - targets
        changes_sign = (misses[:-1] * misses[1:] <= 0) & (misses[:-1] != misses[1:])
        pair, interval = np.nonzero(changes_sign.T)
        return self._reaching_targets(sources[pair], targets[pair], low=trials[interval], high=trials[interval + 1])

    def _reaching_targets(self, sources: Floats, targets: Floats, low: Floats, high: Floats) -> Floats:
        """For each source, the T from `low` to `high` that moves it onto its target, by the secant method."""
        previous, current = low, high
        for _ in range(_SECANT_STEPS):
            previous_miss = self.moves.move(sources, previous) - targets
            miss = self.moves.move(sources, current) - targets
            rise = miss - previous_miss
            step = np.divide(miss * (current - previous), rise, out=np.zeros_like(miss), where=rise != 0)
            previous, current = current, (current - step).clip(low, high)
        return current

    @property
    def quoted_price(self) -> Money:
        return self.penalty

    def scaled(self, factor: float) -> Family:
        if factor == math.inf:
            return replace(self, low=self.stay, high=self.stay)
        return replace(self, penalty=self.penalty * factor)


@cache
def _shares_at_edges(bins: int) -> Floats:
    """The bad share below each edge.

    The bins hold equal shares, but for the outer two. Those are halved again and again, as a classifier with a
    small error has its boundary in the tails.
    """
    inner = np.arange(1, bins) / bins
    halvings = int(math.log2(inner[0] / _THINNEST_TAIL))
    tail = inner[0] * 0.5 ** np.arange(halvings, 0, -1)
    return np.concatenate([tail, inner, 1 - tail[::-1]])


def _rows_are_monotone(rows: Floats) -> bool:
    """Whether each row rises throughout or falls throughout. A row with NaN does neither."""
    steps = np.diff(rows)
    return bool(((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).all())


def _spread(amounts: Floats, edges: Floats, finer_edges: Floats) -> Floats:
    """Share out each row's amounts, which lie in the bins between `edges`, evenly among the finer bins."""
    totals = amounts.cumsum(axis=1)
    below = [np.interp(finer_edges[row], edges[row], totals[row, :-1]) for row in range(len(totals))]
    return np.maximum(np.diff(below, prepend=0.0, append=totals[:, -1:]), 0.0)
