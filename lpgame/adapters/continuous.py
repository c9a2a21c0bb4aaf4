"""Continuous attributes, made discrete."""

import math
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from lpgame.adapters.distributions import Distribution, as_distribution
from lpgame.adapters.transforms import Transform
from lpgame.model.attribute import Attribute
from lpgame.model.costs import per_unit
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.family import Family, ObservedShares
from lpgame.model.quantities import Floats, frozen
from lpgame.model.read_only import ReadOnly

FREE_BINS, FAMILY_BINS = 64, 4_000
_MAX_FAMILY_BINS = 1_000_000
_THINNEST_TAIL = 1e-7


def discretize(
    name: str,
    good: Any,
    bad: Any,
    penalty: float = 0.0,
    moves: Transform | None = None,
    bins: int | None = None,
) -> Attribute:
    """A continuous attribute, from a scipy.stats distribution or a sample for each class.

    A move costs `penalty` per unit of distance. By default any move is allowed, between 64 bins. With
    `moves`, such as `scaling(0.1, 10)`, all bad objects move by one T, and 4,000 bins follow them.
    The outer bins reach to infinity, so no mass is lost.
    """
    classes = [
        as_distribution(f"The {kind} class of {name!r}", given) for kind, given in (("good", good), ("bad", bad))
    ]
    penalty = check_number(f"The penalty of {name!r}", penalty, "[0, inf]" if moves is None else "[0, inf)")
    if moves is not None and not isinstance(moves, Transform):
        raise LpgameError(f"The moves of {name!r} are {moves!r}. Give scaling(...), shift(...) or a Transform.")
    bins = (FREE_BINS if moves is None else FAMILY_BINS) if bins is None else bins
    if check_whole_number(f"The bins of {name!r}", bins, 2) > _MAX_FAMILY_BINS:
        raise LpgameError(f"{name!r} has {bins:,} bins, past the limit of {_MAX_FAMILY_BINS:,}. Give fewer.")
    return _binned(name, classes[0], classes[1], penalty, moves, bins, 1.0)


def _binned(
    name: str,
    good: Distribution,
    bad: Distribution,
    penalty: float,
    moves: Transform | None,
    bins: int,
    multiple: float,
) -> Attribute:
    bins = max(round(bins * multiple), min(bins, 2 if moves is None else 200))
    rebin = partial(_binned, name, good, bad, penalty, moves, bins)
    if moves is None:
        edges, values = _shared_bins(good, bad, bins)
        return Attribute(name, good.masses(edges), bad.masses(edges), None, per_unit(penalty), values, rebin=rebin)
    family = Transformed(good, bad, penalty, moves, bins, moves.low, moves.high, moves.stay)
    family.check(name)
    edges, values, masses = family.grid
    return Attribute(name, good.masses(edges), masses, values=values, family=family, rebin=rebin)


def _shared_bins(good: Distribution, bad: Distribution, bins: int) -> tuple[Floats, Floats]:
    """Edges and medians of bins that hold equal shares of both classes together."""
    shares = (np.arange(20 * bins) + 0.5) / (20 * bins)
    pooled = np.concatenate([good.quantile(shares), bad.quantile(shares)])
    points = np.quantile(pooled, np.arange(1, 2 * bins) / (2 * bins))
    return points[1::2], points[::2]


@cache
def _cuts(bins: int) -> Floats:
    """Equal shares, but for the outer two, which are halved again and again: small errors live there."""
    inner = np.arange(1, bins) / bins
    tail = inner[0] * 0.5 ** np.arange(int(math.log2(inner[0] / _THINNEST_TAIL)), 0, -1)
    return np.concatenate([tail, inner, 1 - tail[::-1]])


