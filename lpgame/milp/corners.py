"""A quick best response: the transport program over the corners of a staircase, with a little branching.

Each level picks a mixture of its corners, which are shown shares at which its worth is known. That is the
linear relaxation of the MILP, with a column where the MILP has a binary and its rows. A mixture across a
step overstates the worth, so the level that it overstates most is split in two, and so on.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.highs import Highs
from lpgame.milp.transport import along_ladder
from lpgame.model.attribute import Attribute
from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats, Integers
from lpgame.model.strategy import rebalanced

_NUDGE = 1e-8  # a price on moving that settles ties for the least movement
_BANDS = 3


@dataclass(frozen=True, eq=False)
class Corners:
    """Points of each level's worth, ordered by level and then by shown share."""

    level: Integers
    shown: Floats
    worth: Floats
    chance: Floats | None = None  # of passing, where only passing objects pay for their moves


@dataclass(frozen=True, eq=False)
class _Network:
    """Arcs between nodes. Level j leaves from node j, and is entered at node `size * (1 + band) + j`."""

    tail: Integers
    head: Integers
    cost: Floats
    nodes: int
    direct: bool


def improve(
    attribute: Attribute,
    costs: Floats,
    corners: Corners,
    value: Callable[[Floats], float],
    to_beat: float,
    tolerance: float,
    max_nodes: int,
) -> Floats | None:
    """Flows whose true `value` beats `to_beat` by more than `tolerance`, or None if none were found."""
    program = _CornerProgram(attribute, costs, corners)
    best, floor = None, to_beat + tolerance
    pending = [(-np.inf, 0, np.ones(len(corners.level)))]
    for count in range(max_nodes):
        if not pending or -pending[0][0] <= floor:
            break
        open_corners = heapq.heappop(pending)[2]
        program.highs.set_bounds(program.weights, np.zeros_like(open_corners), open_corners)
        try:
            solution = program.highs.solve_relaxation()
        except SolverError:  # on rounding, near a tie; this search proves nothing, so it can do without a branch
            continue
        if solution is None or solution.objective <= floor:
            continue
        flows = program.flows(solution.values)
        if (reached := value(flows)) > floor - tolerance * (best is not None):
            best, floor = flows, reached + tolerance
        for side, closed in enumerate(_split(corners, solution.values[program.weights], tolerance)):
            child = open_corners.copy()
            child[closed] = 0.0
            heapq.heappush(pending, (-solution.objective, 2 * count + side + 1, child))
    return best


def _split(corners: Corners, weights: Floats, tolerance: float) -> list[slice]:
    """The corners to close in each of two branches, or nothing if no mixture spans a dip."""
    used = np.flatnonzero(weights > 1e-9)
    deepest, branches = tolerance / 4, []
    for pair in np.flatnonzero((np.diff(corners.level[used]) == 0) & (np.diff(used) > 1)):
        left, right = used[pair], used[pair + 1]
        shown, worth = corners.shown[left : right + 1], corners.worth[left : right + 1]
        dips = np.interp(shown, shown[[0, -1]], worth[[0, -1]]) - worth
        mixed = (weights[left] * shown[0] + weights[right] * shown[-1]) / (weights[left] + weights[right])
        if (overstated := np.interp(mixed, shown, dips)) > deepest:
            first, end = corners.level.searchsorted([corners.level[left], corners.level[left] + 1])
            middle = left + int(dips.argmax())
            deepest, branches = overstated, [slice(middle + 1, end), slice(first, middle)]
    return branches


