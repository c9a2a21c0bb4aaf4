"""The fit of a hardened card: a logistic regression on the rows as they show themselves, in rounds.

Each round lets a batch of rows respond exactly to the points, and takes one step of Fisher scoring on the levels that
they show. The equations of all rounds are added up, which settles the liars' answers as fictitious play does.

A row counts by its nearness to the cut-off, within a window that narrows. So the loss starts out nearly logistic, and
ends up counting each wrong decision about once, however far a liar gets.

Where lies cost the plain regression nothing, no round is played: that regression makes the most of every row.
"""

import math
from dataclasses import replace

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.kernels import descend, row_scores
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.pruning import RIDGE, pruned, pruned_under_attack, searched
from lpgame.scorecards.fit.regression import Regression
from lpgame.scorecards.fit.scale import WORTH_OF_TRUE_ODDS, finely_rounded, units_per_log_odds
from lpgame.scorecards.fit.staircase import Staircase

_ROUNDS = 20
_ROUND_OF_PRUNING = 12
_ROUND_OF_PRUNING_UNDER_ATTACK = 16
_HONEST_STEPS = 2  # of Fisher scoring on all rows, in place of the rounds

# In log-odds, or in standard deviations of a weaker score. The last is reached after a third of the rounds.
_FIRST_WINDOW, _LAST_WINDOW = 2.0, 0.35

# The rows of a class in a round. Only those who game need a knapsack each.
_GAMING_ROWS, _STAYING_ROWS = 256, 2_048
_GOLDEN = (math.sqrt(5) - 1) / 2  # batches that are shifted by this from round to round overlap least

_SWEEPS = 20  # of the coordinate descent in a round. It goes on from the last round's heights
_GRID = 48  # whole points of the knapsack, in the root of the sum of the attributes' squared ranges


def fitted_points(problem: Problem, regression: Regression, kept: Booleans, seed: int) -> Floats:
    """Points for all levels, in no particular unit. The attributes that are `kept` are not pruned away."""
    if not len(regression.heights):
        return np.zeros(problem.levels)
    if _needs_hardening(problem, regression.points):
        fit = _Fit(problem, regression, seed)
        for turn in range(1, _ROUNDS + 1):
            fit.attack(turn)
            fit.solve()
            if turn == _ROUND_OF_PRUNING:
                fit.prune(kept)
            if turn == _ROUND_OF_PRUNING_UNDER_ATTACK:
                fit.restart_at(pruned_under_attack(fit.problem, fit.stairs, fit.heights, fit.hessian, kept))
    else:
        for _ in range(_HONEST_STEPS):
            regression = regression.improved(problem)
        fit = _Fit(problem, regression, seed)
        fit.prune(kept)
        fit.solve()
    return searched(problem, fit.points, np.isin(np.arange(problem.attributes), regression.stairs.owners), seed)


def _needs_hardening(problem: Problem, points: Floats) -> bool:
    """Whether lies or the price of checks change what these points cost, at the cut-off that is best today."""
    attacked = finely_rounded(problem, points)
    honest = Candidate(replace(problem.without_lies(), checks=()), attacked.points)
    return abs(attacked.cost_at(honest.cutoff) - honest.cost) > WORTH_OF_TRUE_ODDS


