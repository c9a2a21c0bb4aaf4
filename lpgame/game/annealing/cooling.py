"""Simulated annealing (the paper's Algorithm 3.2) and stochastic hill climbing (section 10), on any gain.

Annealing follows the Metropolis rule: a proposal that gains is accepted, and one that loses is accepted with the chance
exp(-loss / temperature). So a hot walk can leave a local optimum, and a cold one settles.
Hill climbing accepts no loss.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lpgame.model.errors import LpgameError, check_number, check_whole_number
from lpgame.model.quantities import InProfits

State = TypeVar("State")

_DEVIATIONS_PER_RANGE = 5  # at full reach, a few steps cross a parameter's range, and most stay inside it


@dataclass(frozen=True)
class Schedule:
    """A geometric cooling schedule for simulated annealing.

    Temperatures are shares of the profit. At a temperature of 0.05, a proposal that loses 5% of the profit is accepted
    with the chance 1 / e.

    Parameters
    ----------
    hottest : float, default 0.05
        The first temperature.
    coldest : float, default 1e-4
        The walk ends when the temperature falls below this.
    cooling : float, default 0.8
        The factor from one temperature to the next, between 0 and 1.
    steps : int, default 200
        The number of proposals at each temperature.

    Raises
    ------
    LpgameError
        If a number is out of its range, or `hottest` is below `coldest`.

    Examples
    --------
    >>> import lpgame as lg
    >>> list(lg.Schedule(hottest=0.4, coldest=0.1, cooling=0.5, steps=2).temperatures())
    [0.4, 0.4, 0.2, 0.2, 0.1, 0.1]
    """

    hottest: InProfits = 0.05
    coldest: InProfits = 1e-4
    cooling: float = 0.8
    steps: int = 200

    def __post_init__(self) -> None:
        check_number("cooling", self.cooling, "(0, 1)")
        check_whole_number("steps", self.steps, 1)
        hottest = check_number("hottest", self.hottest, "(0, inf)")
        coldest = check_number("coldest", self.coldest, "(0, inf)")
        if hottest < coldest:
            raise LpgameError("The schedule's hottest temperature is below its coldest. Swap them.")

    def temperatures(self) -> Iterator[InProfits]:
        """Go through the schedule, from the hottest temperature to the coldest.

        Yields
        ------
        float
            The temperature of each proposal in turn.
        """
        temperature = self.hottest
        while temperature >= self.coldest:
            yield from itertools.repeat(temperature, self.steps)
            temperature *= self.cooling


def walk(
    start: State,
    gain: Callable[[State], InProfits],
    neighbour: Callable[[State, float], State],
    schedule: Schedule,
    random: np.random.Generator,
    hill_climb: bool = False,
) -> Iterator[tuple[State, InProfits]]:
    """Yield the best state so far and its gain: at the start, and after each proposal.

    `neighbour` makes a proposal from a state and a reach. The reach starts at 1, and shrinks as the walk cools.
    """
    current, current_gain = start, gain(start)
    best, best_gain = current, current_gain
    yield best, best_gain
    for temperature in schedule.temperatures():
        reach = math.sqrt(temperature / schedule.hottest)
        proposal = neighbour(current, reach)
        proposal_gain = gain(proposal)
        loss = current_gain - proposal_gain
        if loss < 0 or (not hill_climb and random.random() < math.exp(-loss / temperature)):
            current, current_gain = proposal, proposal_gain
        if proposal_gain > best_gain:
            best, best_gain = proposal, proposal_gain
        yield best, best_gain


def nearby_parameter(value: float, low: float, high: float, reach: float, random: np.random.Generator) -> float:
    """Return `value` after a normal step that grows with `reach`, kept between `low` and `high`."""
    step = random.normal() * reach * (high - low) / _DEVIATIONS_PER_RANGE
    return min(max(value + step, low), high)
