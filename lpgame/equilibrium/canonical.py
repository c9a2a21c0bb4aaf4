"""One form for all games that differ only in the order of their attributes or the unit of money."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.costs import cost_matrix
from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation, Result

Scored = TypeVar("Scored", bound=Evaluation)


def in_standard_order(game: Game) -> Game:
    """Free attributes first, the one with the rarest good level leading: it blocks objects most cheaply."""

    def key(index: int) -> tuple[object, ...]:
        attribute, scale = game.attributes[index], game.money_scale
        costs = [] if attribute.family else _rounded(attribute.move_costs / scale).ravel().tolist()
        good, bad, part = (
            _rounded(each).tolist() for each in (attribute.good, attribute.bad, game.parts[index] / scale)
        )
        return not attribute.is_free, min(good), good, bad, costs, part, attribute.name

    return game.with_attributes(game.attributes[index] for index in sorted(range(len(game.names)), key=key))


def in_order_of(game: Game, result: Scored) -> Scored:
    """The result of a reordered `game`, as a result of `game` itself."""
    moves = dict(zip(result.game.names, result.strategy, strict=True))
    result = replace(result, game=game, strategy=tuple(moves[name] for name in game.names))
    if isinstance(result, Result):
        return replace(result, rivals=tuple(in_order_of(game, rival) for rival in result.rivals))
    return result


def in_profits(game: Game) -> Game:
    """The game with all money as shares of the profit, rounded so that no trace of the unit is left."""
    if any(attribute.family for attribute in game.attributes):
        return game  # a family's penalty need not scale with the money
    scale = game.money_scale
    attributes = [
        Attribute(each.name, each.good, each.bad, cost=cost_matrix(_rounded(each.move_costs / scale)))
        for each in game.attributes
    ]
    profit = {name: _rounded(part / scale) for name, part in zip(game.names, game.parts, strict=True)}
    return replace(game, attributes=attributes, profit=profit)


def _rounded(numbers: Floats) -> Floats:
    mantissa, exponent = np.frexp(numbers)
    return np.asarray(np.ldexp(np.round(mantissa * 2.0**38), exponent - 38))
