"""CSV and TSV files, through pyarrow: it needs a third of the memory of pandas, and refuses ragged rows."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lpgame.model.errors import LpgameError
from lpgame.tables.header import HEADER_WITHIN, header_row, positions
from lpgame.tables.scenario import FileSettings

_TEXT = pa.dictionary(pa.int32(), pa.string())
_SAMPLE = 500  # rows
_PLAIN = re.compile(r"(-?\d+\.?\d*)?")
_MAYBE_THOUSANDS = re.compile(r"(-?\d{1,3}(\.\d{3})?)?")


def read_delimited(path: Path, label: str, names: Sequence[str] | None, settings: FileSettings) -> Any:
    """An Arrow table. Columns of plain numbers are read as such, and all others as text for `cells` to judge."""
    try:
        layout = _layout(path, label, settings)
        chosen = positions(names, layout.header)
        plain = {at for name, at in chosen.items() if name != label and _is_plain(layout.sample, at, settings)}
        table = _without_empty_rows(layout.read({*chosen.values()}, plain), layout)
    except (UnicodeError, csv.Error, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            advice = 'Set encoding, as to "latin-1" or "utf-16".'
            raise LpgameError(f"{path} is not {settings.encoding} text. {advice}") from None
        raise LpgameError(f"Cannot read the table {path}: {error}. If its rows differ in length, mend them.") from None
    return pa.table({name: table[str(at)] for name, at in chosen.items()})


@dataclass(frozen=True)
class _Layout:
    """What the top of a file says about the rest. `sample` holds its first rows."""

    path: Path
    encoding: str
    separator: str
    first_line: int
    header: list[str]
    sample: list[list[str]]
    has_quotes: bool

    def read(self, wanted: set[int], plain: set[int]) -> Any:
        names = list(map(str, range(len(self.header))))
        types = {names[at]: pa.float64() if at in plain else _TEXT for at in sorted(wanted)}
        try:
            return pyarrow.csv.read_csv(
                str(self.path),
                pyarrow.csv.ReadOptions(skip_rows=self.first_line, column_names=names, encoding=self.encoding),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=self.has_quotes,  # a quarter slower
                    invalid_row_handler=lambda row: "error" if row.text.strip(self.separator + " \t") else "skip",
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowInvalid as error:
            odd = {int(at) for at in re.findall(r"column #(\d+)", str(error))} & plain
            if self.has_quotes and not odd:
                raise
        # The rest of the file is not as plain as its top.
        return replace(self, has_quotes=True).read(wanted, plain - odd)


def _layout(path: Path, label: str, settings: FileSettings) -> _Layout:
    with io.TextIOWrapper(pa.input_stream(str(path)), settings.encoding.replace("utf-8", "utf-8-sig")) as file:
        lines = list(islice(file, settings.skip_lines, settings.skip_lines + HEADER_WITHIN + _SAMPLE))

    def rows_from(start: int) -> Any:
        separator = settings.separator or _separator(lines[start])
        return csv.reader(lines[start:], delimiter=separator, skipinitialspace=separator != " ")

    top = (next(rows_from(start)) for start in range(min(len(lines), HEADER_WITHIN)))
    at = header_row(path, label, top, "If that is misread, set separator, skip_lines or encoding.")
    header = next(rows := rows_from(at))
    first_line = settings.skip_lines + at + rows.line_num
    sample = [row for row in rows if len(row) == len(header)]
    return _Layout(path, settings.encoding, rows.dialect.delimiter, first_line, header, sample, '"' in "".join(lines))


def _separator(line: str) -> str:
    try:
        return csv.Sniffer().sniff(line[:2_000], ",;\t|").delimiter
    except csv.Error:
        return ","


def _is_plain(sample: list[list[str]], column: int, settings: FileSettings) -> bool:
    cells = [row[column] for row in sample]
    doubtful = all(map(_MAYBE_THOUSANDS.fullmatch, cells)) and any("." in cell for cell in cells)
    return settings.decimal != "," and all(map(_PLAIN.fullmatch, cells)) and not doubtful


def _without_empty_rows(table: Any, layout: _Layout) -> Any:
    """A row of separators alone is no row. One that is empty only where we look still has to be counted."""
    if not all(column.null_count for column in table.columns):
        return table
    others = set(range(len(layout.header))) - set(map(int, table.column_names))
    columns = table.columns + (layout.read(others, set()).columns if others else [])
    return table.filter(pc.invert(reduce(pc.and_, map(pc.is_null, columns))))
