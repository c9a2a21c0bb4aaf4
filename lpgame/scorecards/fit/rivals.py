"""The cards that a modeller would fit without this package: ridge logistic regressions on all or some columns."""

import math

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Booleans, Floats, Money
from lpgame.scorecards.fit.equations import Equations
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.scale import finely_rounded
from lpgame.scorecards.fit.staircase import Staircase

_MOST_PRICES = 16  # that `drop_cheap` tries, so that the work grows with the table and not with its square
_NEWTON_STEPS = 30  # at most
_LAST_STEP = 0.05  # in log-odds. What is left after so short a step is well under a point


def ridge_logistic(problem: Problem, used: Booleans) -> Floats:
    """Each level's log-odds of being good, as by scikit-learn's default regression on these attributes' dummies."""
    is_used = used[problem.attribute_of]
    dummies = Staircase.of_dummies(problem, is_used)
    log_odds, intercept = np.zeros(problem.levels), math.log(problem.good.applicants / problem.bad.applicants)
    for _ in range(_NEWTON_STEPS if used.any() else 0):
        equations, before = Equations.empty(problem.levels, 1.0), log_odds.copy()
        for rows, sign in ((problem.good, 1), (problem.bad, -1)):
            equations.add(rows.levels, np.flatnonzero(used), sign * rows.counts, log_odds, intercept)
        hessian, pull = equations.by_step(dummies)
        log_odds[is_used] = np.linalg.solve(hessian + np.eye(len(pull)), pull)
        intercept = equations.intercept(log_odds)
        if np.abs(log_odds - before).max() < _LAST_STEP:
            break
    return log_odds


def dear_columns(cheapest: Floats) -> list[Booleans]:
    """The columns that cannot be faked, and then those whose `cheapest` paid move costs at least each lower price."""
    prices = np.unique(cheapest[(cheapest > 0) & (cheapest < math.inf)])
    if len(prices) > _MOST_PRICES:
        prices = np.quantile(prices, np.linspace(0, 1, _MOST_PRICES), method="nearest")
    return [cheapest >= price for price in (math.inf, *prices[::-1])]


def best_under_attack(problem: Problem, regressions: list[Floats]) -> Floats:
    """Of these log-odds, those that cost least on the attacked rows once they run as `monotone` says."""
    allowed = [problem.made_monotone(each) for each in regressions]
    return min(allowed, key=lambda each: round(finely_rounded(problem, each).cost, 12))


def cheapest_paid_move(attribute: Attribute) -> Money:
    """Infinite if no move is possible, and 0 if all that are possible are free."""
    moves = attribute.move_costs[~np.eye(attribute.size, dtype=bool)]
    possible = moves[np.isfinite(moves)]
    if not len(possible):
        return math.inf
    return float(min(possible[possible > 0], default=0.0))
