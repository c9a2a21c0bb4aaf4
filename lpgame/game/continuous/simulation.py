"""What simulated games share: the stakes, the profit of a moved object, and annealing on an estimated gain."""

import logging
import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lpgame.game.annealing.cooling import Schedule, nearby_parameter, walk
from lpgame.game.continuous.transforms import Transform
from lpgame.model.errors import LpgameError, check_array, check_number
from lpgame.model.quantities import Booleans, Floats, InProfits, Money, frozen
from lpgame.model.read_only import ReadOnly
from lpgame.model.results import Figures
from lpgame.model.stakes import Stakes

_log = logging.getLogger(__name__)

_RANDOM_STARTS = 8  # annealing starts from the best of these and staying put; each costs a simulation
_ANNEALING_STEPS = 25  # a short default schedule, as each proposal costs a simulation


@dataclass(frozen=True)
class Estimate(Figures):
    """The figures of a simulated game at one T for each attribute.

    Attributes
    ----------
    expected_cost : float
        The mean cost of the classifier's mistakes, for each object that it judges.
    error : float
        The share of all objects that it gets wrong.
    miss_rate : float
        The share of the bad objects that pass.
    false_alarm_rate : float
        The share of the good objects that are blocked.
    parameters : tuple of float
        T for each attribute.
    gain : float
        What a bad object earns on average, net of its penalties.
    standard_error : float
        The standard error of `gain`.
    """

    parameters: tuple[float, ...]
    gain: Money
    standard_error: Money


