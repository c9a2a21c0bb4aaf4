"""A card decides alike in Python, after each file, in DuckDB and SQLite, and in an independent PMML evaluator."""

import csv
import datetime
import json
import math
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables.applicants import read_applicants

STORED = Path(__file__).parent / "saved"
NAME = "=a\"b'; */ --\n<&]]>"
HOSTILE = [
    "=1+1",
    "'=x",
    "o'; DROP--",
    '<a "b">&\\',
    "bell\x07",
    "Zürich",
    "Straße",
    "ΟΔΟΣ",
    "m²",
    "(other)",
    "NA",
    "a b",
]
DAYS = ["2020-01-01", "2020-12-31", "2021-01-01", "2021-01-02", "2022-06-01", "9999-12-31", None]
# By column: its entry in the scenario, the cells that the bins are made from, and further cells to score.
COLUMNS = {
    "score": (
        {"edges": [0.1, 0.7, 660], "special": [-9], "missing": {"at": "bottom"}},
        [-9.0, 0.1, 0.7, 660.0, None],
        [math.nextafter(0.7, 0), math.nextafter(660, 700), -8.0, 1e30, math.inf, -math.inf],
    ),
    "worded": (
        {"edges": [1, 5], "special": ["no hit", -1]},
        ["1", "5", "no hit", "-1"],
        [" No  HIT", "-1.0", "NA", None, " 4.9 ", "true"],
    ),
    "plain": ({"edges": [1, 5]}, ["1", "5", "0.5"], ["NA", "", None, "4.99"]),
    NAME: ({}, [*HOSTILE, None], [" ZÜRICH\r", "STRASSE", "οδος", "A \t b\xa0", "new", "新", "", " ", "bellU0007"]),
    "grade": ({"order": [["a", "b", "c", "d"], "e"]}, ["a", "c", "e"], ["B", "f", None]),
    "flag": ({"categorical": True}, [True, False], []),
    "truth": ({}, [True, False], []),
    "code": ({"categorical": True}, [1.0, 2.5, 30000000.0, None], [7.0]),
    "zip": ({"categorical": True}, ["007", "7", "1"], ["7.0", "07", "TRUE"]),
    "day": (
        {"edges": [datetime.date(2021, 1, 1)], "special": ["9999-12-31", 18628]},
        DAYS,
        ["2020-12-31 23:59:00", "9999-12-31 00:00:00"],
    ),
    "local": (
        {"edges": [datetime.date(2021, 2, 1)], "date_format": "%d/%m/%Y"},
        ["02/01/2021", "01/02/2021"],
        ["2021-02-02", None],
    ),
}
COUNT = 48
ROWS = pd.DataFrame({name: ((seen + later) * COUNT)[:COUNT] for name, (_, seen, later) in COLUMNS.items()})

EVALUATE = """
import json, sys
from jpmml_evaluator import make_evaluator
rows = json.load(sys.stdin)
for path in sys.argv[1:]:
    evaluator = make_evaluator(path).verify()
    print(json.dumps([evaluator.evaluate(row) for row in rows]))
"""


def made_up_card(closed="left"):
    table = pd.DataFrame({name: (seen * COUNT)[:COUNT] for name, (_, seen, _) in COLUMNS.items()})
    attributes = {name: {"fixed": True, **entry} for name, (entry, _, _) in COLUMNS.items()}
    for name in ("score", "worded", "plain", "truth", "day", "local"):
        attributes[name]["closed"] = closed
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes=attributes)
    binnings = read_applicants(table.assign(y=np.arange(COUNT) % 2), scenario).binnings
    bins = {name: each.without_prices for name, each in binnings.items()}
    random = np.random.default_rng(0)
    points = {name: random.choice(1000, len(each.labels), replace=False) - 50 for name, each in bins.items()}
    return lg.Scorecard(points, 5000, bins=bins, unseen_points=dict.fromkeys(bins, -77))


@pytest.fixture(scope="module", params=["left", "right"])
def card(request):
    return made_up_card(request.param)


def in_databases(card, rows, folder):
    card.write(folder / "card.sql")
    query = f"SELECT {(folder / 'card.sql').read_text().strip()} FROM t"
    with closing(duckdb.connect()) as duck, closing(sqlite3.connect(":memory:")) as lite:
        duck.register("t", rows)
        rows.to_sql("t", lite, index=False)
        return [[score for (score,) in database.execute(query).fetchall()] for database in (duck, lite)]


