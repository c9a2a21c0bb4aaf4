"""Quotes that a CSV reader takes otherwise than their writer meant.

A stray quote makes one cell of all the rows up to the next quote. Free text may span lines too. What gives rows away
is that most of the lines have as many cells as a row, and that those cells look like their columns.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lpgame.model.errors import LpgameError
from lpgame.tables.files.header import folded

_SPACE_THEN_QUOTED = r'(?s)^[ \t]+"(.*)"[ \t]*$'
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_QUOTED = re.compile(r'"[^"]*"?')
_NO_TEXT = re.compile(r"NA|TRUE|FALSE|NaN|Inf|(?<=\d)e|[\d\s.,:+-]")  # the makings of numbers, dates and truth values
_SURE_LINES = 3  # so many lines of one width are rows, whatever they hold


def text_bytes(column: Any) -> bytes:
    """A column's different texts end to end, which are quick to search."""
    cells = column.dictionary if pa.types.is_dictionary(column.type) else column
    content = cells.buffers()[2]
    return b"" if content is None else bytes(content.to_pybytes())


def quotes_all_text(lines: str, separator: str) -> bool:
    """Whether these lines have quotes around every text, as R writes them. An NA without quotes is then no text."""
    return '"' in lines and not _NO_TEXT.sub("", _QUOTED.sub("", lines)).strip(separator)


def without_spaced_quotes(column: Any) -> Any:
    """Arrow keeps the quotes of a cell that has a space before them, as in `1, "own"`."""
    if pa.types.is_binary(column.type) or b'"' not in text_bytes(column):
        return column
    cells = column.cast(pa.string())
    inner = pc.replace_substring(pc.replace_substring_regex(cells, _SPACE_THEN_QUOTED, r"\1"), '""', '"')
    mended = pc.if_else(pc.match_substring_regex(cells, _SPACE_THEN_QUOTED), inner, cells)
    return mended.dictionary_encode() if pa.types.is_dictionary(column.type) else mended


def refuse_swallowed_rows(path: Path, block: Any, header: Sequence[str], separator: str) -> None:
    """Raise an error if a cell of this block of rows holds further rows."""
    known: dict[int, set[str]] = {}

    def looks_like_its_column(cell: str, at: int) -> bool:
        if at not in known:
            known[at] = {_kind(each) for each in _decoded(block.column(at).unique().drop_null())} - {""}
        return _kind(cell) in known[at]

    for at, column in enumerate(block.columns):
        for text in _cells_of_several_lines(column, separator, len(header) - 1):
            rows = [line.split(separator) for line in (separator * at + text).splitlines() if line.strip()]
            # The last line ends at the next quote, which is in the same column, or with the file.
            fitting = [row for row in rows if len(row) == len(header) or (row is rows[-1] and len(row) == at + 1)]
            if len(rows) < 2 or len(fitting) <= len(rows) / 2:
                continue
            cells = ((cell, place) for row in fitting for place, cell in enumerate(row) if place != at)
            are_surely_rows = len(fitting) == len(rows) >= _SURE_LINES and len(header) > 2
            if are_surely_rows or any(looks_like_its_column(cell, place) for cell, place in cells):
                raise LpgameError(
                    f'In {path}, a quote (") before {text.splitlines()[0][:40]!r} in column {header[at]!r} is not '
                    f"closed on its line, and swallows the next {len(rows) - 1:,} rows. Remove the quote, or close it."
                )


def _cells_of_several_lines(column: Any, separator: str, least_separators: int) -> list[str]:
    content = text_bytes(column)
    if b"\n" not in content and b"\r" not in content:
        return []
    cells = column.dictionary if pa.types.is_dictionary(column.type) else column
    wide = cells.filter(pc.greater_equal(pc.count_substring(cells, separator), least_separators))
    return [text for text in _decoded(wide) if "\n" in text or "\r" in text]


def _decoded(cells: Any) -> list[str]:
    plain = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    return [cell.decode(errors="replace") for cell in plain.cast(pa.binary()).to_pylist()]


def _kind(cell: str) -> str:
    """All numbers are alike, and other cells are alike if they are equal."""
    return "0" if _NUMBER.fullmatch(cell.strip()) else folded(cell)
