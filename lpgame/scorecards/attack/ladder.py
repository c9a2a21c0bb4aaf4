"""The price of a lie in one attribute: from a row's own value to the one that it shows.

The price depends on the scenario and on those two values, and never on the bins of the rule that is attacked. Where a
cost speaks of levels, they are those of the scenario's ladder: its bins on the training rows.

    per_unit    price * |shown - own| ** power
    per_level   price * max(1, levels between the two + the share of the shown value's level that lies before it)
    flat        price, which is added to either of the above
    matrix      its entry for the two levels

Empty cells and special codes have no amount, so a move to or from one costs what it does in the paper's game. A value
that the ladder has no level for is off the ladder, like an empty cell.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpgame.model.costs import Cost, FlatCost, LadderCost, MatrixCost, cost_matrix
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.scorecards.cards.content import UNSEEN_LABEL
from lpgame.tables.amounts import amounts_in, limits_of, written_step
from lpgame.tables.applicants import Applicants
from lpgame.tables.binning import fit_binning
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import EMPTY_LABEL, key, numbers_among
from lpgame.tables.columns.reading import Column
from lpgame.tables.move_costs import cost_on_bins, dearest_move, price_matrix
from lpgame.tables.sections import Aside, AttributeSpec
from lpgame.tables.tally import Tally


class Places(NamedTuple):
    """Where some values are: their level on the ladder, and their number if they are amounts."""

    levels: Integers
    numbers: Floats


@dataclass(frozen=True, eq=False)
class Ladder:
    """One attribute's levels as the scenario has them, with its `costs`: its own, and those of any checks.

    Two further levels follow those of `bins`, for what these lack: `empty_level` and `other_level`. `Moves` says what
    it means that it `has_cheap_blanks`.
    """

    bins: Bins
    costs: Sequence[Cost]
    training: Applicants
    has_cheap_blanks: bool = False

    @classmethod
    def under(cls, rule_bins: Bins, costs: Sequence[Cost], training: Applicants) -> "Ladder":
        """The ladder by which the lies to a rule with these bins are priced."""
        is_enough = _needs_no_other_levels(rule_bins, costs, training)
        return cls(rule_bins if is_enough else _scenario_bins(rule_bins, training), costs, training)

    @property
    def spec(self) -> AttributeSpec:
        return self.training.scenario.attributes[self.bins.name]

    @property
    def empty_level(self) -> int:
        return self.bins.by_key.get(EMPTY_KEY, len(self.bins.labels))

    @property
    def other_level(self) -> int:
        return len(self.bins.labels) + 1

    @property
    def column(self) -> Column:
        """The training rows' values."""
        return self.training.column(self.bins.name, self.bins.reading)

    @property
    def counts_units(self) -> bool:
        """Whether a price depends on a row's very number, and not only on its level."""
        return any(isinstance(cost, LadderCost) and cost.by_value for cost in self.costs)

    @property
    def counts_levels(self) -> bool:
        return any(isinstance(cost, LadderCost) and not cost.by_value for cost in self.costs)

    @property
    def can_move(self) -> bool:
        """Whether none of the costs forbids all lies."""
        return all(cost.quoted_price < np.inf for cost in self.costs)

    @property
    def is_flat(self) -> bool:
        return all(isinstance(cost, FlatCost) for cost in self.costs)

    @cached_property
    def step(self) -> float | None:
        """The number of which each value that can be shown is a multiple, if there is one."""
        steps = [cost.step if isinstance(cost, LadderCost) else None for cost in self.costs]
        steps[0] = steps[0] or written_step(self._amounts)
        # A check may allow fewer values than the attribute's own cost does, and never more.
        return _least_common_multiple([step for step in steps if step is not None])

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest number that can be shown."""
        if self.bins.reading.kind == "numbers":
            return limits_of(self._amounts, self.spec)
        if self.spec.min is not None or self.spec.max is not None:
            raise LpgameError(f"min and max are for numbers, but {self.bins.name!r} holds dates. Leave them out.")
        return -math.inf, math.inf

    def allows(self, numbers: Floats) -> Booleans:
        """Whether each number is finite and within the limits."""
        low, high = self.limits
        return np.asarray(np.isfinite(numbers) & (low <= numbers) & (numbers <= high))

    @property
    def _amounts(self) -> Floats:
        """Not kept, as an audit holds a ladder for each column of each fold."""
        return amounts_in(self.column, self.bins, self.spec)

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.column, self.training.restoring_weights)

    def shares_before(self, levels: Integers, starts: Floats, stops: Floats) -> tuple[Floats, Floats]:
        """Of the training rows at each of these levels, the share below a range of numbers and the share above it."""
        numbers, below = self.tally.without(list(self.bins.special_numbers))
        ends = np.concatenate([[-np.inf], cuts_of(self.bins), [np.inf]])
        is_ordinary = self._is_ordinary[levels]
        at = np.where(is_ordinary, levels - self.bins.first_bin, 0)
        first, start, stop, last = (
            below[numbers.searchsorted(each)] for each in (ends[at], starts, stops, ends[at + 1])
        )
        rows = np.where(is_ordinary & (last > first), last - first, np.inf)
        return (start - first) / rows, (last - stop) / rows

    def prices(self, own: Places, shown: Places, shares: Floats, is_up: Booleans) -> Floats:
        """The price of each lie, by the dearest of the costs: a check never makes a move cheaper.

        `shares` are of the rows at the shown level that lie before the shown value. All arrays are broadcast.
        """
        dearest = np.zeros(1)
        for cost, asides, between_levels in zip(self.costs, self._asides, self._between_levels, strict=True):
            prices = between_levels[own.levels, shown.levels]
            if isinstance(cost, LadderCost):
                if cost.by_value:
                    has_distance = self._is_ordinary[own.levels] & self._is_ordinary[shown.levels]
                    with np.errstate(invalid="ignore"):  # a row's own value may be infinite
                        distances = np.abs(shown.numbers - own.numbers)
                else:
                    can_leave, can_enter = (self._steps_count(way, asides) for way in ("leave", "enter"))
                    has_distance = can_leave[own.levels] & can_enter[shown.levels]
                    distances = np.maximum(np.abs(shown.levels - own.levels) + shares, 1.0)
                prices = np.where(has_distance, cost.price(distances, is_up), prices)
            dearest = np.maximum(dearest, prices)
        if self.has_cheap_blanks:
            return np.where(shown.levels == self.empty_level, np.minimum(dearest, self._price_of_a_blank), dearest)
        return dearest

    @cached_property
    def _price_of_a_blank(self) -> Money:
        """The scenario's price to enter the level of empty cells, or else that of the least lie without any check."""
        cost, missing = self.costs[0], self.spec.missing
        if missing is not None and missing.enter is not None:
            return missing.enter
        if isinstance(cost, LadderCost):
            return float(cost.price(np.array(0.0 if cost.by_value else 1.0), np.array([True, False])).min())
        return cost.quoted_price

    @cached_property
    def _widened(self) -> Bins:
        size = len(self.bins.labels)
        return replace(
            self.bins,
            labels=(*self.bins.labels, EMPTY_LABEL, UNSEEN_LABEL),
            by_key={EMPTY_KEY: size, **self.bins.by_key},
            asides={**self.bins.asides, size: None, size + 1: None},
        )

    @cached_property
    def _asides(self) -> list[dict[int, Aside]]:
        """For each cost, the levels with prices of their own. Those make no exception to a check."""
        return [_aside_prices(self._widened, self.spec), *({} for _ in self.costs[1:])]

    @cached_property
    def _is_ordinary(self) -> Booleans:
        return np.isin(np.arange(len(self._widened.labels)), self.bins.ordinary_levels)

    def _steps_count(self, way: str, asides: Mapping[int, Aside]) -> Booleans:
        """Which levels are on the ladder, and have no price of their own to "enter" or to "leave"."""
        priced = [level for level, aside in asides.items() if getattr(aside, way) is not None]
        return ~np.isin(np.arange(len(self._widened.labels)), [*priced, *self._widened.placed_at(None)])

    @cached_property
    def _between_levels(self) -> list[Floats]:
        """For each cost, the prices of the paper's game. On the diagonal is that of a change within one level."""
        matrices = []
        for cost, asides in zip(self.costs, self._asides, strict=True):
            within_level = cost.price if isinstance(cost, FlatCost) else np.inf
            if isinstance(cost, MatrixCost):  # as on a ladder, a move off it costs as much as the dearest on it
                padded = np.pad(price_matrix(cost, self.bins), (0, 2), constant_values=dearest_move(cost.prices))
                np.fill_diagonal(padded, 0.0)
                cost = cost_matrix(padded)
            prices = np.array(price_matrix(cost_on_bins(cost, self._widened, asides), self._widened))
            from_off_the_ladder = prices[self.other_level, self._is_ordinary.argmax()]
            np.fill_diagonal(prices, within_level)
            prices[self.other_level, self.other_level] = from_off_the_ladder
            matrices.append(prices)
        return matrices


