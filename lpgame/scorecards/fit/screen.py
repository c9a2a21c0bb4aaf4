"""Which attributes are shown to tell the classes apart. Only those may get points.

Each is tested alone, by `find_noise`. One that fails may still tell something beside those that passed, so it is tested
again, by Rao's score test. With p the chance of being bad by a regression on those that passed, each level has a
surplus of bad rows, U = sum(bad - p). If the attribute adds nothing, U has the mean 0 and the covariance

    V = G[own, own] - G[own, passed] @ inverse(G[passed, passed]) @ G[passed, own],

where G[k, l] is the sum of p (1 - p) over the rows that have both the levels k and l.
"""

import numpy as np
from scipy.special import chdtrc, expit

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.fit.kernels import level_totals, row_scores
from lpgame.scorecards.fit.merged_rows import pair_totals
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.regression import ridge_logistic
from lpgame.tables.noise import find_noise

_FALSE_ALARMS = 0.02  # Bonferroni's bound on the chance that the second test lets in any noise


def telling_attributes(problem: Problem) -> Booleans:
    """Whether each attribute tells something, alone or beside the others."""
    noise = find_noise(problem.game, np.array([problem.good.applicants, problem.bad.applicants]))
    is_telling = np.array([name not in noise for name in problem.game.names])
    if is_telling.all() or not is_telling.any():
        return is_telling

    surplus, gram = _surplus_and_gram(problem, is_telling)
    passed = is_telling[problem.attribute_of]
    # The identity is the regression's ridge. Below, it keeps a level with a bad row or two from passing for proof.
    explained = np.linalg.solve(gram[np.ix_(passed, passed)] + np.eye(passed.sum()), gram[passed])
    for attribute in np.flatnonzero(~is_telling).tolist():
        own = slice(*problem.starts[attribute : attribute + 2])
        covariance = gram[own, own] - gram[own, passed] @ explained[:, own] + np.eye(own.stop - own.start)
        rungs = problem.ladders[attribute].stop - own.start
        p_value = _p_value(surplus[own], covariance, rungs)
        is_telling[attribute] = p_value < _FALSE_ALARMS / problem.attributes
    return is_telling


def _surplus_and_gram(problem: Problem, used: Booleans) -> tuple[Floats, Floats]:
    log_odds, intercept = ridge_logistic(problem, used)
    levels = np.concatenate([problem.good.levels, problem.bad.levels])
    counts = np.concatenate([problem.good.counts, problem.bad.counts])
    is_bad = np.arange(len(levels)) >= len(problem.good.levels)
    chances = expit(-row_scores(levels, log_odds) - intercept)
    surplus = level_totals(levels, counts * (is_bad - chances), problem.levels)
    return surplus, pair_totals(levels, counts * chances * (1 - chances), problem.levels)


def _p_value(surplus: Floats, covariance: Floats, rungs: int) -> float:
    """Of any difference among the levels, or of a trend along the first `rungs` of them, which form a ladder."""
    any_difference = float(chdtrc(max(len(surplus) - 1, 1), surplus @ np.linalg.solve(covariance, surplus)))
    if rungs < 3:
        return any_difference
    positions = np.arange(rungs) - (rungs - 1) / 2
    trend = (positions @ surplus[:rungs]) ** 2 / (positions @ covariance[:rungs, :rungs] @ positions)
    return 2 * min(any_difference, float(chdtrc(1, trend)))
