"""A card as a staircase. Each step has a height, and a level's points are the sum of the heights of the steps below it.

That form makes the wishes for a card simple. A ladder is monotone if all its steps have one sign. A step of height 0
merges two levels, and an attribute without steps is off the card.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.fit.edges import JUMP
from lpgame.scorecards.fit.kernels import climbed, level_totals, misfit_of_rising, step_totals
from lpgame.scorecards.fit.problem import Problem

GROUND = -1  # stands in for a step, below an attribute's first one

# The prior's standard deviations, in log-odds. Those along a ladder are for one standard deviation of its rows.
_SPREAD_OF_A_LEVEL = 0.5
_SPREAD_OF_A_SLOPE = 1.0
_SPREAD_OF_A_WALK = 0.45
_TURN = 10.0  # the chi-squared that a turn in a ladder must save
_DISORDER = 5.0  # standard deviations of chance, by which categories must stray from their order to lose it
_LEAST_WIDTH = 0.02  # of a step between rungs that hardly any row has
_SAME_POINTS = 1e-9


@dataclass(frozen=True, eq=False)
class Staircase:
    """The steps of all attributes. Each comes after the one that it stands on.

    Attributes
    ----------
    step_of : array
        For each level, the step that leads up to it, or `GROUND`.
    below : array
        For each step, the one that it stands on, or `GROUND`.
    owners : array
        The attribute of each step.
    signs : array
        The sign that each step's height must have, or 0 if it may have either.
    """

    step_of: Integers
    below: Integers
    owners: Integers
    signs: Floats

    @classmethod
    def of_levels(cls, problem: Problem, used: Booleans) -> "Staircase":
        """A step for each level of these attributes, with no sign yet.

        A rung stands on the one before it, and a level beside a ladder on the middle rung. A category stands alone.
        """
        step_of, bases = np.full(problem.levels + 1, GROUND), list[int]()
        for attribute in np.flatnonzero(used).tolist():
            rungs, stop = range(problem.levels)[problem.ladders[attribute]], problem.starts[attribute + 1]
            others = range(problem.ladders[attribute].stop, stop)
            step_of[[*rungs[1:], *others]] = len(bases) + np.arange(len(rungs[1:]) + len(others))
            bases += [*rungs[:-1], *[rungs[len(rungs) // 2] if rungs else problem.levels] * len(others)]
        owners = problem.attribute_of[step_of[:-1] != GROUND]
        return cls(step_of[:-1], step_of[bases], owners, np.zeros(len(bases)))

    @classmethod
    def of_dummies(cls, problem: Problem, is_used: Booleans) -> "Staircase":
        """A step from the ground for each of these levels."""
        count = int(is_used.sum())
        step_of = np.where(is_used, is_used.cumsum() - 1, GROUND)
        return cls(step_of, np.full(count, GROUND), problem.attribute_of[is_used], np.zeros(count))

    @classmethod
    def of_points(cls, problem: Problem, points: Floats) -> tuple["Staircase", Floats]:
        """The steps that lead from each attribute's fewest points up to its most, and their heights.

        Whatever heights they get later, no level overtakes another, and levels with equal points stay equal.
        """
        order = np.lexsort((points, problem.attribute_of))
        rises = np.diff(points[order], prepend=0.0)
        rises[problem.starts[:-1]] = 0.0
        is_step = rises > _SAME_POINTS
        owners, last_steps = problem.attribute_of[is_step], is_step.cumsum() - 1
        step_of = np.empty(problem.levels, dtype=np.intp)
        step_of[order] = np.where(np.append(owners, -1)[last_steps] == problem.attribute_of, last_steps, GROUND)
        below = np.where(np.diff(owners, prepend=-1) == 0, np.arange(len(owners)) - 1, GROUND)
        return cls(step_of, below, owners, np.ones(len(owners))), rises[is_step]

    def points(self, heights: Floats) -> Floats:
        """The points of each level."""
        return climbed(heights, self.below)[self.step_of]

    def totals(self, by_level: Floats) -> Floats:
        """For each step, the sum of these amounts over the levels above it."""
        return step_totals(by_level, self.step_of, self.below)

    def along(self, ladder: slice) -> Integers:
        """The steps between a ladder's rungs, in a staircase `of_levels`."""
        return self.step_of[ladder][1:]


