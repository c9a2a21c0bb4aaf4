"""A card's SQL and the query for counts give Python's results in real databases."""

import dataclasses
import datetime
import math
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from decimal import Decimal
from itertools import pairwise

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from checked_cards import ANY_INFINITY, answers
from checked_cards import cases as checked_cases
from servers import QueryError, started

import lpgame as lg
from lpgame.tables.applicants import read_applicants
from support import assert_same_game

NAME = "a\"b`c'; */ --\\ :text"
TEXTS = ["Pena", "Peña", "İstanbul", "Istanbul", "o'; DROP--", "back\\", "Straße", "ΟΔΟΣ", "a b", "empty", "🙂", "🙁"]
NARROW = [0.1, 0.7, 12345.67, 12345.68, 1234567.0, 1234568.0]
DAYS = ["2020-12-31", "2021-01-01", "2021-01-02", "9999-12-31", None]
NEW_YEAR = datetime.date(2021, 1, 1)
# By column: its entry in the scenario, the cells that the bins are made from, and further cells to score.
COLUMNS = {
    "wide": (
        {"edges": [0.1, 0.7, 660], "special": [-9]},
        [-9.0, 0.1, 0.7, 660.0, None],
        [math.nextafter(0.7, 0), float(np.float32(0.7)), math.nextafter(660, 700), 1e30],
    ),
    "narrow": ({"edges": NARROW[:4]}, NARROW, [0.69]),
    "money": ({"edges": [0.7, 1.1]}, [Decimal("0.70"), Decimal("1.10"), Decimal("0.69")], []),
    NAME: ({}, [*TEXTS, None], ["PEÑA\r", "İSTANBUL", "STRASSE", "A \t b\xa0", "new", "Péna", " "]),
    "flag": ({"categorical": True}, [True, False], []),
    "truth": ({}, [True, False], []),
    "code": ({"categorical": True}, [1.0, 0.7, 1234567.0, 1234568.0, None], [7.0]),
    "rate": ({"categorical": True}, [Decimal("2.50"), Decimal("3.00")], []),
    "zip": ({"categorical": True}, ["007", "7", "1"], ["7.0", "07"]),
    "day": ({"edges": [NEW_YEAR], "special": ["9999-12-31"]}, DAYS, []),
    "time": ({"edges": [NEW_YEAR]}, ["2020-12-31 23:59:00", "2021-01-01 00:00:00"], []),
}
COUNT = 60
SEEN = pd.DataFrame({name: (seen * COUNT)[:COUNT] for name, (_, seen, _) in COLUMNS.items()})
ROWS = pd.DataFrame({name: ((seen + later) * COUNT)[:COUNT] for name, (_, seen, later) in COLUMNS.items()})
LABELS = np.random.default_rng(0).choice(["paid", "páid"], COUNT)
SCENARIO = lg.Scenario(
    label="y", bad="páid", profit=1, attributes={name: {"fixed": True, **each[0]} for name, each in COLUMNS.items()}
)


def card_of(table, scenario, closed="left"):
    binnings = read_applicants(table, scenario).binnings
    bins = {name: dataclasses.replace(each.without_prices, closed=closed) for name, each in binnings.items()}
    random = np.random.default_rng(0)
    points = {name: random.choice(1000, len(each.labels), replace=False) - 50 for name, each in bins.items()}
    return lg.Scorecard(points, 0, bins=bins, unseen_points=dict.fromkeys(bins, -77))


def card_for(cells, entry, **settings):
    table = pd.DataFrame({"x": cells * 2, "y": [0] * len(cells) + [1] * len(cells)})
    return card_of(table, lg.Scenario(label="y", bad=1, profit=1, attributes={"x": entry}, **settings))


def sql_of(card, dialect, folder):
    card.write(folder / "card.sql", dialect=dialect)
    return (folder / "card.sql").read_text(encoding="utf-8")


