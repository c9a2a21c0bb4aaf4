"""Checks that a defender can buy, and what they do to a game."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias

import numpy as np
from pydantic import ValidationError

from lpgame.model.attribute import Attribute
from lpgame.model.costs import Cost, cost_matrix, free
from lpgame.model.errors import LpgameError, check_choice, check_number
from lpgame.model.game import Game
from lpgame.model.group import find_column, with_column_cost
from lpgame.model.quantities import Money
from lpgame.model.read_only import ReadOnlyDict
from lpgame.tables.binning import Binning
from lpgame.tables.mistakes import explain
from lpgame.tables.move_costs import cost_on_bins
from lpgame.tables.scenario import Scenario
from lpgame.tables.sections import CheckSpec, CostSpec

CAUTIOUS_CATCH = 0.8  # no check is perfect, so advice must hold at this where the scenario does not say


@dataclass(frozen=True, eq=False)
class Check:
    """A verification that makes some attributes dearer to fake. It never makes a move cheaper.

    Parameters
    ----------
    name : str
        What plans call it.
    price : float
        What it costs for each applicant on whom it is run, in the money of `miss_cost`. In the paper's game, that is
        everyone.
    attributes : mapping of str to Cost or dict
        What faking each attribute then costs: a cost such as `fixed()`, or a scenario's entry such as
        `{"fixed": True}`.
    catch : float, optional
        The chance that it finds a lie which does not meet those costs. Without one it finds all, but advice to buy it
        must also hold at 0.8. Only individuals gamble on it.

    Raises
    ------
    LpgameError
        If the price is negative, `catch` is no chance, there are no attributes, or an entry is no cost.

    Examples
    --------
    >>> import lpgame as lg
    >>> call = lg.Check("call", price=0.02, attributes={"income": lg.flat(80)})
    >>> game = lg.Game([lg.Attribute("income", good=[90, 10], bad=[10, 90])], profit=100)
    >>> call.applied(game).attribute("income").move_costs.tolist()
    [[0.0, 80.0], [80.0, 0.0]]
    """

    name: str
    price: Money
    attributes: Mapping[str, Any]
    catch: float | None = None

    def __post_init__(self) -> None:
        check_number(f"The price of check {self.name!r}", self.price)
        if self.catch is not None:
            check_number(f"The catch of check {self.name!r}", self.catch, "[0, 1]")
        if not isinstance(self.attributes, Mapping) or not self.attributes:
            raise LpgameError(f"Check {self.name!r} needs attributes, as in {{'income': fixed()}}.")
        try:
            costs = {name: _as_cost(cost) for name, cost in self.attributes.items()}
        except ValidationError as error:
            raise LpgameError(f"Check {self.name!r}: {explain(error, CostSpec)}") from None
        vars(self)["attributes"] = ReadOnlyDict(costs)

    @property
    def miss(self) -> float:
        """The chance that it lets a lie through."""
        return 0.0 if self.catch is None else 1 - self.catch

    def applied(self, game: Game, binnings: Mapping[str, Binning] | None = None) -> Game:
        """Return the game in which this check is bought.

        Parameters
        ----------
        game : Game
            The game without the check.
        binnings : mapping of str to Binning, optional
            The bins, if the game was built from a table. They price the moves to and from empty and special levels.

        Returns
        -------
        Game
            The game in which each move costs the greater of its old price and the check's.

        Raises
        ------
        LpgameError
            If the game lacks an attribute of the check, or a cost does not fit its attribute.
        """
        for name, cost in self.attributes.items():
            column, _ = find_column(game, name)
            if binnings and name in binnings:
                cost = cost_on_bins(cost, binnings[name], aside_prices={})
            game = with_column_cost(game, name, _never_cheaper(column, cost))
        return game


Checks: TypeAlias = tuple[Check, ...]
CheckLike: TypeAlias = Check | CheckSpec | Mapping[str, Any]


def as_checks(checks: Iterable[CheckLike], scenario: Scenario | None) -> Checks:
    """Return checks in any of their forms as `Check` objects for this scenario. No name may stand twice."""
    if not isinstance(checks, Iterable):
        raise LpgameError(f"Expected a list of checks, not {type(checks).__name__}. Give one, as in [Check(...)].")
    listed = tuple(_as_check(check) for check in checks)
    names = [check.name for check in listed]
    for name in names:
        if names.count(name) > 1:
            raise LpgameError(f"Two checks are named {name!r}. Give each its own name.")
    return tuple(_with_whole_groups(check, scenario) for check in listed) if scenario and scenario.groups else listed


def _with_whole_groups(check: Check, scenario: Scenario) -> Check:
    """A lie in one column serves others of its group, so a card must run the check for the points of those too."""
    for name, cost in check.attributes.items():
        if name in scenario.attributes and scenario.attributes[name].follows and cost != free():
            driver = next(iter(scenario.attributes[name].follows))
            raise LpgameError(
                f"The check {check.name!r} names {name!r}, which follows {driver!r} and has no cost of its own. "
                "Let it verify what that column is computed from."
            )
    others = [name for group in scenario.groups if check.attributes.keys() & group for name in group]
    return replace(
        check, attributes={**check.attributes, **{name: free() for name in others if name not in check.attributes}}
    )


def with_catch(checks: Checks, catch: float) -> Checks:
    """The checks, if each had this chance to find a lie."""
    return tuple(replace(check, catch=catch) for check in checks)


def in_doubt(checks: Checks) -> Checks:
    """The checks, with a cautious `catch` for those that have none."""
    return tuple(replace(check, catch=CAUTIOUS_CATCH) if check.catch is None else check for check in checks)


def price_of(checks: Checks) -> Money:
    """What one use of each of these checks costs."""
    return math.fsum(check.price for check in checks)


def _as_check(check: CheckLike) -> Check:
    given = vars(check) if isinstance(check, Check | CheckSpec) else check
    if not isinstance(given, Mapping) or {*given, "catch"} != {each.name for each in fields(Check)}:
        raise LpgameError(f"{check!r} is no check. Give Check(name, price, attributes), or a dict of those keys.")
    return Check(**given)


def _as_cost(given: object) -> Cost:
    return given if isinstance(given, Cost) else CostSpec.model_validate(given).cost


def _never_cheaper(attribute: Attribute, cost: Cost) -> Cost:
    """Return `cost`, raised to the attribute's own price for each move that it would make cheaper."""
    if attribute.family is not None:  # it has no prices of moves to compare
        return cost
    prices = attribute.with_cost(cost).move_costs
    if (prices < attribute.move_costs).any():
        return cost_matrix(np.maximum(prices, attribute.move_costs))
    return cost


def named_checks(given: str | Iterable[str | CheckLike], scenario: Scenario) -> Checks:
    """Checks that are given whole, or by their names in the scenario."""
    by_name = {check.name: check for check in scenario.checks}

    def whole(check: str | CheckLike) -> CheckLike:
        if not isinstance(check, str):
            return check
        check_choice("check", check, by_name)
        return by_name[check]

    listed = [given] if isinstance(given, str | Check) else given
    return as_checks(map(whole, listed) if isinstance(listed, Iterable) else listed, scenario)
