"""The normal equations of a logistic regression of the class on the levels, as rows are added to them.

Near the points at which a row is added, its loss is about a quadratic in the points of its levels. The sum of those
quadratics is least where `gram @ points = pull`. To solve that and add the rows anew is Fisher's method of scoring.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.fit.kernels import add_rows, gram_by_step
from lpgame.scorecards.fit.staircase import Staircase


@dataclass(eq=False)
class Equations:
    """The sums, of which only the lower triangle is kept. The last entries are the intercept's.

    `unit` is the weight of one typical row. All results are divided by it, so that they count evidence in rows.
    """

    gram: Floats
    pull: Floats
    unit: float

    @classmethod
    def empty(cls, levels: int, unit: float) -> "Equations":
        return cls(np.zeros((levels + 1, levels + 1)), np.zeros(levels + 1), unit)

    def copy(self) -> "Equations":
        return Equations(self.gram.copy(), self.pull.copy(), self.unit)

    def add(
        self, rows: Integers, used: Integers, weights: Floats, points: Floats, intercept: float, window: float = np.inf
    ) -> None:
        """Add rows in the attributes that are `used`. Those of positive weight should pass, and the others should not.

        A row counts by the nearness of its score to 0, under a bell curve of the width `window`.
        """
        add_rows(rows, used, weights, points, intercept, window, self.gram, self.pull)

    @property
    def curvatures(self) -> Floats:
        """The inverse variance of each level's points, if those of the other attributes were known."""
        return np.asarray(self.gram.diagonal()[:-1] / self.unit)

    def by_step(self, stairs: Staircase) -> tuple[Floats, Floats]:
        """The equations `hessian @ heights = pull` of a staircase, with the intercept at its best for any heights."""
        sums = stairs.totals(self.curvatures) * self.unit
        hessian = gram_by_step(self.gram, stairs.step_of, stairs.below, sums, 1 / self.unit)
        return hessian, (stairs.totals(self.pull[:-1]) - sums * self.pull[-1] / self.gram[-1, -1]) / self.unit

    def intercept(self, points: Floats) -> float:
        """The best one for these points."""
        return float((self.pull[-1] - self.gram.diagonal()[:-1] @ points) / self.gram[-1, -1])

    def residuals(self, points: Floats) -> Floats:
        """How fast the loss falls as each level gets more than these points."""
        lower, diagonal = self.gram[:-1, :-1], self.gram.diagonal()[:-1]
        fitted = lower @ points + points @ lower + diagonal * (self.intercept(points) - points)
        return np.asarray((self.pull[:-1] - fitted) / self.unit)
