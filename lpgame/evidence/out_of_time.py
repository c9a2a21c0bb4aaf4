"""Validation on later rows, in place of folds: the split by date, and how far each column has drifted."""

import datetime
from typing import TypeAlias

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.tables.applicants import Applicants, applicants_in
from lpgame.tables.bins import UNSEEN, Bins
from lpgame.tables.columns.cells import printed
from lpgame.tables.columns.dates import day_number
from lpgame.tables.columns.reading import DecimalClues, read_column
from lpgame.tables.files.sources import RawTable
from lpgame.tables.labelled import LabelledCells
from lpgame.tables.scenario import AttributeSpec, Scenario

Date: TypeAlias = str | datetime.date

_ROWS_IN_EMPTY_LEVEL = 0.5  # the index takes a logarithm, so a level that one table lacks gets half a row


def split_by_date(
    raw: RawTable, scenario: Scenario, date_column: str, split_at: Date
) -> tuple[RawTable, RawTable, Scenario]:
    """The rows before a day, those from that day on, and the scenario by which to read both."""
    try:
        first_test_day = datetime.date.fromisoformat(printed(split_at))
    except ValueError:
        raise LpgameError(f"The date to split at is {split_at!r}. Give it as in 2011-01-01.") from None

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
    counts = np.array([np.bincount(own_levels + 1, weights, size) for own_levels, weights in weighted])
    counts = counts[:, counts.any(axis=0)]
    earlier, later = np.where(counts > 0, counts, _ROWS_IN_EMPTY_LEVEL) / counts.sum(axis=1, keepdims=True)
    return float(((later - earlier) * np.log(later / earlier)).sum())
