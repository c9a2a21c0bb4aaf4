"""A table made ready for analysis: its game, its rows as levels, and its folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.binning import Levels
from lpgame.tables.build import Fit, assembled, fit_column, fit_game
from lpgame.tables.columns.reading import Column
from lpgame.tables.files.sources import Source
from lpgame.tables.labels import RowCounts
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import Scenario

SAMPLE_PER_CLASS = 100_000


@dataclass(frozen=True, eq=False)
class Fold:
    """A fitted game, and the rows on which to score it."""

    fit: Fit
    levels: Mapping[str, Levels]
    is_bad: Booleans


@dataclass(frozen=True, eq=False)
class Study:
    """`fit` and `bad_levels` come from all rows; `columns` and `is_bad` from a sample if there are very many."""

    scenario: Scenario
    counts: RowCounts
    fit: Fit
    bad_levels: Mapping[str, Levels]
    columns: Mapping[str, Column]
    is_bad: Booleans

    @property
    def is_sampled(self) -> bool:
        return len(self.is_bad) < self.counts.good + self.counts.bad

    @cached_property
    def training(self) -> Fold:
        return Fold(self.fit, self.fit.levels(self.columns), self.is_bad)

    def folds(self, count: int) -> list[Fold]:
        """Each has its bins and game fitted without its rows. There are at most as many as a class has rows."""
        if check_whole_number("folds", count, 0) == 1:
            raise LpgameError("folds is 1, which leaves nothing to train on. Give 2 or more, or 0 for none.")
        count = min(count, int(self.is_bad.sum()), int((~self.is_bad).sum()))
        rank = np.where(self.is_bad, self.is_bad.cumsum(), (~self.is_bad).cumsum())
        return [self._fold(rank % count == fold) for fold in range(count)] if count > 1 else []

    def _fold(self, held: Booleans) -> Fold:
        scenario = self.scenario.model_copy(update={"bad_share": self.fit.game.bad_share})
        weights: Floats | None = None
        if self.is_sampled:
            weights = np.where(
                self.is_bad, self.counts.bad / self.is_bad.sum(), self.counts.good / (~self.is_bad).sum()
            )[~held]
        training = ((name, column.take(~held)) for name, column in self.columns.items())
        fit = fit_game(training, self.is_bad[~held], scenario, weights)
        return Fold(
            fit,
            fit.levels({name: column.take(held) for name, column in self.columns.items()}),
            self.is_bad[held],
        )


def prepare(table: Source, scenario: Scenario, seed: int) -> Study:
    rows, random = load_rows(table, scenario), np.random.default_rng(check_whole_number("seed", seed, 0))
    classes = [np.flatnonzero(rows.is_bad == is_bad) for is_bad in (False, True)]
    sample = np.concatenate([random.choice(each, min(len(each), SAMPLE_PER_CLASS), replace=False) for each in classes])
    del classes
    columns: dict[str, Column] = {}
    bad_levels: dict[str, Levels] = {}
    fitted, bad_rows = [], np.flatnonzero(rows.is_bad)
    for name, column in rows.columns():
        fitted.append(fit_column(name, column, rows.is_bad, scenario))
        columns[name], bad_levels[name] = column.take(sample), fitted[-1][0].levels(column.take(bad_rows))
    fit = assembled(fitted, float(rows.is_bad.mean()), scenario)
    order = _shuffled(columns, rows.is_bad[sample], random)
    shuffled = {name: column.take(order) for name, column in columns.items()}
    return Study(scenario, rows.counts, fit, bad_levels, shuffled, rows.is_bad[sample][order])


def _shuffled(columns: Mapping[str, Column], is_bad: Booleans, random: np.random.Generator) -> Integers:
    """Sort first, so that the order of the table's rows has no say in the folds."""
    keys = [each for name in sorted(columns) for each in (columns[name].numbers, columns[name].codes)]
    return np.lexsort([*keys, is_bad])[random.permutation(len(is_bad))]