@dataclass(frozen=True, eq=False)
class SimulatedGame(ABC, ReadOnly):
    """Continuous attributes, each with a penalty per unit moved and a family (or one family for all).

    A penalty comes off its attribute's equal part of the profit (Eq. 6.7) or, with `shared_profit`, off the
    whole of it (Eq. 6.8), down to 0.
    """

    _: KW_ONLY
    penalties: Sequence[Money]
    moves: Transform | Sequence[Transform]
    profit: Money = 1.0
    bad_share: float = Stakes.bad_share
    miss_cost: Money = Stakes.miss_cost
    false_alarm_cost: Money = Stakes.false_alarm_cost
    shared_profit: bool = False

    def __post_init__(self) -> None:
        penalties = check_array("penalties", self.penalties).tolist()
        vars(self)["penalties"] = tuple(check_number("A penalty", each) for each in penalties)
        if isinstance(self.moves, Sequence):
            vars(self)["moves"] = tuple(self.moves)
        check_number("profit", self.profit, "(0, inf)")  # stricter than the stakes, as the searches divide by it
        _ = self.stakes  # fails now if they are out of range
        if len(self.families) != len(penalties) or not all(isinstance(each, Transform) for each in self.families):
            raise LpgameError(
                f"Give one family, such as scaling(0.1, 10), or one for each of {len(penalties)} penalties."
            )

    @cached_property
    def stakes(self) -> Stakes:
        """The profit, the bad share and the costs of mistakes, with the decision rule that follows from them."""
        return Stakes(
            self.profit, self.bad_share, miss_cost=self.miss_cost, false_alarm_cost=self.false_alarm_cost, pay="on_pass"
        )

    @cached_property
    def families(self) -> tuple[Transform, ...]:
        """The family of moves of each attribute."""
        if isinstance(self.moves, Sequence):
            return tuple(self.moves)
        return (self.moves,) * len(self.penalties)

    @cached_property
    def ranges(self) -> Floats:
        """The least and the greatest T of each attribute, as two rows."""
        return frozen(np.array([[each.low for each in self.families], [each.high for each in self.families]]))

    @property
    def threshold(self) -> float:
        """The greatest likelihood ratio, bad to good, that passes."""
        return self.stakes.threshold

    @abstractmethod
    def evaluate(self, parameters: ArrayLike | None = None) -> Estimate:
        """The figures at these T; by default nobody moves."""

    @abstractmethod
    def _sampled_gain(self, random: np.random.Generator) -> Callable[[Floats], float]:
        """The Monte Carlo gain of Algorithm 3.1 as a function of T, for annealing to maximise."""

    def anneal(self, seed: int = 0, *, schedule: Schedule | None = None, hill_climb: bool = False) -> Estimate:
        """Search for the best T by annealing on a Monte Carlo gain, which is the paper's general route.

        The best T is then scored afresh by `evaluate`, so that a lucky draw cannot flatter it.

        Parameters
        ----------
        seed : int, default 0
            Fixes the random draws.
        schedule : Schedule, optional
            The cooling schedule. The default is `Schedule(steps=25)`.
        hill_climb : bool, default False
            Whether to accept only proposals that gain more.

        Returns
        -------
        Estimate
            `parameters`, `gain` with its `standard_error`, and the defender's figures.
        """
        path = self.annealing_path(seed, schedule, hill_climb)
        last = deque(path, maxlen=1).pop()
        estimate = self.evaluate(last)
        _log.info("Annealing ended at T = %s, with a gain of %.6g", estimate.parameters, estimate.gain)
        return estimate

    def annealing_path(
        self, seed: int = 0, schedule: Schedule | None = None, hill_climb: bool = False
    ) -> Iterator[Floats]:
        """Anneal as `anneal` does, one proposal at a time.

        Parameters
        ----------
        seed : int, default 0
            Fixes the random draws.
        schedule : Schedule, optional
            The cooling schedule. The default is `Schedule(steps=25)`.
        hill_climb : bool, default False
            Whether to accept only proposals that gain more.

        Yields
        ------
        ndarray
            The best T so far: at the start, and after each proposal.
        """
        random = np.random.default_rng(seed)
        sampled_gain = self._sampled_gain(random)

        def gain(parameters: Floats) -> InProfits:
            return sampled_gain(parameters) / self.profit

        def neighbour(parameters: Floats, reach: float) -> Floats:
            pairs = zip(parameters, self.families, strict=True)
            return np.array([nearby_parameter(value, each.low, each.high, reach, random) for value, each in pairs])

        low, high = self.ranges
        resting = self._checked_parameters(None).clip(low, high)
        random_starts = random.uniform(low, high, (_RANDOM_STARTS, len(self.families)))
        start = max([resting, *random_starts], key=gain)
        _log.info("Annealing starts at T = %s", start)
        steps = walk(start, gain, neighbour, schedule or Schedule(steps=_ANNEALING_STEPS), random, hill_climb)
        return (best for best, _ in steps)

    def _checked_parameters(self, parameters: ArrayLike | None) -> Floats:
        """A user's T for each attribute as an array. None stands for staying put."""
        if parameters is None:
            parameters = [family.stay for family in self.families]
        values = check_array("parameters", parameters)
        if len(values) != len(self.families) or not np.isfinite(values).all():
            raise LpgameError(f"Give one finite T for each of the {len(self.families)} attributes.")
        return values

    def _earnings(self, distances: Floats) -> Floats:
        """What objects earn on passing, from how far they moved in each attribute (the first axis)."""
        along_first_axis = (-1,) + (1,) * (distances.ndim - 1)
        charges = np.reshape(self.penalties, along_first_axis) * distances
        if self.shared_profit:
            return np.asarray(np.maximum(self.profit - charges.sum(axis=0), 0.0))
        part = self.profit / len(distances)
        return np.asarray(np.maximum(part - charges, 0.0).sum(axis=0))

    def _estimate(self, parameters: Floats, earnings: Floats, missed: Booleans, false_alarm_rate: float) -> Estimate:
        """Sum up a simulation, from what each bad object would earn on passing and whether it passed."""
        earned = earnings * missed
        figures = Figures.of_rates(self.stakes, miss_rate=float(missed.mean()), false_alarm_rate=false_alarm_rate)
        return Estimate(
            **vars(figures),
            parameters=tuple(parameters.tolist()),
            gain=float(earned.mean()),
            standard_error=float(earned.std() / math.sqrt(len(earned))),
        )
