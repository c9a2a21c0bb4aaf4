"""The cheapest flows to given shares, and the quick response that is built on them, against scipy's solver."""

import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

import lpgame as lg
from lpgame.game.milp.corners import Corners, improve_by_corners
from lpgame.game.milp.transport import along_ladder, cheapest_flows_within, mimicry
from lpgame.solvers.highs import Highs

COSTS = {
    "flat": lg.flat(0.1),
    "ladder": lg.per_level(0.07),
    "no triangle inequality": lg.cost_matrix([[0, 0.02, 0.3], [0.1, 0, 0.03], [0.2, 0.05, 0]]),
}


def random_attribute(seed, cost):
    good, bad = np.random.default_rng(seed).integers(1, 20, (2, 3))
    return lg.Attribute("x", good, bad, cost=COSTS[cost])


def least_cost(attribute, shown):
    ones, identity = np.ones(attribute.size), np.eye(attribute.size)
    sums = np.vstack([np.kron(identity, ones), np.kron(ones, identity)])
    return linprog(attribute.move_costs.ravel(), A_eq=sums, b_eq=np.concatenate([attribute.bad, shown])).fun


def cost_of(attribute, flows):
    return (flows * attribute.move_costs).sum()


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("seed", range(4))
def test_mimicry_shows_the_good_shares_at_the_least_cost(seed, cost):
    attribute = random_attribute(seed, cost)
    flows = mimicry(attribute, 1.0)
    assert flows.sum(axis=0) == pytest.approx(attribute.good)
    assert cost_of(attribute, flows) == pytest.approx(least_cost(attribute, attribute.good))


def test_mimicry_keeps_to_the_allowed_moves():
    attribute = lg.Attribute("x", [1, 1], [1, 3], cost=lg.cost_matrix([[0, 1], [math.inf, 0]]))
    for each in (attribute, attribute.with_cost(lg.fixed())):
        assert mimicry(each, 1.0) == pytest.approx(np.diag([0.25, 0.75]))


def test_whoever_can_stays_put_on_a_ladder():
    attribute = lg.Attribute("x", [1, 1, 1], [5, 3, 2], cost=lg.per_level(1))
    flows = along_ladder(attribute, np.array([0.2, 0.3, 0.5]))
    assert flows == pytest.approx(np.array([[0.2, 0, 0.3], [0, 0.3, 0], [0, 0, 0.2]]))


def test_the_cheapest_flows_into_a_box():
    attribute = lg.Attribute("x", [1, 1], [7, 3], cost=lg.flat(10))
    flows, cost = cheapest_flows_within(attribute, np.array([0, 0.5]), np.array([0.6, 1]))
    assert flows == pytest.approx(np.array([[0.5, 0.2], [0, 0.3]])) and cost == pytest.approx(2)
    assert cheapest_flows_within(attribute, np.array([0.6, 0.6]), np.ones(2)) is None


def capped_worth(attribute):
    """A level earns its share up to the good share, and nothing above it. Returns the corners and the true value."""
    shown = np.array([[0, bad, cap, cap + 1e-9, 1] for bad, cap in zip(attribute.bad, attribute.good, strict=True)])
    shown.sort(axis=1)
    worth = np.where(shown <= attribute.good[:, None], shown, 0.0)

    def value(flows):
        shares = flows.sum(axis=0)
        return shares[shares <= attribute.good + 1e-10].sum() - cost_of(attribute, flows)

    return Corners(np.repeat(range(attribute.size), 5), shown.ravel(), worth.ravel()), value


def best_by_enumeration(attribute):
    ones, identity = np.ones(attribute.size), np.eye(attribute.size)
    rows, columns = np.kron(identity, ones), np.kron(ones, identity)
    gains = []
    for passes in map(np.array, itertools.product([False, True], repeat=attribute.size)):
        losses = (attribute.move_costs - passes).ravel()
        gains.append(-linprog(losses, columns[passes], attribute.good[passes], rows, attribute.bad).fun)
    return max(gains)


@pytest.mark.parametrize("chance", [None, np.ones(15)], ids=["always", "on_pass"])
@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("seed", range(4))
def test_branching_on_corners_reaches_the_optimum(seed, cost, chance):
    attribute = random_attribute(seed, cost).scaled(8)
    corners, value = capped_worth(attribute)
    corners = Corners(corners.level, corners.shown, corners.worth, chance)
    optimum = best_by_enumeration(attribute)
    search = {"tolerance": 1e-7, "max_nodes": 50}
    flows = improve_by_corners(attribute, attribute.move_costs, corners, value, to_beat=-1, **search)
    assert value(flows) == pytest.approx(optimum, abs=1e-6)
    assert improve_by_corners(attribute, attribute.move_costs, corners, value, to_beat=optimum, **search) is None


def test_a_failure_of_highs_is_no_improvement(monkeypatch):
    def failing(*_):
        raise lg.SolverError("Rounding.")

    attribute = random_attribute(0, "flat")
    corners, value = capped_worth(attribute)
    monkeypatch.setattr(Highs, "solve_relaxation", failing)
    assert (
        improve_by_corners(attribute, attribute.move_costs, corners, value, to_beat=-1, tolerance=1e-7, max_nodes=1)
        is None
    )
