"""Selections and plans give no credit for noise, nor for attributes on which the adversary gives up objects."""

import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables.noise import find_noise
from support import loans, selection_text

SEARCHES = ["forward", "backward", "exhaustive", "ranking"]
FIXED = {"fixed": True}
STRONG = lg.Attribute("strong", [40, 30, 20, 10], [10, 20, 30, 40], cost=lg.fixed())
WEAK = lg.Attribute("weak", [52, 48], [48, 52], cost=lg.fixed())


def noise(cost=None, bad=(40, 30, 20, 10)):
    return lg.Attribute("noise", [40, 30, 20, 10], bad, cost=cost)


def game_of(*attributes, bad_share=0.7):
    return lg.Game(attributes, 100, bad_share)


def table_of(shifts, rows=2_000, seed=0, bad_share=0.5):
    random = np.random.default_rng(seed)
    bad = np.arange(rows) < bad_share * rows
    return pd.DataFrame({name: random.normal(size=rows) - shift * bad for name, shift in shifts.items()} | {"y": bad})


def scenario_of(attributes, **keys):
    return lg.Scenario(
        **{"label": "y", "bad": True, "profit": 100, "bins": 4, "bad_share": 0.7} | keys, attributes=attributes
    )


def best(*arguments, **settings):
    return lg.select(*arguments, **settings)["attributes"][0]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("by", ["expected_cost", "error"])
@pytest.mark.parametrize("cost", [lg.free(), lg.flat(1), lg.fixed()], ids=str)
def test_noise_in_a_game_comes_last(search, by, cost):
    game = game_of(noise(cost), STRONG, WEAK.with_cost(lg.free()))
    assert best(game, size=2, search=search, by=by) == ("strong", "weak")
    assert best(game, search=search, by=by) == ("strong",)


def test_noise_can_be_forced_in_and_its_figures_stay_true():
    game = game_of(noise(), STRONG, WEAK)
    row = lg.select(game, size=2, keep="noise").iloc[0]
    alone = lg.evaluate(game.subset(["strong"])).expected_cost
    assert row["attributes"] == ("noise", "strong")
    assert row["expected_cost"] == pytest.approx(lg.solve(game.subset(row["attributes"])).expected_cost, abs=2e-3)
    assert row["expected_cost"] < 0.97 * alone and row["score"] == pytest.approx(alone)


@pytest.mark.parametrize("search", SEARCHES)
def test_kept_noise_takes_no_other_attributes_place(search):
    assert best(game_of(noise(), STRONG, WEAK.with_cost(lg.free())), keep="noise", search=search) == ("noise", "strong")


def test_noise_within_a_family_is_found():
    attributes = [lg.bernoulli("noise", 0.3, 0.3, -1), lg.bernoulli("real", 0.3, 0.4, -1)]
    game = lg.Game(attributes, {"noise": 3, "real": 3}, 0.7, pay="on_pass")
    assert best(game) == ("real",)


@pytest.mark.parametrize("cost", [lg.free(), lg.flat(1), lg.per_level(0, math.inf)], ids=str)
def test_a_chance_pattern_in_a_game_earns_nothing_as_bait(cost):
    game = game_of(noise(cost, bad=[39.8, 30.1, 20, 10.1]), STRONG)
    rows = lg.select(game, search="exhaustive").set_index("attributes")
    with_bait, without = rows.loc[[("noise", "strong"), ("strong",)]].to_dict("records")
    assert with_bait["expected_cost"] < without["expected_cost"] - 0.005
    assert rows.index[0] == ("strong",)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("cost", "weak"), [({}, FIXED), ({"per_level": 1}, {}), (FIXED, {"per_level": 1})])
def test_noise_in_a_table_comes_last(search, cost, weak):
    table = table_of({"noise": 0, "strong": 1.5, "weak": 0.15})
    scenario = scenario_of({"noise": cost, "strong": FIXED, "weak": weak})
    assert best(table, scenario, size=2, search=search, folds=2) == ("strong", "weak")
    assert "noise" not in best(table, scenario, search=search, folds=2)


def test_the_selector_leaves_noise_out():
    table = table_of({"noise": 0, "strong": 1, "weak": 0.3})
    selector = lg.EquilibriumSelector(2, {"strong": lg.fixed()}, bad_share=0.7, bins=4, folds=2)
    assert selector.fit(table.drop(columns="y"), table["y"].astype(int)).get_support().tolist() == [False, True, True]


@pytest.mark.parametrize(("rows", "bad_share", "bins"), [(2_000, 0.5, 5), (3_000, 0.02, 10), (400, 0.5, 100)])
def test_one_real_column_is_found_among_many(rows, bad_share, bins):
    shifts = {f"noise{index}": 0 for index in range(100)} | {"real": 0.8}
    table = table_of(shifts, rows, bad_share=bad_share)
    game = lg.build_game(table, scenario_of(dict.fromkeys(shifts, FIXED), bins=bins))
    assert set(shifts) - set(find_noise(game)) == {"real"}


def test_a_column_without_a_trend_is_no_noise():
    table = table_of({"spread": 0})
    table["spread"] *= np.where(table["y"], 1.5, 1)
    assert not find_noise(lg.build_game(table, scenario_of({"spread": {}})))


