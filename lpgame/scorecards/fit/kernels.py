"""The compiled inner loops of the fit. Levels are numbered through all attributes, as in `problem.py`.

The main one finds the highest score that a row can reach for less than its profit: a multiple-choice knapsack.
Points are whole, so dynamic programming solves it exactly. With L_k(g) the least loss at which the first k
attributes gain just g points,

    L_k(g) = min over the options o of attribute k of  loss(o) + L_k-1(g - gain(o)).

Each attribute starts from its option of least loss, which is mostly to stay put. Gains that the profit cannot pay for
are cut off, so the work follows what is within reach, and not the size of the card.
"""

import math

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.runtime.compiled import compiled

_LEAST_CURVATURE = 0.02  # of a row's loss. With less, a step of Fisher scoring can overshoot by far
_LEAST_BUDGET = 1e-300  # for which L still holds the gain of 0


def best_first(points: Floats | Integers, starts: Integers) -> Integers:
    """Each attribute's levels from most to fewest points. Of two that do and cost the same, a row shows the first."""
    return np.lexsort((-points, np.repeat(np.arange(len(starts) - 1), np.diff(starts))))


@compiled
def best_responses(
    rows: Integers,
    points: Integers,
    order: Integers,
    starts: Integers,
    losses: Floats,
    loss_starts: Integers,
    budgets: Floats,
) -> Integers:
    """The levels of the highest score that each row can show at a total loss below its budget.

    A row's losses of showing each level of an attribute begin at `losses[loss_starts[row, attribute]]`. The `order` of
    the levels is that of `best_first`.
    """
    attributes = rows.shape[1]
    targets, prices, counts = _options(rows, points, order, starts, losses, loss_starts)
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
    order: Integers,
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
    targets, prices, counts = _options(rows, points, order, starts, losses, loss_starts)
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
    rows: Integers, points: Integers, order: Integers, starts: Integers, losses: Floats, loss_starts: Integers
) -> tuple[Integers, Floats, Integers]:
    """The levels that are worth showing, their losses, and how many there are, each from a row's loss start on.

    They run from the most points to the least loss, and each loses less than the one before it. Rows that pay alike
    have the same start, so their options are listed once.
    """
    targets, prices, counts = np.empty(len(losses), np.intp), np.empty(len(losses)), np.empty(len(losses), np.intp)
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            counts[loss_starts[row, at]] = 0
    for row in range(len(rows)):
        for at in range(rows.shape[1]):
            first, true = loss_starts[row, at], rows[row, at]
            if counts[first]:
                continue
            last, last_loss, last_points = first - 1, np.inf, points[order[starts[at]]] + 1
            for position in range(starts[at], starts[at + 1]):
                target = order[position]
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
            rest = wanted - (points[targets[option]] - points[targets[base]])
            if 0 <= rest < lengths[stage] and least_loss[stage, rest] + prices[option] < least:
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
def add_rows(
    rows: Integers,
    used: Integers,
    weights: Floats,
    points: Floats,
    intercept: float,
    window: float,
    gram: Floats,
    pull: Floats,
) -> None:
    """See `Equations.add`."""
    levels, last = np.empty(len(used), np.uintp), len(points)
    for row in range(len(rows)):
        score = intercept
        for at in range(len(used)):
            levels[at] = rows[row, used[at]]
            score += points[levels[at]]
        if abs(score) > 3 * window or weights[row] == 0:
            continue
        weight = abs(weights[row])
        if window < np.inf:
            weight *= math.exp(-0.5 * (score / window) ** 2)
        chance = 1 / (1 + math.exp(min(-score, 700.0)))
        curvature = weight * max(chance * (1 - chance), _LEAST_CURVATURE)
        target = curvature * score + weight * ((weights[row] > 0) - chance)
        pull[last] += target
        gram[last, last] += curvature
        for at in range(np.uintp(len(used))):
            level = levels[at]
            pull[level] += target
            for other in range(at + np.uintp(1)):
                gram[level, levels[other]] += curvature


@compiled
def climbed(heights: Floats, below: Integers) -> Floats:
    """The sum of each step's height and those below it. A last 0 stands for the ground."""
    totals = np.zeros(len(heights) + 1)
    for step in range(len(heights)):
        totals[step] = heights[step] + (totals[below[step]] if below[step] >= 0 else 0.0)
    return totals


@compiled
def step_totals(by_level: Floats, step_of: Integers, below: Integers) -> Floats:
    """See `Staircase.totals`."""
    totals = np.zeros(len(below))
    for level in range(len(step_of)):
        if step_of[level] >= 0:
            totals[step_of[level]] += by_level[level]
    for step in range(len(below) - 1, -1, -1):
        if below[step] >= 0:
            totals[below[step]] += totals[step]
    return totals


