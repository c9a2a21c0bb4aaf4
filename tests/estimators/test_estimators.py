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
    if check.func.__name__ == "check_classifiers_classes":  # it fits text labels, and cannot know of bad_label
        with pytest.raises(lg.LpgameError, match="bad_label='one' or bad_label='two'"):
            check(estimator)
    else:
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


@pytest.mark.parametrize("estimator", [lg.EquilibriumNB(), lg.EquilibriumSelector()])
@pytest.mark.parametrize("labels", [Y, Y.astype("category"), Y.to_numpy(str), Y.tolist()])
def test_text_labels_do_not_say_which_class_is_bad(estimator, labels):
    with pytest.raises(lg.LpgameError, match="bad_label='Charged Off' or bad_label='Fully Paid'"):
        estimator.fit(X, labels)


def test_each_column_keeps_its_type():
    is_bad = np.resize([False, True], 40)
    columns = {
        "category": pd.Categorical(np.where(is_bad, "rent", "own")),
        "flag": is_bad,
        "count": pd.array(is_bad * 3, dtype="Int64"),
        "narrow": np.where(is_bad, 0.7, 0.5).astype("float32"),
        "opened": pd.to_datetime(np.where(is_bad, "2024-01-31", "2019-05-01")),
    }
    model = lg.EquilibriumNB(lg.fixed()).fit(pd.DataFrame(columns), is_bad)
    levels = [each.levels for each in model.equilibrium_.game.attributes]
    assert levels == [("own", "rent"), ("0", "1"), ("0", "3"), ("0.5", "0.7"), ("2019-05-01", "2024-01-31")]
    assert (model.predict(pd.DataFrame(columns)) == is_bad).all()


def test_a_cost_matrix_prices_the_levels():
    prices = 100 * (1 - np.eye(4)) * np.arange(1, 5)
    model = lg.EquilibriumNB({"home": lg.cost_matrix(prices)}, **SETTINGS).fit(X[["home"]], Y)
    assert (model.equilibrium_.game.attribute("home").move_costs == prices).all()
    with pytest.raises(lg.LpgameError, match=r"'home'.*2 rows for 4 levels"):
        lg.EquilibriumNB({"home": lg.cost_matrix([[0, 1], [1, 0]])}, **SETTINGS).fit(X[["home"]], Y)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.200,5", "950", "3.000", "3.500"],
        ["1,200.5", "950", "3,000", "3,500"],
        ["13/01/2020", "01/02/2020", "03/04/2024", "05/01/2024"],
        ["08", "8", "007", "7"],
    ],
)
def test_a_prediction_does_not_depend_on_its_batch(cells):
    features, labels = pd.DataFrame({"x": cells * 10}), [0, 0, 1, 1] * 10
    model = lg.EquilibriumNB(lg.fixed()).fit(features, labels)
    assert [model.predict(features[row : row + 1])[0] for row in range(4)] == [0, 0, 1, 1]


def test_a_mark_that_the_fit_never_met_is_not_taken_from_the_batch():
    features, labels = pd.DataFrame({"x": [1, 2, 1000, 2000] * 10}), [0, 0, 1, 1] * 10
    later = pd.DataFrame({"x": ["1.200", "2,5"]})
    with pytest.raises(lg.LpgameError, match=r"'1\.200'.*Set decimal"):
        lg.EquilibriumNB(lg.fixed()).fit(features, labels).predict(later)
    assert lg.EquilibriumNB(lg.fixed(), decimal=",").fit(features, labels).predict(later).tolist() == [1, 0]
