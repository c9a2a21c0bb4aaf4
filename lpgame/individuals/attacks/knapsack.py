"""The multiple-choice knapsack of many rows: the cheapest levels to show whose risks sum to at most a limit.

`kernels.py` searches one row at a time. Where a point costs the same in every attribute, and points are not whole,
this is the subset-sum problem, which no method solves quickly. So the work is capped, and each answer has a bound.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers

_FIRST_WORK = 50_000  # steps for each row, which prove nearly all rows of an ordinary card
_SHARED_WORK = 500_000_000  # steps for each further pass, shared by the rows that are still open: a second or two
_COSTS_AT_ONCE = 2_000_000  # that are copied for the search; a matrix of 2,000 levels alone has twice as many
_ROUNDING = 1e-12  # of sums of risks, which are added up in different orders
_FINAL_ROUNDING = 10 * _ROUNDING  # the last check must accept whatever the search did
_GREATEST_WHOLE = 2.0**53  # beyond it, floats skip whole numbers


@dataclass(frozen=True, eq=False)
class Moves:
    """For each row: passing levels, their cost, and a lower bound on the least cost, equal to it if that is proven.

    Where no moves will do, the cost is infinite and the levels are the row's own.
    """

    shown: Integers
    costs: Floats
    bounds: Floats

    def is_in_doubt(self, budgets: Floats) -> Booleans:
        """Whether it is open if the row can pass for less than its budget."""
        return (self.bounds < budgets) & (budgets <= self.costs)


def cheapest_moves(
    levels: Integers, risks: Sequence[Floats], costs: Sequence[Floats], limit: float, budgets: Floats | None = None
) -> Moves:
    """The cheapest moves of rows of `levels`. Of equally cheap ones, a row takes those of least risk that it needs.

    Risks are finite. Costs are 0 or more, and staying put may have one too. If the work runs out, more is spent on
    the rows whose `budgets` lie between their bound and their cost.
    """
    moves = Moves(levels.copy(), np.full(len(levels), np.inf), np.zeros(len(levels)))
    staying_costs = row_sums([each.diagonal() for each in costs], levels)
    moves.costs[(row_sums(risks, levels) <= limit) & (staying_costs == 0)] = 0.0
    _search(moves, levels, risks, costs, limit, budgets=None)
    if budgets is not None:
        _search(moves, levels, risks, costs, limit, budgets)
    moved = np.flatnonzero((moves.shown != levels).any(axis=1))
    shown = _without_needless_moves(levels[moved], moves.shown[moved], risks=risks, costs=costs, limit=limit)
    moves.shown[moved] = shown
    moves.costs[moved] = move_sums(costs, levels[moved], shown)
    return Moves(moves.shown, moves.costs, np.minimum(moves.bounds, moves.costs))


def can_afford(
    levels: Integers, risks: Sequence[Floats], costs: Sequence[Floats], limit: float, budgets: Floats
) -> Booleans:
    """Whether each row is found to pass for less than its budget. That is much less work than the least cost."""
    moves = Moves(levels.copy(), np.full(len(levels), np.inf), np.zeros(len(levels)))
    _search(moves, levels, risks, costs, limit, budgets)
    return moves.costs < budgets


def row_sums(tables: Sequence[Floats], levels: Integers) -> Floats:
    """For each row, the sum over the attributes of their table's entry at its level."""
    return np.asarray(sum(table[column] for table, column in zip(tables, levels.T, strict=True)))


def move_sums(matrices: Sequence[Floats], levels: Integers, shown: Integers) -> Floats:
    """For each row, the sum over the attributes of their matrix's entry at its true and shown level."""
    return np.asarray(sum(matrix[levels[:, at], shown[:, at]] for at, matrix in enumerate(matrices)))


