"""The game between an adversary and a Naive Bayes classifier."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.attribute import Attribute
from lpgame.model.costs import Cost
from lpgame.model.errors import LpgameError, check_array, check_choice, check_number, suggestion
from lpgame.model.quantities import Floats, frozen
from lpgame.model.read_only import ReadOnly, ReadOnlyDict

MAX_ATTRIBUTES = 1_000
TIE = 1e-9  # a likelihood ratio within this relative distance of the threshold passes

_RANGES = {
    "bad_share": "(0, 1)",
    "miss_cost": "(0, inf)",
    "false_alarm_cost": "(0, inf)",
    "margin": "[0, 1)",
    "strategic_share": "(0, 1]",
}


@dataclass(frozen=True, eq=False)
class Game(ReadOnly):
    """Attributes, what a passing bad object earns, and what mistakes cost the defender.

    `profit` is a number, split equally among the attributes, or maps each attribute to its part: a number,
    or one number per shown level. With `pay="always"` every move is paid for; with `"on_pass"` its cost
    comes off the attribute's part of a passing object's profit, down to 0. Only `strategic_share` of the
    bad objects play. An object passes when its likelihood ratio is at most `threshold`.
    """

    attributes: Sequence[Attribute]
    profit: float | Mapping[str, ArrayLike]
    bad_share: float = 0.5
    _: KW_ONLY
    miss_cost: float = 1.0
    false_alarm_cost: float = 1.0
    margin: float = 0.0
    strategic_share: float = 1.0
    pay: Literal["always", "on_pass"] = "always"

    def __post_init__(self) -> None:
        vars(self)["attributes"] = _checked_attributes(self.attributes)
        for name, interval in _RANGES.items():
            vars(self)[name] = check_number(name, getattr(self, name), interval)
        check_choice("way to pay", self.pay, ("always", "on_pass"))
        if isinstance(self.profit, Mapping):
            for name in self.profit:
                self.index(name)
            parts = {each.name: _checked_part(each, self.profit) for each in self.attributes}
            vars(self)["profit"] = ReadOnlyDict(parts)
        else:
            vars(self)["profit"] = check_number("profit", self.profit)
        if not 0 < self.threshold < math.inf:
            raise LpgameError("miss_cost and false_alarm_cost are too far apart. Give them in the same money.")
        for attribute in self.attributes:
            self._check_family(attribute)

    def _check_family(self, attribute: Attribute) -> None:
        if attribute.family is None:
            return
        if self.pay != "on_pass":
            raise LpgameError(
                f"Attribute {attribute.name!r} moves within a family, whose penalty comes off the profit. "
                'Give the game pay="on_pass".'
            )
        if attribute.family.needs_own_profit and not isinstance(self.profit, Mapping):
            raise LpgameError(
                f"Attribute {attribute.name!r} needs its own part k of the profit. "
                f"Give a mapping, as in profit={{{attribute.name!r}: 3}}."
            )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self.attributes)

    def index(self, name: str) -> int:
        if name not in self.names:
            raise LpgameError(f"The game has no attribute {name!r}. {suggestion(name, self.names)}")
        return self.names.index(name)

    def attribute(self, name: str) -> Attribute:
        return self.attributes[self.index(name)]

    @property
    def miss_weight(self) -> float:
        """The expected cost of passing everyone."""
        return self.miss_cost * self.bad_share

    @property
    def false_alarm_weight(self) -> float:
        """The expected cost of blocking everyone."""
        return self.false_alarm_cost * (1 - self.bad_share)

    @property
    def cost_without_classifier(self) -> float:
        """The expected cost of treating everyone alike, in the cheaper way."""
        return min(self.miss_weight, self.false_alarm_weight)

    @property
    def threshold(self) -> float:
        """tau: the greatest likelihood ratio, bad to good, that passes."""
        return (1 - self.margin) * self.false_alarm_weight / self.miss_weight

    @property
    def log_cutoff(self) -> float:
        """The greatest sum of log-ratios that passes, ties included."""
        return math.log(self.threshold) + TIE

    def error(self, miss_rate: float, false_alarm_rate: float) -> float:
        return self.bad_share * miss_rate + (1 - self.bad_share) * false_alarm_rate

    def expected_cost(self, miss_rate: float, false_alarm_rate: float) -> float:
        return self.miss_weight * miss_rate + self.false_alarm_weight * false_alarm_rate

    @cached_property
    def parts(self) -> tuple[Floats, ...]:
        """Each attribute's part of the profit, by shown level."""
        profit, count = self.profit, len(self.attributes)
        return tuple(
            frozen(np.full(each.size, profit[each.name] if isinstance(profit, Mapping) else profit / count, float))
            for each in self.attributes
        )

    @cached_property
    def mean_parts(self) -> tuple[float, ...]:
        """Each attribute's part of the profit, averaged over the bad objects where they stand."""
        pairs = zip(self.attributes, self.parts, strict=True)
        return tuple(float(part @ attribute.bad if np.ptp(part) else part[0]) for attribute, part in pairs)

    @cached_property
    def greatest_parts(self) -> tuple[float, ...]:
        return tuple(
            attribute.family.greatest_earning(float(part[0])) if attribute.family else float(part.max())
            for attribute, part in zip(self.attributes, self.parts, strict=True)
        )

    @cached_property
    def money_scale(self) -> float:
        """The most that one object can earn, or 1 if that is nothing. Tolerances are shares of it."""
        return math.fsum(self.greatest_parts) or 1.0

    def with_attributes(self, attributes: Iterable[Attribute]) -> "Game":
        """The game on these versions of some or all of its attributes."""
        kept = tuple(attributes)
        profit = self.profit
        if isinstance(profit, Mapping):
            profit = {attribute.name: profit[attribute.name] for attribute in kept}
        return replace(self, attributes=kept, profit=profit)

    def subset(self, names: Iterable[str]) -> "Game":
        """The game on these attributes. A single profit is split again; a mapping keeps their parts."""
        return self.with_attributes(self.attribute(name) for name in ([names] if isinstance(names, str) else names))

    def with_costs(self, costs: Mapping[str, Cost]) -> "Game":
        changed = {name: self.attribute(name).with_cost(cost) for name, cost in costs.items()}
        return self.with_attributes(changed.get(each.name, each) for each in self.attributes)

    def scaled(self, factor: float, names: Iterable[str] | None = None) -> "Game":
        """The game with the costs of these attributes, by default all, times `factor`."""
        changed = {name: self.attribute(name).scaled(factor) for name in (self.names if names is None else names)}
        return self.with_attributes(changed.get(each.name, each) for each in self.attributes)


