"""What the cells of a column mean: numbers under either decimal mark, codes, or dates."""

import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import lpgame as lg


def scenario(spec=None, **keys):
    return lg.Scenario(**{"label": "y", "bad": 1, "profit": 1, "attributes": {"x": spec or {}}} | keys)


def table(cells, **others):
    return pd.DataFrame({"x": cells, **others}).assign(y=lambda frame: np.arange(len(frame)) % 2)


def levels(source, spec=None, **keys):
    """The level of each row."""
    return lg.bin_table(source, scenario(spec, **keys))["x"].tolist()


@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_a_point_before_three_digits_is_ambiguous_where_commas_may_be_decimal(separator, tmp_path):
    table(["950", "1.200"]).to_csv(path := tmp_path / "t.csv", sep=separator)
    with pytest.raises(lg.LpgameError, match=r"""'1\.200'.*Set decimal = "," if it marks thousands"""):
        levels(path)
    assert (levels(path, decimal=","), levels(path, decimal=".")) == (["950", "1200"], ["950", "1.2"])


def test_in_a_comma_separated_file_it_is_a_decimal_point(tmp_path):
    table(["950", "1.200"]).to_csv(tmp_path / "t.csv")
    assert levels(tmp_path / "t.csv") == ["950", "1.2"]


@pytest.mark.parametrize(("other", "read"), [(["4,5", "2"], "1200"), (["4.5", "2"], "1.2")])
def test_another_columns_text_can_prove_the_mark(other, read):
    assert levels(table(["950", "1.200"], z=other), attributes={"x": {}, "z": {}}) == ["950", read]


@pytest.mark.parametrize("cell", ["1.200", "1,200"])
def test_typed_numbers_prove_nothing_about_text(cell):
    with pytest.raises(lg.LpgameError, match="Set decimal"):
        levels(table(["950", cell], z=[4.5, 2.0]), attributes={"x": {}, "z": {}})


def test_the_mark_is_proven_by_any_row_however_late():
    assert levels(table(["1.200"] * 5000 + ["2,5"]))[-2:] == ["1200", "2.5"]


@pytest.mark.parametrize("typed", [1.125, np.float32(1.125), Decimal("1.125")])
def test_a_decimal_setting_leaves_typed_numbers_alone(typed):
    assert levels(table([typed, "2,5", "1.200", "n/a"]), decimal=",") == ["1.125", "2.5", "1200", "(empty)"]


def test_a_special_code_with_a_decimal_comma():
    assert levels(table(["1,5", "-99,9", "2"]), {"special": ["-99,9"]}) == ["1.5", "code -99,9", "2"]
    assert levels(table(["1,5", "-99,9", "2"]), {"special": [-99.9]}) == ["1.5", "code -99.9", "2"]


@pytest.mark.parametrize("codes", [["007", "7"], ["1.1", "1.10"], ["1E2", "100"], [2**60, 2**60 + 1], ["+1", "1"]])
def test_codes_are_text(codes):
    assert levels(table(codes), {"categorical": True}) == [str(code) for code in codes]


def test_codes_that_would_merge_as_numbers_are_categories():
    assert levels(table(["007", "7", "12"])) == ["007", "7", "12"]
    assert levels(table(["007", "7", "12"]), {"per_level": 1}) == ["7", "7", "12"]


def test_a_number_in_the_scenario_stands_for_its_only_spelling():
    assert levels(table(["01", "2.50", "-09"]), {"order": [1, 2.5], "special": [-9]}) == ["1", "2.5", "-9"]
    with pytest.raises(lg.LpgameError, match="its order lacks: '01'"):
        levels(table(["01", "1"]), {"order": [1]})


def test_the_category_type_outlasts_parquet(tmp_path):
    codes = table(pd.Categorical(np.arange(100, 130)))
    codes.to_parquet(tmp_path / "t.parquet")
    assert levels(codes) == levels(tmp_path / "t.parquet") == [str(code) for code in range(100, 130)]


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32", "float[pyarrow]"])
def test_narrow_floats_are_what_they_print(dtype):
    narrow = table(pd.Series([0.5, 0.7, -99.9, None], dtype=dtype))
    assert levels(narrow, {"edges": [0.7], "special": [-99.9]}) == ["<0.7", "0.7+", "code -99.9", "(empty)"]
    assert levels(narrow, {"categorical": True}) == ["0.5", "0.7", "-99.9", "(empty)"]


