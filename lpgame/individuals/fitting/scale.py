"""Puts a card on the conventional scale, by a logistic regression of the class on its score."""

import math

import numpy as np
from scipy.special import expit

from lpgame.individuals.fitting.kernels import row_scores
from lpgame.individuals.fitting.lbfgs import minimiser
from lpgame.individuals.fitting.problem import Problem
from lpgame.individuals.fitting.settings import BASE_ODDS, BASE_SCORE, POINTS_PER_LOG_ODDS
from lpgame.model.quantities import Floats, Integers

_SCORE_GROUPS = 200  # the scores are counted in so many groups, which is plenty for a fit of two numbers
_PRIOR_SPREAD = 3.0  # of a score's log-odds. It keeps the scale finite where the score parts the classes fully
_LEAST_SPREAD = 0.35  # in log-odds, or 10 points. A weaker score is stretched, so that rounding does not erase it


def on_scale(problem: Problem, points: Floats) -> Floats:
    """The points, stretched so that 20 of them double the odds of being good among today's rows."""
    spread = score_spread(problem, points)
    if not spread:
        return np.zeros_like(points)
    slope, _ = _calibration(problem, points / spread)
    return points / spread * max(slope, _LEAST_SPREAD) * POINTS_PER_LOG_ODDS


def base_points(problem: Problem, points: Integers) -> int:
    """What to add to every score, so that 600 stands for odds of 50 to 1."""
    _, intercept = _calibration(problem, points / POINTS_PER_LOG_ODDS, slope=1.0)
    return round(BASE_SCORE + (intercept - math.log(BASE_ODDS)) * POINTS_PER_LOG_ODDS)


def score_spread(problem: Problem, points: Floats) -> float:
    """The standard deviation of the score within a class, or over all rows if no class has any."""
    good, bad = row_scores(problem.good.levels, points), row_scores(problem.bad.levels, points)
    if not np.ptp(good) and not np.ptp(bad):
        return abs(float(good[0] - bad[0])) / 2
    good_variance, bad_variance = _variance(good, problem.good.counts), _variance(bad, problem.bad.counts)
    return math.sqrt(problem.good_weight * good_variance + (1 - problem.good_weight) * bad_variance)


def _variance(scores: Floats, counts: Floats) -> float:
    return float(np.average((scores - np.average(scores, weights=counts)) ** 2, weights=counts))


def _calibration(problem: Problem, points: Floats, slope: float | None = None) -> tuple[float, float]:
    """The slope, unless it is given, and the intercept of a logistic regression of the class on the score."""
    good, bad = row_scores(problem.good.levels, points), row_scores(problem.bad.levels, points)
    good_counts, bad_counts = problem.good.counts, problem.bad.counts
    edges = np.histogram_bin_edges(np.concatenate([good, bad]), _SCORE_GROUPS)
    mean = ((good * good_counts).sum() + (bad * bad_counts).sum()) / problem.applicants
    scores = (edges[:-1] + edges[1:]) / 2 - mean
    good_mass = np.histogram(good, edges, weights=good_counts)[0] / good_counts.sum() * (1 - problem.game.bad_share)
    bad_mass = np.histogram(bad, edges, weights=bad_counts)[0] / bad_counts.sum() * problem.game.bad_share
    ridge = 1 / (problem.applicants * _PRIOR_SPREAD**2)

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] * scores + line[1]
        value = good_mass @ np.logaddexp(0, -log_odds) + bad_mass @ np.logaddexp(0, log_odds) + ridge * line[0] ** 2 / 2
        residuals = bad_mass * expit(log_odds) - good_mass * expit(-log_odds)
        return float(value), np.array([residuals @ scores + ridge * line[0], residuals.sum()])

    found = minimiser(loss, np.array([1.0, 0.0]), bounds=[(slope, slope), (None, None)])
    return float(found[0]), float(found[1] - found[0] * mean)
