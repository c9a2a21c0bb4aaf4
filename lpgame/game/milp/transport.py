"""The cheapest flows that turn the bad shares p into given shown shares y: the transport problem.

    minimise  sum_ij f_ij * d_ij    subject to  sum_j f_ij = p_i,  sum_i f_ij = y_j,  f >= 0

Where every move costs the same, or costs the sum of its rungs, no detour is cheaper than a direct move. Whoever can
then stays put, and matching the rest in the order of the levels is optimal (the north-west corner rule).
Other costs take a linear program.
"""

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.model.strategy import rebalanced
from lpgame.solvers.highs import Highs
from lpgame.solvers.linear_model import Block, LinearModel, Sense

_SHARE_ROUNDING = 1e-15  # a smaller difference of cumulative shares is rounding, and no flow
_PRICE_OF_MOVING = 1e-9  # added to each move, so that the least movement wins among equally cheap flows
_FEW_LEVELS = 50
_MOST_MOVES = 40_000  # a linear program with more takes seconds


def is_best_on_network(attribute: Attribute) -> bool:
    """Whether its moves are best written as those between neighbours. On few levels, direct ones are tighter."""
    return attribute.size > _FEW_LEVELS and attribute.network is not None


def add_flows(model: LinearModel, attribute: Attribute, usable: Booleans, gains: Floats, sense: Sense = "=") -> Block:
    """Add a `flow` for each usable move, and the `supply` rows that draw those from the bad shares."""
    source, target = np.nonzero(usable)
    flow = model.add_variables("flow", source, target, gain=gains[source, target])
    supply = model.add_rows("supply", np.arange(attribute.size), sense=sense, limit=attribute.bad)
    model.add_terms(supply[source], flow)
    return model.variables["flow"]


def add_arrivals(model: LinearModel, attribute: Attribute, name: str, sense: Sense, limit: ArrayLike = 0.0) -> Integers:
    """Add a row for each level that holds the flows into it, and return the rows."""
    flow = model.variables["flow"]
    rows = model.add_rows(name, np.arange(attribute.size), sense=sense, limit=limit)
    model.add_terms(rows[flow.keys[1]], flow.positions)
    return rows


def add_rungs(
    model: LinearModel, attribute: Attribute, shown: Integers, *, dearest: Money, unit: Money = 1.0, sense: Sense = "="
) -> None:
    """Add flows `up` and `down` between neighbours, which is all that a cost by distance needs.

    The `balance` rows carry the bad shares to the variables `shown`. Costs are in this `unit`, and steps that cost
    more than the `dearest` are left out.
    """
    assert attribute.network is not None
    balance = model.add_rows("balance", np.arange(attribute.size), sense=sense, limit=attribute.bad)
    model.add_terms(balance, shown)
    sources, targets, costs = attribute.network
    for name, is_this_way in (("up", targets > sources), ("down", targets < sources)):
        usable = is_this_way & (costs <= dearest)
        source, target = sources[usable], targets[usable]
        keys = (source,) if attribute.rungs is not None else (source, target)  # a ladder has one neighbour each way
        moves = model.add_variables(name, *keys, gain=-costs[usable] / unit)
        model.add_terms(balance[source], moves)
        model.add_terms(balance[target], moves, -1.0)


def add_budget(model: LinearModel, moves: Integers, costs: Floats, budget: Money, unit: Money) -> None:
    """Add the row that caps what these moves cost together. It is written in a `unit` of money."""
    model.add_terms(model.add_rows("budget", sense="<=", limit=budget / unit), moves, costs / unit)


def along_ladder(attribute: Attribute, shown: Floats) -> Floats:
    """The cheapest flows under a ladder or a flat cost, moving as few objects as possible."""
    bad = attribute.bad
    leaving = np.maximum(bad - shown, 0.0)
    entering = np.maximum(shown - bad, 0.0)

    # Lay the leavers end to end on a line, and the places to fill too. A flow is the overlap of two stretches.
    leaving_ends, entering_ends = leaving.cumsum(), entering.cumsum()
    stretch_ends = np.union1d(leaving_ends, entering_ends)
    stretch_ends = stretch_ends[stretch_ends <= min(leaving_ends[-1], entering_ends[-1])]
    source, target = leaving_ends.searchsorted(stretch_ends), entering_ends.searchsorted(stretch_ends)
    overlap_starts = np.maximum((leaving_ends - leaving)[source], (entering_ends - entering)[target])
    moved = stretch_ends - overlap_starts
    moved[(moved < _SHARE_ROUNDING) | np.isinf(attribute.move_costs[source, target])] = 0.0
    flows = np.zeros((attribute.size, attribute.size))
    flows[source, target] = moved

    staying = bad - flows.sum(axis=1)
    is_occupied = (shown > 0) | (staying > _SHARE_ROUNDING)
    np.fill_diagonal(flows, np.where(is_occupied, np.maximum(staying, 0.0), 0.0))
    return flows