def prior_precision(stairs: Staircase, problem: Problem) -> Floats:
    """The inverse covariance of a Gaussian prior on the heights of a staircase `of_levels`.

    A ladder's points are a straight line plus a random walk. Its rungs lie where their rows would on a normal scale,
    so that the prior means the same for any edges, and allows for larger steps in the tails. It also allows for
    any jump that the rows clearly show.
    """
    precision = np.eye(len(stairs.owners)) / _SPREAD_OF_A_LEVEL**2
    for attribute in np.unique(stairs.owners).tolist():
        ladder = problem.ladders[attribute]
        if len(steps := stairs.along(ladder)):
            rows = problem.level_rows[ladder] + 1
            widths = np.maximum(np.diff(ndtri((rows.cumsum() - rows / 2) / rows.sum())), _LEAST_WIDTH)
            log_odds, weights = (each[ladder] for each in problem.level_log_odds)
            squares = np.diff(log_odds) ** 2
            widths += squares / _SPREAD_OF_A_WALK**2 * (squares > JUMP * (1 / weights[1:] + 1 / weights[:-1]))
            of_walk = np.diag(1 / widths) - 1 / (widths.sum() + (_SPREAD_OF_A_WALK / _SPREAD_OF_A_SLOPE) ** 2)
            precision[steps[0] : steps[-1] + 1, steps[0] : steps[-1] + 1] = of_walk / _SPREAD_OF_A_WALK**2
    return precision


def without_idle_orders(problem: Problem) -> Problem:
    """The problem in which categories are no ladder if their `order` explains little of how their bad rates differ.

    An order may be there only to price the lies, as for a matrix. To smooth along it would then blur the categories.
    """
    ladders, bad = list(problem.ladders), level_totals(problem.bad.levels, problem.bad.counts, problem.levels)
    for attribute, (bins, ladder) in enumerate(zip(problem.bins.values(), problem.ladders, strict=True)):
        if bins.is_numeric or not bins.is_ordered or attribute in problem.monotone:
            continue
        rows, rate = problem.level_rows[ladder] + 1, problem.bad.applicants / problem.applicants
        rates, weights = (bad[ladder] + rate) / rows, rows / (rate * (1 - rate))
        # Chance adds about 1 for each level to either chi-squared.
        variation, misfit = weights @ (rates - rate) ** 2 - len(rows), _nearest_monotone(rates, weights)[1] - len(rows)
        if misfit > max(variation / 2, _DISORDER * np.sqrt(2 * len(rows))):
            ladders[attribute] = slice(ladder.start, ladder.start)
    return replace(problem, ladders=ladders)


def directions(values: Floats, weights: Floats) -> Floats:
    """The sign of each step along some rungs. They are all the same, unless the values clearly turn.

    The `weights` are the inverse variances of the values.
    """
    sign, misfit = _nearest_monotone(values, weights)
    if misfit > _TURN and len(values) > 2:
        splits = [(slice(turn + 1), slice(turn, None)) for turn in range(1, len(values) - 1)]
        misfits = [sum(_nearest_monotone(values[arm], weights[arm])[1] for arm in arms) for arms in splits]
        if misfit - min(misfits) > _TURN:
            return np.concatenate([directions(values[arm], weights[arm]) for arm in splits[np.argmin(misfits)]])
    return np.full(len(values) - 1, sign)


def _nearest_monotone(values: Floats, weights: Floats) -> tuple[float, float]:
    """The direction in which a monotone curve comes nearest to the values, and the chi-squared of what is left."""
    rising, falling = misfit_of_rising(values, weights), misfit_of_rising(-values, weights)
    return (1.0, rising) if rising <= falling else (-1.0, falling)


def trend(values: Floats, weights: Floats) -> float:
    """By how many standard errors the values rise along the rungs."""
    places = weights.cumsum() - weights / 2
    centred = places - weights @ places / weights.sum()
    return float((weights * centred) @ values / np.sqrt(weights @ centred**2))
