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

import numpy as np

from lpgame.model.quantities import Booleans, Floats, InProfits, Integers
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.highs import Highs
from lpgame.solvers.linear_model import LinearModel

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
    model = LinearModel()
    supply_rows = model.add_rows("supply", levels, sense="=", limit=supply)
    cap_rows = model.add_rows("capacity", levels, sense="<=", limit=caps)
    for outlet in outlets:
        leaving = model.add_variables("outlet", levels, gain=outlet.values)
        model.add_terms(supply_rows, leaving)
        model.add_terms(cap_rows, leaving, outlet.room)
    highs, pivots_left = Highs(model), _PIVOT_WORK // size
    jitter = np.random.default_rng(0).random(values.shape, dtype=np.float32) * _JITTER
    is_present = np.zeros(values.shape, dtype=bool)
    source, target = np.nonzero(first_moves & np.isfinite(values))
    moves = np.empty(0, dtype=np.intp)  # those in the program, as positions in the flattened matrix
    solution, bound = None, np.inf

    for _ in range(min(_MAX_ROUNDS, _MAX_LOOKS // values.size)):
        rows = np.column_stack([supply_rows[source], cap_rows[target]])
        highs.add_columns(values[source, target], rows, np.ones(rows.shape))
        is_present[source, target] = True
        moves = np.append(moves, source * size + target)
        highs.set_options({"simplex_iteration_limit": max(0, pivots_left)})
        if deadline.passed() or (solved := highs.solve_relaxation(deadline)) is None:
            break
        pivots_left -= highs.pivots
        highs.set_options({"simplex_strategy": _PRIMAL_SIMPLEX})
        solution, duals = np.maximum(solved.values, 0.0), highs.duals()
        supply_prices, prices = duals[supply_rows], np.maximum(duals[cap_rows], 0.0)

        surplus = values - prices
        best_ways = np.max([surplus.max(axis=1), *(each.values - each.room * prices for each in outlets)], axis=0)
        bound = min(bound, float(prices @ caps + supply @ best_ways))
        if bound - solved.objective <= _CLOSED:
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
