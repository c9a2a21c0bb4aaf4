"""A transport program with too many moves to write down, solved by column generation.

    maximise  sum_ij x_ij * value_ij  +  what the outlets earn
    subject to  sum_j x_ij + outlets of i = supply_i,   sum_i x_ij + room taken by outlets <= cap_j

Only a few moves are in the program at first. Each round adds those that pay best at the present prices of the caps.
For any such prices b_j >= 0, no solution earns more than

    sum_j b_j * cap_j  +  sum_i supply_i * (the best of value_ij - b_j, and of the outlets of i)

so the bound holds even if the rounds are cut short. Amounts are in profits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import highspy
import numpy as np

from lpgame.model.quantities import Booleans, Floats, InProfits, Integers
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.highs import DEFAULTS, set_options

# The work on one program. Pricing a round takes a look at every move.
_MAX_ROUNDS = 150
_MAX_LOOKS = 60_000_000
_PIVOT_WORK = 80_000_000  # pivots times levels, since a pivot is slower in a larger program
_CLOSED: InProfits = 1e-8  # a smaller gap to the bound is not worth another round
_JITTER: InProfits = 1e-9  # spreads the choice among moves that pay the same, or all levels would pick the same one
_PRIMAL_SIMPLEX = 4  # HiGHS's number for it. New columns leave the last solution feasible, which suits that method


@dataclass(frozen=True, eq=False)
class Outlet:
    """A way out other than a move. By level: what a unit earns by it, and how much of the cap it takes."""

    values: Floats
    room: Floats


@dataclass(frozen=True, eq=False)
class Shipment:
    """The flows found, the share of each level that takes each outlet, the caps' prices, and the bound."""

    flows: Floats
    outlets: Floats
    prices: Floats
    bound: InProfits


def best_shipment(
    values: Floats, supply: Floats, caps: Floats, outlets: Sequence[Outlet], first_moves: Booleans, deadline: Deadline
) -> Shipment | None:
    """Solve the program as far as the work allows; None if no round ended. Forbidden moves have a value of -inf.

    One of the outlets must take no room, so that the program is feasible with any moves.
    """
    if deadline.passed():
        return None
    size = len(supply)
    levels = np.arange(size)
    program = _Program(supply, caps)
    for outlet in outlets:
        program.add(levels, levels, outlet.values, outlet.room)
    jitter = np.random.default_rng(0).random(values.shape, dtype=np.float32) * _JITTER
    is_present = np.zeros(values.shape, dtype=bool)
    source, target = np.nonzero(first_moves & np.isfinite(values))
    moves = np.empty(0, dtype=np.intp)  # those in the program, as positions in the flattened matrix
    solution, bound = None, np.inf

    for _ in range(min(_MAX_ROUNDS, _MAX_LOOKS // values.size)):
        program.add(source, target, values[source, target], np.ones(len(source)))
        is_present[source, target] = True
        moves = np.append(moves, source * size + target)
        if not program.solve(deadline):
            break
        solution, supply_prices, prices = program.solution()

        surplus = values - prices
        best_ways = np.max([surplus.max(axis=1), *(each.values - each.room * prices for each in outlets)], axis=0)
        bound = min(bound, float(prices @ caps + supply @ best_ways))
        if bound - program.objective <= _CLOSED:
            break
        surplus -= supply_prices[:, None]
        surplus[is_present] = -np.inf
        surplus -= jitter
        source, target = _best_of_each_level(surplus)

    if solution is None:
        return None
    by_outlet, by_move = np.split(solution, [len(outlets) * size])
    flows = np.zeros(values.shape)
    flows.flat[moves[: len(by_move)]] = by_move
    return Shipment(flows, by_outlet.reshape(-1, size), prices, bound)


def _best_of_each_level(surplus: Floats) -> tuple[Integers, Integers]:
    """The sources and targets of the best move out of each level and the best into each, where they have a surplus."""
    size = len(surplus)
    levels = np.arange(size)
    cells = np.union1d(levels * size + surplus.argmax(axis=1), surplus.argmax(axis=0) * size + levels)
    return np.divmod(cells[surplus.flat[cells] > 0], size)


class _Program:
    """The linear program in HiGHS: a row for each supply, then a row for each cap. It minimises the negated value."""

    def __init__(self, supply: Floats, caps: Floats) -> None:
        self._size = len(supply)
        self._pivots_left = _PIVOT_WORK // self._size
        self._highs = highspy.Highs()
        set_options(self._highs, DEFAULTS)
        lower = np.append(supply, np.full(self._size, -np.inf))
        no_terms = np.empty(0, dtype=np.int32)
        self._highs.addRows(len(lower), lower, np.append(supply, caps), 0, no_terms, no_terms, np.empty(0))

    def add(self, source: Integers, target: Integers, values: Floats, room: Floats) -> None:
        """Add columns that each draw on the supply of a source, and take room under the cap of a target."""
        count = len(source)
        starts = 2 * np.arange(count, dtype=np.int32)
        rows = np.column_stack([source, self._size + target]).ravel().astype(np.int32)
        terms = np.column_stack([np.ones(count), room]).ravel()
        self._highs.addCols(count, -values, np.zeros(count), np.full(count, np.inf), len(terms), starts, rows, terms)

    def solve(self, deadline: Deadline) -> bool:
        """Solve from the last basis, and say whether the optimum was reached within the limits."""
        if deadline.passed():
            return False
        seconds = deadline.remaining + self._highs.getRunTime()  # the clock of a linear program includes earlier runs
        set_options(self._highs, {"time_limit": seconds, "simplex_iteration_limit": max(0, self._pivots_left)})
        self._highs.run()
        self._pivots_left -= self._highs.getInfo().simplex_iteration_count
        status = self._highs.getModelStatus()
        if status == highspy.HighsModelStatus.kTimeLimit:
            deadline.was_hit = True
        set_options(self._highs, {"simplex_strategy": _PRIMAL_SIMPLEX})
        return bool(status == highspy.HighsModelStatus.kOptimal)

    @property
    def objective(self) -> InProfits:
        return -float(self._highs.getObjectiveValue())

    def solution(self) -> tuple[Floats, Floats, Floats]:
        """The value of each column, the prices of the supplies, and the prices of the caps."""
        solution = self._highs.getSolution()
        supply_prices, cap_prices = np.split(-np.array(solution.row_dual), 2)
        return np.maximum(solution.col_value, 0.0), supply_prices, np.maximum(cap_prices, 0.0)
