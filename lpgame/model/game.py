"""The game between an adversary and a Naive Bayes classifier."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.attribute import Attribute
from lpgame.model.costs import Cost
from lpgame.model.errors import LpgameError, check_array, check_number, suggestion
from lpgame.model.quantities import Floats, Money, frozen
from lpgame.model.read_only import ReadOnly, ReadOnlyDict
from lpgame.model.stakes import Pay, Stakes

MAX_ATTRIBUTES = 1_000


@dataclass(frozen=True, eq=False, init=False)
class Game(Stakes, ReadOnly):
    """Attributes, what a passing bad object earns, and what mistakes cost the defender.

    `profit` is a number, split equally among the attributes, or maps each attribute to its part: a number,
    or one number per shown level. With `pay="always"` every move is paid for; with `"on_pass"` its cost
    comes off the attribute's part of a passing object's profit, down to 0. Only `strategic_share` of the
    bad objects play. An object passes when its likelihood ratio is at most `threshold`.
    """

    _: KW_ONLY
    attributes: Sequence[Attribute]

    def __init__(
        self,
        attributes: Iterable[Attribute],
        profit: Money | Mapping[str, ArrayLike],
        bad_share: float = Stakes.bad_share,
        *,
        miss_cost: Money = Stakes.miss_cost,
        false_alarm_cost: Money = Stakes.false_alarm_cost,
        margin: float = Stakes.margin,
        strategic_share: float = Stakes.strategic_share,
        pay: Pay = Stakes.pay,
    ) -> None:
        vars(self)["attributes"] = _checked_attributes(attributes)
        super().__init__(
            profit,
            bad_share,
            miss_cost=miss_cost,
            false_alarm_cost=false_alarm_cost,
            margin=margin,
            strategic_share=strategic_share,
            pay=pay,
        )
        if isinstance(self.profit, Mapping):
            for name in self.profit:
                self.index(name)
            parts = {each.name: _checked_part(each, self.profit) for each in self.attributes}
            vars(self)["profit"] = ReadOnlyDict(parts)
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
