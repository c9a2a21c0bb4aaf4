"""Refuses a user's score that takes the bad rows for the safer ones."""

import math
from collections.abc import Mapping

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.cards.scoring import total_points
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.bins import Levels
from lpgame.tables.columns.book import Book, or_ones

POINTS_TABLE = "the points table"  # the kind of score whose direction is the user's word
_STANDARD_ERRORS = 4  # a card that ranks at random falls this far below an AUC of 0.5 on one table in 30,000


def check_direction(
    card: Scorecard,
    good_levels: Mapping[str, Levels],
    good_book: Book,
    bad_levels: Mapping[str, Levels],
    bad_book: Book,
) -> None:
    """Raise an error if the card ranks these rows backwards."""
    auc = backwards_auc(total_points(card, good_levels), good_book, total_points(card, bad_levels), bad_book)
    if auc is not None:
        raise LpgameError(
            f"The card ranks backwards: it takes the bad rows for the safer ones (AUC {auc:.2f}). If more points mean "
            "more risk, make it with higher_is_riskier=True (--higher-is-riskier), and if not, without. "
            "Otherwise check the scenario's bad label."
        )


def backwards_auc(good: Floats, good_book: Book, bad: Floats, bad_book: Book) -> float | None:
    """The AUC of scores in which more is safer, if it is below 0.5 beyond doubt, and else None.

    The test is Mann and Whitney's. Ties, which it ignores, only make it more lenient.
    """
    good_weights, bad_weights = or_ones(good_book.weights, len(good)), or_ones(bad_book.weights, len(bad))
    order = bad.argsort()
    share_below = np.append(0.0, bad_weights[order].cumsum()) / bad_weights.sum()
    beaten = share_below[bad[order].searchsorted(good, side="left")]
    beaten_or_tied = share_below[bad[order].searchsorted(good, side="right")]
    auc = np.average((beaten + beaten_or_tied) / 2, weights=good_weights)
    good_rows, bad_rows = _effective_rows(good_weights), _effective_rows(bad_weights)
    standard_error = math.sqrt((good_rows + bad_rows + 1) / (12 * good_rows * bad_rows))
    return float(auc) if auc < 0.5 - _STANDARD_ERRORS * standard_error else None


def _effective_rows(weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))
