"""A table's rows as a scenario sees them: good, bad or left out, with a column for each attribute."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Money
from lpgame.model.stakes import Stakes
from lpgame.tables.columns.book import Book, book_of, class_means, normalised_weights, read_amounts
from lpgame.tables.columns.cells import EMPTY_LABEL, Cells, key, matching
from lpgame.tables.columns.numerals import Mark
from lpgame.tables.columns.reading import Column, DecimalClues, Reading, mark_shown_by, read_column
from lpgame.tables.files.header import Wanted, folded
from lpgame.tables.files.sources import RawTable, Source, read_table
from lpgame.tables.labels import MAX_NOTE_ROWS, RowCounts, sort_labels
from lpgame.tables.scenario import Scenario, stakes_of

AS_CATEGORIES = Reading("categories")
_NO_WEIGHT = "(weight 0)"


@dataclass(frozen=True, eq=False)
class Rows:
    """`kept` marks the good and the bad rows of the table, and `is_bad` has an entry for each of those.

    So have `weights`, and the scenario's money columns in `money`.
    """

    scenario: Scenario
    table: RawTable
    kept: Booleans
    is_bad: Booleans
    counts: RowCounts
    weights: Floats | None = None
    money: Mapping[str, Floats] = field(default_factory=dict)

    @cached_property
    def money_means(self) -> dict[str, Money]:
        return class_means(self.money, self.is_bad, self.weights)

    @cached_property
    def stakes(self) -> Stakes:
        return stakes_of(self.scenario, Book(self.weights).mean(self.is_bad), self.money_means)

    @cached_property
    def book(self) -> Book:
        return book_of(self.scenario, self.is_bad, self.weights, self.money, self.money_means)

    @property
    def clues(self) -> DecimalClues:
        return DecimalClues(self.scenario.decimal, lambda: self._mark_shown, self.table.is_comma_separated)

    def cells(self, name: str) -> Cells:
        """A column's cells in all rows, so that errors name the right row. Those left out have no weight."""
        return Cells(name, self.table.frame[name], self.kept if self.counts.left_out else None)

    def column(self, name: str) -> Column:
        column = read_column(self.cells(name), self.scenario.attributes[name], self.clues)
        return column.take(self.kept) if self.counts.left_out else column

    def columns(self) -> Iterator[tuple[str, Column]]:
        """One at a time, as a large table's would not fit in memory together."""
        return ((name, self.column(name)) for name in self.scenario.attributes)

    @cached_property
    def _mark_shown(self) -> Mark | None:
        return table_mark(map(self.cells, self.scenario.attributes), self.scenario)


def table_mark(columns: Iterable[Cells], scenario: Scenario) -> Mark | None:
    """The decimal mark that a table's columns of numbers show beyond doubt, if they all show the same."""
    marks = {mark_shown_by(cells) for cells in columns if not scenario.attributes[cells.name].has_categories}
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


def checked_scenario(scenario: object) -> Scenario:
    if not isinstance(scenario, Scenario):
        raise LpgameError(f"Expected a Scenario, not {type(scenario).__name__}. Read one with Scenario.read(path).")
    if folded(scenario.label) in map(folded, scenario.attributes):
        raise LpgameError(f"The label {scenario.label!r} is also under [attributes]. Remove it there.")
    return scenario


def load_rows(source: Source, scenario: Scenario) -> Rows:
    wanted = Wanted(checked_scenario(scenario).label, scenario.columns)
    return sorted_rows(read_table(source, wanted, scenario), scenario)


