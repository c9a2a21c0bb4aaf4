"""What an individual shows to a frozen score, against a search through all that it could show."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg

COSTS = [
    {},
    {"fixed": True},
    {"flat": 17},
    {"per_level": 11},
    {"per_level": {"up": 0, "down": 23}},
    {"per_level": {"up": 9, "down": math.inf}},
    {"per_unit": 4},
    {"per_unit": {"up": 7, "down": 2}, "missing": {"enter": 3, "leave": math.inf}},
    {"per_level": 13, "special": [{"value": -9, "at": "top"}]},
]
AMOUNTS, EDGES = [-9, 1, 2, 5], [0, 2, 5]  # each amount has a bin of its own


def move_cost(attribute, keys, own, shown):
    """The paper's price, but per_unit counts only to the nearest whole number in the shown bin."""
    if "per_unit" not in keys or own == shown or max(own, shown) == len(AMOUNTS):
        return attribute.move_costs[own, shown]
    rates = keys["per_unit"] if isinstance(keys["per_unit"], dict) else dict.fromkeys(["up", "down"], keys["per_unit"])
    if shown > own:
        return rates["up"] * (EDGES[shown - 1] - AMOUNTS[own])
    return rates["down"] * (AMOUNTS[own] - (EDGES[shown] - 1))


def best_responses(table, scenario, attributes, points, cutoff):
    """For each bad row: whether it passes before and after, whether it moves, what it pays, and its least cost."""
    game, binned = lg.build_game(table, scenario), lg.bin_table(table, scenario)
    rows = binned[binned.pop("y")].apply(lambda column: column.cat.codes).to_numpy()
    cells = itertools.product(*(range(each.size) for each in game.attributes))
    passing = [cell for cell in cells if sum(own[at] for own, at in zip(points, cell, strict=True)) >= cutoff]
    found = []
    for row in map(tuple, rows):
        left, least_cost = {}, math.inf
        for cell in passing:
            costs = np.array(list(map(move_cost, game.attributes, attributes.values(), row, cell)))
            parts = np.array([part[j] for part, j in zip(game.parts, cell, strict=True)])
            if np.isfinite(costs).all():
                kept = parts - costs if game.pay == "always" else np.maximum(parts - costs, 0)
                left[cell], least_cost = (kept.sum(), (parts - kept).sum()), min(least_cost, costs.sum())
        most = max((kept for kept, _ in left.values()), default=0)
        moves = most > left.get(row, (0, 0))[0] + 1e-9
        # Combinations that leave the same may differ in what they earn and pay.
        paid = [paid for kept, paid in left.values() if kept > most - 1e-9] if moves else [0]
        found.append((row in left, row in left or moves, moves, min(paid), max(paid), least_cost))
    return pd.DataFrame(found, columns=["before", "after", "moves", "least_paid", "most_paid", "least_cost"])


@pytest.mark.parametrize("pay", ["always", "on_pass"])
@pytest.mark.parametrize("profit", ["one", "parts", "by level"])
@pytest.mark.parametrize("seed", range(12))
def test_each_row_takes_what_leaves_it_most(seed, profit, pay):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({name: random.choice([1, 2, 5, -9, np.nan], 60) for name in "abc"}).assign(y=[0, 1] * 30)
    attributes = {name: COSTS[at] for name, at in zip("abc", random.choice(len(COSTS), 3), strict=True)}
    profits = {
        "one": random.uniform(10, 60),
        "parts": {name: random.uniform(0, 20) for name in "ab"} | {"c": 0},
        "by level": {name: (random.uniform(0, 40, 5) * (random.random(5) < 0.7)).tolist() for name in "abc"},
    }
    scenario = lg.Scenario(label="y", bad=1, profit=profits[profit], pay=pay, attributes=attributes)
    points, cutoff = random.integers(0, 6, (3, 5)).tolist(), int(random.integers(7, 12))

    attack = lg.frozen_attack(table, scenario, lg.Scorecard(dict(zip("abc", points, strict=True)), cutoff))
    rows = best_responses(table, scenario, attributes, points, cutoff)
    assert (attack.initial_miss_rate, attack.miss_rate) == pytest.approx((rows.before.mean(), rows.after.mean()))
    assert attack.costs == pytest.approx(rows.least_cost.to_numpy())
    assert attack.unreachable_share == pytest.approx(np.isinf(rows.least_cost[~rows.before]).mean())
    paid = attack.columns["mean_spend"].sum() * rows.moves.sum()
    assert rows.least_paid.sum() - 1e-9 <= paid <= rows.most_paid.sum() + 1e-9


def attacked(values, cost, points, cutoff=10, **keys):
    """One bad row and one good row at each of these values."""
    table = pd.DataFrame({"x": values * 2, "y": [1] * len(values) + [0] * len(values)})
    scenario = lg.Scenario(**{"label": "y", "bad": 1, "profit": 100, "attributes": {"x": cost}} | keys)
    return lg.frozen_attack(table, scenario, lg.Scorecard({"x": points}, cutoff))


def test_a_row_that_passes_moves_to_earn_more():
    attack = attacked([1, 2], {"flat": 5}, [20, 10], profit={"x": [30, 50]})
    assert (attack.miss_rate, attack.costs.tolist(), attack.cost_quantiles) == (1, [0, 0], {})
    assert attack.columns.loc["x"].to_dict() == {"faked_by": 1, "share_of_attack": 0, "mean_spend": 5}


