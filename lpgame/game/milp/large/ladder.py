"""The best response on a long ladder, by dynamic programming over its levels.

Let Y be the share of the players who show one of the levels up to j, and P_j the share who truly have one. Then
P_j - Y must cross the rung above level j: upward if it is positive, and else downward. So the best gain from those
levels and rungs depends on Y alone:

    f_j(Y) = max over y >= 0 of  f_j-1(Y - y) + [y <= cap_j] * u_j * y  -  rung_cost_j(P_j - Y)

Each f_j is piecewise linear with jumps, and is computed whole. The last, at Y = 1, is the optimum. Walking back
through the functions gives the shown shares. Amounts are in profits.
"""

import logging

import numpy as np

from lpgame.game.milp.formulation import ResponseProblem
from lpgame.game.milp.large import piecewise
from lpgame.game.milp.large.piecewise import AT_START, START
from lpgame.game.milp.transport import along_ladder
from lpgame.model.quantities import Floats, InProfits
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

MAX_PIECES = 16_000_000  # over all levels, at 32 bytes each: this limits both the memory and the work
# Relative, on each cap. Caps that sum to 1 must hold everyone in spite of rounding. A tie has far more slack.
_CAP_SLACK = 5e-13
_VALUE_ROUNDING: InProfits = 1e-9  # added to the bound: more than the functions' rounding, summed over all levels


def best_on_ladder(
    response: ResponseProblem, price_of_moving: InProfits, deadline: Deadline
) -> tuple[Floats, InProfits] | None:
    """The best flows and a bound on their objective, or None if the work or the time ran out.

    The objective is the gain less `price_of_moving` for crossing the whole ladder, which settles ties.
    """
    attribute, staircase, scale = response.attribute, response.staircase, response.game.money_scale
    assert attribute.rungs is not None
    up_costs, down_costs = (
        np.append(costs / scale + price_of_moving / attribute.size, 0.0) for costs in attribute.rungs
    )
    caps = response.caps * (1 + _CAP_SLACK)
    earnings = (np.outer(response.game.parts[response.index], staircase.chances) + staircase.earnings) / scale
    true_shares = attribute.bad.cumsum()
    everyone = true_shares[-1]

    # A first run must compile. Were that charged, a short time limit would pay for the wait and get nothing for it.
    seconds = deadline.remaining
    first = np.array([[0.0, 0.0, -np.inf, 0.0]])  # before the first level, only Y = 0 is in reach
    piecewise.less_distance(_with_level(first, np.ones(1), np.ones(1), 1.0), 1.0, 0.0, 0.0)
    once_compiled = Deadline(seconds)

    functions = [first]
    pieces = 0
    for level in range(attribute.size):
        if pieces > MAX_PIECES or once_compiled.passed():
            return None
        filled = _with_level(functions[-1], caps[level], earnings[level], everyone)
        functions.append(piecewise.less_distance(filled, true_shares[level], up_costs[level], down_costs[level]))
        pieces += len(functions[-1])
    logger.debug("The ladder of %r took %d pieces", attribute.name, pieces)

    optimum = piecewise.value_at(functions.pop(), everyone)
    shown = np.zeros(attribute.size)
    remaining = everyone
    for level in reversed(range(attribute.size)):
        shown[level], remaining = _best_split(functions[level], remaining, caps[level], earnings[level])
    return along_ladder(attribute, shown), optimum + _VALUE_ROUNDING - response.others_paid / scale


def _with_level(before: Floats, caps: Floats, earnings: Floats, everyone: float) -> Floats:
    """The best gain once one more level is filled. It has a cap and an earning for each step of the staircase.

    The best share for the level is 0, or a cap, or one that leaves the earlier levels at the start of a piece.
    """
    best = piecewise.best_ray(before, 0.0, np.inf)  # blocked, the level takes any share and earns nothing
    for cap, earning in zip(caps, earnings, strict=True):
        if cap > 0:
            best = piecewise.maximum(best, piecewise.best_ray(before, earning, cap), everyone)
            best = piecewise.maximum(best, piecewise.shifted(before, cap, earning * cap), everyone)
    return piecewise.maximum(best, before, everyone)


def _best_split(before: Floats, total: float, caps: Floats, earnings: Floats) -> tuple[float, float]:
    """Split `total` into the share that shows this level and the share that shows the earlier ones."""
    reachable = before[: before[:, START].searchsorted(total, side="right")]
    starts, values = reachable[:, START], reachable[:, AT_START]

    # Each option is a gain, the level's share and the earlier levels' share.
    peak = values.argmax()
    options = [(piecewise.value_at(before, total), 0.0, total), (values[peak], total - starts[peak], starts[peak])]
    for cap, earning in zip(caps, earnings, strict=True):
        if 0 < cap <= total:
            options.append((piecewise.value_at(before, total - cap) + earning * cap, cap, total - cap))
        within_cap = np.flatnonzero(starts + cap >= total)  # rounded as in `_with_level`, so that the two agree
        if cap > 0 and len(within_cap) > 0:
            gains = values[within_cap] + earning * (total - starts[within_cap])
            start = starts[within_cap[gains.argmax()]]
            options.append((gains.max(), min(total - start, cap), start))
    _, share, earlier = max(options, key=lambda option: option[0])
    return share, earlier
