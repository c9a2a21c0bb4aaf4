"""Each row's best response to a model. It weighs losses against budgets as `attacks.responses` does for a card."""

import numpy as np

from lpgame.individuals.attacks.knapsack import move_sums
from lpgame.individuals.attacks.responses import GoodResponses, Responses, loss_budgets, move_losses, payments
from lpgame.individuals.black_box.cheapest import find_cheapest
from lpgame.individuals.black_box.score import BlackBoxScore
from lpgame.individuals.black_box.search import Search
from lpgame.model.quantities import Floats, Integers
from lpgame.model.stakes import Pay


def bad_responses_to_model(score: BlackBoxScore, pay: Pay) -> Responses:
    """The responses of all bad rows. Cost gaps count up to a row's budget, beyond which no response depends on them."""
    levels = score.model.levels[score.bad_rows]
    budgets = loss_budgets(levels, score, score.is_blocked, score.bad_book.profit_factors)
    move_costs = [each.move_costs for each in score.attributes.values()]
    losses = [move_losses(each, pay) for each in score.attributes.values()]

    best = cheapest = Search(score.model, score.bad_rows, move_costs, ~score.is_blocked)
    find_cheapest(cheapest, budgets, beyond_budget=True)
    if not all(map(np.array_equal, losses, move_costs)):
        best = Search(score.model, score.bad_rows, losses, ~score.is_blocked)
        _share_findings(cheapest, best)
        find_cheapest(best, budgets, beyond_budget=False)
        _share_findings(best, cheapest)
    is_in_doubt = np.zeros(len(levels), dtype=bool)
    is_in_doubt[best.rows_in_doubt(budgets)] = True
    return Responses(
        score.is_blocked,
        least_costs=cheapest.costs,
        moves=best.costs < budgets,
        shown=best.shown.astype(np.intp),
        cost_gaps=np.maximum(_gaps(best, budgets), _gaps(cheapest, budgets)),
        is_in_doubt=is_in_doubt,
    )


def good_responses_to_model(score: BlackBoxScore, pay: Pay) -> GoodResponses:
    """A strategic good row that is declined responds as a bad one does, for its own profit."""
    book = score.good_book
    moved, spent = np.zeros((2, len(score.is_declined)))
    levels = shown = score.model.levels[score.declined_rows]
    cost_gap = 0.0
    if book.good_strategic_share:
        own_score = score.for_good_rows()
        attributes = own_score.attributes.values()
        is_blocked = np.ones(len(levels), dtype=bool)
        budgets = loss_budgets(levels, own_score, is_blocked, book.take(score.is_declined).profit_factors)
        search = Search(score.model, score.declined_rows, [move_losses(each, pay) for each in attributes], ~is_blocked)
        find_cheapest(search, budgets, beyond_budget=False)
        moves = search.costs < budgets
        shown = np.where(moves[:, None], search.shown, levels)
        paid = move_sums([payments(each, pay) for each in attributes], levels, shown)
        moved[score.is_declined] = book.good_strategic_share * moves
        spent[score.is_declined] = book.good_strategic_share * paid
        cost_gap = float(_gaps(search, budgets).max(initial=0.0))
    return GoodResponses(score.is_declined - moved, book.mean(moved), book.mean(spent), shown, cost_gap)


def gains_by_attribute(score: BlackBoxScore, responses: Responses) -> Floats:
    """By attacker and attribute, how much its chance of being bad would rise if it took back that move alone."""
    model = score.model
    rows: Integers = score.bad_rows[responses.moves]
    shown = responses.shown[responses.moves]
    chances = model.chances(rows, shown)
    gains = np.zeros(shown.shape)
    for at, true in enumerate(model.levels[rows].T):
        fakes = shown[:, at] != true
        taken_back = shown[fakes]
        taken_back[:, at] = true[fakes]
        gains[fakes, at] = np.maximum(model.chances(rows[fakes], taken_back) - chances[fakes], 0.0)
    return gains


def _share_findings(finder: Search, other: Search) -> None:
    rows = np.flatnonzero(np.isfinite(finder.costs))
    other.keep(rows, finder.shown[rows])


def _gaps(search: Search, budgets: Floats) -> Floats:
    return np.asarray(np.maximum(np.minimum(search.costs, budgets) - search.bounds, 0.0))
