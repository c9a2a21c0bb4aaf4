"""A card and a table as the attack takes them: each level with its risk and its prices, and each row as levels.

A level's risk is its points with the sign turned, so a row passes if its risks sum to at most a limit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lpgame.model.costs import MatrixCost
from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.quantities import Floats
from lpgame.scorecards.card import Scorecard, least_approved, total_points
from lpgame.scorecards.labels import listed
from lpgame.tables.bins import Levels
from lpgame.tables.scenario import Scenario


@dataclass(frozen=True, eq=False)
class PricedLevels:
    """One attribute as an attacker sees it."""

    labels: tuple[str, ...]
    risks: Floats
    move_costs: Floats  # money, by true and shown level
    part: Floats  # money: the attribute's part of the profit, by shown level


@dataclass(frozen=True, eq=False)
class PricedScore:
    """A score with the scenario's prices, and the rows that meet it. Its risks are finite, and no level is UNSEEN."""

    kind: str
    attributes: Mapping[str, PricedLevels]
    limit: float
    bad_levels: Mapping[str, Levels]
    false_alarm_rate: float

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
    bad_levels: Mapping[str, Levels],
) -> PricedScore:
    """Put the parts together. The good rows' levels are those of the card's bins."""
    limit = -least_approved(card)
    finite = _with_finite_risks(list(attributes.values()), limit)
    return PricedScore(
        kind=kind,
        attributes=dict(zip(attributes, finite, strict=True)),
        limit=limit,
        bad_levels=bad_levels,
        false_alarm_rate=float(np.mean(total_points(card, good_levels) < least_approved(card))),
    )


def _with_finite_risks(attributes: Sequence[PricedLevels], limit: float) -> list[PricedLevels]:
    """Replace infinite risks by finite ones that decide every row in the same way."""
    greatest_sum = sum(np.abs(each.risks[np.isfinite(each.risks)]).max(initial=0.0) for each in attributes)
    decisive = greatest_sum + abs(limit) + 1
    # A level that blocks must outweigh a level that passes in every other attribute.
    blocking = len(attributes) * decisive
    return [replace(each, risks=np.nan_to_num(each.risks, neginf=-decisive, posinf=blocking)) for each in attributes]
