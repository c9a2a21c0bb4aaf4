"""Each row's cheapest way through a model: found by heuristics, and then proven by enumeration where that is small.

Tries every combination of levels that costs a row less than a ceiling, cheapest first.

The first that passes is then the row's cheapest way through, and if none does, the ceiling is a bound on its cost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lpgame.model.quantities import Floats, Integers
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

_STEPS = 128  # into which a ceiling is cut for counting: more give a closer count, and take longer
_COMBINATIONS_AT_ONCE = 500_000  # bounds memory, unless one row alone has more
_FIRST_BATCH = 16  # combinations of each row; it doubles, so at most about half of the predictions are wasted
_MOST_COUNTED = 1e15  # far beyond any enumeration, and keeps sums of counts finite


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


class _Combinations(NamedTuple):
    owners: Integers
    shown: NDArray[Any]  # of a small type, as there are many
    costs: Floats


def combination_counts(search: Search, rows: Integers, ceilings: Floats) -> Floats:
    """For each row, no fewer than the combinations below its ceiling. They are counted with prices rounded down."""
    counts = np.zeros(len(search.costs))
    for block in search.blocks(rows, _STEPS):
        own_prices = [each[own] for each, own in zip(search.prices, search.origins[block].T, strict=True)]
        spare = ceilings[block] - sum(each.min(axis=1) for each in own_prices)
        # The combinations so far, by the steps that they cost. The zeros in front let a shift run off the end.
        by_steps = np.zeros((len(block), 2 * _STEPS))
        by_steps[:, _STEPS] = 1
        shifted = np.lib.stride_tricks.sliding_window_view(by_steps, _STEPS, axis=1)
        for prices in own_prices:
            extra = prices - prices.min(axis=1, keepdims=True)
            shares = np.divide(extra, spare[:, None], out=np.ones(extra.shape), where=extra < spare[:, None])
            steps = (shares * _STEPS).astype(np.intp)
            totals = sum(shifted[np.arange(len(block)), _STEPS - of_level] for of_level in steps.T)
            by_steps[:, _STEPS:] = np.minimum(totals, _MOST_COUNTED)
        counts[block] = by_steps.sum(axis=1)
    return counts[rows]


def enumerate_below(search: Search, rows: Integers, ceilings: Floats, counts: Floats) -> None:
    """Settle these rows up to their ceilings. `counts` are those of `combination_counts`."""
    group_of_row = (np.cumsum(counts) - counts) // _COMBINATIONS_AT_ONCE
    for group in np.unique(group_of_row):
        members = rows[group_of_row == group]
        _try_cheapest_first(search, _combinations_below(search, members, ceilings))
        search.bounds[members] = np.minimum(search.costs[members], ceilings[members])


def _combinations_below(search: Search, rows: Integers, ceilings: Floats) -> _Combinations:
    """Add one attribute at a time, and drop what cannot stay below the ceiling even if the rest cost their least."""
    owners, costs = rows, np.zeros(len(rows))
    shown = np.empty((len(rows), 0), dtype=np.int16)
    for at, prices in enumerate(search.prices):
        room = (ceilings - search.least[:, at + 1 :].sum(axis=1))[owners]
        own = search.origins[owners, at]
        fitting = [np.flatnonzero(costs + to_level[own] < room) for to_level in prices.T]
        parents = np.concatenate(fitting)
        levels = np.arange(prices.shape[1], dtype=np.int16).repeat([len(each) for each in fitting])
        owners, costs = owners[parents], costs[parents] + prices[own[parents], levels]
        shown = np.column_stack([shown[parents], levels])
    return _Combinations(owners, shown, costs)


def _try_cheapest_first(search: Search, combinations: _Combinations) -> None:
    waiting = np.lexsort((combinations.costs, combinations.owners))
    batch = _FIRST_BATCH
    while len(waiting):
        owners = combinations.owners[waiting]
        is_next = np.arange(len(owners)) - np.searchsorted(owners, owners) < batch
        tried, waiting = waiting[is_next], waiting[~is_next]
        is_asked = np.ones((len(tried), 1), dtype=bool)
        search.attempt(combinations.owners[tried], combinations.shown[tried, None], is_asked)
        waiting = waiting[combinations.costs[waiting] < search.costs[combinations.owners[waiting]]]
        batch *= 2
