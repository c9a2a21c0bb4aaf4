"""`HardenedScorecard`, against `fit_scorecard` and the card's scale."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import lpgame as lg
from support import loans

TABLE, SCENARIO = loans()
X, Y = TABLE.drop(columns="status"), TABLE["status"]
COSTS = {"score": {"per_level": 450}, "income": {"per_unit": 0.004}, "usage": lg.fixed(), "home": lg.flat(60)}


@pytest.mark.filterwarnings("ignore:No card beats having none")
@parametrize_with_checks([lg.HardenedScorecard(lg.fixed(), cost_factors=(1,))])
def test_scikit_learns_own_checks(estimator, check):
    if check.func.__name__ == "check_classifiers_classes":  # it fits text labels, and cannot know of bad_label
        with pytest.raises(lg.LpgameError, match="bad_label='one' or bad_label='two'"):
            check(estimator)
    else:
        check(estimator)


def test_it_is_the_card_of_fit_scorecard():
    settings = {"size": 3, "keep": "home", "cost_factors": (1, 3), "seed": 4}
    model = lg.HardenedScorecard(COSTS, 1000, bins=4, bad_share=0.5, bad_label="Charged Off", **settings).fit(X, Y)
    card = lg.fit_scorecard(TABLE, SCENARIO, **settings)
    assert (model.card_.points, model.card_.cutoff) == (card.points, card.cutoff)
    assert (model.predict(X) == np.where(card.approves(X), "Fully Paid", "Charged Off")).all()
    assert ((model.decision_function(X) > 0) == card.approves(X)).all()


@pytest.mark.parametrize("bad_label", [0, 1])
def test_the_chances_are_the_rows_own_and_the_decision_follows_the_stakes(bad_label):
    features = pd.DataFrame({"home": ["own"] * 1000 + ["rent"] * 1000})
    is_bad = np.repeat([False, True, False, True], [900, 100, 600, 400])
    labels = np.where(is_bad, bad_label, 1 - bad_label)
    model = lg.HardenedScorecard(lg.fixed(), bad_label=bad_label, miss_cost=4).fit(features, labels)
    both = features.drop_duplicates()
    assert model.predict_proba(both)[:, bad_label] == pytest.approx([0.1, 0.4], abs=0.01)  # a point is 3.5% of the odds
    assert model.predict(both).tolist() == [1 - bad_label, bad_label]
    assert (model.decision_function(both) > 0).tolist() == (model.predict(both) == 1).tolist()


def test_numba_is_not_loaded_before_a_fit():
    code = "import sys, lpgame as lg; lg.HardenedScorecard(); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_sample_weight_is_the_scenarios_count():
    weights = np.where(TABLE["usage"] > TABLE["usage"].median(), 5.0, 1.0)
    model = lg.HardenedScorecard(COSTS, 1000, bins=4, bad_share=0.5, bad_label="Charged Off")
    card = lg.fit_scorecard(TABLE.assign(w=weights), SCENARIO.changed(count="w"))
    assert model.fit(X, Y, sample_weight=weights).card_ == card != model.fit(X, Y).card_
    with pytest.raises(lg.LpgameError, match="sample_weight has a negative"):
        model.fit(X, Y, sample_weight=-weights)


def test_the_chances_of_a_weak_score_are_not_stretched_with_its_points():
    features = pd.DataFrame({"home": ["own"] * 50_000 + ["rent"] * 50_000})
    labels = np.repeat([0, 1, 0, 1], [25_500, 24_500, 24_500, 25_500])
    model = lg.HardenedScorecard(lg.fixed()).fit(features, labels)
    assert model.predict_proba(features.drop_duplicates())[:, 1] == pytest.approx([0.49, 0.51], abs=0.006)
