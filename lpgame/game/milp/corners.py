"""A quick best response: a transport program over the corners of a staircase, with a little branch and bound.

A corner c of level j is a shown share y_jc at which the level's worth w_jc is known. Each level picks a mixture of
its corners, with weights x_jc that sum to 1:

    maximise  sum_jc x_jc * w_jc  -  the cost of moving to the shown shares  y_j = sum_c x_jc * y_jc

This values each level at the concave envelope of its corners. It is the MILP's linear relaxation, with one column
where the MILP has a binary and its rows. A mixture across a step overstates the worth, so the corners of the level
that is overstated most are split into two branches, and so on, best bound first.

The search proves nothing. It returns flows only if their true value is an improvement. Amounts are in profits.
"""

import heapq
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lpgame.game.milp.transport import along_network, is_best_on_network
from lpgame.model.attribute import Attribute
from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats, Integers
from lpgame.model.strategy import rebalanced
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.highs import Highs, Solution
from lpgame.solvers.linear_model import LinearModel

logger = logging.getLogger(__name__)

PRICE_OF_MOVING = 1e-8  # settles ties for the least movement
_BANDS = 3  # more bands price a move more exactly where only passing objects pay, but each adds a copy of the arcs
_BAND_ROUNDING = 1e-9  # keeps a chance at the very top of a band from slipping into the next
_USED_WEIGHT = 1e-9  # a corner with less weight is within HiGHS's tolerances of being unused
WORTH_BRANCHING = 0.25  # of the tolerance: smaller overstatements are not worth two more linear programs
# Less than this is the simplex method's rounding. Left in, it could put objects on a level whose cap is 0.
_FLOW_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Corners:
    """Points of each level's worth, ordered by level and then by shown share.

    A level's own bad share must be among them, or a mixture would pay for objects both to leave it and to enter it.
    `chance` is each corner's chance of passing. It is given where only passing objects pay for their moves.
    """

    level: Integers
    shown: Floats
    worth: Floats
    chance: Floats | None = None


class _Branch(NamedTuple):
    """A node of the search. In a heap, the one with the best bound comes first, and then the oldest."""

    negated_bound: float
    number: int
    max_weights: Floats  # 1 for an open corner, and 0 for a closed one


def improve_by_corners(
    attribute: Attribute,
    costs: Floats,
    corners: Corners,
    value: Callable[[Floats], float],
    to_beat: float,
    tolerance: float,
    max_nodes: int,
    deadline: Deadline | None = None,
) -> Floats | None:
    """Flows whose true `value` beats `to_beat` by more than `tolerance`, or None if none were found.

    `costs` is the matrix of the moves' costs. At most `max_nodes` linear programs are solved.
    """
    program = _CornerProgram(attribute, costs, corners)
    best = None
    worthwhile = to_beat + tolerance  # a branch is followed only if it promises more
    pending = [_Branch(negated_bound=-np.inf, number=0, max_weights=np.ones(len(corners.level)))]
    for node in range(max_nodes):
        if not pending or -pending[0].negated_bound <= worthwhile or (deadline is not None and deadline.passed()):
            break
        branch = heapq.heappop(pending)
        solution = program.solve(branch.max_weights)
        if solution is None or solution.objective <= worthwhile:
            continue

        flows = program.flows(solution.values)
        reached = value(flows)
        logger.debug(
            "Corners of %r, node %d: value %.9g, bound %.9g", attribute.name, node, reached, solution.objective
        )
        # The first improvement must clear the tolerance. After it, any better flows are welcome.
        needed = worthwhile if best is None else worthwhile - tolerance
        if reached > needed:
            best = flows
            worthwhile = reached + tolerance

        for side, closed in enumerate(_split(corners, solution.values[program.weights], tolerance)):
            max_weights = branch.max_weights.copy()
            max_weights[closed] = 0.0
            heapq.heappush(pending, _Branch(-solution.objective, 2 * node + side + 1, max_weights))
    return best


def _split(corners: Corners, weights: Floats, tolerance: float) -> list[slice]:
    """The corners to close in each of two branches, or nothing if no mixture overstates its level by much."""
    used = np.flatnonzero(weights > _USED_WEIGHT)
    same_level = np.diff(corners.level[used]) == 0
    skips_corners = np.diff(used) > 1
    most_overstated = tolerance * WORTH_BRANCHING
    branches = []
    for pair in np.flatnonzero(same_level & skips_corners):
        left, right = used[pair], used[pair + 1]
        shown, worth = corners.shown[left : right + 1], corners.worth[left : right + 1]
        chord = np.interp(shown, shown[[0, -1]], worth[[0, -1]])
        dips = chord - worth
        mixed_share = (weights[left] * shown[0] + weights[right] * shown[-1]) / (weights[left] + weights[right])
        overstated = np.interp(mixed_share, shown, dips)
        if overstated > most_overstated:
            most_overstated = overstated
            level = corners.level[left]
            first, end = corners.level.searchsorted([level, level + 1])
            deepest = left + int(dips.argmax())  # stays open in both branches
            branches = [slice(deepest + 1, end), slice(first, deepest)]
    return branches


