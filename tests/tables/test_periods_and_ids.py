"""Columns that say when a row came, or which row it is."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.evidence.out_of_time import split_by_date
from lpgame.tables.files.sources import RawTable

SCENARIO = lg.Scenario(label="y", bad=1, profit=100, attributes={"x": {"fixed": True}})


def later_rows(earlier, later, split_at):
    table = pd.DataFrame({"x": list("ababab"), "y": [0, 1] * 3, "period": [later] * 2 + [earlier] * 4})
    return split_by_date(RawTable(table), SCENARIO, "period", split_at)[1].row_labels.tolist()


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2022-12", "2023-01"),
        (202212, 202301),
        ("202212.0", "202301.0"),
        ("Dec-99", "JAN-23"),
        ("12/2022", "1/2023"),
        ("2022Q4", "2023-Q1"),
        (2022, 2023),
        (20221231, 20230101),
        (pd.Period("2022-12"), pd.Period("2023-01")),
    ],
)
@pytest.mark.parametrize("split_at", ["2023-01-01", "2023-01"])
def test_a_table_is_split_between_periods(earlier, later, split_at):
    assert later_rows(earlier, later, split_at) == [0, 1]


@pytest.mark.parametrize(
    ("earlier", "later", "message"),
    [
        ("2022-12", "2023-01", "inside the period '2023-01'.* 2023-01-01 or 2023-02-01"),
        ("11-Dec", "12-Jan", "row 1 has '12-Jan'"),
        ("2011-12", "2012-13", "row 1 has '2012-13'"),
        (221231, 230131, "does not hold dates"),
        (None, "2023-02", "row 3 has no date"),
    ],
)
def test_a_period_in_doubt_is_refused(earlier, later, message):
    with pytest.raises(lg.LpgameError, match=message):
        later_rows(earlier, later, "2023-01-31")


def test_ids_with_a_few_repeats_or_gaps_are_left_out_and_amounts_stay():
    random = np.random.default_rng(0)
    columns = {
        "contract": [*range(195), *range(5)],
        "customer": [*range(199), None],
        "AccountNumber": [*random.integers(10**9, size=198), 7, 7],
        "income": random.integers(10**6, size=200),
        "days": random.integers(400, size=200),
        "children_number": random.integers(4, size=200),
    }
    table = pd.DataFrame(columns | {"y": random.integers(2, size=200)})
    assert list(tomllib.loads(lg.starter_scenario(table, "y", "1"))["attributes"]) == list(columns)[3:]
