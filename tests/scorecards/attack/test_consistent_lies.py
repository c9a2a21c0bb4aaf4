"""Lies keep to steps, limits, groups and ratios. The attack is held against enumeration over raw values."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.attack import moves
from lpgame.tables.amounts import written_step

PROFIT = 1000
POLICIES, VEHICLES = ["full", "theft", "third"], ["sedan", "sport", "van"]
INCOME_EDGES = [5, 9]
GROUPS = [[], [["policy", "vehicle"]], [["income", "policy"]], [["dti", "vehicle"], ["years", "policy"]]]
COLUMNS = ["income", "dti", "years", "policy", "vehicle"]


def stakes(attributes, **others):
    return lg.Scenario(attributes=attributes, **{"label": "y", "bad": 1, "profit": PROFIT, "miss_cost": 2} | others)


def made_up(seed, rows=40):
    """A table whose columns go together, a scenario with any of the keys, and a card that cuts the levels anew."""
    random = np.random.default_rng(seed)
    is_bad, policy = np.arange(rows) % 2, random.integers(3, size=rows)
    table = pd.DataFrame(
        {
            "income": (random.integers(2, 9, rows) + 2 * policy).astype(float),
            "dti": random.integers(10, 40, rows) + 10.0 * is_bad,
            "years": random.integers(0, 3, rows) + policy,
            "policy": np.take(POLICIES, policy),
            "vehicle": np.take(VEHICLES, (policy + (random.random(rows) < 0.2)) % 3),
            "y": is_bad,
        }
    )
    table.loc[[1, 3], "income"] = [0, np.nan]
    attributes = {
        "income": {
            "per_unit": random.uniform(40, 300),
            "edges": INCOME_EDGES,
            "min": 1,
            "max": int(random.integers(9, 16)),
        },
        "dti": {"follows": {"income": -1}, "edges": [30]},
        "years": {"per_unit": random.uniform(100, 500), "edges": [2], "max": 5},
        "policy": {"flat": random.uniform(0, 700)},
        "vehicle": {"flat": random.choice([0, random.uniform(0, 500)])},
    }
    attributes["income"]["missing"] = {"enter": math.inf, "leave": 400}
    levels = {
        "income": ["<4", "4 to <11", "11+", "(empty)"],
        "dti": ["<20", "20 to <32", "32+"],
        "years": ["<1", "1 to <4", "4 to <6", "6+"],
        "policy": POLICIES,
        "vehicle": VEHICLES,
    }
    points = {
        name: dict(zip(own, random.integers(0, 9, len(own)).tolist(), strict=True)) for name, own in levels.items()
    }
    points["dti"] = {"<20": 30, "20 to <32": 15, "32+": 0}
    card = lg.Scorecard(points, cutoff=0)
    card = lg.Scorecard(points, cutoff=int(np.quantile(card.score(table), 0.85)))
    return table, stakes(attributes, together=GROUPS[seed % 4]), card


def on_levels(rows):
    """The scenario's levels."""
    income = np.where(rows["income"].isna(), -1, np.searchsorted(INCOME_EDGES, rows["income"], side="right"))
    return rows.assign(income=income, dti=rows["dti"] >= 30, years=rows["years"] >= 2)


def has_known_combination(rows, table, columns):
    return pd.MultiIndex.from_frame(on_levels(rows)[columns]).isin(pd.MultiIndex.from_frame(on_levels(table)[columns]))


def least_costs_by_enumeration(table, scenario, card, least_income_price=0):
    specs, least = scenario.attributes, []
    for own in table[table["y"] == 1].itertuples():
        incomes = [own.income, *range(1, int(specs["income"].max) + 1)]
        shown = pd.DataFrame(
            itertools.product(incomes, range(6), POLICIES, VEHICLES), columns=["income", "years", "policy", "vehicle"]
        )
        shown["dti"] = (own.dti * own.income / shown["income"]).round(9) if own.income > 0 else own.dti
        is_lie = (shown[COLUMNS] != [getattr(own, name) for name in COLUMNS]) & shown[COLUMNS].notna()
        for_income = specs["income"].per_unit.up * (shown["income"] - own.income).abs()
        costs = np.maximum(for_income.fillna(400), least_income_price) * is_lie["income"]
        costs += specs["years"].per_unit.up * (shown["years"] - own.years).abs()
        costs += specs["policy"].flat * is_lie["policy"] + specs["vehicle"].flat * is_lie["vehicle"]
        is_allowed = card.score(shown) >= card.cutoff
        for columns in scenario.together:
            is_allowed &= has_known_combination(shown, table, columns) | ~is_lie[columns].any(axis=1)
        least.append(min(costs[is_allowed], default=math.inf))
    return np.array(least)


