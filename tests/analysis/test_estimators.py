import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import lpgame as lg
from support import loans

TABLE, SCENARIO = loans()
X, Y = TABLE.drop(columns="status"), TABLE["status"]
SETTINGS = {"profit": 1000, "bad_label": "Charged Off", "bins": 4}


@parametrize_with_checks([lg.EquilibriumNB(lg.fixed(), bins=3), lg.EquilibriumSelector(1, lg.fixed(), bins=3, folds=0)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_with_nothing_to_fake_it_is_plain_naive_bayes():
    codes = lg.bin_table(TABLE, SCENARIO).drop(columns="status").apply(lambda column: column.cat.codes)
    ours = lg.EquilibriumNB(lg.fixed(), **SETTINGS).fit(X, Y)
    assert ours.predict_proba(X) == pytest.approx(CategoricalNB().fit(codes, Y).predict_proba(codes))
    assert list(ours.feature_names_in_) == list(X.columns)


def test_with_everything_free_all_tie_and_pass():
    ours = lg.EquilibriumNB(bad_share=0.5, **SETTINGS).fit(X, Y)
    assert (ours.predict_proba(X) == 0.5).all() and set(ours.predict(X)) == {"Fully Paid"}


def test_a_new_level_is_no_evidence():
    ours = lg.EquilibriumNB(lg.fixed(), **SETTINGS).fit(X[["home", "score"]], Y)
    new = pd.DataFrame({"home": ["Boat"], "score": [np.nan]})
    assert ours.predict_proba(new)[0, 0] == pytest.approx((Y == "Charged Off").mean())


def test_in_a_pipeline_and_a_grid_search():
    settings = SETTINGS | {
        "costs": {"score": {"fixed": True}, "usage": lg.fixed(), "income": lg.per_level(1)},
        "effort": 0.1,
    }
    pipeline = make_pipeline(lg.EquilibriumSelector(folds=0, **settings), lg.EquilibriumNB(**settings)).set_output(
        transform="pandas"
    )
    search = GridSearchCV(
        pipeline, {"equilibriumselector__size": [1, 2]}, scoring="roc_auc", cv=2, error_score="raise"
    ).fit(X, Y)
    chosen = search.best_estimator_[0].subsets_["attributes"][0]
    assert tuple(search.best_estimator_[-1].feature_names_in_) == chosen and "score" in chosen
    assert search.best_score_ > 0.75


@pytest.mark.parametrize(("features", "words"), [(X, "'scor', which X lacks"), (X.to_numpy(), "no column names")])
def test_a_cost_for_no_column_is_refused(features, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.EquilibriumNB({"scor": lg.fixed()}, **SETTINGS).fit(features, Y)