@pytest.mark.parametrize("suffix", [".json", ".csv", ".pmml"])
def test_a_card_comes_back_whole(card, suffix, tmp_path):
    card.write(tmp_path / f"card{suffix}")
    read = lg.Scorecard.read(tmp_path / f"card{suffix}")
    assert read == card and hash(read) == hash(card)
    assert read.score(ROWS).tolist() == card.score(ROWS).tolist()
    moved = lg.Scorecard.read(tmp_path / f"card{suffix}", cutoff=3)
    assert moved.cutoff == 3 and moved != card


@pytest.mark.parametrize("suffix", [".json", ".csv", ".pmml"])
def test_version_1_opens(suffix):
    assert lg.Scorecard.read(STORED / f"version1{suffix}").score(ROWS).tolist() == json.loads(
        (STORED / "scores.json").read_text()
    )


def without_texts(card):
    """The card without the columns whose numbers or dates are text, which SQL refuses."""
    names = [name for name in card.points if name not in ("worded", "plain", "day", "local")]
    points, bins = ({name: each[name] for name in names} for each in (card.points, card.bins))
    return lg.Scorecard(points, card.cutoff, bins=bins, unseen_points=dict.fromkeys(names, -77))


def test_databases_agree(card, tmp_path):
    card = without_texts(card)
    assert in_databases(card, ROWS, tmp_path) == [card.score(ROWS).tolist()] * 2


def test_a_typed_card_of_bands_scores_numbers_in_databases(tmp_path):
    card = lg.Scorecard({"age": {"<18": 0, "18-25": 10, "26-35": 20, "36+": 30, "missing": 5, "code -9": 1}}, 15)
    assert in_databases(card, pd.DataFrame({"age": [17, 18, 25, 26, 40]}), tmp_path) == [[0, 10, 10, 20, 30]] * 2


def test_databases_agree_on_typed_columns(card, tmp_path):
    card, rows = without_texts(card), ROWS.assign(zip=7, flag=1.0, grade=datetime.date(2020, 1, 1))
    assert in_databases(card, rows, tmp_path) == [card.score(rows).tolist()] * 2


def test_databases_agree_to_the_last_bit(tmp_path):
    edges = np.sort(np.random.default_rng(0).lognormal(0, 100, 300)).tolist()
    labels = [
        f"<{edges[0]}",
        *(f"{low} to <{high}" for low, high in pairwise(edges)),
        f"{edges[-1]}+",
    ]
    card = lg.Scorecard({"x": {label: at / 7 for at, label in enumerate(labels)}}, 1)
    rows = pd.DataFrame({"x": [*edges, *np.nextafter(edges, 0)]})
    assert in_databases(card, rows, tmp_path) == [card.score(rows).tolist()] * 2


