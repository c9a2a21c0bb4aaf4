"""The changes that a fit makes one step or one level at a time.

- `pruned` goes by the equations alone. It is quick, but holds the lies as they are, and so underrates a step that only
  makes a lie dearer. It therefore removes just the steps of hardly any use.
- `pruned_under_attack` attacks the card anew for each step that it removes.
- `searched` moves single levels of a card that has few.
"""

import itertools

import numpy as np

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.edges import enough_rows
from lpgame.scorecards.fit.equations import Equations
from lpgame.scorecards.fit.kernels import eliminate
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.scale import finely_rounded
from lpgame.scorecards.fit.staircase import GROUND, Staircase

RIDGE = 0.02  # in rows. It only keeps the equations of a pruned staircase solvable

# The loss that a line must save by the equations is the greatest of three amounts.
_IN_ROWS = 0.05
_IN_COST = 0.0002  # of the cost without a classifier
_OF_A_LADDER = 0.003  # of what its attribute saves
_OF_CATEGORIES = 0.025  # the same. It is more, as categories that are sorted by their noise seem to differ
_BEYOND_DOUBT = 5.0  # in rows, or a chi-squared of 10: the last amount is never more than this

_NEGLIGIBLE = 0.0008  # attacked cost for each line, as a share of that of having no classifier
_FOR_A_STEP = 0.35  # standard errors by which the attacked cost must rise without a step
_PATIENCE = 6  # refusals in a row. The steps that are still untried then save even more

_FEW_LEVELS = 16
_RESTARTS = 6
_MOVES = (-1, -0.5, -0.2, 0.2, 0.5, 1)  # as shares of the widest range of an attribute
_LEAST_RANGE = 16  # points, from which a card without any starts
_FOR_A_MOVE = 3.0  # standard errors


def pruned(problem: Problem, points: Floats, equations: Equations, kept: Booleans) -> Floats:
    """The points without the steps that save less than their lines are worth, or that lead to a level of few rows."""
    worth = _worth_of_a_line(problem, points, equations.curvatures)
    while True:
        stairs, heights = Staircase.of_points(problem, points)
        inverse = np.linalg.inv(equations.by_step(stairs)[0] + RIDGE * np.eye(len(heights))).astype(float)
        eliminate(inverse, heights, stairs.owners, _own_lines(problem), kept, _has_few_rows(stairs, problem), worth)
        points = stairs.points(heights)
        if heights.all():
            return points


def _worth_of_a_line(problem: Problem, points: Floats, curvatures: Floats) -> Floats:
    """By attribute, in rows."""
    owners, weights = problem.attribute_of, curvatures + 1e-9
    means = np.bincount(owners, weights * points) / np.bincount(owners, weights)
    savings = np.bincount(owners, weights * (points - means[owners]) ** 2) / 2
    shares = np.array([_OF_A_LADDER if ladder.stop > ladder.start else _OF_CATEGORIES for ladder in problem.ladders])
    least = max(_IN_ROWS, _IN_COST * problem.cost_without_classifier / problem.row_stake)
    return np.asarray(np.maximum(least, np.minimum(shares * savings, _BEYOND_DOUBT)))


def _own_lines(problem: Problem) -> Floats:
    """By attribute, the further lines that go with its last step: the level below it, and those beside a ladder."""
    pairs = zip(problem.ladders, problem.starts[1:].tolist(), strict=True)
    return np.array([1.0 + (stop - ladder.stop if ladder.stop > ladder.start else 0) for ladder, stop in pairs])


def _has_few_rows(stairs: Staircase, problem: Problem) -> Booleans:
    """For each step, whether too few rows are right above it or right below it."""
    above = np.bincount(stairs.step_of + 1, problem.level_rows, len(stairs.owners) + 1)[1:]
    on_ground = np.bincount(problem.attribute_of, problem.level_rows * (stairs.step_of == GROUND))
    below = np.where(stairs.below == GROUND, on_ground[stairs.owners], above[stairs.below])
    return np.asarray(np.minimum(above, below) < enough_rows(problem.applicants))


