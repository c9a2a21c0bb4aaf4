"""The cards that a modeller would fit without this package: ridge logistic regressions on all or some columns."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from lpgame.individuals.fitting.candidates import Candidate, best_of
from lpgame.individuals.fitting.kernels import level_totals, row_scores
from lpgame.individuals.fitting.lbfgs import minimiser
from lpgame.individuals.fitting.problem import Problem
from lpgame.individuals.fitting.scale import POINTS_PER_LOG_ODDS
from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Booleans, Floats, Money

_MOST_PRICES = 16  # that `drop_cheap` tries, so that the work grows with the table and not with its square
_LOSS_TOLERANCE = 1e-7  # relative; the coefficients are then right to well under a point
_ROW_CURVATURE = 0.2  # about p * (1 - p). It only scales the coefficients, so that L-BFGS needs fewer steps


@dataclass(frozen=True, eq=False)
class Rivals:
    """The regression on the columns that cannot be faked, and the best one on those that are dear to fake."""

    fixed_only: Candidate
    drop_cheap: Candidate


def fit_rivals(problem: Problem, usable: Booleans) -> Rivals:
    """`drop_cheap` keeps the usable columns whose cheapest paid move costs at least some price.

    That price and both cut-offs are the best on the attacked training rows.
    """
    cheapest = np.array([cheapest_paid_move(attribute) for attribute in problem.game.attributes])
    prices = np.unique(cheapest[usable & (cheapest > 0) & (cheapest < math.inf)])
    if len(prices) > _MOST_PRICES:
        prices = np.quantile(prices, np.linspace(0, 1, _MOST_PRICES), method="nearest")
    candidates = []
    log_odds = np.zeros(problem.levels)
    for price in (math.inf, *prices[::-1]):
        log_odds, _ = ridge_logistic(problem, usable & (cheapest >= price), start=log_odds)
        allowed = problem.capped(problem.made_monotone(log_odds), problem.most_log_odds)
        candidates.append(Candidate(problem, problem.rounded(allowed * POINTS_PER_LOG_ODDS)))
    return Rivals(fixed_only=candidates[0], drop_cheap=best_of(candidates))


def plain_logistic(problem: Problem) -> Candidate:
    """The regression on all columns, with the cut-off that is best while nobody games it."""
    log_odds, _ = ridge_logistic(problem, np.ones(problem.attributes, dtype=bool), start=np.zeros(problem.levels))
    return Candidate(problem, problem.rounded(log_odds * POINTS_PER_LOG_ODDS), is_attacked=False)


def cheapest_paid_move(attribute: Attribute) -> Money:
    """Infinite if no move is possible, and 0 if all that are possible are free."""
    moves = attribute.move_costs[~np.eye(attribute.size, dtype=bool)]
    possible = moves[np.isfinite(moves)]
    if not len(possible):
        return math.inf
    return float(min(possible[possible > 0], default=0.0))


def ridge_logistic(problem: Problem, used: Booleans, start: Floats) -> tuple[Floats, float]:
    """Each level's log-odds of being good, and the intercept, as by scikit-learn's default regression on dummies."""
    overall = math.log(problem.good.applicants / problem.bad.applicants)
    if not used.any():
        return np.zeros(problem.levels), overall
    good, bad = (np.ascontiguousarray(rows.levels[:, used]) for rows in (problem.good, problem.bad))
    shares = problem.only(problem.level_shares, used)
    # The last coefficient is the intercept at the mean row, which frees it from the others.
    units = 1 / np.sqrt(_ROW_CURVATURE * problem.applicants * np.append(shares, 1.0) + 1)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        coefficients = scaled * units
        log_odds = coefficients[:-1]
        intercept = coefficients[-1] - shares @ log_odds
        value, gradient, slope = log_odds @ log_odds / 2, log_odds.copy(), 0.0
        for class_rows, counts, sign in ((good, problem.good.counts, -1.0), (bad, problem.bad.counts, 1.0)):
            wrongness = sign * (row_scores(class_rows, log_odds) + intercept)
            right_chances = expit(-wrongness)
            value -= (counts * np.log(right_chances)).sum()
            residuals = sign * counts * (1 - right_chances)
            gradient += level_totals(class_rows, residuals, problem.levels)
            slope += residuals.sum()
        return float(value), np.append(gradient - slope * shares, slope) * units

    first = np.append(problem.only(start, used), overall)
    found = minimiser(loss, first / units, options={"ftol": _LOSS_TOLERANCE})
    *log_odds, at_mean_row = found * units
    return np.array(log_odds), float(at_mean_row - shares @ log_odds)
