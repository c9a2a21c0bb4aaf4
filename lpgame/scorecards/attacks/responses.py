"""Each bad row's best response to a card that stays as it is.

A row that shows the passing levels j in place of its own levels i keeps the sum over the attributes of
part[j] - payment[i, j]. Counted down from each attribute's greatest part, that is a loss of 0 or more, so the best
levels to show solve the knapsack with losses for costs. The row moves if they leave it more than staying put.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.model.stakes import Pay
from lpgame.scorecards.attacks.knapsack import cheapest_moves, move_sums, row_sums
from lpgame.scorecards.attacks.priced import PricedLevels, PricedScore

_INDIFFERENCE = 1e-12  # a gain below this share of the profit is rounding, and moves nobody


@dataclass(frozen=True, eq=False)
class Responses:
    """What some bad rows do. Each field has one entry for each row."""

    is_blocked: Booleans  # as it is
    least_costs: Floats  # money: the least that passing costs, infinite where it cannot be done
    moves: Booleans
    shown: Integers  # the levels that it shows if it moves


def best_responses(levels: Integers, score: PricedScore, pay: Pay) -> Responses:
    """The responses of rows of `levels`, which have one column for each of the score's attributes."""
    attributes = score.attributes.values()
    risks = [each.risks for each in attributes]
    move_costs = [each.move_costs for each in attributes]
    parts = [each.part for each in attributes]
    paid = [payments(each, pay) for each in attributes]
    losses = [payment + (part.max() - part) for payment, part in zip(paid, parts, strict=True)]

    shown, least_costs = cheapest_moves(levels, risks, move_costs, score.limit)
    is_blocked = (shown != levels).any(axis=1) | np.isinf(least_costs)
    cheapest_is_best = all(map(np.array_equal, losses, move_costs))
    if not cheapest_is_best:
        shown, _ = cheapest_moves(levels, risks, losses, score.limit)

    earned_by_staying = np.where(is_blocked, 0.0, row_sums(parts, levels))
    earned_by_moving = row_sums(parts, shown) * (1 - _INDIFFERENCE)
    gains = move_sums(paid, levels, shown) + earned_by_staying < earned_by_moving
    return Responses(is_blocked, least_costs, moves=np.isfinite(least_costs) & gains, shown=shown)


def payments(attribute: PricedLevels, pay: Pay) -> Floats:
    """What a passing row pays, by true and shown level. Under "on_pass", that is at most the attribute's part."""
    costs = attribute.move_costs
    if pay == "always":
        return costs
    return np.where(np.isfinite(costs), np.minimum(costs, attribute.part), np.inf)
