"""Parquet: one file, or a folder of parts as Spark and Dask write them."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from lpgame.model.errors import LpgameError
from lpgame.tables.files.header import Wanted


def read_parquet(path: Path, wanted: Wanted) -> Any:
    """The wanted columns as an Arrow table, under the names that the file has for them."""
    from pyarrow import dataset  # slow to import

    if (path / "_delta_log").exists():
        raise LpgameError(f"{path} is a Delta table, whose folder keeps deleted rows. Export it as Parquet.")
    parts = dataset.dataset(path, format="parquet", partitioning="hive" if path.is_dir() else None)
    if not parts.files:
        raise LpgameError(f"The folder {path} holds no Parquet files. Give a table's file, or a folder of its parts.")
    stored = {part.path: part.physical_schema for part in parts.get_fragments()}
    schema = pa.unify_schemas([parts.schema, *stored.values()], promote_options="permissive")
    names = list(dict.fromkeys(schema.names[at] for at in wanted.positions(schema.names).values()))
    for name in names:
        # pyarrow would fill the column with empty cells.
        lacking = [part for part, own in stored.items() if name not in own.names]
        if 0 < len(lacking) < len(stored):
            raise LpgameError(f"The part {lacking[0]} lacks the column {name!r}, which the other parts have.")
    return dataset.dataset(path, schema, format="parquet", partitioning=parts.partitioning).to_table(names)
