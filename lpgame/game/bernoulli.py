"""A binary attribute whose ones the adversary flips with a probability T (paper, 5.2)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.errors import check_number
from lpgame.model.family import BoundedFamily, Enclosure, Family, ObservedShares
from lpgame.model.quantities import Floats, Money


def bernoulli(name: str, good: float, bad: float, penalty: float) -> Attribute:
    """Make a binary attribute whose ones the adversary flips to 0 with a probability T (paper, 5.2).

    With k the attribute's part of the profit, a passing object earns k if it was 0, `k ** a` if it was flipped, and
    `k ** ((1 + a) / 2)` if it is still 1 (Eq. 5.1). The game needs a profit mapping, to give k, and `pay="on_pass"`.

    Parameters
    ----------
    name : str
        The attribute's name.
    good, bad : float
        The share of each class in which the attribute is 1.
    penalty : float
        At most 1; a lower one is heavier. The exponent a is `penalty * (1 - T)` or, for a negative penalty,
        `penalty * T` (Eq. 5.2).

    Returns
    -------
    Attribute
        With the levels 0 and 1, and a family of T from 0 to 1.

    Raises
    ------
    LpgameError
        If a share is not between 0 and 1, or the penalty is above 1.

    Examples
    --------
    >>> import lpgame as lg
    >>> flag = lg.bernoulli("flag", good=0.1, bad=0.8, penalty=1)
    >>> game = lg.Game([flag], profit={"flag": 4}, pay="on_pass")
    >>> result = lg.evaluate(game, parameters={"flag": 0.5})  # only zeros pass: 0.2 * 4 + 0.4 * 4 ** 0.5
    >>> round(result.gain, 6)
    1.6
    """
    good = check_number(f"The good share of {name!r}", good, "[0, 1]")
    bad = check_number(f"The bad share of {name!r}", bad, "[0, 1]")
    penalty = check_number(f"The penalty of {name!r}", penalty, "(-inf, 1]")
    return Attribute(name, [1 - good, good], [1 - bad, bad], family=Flips(good, bad, penalty))


@dataclass(frozen=True)
class Flips(BoundedFamily):
    """The moves of a Bernoulli attribute, which is 1 for the shares `good` and `bad` of the classes."""

    good: float
    bad: float
    penalty: float
    severity: float = 1.0  # a factor on what the penalty takes off the exponent of k
    low: float = 0.0
    high: float = 1.0
    stay: float = 0.0
    needs_own_profit = True

    def observed_shares(self, parameters: Floats, part: Money, strategic_share: float) -> ObservedShares:
        exact = self.enclose(parameters, parameters, part)  # over a single T, the bounds are the values
        return ObservedShares(
            good=np.array([1 - self.good, self.good]),
            unmoved=np.array([1 - self.bad, self.bad]),
            shown=exact.least_shown,
            earnings=exact.greatest_earnings,
            strategic_share=strategic_share,
        )

    def enclose(self, low: Floats, high: Floats, part: Money) -> Enclosure:
        """Each share and each profit is monotone in T, so it takes its extremes at the ends of a range."""
        most_ones = self.bad * (1 - low)
        fewest_ones = self.bad * (1 - high)
        flipped_profit = np.maximum(self._flipped_profit(low, part), self._flipped_profit(high, part))
        earned_by_zeros = (1 - self.bad) * part + self.bad * high * flipped_profit
        earned_by_ones = most_ones * np.sqrt(part * flipped_profit)  # k ** ((1 + a) / 2) each
        return Enclosure(
            least_shown=np.array([1 - most_ones, fewest_ones]).T,
            greatest_shown=np.array([1 - fewest_ones, most_ones]).T,
            greatest_earnings=np.array([earned_by_zeros, earned_by_ones]).T,
        )

    def _flipped_profit(self, parameters: Floats, part: Money) -> Floats:
        """What a flipped object earns on passing, at each T: the `k ** a` of Eq. 5.1."""
        if part == 0:
            return np.zeros_like(parameters)
        exponent = self.penalty * (1 - parameters) if self.penalty >= 0 else self.penalty * parameters
        return part ** (1 - self.severity * (1 - exponent))

    def greatest_earning(self, part: Money) -> float:
        return max(part, float(self._flipped_profit(np.array([self.low, self.high]), part).max()))

    def mimicking(self, strategic_share: float) -> Floats:
        return self.reaching(np.ones(1), strategic_share)[:1]

    def reaching(self, ratios: Floats, strategic_share: float) -> Floats:
        if self.bad == 0:  # there is nothing to flip
            return np.empty(0)
        # The share of ones that gives level 1 each ratio, and then the share that gives level 0 each ratio.
        seen_ones = np.concatenate([ratios * self.good, 1 - ratios * (1 - self.good)])
        return np.asarray((1 - seen_ones / self.bad) / strategic_share)

    def scaled(self, factor: float) -> Family:
        if factor == math.inf:
            return replace(self, high=self.stay)
        return replace(self, severity=self.severity * factor)
