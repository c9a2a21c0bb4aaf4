"""Spreads a lie over the columns in which each further unit costs more than the last.

If a distance d costs c * d ** p with p > 1, and lowers the log-odds by g * d, then the cheapest lie has one rate
r = p * c * d ** (p - 1) / g in all columns. No grid holds those distances, so they are worked out from the slopes g.
"""

import numpy as np
from scipy.special import logit

from lpgame.model.costs import LadderCost
from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.attack.functions.grid import Grid
from lpgame.scorecards.attack.functions.model import Shown

_NUDGE = 1e-3  # of a column's span, over which its slope is measured
_RATES = 24  # that a row tries, each halving the range of their logarithms
_RATE_RANGE = 1e6  # to either side of the rate that the row's cost suggests


def spread_by_slopes(grid: Grid, rows: Integers, shown: Shown, costs: Floats) -> tuple[Integers, Shown]:
    """From ways through with these costs, make others that pass too. Return the rows that have one, and those ways."""
    convex = {
        at: cost
        for at, extent in enumerate(grid.extents)
        if isinstance(cost := extent.ladder.costs[-1], LadderCost) and cost.by_value and cost.power > 1
        if not extent.is_fixed
    }
    best, has_passed = shown.take(np.arange(len(rows))), np.zeros(len(rows), dtype=bool)
    if len(convex) < 2:
        return rows[has_passed], best.take(has_passed)
    slopes = {at: _slopes(grid, at, rows, shown) for at in convex}
    for at, cost in convex.items():
        if cost.flat:  # whether a column is worth its flat price stays as the search has found it
            slopes[at][np.isnan(shown.numbers[:, at])] = 0.0

    low, high = costs / _RATE_RANGE, costs * _RATE_RANGE
    for _ in range(_RATES):
        rates, trial = np.sqrt(low * high), shown.take(np.arange(len(rows)))
        for at, cost in convex.items():
            has_slope = slopes[at] != 0
            own = grid.own_numbers[at][rows[has_slope]]
            trial.numbers[has_slope, at] = _at_rate(grid, at, cost, own, (rates * slopes[at])[has_slope])
        passes = grid.model.chances(rows, trial) <= grid.model.threshold
        best.put(np.flatnonzero(passes), trial.take(passes))
        low, high, has_passed = np.where(passes, low, rates), np.where(passes, rates, high), has_passed | passes
    return rows[has_passed], best.take(has_passed)


def _slopes(grid: Grid, at: int, rows: Integers, shown: Shown) -> Floats:
    """By how much a unit more lowers each row's log-odds, around what it shows. It is 0 where that is not known."""
    extent, slopes = grid.extents[at], np.zeros(len(rows))
    known = np.flatnonzero(grid.has_amount(at)[rows] & (shown.words[:, at] < 0))
    centres = np.where(np.isnan(shown.numbers[known, at]), grid.own_numbers[at][rows[known]], shown.numbers[known, at])
    nudge, numbers, risks = _NUDGE * extent.column.span, [], []
    for snap, nudged in ((extent.column.at_most, centres - nudge), (extent.column.at_least, centres + nudge)):
        trial = shown.take(known)
        trial.numbers[:, at] = snap(nudged.clip(extent.low, extent.high), extent.step).clip(extent.low, extent.high)
        numbers.append(trial.numbers[:, at])
        risks.append(logit(grid.model.chances(rows[known], trial)))
    with np.errstate(invalid="ignore", divide="ignore"):
        slopes[known] = (risks[0] - risks[1]) / (numbers[1] - numbers[0])
    return np.nan_to_num(slopes, posinf=0.0, neginf=0.0)


def _at_rate(grid: Grid, at: int, cost: LadderCost, own: Floats, worth: Floats) -> Floats:
    """The numbers at which a further unit upwards costs what it is `worth`. NaN stands for a row's own."""
    extent, is_up = grid.extents[at], worth > 0
    with np.errstate(divide="ignore", over="ignore"):
        distances = (np.abs(worth) / (cost.power * np.where(is_up, cost.up, cost.down))) ** (1 / (cost.power - 1))
    numbers = (own + np.sign(worth) * distances).clip(extent.low, extent.high)
    below, above = extent.column.at_most(numbers, extent.step), extent.column.at_least(numbers, extent.step)
    numbers = np.where(numbers - below < above - numbers, below, above)
    is_lie = (distances > 0) & (numbers != own) & ~np.isin(numbers, list(extent.column.bins.special_numbers))
    return np.where(is_lie, numbers, np.nan)
