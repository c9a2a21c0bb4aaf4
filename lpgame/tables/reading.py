"""Reads the columns that a scenario needs from a DataFrame or a file."""

import os
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from lpgame.model.errors import LpgameError
from lpgame.tables.delimited import read_delimited
from lpgame.tables.header import HEADER_WITHIN, header_row, positions
from lpgame.tables.scenario import FileSettings

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]


def read_table(source: Source, label: str, columns: Iterable[str] | None, settings: FileSettings) -> pd.DataFrame:
    """The label and these columns (by default all), under the names asked for."""
    names = None if columns is None else [label, *columns]
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise LpgameError(f"Expected a pandas DataFrame or the path of a table, not {type(source).__name__}.")
    if isinstance(source, pd.DataFrame):
        return _chosen(source, names)
    path = Path(source)
    if not path.is_file():
        raise LpgameError(f"Cannot read the table {path}: there is no such file.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".xlsb", ".zip"):
        raise LpgameError(f"Cannot read {suffix} files. Save {path} as .xlsx, .csv or .parquet.")
    try:
        if suffix in (".xlsx", ".xlsm"):
            return _chosen(_excel(path, label, settings), names)
        table = _parquet(path, names) if suffix in (".parquet", ".pq") else read_delimited(path, label, names, settings)
    except (OSError, pa.ArrowException, zipfile.BadZipFile) as error:
        raise LpgameError(f"Cannot read the table {path}: {error}") from None
    return pd.DataFrame({name: _series(table[name]) for name in table.column_names}, copy=False)


def _chosen(frame: pd.DataFrame, names: Sequence[str] | None) -> pd.DataFrame:
    chosen = positions(names, list(frame.columns))
    return frame.iloc[:, list(chosen.values())].set_axis(list(chosen), axis=1).reset_index(drop=True)


def _excel(path: Path, label: str, settings: FileSettings) -> pd.DataFrame:
    try:
        sheet = pd.read_excel(path, settings.sheet or 0, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (ValueError, KeyError) as error:
        raise LpgameError(f"Cannot read the table {path}: {error}. Check the file, and the scenario's sheet.") from None
    sheet = sheet.iloc[settings.skip_lines :]
    top = [[str(cell) for cell in row] for row in sheet.head(HEADER_WITHIN).to_numpy()]
    at = header_row(path, label, top, "If the table is on another sheet, set sheet.")
    body = sheet.iloc[at + 1 :].set_axis(top[at], axis=1)
    return body.mask(body == "").dropna(how="all").infer_objects()


def _parquet(path: Path, names: Sequence[str] | None) -> Any:
    from pyarrow import parquet

    header = parquet.read_schema(path).names
    chosen = {name: header[at] for name, at in positions(names, header).items()}
    with parquet.ParquetFile(path, read_dictionary=list(chosen.values())) as file:
        table = file.read(list({*chosen.values()}))
    return pa.table({name: table[own] for name, own in chosen.items()})


def _series(column: Any) -> "pd.Series[Any]":
    """Without a second copy of a large table."""
    if pa.types.is_dictionary(column.type):
        return pd.Series(column.to_pandas())
    return pd.Series(pd.arrays.ArrowExtensionArray(column), copy=False)
