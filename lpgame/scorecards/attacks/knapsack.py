"""The multiple-choice knapsack of many rows at once: the cheapest moves that lower a risk by enough.

Each row picks one option for each attribute, to minimise the sum of the costs, such that the sum of the drops in risk
is at least the row's need. That is solved exactly, in three steps.

1. Lagrangian relaxation. At a price p >= 0 for a unit of risk, p * need + the sum over the attributes of
   min(cost - p * drop) is a lower bound, since it only subtracts p * (drops - need) >= 0 from a solution's cost.
   Each row takes the best price on a grid.
2. The options that are best at the prices on either side of enough, with one attribute changed, give an incumbent.
3. Dynamic programming over the attributes keeps only the partial solutions whose lower bound is below the
   incumbent's cost, and that no other of the same row beats in both cost and drop. Few survive.

The grid and the incumbent decide only how fast that is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Floats, Integers

_QUANTILE_PRICES = 48  # on the grid, where the moves' own prices lie: more tighten the bounds, but take time
_GEOMETRIC_PRICES = 24  # on the grid as well, to fill the gaps between those
_ROWS_AT_ONCE = 4_000  # more rows share numpy's overhead, but their partial solutions take memory
_ROUNDING = 1e-12  # of sums of costs or risks, which the steps add up in different orders
_FINAL_ROUNDING = 10 * _ROUNDING  # the last check must accept whatever the steps before it did


@dataclass(frozen=True, eq=False)
class _Options:
    """The moves of one attribute that are worth considering: each drops the risk more than any cheaper one.

    The arrays are by true level and option. A level with fewer options repeats its last at an infinite cost.
    """

    target: Integers
    cost: Floats
    drop: Floats

    @classmethod
    def of(cls, risks: Floats, costs: Floats) -> "_Options":
        by_level = [_undominated_targets(level, risks, own_costs) for level, own_costs in enumerate(costs)]
        counts = np.array([len(targets) for targets in by_level])
        width = counts.max()
        target = np.array([np.pad(targets, (0, width - len(targets)), mode="edge") for targets in by_level])
        is_padding = np.arange(width) >= counts[:, None]
        cost = np.where(is_padding, np.inf, np.take_along_axis(costs, target, axis=1))
        return cls(target, cost, drop=risks[:, None] - risks[target])

    @property
    def greatest_drop(self) -> Floats:
        """By true level."""
        return self.drop[:, -1]


class _Incumbent(NamedTuple):
    """For each row: options that suffice, their cost, and the price that gives its best lower bound."""

    choices: Integers
    cost: Floats
    price: Floats


def cheapest_moves(
    levels: Integers, risks: Sequence[Floats], costs: Sequence[Floats], limit: float
) -> tuple[Integers, Floats]:
    """For rows of `levels`: the cheapest levels to show whose risks sum to at most `limit`, and their cost.

    Risks are finite. Costs are 0 or more, and staying put may have one too. Where no moves will do, the cost is
    infinite and the levels are the row's own.
    """
    attributes = [_Options.of(own_risks, own_costs) for own_risks, own_costs in zip(risks, costs, strict=True)]
    prices = _price_grid(attributes)
    shown = levels.copy()
    for start in range(0, len(levels), _ROWS_AT_ONCE):
        block = levels[start : start + _ROWS_AT_ONCE]
        need = row_sums(risks, block) - limit
        can_pass = row_sums([options.greatest_drop for options in attributes], block) >= need
        staying_costs = row_sums([each.diagonal() for each in costs], block) > 0
        rows = np.flatnonzero(can_pass & ((need > 0) | staying_costs))
        if len(rows):
            incumbent = _incumbent(block[rows], need[rows], attributes, prices)
            best = _best_levels(block[rows], need[rows], attributes, incumbent)
            shown[start + rows] = _without_needless_moves(block[rows], best, risks=risks, costs=costs, limit=limit)
    passes = row_sums(risks, shown) <= limit + _FINAL_ROUNDING * (1 + abs(limit))
    return shown, np.where(passes, move_sums(costs, levels, shown), np.inf)


def row_sums(tables: Sequence[Floats], levels: Integers) -> Floats:
    """For each row, the sum over the attributes of their table's entry at its level."""
    return np.asarray(sum(table[column] for table, column in zip(tables, levels.T, strict=True)))


def move_sums(matrices: Sequence[Floats], levels: Integers, shown: Integers) -> Floats:
    """For each row, the sum over the attributes of their matrix's entry at its true and shown level."""
    return np.asarray(sum(matrix[levels[:, at], shown[:, at]] for at, matrix in enumerate(matrices)))


def _undominated_targets(level: int, risks: Floats, costs: Floats) -> Integers:
    """The levels worth showing from one level, cheapest first. Among equals, staying put is kept."""
    is_move = np.arange(len(risks)) != level
    order = np.lexsort([is_move, risks, costs])
    order = order[np.isfinite(costs[order])]
    least_risk_before = np.minimum.accumulate(np.append(np.inf, risks[order]))[:-1]
    return np.asarray(order[risks[order] < least_risk_before])


