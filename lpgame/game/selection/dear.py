"""Subsets of attributes that are dear to fake, from which a selection can start.

Attributes that are dear may protect only together: the adversary can afford to fake any two of them, but not four.
Until that point all subsets score alike, and a search that adds one attribute at a time has nothing to go by.

An attribute's price is what mimicry of the good objects costs, for each unit of total variation that it removes.
"""

import math

from lpgame.game.selection.bait import information, mimicked_shares, spending
from lpgame.model.game import Game
from lpgame.tables.noise import total_variation


def dear_subsets(game: Game, names: list[str], size: int) -> list[list[str]]:
    """For each price, from the highest, return the `size` attributes that tell most among those at least as dear."""
    tells = {name: total_variation(game.attribute(name).good, game.attribute(name).bad) for name in names}
    prices = {name: _price(game, name, tells[name]) for name in names}
    telling_first = sorted(names, key=lambda name: -tells[name])
    subsets: list[list[str]] = []
    for least_price in sorted(set(prices.values()), reverse=True):
        subset = [name for name in telling_first if prices[name] >= least_price][:size]
        if len(subset) == size and subset not in subsets:
            subsets.append(subset)
    return subsets


def _price(game: Game, name: str, tells: float) -> float:
    """The price is infinite where mimicry hides nothing."""
    index = game.names.index(name)
    if not game.attributes[index].can_move:
        return math.inf
    mimicked = mimicked_shares(game, index)
    hidden = tells - information(mimicked)
    return spending(game, index, mimicked) / hidden if hidden > 0 else math.inf
