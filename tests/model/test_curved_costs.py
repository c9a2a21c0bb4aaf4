"""In the paper's game, `flat` beside a ladder and `power` do what a matrix of the same prices does."""

import math

import numpy as np
import pytest

import lpgame as lg

# Each cost, and its price for a move over so many levels and units. Both are negative for a move down.
COSTS = {
    "flat and levels": (lg.per_level(3, 1, flat=9), lambda levels, units: 9 + max(3 * levels, -levels)),
    "flat and up only": (
        lg.per_level(2, math.inf, flat=9),
        lambda levels, _: 9 + 2 * levels if levels > 0 else math.inf,
    ),
    "flat and free steps": (lg.per_level(0, flat=30), lambda levels, units: 30),
    "squared": (lg.per_unit(0.5, power=2, step=7), lambda levels, units: 0.5 * units**2),
    "flat and root": (lg.per_unit(8, flat=4, power=0.5), lambda levels, units: 4 + 8 * abs(units) ** 0.5),
}


def twins(name, size, **stakes):
    """A game with the cost, and the same game with its matrix."""
    cost, price = COSTS[name]
    random = np.random.default_rng(size)
    values = random.uniform(0.5, 2, size).cumsum()
    matrix = [[0 if i == j else price(j - i, values[j] - values[i]) for j in range(size)] for i in range(size)]
    rising = np.linspace(1, 6, size)
    good, bad = rising * random.uniform(0.5, 1, size), rising[::-1] * random.uniform(0.5, 1, size)
    attributes = (lg.Attribute("x", good, bad, values=values, cost=each) for each in (cost, lg.cost_matrix(matrix)))
    return [lg.Game([each], profit=100, **stakes) for each in attributes]


@pytest.mark.parametrize("pay", ["always", "on_pass"])
@pytest.mark.parametrize("name", COSTS)
def test_the_milp_and_the_search_agree_with_the_matrix(name, pay):
    game, twin = twins(name, 6, pay=pay)
    assert game.attribute("x").move_costs == pytest.approx(twin.attribute("x").move_costs)
    assert lg.formulate(game, "x").solve().gain == pytest.approx(lg.solve(twin).gain)
    other = lg.Attribute("z", good=[1, 2, 4], bad=[4, 2, 1], cost=lg.per_level(20))
    wide, wide_twin = (lg.Game([*each.attributes, other], profit=100, pay=pay) for each in (game, twin))
    assert lg.solve(wide).gain == pytest.approx(lg.solve(wide_twin).gain)


@pytest.mark.parametrize("name", ["flat and levels", "flat and root"])
def test_many_levels_are_not_taken_for_a_ladder(name):
    game, twin = twins(name, 102)
    assert game.attribute("x").rungs is None
    found = lg.solve(game)
    assert found.gain == pytest.approx(lg.evaluate(twin, found.flows).gain)
    assert found.gain == pytest.approx(lg.solve(twin).gain)


@pytest.mark.parametrize(("name", "price"), [("flat and levels", 3), ("flat and free steps", 30), ("squared", 0.5)])
def test_cost_thresholds_scale_the_whole_price(name, price):
    found, expected = (lg.cost_thresholds(each, "x") for each in twins(name, 4))
    assert found[["from_factor", "gain"]].to_numpy() == pytest.approx(expected[["from_factor", "gain"]].to_numpy())
    assert found["from_price"].tolist() == pytest.approx(found["from_factor"] * price)
