"""The paper's game played out on rows: bad rows move by the adversary's strategy, and Naive Bayes is retrained.

A strategic bad row at level i shows level j with the chance f[i, j] / p[i], where f is the strategy's flow and p[i]
the sum of its row. The classifier has the strategy's own ratios. A refit on the drawn moves would lose the ties on
which an equilibrium rests.
"""

import math
import zlib

import numpy as np

from lpgame.cards.content import least_approved
from lpgame.cards.scoring import total_points
from lpgame.individuals.naive_bayes import naive_bayes_card
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation
from lpgame.tables.bins import UNSEEN, Levels
from lpgame.validation.figures import APPROVAL_RATE, RowFigures, ScoredRows, figures_of_risks
from lpgame.validation.study import FittedRows

_LEAST_DRAWS = 10_000  # few bad rows move several times each, so that luck adds little
_UNDER_ONE = 1 - 1e-12  # keeps a level plus a draw from rounding up to the next level


def on_rows(result: Evaluation, fold: FittedRows, seed: int, approval_rate: float = APPROVAL_RATE) -> RowFigures:
    """The figures of the retrained classifier on the fold's rows, once the bad ones have moved."""
    game = result.game
    good_rows = np.flatnonzero(~fold.is_bad)
    bad_rows = np.flatnonzero(fold.is_bad)
    drawn_rows = np.tile(bad_rows, math.ceil(_LEAST_DRAWS / len(bad_rows)))
    is_strategic = np.random.default_rng(seed).random(len(drawn_rows)) < game.strategic_share
    good_levels, shown_levels = {}, {}
    for name, flows in zip(game.names, result.strategy, strict=True):
        # Seeding by name gives an attribute the same luck in every subset.
        random = np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])
        true_levels = fold.levels[name].take(drawn_rows)
        moved = _moved(true_levels, np.asarray(flows), random.random(len(drawn_rows)))
        shown_levels[name] = np.where(is_strategic, moved, true_levels)
        good_levels[name] = fold.levels[name].take(good_rows)

    card = naive_bayes_card(game, fold.fit.binnings, result.strategy)
    good = ScoredRows(-total_points(card, good_levels), fold.book.take(good_rows))
    bad = ScoredRows(-total_points(card, shown_levels), fold.book.take(drawn_rows))
    return figures_of_risks(game, good, bad, -least_approved(card), approval_rate)


def _moved(levels: Levels, flows: Floats, draws: Floats) -> Levels:
    """The level that each row shows, given a uniform draw for each. A row without a level stays as it is."""
    size = len(flows)
    cumulative = flows.cumsum(axis=1)
    # Level i's cumulative chances are shifted to run from i to i + 1, so that one search serves all rows.
    shifted = (cumulative / cumulative[:, -1:] + np.arange(size)[:, None]).ravel()
    shown = shifted.searchsorted(levels + draws * _UNDER_ONE, side="right") % size
    return np.where(levels == UNSEEN, UNSEEN, shown).astype(levels.dtype)
