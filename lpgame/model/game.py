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

MAX_ATTRIBUTES = 1_000  # every score sums over all attributes, so a wider game is refused rather than left to stall


@dataclass(frozen=True, eq=False, init=False)
class Game(Stakes, ReadOnly):
    """Attributes, what a passing bad object earns, and what mistakes cost the defender.

    The adversary moves the bad objects, and the defender then retrains Naive Bayes. An object passes when its
    likelihood ratio, bad to good, is at most `threshold`::

        (1 - margin) * false_alarm_cost * (1 - bad_share) / (miss_cost * bad_share)

    Parameters
    ----------
    attributes : iterable of Attribute
        The columns that the classifier uses: from 1 to 1,000, with distinct names.
    profit : float or mapping
        What a passing bad object earns. A number is split equally among the attributes. A mapping gives each
        attribute's name its part: a number, or one number for each shown level.
    bad_share : float, default 0.5
        The share of bad objects among all.
    miss_cost : float, default 1
        What it costs the defender to pass a bad object.
    false_alarm_cost : float, default 1
        What it costs the defender to block a good object.
    margin : float, default 0
        Lowers the threshold by this share. 0.001 gives the strict rule of the paper's section 9.
    strategic_share : float, default 1
        The share of the bad objects that play. The others stay put.
    pay : {"always", "on_pass"}, default "always"
        With "always", every move is paid for (Eq. 9.1). With "on_pass", its cost comes off the attribute's part
        of a passing object's profit, down to 0 (Eqs. 4.1 and 6.7). An attribute with a family needs "on_pass".

    Raises
    ------
    LpgameError
        If a number is out of its range, a name is repeated, or `profit` or `pay` does not fit the attributes.

    Examples
    --------
    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    >>> game = lg.Game([home], profit=100, bad_share=0.2, miss_cost=2)
    >>> game.threshold  # 0.8 / (2 * 0.2)
    2.0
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
        """Refuse stakes under which the attribute's family, if it has one, is not defined."""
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
        """The attributes' names, in order."""
        return tuple(attribute.name for attribute in self.attributes)

    def index(self, name: str) -> int:
        """Find an attribute's position.

        Parameters
        ----------
        name : str
            The attribute's name.

        Returns
        -------
        int
            Its position in `attributes`, from 0.

        Raises
        ------
        LpgameError
            If the game has no such attribute.
        """
        if name not in self.names:
            raise LpgameError(f"The game has no attribute {name!r}. {suggestion(name, self.names)}")
        return self.names.index(name)

    def attribute(self, name: str) -> Attribute:
        """Find an attribute.

        Parameters
        ----------
        name : str
            The attribute's name.

        Returns
        -------
        Attribute
            The attribute of that name.

        Raises
        ------
        LpgameError
            If the game has no such attribute.
        """
        return self.attributes[self.index(name)]

    @cached_property
    def parts(self) -> tuple[Floats, ...]:
        """Each attribute's part of the profit, by shown level."""
        parts = []
        for attribute in self.attributes:
            if isinstance(self.profit, Mapping):
                part = self.profit[attribute.name]
            else:
                part = self.profit / len(self.attributes)
            parts.append(frozen(np.full(attribute.size, part, dtype=float)))
        return tuple(parts)

    @cached_property
    def mean_parts(self) -> tuple[Money, ...]:
        """Each attribute's part of the profit, averaged over the bad objects where they stand."""
        means = []
        for attribute, part in zip(self.attributes, self.parts, strict=True):
            is_constant = np.ptp(part) == 0  # averaging would then add nothing but rounding
            means.append(float(part[0] if is_constant else part @ attribute.bad))
        return tuple(means)

    @cached_property
    def greatest_parts(self) -> tuple[Money, ...]:
        """The most that each attribute can add to a passing object's profit."""
        return tuple(
            attribute.family.greatest_earning(float(part[0])) if attribute.family else float(part.max())
            for attribute, part in zip(self.attributes, self.parts, strict=True)
        )

    @cached_property
    def money_scale(self) -> Money:
        """The most that one object can earn, or 1 if that is nothing. Tolerances are shares of it."""
        return math.fsum(self.greatest_parts) or 1.0

    def with_attributes(self, attributes: Iterable[Attribute]) -> "Game":
        """Give the game on other versions of some or all of its attributes.

        Parameters
        ----------
        attributes : iterable of Attribute
            The new game's attributes. If `profit` is a mapping, each keeps the part that it has there.

        Returns
        -------
        Game
            A new game with the same stakes.

        Raises
        ------
        LpgameError
            If there is no attribute, a name is repeated, or `profit` does not fit the attributes.
        """
        kept = tuple(attributes)
        profit = self.profit
        if isinstance(profit, Mapping):
            profit = {attribute.name: profit[attribute.name] for attribute in kept if attribute.name in profit}
        return replace(self, attributes=kept, profit=profit)

    def subset(self, names: Iterable[str]) -> "Game":
        """Give the game on some of its attributes.

        Parameters
        ----------
        names : str or iterable of str
            The attributes to keep. A single profit is split again among them; a mapping keeps their parts.

        Returns
        -------
        Game
            A new game with the same stakes.

        Raises
        ------
        LpgameError
            If a name is unknown or repeated, or there is none.
        """
        if isinstance(names, str):
            names = [names]
        return self.with_attributes(self.attribute(name) for name in names)

    def with_costs(self, costs: Mapping[str, Cost]) -> "Game":
        """Give the game with other costs of faking.

        Parameters
        ----------
        costs : mapping of str to Cost
            The new cost of each attribute that changes.

        Returns
        -------
        Game
            A new game with the same stakes.

        Raises
        ------
        LpgameError
            If a name is unknown, or a cost does not fit its attribute.
        """
        changed = {name: self.attribute(name).with_cost(cost) for name, cost in costs.items()}
        return self.with_attributes(changed.get(each.name, each) for each in self.attributes)

    def scaled(self, factor: float, names: Iterable[str] | None = None) -> "Game":
        """Give the game at a multiple of its costs of faking.

        Parameters
        ----------
        factor : float
            From 0 to `math.inf`.
        names : str or iterable of str, optional
            The attributes whose costs change. The default is all.

        Returns
        -------
        Game
            A new game with the same stakes.

        Raises
        ------
        LpgameError
            If a name is unknown, or `factor` is not a number of 0 or more.
        """
        if names is None:
            names = self.names
        elif isinstance(names, str):
            names = [names]
        changed = {name: self.attribute(name).scaled(factor) for name in names}
        return self.with_attributes(changed.get(each.name, each) for each in self.attributes)


def checked_game(game: object) -> Game:
    """Return `game`, or refuse it if it is not a `Game`."""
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
    """The attribute's entry in a profit mapping, as one amount or as one for each level."""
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
