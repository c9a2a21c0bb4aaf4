"""The best response on a long ladder, by dynamic programming over its levels.

Let Y be the share of the players who show one of the levels up to j, and P_j the share who truly have one. Then
P_j - Y must cross the rung above level j: upward if it is positive, and else downward. So the best gain from those
levels and rungs depends on Y alone:

    f_j(Y) = max over y >= 0 of  f_j-1(Y - y) + [y <= cap_j] * u_j * y  -  rung_cost_j(P_j - Y)

Each f_j is piecewise linear with jumps, and is computed whole. The last, at Y = 1, is the optimum. Walking back
through the functions gives the shown shares. Amounts are in profits.

Piecewise linear functions with jumps, in compiled code.

A function is an array with a row for each piece, by ascending start. A piece holds the value at its start, and the
line that follows up to the next start. The value at a start is never below the lines that meet there, so a maximum
over a closed range is reached at a start or at an end of the range. Minus infinity stands for "out of reach".
Every function starts at 0, and its last piece runs on without end.
"""

import logging

import numpy as np

from lpgame.game.milp.formulation import ResponseProblem
from lpgame.game.milp.transport import along_ladder
from lpgame.model.quantities import Floats, InProfits
from lpgame.runtime.compiled import compiled
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)


MAX_PIECES = 16_000_000  # over all levels, at 32 bytes each: this limits both the memory and the work
# Relative, on each cap. Caps that sum to 1 must hold everyone in spite of rounding. A tie has far more slack.
_CAP_SLACK = 5e-13
_VALUE_ROUNDING: InProfits = 1e-9  # added to the bound: more than the functions' rounding, summed over all levels

# The columns.
START = 0
AT_START = 1  # the value at the start itself
HEIGHT = 2  # the value of the line there
SLOPE = 3

ROUNDING = 1e-14  # values this close count as equal, or rounding would split pieces without end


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
    less_distance(_with_level(first, np.ones(1), np.ones(1), 1.0), 1.0, 0.0, 0.0)
    once_compiled = Deadline(seconds)

    functions = [first]
    pieces = 0
    for level in range(attribute.size):
        if pieces > MAX_PIECES or once_compiled.passed():
            return None
        filled = _with_level(functions[-1], caps[level], earnings[level], everyone)
        functions.append(less_distance(filled, true_shares[level], up_costs[level], down_costs[level]))
        pieces += len(functions[-1])
    logger.debug("The ladder of %r took %d pieces", attribute.name, pieces)

    optimum = value_at(functions.pop(), everyone)
    shown = np.zeros(attribute.size)
    remaining = everyone
    for level in reversed(range(attribute.size)):
        shown[level], remaining = _best_split(functions[level], remaining, caps[level], earnings[level])
    return along_ladder(attribute, shown), optimum + _VALUE_ROUNDING - response.others_paid / scale


def _with_level(before: Floats, caps: Floats, earnings: Floats, everyone: float) -> Floats:
    """The best gain once one more level is filled. It has a cap and an earning for each step of the staircase.

    The best share for the level is 0, or a cap, or one that leaves the earlier levels at the start of a piece.
    """
    best = best_ray(before, 0.0, np.inf)  # blocked, the level takes any share and earns nothing
    for cap, earning in zip(caps, earnings, strict=True):
        if cap > 0:
            best = maximum(best, best_ray(before, earning, cap), everyone)
            best = maximum(best, shifted(before, cap, earning * cap), everyone)
    return maximum(best, before, everyone)


def _best_split(before: Floats, total: float, caps: Floats, earnings: Floats) -> tuple[float, float]:
    """Split `total` into the share that shows this level and the share that shows the earlier ones."""
    reachable = before[: before[:, START].searchsorted(total, side="right")]
    starts, values = reachable[:, START], reachable[:, AT_START]

    # Each option is a gain, the level's share and the earlier levels' share.
    peak = values.argmax()
    options = [(value_at(before, total), 0.0, total), (values[peak], total - starts[peak], starts[peak])]
    for cap, earning in zip(caps, earnings, strict=True):
        if 0 < cap <= total:
            options.append((value_at(before, total - cap) + earning * cap, cap, total - cap))
        within_cap = np.flatnonzero(starts + cap >= total)  # rounded as in `_with_level`, so that the two agree
        if cap > 0 and len(within_cap) > 0:
            gains = values[within_cap] + earning * (total - starts[within_cap])
            start = starts[within_cap[gains.argmax()]]
            options.append((gains.max(), min(total - start, cap), start))
    _, share, earlier = max(options, key=lambda option: option[0])
    return share, earlier


@compiled
def _append(pieces: Floats, count: int, start: float, at_start: float, height: float, slope: float) -> int:
    """Add a piece to the first `count`, unless it only continues the last. Return the new count."""
    if height == -np.inf:
        slope = 0.0
    if count > 0:
        last = count - 1
        reached = pieces[last, HEIGHT] + pieces[last, SLOPE] * (start - pieces[last, START])
        if start == pieces[last, START]:
            at_start = max(at_start, pieces[last, AT_START])
            count = last
        elif slope == pieces[last, SLOPE] and reached - ROUNDING <= height and at_start <= reached + ROUNDING:
            return count
        else:
            at_start = max(at_start, reached)
    pieces[count, START] = start
    pieces[count, AT_START] = at_start
    pieces[count, HEIGHT] = height
    pieces[count, SLOPE] = slope
    return count + 1


