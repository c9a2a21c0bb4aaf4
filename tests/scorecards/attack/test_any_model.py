"""The attack on a function of raw rows: what it gets, and what it must return."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.tree import DecisionTreeClassifier

import lpgame as lg
from lpgame.scorecards.attack.functions import cheapest, ways
from lpgame.scorecards.attack.functions.rule import FunctionRule
from lpgame.scorecards.attack.moves import Moves
from lpgame.tables.applicants import read_applicants
from support import attack_on_test_rows

RANDOM = np.random.default_rng(0)
NAMES = ["a", "b", "c", "d"]
TABLE = pd.DataFrame(RANDOM.normal(size=(240, 4)).round(2), columns=NAMES)
TABLE["y"] = (TABLE["a"] * TABLE["b"] + TABLE["c"] - TABLE["d"] + RANDOM.normal(size=240) > 0).astype(int)
TABLE["amount"] = RANDOM.integers(1, 4, 240)
COSTS = {"a": {"per_level": 30}, "b": {"flat": 45}, "c": {"per_level": {"up": 0, "down": 70}}, "d": {"per_level": 55}}
SCENARIO = lg.Scenario(label="y", bad=1, profit=100, bins=5, attributes=COSTS)
TREE = DecisionTreeClassifier(min_samples_leaf=8, random_state=0).fit(TABLE[NAMES].to_numpy(), TABLE["y"])


def tree(rows):
    return TREE.predict_proba(rows[NAMES].to_numpy())[:, 1]


def test_without_enumeration_the_answer_is_at_least_and_in_any_order(monkeypatch):
    thorough = lg.frozen_attack(TABLE, SCENARIO, tree, threshold=0.05)
    monkeypatch.setattr(cheapest, "_OWN_COMBINATIONS", 0)
    monkeypatch.setattr(cheapest, "_SHARED_COMBINATIONS", 0)
    result = lg.frozen_attack(TABLE, SCENARIO, tree, threshold=0.05)
    least, greatest = result.miss_rate_bracket
    assert not result.is_exact and 0.98 * thorough.miss_rate <= least <= thorough.miss_rate <= greatest
    assert (tree(result.rows["value"]) <= 0.05).all()
    assert lg.frozen_attack(TABLE[::-1], SCENARIO, tree, threshold=0.05).costs[::-1].tolist() == result.costs.tolist()


@pytest.mark.parametrize("thorough_cells", [0, 2_000])
def test_who_gets_through_is_the_same_without_the_responses(monkeypatch, thorough_cells):
    monkeypatch.setattr(ways, "_THOROUGH_CELLS", thorough_cells)
    applicants = read_applicants(TABLE, SCENARIO, every_column=True)
    moves, rules = Moves(applicants, applicants).bad, [FunctionRule(tree, 0.05, applicants) for _ in range(2)]
    through = rules[0].decide(moves.applicants) | rules[0].respond(moves).moves
    assert 0 < through.mean() < 1 and rules[1].gets_through(moves).tolist() == through.tolist()


POINTS = {"a": [0, 1, 2, 3, 4], "b": [5, 0, 2, 0, 1], "c": [8, 6, 4, 2, 0], "d": [0, 3, 5, 6, 7]}
EDGES = [-1, -0.3, 0.3, 1]


def points_as_chance(rows):
    return 1 - sum(np.take(POINTS[name], np.digitize(rows[name], EDGES)) for name in NAMES) / 32


@pytest.mark.parametrize(
    "settings",
    [
        {"strategic_share": 0.4, "weight": "amount"},
        {"pay": "on_pass"},
        {"profit": {name: [5, 10, 20, 50, 90] for name in NAMES}},
        {"profit": {"column": "amount", "times": 40}, "miss_cost": {"column": "amount"}},
        {"good_strategic_share": 0.5, "good_profit": 80},
    ],
)
def test_a_card_given_as_a_function_is_attacked_as_the_card(settings):
    attributes = {name: {**cost, "edges": EDGES} for name, cost in COSTS.items()}
    scenario = SCENARIO.changed(attributes=attributes, **settings)
    card = lg.frozen_attack(TABLE, scenario, lg.Scorecard(POINTS, cutoff=16), cost_factor=1.5)
    function = lg.frozen_attack(TABLE, scenario, points_as_chance, threshold=0.5, cost_factor=1.5)
    for name in ("expected_cost", "expected_cost_today", "miss_rate", "false_alarm_rate", "good_spend", "costs"):
        assert getattr(function, name) == pytest.approx(getattr(card, name)), name
    assert function.rows.index.equals(card.rows.index)


HOMES = pd.DataFrame(
    {
        "note": pd.array([1, None, 3, 4, 5], dtype="Int64"),
        "y": [1, 1, 0, 0, 0],
        "Home": pd.Categorical(["rent", "rent", "own", "own", "rent"], ["rent", "boat", "own"]),
        "income": [10.5, np.nan, 70, 90, 80],
    }
).set_axis(list("vwxyz"))
BY_HOME = lg.Scenario(
    label="y", bad=1, profit=100, attributes={"income": {"flat": 20, "edges": [50, 500]}, "home": {"flat": 30}}
)


def rich_owners(rows):
    return np.where((rows["Home"] == "own") & (rows["income"] > 50), 0.1, 0.9)


def test_the_function_gets_the_users_own_rows_and_cannot_harm_them():
    table, seen = HOMES.copy(), []

    def careless(rows):
        seen.append(rows.copy())
        chances = rich_owners(rows)
        rows.loc[:, "income"] = -1.0
        del rows["note"]
        return chances

    result = lg.frozen_attack(table, BY_HOME, careless)
    pd.testing.assert_frame_equal(table, HOMES)
    pd.testing.assert_frame_equal(seen[0], HOMES.drop(columns="y").reset_index(drop=True))
    assert all(rows.dtypes.equals(seen[0].dtypes) for rows in seen)
    assert pd.concat(seen)["income"].min() > 0
    assert result.rows["value"].loc["v"].tolist() == [50.1, "own"]
    assert result.costs.tolist() == [50, 50] and result.rows.index.tolist() == ["v", "w"]
    assert result.columns["share_of_attack"].tolist() == [0.5, 0.5]


@pytest.mark.parametrize("form", ["csv", "parquet", "xlsx", "arrow"])
def test_numbers_arrive_as_numbers(tmp_path, form):
    source = tmp_path / f"homes.{form}"
    if form == "csv":
        HOMES.to_csv(source, index=False, sep=";", decimal=",")
    elif form == "arrow":
        source = pa.Table.from_pandas(HOMES, preserve_index=False)
    else:
        (HOMES.to_parquet if form == "parquet" else HOMES.to_excel)(source, index=False)

    def checked(rows):
        assert list(rows) == ["note", "Home", "income"] and rows["note"].dropna().between(1, 5).all()
        return rich_owners(rows)

    assert lg.frozen_attack(source, BY_HOME, checked).costs.tolist() == [50, 50]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_file_that_is_split_by_date_gives_numbers(tmp_path, form):
    table = pd.concat([HOMES.assign(day="2010-05-01"), HOMES.assign(day="2011-05-01")])
    (table.to_csv if form == "csv" else table.to_parquet)(tmp_path / f"t.{form}", index=False)
    audit = lg.audit(tmp_path / f"t.{form}", BY_HOME, score=rich_owners, date_column="day", split_at="2011-01-01")
    assert audit.frozen.costs.tolist() == [50, 50]
    assert audit.individuals.current.by_cost_factor == pytest.approx({0.5: 0.6, 1: 0.6, 2: 0.2})


def test_special_codes_in_a_file_keep_their_value(tmp_path):
    (tmp_path / "t.csv").write_text("y,x\n1,-9\n1,unasked\n0,4\n")
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {"fixed": True, "special": [-9, "unasked"]}})
    result = lg.frozen_attack(tmp_path / "t.csv", scenario, lambda rows: rows["x"].map({-9: 0, "unasked": 1, 4: 0}))
    assert result.costs.tolist() == [0, np.inf]


def test_later_rows_show_the_training_tables_values():
    later = pd.DataFrame({"y": [1, 0], "Home": pd.Categorical(["tent", "tent"]), "income": [5, 60]}, index=[7, 8])
    result = attack_on_test_rows(HOMES, later, BY_HOME, rich_owners, cost_factor=0.5)
    assert (result.costs.tolist(), result.rows.index.tolist(), result.false_alarm_rate) == ([25], [7], 1)


@pytest.mark.parametrize(("chance", "miss_rate"), [(0.2, 1), (0.21, 0)])
def test_the_cut_off_follows_from_the_stakes(chance, miss_rate):
    scenario = BY_HOME.changed(miss_cost=4, false_alarm_cost=1)
    assert lg.frozen_attack(HOMES, scenario, lambda rows: np.full(len(rows), chance)).miss_rate == miss_rate


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda rows: rows["income"] / 100, "NaN for 1 of 5 rows"),
        (lambda rows: [0.5], "wrong length: 1 values for 5 rows"),
        (lambda rows: None, "wrong length: a NoneType"),
        (lambda rows: np.zeros((len(rows), 2)), "2 columns"),
        (lambda rows: np.full((len(rows), 1), 620), "620, which is not between 0 and 1"),
        (lambda rows: rows["Home"], "no numbers"),
        (lambda rows: rows["y"], "raised KeyError"),
    ],
)
def test_a_wrong_answer_is_refused(function, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.frozen_attack(HOMES, BY_HOME, function)


def test_a_tree_without_feature_names_is_refused_with_the_way_to_give_it():
    with pytest.raises(lg.LpgameError, match=r"lambda rows: model\.predict_proba"):
        lg.frozen_attack(TABLE, SCENARIO, TREE)


def test_a_function_that_gives_the_chance_of_being_good_is_refused():
    table = pd.DataFrame({"x": np.arange(200), "y": np.arange(200) < 80})
    scenario = lg.Scenario(label="y", bad=True, profit=1, attributes={"x": {"fixed": True}})
    assert lg.frozen_attack(table, scenario, lambda rows: 1 - rows["x"] / 200).miss_rate == 0
    with pytest.raises(lg.LpgameError, match=r"ranks backwards.*AUC 0\.00"):
        lg.frozen_attack(table, scenario, lambda rows: rows["x"] / 200)
