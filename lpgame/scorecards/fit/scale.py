"""Makes points whole, and makes them stand for odds, by a logistic regression of the class on the score."""

import numpy as np
from scipy.special import expit

from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.fit.candidates import Candidate, best_of
from lpgame.scorecards.fit.kernels import row_scores
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.settings import LEAST_RANGE
from lpgame.tables.sections import Scale

WORTH_OF_TRUE_ODDS = 0.002  # of the cost without a classifier: what it may cost to have points that mean their odds

_FINE = 32  # whole points in a standard deviation of the score, at which rounding costs next to nothing
_SMOOTHING = 0.5  # of the width that Scott's rule gives for a density
_SCORE_GROUPS = 200  # the scores are counted in so many groups, which is plenty for a fit of two numbers
_PRIOR_SPREAD = 3.0  # of a score's log-odds. It keeps the scale finite where the score parts the classes fully
_NEWTON_STEPS = 30  # at most
_STRETCHES = (1, 2, 4, 8, 16, 32)
_LEAST_SLOPE = 0.05  # a score that only tells the classes apart once it is gamed keeps its direction
_CAPPING_ROUNDS = 4  # capped points tell less, so the others are stretched and capped again


def finely_rounded(problem: Problem, points: Floats, *, is_smoothed: bool = False) -> Candidate:
    """The candidate of points in any unit. If it `is_smoothed`, a few rows at the cut-off decide nothing."""
    whole = problem.rounded(points * _FINE / (problem.score_spread(points) or 1.0))
    return Candidate(problem, whole, _SMOOTHING * _FINE * problem.effective_rows**-0.2 if is_smoothed else 0.0)


def on_scale(problem: Problem, points: Floats, scale: Scale, *, is_smoothed: bool = False) -> Candidate:
    """The candidate in the scale's points, without the attributes that then span next to none.

    If rounding to those points would cost more than the noise, they are stretched until it does not.
    """
    log_odds = _as_log_odds(problem, points)
    unrounded, tried = finely_rounded(problem, log_odds, is_smoothed=is_smoothed), []
    for stretch in _STRETCHES:
        points = problem.capped(stretch * log_odds, problem.most_log_odds) * scale.points_per_log_odds
        whole = problem.rounded(problem.only(points, problem.ranges(problem.rounded(points)) >= LEAST_RANGE))
        scaled = Candidate(problem, whole, unrounded.smoothing / _FINE * problem.score_spread(points))
        rise = scaled.cost - unrounded.cost
        if rise <= WORTH_OF_TRUE_ODDS or rise <= scaled.noise(unrounded):
            return scaled
        tried.append(scaled)
    return best_of(tried)


def units_per_log_odds(problem: Problem, points: Floats) -> float:
    """By how many of these points today's log-odds of being good rise by 1."""
    spread = problem.score_spread(points)
    return spread / max(_calibration(problem, points / spread, is_scaled=False)[0], _LEAST_SLOPE) if spread else 1.0


def base_points(problem: Problem, points: Integers, scale: Scale) -> int:
    """What to add to every score, so that the scale gives the rows their true share of bad."""
    _, intercept = _calibration(problem, points / scale.points_per_log_odds, is_scaled=True)
    return round(scale.points_at_even_odds + intercept * scale.points_per_log_odds)


def _as_log_odds(problem: Problem, points: Floats) -> Floats:
    """The points in the unit in which they add up to the log-odds of being good today, as far as the caps allow."""
    for _ in range(_CAPPING_ROUNDS):
        uncapped = points / units_per_log_odds(problem, points)
        points = problem.capped(uncapped, problem.most_log_odds)
        if np.array_equal(points, uncapped):
            break
    return points


def _calibration(problem: Problem, points: Floats, *, is_scaled: bool) -> tuple[float, float]:
    """The slope, which is 1 if the score `is_scaled`, and the intercept of a logistic regression on the score."""
    by_class = [row_scores(rows.levels, points) for rows in problem.classes]
    mean = sum(scores @ shares for scores, shares in zip(by_class, problem.row_shares, strict=True))
    lowest = min(scores.min() for scores in by_class)
    width = (max(scores.max() for scores in by_class) - lowest) / (_SCORE_GROUPS - 1) or 1.0
    good, bad = (
        np.bincount(np.rint((scores - lowest) / width).astype(np.intp), shares, _SCORE_GROUPS)
        for scores, shares in zip(by_class, problem.row_shares, strict=True)
    )
    terms = np.array([lowest + width * np.arange(_SCORE_GROUPS) - mean, np.ones(_SCORE_GROUPS)])
    ridge = np.diag([1 / (problem.applicants * _PRIOR_SPREAD**2), 1e-12])
    line, free = np.array([float(is_scaled), np.log(good.sum() / bad.sum())]), slice(int(is_scaled), 2)
    for _ in range(_NEWTON_STEPS):
        chances = expit(line @ terms)
        gradient = terms @ (good - (good + bad) * chances) - ridge @ line
        hessian = (terms * (good + bad) * chances * (1 - chances)) @ terms.T + ridge
        step = np.linalg.solve(hessian[free, free], gradient[free])
        line[free] += step / max(1.0, np.abs(step).max())  # a longer step can overshoot
        if np.abs(step).max() < 1e-4:
            break
    return float(line[0]), float(line[1] - line[0] * mean)
