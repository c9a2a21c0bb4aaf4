"""The multiple-choice knapsack of many rows at once: the cheapest moves that lower a score by enough.

It is solved exactly by dynamic programming over the attributes. A price on score gives each row a lower
bound and a first answer, and between those two only a few partial solutions survive.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Floats, Integers

_PRICES = 48
_ROWS_AT_ONCE = 4_000
_SLACK = 1e-12


@dataclass(frozen=True, eq=False)
class _Menu:
    """By true level, the moves worth considering: each drops the score more than any cheaper one."""

    target: Integers
    cost: Floats
    drop: Floats

    @classmethod
    def of(cls, scores: Floats, costs: Floats) -> "_Menu":
        options = []
        for level, prices in enumerate(costs):
            order = np.lexsort([np.arange(len(scores)) != level, scores, prices])
            order = order[np.isfinite(prices[order])]
            options.append(order[scores[order] < np.minimum.accumulate(np.append(np.inf, scores[order]))[:-1]])
        width = max(map(len, options))
        target = np.array([np.pad(each, (0, width - len(each)), mode="edge") for each in options])
        cost = np.where(
            np.arange(width) < np.array([[len(each)] for each in options]),
            np.take_along_axis(costs, target, 1),
            np.inf,
        )
        return cls(target, cost, scores[:, None] - scores[target])


def cheapest_moves(
    levels: Integers, scores: Sequence[Floats], costs: Sequence[Floats], limit: float
) -> tuple[Integers, Floats]:
    """For rows of `levels`: the cheapest levels to show whose scores sum to at most `limit`, and their cost.

    Costs are 0 or more, and staying put may have one too. Where no moves will do, the cost is infinite and the
    levels are the row's own.
    """
    menus = [_Menu.of(*pair) for pair in zip(scores, costs, strict=True)]
    prices = _prices(menus)
    shown = levels.copy()
    for start in range(0, len(levels), _ROWS_AT_ONCE):
        block = levels[start : start + _ROWS_AT_ONCE]
        need = row_sums(scores, block) - limit
        reach = row_sums([menu.drop[:, -1] for menu in menus], block)
        cost_of_staying = row_sums([each.diagonal() for each in costs], block)
        rows = np.flatnonzero(((need > 0) | (cost_of_staying > 0)) & (reach >= need))
        if len(rows):
            shown[start + rows] = _without_needless_moves(
                block[rows], _solve(block[rows], need[rows], menus, prices), scores, costs, limit
            )
    passes = row_sums(scores, shown) <= limit + 10 * _SLACK * (1 + abs(limit))
    paid = sum(each[true, column] for each, true, column in zip(costs, levels.T, shown.T, strict=True))
    return shown, np.where(passes, paid, np.inf)


def row_sums(tables: Sequence[Floats], levels: Integers) -> Floats:
    """For each row, the sum over the attributes of their table's entry at its level."""
    return np.asarray(sum(table[column] for table, column in zip(tables, levels.T, strict=True)))


