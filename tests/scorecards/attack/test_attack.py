"""The attack on a points table, in cases that can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from support import loans

TABLE, SCENARIO = loans()


HAND = pd.DataFrame({"band": [1, 1, 2, 3, 3, 3, 1], "home": list("rorrooo"), "y": [1, 1, 1, 1, 0, 0, 0]})
HAND_SCENARIO = lg.Scenario(label="y", bad=1, profit=100, attributes={"band": {"per_level": 50}, "home": {"flat": 30}})
POINTS = {"band": [0, 10, 20], "home": {"r": 0, "o": 10}}


@pytest.mark.parametrize(
    ("profit", "share", "miss_rate"), [(100, 1, 1), (80, 1, 0.75), (50, 1, 0.5), (100, 0.5, 0.625)]
)
def test_rows_attack_where_it_costs_less_than_the_profit(profit, share, miss_rate):
    attack = lg.frozen_attack(
        HAND, HAND_SCENARIO.changed(profit=profit, strategic_share=share), lg.Scorecard(POINTS, 20)
    )
    assert attack.costs.tolist() == [80, 50, 30, 0]
    assert (attack.initial_miss_rate, attack.miss_rate, attack.false_alarm_rate) == pytest.approx(
        (0.25, miss_rate, 1 / 3)
    )


def test_a_points_table_as_a_dataframe_or_in_the_scenario():
    frame = pd.DataFrame(
        {"attribute": ["band"] * 3 + ["home"] * 2, "level": [1, 2, 3, "r", "O"], "points": [0, 10, 20, 0, 10]}
    )
    listed = HAND_SCENARIO.changed(scorecard={"cutoff": 20, "points": POINTS})
    for attack in (
        lg.frozen_attack(HAND, HAND_SCENARIO, lg.Scorecard(frame, 20)),
        lg.audit(HAND, listed, folds=0).frozen,
    ):
        assert attack.cost_quantiles[0.5] == 50
        assert attack.columns["mean_spend"].to_dict() == pytest.approx({"band": 100 / 3, "home": 20})


def test_a_points_table_keeps_ranges_that_the_scenario_lacks():
    table = pd.DataFrame({"income": [10, 20, 30, 40, 50, 60], "home": list("rrrooo"), "y": [1, 1, 1, 0, 0, 0]})
    costs = {"income": {"per_unit": 5, "edges": [25, 45]}, "home": {"fixed": True}}
    scenario = lg.Scenario(label="y", bad=1, profit=100, attributes=costs)
    card = lg.Scorecard({"income": {"<35": 0, "35+": 10}, "home": {"r": 0, "o": 1}}, cutoff=10)
    attack = lg.frozen_attack(table, scenario, card)
    assert attack.costs.tolist() == [125, 75, 25]
    assert attack.miss_rate == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (POINTS | {"hom": [1, 2], "age": [1]}, "'hom', 'age'. Did you mean 'home'"),
        ({"band": [0]}, "'band' has no points for '2', '3'"),
        ({"home": {"r": 0, "own": 5}}, "'home' has no points for 'o'"),
        ({"home": {"r": 0, "o": np.nan}}, "points of 'home' at 'o'"),
    ],
)
def test_a_points_table_that_does_not_fit_is_refused(points, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.frozen_attack(HAND, HAND_SCENARIO, lg.Scorecard(points, 20))


def test_the_default_score_is_the_initial_naive_bayes():
    audit = lg.audit(TABLE, SCENARIO.changed(attributes={"score": {"fixed": True}, "home": {"fixed": True}}), folds=0)
    assert audit.frozen.miss_rate == pytest.approx(audit.training["initial"].miss_rate)
    assert audit.frozen.unreachable_share == 1
