import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import lpgame as lg
from support import loans

TABLE, SCENARIO = loans()
X, Y = TABLE.drop(columns="status"), TABLE["status"]
SETTINGS = {"profit": 1000, "bad_label": "Charged Off", "bins": 4}
ESTIMATORS = [lg.EquilibriumNB, lg.EquilibriumSelector, lg.HardenedScorecard]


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


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("features", "names", "words"),
    [
        (X, ["scor"], "'scor', which X lacks. Did you mean 'score'"),
        (X, ["fico"], "'fico', which X lacks.*costs.get"),
        (X, [*X.columns, "fico"], "'fico', which X lacks"),
        (X.to_numpy(), ["score"], "no column names"),
    ],
    ids=["misspelt", "unlike any", "beside all others", "an array"],
)
def test_a_cost_for_no_column_is_refused(estimator, features, names, words):
    with pytest.raises(lg.LpgameError, match=words):
        estimator(costs=dict.fromkeys(names, lg.fixed()), **SETTINGS).fit(features, Y)


@pytest.mark.parametrize(
    ("estimator", "parameter", "value"),
    [
        *((each, "costs", {"score": lg.fixed()}) for each in ESTIMATORS),
        (lg.HardenedScorecard, "keep", "score"),
        (lg.HardenedScorecard, "max_points", {"score": 30}),
    ],
)
def test_names_that_a_column_transformer_changed_are_explained(estimator, parameter, value):
    transformer = make_column_transformer(("passthrough", ["score", "usage"]))
    last = estimator(**{"costs": lg.fixed(), parameter: value}, **SETTINGS)
    pipeline = make_pipeline(transformer, last).set_output(transform="pandas")
    with pytest.raises(lg.LpgameError, match=f"{parameter} names 'score'.*verbose_feature_names_out=False"):
        pipeline.fit(X, Y)
    transformer.set_params(verbose_feature_names_out=False)
    assert list(pipeline.fit(X, Y)[-1].feature_names_in_) == ["score", "usage"]


def test_costs_may_name_the_columns_that_our_selectors_dropped_and_no_others():
    costs = dict.fromkeys(["score", "usage", "income"], lg.fixed())
    selectors = [lg.EquilibriumSelector(size, costs, folds=0, **SETTINGS) for size in (2, 1)]
    pipeline = make_pipeline(*selectors, lg.EquilibriumNB(costs, **SETTINGS)).set_output(transform="pandas")
    assert list(pipeline.fit(X, Y)[-1].feature_names_in_) == ["score"] and not X.attrs
    with pytest.raises(lg.LpgameError, match="'fico', which X lacks"):
        pipeline.set_params(equilibriumnb__costs=costs | {"fico": lg.fixed()}).fit(X, Y)


def test_a_function_prices_the_columns_that_any_selector_leaves():
    costs = {"score": lg.flat(70), "usage": lg.flat(80)}
    pipeline = make_pipeline(SelectKBest(k=1), lg.EquilibriumNB(costs.get, **SETTINGS)).set_output(transform="pandas")
    (attribute,) = clone(pipeline).fit(X[list(costs)].fillna(0), Y)[-1].equilibrium_.game.attributes
    assert attribute.cost == costs[attribute.name]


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
