import itertools
import math

import joblib
import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.report.text import selection_text
from support import loans, random_game

GAME = lg.Game(
    [
        lg.Attribute("strong but free", [90, 10], [10, 90]),
        lg.Attribute("dear", [70, 20, 10], [20, 30, 50], cost=lg.per_level(90)),
        lg.Attribute("fixed", [65, 35], [35, 65], cost=lg.fixed()),
        lg.Attribute("weak", [55, 45], [45, 55], cost=lg.flat(20)),
    ],
    profit=100,
)


@pytest.fixture(scope="module")
def pairs():
    results = {names: lg.solve(GAME.subset(names)) for names in itertools.combinations(GAME.names, 2)}
    return {names: result.expected_cost_range[1] for names, result in results.items()}


@pytest.mark.parametrize(("search", "tried"), [("forward", 7), ("backward", 8), ("exhaustive", 6), ("ranking", 5)])
def test_every_search_finds_the_best_pair(search, tried, pairs):
    table = lg.select(GAME, size=2, search=search)
    assert (pairs[table["attributes"][0]], len(table)) == (pytest.approx(min(pairs.values())), tried)
    assert table["expected_cost"][0] == pytest.approx(min(pairs.values()), abs=1e-3)
    assert (table["worst_expected_cost"] >= table[["expected_cost", "initial_expected_cost"]].max(axis=1) - 1e-12).all()


def test_forced_attributes_and_prices():
    assert all("weak" in names for names in lg.select(GAME, size=2, keep=["weak"])["attributes"])
    assert lg.select(GAME, size=1)["attributes"][0] == ("dear",)
    assert lg.select(GAME, size=1, prices={"dear": 0.2})["attributes"][0] == ("fixed",)
    assert "strong but free" not in lg.select(GAME)["attributes"][0]


def test_selection_takes_the_worse_of_tied_equilibria():
    tied = lg.Game([lg.Attribute("x", [10, 90], [60, 40], cost=lg.flat(1))], 1, miss_cost=2, false_alarm_cost=1.5)
    assert lg.select(tied, size=1)["expected_cost"][0] == pytest.approx(0.75, abs=1e-6)
    assert lg.solve(tied).expected_cost == pytest.approx(0.475)


def test_a_search_that_is_too_large_is_refused():
    wide = lg.Game([lg.Attribute(f"a{index}", [1, 2], [2, 1]) for index in range(60)], 1)
    with pytest.raises(lg.LpgameError, match=r"5,461,512 subsets.*search='forward'"):
        lg.select(wide, size=5, search="exhaustive")


def test_any_number_of_workers_gives_the_same_table():
    from distributed import Client, LocalCluster

    steps = []
    alone = lg.select(GAME, size=2, progress=lambda *step: steps.append(step))
    pd.testing.assert_frame_equal(lg.select(GAME, size=2, n_jobs=2), alone)
    cluster = LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster), joblib.parallel_config("dask"):
        pd.testing.assert_frame_equal(lg.select(GAME, size=2, n_jobs=-1), alone)
    assert ("Subsets of 2", 3, 3) in steps


@pytest.fixture(scope="module")
def copied():
    """Four copies of one column look like strong evidence to the model; the bureau score is better."""
    random = np.random.default_rng(0)
    bad = random.random(4_000) < 0.5
    late = random.random(4_000) < np.where(bad, 0.7, 0.3)
    table = pd.DataFrame({f"late{copy}": late for copy in range(4)} | {"bureau": random.normal(-1.3 * bad), "y": bad})
    return table, {name: {"fixed": True} for name in table.columns[:-1]}


def test_rows_overrule_the_model_in_selection(copied):
    table, attributes = copied
    table = table.assign(other=(np.random.default_rng(1).normal(size=len(table)) - 0.6 * table["y"]))
    scenario = lg.Scenario(label="y", bad=True, profit=1, bins=4, attributes=attributes | {"other": {"fixed": True}})
    by_model = lg.select(lg.build_game(table, scenario), size=3, search="exhaustive")["attributes"][0]
    by_rows = lg.select(table, scenario, size=3, search="exhaustive").iloc[0]
    assert sum(name.startswith("late") for name in by_model) == 2
    assert {"bureau", "other"} < set(by_rows["attributes"])
    assert by_rows["basis"] == "held-out rows" and 0 < by_rows["error_sd"] < 0.03


def test_rows_overrule_the_model_in_planning(copied):
    table, attributes = copied
    checks = [
        {
            "name": "delinquencies",
            "price": 1,
            "attributes": {name: cost for name, cost in attributes.items() if name != "bureau"},
        },
        {"name": "bureau", "price": 1, "attributes": {"bureau": {"fixed": True}}},
    ]
    scenario = lg.Scenario(
        label="y", bad=True, profit=1, bins=4, attributes={name: {} for name in attributes}, checks=checks
    )
    assert lg.plan_verification(lg.build_game(table, scenario), checks, budget=1, effort=0.2).checks == (
        "delinquencies",
    )
    plan = lg.plan_verification(table, scenario, budget=1, folds=3, effort=0.2)
    assert (plan.checks, plan.basis) == (("bureau",), "held-out rows")


