"""What an object earns at each likelihood ratio of one attribute, while the other attributes' moves are held.

Naive Bayes passes an object when r * exp(S) <= threshold. Here r is the likelihood ratio of the level that the object
shows, and S is the sum of the other attributes' log-ratios, which is independent of r. So

    chance of passing at r  =  P(S <= log(threshold / r))

S takes finitely many values, so the chance falls with r in steps: one step for each value. Leaving a step out gives
its ratios the chance of the next lower step. A thinned staircase therefore never overstates what is earned.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.model.score_distribution import EARNINGS, INFINITE_LOG_RATIO, PLAYERS, ScoreDistribution

# Keeps a step's ratio finite. At exp(60), about 1e26, any level that good objects really show is wide open already.
_GREATEST_LOG_RATIO = 60.0


@dataclass(frozen=True, eq=False)
class Staircase:
    """An object whose level has a ratio of at most `ratios[k]` passes with `chances[k]`.

    It then also earns, in expectation, `earnings[k]` in money from the other attributes' parts of the profit.
    Ratios ascend, and past the last an object is blocked. Where steps were left out or merged, a chance may be
    too low by up to `shortfall`.
    """

    ratios: Floats
    chances: Floats
    earnings: Floats
    shortfall: float = 0.0

    def __len__(self) -> int:
        return len(self.ratios)

    @classmethod
    def single(cls, ratio: float, earnings: Money = 0.0) -> "Staircase":
        """One step: an object passes for certain up to `ratio`, and never above it."""
        return cls(np.array([ratio]), np.ones(1), np.array([earnings]))

    @classmethod
    def against(cls, game: Game, others: ScoreDistribution, steps: int, current: Floats) -> "Staircase":
        """The staircase that the other attributes' scores make, thinned to about `steps` where it has more.

        `current` holds the attribute's present log-ratios. The steps on which they stand are always kept, so the
        present strategy is valued in full.
        """
        others = others.keep(others.values < INFINITE_LOG_RATIO)  # an infinite score is blocked at any ratio
        kept = _kept_scores(game, others, steps, current)

        # The greatest share of players whose scores lie in one run of dropped ones.
        players_below = others.cumulative[PLAYERS]
        run_starts = np.append(0, kept + 1)
        run_ends = np.append(kept, len(others))
        shortfall = float((players_below[run_ends] - players_below[run_starts]).max())

        kept = kept[::-1]  # the highest score leaves room for the lowest ratio
        ratios = game.threshold * np.exp(np.minimum(-others.values[kept], _GREATEST_LOG_RATIO))
        totals = others.cumulative[:, kept + 1]
        return cls(ratios, chances=totals[PLAYERS], earnings=totals[EARNINGS], shortfall=shortfall)


def _kept_scores(game: Game, others: ScoreDistribution, steps: int, current: Floats) -> Integers:
    """The positions of the scores that become steps: the players' quantiles, and those on which `current` stands."""
    if len(others) <= steps:
        return np.arange(len(others))
    players_up_to = others.cumulative[PLAYERS, 1:]
    quantiles = players_up_to.searchsorted(np.linspace(0, players_up_to[-1], steps + 1)[1:])
    standing = others.values.searchsorted(game.log_cutoff - current, side="right") - 1
    return np.unique(np.concatenate([quantiles, standing]).clip(0, len(others) - 1))
