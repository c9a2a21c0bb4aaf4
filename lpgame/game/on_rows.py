"""The paper's game played out on rows: bad rows move by the adversary's strategy, and Naive Bayes is retrained.

A strategic bad row at level i shows level j with the chance f[i, j] / p[i], where f is the strategy's flow and p[i]
the sum of its row. The classifier has the strategy's own ratios. A refit on the drawn moves would lose the ties on
which an equilibrium rests.

The classifier has the threshold of its game, and its mistakes are costed at the stakes of the rows.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from lpgame.evidence.figures import ApprovalCurve, DecidedRows
from lpgame.evidence.paired import standard_deviation
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation, Figures
from lpgame.model.strategy import observed_shares
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import UNSEEN, Levels
from lpgame.tables.columns.book import Book, or_ones

_LEAST_DRAWS = 10_000  # few bad rows move several times each, so that luck adds little
_UNDER_ONE = 1 - 1e-12  # keeps a level plus a draw from rounding up to the next level
APPROVAL_RATE = 0.7  # lenders compare scores by the bad rate at one rate of approval; this one serves if none is given


@dataclass(frozen=True)
class RowFigures(Figures):
    """The figures of a score on rows, with two that say how well it ranks them.

    Attributes
    ----------
    expected_cost : float
        What the mistakes cost for each applicant, in the money of `miss_cost`.
    error : float
        The chance of a wrong decision, with the classes weighted by `bad_share`.
    miss_rate : float
        The share of the bad rows that pass.
    false_alarm_rate : float
        The share of the good rows that are blocked.
    auc : float
        The chance that a bad row looks riskier than a good one. A tie counts half.
    bad_rate_approved : float
        The share of bad applicants among the safest-looking ones, taken up to the approval rate.
    """

    auc: float
    bad_rate_approved: float


@dataclass(frozen=True)
class Spread:
    """How figures vary over the folds.

    Attributes
    ----------
    mean : RowFigures
        The figures of all held-out rows together, each row by its weight and its money.
    sd : RowFigures
        The sample standard deviation of each figure. It is NaN on test rows, which are a single fold.
    """

    mean: RowFigures
    sd: RowFigures


def row_figures(rows: DecidedRows, approval_rate: float) -> RowFigures:
    """The mistakes on these rows, and how well their risks rank them."""
    curve = ApprovalCurve.of(rows.risks, rows.is_bad, rows.book.weights)
    (bad_rate,) = curve.bad_rates_at(np.array([approval_rate]), rows.stakes.bad_share).tolist()
    return RowFigures(**vars(rows.today), auc=curve.auc, bad_rate_approved=bad_rate)


def spread_over(folds: Sequence[DecidedRows], approval_rate: float) -> Spread:
    """Return the figures of all folds' rows together, and the standard deviation of the folds' own figures."""
    together = DecidedRows(
        stakes=folds[0].stakes,
        is_bad=np.concatenate([fold.is_bad for fold in folds]),
        book=Book.joined([fold.book for fold in folds]),
        risks=np.concatenate([fold.risks for fold in folds]),  # log-likelihood ratios, and so on one scale
        passes=np.concatenate([fold.passes for fold in folds]),
    )
    by_figure = np.array([astuple(row_figures(fold, approval_rate)) for fold in folds]).T
    return Spread(row_figures(together, approval_rate), RowFigures(*map(standard_deviation, by_figure)))


def on_rows(
    result: Evaluation, training: Applicants, rows: Applicants, seed: int, approval_rate: float = APPROVAL_RATE
) -> RowFigures:
    """The figures of the retrained classifier on some rows, once the bad ones have moved. `training` gave the game."""
    return row_figures(play(result, training, rows, seed), approval_rate)


def play(result: Evaluation, training: Applicants, rows: Applicants, seed: int) -> DecidedRows:
    """Move the bad rows by the strategy, and let the retrained classifier judge all rows. `training` gave the game.

    A bad row may stand repeatedly in the result.
    """
    game = result.game
    good_rows, bad_rows = np.flatnonzero(~rows.is_bad), np.flatnonzero(rows.is_bad)
    repeats = math.ceil(_LEAST_DRAWS / len(bad_rows))
    drawn_rows = np.tile(bad_rows, repeats)
    is_strategic = np.random.default_rng(seed).random(len(drawn_rows)) < game.strategic_share
    scored = np.append(good_rows, drawn_rows)
    risks = np.zeros(len(scored))
    for index, (name, flows) in enumerate(zip(game.names, result.strategy, strict=True)):
        # Seeding by name gives an attribute the same luck in every subset.
        random = np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])
        levels = training.levels_in_game(name, rows)
        true_levels = levels.take(drawn_rows)
        moved = _moved(true_levels, np.asarray(flows), random.random(len(drawn_rows)))
        shown = np.append(levels.take(good_rows), np.where(is_strategic, moved, true_levels))
        # UNSEEN is -1, and so picks the last entry: a value that the fit never met is no evidence either way.
        with np.errstate(invalid="ignore"):
            risks += np.append(observed_shares(game, index, flows).log_ratio, 0.0).take(shown)
    risks[np.isnan(risks)] = np.inf  # a level that no good row has blocks, even beside one that no bad row shows

    is_bad, book = rows.is_bad[scored], rows.book.take(scored)
    # The draws of a row share its weight, so that it counts the same in any fold.
    weights = or_ones(book.weights, len(scored)) / np.where(is_bad, repeats, 1)
    return DecidedRows(rows.stakes, is_bad, replace(book, weights=weights), risks, passes=risks <= game.log_cutoff)


def _moved(levels: Levels, flows: Floats, draws: Floats) -> Levels:
    """The level that each row shows, given a uniform draw for each. A row without a level stays as it is."""
    size = len(flows)
    cumulative = flows.cumsum(axis=1)
    # Level i's cumulative chances are shifted to run from i to i + 1, so that one search serves all rows.
    shifted = (cumulative / cumulative[:, -1:] + np.arange(size)[:, None]).ravel()
    shown = shifted.searchsorted(levels + draws * _UNDER_ONE, side="right") % size
    return np.where(levels == UNSEEN, UNSEEN, shown).astype(levels.dtype)
