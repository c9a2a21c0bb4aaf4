"""Multistart local search for the strategy of greatest gain.

1. Sweep once from each planned start, and ascend from the best few to a local optimum.
2. Restart at random, afresh or from a perturbation of the best so far, until the budget of work is spent.
3. Let pairs of attributes exchange room under the cutoff, starting from the best.

Every strategy that it visits is allowed, but nothing says that it visits the best one: that is for the bounds to prove.
Work is counted in best responses, so that a seed always gives the same answer. All values are gains in profits.
"""

import itertools
import logging

import numpy as np

from lpgame.equilibrium.search.coordinate_ascent import ROUGH_SWEEPS, CoordinateAscent
from lpgame.equilibrium.search.objectives import Gain
from lpgame.equilibrium.search.precision import BLURRED, ROUGH
from lpgame.equilibrium.search.starts import Starts
from lpgame.model.quantities import InProfits
from lpgame.model.strategy import Strategy, fingerprint
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

# The work at an effort of 1. Each number trades time against the chance of a better optimum.
_PLANNED_ASCENTS = 3  # how many planned starts go on after their first sweep; below an effort of 1, only the best
_RESPONSES = 110  # restarts end after this many best responses ...
_RESPONSES_PER_ATTRIBUTE = 17  # ... and this many more for each active attribute
_EXCHANGE_ROUNDS = 4
_MIN_EXCHANGE_ROUNDS = 2  # at any effort, so that a second size of room can be tried

_HOPEFUL: InProfits = 0.012  # a restart that is this close to the best after one sweep is worth a full ascent
_VALUE_DIGITS = 9  # ascents whose values agree to this many decimals count as one optimum

# Perturbations. Greater ones escape more local optima, but keep less of what the strategy had found.
_MIMICRY_CHANCE = 0.5  # that an attribute which is reset mimics, and does not rest
_MAX_RESET = 3  # attributes that a partial reset takes
_NARROWEST_BLUR = 0.1  # in log-ratio
_WIDEST_BLUR = 0.8
_BLUR_NARROWING = 0.45  # the second blurred sweep is this much of the first's width, on the way to the sharp cutoff

_FIRST_ROOM = 0.1  # in log-ratio; an exchange starts with a long stride ...
_ROOM_DIVISOR = 2.5  # ... and shortens it each time that no pair gains


