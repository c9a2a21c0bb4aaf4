"""Flows that turn the bad shares into given shown shares."""

import numpy as np

from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.highs import Highs
from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Floats, Integers
from lpgame.model.strategy import rebalanced


def along_ladder(attribute: Attribute, shown: Floats) -> Floats:
    """The cheapest flows under a ladder or a flat cost, moving as few objects as possible.

    Whoever can stays put, and the surplus fills the shortfall in the order of the levels.
    """
    bad = attribute.bad
    leaving, entering = np.maximum(bad - shown, 0.0), np.maximum(shown - bad, 0.0)
    left, entered = leaving.cumsum(), entering.cumsum()
    moves = np.minimum.outer(left, entered) - np.maximum.outer(left - leaving, entered - entering)
    moves[(moves < 1e-15) | np.isinf(attribute.move_costs)] = 0.0
    staying = bad - moves.sum(axis=1)
    return np.asarray(moves + np.diag(np.where((shown > 0) | (staying > 1e-15), np.maximum(staying, 0.0), 0.0)))


def mimicry(attribute: Attribute, strategic_share: float) -> Floats:
    """The cheapest flows that bring the bad class as close to the good one as the allowed moves can."""
    wanted = np.maximum(attribute.good - (1 - strategic_share) * attribute.bad, 0.0)
    wanted /= wanted.sum()
    costs = attribute.move_costs
    allowed = np.isfinite(costs)
    if allowed.all() and (attribute.is_flat or attribute.rungs is not None):
        return along_ladder(attribute, wanted)
    if not attribute.can_move:
        return np.diag(attribute.bad)
    model, (source, target) = _transport_model(attribute, 1 / (costs[allowed].max() or 1.0))
    levels = np.arange(attribute.size)
    # No chain of moves costs as much as this reward for a match.
    matched = model.add_variables("matched", levels, gain=2.0 * attribute.size, upper=wanted)
    arrival = model.add_rows("arrival", levels, sense=">=")
    model.add_terms(arrival[target], model.variables["flow"].positions)
    model.add_terms(arrival, matched, -1.0)
    solution = Highs(model).solve_relaxation()
    assert solution is not None, "staying put is feasible"
    flows = np.zeros_like(costs)
    flows[source, target] = np.maximum(solution.values[: len(source)], 0.0)
    return rebalanced(flows, attribute.bad)


def cheapest_within(attribute: Attribute, low: Floats, high: Floats) -> tuple[Floats, float] | None:
    """The cheapest flows whose shown shares lie between `low` and `high`, and their cost; None if none do."""
    model, (source, target) = _transport_model(attribute, 1.0)
    levels, flow = np.arange(attribute.size), model.variables["flow"].positions
    model.add_terms(model.add_rows("at_least", levels, sense=">=", limit=low)[target], flow)
    model.add_terms(model.add_rows("at_most", levels, sense="<=", limit=high)[target], flow)
    solution = Highs(model).solve_relaxation()
    if solution is None:
        return None
    flows = np.zeros((attribute.size, attribute.size))
    flows[source, target] = np.maximum(solution.values, 0.0)
    return rebalanced(flows, attribute.bad), -solution.objective


def _transport_model(attribute: Attribute, cost_weight: float) -> tuple[LinearModel, tuple[Integers, Integers]]:
    source, target = np.nonzero(np.isfinite(attribute.move_costs))
    model = LinearModel()
    prices = attribute.move_costs[source, target] * cost_weight + 1e-9 * (source != target)
    flow = model.add_variables("flow", source, target, gain=-prices)
    supply = model.add_rows("supply", np.arange(attribute.size), sense="=", limit=attribute.bad)
    model.add_terms(supply[source], flow)
    return model, (source, target)
