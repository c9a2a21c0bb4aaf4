"""A best response under a ladder or a flat cost, without a linear program. Compiled.

It is the branch and bound of `milp.corners`. The relaxation values each level at the concave hull of its corners:

    maximise  sum_j hull_j(y[j])  -  sum_j rung_cost_j(P[j] - Y[j]),    with the y[j] summing to 1

Here P and Y are the running sums of the bad and the shown shares, so P[j] - Y[j] is the net flow up rung j.
The best value of the first j levels is a concave function of Y[j], and is kept as a list of segments by falling
slope. Adding a level merges its hull's segments in. A rung adds `up` to the slopes left of P[j], and takes `down`
from those on its right. In the end the first segments are taken, up to a share of 1.

A flat cost has no rungs. It is paid by whoever enters a level, so it puts a kink into the level's worth.
All amounts are in profits.
"""

import math
from typing import NamedTuple

import numpy as np

from lpgame.game.milp.corners import PRICE_OF_MOVING, WORTH_BRANCHING
from lpgame.game.search.worth import Levels, corners_of, running_totals, total_worth
from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.compiled import compiled

_SHARE_ROUNDING = 1e-14  # sums of shares this close differ by rounding alone
_SLOPE, _LENGTH, _LEVEL = range(3)  # the columns of a list of segments


class RungCosts(NamedTuple):
    """The price of crossing each rung `up` and `down`, which is infinite if forbidden, and a `flat` one for a move."""

    up: Floats
    down: Floats
    flat: float


@compiled
def better_shares(
    levels: Levels,
    ladder: RungCosts,
    present: Floats,
    paid: float,
    scores: Floats,
    weights: Floats,
    tolerance: float,
    max_nodes: int,
) -> tuple[Floats, float]:
    """Return shares that beat the `present` ones, which cost `paid`, by more than `tolerance`, and what they cost.

    The shares are empty if none were found. `scores` and `weights` are the other attributes' distribution.
    """
    bad = levels.bad
    totals = running_totals(weights)
    starts, shown, worth, _ = corners_of(levels, present, scores, weights, totals)
    charge_for_entering(ladder.flat, bad, starts, shown, worth)

    # Branch b leaves level j the corners from first[b, j] to last[b, j]. Its bound is -inf once it is done.
    first = np.empty((2 * max_nodes + 1, len(bad)), np.intp)
    last = np.empty((2 * max_nodes + 1, len(bad)), np.intp)
    bounds = np.empty(2 * max_nodes + 1)
    for level in range(len(bad)):
        first[0, level], last[0, level] = starts[level], starts[level + 1] - 1
    bounds[0], branches = math.inf, 1

    best, best_cost = np.empty(0), 0.0
    needed = worthwhile = total_worth(levels, present, scores, totals) - paid + tolerance
    for _node in range(max_nodes):
        branch = 0
        for other in range(branches):
            if bounds[other] > bounds[branch]:
                branch = other
        if bounds[branch] <= worthwhile:
            break
        bounds[branch] = -math.inf
        bound, shares, split_level, split_corner = relaxation(
            ladder, bad, shown, worth, first[branch], last[branch], WORTH_BRANCHING * tolerance
        )
        if bound <= worthwhile:
            continue

        cost = cost_of_showing(ladder, bad, shares)
        reached = total_worth(levels, shares, scores, totals) - cost
        if reached > needed:  # the first improvement must clear the tolerance; after it, any is welcome
            best, best_cost = shares, cost
            needed, worthwhile = reached, reached + tolerance

        if split_level >= 0:
            for child in (branches, branches + 1):
                bounds[child] = bound
                for level in range(len(bad)):
                    first[child, level], last[child, level] = first[branch, level], last[branch, level]
            last[branches, split_level] = first[branches + 1, split_level] = split_corner
            branches += 2
    return best, best_cost


@compiled
def charge_for_entering(flat: float, bad: Floats, starts: Integers, shown: Floats, worth: Floats) -> None:
    """Take the flat price off the corners' `worth`, and a trifle that settles ties for the least movement."""
    for level in range(len(bad)):
        for corner in range(starts[level], starts[level + 1]):
            change = shown[corner] - bad[level]
            worth[corner] -= flat * max(change, 0.0) + PRICE_OF_MOVING * abs(change)


@compiled
def relaxation(
    ladder: RungCosts, bad: Floats, shown: Floats, worth: Floats, first: Integers, last: Integers, negligible: float
) -> tuple[float, Floats, int, int]:
    """Solve the relaxation in which level j mixes its corners from `first[j]` to `last[j]`.

    Returns its value, which is -inf if no shares are allowed, the shares, and the level and corner at which to split.
    That level is the one whose hull overstates its worth most, or -1 if all overstatements are `negligible`.
    """
    hull, hull_starts = _hulls(shown, worth, first, last)
    shares = _best_shares(ladder, bad, shown, worth, hull, hull_starts)
    if len(shares) == 0:
        return -math.inf, shares, -1, -1

    value = 0.0
    most_overstated, split_level, split_corner = negligible, -1, -1
    for level in range(len(bad)):
        place = hull_starts[level]
        while place + 1 < hull_starts[level + 1] and shown[hull[place + 1]] <= shares[level] + _SHARE_ROUNDING:
            place += 1
        left = hull[place]
        value += worth[left]
        if place + 1 == hull_starts[level + 1] or shares[level] <= shown[left] + _SHARE_ROUNDING:
            shares[level] = shown[left]
            continue

        right = hull[place + 1]
        slope = (worth[right] - worth[left]) / (shown[right] - shown[left])
        value += slope * (shares[level] - shown[left])
        overstated = dip = deepest_dip = 0.0
        deepest = left
        for corner in range(left + 1, right + 1):
            dip_before, dip = dip, worth[left] + slope * (shown[corner] - shown[left]) - worth[corner]
            if dip > deepest_dip and corner < right:
                deepest, deepest_dip = corner, dip
            if shown[corner - 1] < shares[level] <= shown[corner]:
                way = (shares[level] - shown[corner - 1]) / (shown[corner] - shown[corner - 1])
                overstated = dip_before + way * (dip - dip_before)
        if overstated > most_overstated and deepest > left:
            most_overstated, split_level, split_corner = overstated, level, deepest
    return value - _rung_costs(ladder, bad, shares), shares, split_level, split_corner