class MultistartSearch:
    """One run of the search. It ends early at the deadline, or once a strategy gains `target`."""

    def __init__(self, starts: Starts, deadline: Deadline, *, seed: int, target: InProfits) -> None:
        self._starts = starts
        self._deadline = deadline
        self._target = target
        self._objective = Gain(starts.game)
        self._random = np.random.default_rng(seed)
        self._ascents: list[CoordinateAscent] = []
        self._blurred_responses = 0

    def local_optima(self, known: list[Strategy], effort: float) -> list[CoordinateAscent]:
        """Return the ends of all ascents, the best first.

        The `known` strategies are added to the planned starts. An `effort` of 0 stops after those.
        """
        self._ascend_from_planned(known, effort)
        self._log_stage("planned starts")
        if len(self._starts.active) > 1 and effort > 0:
            self._restart_at_random(effort)
            self._log_stage("random restarts")
            self._exchange_room(effort)
            self._log_stage("exchanges")
        return self._ranked()

    def _ascend_from_planned(self, known: list[Strategy], effort: float) -> None:
        distinct = {(fingerprint(start.strategy), *start.order): start for start in self._starts.planned(known)}
        for start in distinct.values():
            if not self._is_finished():
                self._ascents.append(self._swept_once(start.strategy, start.order))
        count = _PLANNED_ASCENTS if effort >= 1 else 1
        for ascent in self._ranked()[:count]:
            if not self._is_finished():
                ascent.ascend(self._starts.active, sweeps=ROUGH_SWEEPS)

    def _restart_at_random(self, effort: float) -> None:
        active = self._starts.active
        budget = effort * (_RESPONSES + _RESPONSES_PER_ATTRIBUTE * len(active))
        kinds = itertools.cycle((self._fresh_start, self._blurred_best, self._fresh_start, self._partly_reset_best))
        while self._responses() < budget and not self._is_finished():
            make_start = next(kinds)
            order = self._random.permutation(active).tolist()
            ascent = self._swept_once(make_start(order), order)
            if ascent.value > self._best().value - _HOPEFUL:
                ascent.ascend(order, sweeps=ROUGH_SWEEPS)
            self._ascents.append(ascent)
            logger.debug("Start %d ended at %.6f of the profit", len(self._ascents), ascent.value)

    def _exchange_room(self, effort: float) -> None:
        ascent, room = self._best(), _FIRST_ROOM
        for _ in range(max(_MIN_EXCHANGE_ROUNDS, round(_EXCHANGE_ROUNDS * effort))):
            if self._is_finished():
                return
            improved = ascent.exchange(self._starts.active, room=room)
            if improved is None:
                room /= _ROOM_DIVISOR
            else:
                ascent = improved
                self._ascents.append(ascent)

    def _fresh_start(self, order: list[int]) -> Strategy:
        """Let a random set of attributes mimic and the others rest, and then blur."""
        mimics = [index for index in order if self._random.random() < _MIMICRY_CHANCE]
        return self._after_blurred_sweeps(self._starts.mimicking(mimics), order)

    def _blurred_best(self, order: list[int]) -> Strategy:
        """Loosen the ties of the best strategy so far."""
        return self._after_blurred_sweeps(self._best().strategy, order)

    def _partly_reset_best(self, order: list[int]) -> Strategy:
        """Take the best strategy so far, and reset the attributes that will respond last."""
        strategy = list(self._best().strategy)
        count = int(self._random.integers(1, _MAX_RESET + 1))
        for index in order[-count:]:
            if self._random.random() < _MIMICRY_CHANCE:
                strategy[index] = self._starts.mimicry[index]
            else:
                strategy[index] = self._starts.resting[index]
        return strategy

    def _after_blurred_sweeps(self, strategy: Strategy, order: list[int]) -> Strategy:
        width = np.exp(self._random.uniform(np.log(_NARROWEST_BLUR), np.log(_WIDEST_BLUR)))
        lenient_share = self._random.random()
        ascent = CoordinateAscent(self._objective, strategy, BLURRED, self._deadline)
        ascent.sweep_blurred(order, width=width, lenient_share=lenient_share)
        ascent.sweep_blurred(order, width=_BLUR_NARROWING * width, lenient_share=lenient_share)
        self._blurred_responses += ascent.responses
        return ascent.strategy

    def _swept_once(self, strategy: Strategy, order: list[int]) -> CoordinateAscent:
        return CoordinateAscent(self._objective, strategy, ROUGH, self._deadline).ascend(order, sweeps=1)

    def _responses(self) -> int:
        return self._blurred_responses + sum(ascent.responses for ascent in self._ascents)

    def _is_finished(self) -> bool:
        if not self._ascents:
            return False  # even past the deadline, there must be a strategy to return
        return self._best().value >= self._target or self._deadline.passed()

    def _best(self) -> CoordinateAscent:
        return self._ranked()[0]

    def _ranked(self) -> list[CoordinateAscent]:
        """Return the ascents from the best to the worst. Of those with equal values, only the earliest is kept."""
        distinct: dict[float, CoordinateAscent] = {}
        for ascent in self._ascents:
            distinct.setdefault(round(ascent.value, _VALUE_DIGITS), ascent)
        return [distinct[value] for value in sorted(distinct, reverse=True)]

    def _log_stage(self, stage: str) -> None:
        if logger.isEnabledFor(logging.INFO):
            logger.info("After the %s, the best gain is about %.6f of the profit", stage, self._best().value)