def test_a_tiny_table_keeps_its_real_column():
    table = pd.DataFrame({"noise": [0, 1] * 6, "real": [0] * 6 + [1] * 6, "y": [False] * 6 + [True] * 6})
    scenario = scenario_of({"noise": FIXED, "real": FIXED}, bad_share=0.5)
    assert lg.select(table, scenario).attrs["noise"] == ["noise"]
    assert best(table[4:8], scenario) == ("real",)  # too few rows for proof, but it is the likelier one


def test_select_keeps_a_real_column_of_a_small_table():
    """Beside pure noise stands a column whose two halves are 43% and 57% bad, on 500 rows: p is 0.002."""
    cells = pd.DataFrame({"usage": ["low", "low", "high", "high"], "y": [False, True] * 2})
    table = cells.loc[cells.index.repeat([142, 108, 108, 142])].assign(coin=["heads", "tails"] * 250)
    scenario = scenario_of({"usage": FIXED, "coin": FIXED}, bad_share=0.5, miss_cost=100, false_alarm_cost=100)
    subsets = lg.select(table, scenario, size=1)
    assert subsets.attrs["noise"] == ["coin"] and subsets["score"][0] < 47


def test_empty_cells_hide_no_trend():
    table, scenario = loans(600)
    assert not find_noise(lg.build_game(table, scenario.changed(bins=3)))


def test_a_column_that_is_empty_for_a_whole_class_is_no_noise():
    table = table_of({"x": 0}, rows=200)
    table["x"] = table["x"].mask(table["y"])
    assert not find_noise(lg.build_game(table, scenario_of({"x": FIXED})))


def test_a_table_of_noise_alone_says_so():
    subsets = lg.select(table_of({"a": 0, "b": 0}), scenario_of({"a": FIXED, "b": {}}), folds=2)
    assert subsets["size"][0] == 1 and "nothing but noise" in " ".join(selection_text(subsets).split())


def test_a_check_is_not_shunned_for_the_sake_of_bait():
    game = game_of(STRONG, lg.Attribute("income", [40, 30, 20, 10], [30, 30, 20, 20]))
    plan = lg.plan_verification(game, [lg.Check("payslip", 0.001, {"income": lg.fixed()})], effort=0.3)
    unchecked = plan.curve.iloc[0]
    assert plan.checks == ("payslip",)
    assert unchecked["expected_cost"] < plan.expected_cost == pytest.approx(lg.evaluate(game).expected_cost)
    assert unchecked["score"] == pytest.approx(lg.evaluate(game.subset(["strong"])).expected_cost)


@pytest.mark.parametrize("cost", [{}, {"per_level": 2}, FIXED])
def test_noise_changes_the_value_of_no_check(cost):
    table = table_of({"x": 1, "z": 0.7, "noise": 0})
    attributes = {"x": FIXED, "z": {"per_level": 10}}
    checks = [{"name": name, "price": 0.001, "attributes": {name: FIXED}} for name in ("z", "noise")]
    scenarios = scenario_of(attributes, checks=checks[:1]), scenario_of(attributes | {"noise": cost}, checks=checks)
    assert [lg.plan_verification(table, each, folds=2, effort=0.2).checks for each in scenarios] == [("z",)] * 2
    # A further column deals the rows otherwise, so it is the games' scores that are equal.
    plain, noisy = (lg.plan_verification(lg.build_game(table, each), each, effort=0.2) for each in scenarios)
    assert noisy.curve["score"].tolist() == pytest.approx(plain.curve["score"].tolist())


def test_bait_earns_nothing_where_the_other_attributes_are_faked_too():
    income = lg.Attribute("income", [70, 30], [30, 70], cost=lg.flat(10))
    rows = lg.select(game_of(noise(bad=[39, 31, 20, 10]), STRONG, income), search="backward").set_index("attributes")
    with_bait, without = rows.loc[[("noise", "strong", "income"), ("strong", "income")]].to_dict("records")
    assert max(with_bait["expected_cost"], with_bait["initial_expected_cost"]) < without["expected_cost"] - 0.005
    assert with_bait["score"] == without["score"]


def test_the_stress_test_selects_as_select_does():
    table = table_of({"x": 1, "z": 0.7, "free": 0.5, "cheap": 0, "fixed": 0})
    scenario = scenario_of({"x": FIXED, "z": {"per_level": 80}, "free": {}, "cheap": {"flat": 1}, "fixed": FIXED})
    stress = lg.audit(table, scenario, folds=0, cost_factors=[1]).stress
    assert stress.runs["selected"][0] == best(table, scenario, folds=0) == ("x", "z")


@pytest.mark.parametrize("seed", range(5))
def test_a_game_built_from_a_table_knows_its_chance_patterns(seed):
    table = table_of({"strong": 1, "free": 0.5, "noise": 0}, seed=seed)
    game = lg.build_game(table, scenario_of({"strong": FIXED, "free": {}, "noise": FIXED}))
    assert best(game.scaled(2), size=2) == ("strong", "free")
