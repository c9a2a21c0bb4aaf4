"""Makes a way through cheaper, by moving its numbers for as long as the row still passes.

Spreads a lie over the columns in which each further unit costs more than the last.

If a distance d costs c * d ** p with p > 1, and lowers the log-odds by g * d, then the cheapest lie has one rate
r = p * c * d ** (p - 1) / g in all columns. No grid holds those distances, so they are worked out from the slopes g.
"""

import numpy as np
from scipy.special import logit

from lpgame.model.costs import LadderCost
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.functions.column import Shown
from lpgame.scorecards.attack.functions.grid import Grid

# A number without a step is found to so many digits of its column's span. All rows then find a threshold at the same
# number, and a round one exactly.
_DIGITS_FOR_UNITS = 10  # where the price depends on the very number
_DIGITS = 6
_TRIALS_AT_ONCE = 1_000  # a call costs a model about as much as so many rows do, so few rows try several numbers each
_MOST_TRIALS = 127  # of one row in one call

_NUDGE = 1e-3  # of a column's span, over which its slope is measured
_RATES = 24  # that a row tries, each halving the range of their logarithms
_RATE_RANGE = 1e6  # to either side of the rate that the row's cost suggests


def pull_back(grid: Grid, rows: Integers, shown: Shown) -> None:
    """Change what the rows show, which passes, to nearer numbers that pass and cost no more."""
    is_waiting = ~np.isnan(shown.numbers)
    for at in range(is_waiting.shape[1]):
        is_waiting[:, at] &= grid.has_amount(at)[rows]
    while is_waiting.any():  # one number of each row at a time, as two may pass apart and not together
        ways = np.flatnonzero(is_waiting.any(axis=1))
        attributes = is_waiting[ways].argmax(axis=1)
        is_waiting[ways, attributes] = False
        shown.numbers[ways, attributes] = _nearest(grid, rows[ways], shown.take(ways), attributes)


def _nearest(grid: Grid, rows: Integers, shown: Shown, attributes: Integers) -> Floats:
    """Bisect one attribute of each row, between a number that fails and one that passes. NaN means its own passes."""
    everyone = np.arange(len(rows))
    own = np.column_stack([numbers[rows] for numbers in grid.own_numbers])[everyone, attributes]
    failing, passing = own.copy(), shown.numbers[everyone, attributes]
    ceilings = grid.costs(rows, shown, grid.measure)[everyone, attributes]

    def narrow(ways: Integers, trials: Floats) -> Integers:
        """Try these numbers, which run from the failing side to the passing one. Return the ways that had any."""
        is_between = (trials - failing[ways, None]) * np.sign(passing - failing)[ways, None] > 0
        is_between &= (passing[ways, None] - trials) * np.sign(passing - failing)[ways, None] > 0
        is_between[:, 1:] &= trials[:, 1:] != trials[:, :-1]
        asked, numbers = ways[np.nonzero(is_between)[0]], trials[is_between]
        passes = np.zeros(trials.shape, dtype=bool)
        passes[is_between] = _passes(grid, rows[asked], shown.take(asked), attributes[asked], numbers, ceilings[asked])
        is_settled = np.zeros(len(ways), dtype=bool)
        for numbers, was_asked, has_passed in zip(trials.T, is_between.T, passes.T, strict=True):
            fails, is_first = was_asked & ~has_passed & ~is_settled, has_passed & ~is_settled
            failing[ways[fails]], passing[ways[is_first]] = numbers[fails], numbers[is_first]
            is_settled |= has_passed
        return ways[is_between.any(axis=1)]

    # A move may have become needless.
    is_needless = _passes(grid, rows, shown, attributes, np.full(len(rows), np.nan), ceilings)
    # Most numbers are at a threshold already, which the next one shows.
    ways = everyone[~is_needless]
    ways = narrow(ways, _snapped(grid, attributes[ways], np.nextafter(passing, own)[ways, None], own[ways]))
    while len(ways):
        count = min(max(_TRIALS_AT_ONCE // len(ways), 1), _MOST_TRIALS)
        trials = failing[ways, None] + (passing - failing)[ways, None] * np.arange(1, count + 1) / (count + 1)
        ways = narrow(ways, _snapped(grid, attributes[ways], trials, own[ways], failing[ways]))

    # A threshold is often some row's very value, whatever its digits.
    in_data = np.full(len(rows), np.nan)
    for at in np.unique(attributes):
        extent, members = grid.extents[at], np.flatnonzero((attributes == at) & ~is_needless)
        if extent.step is None:
            amounts = extent.column.amounts
            before = amounts.searchsorted(passing[members]) - (passing > own)[members]
            in_data[members] = amounts[before.clip(0, len(amounts) - 1)]
    narrow(everyone, in_data[:, None])
    return np.where(is_needless, np.nan, passing)


def _snapped(
    grid: Grid,
    attributes: Integers,
    trials: Floats,
    own: Floats,
    failing: Floats | None = None,
) -> Floats:
    """Round each row's trials towards its own number, to numbers that can be shown.

    A trial that would reach the `failing` number is rounded the other way.
    """
    snapped = np.empty(trials.shape)
    for at in np.unique(attributes):
        extent, members = grid.extents[at], attributes == at
        digits = _DIGITS_FOR_UNITS if extent.ladder.counts_units else _DIGITS
        step = extent.step or 10.0 ** (np.floor(np.log10(extent.column.span)) - digits)
        numbers = trials[members].clip(extent.low, extent.high)
        below, above = extent.column.at_most(numbers, step), extent.column.at_least(numbers, step)
        is_up = numbers > own[members, None]
        nearer, further = np.where(is_up, below, above), np.where(is_up, above, below)
        if failing is not None:
            is_spent = np.where(is_up, nearer <= failing[members, None], nearer >= failing[members, None])
            nearer = np.where(is_spent, further, nearer)
        snapped[members] = nearer
    return snapped


def _passes(
    grid: Grid, rows: Integers, shown: Shown, attributes: Integers, numbers: Floats, ceilings: Floats
) -> Booleans:
    """Whether each row passes with one number changed, at no more than the ceiling for that attribute."""
    trial = shown.take(np.arange(len(rows)))
    trial.numbers[np.arange(len(rows)), attributes] = numbers
    passes = np.empty(len(rows), dtype=bool)
    for at in np.unique(attributes):
        members = attributes == at
        meant = np.where(np.isnan(numbers[members]), grid.own_numbers[at][rows[members]], numbers[members])
        passes[members] = grid.costs_of_numbers(at, rows[members], meant, grid.measure) <= ceilings[members]
        passes[members] &= ~np.isin(meant, list(grid.extents[at].column.bins.special_numbers))
    passes[passes] = grid.model.chances(rows[passes], trial.take(passes)) <= grid.model.threshold
    return passes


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
