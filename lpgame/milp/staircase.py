"""What an object earns at each likelihood ratio of one attribute."""

from dataclasses import dataclass

import numpy as np

from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import EARNINGS, FAR, PLAYERS, ScoreDistribution

_GREATEST_LOG_RATIO = 60.0


@dataclass(frozen=True, eq=False)
class Staircase:
    """An object whose level has a ratio of at most `ratios[k]` passes with `chances[k]`.

    It then also earns, in expectation, `earnings[k]` from the other attributes' parts of the profit.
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
    def single(cls, ratio: float, earnings: float = 0.0) -> "Staircase":
        return cls(np.array([ratio]), np.ones(1), np.array([earnings]))

    @classmethod
    def against(cls, game: Game, others: ScoreDistribution, steps: int, current: Floats) -> "Staircase":
        """The staircase that `others` make, thinned to about `steps` where it has more.

        Thinning only understates earnings, and keeps the steps on which the `current` log-ratios stand.
        """
        others = others.keep(others.values < FAR)
        kept = np.arange(len(others))
        if len(others) > steps:
            mass = others.cumulative[PLAYERS, 1:]
            quantiles = mass.searchsorted(np.linspace(0, mass[-1], steps + 1)[1:])
            standing = others.values.searchsorted(game.log_cutoff - current, side="right") - 1
            kept = np.unique(np.concatenate([quantiles, standing]).clip(0, len(others) - 1))
        after = np.append(0, kept + 1)
        before_next = np.append(kept, len(others))
        shortfall = float((others.cumulative[PLAYERS, before_next] - others.cumulative[PLAYERS, after]).max())
        kept = kept[::-1]
        ratios = game.threshold * np.exp(np.minimum(-others.values[kept], _GREATEST_LOG_RATIO))
        totals = others.cumulative[:, kept + 1]
        return cls(ratios, totals[PLAYERS], totals[EARNINGS], shortfall)
