"""Good flows and a bound for any cost, where the levels are many: relax the MILP, and round its solution.

The relaxation is a transport program for the objects that pass. The others leave by one of two outlets:

- They stay, and are blocked. A level of which the share t stays so keeps only 1 - t of its cap.
- They move to be blocked, at the cheapest price of leaving their level, and take no room anywhere.

Every strategy is such a solution, and earns no less in it. So its optimum is a bound. Rounding then picks the levels
that are blocked, and a second transport program finds the best flows for that choice. Amounts are in profits.
"""

from collections.abc import Iterator

import numpy as np

from lpgame.game.milp.formulation import LEAST_COEFFICIENT, ResponseProblem
from lpgame.game.milp.large.columns import Outlet, Shipment, best_shipment
from lpgame.game.milp.transport import along_ladder
from lpgame.model.quantities import Booleans, Floats, InProfits
from lpgame.model.strategy import prices, rebalanced
from lpgame.runtime.deadline import Deadline

_RUINOUS: InProfits = 1e3  # the price of leaving objects without a place, and the most that an outlet charges
_MOST_ROOM = 1e6  # a greater coefficient would upset HiGHS; taking less room only relaxes the program further
_NEGLIGIBLE = 1e-10  # a smaller share is within HiGHS's tolerance of none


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
