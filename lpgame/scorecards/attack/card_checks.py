"""Between a card's checks, which name columns, and a scenario's, which say what a lie then costs."""

import math
from collections.abc import Sequence
from dataclasses import replace

from lpgame.model.costs import FlatCost
from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.content import columns_with_points
from lpgame.scorecards.cards.labels import listed
from lpgame.tables.checks import Check, Checks


def carrying(card: Scorecard, checks: Checks) -> Scorecard:
    """The card with those of the checks that verify a column in which it has points."""
    with_points = columns_with_points(card)
    columns = {check.name: tuple(name for name in with_points if name in check.attributes) for check in checks}
    prices = {check.name: check.price for check in checks if columns[check.name]}
    return replace(card, checks={name: columns[name] for name in prices}, check_prices=prices)


def checks_of(card: Scorecard, known: Checks, groups: Sequence[Sequence[str]]) -> Checks:
    """The card's checks as they are known, each for just the columns that the card has it verify, and their groups."""
    by_name, checks = {check.name: check for check in known}, []
    for name, columns in card.checks.items():
        if name not in by_name:
            raise LpgameError(
                f"The card has the check {name!r}, but the scenario does not say what it costs and finds. "
                "Add it under [[checks]]."
            )
        check = by_name[name]
        if lacking := [column for column in columns if column not in check.attributes]:
            raise LpgameError(f"On the card, the check {name!r} verifies {listed(lacking)}, but not in the scenario.")
        others = [column for group in groups if set(group) & set(columns) for column in group if column not in columns]
        if unchecked := [column for column in others if column in columns_with_points(card)]:
            raise LpgameError(
                f"On the card, the check {name!r} is not run for {listed(unchecked)}, which the scenario ties to a "
                "column that it verifies. Add that to the card's check, or fit the card again."
            )
        checks.append(replace(check, attributes={column: check.attributes[column] for column in (*columns, *others)}))
    return tuple(checks)


def rival_checks(checks: Checks) -> Checks:
    """The checks that share a column with another, if it matters to a liar which of the two is run."""

    def are_rivals(first: Check, second: Check) -> bool:
        shared = first.attributes.keys() & second.attributes.keys()
        costs = [check.attributes[name] for name in shared for check in (first, second)]
        stop_all_lies = (
            not first.miss
            and not second.miss
            and all(isinstance(cost, FlatCost) and cost.price == math.inf for cost in costs)
        )
        return bool(shared) and first is not second and not stop_all_lies

    return tuple(check for check in checks if any(are_rivals(check, other) for other in checks))
