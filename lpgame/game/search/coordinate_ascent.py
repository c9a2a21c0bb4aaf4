"""Block coordinate ascent, with each attribute's move as one block.

A sweep gives each attribute in turn its best response to the others:

    move[i]  <-  argmax over moves m of  objective(m, the other moves)

A move changes only if the objective does not fall, so the sweeps lead to a strategy that no single attribute can
improve. That is a local optimum, and often a poor one. At a sharp cutoff, attributes that tie lock each other in:
none can give way without losing the tie. `exchange` is the way out.

All values here are estimates, because score distributions are condensed to the search precision. Only the evaluator's
figures are ever reported.
"""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from lpgame.game.search.objectives import Objective, SearchPrecision
from lpgame.model.results import Figures
from lpgame.model.score_distribution import GOOD, PLAYERS, UNMOVED, ScoreDistribution
from lpgame.model.strategy import Move, Strategy
from lpgame.runtime.deadline import Deadline

if TYPE_CHECKING:
    from lpgame.game.search.responses import Responder, Stance

logger = logging.getLogger(__name__)

ROUGH_SWEEPS = 6  # limits the time of a rough ascent, which ends sooner once a sweep stops paying
_EXCHANGES_TRIED = 2  # the most promising ones; each costs two more best responses


class _Offer(NamedTuple):
    """An attribute's response to a shifted cutoff, and by how much the two together change the objective."""

    attribute: int
    stance: "Stance"
    change: float


class SearchContext:
    """What the ascents of one search share. `work` counts their best responses, each by its usual time."""

    def __init__(self, objective: Objective, deadline: Deadline) -> None:
        from lpgame.game.search.responses import responder_for  # slow to import, as it is compiled

        self.objective = objective
        self.deadline = deadline
        self.work = 0.0
        self.responder: Callable[[int], Responder] = cache(partial(responder_for, objective))

    def stances_of(self, strategy: Strategy) -> list["Stance"]:
        """Return the stances of any strategy, under this objective."""
        from lpgame.game.search.responses import Stance  # slow to import, as it is compiled

        return [Stance.of(self.objective, index, move) for index, move in enumerate(strategy)]

    def ascent(self, strategy: Strategy, precision: SearchPrecision) -> "CoordinateAscent":
        """Return an ascent that starts from this strategy."""
        return CoordinateAscent(self, self.stances_of(strategy), precision)


class CoordinateAscent:
    """A strategy under improvement, with an estimate of its value."""

    def __init__(self, context: SearchContext, stances: Sequence["Stance"], precision: SearchPrecision) -> None:
        self._context = context
        self._precision = precision
        self.stances = list(stances)
        self._settled: set[int] = set()  # attributes with no better response to the others as they stand
        self._value: float | None = None
        self._figures: Figures | None = None

    def restarted(self, stances: Sequence["Stance"]) -> Self:
        """Return a new ascent from these stances. That is much quicker than to make one from a strategy."""
        return type(self)(self._context, stances, self._precision)

    @property
    def strategy(self) -> list[Move]:
        """The present strategy."""
        return [stance.make_move() for stance in self.stances]

    @property
    def value(self) -> float:
        """The estimate of the objective at the present strategy."""
        if self._value is None:
            self._value = self._estimate(0, self._score_without([0]))
        return self._value

    @property
    def figures(self) -> Figures:
        """The estimates of the defender's figures at the present strategy."""
        if self._figures is None:
            game = self._context.objective.game
            scores = self._sum(ScoreDistribution.point(rows=4), (stance.scores_of_all for stance in self.stances))
            passing = scores.below(np.array(game.log_cutoff))
            miss_rate = game.strategic_share * passing[PLAYERS] + (1 - game.strategic_share) * passing[UNMOVED]
            self._figures = Figures.of_rates(game, miss_rate=miss_rate, false_alarm_rate=1 - passing[GOOD])
        return self._figures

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

    def respond_shifted(self, index: int, shift: float) -> None:
        """Let one attribute respond as if the others' score were higher by `shift`. The true value may fall."""
        offer = self._offer(index, self._score_without([index]), shift)
        if offer is not None:
            self._take(index, offer.stance)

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
            trial = self.restarted(self.stances)
            trial._take(giver.attribute, giver.stance)
            trial._take(taker.attribute, taker.stance)
            trial.ascend([giver.attribute, taker.attribute], sweeps=1)
            if trial.value > best.value + self._precision.tolerance:
                best = trial
        return None if best is self else best

    def _offer(self, index: int, others: ScoreDistribution, shift: float) -> _Offer | None:
        """Return the attribute's response if the others' score rose by `shift`, or None if it would keep its move."""
        shifted = ScoreDistribution(others.values + shift, others.weights)
        stance = self._better_stance(index, shifted)
        if stance is None:
            return None
        responder = self._context.responder(index)
        change = responder.value(stance, shifted) - responder.value(self.stances[index], others)
        return _Offer(index, stance, change)

    def _sweep(self, order: Sequence[int], outside: ScoreDistribution) -> None:
        """Let each attribute in `order` respond once. `outside` is the score of those that are not in it."""
        latest = None
        for index, others in self._each_with_others(order, outside):
            stance = self._better_stance(index, others)
            if stance is not None:
                self._take(index, stance)
            self._settled.add(index)
            latest = index, others
        if latest is not None:
            self._value = self._estimate(*latest)

    def _each_with_others(
        self, order: Sequence[int], outside: ScoreDistribution
    ) -> Iterator[tuple[int, ScoreDistribution]]:
        """Yield each unsettled attribute with the score of all the others, as they stand when its turn comes.

        Each half of `order` shares the sum of the other half. So d attributes need d log d sums, and not d * d.
        """
        if self._settled.issuperset(order) or self._context.deadline.passed():
            return
        if len(order) == 1:
            yield order[0], outside
            return
        middle = len(order) // 2
        first, second = order[:middle], order[middle:]
        for responding, waiting in ((first, second), (second, first)):
            if not self._settled.issuperset(responding) and not self._context.deadline.passed():
                yield from self._each_with_others(responding, self._add_scores(outside, waiting))

    def _better_stance(self, index: int, others: ScoreDistribution) -> "Stance | None":
        responder = self._context.responder(index)
        self._context.work += responder.work
        return responder.better(self.stances[index], others, self._precision, self._context.deadline)

    def _take(self, index: int, stance: "Stance") -> None:
        self.stances[index] = stance
        self._settled.clear()
        self._value = self._figures = None

    def _estimate(self, index: int, others: ScoreDistribution) -> float:
        """Return the whole objective, given the score of all attributes but `index`."""
        own = self.stances[index]
        paid_by_others = sum(stance.paid for stance in self.stances) - own.paid
        return self._context.responder(index).value(own, others) - paid_by_others

    def _score_without(self, left_out: Sequence[int]) -> ScoreDistribution:
        rest = sorted(set(range(len(self.stances))) - set(left_out))
        return self._add_scores(ScoreDistribution.point(self._context.objective.rows), rest)

    def _add_scores(self, start: ScoreDistribution, indices: Sequence[int]) -> ScoreDistribution:
        return self._sum(start, (self.stances[index].scores for index in indices))

    def _sum(self, start: ScoreDistribution, terms: Iterable[ScoreDistribution]) -> ScoreDistribution:
        from lpgame.game.search.sums import quick_sum  # slow to import, as it is compiled

        return quick_sum(start, terms, self._precision.atoms)
