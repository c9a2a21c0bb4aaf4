"""The ridge logistic regression of the class on the levels, while nobody games."""

import math

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.fit.kernels import level_totals, row_scores
from lpgame.scorecards.fit.lbfgs import minimiser
from lpgame.scorecards.fit.problem import Problem

_LOSS_TOLERANCE = 1e-7  # relative; the coefficients are then right to well under a point
_ROW_CURVATURE = 0.2  # about p * (1 - p)
_ROUNDING = 1e-9  # of a covariance. Under huge weights it would outweigh the ridge, and leave no Cholesky factor


def ridge_logistic(problem: Problem, used: Booleans) -> tuple[Floats, float]:
    """Each level's log-odds of being good, and the intercept, as by scikit-learn's default regression on dummies."""
    overall = math.log(problem.good.applicants / problem.bad.applicants)
    if not used.any():
        return np.zeros(problem.levels), overall
    good, bad = (rows.levels.compress(used, axis=1) for rows in (problem.good, problem.bad))
    shares = problem.only(problem.level_shares, used)
    # The last coefficient is the intercept at the mean row, which frees it from the others.
    first = np.append(np.zeros(problem.levels), overall)
    directions = _directions(problem, used)

    def loss(steps: Floats) -> tuple[float, Floats]:
        coefficients = first + steps @ directions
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
        return float(value), directions @ np.append(gradient - slope * shares, slope)

    found = minimiser(loss, np.zeros(len(directions)), options={"ftol": _LOSS_TOLERANCE})
    *log_odds, at_mean_row = first + found @ directions
    return np.array(log_odds), float(at_mean_row - shares @ log_odds)


def _directions(problem: Problem, used: Booleans) -> Floats:
    """Changes of the coefficients, a line for each, in which the loss is about a round bowl.

    They do not change the answer. But where columns depend on each other, L-BFGS needs far fewer steps along them.
    """
    is_free = np.append(used[problem.attribute_of], True)
    covariance = np.pad(problem.level_covariance, (0, 1))
    covariance[-1, -1] = 1.0
    identity = np.eye(is_free.sum())
    curvature = _ROW_CURVATURE * problem.applicants
    hessian = curvature * covariance[np.ix_(is_free, is_free)] + max(1.0, curvature * _ROUNDING) * identity
    directions = np.zeros((len(hessian), len(is_free)))
    directions[:, is_free] = solve_triangular(np.linalg.cholesky(hessian), identity, lower=True)
    return directions
