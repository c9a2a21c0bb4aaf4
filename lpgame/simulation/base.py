"""What simulated games share: the stakes, the profit of a moved object, and annealing on an estimated gain."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lpgame.adapters.transforms import Transform
from lpgame.equilibrium.annealing.cooling import Schedule, nearby_parameter, walk
from lpgame.model.errors import LpgameError, check_array, check_number
from lpgame.model.quantities import Booleans, Floats, frozen
from lpgame.model.read_only import ReadOnly


@dataclass(frozen=True)
class Estimate:
    """The figures at one T for each attribute. `standard_error` is that of the gain."""

    parameters: tuple[float, ...]
    gain: float
    standard_error: float
    error: float
    expected_cost: float
    miss_rate: float
    false_alarm_rate: float


@dataclass(frozen=True, eq=False)
class SimulatedGame(ABC, ReadOnly):
    """Continuous attributes, each with a penalty per unit moved and a family (or one family for all).

    A penalty comes off its attribute's equal part of the profit (Eq. 6.7) or, with `shared_profit`, off the
    whole of it (Eq. 6.8), down to 0.
    """

    _: KW_ONLY
    penalties: Sequence[float]
    moves: Transform | Sequence[Transform]
    profit: float = 1.0
    bad_share: float = 0.5
    miss_cost: float = 1.0
    false_alarm_cost: float = 1.0
    shared_profit: bool = False

    def __post_init__(self) -> None:
        penalties = check_array("penalties", self.penalties).tolist()
        vars(self)["penalties"] = tuple(check_number("A penalty", each) for each in penalties)
        if isinstance(self.moves, Sequence):
            vars(self)["moves"] = tuple(self.moves)
        check_number("bad_share", self.bad_share, "(0, 1)")
        for name in ("profit", "miss_cost", "false_alarm_cost"):
            check_number(name, getattr(self, name), "(0, inf)")
        if len(self.families) != len(penalties) or not all(isinstance(each, Transform) for each in self.families):
            raise LpgameError(
                f"Give one family, such as scaling(0.1, 10), or one for each of {len(penalties)} penalties."
            )

    @cached_property
    def families(self) -> tuple[Transform, ...]:
        return tuple(self.moves) if isinstance(self.moves, Sequence) else (self.moves,) * len(self.penalties)

    @cached_property
    def ranges(self) -> Floats:
        """The least and the greatest T of each attribute, as two rows."""
        return frozen(np.array([[each.low for each in self.families], [each.high for each in self.families]]))

    @property
    def threshold(self) -> float:
        return self.false_alarm_cost * (1 - self.bad_share) / (self.miss_cost * self.bad_share)

    @abstractmethod
    def evaluate(self, parameters: ArrayLike | None = None) -> Estimate:
        """The figures at these T; by default nobody moves."""

    @abstractmethod
    def _sampled_gain(self, random: np.random.Generator) -> Callable[[Floats], float]:
        """Algorithm 3.1, as the annealer is to use it."""

    def anneal(self, seed: int = 0, *, schedule: Schedule | None = None, hill_climb: bool = False) -> Estimate:
        """The paper's general route: annealing on a Monte Carlo gain. The best T is then scored afresh."""
        return self.evaluate(deque(self.annealing_path(seed, schedule, hill_climb), maxlen=1)[0])

    def annealing_path(
        self, seed: int = 0, schedule: Schedule | None = None, hill_climb: bool = False
    ) -> Iterator[Floats]:
        """The best T so far, after each proposal."""
        random = np.random.default_rng(seed)
        sampled = self._sampled_gain(random)

        def gain(parameters: Floats) -> float:
            return sampled(parameters) / self.profit

        def neighbour(parameters: Floats, reach: float) -> Floats:
            pairs = zip(parameters, self.families, strict=True)
            return np.array([nearby_parameter(value, each.low, each.high, reach, random) for value, each in pairs])

        low, high = self.ranges
        starts = [
            self._checked(None).clip(low, high),
            *random.uniform(low, high, (8, len(self.families))),
        ]
        steps = walk(max(starts, key=gain), gain, neighbour, schedule or Schedule(steps=25), random, hill_climb)
        return (best for best, _ in steps)

    def _checked(self, parameters: ArrayLike | None) -> Floats:
        values = check_array("parameters", [each.stay for each in self.families] if parameters is None else parameters)
        if len(values) != len(self.families) or not np.isfinite(values).all():
            raise LpgameError(f"Give one finite T for each of the {len(self.families)} attributes.")
        return values

    def _earnings(self, distances: Floats) -> Floats:
        """What objects earn on passing, from how far they moved in each attribute (the first axis)."""
        penalties = np.reshape(self.penalties, (-1,) + (1,) * (distances.ndim - 1)) * distances
        if self.shared_profit:
            return np.asarray(np.maximum(self.profit - penalties.sum(axis=0), 0.0))
        return np.asarray(np.maximum(self.profit / len(distances) - penalties, 0.0).sum(axis=0))

    def _estimate(self, parameters: Floats, earnings: Floats, missed: Booleans, false_alarm_rate: float) -> Estimate:
        earned, miss_rate = earnings * missed, float(missed.mean())
        misses, false_alarms = self.bad_share * miss_rate, (1 - self.bad_share) * false_alarm_rate
        return Estimate(
            tuple(parameters.tolist()),
            gain=float(earned.mean()),
            standard_error=float(earned.std() / math.sqrt(len(earned))),
            error=misses + false_alarms,
            expected_cost=self.miss_cost * misses + self.false_alarm_cost * false_alarms,
            miss_rate=miss_rate,
            false_alarm_rate=false_alarm_rate,
        )
