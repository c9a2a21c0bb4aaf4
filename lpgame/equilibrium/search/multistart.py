"""The joint search: climb from planned starts, then from random ones, then along the best one's ridge."""

import itertools

import numpy as np

from lpgame.equilibrium.search.coordinate_ascent import Position
from lpgame.equilibrium.search.objectives import Gain
from lpgame.equilibrium.search.responses import BLURRED, ROUGH, SearchPrecision
from lpgame.equilibrium.search.starts import Starts
from lpgame.model.strategy import Move, Strategy, fingerprint
from lpgame.runtime.deadline import Deadline

_SWEEPS = 6
_HOPEFUL = 0.012  # a start that is this close to the best after one sweep is climbed to the end
_WORK, _WORK_PER_ATTRIBUTE = 110, 17  # in best responses, at an effort of 1


class Search:
    def __init__(self, starts: Starts, deadline: Deadline, seed: int, target: float) -> None:
        """The search ends early at a value of `target`."""
        self._starts, self._deadline, self._target = starts, deadline, target
        self._objective, self._random = Gain(starts.game), np.random.default_rng(seed)
        self._found: list[Position] = []
        self._drifted = 0

    def local_optima(self, known: list[Strategy], effort: float) -> list[Position]:
        """Where the climbs ended, the best first. They start from the `known` strategies, among others."""
        active = self._starts.active
        planned = {(fingerprint(start), *order): (start, order) for start, order in self._starts.planned(known)}
        for start, order in planned.values():
            if not self._finished():
                self._found.append(self._position(start, ROUGH).climb(order, 1))
        for position in self._ranked()[: 3 if effort >= 1 else 1]:
            position.climb(active, 0 if self._finished() else _SWEEPS)
        if len(active) == 1 or not effort:
            return self._ranked()
        for restart in itertools.cycle((self._afresh, self._loosened, self._afresh, self._partly_reset)):
            work = self._drifted + sum(position.work for position in self._found)
            if work >= effort * (_WORK + _WORK_PER_ATTRIBUTE * len(active)) or self._finished():
                break
            order = self._random.permutation(active).tolist()
            best, position = self._ranked()[0], self._position(restart(order), ROUGH).climb(order, 1)
            self._found.append(position.climb(order, _SWEEPS if position.value > best.value - _HOPEFUL else 0))
        self._follow_ridge(self._ranked()[0], max(2, round(4 * effort)))
        return self._ranked()

    def _afresh(self, order: list[int]) -> Strategy:
        return self._drift(self._starts.mimicking([index for index in order if self._random.random() < 0.5]), order)

    def _loosened(self, order: list[int]) -> Strategy:
        return self._drift(self._ranked()[0].strategy, order)

    def _partly_reset(self, order: list[int]) -> Strategy:
        strategy: list[Move] = list(self._ranked()[0].strategy)
        for index in order[-int(self._random.integers(1, 4)) :]:
            strategy[index] = (self._starts.mimicry if self._random.random() < 0.5 else self._starts.resting)[index]
        return strategy

    def _drift(self, strategy: Strategy, order: list[int]) -> Strategy:
        width, lean = np.exp(self._random.uniform(np.log(0.1), np.log(0.8))), self._random.random()
        position = self._position(strategy, BLURRED).drift(order, width, lean).drift(order, 0.45 * width, lean)
        self._drifted += position.work
        return position.strategy

    def _follow_ridge(self, position: Position, rounds: int) -> None:
        room = 0.1
        for _ in range(rounds):
            if self._finished():
                return
            traded = position.trade(self._starts.active, room)
            if traded is position:
                room /= 2.5
            else:
                self._found.append(position := traded)

    def _position(self, strategy: Strategy, care: SearchPrecision) -> Position:
        return Position(self._objective, strategy, care, self._deadline)

    def _finished(self) -> bool:
        return bool(self._found) and (self._ranked()[0].value >= self._target or self._deadline.passed())

    def _ranked(self) -> list[Position]:
        """By value, without repeats. Of equal values the earlier stays."""
        distinct: dict[float, Position] = {}
        for position in self._found:
            distinct.setdefault(round(position.value, 9), position)
        return [distinct[value] for value in sorted(distinct, reverse=True)]
