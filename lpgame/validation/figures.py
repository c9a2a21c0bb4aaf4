"""A classifier's figures: by the model, on rows, and over folds."""

import zlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation
from lpgame.model.stakes import TIE
from lpgame.model.strategy import all_observed_shares
from lpgame.tables.binning import UNSEEN, Levels
from lpgame.validation.study import Fold

APPROVAL_RATE = 0.7
_LEAST_DRAWS = 10_000  # few bad rows move several times each, so that luck adds little


@dataclass(frozen=True)
class Figures:
    expected_cost: float
    error: float
    miss_rate: float
    false_alarm_rate: float
    auc: float
    bad_rate_approved: float  # among the best-scored applicants, up to the approval rate

    @classmethod
    def of_rates(cls, game: Game, misses: float, false_alarms: float, auc: float, bad_rate: float) -> "Figures":
        return cls(
            game.expected_cost(misses, false_alarms),
            game.error(misses, false_alarms),
            misses,
            false_alarms,
            auc,
            bad_rate,
        )


@dataclass(frozen=True)
class Spread:
    """The mean and the standard deviation over folds."""

    mean: Figures
    sd: Figures

    @classmethod
    def over(cls, folds: Sequence[Figures]) -> "Spread":
        table = np.array([astuple(each) for each in folds])
        return cls(Figures(*table.mean(axis=0).tolist()), Figures(*table.std(axis=0, ddof=1).tolist()))


def on_rows(result: Evaluation, stage: Fold, seed: int, approval_rate: float = APPROVAL_RATE) -> Figures:
    """Move the bad rows by the strategy, and classify by its own ratios: a refit on the draws would lose the ties."""
    game, bad_rows = result.game, np.flatnonzero(stage.is_bad)
    draws = np.tile(bad_rows, -(-_LEAST_DRAWS // len(bad_rows)))
    plays = np.random.default_rng(seed).random(len(draws)) < game.strategic_share
    good, bad = np.zeros(len(stage.is_bad) - len(bad_rows)), np.zeros(len(draws))
    for name, flows, shown in zip(game.names, result.strategy, all_observed_shares(game, result.strategy), strict=True):
        levels, evidence = stage.levels[name], np.append(shown.log_ratio, 0.0)
        # Seeding by name gives an attribute the same luck in every subset.
        luck = np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))]).random(len(draws))
        good += evidence[levels[~stage.is_bad]]
        bad += evidence[np.where(plays, _moved(levels[draws], np.asarray(flows), luck), levels[draws])]
    good.sort()
    bad.sort()
    outscored = good.searchsorted(bad - TIE) + good.searchsorted(bad + TIE, side="right")
    return Figures.of_rates(
        game,
        float((bad <= game.log_cutoff).mean()),
        float((good > game.log_cutoff).mean()),
        float(outscored.mean() / (2 * len(good))),
        _bad_rate_approved(good, bad, game.bad_share, approval_rate),
    )


def _moved(levels: Levels, flows: Floats, luck: Floats) -> Levels:
    size = len(flows)
    reached = flows.cumsum(axis=1)
    ladder = (reached / reached[:, -1:] + np.arange(size)[:, None]).ravel()
    shown = ladder.searchsorted(levels + luck * (1 - 1e-12), side="right") % size
    return np.where(levels == UNSEEN, UNSEEN, shown).astype(levels.dtype)


def _bad_rate_approved(good: Floats, bad: Floats, bad_share: float, approval_rate: float) -> float:
    """For sorted scores. Applicants who tie at the limit are approved by lot."""
    limits = np.unique(np.concatenate([good, bad]))
    limits = limits[np.append(limits[1:] > limits[:-1] + TIE, True)]
    bad_in = bad_share * np.append(0, bad.searchsorted(limits, side="right")) / len(bad)
    good_in = (1 - bad_share) * np.append(0, good.searchsorted(limits, side="right")) / len(good)
    return float(np.interp(approval_rate, bad_in + good_in, bad_in) / approval_rate)
