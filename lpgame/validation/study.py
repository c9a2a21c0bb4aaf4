"""A table made ready for analysis: its game, and its rows as levels."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.tables.bins import Bins, Levels
from lpgame.tables.build import Fit, assembled, fit_column
from lpgame.tables.columns.book import Book, book_of, or_ones
from lpgame.tables.columns.reading import Column, read_as
from lpgame.tables.files.sources import Source
from lpgame.tables.labels import RowCounts
from lpgame.tables.rows import Rows, load_rows
from lpgame.tables.scenario import Scenario
from lpgame.validation.out_of_time import population_stability

SAMPLE_PER_CLASS = 100_000  # bounds time and memory, and leaves a rate a standard error of at most 0.0016


@dataclass(frozen=True, eq=False)
class FittedRows:
    """A fitted game, and rows on which to measure it: their levels of each attribute, their classes and their book."""

    fit: Fit
    levels: Mapping[str, Levels]
    is_bad: Booleans
    book: Book


@dataclass(frozen=True, eq=False)
class Study:
    """A table as a scenario sees it.

    Attributes
    ----------
    scenario : Scenario
        The attributes, their costs and the stakes.
    counts : RowCounts
        How many rows are good, bad and left out.
    fit : Fit
        The bins and the game, fitted to all rows.
    bad_levels : mapping of str to array
        The levels of all bad rows, in the table's order.
    columns : mapping of str to Column
        The cells of the rows on which classifiers are measured, shuffled. Of a very large class this is a sample.
    is_bad : array of bool
        The class of each row of `columns`.
    book, bad_book : Book
        The weights and the money of the rows of `columns`, and of all bad rows.
    bad_index : Index
        Where the bad rows are in the user's table.
    money_means : mapping of str to float
        The class mean of each of the scenario's money columns.
    test : FittedRows or None
        The rows of a later table, on the same bins. They take the place of folds.
    """

    scenario: Scenario
    counts: RowCounts
    fit: Fit
    bad_levels: Mapping[str, Levels]
    columns: Mapping[str, Column]
    is_bad: Booleans
    book: Book
    bad_book: Book
    bad_index: "pd.Index[Any]"
    money_means: Mapping[str, Money]
    test: FittedRows | None

    @property
    def is_sampled(self) -> bool:
        """Whether `columns` leaves out some of the good and bad rows."""
        return len(self.is_bad) < self.counts.good + self.counts.bad

    @cached_property
    def training(self) -> FittedRows:
        """The game with the rows that it was fitted to."""
        return FittedRows(self.fit, self.fit.levels(self.columns), self.is_bad, self.book)

    @property
    def stability(self) -> dict[str, float] | None:
        """Each attribute's population stability index between these rows and the test rows, if there are any."""
        if self.test is None:
            return None
        weights = self.restoring_weights
        return {
            name: population_stability(self.training.levels[name], weights, later, self.test.book.weights)
            for name, later in self.test.levels.items()
        }

    @property
    def restoring_weights(self) -> Floats | None:
        """The weights of the rows of `columns`, raised to restore the class sizes of a sampled table."""
        if not self.is_sampled:
            return self.book.weights
        bad_weight = self.counts.bad / int(self.is_bad.sum())
        good_weight = self.counts.good / int((~self.is_bad).sum())
        return np.where(self.is_bad, bad_weight, good_weight) * or_ones(self.book.weights, len(self.is_bad))


def prepare(table: Source, scenario: Scenario, seed: int, test: Source | None = None) -> Study:
    """Read a table, fit its game, and draw the rows on which classifiers will be measured."""
    rows = load_rows(table, scenario)
    random = np.random.default_rng(check_whole_number("seed", seed, 0))
    sample = _sample_by_class(rows.is_bad, random)
    bad_rows = np.flatnonzero(rows.is_bad)

    # One pass does all the work on a column, as a large table's columns would not fit in memory together.
    fitted = []
    columns: dict[str, Column] = {}
    bad_levels: dict[str, Levels] = {}
    for name, column in rows.columns():
        binning, attribute = fit_column(name, column, rows.is_bad, scenario, rows.weights)
        fitted.append((binning, attribute))
        columns[name] = column.take(sample)
        bad_levels[name] = binning.levels(column.take(bad_rows))

    is_bad = rows.is_bad[sample]
    book = rows.book.take(sample)
    order = _shuffled_order(columns, is_bad, book, random)
    fit = assembled(fitted, rows.stakes)
    return Study(
        scenario=scenario,
        counts=rows.counts,
        fit=fit,
        bad_levels=bad_levels,
        columns={name: column.take(order) for name, column in columns.items()},
        is_bad=is_bad[order],
        book=book.take(order),
        bad_book=rows.book.take(bad_rows),
        bad_index=index_of_bad_rows(table, rows),
        money_means=rows.money_means,
        test=None if test is None else _test_rows(test, rows, fit),
    )


def index_of_bad_rows(table: Source, rows: Rows) -> "pd.Index[Any]":
    """A DataFrame's own index. Other tables have positions."""
    positions = np.flatnonzero(rows.kept)[rows.is_bad]
    return table.index[positions] if isinstance(table, pd.DataFrame) else pd.Index(positions)


def column_as_fitted(bins: Bins, rows: Rows) -> Column:
    """A column of some rows, read just as the one that `bins` were fitted to."""
    column = read_as(bins.reading, rows.cells(bins.name), rows.scenario.decimal, rows.table.is_comma_separated)
    return column.take(rows.kept)


@contextmanager
def naming_the_test_table() -> Iterator[None]:
    """Make errors say that they are about the test table."""
    try:
        yield
    except LpgameError as error:
        raise LpgameError(f"In the test table: {error}") from error.__cause__


def _test_rows(test: Source, training: Rows, fit: Fit) -> FittedRows:
    """Read a later table just as the training rows were read. Nothing is fitted to it."""
    scenario = training.scenario
    with naming_the_test_table():
        rows = load_rows(test, scenario)
        levels = {name: bins.levels(column_as_fitted(bins, rows)) for name, bins in fit.binnings.items()}
        book = book_of(scenario, rows.is_bad, rows.weights, rows.money, training.money_means)
    return FittedRows(fit, levels, rows.is_bad, book)


def _sample_by_class(is_bad: Booleans, random: np.random.Generator) -> Integers:
    """Return the positions of up to `SAMPLE_PER_CLASS` good rows, and then of as many bad ones."""
    samples = []
    for in_class in (~is_bad, is_bad):
        positions = np.flatnonzero(in_class)
        samples.append(random.choice(positions, min(len(positions), SAMPLE_PER_CLASS), replace=False))
    return np.concatenate(samples)


def _shuffled_order(
    columns: Mapping[str, Column], is_bad: Booleans, book: Book, random: np.random.Generator
) -> Integers:
    """Return a random order of the rows. They are sorted first, so that the table's order has no say in the folds."""
    amounts = (book.weights, book.loss_factors, book.profit_factors)
    sort_keys: list[NDArray[Any]] = [each for each in amounts if each is not None]
    for name in sorted(columns):
        sort_keys += [columns[name].numbers, columns[name].codes]
    sorted_order = np.lexsort([*sort_keys, is_bad])
    return sorted_order[random.permutation(len(is_bad))]
