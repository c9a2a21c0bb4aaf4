"""The cheapest moves, against enumeration and a MILP."""

import itertools

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from lpgame.scorecards.attack.knapsack import can_afford, cheapest_ways
from lpgame.scorecards.attack.moves import Prices
from support import random_attribute


def random_knapsack(seed, sizes, rows):
    random = np.random.default_rng(seed)
    costs = [random_attribute(random, "x", size).move_costs for size in sizes]
    # Whole points make exact ties with the cut-off.
    scores = [random.integers(-4, 5, size).astype(float) if seed % 2 else random.normal(size=size) for size in sizes]
    return random.integers(0, sizes, (rows, len(sizes))), scores, costs, float(random.integers(-4, 2))


@pytest.mark.parametrize("staying_costs", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_enumeration(seed, staying_costs):
    sizes = [3, 5, 1, 4, 4][: 1 + seed % 5]
    levels, scores, costs, limit = random_knapsack(seed, sizes, 80)
    if staying_costs:
        random = np.random.default_rng(seed)
        costs = [cost + random.integers(0, 3, len(cost)) * np.median(cost[np.isfinite(cost)]) for cost in costs]
    moves = cheapest_ways(Prices(levels, levels, costs), scores, limit)
    shown, paid = moves.shown, moves.costs
    cells = np.array(list(itertools.product(*map(range, sizes))))
    passing = cells[sum(score[cells[:, at]] for at, score in enumerate(scores)) <= limit]
    prices = sum(cost[np.ix_(levels[:, at], passing[:, at])] for at, cost in enumerate(costs))
    assert paid == pytest.approx(prices.min(axis=1, initial=np.inf))
    assert {tuple(row) for row in shown[np.isfinite(paid)]} <= {tuple(row) for row in passing}
    assert (moves.bounds == paid).all()
    budgets = np.random.default_rng(seed).uniform(0, 2, 80) * np.where(np.isfinite(paid), paid, 1e6)
    assert (can_afford(Prices(levels, levels, costs), scores, limit, budgets) == (paid < budgets)).all()


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_a_milp_for_each_row(seed):
    levels, scores, costs, limit = random_knapsack(seed, [7] * 12, 12)
    one_each = LinearConstraint(np.kron(np.eye(12), np.ones(7)), 1, 1)
    enough = LinearConstraint(np.concatenate(scores), ub=3 * limit - 6)
    for row, paid in zip(
        levels, cheapest_ways(Prices(levels, levels, costs), scores, 3 * limit - 6).costs, strict=True
    ):
        prices = np.concatenate([cost[level] for cost, level in zip(costs, row, strict=True)])
        found = milp(
            np.nan_to_num(prices, posinf=0),
            constraints=[one_each, enough],
            integrality=1,
            bounds=Bounds(0, np.isfinite(prices)),
            options={"mip_rel_gap": 0},
        )
        assert paid == pytest.approx(found.fun if found.success else np.inf, abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_each_row_may_have_prices_of_its_own(seed):
    sizes = [3, 5, 4]
    levels, scores, _, limit = random_knapsack(seed, sizes, 40)
    random, rows = np.random.default_rng(seed), np.arange(40)
    costs = [
        random.exponential(size=(40, size)) * (np.arange(size) != levels[:, [at]]) for at, size in enumerate(sizes)
    ]
    cells = np.array(list(itertools.product(*map(range, sizes))))
    passing = cells[sum(score[cells[:, at]] for at, score in enumerate(scores)) <= limit]
    least = sum(cost[:, passing[:, at]] for at, cost in enumerate(costs)).min(axis=1, initial=np.inf)
    assert cheapest_ways(Prices(levels, np.column_stack([rows] * 3), costs), scores, limit).costs == pytest.approx(
        least
    )