def checked_game(game: object) -> Game:
    if not isinstance(game, Game):
        raise LpgameError(f"Expected a Game, not {type(game).__name__}. Make one with Game(...) or build_game(...).")
    return game


def _checked_attributes(attributes: object) -> tuple[Attribute, ...]:
    listed = tuple(attributes) if isinstance(attributes, Iterable) else ()
    if not listed or not all(isinstance(attribute, Attribute) for attribute in listed):
        raise LpgameError("A game needs a list of at least one Attribute, as in Game([fico], profit=9000).")
    if len(listed) > MAX_ATTRIBUTES:
        raise LpgameError(
            f"{len(listed):,} attributes are past the limit of {MAX_ATTRIBUTES:,}. Keep the most informative ones."
        )
    name, count = Counter(attribute.name for attribute in listed).most_common(1)[0]
    if count > 1:
        raise LpgameError(f"{count} attributes are named {name!r}. Give each its own name.")
    return listed


def _checked_part(attribute: Attribute, profit: Mapping[str, ArrayLike]) -> float | Floats:
    what = f"The profit of attribute {attribute.name!r}"
    if attribute.name not in profit:
        raise LpgameError(f"{what} is missing. A mapping must give every attribute its part, even if 0.")
    part = profit[attribute.name]
    if isinstance(part, str) or not isinstance(part, Iterable):
        return check_number(what, part)
    if attribute.family is not None or attribute.rebin is not None:
        raise LpgameError(f"{what} must be one number, as it is a continuous or Bernoulli attribute.")
    by_level = check_array(what, part)
    if len(by_level) != attribute.size or not (np.isfinite(by_level) & (by_level >= 0)).all():
        raise LpgameError(f"{what} must be one number of 0 or more, or one for each of its {attribute.size} levels.")
    return by_level