def _price_grid(attributes: Sequence[_Options]) -> Floats:
    """Prices of a unit of risk: 0, some that the moves have, and one at which every move is worth it."""
    with np.errstate(invalid="ignore"):
        rates = np.concatenate([(np.diff(options.cost) / np.diff(options.drop)).ravel() for options in attributes])
    rates = rates[np.isfinite(rates)]
    if not len(rates):
        return np.zeros(1)
    quantiles = np.quantile(rates, np.linspace(0, 1, _QUANTILE_PRICES))
    geometric = np.geomspace(rates.min() / 2, rates.max() * 2, _GEOMETRIC_PRICES)
    return np.unique([0.0, *quantiles, *geometric])


def _incumbent(levels: Integers, need: Floats, attributes: Sequence[_Options], prices: Floats) -> _Incumbent:
    """Steps 1 and 2."""
    picks, pick_costs, pick_drops = [], [], []  # for each attribute, by true level and price
    for options in attributes:
        net_costs = options.cost[:, None] - prices[:, None] * options.drop[:, None]
        pick = net_costs.argmin(axis=2)
        picks.append(pick)
        pick_costs.append(np.take_along_axis(options.cost, pick, axis=1))
        pick_drops.append(np.take_along_axis(options.drop, pick, axis=1))
    cost = row_sums(pick_costs, levels)  # by row and price
    drop = row_sums(pick_drops, levels)
    lower_bounds = cost + prices * (need[:, None] - drop)

    rows = np.arange(len(levels))
    first_enough = np.count_nonzero(drop < need[:, None], axis=1).clip(max=len(prices) - 1)
    last_too_low = np.maximum(first_enough - 1, 0)
    best = np.empty_like(levels)
    best_cost = np.full(len(levels), np.inf)
    for price_at in (first_enough, last_too_low):
        base = np.column_stack([pick[levels[:, at], price_at] for at, pick in enumerate(picks)])
        # Change the one attribute that suffices most cheaply.
        for at, options in enumerate(attributes):
            level = levels[:, at]
            cost_of_others = cost[rows, price_at] - options.cost[level, base[:, at]]
            still_needed = need - drop[rows, price_at] + options.drop[level, base[:, at]]
            suffices = options.drop[level] >= still_needed[:, None] - _ROUNDING
            totals = np.where(suffices, cost_of_others[:, None] + options.cost[level], np.inf)
            better = np.flatnonzero(totals.min(axis=1) < best_cost)
            best[better] = base[better]
            best[better, at] = totals[better].argmin(axis=1)
            best_cost[better] = totals[better].min(axis=1)
    return _Incumbent(best, best_cost, price=prices[lower_bounds.argmax(axis=1)])


def _best_levels(levels: Integers, need: Floats, attributes: Sequence[_Options], incumbent: _Incumbent) -> Integers:
    """Step 3: the levels of each row's cheapest solution, which is the incumbent unless another beats it."""
    price = incumbent.price
    greatest_drops, least_net_costs = [], []
    for options, level in zip(attributes, levels.T, strict=True):
        greatest_drops.append(options.greatest_drop[level])
        least_net_costs.append((options.cost[level] - price[:, None] * options.drop[level]).min(axis=1))
    later_drop = _sums_of_later(np.array(greatest_drops))
    later_net_cost = _sums_of_later(np.array(least_net_costs))

    # One entry for each partial solution: its row, its cost so far, and the drop that it still needs.
    row = np.arange(len(levels))
    cost = np.zeros(len(levels))
    needed = need
    trail = []
    for at, options in enumerate(attributes):
        level = levels[row, at]
        next_cost = cost[:, None] + options.cost[level]
        next_needed = needed[:, None] - options.drop[level]
        lower_bound = next_cost + np.maximum(price[row, None] * next_needed + later_net_cost[at, row, None], 0.0)
        may_win = lower_bound < incumbent.cost[row, None] * (1 - _ROUNDING)
        slack = 0.0 if at == len(attributes) - 1 else _ROUNDING
        may_pass = next_needed <= later_drop[at, row, None] + slack
        parent, option = np.nonzero(may_win & may_pass)
        if options.cost.shape[1] > 1:  # a single option cannot make one partial solution beat another
            kept = _undominated(row[parent], next_cost[parent, option], next_needed[parent, option])
            parent, option = parent[kept], option[kept]
        row = row[parent]
        cost = next_cost[parent, option]
        needed = next_needed[parent, option]
        trail.append((parent, option))

    # Follow each row's cheapest survivor back through the attributes.
    order = np.lexsort([cost, row])
    improved_rows, first = np.unique(row[order], return_index=True)
    survivor = order[first]
    choices = incumbent.choices.copy()
    for at, (parent, option) in reversed(list(enumerate(trail))):
        choices[improved_rows, at] = option[survivor]
        survivor = parent[survivor]
    return np.column_stack([options.target[levels[:, at], choices[:, at]] for at, options in enumerate(attributes)])


def _sums_of_later(amounts: Floats) -> Floats:
    """By attribute and row, the sum of the amounts of the attributes after it."""
    return np.asarray(amounts[::-1].cumsum(axis=0)[::-1] - amounts)


def _undominated(row: Integers, cost: Floats, needed: Floats) -> Integers:
    """The partial solutions that still need less than every cheaper one of their row."""
    order = np.lexsort([needed, cost, row])
    rank = np.empty(len(order), dtype=np.intp)
    rank[needed[order].argsort(kind="stable")] = np.arange(len(order))
    descending = rank - row[order] * len(order)  # so that a running minimum starts afresh in each row
    return np.asarray(order[descending == np.minimum.accumulate(descending)])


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
