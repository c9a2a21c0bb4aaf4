"""What each row can show, and at what price.

A row that passes with the levels j keeps the sum over the attributes of part[j] - payment[j], where `part` is the
attribute's part of the profit. Counted down from each attribute's greatest part, that is a loss of 0 or more. So a
row's best way through is that of least loss, and it moves if that loss is below its budget: what it would lose by
staying put.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpgame.model.costs import times
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.model.stakes import Pay
from lpgame.scorecards.attack.choices import Choices
from lpgame.scorecards.attack.ladder import Ladder
from lpgame.tables.applicants import Applicants, Selection
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks
from lpgame.tables.columns.book import or_ones

INDIFFERENCE = 1e-12  # a gain below this share of the profit is rounding, and moves nobody
_CELLS_AT_ONCE = 1_000_000  # rows times attributes: bounds the memory that a block's levels take
_PRICES_IN_A_CELL = 4  # so many prices of a row's own take about the memory that a cell's other arrays do


class Menu(NamedTuple):
    """What a rule tells apart: its bins for each of the scenario's attributes, and where it scores other values too."""

    bins: tuple[Bins, ...]
    scores_unseen: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Prices:
    """Some rows' `Moves` under one rule, as arrays. The levels here are the `Choices` of each attribute.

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
        The checks whose dearer costs a lie must meet.
    cost_factor : float
        A factor on all costs of faking, the checks' too.
    """

    applicants: Applicants
    training: Applicants
    checks: Checks = ()
    cost_factor: float = 1.0
    _choices: dict[tuple[Bins, bool], Choices] = field(default_factory=dict, repr=False)
    _unscaled: dict[Menu, Prices] = field(default_factory=dict, repr=False)

    def scaled(self, factor: float) -> "Moves":
        """The same moves at a multiple of their prices."""
        return replace(self, cost_factor=self.cost_factor * factor)

    def with_checks(self, checks: Checks) -> "Moves":
        """The moves of the same rows, if their lies must meet the costs of just these checks."""
        return self if checks == self.checks else replace(self, checks=checks, _choices={}, _unscaled={})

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

    def in_blocks(self, menu: Menu) -> Iterator["Moves"]:
        """The rows in their order, few enough at a time."""
        rows, choices = len(self.applicants), self.choices(menu)
        own_prices = sum(len(each) for each in choices if each.ladder.counts_units)
        rows_at_once = max(_CELLS_AT_ONCE // (len(choices) + own_prices // _PRICES_IN_A_CELL), 1)
        if rows <= rows_at_once:
            return iter([self])
        for each in choices:  # read now, and not again for each block
            self.applicants.column(each.bins.name, each.ladder.bins.reading)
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

    def choices(self, menu: Menu) -> list[Choices]:
        """What can be shown in each attribute."""
        keys = [(bins, bins.name in menu.scores_unseen) for bins in menu.bins]
        for bins, scores_unseen in keys:
            if (bins, scores_unseen) not in self._choices:
                checked = [check.attributes[bins.name] for check in self.checks if bins.name in check.attributes]
                ladder = Ladder.under(
                    bins, [self.training.scenario.attributes[bins.name].cost, *checked], self.training
                )
                self._choices[bins, scores_unseen] = Choices.of(ladder, bins, scores_unseen=scores_unseen)
        return [self._choices[key] for key in keys]

    def prices(self, menu: Menu) -> Prices:
        """What it costs each row to show each of those choices."""
        if menu not in self._unscaled:
            levels, origins, costs = zip(*(each.priced(self.applicants) for each in self.choices(menu)), strict=True)
            self._unscaled[menu] = Prices(np.column_stack(levels), np.column_stack(origins), costs)
        prices = self._unscaled[menu]
        if self.cost_factor == 1:
            return prices
        return replace(prices, costs=[times(each, self.cost_factor) for each in prices.costs])

    def parts(self, menu: Menu) -> list[Floats]:
        """Each attribute's part of the profit, by shown choice. A good row's profit is split equally."""
        choices = self.choices(menu)
        if not self.applicants.is_bad.any():
            return [np.full(len(each), self.applicants.book.good_profit / len(choices)) for each in choices]
        parts = [each.parts for each in choices]
        for at, part in enumerate(parts):
            if np.isnan(part).any() and np.isnan(part[self.prices(menu).levels[:, at]]).any():
                raise LpgameError(
                    f"Some bad rows have a value of {menu.bins[at].name!r} that has no level, so the profit by level "
                    "does not say what they earn. Give the attribute one profit for all levels."
                )
        return [np.nan_to_num(part, nan=np.nanmin(part)) for part in parts]

    def payments(self, menu: Menu) -> Prices:
        """What a row pays if it passes. Under "on_pass", that is at most each attribute's part of the profit."""
        prices = self.prices(menu)
        if self.pay == "always":
            return prices
        pairs = zip(prices.costs, self.parts(menu), strict=True)
        return replace(prices, costs=[np.where(np.isinf(each), each, np.minimum(each, part)) for each, part in pairs])

    def losses(self, menu: Menu) -> Prices:
        """What a row that passes keeps less than the greatest profit."""
        payments = self.payments(menu)
        # A matrix can be large, so it is not copied for nothing.
        pairs = zip(payments.costs, self.parts(menu), strict=True)
        return replace(payments, costs=[each + (part.max() - part) if np.ptp(part) else each for each, part in pairs])

    def budgets(self, menu: Menu, passes: Booleans) -> Floats:
        """For each row, the loss below which moving leaves it more than staying put."""
        parts, levels = self.parts(menu), replace(self, cost_factor=1.0).prices(menu).levels
        greatest_profit = sum(part.max() for part in parts)
        earned_by_staying = np.where(passes, sum(part[own] for part, own in zip(parts, levels.T, strict=True)), 0.0)
        budgets = greatest_profit * (1 - INDIFFERENCE) - earned_by_staying
        return np.asarray(budgets * or_ones(self.applicants.book.profit_factors, len(levels)))
