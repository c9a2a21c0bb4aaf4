"""Which rows fit a rule, which choose among rules, and which measure them.

| The user gives | Choose            | Measure           |
|----------------|-------------------|-------------------|
| Folds          | The held-out rows | The held-out rows |
| A test table   | The training rows | The test rows     |
| Neither        | The training rows | The training rows |

The applicants of each class are dealt out in turn to k folds, each with all its rows. Each fold is held out once, while
the bins, the game and the rules are fitted to the others. Rows are sorted first, so that their order changes nothing.
A row with a `count` is repeated so many times.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lpgame.evidence.copies import ALONE, Hashes, applicant_marks, distinct, row_hashes
from lpgame.evidence.out_of_time import Date, population_stability, split_by_date
from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Integers, Money
from lpgame.tables.applicants import Applicants, applicants_in, checked_scenario, sample_by_class
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import RawTable, Source, read_with_origin
from lpgame.tables.scenario import Scenario

# Where figures come from, in the words of the public field `basis`.
MODEL = "model"
TRAINING = "training rows"
HELD_OUT = "held-out rows"
TEST = "test rows"
ALL_ROWS = "all rows"  # for a user's own rule, which no fold has fitted

_LARGE_FILE = 50_000_000  # bytes. Of a larger one, no columns are read just to look for copies


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows to fit to, and rows to measure on. Both are seen on the bins of the former."""

    training: Applicants
    held_out: Applicants