class _CornerProgram:
    """The linear program in HiGHS. `weights` holds the positions of the corners' weights among its variables.

    The moves are flows in a network. Objects leave level j from node j, and enter it at a node of its own, an entrance.
    A level has an entrance for each band of chances. Each allowed move has an arc into each band of its target.
    On many levels, the moves between neighbours will do.
    """

    def __init__(self, attribute: Attribute, costs: Floats, corners: Corners) -> None:
        self._attribute = attribute
        self._corners = corners
        size, level = attribute.size, corners.level
        band, band_chances = _bands(corners, size)
        self._nodes = size * (1 + len(band_chances))
        self._entrances = _entrance(size, level, band)
        change = corners.shown - attribute.bad[level]

        model = LinearModel()
        self.weights = model.add_variables("weight", level, gain=corners.worth - PRICE_OF_MOVING * np.abs(change))
        mixture = model.add_rows("mixture", np.arange(size), sense="=", limit=1.0)
        model.add_terms(mixture[level], self.weights)

        # A corner below its level's bad share sends the difference into the network. One above it draws from there.
        balance = model.add_rows("balance", np.arange(self._nodes), sense="=")
        corner_nodes = np.where(change < 0, level, self._entrances)
        model.add_terms(balance[corner_nodes], self.weights, -change)
        is_move = np.isfinite(costs) & ~np.eye(size, dtype=bool)
        self._is_on_network = corners.chance is None and is_best_on_network(attribute)
        if self._is_on_network and attribute.network is not None:
            is_arc = np.zeros_like(is_move)
            is_arc[attribute.network.sources, attribute.network.targets] = True
            is_move &= is_arc
        has_band = ~np.isnan(band_chances)
        arc_band, self._source, self._target = np.nonzero(is_move & has_band[:, None, :])
        prices = costs[self._source, self._target] * band_chances[arc_band, self._target]
        self._arcs = model.add_variables("arc", self._source, gain=-prices)
        model.add_terms(balance[self._source], self._arcs, -1.0)
        model.add_terms(balance[_entrance(size, self._target, arc_band)], self._arcs)
        self._add_swaps(model, balance)
        self._highs = Highs(model)

    def _add_swaps(self, model: LinearModel, balance: Integers) -> None:
        """Let objects leave a level while others take their place, which can pay without the triangle inequality."""
        size, corners = self._attribute.size, self._corners
        entrances = np.arange(size, self._nodes)
        swaps = model.add_variables("swap", entrances, gain=-PRICE_OF_MOVING)
        model.add_terms(balance[entrances % size], swaps)
        model.add_terms(balance[entrances], swaps, -1.0)

        if self._is_on_network:  # there, a swap is to pass through, which any number can
            return
        # Only those who would have stayed can be swapped.
        staying = np.minimum(corners.shown, self._attribute.bad[corners.level])
        room = model.add_rows("room", entrances, sense="<=")
        model.add_terms(room, swaps)
        model.add_terms(room[self._entrances - size], self.weights, -staying)

    def solve(self, max_weights: Floats) -> Solution | None:
        """The best mixtures of the open corners, or None if none were found."""
        self._highs.set_bounds(self.weights, np.zeros_like(max_weights), max_weights)
        try:
            return self._highs.solve_relaxation()
        except SolverError:  # on rounding, near a tie; this search proves nothing, so it can do without a branch
            return None

    def flows(self, values: Floats) -> Floats:
        """The flow matrix of a solution."""
        attribute, size = self._attribute, self._attribute.size
        moved = _without_rounding(values[self._arcs])
        moves = np.bincount(self._source * size + self._target, moved, size * size).astype(float).reshape(size, size)
        if self._is_on_network:
            shown = _without_rounding(attribute.bad + moves.sum(axis=0) - moves.sum(axis=1))
            return along_network(attribute, shown, moves)
        staying = _without_rounding(attribute.bad - moves.sum(axis=1))
        return rebalanced(moves + np.diag(staying), attribute.bad)


def _entrance(size: int, level: Integers, band: Integers) -> Integers:
    """The node at which objects enter a band of a level, of `size` levels."""
    return size * (1 + band) + level


def _without_rounding(values: Floats) -> Floats:
    return np.where(values > _FLOW_ROUNDING, values, 0.0)


def _bands(corners: Corners, size: int) -> tuple[Integers, Floats]:
    """Group the corners by their chance of passing, with band 0 for no chance at all.

    Returns each corner's band, and the mean chance by band and level, which is NaN where a level lacks the band.
    That chance weights the price of entering there. Where all objects pay, there is one band, with the weight 1.
    """
    if corners.chance is None:
        return np.zeros_like(corners.level), np.ones((1, size))
    best_chance = corners.chance.max() or 1.0
    band = np.ceil(corners.chance * _BANDS / best_chance - _BAND_ROUNDING).astype(np.intp)
    cell = band * size + corners.level
    cells = (_BANDS + 1) * size
    with np.errstate(invalid="ignore"):
        mean_chances = np.bincount(cell, corners.chance, cells) / np.bincount(cell, minlength=cells)
    return band, mean_chances.reshape(-1, size)
