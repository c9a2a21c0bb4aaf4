"""Which attributes are shown to tell the classes apart. Only those may get points.

Each is tested alone, as in `tables/noise.py`. One that fails may still tell something beside those that passed, so it
is tested again, by Rao's score test. If it adds nothing to the regression on those, the residuals U of its steps have
the mean 0 and the covariance

    V = H[own, own] - H[own, passed] @ inverse(H[passed, passed]) @ H[passed, own],

where H is the Hessian of the regression's loss.
"""

import numpy as np
from scipy.special import chdtrc

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.regression import Regression
from lpgame.scorecards.fit.staircase import Staircase
from lpgame.tables.applicants import Applicants
from lpgame.tables.noise import FALSE_DISCOVERY_RATE, discoveries, information_value, p_values_of

_FALSE_ALARMS = 0.02  # Bonferroni's bound on the chance that a test proves any noise
_MOST_FALSE_DISCOVERIES = 0.2
_FURTHER_NOISE = 0.3  # columns with a high p-value that are counted besides, so that the share of noise is never 0
_USEFUL = 0.02  # the information value below which lenders call a column useless


def telling_alone(training: Applicants) -> set[str]:
    """The attributes that pass the first test.

    A small table proves no weak column, though many of them together tell much. So where few columns look like noise,
    the others get the benefit of the doubt, if their information value is of any use.
    """
    game = training.game_by_column
    p_values = p_values_of(game, training.effective_class_sizes)
    # Half of the columns of pure noise have a p-value over one half (Storey, 2002).
    noise_share = 2 * (_FURTHER_NOISE + sum(each > 0.5 for each in p_values.values())) / max(len(p_values), 1)
    likely = discoveries(p_values, min(FALSE_DISCOVERY_RATE / noise_share**2, _MOST_FALSE_DISCOVERIES))
    useful = {each.name for each in game.attributes if information_value(each.good, each.bad) >= _USEFUL}
    proven = {name for name, each in p_values.items() if each < _FALSE_ALARMS / len(p_values)}
    return proven | (likely & useful)


def telling_beside(regression: Regression, problem: Problem, passed: Booleans) -> Booleans:
    """Whether each attribute that has not `passed` adds something to the regression on those that have."""
    is_telling = np.zeros(problem.attributes, dtype=bool)
    if passed.all() or not passed.any():
        return is_telling
    stairs = Staircase.of_levels(problem, np.ones(problem.attributes, dtype=bool))
    hessian, _ = regression.equations.by_step(stairs)
    residuals = stairs.totals(regression.equations.residuals(regression.points))
    is_fitted = passed[stairs.owners]
    across = hessian[np.ix_(is_fitted, ~is_fitted)]
    explained = np.linalg.solve(hessian[np.ix_(is_fitted, is_fitted)] + regression.precision, across)
    # The identity keeps a level with a bad row or two from passing for proof.
    covariance = hessian[np.ix_(~is_fitted, ~is_fitted)] - across.T @ explained + np.eye(across.shape[1])
    for attribute in np.unique(stairs.owners[~is_fitted]).tolist():
        own, steps = stairs.owners[~is_fitted] == attribute, len(stairs.along(problem.ladders[attribute]))
        p_value = _p_value(residuals[~is_fitted][own], covariance[np.ix_(own, own)], steps)
        is_telling[attribute] = p_value < _FALSE_ALARMS / problem.attributes
    return is_telling


def _p_value(residuals: Floats, covariance: Floats, steps: int) -> float:
    """Of any difference among the levels, or of a trend along the first `steps`, which are those of a ladder."""
    freedom = len(residuals) if steps else max(len(residuals) - 1, 1)  # each category has a step, which is one too many
    any_difference = float(chdtrc(freedom, residuals @ np.linalg.solve(covariance, residuals)))
    if steps < 2:
        return any_difference
    return 2 * min(any_difference, float(chdtrc(1, residuals[:steps].sum() ** 2 / covariance[:steps, :steps].sum())))