@dataclass(frozen=True, eq=False)
class Split:
    """A table with its folds, with its test rows, or with neither.

    Attributes
    ----------
    everyone : Applicants
        The training table's rows, in its order. Of very many good rows, these are a sample.
    whole : Fold
        All training rows on both sides, shuffled. Of a very large class, these are a sample.
    choosing, measuring : tuple of Fold
        The folds whose held-out rows may choose a winner, and those whose figures are reported.
    basis : str
        What the rows that measure are called.
    folds_asked : int
        The number of folds that the user asked for.
    test : Applicants or None
        The test rows, in their table's order.
    repeats : array of bool, or None
        Which of the test rows that measure are of applicants among the training rows.
    """

    everyone: Applicants
    whole: Fold
    choosing: tuple[Fold, ...]
    measuring: tuple[Fold, ...]
    basis: str
    folds_asked: int
    test: Applicants | None = None
    repeats: Booleans | None = None

    @classmethod
    def read(
        cls,
        table: Source,
        scenario: Scenario,
        *,
        folds: int = 0,
        seed: int = 0,
        test: Source | None = None,
        date_column: str | None = None,
        split_at: Date | None = None,
        keeps_cells: bool = False,
        every_column: bool = False,
    ) -> "Split":
        """Read a table, and split it as the user asks. Later rows take the place of the folds.

        Each fold needs an applicant of each class, so a rare class lowers their number, even to none.
        A user's score may read the table's cells in its own way, which needs `keeps_cells`, and perhaps `every_column`.
        """
        if check_whole_number("folds", folds, 0) == 1:
            raise LpgameError("folds is 1, which leaves nothing to train on. Give 2 or more, or 0 for none.")
        checked_scenario(scenario)
        if test is not None and (date_column is not None or split_at is not None):
            raise LpgameError("Give either a test table, or a date column and a date to split at, but not both.")
        if (date_column is None) != (split_at is None):
            raise LpgameError("A split by date needs both the date column and the date to split at.")
        check_whole_number("seed", seed, 0)
        holds_out = bool(folds) or test is not None or date_column is not None
        read = partial(_read, scenario=scenario, every_column=every_column, holds_out=holds_out)

        raw, later = read(table, further_column=date_column), None
        if date_column is not None and split_at is not None:
            raw, later, scenario = split_by_date(raw, scenario, date_column, split_at)
        random = np.random.default_rng(seed)
        everyone, training = _drawn(applicants_in(raw, scenario), random)
        with naming_the_test_table():
            later = later if test is None else read(test)
            tables = [training] if later is None else [training, applicants_in(later, scenario, training)]
            for bins in training.bins.values():
                tables[-1].levels(bins)
        marks = applicant_marks(tables) if holds_out else [np.full(len(training), ALONE, dtype=np.uint64)]
        tables = [rows.with_groups(_groups(own)) for rows, own in zip(tables, marks, strict=True)]
        if not keeps_cells:
            everyone, tables[0] = everyone.without_table(), tables[0].without_table()
        del raw, training
        pa.default_memory_pool().release_unused()  # or the memory of a large table stays taken

        in_order = row_hashes(tables[0], marks[0]).argsort()
        training = tables[0].repeated(in_order, random).standing_for(everyone)
        whole = (_fold(training, training),)
        untested = cls(everyone, whole[0], whole, whole, TRAINING, folds)
        if later is None:
            return untested.within_training()
        tested = (_fold(training, tables[1].repeated(row_hashes(tables[1], marks[1]).argsort(), random)),)
        repeating = tables[1].table_rows[np.isin(marks[1], marks[0]) & (marks[1] != ALONE)]
        repeats = np.isin(tested[0].held_out.table_rows, repeating)
        return replace(untested, measuring=tested, basis=TEST, test=tables[1], repeats=repeats)

    def within_training(self) -> "Split":
        """The split of the training table alone: its folds, or else its training rows."""
        if self.basis == HELD_OUT:
            return self
        folds = _dealt(self.training, self.folds_asked)
        basis = HELD_OUT if folds else TRAINING
        return Split(self.everyone, self.whole, folds or (self.whole,), folds or (self.whole,), basis, self.folds_asked)

    @property
    def training(self) -> Applicants:
        """The rows to which the final rules are fitted, with the bins and the game of the whole training table."""
        return self.whole.training

    @property
    def held_out(self) -> tuple[Fold, ...]:
        """The folds that measure on rows which nothing was fitted to. There may be none."""
        return () if self.basis == TRAINING else self.measuring

    @property
    def is_refitted(self) -> bool:
        """Whether each fold has bins and rules of its own."""
        return self.basis == HELD_OUT

    @property
    def own_rule_rows(self) -> Applicants:
        """The rows on which a user's own rule is reported. It was fitted to no fold, so it needs none."""
        return self.test or self.everyone

    @property
    def own_rule_basis(self) -> str:
        """What those rows are called."""
        return ALL_ROWS if self.test is None else TEST

    @property
    def test_rows(self) -> dict[str, int] | None:
        """The number of good and of bad test rows, if there are any."""
        return None if self.test is None else self.test.class_counts

    @property
    def stability(self) -> dict[str, float] | None:
        """Each attribute's population stability index between the training rows and the test rows, if there are any."""
        training, test = self.training, self.test
        if test is None:
            return None
        return {
            name: population_stability(bins, training, self.measuring[0].held_out)
            for name, bins in training.bins.items()
        }

    @property
    def test_bad_share(self) -> float | None:
        """The share of bad at which the test rows are costed, if there are any."""
        return None if self.test is None else self.test.stakes.bad_share

    @property
    def repeated_test_rows(self) -> list[Any]:
        """What the user calls each test row that repeats a training row, in the table's order."""
        if self.test is None or self.repeats is None:
            return []
        return list(self.test.cells.raw.row_labels[np.unique(self.measuring[0].held_out.table_rows[self.repeats])])

    @property
    def copied_rows(self) -> int:
        """How many training rows are further rows of one applicant."""
        groups = self.training.book.groups
        return 0 if groups is None else len(groups) - len(np.unique(groups))

    @property
    def fold_of_row(self) -> Integers:
        """The fold of each row that measures."""
        return np.arange(len(self.measuring)).repeat([len(fold.held_out) for fold in self.measuring])

    @property
    def costs_of_treating_alike(self) -> tuple[Money, Money]:
        """What passing everyone and blocking everyone cost, on the test rows if there are any."""
        test = self.test
        if test is None:
            return self.training.stakes.miss_weight, self.training.stakes.false_alarm_weight
        bad, good = [test.book.take(rows).mean_loss(np.ones(rows.sum())) for rows in (test.is_bad, ~test.is_bad)]
        return test.stakes.miss_weight * bad, test.stakes.false_alarm_weight * good

    @property
    def cost_without_classifier(self) -> Money:
        """The one of those two costs that the training rows favour."""
        passing, blocking = self.costs_of_treating_alike
        return passing if self.training.stakes.approves_without_classifier else blocking


