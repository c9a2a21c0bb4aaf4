"""Continuous attributes, made discrete."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lpgame.game.continuous.moving_bins import Distribution, Transformed, as_distribution
from lpgame.game.continuous.transforms import Transform
from lpgame.model.attribute import Attribute
from lpgame.model.costs import per_unit
from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.quantities import Floats, Money

_FREE_BINS = 64  # few, as free movement is solved by a MILP that grows with them
_FAMILY_BINS = 4_000  # many, as scoring one T takes only a pass over them
_MAX_BINS = 1_000_000  # limits the memory of a scan, which holds a row of bins for each T
_FEWEST_BINS = 2  # with one, an attribute says nothing
_FEWEST_COARSENED_FAMILY_BINS = 200  # a search may coarsen a family for speed, but must still see its peaks
_POINTS_PER_BIN = 20  # quantiles of each class that stand for it in a shared bin; more make the bins more equal


def discretize(
    name: str,
    good: Any,
    bad: Any,
    penalty: Money = 0.0,
    moves: Transform | None = None,
    bins: int | None = None,
) -> Attribute:
    """Make an attribute from a continuous distribution, or a sample, for each class.

    The outer bins reach to infinity, so no mass is lost.

    Parameters
    ----------
    name : str
        The attribute's name.
    good, bad : scipy.stats distribution or array_like
        Each class's distribution, with its parameters, or a sample of it.
    penalty : float, default 0
        What a move costs for each unit of distance.
    moves : Transform, optional
        A family such as `scaling(0.1, 10)`, in which all bad objects move by one T. The game then needs
        `pay="on_pass"`. By default, each object may move to any bin.
    bins : int, optional
        The number of bins. The default is 64, which hold equal shares of both classes together. With `moves`
        it is 4,000, which hold equal shares of the bad class and move with it; the outer two are split further.

    Returns
    -------
    Attribute
        With a level for each bin.

    Raises
    ------
    LpgameError
        If a class is not continuous, `moves` is not monotone in x, or `penalty` or `bins` is out of range.

    Examples
    --------
    >>> import lpgame as lg
    >>> from scipy.stats import norm
    >>> x = lg.discretize("x", good=norm(2), bad=norm(0), penalty=0.1, moves=lg.shift(0, 4))
    >>> game = lg.Game([x], profit=1, pay="on_pass")
    >>> round(lg.evaluate(game).gain, 3)  # those above 1 pass
    0.159
    >>> round(lg.evaluate(game, parameters={"x": 2}).gain, 3)  # the classes coincide; all pass, and pay 0.2
    0.8
    """
    good = as_distribution(f"The good class of {name!r}", good)
    bad = as_distribution(f"The bad class of {name!r}", bad)
    penalty = check_number(f"The penalty of {name!r}", penalty, "[0, inf]" if moves is None else "[0, inf)")
    if moves is not None and not isinstance(moves, Transform):
        raise LpgameError(f"The moves of {name!r} are {moves!r}. Give scaling(...), shift(...) or a Transform.")
    if bins is None:
        bins = _FREE_BINS if moves is None else _FAMILY_BINS
    bins = check_whole_number(f"The bins of {name!r}", bins, _FEWEST_BINS)
    if bins > _MAX_BINS:
        raise LpgameError(f"{name!r} has {bins:,} bins, past the limit of {_MAX_BINS:,}. Give fewer.")
    return _Discretization(name=name, good=good, bad=bad, penalty=penalty, moves=moves, bins=bins).attribute()


@dataclass(frozen=True, eq=False)
class _Discretization:
    """The checked arguments of `discretize`, which an attribute keeps so that it can be binned again."""

    name: str
    good: Distribution
    bad: Distribution
    penalty: Money
    moves: Transform | None
    bins: int

    def attribute(self) -> Attribute:
        """The attribute at this number of bins."""
        return self._moving_freely() if self.moves is None else self._moving_by(self.moves)

    def rebin(self, multiple: float) -> Attribute:
        """The attribute with `multiple` times the bins, though never coarsened too far to be of use."""
        fewest = _FEWEST_BINS if self.moves is None else _FEWEST_COARSENED_FAMILY_BINS
        bins = max(round(self.bins * multiple), min(self.bins, fewest))
        return replace(self, bins=bins).attribute()

    def _moving_freely(self) -> Attribute:
        edges, medians = _shared_bins(self.good, self.bad, self.bins)
        return Attribute(
            self.name,
            good=self.good.masses(edges),
            bad=self.bad.masses(edges),
            cost=per_unit(self.penalty),
            values=medians,
            rebin=self.rebin,
        )

    def _moving_by(self, moves: Transform) -> Attribute:
        family = Transformed(
            good=self.good,
            bad=self.bad,
            penalty=self.penalty,
            moves=moves,
            bins=self.bins,
            low=moves.low,
            high=moves.high,
            stay=moves.stay,
        )
        family.check(self.name)
        return Attribute(
            self.name,
            good=self.good.masses(family.grid.edges),
            bad=family.grid.bad_shares,
            values=family.grid.medians,
            family=family,
            rebin=self.rebin,
        )


def _shared_bins(good: Distribution, bad: Distribution, bins: int) -> tuple[Floats, Floats]:
    """The edges and the medians of bins that hold equal shares of both classes together."""
    count = _POINTS_PER_BIN * bins
    shares = (np.arange(count) + 0.5) / count  # the middles of `count` equal slices
    pooled = np.concatenate([good.quantile(shares), bad.quantile(shares)])
    medians_and_edges = np.quantile(pooled, np.arange(1, 2 * bins) / (2 * bins))  # they alternate
    return medians_and_edges[1::2], medians_and_edges[::2]
