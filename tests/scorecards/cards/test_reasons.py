"""A reason names what the applicant could have had, and a card's JSON shows what the card does."""

import datetime
import json

import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.cards.content import with_bins
from lpgame.scorecards.cards.labels import bins_of_labels
from lpgame.tables.applicants import read_applicants

POINTS = {"arrears": {"<1": 30, "1+": 0, "code -9": 50, "(empty)": 45}, "income": {"<2000": 0, "2000+": 40}}
ROWS = pd.DataFrame({"arrears": [0, 1, None, -9], "income": 900})


def reasons(card, rows=ROWS):
    return [row.dropna().tolist() for _, row in card.reasons(rows).iterrows()]


def test_neither_an_empty_cell_nor_a_code_is_the_level_to_reach():
    assert reasons(lg.Scorecard(POINTS, 100)) == [["income"], ["income", "arrears"], ["income"], ["income"]]


def test_an_empty_cell_can_be_a_reason_and_a_new_category_is_not_the_level_to_reach():
    card = lg.Scorecard({"home": {"own": 10, "(empty)": 0}}, 100)
    bins = with_bins(card).bins
    card = lg.Scorecard(card.points, 100, bins=bins, unseen_points={"home": 20})
    assert reasons(card, pd.DataFrame({"home": ["own", None, "boat"]})) == [[], ["home"], []]


def test_an_attribute_without_an_ordinary_level_is_no_reason():
    assert reasons(lg.Scorecard({"x": {"(empty)": 1}}, 5), pd.DataFrame({"x": [None]})) == [[]]


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"reason_codes": {"income": "I"}}, [["I"], ["I", "arrears"]]),
        ({"reason_codes": {"arrears": {"1+": "late"}}}, [["income"], ["income", "late"]]),
        ({"baselines": {"arrears": 60}}, [["income", "arrears"], ["arrears", "income"]]),
        ({"baselines": {"arrears": ["1+"]}}, [["income"], ["income"]]),
        ({"reason_codes": dict.fromkeys(POINTS, "R"), "baselines": {"arrears": 0, "income": 20}}, [[], ["R"]]),
        ({"baselines": {"arrears": 10, "income": 0}, "reason_algorithm": "pointsAbove"}, [["arrears"], []]),
    ],
)
def test_codes_and_baselines_count_and_survive_files(keywords, expected, tmp_path):
    card = lg.Scorecard(POINTS, 100, **keywords)
    assert reasons(card)[:2] == expected and card != lg.Scorecard(POINTS, 100)
    for name in ("card.json", "card.pmml"):
        card.write(tmp_path / name)
        assert lg.Scorecard.read(tmp_path / name) == lg.Scorecard.read(tmp_path / name, cutoff=100) == card
    assert [card.decide(row) for row in ROWS.to_dict("records")] == card.decide(ROWS).to_dict("records")


def test_baselines_turn_with_the_points():
    risk = {"x": {"a": 0, "b": 10, "c": 20}}
    rows = pd.DataFrame({"x": ["a", "b", "c"]})
    for algorithm in (None, "pointsAbove"):
        card = lg.Scorecard(risk, -1, baselines={"x": 10}, reason_algorithm=algorithm, higher_is_riskier=True)
        assert reasons(card, rows) == [[], [], ["x"]]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"reason_codes": {"age": "A"}}, "reason_codes for 'age'"),
        ({"reason_codes": ["A"]}, "Give a mapping"),
        ({"reason_codes": {"income": 3}}, "Give a text"),
        ({"reason_codes": {"income": {"<1": "A"}}}, "other labels"),
        ({"baselines": {"income": float("nan")}}, "baseline of 'income'"),
        ({"reason_algorithm": "below"}, "Give 'pointsBelow'"),
        ({"reason_algorithm": "pointsAbove"}, "needs a number"),
    ],
)
def test_wrong_codes_and_baselines_are_refused(keywords, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.Scorecard(POINTS, 0, **keywords)


def test_a_card_without_codes_has_no_new_keys(tmp_path):
    lg.Scorecard(POINTS, 0).write(tmp_path / "card.json")
    written = json.loads((tmp_path / "card.json").read_text())
    assert list(written) == ["format", "version", "cutoff", "tolerance", "attributes", "checks"]
    assert list(written["attributes"][0]) == ["name", "points", "unseen_points", "bins"]


@pytest.fixture(scope="module")
def fitted_json(tmp_path_factory):
    table = pd.DataFrame({"x": [1500, 2500, -9], "day": ["2020-01-01", "2022-01-01", "2022-01-01"], "n": [0, 1, 2]})
    table = pd.concat([table.assign(y=[1, 0, 0])] * 30)
    attributes = {"x": {"edges": [2000], "special": [-9]}, "day": {"edges": [datetime.date(2021, 1, 1)]}, "n": {}}
    scenario = lg.Scenario(
        label="y", bad=1, profit=9, attributes={name: {"fixed": True, **own} for name, own in attributes.items()}
    )
    bins = {name: each.without_prices for name, each in read_applicants(table, scenario).binnings.items()}
    path = tmp_path_factory.mktemp("card") / "card.json"
    lg.Scorecard({name: range(len(each.labels)) for name, each in bins.items()}, 1, bins=bins).write(path)
    return path.read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"<2000"', '"<1500"'),
        ('"2000+"', '"2600+"'),
        ('"<2000"', '"<=2000"'),
        ('"<2000"', '"under 2600"'),
        ('"<2000"', '"2000"'),
        ("2000.0", "2600.0"),
        ("2021-01-01", "2021-06-01"),
        ("2021-01-01", "2021-13-01"),
        ("code -9", "code -8"),
    ],
)
def test_labels_and_edges_that_disagree_are_refused(old, new, fitted_json, tmp_path):
    (tmp_path / "card.json").write_text(fitted_json.replace(old, new))
    with pytest.raises(lg.LpgameError, match="was edited"):
        lg.Scorecard.read(tmp_path / "card.json")


def test_labels_and_edges_that_are_edited_together_move_the_edge(fitted_json, tmp_path):
    (tmp_path / "card.json").write_text(fitted_json.replace("2000", "2600"))
    rows = pd.DataFrame({"x": [2500, 2600], "day": "2020-01-01", "n": 0})
    assert lg.Scorecard.read(tmp_path / "card.json").score(rows).tolist() == [0, 1]


@pytest.mark.parametrize("has_bins", [False, True])
def test_reason_codes_survive_a_points_table(has_bins, tmp_path):
    points = {"fico": {"<660": 0, "660+": 20}, "home": {"rent": 0, "own": 10}}
    bins = {name: bins_of_labels(name, list(own)) for name, own in points.items()} if has_bins else None
    card = lg.Scorecard(points, 25, bins=bins, reason_codes={"fico": "RC1"}, baselines={"home": 50.0})
    card.write(tmp_path / "card.csv")
    decision = lg.Scorecard.read(tmp_path / "card.csv").decide({"fico": 600, "home": "own"})
    assert (decision["reason_1"], decision["reason_2"]) == ("home", "RC1")
