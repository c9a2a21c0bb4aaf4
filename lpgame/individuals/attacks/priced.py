"""A card and a table as the attack takes them: each level with its risk and its prices, and each row as levels.

A level's risk is its points with the sign turned, so a row passes if its risks sum to at most a limit.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lpgame.cards.card import Scorecard
from lpgame.cards.content import least_approved
from lpgame.cards.labels import listed
from lpgame.cards.scoring import total_points
from lpgame.model.costs import MatrixCost
from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.model.results import Figures
from lpgame.model.stakes import Stakes
from lpgame.tables.bins import UNSEEN, Levels
from lpgame.tables.columns.book import Book
from lpgame.tables.scenario import Scenario
from lpgame.validation.figures import Chances, figures_of_mistakes


@dataclass(frozen=True, eq=False)
class PricedLevels:
    """One attribute as an attacker sees it."""

    labels: tuple[str, ...]
    risks: Floats
    move_costs: Floats  # money, by true and shown level
    part: Floats  # money: the attribute's part of the profit, by shown level


@dataclass(frozen=True, eq=False)
class PricedScore:
    """A score with the scenario's prices, and the rows that meet it. Its risks are finite.

    `is_declined` has an entry for each good row. Only `good_levels` can be UNSEEN, which picks the last level.
    `stand_ins` are the risks that replace minus and plus infinity.
    `test_index` says where the bad rows are in a test table, if they come from one.
    """

    kind: str
    attributes: Mapping[str, PricedLevels]
    limit: float
    bad_levels: Mapping[str, Levels]
    bad_book: Book
    is_declined: Booleans
    good_levels: Mapping[str, Levels]
    good_book: Book
    test_index: "pd.Index[Any] | None" = field(default=None, kw_only=True)
    stand_ins: tuple[float, float] = field(default=(-math.inf, math.inf), kw_only=True)

    @property
    def declined_levels(self) -> dict[str, Levels]:
        """The levels of the good rows that are declined. None of them is UNSEEN."""
        declined = {}
        for name, attribute in self.attributes.items():
            levels = self.good_levels[name][self.is_declined]
            declined[name] = np.where(levels == UNSEEN, len(attribute.labels) - 1, levels).astype(levels.dtype)
        return declined

    def true_risks(self) -> tuple[Floats, Floats]:
        """The risks of the good rows and of the bad rows, as they are."""
        good = self._total_risks([self.good_levels[name] for name in self.attributes])
        bad = self._total_risks([self.bad_levels[name] for name in self.attributes])
        return good, bad

    def shown_risks(self, shown: Integers, rows: Integers, *, are_bad: bool) -> Floats:
        """The risks of these rows of one class if they show those levels, which have a column for each attribute."""
        return self._total_risks(list(shown.T))

    def _total_risks(self, columns: Sequence[Levels]) -> Floats:
        total = np.zeros(len(columns[0]))
        passes, is_ruled_out = np.zeros((2, len(total)), dtype=bool)
        passing, blocking = self.stand_ins
        for attribute, levels in zip(self.attributes.values(), columns, strict=True):
            risks = attribute.risks[levels]
            total += risks
            passes |= risks == passing
            is_ruled_out |= risks == blocking
        # Rows with infinite points tie, whatever their other levels are.
        return np.select([is_ruled_out, passes], [blocking, passing], total)

    def figures(self, stakes: Stakes, *, declined: Chances, approved: Chances) -> Figures:
        """The figures for these chances of each good row being declined, and of each bad row being approved."""
        return figures_of_mistakes(
            stakes, declined=declined, good_book=self.good_book, approved=approved, bad_book=self.bad_book
        )

    def for_good_rows(self) -> Self:
        """The same score with the profit of a good applicant, split equally among the attributes."""
        part = self.good_book.good_profit / len(self.attributes)
        attributes = {name: replace(each, part=np.full(len(each.part), part)) for name, each in self.attributes.items()}
        return replace(self, attributes=attributes)

    def scaled(self, factor: float) -> Self:
        """The same score at a multiple of the costs of faking."""
        if factor == 1:
            return self
        attributes = {
            name: replace(each, move_costs=MatrixCost(each.move_costs).scaled(factor).matrix(len(each.risks), None))
            for name, each in self.attributes.items()
        }
        return replace(self, attributes=attributes)


def check_attributes(card: Scorecard, scenario: Scenario) -> None:
    """Refuse a card with an attribute that the scenario does not price."""
    if unknown := [name for name in card.points if name not in scenario.attributes]:
        raise LpgameError(
            f"The points table names columns that are no attributes: {listed(unknown)}. "
            f"{suggestion(unknown[0], scenario.attributes)}"
        )


def priced_score(
    kind: str,
    card: Scorecard,
    attributes: Mapping[str, PricedLevels],
    *,
    good_levels: Mapping[str, Levels],
    good_book: Book,
    bad_levels: Mapping[str, Levels],
    bad_book: Book,
) -> PricedScore:
    """Put the parts together. The good rows' levels are those of the card's bins.

    An attribute in which some good rows are UNSEEN must have a last level for them.
    """
    limit = -least_approved(card)
    passing, blocking = _stand_ins(list(attributes.values()), limit)
    finite = {
        name: replace(each, risks=np.nan_to_num(each.risks, neginf=passing, posinf=blocking))
        for name, each in attributes.items()
    }
    return PricedScore(
        kind=kind,
        attributes=finite,
        limit=limit,
        bad_levels=bad_levels,
        bad_book=bad_book,
        is_declined=total_points(card, good_levels) < least_approved(card),
        good_levels=good_levels,
        good_book=good_book,
        stand_ins=(passing, blocking),
    )


def _stand_ins(attributes: Sequence[PricedLevels], limit: float) -> tuple[float, float]:
    """Finite risks that decide every row as minus and plus infinity do."""
    greatest_sum = sum(np.abs(each.risks[np.isfinite(each.risks)]).max(initial=0.0) for each in attributes)
    decisive = greatest_sum + abs(limit) + 1
    # A level that blocks must outweigh a level that passes in every other attribute.
    return -decisive, len(attributes) * decisive
