"""What a bad object pays to show another level than its own. `math.inf` forbids a move."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.errors import LpgameError, check_array, check_number
from lpgame.model.quantities import Booleans, Floats, Money, frozen
from lpgame.model.read_only import ReadOnly


class Cost(ABC):
    """The prices of moves between an attribute's levels.

    Make one with `free`, `fixed`, `flat`, `per_level`, `per_unit` or `cost_matrix`.

    Examples
    --------
    >>> import lpgame as lg
    >>> print(lg.per_level(500).scaled(2))
    1,000 a level
    """

    @abstractmethod
    def matrix(self, size: int, values: Floats | None) -> Floats:
        """Give the price of every move.

        Parameters
        ----------
        size : int
            The number of levels.
        values : ndarray or None
            The levels' typical values, if they have any.

        Returns
        -------
        ndarray
            The price by true level (rows) and shown level. It is infinite where the move is forbidden.

        Raises
        ------
        LpgameError
            If the cost needs values and has none, or is a matrix of another size.
        """

    @abstractmethod
    def scaled(self, factor: float) -> "Cost":
        """Multiply every price. Free moves stay free, and forbidden ones forbidden.

        Parameters
        ----------
        factor : float
            From 0 to `math.inf`.

        Returns
        -------
        Cost
            A new cost of the same kind.
        """

    @property
    @abstractmethod
    def quoted_price(self) -> Money:
        """The one amount by which a person would name this cost."""


def times(prices: ArrayLike, factors: ArrayLike) -> Floats:
    """A product in which a price of 0 or infinity stays what it is."""
    prices = np.asarray(prices, dtype=float)
    with np.errstate(invalid="ignore"):
        products = np.asarray(prices * factors)
    np.copyto(products, prices, where=(prices == 0) | np.isinf(prices))
    return products


@dataclass(frozen=True)
class FlatCost(Cost):
    """One price for every move."""

    price: Money

    def matrix(self, size: int, values: Floats | None) -> Floats:
        return np.where(np.eye(size, dtype=bool), 0.0, self.price)

    def scaled(self, factor: float) -> Cost:
        return FlatCost(float(times(self.price, factor)))

    @property
    def quoted_price(self) -> Money:
        return self.price

    def __str__(self) -> str:
        if self.price == 0:
            return "free"
        if self.price == math.inf:
            return "fixed"
        return f"{self.price:,g} a change"


@dataclass(frozen=True)
class LadderCost(Cost):
    """A price for each level crossed or, if `by_value`, for each unit of distance to the `power`.

    `flat` is added to any move. `step` says which values an individual can show, and so has no part in the matrix.
    """

    up: Money
    down: Money
    by_value: bool
    flat: Money = 0.0
    power: float = 1.0
    step: float | None = None

    def price(self, distances: Floats, is_up: Booleans) -> Floats:
        """The price of moves over these distances, in levels or in units."""
        if self.power != 1:
            distances = distances**self.power
        return np.where(is_up, times(self.up, distances), times(self.down, distances)) + self.flat

    def matrix(self, size: int, values: Floats | None) -> Floats:
        order = np.arange(size)
        positions = values if self.by_value else order
        if positions is None:
            raise LpgameError("per_unit needs each level's typical value. Give values=[...], or use per_level.")
        distances: Floats = np.subtract.outer(positions.astype(float), positions)
        costs = self.price(np.abs(distances, out=distances), is_up=order[:, None] < order)
        np.fill_diagonal(costs, 0.0)
        return costs

    def scaled(self, factor: float) -> Cost:
        up, down, flat = times([self.up, self.down, self.flat], factor).tolist()
        return replace(self, up=up, down=down, flat=flat)

    @property
    def is_additive(self) -> bool:
        """Whether a move costs the sum of its steps."""
        return self.flat == 0 and self.power == 1

    @property
    def quoted_price(self) -> Money:
        """The price of the dearer direction, among those that are allowed. If that is 0, it is the flat price."""
        dearer = max((price for price in (self.up, self.down) if price < math.inf), default=math.inf)
        return self.flat if dearer == 0 or self.flat == math.inf else dearer

    def __str__(self) -> str:
        unit = "a unit" if self.by_value else "a level"
        if self.power != 1:
            unit += f" to the power {self.power:g}"
        phrases = [f"{self.flat:,g} a change"] if self.flat else []
        if self.up == self.down:
            return ", ".join([*phrases, f"{self.up:,g} {unit}"])
        for direction, price in (("up", self.up), ("down", self.down)):
            if price == math.inf:
                phrases.append(f"never {direction}")
            elif price > 0:
                phrases.append(f"{price:,g} {unit} {direction}")
        return ", ".join(phrases)


@dataclass(frozen=True, eq=False)
class MatrixCost(Cost, ReadOnly):
    """A price for each pair of true and shown level."""

    prices: Floats

    def matrix(self, size: int, values: Floats | None) -> Floats:
        if len(self.prices) != size:
            raise LpgameError(
                f"the cost matrix has {len(self.prices)} rows for {size} levels. Give one row and one column per level."
            )
        return self.prices

    def scaled(self, factor: float) -> Cost:
        return MatrixCost(frozen(times(self.prices, factor)))

    @property
    def quoted_price(self) -> Money:
        """The price of the cheapest move that is not free."""
        return float(min(self.prices[self.prices > 0], default=0.0))

    def __str__(self) -> str:
        return "by a matrix"


def free() -> Cost:
    """Make every move cost nothing, as for anything that nobody verifies.

    Returns
    -------
    Cost
        For the `cost` of an `Attribute`.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.Attribute("x", good=[1, 2, 3], bad=[3, 2, 1], cost=lg.free()).move_costs.tolist()
    [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
    """
    return FlatCost(0.0)


def fixed() -> Cost:
    """Forbid every move.

    Returns
    -------
    Cost
        For the `cost` of an `Attribute`.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.Attribute("x", good=[1, 2, 3], bad=[3, 2, 1], cost=lg.fixed()).move_costs.tolist()
    [[0.0, inf, inf], [inf, 0.0, inf], [inf, inf, 0.0]]
    """
    return FlatCost(math.inf)


def flat(cost: Money) -> Cost:
    """Charge the same for every move.

    Parameters
    ----------
    cost : float
        The price of showing any other level.

    Returns
    -------
    Cost
        For the `cost` of an `Attribute`.

    Raises
    ------
    LpgameError
        If `cost` is not a number of 0 or more.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.Attribute("x", good=[1, 2, 3], bad=[3, 2, 1], cost=lg.flat(5)).move_costs.tolist()
    [[0.0, 5.0, 5.0], [5.0, 0.0, 5.0], [5.0, 5.0, 0.0]]
    """
    return FlatCost(check_number("The flat cost", cost, "[0, inf]"))


def per_level(up: Money, down: Money | None = None, *, flat: Money = 0.0) -> Cost:
    """Charge for each level that a move crosses.

    Parameters
    ----------
    up : float
        The price of one level towards later levels. `math.inf` forbids that direction.
    down : float, optional
        The price of one level towards earlier levels. The default is `up`.
    flat : float, default 0
        A further price for any move, however short.

    Returns
    -------
    Cost
        For the `cost` of an `Attribute`.

    Raises
    ------
    LpgameError
        If a price is not a number of 0 or more.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.Attribute("x", good=[1, 2, 3], bad=[3, 2, 1], cost=lg.per_level(5, down=1)).move_costs.tolist()
    [[0.0, 5.0, 10.0], [1.0, 0.0, 5.0], [2.0, 1.0, 0.0]]
    """
    return _ladder("per_level", up, down, flat)


def per_unit(
    up: Money, down: Money | None = None, *, flat: Money = 0.0, power: float = 1.0, step: float | None = None
) -> Cost:
    """Charge for each unit of the distance moved, so that the cost outlasts a change of bins.

    An individual pays from its own value to the one that it shows. The paper's game has only levels, and charges for
    the distance between their typical values.

    Parameters
    ----------
    up : float
        The price of one unit towards later levels. `math.inf` forbids that direction.
    down : float, optional
        The price of one unit towards earlier levels. The default is `up`.
    flat : float, default 0
        A further price for any move, however short.
    power : float, default 1
        The power to which the distance is raised. With 2, a lie twice as large costs four times as much.
    step : float, optional
        An individual can show only multiples of this. By default that is 1 if all the column's values are whole, and
        otherwise any value can be shown.

    Returns
    -------
    Cost
        For the `cost` of an `Attribute`.

    Raises
    ------
    LpgameError
        If a price is not a number of 0 or more, or the power or the step is not above 0.

    Examples
    --------
    >>> import lpgame as lg
    >>> lg.Attribute("x", good=[1, 2, 3], bad=[3, 2, 1], values=[10, 20, 50], cost=lg.per_unit(2)).move_costs.tolist()
    [[0.0, 20.0, 80.0], [20.0, 0.0, 60.0], [80.0, 60.0, 0.0]]
    """
    power = check_number("The power", power, "(0, inf)")
    step = None if step is None else check_number("The step", step, "(0, inf)")
    return replace(_ladder("per_unit", up, down, flat), power=power, step=step)


def _ladder(kind: str, up: Money, down: Money | None, flat: Money) -> LadderCost:
    up = check_number(f"The {kind} cost up", up, "[0, inf]")
    down = up if down is None else check_number(f"The {kind} cost down", down, "[0, inf]")
    return LadderCost(up, down, by_value=kind == "per_unit", flat=check_number("The flat cost", flat, "[0, inf]"))


def cost_matrix(costs: ArrayLike) -> Cost:
    """Charge each move its own price.

    Parameters
    ----------
    costs : array_like
        `costs[i][j]` is the price for an object of level i to show level j. `math.inf` forbids the move.

    Returns
    -------
    Cost
        For the `cost` of an `Attribute`.

    Raises
    ------
    LpgameError
        If the table is not square, a price is negative or NaN, or the diagonal is not 0.

    Examples
    --------
    >>> import lpgame as lg
    >>> cost = lg.cost_matrix([[0, 9], [4, 0]])
    >>> lg.Attribute("home", good=[1, 3], bad=[3, 1], cost=cost).move_costs.tolist()
    [[0.0, 9.0], [4.0, 0.0]]
    """
    prices = check_array("The cost matrix", costs, dimensions=2)
    if not (prices >= 0).all():
        row, column = np.argwhere(~(prices >= 0))[0]
        raise LpgameError(
            f"The cost matrix has {prices[row, column]} in row {row}, column {column}. "
            "Give a cost of 0 or more, or math.inf to forbid the move."
        )
    if prices.diagonal().any():
        raise LpgameError("The cost matrix has a cost on its diagonal. Set it to 0: staying put is free.")
    return MatrixCost(prices)
