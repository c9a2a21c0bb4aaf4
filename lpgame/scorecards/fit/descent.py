"""Stochastic gradient descent on a smooth stand-in for the attacked cost.

Scores here have the cut-off taken off, so a row passes at 0 or more. With f a loss that rises with its argument,

    minimise  w_good * mean f(-good score)  +  w_bad * mean f(bad score, after the row's response)  +  penalty.

The highest score within a row's reach is a maximum of linear functions of the points, and the levels of the row's
best response are a subgradient of it. So with the logistic loss for f, the problem is convex. That loss overrates
the rows that get through by far, whatever the card does. The sigmoid loss counts them once, as the true cost does,
but has local minima, and so serves to polish a good start.

The penalty is a Gaussian prior: on the size of the points, and on their slope and curvature along a ladder. It
weighs less the more rows there are.

Rows are drawn in proportion to the money at stake in them. Where good rows game the card too, their response enters in
the same way, and the logistic loss is no longer convex.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import expit

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.kernels import add_slopes, level_totals, row_scores
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.scale import score_spread, units_per_log_odds

# Rows in a step. Only the attackers need a knapsack each.
_ATTACKERS = 192
_BAD_ROWS = 384
_GOOD_ROWS = 576

# The knapsack takes whole points. So many of them make one standard deviation of the score, unless the ranges of all
# attributes would then add up to more than the limit, which keeps a wide card's knapsack in proportion.

_POINTS_PER_SPREAD = 32
_MOST_POINTS = 1_500

# Adam (Kingma and Ba, 2015). The step shrinks to a small share of its first size, and the last steps are averaged.
_MOMENTUM = 0.9
_SQUARES_MOMENTUM = 0.99
_LEAST_GRADIENT = 1e-4  # keeps a level that hardly any row has from taking full steps
_LAST_STEP_SHARE = 0.02
_AVERAGED_SHARE = 0.4

_TEMPERATURE = 0.3  # the sigmoid's first width, in standard deviations of the score
_STEPS_IN_A_SETTING = 10
_PRIOR_RUNGS = 4  # the prior's weights are for a ladder of so many steps, and are scaled to hold for any other


@dataclass(frozen=True)
class Loss:
    """The step size and the weights of the prior that suit one of the two losses."""

    step_size: float
    ridge: float
    slope: float
    curvature: float


# The weights were chosen by held-out cost on five real tables, with costs of faking both set and drawn at random.
LOGISTIC = Loss(step_size=0.07, ridge=2.0, slope=2.0, curvature=10.0)
SIGMOID = Loss(step_size=0.12, ridge=0.1, slope=0.1, curvature=1.0)


class _Setting(NamedTuple):
    """What depends on the points, but drifts so slowly that it serves for some steps."""

    unit: float  # of the knapsack's whole points
    caps: Floats | None  # on each attribute's range
    price: float  # of all checks, as a share of all that is at stake
    unchecked: Integers  # what each level counts as while it is not checked

    @classmethod
    def of(cls, problem: Problem, points: Floats, random: np.random.Generator) -> "_Setting":
        sample = problem.good.levels[problem.good.draw(_GOOD_ROWS, random)]
        spread = max(1.0, float(row_scores(sample, points).std()))
        has_caps, steps = np.isfinite(problem.most_log_odds).any(), problem.price_steps(points)
        return cls(
            unit=max(spread / _POINTS_PER_SPREAD, problem.ranges(points).sum() / _MOST_POINTS),
            caps=problem.most_log_odds * units_per_log_odds(problem, points) if has_caps else None,
            price=sum(price for price, _ in steps) / (problem.good.stake + problem.bad.stake),
            unchecked=steps[0][1] if steps else np.arange(problem.levels),
        )


def convex_fit(problem: Problem, used: Booleans, steps: int, random: np.random.Generator) -> Floats:
    """The points of least logistic loss under attack, on the attributes that are used."""
    return _descend(problem, used, np.zeros(problem.levels + 1), LOGISTIC, steps, random)


def polish(problem: Problem, used: Booleans, start: Candidate, steps: int, random: np.random.Generator) -> Floats:
    """Points of less sigmoid loss than those of `start`, on the attributes that are used."""
    points = start.points.astype(float)
    width = _TEMPERATURE * score_spread(problem, points)
    if not width:
        return problem.only(points, used)
    mean_margin = points @ problem.level_shares - (start.cutoff - 0.5)
    first = np.append(problem.only(problem.centred(points), used), mean_margin) / width
    return _descend(problem, used, first, SIGMOID, steps, random, is_held_back=start.is_held_back)


def _descend(
    problem: Problem,
    used: Booleans,
    first: Floats,
    loss: Loss,
    steps: int,
    random: np.random.Generator,
    *,
    is_held_back: bool = False,
) -> Floats:
    """Run Adam from `first`, which holds the points and then the score of the mean row.

    If the cut-off `is_held_back` by the approval rate, it is not free, but follows the points.
    """
    prior = _prior(problem, loss)
    is_free = np.append(used[problem.attribute_of], True)
    current = first.copy()
    mean_gradient, mean_square, total = np.zeros((3, len(first)))
    averaged_steps = round(_AVERAGED_SHARE * steps)
    for step in range(1, steps + 1):
        if step % _STEPS_IN_A_SETTING == 1:
            setting = _Setting.of(problem, current[:-1], random)
        pivot = problem.level_shares
        if is_held_back:
            current[-1], pivot = _at_approval_rate(problem, current[:-1], random)
        gradient = _gradient(problem, current, pivot, setting, loss, step % problem.bad.cost_factors, random)
        gradient[:-1] += prior @ current[:-1]
        mean_gradient += (1 - _MOMENTUM) * (gradient - mean_gradient)
        mean_square += (1 - _SQUARES_MOMENTUM) * (gradient**2 - mean_square)
        typical_gradient = np.sqrt(mean_square / (1 - _SQUARES_MOMENTUM**step)) + _LEAST_GRADIENT
        direction = mean_gradient / (1 - _MOMENTUM**step) / typical_gradient
        current[is_free] -= loss.step_size * (1 - step / steps + _LAST_STEP_SHARE) * direction[is_free]
        current[:-1] = problem.made_monotone(current[:-1])
        if setting.caps is not None:
            current[:-1] = problem.capped(current[:-1], setting.caps)
        if step > steps - averaged_steps:
            total += current
    return np.asarray(total[:-1] / averaged_steps)


def _at_approval_rate(problem: Problem, points: Floats, random: np.random.Generator) -> tuple[float, Floats]:
    """On a batch, the score of the mean row at which just enough are approved, and the mean row at that cut-off."""
    levels, shares = [], []
    for rows, class_share in zip((problem.good, problem.bad), problem.class_shares, strict=True):
        drawn = rows.draw(_GOOD_ROWS, random)
        applicants = 1 / rows.loss_factors[drawn]  # undoes the drawing by money
        levels.append(rows.levels[drawn])
        shares.append(class_share * applicants / applicants.sum())
    batch, weights = np.concatenate(levels), np.concatenate(shares)
    scores = row_scores(batch, points)
    cutoff = np.quantile(scores, 1 - problem.approval_rate, weights=weights, method="inverted_cdf")
    nearness = weights * expit(scores - cutoff) * expit(cutoff - scores)
    return float(points @ problem.level_shares - cutoff), level_totals(batch, nearness / nearness.sum(), problem.levels)


def _gradient(
    problem: Problem,
    current: Floats,
    pivot: Floats,
    setting: _Setting,
    loss: Loss,
    factor: int,
    random: np.random.Generator,
) -> Floats:
    """The gradient of the loss on a random batch of rows, which move at the cost factor with this position.

    The `pivot` is the share of each level in the row whose score stays as it is while the points change.
    """
    points = current[:-1]
    intercept = current[-1] - points @ problem.level_shares
    good, bad = problem.good.draw(_GOOD_ROWS, random), problem.bad.draw(_BAD_ROWS, random)
    whole_points = _whole_points(problem, points, setting.unit, random)

    groups = []
    classes = ((problem.good, good, -1.0, problem.good_weight), (problem.bad, bad, 1.0, 1 - problem.good_weight))
    for class_rows, drawn, sign, weight in classes:
        share = class_rows.strategic_share
        if share < 1:
            groups.append((class_rows.levels.take(drawn, axis=0), sign, weight * (1 - share)))
        if share:
            by_gamble = problem.responses(class_rows, drawn[:_ATTACKERS], whole_points, factor)
            shares = class_rows.shares_by_way[1:] * class_rows.cost_factors
            groups += [(shown, sign, weight * each) for shown, each in zip(by_gamble, shares, strict=False)]
    if setting.price and loss is SIGMOID:
        # Only this loss counts rows, and so can put a price on those who pass, but would not pass unchecked.
        for (class_rows, drawn, _, _), share in zip(classes, problem.class_shares, strict=True):
            own, price = class_rows.levels.take(drawn[:_ATTACKERS], axis=0), share * setting.price
            groups += [(own, 1.0, price), (setting.unchecked.take(own), 1.0, -price)]
    by_level, by_intercept = np.zeros(problem.levels), 0.0
    for rows, sign, weight in groups:
        by_intercept += add_slopes(rows, points, intercept, sign, weight, loss is SIGMOID, by_level)
    return np.append(by_level - by_intercept * pivot, by_intercept)


def _whole_points(problem: Problem, points: Floats, unit: float, random: np.random.Generator) -> Integers:
    """The points on a fine grid. It is shifted at random, so that on average no difference is rounded away."""
    shifts = random.random(problem.attributes)[problem.attribute_of]
    return np.asarray(np.floor(points / unit + shifts), dtype=np.intp)


def _prior(problem: Problem, loss: Loss) -> Any:
    """The sparse matrix Q of the penalty points @ Q @ points / 2."""
    blocks = []
    for size, ladder in zip(np.diff(problem.starts), problem.ladders, strict=True):
        block = loss.ridge * np.eye(size)
        rungs = ladder.stop - ladder.start
        fineness = (rungs - 1) / _PRIOR_RUNGS
        for order, weight in ((1, loss.slope * fineness), (2, loss.curvature * fineness**3)):
            differences = np.diff(np.eye(rungs), order, axis=0)
            block[:rungs, :rungs] += weight * differences.T @ differences
        blocks.append(block)
    return sparse.csr_array(block_diag(*blocks) / problem.effective_rows)
