"""Reads a table from a file, as text that `cells` can judge, and within little memory."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lpgame.model.errors import LpgameError, suggestion
from lpgame.tables.scenario import FileSettings

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]

_BATCH = 250_000
_HEADER_WITHIN = 50
_MANY_VALUES = 20_000


def header_key(name: object) -> str:
    return " ".join(str(name).split()).casefold()


def position_of(name: str, header: Sequence[object]) -> int:
    """Where the column is, ignoring letter case and stray spaces unless that makes it ambiguous."""
    matches = [at for at, each in enumerate(header) if header_key(each) == header_key(name)]
    exact = [at for at in matches if str(header[at]).strip() == name.strip()]
    if not matches:
        raise LpgameError(
            f"The table has no column {name!r}. {suggestion(name, (str(each).strip() for each in header))}"
        )
    if len(exact or matches) > 1:
        raise LpgameError(f"The table has {len(matches)} columns named {name!r}. Rename all but one.")
    return (exact or matches)[0]


def read_table(source: Source, label: str, columns: Iterable[str] | None, settings: FileSettings) -> pd.DataFrame:
    """The label and these columns (by default all), under the names asked for.

    The header is the first row that names the label, so titles may stand above it.
    """
    names = None if columns is None else [label, *columns]
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise LpgameError(f"Expected a pandas DataFrame or the path of a table, not {type(source).__name__}.")
    if isinstance(source, pd.DataFrame):
        chosen = _chosen(names, list(source.columns))
        return source.iloc[:, list(chosen.values())].set_axis(list(chosen), axis=1).reset_index(drop=True)
    path = Path(source)
    if not path.is_file():
        raise LpgameError(f"Cannot read the table {path}: there is no such file.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".xlsb", ".zip"):
        raise LpgameError(f"Cannot read {suffix} files. Save {path} as .xlsx, .csv or .parquet.")
    reader = {".parquet": _parquet, ".pq": _parquet, ".xlsx": _excel, ".xlsm": _excel}.get(suffix, _delimited)
    try:
        return reader(path, label, names, settings)
    except (OSError, pa.ArrowException, zipfile.BadZipFile) as error:
        raise LpgameError(f"Cannot read the table {path}: {error}") from None


def _chosen(names: list[str] | None, header: Sequence[object]) -> dict[str, int]:
    names = [str(each).strip() for each in header if str(each).strip()] if names is None else names
    return {name: position_of(name, header) for name in names}


def _header_row(path: Path, label: str, rows: pd.DataFrame, cure: str) -> tuple[int, list[str]]:
    lines = [["" if pd.isna(cell) else str(cell) for cell in row] for row in rows.head(_HEADER_WITHIN).to_numpy(object)]
    if not lines:
        raise LpgameError(f"The table {path} is empty.")
    for at, line in enumerate(lines):
        if header_key(label) in map(header_key, line):
            return at, line
    widest = max(lines, key=lambda line: sum(map(bool, line)))
    advice = (
        suggestion(label, (cell.strip() for cell in widest if cell))
        if len(widest) > 1
        else "It was read as one column."
    )
    raise LpgameError(f"The table {path} has no column {label!r}. {advice} {cure}")


def _excel(path: Path, label: str, names: list[str] | None, settings: FileSettings) -> pd.DataFrame:
    try:
        sheet = pd.read_excel(
            path,
            settings.sheet or 0,
            header=None,
            dtype=object,
            na_filter=False,
            skiprows=settings.skip_lines,
            engine="openpyxl",
        )
    except (ValueError, KeyError) as error:
        raise LpgameError(f"Cannot read the table {path}: {error}. Check the file, and the scenario's sheet.") from None
    at, header = _header_row(path, label, sheet, "If the table is on another sheet, set sheet.")
    body = sheet.iloc[at + 1 :].set_axis(header, axis=1)
    body = body[(body != "").any(axis=1)]
    return read_table(body.mask(body == "").infer_objects(), label, names and names[1:], settings)


def _parquet(path: Path, label: str, names: list[str] | None, settings: FileSettings) -> pd.DataFrame:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        header = file.schema_arrow.names
        chosen = {name: header[at] for name, at in _chosen(names, header).items()}
        return _compact(file.iter_batches(_BATCH, columns=list({*chosen.values()})), chosen, settings)


def _delimited(path: Path, label: str, names: list[str] | None, settings: FileSettings) -> pd.DataFrame:
    import duckdb

    cure = "If its rows differ in length, remove the odd ones; else set separator, skip_lines or encoding."
    # DuckDB takes a path for a pattern, and folders such as year=2020 for columns.
    pattern = duckdb.ConstantExpression(re.sub(r"([*?[])", r"[\1]", str(path.resolve())))
    given = {"sep": settings.separator, "skip": settings.skip_lines, "encoding": settings.encoding}
    options = [f"{name} = {duckdb.ConstantExpression(value)}" for name, value in given.items() if value is not None]
    options += ["header = false", "all_varchar = true", "comment = ''", "hive_partitioning = false"]
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False, "memory_limit": "500MB"}) as connection:
            connection.execute("SET enable_progress_bar = false")
            rows = connection.sql(f"FROM read_csv({pattern}, {', '.join(options)})")
            rows = rows.filter("trim(concat(*COLUMNS(*))) <> ''")
            at, header = _header_row(path, label, rows.limit(_HEADER_WITHIN).df(), cure)
            chosen = {name: rows.columns[position] for name, position in _chosen(names, header).items()}
            batches = rows.select(*{*chosen.values()}).to_arrow_reader(_BATCH)
            return _compact(_after(at + 1, batches), chosen, settings)
    except (duckdb.Error, OSError) as error:
        cause = " ".join(re.split(r"\n\s*\n|Possible (?:fix|Solution)", str(error))[0].split())[:400]
        raise LpgameError(f"Cannot read the table {path}. {cause} {cure}") from None


def _after(skipped: int, batches: Iterable[Any]) -> Iterator[Any]:
    for batch in batches:
        yield batch.slice(skipped)
        skipped = max(0, skipped - len(batch))


def _compact(batches: Iterable[Any], chosen: dict[str, str], settings: FileSettings) -> pd.DataFrame:
    """Keep each distinct text once. Long runs of distinct numbers would still fill memory, and are cast."""
    chunks: dict[str, list[Any]] = {name: [] for name in chosen}
    for batch in batches:
        for name, own in chunks.items():
            own.append(_compact_chunk(batch.column(chosen[name]), settings))
    return pd.DataFrame({name: _joined(chunks.pop(name)) for name in chosen}, copy=False)


def _compact_chunk(chunk: Any, settings: FileSettings) -> Any:
    if not (pa.types.is_string(chunk.type) or pa.types.is_large_string(chunk.type)):
        return chunk.cast(pa.float64()) if pa.types.is_decimal(chunk.type) else chunk
    start = chunk.slice(0, _MANY_VALUES)
    if settings.decimal != "," and len(start) == _MANY_VALUES and len(start.unique()) > _MANY_VALUES / 2:
        may_be_thousands = pc.all(pc.match_substring_regex(start, r"^-?\d{1,3}(\.\d{3})?$")).as_py()
        try:
            return chunk.cast(pa.float64()) if not may_be_thousands else chunk.dictionary_encode()
        except pa.ArrowInvalid:
            pass
    return chunk.dictionary_encode()


def _joined(chunks: list[Any]) -> "pd.Series[Any]":
    if len({chunk.type for chunk in chunks}) > 1:
        chunks = [chunk.cast(pa.string()).dictionary_encode() for chunk in chunks]
    column = pa.chunked_array(chunks) if chunks else pa.chunked_array([], pa.string())
    if pa.types.is_dictionary(column.type):
        return pd.Series(column.to_pandas())
    return pd.Series(pd.arrays.ArrowExtensionArray(column), copy=False)