class _Fit:
    """A staircase whose heights are fitted round by round. Its `problem` has fewer rows once levels are merged."""

    def __init__(self, problem: Problem, regression: Regression, seed: int) -> None:
        self.problem, self.stairs, self.heights = problem, regression.stairs, regression.heights
        self._equations, self._precision = regression.equations.copy(), regression.precision
        self._pull_of_prior: Floats = np.zeros(problem.levels)
        self._random = np.random.default_rng(seed)
        self._phase = self._random.random()
        self._tilt = self._shape

    @property
    def points(self) -> Floats:
        return self.stairs.points(self.heights)

    @property
    def hessian(self) -> Floats:
        return np.asarray(self._equations.by_step(self.stairs)[0] + self._precision)

    @property
    def _shape(self) -> Floats:
        """The points, with each attribute's spanning 1."""
        ranges = self.problem.ranges(self.points)
        return np.asarray(self.points / np.where(ranges > 0, ranges, 1.0)[self.problem.attribute_of])

    def solve(self) -> None:
        """Find the best heights by the equations so far, within any caps on the attributes' ranges."""
        problem, stairs = self.problem, self.stairs
        hessian, pull = self._equations.by_step(stairs)
        hessian, pull = hessian + self._precision, pull - stairs.totals(self._pull_of_prior)
        heights = descend(hessian, pull, stairs.signs, self.heights, _SWEEPS)
        if np.isfinite(problem.most_log_odds).any():
            points = stairs.points(heights)
            factors = problem.capping_factors(points, problem.most_log_odds * units_per_log_odds(problem, points))
            heights, free = heights * factors[stairs.owners], factors[stairs.owners] == 1
            # The other attributes make up for those that are capped.
            left = pull[free] - hessian[np.ix_(free, ~free)] @ heights[~free]
            heights[free] = descend(hessian[np.ix_(free, free)], left, stairs.signs[free], heights[free], _SWEEPS)
        self.heights = heights

    def prune(self, kept: Booleans) -> None:
        """Remove the steps that the equations show to be of little use.

        The prior would resist the few large steps that now replace many small ones. So its pull is frozen as it is.
        """
        self._pull_of_prior = self._equations.residuals(self.points)
        self.restart_at(pruned(self.problem, self.points, self._equations, kept))

    def restart_at(self, points: Floats) -> None:
        """Go on with just the steps that these points have."""
        self.stairs, self.heights = Staircase.of_points(self.problem, points)
        self.problem = self.problem.merged_under(points)
        self._precision, self._tilt = RIDGE * np.eye(len(self.heights)), self._shape

    def attack(self, turn: int) -> None:
        """Let a batch of rows respond to the points, and add them to the equations as they show themselves."""
        problem, points, equations = self.problem, self.points, self._equations
        used, intercept = np.unique(self.stairs.owners), self._intercept(points)
        window = _LAST_WINDOW * (_FIRST_WINDOW / _LAST_WINDOW) ** max(0, 1 - 3 * (turn - 1) / _ROUNDS)
        window *= min(problem.score_spread(points), 1.0) or 1.0
        # Later rounds count for more. So do the rows in a narrow window, as it holds few of them.
        weight = turn * max(1.0, 1 / window)
        equations.unit += turn * problem.row_stake

        def add(levels: Integers, gains: Floats) -> None:
            """Add rows, each with what the lender gains if it passes."""
            equations.add(levels, used, weight * gains, points, intercept, window)

        steps = problem.price_steps(points) if problem.checks else []
        price, phase = sum(each for each, _ in steps), (self._phase + turn * _GOLDEN) % 1
        for rows, sign, class_share in zip(problem.classes, (1, -1), problem.class_shares, strict=True):
            drawn, stakes, shares = rows.batch(_STAYING_ROWS, phase)
            add(rows.levels[drawn], rows.shares_by_way[0] * (sign * stakes - price * class_share * shares))
            if price:  # whoever passes with the checked columns at their fewest points is not checked after all
                add(steps[0][1][rows.levels[drawn]], price * class_share * shares)
            for factor in range(rows.cost_factors):
                drawn, stakes, shares = rows.batch(_GAMING_ROWS, (phase + factor / rows.cost_factors) % 1)
                by_gamble = problem.responses(rows, drawn, self._on_grid(points), factor)
                for shown, part in zip(by_gamble, rows.shares_by_way[1:], strict=False):
                    add(shown, part * (sign * stakes - price * class_share * shares))

    def _on_grid(self, points: Floats) -> Floats:
        """The points as the knapsack takes them. They are shifted at random, so that on average no step is lost.

        Each attribute gets one point of range more than it has, or liars would never show what a range there costs.
        """
        problem = self.problem
        unit = float(np.linalg.norm(problem.ranges(points))) / _GRID or 1.0
        return np.asarray(points / unit + self._tilt + self._random.random(problem.attributes)[problem.attribute_of])

    def _intercept(self, points: Floats) -> float:
        """The best one, or a higher one if that approves too few."""
        best, problem = self._equations.intercept(points), self.problem
        if not problem.approval_rate:
            return best
        scores = np.concatenate([row_scores(rows.levels, points) for rows in problem.classes])
        shares = np.concatenate(problem.row_shares)
        return max(best, -float(np.quantile(scores, 1 - problem.approval_rate, weights=shares, method="inverted_cdf")))
