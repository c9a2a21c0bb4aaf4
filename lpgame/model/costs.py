"""What a bad object pays to show another level than its own. `math.inf` forbids a move."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.errors import LpgameError, check_array, check_number
from lpgame.model.quantities import Floats, frozen
from lpgame.model.read_only import ReadOnly


class Cost(ABC):
    """Prices of moves. Make one with `free`, `fixed`, `flat`, `per_level`, `per_unit` or `cost_matrix`."""

    @abstractmethod
    def matrix(self, size: int, values: Floats | None) -> Floats:
        """The cost by true and shown level, for `size` levels with these typical values."""

    @abstractmethod
    def scaled(self, factor: float) -> "Cost":
        """Every price times `factor`. Free moves stay free, and forbidden ones forbidden."""

    @property
    @abstractmethod
    def quoted_price(self) -> float:
        """The one amount by which a person would name this cost."""


def _times(prices: ArrayLike, factors: ArrayLike) -> Floats:
    """A product in which a price of 0 or infinity stays what it is."""
    prices = np.asarray(prices, dtype=float)
    with np.errstate(invalid="ignore"):
        return np.where((prices == 0) | np.isinf(prices), prices, prices * factors)


@dataclass(frozen=True)
class FlatCost(Cost):
    price: float

    def matrix(self, size: int, values: Floats | None) -> Floats:
        return np.where(np.eye(size, dtype=bool), 0.0, self.price)

    def scaled(self, factor: float) -> Cost:
        return FlatCost(float(_times(self.price, factor)))

    @property
    def quoted_price(self) -> float:
        return self.price

    def __str__(self) -> str:
        return "free" if self.price == 0 else "fixed" if self.price == math.inf else f"{self.price:,g} a change"


@dataclass(frozen=True)
class LadderCost(Cost):
    up: float
    down: float
    by_value: bool

    def matrix(self, size: int, values: Floats | None) -> Floats:
        order = np.arange(size)
        rungs = values if self.by_value else order
        if rungs is None:
            raise LpgameError("per_unit needs each level's typical value. Give values=[...], or use per_level.")
        prices = np.where(order[:, None] < order, self.up, self.down)
        np.fill_diagonal(prices, 0.0)
        return _times(prices, np.abs(rungs[:, None] - rungs))

    def scaled(self, factor: float) -> Cost:
        return replace(self, up=float(_times(self.up, factor)), down=float(_times(self.down, factor)))

    @property
    def quoted_price(self) -> float:
        return max((price for price in (self.up, self.down) if price < math.inf), default=math.inf)

    def __str__(self) -> str:
        unit = "a unit" if self.by_value else "a level"
        if self.up == self.down:
            return f"{self.up:,g} {unit}"
        prices = {"up": self.up, "down": self.down}.items()
        return ", ".join(
            f"{price:,g} {unit} {way}" if price < math.inf else f"never {way}" for way, price in prices if price
        )


@dataclass(frozen=True, eq=False)
class MatrixCost(Cost, ReadOnly):
    prices: Floats

    def matrix(self, size: int, values: Floats | None) -> Floats:
        if len(self.prices) != size:
            raise LpgameError(
                f"the cost matrix has {len(self.prices)} rows for {size} levels. Give one row and one column per level."
            )
        return self.prices

    def scaled(self, factor: float) -> Cost:
        return MatrixCost(frozen(_times(self.prices, factor)))

    @property
    def quoted_price(self) -> float:
        """That of the cheapest move that is not free."""
        return float(min(self.prices[self.prices > 0], default=0.0))

    def __str__(self) -> str:
        return "by a matrix"


def free() -> Cost:
    """Every move costs nothing, as for anything that nobody verifies."""
    return FlatCost(0.0)


def fixed() -> Cost:
    """No move is possible."""
    return FlatCost(math.inf)


def flat(cost: float) -> Cost:
    """Every move costs the same."""
    return FlatCost(check_number("The flat cost", cost, "[0, inf]"))


def per_level(up: float, down: float | None = None) -> Cost:
    """A price for each level crossed. "Up" is towards later levels; `down` defaults to `up`."""
    return _ladder("per_level", up, down)


def per_unit(up: float, down: float | None = None) -> Cost:
    """A price for each unit between the levels' typical values, so it outlasts a change of bins."""
    return _ladder("per_unit", up, down)


def _ladder(kind: str, up: float, down: float | None) -> Cost:
    up = check_number(f"The {kind} cost up", up, "[0, inf]")
    down = up if down is None else check_number(f"The {kind} cost down", down, "[0, inf]")
    return LadderCost(up, down, by_value=kind == "per_unit")


def cost_matrix(costs: ArrayLike) -> Cost:
    """`costs[i][j]` is the price for an object of level i to show level j. The diagonal is 0."""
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
