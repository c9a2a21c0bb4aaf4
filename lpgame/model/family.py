"""Attributes whose moves are tied to one parameter T, and how any attribute looks under a strategy."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Floats, Money


@dataclass(frozen=True, eq=False)
class ObservedShares:
    """One attribute's shares by level, once the players have moved.

    The last axis of each array runs over the levels. A leading axis, if there is one, runs over strategies.
    """

    good: Floats
    unmoved: Floats  # shares of the bad objects that do not play
    shown: Floats  # shares of the players
    earnings: Floats  # `shown` times this attribute's mean part of a passing player's profit
    strategic_share: float
    paid: Money = 0.0  # costs that fall due whether or not an object passes

    @cached_property
    def seen(self) -> Floats:
        """The bad shares that the defender trains on."""
        if self.strategic_share == 1:
            return self.shown
        return self.strategic_share * self.shown + (1 - self.strategic_share) * self.unmoved

    @cached_property
    def log_ratio(self) -> Floats:
        """log(seen / good). It is -inf where no bad object is, and else +inf where no good one is."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.where(self.seen > 0, np.log(self.seen / self.good), -np.inf)

    def row(self, index: int) -> "ObservedShares":
        """The shares under the strategy at `index`, where these hold several."""
        good, unmoved, shown, earnings = np.broadcast_arrays(self.good, self.unmoved, self.shown, self.earnings)
        return ObservedShares(
            good=good[index],
            unmoved=unmoved[index],
            shown=shown[index],
            earnings=earnings[index],
            strategic_share=self.strategic_share,
            paid=self.paid,
        )


class Enclosure(NamedTuple):
    """Bounds that hold for every T within a range. Each array has a row for each range and a column for each level."""

    least_shown: Floats
    greatest_shown: Floats
    greatest_earnings: Floats


class Family(ABC):
    """The moves of one attribute, for T from `low` to `high`. At `stay` nobody moves."""

    low: float
    high: float
    stay: float
    needs_own_profit = False  # whether the game must give the attribute its part in a profit mapping

    @abstractmethod
    def observed_shares(self, parameters: Floats, part: Money, strategic_share: float) -> ObservedShares:
        """The shares at each T in `parameters`, a row for each. `part` is the attribute's part of the profit."""

    @abstractmethod
    def mimicking(self, strategic_share: float) -> Floats:
        """Values of T at which the classes may coincide, the likeliest first. A scan would miss them."""

    @abstractmethod
    def scaled(self, factor: float) -> "Family":
        """The same moves at `factor` times the penalty. Infinity pins T to `stay`."""

    @property
    def quoted_price(self) -> float:
        """The penalty in money, or NaN if it is not an amount of money."""
        return math.nan

    def reaching(self, ratios: Floats, strategic_share: float) -> Floats:
        """Values of T at which a level has one of these likelihood ratios, if a formula gives them."""
        return np.empty(0)

    def greatest_earning(self, part: Money) -> float:
        """The most that this attribute adds to a passing object's profit."""
        return part


class BoundedFamily(Family):
    """A family of few levels that can bound itself over a range of T, which lets a search prove its answer."""

    @abstractmethod
    def enclose(self, low: Floats, high: Floats, part: Money) -> Enclosure:
        """Bound the shown shares and the earnings over each range of T from `low[i]` to `high[i]`."""
