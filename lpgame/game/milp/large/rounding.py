"""Good flows and a bound for any cost, where the levels are many: relax the MILP, and round its solution.

The relaxation is a transport program for the objects that pass. The others leave by one of two outlets:

- They stay, and are blocked. A level of which the share t stays so keeps only 1 - t of its cap.
- They move to be blocked, at the cheapest price of leaving their level, and take no room anywhere.

Every strategy is such a solution, and earns no less in it. So its optimum is a bound. Rounding then picks the levels
that are blocked, and a second transport program finds the best flows for that choice. Amounts are in profits.

A transport program with too many moves to write down, solved by column generation.

    maximise  sum_ij x_ij * value_ij  +  what the outlets earn
    subject to  sum_j x_ij + outlets of i = supply_i,   sum_i x_ij + room taken by outlets <= cap_j

Only a few moves are in the program at first. Each round adds those that pay best at the present prices of the caps.
For any such prices b_j >= 0, no solution earns more than

    sum_j b_j * cap_j  +  sum_i supply_i * (the best of value_ij - b_j, and of the outlets of i)

so the bound holds even if the rounds are cut short. Amounts are in profits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lpgame.game.milp.formulation import LEAST_COEFFICIENT, ResponseProblem
from lpgame.game.milp.transport import along_ladder
from lpgame.model.quantities import Booleans, Floats, InProfits, Integers
from lpgame.model.strategy import prices, rebalanced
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

_RUINOUS: InProfits = 1e3  # the price of leaving objects without a place, and the most that an outlet charges
_MOST_ROOM = 1e6  # a greater coefficient would upset HiGHS; taking less room only relaxes the program further
_NEGLIGIBLE = 1e-10  # a smaller share is within HiGHS's tolerance of none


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


def rounded_attempts(response: ResponseProblem, deadline: Deadline) -> Iterator[tuple[Floats, InProfits]]:
    """Yield flows, each with an upper bound on the gain. The staircase must have a single step."""
    attribute, staircase, scale = response.attribute, response.staircase, response.game.money_scale
    bad, caps = attribute.bad, np.maximum(response.caps[:, 0], 0.0)
    earned, paid = prices(response.game, response.index)
    if_blocked = np.where(np.isfinite(attribute.move_costs), -paid / scale, -np.inf)
    if_passing = if_blocked + (earned * staircase.chances[0] + staircase.earnings[0]) / scale
    del earned, paid  # each is as large as a flow matrix

    is_stay = np.eye(attribute.size, dtype=bool)
    room_of_staying = np.minimum(caps / np.maximum(bad, LEAST_COEFFICIENT), _MOST_ROOM)
    staying = Outlet(np.zeros_like(bad), room_of_staying)
    leaving = Outlet(if_blocked.max(axis=1, where=~is_stay, initial=-_RUINOUS), np.zeros_like(bad))
    mimicry = along_ladder(attribute, attribute.good)
    yield mimicry, np.inf
    relaxed = best_shipment(if_passing, bad, caps, [staying, leaving], is_stay | (mimicry > 0), deadline)
    if relaxed is None:
        return
    bound = relaxed.bound - response.others_paid / scale
    yield _flows(relaxed, bad), bound

    homeless = Outlet(np.full_like(bad, -_RUINOUS), np.zeros_like(bad))
    useful_moves = is_stay | (relaxed.flows > 0)

    def choices() -> Iterator[Booleans]:
        yield from _roundings(relaxed, bad, caps)
        # The outlet of leaving can be far too cheap, and then misleads. So ask also who would stay without it.
        guide = best_shipment(if_passing, bad, caps, [staying, homeless], useful_moves, deadline)
        if guide is not None:
            useful_moves[guide.flows > 0] = True
            yield from _roundings(guide, bad, caps)

    tried = set()
    for is_blocked in choices():
        if deadline.passed():
            return
        if is_blocked.tobytes() in tried:
            continue
        tried.add(is_blocked.tobytes())
        # Any level may need to send objects to a blocked one, and the cheapest is the best.
        useful_moves[np.arange(attribute.size), np.where(is_blocked, if_blocked, -np.inf).argmax(axis=1)] = True
        values = np.where(is_blocked, if_blocked, if_passing)
        found = best_shipment(values, bad, np.where(is_blocked, 1.0, caps), [homeless], useful_moves, deadline)
        if found is not None:
            useful_moves[found.flows > 0] = True
            yield _flows(found, bad), bound


def _flows(shipment: Shipment, bad: Floats) -> Floats:
    """The shipment as a flow matrix, in which those who take an outlet stay put."""
    return rebalanced(shipment.flows + np.diag(shipment.outlets.sum(axis=0)), bad)


def _roundings(relaxed: Shipment, bad: Floats, caps: Floats) -> list[Booleans]:
    """Choices of the levels to block, from a solution whose first outlet is that of staying."""
    stayed = relaxed.outlets[0]
    mostly_blocked = (stayed > bad / 2) | (caps == 0)
    partly_blocked = mostly_blocked | (stayed > _NEGLIGIBLE)
    # Objects that move to be blocked need a level to go to. This one's cap is missed least.
    with_sacrifice = caps == 0
    with_sacrifice[np.lexsort([caps, relaxed.prices * caps])[0]] = True
    return [mostly_blocked, with_sacrifice, partly_blocked]