def test_on_passing_a_cost_takes_only_its_own_part():
    table = pd.DataFrame({"x": [1, 2], "z": [1, 1], "y": [1, 0]})
    scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"x": {"flat": 500}, "z": {}})
    card = lg.Scorecard({"x": [0, 1]}, 1)
    assert lg.frozen_attack(table, scenario, card).miss_rate == 0
    attack = lg.frozen_attack(table, scenario.changed(pay="on_pass"), card)
    assert (attack.miss_rate, attack.costs.tolist(), attack.columns.loc["x", "mean_spend"]) == (1, [500], 50)


@pytest.mark.parametrize(
    ("values", "cost", "points", "costs"),
    [
        (["a", "b"], {"flat": 30}, {"A": 0, "b": 0, "c": 10}, [30, 30]),
        (["a", "b"], {"fixed": True}, {"a": 0, "b": 0, "c": 10}, [math.inf, math.inf]),
        (["a", "b"], {"per_level": 7, "order": ["a", "c", "b"]}, {"a": 0, "b": 0, "c": 10}, [7, 7]),
        (["a", "b"], {"per_level": 7}, {"a": 0, "b": 10, "worst": -5}, [7, 0]),
        (["a", "?"], {"flat": 3, "special": {"value": "?", "leave": 8}}, {"a": 0, "?": 0, "c": 10}, [3, 8]),
        (["a", "b"], {"flat": 30}, {"a": 0, "b": 0, None: 10}, [30, 30]),
        ([1, 2, 3], {"per_level": 7}, {1: 0, 2: 0, 3: 0, "(empty)": 10}, [14, 14, 14]),
        ([1, 3], {"per_level": 7}, {1: 0, 2: 0, "3.00": 10}, [7, 0]),
        ([1, 3], {"per_level": 7}, {1: 0, 2: 10, 3: 0}, [7, 7]),
        ([1, 3], {"per_unit": 2}, {1: 0, 3: 0, 10: 10}, [18, 14]),
        ([1, 3], {"per_unit": {"up": 2, "down": 5}}, {-1: 10, 1: 0, 3: 0}, [5, 15]),
        ([1, 3], {"per_unit": 2}, {1: 0, 3: 0, "4 to <8": 10, "8+": 10}, [6, 2]),
        ([1, 3], {"per_level": 7, "edges": [2, 5]}, {"<2": 0, "2 to <5": 0, "5+": 10}, [14, 7]),
    ],
)
def test_a_level_that_no_row_has_is_priced_by_the_scenario(values, cost, points, costs):
    attack = attacked(values, cost, points)
    assert attack.costs.tolist() == costs
    assert attack.miss_rate == np.isfinite(costs).mean()


@pytest.mark.parametrize("cost", COSTS, ids=str)
@pytest.mark.parametrize("gone", [1, 2, 9])
def test_a_level_costs_the_same_whether_or_not_a_good_row_has_it(cost, gone):
    values = [each for each in (1, 2, 5, 9, -9, np.nan) if each != gone]
    table = pd.DataFrame({"x": [*values, *values, gone], "y": [1] * 5 + [0] * 6})
    # A ladder without edges is made of the values that the rows have.
    edges = {"edges": [1, 2, 5, 9]} if "per_level" in cost or "per_unit" in cost else {}
    scenario = lg.Scenario(label="y", bad=1, profit=30, attributes={"x": cost | edges})
    levels = lg.build_game(table, scenario).attribute("x").levels
    for best in levels:
        card = lg.Scorecard({"x": {level: int(level == best) for level in levels}}, 1)
        with_it, without = (lg.frozen_attack(rows, scenario, card) for rows in (table, table[:-1]))
        assert (without.costs.tolist(), without.miss_rate) == (with_it.costs.tolist(), with_it.miss_rate)


@pytest.mark.parametrize(
    ("values", "cost", "points", "keys", "words"),
    [
        (["a", "b"], {"per_level": 7}, {"a": 0, "b": 0, "c": 10}, {}, "'c' of 'x'.*order = "),
        (["a", "b"], {"per_level": 7, "order": ["a", "b"]}, {"a": 0, "b": 0, "c": 10}, {}, "cannot price"),
        (["a", "b"], {"flat": 7}, {"a": 0, "b": 0, "c": 10}, {"profit": {"x": [5, 9]}}, "profit by level"),
        ([1, 3], {"edges": [2]}, {"<2": 0, "2+": 0, "7+": 10}, {}, "'7\\+' of 'x', which do not fit"),
        ([1, 3], {}, {1: 0, 3: 0, "many": 10}, {}, "'many' of 'x', which do not fit"),
        (["a", "b"], {"order": [["a", "b"]]}, {"a, b": 0, "b": 10}, {}, "do not fit"),
        (["a", "b"], {}, {"a": 0, "b": 0, "B": 10}, {}, "'b' of 'x' twice"),
    ],
)
def test_a_level_that_cannot_be_priced_is_refused(values, cost, points, keys, words):
    with pytest.raises(lg.LpgameError, match=words):
        attacked(values, cost, points, **keys)


def test_naive_bayes_scores_levels_that_one_class_or_none_has():
    table = pd.DataFrame({"x": [1] * 8 + [9] * 8, "y": [1] * 8 + [0] * 8})
    scenario = lg.Scenario(label="y", bad=1, profit=15, attributes={"x": {"per_level": 10, "edges": [3, 6]}})
    attack = lg.frozen_attack(table, scenario)  # the empty bin is no evidence, and a tie passes
    assert (attack.initial_miss_rate, attack.miss_rate, attack.false_alarm_rate) == (0, 1, 0)
    assert attack.costs.tolist() == [10] * 8