def test_pmml_agrees_in_jpmml(tmp_path):
    cards = [made_up_card("left"), made_up_card("right")]
    cards += [lg.Scorecard({"flag": {0: 1, 1: points}}, 5) for points in (math.inf, -math.inf)]
    checks = {"papers": [NAME, "worded"], "call": ["day", "score"]}
    cards += [
        lg.Scorecard(**vars(card) | {"checks": checks, "check_prices": {"papers": 1, "call": 2}}) for card in cards[:2]
    ]
    paths = [tmp_path / f"{number}.pmml" for number in range(len(cards))]
    for card, path in zip(cards, paths, strict=True):
        card.write(path)
    rows = json.dumps(ROWS.astype(object).where(ROWS.notna(), None).to_dict("records"))
    # In a process of its own, since a Java machine cannot be stopped and takes over the signals.
    done = subprocess.run([sys.executable, "-c", EVALUATE, *paths], input=rows, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for card, line in zip(cards, done.stdout.splitlines(), strict=True):
        results = pd.DataFrame(json.loads(line))
        assert results["points"].tolist() == card.score(ROWS).tolist()
        assert results["approved"].tolist() == card.approves(ROWS).tolist()
        if card.checks:
            decided = card.decide(ROWS)[["decision", "checks"]].fillna("")
            assert results[list(decided)].fillna("").to_numpy().tolist() == decided.to_numpy().tolist()
            assert decided["checks"].nunique() > 2
    assert 0 < cards[0].approves(ROWS).sum() < COUNT


def test_infinite_points(tmp_path):
    card = lg.Scorecard({"a": {0: 1, 1: math.inf}, "b": {0: 1, 1: -math.inf}}, 5, tolerance=0)
    rows = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    assert in_databases(card, rows, tmp_path) == [[2, math.inf, -math.inf, -math.inf]] * 2
    assert card.reasons(rows)["reason_1"].tolist() == ["a", None, "b", "b"]
    for name in ("card.json", "card.csv"):
        card.write(tmp_path / name)
        assert lg.Scorecard.read(tmp_path / name) == card


@pytest.mark.parametrize(
    "cells", ["'1,200' AS x, 'a' AS y", "NULL AS x, 'a' AS y", "1 AS x, 'b' AS y", "1 AS x", "'a' AS y"]
)
def test_sqlite_gives_no_score_to_what_it_cannot_read(cells, tmp_path):
    lg.Scorecard({"x": {"<2": 0, "2+": 1}, "y": {"a": 1}}, 1).write(tmp_path / "card.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        query = f"SELECT {(tmp_path / 'card.sql').read_text()} FROM (SELECT {cells})"
        assert database.execute(query).fetchall() == [(None,)]


def test_no_cell_is_a_formula(card, tmp_path):
    card.write(tmp_path / "card.csv")
    with (tmp_path / "card.csv").open(newline="", encoding="utf-8") as file:
        texts = [cell for row in csv.reader(file) for cell in row[:2]]
    assert "'=1+1" in texts and not [cell for cell in texts if cell.startswith(("=", "+", "@", "-"))]


def test_a_plain_table_needs_a_cutoff(tmp_path):
    (tmp_path / "card.csv").write_text("attribute,level,points\nx,a,1\nx,(other),5\n")
    with pytest.raises(lg.LpgameError, match="no cut-off"):
        lg.Scorecard.read(tmp_path / "card.csv")
    assert lg.Scorecard.read(tmp_path / "card.csv", 2).score(pd.DataFrame({"x": ["A", "b"]})).tolist() == [1, 5]


@pytest.mark.parametrize(
    ("suffix", "damage", "words"),
    [
        (".json", lambda text: text.replace('"version": 1', '"version": 3'), "version 3.*Upgrade"),
        (".json", lambda text: text[:-20], "damaged"),
        (".json", lambda text: "[]", "no card"),
        (".json", lambda text: text.replace('"cutoff"', '"tolerance"'), "twice"),
        (".json", lambda text: text.replace('"name": "plain"', '"name": "zip"'), "twice"),
        (".json", lambda text: text.replace(" 0.7,", " 700,", 1), "do not rise"),
        (".json", lambda text: text.replace(" 0.7,", "", 1), "do not fit"),
        (".csv", lambda text: text[: text.index("local,")], "lost"),
        (".csv", lambda text: text[: text.rindex("local,")], "lost"),
        (".csv", lambda text: text[:-9], "differ in length"),
        (".csv", lambda text: text.replace(",5000,", ",1,", 1), "different numbers"),
        (".csv", lambda text: text.replace(",-77,", ",x,", 1), "Give a number"),
        (".csv", lambda text: "", "needs the columns"),
        (".csv", lambda text: 'attribute,level,points,cutoff\nx,"a, ..., d",1,0\nx,(other),0,0', "do not prove"),
        (".pmml", lambda text: text.replace('"version": 1', '"version": 3'), "version 3"),
        (".pmml", lambda text: text[:-20], "damaged"),
        (".pmml", lambda text: text.replace('partialScore="-77"', 'partialScore="0"'), "edited"),
        (".pmml", lambda text: '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "unsafe"),
        (".pmml", lambda text: "<PMML/>", "no PMML Scorecard"),
    ],
)
def test_a_damaged_file_is_refused(suffix, damage, words, tmp_path):
    path = tmp_path / f"card{suffix}"
    path.write_text(damage((STORED / f"version1{suffix}").read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard.read(path)


@pytest.mark.parametrize(
    ("points", "name", "words"),
    [
        ({"x": {"a": 1}}, "card.txt", "End the name"),
        ({"x\x1b": {"a": 1}}, "card.pmml", "control characters"),
        ({"x": {"a": math.inf, "b": -math.inf}}, "card.pmml", "infinite"),
        ({"x": {"a\0": 1}}, "card.sql", "NUL"),
        ({"x": {"a": 1}, "X": {"a": 1}}, "card.sql", "letter case"),
    ],
)
def test_what_a_format_cannot_hold_leaves_the_file_alone(points, name, words, tmp_path):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard(points, 1).write(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
