"""The stated odds, on tables whose true odds are known."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import lpgame as lg
from lpgame.scorecards.advice.odds import StatedOdds
from lpgame.scorecards.attack.card_bins import with_attackable_bins
from lpgame.tables.applicants import read_applicants

POINTS = np.arange(480, 600, 6)
ON_SCALE = math.log(50) + (POINTS - 600) * math.log(2) / 20
SCENARIO = lg.Scenario(label="y", bad=1, profit=1, attributes={"grade": {"fixed": True}})


def drawn(log_odds, rows=20_000, seed=0):
    random = np.random.default_rng(seed)
    grades = random.integers(len(POINTS), size=rows)
    is_bad = random.random(rows) < expit(-log_odds[grades])
    return pd.DataFrame({"grade": [f"g{each}" for each in grades], "points": POINTS[grades], "y": is_bad.astype(int)})


def stated(table, scenario=SCENARIO, points=POINTS):
    rows = read_applicants(table, scenario)
    card = lg.Scorecard({"grade": {f"g{at}": each for at, each in enumerate(points.tolist())}}, cutoff=520)
    return StatedOdds.of(with_attackable_bins(card, rows), rows)


def test_a_true_scale_is_stated_about_19_times_in_20():
    kinds = [stated(drawn(ON_SCALE, 1_500, seed)).kind for seed in range(100)]
    assert 90 <= kinds.count("scale") < 100


def test_the_scale_is_the_scenarios():
    scenario = SCENARIO.changed(scale={"points": 500, "odds": 2, "doubling": 40})
    bad_rows = np.round(1000 / (1 + 2 * 2 ** ((POINTS - 500) / 40)))
    rows = [(f"g{at}", int(row < bad)) for at, bad in enumerate(bad_rows) for row in range(1000)]
    odds = stated(pd.DataFrame(rows, columns=["grade", "y"]), scenario)
    assert odds.kind == "scale"
    assert odds.bad_chance([500, 540]) == pytest.approx([1 / 3, 1 / 5])


@pytest.mark.parametrize("truth", [ON_SCALE / 2, ON_SCALE - 0.2], ids=["stretched", "shifted"])
def test_another_line_is_the_logistic_regression_on_the_score(truth):
    table = drawn(truth)
    odds = stated(table)
    model = LogisticRegression(C=1e9, tol=1e-10).fit(table[["points"]] - 600, 1 - table["y"])
    assert (odds.kind, odds.points) == ("line", 600)
    assert odds.odds == pytest.approx(math.exp(model.intercept_[0]), rel=1e-3)
    assert odds.doubling == pytest.approx(math.log(2) / model.coef_[0, 0], rel=1e-3)


def test_odds_that_level_off_get_a_curve_that_never_falls():
    truth = np.minimum(ON_SCALE, 1.5)
    odds = stated(drawn(truth, 60_000))
    assert odds.kind == "curve" and math.isnan(odds.doubling)
    assert odds.bad_chance(POINTS) == pytest.approx(expit(-truth), abs=0.025)
    assert (np.diff(odds.log_odds(np.arange(400, 700))) >= 0).all()


def test_weights_and_the_bad_share_restore_the_odds_of_a_thinned_table():
    table = drawn(ON_SCALE)
    thinned = table[(table["y"] == 1) | (table.index % 8 == 0)]
    assert stated(thinned).odds == pytest.approx(50 / 8, rel=0.15)
    assert stated(thinned, SCENARIO.changed(bad_share=table["y"].mean())).kind == "scale"
    assert stated(thinned.assign(w=8 - 7 * thinned["y"]), SCENARIO.changed(weight="w")).kind == "scale"


def test_a_card_that_scores_all_alike_states_the_bad_share():
    table = drawn(ON_SCALE, 500)
    odds = stated(table, points=np.full(len(POINTS), 530))
    assert odds.doubling == math.inf
    assert odds.bad_chance([0, 530]) == pytest.approx([table["y"].mean()] * 2)


def test_a_score_that_parts_the_classes_has_finite_odds():
    odds = stated(drawn(np.where(POINTS < 520, -50, 50), 2_000))
    assert 0 < odds.bad_chance(560) < 0.01 and 0.99 < odds.bad_chance(490) < 1
