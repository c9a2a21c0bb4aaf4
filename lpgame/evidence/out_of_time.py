"""Validation on later rows, in place of folds: the split by date, and how far each column has drifted."""

import datetime
from typing import TypeAlias

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.applicants import applicants_in
from lpgame.tables.bins import Levels
from lpgame.tables.columns.cells import printed
from lpgame.tables.columns.dates import day_number
from lpgame.tables.columns.reading import DecimalClues, read_column
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import RawTable, Source, read_with_origin
from lpgame.tables.labelled import LabelledCells
from lpgame.tables.scenario import AttributeSpec, Scenario

Date: TypeAlias = str | datetime.date

_ROWS_IN_EMPTY_LEVEL = 0.5  # the index takes a logarithm, so a level that one table lacks gets half a row


def split_by_date(
    table: Source, scenario: Scenario, date_column: str, split_at: Date, *, every_column: bool
) -> tuple[RawTable, RawTable, Scenario]:
    """The rows before a day, those from that day on, and the scenario by which to read both."""
    try:
        first_test_day = datetime.date.fromisoformat(printed(split_at))
    except ValueError:
        raise LpgameError(f"The date to split at is {split_at!r}. Give it as in 2011-01-01.") from None

    wanted = Wanted(scenario.label, [*scenario.columns, date_column])
    raw = read_with_origin(table, wanted, scenario, every_column=every_column)
    cells = applicants_in(raw, scenario).cells
    is_kept = cells.is_kept
    dates = read_column(cells.of(date_column), scenario.attributes.get(date_column, AttributeSpec()), DecimalClues())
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
    return raw.take(~is_later), raw.take(is_later), _with_decimal_mark(cells)


def _with_decimal_mark(cells: LabelledCells) -> Scenario:
    """The scenario, with the mark by which the whole table is read. A part of it may have lost the proof of that."""
    scenario = cells.scenario
    if scenario.decimal is not None:
        return scenario
    marks = set()
    for name in scenario.columns:
        spec = scenario.attributes.get(name, AttributeSpec())
        marks.add(read_column(cells.of(name), spec, cells.clues).reading.decimal)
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
