"""One form for all games that differ only in the order of their attributes or the unit of money.

A local search takes another path when its input changes in the last digit. Searching this form makes the answer
depend on neither the order nor the unit.
"""

from collections import Counter
from dataclasses import replace
from typing import TypeVar

import numpy as np

from lpgame.model.attribute import MANY_LEVELS, Attribute
from lpgame.model.costs import Cost, FlatCost, LadderCost, cost_matrix
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import Evaluation, Result

Scored = TypeVar("Scored", bound=Evaluation)

_KEPT_BITS = 38  # of a float's 53: about 11 digits, which drops the rounding of a change of unit and little else


def in_standard_order(game: Game) -> Game:
    """Return the game with its attributes sorted by their numbers.

    Free attributes come first. The one with the rarest good level leads, as it can sacrifice objects most cheaply.
    """

    shares = [(_sortable(each.good), _sortable(each.bad)) for each in game.attributes]
    repeats = Counter(shares)

    def sort_key(index: int) -> tuple[object, ...]:
        attribute = game.attributes[index]
        rarest_good = _rounded(attribute.good).min()
        costs = b""  # they are many, and matter only between attributes with the same shares
        if attribute.family is None and repeats[shares[index]] > 1:
            costs = _sortable(attribute.move_costs / game.money_scale)
        part = _sortable(game.parts[index] / game.money_scale)
        return not attribute.is_free, rarest_good, shares[index], costs, part, attribute.name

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
        Attribute(each.name, each.good, each.bad, cost=_cost_in_profits(each, scale), values=each.values)
        for each in game.attributes
    ]
    profit = {name: _rounded(part / scale) for name, part in zip(game.names, game.parts, strict=True)}
    return replace(game, attributes=attributes, profit=profit)


def _cost_in_profits(attribute: Attribute, scale: Money) -> Cost:
    """Return the cost as a share of `scale`. With many levels it keeps its kind, which saves passes over its matrix."""
    cost = attribute.cost
    if attribute.size > MANY_LEVELS and isinstance(cost, FlatCost):
        return FlatCost(float(_rounded(np.array(cost.price / scale))))
    if attribute.size > MANY_LEVELS and isinstance(cost, LadderCost):
        up, down, flat = _rounded(np.array([cost.up, cost.down, cost.flat]) / scale).tolist()
        return replace(cost, up=up, down=down, flat=flat)
    return cost_matrix(_rounded(attribute.move_costs / scale))


def _sortable(numbers: Floats) -> bytes:
    """Return bytes that sort as the list of the rounded numbers does. None of them may be negative."""
    return np.abs(_rounded(numbers)).astype(">f8").tobytes()


def _rounded(numbers: Floats) -> Floats:
    mantissa, exponent = np.frexp(numbers)
    return np.asarray(np.ldexp(np.round(mantissa * 2.0**_KEPT_BITS), exponent - _KEPT_BITS))
