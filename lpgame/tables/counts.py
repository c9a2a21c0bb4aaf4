"""A game from counts alone, so that the rows can stay in a warehouse."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.binning import fit_binning
from lpgame.tables.columns.cells import Cells, is_filled, printed
from lpgame.tables.columns.numerals import Numerals
from lpgame.tables.columns.reading import DecimalClues, read_column, read_numbers, table_mark
from lpgame.tables.counting import smoothed
from lpgame.tables.files.header import Wanted, folded, position_of
from lpgame.tables.files.sources import Source, read_table
from lpgame.tables.labels import (
    AS_CATEGORIES,
    MAX_NOTE_ROWS,
    count_labels,
    label_repeats_its_name,
    repeats_its_name,
    sort_labels,
)
from lpgame.tables.scenario import Scenario, stakes_of
from lpgame.tables.sql import FLOAT32_COLUMN, countable
from lpgame.tables.tally import Tally


def game_from_counts(counts: Source, scenario: Scenario) -> Game:
    """Make the game that `build_game` would make from the rows, given only how often each value occurs.

    Parameters
    ----------
    counts : DataFrame, Arrow table or path
        The result of the query from `counts_sql`. Counts of your own need the columns `attribute`, `level`, `good`
        and `bad`, where `level` is a value of the attribute's column.
    scenario : Scenario
        Says which labels are good and bad, how to bin the values, and what is at stake.

    Returns
    -------
    Game
        Its attributes are in the scenario's order.

    Raises
    ------
    LpgameError
        If the rows would raise it, if a count is negative, or if an attribute has no counts.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> scenario = lg.Scenario(label="status", bad="default", profit=100, attributes={"home": {}})
    >>> counts = pd.DataFrame({"attribute": "home", "level": ["own", "rent"], "good": [79, 19], "bad": [29, 69]})
    >>> lg.game_from_counts(counts, scenario).attribute("home").bad  # each count gets one added
    array([0.3, 0.7])
    """
    with_header = countable(scenario).model_copy(update={"header": True})
    table = _Counts.of(read_table(counts, Wanted("attribute"), with_header).frame, scenario)
    good, bad = table.by_class()
    levels = {}
    for name, own in table.entries.items():
        if not (good[own].any() and bad[own].any()):
            raise LpgameError(f"The counts of {name!r} leave a class empty. Check the good and bad labels.")
        levels[name] = replace(table.levels(name), weights=(good + bad)[own])

    clues = DecimalClues(scenario.decimal, lambda: table_mark(levels.values(), scenario))
    # A cast to text, or saving to a file, hides which values were typed. Those are the ones written plainly.
    may_hide_types = table.has_one_level_column or not isinstance(counts, pd.DataFrame)
    attributes = []
    for name, spec in scenario.attributes.items():
        own, cells = table.entries[name], levels[name]
        was_typed = may_hide_types and not cells.has_number_type and Numerals(cells).plain is not None
        column = read_column(cells, spec, DecimalClues(".") if was_typed else clues)
        counted = (good + bad)[own] > 0
        column, good_rows, bad_rows = column.take(counted), good[own][counted], bad[own][counted]
        binning = fit_binning(name, Tally.of(column, good_rows + bad_rows), spec, scenario.bins)
        good_totals = binning.totals(Tally.of(column, good_rows))
        bad_totals = binning.totals(Tally.of(column, bad_rows))
        attributes.append(smoothed(binning, good_totals, bad_totals, scenario))
    first = table.first_entries
    stakes = stakes_of(scenario, float(bad[first].sum() / (good + bad)[first].sum()), class_means={})
    return Game(attributes, **stakes.stake_arguments)


@dataclass(frozen=True, eq=False)
class _Counts:
    """A table of counts. `entries` marks, for each attribute, the rows of that table that count its values."""

    frame: pd.DataFrame
    scenario: Scenario
    entries: Mapping[str, Booleans]

    @classmethod
    def of(cls, frame: pd.DataFrame, scenario: Scenario) -> "_Counts":
        frame = frame.rename(columns=folded)
        cells = Cells("attribute", frame["attribute"])
        names = np.array(cells.texts.to_pylist(), dtype=object)
        entries = {}
        for name in scenario.attributes:
            is_own = names == name.strip()
            if not is_own.any():
                is_own = np.array([folded(each) == folded(name) for each in names])
            if not is_own.any():
                raise LpgameError(f"The counts have no attribute {name!r}. {suggestion(name, filter(None, names))}")
            entries[name] = is_own[cells.codes]
        return cls(frame, scenario, entries)

    @property
    def has_one_level_column(self) -> bool:
        return "level" in self.frame

    @property
    def first_entries(self) -> Booleans:
        """The entries of any one attribute count each row of the table once."""
        return next(iter(self.entries.values()))

    def levels(self, name: str) -> Cells:
        """An attribute's values. Of several level columns, its own is the one that is filled in its entries."""
        columns = [each for each in self.frame.columns if re.fullmatch(r"level(_\d+)?", each)]
        if not columns:
            raise LpgameError("The counts have no column 'level'. Give the result of the query from counts_sql.")
        own = self.frame.loc[self.entries[name], columns]
        values = own[own.count().idxmax()]
        if FLOAT32_COLUMN in self.frame:
            in_full = Cells(FLOAT32_COLUMN, self.frame.loc[self.entries[name], FLOAT32_COLUMN])
            floats = read_numbers(in_full, DecimalClues(None, lambda: ".")).astype(np.float32)
            if (is_cut := ~np.isnan(floats)).any():
                texts = values.map(printed, na_action="ignore").astype(object)
                texts[is_cut] = [printed(each) for each in floats[is_cut]]
                values = texts.astype(float) if Cells(name, values).has_number_type else texts
        return Cells(name, values)

    def by_class(self) -> tuple[Floats, Floats]:
        """How many good rows, and how many bad ones, each entry stands for."""
        if "label" not in self.frame:
            return self._numbers("good"), self._numbers("bad")
        scenario, rows = self.scenario, self._numbers("rows")
        labels = AS_CATEGORIES.read(Cells(scenario.label, self.frame["label"], rows))
        is_header, has_value = label_repeats_its_name(labels, scenario), np.zeros(len(rows), dtype=bool)
        for name, own in self.entries.items():
            levels = self.levels(name)
            if is_header[own].any():
                is_header[own] &= repeats_its_name(levels)
            has_value[own] = is_filled(levels)

        rows_by_label, no_label = count_labels(labels, is_header, scenario, rows * self.first_entries)
        with_values = {labels.categories[code] for code in np.unique(labels.codes[has_value]) if code >= 0}
        notes = [name for name, count in rows_by_label.items() if count <= MAX_NOTE_ROWS and name not in with_values]
        counts = sort_labels(scenario, rows_by_label, notes if len(self.entries) > 1 else [], no_label)
        is_good, is_bad = counts.classes(labels)
        return rows * (is_good & ~is_header), rows * (is_bad & ~is_header)

    def _numbers(self, name: str) -> Floats:
        cells = Cells(name, self.frame.iloc[:, position_of(name, list(self.frame.columns))])
        numbers = read_numbers(cells, DecimalClues(self.scenario.decimal, lambda: "."))
        if (wrong := np.flatnonzero(~(np.isfinite(numbers) & (numbers >= 0)))).size:
            attribute = self.frame["attribute"].iloc[wrong[0]]
            raise LpgameError(f"Data row {wrong[0] + 1} of the counts, for {attribute!r}, needs counts of 0 or more.")
        return numbers
