"""Parquet as Spark, Dask and Impala write it."""

import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lpgame as lg
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.parquet import parquet_batches
from lpgame.tables.files.sources import read_in_blocks, read_with_origin
from lpgame.tables.sections import FileSettings


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def streamed(path, label="x"):
    blocks = read_in_blocks(path, Wanted(label), FileSettings())
    return pa.Table.from_batches(block.all_columns for block in blocks).to_pydict()


def test_partition_keys_are_as_they_were_written(tmp_path):
    folder = tmp_path / "run=7" / "table"  # a folder above the table is no key
    write(folder / "branch=01" / "year=9" / "a.parquet", x=[1])
    write(folder / "branch=01" / "year=10" / "a.parquet", x=[2])
    write(folder / "branch=1" / "year=__HIVE_DEFAULT_PARTITION__" / "a.parquet", x=[3, 4])
    assert streamed(folder) == {"x": [1, 2, 3, 4], "branch": ["01", "01", "1", "1"], "year": [9, 10, None, None]}
    assert [batch.to_pydict() for batch in parquet_batches(folder, Wanted("YEAR", []))][-1] == {"year": [None, None]}


def test_a_key_is_decoded_and_a_stored_column_keeps_its_type(tmp_path):
    write(tmp_path / "town=New%20York" / "rate=1.5" / "a.parquet", rate=[1.5])
    assert streamed(tmp_path, "rate") == {"rate": [1.5], "town": ["New York"]}


def test_parts_are_counted_and_share_one_type(tmp_path):
    for part in range(12):
        write(tmp_path / f"part.{part}.parquet", x=[part if part else 0.5])
    assert streamed(tmp_path) == {"x": [0.5, *range(1, 12)]}


@pytest.mark.parametrize("store_schema", [True, False])
def test_int96_holds_far_dates(tmp_path, store_schema):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)]
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"x": days}), path, use_deprecated_int96_timestamps=True, store_schema=store_schema)
    assert streamed(path) == {"x": days}


def test_bytes_are_text_if_all_of_them_are_utf_8(tmp_path):
    write(tmp_path / "1.parquet", name=["Peña".encode()], digest=[b"a"])
    write(tmp_path / "2.parquet", name=[b"Li"], digest=[b"\xff"])
    assert streamed(tmp_path, "name") == {"name": ["Peña", "Li"], "digest": [b"a", b"\xff"]}
    assert lg.Scorecard({"name": {"Peña": 3, "Li": 1}}, 1).score(tmp_path).tolist() == [3, 1]
    with pytest.raises(lg.LpgameError, match=r"'digest'.* not UTF-8"):
        streamed(tmp_path, "digest")


def test_a_large_row_group_comes_in_batches_and_an_empty_file_in_one(tmp_path):
    write(tmp_path / "large.parquet", x=range(200_000))
    sizes = [len(batch) for batch in parquet_batches(tmp_path / "large.parquet", Wanted("x"))]
    assert sum(sizes) == 200_000 and max(sizes) < 100_000
    pd.DataFrame({"x": [1], "home": pd.Categorical(["own"])})[:0].to_parquet(tmp_path / "empty.parquet")
    assert streamed(tmp_path / "empty.parquet") == {"x": [], "home": []}


def test_a_stream_names_what_it_cannot_read(tmp_path):
    with pytest.raises(lg.LpgameError, match="no such file"):
        streamed(tmp_path / "t.parquet")
    (tmp_path / "t.parquet").write_text("x,y")
    with pytest.raises(lg.LpgameError, match="Cannot read the table"):
        streamed(tmp_path / "t.parquet")


@pytest.mark.parametrize("ids", [range(1001, 71_001), range(50, 0, -5), range(3), [7, 3, 4]])
def test_an_id_that_pandas_saved_as_its_index_is_a_column(tmp_path, ids):
    table = pd.DataFrame({"x": 1}, index=pd.Index(ids, name="loan"))
    table[:2].to_parquet(tmp_path / "1.parquet")
    table[2:].to_parquet(tmp_path / "2.parquet")
    assert streamed(tmp_path)["loan"] == list(ids)
    read = read_with_origin(tmp_path, Wanted("loan", []), FileSettings(), every_column=True)
    assert read.frame["loan"].tolist() == list(ids)
    assert list(read.whole.columns) == ["x"]  # a function gets the columns that pandas would give it


def test_an_index_without_a_name_or_of_other_rows_is_no_column(tmp_path):
    pd.DataFrame({"x": [1]}).to_parquet(tmp_path / "1.parquet")
    pq.write_table(pa.table(pd.DataFrame({"x": [1, 2]}).rename_axis("loan"))[1:], tmp_path / "2.parquet")
    assert streamed(tmp_path) == {"x": [1, 2]}
