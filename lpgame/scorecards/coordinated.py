"""The paper's game played out on rows: bad rows move by the adversary's strategy, and Naive Bayes is retrained."""

import zlib

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation
from lpgame.model.strategy import all_observed_shares
from lpgame.tables.binning import UNSEEN, Levels
from lpgame.validation.figures import APPROVAL_RATE, RowFigures, figures_of_risks
from lpgame.validation.study import Fold

_LEAST_DRAWS = 10_000  # few bad rows move several times each, so that luck adds little


def on_rows(result: Evaluation, stage: Fold, seed: int, approval_rate: float = APPROVAL_RATE) -> RowFigures:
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
    return figures_of_risks(game, good, bad, game.log_cutoff, approval_rate)


def _moved(levels: Levels, flows: Floats, luck: Floats) -> Levels:
    size = len(flows)
    reached = flows.cumsum(axis=1)
    ladder = (reached / reached[:, -1:] + np.arange(size)[:, None]).ravel()
    shown = ladder.searchsorted(levels + luck * (1 - 1e-12), side="right") % size
    return np.where(levels == UNSEEN, UNSEEN, shown).astype(levels.dtype)
