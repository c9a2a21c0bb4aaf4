"""A card with its own bins is attacked on any table, at the scenario's prices."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables.applicants import read_applicants
from support import loans


def bins_of(columns, **entries):
    """The bins that these rows get."""
    rows = pd.DataFrame(columns)
    costs = {name: {"fixed": True} | entries.get(name, {}) for name in rows}
    return lg.EquilibriumNB(costs).fit(rows, np.arange(len(rows)) % 2).card_.bins


def attacked(card, cells, entry, **keys):
    """Bad rows with these cells, and one good row with the first."""
    table = pd.DataFrame({"x": [*cells, cells[0]], "y": [1] * len(cells) + [0]})
    scenario = lg.Scenario(**{"label": "y", "bad": 1, "profit": 100, "attributes": {"x": entry}} | keys)
    return lg.frozen_attack(table, scenario, card)


@pytest.mark.parametrize("pay", ["always", "on_pass"])
def test_on_its_own_table_it_is_attacked_like_its_points(pay):
    table, scenario = loans()
    scenario = scenario.changed(pay=pay)
    bins = dict(list(read_applicants(table, scenario).bins.items())[1:])
    random = np.random.default_rng(0)
    points = {name: random.normal(size=len(each.labels)) for name, each in bins.items()}
    card = lg.Scorecard(points, 0.5, bins=bins)
    expected = lg.frozen_attack(table, scenario, lg.Scorecard(points, 0.5))
    assert expected.miss_rate > expected.initial_miss_rate
    in_audit = lg.audit(table, scenario, score=card, folds=0, method="per_attribute").frozen
    for found in (lg.frozen_attack(table, scenario, card), in_audit):
        assert (found.expected_cost, found.costs.tolist()) == (expected.expected_cost, expected.costs.tolist())
        pd.testing.assert_frame_equal(found.columns, expected.columns)


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_enumeration_through_approves(seed):
    random = np.random.default_rng(seed)
    prices = {"a": 10, "b": 25, "c": 45}
    known = ["p", "q", "r"]
    amounts = [-2, -1, 0, 1, 2, 3, math.inf, -math.inf]
    card = lg.Scorecard(
        {name: random.choice(amounts, 3) for name in prices},
        cutoff=3,
        bins=bins_of(dict.fromkeys(prices, known)),
        unseen_points={name: random.choice(amounts) for name in prices},
    )
    rows = pd.DataFrame(itertools.product([*known, "new", None], repeat=3), columns=list(prices))
    table = pd.concat([rows.assign(y=1), rows.assign(y=0)])
    scenario = lg.Scenario(label="y", bad=1, profit=40, attributes={name: lg.flat(prices[name]) for name in prices})
    found = lg.frozen_attack(table, scenario, card)

    approved = card.approves(rows)
    cells = rows.fillna("").to_numpy()
    passing = cells[approved]
    move_prices = list(prices.values())
    least = np.array([np.where(passing == row, 0.0, move_prices).sum(axis=1).min(initial=math.inf) for row in cells])
    assert found.costs.tolist() == least.tolist()
    assert (found.miss_rate, found.false_alarm_rate) == pytest.approx(((least < 40).mean(), 1 - approved.mean()))


LADDER_BINS = bins_of({"x": [1, 15, 40, -9]}, x={"edges": [10, 20], "special": -9})
LADDER = lg.Scorecard({"x": [0, 0, 10, 0]}, 10, bins=LADDER_BINS, unseen_points={"x": 0})


@pytest.mark.parametrize(
    ("entry", "costs"),
    [
        ({"per_level": 7, "edges": [100]}, [7, 7, 0, 7, 7]),
        ({"per_level": 7, "edges": [10, 20], "special": -9}, [14, 7, 0, 14, 14]),
        # Only the card knows the code -9, which is then a number. The dearest move is from there to 500.
        ({"per_unit": 1}, [11, 10, 0, 29, 509]),
        ({"per_unit": 1, "special": -9}, [11, 10, 0, 491, 491]),
        ({"flat": 5, "missing": {"leave": 8}, "special": [{"value": -9, "leave": 2}, -7]}, [5, 5, 0, 2, 8]),
        ({"matrix": [[0, 1, 2, 3], [4, 0, 5, 6], [7, 8, 0, 9], [1, 1, 1, 0]]}, [2, 5, 0, 1, 9]),
        ({"fixed": True}, [math.inf, math.inf, 0, math.inf, math.inf]),
    ],
)
def test_the_card_gives_the_levels_and_the_scenario_the_prices(entry, costs):
    assert attacked(LADDER, [9, 10, 500, -9, None], entry).costs.tolist() == costs


GRADES = lg.Scorecard({"x": {"high": 1, "low": 0, "mid": 0}}, 1, bins=bins_of({"x": ["low", "mid", "high"]}))


def test_categories_without_an_order_take_the_scenarios():
    assert attacked(GRADES, ["low", "mid"], {"per_level": 7, "order": ["low", "mid", "high"]}).costs.tolist() == [14, 7]
    assert attacked(GRADES, ["low", "mid"], {"flat": 7, "order": ["low", "mid"]}).costs.tolist() == [7, 7]
    assert attacked(GRADES, ["low"], {"per_level": 7, "order": ["low", ["mid", "high"]]}).costs.tolist() == [7]


def test_a_code_that_only_the_scenario_knows_is_shown_at_its_price():
    card = lg.Scorecard({"x": [10, 0, 0, 0]}, 10, bins=LADDER_BINS)
    attack = attacked(card, [15, 40], {"flat": 50, "special": {"value": -7, "enter": 1}})
    assert (attack.costs.tolist(), attack.rows["value", "x"].tolist()) == ([1, 1], [-7, -7])


def test_a_row_that_is_left_out_needs_no_points():
    table = pd.DataFrame({"x": ["low", "new", "high"], "y": ["bad", "open", "good"]})
    scenario = lg.Scenario(label="y", bad="bad", good="good", profit=9, attributes={"x": {"flat": 7}})
    assert lg.frozen_attack(table, scenario, GRADES).costs.tolist() == [7]


@pytest.mark.parametrize(
    ("card", "cells", "entry", "keys", "words"),
    [
        (GRADES, ["low", "new"], {}, {}, "no points for 'new'"),
        (GRADES, ["low", "mid"], {"per_level": 7, "order": ["low", "high"]}, {}, "order lacks: 'mid'"),
        (LADDER, [1, None], {}, {"profit": {"x": [1, 2, 3, 4]}}, "profit by level"),
        (LADDER, [1], {"matrix": (1 - np.eye(4)).tolist(), "special": {"value": -7, "enter": 1}}, {}, "code -7"),
        (LADDER, [1], {"matrix": [[0, 1], [1, 0]]}, {}, "2 rows for 4 levels"),
    ],
)
def test_what_cannot_be_priced_is_refused(card, cells, entry, keys, words):
    with pytest.raises(lg.LpgameError, match=words):
        attacked(card, cells, entry, **keys)
