"""Stratified k-fold cross-validation.

The rows of each class are dealt out in turn to k folds. Each fold is held out once, while the bins and the game are
fitted to the others. Whatever else is fitted or chosen must use the training rows alone, or the held-out figures are
biased. `cross_validate` is the one loop over folds.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Integers
from lpgame.runtime.workers import Workers
from lpgame.tables.build import assembled, fit_column
from lpgame.tables.columns.book import Book
from lpgame.validation.study import FittedRows, Study

logger = logging.getLogger(__name__)

Measurement = TypeVar("Measurement")


@dataclass(frozen=True, eq=False)
class Fold:
    """One round of a cross-validation. Both parts have the same bins and game, fitted to the training rows.

    If `is_test`, the held-out rows are a test table. They are then only measured, and may not even choose a winner.
    """

    training: FittedRows
    held_out: FittedRows
    is_test: bool = False


def make_folds(study: Study, folds: int) -> list[Fold]:
    """Return the folds.

    Each fold needs a row of each class, so a rare class lowers their number. If fewer than two remain, there are none.
    A study with test rows has a single fold, in which those are held out.
    """
    if check_whole_number("folds", folds, 0) == 1:
        raise LpgameError("folds is 1, which leaves nothing to train on. Give 2 or more, or 0 for none.")
    if study.test is not None:
        return [Fold(study.training, study.test, is_test=True)]
    is_bad, is_good = study.is_bad, ~study.is_bad
    count = min(folds, int(is_bad.sum()), int(is_good.sum()))
    if count < 2:
        return []
    place_in_class = np.where(is_bad, is_bad.cumsum(), is_good.cumsum())
    return [_fold(study, is_held_out=place_in_class % count == fold) for fold in range(count)]


def cross_validate(
    measure: Callable[[Fold], Measurement], folds: Sequence[Fold], workers: Workers | None = None
) -> list[Measurement]:
    """Return what `measure` finds for each fold. Work that already runs in a worker gives no `workers`."""
    logger.info("Cross-validating on %d folds", len(folds))
    if workers is None:
        return [measure(fold) for fold in folds]
    return workers.map("Held-out folds", measure, folds)


def stratified_parts(rows: FittedRows, most: int, seed: int) -> list[FittedRows]:
    """Deal the rows of each class out at random, to as many parts as can have both classes, up to `most`."""
    count = min(most, int(rows.is_bad.sum()), int((~rows.is_bad).sum()))
    shuffled = np.random.default_rng(seed).permutation(len(rows.is_bad))
    by_class = shuffled[np.argsort(rows.is_bad[shuffled], kind="stable")]
    return [rows_at(rows, by_class[part::count]) for part in range(count)]


def rows_at(rows: FittedRows, positions: Integers) -> FittedRows:
    """Return some of the rows, with the same bins and game."""
    levels = {name: own[positions] for name, own in rows.levels.items()}
    return FittedRows(rows.fit, levels, rows.is_bad[positions], rows.book.take(positions))


def _fold(study: Study, is_held_out: Booleans) -> Fold:
    is_training = ~is_held_out
    training = {name: column.take(is_training) for name, column in study.columns.items()}
    held_out = {name: column.take(is_held_out) for name, column in study.columns.items()}
    is_bad, book = study.is_bad[is_training], study.book.take(is_training)
    bin_weights = Book(study.restoring_weights).take(is_training).weights if study.is_sampled else None
    fitted = (
        fit_column(name, column, is_bad, study.scenario, book.weights, bin_weights) for name, column in training.items()
    )
    # All folds have the stakes of the whole table, so that their costs can be averaged.
    fit = assembled(fitted, study.fit.game)
    return Fold(
        training=FittedRows(fit, fit.levels(training), is_bad, book),
        held_out=FittedRows(fit, fit.levels(held_out), study.is_bad[is_held_out], study.book.take(is_held_out)),
    )
