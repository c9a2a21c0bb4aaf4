"""The exact attacked cost of a card on the training rows, and whether one card is better than another.

A strategic row passes if the highest score within its reach does. So for a class with the strategic share s,

    declined(c) = (1 - s) * S(c) + s * R(c),

where S(c) is the money at stake in its rows that score below the cut-off c, and R(c) in those whose highest reachable
score is below c, as a mean over the cost factors. The attacked cost is that of the good rows declined and of the bad
rows not declined. One count of the scores gives it for every cut-off.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

from lpgame.individuals.fitting.kernels import row_scores
from lpgame.individuals.fitting.merged_rows import MergedRows
from lpgame.individuals.fitting.problem import Problem
from lpgame.model.quantities import Booleans, Floats, Integers

SAME_COST = 1e-12  # of the cost without a classifier; a smaller difference is rounding
_SAME_RATE = 1e-12  # so that 80 of 100 rows meet a rate of 0.8


@dataclass(frozen=True, eq=False)
class Candidate:
    """Whole points for every level, with the cut-off of least cost among those that approve enough rows.

    Costs are shares of that of having no classifier.

    Attributes
    ----------
    problem, points
        The rows, and the points of their levels.
    smoothing : float
        The cut-off is the best once the costs are averaged over about so many points to each side, which evens out
        chance dips.
    is_attacked : bool
        Whether rows game the card.
    """

    problem: Problem
    points: Integers
    smoothing: float = 0.0
    is_attacked: bool = True

    @property
    def cutoff(self) -> int:
        """The least score that passes."""
        return self._lowest_score + self._best

    @property
    def cost(self) -> float:
        return float(self._costs[self._best])

    @property
    def smooth_cost(self) -> float:
        return float(self._smooth_costs[self._best])

    @property
    def is_held_back(self) -> bool:
        """Whether a higher cut-off would cost less, but approve too few."""
        return bool(self.smooth_cost > self._smooth_costs.min() + SAME_COST)

    def with_points(self, points: Integers) -> "Candidate":
        """The candidate of other points, which is this one if they are the same."""
        return self if np.array_equal(points, self.points) else replace(self, points=points)

    def noise(self, other: "Candidate", smoothing: float = 0.0) -> float:
        """The standard error of its difference in cost from another, row by row."""
        variance = 0.0
        for rows, own, others in zip(self._classes, self._approved(smoothing), other._approved(smoothing), strict=True):
            variance += float((((own - others) * rows.costs) ** 2 / rows.counts).sum())
        return math.sqrt(variance) / self.problem.cost_without_classifier

    @property
    def _classes(self) -> tuple[MergedRows, MergedRows]:
        return self.problem.good, self.problem.bad

    @cached_property
    def _scores(self) -> list[Integers]:
        """For each class, the rows' own scores, and then their highest at each cost factor."""
        as_floats, by_class = self.points.astype(float), []
        for rows in self._classes:
            shown = [rows.levels] * len(rows.losses)
            if self.is_attacked and self.points.any():
                shown = [self.problem.responses(rows, slice(None), self.points, losses) for losses in rows.losses]
            by_class.append(np.array([row_scores(each, as_floats) for each in (rows.levels, *shown)], dtype=np.intp))
        return by_class

    @cached_property
    def _lowest_score(self) -> int:
        return int(min(scores.min() for scores in self._scores))

    @cached_property
    def _cutoffs(self) -> int:
        """How many cut-offs there are, from the lowest score on. The last one declines everyone."""
        return int(max(scores.max() for scores in self._scores)) - self._lowest_score + 2

    def _declined(self, scores: Integers, amounts: Floats) -> Floats:
        """For each cut-off, the sum of the amounts of the scores below it."""
        return np.bincount(scores.ravel() + (1 - self._lowest_score), amounts.ravel(), self._cutoffs).cumsum()

    @cached_property
    def _costs(self) -> Floats:
        """The cost at each cut-off."""
        good, bad = (
            self._declined(scores, np.outer(rows.shares_by_way, rows.costs))
            for rows, scores in zip(self._classes, self._scores, strict=True)
        )
        # Both ends come from the same sums, so that treating everyone alike costs exactly 1.
        return np.asarray((good + (bad[-1] - bad)) / min(good[-1], bad[-1]))

    @cached_property
    def _smooth_costs(self) -> Floats:
        costs = self._costs
        return np.asarray(gaussian_filter1d(costs, self.smoothing, mode="nearest") if self.smoothing else costs)

    @cached_property
    def _best(self) -> int:
        costs, problem = self._smooth_costs, self.problem
        if problem.approval_rate:
            good, bad = (
                self._declined(scores[0], rows.counts / rows.applicants)
                for rows, scores in zip(self._classes, self._scores, strict=True)
            )
            declined = (1 - problem.game.bad_share) * good + problem.game.bad_share * bad
            costs = costs[1 - declined >= problem.approval_rate - _SAME_RATE]
        return _middle_of_first_run(costs <= costs.min() + SAME_COST)

    def _approved(self, smoothing: float) -> list[Floats]:
        """For each class, each row's chance of being approved."""
        margins = np.arange(self._cutoffs) - self._best + 0.5
        by_score = ndtr(margins / smoothing) if smoothing else margins > 0
        pairs = zip(self._classes, self._scores, strict=True)
        return [np.einsum("w,wr", rows.shares_by_way, by_score[scores - self._lowest_score]) for rows, scores in pairs]


def best_of(candidates: Sequence[Candidate]) -> Candidate:
    """The least cost and, among equal costs, the fewest attributes. Of equals, the first."""
    least = min(each.cost for each in candidates)
    tied = [each for each in candidates if each.cost <= least + SAME_COST]
    return min(tied, key=lambda each: np.count_nonzero(each.problem.ranges(each.points)))


def _middle_of_first_run(is_best: Booleans) -> int:
    """Of cut-offs that do equally well, the middle one leaves later rows the most room on both sides."""
    first = int(is_best.argmax())
    length = int(np.append(is_best[first:], False).argmin())
    return first + length // 2