def cases():
    """Pairs of a card and rows."""
    for closed in ("left", "right"):
        yield card_of(SEEN.assign(y=LABELS), SCENARIO, closed), ROWS
    edges = np.sort(np.random.default_rng(0).lognormal(0, 50, 30)).tolist()
    labels = [f"<{edges[0]}", *(f"{low} to <{high}" for low, high in pairwise(edges)), f"{edges[-1]}+"]
    exact = lg.Scorecard({"x": {label: at / 7 for at, label in enumerate(labels)}}, 1)
    yield exact, pd.DataFrame({"x": [*edges, *np.nextafter(edges, 0)]})


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_on_a_server(dialect, tmp_path):
    """One test for each server, so that it starts once however the tests are spread over processes."""
    narrow, time = ("REAL", "TIMESTAMP") if dialect == "postgres" else ("FLOAT", "DATETIME")
    types = {
        "narrow": narrow,
        "code": narrow,
        "money": "DECIMAL(9, 2)",
        "rate": "DECIMAL(9, 2)",
        "day": "DATE",
        "time": time,
    }

    with started(dialect) as server:

        def scores(card, rows, **types):
            server.load(rows, **types)
            query = f"SELECT {sql_of(card, dialect, tmp_path)} AS score, n FROM t ORDER BY n"
            return [None if pd.isna(each) else float(each) for each in server.query(query)["score"]]

        for card, rows in cases():
            assert scores(card, rows, **types) == card.score(rows).tolist()

        for card, cell in unreadable():
            with suppress(QueryError):
                assert scores(card, pd.DataFrame({"x": [cell]})) == [None]

        if dialect == "postgres":
            card = card_for([1.0, 3.0, None], {"edges": [2]})
            expected = card.score(pd.DataFrame({"x": [math.nan, math.inf]})).tolist()
            assert scores(card, pd.DataFrame({"x": ["NaN", "Infinity"]}), x="FLOAT") == expected
            card = lg.Scorecard({"a": {0: 1, 1: math.inf}, "b": {0: 1, 1: -math.inf}}, 5)
            assert scores(card, pd.DataFrame({"a": [0, 1, 1], "b": [0, 0, 1]})) == [2, math.inf, -math.inf]

        for card, rows, expected in checked_cases(10, ANY_INFINITY if dialect == "postgres" else ((),)):
            server.load(rows)
            decided = server.query(f"SELECT {sql_of(card, dialect, tmp_path)} FROM t ORDER BY n")
            assert answers(decided.astype({"card_points": float})) == expected

        table = SEEN.assign(y=LABELS)
        server.load(table, **types)
        counts = server.query(lg.counts_sql(SCENARIO, "t", dialect))
        assert_same_game(lg.game_from_counts(counts, SCENARIO), lg.build_game(table, SCENARIO))


def unreadable():
    numbers, dates = card_for([1, 3], {"edges": [2]}), card_for(DAYS[:3], {"edges": [NEW_YEAR]})
    return [(numbers, "1,200"), (numbers, "soon"), (dates, "2021-13-45")]


@pytest.mark.parametrize("dialect", [None, "duckdb"])
def test_in_duckdb(dialect, tmp_path):
    with duckdb.connect() as database:

        def scores(card, rows):
            database.register("t", rows.astype(dict.fromkeys(rows.filter(["narrow", "code"]), "float32")))
            return [each for (each,) in database.execute(f"SELECT {sql_of(card, dialect, tmp_path)} FROM t").fetchall()]

        for card, rows in cases():
            assert scores(card, rows) == card.score(rows).tolist()
        for card, cell in unreadable():
            with suppress(duckdb.ConversionException):
                assert scores(card, pd.DataFrame({"x": [cell]})) == [None]


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_in_sqlite(dialect, tmp_path):
    def scores(card, rows):
        with closing(sqlite3.connect(":memory:")) as database:
            rows.astype(dict.fromkeys(rows.filter(["money", "rate"]), float)).to_sql("t", database)
            return [each for (each,) in database.execute(f"SELECT {sql_of(card, dialect, tmp_path)} FROM t")]

    for card, rows in cases():
        assert scores(card, rows) == card.score(rows).tolist()
    for card, cell in unreadable():
        assert scores(card, pd.DataFrame({"x": [cell]})) == [None]


@pytest.mark.parametrize("dialect", ["bigquery", "oracle", "snowflake", "spark", "tsql"])
def test_other_dialects_parse_and_name_only_the_cards_columns(dialect, tmp_path):
    scenario = SCENARIO.changed(attributes={name: SCENARIO.attributes[name] for name in ("wide", "day", NAME)})
    card = card_of(SEEN.assign(y=LABELS), scenario)
    (tree,) = sqlglot.parse(f"SELECT {sql_of(card, dialect, tmp_path)} FROM t", dialect)
    columns = {each.name for each in tree.find_all(sqlglot.exp.Column) if each.this.quoted}
    assert columns == set(card.points)


