"""Multistart local search for the strategy of greatest gain.

1. Sweep once from each planned start, and ascend from the best few to a local optimum.
2. Let pairs of attributes exchange room under the cutoff, starting from the best.
3. Walk from the best few optima, by iterated local search: perturb, ascend, and go on from there unless that lost much.
   Each walk ends with exchanges from its best.

Every strategy that it visits is allowed, but nothing says that it visits the best one: that is for the bounds to prove.
Work is counted in best responses, so that a seed always gives the same answer. All values are gains in profits.
"""

import itertools
import logging
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from lpgame.game.search.coordinate_ascent import ROUGH_SWEEPS, CoordinateAscent, SearchContext
from lpgame.game.search.objectives import ROUGH, Gain
from lpgame.game.search.starts import Starts
from lpgame.model.quantities import InProfits
from lpgame.model.strategy import Strategy, fingerprint
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

Perturbation: TypeAlias = Callable[[CoordinateAscent, list[int]], CoordinateAscent]

_MIMICRY_CHANCE = 0.5  # that an attribute which is reset mimics, and does not rest
_MAX_RESET = 3  # attributes that a partial reset takes
_SHIFTS = (0.03, 0.5)  # in log-ratio; sizes are drawn from this range, evenly on a logarithmic scale

# The work at an effort of 1. Each number trades time against the chance of a better optimum.
_PLANNED_ASCENTS = 3  # how many planned starts go on after their first sweep; below an effort of 1, only the best
_WORK_PER_ATTRIBUTE = 540  # the walks end after this many quick best responses for each active attribute ...
_FULLY_PAID_ATTRIBUTES = 7  # ... up to so many. Each response takes longer among more, ...
_WORK_PER_FURTHER_ATTRIBUTE = 40  # ... so that further ones add only this
_WALKS = ((3, 0.55), (1, 0.45))  # for each round: from how many of the best optima it walks, and its share of the work
_EXCHANGE_ROUNDS = 4
_MIN_EXCHANGE_ROUNDS = 2  # at any effort, so that a second size of room can be tried

_HOPEFUL: InProfits = 0.012  # a restart that is this close to its rival after one sweep is worth a full ascent
_TEMPERATURE: InProfits = 0.002  # a walk goes on from an optimum that is this much worse with a chance of 1 / e
_VALUE_DIGITS = 9  # ascents whose values agree to this many decimals count as one optimum

_FIRST_ROOM = 0.1  # in log-ratio; an exchange starts with a long stride ...
_ROOM_DIVISOR = 2.5  # ... and shortens it each time that no pair gains


class Perturbations:
    """Random changes that take a strategy out of its local optimum, for an ascent to start from.

    Greater ones escape more optima, but keep less of what the strategy had found. Each takes the `order` in which the
    attributes will respond afterwards, and changes those that come last, so that the others adapt before they can go
    back. Each returns a new ascent, and leaves the given one as it is.
    """

    def __init__(self, starts: Starts, context: SearchContext, random: np.random.Generator) -> None:
        self._random = random
        self._resting = context.stances_of(starts.resting)
        self._mimicry = context.stances_of(starts.mimicry)

    def partly_reset(self, ascent: CoordinateAscent, order: list[int]) -> CoordinateAscent:
        """Let each of a few attributes either mimic or rest."""
        stances = list(ascent.stances)
        for index in order[-self._random.integers(1, _MAX_RESET + 1) :]:
            mimics = self._random.random() < _MIMICRY_CHANCE
            stances[index] = self._mimicry[index] if mimics else self._resting[index]
        return ascent.restarted(stances)

    def shifted(self, ascent: CoordinateAscent, order: list[int]) -> CoordinateAscent:
        """Let one attribute respond to a stricter or a more lenient cutoff than the true one."""
        shift = np.exp(self._random.uniform(*np.log(_SHIFTS))) * self._random.choice([-1, 1])
        moved = ascent.restarted(ascent.stances)
        moved.respond_shifted(order[-1], shift)
        return moved


def _budget(attributes: int, effort: float) -> float:
    """Return the work for the walks. An effort below 1 is for solving many games in haste, so it is squared."""
    fully_paid = min(attributes, _FULLY_PAID_ATTRIBUTES)
    work = _WORK_PER_ATTRIBUTE * fully_paid + _WORK_PER_FURTHER_ATTRIBUTE * (attributes - fully_paid)
    return work * effort * min(effort, 1.0)


def _shown_shares(ascent: CoordinateAscent) -> bytes:
    """Return a key that is equal for ascents that show the same shares."""
    return fingerprint([np.concatenate([stance.shown for stance in ascent.stances])])