def along_network(attribute: Attribute, shown: Floats, carried: Floats) -> Floats:
    """The flows of a matrix of what is `carried` between neighbours. Whoever can stays put.

    Those who leave a level travel on like all others who come by: they stop or take an arc in the same proportions.
    """
    leaving, entering = np.maximum(attribute.bad - shown, 0.0), np.maximum(shown - attribute.bad, 0.0)
    coming_by = entering + carried.sum(axis=1)
    coming_by[coming_by == 0] = 1.0
    # The chain leaks a little, so that a flow in a circle cannot make it singular.
    onward = np.eye(attribute.size) * (1 + _SHARE_ROUNDING) - carried / coming_by[:, None]
    moved = leaving[:, None] * np.linalg.solve(onward, np.diag(entering / coming_by))
    moved[(moved < _SHARE_ROUNDING) | np.isinf(attribute.move_costs)] = 0.0
    return rebalanced(moved + np.diag(np.minimum(attribute.bad, shown)), attribute.bad)


def mimicry(attribute: Attribute, strategic_share: float) -> Floats:
    """The cheapest flows that bring the bad class as close to the good one as the allowed moves can.

    Where the moves are too many for a linear program, the levels are matched in their order, which may fall short.
    """
    wanted = np.maximum(attribute.good - (1 - strategic_share) * attribute.bad, 0.0)
    wanted /= wanted.sum()
    allowed = np.isfinite(attribute.move_costs)
    if allowed.all() and (attribute.is_flat or attribute.rungs is not None):
        return along_ladder(attribute, wanted)
    if not attribute.can_move:
        return np.diag(attribute.bad)
    if allowed.sum() > _MOST_MOVES:
        return along_ladder(attribute, wanted)

    dearest_move = attribute.move_costs[allowed].max() or 1.0
    model = _transport_model(attribute, cost_weight=1 / dearest_move)
    # A move now costs about 1 at most, so no chain of moves costs as much as this reward for a match.
    reward = 2.0 * attribute.size
    matched = model.add_variables("matched", np.arange(attribute.size), gain=reward, upper=wanted)
    model.add_terms(add_arrivals(model, attribute, "arrival", ">="), matched, -1.0)
    solution = Highs(model).solve_relaxation()
    assert solution is not None, "staying put is feasible"
    return _flow_matrix(attribute, model, solution.values)


def cheapest_flows_within(attribute: Attribute, low: Floats, high: Floats) -> tuple[Floats, Money] | None:
    """The cheapest flows whose shown shares lie between `low` and `high`, and their cost; None if none do."""
    model = _transport_model(attribute, cost_weight=1.0)
    add_arrivals(model, attribute, "at_least", ">=", low)
    add_arrivals(model, attribute, "at_most", "<=", high)
    solution = Highs(model).solve_relaxation()
    if solution is None:
        return None
    return _flow_matrix(attribute, model, solution.values), -solution.objective


def _transport_model(attribute: Attribute, cost_weight: float) -> LinearModel:
    """A model that sends every bad object somewhere, at the least weighted cost. The caller adds the demand."""
    prices = attribute.move_costs * cost_weight + _PRICE_OF_MOVING * (1 - np.eye(attribute.size))
    model = LinearModel()
    add_flows(model, attribute, np.isfinite(attribute.move_costs), -prices)
    return model


def _flow_matrix(attribute: Attribute, model: LinearModel, values: Floats) -> Floats:
    """The flows in a solution of a transport model, with their rows made to sum to the bad shares."""
    flow = model.variables["flow"]
    flows = np.zeros((attribute.size, attribute.size))
    flows[flow.keys] = np.maximum(values[flow.positions], 0.0)
    return rebalanced(flows, attribute.bad)
