"""The fit places edges of its own where good rows game an amount."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import lpgame as lg
from exact_attacker import GAIN, gets_through, strategic_scenario

SHIFT = np.array([1.0, -0.8, 0.5])  # between the means of the classes
BAYES_ACCURACY = norm.cdf(np.linalg.norm(SHIFT) / 2)


def gaussians(rows, seed):
    is_good = np.arange(rows) % 2 == 0
    values = np.random.default_rng(seed).normal(size=(rows, 3)) + np.outer(is_good, SHIFT)
    return pd.DataFrame(values).add_prefix("x").assign(y=np.where(is_good, "good", "bad"))


TRAINING, LATER = gaussians(1_500, seed=0), gaussians(8_000, seed=1)


@pytest.mark.parametrize("gain", [GAIN, 50.0])
def test_a_gamed_card_is_as_accurate_as_bayes_rule_is_ungamed(gain):
    scenario = strategic_scenario(TRAINING, profit=gain, good_profit=gain)
    card = lg.fit_scorecard(TRAINING, scenario, cost_factors=[1])
    accuracy = np.mean(gets_through(card, LATER, gain) == (LATER["y"] == "good"))
    assert accuracy > BAYES_ACCURACY - 0.015  # three standard errors
    assert 1 - lg.frozen_attack(LATER, scenario, card).error == pytest.approx(accuracy)
    assert card.bins["x0"].edges.max() > TRAINING["x0"].max() or gain == GAIN
    assert all(np.diff(list(points.values())).all() for points in card.points.values())


def test_an_amount_that_hardly_varies_does_not_draw_all_the_lies():
    """The further column tells as much as any, but a row can move a thousand times as far as its values lie apart."""
    random = np.random.default_rng(2)
    training, later = (each.assign(x3=random.normal(0.5 * (each["y"] == "good")) / 1_000) for each in (TRAINING, LATER))
    card = lg.fit_scorecard(training, strategic_scenario(training), cost_factors=[1])
    assert np.mean(gets_through(card, later, GAIN) == (later["y"] == "good")) > BAYES_ACCURACY - 0.015


def test_the_scenarios_edges_size_and_monotone_have_the_last_word():
    cost = {"per_unit": 1, "power": 2}
    attributes = {"x0": cost | {"edges": [0, 1, 2]}, "x1": cost | {"monotone": "down"}, "x2": cost}
    card = lg.fit_scorecard(TRAINING, strategic_scenario(TRAINING, attributes=attributes), size=2, keep=["x0", "x1"])
    assert list(card.points) == ["x0", "x1"] and card.bins["x0"].edges.tolist() == [0, 1, 2]
    assert (np.diff(list(card.points["x1"].values())) <= 0).all()


def test_edges_stay_within_the_data_where_only_bad_rows_game():
    card = lg.fit_scorecard(TRAINING, strategic_scenario(TRAINING, good_strategic_share=0, profit=0.1))
    assert len(card.bins) == 3
    for name, bins in card.bins.items():
        assert TRAINING[name].min() < bins.edges.min() <= bins.edges.max() < TRAINING[name].max()


def test_placed_edges_stand_beside_codes_empty_cells_and_categories(tmp_path):
    table = TRAINING.assign(x0=(1000 * TRAINING["x0"]).round(), home=np.where(TRAINING["x2"] > 0, "own", "rent"))
    table.loc[::11, "x0"], table.loc[::13, "x0"] = np.nan, -99_999
    attributes = {
        "x0": {"per_unit": 0.0005, "flat": 0.1, "step": 100, "special": -99_999},
        "x1": {"per_unit": 1, "power": 2},
        "home": {"fixed": True},
    }
    scenario = strategic_scenario(table, attributes=attributes)
    comparison = lg.compare_rules(table, scenario, folds=2, cost_factors=[1])
    card = comparison.card
    assert comparison.best() == "hardened"
    assert {"(empty)", "code -99999"} <= set(card.points["x0"]) and not (card.bins["x0"].edges % 100).any()
    assert card.bins["x0"].edges.max() > table["x0"].max()
    card.write(tmp_path / "card.json")
    assert lg.Scorecard.read(tmp_path / "card.json") == card


def test_the_regression_gives_way_where_the_truth_is_not_linear():
    """Good rows lie in the middle, so the best slope is nearly 0. Only a card with a peak tells the classes apart."""
    random = np.random.default_rng(0)
    is_good = np.arange(2_000) % 2 == 0
    values = random.normal(scale=0.3, size=2_000) + np.where(is_good, 0, random.choice([-3, 3], 2_000, p=[0.4, 0.6]))
    table = pd.DataFrame({"x": values, "y": np.where(is_good, "good", "bad")})
    card = lg.fit_scorecard(table, strategic_scenario(table, bins=2), cost_factors=[1])
    assert np.mean(gets_through(card, table, GAIN) == is_good) > 0.98
