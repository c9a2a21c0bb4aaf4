"""Makes points stand for odds, by a logistic regression of the class on the score.

The search works at 20 points to double the odds. Only the finished card is put on the scenario's scale.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.fit.candidates import Candidate, best_of
from lpgame.scorecards.fit.kernels import row_scores
from lpgame.scorecards.fit.lbfgs import minimiser
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.settings import LEAST_RANGE
from lpgame.tables.sections import Scale

POINTS_PER_LOG_ODDS = Scale().points_per_log_odds
WORTH_OF_TRUE_ODDS = 0.002  # of the cost without a classifier: what it may cost to have points that mean their odds

_ROUNDING = 1e-9  # of a score
_SCORE_GROUPS = 200  # the scores are counted in so many groups, which is plenty for a fit of two numbers
_PRIOR_SPREAD = 3.0  # of a score's log-odds. It keeps the scale finite where the score parts the classes fully
_STRETCHES = (1, 2, 4, 8, 16, 32)
_LEAST_SLOPE = 0.05  # a score that only tells the classes apart once it is gamed keeps its direction
_CAPPING_ROUNDS = 4  # capped points tell less, so the others are stretched and capped again
_LEAST_SPREAD = 0.35  # in log-odds, or 10 points. The search stretches a weaker score, or rounding would erase it


def measured(problem: Problem, points: Floats) -> Candidate:
    """The candidate of points in any unit."""
    log_odds = as_log_odds(problem, points)
    stretch = max(1.0, _LEAST_SPREAD / (score_spread(problem, log_odds) or 1.0))
    return Candidate(problem, problem.rounded(log_odds * stretch * POINTS_PER_LOG_ODDS))


def as_log_odds(problem: Problem, points: Floats) -> Floats:
    """The points in the unit in which they add up to the log-odds of being good today, as far as the caps allow."""
    if not score_spread(problem, points):
        return np.zeros_like(points)
    for _ in range(_CAPPING_ROUNDS):
        uncapped = points / units_per_log_odds(problem, points)
        points = problem.capped(uncapped, problem.most_log_odds)
        if np.array_equal(points, uncapped):
            break
    return points


def units_per_log_odds(problem: Problem, points: Floats) -> float:
    """By how many of these points today's log-odds of being good rise by 1."""
    spread = score_spread(problem, points)
    return spread / max(_calibration(problem, points / spread)[0], _LEAST_SLOPE) if spread else 1.0


def on_scale(candidate: Candidate, scale: Scale) -> Candidate:
    """The candidate in the scale's points, without the attributes that then span next to none.

    If rounding to those points would cost more than the noise, they are stretched until it does not.
    """
    problem = candidate.problem
    log_odds = as_log_odds(problem, candidate.points.astype(float))
    if not log_odds.any():
        return candidate.with_points(np.zeros_like(candidate.points))
    smoothing = candidate.smoothing / score_spread(problem, candidate.points.astype(float))
    tried = []
    for stretch in _STRETCHES:
        points = problem.capped(stretch * log_odds, problem.most_log_odds) * scale.points_per_log_odds
        whole = problem.rounded(problem.only(points, problem.ranges(problem.rounded(points)) >= LEAST_RANGE))
        scaled = candidate.with_points(whole)
        if smoothing:
            scaled = replace(scaled, smoothing=smoothing * score_spread(problem, points))
        rise = scaled.cost - candidate.cost
        if rise <= WORTH_OF_TRUE_ODDS or rise <= scaled.noise(candidate):
            return scaled
        tried.append(scaled)
    return best_of(tried)


def base_points(problem: Problem, points: Integers, scale: Scale) -> int:
    """What to add to every score, so that the scale gives the rows their true share of bad."""
    _, intercept = _calibration(problem, points / scale.points_per_log_odds, slope=1.0)
    return round(scale.points_at_even_odds + intercept * scale.points_per_log_odds)


def score_spread(problem: Problem, points: Floats) -> float:
    """The standard deviation of the score within a class, or over all rows if no class has any."""
    good, bad = row_scores(problem.good.levels, points), row_scores(problem.bad.levels, points)
    if max(np.ptp(good), np.ptp(bad)) < _ROUNDING:
        apart = abs(float(good[0] - bad[0]))
        return apart / 2 if apart >= _ROUNDING else 0.0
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
