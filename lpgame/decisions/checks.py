"""Checks that a defender can buy, and what they do to a game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from lpgame.model.costs import Cost, cost_matrix
from lpgame.model.errors import LpgameError, check_number
from lpgame.model.game import Game
from lpgame.model.read_only import ReadOnlyDict
from lpgame.tables.binning import Binning
from lpgame.tables.scenario import CheckSpec, CostSpec, explain


@dataclass(frozen=True, eq=False)
class Check:
    """A verification. `price` is per applicant, in the money of `miss_cost`.

    `attributes` maps names to what faking them then costs, as a cost or in a scenario's words, such as
    `{"fixed": True}`. A check never makes a move cheaper.
    """

    name: str
    price: float
    attributes: Mapping[str, Any]

    def __post_init__(self) -> None:
        check_number(f"The price of check {self.name!r}", self.price)
        if not isinstance(self.attributes, Mapping) or not self.attributes:
            raise LpgameError(f"Check {self.name!r} needs attributes, as in {{'income': fixed()}}.")
        try:
            costs = {
                name: cost if isinstance(cost, Cost) else CostSpec.model_validate(cost).cost
                for name, cost in self.attributes.items()
            }
        except ValidationError as error:
            raise LpgameError(f"Check {self.name!r}: {explain(error, CostSpec)}") from None
        vars(self)["attributes"] = ReadOnlyDict(costs)

    def applied(self, game: Game, binnings: Mapping[str, Binning]) -> Game:
        raised = {}
        for name, cost in self.attributes.items():
            attribute = game.attribute(name)
            raised[name] = binnings[name].cost(cost) if name in binnings else cost
            if attribute.family is None:
                prices = attribute.with_cost(raised[name]).move_costs
                if (prices < attribute.move_costs).any():
                    raised[name] = cost_matrix(np.maximum(prices, attribute.move_costs))
        return game.with_costs(raised)


def as_checks(checks: Iterable[Check | CheckSpec | Mapping[str, Any]]) -> tuple[Check, ...]:
    listed = []
    for check in checks:
        fields = vars(check) if isinstance(check, Check | CheckSpec) else check
        if not isinstance(fields, Mapping) or set(fields) != {"name", "price", "attributes"}:
            raise LpgameError(f"{check!r} is no check. Give Check(name, price, attributes), or a dict of those keys.")
        listed.append(Check(**fields))
    names = [check.name for check in listed]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise LpgameError(f"Two checks are named {repeated[0]!r}. Give each its own name.")
    return tuple(listed)
