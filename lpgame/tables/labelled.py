"""The cells of a table whose good and bad rows are known: read as columns, or as their owner has them."""

import contextlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.columns.cells import Cells
from lpgame.tables.columns.numerals import Mark
from lpgame.tables.columns.reading import Column, DecimalClues, Reading, read_as, read_column, read_numbers, table_mark
from lpgame.tables.files.header import position_of
from lpgame.tables.files.sources import RawTable
from lpgame.tables.scenario import Scenario

_GREATEST_WHOLE = 2.0**53  # beyond it, floats skip whole numbers


@dataclass(frozen=True, eq=False)
class LabelledCells:
    """The table from which some applicants were read. `is_kept` marks its good and bad rows."""

    scenario: Scenario
    raw: RawTable
    is_kept: Booleans

    def __getstate__(self) -> dict[str, Any]:
        """The table is too large to send to workers. They use the columns that have been read."""
        return {}

    def of(self, name: str) -> Cells:
        """A column's cells in all rows, so that errors name the right row. Those left out have no weight."""
        return Cells(name, self.raw.frame[name], None if self.is_kept.all() else self.is_kept)

    def read(self, name: str, reading: Reading | None) -> Column:
        """An attribute's column in all rows. Without a `reading`, the cells themselves decide how they are read."""
        if reading is None:
            return read_column(self.of(name), self.scenario.attributes[name], self.clues)
        return read_as(reading, self.of(name), self.raw.clues(self.scenario.decimal))

    @property
    def clues(self) -> DecimalClues:
        return DecimalClues(self.scenario.decimal, lambda: self._mark_shown, self.raw.is_comma_separated)

    @cached_property
    def _mark_shown(self) -> Mark | None:
        return table_mark(map(self.of, self.scenario.attributes), self.scenario)

    def raw_rows(self, table_rows: Integers) -> pd.DataFrame:
        """Some good and bad rows with all columns but the label. The table must have been read with `every_column`."""
        among_kept = np.flatnonzero(self.is_kept).searchsorted(table_rows)
        return self._kept_rows.iloc[among_kept].reset_index(drop=True)

    @cached_property
    def _kept_rows(self) -> pd.DataFrame:
        whole = self.raw.whole
        assert whole is not None
        frame = whole[self.is_kept] if self.raw.is_typed else self._with_numbers(whole)
        label_at = position_of(self.scenario.label, list(frame.columns))
        return frame.iloc[:, [at for at in range(frame.shape[1]) if at != label_at]]

    def _with_numbers(self, text: pd.DataFrame) -> pd.DataFrame:
        """The good and bad rows of a text file or a sheet, with numbers in each column that holds them."""
        attribute_at = {position_of(name, list(text.columns)): name for name in self.scenario.attributes}
        columns = []
        for at, name in enumerate(text.columns):
            cells = text.iloc[:, at][self.is_kept]
            column = self.read(attribute_at[at], None).take(self.is_kept) if at in attribute_at else None
            if column is not None and column.reading.kind == "numbers":
                values = _numbers_and_codes(column)
            else:
                values = pd.Series([np.nan if pd.isna(cell) or cell == "" else cell for cell in cells])
                with contextlib.suppress(LpgameError):  # it holds text or dates, which stay as they are
                    values = _narrowed(read_numbers(Cells(name, cells), self.clues))
            columns.append(values)
        return pd.concat(columns, axis=1).set_axis(text.columns, axis=1)


def _numbers_and_codes(column: Column) -> "pd.Series[Any]":
    """A column of numbers with its special codes. Those that are no numbers stay text."""
    values = column.values()
    values[pd.isna(values)] = np.nan
    if any(isinstance(value, str) for value in values):
        return pd.Series(values)
    return _narrowed(values.astype(float))


def _narrowed(numbers: Floats) -> "pd.Series[Any]":
    """Whole numbers become integers, as pandas would read them."""
    is_whole = (numbers == np.round(numbers)) & (np.abs(numbers) < _GREATEST_WHOLE)
    return pd.Series(numbers.astype(np.int64) if is_whole.all() else numbers)
