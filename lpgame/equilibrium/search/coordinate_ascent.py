"""Block coordinate ascent, with each attribute's move as one block.

A sweep gives each attribute in turn its best response to the others:

    move[i]  <-  argmax over moves m of  objective(m, the other moves)

A move changes only if the objective does not fall, so the sweeps lead to a strategy that no single attribute can
improve. That is a local optimum, and often a poor one. At a sharp cutoff, attributes that tie lock each other in:
none can give way without losing the tie. `sweep_blurred` and `exchange` are the two ways out.

All values here are estimates, because score distributions are condensed to the search precision. Only the evaluator's
figures are ever reported.
"""

import copy
import itertools
import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from lpgame.equilibrium.search.objectives import Objective
from lpgame.equilibrium.search.precision import SearchPrecision
from lpgame.equilibrium.search.responses import better_move
from lpgame.model.score_distribution import ScoreDistribution, sum_of_scores
from lpgame.model.strategy import Move, Strategy, observed_shares
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

ROUGH_SWEEPS = 6  # limits the time of a rough ascent, which ends sooner once a sweep stops paying
_EXCHANGES_TRIED = 2  # the most promising ones; each costs two more best responses


class _Offer(NamedTuple):
    """An attribute's response to a shifted cutoff, and by how much the two together change the objective."""

    attribute: int
    move: Move
    change: float


class CoordinateAscent:
    """A strategy under improvement, with an estimate of its value."""

    def __init__(
        self, objective: Objective, strategy: Strategy, precision: SearchPrecision, deadline: Deadline
    ) -> None:
        self._objective = objective
        self._precision = precision
        self._deadline = deadline
        self.responses = 0  # how many best responses were computed: the search's measure of work

        # One entry for each attribute. Only `_set_move` changes them, which keeps them in step.
        self.strategy = list(strategy)
        self._observed = [observed_shares(objective.game, index, move) for index, move in enumerate(strategy)]
        self._scores = [ScoreDistribution.of_observed(each, objective.rows) for each in self._observed]

        self._settled: set[int] = set()  # attributes with no better response to the others as they stand
        self._value: float | None = None

    @property
    def value(self) -> float:
        """The estimate of the objective at the present strategy."""
        if self._value is None:
            self._value = self._estimate(0, self._score_without([0]))
        return self._value

    def ascend(self, order: Sequence[int], *, sweeps: int) -> Self:
        """Sweep the attributes in `order`, and no others, until that stops paying or `sweeps` are done."""
        outside = self._score_without(order)
        reached = -np.inf
        for sweep in range(1, sweeps + 1):
            self._sweep(order, outside)
            logger.debug("Sweep %d over %d attributes reached %.6f", sweep, len(order), self.value)
            if self.value < reached + 2 * self._precision.tolerance:
                break
            reached = self.value
        return self

    def sweep_blurred(self, order: Sequence[int], *, width: float, lenient_share: float) -> None:
        """Sweep once against a cutoff that is spread evenly over `width`, so that no tie holds an attribute in place.

        `lenient_share` of that width lies on the lenient side of the true cutoff. The true value may fall.
        """
        self._settled.clear()
        self._sweep(order, self._score_without(order).blurred(width, lenient_share))
        self._settled.clear()
        self._value = None

    def exchange(self, order: Sequence[int], *, room: float) -> Self | None:
        """Return a better copy in which one attribute gives up `room` under the cutoff to another, or else None.

        `room` is a log-ratio. The change of two attributes at once follows ridges that neither can follow alone.
        """
        self._settled.clear()
        givers: list[_Offer] = []
        takers: list[_Offer] = []
        for index, others in self._each_with_others(order, self._score_without(order)):
            for shift, offers in ((room, givers), (-room, takers)):
                offer = self._offer(index, others, shift)
                if offer is not None:
                    offers.append(offer)
        pairs = [pair for pair in itertools.product(givers, takers) if pair[0].attribute != pair[1].attribute]
        pairs.sort(key=lambda pair: pair[0].change + pair[1].change, reverse=True)

        best = self
        for giver, taker in pairs[:_EXCHANGES_TRIED]:
            trial = self._copy()
            trial._set_move(giver.attribute, giver.move)
            trial._set_move(taker.attribute, taker.move)
            trial.ascend([giver.attribute, taker.attribute], sweeps=1)
            if trial.value > best.value + self._precision.tolerance:
                best = trial
        return None if best is self else best

    def _offer(self, index: int, others: ScoreDistribution, shift: float) -> _Offer | None:
        """Return the attribute's response if the others' score rose by `shift`, or None if it would keep its move."""
        shifted = ScoreDistribution(others.values + shift, others.weights)
        move = self._better_move(index, shifted)
        if move is None:
            return None
        before = self._objective.value(self._observed[index], others)
        after = self._objective.value(observed_shares(self._objective.game, index, move), shifted)
        return _Offer(index, move, change=float(after - before))

    def _sweep(self, order: Sequence[int], outside: ScoreDistribution) -> None:
        """Let each attribute in `order` respond once. `outside` is the score of those that are not in it."""
        for index, others in self._each_with_others(order, outside):
            move = self._better_move(index, others)
            if move is not None:
                self._set_move(index, move)
            self._settled.add(index)
            self._value = self._estimate(index, others)

    def _each_with_others(
        self, order: Sequence[int], outside: ScoreDistribution
    ) -> Iterator[tuple[int, ScoreDistribution]]:
        """Yield each unsettled attribute with the score of all the others, as they stand when its turn comes.

        Each half of `order` shares the sum of the other half. So d attributes need d log d sums, and not d * d.
        """
        if self._settled.issuperset(order) or self._deadline.passed():
            return
        if len(order) == 1:
            yield order[0], outside
            return
        middle = len(order) // 2
        first, second = order[:middle], order[middle:]
        for responding, waiting in ((first, second), (second, first)):
            if not self._settled.issuperset(responding):
                yield from self._each_with_others(responding, self._add_scores(outside, waiting))

    def _better_move(self, index: int, others: ScoreDistribution) -> Move | None:
        self.responses += 1
        move, observed = self.strategy[index], self._observed[index]
        return better_move(self._objective, index, others, move=move, observed=observed, precision=self._precision)

    def _set_move(self, index: int, move: Move) -> None:
        self.strategy[index] = move
        self._observed[index] = observed_shares(self._objective.game, index, move)
        self._scores[index] = ScoreDistribution.of_observed(self._observed[index], self._objective.rows)
        self._settled.clear()
        self._value = None

    def _copy(self) -> Self:
        """Return a copy whose moves can change without changing these."""
        twin = copy.copy(self)
        twin.strategy = list(self.strategy)
        twin._observed = list(self._observed)
        twin._scores = list(self._scores)
        twin._settled = set(self._settled)
        return twin

    def _estimate(self, index: int, others: ScoreDistribution) -> float:
        """Return the whole objective, given the score of all attributes but `index`."""
        paid = sum(self._objective.paid(each) for each in self._observed)
        return float(self._objective.by_level(self._observed[index], others).sum()) - paid

    def _score_without(self, left_out: Sequence[int]) -> ScoreDistribution:
        rest = sorted(set(range(len(self.strategy))) - set(left_out))
        return self._add_scores(ScoreDistribution.point(self._objective.rows), rest)

    def _add_scores(self, start: ScoreDistribution, indices: Sequence[int]) -> ScoreDistribution:
        return sum_of_scores(start, (self._scores[index] for index in indices), self._precision.atoms)
