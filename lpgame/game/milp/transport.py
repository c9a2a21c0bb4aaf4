"""The cheapest flows that turn the bad shares p into given shown shares y: the transport problem.

    minimise  sum_ij f_ij * d_ij    subject to  sum_j f_ij = p_i,  sum_i f_ij = y_j,  f >= 0

Where every move costs the same, or costs the sum of its rungs, no detour is cheaper than a direct move. Whoever can
then stays put, and matching the rest in the order of the levels is optimal (the north-west corner rule).
Other costs take a linear program.
"""

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Floats, Money
from lpgame.model.strategy import rebalanced
from lpgame.solvers.highs import Highs
from lpgame.solvers.linear_model import LinearModel

_SHARE_ROUNDING = 1e-15  # a smaller difference of cumulative shares is rounding, and no flow
_PRICE_OF_MOVING = 1e-9  # added to each move, so that the least movement wins among equally cheap flows
_MOST_MOVES = 40_000  # a linear program with more takes seconds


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
    flow = model.variables["flow"]
    _, target = flow.keys
    levels = np.arange(attribute.size)
    # A move now costs about 1 at most, so no chain of moves costs as much as this reward for a match.
    reward = 2.0 * attribute.size
    matched = model.add_variables("matched", levels, gain=reward, upper=wanted)
    arrival = model.add_rows("arrival", levels, sense=">=")
    model.add_terms(arrival[target], flow.positions)
    model.add_terms(arrival, matched, -1.0)
    solution = Highs(model).solve_relaxation()
    assert solution is not None, "staying put is feasible"
    return _flow_matrix(attribute, model, solution.values)


def cheapest_flows_within(attribute: Attribute, low: Floats, high: Floats) -> tuple[Floats, Money] | None:
    """The cheapest flows whose shown shares lie between `low` and `high`, and their cost; None if none do."""
    model = _transport_model(attribute, cost_weight=1.0)
    flow = model.variables["flow"]
    _, target = flow.keys
    levels = np.arange(attribute.size)
    at_least = model.add_rows("at_least", levels, sense=">=", limit=low)
    model.add_terms(at_least[target], flow.positions)
    at_most = model.add_rows("at_most", levels, sense="<=", limit=high)
    model.add_terms(at_most[target], flow.positions)
    solution = Highs(model).solve_relaxation()
    if solution is None:
        return None
    return _flow_matrix(attribute, model, solution.values), -solution.objective


def _transport_model(attribute: Attribute, cost_weight: float) -> LinearModel:
    """A model that sends every bad object somewhere, at the least weighted cost. The caller adds the demand."""
    source, target = np.nonzero(np.isfinite(attribute.move_costs))
    prices = attribute.move_costs[source, target] * cost_weight
    prices[source != target] += _PRICE_OF_MOVING
    model = LinearModel()
    flow = model.add_variables("flow", source, target, gain=-prices)
    supply = model.add_rows("supply", np.arange(attribute.size), sense="=", limit=attribute.bad)
    model.add_terms(supply[source], flow)
    return model


def _flow_matrix(attribute: Attribute, model: LinearModel, values: Floats) -> Floats:
    """The flows in a solution of a transport model, with their rows made to sum to the bad shares."""
    flow = model.variables["flow"]
    flows = np.zeros((attribute.size, attribute.size))
    flows[flow.keys] = np.maximum(values[flow.positions], 0.0)
    return rebalanced(flows, attribute.bad)
