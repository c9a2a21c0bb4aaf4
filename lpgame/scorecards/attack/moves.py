"""What each row can show, and at what price.

A row that passes with the levels j keeps the sum over the attributes of part[j] - payment[j], where `part` is the
attribute's part of the profit. Counted down from each attribute's greatest part, that is a loss of 0 or more. So a
row's best way through is that of least loss, and it moves if that loss is below its budget: what it would lose by
staying put.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpgame.model.costs import Cost, fixed, times
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats
from lpgame.model.stakes import Pay
from lpgame.scorecards.attack.choices import Choices, Priced
from lpgame.scorecards.attack.ladder import Ladder
from lpgame.scorecards.attack.offers import Offers
from lpgame.scorecards.attack.prices import Prices
from lpgame.tables.applicants import Applicants, Selection
from lpgame.tables.bins import Bins
from lpgame.tables.checks import Checks
from lpgame.tables.columns.book import or_ones

INDIFFERENCE = 1e-12  # a gain below this share of the profit is rounding, and moves nobody
_CELLS_AT_ONCE = 1_000_000  # rows times attributes: bounds the memory that a block's levels take
_MOST_OPTIONS = 10_000  # of a bundle, about
_PRICES_IN_A_CELL = 4  # so many prices of a row's own take about the memory that a cell's other arrays do


class Menu(NamedTuple):
    """What a rule tells apart: its bins for each of the scenario's attributes, and where it scores other values too.

    Unless it `is_bundled`, each column is priced alone, and the caller must keep the lies consistent.
    """

    bins: tuple[Bins, ...]
    scores_unseen: frozenset[str] = frozenset()
    is_bundled: bool = True

    @property
    def alone(self) -> "Menu":
        return self._replace(is_bundled=False)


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
    has_cheap_blanks : bool
        Whether a cell can be left empty for the price of the column's least lie, whatever the checks. A fit guards
        against that, since nothing is easier than to leave out a field, and no check can prove an empty one wrong.
    """

    applicants: Applicants
    training: Applicants
    checks: Checks = ()
    cost_factor: float = 1.0
    has_cheap_blanks: bool = False
    _choices: dict[tuple[Bins, bool, tuple[Cost, ...]], Choices] = field(default_factory=dict, repr=False)
    _ladders: dict[tuple[Bins, tuple[Cost, ...]], Ladder] = field(default_factory=dict, repr=False)
    _unscaled: dict[Menu, Offers] = field(default_factory=dict, repr=False)
    _priced: dict[tuple[Choices, Applicants], Priced] = field(default_factory=dict, repr=False)

    def scaled(self, factor: float) -> "Moves":
        """The same moves at a multiple of their prices."""
        return replace(self, cost_factor=self.cost_factor * factor)

    def with_checks(self, checks: Checks) -> "Moves":
        """The moves of the same rows, if their lies must meet the costs of just these checks."""
        return self if checks == self.checks else replace(self, checks=checks, _unscaled={})

    def take(self, rows: Selection) -> "Moves":
        """The moves of some of the rows."""
        return self.of_others(self.applicants.take(rows))

    def of_others(self, applicants: Applicants) -> "Moves":
        """The moves of other rows on the same ladders."""
        return replace(self, applicants=applicants, _unscaled={}, _priced={})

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
        sizes = {each.bins.name: len(each) for each in choices}
        for group in self.training.scenario.groups:
            own_prices += len(group) * min(math.prod(sizes.get(name, 1) for name in group), _MOST_OPTIONS)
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
        """The game of the training rows' columns, each alone, with the checks in force."""
        game = self.training.game_by_column
        for check in self.checks:
            game = check.applied(game, self.training.binnings)
        return game

    def choices(self, menu: Menu) -> list[Choices]:
        """What can be shown in each attribute."""
        choices = []
        for bins in menu.bins:
            spec, scores_unseen = self.training.scenario.attributes[bins.name], bins.name in menu.scores_unseen
            checked = tuple(check.attributes[bins.name] for check in self.checks if bins.name in check.attributes)
            if (bins, scores_unseen, checked) not in self._choices:
                # A column that follows others cannot be faked on its own.
                ladder = Ladder.under(bins, (fixed() if spec.follows else spec.cost, *checked), self.training)
                ladder = replace(ladder, has_cheap_blanks=self.has_cheap_blanks)
                ladder = self._ladders.setdefault((ladder.bins, checked), ladder)  # which knows its prices already
                self._choices[bins, scores_unseen, checked] = Choices.of(ladder, bins, scores_unseen=scores_unseen)
            choices.append(self._choices[bins, scores_unseen, checked])
        return choices

    def offers(self, menu: Menu) -> Offers:
        """The bundles that these choices make, and what each row pays for their options at a cost factor of 1."""
        if not self.training.scenario.groups or not len(self.applicants):
            menu = menu.alone
        if menu not in self._unscaled:
            choices, rows = self.choices(menu), self.applicants
            if menu.is_bundled:
                self._unscaled[menu] = self.offers(menu.alone).bundled(choices, rows)
            else:
                for each in choices:
                    if (each, rows) not in self._priced:
                        self._priced[each, rows] = each.priced(rows)
                self._unscaled[menu] = Offers.alone([self._priced[each, rows] for each in choices])
        return self._unscaled[menu]

    def prices(self, menu: Menu) -> Prices:
        """What it costs each row to show each option of each bundle."""
        return self.offers(menu).bundles.joined(self._prices_by_column(menu))

    def _prices_by_column(self, menu: Menu) -> Prices:
        prices = self.offers(menu).prices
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
            if np.isnan(part).any() and np.isnan(part[self.offers(menu.alone).prices.levels[:, at]]).any():
                raise LpgameError(
                    f"Some bad rows have a value of {menu.bins[at].name!r} that has no level, so the profit by level "
                    "does not say what they earn. Give the attribute one profit for all levels."
                )
        return [np.fmax(part, np.fmin.reduce(part)) for part in parts]  # NaN becomes the least part

    def payments(self, menu: Menu) -> Prices:
        """What a row pays in each column if it passes. Under "on_pass", that is at most its part of the profit."""
        prices = self._prices_by_column(menu)
        if self.pay == "always":
            return prices
        pairs = zip(prices.costs, self.offers(menu).by_option(self.parts(menu)), strict=True)
        return replace(prices, costs=[np.where(np.isinf(each), each, np.minimum(each, part)) for each, part in pairs])

    def losses(self, menu: Menu) -> Prices:
        """What a row that passes keeps less than the greatest profit, by bundle."""
        payments, offers = self.payments(menu), self.offers(menu)
        forgone = offers.by_option([part.max() - part for part in self.parts(menu)])
        # A matrix can be large, so it is not copied for nothing.
        costs = [each + own if own.any() else each for each, own in zip(payments.costs, forgone, strict=True)]
        return offers.bundles.joined(replace(payments, costs=costs))

    def budgets(self, menu: Menu, passes: Booleans) -> Floats:
        """For each row, the loss below which moving leaves it more than staying put."""
        parts, levels = self.parts(menu), self.offers(menu.alone).prices.levels
        greatest_profit = sum(part.max() for part in parts)
        earned_by_staying = np.where(passes, sum(part[own] for part, own in zip(parts, levels.T, strict=True)), 0.0)
        budgets = greatest_profit * (1 - INDIFFERENCE) - earned_by_staying
        return np.asarray(budgets * or_ones(self.applicants.book.profit_factors, len(levels)))
