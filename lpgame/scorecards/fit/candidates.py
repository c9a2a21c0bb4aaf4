"""The exact attacked cost of a card on the training rows, and whether one card is better than another.

A strategic row passes if the highest score within its reach does. So for a class with the strategic share s,

    declined(c) = (1 - s) * S(c) + s * R(c),

where S(c) is the money at stake in its rows that score below the cut-off c, and R(c) in those whose highest reachable
score is below c, as a mean over the cost factors. The attacked cost is that of the good rows declined and of the bad
rows not declined. One count of the scores gives it for every cut-off.

The price of the checks is counted in the same way. A row pays it if its score passes, but its score with the checked
columns at their fewest points does not. A liar is taken to meet all checks, as he only just passes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtr

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.fit.kernels import row_scores
from lpgame.scorecards.fit.problem import Problem

SAME_COST = 1e-12  # of the cost without a classifier; a smaller difference is rounding
_SAME_RATE = 1e-12  # so that 80 of 100 rows meet a rate of 0.8


class _Entries(NamedTuple):
    """A class's scores: a line for the rows' own, one for each way to game, and one for each step in the checks' price.

    A score that passes adds its line's `mistakes` times its row's `costs`, and likewise `prices` times `shares`.
    """

    scores: Integers
    mistakes: Floats
    prices: Floats
    costs: Floats
    shares: Floats  # of all applicants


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
    """

    problem: Problem
    points: Integers
    smoothing: float = 0.0

    @property
    def cutoff(self) -> int:
        """The least score that passes."""
        return self._lowest_score + self._best

    @property
    def cost(self) -> float:
        return float(self._costs[self._best])

    def cost_at(self, cutoff: int) -> float:
        """The cost of these points with another cut-off."""
        return float(self._costs[np.clip(cutoff - self._lowest_score, 0, self._cutoffs - 1)])

    @property
    def smooth_cost(self) -> float:
        return float(self._smooth_costs[self._best])

    def noise(self, other: "Candidate") -> float:
        """The standard error of its difference in cost from another, row by row."""
        triples = zip(self.problem.classes, self._row_costs, other._row_costs, strict=True)
        variance = sum(((own - others) ** 2 / rows.counts).sum() for rows, own, others in triples)
        return math.sqrt(variance) / self.problem.cost_without_classifier

    @cached_property
    def _entries(self) -> list[_Entries]:
        """Those of the good rows, and those of the bad."""
        problem, as_floats, by_class = self.problem, self.points.astype(float), []
        steps = problem.price_steps(self.points) if problem.checks else []
        for rows, sign, shares in zip(problem.classes, (-1, 1), problem.row_shares, strict=True):
            own = row_scores(rows.levels, as_floats)
            reached: list[Floats | Integers] = [own] * len(rows.losses)
            if reached and self.points.any():
                reached = list(problem.highest_scores(rows, self.points))
            secured = accumulate((row_scores(rows.levels, as_floats[each]) for _, each in steps), np.maximum)
            mistakes = np.append(sign * rows.shares_by_way, np.zeros(len(steps)))
            prices = np.append(sum(price for price, _ in steps) * rows.checked_by_way, [-price for price, _ in steps])
            scores = np.array([own, *reached, *secured], dtype=np.intp)
            by_class.append(_Entries(scores, mistakes, prices, rows.costs, shares))
        return by_class

    @cached_property
    def _lowest_score(self) -> int:
        return int(min(each.scores.min() for each in self._entries))

    @cached_property
    def _cutoffs(self) -> int:
        """How many cut-offs there are, from the lowest score on. The last one declines everyone."""
        return int(max(each.scores.max() for each in self._entries)) - self._lowest_score + 2

    def _declined(self, scores: Integers, by_line: Floats, by_row: Floats) -> Floats:
        """For each cut-off, the sum of the amounts of the scores below it. An amount is a line's times a row's."""
        by_score = np.zeros(self._cutoffs)
        for line, factor in zip(scores, by_line, strict=False):
            if factor:
                by_score += factor * np.bincount(line + (1 - self._lowest_score), by_row, self._cutoffs)
        return by_score.cumsum()

    @cached_property
    def _costs(self) -> Floats:
        """The cost at each cut-off."""
        good, bad = (np.abs(self._declined(each.scores, each.mistakes, each.costs)) for each in self._entries)
        unspent = sum(self._declined(each.scores, each.prices, each.shares) for each in self._entries)
        # Both ends come from the same sums, so that treating everyone alike costs exactly 1.
        return np.asarray((good + (bad[-1] - bad) + (np.take(unspent, -1) - unspent)) / min(good[-1], bad[-1]))

    @cached_property
    def _smooth_costs(self) -> Floats:
        costs = self._costs
        return np.asarray(gaussian_filter1d(costs, self.smoothing, mode="nearest") if self.smoothing else costs)

    @cached_property
    def _best(self) -> int:
        costs, rate = self._smooth_costs, self.problem.approval_rate
        if rate:
            good, bad = (self._declined(each.scores, np.ones(1), each.shares) for each in self._entries)
            costs = costs[1 - good - bad >= rate - _SAME_RATE]
        return _middle_of_first_run(costs <= costs.min() + SAME_COST)

    @cached_property
    def _row_costs(self) -> list[Floats]:
        """For each class, what each row costs more than if it were declined."""
        margins = np.arange(self._cutoffs) - self._best + 0.5
        by_score = ndtr(margins / self.smoothing) if self.smoothing else (margins > 0).astype(float)
        by_class = []
        for each in self._entries:
            mistakes, prices = np.einsum(
                "kw,wr", [each.mistakes, each.prices], by_score[each.scores - self._lowest_score]
            )
            by_class.append(mistakes * each.costs + prices * each.shares)
        return by_class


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