def _search(
    moves: Moves,
    levels: Integers,
    risks: Sequence[Floats],
    costs: Sequence[Floats],
    limit: float,
    budgets: Floats | None,
) -> None:
    """Improve `moves` in place, until they are proven or, with `budgets`, no longer in doubt, or the work runs out."""
    from lpgame.individuals.attacks.kernels import search_rows  # numba is slow to import

    all_risks = np.concatenate(risks)
    starts = np.cumsum([0, *map(len, risks)])
    safest_first = np.concatenate([each.argsort(kind="stable") for each in risks])
    tight_limit = _greatest_sum_within(limit, all_risks, starts)
    slack = _ROUNDING * (1 + abs(limit))
    work = 0
    while True:
        open_rows = np.flatnonzero(moves.bounds < moves.costs if budgets is None else moves.is_in_doubt(budgets))
        if not len(open_rows) or (work and _SHARED_WORK // len(open_rows) < 2 * work):
            return
        work = _SHARED_WORK // len(open_rows) if work else _FIRST_WORK
        for rows in _batches(open_rows, costs):
            own = levels[rows]
            own_budgets = np.full(len(rows), np.inf) if budgets is None else budgets[rows]
            cost_starts, all_costs = _costs_end_to_end(own, costs)
            shown, bounds = search_rows(
                cost_starts, all_costs, all_risks, starts, safest_first, own, tight_limit, slack, own_budgets, work
            )
            passes = all_risks[shown + starts[:-1]].sum(axis=1) <= limit + _FINAL_ROUNDING * (1 + abs(limit))
            paid = np.where(passes, all_costs[cost_starts + shown].sum(axis=1), np.inf)
            is_better = passes & (paid <= moves.costs[rows])
            moves.shown[rows[is_better]] = shown[is_better]
            moves.costs[rows[is_better]] = paid[is_better]
            moves.bounds[rows] = np.maximum(moves.bounds[rows], bounds)


def _batches(rows: Integers, costs: Sequence[Floats]) -> list[Integers]:
    """The rows, in groups that need few enough costs."""
    if sum(matrix.size for matrix in costs) <= _COSTS_AT_ONCE:
        return [rows]
    costs_of_all_rows = len(rows) * sum(map(len, costs))
    return np.array_split(rows, min(math.ceil(costs_of_all_rows / _COSTS_AT_ONCE), len(rows)))


def _greatest_sum_within(limit: float, risks: Floats, starts: Integers) -> float:
    """Sums of whole risks come in steps. A limit that is lowered to a step passes the same, and gives better bounds."""
    if (risks != risks.round()).any() or np.abs(risks).sum() > _GREATEST_WHOLE:
        return float(limit)
    firsts = risks[starts[:-1]]
    step = int(np.gcd.reduce((risks - firsts.repeat(np.diff(starts))).astype(np.int64))) or 1
    return float(math.floor(limit) - (math.floor(limit) - int(firsts.sum())) % step)


def _costs_end_to_end(levels: Integers, costs: Sequence[Floats]) -> tuple[Integers, Floats]:
    """Where each row's costs begin for each attribute, and the costs from just those levels that some row has."""
    cost_starts = np.empty(levels.shape, dtype=np.intp)
    pieces, start = [], 0
    for at, matrix in enumerate(costs):
        is_present = np.bincount(levels[:, at], minlength=len(matrix)) > 0
        cost_starts[:, at] = (start + (is_present.cumsum() - 1) * len(matrix))[levels[:, at]]
        pieces.append(matrix[is_present].ravel())
        start += len(pieces[-1])
    return cost_starts, np.concatenate(pieces)


def _without_needless_moves(
    levels: Integers, shown: Integers, *, risks: Sequence[Floats], costs: Sequence[Floats], limit: float
) -> Integers:
    """Undo moves, the least useful first, while the row still passes. Free moves tie on cost, so some are needless."""
    drops = np.empty(levels.shape)
    for at, (own_risks, own_costs) in enumerate(zip(risks, costs, strict=True)):
        true, faked = levels[:, at], shown[:, at]
        beats_staying = own_costs[true, faked] < own_costs[true, true]  # such a move is never undone
        drops[:, at] = np.where(beats_staying, np.inf, own_risks[true] - own_risks[faked])
    spare = limit - row_sums(risks, shown)
    order = drops.argsort(axis=1, kind="stable")
    can_spare = np.take_along_axis(drops, order, axis=1).cumsum(axis=1) <= spare[:, None]
    is_needless = np.empty(drops.shape, dtype=bool)
    np.put_along_axis(is_needless, order, can_spare, axis=1)
    return np.where(is_needless, levels, shown)