class MultistartSearch:
    """One run of the search. It ends early at the deadline, or once a strategy gains `target`."""

    def __init__(self, starts: Starts, deadline: Deadline, *, seed: int, target: InProfits) -> None:
        self._starts = starts
        self._deadline = deadline
        self._target = target
        self._random = np.random.default_rng(seed)
        self._context = SearchContext(Gain(starts.game), deadline)
        self._ascents: list[CoordinateAscent] = []
        self._exchanged: set[CoordinateAscent] = set()  # the ends of exchanges, which need no more of them
        self._best = self._context.ascent(starts.resting, ROUGH)

    def local_optima(self, known: Strategy, effort: float) -> list[CoordinateAscent]:
        """Return the ends of all ascents, the best first. Those that only tie with an earlier one come last.

        The `known` strategy is added to the planned starts. An `effort` of 0 stops after those.
        """
        self._ascend_from_planned(known, effort)
        self._log_stage("planned starts")
        if len(self._starts.active) > 1 and effort > 0:
            self._exchange_room(self._best, effort)
            self._log_stage("exchanges")
            self._search_at_random(effort)
            self._log_stage("random restarts")
        distinct = {_shown_shares(ascent): ascent for ascent in self._ascents}
        ranked = self._ranked()
        for ascent in ranked:
            distinct.pop(_shown_shares(ascent), None)
        return [*ranked, *distinct.values()]

    def _ascend_from_planned(self, known: Strategy, effort: float) -> None:
        tried = set()
        for strategy, order in [(known, self._starts.active), *self._starts.planned]:
            if self._is_finished():
                break
            ascent = self._context.ascent(strategy, ROUGH)
            if (key := (_shown_shares(ascent), *order)) not in tried:
                tried.add(key)
                self._keep(ascent.ascend(order, sweeps=1))
        count = _PLANNED_ASCENTS if effort >= 1 else 1
        for ascent in self._ranked()[:count]:
            if not self._is_finished():
                ascent.ascend(self._starts.active, sweeps=ROUGH_SWEEPS)
                self._best = self._ranked()[0]

    def _search_at_random(self, effort: float) -> None:
        if self._is_finished():
            return
        perturbations = Perturbations(self._starts, self._context, self._random)
        work = _budget(len(self._starts.active), effort)
        limit = 0.0
        for count, share in _WALKS:
            leaders = self._ranked()[:count]
            for leader in leaders:
                limit += share * work / len(leaders)
                if self._context.work < limit:
                    self._exchange_room(self._walk(leader, perturbations, limit), effort)
        self._exchange_room(self._best, effort)

    def _walk(self, present: CoordinateAscent, perturbations: Perturbations, limit: float) -> CoordinateAscent:
        """Go from optimum to optimum until the work of the whole search reaches `limit`, and return the best."""
        best = present
        kinds = itertools.cycle((perturbations.partly_reset, perturbations.shifted))
        while self._context.work < limit and not self._is_finished():
            reached = self._ascend_after(next(kinds), present)
            if self._random.random() < math.exp(min(0.0, reached.value - present.value) / _TEMPERATURE):
                present = reached
            if reached.value > best.value:
                best = reached
        return best

    def _ascend_after(self, perturb: Perturbation, present: CoordinateAscent) -> CoordinateAscent:
        """Perturb a strategy, and ascend in a random order. An ascent that falls far behind is given up."""
        order = self._random.permutation(self._starts.active).tolist()
        ascent = perturb(present, order).ascend(order, sweeps=1)
        if ascent.value > present.value - _HOPEFUL:
            ascent.ascend(order, sweeps=ROUGH_SWEEPS)
        self._keep(ascent)
        logger.debug("Start %d ended at %.6f of the profit", len(self._ascents), ascent.value)
        return ascent

    def _exchange_room(self, ascent: CoordinateAscent, effort: float) -> None:
        if ascent in self._exchanged:
            return
        room = _FIRST_ROOM
        for _ in range(max(_MIN_EXCHANGE_ROUNDS, round(_EXCHANGE_ROUNDS * min(effort, 1.0)))):
            if self._is_finished():
                return
            improved = ascent.exchange(self._starts.active, room=room)
            if improved is None:
                room /= _ROOM_DIVISOR
            else:
                ascent = improved
                self._keep(ascent)
        self._exchanged.add(ascent)

    def _keep(self, ascent: CoordinateAscent) -> None:
        if not self._ascents or ascent.value > self._best.value:
            self._best = ascent
        self._ascents.append(ascent)

    def _is_finished(self) -> bool:
        if not self._ascents:
            return False  # even past the deadline, there must be a strategy to return
        return self._best.value >= self._target or self._deadline.passed()

    def _ranked(self) -> list[CoordinateAscent]:
        """Return the ascents from the best to the worst. Of those with equal values, only the earliest is kept."""
        distinct: dict[float, CoordinateAscent] = {}
        for ascent in self._ascents:
            distinct.setdefault(round(ascent.value, _VALUE_DIGITS), ascent)
        return [distinct[value] for value in sorted(distinct, reverse=True)]

    def _log_stage(self, stage: str) -> None:
        if logger.isEnabledFor(logging.INFO):
            logger.info("After the %s, the best gain is about %.6f of the profit", stage, self._best.value)