def assert_consistent(attack, table, scenario, card):
    """Each liar's values pass, follow each other, and have a combination that some row has."""
    shown, own = attack.rows["value"].astype({"income": float, "dti": float}), table.loc[attack.rows.index]
    assert (card.score(shown) >= card.cutoff).all()
    has_ratio = own["income"] > 0
    np.testing.assert_allclose((shown["dti"] * shown["income"])[has_ratio], (own["dti"] * own["income"])[has_ratio])
    np.testing.assert_array_equal(shown["dti"][~has_ratio], own["dti"][~has_ratio])
    assert all(has_known_combination(shown, table, columns).all() for columns in scenario.together)


@pytest.mark.parametrize("seed", range(16))
def test_the_attack_on_a_card_equals_enumeration(seed):
    table, scenario, card = made_up(seed)
    attack, least = lg.frozen_attack(table, scenario, card), least_costs_by_enumeration(table, scenario, card)
    np.testing.assert_allclose(attack.costs, least)
    assert attack.is_exact and attack.miss_rate == pytest.approx((least < PROFIT).mean())
    np.testing.assert_allclose(attack.rows["paid"].sum(axis=1), least[attack.rows.index // 2])
    assert_consistent(attack, table, scenario, card)


@pytest.mark.parametrize("seed", range(4))
def test_the_attack_on_a_function_equals_enumeration(seed):
    table, scenario, card = made_up(seed)
    attack = lg.frozen_attack(table, scenario, lambda rows: (card.score(rows) < card.cutoff) * 1.0, threshold=0.5)
    least = least_costs_by_enumeration(table, scenario, card)
    np.testing.assert_allclose(np.minimum(attack.costs, PROFIT), np.minimum(least, PROFIT))
    assert_consistent(attack, table, scenario, card)


@pytest.mark.parametrize("seed", range(8))
def test_a_check_holds_a_column_and_what_follows_it(seed):
    table, scenario, card = made_up(seed)
    price = [math.inf, 650][seed // 4]
    checked = scenario.changed(checks=[{"name": "payslip", "price": 0, "attributes": {"income": {"flat": price}}}])
    verified = {"payslip": next(group for group in checked.groups if "income" in group)}
    with_check = lg.Scorecard(card.points, card.cutoff, checks=verified, check_prices={"payslip": 0})
    least = least_costs_by_enumeration(table, scenario, card, least_income_price=min(price, 10 * PROFIT))
    assert lg.frozen_attack(table, checked, with_check).miss_rate == pytest.approx((least < PROFIT).mean())


def test_a_card_that_spares_a_follower_its_check_is_refused():
    table, scenario, card = made_up(0)
    checked = scenario.changed(checks=[{"name": "payslip", "price": 0, "attributes": {"income": {"fixed": True}}}])
    spared = lg.Scorecard(card.points, card.cutoff, checks={"payslip": ["income"]}, check_prices={"payslip": 0})
    with pytest.raises(lg.LpgameError, match="'payslip' is not run for 'dti'"):
        lg.frozen_attack(table, checked, spared)


def test_rows_in_blocks_do_what_they_do_together(monkeypatch):
    table, scenario, card = made_up(3)
    together = lg.frozen_attack(table, scenario, card)
    monkeypatch.setattr(moves, "_CELLS_AT_ONCE", 300)
    np.testing.assert_allclose(lg.frozen_attack(table, scenario, card).costs, together.costs)


@pytest.mark.parametrize("pay", ["always", "on_pass"])
@pytest.mark.parametrize("seed", range(3))
def test_a_group_with_every_combination_changes_no_figure(seed, pay):
    table, scenario, card = made_up(4 * seed, rows=300)
    table["vehicle"] = np.random.default_rng(seed).choice(VEHICLES, len(table))
    apart = scenario.changed(pay=pay)
    grouped = apart.changed(together=[["years", "vehicle"]])
    one, other = (lg.frozen_attack(table, each, card) for each in (apart, grouped))
    np.testing.assert_allclose(one.costs, other.costs)
    assert one.miss_rate == other.miss_rate


def test_with_two_drivers_that_can_move_the_attack_says_that_it_is_not_exact():
    table = pd.DataFrame({"debt": [20.0, 60.0] * 20, "income": [90.0, 60.0] * 20, "y": [0, 1] * 20})
    table["dti"] = table["debt"] / table["income"] * 100
    card = lg.Scorecard({"dti": {"<=50": 10, ">50": 0}}, cutoff=10)
    attributes = {"debt": {"per_unit": 10}, "income": {"per_unit": 10}, "dti": {"follows": {"debt": 1, "income": -1}}}
    both = lg.frozen_attack(table, stakes(attributes), card)
    assert not both.is_exact and both.costs.tolist() == [300] * 20 and both.cost_gap <= PROFIT
    one = lg.frozen_attack(table, stakes(attributes | {"debt": {"fixed": True}}), card)
    assert one.is_exact and one.costs.tolist() == [600] * 20


@pytest.mark.parametrize(
    ("numbers", "step"),
    [
        ([0, 1, 7], 1),
        ([0, 1, 0.4321, 0.4321], 1),
        ([0, 0.001], 0.001),
        (np.arange(20) * 0.001, 0.001),
        ([1.5, 2.25, 3.75, 4], 0.01),
        ([1.5, 2.7, 2.123456789, 3.1], 0.1),
        ([1e15, 3e15], 1),
        (np.random.default_rng(0).random(9), None),
    ],
)
def test_the_default_step_is_the_last_decimal_place(numbers, step):
    assert written_step(np.array([*numbers, np.nan], dtype=float)) == step


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize(
    ("values", "passes_from", "keys", "passing"),
    [
        ([0.2, 0.9], 1.5, {}, 0),  # a share stays one
        ([0.2, 0.9], 1.5, {"max": math.inf}, 1),
        ([-7, -2], 1, {}, 0),  # a column keeps its sign
        ([3, 30], 50, {"max": 45}, 0),
        ([3, 30], 45, {"max": 45}, 1),
        ([3, 60], 50, {"max": 45}, 0),  # though some rows have more
    ],
)
def test_cards_and_functions_have_the_same_limits(values, passes_from, keys, passing, as_function):
    table = pd.DataFrame({"x": values * 10, "y": [1, 0] * 10})
    card = lg.Scorecard({"x": {f"<{passes_from}": 0, f"{passes_from}+": 1}}, cutoff=1)
    score = (lambda rows: (rows["x"] < passes_from) * 1.0) if as_function else card
    assert lg.frozen_attack(table, stakes({"x": {"per_unit": 10} | keys}), score).miss_rate == passing


@pytest.mark.parametrize("cost", [{"fixed": True}, {"per_level": 5000}])
def test_a_price_to_leave_an_empty_cell_is_no_way_round_a_check(cost):
    table = pd.DataFrame(
        {"dti": [20.0, 25.0] * 45 + [np.nan] * 10 + [20.0] * 5 + [np.nan] * 15, "y": [0] * 100 + [1] * 20}
    )
    payslip = {"name": "payslip", "price": 0.001, "catch": 1.0, "attributes": {"dti": cost}}
    scenario = stakes({"dti": {"flat": 800, "missing": {"leave": 800}}}, checks=[payslip], miss_cost=4)
    card = lg.fit_scorecard(table, scenario, checks=["payslip"])
    assert lg.frozen_attack(table, scenario, card).miss_rate == pytest.approx(0.25)
    assert lg.plan_verification(table, scenario, folds=0).checks == ("payslip",)


@pytest.mark.parametrize(
    ("attributes", "others", "words"),
    [
        ({"dti": {"follows": {"incom": -1}}}, {}, "'incom'.*'income'"),
        ({"dti": {"follows": {"income": -1}, "flat": 5}}, {}, "no cost of its own"),
        ({"dti": {"follows": {"income": -1}, "missing": {"enter": 5}}}, {}, "no cost of its own"),
        ({"dti": {"follows": {"income": 0}}}, {}, "power 0"),
        ({"dti": {"follows": {"dti": 1}}}, {}, "follows a column itself"),
        ({"dti": {"follows": {"policy": 1}}}, {}, "'policy' holds categories"),
        ({"years": {"min": 5, "max": 1}}, {}, "above its max"),
        ({"years": {"min": math.nan}}, {}, "min"),
        ({"policy": {"categorical": True, "max": 1}}, {}, "for numbers"),
        ({}, {"together": [["policy"]]}, "together"),
        ({}, {"together": ["policy", "vehicle"]}, "together"),
        ({}, {"together": [["policy", "vehicel"]]}, "'vehicel'.*'vehicle'"),
        ({}, {"together": [["policy", "vehicle"], ["policy", "years"]]}, "'policy' twice"),
        ({}, {"checks": [{"name": "c", "price": 1, "attributes": {"dti": {"fixed": True}}}]}, "follows 'income'"),
    ],
)
def test_keys_that_cannot_hold_are_refused(attributes, others, words):
    table, scenario, card = made_up(0)
    with pytest.raises(lg.LpgameError, match=words):
        lg.frozen_attack(table, scenario.changed(attributes=scenario.attributes | attributes, **others), card)
