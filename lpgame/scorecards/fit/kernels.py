"""The compiled inner loops of the fit. Levels are numbered through all attributes, as in `problem.py`.

The main one finds the highest score that a row can reach for less than its profit: a multiple-choice knapsack.
Points are whole, so dynamic programming solves it exactly. With L_k(g) the least loss at which the first k
attributes gain at least g points,

    L_k(g) = min over the options o of attribute k of  loss(o) + L_k-1(max(g - gain(o), 0)).

Each attribute starts from its option of least loss, which is mostly to stay put. Gains that the profit cannot pay for
are cut off, so the work follows what is within reach, and not the size of the card.
"""

import math

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.compiled import compiled

_LEAST_BUDGET = 1e-300  # for which L still holds the gain of 0


@compiled
def best_responses(
    rows: Integers, points: Integers, starts: Integers, losses: Floats, loss_starts: Integers, budgets: Floats
) -> Integers:
    """The levels of the highest score that each row can show at a total loss below its budget.

    A row's losses of showing each level of an attribute begin at `losses[loss_starts[row, attribute]]`.
    """
    attributes = rows.shape[1]
    targets, prices, counts = _options(rows, points, starts, losses, loss_starts)
    least_loss = np.empty((attributes + 1, _total_range(points, starts) + 1))
    lengths = np.empty(attributes + 1, np.intp)
    shown = np.empty_like(rows)
    for row in range(len(rows)):
        firsts, left = loss_starts[row], budgets[row]
        for first in firsts:
            left -= prices[first + counts[first] - 1]
        gained = 0
        if left > 0:
            stages = _fill(firsts, points, targets, prices, counts, left, least_loss, lengths)
            _trace(firsts, points, targets, prices, counts, least_loss, lengths, stages, shown[row])
            for at in range(attributes):
                gained += points[shown[row, at]] - points[rows[row, at]]
        if gained <= 0:
            for at in range(attributes):
                shown[row, at] = rows[row, at]
    return shown


@compiled
def highest_scores(
    rows: Integers,
    points: Integers,
    starts: Integers,
    losses: Floats,
    loss_starts: Integers,
    budgets: Floats,
    markups: Floats,
) -> Integers:
    """The scores of `best_responses`, in a line for each markup on all losses. The least markup is 1.

    One table L serves all markups, and nothing is traced back.
    """
    attributes = rows.shape[1]
    targets, prices, counts = _options(rows, points, starts, losses, loss_starts)
    least_loss = np.empty((attributes + 1, _total_range(points, starts) + 1))
    lengths = np.empty(attributes + 1, np.intp)
    scores = np.empty((len(markups), len(rows)), np.intp)
    for row in range(len(rows)):
        firsts, own_score, base_score, base_loss = loss_starts[row], 0, 0, 0.0
        for at in range(attributes):
            base = firsts[at] + counts[firsts[at]] - 1
            own_score += points[rows[row, at]]
            base_score += points[targets[base]]
            base_loss += prices[base]
        stages = _fill(
            firsts, points, targets, prices, counts, max(budgets[row] - base_loss, _LEAST_BUDGET), least_loss, lengths
        )
        for line in range(len(markups)):
            left, gain = budgets[row] / markups[line] - base_loss, lengths[stages] - 1
            while gain >= 0 and least_loss[stages, gain] >= left:
                gain -= 1
            scores[line, row] = max(own_score, base_score + gain) if gain >= 0 else own_score
    return scores


@compiled
def _options(
    rows: Integers, points: Integers, starts: Integers, losses: Floats, loss_starts: Integers
) -> tuple[Integers, Floats, Integers]:
    """The levels that are worth showing, their losses, and how many there are, each from a row's loss start on.

    They run from the most points to the least loss, and each loses less than the one before it. Rows that pay alike
    have the same start, so their options are listed once.
    """
    targets, prices, counts = np.empty(len(losses), np.intp), np.empty(len(losses)), np.empty(len(losses), np.intp)
    best_first = _best_first(points, starts)
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            counts[loss_starts[row, at]] = 0
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            first, true = loss_starts[row, at], rows[row, at]
            if counts[first]:
                continue
            last, last_loss, last_points = first - 1, np.inf, points[best_first[starts[at]]] + 1
            for position in range(starts[at], starts[at + 1]):
                target = best_first[position]
                loss = losses[first + target - starts[at]]
                # Of two equal options, staying put is the better.
                if loss < last_loss or (target == true and loss == last_loss and points[target] == last_points):
                    if points[target] != last_points:
                        last += 1
                    targets[last], prices[last] = target, loss
                    last_loss, last_points = loss, points[target]
            counts[first] = last + 1 - first
    return targets, prices, counts


@compiled
def _best_first(points: Integers, starts: Integers) -> Integers:
    """Each attribute's levels from most to fewest points. This insertion sort compiles far sooner than argsort."""
    order = np.empty(len(points), np.intp)
    for at in range(len(starts) - 1):
        for level in range(starts[at], starts[at + 1]):
            place = level
            while place > starts[at] and points[order[place - 1]] < points[level]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = level
    return order


