"""What each row can show, and at what price.

A row that passes with the levels j keeps the sum over the attributes of part[j] - payment[j], where `part` is the
attribute's part of the profit. Counted down from each attribute's greatest part, that is a loss of 0 or more. So a
row's best way through is that of least loss, and it moves if that loss is below its budget: what it would lose by
staying put.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import joblib
import numpy as np

from lpgame.individuals.pricing import priced_rows, profit_parts
from lpgame.model.costs import times
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.model.stakes import Pay
from lpgame.tables.applicants import Applicants, Selection
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks
from lpgame.tables.columns.book import or_ones

INDIFFERENCE = 1e-12  # a gain below this share of the profit is rounding, and moves nobody
_CELLS_AT_ONCE = 1_000_000  # rows times attributes: bounds the memory that a block's prices take


@dataclass(frozen=True, eq=False)
class Prices:
    """Some rows' `Moves` to the levels of one rule, as arrays.

    Attributes
    ----------
    levels : array
        Each row's own level of each attribute.
    origins : array
        By row and attribute, the line of `costs` that holds for it. Rows that pay alike share a line.
    costs : list of array
        For each attribute, the money to show each level, by origin. It is infinite where that cannot be done.
    """

    levels: Integers
    origins: Integers
    costs: Sequence[Floats]

    def take(self, rows: Selection) -> "Prices":
        return Prices(self.levels[rows], self.origins[rows], self.costs)

    def by_attribute(self, shown: Integers) -> Floats:
        """What each row pays in each attribute to show these levels."""
        return np.column_stack([each[self.origins[:, at], shown[:, at]] for at, each in enumerate(self.costs)])

    def total(self, shown: Integers) -> Floats:
        """What each row pays in all to show these levels."""
        return np.asarray(sum(each[self.origins[:, at], shown[:, at]] for at, each in enumerate(self.costs)))


@dataclass(frozen=True, eq=False)
class Moves:
    """What each of some applicants can show, and at what price. A cost factor or a check makes another `Moves`.

    Attributes
    ----------
    applicants : Applicants
        The rows that may move. What passing earns differs by class, so only `bad` and `good` have losses and budgets.
    training : Applicants
        The rows whose bins are the scenario's ladders.
    checks : tuple of Check
        The checks that are bought.
    cost_factor : float
        A factor on all costs of faking, the checks' too.
    """

    applicants: Applicants
    training: Applicants
    checks: Checks = ()
    cost_factor: float = 1.0
    _unscaled: dict[tuple[Bins, ...], Prices] = field(default_factory=dict, repr=False)

    def scaled(self, factor: float) -> "Moves":
        """The same moves at a multiple of their prices."""
        return replace(self, cost_factor=self.cost_factor * factor)

    def take(self, rows: Selection) -> "Moves":
        """The moves of some of the rows."""
        return replace(self, applicants=self.applicants.take(rows), _unscaled={})

    @cached_property
    def bad(self) -> "Moves":
        """The moves of the bad rows."""
        return replace(self, applicants=self.applicants.bad, _unscaled={})

    @cached_property
    def good(self) -> "Moves":
        """The moves of the good rows."""
        return self.take(~self.applicants.is_bad)

    def in_blocks(self) -> Iterator["Moves"]:
        """The rows in their order, few enough at a time."""
        rows = len(self.applicants)
        rows_at_once = max(_CELLS_AT_ONCE // len(self.training.scenario.attributes), 1)
        if rows <= rows_at_once:
            return iter([self])
        return (self.take(slice(start, start + rows_at_once)) for start in range(0, rows, rows_at_once))

    @property
    def pay(self) -> Pay:
        return self.training.stakes.pay

    @property
    def game(self) -> Game:
        """The paper's game of the training rows, with the checks in force."""
        game = self.training.game
        for check in self.checks:
            game = check.applied(game, self.training.binnings)
        return game

    @cached_property
    def digest(self) -> str:
        """Equal for two `Moves` of the same rows if they have the same prices, as two sets of checks may."""
        return str(joblib.hash([self._priced(bins)[2].tobytes() for bins in self.training.bins.values()]))

    def prices(self, bins: Mapping[str, Bins]) -> Prices:
        """What it costs to show each level of these bins, of which there are some for every attribute."""
        all_bins = tuple(bins.values())
        if all_bins not in self._unscaled:
            levels, origins, costs = zip(*map(self._priced, all_bins), strict=True)
            self._unscaled[all_bins] = Prices(np.column_stack(levels), np.column_stack(origins), costs)
        prices = self._unscaled[all_bins]
        if self.cost_factor == 1:
            return prices
        return replace(prices, costs=[times(each, self.cost_factor) for each in prices.costs])

    def _priced(self, bins: Bins) -> tuple[Integers, Integers, Floats]:
        """A check never makes a move cheaper."""
        own_cost = self.training.scenario.attributes[bins.name].cost
        checked_costs = [check.attributes[bins.name] for check in self.checks if bins.name in check.attributes]
        return priced_rows(self.applicants, bins, [own_cost, *checked_costs])

    def parts(self, bins: Mapping[str, Bins]) -> list[Floats]:
        """Each attribute's part of the profit, by shown level. A good row's profit is split equally."""
        costs = replace(self, cost_factor=1.0).prices(bins).costs
        if self.applicants.is_bad.any():
            return [profit_parts(self.training, *each) for each in zip(bins.values(), costs, strict=True)]
        return [np.full(each.shape[1], self.applicants.book.good_profit / len(bins)) for each in costs]

    def payments(self, bins: Mapping[str, Bins]) -> Prices:
        """What a row pays if it passes. Under "on_pass", that is at most each attribute's part of the profit."""
        prices = self.prices(bins)
        if self.pay == "always":
            return prices
        pairs = zip(prices.costs, self.parts(bins), strict=True)
        return replace(prices, costs=[np.where(np.isinf(each), each, np.minimum(each, part)) for each, part in pairs])

    def losses(self, bins: Mapping[str, Bins]) -> Prices:
        """What a row that passes keeps less than the greatest profit."""
        payments = self.payments(bins)
        # A matrix can be large, so it is not copied for nothing.
        pairs = zip(payments.costs, self.parts(bins), strict=True)
        return replace(payments, costs=[each + (part.max() - part) if np.ptp(part) else each for each, part in pairs])

    def budgets(self, bins: Mapping[str, Bins], passes: Booleans) -> Floats:
        """For each row, the loss below which moving leaves it more than staying put."""
        parts, levels = self.parts(bins), self.prices(bins).levels
        greatest_profit = sum(part.max() for part in parts)
        earned_by_staying = np.where(passes, sum(part[own] for part, own in zip(parts, levels.T, strict=True)), 0.0)
        budgets = greatest_profit * (1 - INDIFFERENCE) - earned_by_staying
        return np.asarray(budgets * or_ones(self.applicants.book.profit_factors, len(levels)))
