"""A column's cells as they came, before anyone has decided what they mean.

A cell is either text, or a value that a machine typed: a number or a date from a DataFrame, Parquet, Excel or SQL.
"""

import contextlib
import datetime
import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.files.header import folded

Texts: TypeAlias = Any  # an Arrow array of strings; pyarrow has no type annotations
Codes: TypeAlias = NDArray[np.int32]

EMPTY_LABEL = "(empty)"  # how empty cells are shown
# What programs and people write for "no value", in lower case.
NO_VALUE = ("", "na", "n/a", "nan", "nat", "null", "#n/a", "#na", "<na>", "\\n", "?", ".")
TRUTH_VALUES = {"true": "1", "false": "0"}

_WHOLE_NUMBER_AS_FLOAT = re.compile(r"-?(0|[1-9]\d*)\.0")


def key(cell: object) -> str:
    """Equal for cells that mean the same: " Rent" and "RENT", or 1, "1.0" and true. Codes stay apart.

    >>> key(" RENT"), key(True), key("1.0"), key("007"), key("1.10")
    ('rent', '1', '1', '007', '1.10')
    """
    text = folded(printed(cell))
    if _WHOLE_NUMBER_AS_FLOAT.fullmatch(text):  # pandas writes whole numbers so in a column with empty cells
        return text.removesuffix(".0")
    return TRUTH_VALUES.get(text, text)


def number_text(number: float) -> str:
    """The shortest text that gives the number back, without a needless ".0" or a minus before zero."""
    return repr(float(number) + 0.0).removesuffix(".0")


def printed(value: object) -> str:
    """A typed value as text, with a decimal point and with dates in ISO form. NaN is empty."""
    if isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return str(int(value))  # a float could not hold a long code
    if isinstance(value, float | np.floating | Decimal):
        number = float(str(value))  # through text, so that a float32 of 0.7 is 0.7
        return "" if math.isnan(number) else number_text(number)
    return str(value)


def as_texts(cells: Iterable[Any]) -> Texts:
    """Cells of any type as they are written out again. An empty one is null."""

    def text(cell: Any) -> str | None:
        if cell is None or cell is pd.NA or cell is pd.NaT:
            return None
        return (printed(cell) if isinstance(cell, float) else str(cell)) or None

    return pa.array([text(cell) for cell in cells], pa.string())


def python_values(column: Any) -> list[Any]:
    """An Arrow array's values. One that Python cannot hold, such as a database's time "infinity", is Arrow's text."""
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        if len(column) == 1:
            return [column.to_string(skip_new_lines=True)[1:-1]]
        half = len(column) // 2
        return python_values(column[:half]) + python_values(column[half:])


