"""What the cells of a column mean: numbers, categories or nothing, however they were typed."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lpgame.model.arrays import Booleans, Floats, Integers
from lpgame.model.errors import LpgameError
from lpgame.tables.header import folded

# In a column of numbers these are empty cells. In a column of text they are categories.
_NO_NUMBER = ("", "na", "n/a", "nan", "null", "#n/a", "<na>")
_TRUTH = {"true": "1", "false": "0"}
_DECORATION = r"[$€£¥%\s\x{a0}\x{202f}]"
_NUMBER = {
    ".": r"[-+]?(?:inf|infinity|(?:(?:\d+|[1-9]\d{0,2}(?:[,']\d{3})+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)",
    ",": r"[-+]?(?:inf|infinity|(?:(?:\d+|[1-9]\d{0,2}(?:[.']\d{3})+)(?:,\d*)?|,\d+)(?:e[-+]?\d+)?)",
}
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


def key(cell: object) -> str:
    """Equal for cells that mean the same: " Rent" and "RENT", or 1, "1.0" and true."""
    text = folded(cell)
    text = _TRUTH.get(text, text)
    return number_text(float(text)) if _PLAIN_NUMBER.fullmatch(text) and len(text) < 16 else text


def number_text(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Column:
    """Each row has a number, or a code into `categories`, or neither (NaN and -1) if it is empty."""

    numbers: Floats
    codes: Integers
    categories: tuple[str, ...]
    is_numeric: bool
    is_ordered: bool = False

    def take(self, rows: Integers | Booleans) -> "Column":
        return replace(self, numbers=_taken(self.numbers, rows), codes=_taken(self.codes, rows))


def _taken(cells: NDArray[Any], rows: Integers | Booleans) -> NDArray[Any]:
    """A column without numbers, or without codes, holds one value in the shape of many."""
    if cells.strides == (0,) and len(cells):
        return np.broadcast_to(cells[0], int(rows.sum()) if rows.dtype == bool else len(rows))
    return cells[rows]


def _distinct(series: "pd.Series[Any]") -> tuple[Integers, "pd.Series[str]"]:
    """Each row's code, and the text of each code. The last is empty, and stands for code -1."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, values = series.cat.codes.to_numpy(), series.cat.categories
    else:
        codes, values = pd.factorize(series.astype(str).where(series.notna()) if series.dtype == object else series)
    texts = pd.concat([pd.Series(values).astype("string[pyarrow]"), pd.Series([""], dtype="string[pyarrow]")])
    return np.asarray(codes), texts.reset_index(drop=True).str.strip()


def _counts(codes: Integers, size: int) -> Integers:
    return np.roll(np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size), -1)