def pruned_under_attack(
    problem: Problem, stairs: Staircase, heights: Floats, hessian: Floats, kept: Booleans
) -> Floats:
    """The points without the steps whose removal raises the attacked cost by a trifle, or by less than the noise.

    The equations say which step to try next, and how the others then change.
    """
    inverse, own_lines = np.linalg.inv(hessian), _own_lines(problem)[stairs.owners]
    before = finely_rounded(problem, stairs.points(heights), is_smoothed=True)
    is_untried, refusals = heights > 0, 0
    while refusals < _PATIENCE:
        is_last = np.bincount(stairs.owners, heights > 0)[stairs.owners] == 1
        untried = np.flatnonzero(is_untried & (heights > 0) & ~(is_last & kept[stairs.owners]))
        if not len(untried):
            break
        lines = 1 + is_last * own_lines
        step = untried[np.argmin(heights[untried] ** 2 / inverse.diagonal()[untried] / lines[untried])]
        slopes = inverse[step] / inverse[step, step]
        without = np.maximum(heights - slopes * heights[step], 0) * (heights > 0)
        without[step], is_untried[step] = 0.0, False
        after = finely_rounded(problem, stairs.points(without), is_smoothed=True)
        rise = after.smooth_cost - before.smooth_cost
        if rise <= _NEGLIGIBLE * lines[step] or rise <= _FOR_A_STEP * after.noise(before):
            heights, before, refusals = without, after, 0
            inverse = inverse - np.outer(slopes, inverse[step])
        else:
            refusals += 1
    return stairs.points(heights)


def searched(problem: Problem, points: Floats, used: Booleans, seed: int) -> Floats:
    """The points after a search that moves one level at a time, if the `used` attributes or the card have few levels.

    Scores then come in lumps, over which a smooth loss can miss the best card. If there are few levels even before
    the pruning, and each has rows enough for points of its own, the search also starts from random points.
    """
    restarts = 0 if problem.has_few_rows[used[problem.attribute_of]].any() else _RESTARTS
    if used[problem.attribute_of].sum() > _FEW_LEVELS:
        used, restarts = problem.ranges(points) > 0, 0
    is_used = used[problem.attribute_of]
    if is_used.sum() > _FEW_LEVELS:
        return points
    is_movable = is_used & ~problem.has_few_rows
    is_movable[problem.starts[:-1][np.diff(problem.starts) <= 2]] = False  # to move the other level does the same
    problem = problem.merged_under(np.arange(problem.levels, dtype=float) * is_used)
    start = finely_rounded(problem, points)
    best = _climbed(start, is_movable)
    for drawn in np.random.default_rng(seed).normal(size=(restarts, problem.levels)):
        trial = _climbed(finely_rounded(problem, problem.made_monotone(drawn * is_movable)), is_movable)
        best = trial if _clearly_beats(trial, best) else best
    return points if best is start else best.points.astype(float)


def _climbed(start: Candidate, is_movable: Booleans) -> Candidate:
    """The card at which no move of one level clearly helps."""
    problem, best = start.problem, start
    widest, tried_in_vain = max(problem.ranges(start.points).max(), _LEAST_RANGE), 0
    for level in itertools.cycle(np.flatnonzero(is_movable).tolist()):
        tried_in_vain, attribute = tried_in_vain + 1, problem.attribute_of[level]
        # A rung of a monotone ladder takes the later ones along.
        stop = max(level + 1, problem.ladders[attribute].stop if attribute in problem.monotone else 0)
        for share in _MOVES:
            moved = best.points.astype(float)
            moved[level:stop] += share * widest
            trial = Candidate(problem, problem.rounded(problem.made_monotone(moved)))
            if _clearly_beats(trial, best):
                best, tried_in_vain = trial, 0
        if tried_in_vain >= is_movable.sum():
            break
    return best


def _clearly_beats(trial: Candidate, best: Candidate) -> bool:
    saving = best.cost - trial.cost
    return saving > _NEGLIGIBLE and saving > _FOR_A_MOVE * trial.noise(best)
