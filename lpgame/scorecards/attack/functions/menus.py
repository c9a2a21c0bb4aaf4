"""Where a function is tried: the scenario's bins, cut further. A cut is the least number of a range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lpgame.model.costs import LadderCost
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.attack.functions.column import RawColumn, Shown
from lpgame.scorecards.attack.functions.model import RawModel
from lpgame.scorecards.attack.ladder import Ladder, cuts_of
from lpgame.scorecards.attack.moves import Menu
from lpgame.tables.bins import Bins
from lpgame.tables.columns.cells import key

_MOST_CATEGORIES = 256  # that are tried one by one; any rarer ones stay together in their level
_MOST_MULTIPLES = 256  # a column that can show no more values is tried at each of them
_RETREATS = 8  # halvings of the way beyond the data, while the function raises an error there
_PROBES = 16  # numbers between the training rows' that show whether the function can score such


@dataclass(frozen=True, eq=False)
class Extent:
    """How far one attribute is searched: from `low` to `high`, in multiples of `step` if there is one.

    `reach` is how far a budget takes a row under per_unit, and otherwise 0. `is_fixed` says that no amount is shown.
    """

    column: RawColumn
    ladder: Ladder
    step: float | None = None
    low: float = np.inf
    high: float = -np.inf
    reach: float = 0.0

    @classmethod
    def of(cls, model: RawModel, at: int, ladder: Ladder, budget: float, probed: Integers) -> "Extent":
        """`budget` is the greatest, at a cost factor of 1. The `probed` rows show what the function can score."""
        column = model.columns[at]
        if not len(column.amounts) or not ladder.can_move:
            return cls(column, ladder)
        step, reach = column.step(ladder.step), _reach(ladder, budget)
        least, greatest = column.amounts[[0, -1]].clip(*column.limits)

        def answers(numbers: Floats) -> Floats | None:
            shown = Shown.truth(len(probed) * len(numbers), len(model.columns))
            shown.numbers[:, at] = numbers.repeat(len(probed))
            try:
                return model.answers(np.tile(probed, len(numbers)), shown)
            except LpgameError:
                return None

        def furthest(start: float, end: float) -> float:
            for _ in range(_RETREATS):
                (number,) = (column.at_most if end > start else column.at_least)(np.array([end]), step)
                if number == start or answers(np.array([number])) is not None:
                    return float(number)
                end = (start + end) / 2
            return start

        between = column.at_least(_spread((column.amounts[1:] + column.amounts[:-1]) / 2, _PROBES), step)
        between = between[~np.isin(between, column.amounts) & (between < greatest)]
        if len(between) and ((chances := answers(between)) is None or np.isnan(chances).all()):
            column = replace(column, is_listed=True)
        if column.is_listed:
            return cls(column, ladder, step, least, greatest, reach)
        known, beyond = np.append(column.bins.edges, [least, greatest]), max(column.span, reach, step or 0.0)
        low, high = np.clip([known.min() - beyond, known.max() + beyond], *column.limits)
        return cls(column, ladder, step, furthest(least, low), furthest(greatest, high), reach)

    @property
    def is_fixed(self) -> bool:
        return self.low > self.high

    def fine_cuts(self, count: int) -> Floats:
        """About so many cuts where the rows are and where they can get to, or one at each value if those are few."""
        if self.is_fixed:
            return np.empty(0)
        amounts, step = self.column.amounts, self.step
        if step and not self.column.is_listed and (self.high - self.low) / step <= _MOST_MULTIPLES:
            return self.column.at_least(np.arange(self.low - step / 2, self.high, step), step)
        cuts = [_spread(amounts, count), np.linspace(self.low, self.high, count // 4)]
        if self.reach:
            shifts = self.reach * np.linspace(-1, 1, count // 2)
            cuts.append(_spread(np.unique(cuts[0][:, None] + shifts).clip(self.low, self.high), count))
        if len(amounts) <= count:  # a range of its own lets each be shown from above too
            cuts.append(np.nextafter(amounts, np.inf))
        return np.concatenate(cuts)

    def bins(self, cuts: Floats) -> Bins:
        """The scenario's bins with these further cuts, and with a range for either end. Categories stand alone."""
        bins = self.column.bins
        if not bins.is_numeric:
            return _by_category(self.column, self.ladder)
        if self.is_fixed:
            return bins
        cuts = np.append(cuts[(self.low < cuts) & (cuts < self.high)], [np.nextafter(self.low, np.inf), self.high])
        if self.step:  # a range then holds a multiple
            cuts = replace(self.column, is_listed=False).at_least(cuts, self.step)
        cuts = np.union1d(cuts_of(bins), cuts)
        edges = cuts if bins.closed == "left" else np.nextafter(cuts, -np.inf)
        return replace(_with_ordinary_levels(bins, len(edges) + 1), edges=edges)


def menu_of(extents: Sequence[Extent], cuts: Sequence[Floats]) -> Menu:
    return Menu(tuple(extent.bins(own) for extent, own in zip(extents, cuts, strict=True))).alone


def _reach(ladder: Ladder, budget: float) -> float:
    """How far the budget goes in the cheaper direction that has a price for each unit."""
    reaches = []
    for cost in ladder.costs:
        if isinstance(cost, LadderCost) and cost.by_value:
            prices = [price for price in (cost.up, cost.down) if 0 < price < np.inf]
            if prices and budget < np.inf:
                reaches.append((max(budget - cost.flat, 0.0) / min(prices)) ** (1 / cost.power))
    return min(reaches, default=0.0)


def _spread(numbers: Floats, count: int) -> Floats:
    """At most so many of these ascending numbers, evenly spread among them."""
    return numbers if len(numbers) <= count else numbers[np.linspace(0, len(numbers) - 1, count).astype(np.intp)]


def _by_category(column: RawColumn, ladder: Ladder) -> Bins:
    """A level for each category. What is left of each of the scenario's levels follows those."""
    bins = column.bins
    ordinary = {each: level for each, level in bins.by_key.items() if level not in bins.asides}
    if len(ordinary) == len(bins.ordinary_levels):
        return bins
    weights = dict(zip(map(key, ladder.column.categories), ladder.tally.by_code, strict=False))
    commonest = sorted(ordinary, key=lambda each: -weights.get(each, 0.0))[:_MOST_CATEGORIES]
    groups = {each: (level, each if each in commonest else "") for each, level in ordinary.items()}
    levels = {group: bins.first_bin + at for at, group in enumerate(dict.fromkeys(groups.values()))}
    finer = _with_ordinary_levels(bins, len(levels))
    # The order is left to the scenario's ladder.
    return replace(finer, by_key={**finer.by_key, **{each: levels[groups[each]] for each in groups}}, is_ordered=False)


def _with_ordinary_levels(bins: Bins, count: int) -> Bins:
    """Make room for so many ordinary levels. Nobody reads their labels."""
    first, before = bins.first_bin, len(bins.ordinary_levels)
    moved = {level: level if level < first else level + count - before for level in bins.asides}
    return replace(
        bins,
        labels=(*bins.labels[:first], *(f"part {at}" for at in range(count)), *bins.labels[first + before :]),
        by_key={each: moved.get(level, level) for each, level in bins.by_key.items()},
        asides={moved[level]: place for level, place in bins.asides.items()},
        values=None,
    )
