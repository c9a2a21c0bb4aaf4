"""How a column is read: as numbers, dates or categories.

That is decided once, on the table to which a game is fitted, and kept with the bins as a `Reading`. Later rows
are read by it, so the level of a cell never depends on the cells around it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.columns.cells import Cells, Codes, Texts, key, matching, numbers_among
from lpgame.tables.columns.dates import Dates, date_of
from lpgame.tables.columns.numerals import Mark, Numerals
from lpgame.tables.scenario import Scenario
from lpgame.tables.sections import AttributeSpec

_WHOLE_NUMBER = r"-?\d+"
_WITH_DECIMAL_COMMA = r"-?\d+,\d+"


@dataclass(frozen=True)
class Reading:
    """The way to read one column. `special` has the keys of the codes that may stand among numbers or dates.

    Where `decimal` or `date_format` is None, the fit met no text that needed one. A later cell is then read only
    if it can mean just one thing. `needs_cleaning` says that the fit met amounts that SQL cannot read, such as $1,200.
    """

    kind: Literal["numbers", "dates", "categories"]
    decimal: Mark | None = None
    date_format: str | None = None
    special: tuple[str, ...] = ()
    needs_cleaning: bool = field(default=False, compare=False)

    def read(self, cells: Cells) -> "Column":
        if self.kind == "categories":
            return _read_categories(cells, self)
        return _read_numbers(Numerals(cells), self) if self.kind == "numbers" else _read_dates(Dates(cells), self)


@dataclass(frozen=True, eq=False)
class Column:
    """Each row has a number, or a code into `categories`, or neither (NaN and -1) if it is empty.

    Dates are numbers of days. Among numbers and dates, the categories are the special codes.
    """

    reading: Reading
    numbers: Floats
    codes: Codes
    categories: tuple[str, ...]
    is_ordered: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.reading.kind != "categories"

    def values(self) -> NDArray[Any]:
        """Each row's number, date or category. An empty cell is None."""
        number_of_code = {code: number for number, code in numbers_among(self.categories).items()}
        by_code = [
            number_of_code.get(each, each) if self.reading.kind == "numbers" else each for each in self.categories
        ]
        values = np.array([*by_code, None], dtype=object)[self.codes]
        amounts = self.numbers[~np.isnan(self.numbers)].tolist()
        values[~np.isnan(self.numbers)] = list(map(date_of, amounts)) if self.reading.kind == "dates" else amounts
        return values

    def take(self, rows: Integers | Booleans | slice) -> "Column":
        if isinstance(rows, slice):
            return replace(self, numbers=self.numbers[rows], codes=self.codes[rows])
        return replace(self, numbers=_taken(self.numbers, rows), codes=_taken(self.codes, rows))


def _taken(cells: NDArray[Any], rows: Integers | Booleans) -> NDArray[Any]:
    """A column without numbers, or without codes, holds one value in the shape of many. Keep it that small."""
    if cells.strides == (0,) and len(cells):
        return np.broadcast_to(cells[0], int(rows.sum()) if rows.dtype == bool else len(rows))
    return cells[rows]


@dataclass(frozen=True)
class DecimalClues:
    """What is known of the decimal mark from outside a column.

    `shown_by_table` is a function, because asking the other columns takes time and is seldom needed.
    """

    setting: Mark | None = None
    shown_by_table: Callable[[], Mark | None] = lambda: None
    is_comma_separated: bool = False


def read_column(cells: Cells, spec: AttributeSpec, clues: DecimalClues) -> Column:
    """Decide how to read a column, and read it."""
    numerals, dates = Numerals(cells), Dates(cells)
    special = tuple(dict.fromkeys(key(each.value) for each in spec.special))
    kind = _kind(numerals, dates, spec, special)
    if kind == "numbers":
        mark = _decimal_mark(numerals, clues)
        needs_cleaning = _has_dressed_numbers(numerals, mark, special)
        return _read_numbers(numerals, Reading(kind, mark, special=special, needs_cleaning=needs_cleaning))
    if kind == "dates":
        date_format = spec.date_format or dates.format_shown
        needs_cleaning = _has_loose_dates(cells, date_format, special)
        return _read_dates(dates, Reading(kind, None, date_format, special, needs_cleaning))
    has_commas = matching(cells.texts, _WITH_DECIMAL_COMMA).any()
    return _read_categories(cells, Reading(kind, clues.setting or (clues.shown_by_table() if has_commas else None)))