@pytest.mark.parametrize("dialect", [None, "duckdb", "sqlite"])
def test_checks_are_those_of_a_brute_force(dialect, tmp_path):
    for card, rows, expected in checked_cases(14, ANY_INFINITY):
        query = f"SELECT {sql_of(card, dialect, tmp_path)} FROM t"
        with closing(duckdb.connect()) as duck, closing(sqlite3.connect(":memory:")) as lite:
            duck.register("t", rows)
            rows.to_sql("t", lite)
            for database in {None: [duck, lite], "duckdb": [duck], "sqlite": [lite]}[dialect]:
                assert database.execute(query).fetchall() == expected


def test_an_unreadable_cell_in_a_checked_column_is_no_decision(tmp_path):
    card = lg.Scorecard({"x": {"<2": 0, "2+": 1}, "y": {"a": 5}}, 1, checks={"payslip": ["x"]})
    with closing(sqlite3.connect(":memory:")) as database:
        result = database.execute(f"SELECT {sql_of(card, None, tmp_path)} FROM (SELECT 'soon' AS x, 'a' AS y)")
        assert [each[0] for each in result.description] == ["points", "decision", "checks"]
        assert result.fetchall() == [(None, None, None)]


@pytest.mark.parametrize("dialect", ["bigquery", "oracle", "snowflake", "spark", "tsql"])
def test_in_other_dialects_the_names_of_checks_stay_text(dialect, tmp_path):
    card = lg.Scorecard({"x": {"<2": 0, "2+": 1}}, 1, checks={NAME: ["x"]})
    (tree,) = sqlglot.parse(f"SELECT {sql_of(card, dialect, tmp_path)} FROM t", dialect)
    assert tree.named_selects == ["points", "decision", "checks"]
    assert NAME in {each.this for each in tree.selects[2].find_all(sqlglot.exp.Literal, sqlglot.exp.National)}


@pytest.mark.parametrize("dialect", [None, "duckdb", "sqlite", "postgres", "mariadb"])
def test_a_card_of_nine_columns_and_a_check_is_short_and_in_ascii(dialect, tmp_path):
    ranges = {"<1": 0, "1 to <2.3": 1, "2.3 to <3": 2, "3 to <4.7": 3, "4.7+": 4, "(empty)": 0}
    purposes = {"business": 0, "car": 2, "debt consolidation": 1, "(other)": 0}
    points = {f"x{at}": ranges if at < 7 else purposes for at in range(9)}
    sql = sql_of(lg.Scorecard(points, 12, checks={"payslip": ["x0"]}), dialect, tmp_path)
    assert sql.isascii() and len(sql.splitlines()) < 150


def test_oracle_groups_by_no_clob():
    query = lg.counts_sql(SCENARIO, "t", "oracle")
    assert "CLOB" not in query and "VARCHAR2(4000)" in query


@pytest.mark.parametrize(
    ("card", "name", "dialect", "words"),
    [
        (lambda: card_for(["Jan-2020", "Feb-2021"], {}), "card.sql", None, "Column 'x' has dates.*Clean it first"),
        (lambda: card_for(["0,5", "1,5"], {}), "card.sql", None, "Column 'x' has text.*Clean it first"),
        (lambda: card_for(["1", "5", "no hit"], {"special": ["no hit"]}), "card.sql", None, "Column 'x'.*a word"),
        (lambda: lg.Scorecard({"x": {"a": math.inf}}, 1), "card.sql", "mariadb", "infinite"),
        (lambda: lg.Scorecard({"x": {"a": 1}}, 1), "card.sql", "postgress", "Did you mean 'postgres'"),
        (lambda: lg.Scorecard({"x": {"a": 1}}, 1), "card.json", "postgres", "does not end in .sql"),
    ],
)
def test_what_cannot_be_written_is_named(card, name, dialect, words, tmp_path):
    with pytest.raises(lg.LpgameError, match=words):
        card().write(tmp_path / name, dialect=dialect)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cells", [["$950", "$1,200.50"], ["5%", "45%"], ["1.200,5", "3,5"], ["1/2/2021", "13/2/2021"]])
def test_a_column_that_sql_cannot_read_is_named_even_after_saving(cells, tmp_path):
    card_for(cells, {}).write(tmp_path / "card.json")
    with pytest.raises(lg.LpgameError, match=r"Column 'x'.*Clean it first"):
        lg.Scorecard.read(tmp_path / "card.json").write(tmp_path / "card.sql")


def test_a_card_loads_no_sqlglot():
    code = "import sys, lpgame; lpgame.Scorecard({'x': {'a': 1}}, 1); assert 'sqlglot' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
