"""Simulated annealing (the paper's Algorithm 3.2) and stochastic hill climbing (section 10), on any gain."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lpgame.model.errors import LpgameError, check_number, check_whole_number

State = TypeVar("State")


@dataclass(frozen=True)
class Schedule:
    """Temperatures are shares of the profit. They fall by the factor `cooling` after every `steps` proposals."""

    hottest: float = 0.05
    coldest: float = 1e-4
    cooling: float = 0.8
    steps: int = 200

    def __post_init__(self) -> None:
        check_number("cooling", self.cooling, "(0, 1)")
        check_whole_number("steps", self.steps, 1)
        if check_number("hottest", self.hottest, "(0, inf)") < check_number("coldest", self.coldest, "(0, inf)"):
            raise LpgameError("The schedule's hottest temperature is below its coldest. Swap them.")

    def temperatures(self) -> Iterator[float]:
        """One for each proposal."""
        temperature = self.hottest
        while temperature >= self.coldest:
            yield from [temperature] * self.steps
            temperature *= self.cooling


def walk(
    start: State,
    gain: Callable[[State], float],
    neighbour: Callable[[State, float], State],
    schedule: Schedule,
    random: np.random.Generator,
    hill_climb: bool = False,
) -> Iterator[tuple[State, float]]:
    """The best state so far and its gain, in profits: at the start, and after each proposal.

    `neighbour` gets a reach between 0 and 1, which shrinks as the walk cools.
    """
    best = current = start, gain(start)
    yield best
    for temperature in schedule.temperatures():
        proposal = neighbour(current[0], math.sqrt(temperature / schedule.hottest))
        value = gain(proposal)
        loss = current[1] - value
        if loss < 0 or (not hill_climb and random.random() < math.exp(-loss / temperature)):
            current = proposal, value
        if value > best[1]:
            best = proposal, value
        yield best


def nearby_parameter(value: float, low: float, high: float, reach: float, random: np.random.Generator) -> float:
    return min(max(value + random.normal() * reach * (high - low) / 5, low), high)
