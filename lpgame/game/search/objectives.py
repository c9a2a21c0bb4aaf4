"""What a search maximises, on a scale of about 1, and how closely it looks at each of its stages.

An object passes when its log-ratios sum to at most the cutoff. Attributes are independent, so with the others held,
an object at level j of one attribute passes with the chance

    F(cutoff - log_ratio[j]),    F being the distribution function of the others' sum.

Both objectives are therefore a sum over the levels, in which each term depends on its own level alone.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lpgame.model.family import ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.score_distribution import EARNINGS, GOOD, INFINITE_LOG_RATIO, PLAYERS, UNMOVED, ScoreDistribution

GREATEST_LOG_RATIO = 60.0  # keeps exp() finite; so great a ratio limits no level in practice

EQUAL_VALUE = 1e-12  # values of an objective this close differ by rounding alone
_NEAR_BEST = 0.01  # as a share of the best gain; `Ties.FOUND` promises this figure to users


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    """A function of one attribute's observed shares and of `others`, the score that the other attributes give."""

    game: Game
    rows: ClassVar[int]  # how many rows of a score distribution's weights it reads
    counts_costs: ClassVar[bool]  # whether the costs of moving come off it

    @abstractmethod
    def by_level(self, observed: ObservedShares, others: ScoreDistribution) -> Floats:
        """Return each level's term of the objective, before any costs that are paid in advance."""

    @abstractmethod
    def coefficients(self, index: int) -> tuple[Floats, Floats]:
        """Return `by_level` for compiled code: the slopes and intercepts that `worth.Levels` describes."""

    def value(self, observed: ObservedShares, others: ScoreDistribution) -> Floats:
        """Return the objective, leaving out what the other attributes pay for their moves."""
        return np.asarray(self.by_level(observed, others).sum(axis=-1) - self.paid(observed))

    def paid(self, observed: ObservedShares) -> InProfits:
        """Return what the attribute's moves take off the objective, whether or not an object passes."""
        return observed.paid / self.game.money_scale if self.counts_costs else 0.0

    def passing(self, observed: ObservedShares, others: ScoreDistribution) -> Floats:
        """Return F(cutoff - log_ratio) for each level, with one row for each row of the others' weights."""
        return others.below(self.game.log_cutoff - observed.log_ratio.clip(-INFINITE_LOG_RATIO, INFINITE_LOG_RATIO))

    def greatest_passing_ratios(self, other_scores: Floats) -> Floats:
        """Return the greatest likelihood ratio that passes together with each of these scores."""
        return np.asarray(self.game.threshold * np.exp(np.minimum(-other_scores, GREATEST_LOG_RATIO)))


class Gain(Objective):
    """The adversary's gain, in profits."""

    rows = 2
    counts_costs = True

    def by_level(self, observed: ObservedShares, others: ScoreDistribution) -> Floats:
        passing = self.passing(observed, others)
        earned_here = observed.earnings * passing[PLAYERS]
        earned_elsewhere = observed.shown * passing[EARNINGS]
        return np.asarray((earned_here + earned_elsewhere) / self.game.money_scale)

    def coefficients(self, index: int) -> tuple[Floats, Floats]:
        slopes, intercepts = np.zeros((2, self.rows, self.game.attributes[index].size))
        slopes[PLAYERS] = self.game.parts[index] / self.game.money_scale
        slopes[EARNINGS] = 1 / self.game.money_scale
        return slopes, intercepts


class DefenderCost(Objective):
    """The defender's expected cost less that of blocking everyone, as a share of the cost without a classifier."""

    rows = 4
    counts_costs = False

    def by_level(self, observed: ObservedShares, others: ScoreDistribution) -> Floats:
        game = self.game
        share = game.strategic_share
        passing = self.passing(observed, others)
        misses = share * observed.shown * passing[PLAYERS] + (1 - share) * observed.unmoved * passing[UNMOVED]
        cost = game.miss_weight * misses - game.false_alarm_weight * observed.good * passing[GOOD]
        return np.asarray(cost / game.cost_without_classifier)

    def coefficients(self, index: int) -> tuple[Floats, Floats]:
        game = self.game
        attribute = game.attributes[index]
        slopes, intercepts = np.zeros((2, self.rows, attribute.size))
        slopes[PLAYERS] = game.miss_weight * game.strategic_share
        intercepts[UNMOVED] = game.miss_weight * (1 - game.strategic_share) * attribute.bad
        intercepts[GOOD] = -game.false_alarm_weight * attribute.good
        return slopes / game.cost_without_classifier, intercepts / game.cost_without_classifier


def is_near_best(gain: float, best_gain: float) -> bool:
    """Say whether `gain` makes a strategy a rival of the best. Both gains must be in the same unit."""
    return gain >= best_gain - _NEAR_BEST * abs(best_gain)


@dataclass(frozen=True)
class SearchPrecision:
    """The limits of one best response. More atoms and nodes, or a smaller tolerance, buy accuracy with time."""

    atoms: int  # about how many values the distribution of the other attributes' score keeps
    nodes: int  # the most linear programs that one response solves
    tolerance: InProfits  # a new move must be better by more than this
    is_polish: bool = False  # a family looks only around its present T, and moves that gain nothing are undone


# For telling good starts from poor ones. Most of the time is spent here.
ROUGH = SearchPrecision(atoms=120, nodes=25, tolerance=3e-4)
# For the one or two strategies that may become the answer.
FINE = SearchPrecision(atoms=500, nodes=30, tolerance=1e-5, is_polish=True)
