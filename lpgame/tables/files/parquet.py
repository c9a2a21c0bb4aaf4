"""Parquet: one file, or a folder of parts as Spark and Dask write them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from lpgame.model.errors import LpgameError
from lpgame.tables.files.header import Wanted, position_of

_BUFFER = 1 << 20  # bytes of a column that are read at once; without a buffer, it is a whole row group
_PLAIN_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # it fits 64 bits, and prints as it was written
_BYTES = (pa.binary(), pa.large_binary())


@dataclass(frozen=True)
class _Part:
    """One file: the columns that it stores, and the partition keys that its folders' names give it.

    Of a named index of evenly spaced numbers, pandas stores only the `ranges`, in the file's metadata.
    """

    path: str
    stored: Any
    keys: dict[str, str | None]
    ranges: dict[str, range]


def parquet_batches(path: Path, wanted: Wanted) -> Iterator[pa.RecordBatch]:
    """The wanted columns of a file or a folder, under the file's names for them, in bounded memory.

    All batches have one schema, and there is at least one, which is empty if the table is.
    """
    parts = _parts(path)
    whole = _schema(parts)
    fields = [whole.field(at) for at in dict.fromkeys(wanted.positions(whole.names).values())]
    for part in parts:
        if lacking := [each.name for each in fields if each.name not in (*part.stored.names, *part.keys)]:
            raise LpgameError(f"The part {part.path} lacks the column {lacking[0]!r}, which the other parts have.")
    # Impala and older Hive store text as plain bytes.
    fields = [field.with_type(pa.string()) if _is_text_in_bytes(parts, field) else field for field in fields]
    schema = pa.schema(fields, whole.metadata)
    for name in (wanted.label, *(wanted.others or ())):  # a column that is just passed on may hold any bytes
        if schema.field(position_of(name, schema.names)).type in _BYTES:
            raise LpgameError(f"Column {name!r} of {path} holds bytes that are not UTF-8. Save it as text.")
    batches = (batch for part in parts for batch in _batches_of(part, schema))
    yield next(batches, pa.RecordBatch.from_pylist([], schema))
    yield from batches


def _parts(path: Path) -> list[_Part]:
    from pyarrow import dataset  # slow to import

    if (path / "_delta_log").exists():
        raise LpgameError(f"{path} is a Delta table, whose folder keeps deleted rows. Export it as Parquet.")
    # Given a schema, pyarrow guesses no types: it would read the key 01 as 1.
    names = dict.fromkeys(unquote(each.name.partition("=")[0]) for each in path.glob("**/*=*") if each.is_dir())
    as_text = dataset.partitioning(pa.schema([(name, pa.string()) for name in names]), flavor="hive")
    found = dataset.dataset(path, as_text.schema, format="parquet", partitioning=as_text)
    if not found.files:
        raise LpgameError(f"The folder {path} holds no Parquet files. Give a table's file, or a folder of its parts.")
    parts = []
    for fragment in sorted(found.get_fragments(), key=lambda fragment: _counting_order(fragment.path)):
        keys = dataset.get_partition_keys(fragment.partition_expression)
        with _opened(fragment.path) as file:
            stored, ranges = _with_index(file.schema_arrow, file.metadata.num_rows)
        parts.append(_Part(fragment.path, stored, {name: keys[name] for name in names if name in keys}, ranges))
    return parts


def _with_index(schema: Any, rows: int) -> tuple[Any, dict[str, range]]:
    """The schema as it would be if pandas had stored a named range as it does any other index, and that range."""
    described = schema.pandas_metadata or {}
    match described.get("index_columns"):
        case [{"kind": "range", "name": str(name), "start": start, "stop": stop, "step": step}]:
            # A program that drops rows may leave the metadata as it was.
            if len(ids := range(start, stop, step)) == rows and name not in schema.names:
                column = {"name": name, "pandas_type": "int64", "numpy_type": "int64", "metadata": None}
                described |= {"index_columns": [name], "columns": [*described["columns"], column]}
                schema = schema.append(pa.field(name, pa.int64())).with_metadata({"pandas": json.dumps(described)})
                return schema, {name: ids}
    return schema, {}


def _counting_order(name: str) -> tuple[list[str | int], str]:
    """Puts part.2 before part.10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"([0-9]+)", name))], name


def _opened(path: str) -> Any:
    from pyarrow import parquet  # slow to import

    # In nanoseconds, Spark's INT96 for 9999-12-31 would wrap around to 1816.
    return parquet.ParquetFile(path, coerce_int96_timestamp_unit="us", buffer_size=_BUFFER, pre_buffer=False)


def _schema(parts: list[_Part]) -> Any:
    """The stored columns, and then the partition keys that are not among them."""
    schema = pa.unify_schemas([part.stored for part in parts], promote_options="permissive")
    for name in dict.fromkeys(name for part in parts for name in part.keys if name not in schema.names):
        values = {part.keys.get(name) for part in parts}
        are_numbers = all(value is None or _PLAIN_WHOLE_NUMBER.fullmatch(value) for value in values)
        schema = schema.append(pa.field(name, pa.int64() if are_numbers else pa.string()))
    return schema


def _batches_of(part: _Part, schema: Any) -> Iterator[pa.RecordBatch]:
    def column(name: str, batch: Any, rows_before: int) -> Any:
        if name in part.ranges:
            return pa.array(part.ranges[name][rows_before : rows_before + batch.num_rows])
        if name in stored:
            return batch.column(name)
        return pa.repeat(pa.scalar(part.keys[name], pa.string()), batch.num_rows)

    with _opened(part.path) as file:
        stored = [name for name in schema.names if name in part.stored.names and name not in part.ranges]
        rows = 0
        # With no column at all, a batch would not know its number of rows.
        for batch in file.iter_batches(columns=stored or part.stored.names[:1]):
            yield pa.record_batch([column(each.name, batch, rows).cast(each.type) for each in schema], schema=schema)
            rows += batch.num_rows


def _is_text_in_bytes(parts: list[_Part], field: Any) -> bool:
    """Whether a column holds bytes, all of them UTF-8. It is read through, as all batches must have one type."""
    if field.type not in _BYTES:
        return False
    for part in parts:
        for batch in _batches_of(part, pa.schema([field])):
            try:
                batch.column(0).cast(pa.string())
            except pa.ArrowInvalid:
                return False
    return True