class _CornerProgram:
    def __init__(self, attribute: Attribute, costs: Floats, corners: Corners) -> None:
        self._attribute, self._corners = attribute, corners
        size, level = attribute.size, corners.level
        band, band_chances = _bands(corners, size)
        self._network = network = _network(attribute, costs, band_chances)
        change = corners.shown - attribute.bad[level]

        model = LinearModel()
        self.weights = model.add_variables("weight", level, gain=corners.worth - _NUDGE * np.abs(change))
        model.add_terms(model.add_rows("mixture", np.arange(size), sense="=", limit=1.0)[level], self.weights)
        balance = model.add_rows("balance", np.arange(network.nodes), sense="=")
        entrance = size * (1 + band) + level
        model.add_terms(balance[np.where(change < 0, level, entrance)], self.weights, -change)
        self._arcs = model.add_variables("arc", network.tail, gain=-network.cost)
        model.add_terms(balance[network.tail], self._arcs, -1.0)
        model.add_terms(balance[network.head], self._arcs)
        if network.direct:
            # Without the triangle inequality it can pay to leave a level and let others take the place.
            entrances = np.arange(size, network.nodes)
            swaps = model.add_variables("swap", entrances, gain=-_NUDGE)
            model.add_terms(balance[entrances % size], swaps)
            model.add_terms(balance[entrances], swaps, -1.0)
            room = model.add_rows("room", entrances, sense="<=")
            model.add_terms(room, swaps)
            model.add_terms(room[entrance - size], self.weights, -np.minimum(corners.shown, attribute.bad[level]))
        self.highs = Highs(model)

    def flows(self, values: Floats) -> Floats:
        attribute, corners, network = self._attribute, self._corners, self._network
        if not network.direct:
            weights = np.where(values[self.weights] > 1e-13, values[self.weights], 0.0)
            return along_ladder(attribute, np.bincount(corners.level, weights * corners.shown).astype(float))
        size = attribute.size
        moved = np.where(values[self._arcs] > 1e-14, values[self._arcs], 0.0)
        flows = np.bincount(network.tail * size + network.head % size, moved, size * size).reshape(size, size)
        staying = attribute.bad - flows.sum(axis=1)
        return rebalanced(flows + np.diag(np.where(staying > 1e-14, staying, 0.0)), attribute.bad)


def _bands(corners: Corners, size: int) -> tuple[Integers, Floats | None]:
    """Group each level's corners by their chance of passing, which weights the cost of entering it."""
    if corners.chance is None:
        return np.zeros_like(corners.level), None
    band = np.ceil(corners.chance * _BANDS / (corners.chance.max() or 1.0) - 1e-9).astype(np.intp)
    cell, cells = band * size + corners.level, (_BANDS + 1) * size
    members = np.bincount(cell, minlength=cells)
    with np.errstate(invalid="ignore"):
        return band, (np.bincount(cell, corners.chance, cells) / members).reshape(-1, size)


def _network(attribute: Attribute, costs: Floats, band_chances: Floats | None) -> _Network:
    size = attribute.size
    levels = np.arange(size)
    if band_chances is None and attribute.is_flat:
        hub = np.full(size, 2 * size)
        tail, head = np.concatenate([levels, hub]), np.concatenate([hub, size + levels])
        return _Network(tail, head, np.repeat([costs[0, 1], 0.0], size), 2 * size + 1, direct=False)
    if band_chances is None and attribute.rungs is not None:
        # A node on each rung, for each direction: whoever leaves a level must cross one to enter any.
        lower, upper = levels[:-1], levels[1:]
        rising, falling, up, down = 2 * size + lower, 3 * size + lower, costs.diagonal(1), costs.diagonal(-1)
        tail = np.concatenate([lower, rising[:-1], rising, upper, falling[1:], falling])
        head = np.concatenate([rising, rising[1:], size + upper, falling, falling[:-1], size + lower])
        cost = np.concatenate([up, up[1:], np.zeros(size - 1), down, down[:-1], np.zeros(size - 1)])
        usable = np.isfinite(cost)
        return _Network(tail[usable], head[usable], cost[usable], 4 * size, direct=False)
    chances = np.ones((1, size)) if band_chances is None else band_chances
    usable = np.isfinite(costs) & ~np.eye(size, dtype=bool) & ~np.isnan(chances)[:, None, :]
    band, source, target = np.nonzero(usable)
    cost = costs[source, target] * chances[band, target]
    return _Network(source, size * (1 + band) + target, cost, size * (1 + len(chances)), direct=True)
