"""The choices of one menu as a function meets them: the value that each shows, its price, and what is left untried."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from lpgame.model.costs import times
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.choices import Choices, multiples_from
from lpgame.scorecards.attack.functions.column import Shown
from lpgame.scorecards.attack.functions.menus import Extent, menu_of
from lpgame.scorecards.attack.functions.model import RawModel
from lpgame.scorecards.attack.moves import Moves

Measure: TypeAlias = Literal["prices", "payments", "losses"]  # of a lie, as `Moves` defines them


class _Offers(NamedTuple):
    """For each choice of one attribute, what stands for it."""

    words: Integers  # or -1
    low: Floats  # the number shown from below, or NaN
    high: Floats  # and from above
    has_more: Booleans  # whether it holds other values than the one that is shown


class Grid:
    """Some rows' choices among the scenario's bins with further `cuts`. Their `prices` are by the given measure."""

    def __init__(
        self, model: RawModel, moves: Moves, extents: Sequence[Extent], cuts: Sequence[Floats], measure: Measure
    ) -> None:
        menu = menu_of(extents, cuts)
        moves = moves.take(slice(None))  # so that the prices are not kept once the grid is gone
        self.model, self.extents, self.measure = model, extents, measure
        self.choices = moves.choices(menu)
        self.own_numbers = [moves.applicants.column(each.name, each.reading).numbers for each in menu.bins]
        self._moves, self._parts, self._plain = moves, moves.parts(menu), moves.prices(menu)
        self._offers = list(map(_offers, self.choices, extents))
        self.prices = replace(self._plain, costs=[self._offered(at) for at in range(len(extents))])

    def values(self, rows: Integers, shown: Integers) -> Shown:
        """What these rows show at these choices: of each, the value that is nearest to their own."""
        values, levels = Shown.truth(*shown.shape), self._plain.levels[rows]
        for at, offers in enumerate(self._offers):
            lying = np.flatnonzero(shown[:, at] != levels[:, at])
            faked = shown[lying, at]
            values.words[lying, at] = offers.words[faked]
            is_up = self.choices[at].is_up(levels[lying, at], faked)
            values.numbers[lying, at] = np.where(is_up, offers.low[faked], offers.high[faked])
        return values

    def costs(self, rows: Integers, shown: Shown, measure: Measure) -> Floats:
        """By row and attribute, what it costs these rows to show any values, on the grid or off it."""
        costs = np.empty(shown.words.shape)
        for at, (choices, extent) in enumerate(zip(self.choices, self.extents, strict=True)):
            of_words = np.array([*(choices.by_key[word.key] for word in extent.column.words), -1])[shown.words[:, at]]
            faked = np.where(of_words < 0, self._plain.levels[rows, at], of_words)
            prices = self._plain.costs[at][self._plain.origins[rows, at], faked]
            costs[:, at] = self._measured(at, prices, faked, measure)
            is_number = ~np.isnan(shown.numbers[:, at])
            costs[is_number, at] = self.costs_of_numbers(at, rows[is_number], shown.numbers[is_number, at], measure)
        return costs

    def costs_of_numbers(self, at: int, rows: Integers, numbers: Floats, measure: Measure) -> Floats:
        """What it costs these rows to show these numbers in one attribute."""
        if not len(rows):
            return np.empty(0)
        choices = self.choices[at]
        prices = choices.prices_of_numbers(self._plain.levels[rows, at], self.own_numbers[at][rows], numbers)
        faked = choices.cuts.searchsorted(numbers, side="right")
        return self._measured(at, times(prices, self._moves.cost_factor), faked, measure)

    def has_amount(self, at: int) -> Booleans:
        """Which rows have an amount of their own in one attribute, and no code or empty cell."""
        levels = self.choices[at].rule_levels[self._plain.levels[:, at]]
        return np.isfinite(self.own_numbers[at]) & np.isin(levels, self.choices[at].bins.ordinary_levels)

    def least_untried(self) -> Floats:
        """For each row, the least cost of any lie with a value that the grid does not show."""
        least, untried = [], []
        for at, offers in enumerate(self._offers):
            own, origins = self._plain.levels[:, at], self._plain.origins[:, at]
            costs = self._measured(at, self._plain.costs[at], np.arange(len(offers.words)), self.measure).copy()
            least.append(costs.min(axis=1)[origins])
            costs[origins, own] = np.inf
            elsewhere = costs[:, offers.has_more].min(axis=1, initial=np.inf)[origins]
            untried.append(np.minimum(elsewhere, self._least_within_own_choice(at)))
        return np.asarray(sum(least) + (np.array(untried) - least).min(axis=0))

    def _least_within_own_choice(self, at: int) -> Floats:
        choices, extent, own = self.choices[at], self.extents[at], self._plain.levels[:, at]
        least = np.full(len(own), np.inf)
        if not choices.bins.is_numeric:  # a change among the rare categories costs what one to any of them does
            costs = self._plain.costs[at][:, choices.is_open]
            cheapest = np.sort(costs, axis=1)[:, 1:2].min(axis=1, initial=np.inf)[self._plain.origins[:, at]]
            return np.where(self._offers[at].has_more[own], self._measured(at, cheapest, own, self.measure), least)
        if extent.is_fixed:
            return least
        rows = np.flatnonzero(~np.isnan(self.own_numbers[at]))
        low, high = extent.column.limits
        for sign in (1.0, -1.0):
            nearest = np.nextafter(sign * self.own_numbers[at][rows], np.inf)
            nearest = sign * (multiples_from(nearest, extent.step) if extent.step else nearest)
            is_inside = (choices.cuts.searchsorted(nearest, side="right") == own[rows]) & (low <= nearest)
            is_inside &= nearest <= high
            inside = rows[is_inside]
            least[inside] = np.minimum(
                least[inside], self.costs_of_numbers(at, inside, nearest[is_inside], self.measure)
            )
        return least

    def _offered(self, at: int) -> Floats:
        """The costs by origin and choice. They are infinite where there is no value to show."""
        offers, choices, plain = self._offers[at], self.choices[at], self._plain.costs[at]
        own, origins = self._plain.levels[:, at], self._plain.origins[:, at]
        costs = self._measured(at, plain, np.arange(len(choices)), self.measure)
        staying = costs[origins, own]
        costs = np.where((offers.words >= 0) | ~np.isnan(offers.low), costs, np.inf)
        # The column may not hold a choice's very nearest number.
        used, rows = np.unique(origins, return_index=True)
        for choice in np.flatnonzero(~np.isnan(offers.low) & choices.is_open).tolist():
            if (offers.low[choice], offers.high[choice]) != (choices.low.values[choice], choices.high.values[choice]):
                numbers = np.where(choices.is_up(own[rows], np.array(choice)), offers.low[choice], offers.high[choice])
                costs[used, choice] = self.costs_of_numbers(at, rows, numbers, self.measure)
        costs[origins, own] = staying
        return costs

    def _measured(self, at: int, prices: Floats, shown: Integers, measure: Measure) -> Floats:
        """Prices of showing these choices, as payments or as losses."""
        parts = self._parts[at]
        if measure != "prices" and self._moves.pay != "always":
            prices = np.where(np.isinf(prices), prices, np.minimum(prices, parts[shown]))
        return prices + (parts.max() - parts[shown]) if measure == "losses" else prices


def _offers(choices: Choices, extent: Extent) -> _Offers:
    column, size = extent.column, len(choices)
    words, low, high = np.full(size, -1), np.full(size, np.nan), np.full(size, np.nan)
    for at, word in reversed(list(enumerate(column.words))):
        words[choices.by_key[word.key]] = at
    counts = Counter(choices.by_key[word.key] for word in column.words)
    has_more = np.array([counts[choice] > 1 for choice in range(size)])
    if extent.is_fixed:
        return _Offers(words, low, high, has_more)

    ranges = np.flatnonzero(np.isin(choices.rule_levels[: len(choices.cuts) + 1], choices.bins.ordinary_levels))
    starts = np.append(-np.inf, choices.cuts)[ranges]
    ends = np.append(np.nextafter(choices.cuts, -np.inf), np.inf)[ranges]
    first = column.at_least(column.in_own_precision(starts.clip(extent.low), np.inf), extent.step)
    last = column.at_most(column.in_own_precision(ends.clip(None, extent.high), -np.inf), extent.step)
    has_value = first <= last
    low[ranges[has_value]], high[ranges[has_value]] = first[has_value], last[has_value]

    unlisted, (least, greatest) = replace(column, is_listed=False), column.limits
    first, last = (
        unlisted.at_least(starts.clip(least), extent.step),
        unlisted.at_most(ends.clip(None, greatest), extent.step),
    )
    has_more[ranges] = (first < last) | ((first == last) & ~has_value)
    return _Offers(words, low, high, has_more)
