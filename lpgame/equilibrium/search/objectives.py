"""What a search maximises, on a scale of about 0 to 1: the adversary's gain or the defender's cost."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lpgame.model.family import ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import EARNINGS, FAR, GOOD, PLAYERS, UNMOVED, ScoreDistribution


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    game: Game
    rows: ClassVar[int]  # how many of a spectrum's populations it needs
    counts_costs: ClassVar[bool]

    @abstractmethod
    def by_level(self, display: ObservedShares, others: ScoreDistribution) -> Floats:
        """Each level's contribution, given the sum of the other attributes' log-ratios."""

    def value(self, display: ObservedShares, others: ScoreDistribution) -> Floats:
        """The objective, but for what the other attributes' moves cost."""
        return np.asarray(self.by_level(display, others).sum(axis=-1) - self.paid(display))

    def paid(self, display: ObservedShares) -> float:
        return display.paid / self.game.money_scale if self.counts_costs else 0.0

    def passing(self, display: ObservedShares, others: ScoreDistribution) -> Floats:
        """The weights of the others with which each level passes."""
        return others.below(self.game.log_cutoff - display.log_ratio.clip(-FAR, FAR))


class Gain(Objective):
    rows = 2
    counts_costs = True

    def by_level(self, display: ObservedShares, others: ScoreDistribution) -> Floats:
        passing = self.passing(display, others)
        earned = display.earnings * passing[PLAYERS] + display.shown * passing[EARNINGS]
        return np.asarray(earned / self.game.money_scale)


class Damage(Objective):
    rows = 4
    counts_costs = False

    def by_level(self, display: ObservedShares, others: ScoreDistribution) -> Floats:
        game, passing, share = self.game, self.passing(display, others), self.game.strategic_share
        misses = share * display.shown * passing[PLAYERS] + (1 - share) * display.unmoved * passing[UNMOVED]
        cost = game.miss_weight * misses + game.false_alarm_weight * display.good * (1 - passing[GOOD])
        return np.asarray(cost / game.cost_without_classifier)