@dataclass(frozen=True, eq=False)
class Transformed(Family, ReadOnly):
    """The bins hold fixed shares of the bad class and move with it, so they are fine wherever it goes."""

    good: Distribution = field(repr=False)
    bad: Distribution = field(repr=False)
    penalty: float
    moves: Transform = field(repr=False)
    bins: int
    low: float
    high: float
    stay: float

    @cached_property
    def grid(self) -> tuple[Floats, Floats, Floats]:
        """The unmoved bins' edges, medians and bad shares."""
        bounds = np.concatenate([[0.0], _cuts(self.bins), [1.0]])
        return (
            frozen(self.bad.quantile(bounds[1:-1])),
            frozen(self.bad.quantile((bounds[1:] + bounds[:-1]) / 2)),
            frozen(np.diff(bounds)),
        )

    def check(self, name: str) -> None:
        edges = self.grid[0]
        moved = self.moves.move(edges, np.array([[self.stay], [self.low], [(self.low + self.high) / 2], [self.high]]))
        steps = np.diff(moved) if np.shape(moved) == (4, len(edges)) else np.full((4, 1), np.nan)
        if not ((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).all():
            raise LpgameError(f"The moves of {name!r} must give a number for every x and T, and be monotone in x.")
        if not np.allclose(moved[0], edges):
            raise LpgameError(f"The moves of {name!r} change x at T = {self.stay}. Give the T that does not as stay.")

    def observed_shares(self, parameters: Floats, part: float, strategic_share: float) -> ObservedShares:
        edges, values, masses = self.grid
        column = parameters[:, None]
        earnings = masses * np.maximum(part - self.penalty * np.abs(self.moves.move(values, column) - values), 0.0)
        moved = self.moves.move(edges, column)
        falling = moved[:, :1] > moved[:, -1:]
        if falling.any():  # the shares are the same from either end
            moved, earnings = (np.where(falling, each[:, ::-1], each) for each in (moved, earnings))
        if strategic_share == 1:
            return ObservedShares(self.good.masses(moved), masses, masses, earnings, strategic_share)
        # Those who do not play need fine bins too, where they stand.
        cuts = np.sort(np.hstack([moved, np.broadcast_to(edges, moved.shape)]))
        shown, earnings = (_spread(np.broadcast_to(each, earnings.shape), moved, cuts) for each in (masses, earnings))
        return ObservedShares(self.good.masses(cuts), self.bad.masses(cuts), shown, earnings, strategic_share)

    def mimicking(self, strategic_share: float) -> Floats:
        """Where the moved bad class has the good one's median, or else one of its quartiles."""
        shares = np.array([0.5, 0.25, 0.75])
        sources, targets = self.bad.quantile(shares), self.good.quantile(shares)
        sources, targets = np.append(sources, sources[1:]), np.append(targets, targets[:0:-1])
        grid = np.linspace(self.low, self.high, 33)
        misses = self.moves.move(sources, grid[:, None]) - targets
        which, step = np.nonzero((misses[:-1] * misses[1:] <= 0).T & (misses[:-1] != misses[1:]).T)
        before, after = grid[step], grid[step + 1]
        for _ in range(8):  # the secant method; one step is exact for scaling and shifts
            was, now = (self.moves.move(sources[which], each) - targets[which] for each in (before, after))
            change = np.divide(now * (after - before), now - was, out=np.zeros_like(now), where=now != was)
            before, after = after, (after - change).clip(grid[step], grid[step + 1])
        return after

    @property
    def quoted_price(self) -> float:
        return self.penalty

    def scaled(self, factor: float) -> Family:
        if factor == math.inf:
            return replace(self, low=self.stay, high=self.stay)
        return replace(self, penalty=self.penalty * factor)


def _spread(amounts: Floats, edges: Floats, cuts: Floats) -> Floats:
    """Share out each row's amounts, which lie between `edges`, among the finer bins between `cuts`."""
    totals = amounts.cumsum(axis=1)
    below = np.array([np.interp(*row) for row in zip(cuts, edges, totals[:, :-1], strict=True)])
    return np.maximum(np.diff(below, prepend=0.0, append=totals[:, -1:]), 0.0)