def _has_dressed_numbers(numerals: Numerals, mark: Mark | None, special: tuple[str, ...]) -> bool:
    """Whether some number has more than a sign, digits and the decimal mark, as $1,200 and 45% have."""
    if numerals.cells.has_number_type or (mark != "," and numerals.plain is not None):
        return False
    point = "," if mark == "," else r"\."
    plain = rf"(?i)[-+]?(\d+{point}?\d*|{point}\d+)(e[-+]?\d+)?|[-+]?inf|true|false"
    return _has_other_text(numerals.cells, plain, special)


def _has_loose_dates(cells: Cells, date_format: str | None, special: tuple[str, ...]) -> bool:
    """Whether some date is neither in ISO form nor all digits of a fixed width, as 1/2/2021 and Jan-2020 are not."""
    without_time = re.split("[ T]%[HI]", date_format or "")[0]
    padded = re.sub("%[md]", "[0-9]{2}", re.escape(without_time)).replace("%Y", "[0-9]{4}")
    return _has_other_text(cells, rf"(\d{{4}}-\d\d-\d\d|{padded})([ T].*)?", special)


def _has_other_text(cells: Cells, pattern: str, special: tuple[str, ...]) -> bool:
    """Whether some cell is text that is not empty, no special code, and not of this pattern."""
    is_other = ~(matching(cells.texts, pattern) | cells.has_no_value | cells.is_typed)
    return bool((_special_codes(cells.texts.filter(is_other), special) < 0).any())


def read_as(reading: Reading, cells: Cells, clues: DecimalClues) -> Column:
    """Read a later table's column as the fit did. A decimal `setting` for that table overrules the fit's mark."""
    decimal = clues.setting or reading.decimal
    if decimal is None and clues.is_comma_separated and not matching(cells.texts, ".*,.*").any():
        decimal = "."
    if reading.kind == "numbers" and decimal and not clues.setting and not cells.has_number_type:
        _refuse_contradicted_mark(cells, decimal, clues.shown_by_table())
    return replace(reading, decimal=decimal).read(cells)


def _refuse_contradicted_mark(cells: Cells, mark: Mark, shown: Mark | None) -> None:
    if shown in (None, mark) or not (is_ambiguous := Numerals(cells).is_ambiguous).any():
        return
    _, cell = cells.first_among(is_ambiguous)
    raise LpgameError(
        f"Column {cells.name!r} has {cell!r}. It would be read with {mark!r} as the decimal mark, but other numbers in "
        f'this file have {shown!r}. Set decimal = "{shown}" if that holds for all of them, and else decimal = "{mark}".'
    )


def read_numbers(cells: Cells, clues: DecimalClues) -> Floats:
    """Read a column that has to hold numbers. Empty cells are NaN."""
    numerals = Numerals(cells)
    return _read_numbers(numerals, Reading("numbers", _decimal_mark(numerals, clues))).numbers


def mark_shown_by(cells: Cells) -> Mark | None:
    """The decimal mark that a column's text proves. Typed numbers prove nothing about the text beside them."""
    if cells.has_number_type or cells.holds_lists:
        return None
    numerals = Numerals(cells)
    return numerals.mark_shown if _is_most(cells, numerals.is_number, ~cells.has_no_value) else None


