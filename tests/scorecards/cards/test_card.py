"""A scorecard is frozen data that scores raw rows by itself."""

import dataclasses
import math
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lpgame as lg
from lpgame.scorecards.cards.labels import bins_of_labels
from lpgame.tables.columns.cells import Cells
from lpgame.tables.tally import Tally

POINTS = {
    "fico": {"700+": 30, "<660": 0, "660 to <700": 20, "code -9": 1, "code none": 2, None: 3},
    "home": {"Rent": 0, "own": 100, "(empty)": 200},
}
CARD = lg.Scorecard(POINTS, cutoff=120)
ROWS = pd.DataFrame(
    {
        "Home ": ["RENT", "own", "own", "own", None, "rent", "rent"],
        "fico": ["659.99", "660", "699.9", "700", "-9", "none", None],
    }
)
SCORES = [0, 120, 120, 130, 201, 2, 3]


def test_labels_prove_the_bins():
    assert CARD.score(ROWS).tolist() == SCORES
    assert CARD.approves(ROWS).tolist() == [False, True, True, True, True, False, False]


def test_every_source_gives_the_same_scores(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    ROWS.to_parquet(tmp_path / "rows.parquet")
    ROWS.to_excel(tmp_path / "rows.xlsx", index=False)
    for source in (pa.table(ROWS), *tmp_path.iterdir()):
        assert CARD.score(source).tolist() == SCORES


def test_a_file_keeps_rows_whose_first_attribute_is_empty(tmp_path):
    (tmp_path / "rows.csv").write_text("id,fico,home\n1,,own\n2,700,own\n3,,\n")
    assert CARD.score(tmp_path / "rows.csv").tolist() == [103, 130, 203]


def test_a_decimal_mark_is_proved_or_given(tmp_path):
    card = lg.Scorecard({"x": {"<2": 0, "2+": 1}}, cutoff=1)
    (tmp_path / "commas.csv").write_text("id,x\n1,1.200\n")
    (tmp_path / "semicolons.csv").write_text("id;x\n1;1.200\n")
    assert card.score(tmp_path / "commas.csv").tolist() == [0]
    with pytest.raises(lg.LpgameError, match="thousands or decimals"):
        card.score(tmp_path / "semicolons.csv")
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {}}, decimal=",")
    assert card.score(tmp_path / "semicolons.csv", scenario).tolist() == [1]


def test_the_table_makes_the_same_card():
    assert CARD.table().iloc[0].tolist() == ["fico", "700+", 30]
    assert lg.Scorecard(CARD.table(), CARD.cutoff).score(ROWS).tolist() == SCORES


def test_a_card_cannot_change():
    points = {"home": {"rent": 0, "own": 1}}
    card = pickle.loads(pickle.dumps(lg.Scorecard(points, 1)))
    kept = lg.Scorecard(points, 1)
    points["home"]["rent"] = 5
    assert kept.points == card.points == {"home": {"rent": 0, "own": 1}}
    with pytest.raises(TypeError, match="read-only"):
        card.points["home"]["rent"] = 5
    with pytest.raises(dataclasses.FrozenInstanceError):
        card.cutoff = 0


def test_rounding_does_not_decline_a_tie():
    points, row = {"a": {"x": 0.7}, "b": {"x": 0.1}}, pd.DataFrame({"a": ["x"], "b": ["x"]})
    assert lg.Scorecard(points, 0.8).approves(row).all()
    assert not lg.Scorecard(points, 0.8, tolerance=0).approves(row).any()


def test_minus_infinity_outweighs_infinity():
    card = lg.Scorecard({"a": {0: 1, 1: math.inf}, "b": {0: 1, 1: -math.inf}}, 5)
    rows = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    assert card.score(rows).tolist() == [2, math.inf, -math.inf, -math.inf]


BINS = lg.EquilibriumNB(lg.fixed()).fit(pd.DataFrame({"x": ["a", "b"]}), [0, 1]).card_.bins


def test_a_value_without_a_level_gets_its_own_points():
    card = lg.Scorecard({"x": [1, 2]}, 0, bins=BINS, unseen_points={"x": 7})
    assert card.score(pd.DataFrame({"x": ["a", "b", "c", None]})).tolist() == [1, 2, 7, 7]
    assert card.table()["level"].tolist() == ["a", "b", "(other)"]


