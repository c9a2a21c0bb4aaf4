"""Families of moves of a continuous attribute."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from lpgame.model.errors import LpgameError, check_number
from lpgame.model.quantities import Floats


@dataclass(frozen=True)
class Transform:
    """A family of moves `x -> move(x, T)`, in which all bad objects move by the same T.

    Parameters
    ----------
    move : callable
        Takes arrays of x and T that broadcast. For each T, it must rise throughout or fall throughout in x.
    low, high : float
        The least and the greatest T.
    stay : float
        The T at which `move` leaves x as it is.

    Raises
    ------
    LpgameError
        If a number is not finite, or `low` is above `high`.

    Examples
    --------
    >>> import lpgame as lg
    >>> towards_ten = lg.Transform(lambda x, t: x + t * (10 - x), low=0, high=0.9, stay=0)
    >>> towards_ten.move(2.0, 0.5)
    6.0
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
    """Make the paper's family of moves, `x -> T * x`.

    Parameters
    ----------
    low, high : float
        The least and the greatest T.

    Returns
    -------
    Transform
        The family, in which T = 1 stays put.

    Raises
    ------
    LpgameError
        If an end is not finite, or `low` is above `high`.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.scaling(0.1, 10).move(3.0, 2.0)
    6.0
    """
    return Transform(operator.mul, low, high, stay=1.0)


def shift(low: float, high: float) -> Transform:
    """Make the family of moves `x -> x + T`.

    Parameters
    ----------
    low, high : float
        The least and the greatest T.

    Returns
    -------
    Transform
        The family, in which T = 0 stays put.

    Raises
    ------
    LpgameError
        If an end is not finite, or `low` is above `high`.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.shift(-5, 5).move(3.0, 2.0)
    5.0
    """
    return Transform(operator.add, low, high, stay=0.0)