@compiled
def _hulls(shown: Floats, worth: Floats, first: Integers, last: Integers) -> tuple[Integers, Integers]:
    """Return the corners on each level's concave hull, and the position at which each level's start."""
    hull = np.empty(len(shown), np.intp)
    starts = np.zeros(len(first) + 1, np.intp)
    count = 0
    for level in range(len(first)):
        for corner in range(first[level], last[level] + 1):
            while count - starts[level] >= 2:
                left, middle = hull[count - 2], hull[count - 1]
                to_middle = (worth[middle] - worth[left]) * (shown[corner] - shown[left])
                to_corner = (worth[corner] - worth[left]) * (shown[middle] - shown[left])
                if to_middle > to_corner:
                    break
                count -= 1
            hull[count] = corner
            count += 1
        starts[level + 1] = count
    return hull, starts


@compiled
def _best_shares(
    ladder: RungCosts, bad: Floats, shown: Floats, worth: Floats, hull: Integers, hull_starts: Integers
) -> Floats:
    """Return the shares that maximise the hulls less the rungs' costs. They are empty if no shares are allowed."""
    up, down, _ = ladder
    shares = np.empty(len(bad))
    segments = np.empty((hull_starts[-1] + len(bad), 3))
    start = end = 0  # the open segments; those before `start` are taken
    taken = bad_so_far = 0.0
    for level in range(len(bad)):
        shares[level] = shown[hull[hull_starts[level]]]
        taken += shares[level]
        bad_so_far += bad[level]

        # Merge the level's segments in, from the back.
        waiting = end - 1
        end += hull_starts[level + 1] - hull_starts[level] - 1
        free = end - 1
        for place in range(hull_starts[level + 1] - 1, hull_starts[level], -1):
            length = shown[hull[place]] - shown[hull[place - 1]]
            slope = (worth[hull[place]] - worth[hull[place - 1]]) / length
            while waiting >= start and segments[waiting, _SLOPE] < slope:
                for column in range(3):
                    segments[free, column] = segments[waiting, column]
                free, waiting = free - 1, waiting - 1
            segments[free, _SLOPE], segments[free, _LENGTH], segments[free, _LEVEL] = slope, length, level
            free -= 1

        # Nobody can cross the end of the ladder, so that counts as a rung that is forbidden both ways.
        is_last = level == len(bad) - 1
        price_up = math.inf if is_last else up[level]
        price_down = math.inf if is_last else down[level]
        if price_down == math.inf and taken > bad_so_far + _SHARE_ROUNDING:
            return shares[:0]

        # Split the list where nobody crosses the rung.
        split, missing = start, bad_so_far - taken
        while split < end and segments[split, _LENGTH] <= missing:
            missing -= segments[split, _LENGTH]
            split += 1
        if split < end and missing > 0 and price_up + price_down > 0:
            for segment in range(end, split, -1):
                for column in range(3):
                    segments[segment, column] = segments[segment - 1, column]
            segments[split, _LENGTH] = missing
            segments[split + 1, _LENGTH] -= missing
            split, end, missing = split + 1, end + 1, 0.0

        if price_up == math.inf:
            if missing > _SHARE_ROUNDING:
                return shares[:0]
            for segment in range(start, split):
                shares[int(segments[segment, _LEVEL])] += segments[segment, _LENGTH]
            start, taken = split, max(taken, bad_so_far)
        if price_down == math.inf:
            end = split

        # Later levels only push a segment further back, so one that starts beyond a share of 1 is never taken.
        reach = taken
        for segment in range(start, end):
            if reach > 1 + _SHARE_ROUNDING:
                end = segment
                break
            reach += segments[segment, _LENGTH]
            segments[segment, _SLOPE] += price_up if segment < split else -price_down
    return shares


@compiled
def cost_of_showing(ladder: RungCosts, bad: Floats, shares: Floats) -> float:
    """Return the cost of the cheapest flows to these shares, which must be allowed."""
    entering = 0.0
    for level in range(len(bad)):
        entering += max(shares[level] - bad[level], 0.0)
    return ladder.flat * entering + _rung_costs(ladder, bad, shares)


@compiled
def _rung_costs(ladder: RungCosts, bad: Floats, shares: Floats) -> float:
    """Return what the crossings of rungs cost. The shares must be allowed, so a forbidden flow is only rounding."""
    up, down, _ = ladder
    cost = rising = 0.0
    for rung in range(len(bad) - 1):
        rising += bad[rung] - shares[rung]
        price = up[rung] if rising > 0 else down[rung]
        if price < math.inf:
            cost += price * abs(rising)
    return cost