@pytest.mark.parametrize(
    ("points", "cells", "words"),
    [
        ({"x": [0, 1]}, [1], "lacks the labels"),
        ({"x": {"<1": 0, "2+": 1}}, [1], "lacks the edges"),
        ({"x": {"<2": 0, "1+": 1}}, [1], "lacks the edges"),
        ({"x": {"1": 0, "1.0": 1, "2+": 1}}, [1], "twice"),
        ({"x": {"<1": 0, "1+": 1, "many": 2}}, [1], "lacks the edges"),
        ({"x": {"<1": 0, "1+": 1}}, [1, None], r"no points for '\(empty\)' of 'x', in data row 2"),
        ({"x": {"a": 0}}, ["a", "boat"], "no points for 'boat'"),
        ({"x": {"a": 0, "A": 1}}, ["a"], "twice"),
        ({"z": {"a": 0}}, ["a"], "no column 'z'"),
        ({}, ["a"], "no attributes"),
    ],
)
def test_a_card_says_what_it_lacks(points, cells, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard(points, 0).score(pd.DataFrame({"x": cells}))


@pytest.mark.parametrize(
    ("points", "keywords", "words"),
    [
        ([1, 2], {}, "The points are a list"),
        ({"x": 3}, {}, "points of 'x' are 3"),
        ({"x": [1, np.nan]}, {}, "points of 'x' is nan"),
        ({"x": {None: 1, "(empty)": 2}}, {}, "twice"),
        ({"x": [1, 2]}, {"unseen_points": {"x": 0}}, "no bins"),
        ({"z": [1, 2]}, {"bins": BINS}, "but bins for 'x'"),
        ({"x": [1, 2, 3]}, {"bins": BINS}, "3 points for these 2 levels"),
        ({"x": {"a": 1, "b": 2, "c": 3}}, {"bins": BINS}, "'c' of 'x', which its bins lack"),
    ],
)
def test_bad_points_are_refused(points, keywords, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard(points, 0, **keywords)


def test_reasons_rank_the_points_lost():
    reasons = CARD.reasons(ROWS.set_axis(list("abcdefg")), most=3)
    assert reasons.index.tolist() == list("abcdefg")
    assert reasons.loc["a"].tolist() == ["home", "fico", None]  # 200 and 30 are lost
    assert reasons.notna().any(axis=1).tolist() == (~CARD.approves(ROWS)).tolist()
    assert CARD.reasons(pd.DataFrame({"fico": [700], "home": ["rent"]})).iloc[0].tolist() == ["home", None, None, None]


def test_decide_gives_the_points_the_decision_and_the_reasons():
    rows = ROWS.set_axis(list("abcdefg"))
    decided = CARD.decide(rows)
    assert decided["points"].tolist() == CARD.score(rows).tolist()
    assert decided["decision"].tolist() == ["approve" if each else "decline" for each in CARD.approves(rows)]
    assert set(decided["decision"]) == {"approve", "decline"}
    pd.testing.assert_frame_equal(decided.drop(columns=["points", "decision", "checks"]), CARD.reasons(rows))
    assert decided["checks"].tolist() == [None] * len(rows)


def test_whole_points_are_integers():
    assert CARD.table()["points"].dtype == np.int64
    assert lg.Scorecard({"x": {"a": 0.5}}, 0).table()["points"].tolist() == [0.5]


@pytest.mark.parametrize(("closed", "levels"), [("left", [0, 1, 1, 2]), ("right", [0, 0, 1, 1])])
def test_a_bin_includes_the_edge_on_its_closed_side(closed, levels):
    bins = dataclasses.replace(bins_of_labels("x", ["<1", "1 to <2", "2+"]), closed=closed)
    column = bins.reading.read(Cells("x", pd.Series([0.5, 1, 1.5, 2])))
    assert bins.levels(column).tolist() == levels
    assert bins.totals(Tally.of(column)).tolist() == np.bincount(levels, minlength=3).tolist()


def test_a_category_may_be_spelt_like_the_empty_level(tmp_path):
    rows = pd.DataFrame({"x": ["(Empty)", "a", None]})
    bins = lg.EquilibriumNB(lg.fixed()).fit(rows, [0, 1, 1]).card_.bins
    lg.Scorecard({"x": [1, 2, 3]}, 0, bins=bins).write(tmp_path / "card.json")
    assert lg.Scorecard.read(tmp_path / "card.json").score(rows).tolist() == [1, 2, 3]


def test_a_special_code_is_no_day():
    bins = bins_of_labels("x", ["<1", "1+", "code 9999"])
    bins = dataclasses.replace(bins, reading=dataclasses.replace(bins.reading, kind="dates"))
    column = bins.reading.read(Cells("x", pd.Series(["1997-05-18", "9999"])))  # the first is day 9,999
    assert bins.levels(column).tolist() == [1, 2]
    assert bins.totals(Tally.of(column)).tolist() == [0, 1, 1]
