"""The multiple-choice knapsack of many rows: the cheapest levels to show whose risks sum to at most a limit.

`knapsack_kernels.py` searches one row at a time. Where a point costs the same in every attribute, and points are not
whole, this is the subset-sum problem, which no method solves quickly. So the work is capped, and answers have bounds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.prices import Prices

_FIRST_WORK = 50_000  # steps for each row, which prove nearly all rows of an ordinary card
_SHARED_WORK = 500_000_000  # steps for each further pass, shared by the rows that are still open: a second or two
_COSTS_AT_ONCE = 2_000_000  # that are copied for the search; a matrix of 2,000 levels alone has twice as many
_ROUNDING = 1e-12  # of sums of risks, which are added up in different orders
_FINAL_ROUNDING = 10 * _ROUNDING  # the last check must accept whatever the search did
_GREATEST_WHOLE = 2.0**53  # beyond it, floats skip whole numbers


@dataclass(frozen=True, eq=False)
class Ways:
    """Each row's way through: passing levels, their cost, and a lower bound on the least cost.

    The bound equals the cost if that is proven. Where no moves will do, the cost is infinite and the levels are the
    row's own.
    """

    shown: Integers
    costs: Floats
    bounds: Floats

    def is_in_doubt(self, budgets: Floats) -> Booleans:
        """Whether it is open if the row can pass for less than its budget."""
        return (self.bounds < budgets) & (budgets <= self.costs)


def cheapest_ways(prices: Prices, risks: Sequence[Floats], limit: float, budgets: Floats | None = None) -> Ways:
    """Each row's cheapest way through. Of equally cheap ones, a row takes that of least risk that it needs.

    Risks are finite. Costs are 0 or more, and staying put may have one too. If the work runs out, more is spent on
    the rows whose `budgets` lie between their bound and their cost.
    """
    levels = prices.levels
    ways = _no_ways(levels)
    ways.costs[(row_sums(risks, levels) <= limit) & (prices.total(levels) == 0)] = 0.0
    _search(ways, prices, risks, limit, budgets=None)
    if budgets is not None:
        _search(ways, prices, risks, limit, budgets)
    moved = np.flatnonzero((ways.shown != levels).any(axis=1))
    movers = prices.take(moved)
    ways.shown[moved] = _without_needless_moves(movers, ways.shown[moved], risks, limit)
    ways.costs[moved] = movers.total(ways.shown[moved])
    return Ways(ways.shown, ways.costs, np.minimum(ways.bounds, ways.costs))


def can_afford(prices: Prices, risks: Sequence[Floats], limit: float, budgets: Floats) -> Booleans:
    """Whether each row is found to pass for less than its budget. That is much less work than the least cost."""
    ways = _no_ways(prices.levels)
    _search(ways, prices, risks, limit, budgets)
    return ways.costs < budgets


def row_sums(tables: Sequence[Floats], levels: Integers) -> Floats:
    """For each row, the sum over the attributes of their table's entry at its level."""
    return np.asarray(sum(table[column] for table, column in zip(tables, levels.T, strict=True)))


def _no_ways(levels: Integers) -> Ways:
    return Ways(levels.copy(), np.full(len(levels), np.inf), np.zeros(len(levels)))


