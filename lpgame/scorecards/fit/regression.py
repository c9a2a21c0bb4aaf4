"""The logistic regression on a staircase while nobody games. Every hardened card starts from it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.fit.equations import Equations
from lpgame.scorecards.fit.kernels import descend
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.staircase import Staircase, directions, prior_precision, trend

_BATCHES = (2_048, 4_096, None)  # rows of each class in each step of Fisher scoring. The last step takes all
_SWEEPS = 60  # of the coordinate descent that solves the equations
_CLEAR_TREND = 4.0  # standard errors


@dataclass(frozen=True, eq=False)
class Regression:
    """The `heights` of a staircase, with the `equations` that they solve and the `precision` of their prior.

    Rows count by the money at stake in them. The equations also hold the attributes that have no steps.
    """

    stairs: Staircase
    heights: Floats
    precision: Floats
    equations: Equations

    @classmethod
    def of(cls, problem: Problem, used: Booleans) -> "Regression":
        """The regression on these attributes."""
        stairs = Staircase.of_levels(problem, used)
        equations = Equations.empty(problem.levels, 1.0)
        equations.gram[-1, -1], equations.pull[-1] = 1.0, math.log(problem.good.stake / problem.bad.stake)
        regression = cls(stairs, np.zeros(len(stairs.owners)), prior_precision(stairs, problem), equations)
        for turn, batch in enumerate(_BATCHES):
            regression = regression.improved(problem, batch)
            if turn == 1:
                regression = regression._with_directions(problem)
        return regression

    @property
    def points(self) -> Floats:
        return self.stairs.points(self.heights)

    def improved(self, problem: Problem, batch: int | None = None) -> "Regression":
        """After one more step of Fisher scoring, on so many rows of each class or on all."""
        points, equations = self.points, Equations.empty(problem.levels, problem.row_stake)
        attributes = np.unique(self.stairs.owners) if batch else np.arange(problem.attributes)
        for rows, sign in ((problem.good, 1), (problem.bad, -1)):
            drawn, stakes, _ = rows.batch(batch or len(rows.levels))
            equations.add(rows.levels[drawn], attributes, sign * stakes, points, self.equations.intercept(points))
        hessian, pull = equations.by_step(self.stairs)
        heights = descend(hessian + self.precision, pull, self.stairs.signs, self.heights, _SWEEPS)
        return replace(self, heights=heights, equations=equations)

    def _with_directions(self, problem: Problem) -> "Regression":
        """A ladder runs as its bad rates do, unless those have no clear trend or the regression clearly opposes it."""
        log_odds, weights = problem.level_log_odds
        points, curvatures, signs = self.points, self.equations.curvatures + 0.5, self.stairs.signs.copy()
        for attribute in np.unique(self.stairs.owners).tolist():
            ladder = problem.ladders[attribute]
            steps = self.stairs.along(ladder)
            if attribute in problem.monotone:
                signs[steps] = 1 if problem.monotone[attribute] == "up" else -1
            elif len(steps):
                signs[steps] = directions(log_odds[ladder], weights[ladder])
                if not np.ptp(signs[steps]):
                    alone = np.clip(trend(log_odds[ladder], weights[ladder]), -_CLEAR_TREND, _CLEAR_TREND)
                    signs[steps] = math.copysign(1, alone + trend(points[ladder], curvatures[ladder]))
        return replace(self, stairs=replace(self.stairs, signs=signs))