def _least_common_multiple(steps: Sequence[float]) -> float | None:
    """That of the steps as they are written: 0.5 for 0.1 and 0.25."""
    if not steps:
        return None
    numerators, denominators = zip(*(Fraction(str(step)).as_integer_ratio() for step in steps), strict=True)
    return math.lcm(*numerators) / math.gcd(*denominators)


def cuts_of(bins: Bins) -> Floats:
    """The least number in each bin but the first."""
    return np.array(bins.edges) if bins.closed == "left" else np.nextafter(bins.edges, np.inf)


def follows_the_card(size: int, rule_bins: Bins, spec: AttributeSpec) -> bool:
    """Whether a matrix or a profit by level of this size is written for the rule's levels, and not the scenario's."""
    return spec.edges is None and spec.order is None and size == len(rule_bins.labels)


def _needs_no_other_levels(rule_bins: Bins, costs: Sequence[Cost], training: Applicants) -> bool:
    """Whether the rule's own levels can serve. The scenario's are then not made, and need not even suit the table."""
    name, profit = rule_bins.name, training.stakes.profit
    spec = training.scenario.attributes[name]
    if any(isinstance(cost, MatrixCost) and _is_for_the_rule(cost, rule_bins, training) for cost in costs):
        return True
    if _only_the_rule_has_an_order(rule_bins, training):
        return True
    if any(name in together for together in training.scenario.together):
        return False
    has_profit_by_level = isinstance(profit, Mapping) and np.ndim(profit.get(name, 0.0)) > 0
    return all(isinstance(cost, FlatCost) for cost in costs) and not spec.has_aside_prices and not has_profit_by_level