def _search(ways: Ways, prices: Prices, risks: Sequence[Floats], limit: float, budgets: Floats | None) -> None:
    """Improve `ways` in place, until they are proven or, with `budgets`, no longer in doubt, or the work runs out."""
    from lpgame.scorecards.attack.knapsack_kernels import search_rows  # numba is slow to import

    all_risks = np.concatenate(risks)
    starts = np.cumsum([0, *map(len, risks)])
    safest_first = np.concatenate([each.argsort(kind="stable") for each in risks])
    tight_limit = _greatest_sum_within(limit, all_risks, starts)
    slack = _ROUNDING * (1 + abs(limit))
    work = 0
    while True:
        open_rows = np.flatnonzero(ways.bounds < ways.costs if budgets is None else ways.is_in_doubt(budgets))
        if not len(open_rows) or (work and _SHARED_WORK // len(open_rows) < 2 * work):
            return
        work = _SHARED_WORK // len(open_rows) if work else _FIRST_WORK
        for rows in _batches(open_rows, prices.costs):
            own = prices.levels[rows]
            own_budgets = np.full(len(rows), np.inf) if budgets is None else budgets[rows]
            cost_starts, all_costs = costs_end_to_end(prices.origins[rows], prices.costs)
            shown, bounds = search_rows(
                cost_starts, all_costs, all_risks, starts, safest_first, own, tight_limit, slack, own_budgets, work
            )
            passes = all_risks[shown + starts[:-1]].sum(axis=1) <= limit + _FINAL_ROUNDING * (1 + abs(limit))
            paid = np.where(passes, all_costs[cost_starts + shown].sum(axis=1), np.inf)
            is_better = passes & (paid <= ways.costs[rows])
            ways.shown[rows[is_better]] = shown[is_better]
            ways.costs[rows[is_better]] = paid[is_better]
            ways.bounds[rows] = np.maximum(ways.bounds[rows], bounds)


def _batches(rows: Integers, costs: Sequence[Floats]) -> list[Integers]:
    """The rows, in groups that need few enough costs."""
    if sum(matrix.size for matrix in costs) <= _COSTS_AT_ONCE:
        return [rows]
    costs_of_all_rows = len(rows) * sum(matrix.shape[1] for matrix in costs)
    return np.array_split(rows, min(math.ceil(costs_of_all_rows / _COSTS_AT_ONCE), len(rows)))


def _greatest_sum_within(limit: float, risks: Floats, starts: Integers) -> float:
    """Sums of whole risks come in steps. A limit that is lowered to a step passes the same, and gives better bounds."""
    if (risks != risks.round()).any() or np.abs(risks).sum() > _GREATEST_WHOLE:
        return float(limit)
    firsts = risks[starts[:-1]]
    step = int(np.gcd.reduce((risks - firsts.repeat(np.diff(starts))).astype(np.int64))) or 1
    return float(math.floor(limit) - (math.floor(limit) - int(firsts.sum())) % step)


def costs_end_to_end(origins: Integers, costs: Sequence[Floats]) -> tuple[Integers, Floats]:
    """Where each row's costs begin for each attribute, and the costs from just those origins that some row has."""
    cost_starts = np.empty(origins.shape, dtype=np.intp)
    pieces, start = [], 0
    for at, matrix in enumerate(costs):
        is_present = np.bincount(origins[:, at], minlength=len(matrix)) > 0
        cost_starts[:, at] = (start + (is_present.cumsum() - 1) * matrix.shape[1])[origins[:, at]]
        pieces.append(matrix[is_present].ravel())
        start += len(pieces[-1])
    return cost_starts, np.concatenate(pieces)


def _without_needless_moves(prices: Prices, shown: Integers, risks: Sequence[Floats], limit: float) -> Integers:
    """Undo moves, the least useful first, while the row still passes. Free moves tie on cost, so some are needless."""
    levels = prices.levels
    drops = np.empty(levels.shape)
    for at, (own_risks, own_costs) in enumerate(zip(risks, prices.costs, strict=True)):
        origins, true, faked = prices.origins[:, at], levels[:, at], shown[:, at]
        beats_staying = own_costs[origins, faked] < own_costs[origins, true]  # such a move is never undone
        drops[:, at] = np.where(beats_staying, np.inf, own_risks[true] - own_risks[faked])
    spare = limit - row_sums(risks, shown)
    order = drops.argsort(axis=1, kind="stable")
    can_spare = np.take_along_axis(drops, order, axis=1).cumsum(axis=1) <= spare[:, None]
    is_needless = np.empty(drops.shape, dtype=bool)
    np.put_along_axis(is_needless, order, can_spare, axis=1)
    return np.where(is_needless, levels, shown)