def _prices(menus: Sequence[_Menu]) -> Floats:
    """Prices of a unit of score: 0, some that the moves have, and one at which every move is worth it."""
    with np.errstate(invalid="ignore"):
        rates = np.concatenate([(np.diff(menu.cost) / np.diff(menu.drop)).ravel() for menu in menus])
    rates = rates[np.isfinite(rates)]
    if not len(rates):
        return np.zeros(1)
    spread = np.quantile(rates, np.linspace(0, 1, _PRICES))
    return np.unique([0.0, *spread, *np.geomspace(rates.min() / 2, rates.max() * 2, _PRICES // 2)])


def _solve(levels: Integers, need: Floats, menus: Sequence[_Menu], prices: Floats) -> Integers:
    choices, price, best_cost = _first_answer(levels, need, menus, prices)
    # What the attributes after each one can still drop, and the least that they cost at the row's price.
    reach = np.array([menu.drop[column, -1] for menu, column in zip(menus, levels.T, strict=True)])
    net = np.array(
        [
            (menu.cost[column] - price[:, None] * menu.drop[column]).min(axis=1)
            for menu, column in zip(menus, levels.T, strict=True)
        ]
    )
    later_reach, later_net = (each[::-1].cumsum(axis=0)[::-1] - each for each in (reach, net))

    row, cost, left = np.arange(len(levels)), np.zeros(len(levels)), need
    trail = []
    for index, menu in enumerate(menus):
        level = levels[row, index]
        costs, lefts = cost[:, None] + menu.cost[level], left[:, None] - menu.drop[level]
        floor = costs + np.maximum(price[row, None] * lefts + later_net[index, row, None], 0.0)
        hopeful = (floor < best_cost[row, None] * (1 - _SLACK)) & (
            lefts <= later_reach[index, row, None] + _SLACK * (index + 1 < len(menus))
        )
        parent, option = np.nonzero(hopeful)
        kept = (
            _undominated(row[parent], costs[parent, option], lefts[parent, option])
            if menu.cost.shape[1] > 1
            else slice(None)
        )
        parent, option = parent[kept], option[kept]
        row, cost, left = row[parent], costs[parent, option], lefts[parent, option]
        trail.append((parent, option))

    order = np.lexsort([cost, row])
    improved, first = np.unique(row[order], return_index=True)
    state = order[first]
    for index, (parent, option) in reversed(list(enumerate(trail))):
        choices[improved, index], state = option[state], parent[state]
    return np.column_stack(
        [menu.target[column, choice] for menu, column, choice in zip(menus, levels.T, choices.T, strict=True)]
    )


def _first_answer(
    levels: Integers, need: Floats, menus: Sequence[_Menu], prices: Floats
) -> tuple[Integers, Floats, Floats]:
    """Options that suffice, the price that gives the best lower bound, and what the options cost."""
    picks = [(menu.cost[:, None] - prices[:, None] * menu.drop[:, None]).argmin(axis=2) for menu in menus]
    pairs = list(zip(menus, picks, strict=True))
    cost = row_sums([np.take_along_axis(menu.cost, pick, 1) for menu, pick in pairs], levels)
    drop = row_sums([np.take_along_axis(menu.drop, pick, 1) for menu, pick in pairs], levels)
    price = prices[(cost + prices * (need[:, None] - drop)).argmax(axis=1)]
    rows, enough = np.arange(len(levels)), (drop < need[:, None]).sum(axis=1).clip(max=len(prices) - 1)
    best, best_cost = np.empty_like(levels), np.full(len(levels), np.inf)
    # From the prices on either side of enough, change the one attribute that suffices most cheaply.
    for at in (enough, np.maximum(enough - 1, 0)):
        base = np.column_stack([pick[column, at] for pick, column in zip(picks, levels.T, strict=True)])
        for index, (menu, column) in enumerate(zip(menus, levels.T, strict=True)):
            other_cost = cost[rows, at] - menu.cost[column, base[:, index]]
            left = need - drop[rows, at] + menu.drop[column, base[:, index]]
            totals = np.where(
                menu.drop[column] >= left[:, None] - _SLACK, other_cost[:, None] + menu.cost[column], np.inf
            )
            better = np.flatnonzero(totals.min(axis=1) < best_cost)
            best[better], best_cost[better] = base[better], totals[better].min(axis=1)
            best[better, index] = totals[better].argmin(axis=1)
    return best, price, best_cost


def _undominated(row: Integers, cost: Floats, left: Floats) -> Integers:
    """The partial solutions that leave less to do than every cheaper one of their row."""
    order = np.lexsort([left, cost, row])
    rank = np.empty(len(order), dtype=np.intp)
    rank[left[order].argsort(kind="stable")] = np.arange(len(order))
    descending = rank - row[order] * len(order)  # so that a running minimum starts afresh in each row
    return np.asarray(order[descending == np.minimum.accumulate(descending)])


def _without_needless_moves(
    levels: Integers, shown: Integers, scores: Sequence[Floats], costs: Sequence[Floats], limit: float
) -> Integers:
    """Free moves tie on cost, so undo them, the least useful first, while the row still passes."""
    drops = np.column_stack(
        [each[true] - each[column] for each, true, column in zip(scores, levels.T, shown.T, strict=True)]
    )
    for at, (each, true, column) in enumerate(zip(costs, levels.T, shown.T, strict=True)):
        drops[each[true, column] < each[true, true], at] = np.inf  # a move that is cheaper than staying is kept
    spare = limit - row_sums(scores, shown)
    order = drops.argsort(axis=1, kind="stable")
    needless = np.empty(drops.shape, dtype=bool)
    np.put_along_axis(needless, order, np.take_along_axis(drops, order, 1).cumsum(axis=1) <= spare[:, None], 1)
    return np.where(needless, levels, shown)
