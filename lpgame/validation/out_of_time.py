"""Validation on later rows, in place of folds: the split by date, and how far each column has drifted."""

import datetime
from typing import TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.bins import Levels
from lpgame.tables.columns.cells import Cells, printed
from lpgame.tables.columns.dates import day_number
from lpgame.tables.columns.reading import DecimalClues, read_column
from lpgame.tables.files.header import Wanted, position_of
from lpgame.tables.files.sources import Source, read_table
from lpgame.tables.rows import checked_scenario, sorted_rows
from lpgame.tables.scenario import AttributeSpec, Scenario

Date: TypeAlias = str | datetime.date

_ROWS_IN_EMPTY_LEVEL = 0.5  # the index takes a logarithm, so a level that one table lacks gets half a row


def training_and_test(
    table: Source, scenario: Scenario, test: Source | None, date_column: str | None, split_at: Date | None
) -> tuple[Source, Source | None]:
    """The table to fit to, and the later one to test on, from either way in which a user can give them."""
    if date_column is None and split_at is None:
        return table, test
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
    is_kept = sorted_rows(read_table(raw.frame, Wanted(scenario.label, scenario.columns), scenario), scenario).kept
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
    return frame[~is_later], frame[is_later]


def population_stability(
    levels: Levels, weights: Floats | None, later_levels: Levels, later_weights: Floats | None
) -> float:
    """The population stability index: the sum over the levels of (b - a) * log(b / a), for the two shares a and b.

    Lenders take less than 0.1 as stable, and more than 0.25 as a large shift. Unseen values form a level of their own.
    """
    size = int(max(levels.max(), later_levels.max())) + 2
    counts = np.array([np.bincount(levels + 1, weights, size), np.bincount(later_levels + 1, later_weights, size)])
    counts = counts[:, counts.any(axis=0)]
    earlier, later = np.where(counts > 0, counts, _ROWS_IN_EMPTY_LEVEL) / counts.sum(axis=1, keepdims=True)
    return float(((later - earlier) * np.log(later / earlier)).sum())
