"""Reads the columns that a scenario needs, from a DataFrame, an Arrow table or a file."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans
from lpgame.tables.columns.cells import Cells, as_texts, is_filled, python_values
from lpgame.tables.columns.numerals import Mark
from lpgame.tables.columns.reading import DecimalClues
from lpgame.tables.files.delimited import ARROW_CODECS, Layout, delimited_blocks, joined, layout_of, only_member
from lpgame.tables.files.excel import read_excel
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.parquet import parquet_batches
from lpgame.tables.sections import FileSettings

_EXCEL = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_PARQUET_MARK = b"PAR1"  # the first and the last bytes of a Parquet file
_REFUSED = {".arff": "ARFF", ".xls": "old Excel (.xls)", ".xlsb": "binary Excel (.xlsb)", ".ods": "OpenDocument (.ods)"}
# For a password, or a way of packing that it lacks, zipfile raises a RuntimeError.
_DAMAGED = (OSError, EOFError, RuntimeError, pa.ArrowException, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


@runtime_checkable
class ArrowFrame(Protocol):
    """A table of pyarrow, Polars, DuckDB or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = pd.DataFrame | ArrowFrame | str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class RawTable:
    """Columns under the names that were asked for, with their cells as the source holds them.

    `index` is that of the user's DataFrame. `whole` has all of the source's columns, if they were asked for: as a
    user of pandas would have them if it `is_typed`, and else as text. `decimal_shown` is the mark that a text file's
    top rows prove, in any column. In a file that `has_na_for_empty`, as R writes it, a null cell was spelt NA.
    """

    frame: pd.DataFrame
    is_comma_separated: bool = False
    index: "pd.Index[Any] | None" = None
    whole: pd.DataFrame | None = None
    is_typed: bool = True
    decimal_shown: Mark | None = None
    has_na_for_empty: bool = False

    def clues(self, setting: Mark | None) -> DecimalClues:
        """What is known of the decimal mark of a table that is read as an earlier one was."""
        return DecimalClues(setting, lambda: self.decimal_shown, self.is_comma_separated)

    def with_na_as_text(self, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        """One of the columns, for a reader that takes R's NA as a value of its own."""
        return cells.astype(pd.ArrowDtype(pa.string())).fillna("NA") if self.has_na_for_empty else cells

    @property
    def row_labels(self) -> "pd.Index[Any]":
        """What the user calls each row: its label in a DataFrame, or else its position."""
        return pd.RangeIndex(len(self.frame)) if self.index is None else self.index

    def take(self, rows: Booleans) -> "RawTable":
        """Some of the rows, under the labels that they had."""
        whole = None if self.whole is None else self.whole[rows]
        return replace(self, frame=self.frame[rows].reset_index(drop=True), index=self.row_labels[rows], whole=whole)


class RowBlock(NamedTuple):
    """Some rows: the `wanted` columns, and `all_columns` that were read, as the source holds them."""

    wanted: RawTable
    all_columns: Any


def read_table(source: Source | RawTable, wanted: Wanted, settings: FileSettings) -> RawTable:
    """The wanted columns of any source, or of a table that was read before. `settings` matter only to a file."""
    if isinstance(source, RawTable):
        return replace(source, frame=_from_pandas(source.frame, wanted))
    (block,) = _blocks(source, wanted, settings, every_column=wanted.whole, as_one=True)
    block.wanted.frame.columns = pd.Index([wanted.own_name(name) for name in block.wanted.frame.columns])
    return block.wanted


def read_with_origin(source: Source, wanted: Wanted, settings: FileSettings, *, every_column: bool) -> RawTable:
    """As `read_table`, with the rows' labels and, for `every_column`, the `whole` table. The source is read once."""
    ((table, columns),) = _blocks(source, wanted, settings, every_column=every_column, as_one=True)
    if isinstance(source, pd.DataFrame):
        return replace(table, index=source.index, whole=source if every_column else None)
    if not every_column:
        return table
    if table.is_typed:
        usable = pa.table(
            list(map(_within_python, columns.columns)), columns.column_names, metadata=columns.schema.metadata
        )
        return replace(table, whole=usable.to_pandas())
    whole = columns if isinstance(columns, pd.DataFrame) else _text_frame(columns)
    is_a_row = _has_a_cell(whole, table.has_na_for_empty)
    whole = (whole if is_a_row.all() else whole[is_a_row]).reset_index(drop=True)
    return replace(table, frame=_from_pandas(whole, wanted), whole=whole)


def read_in_blocks(path: Path, wanted: Wanted, settings: FileSettings) -> Iterator[RowBlock]:
    """Every row of a file, in at least one block, with all columns as Arrow arrays to be written out again."""
    for table, columns in _blocks(path, wanted, settings, every_column=True, as_one=False):
        if isinstance(columns, pd.DataFrame):  # a sheet's column may mix types, which Arrow's cannot
            texts = [as_texts(cells.tolist()) for _, cells in columns.items()]
            yield RowBlock(table, pa.record_batch(texts, names=list(columns.columns)))
        elif table.has_na_for_empty:
            texts = [pc.if_else(pc.equal(cells, ""), None, cells.cast(pa.string())) for cells in columns.columns]
            yield RowBlock(table, pa.record_batch(texts, names=columns.schema.names))
        else:
            yield RowBlock(table, columns)


def _blocks(
    source: Source, wanted: Wanted, settings: FileSettings, *, every_column: bool, as_one: bool
) -> Iterator[RowBlock]:
    """The one route through any source. Unless asked for `as_one`, text and Parquet come in blocks of bounded size."""
    if isinstance(source, pd.DataFrame):
        yield RowBlock(RawTable(_from_pandas(source, wanted)), source)
    elif isinstance(source, ArrowFrame):
        yield _of_arrow(pa.table(source), wanted)
    elif isinstance(source, str | os.PathLike):
        path, kept = Path(source), replace(wanted, whole=every_column)
        with _naming_damage(path):
            if _is_parquet(path):
                batches = parquet_batches(path, kept)
                yield from (
                    _of_arrow(each, wanted) for each in ([pa.Table.from_batches(batches)] if as_one else batches)
                )
            elif path.suffix.lower() in _EXCEL:
                sheet = read_excel(path, kept, settings)
                yield RowBlock(RawTable(_from_pandas(sheet, wanted), is_typed=False), sheet)
            else:
                _refuse_what_is_no_text(path)
                layout = layout_of(path, wanted, settings)
                read = (kept if as_one else wanted).positions(layout.header).values()
                batches = delimited_blocks(path, layout, settings.encoding, read, whole=every_column)
                yield from (_of_text(each, wanted, layout) for each in ([joined(batches)] if as_one else batches))
    else:
        raise LpgameError(
            f"Expected a DataFrame of pandas or Polars, an Arrow table or a file's path, not {type(source).__name__}."
        )


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    if not path.exists():
        raise LpgameError(f"Cannot read the table {path}: there is no such file.")
    try:
        yield
    except _DAMAGED as error:
        raise LpgameError(f"Cannot read the table {path}: {error}") from None


def _has_a_cell(frame: pd.DataFrame, has_na_for_empty: bool) -> Booleans:
    """A line of a file whose cells are all empty is no row."""
    has_a_cell = np.zeros(len(frame), dtype=bool)
    for name, cells in frame.items():
        if not has_a_cell.all():
            has_a_cell |= is_filled(Cells(str(name), cells)) | (has_na_for_empty & cells.isna().to_numpy())
    return has_a_cell


def _is_parquet(path: Path) -> bool:
    """Whether the path is that of a folder of parts, or of a Parquet file under any name."""
    if path.is_dir() or path.suffix.lower() in _PARQUET:
        return True
    with pa.OSFile(str(path)) as file:
        size = len(_PARQUET_MARK)
        return bool(file.read(size) == _PARQUET_MARK and file.read_at(size, file.size() - size) == _PARQUET_MARK)


def _of_text(columns: Any, wanted: Wanted, layout: Layout) -> RowBlock:
    positions = wanted.positions(columns.schema.names)
    frame = pd.DataFrame({name: _without_copy(columns.column(at)) for name, at in positions.items()}, copy=False)
    table = RawTable(
        frame,
        layout.separator == ",",
        is_typed=False,
        decimal_shown=layout.decimal_shown,
        has_na_for_empty=layout.quotes_all_text,
    )
    return RowBlock(table, columns)


def _text_frame(table: Any) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(_without_copy, table.columns))), copy=False)
    return frame.set_axis(table.column_names, axis=1)