CHECKS = [
    lg.Check("audit", 7, {"strong but free": lg.fixed()}),
    lg.Check("call", 3, {"strong but free": lg.flat(40)}),
    lg.Check("visit", 2, {"dear": lg.fixed()}),
]


def test_plans_agree_with_enumeration():
    game = GAME.subset(["strong but free", "dear"])
    costs = {}
    for bought in itertools.chain.from_iterable(itertools.combinations(CHECKS[::-1], count) for count in range(4)):
        raised = {name: cost for check in bought for name, cost in check.attributes.items()}
        costs[sum(check.price for check in bought)] = lg.solve(game.with_costs(raised), effort=0.3).expected_cost
    for budget in (0, 4, 5, 20):
        plan = lg.plan_verification(game, CHECKS, budget, effort=0.3)
        assert plan.price <= budget
        assert plan.expected_cost == pytest.approx(
            min(cost for price, cost in costs.items() if price <= budget), abs=1e-6
        )
    assert plan.curve["budget"].is_monotonic_increasing and plan.curve["expected_cost"].is_monotonic_decreasing


def test_a_check_never_makes_a_move_cheaper():
    game = lg.Check("lax", 1, {"dear": lg.flat(100)}).applied(GAME, {})
    assert game.attribute("dear").move_costs[0].tolist() == [0, 100, 180]


def test_many_checks_are_searched_without_enumeration():
    checks = [lg.Check(f"c{price}", 1, {"dear": lg.per_level(price)}) for price in (*range(1, 12), 500)]
    plan = lg.plan_verification(GAME.subset(["dear"]).scaled(0.01), checks, budget=6)
    assert (plan.checks, plan.is_exhaustive) == (("c500",), False)


@pytest.mark.parametrize("seed", range(10))
def test_breakpoints_agree_with_a_dense_sweep(seed):
    game = random_game(seed, [4], kind=["per_level", "matrix", "flat"][seed % 3], pay="always")
    pieces = lg.cost_thresholds(game, "a0")
    assert set(pieces["kind"]) == {"exact"} and pieces["spend"].iloc[-1] == 0
    assert (np.diff(pieces["spend"]) < 0).all() and (np.diff(pieces["from_factor"]) > 0).all()
    starts = pieces["from_factor"].to_numpy()
    for factor in {*np.geomspace(0.01, 300, 15), *starts, *(starts * 0.99), *(starts * 1.01)}:
        piece = pieces.iloc[starts.searchsorted(factor, side="right") - 1]
        expected = piece["gain"] - (factor - piece["from_factor"]) * piece["spend"]
        assert lg.solve(game.scaled(factor)).gain == pytest.approx(expected, abs=1e-6)


def test_thresholds_in_money_by_hand():
    # Half the objects move at 10 each to lift the gain from 30 to 100: that stops paying at a price of 140.
    pieces = lg.cost_thresholds(lg.Game([lg.Attribute("home", [20, 80], [70, 30], cost=lg.flat(10))], 100), "home")
    assert pieces[["from_factor", "to_factor", "from_price", "gain", "error"]].to_numpy().ravel() == pytest.approx(
        [0, 14, 0, 100, 0.5, 14, math.inf, 140, 30, 0.25]
    )


def test_a_sweep_says_that_it_is_one():
    whole = lg.cost_thresholds(GAME.subset(["dear", "fixed"]), "dear", scope="game", factors=[0, 1, 10])
    flips = lg.cost_thresholds(
        lg.Game([lg.bernoulli("b", 0.1, 0.8, -1)], {"b": 3}, pay="on_pass"), "b", factors=[0, 1, 3]
    )
    for sweep in (whole, flips):
        assert set(sweep["kind"]) == {"sweep"} and (np.diff(sweep["gain"]) < 0).all()


def test_the_risk_of_each_shown_level():
    game = lg.Game([lg.Attribute("home", [20, 80], [70, 30], ["rent", "own"])], 1, bad_share=0.2, strategic_share=0.5)
    own = lg.risk(lg.evaluate(game, {"home": [[0.2, 0.5], [0, 0.3]]}), "home").loc["own"]
    assert (own["share"], own["bad"], own["faked"]) == pytest.approx((0.64 + 0.11, 0.11 / 0.75, 0.05 / 0.75))
    assert own["came_from"] == {"rent": 1}


def test_a_table_needs_its_scenario():
    with pytest.raises(lg.LpgameError, match="with its Scenario"):
        lg.select(loans()[0], size=2)


@pytest.mark.parametrize(
    ("cost", "bad_share", "cause"), [({"fixed": True}, 0.5, None), ({}, 0.5, "too cheap"), ({}, 0.001, "bad_share")]
)
def test_the_text_says_when_no_subset_is_worth_having(cost, bad_share, cause):
    table, scenario = loans()
    scenario = scenario.changed(bad_share=bad_share, attributes={"score": cost, "income": cost})
    text = " ".join(selection_text(lg.select(table, scenario, size=1, folds=2)).split())
    assert "saves nothing" not in text if cause is None else "saves nothing" in text and cause in text
