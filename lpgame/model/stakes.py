"""What each side stands to gain or lose, and the decision rule that follows from that."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from lpgame.model.errors import LpgameError, check_choice, check_number
from lpgame.model.quantities import Money

Pay: TypeAlias = Literal["always", "on_pass"]

# A likelihood ratio within this relative distance of the threshold passes. Best strategies sit exactly on the
# threshold, and rounding must not decide their fate.
TIE = 1e-9

_RANGES = {
    "bad_share": "(0, 1)",
    "miss_cost": "(0, inf)",
    "false_alarm_cost": "(0, inf)",
    "margin": "[0, 1)",
    "strategic_share": "(0, 1]",
}


@dataclass(frozen=True, eq=False)
class Stakes:
    """All of a game but its attributes. `Game` describes each field."""

    profit: Money | Mapping[str, ArrayLike]
    bad_share: float = 0.5
    _: KW_ONLY
    miss_cost: Money = 1.0
    false_alarm_cost: Money = 1.0
    margin: float = 0.0
    strategic_share: float = 1.0
    pay: Pay = "always"

    def __post_init__(self) -> None:
        for name, interval in _RANGES.items():
            vars(self)[name] = check_number(name, getattr(self, name), interval)
        check_choice("way to pay", self.pay, ("always", "on_pass"))
        if not isinstance(self.profit, Mapping):
            vars(self)["profit"] = check_number("profit", self.profit)
        if not 0 < self.threshold < math.inf:
            raise LpgameError("miss_cost and false_alarm_cost are too far apart. Give them in the same money.")

    @property
    def stake_arguments(self) -> dict[str, Any]:
        """The stakes by name, as `Game` takes them."""
        return {name: getattr(self, name) for name in STAKE_NAMES}

    @property
    def miss_weight(self) -> Money:
        """The expected cost of passing everyone."""
        return self.miss_cost * self.bad_share

    @property
    def false_alarm_weight(self) -> Money:
        """The expected cost of blocking everyone."""
        return self.false_alarm_cost * (1 - self.bad_share)

    @property
    def cost_without_classifier(self) -> Money:
        """The expected cost of treating everyone alike, in the cheaper way."""
        return min(self.miss_weight, self.false_alarm_weight)

    @property
    def approves_without_classifier(self) -> bool:
        """Whether passing everyone costs no more than blocking everyone."""
        return self.miss_weight <= self.false_alarm_weight

    @property
    def threshold(self) -> float:
        """The paper's tau: the greatest likelihood ratio, bad to good, that passes."""
        return (1 - self.margin) * self.false_alarm_weight / self.miss_weight

    @property
    def log_cutoff(self) -> float:
        """The greatest sum of log-ratios that passes, ties included."""
        return math.log(self.threshold) + TIE

    def error(self, miss_rate: float, false_alarm_rate: float) -> float:
        """Give the share of all objects that a classifier gets wrong.

        Parameters
        ----------
        miss_rate : float
            The share of the bad objects that pass.
        false_alarm_rate : float
            The share of the good objects that are blocked.

        Returns
        -------
        float
            `bad_share * miss_rate + (1 - bad_share) * false_alarm_rate`.
        """
        return self.bad_share * miss_rate + (1 - self.bad_share) * false_alarm_rate

    def expected_cost(self, miss_rate: float, false_alarm_rate: float) -> Money:
        """Give the mean cost of a classifier's mistakes, for each object that it judges.

        Parameters
        ----------
        miss_rate : float
            The share of the bad objects that pass.
        false_alarm_rate : float
            The share of the good objects that are blocked.

        Returns
        -------
        float
            The two terms of `error`, each times the cost of its mistake.
        """
        return self.miss_weight * miss_rate + self.false_alarm_weight * false_alarm_rate


STAKE_NAMES = tuple(each.name for each in fields(Stakes))