@contextmanager
def naming_the_test_table() -> Iterator[None]:
    """Make errors say that they are about the test table."""
    try:
        yield
    except LpgameError as error:
        raise LpgameError(f"In the test table: {error}") from error.__cause__


def _read(
    source: Source, scenario: Scenario, *, every_column: bool, holds_out: bool, further_column: str | None = None
) -> RawTable:
    """The scenario's columns, and the others too where a function needs them or they can tell copies apart."""
    wanted = Wanted(scenario.label, scenario.columns + ([] if further_column is None else [further_column]))
    is_large = isinstance(source, str | os.PathLike) and not (Path(source).is_file() and _is_small(Path(source)))
    if holds_out and scenario.group is None and not is_large and not every_column:
        with suppress(LpgameError):  # a column that nobody needs may be unreadable, as in another encoding
            return read_with_origin(source, wanted, scenario, every_column=True)
    return read_with_origin(source, wanted, scenario, every_column=every_column)


def _is_small(path: Path) -> bool:
    return path.stat().st_size <= _LARGE_FILE


def _drawn(applicants: Applicants, random: np.random.Generator) -> tuple[Applicants, Applicants]:
    """`everyone`, and the training rows. Of a very large class, those are the rows with the least seeded hashes."""
    is_bad = applicants.is_bad
    sample = sample_by_class(is_bad, random)
    if len(sample) < len(applicants):
        luck = pd.util.hash_array(distinct(row_hashes(applicants)) + random.integers(2**63, dtype=np.uint64))
        by_class = [np.flatnonzero(in_class) for in_class in (~is_bad, is_bad)]
        sizes = [int((~is_bad[sample]).sum()), int(is_bad[sample].sum())]
        sample = np.concatenate(
            [rows[luck[rows].argpartition(size - 1)[:size]] for rows, size in zip(by_class, sizes, strict=True)]
        )
    is_kept = is_bad.copy()
    is_kept[sample] = True
    kept = np.flatnonzero(is_kept)
    everyone = applicants.sample(kept)
    return everyone, everyone.take(kept.searchsorted(sample)).standing_for(everyone)


def _groups(marks: Hashes) -> Integers | None:
    """A number for each applicant."""
    is_alone = marks == ALONE
    if is_alone.all():
        return None
    return np.where(is_alone, -1 - np.arange(len(marks)), np.unique(marks, return_inverse=True)[1])


def _dealt(training: Applicants, folds_asked: int) -> tuple[Fold, ...]:
    """The folds of the shuffled rows. There are none if fewer than two could each have both classes."""
    groups = training.book.groups
    applicant_of_row = np.arange(len(training)) if groups is None else pd.factorize(groups)[0]
    has_good, has_bad = (
        np.bincount(applicant_of_row, in_class) > 0 for in_class in (~training.is_bad, training.is_bad)
    )
    count = min(folds_asked, int(has_good.sum()), int(has_bad.sum()))
    if count < 2:
        return ()
    # Those with rows of both classes are dealt first, and each class goes on from there.
    has_both = has_good & has_bad
    place_in_class = np.where(has_bad, (has_bad & ~has_good).cumsum(), (has_good & ~has_bad).cumsum())
    turns = np.where(has_both, has_both.cumsum(), has_both.sum() + place_in_class)
    fold_of_row = turns[applicant_of_row] % count
    return tuple(_fold(training.take(fold_of_row != fold), training.take(fold_of_row == fold)) for fold in range(count))


def _fold(training: Applicants, held_out: Applicants) -> Fold:
    """A fold with its bins fitted and its rows read, so that no worker has to do that again."""
    for bins in training.bins.values():
        training.levels(bins)
        held_out.levels(bins)
    return Fold(training, held_out)