@compiled
def maximum(one: Floats, other: Floats, end: float) -> Floats:
    """The greater of two functions at each point up to `end`."""
    pieces = np.empty((2 * (len(one) + len(other)), 4))
    count, i, k = 0, 0, 0
    start, at_start = 0.0, -np.inf
    while start <= end:
        while i + 1 < len(one) and one[i + 1, START] <= start:
            i += 1
        while k + 1 < len(other) and other[k + 1, START] <= start:
            k += 1
        height, slope = one[i, HEIGHT] + one[i, SLOPE] * (start - one[i, START]), one[i, SLOPE]
        rival, rival_slope = other[k, HEIGHT] + other[k, SLOPE] * (start - other[k, START]), other[k, SLOPE]
        at_start = max(height, rival)
        if one[i, START] == start:
            at_start = max(at_start, one[i, AT_START])
        if other[k, START] == start:
            at_start = max(at_start, other[k, AT_START])
        if start == end:
            break

        stop = end
        if i + 1 < len(one):
            stop = min(stop, one[i + 1, START])
        if k + 1 < len(other):
            stop = min(stop, other[k + 1, START])
        if rival > height:
            height, slope, rival, rival_slope = rival, rival_slope, height, slope

        # The line that is ahead at the start may be overtaken before the stop.
        crossing = stop
        if rival + rival_slope * (stop - start) > height + slope * (stop - start) + ROUNDING:
            crossing = start + (height - rival) / (rival_slope - slope)
            if height - rival <= ROUNDING:
                height, slope, crossing = rival, rival_slope, stop
        count = _append(pieces, count, start, at_start, height, slope)
        if crossing < stop:
            met = rival + rival_slope * (crossing - start)
            count = _append(pieces, count, crossing, met, met, rival_slope)
        start = stop
    return pieces[: _append(pieces, count, end, at_start, -np.inf, 0.0)]


@compiled
def best_ray(function: Floats, slope: float, length: float) -> Floats:
    """The greatest of the rays that leave the function at its starts, with this slope and for this length."""
    pieces = np.empty((2 * len(function) + 1, 4))
    count = _append(pieces, 0, 0.0, -np.inf, -np.inf, 0.0)
    # The rays that may yet lead, the oldest and highest first: the usual queue for a sliding maximum.
    origins, heights = np.empty(len(function)), np.empty(len(function))
    first = last = 0
    for i in range(len(function) + 1):
        start = function[i, START] if i < len(function) else np.inf
        while first < last and origins[first] + length < start:
            ended = origins[first] + length
            first += 1
            height = heights[first] + slope * (ended - origins[first]) if first < last else -np.inf
            count = _append(pieces, count, ended, height, height, slope)
        if i == len(function) or not _is_peak(function, i, slope):
            continue
        height = function[i, AT_START]
        while first < last and heights[last - 1] + slope * (start - origins[last - 1]) <= height:
            last -= 1
        origins[last], heights[last] = start, height
        last += 1
        if last - first == 1:
            count = _append(pieces, count, start, height, height, slope)
    return pieces[:count]


@compiled
def _is_peak(function: Floats, i: int, slope: float) -> bool:
    """Whether a ray from the start of piece `i` rises above the function. Otherwise a later ray does as well."""
    at_start = function[i, AT_START]
    if at_start == -np.inf:
        return False
    return bool(function[i, SLOPE] < slope or at_start > function[i, HEIGHT] + ROUNDING)


def value_at(function: Floats, point: float) -> float:
    """The function's value at a point of its range."""
    start, at_start, height, slope = function[function[:, START].searchsorted(point, side="right") - 1]
    return float(at_start if point == start else height + slope * (point - start))


@compiled
def shifted(function: Floats, right: float, up: float) -> Floats:
    """The function moved to the right and up."""
    pieces = np.empty((len(function) + 1, 4))
    count = _append(pieces, 0, 0.0, -np.inf, -np.inf, 0.0)
    for i in range(len(function)):
        start, at_start, height = function[i, START], function[i, AT_START], function[i, HEIGHT]
        count = _append(pieces, count, start + right, at_start + up, height + up, function[i, SLOPE])
    return pieces[:count]


@compiled
def less_distance(function: Floats, centre: float, left_price: float, right_price: float) -> Floats:
    """The function less a price for each unit of distance from `centre`. A price may be infinite."""
    pieces = np.empty((len(function) + 1, 4))
    count = 0
    for i in range(len(function)):
        start, height, slope = function[i, START], function[i, HEIGHT], function[i, SLOPE]
        at_start = function[i, AT_START]
        if start < centre:
            charge = left_price * (centre - start)
            count = _append(pieces, count, start, at_start - charge, height - charge, slope + left_price)
            if i + 1 < len(function) and function[i + 1, START] <= centre:
                continue
            at_start = height = height + slope * (centre - start)  # the rest of the piece starts at the centre
            start = centre
        charge = right_price * (start - centre) if start > centre else 0.0
        height = height - charge if right_price < np.inf else -np.inf
        count = _append(pieces, count, start, at_start - charge, height, slope - right_price)
    return pieces[:count]
