"""Each row's cheapest way through a model: found by heuristics, and then proven by enumeration where that is small."""

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.attack.functions.enumeration import combination_counts, enumerate_below
from lpgame.scorecards.attack.functions.grid import Grid
from lpgame.scorecards.attack.functions.heuristics import cheapen, climb, evolve
from lpgame.scorecards.attack.functions.search import Search

_SPENDING_SHARES = (1e-9, 0.125, 0.25, 0.5, 1.0)  # of the budget, for one climb each: free moves come first
_RESTARTS = 3  # of the evolution, for rows that have found no way within their budget
_GENERATIONS = 12  # of each of those
_CHEAPENING_GENERATIONS = 4  # for the other rows, which can only lower their cost
_SHARED_COMBINATIONS = 5_000_000  # of all rows together: boosted trees score as many in under a minute
_SHARED_BEYOND_BUDGET = 500_000  # ways that nobody can afford change no rate, so they get less
_OWN_COMBINATIONS = 500  # a row with no more is always enumerated, as that is no dearer than the heuristics


def find_cheapest(search: Search, budgets: Floats, *, effort: float = 1.0) -> None:
    """Search below each row's budget, and then for the least cost of rows that stay put.

    `effort` is a factor on the combinations that the rows may enumerate together.
    """
    shared, shared_beyond_budget = effort * _SHARED_COMBINATIONS, effort * _SHARED_BEYOND_BUDGET
    _enumerate(search, search.open_rows(budgets), budgets, shared=0)
    reached = search.levels.copy()
    for share in _SPENDING_SHARES:
        caps = budgets * share
        climb(search, search.rows_in_doubt(caps), reached, np.minimum(caps, search.costs))
    for restart in range(_RESTARTS):
        evolve(search, search.rows_in_doubt(budgets), reached, budgets, generations=_GENERATIONS, seed=restart)
    unlimited = np.full(len(budgets), np.inf)
    _enumerate(search, search.rows_in_doubt(unlimited), unlimited, shared=0)
    climb(search, search.rows_in_doubt(unlimited), reached, unlimited)
    evolve(search, search.rows_in_doubt(unlimited), reached, unlimited, generations=_GENERATIONS, seed=0)

    unproven = search.open_rows()
    cheapen(search, unproven)
    evolve(search, unproven, search.shown.copy(), search.costs.copy(), generations=_CHEAPENING_GENERATIONS, seed=1)
    if not _enumerate(search, search.open_rows(budgets), budgets, shared=shared):
        # Costs stay unproven, but who gets through may still be settled.
        _enumerate(search, search.rows_in_doubt(budgets), budgets, shared=shared)
    else:
        _enumerate(search, search.open_rows(), unlimited, shared=shared_beyond_budget)
    cheapen(search, np.flatnonzero((search.shown != search.levels).any(axis=1)))


def least_chances(grid: Grid, budgets: Floats) -> Floats:
    """The least chance of being bad that each row is found to reach below its budget."""
    everyone = np.arange(len(budgets))
    search = Search(grid, np.zeros(len(budgets), dtype=bool), everyone)
    search.threshold = -np.inf  # nothing passes, so no row stops
    reached = search.levels.copy()
    for share in _SPENDING_SHARES:
        climb(search, everyone, reached, budgets * share)
    evolve(search, everyone, reached, budgets, generations=_CHEAPENING_GENERATIONS, seed=0)
    return search.least_chances


def _enumerate(search: Search, rows: Integers, budgets: Floats, *, shared: float) -> bool:
    """Enumerate all rows if the `shared` work allows, and otherwise those with few ways. Say whether that was all."""
    ceilings = np.minimum(search.costs, budgets)
    counts = combination_counts(search, rows, ceilings)
    is_small = counts <= _OWN_COMBINATIONS
    is_chosen = is_small | (counts[~is_small].sum() <= shared)
    enumerate_below(search, rows[is_chosen], ceilings, counts[is_chosen])
    return bool(is_chosen.all())
