"""Strategies to climb from. They end far apart, and each kind wins on some games."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.milp.transport import along_ladder, mimicry
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.strategy import Move, Strategy, observed_shares, resting_move

_SACRIFICES = (0.15, 0.4)  # by how much the leader lowers the log-ratio of most objects
_FREE_PLAYERS = 2


def mimicking_move(attribute: Attribute, strategic_share: float) -> Move:
    family = attribute.family
    if family is None:
        return mimicry(attribute, strategic_share)
    return float(np.append(family.mimicking(strategic_share), family.stay).clip(family.low, family.high)[0])


@dataclass(frozen=True, eq=False)
class Starts:
    game: Game

    @cached_property
    def movable(self) -> list[int]:
        return [index for index, attribute in enumerate(self.game.attributes) if attribute.can_move]

    @cached_property
    def idle(self) -> list[int]:
        """Free attributes beyond the first few. They can vanish by mimicry, and seldom do better."""
        game = self.game
        free = [i for i in self.movable if game.attributes[i].is_free and np.ptp(game.parts[i]) == 0]
        return free[_FREE_PLAYERS:] if game.strategic_share == 1 else []

    @cached_property
    def active(self) -> list[int]:
        """The attributes that take part in the wide search, the cheapest to mimic first."""
        active = [index for index in self.movable if index not in self.idle]
        return sorted(active, key=lambda index: round(self.mimicry_costs[index], 9))

    @property
    def is_smooth(self) -> bool:
        """Whether only continuous families move."""
        return all(self.game.attributes[i].family and self.game.attributes[i].rebin for i in self.movable)

    @cached_property
    def resting(self) -> Strategy:
        return [resting_move(attribute) for attribute in self.game.attributes]

    @cached_property
    def mimicry(self) -> Strategy:
        return [mimicking_move(attribute, self.game.strategic_share) for attribute in self.game.attributes]

    @cached_property
    def mimicry_costs(self) -> list[float]:
        """What mimicry takes off each attribute's earnings, as a share of the profit."""
        game = self.game
        shown = [observed_shares(game, index, move) for index, move in enumerate(self.mimicry)]
        means = [each.shown @ np.resize(part, len(each.shown)) for each, part in zip(shown, game.parts, strict=True)]
        lost = [each.paid + mean - each.earnings.sum() for each, mean in zip(shown, means, strict=True)]
        return [float(amount / game.money_scale) for amount in lost]

    def mimicking(self, chosen: list[int]) -> list[Move]:
        """The chosen attributes and the idle ones mimic, and the others rest."""
        mimics = {*chosen, *self.idle}
        return [(self.mimicry if index in mimics else self.resting)[index] for index in range(len(self.resting))]

    def planned(self, known: list[Strategy]) -> Iterator[tuple[Strategy, list[int]]]:
        """Each start, with the order in which the attributes first respond."""
        cheap_first, dear_first = self.active, self.active[::-1]
        free, cheap = ([i for i in cheap_first if self.mimicry_costs[i] <= price] for price in (1e-9, 0.05))
        yield from ((strategy, cheap_first) for strategy in known)
        yield self.mimicry, cheap_first
        yield self.mimicking([]), cheap_first
        yield self.mimicking(cheap), cheap_first
        yield self.mimicry, dear_first
        yield self.mimicking(free), dear_first
        leader = self.game.attributes[cheap_first[0]]
        if leader.family is None and np.isfinite(leader.move_costs).all():
            for sacrifice in _SACRIFICES:
                strategy = self.mimicking(cheap)
                strategy[cheap_first[0]] = self._sacrificing(leader, sacrifice)
                yield strategy, dear_first

    def _sacrificing(self, leader: Attribute, sacrifice: float) -> Move:
        """Give up some objects at the rarest good level, so that the rest look better than good."""
        share = self.game.strategic_share
        ratio = min(self.game.threshold, 1.0) * np.exp(-sacrifice)
        shown = np.maximum(ratio * leader.good - (1 - share) * leader.bad, 0.0) / share
        shown[leader.good.argmin()] += 1 - shown.sum()
        return along_ladder(leader, shown if shown.min() >= 0 else leader.good)