def _refuse_what_is_no_text(path: Path) -> None:
    suffix = Path(_unpacked_name(path)).suffix.lower()
    if suffix in _REFUSED:
        raise LpgameError(f"Cannot read {_REFUSED[suffix]} files. Save {path} as .csv, .xlsx or .parquet.")
    if suffix in _EXCEL + _PARQUET:
        raise LpgameError(f"{path} holds a {suffix} file. Unpack it first: only text is read from an archive.")


def _unpacked_name(path: Path) -> str:
    if path.suffix.lower() == ".zip":
        return only_member(path)
    return path.stem if path.suffix.lower() in (".xz", *ARROW_CODECS) else path.name


def _from_pandas(frame: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    positions = wanted.positions(list(frame.columns))
    return frame.iloc[:, list(positions.values())].set_axis(list(positions), axis=1).reset_index(drop=True)


def _of_arrow(table: Any, wanted: Wanted) -> RowBlock:
    # Parquet stores a pandas category of numbers as plain numbers, and says so only here.
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    categorical = {column["name"] for column in described if column["pandas_type"] == "categorical"}
    columns = {}
    for name, at in wanted.positions(table.column_names).items():
        column = table.column(at)
        if pa.types.is_dictionary(column.type):
            columns[name] = _as_categorical(column)
        elif table.column_names[at] in categorical:
            columns[name] = column.to_pandas().astype("category")
        else:
            columns[name] = _without_copy(_within_python(column.cast(_usable(column.type))))
    return RowBlock(RawTable(pd.DataFrame(columns, copy=False)), table)


def _usable(kind: Any) -> Any:
    """Polars holds text as views, which pandas cannot work with."""
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _within_python(column: Any) -> Any:
    """A column with a date beyond the years 1 to 9999 becomes text, in which that date is an odd cell."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        ends = pa.array(pc.min_max(column).values(), column.type)
        if any(isinstance(end, str) for end in python_values(ends)):
            distinct = column.unique()
            return as_texts(python_values(distinct)).take(pc.index_in(column, distinct))
    return column


def _as_categorical(column: Any) -> "pd.Series[Any]":
    kind = pa.dictionary(pa.int32(), _usable(column.type.value_type), column.type.ordered)
    return pd.Series(column.cast(kind).to_pandas())


def _without_copy(column: Any) -> "pd.Series[Any]":
    return pd.Series(pd.arrays.ArrowExtensionArray(column), copy=False)