def matching(texts: Texts, pattern: str) -> Booleans:
    """Which texts match the regular expression from end to end."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False))


@dataclass(frozen=True, eq=False)
class Cells:
    """One column of a table.

    Text is judged once for each value, not for each row: row i holds `texts[codes[i]]`. The last text is empty,
    so that the code -1 stands for an empty cell. `weights` says how many rows each entry of `series` stands for,
    and an entry of weight 0 counts as empty. Of a block of a file, `rows_before` makes errors name the right row.
    """

    name: str
    series: "pd.Series[Any]"
    weights: Floats | Booleans | None = None
    rows_before: int = 0

    @property
    def has_number_type(self) -> bool:
        return pd.api.types.is_numeric_dtype(self.series) and not pd.api.types.is_complex_dtype(self.series)

    @property
    def has_category_type(self) -> bool:
        return isinstance(self.series.dtype, pd.CategoricalDtype)

    @property
    def is_ordered(self) -> bool:
        return isinstance(self.series.dtype, pd.CategoricalDtype) and bool(self.series.dtype.ordered)

    @property
    def holds_lists(self) -> bool:
        """Whether cells hold lists or records, which cannot be read."""
        if isinstance(self.series.dtype, pd.ArrowDtype):
            return bool(pa.types.is_nested(self.series.dtype.pyarrow_dtype))
        return self.series.dtype == object and not all(map(pd.api.types.is_hashable, self.series))

    def typed_numbers(self) -> Floats:
        """The number in each row of a column that has a number type."""
        return _as_printed(self.series).to_numpy(dtype=float, na_value=np.nan)

    @property
    def codes(self) -> Codes:
        return self._values.codes

    @property
    def is_typed(self) -> Booleans:
        """For each text, whether it is a typed value in print."""
        return self._values.is_typed

    @cached_property
    def counts(self) -> Floats:
        """How many rows have each text."""
        counts = np.bincount(self.codes + 1, self.weights, minlength=len(self._values.texts))
        return np.roll(counts, -1).astype(float)

    @cached_property
    def raw_texts(self) -> Texts:
        """The texts with any stray spaces, and with null for those that no row has."""
        if self.weights is None and not self.has_category_type:
            return self._values.texts
        return pc.if_else(self.counts > 0, self._values.texts, None)

    @cached_property
    def texts(self) -> Texts:
        return pc.utf8_trim_whitespace(self.raw_texts.fill_null(""))

    @cached_property
    def has_no_value(self) -> Booleans:
        """For each text, whether it is empty or says so, as "NA" does."""
        return np.asarray(pc.is_in(pc.utf8_lower(self.texts), pa.array(NO_VALUE)))

    def first_among(self, chosen: Booleans) -> tuple[int, str]:
        """The number, from 1, of the first row that has one of the chosen texts, and that text."""
        has_one = chosen[self.codes]
        if self.weights is not None:
            has_one &= self.weights > 0
        row = int(has_one.argmax())
        return self.rows_before + row + 1, self.texts[int(self.codes[row])].as_py()

    @cached_property
    def _values(self) -> "_Values":
        dtype = self.series.dtype
        if isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype):
            return _Values.of_blocks(pa.chunked_array(pa.array(self.series)))
        if self.has_category_type:
            return _Values.of(self.series.cat.codes.to_numpy(), self.series.cat.categories)
        if self.holds_lists:
            raise LpgameError(f"Column {self.name!r} holds lists or records. Give it one value in each cell.")
        return _Values.of(*pd.factorize(_as_printed(self.series)))


@dataclass(frozen=True, eq=False)
class _Values:
    codes: Codes
    texts: Texts
    is_typed: Booleans

    @classmethod
    def of(cls, codes: NDArray[Any], values: "pd.Index[Any]") -> "_Values":
        listed = _as_printed(values.to_series()).tolist()
        texts = pa.array([*map(printed, listed), None], pa.large_string())
        is_typed = [isinstance(value, numbers.Number | datetime.timedelta) for value in listed]
        return cls(codes.astype(np.int32), texts, np.array([*is_typed, False]))

    @classmethod
    def of_blocks(cls, column: Any) -> "_Values":
        """Each block of a file has its own list of texts. Merging the lists would take longer than reading them."""
        lists, codes, start = [], [np.empty(0, np.int32)], 0
        for block in column.chunks:
            lists.append(block.dictionary.cast(pa.string()))
            codes.append(pc.add(block.indices.cast(pa.int32()), np.int32(start)).fill_null(-1).to_numpy())
            start += len(block.dictionary)
        texts = pa.chunked_array([*lists, pa.nulls(1, pa.string())])
        return cls(np.concatenate(codes), texts, np.zeros(len(texts), dtype=bool))


def _as_printed(series: "pd.Series[Any]") -> "pd.Series[Any]":
    """A float32 of 0.7 is 0.699999988 as a float64, and would miss an edge at 0.7. Widen it through its text."""
    dtype: Any = series.dtype
    stored = getattr(dtype, "numpy_dtype", dtype)  # pandas' and Arrow's own types wrap one of numpy's
    if stored not in (np.float16, np.float32):
        return series
    codes, values = pd.factorize(series.to_numpy(dtype=stored, na_value=np.nan).astype(np.float32))
    widened = values.astype(stored).astype(str).astype(float)
    return pd.Series(np.append(widened, np.nan)[codes])


def is_filled(cells: Cells) -> Booleans:
    if cells.has_number_type:
        return ~np.isnan(cells.typed_numbers())
    if cells.holds_lists:
        return cells.series.notna().to_numpy()
    return matching(cells.texts, "(?s).+")[cells.codes]


def numbers_among(keys: Iterable[str]) -> dict[float, str]:
    """The keys that are numbers, by their number."""
    numbers = {}
    for each in keys:
        with contextlib.suppress(ValueError):
            numbers[float(each)] = each
    return numbers
