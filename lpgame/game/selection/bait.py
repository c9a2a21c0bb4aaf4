"""Bait: attributes on which the adversary gives up some objects, so that the rest look better.

The defender then learns more than the adversary has to show. That is the adversary's choice, and no merit of the
attribute: a useless one serves as well.

What an attribute tells is the total variation distance between its good shares and the bad shares that are shown. It
is erasable if mimicry brings that distance to 0 for about what the adversary spends on it anyway. It is inflated if
the distance is greater at the equilibrium than it is today.

Subsets of attributes that are dear to fake, from which a selection can start.

Attributes that are dear may protect only together: the adversary can afford to fake any two of them, but not four.
Until that point all subsets score alike, and a search that adds one attribute at a time has nothing to go by.

An attribute's price is what mimicry of the good objects costs, for each unit of total variation that it removes.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from lpgame.game.search.starts import mimicking_move
from lpgame.model.family import ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Money
from lpgame.model.results import Evaluation
from lpgame.model.strategy import all_observed_shares, observed_shares
from lpgame.tables.noise import total_variation

_NOTICEABLE = 1e-3  # in total variation: less may come from a hasty search, or from the bins of a continuous attribute
_SMALL_CHANGE = 0.01  # of the adversary's gain: a further cost that would not keep it from erasing an attribute


@dataclass(frozen=True)
class Bait:
    """What to take out of a game, so that its attributes get no credit as bait.

    `erasable` has those that the adversary could erase for what it spends on them already, with the cost of that.
    `inflated` has the others that tell more at the equilibrium than they do today. `is_used` says whether any
    attribute is inflated, or is erasable and yet tells something.
    """

    erasable: Mapping[str, Money]
    inflated: frozenset[str]
    is_used: bool


def find_bait(equilibrium: Evaluation) -> Bait:
    """Return the attributes that are erasable or inflated at this equilibrium."""
    game = equilibrium.game
    erasable: dict[str, Money] = {}
    inflated: set[str] = set()
    is_used = False
    for index, shown in enumerate(all_observed_shares(game, equilibrium.strategy)):
        attribute = game.attributes[index]
        if not attribute.can_move:
            continue
        mimicked = mimicked_shares(game, index)
        erasing_cost = spending(game, index, mimicked)
        affordable = spending(game, index, shown) + _SMALL_CHANGE * equilibrium.gain
        if information(mimicked) <= _NOTICEABLE and erasing_cost <= affordable:
            erasable[attribute.name] = erasing_cost
            if information(shown) > _NOTICEABLE:
                is_used = True
        elif information(shown) > total_variation(attribute.good, attribute.bad) + _NOTICEABLE:
            inflated.add(attribute.name)
            is_used = True
    return Bait(erasable, frozenset(inflated), is_used)


def mimicked_shares(game: Game, index: int) -> ObservedShares:
    """Return what an attribute shows once the bad objects mimic the good ones, as far as they can."""
    return observed_shares(game, index, mimicking_move(game.attributes[index], game.strategic_share))


def information(shown: ObservedShares) -> float:
    """Return how much an attribute tells by what it shows."""
    return total_variation(shown.good, shown.seen)


def spending(game: Game, index: int, shown: ObservedShares) -> Money:
    """Return what the moves cost if every object passes, whether they are paid for always or come off the profit."""
    part = game.parts[index]
    profit = part[0] if game.attributes[index].family else shown.shown @ part
    return max(0.0, float(shown.paid + profit - shown.earnings.sum()))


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
