"""Validation on later rows, in place of folds: the split by date, and how far each column has drifted."""

import datetime
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.bins import Levels
from lpgame.tables.columns.cells import Cells, printed
from lpgame.tables.columns.dates import day_number
from lpgame.tables.columns.reading import DecimalClues, read_column
from lpgame.tables.files.header import Wanted, position_of
from lpgame.tables.files.sources import RawTable, Source, is_typed, read_table
from lpgame.tables.rows import Rows, checked_scenario, sorted_rows
from lpgame.tables.scenario import AttributeSpec, Scenario

Date: TypeAlias = str | datetime.date

_ROWS_IN_EMPTY_LEVEL = 0.5  # the index takes a logarithm, so a level that one table lacks gets half a row


ORIGIN = "lpgame.origin"  # the key in `attrs` of a part of a table that was no DataFrame


class Origin(NamedTuple):
    """What a part of a table was read from. Its cells are as they were read, so numbers may still be text."""

    is_typed: bool
    is_comma_separated: bool


class Split(NamedTuple):
    """The table to fit to, the scenario by which to read it, and the later table to test on, if there is one."""

    training: Source
    scenario: Scenario
    test: Source | None


def training_and_test(
    table: Source, scenario: Scenario, test: Source | None, date_column: str | None, split_at: Date | None
) -> Split:
    """The two tables, from either way in which a user can give them."""
    if date_column is None and split_at is None:
        return Split(table, scenario, test)
    if test is not None:
        raise LpgameError("Give either a test table, or a date column and a date to split at, but not both.")
    if date_column is None or split_at is None:
        raise LpgameError("A split by date needs both the date column and the date to split at.")
    try:
        first_test_day = datetime.date.fromisoformat(printed(split_at))
    except ValueError:
        raise LpgameError(f"The date to split at is {split_at!r}. Give it as in 2011-01-01.") from None

    # All columns are kept, as a model of raw rows may need any of them.
    raw = read_table(table, Wanted(checked_scenario(scenario).label), scenario)
    needed = read_table(raw.frame, Wanted(scenario.label, scenario.columns), scenario).frame
    rows = sorted_rows(RawTable(needed, raw.is_comma_separated), scenario)
    is_kept = rows.kept
    cells = Cells(date_column, raw.frame.iloc[:, position_of(date_column, list(raw.frame.columns))], is_kept)
    dates = read_column(cells, scenario.attributes.get(date_column, AttributeSpec()), DecimalClues())
    if dates.reading.kind != "dates":
        raise LpgameError(f"Column {date_column!r} does not hold dates. Give one with cells such as 2011-01-31.")
    if (is_undated := is_kept & np.isnan(dates.numbers)).any():
        raise LpgameError(
            f"Data row {is_undated.argmax() + 1} has no date in {date_column!r}, so it is on neither side."
        )

    is_later = is_kept & (dates.numbers >= day_number(first_test_day))
    if not is_later.any() or is_later[is_kept].all():
        side = "before" if is_later.any() else "on or after"
        raise LpgameError(f"No good or bad row of {date_column!r} is {side} {first_test_day}. Split at another date.")
    frame = table if isinstance(table, pd.DataFrame) else raw.frame
    if frame is not table:
        frame.attrs[ORIGIN] = Origin(is_typed(table), raw.is_comma_separated)
    return Split(frame[~is_later], _with_decimal_mark(rows), frame[is_later])


def _with_decimal_mark(rows: Rows) -> Scenario:
    """The scenario, with the mark by which the whole table is read. A part of it may have lost the proof of that."""
    scenario = rows.scenario
    if scenario.decimal is not None:
        return scenario
    marks = set()
    for name in scenario.columns:
        spec = scenario.attributes.get(name, AttributeSpec())
        marks.add(read_column(rows.cells(name), spec, rows.clues).reading.decimal)
    marks.discard(None)
    return scenario.model_copy(update={"decimal": marks.pop()}) if len(marks) == 1 else scenario


def population_stability(
    levels: Levels, weights: Floats | None, later_levels: Levels, later_weights: Floats | None
) -> float:
    """The population stability index: the sum over the levels of (b - a) * log(b / a), for the two shares a and b.

    Lenders take less than 0.1 as stable, and more than 0.25 as a large shift. Unseen values form a level of their own.
    """
    levels, later_levels = levels.astype(np.intp), later_levels.astype(np.intp)
    size = int(max(levels.max(), later_levels.max())) + 2
    counts = np.array([np.bincount(levels + 1, weights, size), np.bincount(later_levels + 1, later_weights, size)])
    counts = counts[:, counts.any(axis=0)]
    earlier, later = np.where(counts > 0, counts, _ROWS_IN_EMPTY_LEVEL) / counts.sum(axis=1, keepdims=True)
    return float(((later - earlier) * np.log(later / earlier)).sum())
