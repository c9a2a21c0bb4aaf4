"""A table's rows as its owner has them, and the real value that stands for each level."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers
from lpgame.tables.bins import Bins, numbers_among
from lpgame.tables.columns.book import or_ones
from lpgame.tables.columns.cells import Cells
from lpgame.tables.columns.reading import Column, read_numbers
from lpgame.tables.files.header import Wanted, position_of
from lpgame.tables.files.parquet import read_parquet
from lpgame.tables.files.sources import ArrowFrame, RawTable, Source, is_parquet, read_table
from lpgame.tables.rows import Rows, sorted_rows
from lpgame.tables.scenario import Scenario
from lpgame.validation.out_of_time import ORIGIN
from lpgame.validation.study import column_as_fitted

_GREATEST_WHOLE = 2.0**53  # beyond it, floats skip whole numbers


def raw_rows(source: Source, rows: Rows) -> pd.DataFrame:
    """The good and bad `rows` of a source, with all its columns but the label."""
    scenario = rows.scenario
    whole = Wanted(scenario.label, scenario.columns, whole=True)
    if isinstance(source, pd.DataFrame):
        origin = source.attrs.get(ORIGIN)
        if origin is None:
            frame = source[rows.kept]
        elif origin.is_typed:
            frame = pa.Table.from_pandas(source, preserve_index=False).to_pandas(ignore_metadata=True)[rows.kept]
        else:
            frame = _with_numbers(RawTable(source, origin.is_comma_separated), scenario)
    elif isinstance(source, ArrowFrame):
        frame = pa.table(source).to_pandas()[rows.kept]
    elif is_parquet(Path(source)):
        frame = read_parquet(Path(source), whole).to_pandas()[rows.kept]
    else:
        frame = _with_numbers(read_table(source, whole, scenario), scenario)
    label_at = position_of(scenario.label, list(frame.columns))
    return frame.iloc[:, [at for at in range(frame.shape[1]) if at != label_at]].reset_index(drop=True)


def typical_rows(bins: Bins, rows: Rows, cells: "pd.Series[Any]") -> dict[int, int]:
    """For each level that some row has, the position of a row whose cell stands for it.

    That is the lower median of numbers and dates, and otherwise the commonest cell. Weights count as repeated rows.
    """
    column = column_as_fitted(bins, rows)
    levels = bins.levels(column)
    weights = or_ones(rows.weights, len(levels))
    typical = {}
    for level in np.unique(levels).tolist():
        members = np.flatnonzero(levels == level)
        if bins.is_numeric and level not in bins.asides:
            median = np.quantile(column.numbers[members], 0.5, method="inverted_cdf", weights=weights[members])
            members = members[column.numbers[members] == median]
        typical[level] = _commonest(cells, members, weights)
    return typical


def joined(cells: "pd.Series[Any]", further: "pd.Series[Any]") -> "pd.Series[Any]":
    """The cells with further ones after them. The type of `cells` is widened only if it cannot hold those."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        new = [each for each in further.dropna().unique() if each not in cells.cat.categories]
        if new:
            cells = cells.cat.add_categories(new)
        further = further.astype(object).astype(cells.dtype)
    return pd.concat([cells, further], ignore_index=True)


def _commonest(cells: "pd.Series[Any]", members: Integers, weights: Floats) -> int:
    """A row with the commonest cell among these. Of equally common cells, the first in the alphabet is taken."""
    codes, distinct = pd.factorize(cells.iloc[members], use_na_sentinel=False)
    totals = np.bincount(codes, weights[members])
    commonest = min(np.flatnonzero(totals == totals.max()).tolist(), key=lambda code: str(distinct[code]))
    return int(members[np.argmax(codes == commonest)])


def _with_numbers(table: RawTable, scenario: Scenario) -> pd.DataFrame:
    """The good and bad rows of a text file or a sheet, with numbers in each column that holds them."""
    needed = read_table(table.frame, Wanted(scenario.label, scenario.columns), scenario)
    rows = sorted_rows(RawTable(needed.frame, table.is_comma_separated), scenario)
    attribute_at = {position_of(name, list(table.frame.columns)): name for name in scenario.attributes}
    columns = []
    for at, name in enumerate(table.frame.columns):
        cells = table.frame.iloc[:, at]
        column = rows.column(attribute_at[at]) if at in attribute_at else None
        if column is not None and column.reading.kind == "numbers":
            values = _numbers_and_codes(column)
        else:
            values = pd.Series([np.nan if pd.isna(cell) or cell == "" else cell for cell in cells[rows.kept]])
            with contextlib.suppress(LpgameError):  # it holds text or dates, which stay as they are
                values = _narrowed(read_numbers(Cells(name, cells[rows.kept]), rows.clues))
        columns.append(values)
    return pd.concat(columns, axis=1).set_axis(table.frame.columns, axis=1)


def _numbers_and_codes(column: Column) -> "pd.Series[Any]":
    """A column of numbers with its special codes. Those that are no numbers stay text."""
    number_of_code = {code: number for number, code in numbers_among(column.categories).items()}
    values = column.numbers.astype(object)
    for at, code in enumerate(column.categories):
        values[column.codes == at] = number_of_code.get(code, code)
    if any(isinstance(value, str) for value in values):
        return pd.Series(values)
    return _narrowed(values.astype(float))


def _narrowed(numbers: Floats) -> "pd.Series[Any]":
    """Whole numbers become integers, as pandas would read them."""
    is_whole = (numbers == np.round(numbers)) & (np.abs(numbers) < _GREATEST_WHOLE)
    return pd.Series(numbers.astype(np.int64) if is_whole.all() else numbers)