def sorted_rows(table: RawTable, scenario: Scenario) -> Rows:
    """Sort the rows of a table that has been read."""
    labels = AS_CATEGORIES.read(Cells(scenario.label, table.frame[scenario.label]))
    attributes = table.frame[list(scenario.attributes)]
    is_header = label_repeats_its_name(labels, scenario)
    for name in attributes.columns:
        if is_header.any():
            is_header[is_header] = repeats_its_name(Cells(name, attributes[name][is_header]))

    rows_by_label, no_label = count_labels(labels, is_header, scenario)
    notes = _notes(labels, rows_by_label, attributes) if scenario.good is None else []
    counts = sort_labels(scenario, rows_by_label, notes, no_label)
    is_good, is_bad = counts.classes(labels)
    kept = (is_good | is_bad) & ~is_header
    rows = Rows(scenario, table, kept, is_bad[kept], counts)
    if scenario.weight is not None:
        rows = _weighted(rows, labels, read_amounts(table.frame, scenario.weight, kept, rows.clues, "weight"))
    money = {
        name: amount.times * read_amounts(table.frame, amount.column, rows.kept, rows.clues, name)[rows.kept]
        for name, amount in scenario.money_columns.items()
    }
    return replace(rows, money=money)


def _weighted(rows: Rows, labels: Column, weights: Floats) -> Rows:
    """The rows with their weights. Those of weight 0 are left out, and counted."""
    is_void = rows.kept & (weights == 0)
    kept, is_bad = rows.kept & ~is_void, rows.is_bad[~is_void[rows.kept]]
    if is_bad.all() or not is_bad.any():
        raise LpgameError(f"Column {rows.scenario.weight!r} gives a whole class the weight 0. Check it.")
    counts = rows.counts
    if is_void.any():
        rows_by_label, _ = count_labels(labels.take(kept), np.zeros(len(is_bad), dtype=bool), rows.scenario)
        counts = replace(
            counts,
            good_by_label={name: count for name, count in rows_by_label.items() if name in counts.good_by_label},
            bad_by_label={name: count for name, count in rows_by_label.items() if name in counts.bad_by_label},
            left_out_by_label={**counts.left_out_by_label, _NO_WEIGHT: int(is_void.sum())},
        )
    return replace(rows, kept=kept, is_bad=is_bad, counts=counts, weights=normalised_weights(weights[kept]))


def label_repeats_its_name(labels: Column, scenario: Scenario) -> Booleans:
    """Files that were joined repeat their header. Such a row has the name of each column as its cell."""
    is_name = np.array([*(key(name) == key(scenario.label) for name in labels.categories), False])
    return is_name[labels.codes]


def repeats_its_name(cells: Cells) -> Booleans:
    if cells.holds_lists:
        return np.zeros(len(cells.series), dtype=bool)
    is_name = np.array([key(text) == key(cells.name) for text in cells.texts.to_pylist()])
    return is_name[cells.codes]


def count_labels(
    labels: Column, is_header: Booleans, scenario: Scenario, weights: Floats | None = None
) -> tuple[dict[str, int], dict[str, int]]:
    """The number of rows with each label, and of those without one: repeated headers and empty cells."""
    header_code = len(labels.categories)
    codes = np.where(is_header, header_code, labels.codes)
    empty, *by_code, headers = np.bincount(codes + 1, weights, header_code + 2).round().astype(int).tolist()
    rows_by_label = {name: count for name, count in zip(labels.categories, by_code, strict=True) if count}
    return rows_by_label, {scenario.label: headers, EMPTY_LABEL: empty}


def is_filled(cells: Cells) -> Booleans:
    if cells.has_number_type:
        return ~np.isnan(cells.typed_numbers())
    if cells.holds_lists:
        return cells.series.notna().to_numpy()
    return matching(cells.texts, "(?s).+")[cells.codes]


def _notes(labels: Column, rows_by_label: Mapping[str, int], attributes: pd.DataFrame) -> list[str]:
    """The labels that stand alone in their few rows. Beside a single attribute, that proves nothing."""
    if attributes.shape[1] == 1:
        return []
    is_rare = np.array([*(rows_by_label.get(name, 0) <= MAX_NOTE_ROWS for name in labels.categories), False])
    rows = np.flatnonzero(is_rare[labels.codes])
    alone = set(labels.codes[rows].tolist())
    for name in attributes.columns:
        if alone:
            alone -= set(labels.codes[rows][is_filled(Cells(name, attributes[name].iloc[rows]))].tolist())
    return [labels.categories[code] for code in alone]
