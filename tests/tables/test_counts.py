"""Counts from SQL give the game, or the error, that the rows would."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

import lpgame as lg
from support import assert_same_game, loans
from warehouse import counted

TABLE, SCENARIO = loans(200)
SCENARIO = SCENARIO.changed(bad_share=None)


@pytest.mark.parametrize("database", ["duckdb", "sqlite"])
def test_any_names_and_labels(database):
    label, hostile = 'it\'s "x"; DROP TABLE t; --', "a`b]\\ {c}"
    names = {"status": label, "home": hostile, "score": "label", "usage": "rows"}
    table = TABLE.rename(columns=names).replace("Charged Off", "won't\\ pay: ÉTÉ")
    attributes = {names.get(name, name): spec for name, spec in SCENARIO.attributes.items()}
    scenario = SCENARIO.changed(label=label, bad=["Won't\\  pay: été"], attributes=attributes)
    assert_same_game(lg.game_from_counts(counted(table, scenario, database), scenario), lg.build_game(table, scenario))


def test_labels_are_sorted_as_in_rows():
    extra = [
        {"status": "NULL", "score": "?", "home": "Boat"},
        {"status": None, "score": "1"},
        {"status": "Total: 200 loans"},
        {"status": "status", "score": "score", "income": "income", "usage": "usage", "home": "home"},
        {"status": " charged off", "score": "700", "home": "RENT"},
    ]
    table = pd.concat([TABLE.astype("string"), pd.DataFrame(extra, dtype="string")])
    assert_same_game(lg.game_from_counts(counted(table, SCENARIO), SCENARIO), lg.build_game(table, SCENARIO))


@pytest.mark.parametrize(
    "keys",
    [
        {"bad": ["Charged Of", "Default"]},
        {"good": ["Paid in full"]},
        {"good": ["Charged Off"]},
        {"bad": ["Charged Off", "Fully Paid"]},
        {"attributes": {"home": {"order": ["Rent", "Own"]}}},
    ],
)
def test_the_error_is_that_of_the_rows(keys):
    scenario = SCENARIO.changed(**keys)
    with pytest.raises(lg.LpgameError) as of_rows:
        lg.build_game(TABLE, scenario)
    with pytest.raises(lg.LpgameError) as of_counts:
        lg.game_from_counts(counted(TABLE, scenario), scenario)
    assert str(of_counts.value) == str(of_rows.value)


def test_each_column_keeps_its_type_and_all_its_digits():
    columns = {"typed": [1.125, 2.125], "text": ["950", "1.200"], "third": [1 / 3, 0.1 + 0.2], "id": [2**60, 2**60 + 1]}
    table = pd.DataFrame(columns | {"y": [0, 1]})
    attributes = {name: {"categorical": name == "id"} for name in columns}
    scenario = lg.Scenario(label="y", bad=1, profit=1, decimal=",", attributes=attributes)
    game = lg.game_from_counts(counted(table, scenario), scenario)
    assert_same_game(game, lg.build_game(table, scenario))
    assert (game.attribute("typed").levels, game.attribute("text").levels) == (("1.125", "2.125"), ("950", "1200"))


def test_counts_that_were_saved_to_a_file(tmp_path):
    counted(TABLE, SCENARIO).rename(columns=str.upper).to_csv(tmp_path / "counts.csv", index=False)
    game = lg.game_from_counts(tmp_path / "counts.csv", SCENARIO.changed(decimal=",", header=False))
    assert_same_game(game, lg.build_game(TABLE, SCENARIO))


@pytest.mark.parametrize(("name", "stored"), [("main.loans", "loans"), (("main", "loans.2024"), "loans.2024")])
def test_a_table_in_a_schema(name, stored):
    with closing(sqlite3.connect(":memory:")) as database:
        TABLE.to_sql(stored, database)
        counts = pd.read_sql(lg.counts_sql(SCENARIO, name), database)
    assert_same_game(lg.game_from_counts(counts, SCENARIO), lg.build_game(TABLE, SCENARIO))


@pytest.mark.parametrize("dialect", ["bigquery", "oracle", "snowflake", "spark", "tsql"])
def test_each_dialect_means_the_same(dialect):
    table = TABLE.rename(columns={"home": 'it\'s [a] "home"'})
    scenario = SCENARIO.changed(attributes={"score": {}, 'it\'s [a] "home"': {"categorical": True}})
    query = lg.counts_sql(scenario, "loans", dialect)
    query = query.replace(" COLLATE Latin1_General_100_BIN2", "").replace("VARCHAR(MAX)", "VARCHAR")  # not in DuckDB
    with duckdb.connect() as database:
        database.register("loans", table)
        counts = database.sql(sqlglot.transpile(query, read=dialect, write="duckdb")[0]).df()
    assert_same_game(lg.game_from_counts(counts, scenario), lg.build_game(table, scenario))


def test_sql_server_cuts_no_code_to_thirty_characters():
    query = lg.counts_sql(SCENARIO.changed(attributes={"home": {"categorical": True}}), "loans", "tsql")
    assert query.count("CAST(") == query.count("VARCHAR(MAX))") > 0


def test_a_decimal_is_the_category_that_it_is_in_python():
    table = pd.DataFrame({"rate": [Decimal("2.50"), Decimal("10.00")], "text": ["2.50", "10.00"], "y": [0, 1]})
    scenario = lg.Scenario(
        label="y", bad=1, profit=1, attributes={name: {"categorical": True} for name in ("rate", "text")}
    )
    assert_same_game(lg.game_from_counts(counted(table, scenario, "duckdb"), scenario), lg.build_game(table, scenario))


@pytest.mark.parametrize(
    ("arguments", "words"), [(("t", "postgress"), "Did you mean 'postgres'"), (("a.b.c.d",), "Give a name")]
)
def test_mistakes_in_the_query_are_named(arguments, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.counts_sql(SCENARIO, *arguments)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"good": [1, -1]}, "row 2 of the counts, for 'x'"),
        ({"good": [1, np.nan]}, "row 2 of the counts"),
        ({"bad": [0, 0]}, "leave a class empty"),
        ({"attribute": "xx"}, "no attribute 'x'. Did you mean 'xx'"),
    ],
)
def test_bad_counts_are_named(change, words):
    counts = pd.DataFrame({"attribute": "x", "level": ["a", "b"], "good": [1, 1], "bad": [1, 1]} | change)
    with pytest.raises(lg.LpgameError, match=words):
        lg.game_from_counts(counts, lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {}}))
