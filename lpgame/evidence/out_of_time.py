"""Validation on later rows, in place of folds: the split by date, and how far each column has drifted."""

import datetime
from typing import TypeAlias

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.applicants import Applicants, applicants_in
from lpgame.tables.bins import UNSEEN, Bins
from lpgame.tables.columns.cells import Cells, printed
from lpgame.tables.columns.dates import Dates, date_of, date_text, day_number, period_of
from lpgame.tables.columns.reading import DecimalClues, read_column
from lpgame.tables.files.sources import RawTable
from lpgame.tables.labelled import LabelledCells
from lpgame.tables.scenario import Scenario
from lpgame.tables.sections import AttributeSpec

Date: TypeAlias = str | datetime.date

# Lenders' rule of thumb for the population stability index.
SOME_SHIFT = 0.1
LARGE_SHIFT = 0.25

_ROWS_IN_EMPTY_LEVEL = 0.5  # the index takes a logarithm, so a level that one table lacks gets half a row


def split_by_date(
    raw: RawTable, scenario: Scenario, date_column: str, split_at: Date
) -> tuple[RawTable, RawTable, Scenario]:
    """The rows before a day, those from that day on, and the scenario by which to read both."""
    first_test_day = _first_day_of(split_at)
    cells = applicants_in(raw, scenario).cells
    is_kept = cells.is_kept
    days = _days(cells.of(date_column), scenario.attributes.get(date_column, AttributeSpec()), first_test_day)
    if (is_undated := is_kept & np.isnan(days)).any():
        raise LpgameError(
            f"Data row {is_undated.argmax() + 1} has no date in {date_column!r}, so it is on neither side."
        )

    is_later = is_kept & (days >= day_number(first_test_day))
    if not is_later.any() or is_later[is_kept].all():
        side = "before" if is_later.any() else "on or after"
        raise LpgameError(f"No good or bad row of {date_column!r} is {side} {first_test_day}. Split at another date.")
    return raw.take(~is_later), raw.take(is_later), _with_decimal_mark(cells)


def _first_day_of(split_at: Date) -> datetime.date:
    try:
        return datetime.date.fromisoformat(printed(split_at))
    except ValueError:
        first, _ = period_of(printed(split_at))
    if np.isnan(first):
        raise LpgameError(f"The date to split at is {split_at!r}. Give it as in 2011-01-01.")
    return date_of(first)


def days_in(cells: Cells, spec: AttributeSpec) -> tuple[Floats, Floats] | None:
    """Each row's first and last day: those of its period, or twice its date. None if the column holds neither.

    Both are NaN where the cell is empty.
    """
    first, last = Dates(cells).periods()
    if not spec.has_dates and not _is_odd(cells, first).any() and not np.isnan(first).all():
        return first[cells.codes], last[cells.codes]
    column = read_column(cells, spec, DecimalClues())
    return (column.numbers, column.numbers) if column.reading.kind == "dates" else None


def _is_odd(cells: Cells, first_days: Floats) -> Booleans:
    """For each text, whether a row has it though it is no period."""
    return np.asarray(np.isnan(first_days) & ~cells.has_no_value & (cells.counts > 0))


def _days(cells: Cells, spec: AttributeSpec, first_test_day: datetime.date) -> Floats:
    """Each row's date, or the first day of its period, which must lie on one side of the split."""
    if (days := days_in(cells, spec)) is None:
        is_odd = _is_odd(cells, Dates(cells).periods()[0])
        example = ": data row {} has {!r}".format(*cells.first_among(is_odd)) if is_odd.any() else ""
        raise LpgameError(
            f"Column {cells.name!r} does not hold dates{example}. "
            "Give one with cells such as 2011-01-31, or periods such as 2011-01, 201101, Jan-11 or 2011Q1."
        )
    (first, last), split = days, day_number(first_test_day)
    if (is_cut := (first < split) & (split <= last)).any():
        row = int(is_cut.argmax())
        raise LpgameError(
            f"{first_test_day} is inside the period {printed(cells.series.iloc[row]).strip()!r} of {cells.name!r}, "
            f"whose rows may be on either side. Split at {date_text(first[row])} or {date_text(last[row] + 1)}."
        )
    return first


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


def population_stability(bins: Bins, training: Applicants, test: Applicants) -> float:
    """The population stability index: the sum over the levels of (b - a) * log(b / a), for the two shares a and b.

    Lenders take less than 0.1 as stable, and more than 0.25 as a large shift. Unseen values form a level of their own.
    So do new numbers in a bin whose training rows all have one number, as in a column that was constant.
    """
    levels, later_levels = training.levels(bins).astype(np.intp), test.levels(bins).astype(np.intp)
    numbers, later_numbers = (rows.column(bins.name, bins.reading).numbers for rows in (training, test))
    for level in bins.ordinary_levels if bins.is_numeric else ():
        own = numbers[levels == level]
        if len(own) and own.min() == own.max():
            later_levels[(later_levels == level) & (later_numbers != own[0])] = UNSEEN

    size = len(bins.labels) + 1
    weighted = ((levels, training.restoring_weights), (later_levels, test.book.weights))
    return stability_index(np.array([np.bincount(own_levels + 1, weights, size) for own_levels, weights in weighted]))


def stability_index(counts: Floats) -> float:
    """That index, from a line of counts by level for each of the two tables."""
    counts = counts[:, counts.any(axis=0)]
    earlier, later = np.where(counts > 0, counts, _ROWS_IN_EMPTY_LEVEL) / counts.sum(axis=1, keepdims=True)
    return float(((later - earlier) * np.log(later / earlier)).sum())
