"""A binary attribute whose ones the adversary flips with a probability T (paper, 5.2)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.errors import check_number
from lpgame.model.family import BoundedFamily, Family, ObservedShares
from lpgame.model.quantities import Floats


def bernoulli(name: str, good: float, bad: float, penalty: float) -> Attribute:
    """An attribute that is 1 for the shares `good` and `bad` of the two classes.

    With k its part of the profit, a passing object earns k if it was 0, `k ** a` if it was flipped, and
    `k ** ((1 + a) / 2)` if it is still 1 (Eq. 5.1). Here a is `penalty * (1 - T)`, or `penalty * T` for a
    negative penalty (Eq. 5.2), so a lower `penalty` is a heavier one.
    """
    good = check_number(f"The good share of {name!r}", good, "[0, 1]")
    bad = check_number(f"The bad share of {name!r}", bad, "[0, 1]")
    penalty = check_number(f"The penalty of {name!r}", penalty, "(-inf, 1]")
    return Attribute(name, [1 - good, good], [1 - bad, bad], family=Flips(good, bad, penalty))


@dataclass(frozen=True)
class Flips(BoundedFamily):
    good: float
    bad: float
    penalty: float
    severity: float = 1.0  # a factor on what the penalty takes off the exponent of k
    low: float = 0.0
    high: float = 1.0
    stay: float = 0.0
    needs_own_profit = True

    def observed_shares(self, parameters: Floats, part: float, strategic_share: float) -> ObservedShares:
        shown, _, earnings = self.enclose(parameters, parameters, part)
        good, bad = np.array([1 - self.good, self.good]), np.array([1 - self.bad, self.bad])
        return ObservedShares(good, bad, shown, earnings, strategic_share)

    def enclose(self, low: Floats, high: Floats, part: float) -> tuple[Floats, Floats, Floats]:
        most_ones, fewest_ones = self.bad * (1 - low), self.bad * (1 - high)
        flipped = np.maximum(self._flipped_profit(low, part), self._flipped_profit(high, part))
        earnings = [(1 - self.bad) * part + self.bad * high * flipped, most_ones * np.sqrt(part * flipped)]
        return (
            np.array([1 - most_ones, fewest_ones]).T,
            np.array([1 - fewest_ones, most_ones]).T,
            np.array(earnings).T,
        )

    def _flipped_profit(self, parameters: Floats, part: float) -> Floats:
        exponent = self.penalty * (1 - parameters if self.penalty >= 0 else parameters)
        return part ** (1 - self.severity * (1 - exponent)) if part else 0 * parameters

    def greatest_earning(self, part: float) -> float:
        return max(part, float(self._flipped_profit(np.array([self.low, self.high]), part).max()))

    def mimicking(self, strategic_share: float) -> Floats:
        return self.reaching(np.ones(1), strategic_share)[:1]

    def reaching(self, ratios: Floats, strategic_share: float) -> Floats:
        seen_ones = np.concatenate([ratios * self.good, 1 - ratios * (1 - self.good)])
        return (1 - seen_ones / self.bad) / strategic_share if self.bad else np.empty(0)

    def scaled(self, factor: float) -> Family:
        if factor == math.inf:
            return replace(self, high=self.stay)
        return replace(self, severity=self.severity * factor)
