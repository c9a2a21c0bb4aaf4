"""One form for all games that differ only in the order of their attributes or the unit of money.

A local search takes another path when its input changes in the last digit. Searching this form makes the answer
depend on neither the order nor the unit.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.costs import cost_matrix
from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation, Result

Scored = TypeVar("Scored", bound=Evaluation)

_KEPT_BITS = 38  # of a float's 53: about 11 digits, which drops the rounding of a change of unit and little else


def in_standard_order(game: Game) -> Game:
    """Return the game with its attributes sorted by their numbers.

    Free attributes come first. The one with the rarest good level leads, as it can sacrifice objects most cheaply.
    """

    def sort_key(index: int) -> tuple[object, ...]:
        attribute = game.attributes[index]
        good = _rounded(attribute.good).tolist()
        bad = _rounded(attribute.bad).tolist()
        part_in_profits = _rounded(game.parts[index] / game.money_scale).tolist()
        costs_in_profits = []
        if attribute.family is None:
            costs_in_profits = _rounded(attribute.move_costs / game.money_scale).ravel().tolist()
        return not attribute.is_free, min(good), good, bad, costs_in_profits, part_in_profits, attribute.name

    order = sorted(range(len(game.attributes)), key=sort_key)
    return game.with_attributes(game.attributes[index] for index in order)


def in_order_of(game: Game, result: Scored) -> Scored:
    """Turn the result of a reordered `game` into a result of `game` itself."""
    moves = dict(zip(result.game.names, result.strategy, strict=True))
    result = replace(result, game=game, strategy=tuple(moves[name] for name in game.names))
    if isinstance(result, Result):
        return replace(result, rivals=tuple(in_order_of(game, rival) for rival in result.rivals))
    return result


def in_profits(game: Game) -> Game:
    """Return the game with the adversary's money as shares of the profit, rounded to leave no trace of the unit.

    A game with a family is returned as it is, because a family's penalty need not scale with the money.
    """
    if any(attribute.family for attribute in game.attributes):
        return game
    scale = game.money_scale
    attributes = [
        Attribute(each.name, each.good, each.bad, cost=cost_matrix(_rounded(each.move_costs / scale)))
        for each in game.attributes
    ]
    profit = {name: _rounded(part / scale) for name, part in zip(game.names, game.parts, strict=True)}
    return replace(game, attributes=attributes, profit=profit)


def _rounded(numbers: Floats) -> Floats:
    mantissa, exponent = np.frexp(numbers)
    return np.asarray(np.ldexp(np.round(mantissa * 2.0**_KEPT_BITS), exponent - _KEPT_BITS))
