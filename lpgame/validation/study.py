"""A table made ready for analysis: its game, and its rows as levels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lpgame.model.errors import check_whole_number
from lpgame.model.quantities import Booleans, Integers
from lpgame.tables.bins import Levels
from lpgame.tables.build import Fit, assembled, fit_column
from lpgame.tables.columns.reading import Column
from lpgame.tables.files.sources import Source
from lpgame.tables.labels import RowCounts
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import Scenario

SAMPLE_PER_CLASS = 100_000  # bounds time and memory, and leaves a rate a standard error of at most 0.0016


@dataclass(frozen=True, eq=False)
class FittedRows:
    """A fitted game, and rows on which to measure it: each row's level of each attribute, and its class."""

    fit: Fit
    levels: Mapping[str, Levels]
    is_bad: Booleans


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
    """

    scenario: Scenario
    counts: RowCounts
    fit: Fit
    bad_levels: Mapping[str, Levels]
    columns: Mapping[str, Column]
    is_bad: Booleans

    @property
    def is_sampled(self) -> bool:
        """Whether `columns` leaves out some of the good and bad rows."""
        return len(self.is_bad) < self.counts.good + self.counts.bad

    @cached_property
    def training(self) -> FittedRows:
        """The game with the rows that it was fitted to."""
        return FittedRows(self.fit, self.fit.levels(self.columns), self.is_bad)


def prepare(table: Source, scenario: Scenario, seed: int) -> Study:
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
        binning, attribute = fit_column(name, column, rows.is_bad, scenario)
        fitted.append((binning, attribute))
        columns[name] = column.take(sample)
        bad_levels[name] = binning.levels(column.take(bad_rows))

    is_bad = rows.is_bad[sample]
    order = _shuffled_order(columns, is_bad, random)
    return Study(
        scenario=scenario,
        counts=rows.counts,
        fit=assembled(fitted, float(rows.is_bad.mean()), scenario),
        bad_levels=bad_levels,
        columns={name: column.take(order) for name, column in columns.items()},
        is_bad=is_bad[order],
    )


def _sample_by_class(is_bad: Booleans, random: np.random.Generator) -> Integers:
    """Return the positions of up to `SAMPLE_PER_CLASS` good rows, and then of as many bad ones."""
    samples = []
    for in_class in (~is_bad, is_bad):
        positions = np.flatnonzero(in_class)
        samples.append(random.choice(positions, min(len(positions), SAMPLE_PER_CLASS), replace=False))
    return np.concatenate(samples)


def _shuffled_order(columns: Mapping[str, Column], is_bad: Booleans, random: np.random.Generator) -> Integers:
    """Return a random order of the rows. They are sorted first, so that the table's order has no say in the folds."""
    sort_keys: list[NDArray[Any]] = []
    for name in sorted(columns):
        sort_keys += [columns[name].numbers, columns[name].codes]
    sorted_order = np.lexsort([*sort_keys, is_bad])
    return sorted_order[random.permutation(len(is_bad))]
