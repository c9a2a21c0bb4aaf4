"""Improves a strategy by letting each attribute respond to the others in turn."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np

from lpgame.equilibrium.search.objectives import Objective
from lpgame.equilibrium.search.responses import SearchPrecision, better_move
from lpgame.model.score_distribution import ScoreDistribution, total
from lpgame.model.strategy import Move, Strategy, observed_shares
from lpgame.runtime.deadline import Deadline

_TRADES = 2


class Position:
    """A strategy under improvement, with an estimate of its value."""

    def __init__(self, objective: Objective, strategy: Strategy, care: SearchPrecision, deadline: Deadline) -> None:
        self.objective, self.care, self._deadline = objective, care, deadline
        self.strategy = list(strategy)
        self.displays = [observed_shares(objective.game, index, move) for index, move in enumerate(strategy)]
        self.work = 0  # best responses so far
        self._spectra = [ScoreDistribution.of_observed(each, objective.rows) for each in self.displays]
        self._settled: set[int] = set()  # attributes with no better response to the others as they stand
        self._value: float | None = None

    @property
    def value(self) -> float:
        if self._value is None:
            self._value = self._estimate(0, self.others(0))
        return self._value

    def others(self, *indices: int) -> ScoreDistribution:
        """The sum of all attributes but these."""
        rest = sorted(set(range(len(self.strategy))) - set(indices))
        return self._sum(ScoreDistribution.point(self.objective.rows), rest)

    def climb(self, order: Sequence[int], sweeps: int) -> "Position":
        """Sweep the attributes in `order` until that stops paying. The rest keep their moves."""
        outside, reached = self.others(*order), -np.inf
        for _ in range(sweeps):
            self._sweep(order, outside)
            if self.value < reached + 2 * self.care.tolerance:
                break
            reached = self.value
        return self

    def drift(self, order: Sequence[int], width: float, lean: float) -> "Position":
        """Sweep once against a cutoff that is blurred over `width`, a share `lean` of it being more lenient.

        At a sharp cutoff, attributes that tie lock each other in: none can give way without losing the tie.
        """
        self._settled.clear()
        self._sweep(order, self.others(*order).blurred(width, lean))
        self._settled.clear()
        self._value = None
        return self

    def trade(self, order: Sequence[int], room: float) -> "Position":
        """Let one attribute give up `room` in log-ratio to another, if any pair gains by that."""
        offers: dict[float, list[tuple[float, int, Move]]] = {room: [], -room: []}
        self._settled.clear()
        for index, others in self._each_with_others(order, self.others(*order)):
            before = self.objective.value(self.displays[index], others)
            for shift, made in offers.items():
                shifted = ScoreDistribution(others.values + shift, others.weights)
                if (move := self._better_move(index, shifted)) is not None:
                    after = self.objective.value(observed_shares(self.objective.game, index, move), shifted)
                    made.append((float(after - before), index, move))
        pairs = [(giver, taker) for giver in offers[room] for taker in offers[-room] if giver[1] != taker[1]]
        best = self
        for pair in sorted(pairs, key=lambda pair: -pair[0][0] - pair[1][0])[:_TRADES]:
            traded = copy.copy(self)
            traded.strategy, traded.displays, traded._spectra = (
                [*self.strategy],
                [*self.displays],
                [*self._spectra],
            )
            for _, index, move in pair:
                traded._set_move(index, move)
            if traded.climb([index for _, index, _ in pair], 1).value > best.value + self.care.tolerance:
                best = traded
        return best

    def _sweep(self, order: Sequence[int], outside: ScoreDistribution) -> None:
        for index, others in self._each_with_others(order, outside):
            if (move := self._better_move(index, others)) is not None:
                self._set_move(index, move)
            self._settled.add(index)
            self._value = self._estimate(index, others)

    def _each_with_others(
        self, order: Sequence[int], outside: ScoreDistribution
    ) -> Iterator[tuple[int, ScoreDistribution]]:
        """Halving shares partial sums, so that d attributes need d log d of them and not d * d."""
        if self._settled.issuperset(order) or self._deadline.passed():
            return
        if len(order) == 1:
            yield order[0], outside
            return
        first, second = order[: len(order) // 2], order[len(order) // 2 :]
        for active, waiting in ((first, second), (second, first)):
            if not self._settled.issuperset(active):
                yield from self._each_with_others(active, self._sum(outside, waiting))

    def _better_move(self, index: int, others: ScoreDistribution) -> Move | None:
        self.work += 1
        return better_move(self.objective, index, others, self.strategy[index], self.displays[index], self.care)

    def _set_move(self, index: int, move: Move) -> None:
        self.strategy[index] = move
        self.displays[index] = observed_shares(self.objective.game, index, move)
        self._spectra[index] = ScoreDistribution.of_observed(self.displays[index], self.objective.rows)
        self._settled, self._value = set(), None

    def _estimate(self, index: int, others: ScoreDistribution) -> float:
        paid = sum(self.objective.paid(each) for each in self.displays)
        return float(self.objective.by_level(self.displays[index], others).sum()) - paid

    def _sum(self, start: ScoreDistribution, indices: Sequence[int]) -> ScoreDistribution:
        return total(start, (self._spectra[index] for index in indices), self.care.atoms)
