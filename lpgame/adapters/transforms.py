"""Families of moves of a continuous attribute."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from lpgame.model.errors import LpgameError, check_number
from lpgame.model.quantities import Floats


@dataclass(frozen=True)
class Transform:
    """The moves `x -> move(x, T)` for T from `low` to `high`. At T = `stay`, `move` leaves x as it is.

    `move` takes arrays that broadcast, and must rise or fall throughout in x.

    >>> towards_ten = Transform(lambda x, t: x + t * (10 - x), low=0, high=0.9, stay=0)
    """

    move: Callable[[Floats, Floats], Floats]
    low: float
    high: float
    stay: float

    def __post_init__(self) -> None:
        for name in ("low", "high", "stay"):
            vars(self)[name] = check_number(f"The family's {name}", getattr(self, name), "(-inf, inf)")
        if not self.low <= self.high or math.isinf(self.high - self.low):
            raise LpgameError(f"The family's range is {self.low} to {self.high}. Give the lower end first.")


def scaling(low: float, high: float) -> Transform:
    """The paper's family `x -> T * x`."""
    return Transform(operator.mul, low, high, stay=1.0)


def shift(low: float, high: float) -> Transform:
    """The family `x -> x + T`."""
    return Transform(operator.add, low, high, stay=0.0)