def _kind(
    numerals: Numerals, dates: Dates, spec: AttributeSpec, special: tuple[str, ...]
) -> Literal["numbers", "dates", "categories"]:
    """The scenario's word counts first, then the column's type, and then what most of its cells are."""
    cells = numerals.cells
    if spec.has_categories:
        return "categories"
    if spec.has_dates:
        return "dates"
    if cells.has_number_type:
        return "numbers"
    if spec.edges:
        if numerals.plain is None and _is_most(cells, dates.is_date, ~cells.has_no_value):
            raise LpgameError(f"Column {cells.name!r} holds dates, so its edges must be dates, as in [2024-01-01].")
        return "numbers"
    if cells.is_ordered and spec.per_unit is None:
        return "categories"
    if not spec.needs_amounts and _holds_codes(numerals):
        return "categories"
    if numerals.plain is not None and not np.isnan(numerals.plain).all():
        return "numbers"
    ordinary = ~cells.has_no_value & (_special_codes(cells.texts, special) < 0)
    if _is_most(cells, numerals.is_number, ordinary):
        return "numbers"
    if _is_most(cells, dates.is_date, ordinary):
        return "dates"
    is_empty = not cells.counts[~cells.has_no_value].any()
    return "numbers" if is_empty and (spec.needs_amounts or not matching(cells.texts, ".+").any()) else "categories"


def _is_most(cells: Cells, chosen: Booleans, ordinary: Booleans) -> bool:
    """Whether some rows have a chosen text, and no fewer than have another ordinary one."""
    rows = cells.counts[chosen].sum()
    return bool(rows > 0 and rows >= cells.counts[ordinary & ~chosen].sum())


def _holds_codes(numerals: Numerals) -> bool:
    """Whether whole numbers are no amounts: the column's type says so, or 007 and 7 would become one."""
    cells = numerals.cells
    if numerals.plain is not None and (np.floor(numerals.plain) < numerals.plain).any():
        return False
    is_whole = matching(cells.texts, _WHOLE_NUMBER)
    if not (is_whole | cells.has_no_value).all():
        return False
    codes = cells.texts.filter(is_whole).unique()
    return cells.has_category_type or len(np.unique(codes.cast("float64"))) < len(codes)


def _decimal_mark(numerals: Numerals, clues: DecimalClues) -> Mark | None:
    if clues.setting or numerals.cells.has_number_type:
        return clues.setting
    if numerals.mark_shown or not numerals.is_ambiguous.any():
        return numerals.mark_shown
    if mark := clues.shown_by_table():
        return mark
    # Where commas separate the cells, decimal commas are not in use unless some cell has one.
    has_commas = matching(numerals.cells.texts.filter(numerals.is_ambiguous), ".*,.*").any()
    return "." if clues.is_comma_separated and not has_commas else None


def _read_numbers(numerals: Numerals, reading: Reading) -> Column:
    cells = numerals.cells
    no_codes = np.broadcast_to(np.int32(-1), len(cells.series))
    if cells.has_number_type:
        return Column(reading, cells.typed_numbers(), no_codes, ())
    if reading.decimal == "." and numerals.plain is not None and "nan" not in reading.special:
        return Column(reading, numerals.plain[cells.codes], no_codes, ())
    numbers = numerals.read(reading.decimal)
    special_codes = _special_codes(cells.texts, reading.special)
    is_odd = np.isnan(numbers) & ~cells.has_no_value & (special_codes < 0)
    if reading.decimal is None and (is_odd & numerals.is_ambiguous).any():
        _, cell = cells.first_among(is_odd & numerals.is_ambiguous)
        mark, other = (",", ".") if "," in cell else (".", ",")
        raise LpgameError(
            f"Column {cells.name!r} has {cell!r}, whose {mark!r} may mark thousands or decimals. "
            f'Set decimal = "{other}" if it marks thousands, and decimal = "{mark}" otherwise.'
        )
    _refuse_odd_cells(cells, reading, is_odd, numerals.is_number, "set decimal")
    return _amounts(cells, reading, numbers, special_codes)