@compiled
def gram_by_step(gram: Floats, step_of: Integers, below: Integers, sums: Floats, factor: float) -> Floats:
    """For each pair of steps, the sum of the `gram` over the levels above them, less the intercept's part in it."""
    steps = len(below)
    half, turned = np.zeros((steps, steps)), np.empty((steps, steps))
    for level in range(len(step_of)):
        if step_of[level] >= 0:
            for other in range(level):
                if step_of[other] >= 0:
                    half[step_of[level], step_of[other]] += gram[level, other]
            half[step_of[level], step_of[level]] += gram[level, level] / 2
    _add_lines_downward(half, below)
    for step in range(steps):
        for other in range(steps):
            turned[step, other] = half[other, step]
    _add_lines_downward(turned, below)
    for step in range(steps):
        mean = sums[step] / gram[-1, -1]
        for other in range(steps):
            half[step, other] = factor * (turned[step, other] + turned[other, step] - mean * sums[other])
    return half


@compiled
def _add_lines_downward(matrix: Floats, below: Integers) -> None:
    for step in range(len(below) - 1, -1, -1):
        if below[step] >= 0:
            for other in range(len(below)):
                matrix[below[step], other] += matrix[step, other]


@compiled
def descend(hessian: Floats, pull: Floats, signs: Floats, start: Floats, sweeps: int) -> Floats:
    """Move the heights from `start` towards `hessian @ heights = pull`, one at a time, and keep to their signs."""
    heights, residuals = np.zeros(len(start)), pull.copy()
    for sweep in range(sweeps + 1):
        for step in range(len(heights)):
            change = residuals[step] / hessian[step, step] if sweep else start[step]
            if signs[step] * (heights[step] + change) < 0:
                change = -heights[step]
            if change != 0:
                heights[step] += change
                for other in range(len(heights)):
                    residuals[other] -= change * hessian[step, other]
    return heights


@compiled
def eliminate(
    inverse: Floats,
    heights: Floats,
    owners: Integers,
    own_lines: Floats,
    kept: Booleans,
    must_go: Booleans,
    worth: Floats,
) -> None:
    """Set to 0 the heights that save less than the `worth` of their lines, the weakest first, and refit the others.

    With the `inverse` of a quadratic loss's Hessian, a step saves height ** 2 / (2 * inverse[step, step]).
    """
    is_left, steps_left = np.ones(len(heights), np.bool_), np.zeros(len(kept), np.intp)
    for owner in owners:
        steps_left[owner] += 1
    while True:
        weakest, least = -1, np.inf
        for step in range(len(heights)):
            if is_left[step]:
                is_last = steps_left[owners[step]] == 1
                saving = (
                    max(heights[step], 0.0) ** 2 / (2 * inverse[step, step]) / (1 + is_last * own_lines[owners[step]])
                )
                limit = 0.0 if is_last and kept[owners[step]] else worth[owners[step]]
                if saving < least and (saving <= limit or must_go[step]):
                    weakest, least = step, saving
        if weakest < 0:
            return
        is_left[weakest] = False
        steps_left[owners[weakest]] -= 1
        for step in range(len(heights)):
            must_go[step] &= abs(step - weakest) > 1  # its level has just grown
            if is_left[step]:
                slope = inverse[step, weakest] / inverse[weakest, weakest]
                heights[step] -= slope * heights[weakest]
                for other in range(len(heights)):
                    inverse[step, other] -= slope * inverse[weakest, other]
        heights[weakest] = 0.0


@compiled
def best_split(rows: Floats, bad: Floats, first: int, stop: int, enough: float) -> tuple[int, float]:
    """Where the share of bad rows differs most between the two sides, and the likelihood ratio's chi-squared there.

    `rows` and `bad` are running totals. Each side has `enough` rows.
    """
    all_rows, all_bad = rows[stop] - rows[first], bad[stop] - bad[first]
    best, most = first, 0.0
    for start in range(first + 1, stop):
        lower = rows[start] - rows[first]
        if min(lower, all_rows - lower) >= enough:
            pearson = ((bad[start] - bad[first]) * all_rows - lower * all_bad) ** 2 / (lower * (all_rows - lower))
            if pearson > most:
                best, most = start, pearson
    lower, lower_bad = rows[best] - rows[first], bad[best] - bad[first]
    apart = _log_likelihood(lower, lower_bad) + _log_likelihood(all_rows - lower, all_bad - lower_bad)
    return best, 2 * (apart - _log_likelihood(all_rows, all_bad))


@compiled
def _log_likelihood(rows: float, bad: float) -> float:
    if not 0 < bad < rows:
        return 0.0
    return bad * math.log(bad / rows) + (rows - bad) * math.log((rows - bad) / rows)


@compiled
def misfit_of_rising(values: Floats, weights: Floats) -> float:
    """The weighted squares by which the values miss the nearest rising curve. It pools adjacent violators."""
    means, totals = np.empty(len(values)), np.empty(len(values))
    pools, misfit = 0, 0.0
    for at in range(len(values)):
        mean, total = values[at], weights[at]
        while pools and means[pools - 1] > mean:
            pools -= 1
            share = totals[pools] / (totals[pools] + total)
            misfit += share * total * (means[pools] - mean) ** 2
            mean, total = mean + share * (means[pools] - mean), total + totals[pools]
        means[pools], totals[pools] = mean, total
        pools += 1
    return misfit