def test_nan_among_arrow_codes_is_empty():
    codes = pa.table({"x": [1.0, np.nan, None], "y": [0, 1, 1]})
    assert levels(codes, {"categorical": True}) == ["1", "(empty)", "(empty)"]


@pytest.mark.parametrize("make", [table, lambda cells: pa.Table.from_pandas(table(cells))])
def test_lists_are_named(make):
    with pytest.raises(lg.LpgameError, match="'x' holds lists"):
        levels(make([["a"], ["b"]]))


@pytest.mark.parametrize(
    ("number_format", "values", "shown"),
    [
        ("0%", [0.07, 0.29], ["7", "29"]),
        ("0.0 %;[Red]-0.0 %", [0.125, -1], ["12.5", "-100"]),
        ('0"%"', [7, 29], ["7", "29"]),
        (r"0\%", [7, 29], ["7", "29"]),
        ("00000", [2139, 94110], ["02139", "94110"]),
        ("General", [1.125, "#N/A"], ["1.125", "(empty)"]),
    ],
)
def test_an_excel_cell_is_what_it_shows(number_format, values, shown, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for label, value in enumerate(values):
        book.active.append([value, label])
        book.active.cell(label + 2, 1).number_format = number_format
    book.save(tmp_path / "t.xlsx")
    assert levels(tmp_path / "t.xlsx", {"categorical": True}, decimal=",") == shown


DAYS = pd.Series(pd.to_datetime(["2023-12-31", "2024-01-01", "2024-02-13", None]))


@pytest.mark.parametrize(
    "cells",
    [
        DAYS,
        DAYS + pd.Timedelta(hours=23),
        DAYS.dt.tz_localize("Asia/Tokyo"),
        DAYS.dt.date,
        DAYS.astype("timestamp[s][pyarrow]"),
        *(
            DAYS.dt.strftime(form)
            for form in ("%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%Y", "%d%b%Y")
        ),
    ],
)
def test_dates_are_binned(cells):
    assert levels(table(cells)) == ["2023-12-31", "2024-01-01", "2024-02-13", "(empty)"]
    for edge in (datetime.date(2024, 1, 1), "2024-01-01", pd.Timestamp("2024-01-01")):
        assert levels(table(cells), {"edges": [edge]}) == ["<2024-01-01", "2024-01-01+", "2024-01-01+", "(empty)"]


def test_many_dates_fill_equal_bins_and_cost_by_the_day():
    days = table(pd.date_range("2020-01-01", periods=400).astype(str))
    attribute = lg.build_game(days, scenario({"per_unit": 2, "bins": 4})).attributes[0]
    assert (attribute.levels[0], attribute.move_costs[0].tolist()) == ("<2020-04-10", [0, 200, 400, 600])


def test_the_order_of_day_and_month_is_proven_or_asked_for():
    dates = table(["01/02/2024", "03/04/2024", "1900-01-01"])
    with pytest.raises(lg.LpgameError, match=r"holds dates such as '01/02/2024'.*date_format"):
        levels(dates)
    spec = {"date_format": "%m/%d/%Y", "special": ["1900-01-01"]}
    assert levels(dates, spec) == ["2024-01-02", "2024-03-04", "code 1900-01-01"]


@pytest.mark.parametrize(
    ("cells", "spec", "words"),
    [
        (["2024-01-01", "2024-01-02", "soon"], {}, "holds dates, but data row 3 has 'soon'"),
        (["2024-01-01", "2024-01-02"], {"edges": [2024]}, "holds dates, so its edges must be dates"),
        ([1, 2], {"edges": ["2024-01-01"]}, "date_format"),
    ],
)
def test_mistakes_with_dates_are_named(cells, spec, words):
    with pytest.raises(lg.LpgameError, match=words):
        levels(table(cells), spec)
