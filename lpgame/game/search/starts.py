"""Strategies for the search to start from. They lead to optima far apart, and each kind wins on some games.

They are made of two kinds of move:

- Resting: nobody moves.
- Mimicry: the bad class shows the good class's shares, as nearly as it can, so that the attribute tells nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.game.milp.transport import mimicry
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import InProfits
from lpgame.model.strategy import Move, Strategy, observed_shares, rebalanced, resting_move

_ACTIVE_FREE_ATTRIBUTES = 2  # further free attributes seldom do better than mimicry, and would use up the budget
_COSTLESS: InProfits = 1e-9  # mimicry that costs this little is free, but for rounding
_CHEAP: InProfits = 0.05  # mimicry that costs this little is likely to pay
_COST_DIGITS = 9  # costs are ranked at this many decimals, so that rounding does not decide the order

# With more moves than these, a search takes minutes.
_MOST_MOVES = 40_000  # as of 200 levels
_MOST_MOVES_ON_PASS = 2_500  # as of 50 levels: each move then has a variable for several chances of passing


def mimicking_move(attribute: Attribute, strategic_share: float) -> Move:
    """Return the move that makes the bad class look most like the good one. A family that has none stays put."""
    family = attribute.family
    if family is None:
        return mimicry(attribute, strategic_share)
    parameters = family.mimicking(strategic_share)
    likeliest = parameters[0] if len(parameters) else family.stay
    return float(np.clip(likeliest, family.low, family.high))


@dataclass(frozen=True, eq=False)
class Starts:
    """The starts of one game, and the part that each attribute takes in the search. Attributes go by their index."""

    game: Game

    @cached_property
    def movable(self) -> list[int]:
        """The attributes that have any move."""
        return [index for index, attribute in enumerate(self.game.attributes) if attribute.can_move]

    @cached_property
    def idle(self) -> list[int]:
        """The free attributes beyond the first few. They mimic until the final polish."""
        game = self.game
        if game.strategic_share < 1:
            return []  # the players alone may be too few to hide the attribute
        free = [index for index in self.movable if game.attributes[index].is_free and np.ptp(game.parts[index]) == 0]
        return free[_ACTIVE_FREE_ATTRIBUTES:]

    @cached_property
    def active(self) -> list[int]:
        """The attributes that take part in the whole search, the cheapest to mimic first."""
        active = [index for index in self.movable if index not in self.idle]
        return sorted(active, key=lambda index: round(self._mimicry_costs[index], _COST_DIGITS))

    @property
    def is_smooth(self) -> bool:
        """Whether only continuous families move."""
        movable = [self.game.attributes[index] for index in self.movable]
        return all(attribute.family and attribute.rebin for attribute in movable)

    @cached_property
    def resting(self) -> Strategy:
        """The strategy in which every attribute rests."""
        return [resting_move(attribute) for attribute in self.game.attributes]

    @cached_property
    def mimicry(self) -> Strategy:
        """The strategy in which every attribute mimics."""
        return [mimicking_move(attribute, self.game.strategic_share) for attribute in self.game.attributes]

    def mimicking(self, dearest: InProfits) -> Strategy:
        """Return the strategy in which an attribute mimics if that costs at most so much, and else rests."""
        moves = zip(self.mimicry, self.resting, self._mimicry_costs, strict=True)
        return [mimicking if cost <= dearest else resting for mimicking, resting, cost in moves]

    @property
    def planned(self) -> list[tuple[Strategy, list[int]]]:
        """The starts that every search tries, each with the order in which the attributes first respond to it."""
        cheapest_first, dearest_first = self.active, self.active[::-1]
        idle_mimic = [self.mimicry[index] if index in self.idle else move for index, move in enumerate(self.resting)]
        return [
            (self.mimicry, cheapest_first),
            (idle_mimic, cheapest_first),
            (self.mimicking(_CHEAP), cheapest_first),
            (self.mimicry, dearest_first),
            (self.mimicking(_COSTLESS), dearest_first),
        ]

    def at_random(self, random: np.random.Generator) -> Strategy:
        """Return a strategy in which each attribute makes a random allowed move."""
        strategy = list(self.resting)
        for index in self.movable:
            attribute = self.game.attributes[index]
            if attribute.family is not None:
                strategy[index] = random.uniform(attribute.family.low, attribute.family.high)
            else:
                # Squared, so that some levels come out nearly empty and others crowded.
                appeal = random.exponential(size=attribute.size) ** 2
                strategy[index] = rebalanced(np.isfinite(attribute.move_costs) * appeal, attribute.bad)
        return strategy

    @cached_property
    def _mimicry_costs(self) -> list[InProfits]:
        """What mimicry takes from each attribute: the costs paid in advance, and those that come off its earnings."""
        costs = []
        for index, move in enumerate(self.mimicry):
            observed = observed_shares(self.game, index, move)
            full_earnings = observed.shown @ np.resize(self.game.parts[index], len(observed.shown))
            lost = observed.paid + full_earnings - observed.earnings.sum()
            costs.append(float(lost / self.game.money_scale))
        return costs


@dataclass(frozen=True, eq=False)
class SearchableStarts(Starts):
    """Starts in which only the affordable attributes count as movable. `counts_costs` is that of the objective.

    Unless its cost is flat or a ladder, an attribute's response is a linear program with a variable for each move, and
    a search solves hundreds of them. An attribute with too many moves therefore keeps the move that a start gives it:
    its best alone, mimicry, or none. That can widen the gap, but not falsify it, as the bounds still cover every move.
    """

    counts_costs: bool = True

    @cached_property
    def movable(self) -> list[int]:
        return [
            index
            for index, attribute in enumerate(self.game.attributes)
            if attribute.can_move and self._is_affordable(attribute)
        ]

    def _is_affordable(self, attribute: Attribute) -> bool:
        if attribute.family is not None or attribute.is_free:
            return True
        moves = int(np.isfinite(attribute.move_costs).sum())
        if self.counts_costs and self.game.pay == "on_pass":
            return moves <= _MOST_MOVES_ON_PASS
        return moves <= _MOST_MOVES or attribute.rungs is not None or attribute.is_flat