def _read_dates(dates: Dates, reading: Reading) -> Column:
    cells, days = dates.cells, dates.read(reading.date_format)
    special_codes = _special_codes(dates.without_time, reading.special)
    is_odd = np.isnan(days) & ~cells.has_no_value & (special_codes < 0)
    if reading.date_format is None and (is_odd & dates.is_ambiguous).any():
        _, cell = cells.first_among(is_odd & dates.is_ambiguous)
        between = "/" if "/" in cell else "-"
        raise LpgameError(
            f"Column {cells.name!r} holds dates such as {cell!r}, which may start with the day or the month. "
            f'Give it date_format = "%d{between}%m{between}%Y" or "%m{between}%d{between}%Y".'
        )
    _refuse_odd_cells(cells, reading, is_odd, matching(cells.texts, r".*\d.*"), "set date_format")
    return _amounts(cells, reading, days, special_codes)


def _special_codes(texts: Texts, special: tuple[str, ...]) -> Codes:
    """For each text, its position among the special codes, or -1."""
    if not special:
        return np.full(len(texts), -1, dtype=np.int32)
    distinct = texts.unique()
    positions = pd.Index(special).get_indexer(pd.Index([key(text) for text in distinct.to_pylist()]))
    return np.asarray(positions[np.asarray(pc.index_in(texts, distinct))], dtype=np.int32)


def _refuse_odd_cells(cells: Cells, reading: Reading, is_odd: Booleans, is_misread: Booleans, remedy: str) -> None:
    """`is_misread` marks the texts that another setting would read, and `remedy` names that setting."""
    if not is_odd.any():
        return
    row, cell = cells.first_among(is_odd)
    if not is_misread[cells.codes[row - cells.rows_before - 1]]:
        remedy = f"list it under special = [{cell!r}]"
    raise LpgameError(
        f"Column {cells.name!r} holds {reading.kind}, but data row {row} has {cell!r} "
        f"(odd cells: {cells.counts[is_odd].sum():,.0f}). Correct the cell, {remedy}, or set categorical = true."
    )


def _amounts(cells: Cells, reading: Reading, numbers: Floats, special_codes: Codes) -> Column:
    """The column of rows, from the number or the special code of each text."""
    by_row = np.where(special_codes < 0, numbers, np.nan)[cells.codes]
    if not reading.special:
        return Column(reading, by_row, np.broadcast_to(np.int32(-1), len(by_row)), ())
    return Column(reading, by_row, special_codes[cells.codes], reading.special)


def _read_categories(cells: Cells, reading: Reading) -> Column:
    """Spellings with one key are one category, which goes by the commonest of them."""
    texts = cells.texts
    if reading.decimal == ",":  # so that 1,5 is the category that the scenario calls 1.5
        texts = pc.if_else(matching(texts, _WITH_DECIMAL_COMMA), pc.replace_substring(texts, ",", "."), texts)
    distinct = texts.unique()
    spelling_of_text = np.asarray(pc.index_in(texts, distinct))
    spellings = distinct.to_pylist()
    keys = [key(spelling) for spelling in spellings]
    counts = np.bincount(spelling_of_text, cells.counts) if len(set(keys)) < len(keys) else np.zeros(len(keys))

    names = {}
    for _, spelling, its_key in sorted(zip(counts.tolist(), spellings, keys, strict=True)):
        names[its_key] = its_key if re.fullmatch(_WHOLE_NUMBER, its_key) else spelling  # the commonest comes last
    order = [each for each in (dict.fromkeys(keys) if cells.is_ordered else sorted(names)) if each]
    code_of_key = {each: code for code, each in enumerate(order)}
    code_of_spelling = np.array([code_of_key.get(each, -1) for each in keys], dtype=np.int32)
    codes = code_of_spelling[spelling_of_text][cells.codes]
    no_numbers = np.broadcast_to(np.nan, len(codes))
    return Column(reading, no_numbers, codes, tuple(names[each] for each in order), cells.is_ordered)


def table_mark(columns: Iterable[Cells], scenario: Scenario) -> Mark | None:
    """The decimal mark that a table's columns of numbers show beyond doubt, if they all show the same."""
    marks = {mark_shown_by(cells) for cells in columns if not scenario.attributes[cells.name].has_categories}
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None