@compiled
def _total_range(points: Integers, starts: Integers) -> int:
    total = 0
    for at in range(len(starts) - 1):
        least = most = points[starts[at]]
        for level in range(starts[at], starts[at + 1]):
            least, most = min(least, points[level]), max(most, points[level])
        total += most - least
    return total


@compiled
def _fill(
    firsts: Integers,
    points: Integers,
    targets: Integers,
    prices: Floats,
    counts: Integers,
    budget: float,
    least_loss: Floats,
    lengths: Integers,
) -> int:
    """Fill in L, with a stage for each attribute that has a choice, and return the number of stages."""
    stage = 0
    least_loss[0, 0], lengths[0] = 0.0, 1
    for first in firsts:
        base = first + counts[first] - 1
        if first == base:
            continue
        dearest = base
        while dearest > first and prices[dearest - 1] - prices[base] < budget:
            dearest -= 1
        # Indices without a sign spare numba its test for negative ones, so that the loops below are vectorised.
        before, after, known = np.uintp(stage), np.uintp(stage + 1), np.uintp(lengths[stage])
        length = lengths[stage] + points[targets[dearest]] - points[targets[base]]
        for gain in range(known):
            least_loss[after, gain] = least_loss[before, gain]
        for gain in range(known, np.uintp(length)):
            least_loss[after, gain] = budget
        for option in range(dearest, base):
            loss, step = prices[option] - prices[base], np.uintp(points[targets[option]] - points[targets[base]])
            for gain in range(step):
                least_loss[after, gain] = min(least_loss[after, gain], loss)
            for gain in range(known):
                least_loss[after, gain + step] = min(least_loss[after, gain + step], least_loss[before, gain] + loss)
        while least_loss[after, length - 1] >= budget:
            length -= 1
        stage += 1
        lengths[stage] = length
    return stage


@compiled
def _trace(
    firsts: Integers,
    points: Integers,
    targets: Integers,
    prices: Floats,
    counts: Integers,
    least_loss: Floats,
    lengths: Integers,
    stages: int,
    shown: Integers,
) -> None:
    """Go back through L from the greatest gain, and write each attribute's option into `shown`."""
    stage, wanted = stages, lengths[stages] - 1
    for at in range(len(firsts) - 1, -1, -1):
        first, base = firsts[at], firsts[at] + counts[firsts[at]] - 1
        shown[at] = targets[base]
        if first == base:
            continue
        stage -= 1
        least, still_wanted = np.inf, wanted
        for option in range(base, first - 1, -1):
            rest = max(wanted - (points[targets[option]] - points[targets[base]]), 0)
            if rest < lengths[stage] and least_loss[stage, rest] + prices[option] < least:
                least, still_wanted = least_loss[stage, rest] + prices[option], rest
                shown[at] = targets[option]
        wanted = still_wanted


@compiled
def row_scores(rows: Integers, points: Floats) -> Floats:
    """The sum of each row's points."""
    scores = np.empty(len(rows))
    for row in range(len(rows)):
        total = 0.0
        for at in range(rows.shape[1]):
            total += points[rows[row, at]]
        scores[row] = total
    return scores


@compiled
def level_totals(rows: Integers, amounts: Floats, levels: int) -> Floats:
    """For each level, the sum of the amounts of the rows that have it."""
    totals = np.zeros(levels)
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            totals[rows[row, at]] += amounts[row]
    return totals


@compiled
def add_slopes(
    rows: Integers, points: Floats, intercept: float, sign: float, weight: float, is_sigmoid: bool, totals: Floats
) -> float:
    """Add the gradient of weight * mean f(sign * score) to each level's total, and return that of the intercept.

    f is the logistic loss, or else the sigmoid, scaled to have the slope 1 at the cut-off.
    """
    in_all = 0.0
    for row in range(len(rows)):
        score = intercept
        for at in range(rows.shape[1]):
            score += points[rows[row, at]]
        chance = 1 / (1 + math.exp(min(-sign * score, 700.0)))
        slope = sign * weight / len(rows) * (4 * chance * (1 - chance) if is_sigmoid else chance)
        for at in range(rows.shape[1]):
            totals[rows[row, at]] += slope
        in_all += slope
    return in_all


@compiled
def rows_at_amounts(running_totals: Floats, guide: Integers, shares: Floats) -> Integers:
    """For each share of the total, the first row whose running total exceeds it.

    `guide` has that row for evenly spaced shares, so only a few steps are left (Chen and Asau's guide table).
    """
    rows = np.empty(len(shares), np.intp)
    for at in range(len(shares)):
        row = guide[max(int(shares[at] * len(guide)) - 1, 0)]  # one early, against rounding
        while row < len(running_totals) - 1 and running_totals[row] <= shares[at] * running_totals[-1]:
            row += 1
        rows[at] = row
    return rows