def _is_for_the_rule(matrix: MatrixCost, rule_bins: Bins, training: Applicants) -> bool:
    """Whether a matrix is meant for the rule's levels. So is one that fits no levels, for the error to name those."""
    name, size = rule_bins.name, len(matrix.prices)
    spec = training.scenario.attributes[name]
    if spec.edges is not None or spec.order is not None:
        return False
    if size == len(rule_bins.labels):
        return True
    tally = Tally.of(training.column(name), training.restoring_weights)
    return size != len(fit_binning(name, tally, spec, training.scenario.bins).labels)


def _only_the_rule_has_an_order(rule_bins: Bins, training: Applicants) -> bool:
    """Whether the rule orders categories that neither the scenario nor the column's type does."""
    spec = training.scenario.attributes[rule_bins.name]
    if rule_bins.is_numeric or not rule_bins.is_ordered or spec.order is not None or spec.per_unit is not None:
        return False
    return not training.column(rule_bins.name, rule_bins.reading).is_ordered


def _scenario_bins(rule_bins: Bins, training: Applicants) -> Bins:
    """The scenario's bins on the training rows. The rule only helps with cells that the scenario would refuse."""
    name, scenario = rule_bins.name, training.scenario
    spec, weights = scenario.attributes[name], training.restoring_weights
    if spec.order is not None:
        # A category that neither the order nor the rule knows is off the ladder, and no mistake in the order.
        column = training.column(name)
        is_known = (training.levels(rule_bins) != UNSEEN) | (column.codes < 0)
        if not is_known.all():
            tally = Tally.of(column.take(is_known), None if weights is None else weights[is_known])
            return fit_binning(name, tally, spec, scenario.bins)
    if name in training.readings or spec.has_categories or not rule_bins.is_numeric:
        return training.binning(name).without_prices
    # The card knows how its numbers are written, and which words stand among them, where the scenario may not.
    words = [code for code in rule_bins.reading.special if not numbers_among([code])]
    special = tuple(dict.fromkeys([*(key(each.value) for each in spec.special), *words]))
    column = training.column(name, replace(rule_bins.reading, special=special))
    return fit_binning(name, Tally.of(column, weights), spec, scenario.bins)


def _aside_prices(bins: Bins, spec: AttributeSpec) -> dict[int, Aside]:
    """The scenario's prices for empty cells and special codes, by the level of each."""
    prices: dict[int, Aside] = {}
    if spec.missing is not None:
        prices[bins.by_key[EMPTY_KEY]] = spec.missing
    keys_of_numbers = numbers_among(bins.by_key)
    for special in spec.special:
        its_key = key(special.value)
        if its_key not in bins.by_key and not isinstance(special.value, str):  # the number 7 may be the card's 007
            its_key = keys_of_numbers.get(special.value, its_key)
        if its_key in bins.by_key:
            prices[bins.by_key[its_key]] = special
        elif special.enter is not None or special.leave is not None:
            raise LpgameError(
                f"The scenario prices the special code {special.value!r} of {bins.name!r}, but the card has no "
                "level for it. Remove the code's enter and leave."
            )
    return prices