def _bare(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Without currency, percent and spaces, and with an accountant's (5) as -5."""
    bare = texts.str.lower().str.replace(_DECORATION, "", regex=True).str.replace("−", "-").str.replace("’", "'")
    return bare.str.replace(r"^\((.+)\)$", r"-\1", regex=True).replace(_TRUTH)


def decimal_mark(columns: Iterable["pd.Series[Any]"]) -> str | None:
    """The mark that a table's numbers show beyond doubt, if they show just one."""
    marks = set()
    for series in columns:
        start = series.iloc[:2_000]
        if not pd.api.types.is_numeric_dtype(start):
            marks |= _marks_shown(_distinct(start.astype("string"))[1])
        elif pd.api.types.is_float_dtype(start) and (start.round() != start).fillna(False)[start.notna()].any():
            marks.add(".")
    return marks.pop() if len(marks) == 1 else None


def _marks_shown(texts: "pd.Series[str]") -> set[str]:
    bare = _bare(texts)
    point, comma = (bare.str.fullmatch(_NUMBER[mark]).to_numpy(bool) for mark in ".,")
    dollars = texts.str.contains("[$£]").to_numpy(bool)
    shown = {".": point & (~comma | dollars), ",": comma & ~point}
    return {mark for mark, cells in shown.items() if cells.any() and (point | comma).mean() >= 0.4}


def as_categories(series: "pd.Series[Any]") -> Column:
    return _categories(series, *_distinct(series))


def _categories(series: "pd.Series[Any]", codes: Integers, texts: "pd.Series[str]") -> Column:
    """Spellings with one key are one category, which goes by the commonest of them."""
    is_ordered = isinstance(series.dtype, pd.CategoricalDtype) and bool(series.dtype.ordered)
    keys = [key(text) for text in texts]
    counts = _counts(codes, len(texts)) if len(set(keys)) < len(keys) else [0] * len(keys)
    spelling = {keys[at]: text for _, text, at in sorted(zip(counts, texts, range(len(texts)), strict=True))}
    spelling.pop("")
    order = {name: at for at, name in enumerate(dict.fromkeys(filter(None, keys)) if is_ordered else sorted(spelling))}
    categories = tuple(name if _PLAIN_NUMBER.fullmatch(name) else spelling[name] for name in order)
    recoded = np.array([order.get(name, -1) for name in keys], dtype=np.int32)[codes]
    return Column(np.broadcast_to(np.nan, len(codes)), recoded, categories, False, is_ordered)  # type: ignore[arg-type]


def parse(
    name: str,
    series: "pd.Series[Any]",
    words: Collection[str],
    mark: str | None,
    hint: str | None,
    numeric: bool | None,
) -> Column:
    """Numbers if `numeric` or, where that is None, if most cells are; else categories.

    `words` are the keys of special codes, which may stand among numbers. `mark` is the decimal mark that the
    user set, and `hint` the one that the table's other columns show.
    """
    if pd.api.types.is_numeric_dtype(series) and not pd.api.types.is_complex_dtype(series):
        numbers = series.to_numpy(dtype=float, na_value=np.nan)
        return Column(numbers, np.broadcast_to(np.intp(-1), len(numbers)), (), True)
    codes, texts = _distinct(series)
    if not numeric and not texts.str.contains(r"(?i)\d|true|false").any():
        return _categories(series, codes, texts)
    counts, bare = _counts(codes, len(texts)), _bare(texts)
    fits = {each: bare.str.fullmatch(_NUMBER[each]).to_numpy(bool) for each in ".,"}
    is_number, is_empty = fits["."] | fits[","], texts.str.lower().isin(_NO_NUMBER).to_numpy(bool)
    word_codes = np.full(len(texts), -1, dtype=np.int32)
    if words:
        others = np.flatnonzero(~is_number)
        word_codes[others] = pd.Index(list(words)).get_indexer(pd.Index([key(text) for text in texts.iloc[others]]))
    ordinary = (counts > 0) & ~is_empty & (word_codes < 0)
    if numeric is None:
        ordered = isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.ordered
        numeric = not ordered and counts[is_number].sum() >= max(1, counts[ordinary & ~is_number].sum())
    if not numeric:
        return _categories(series, codes, texts)

    mark = mark or _mark_of(name, texts[ordinary & is_number], hint)
    if (odd := np.flatnonzero(ordinary & ~fits[mark])).size:
        row = int(np.isin(codes, odd).argmax())
        cell = texts.iloc[codes[row]]
        cure = (
            "set decimal" if is_number[codes[row]] else f"list it under special = [{cell!r}], or set categorical = true"
        )
        raise LpgameError(
            f"Column {name!r} holds numbers, but data row {row + 1} has {cell!r} (odd cells: {counts[odd].sum():,}). "
            f"Correct the cell, or {cure}."
        )
    digits = bare.where(fits[mark]).str.replace("[,']" if mark == "." else "[.']", "", regex=True).str.replace(",", ".")
    numbers = digits.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan)
    return Column(numbers[codes], word_codes[codes], tuple(words), True)  # type: ignore[arg-type]


def _mark_of(name: str, numbers: "pd.Series[str]", hint: str | None) -> str:
    shown = _marks_shown(numbers)
    if len(shown) == 2:  # the cells with the rarer mark are then reported as odd
        return max(".,", key=lambda mark: _bare(numbers).str.fullmatch(_NUMBER[mark]).sum())
    with_comma = numbers[numbers.str.contains(",", regex=False)]
    if not shown and not hint and len(with_comma):
        raise LpgameError(
            f"Column {name!r} has {with_comma.iloc[0]!r}, whose comma may mark thousands or decimals. "
            'Set decimal = "." if it marks thousands, and decimal = "," otherwise.'
        )
    return shown.pop() if shown else hint or "."
