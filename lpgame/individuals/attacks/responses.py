"""Each bad row's best response to a card that stays as it is.

A row that shows the passing levels j in place of its own levels i keeps the sum over the attributes of
part[j] - payment[i, j]. Counted down from each attribute's greatest part, that is a loss of 0 or more, so the best
levels to show solve the knapsack with losses for costs. The row moves if they leave it more than staying put.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lpgame.individuals.attacks.knapsack import Moves, can_afford, cheapest_moves, move_sums, row_sums
from lpgame.individuals.attacks.priced import PricedLevels, PricedScore
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.model.stakes import Pay
from lpgame.tables.bins import Levels
from lpgame.tables.columns.book import or_ones

_CELLS_AT_ONCE = 1_000_000  # rows times attributes: bounds the memory that the rows' levels take
_INDIFFERENCE = 1e-12  # a gain below this share of the profit is rounding, and moves nobody


@dataclass(frozen=True, eq=False)
class Responses:
    """What some bad rows do. Each field has one entry for each row."""

    is_blocked: Booleans  # as it is
    least_costs: Floats  # money: the least that passing costs, infinite where it cannot be done
    moves: Booleans
    shown: Integers  # the levels that it shows if it moves
    cost_gaps: Floats  # money: how far its least cost, or its loss, may be overstated; 0 unless the work ran out
    is_in_doubt: Booleans  # it stays put, but the work ran out before that was proven best


@dataclass(frozen=True, eq=False)
class GoodResponses:
    """What the good rows do. Only those that are declined have a reason to move."""

    declined: Floats  # each good row's chance of still being declined
    moved_share: float  # of all good applicants
    spend: Money  # on average over all good applicants
    shown: Integers  # by the declined rows: their own levels if they do not move
    cost_gap: Money = 0.0  # how far a row's loss may be overstated


def best_responses(levels: Integers, score: PricedScore, pay: Pay, profit_factors: Floats | None = None) -> Responses:
    """The responses of rows of `levels`, which have one column for each of the score's attributes."""
    attributes = score.attributes.values()
    risks = [each.risks for each in attributes]
    move_costs = [each.move_costs for each in attributes]
    losses = [move_losses(each, pay) for each in attributes]
    is_blocked = row_sums(risks, levels) > score.limit
    budgets = loss_budgets(levels, score, is_blocked, profit_factors)

    best = cheapest = cheapest_moves(levels, risks, losses, score.limit, budgets)
    if not all(map(np.array_equal, losses, move_costs)):
        cheapest = cheapest_moves(levels, risks, move_costs, score.limit)
    return Responses(
        is_blocked,
        least_costs=cheapest.costs,
        moves=best.costs < budgets,
        shown=best.shown,
        cost_gaps=np.maximum(_gaps(best), _gaps(cheapest)),
        is_in_doubt=best.is_in_doubt(budgets),
    )


def gets_through(levels: Integers, score: PricedScore, pay: Pay, profit_factors: Floats | None) -> Booleans:
    """Whether each of these blocked rows moves and passes. It is quicker than `best_responses`."""
    attributes = score.attributes.values()
    risks = [each.risks for each in attributes]
    losses = [move_losses(each, pay) for each in attributes]
    budgets = loss_budgets(levels, score, np.ones(len(levels), dtype=bool), profit_factors)
    return can_afford(levels, risks, losses, score.limit, budgets)


def good_responses(score: PricedScore, pay: Pay) -> GoodResponses:
    """A strategic good row responds as a bad one does, for its own profit."""
    book = score.good_book
    moved, spent = np.zeros((2, len(score.is_declined)))
    shown = [np.empty((0, len(score.attributes)), dtype=np.intp)]
    if book.good_strategic_share:
        own_score = score.for_good_rows()
        prices = [payments(each, pay) for each in own_score.attributes.values()]
        declined_rows = np.flatnonzero(score.is_declined)
        for block, levels in level_blocks(score.declined_levels):
            rows = declined_rows[block]
            responses = best_responses(levels, own_score, pay, book.take(rows).profit_factors)
            shown.append(np.where(responses.moves[:, None], responses.shown, levels))
            moved[rows] = book.good_strategic_share * responses.moves
            spent[rows] = book.good_strategic_share * move_sums(prices, levels, shown[-1])
    return GoodResponses(score.is_declined - moved, book.mean(moved), book.mean(spent), np.concatenate(shown))


def level_blocks(bad_levels: Mapping[str, Levels]) -> Iterator[tuple[slice, Integers]]:
    """The rows, some at a time: their positions, and their levels with a column for each attribute."""
    columns = list(bad_levels.values())
    rows_at_once = max(_CELLS_AT_ONCE // len(columns), 1)
    for start in range(0, len(columns[0]), rows_at_once):
        block = slice(start, start + rows_at_once)
        yield block, np.column_stack([column[block] for column in columns]).astype(np.intp)


def payments(attribute: PricedLevels, pay: Pay) -> Floats:
    """What a passing row pays, by true and shown level. Under "on_pass", that is at most the attribute's part."""
    costs = attribute.move_costs
    if pay == "always":
        return costs
    return np.where(np.isfinite(costs), np.minimum(costs, attribute.part), np.inf)


def move_losses(attribute: PricedLevels, pay: Pay) -> Floats:
    """What a passing row keeps less than the attribute's greatest part, by true and shown level."""
    forgone = attribute.part.max() - attribute.part
    paid = payments(attribute, pay)
    return paid + forgone if forgone.any() else paid  # a matrix can be large, so it is not copied for nothing


def loss_budgets(levels: Integers, score: PricedScore, is_blocked: Booleans, profit_factors: Floats | None) -> Floats:
    """For each row, the loss below which moving leaves it more than staying put."""
    parts = [each.part for each in score.attributes.values()]
    greatest_profit = sum(part.max() for part in parts)
    earned_by_staying = np.where(is_blocked, 0.0, row_sums(parts, levels))
    budgets = greatest_profit * (1 - _INDIFFERENCE) - earned_by_staying
    return np.asarray(budgets * or_ones(profit_factors, len(levels)))


def _gaps(moves: Moves) -> Floats:
    return np.asarray(
        np.subtract(moves.costs, moves.bounds, out=np.zeros(len(moves.costs)), where=moves.bounds < np.inf)
    )
