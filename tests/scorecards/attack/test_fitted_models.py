"""A fitted model is scored as it scores itself, or refused with the words to add."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
    TargetEncoder,
)

import lpgame as lg
from support import loans

TABLE, SCENARIO = loans()
SCENARIO = SCENARIO.changed(miss_cost=1, false_alarm_cost=1)  # so that the stakes' cut-off is that of `predict`
# Priced by level, a lie costs what it does in the paper's game.
SCENARIO = SCENARIO.changed(attributes={**SCENARIO.attributes, "income": {"per_level": 70}})
LEVELS = lg.bin_table(TABLE, SCENARIO)
BAD = LEVELS.pop("status")
DUMMIES = pd.get_dummies(LEVELS)


def same(levels):
    return levels


def codes(levels):
    return levels.apply(lambda column: column.cat.codes)


def weights_of_evidence(levels):
    weights = {name: np.log(BAD.groupby(LEVELS[name], observed=True).mean()) for name in LEVELS}
    return pd.DataFrame({name: levels[name].map(weights[name]).astype(float) for name in levels})


def logistic(*steps):
    return make_pipeline(*steps, LogisticRegression()) if steps else LogisticRegression()


def assert_attack_follows(attack, blocks):
    """`blocks` gives the model's own verdict on rows of levels. It is asked about every combination."""
    game = lg.build_game(TABLE, SCENARIO)
    cells = np.array(list(itertools.product(*(range(each.size) for each in game.attributes))))
    columns = {
        name: pd.Categorical.from_codes(cells[:, at], dtype=LEVELS[name].dtype) for at, name in enumerate(LEVELS)
    }
    passing, rows = cells[~np.asarray(blocks(pd.DataFrame(columns)))], codes(LEVELS[BAD]).to_numpy()
    prices = sum(each.move_costs[np.ix_(rows[:, at], passing[:, at])] for at, each in enumerate(game.attributes))
    assert attack.costs == pytest.approx(prices.min(axis=1, initial=np.inf))
    blocked = np.asarray(blocks(LEVELS))
    assert attack.initial_miss_rate == pytest.approx(1 - blocked[BAD].mean())
    assert attack.false_alarm_rate == pytest.approx(blocked[~BAD].mean())


PROVEN = {
    "dummies": (logistic(), pd.get_dummies),
    "first dropped": (logistic(), lambda levels: pd.get_dummies(levels, drop_first=True)),
    "reversed": (logistic(), lambda levels: pd.get_dummies(levels).iloc[:, ::-1]),
    "two attributes": (logistic(), lambda levels: pd.get_dummies(levels[["home", "score"]])),
    "single precision": (logistic(OneHotEncoder(dtype=np.float32)), same),
    "scaled dummies": (logistic("passthrough", StandardScaler()), pd.get_dummies),
    "one-hot": (logistic(OneHotEncoder(handle_unknown="ignore"), StandardScaler(with_mean=False)), same),
    "one-hot of an array": (logistic(OneHotEncoder(drop="first")), lambda levels: levels.to_numpy()),
    "ordinal": (logistic(OrdinalEncoder()), lambda levels: levels[["usage", "home"]]),
    "target": (logistic(TargetEncoder(), StandardScaler()), same),
    "imputed": (logistic(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), same),
    "dummies as a step": (logistic(FunctionTransformer(pd.get_dummies)), same),
    "union": (logistic(make_union(OneHotEncoder(), OrdinalEncoder())), same),
    "by columns": (logistic(make_column_transformer((OneHotEncoder(), ["score"]), (OrdinalEncoder(), [3]))), same),
    "by type": (
        logistic(
            make_column_transformer(
                (OneHotEncoder(), make_column_selector(dtype_include="category")), remainder="passthrough"
            )
        ),
        lambda levels: pd.get_dummies(levels, columns=["home"]),
    ),
    "search": (GridSearchCV(logistic(OneHotEncoder()), {"logisticregression__C": [0.1, 1]}, cv=2), same),
    "ridge": (RidgeClassifier(), pd.get_dummies),
    "naive bayes": (BernoulliNB(), pd.get_dummies),
}


@pytest.mark.parametrize("form", PROVEN)
def test_names_or_an_encoder_prove_the_inputs(form):
    model, encode = PROVEN[form]
    model.fit(encode(LEVELS), BAD)
    assert_attack_follows(lg.frozen_attack(TABLE, SCENARIO, model), lambda levels: model.predict(encode(levels)))


def test_the_stakes_give_the_cut_off_unless_the_model_has_its_own():
    scenario, model = SCENARIO.changed(miss_cost=4), logistic().fit(DUMMIES, BAD)
    attack = lg.frozen_attack(TABLE, scenario, model)
    assert_attack_follows(attack, lambda levels: model.predict_proba(pd.get_dummies(levels))[:, 1] > 0.2)
    attack = lg.frozen_attack(TABLE, scenario, fixed(model, 0.4))
    assert_attack_follows(attack, lambda levels: model.predict_proba(pd.get_dummies(levels))[:, 1] > 0.4)


def test_boosted_stumps_are_a_sum_but_no_regression():
    model = GradientBoostingClassifier(n_estimators=20, max_depth=1).fit(DUMMIES, BAD)
    attack = lg.frozen_attack(TABLE, SCENARIO, model)
    assert attack.score == "the model"
    assert_attack_follows(attack, lambda levels: model.predict(pd.get_dummies(levels)))


ONE_HOT = OneHotEncoder().fit(LEVELS)
UNPROVEN = {
    "codes": (logistic(), codes, "codes"),
    "codes in another order": (logistic(), lambda levels: codes(levels).iloc[:, ::-1], "codes"),
    "codes without names": (logistic(), lambda levels: codes(levels).to_numpy(), "codes"),
    "scaled codes": (logistic(StandardScaler()), codes, "codes"),
    "one-hot codes": (logistic(OneHotEncoder(handle_unknown="ignore")), codes, "codes"),
    "dummies without names": (logistic(), lambda levels: pd.get_dummies(levels).to_numpy(), "dummies"),
    "first dropped": (logistic(), lambda levels: pd.get_dummies(levels, drop_first=True).to_numpy(), "dummies"),
    "another encoder": (logistic(), ONE_HOT.transform, ONE_HOT.transform),
    "weights of evidence": (logistic(), weights_of_evidence, weights_of_evidence),
    "a function as a step": (logistic(FunctionTransformer(codes)), same, same),
}


@pytest.mark.parametrize("form", UNPROVEN)
def test_other_inputs_must_be_said(form):
    model, encode, inputs = UNPROVEN[form]
    model.fit(encode(LEVELS), BAD)
    with pytest.raises(lg.LpgameError, match=r'(?s)inputs="codes".*inputs=lambda.*fit it again'):
        lg.frozen_attack(TABLE, SCENARIO, model)
    attack = lg.frozen_attack(TABLE, SCENARIO, model, inputs=inputs)
    assert_attack_follows(attack, lambda levels: model.predict(encode(levels)))


@pytest.mark.parametrize("encoder", [FunctionTransformer(), OneHotEncoder(handle_unknown="ignore")])
def test_a_model_of_other_bins_is_refused(encoder):
    other = lg.bin_table(TABLE, SCENARIO.changed(bins=3)).drop(columns="status")
    model = logistic(encoder).fit(other if isinstance(encoder, OneHotEncoder) else pd.get_dummies(other), BAD)
    with pytest.raises(lg.LpgameError, match="other bins"):
        lg.frozen_attack(TABLE, SCENARIO, model)
    with pytest.raises(lg.LpgameError, match=r"do not fit beside|not the dummy of one"):
        lg.frozen_attack(TABLE, SCENARIO, model, inputs="dummies")


GRADES = pd.DataFrame({"x": [1, 2, 3] * 20, "z": [1, 2, 3, 3] * 15, "y": [1, 1, 0, 1, 0, 0] * 10})
GRADED = lg.Scenario(label="y", bad=1, profit=100, attributes={"x": {"per_level": 10}, "z": {"fixed": True}})


@pytest.mark.parametrize(
    ("model", "features"),
    [
        (logistic(), GRADES[["x", "z"]]),
        (logistic(StandardScaler()), GRADES[["x", "z"]] - 1),
        (
            logistic(make_column_transformer((OneHotEncoder(), ["x"]), remainder="passthrough")),
            GRADES[["x", "z"]].astype({"x": str}),
        ),
        (logistic(OneHotEncoder(handle_unknown="ignore")), (GRADES[["x", "z"]] - 1).astype(str)),
        (logistic(OneHotEncoder()), GRADES[["z", "x"]].astype(str).to_numpy()),
        (logistic(), pd.get_dummies(GRADES["x"] - 1, prefix="x", drop_first=True)),
    ],
)
def test_labels_that_look_like_numbers_prove_nothing(model, features):
    with pytest.raises(lg.LpgameError, match="inputs="):
        lg.frozen_attack(GRADES, GRADED, model.fit(features, GRADES["y"]))


@pytest.mark.parametrize(
    ("model", "inputs", "words"),
    [
        (logistic(PolynomialFeatures(interaction_only=True)), None, "interactions"),
        (GradientBoostingClassifier(n_estimators=5), None, "interactions"),
        (logistic(), lambda levels: pd.get_dummies(levels) - pd.get_dummies(levels, dtype=float).mean(), "other rows"),
        (logistic(), lambda levels: DUMMIES, "gave 600 rows for 1"),
        (logistic(), lambda levels: pd.get_dummies(levels) * 0, "same score"),
        (logistic(), "woe", "Unknown kind of inputs"),
        (logistic(), DUMMIES, "Unknown kind of inputs 'DataFrame'"),
    ],
)
def test_a_score_that_is_no_sum_of_points_is_refused(model, inputs, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.frozen_attack(TABLE, SCENARIO, model.fit(DUMMIES, BAD), inputs=inputs)


def test_a_model_may_have_levels_that_the_table_lacks():
    table = pd.DataFrame({"x": ["rent"] * 20 + ["own"] * 20, "y": [1] * 19 + [0] * 20 + [1]})
    scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"x": {"flat": 30}})
    piped = logistic(OneHotEncoder()).fit(table[["x"]], table["y"])
    bare = logistic().fit(pd.get_dummies(table[["x"]]), table["y"])
    assert lg.frozen_attack(table[:20], scenario, piped).costs.tolist() == [30] * 19
    assert lg.frozen_attack(table[:20], scenario, bare, inputs="dummies").costs.tolist() == [30] * 19
    with pytest.raises(lg.LpgameError, match="'x_own'"):  # which might as well be another column
        lg.frozen_attack(table[:20], scenario, bare)


def test_nobody_moves_to_an_empty_bin_that_the_model_cannot_score():
    table = pd.DataFrame({"x": [1] * 8 + [9] * 8, "y": [1] * 8 + [0] * 8})
    scenario = lg.Scenario(label="y", bad=1, profit=100, attributes={"x": {"per_level": 10, "edges": [3, 6]}})
    levels = lg.bin_table(table, scenario)
    for unknown, cost in {"error": 20, "ignore": 10}.items():
        model = logistic(OneHotEncoder(handle_unknown=unknown)).fit(levels[["x"]], levels["y"])
        assert lg.frozen_attack(table, scenario, model, threshold=0.6).costs.tolist() == [cost] * 8


@pytest.mark.parametrize(
    ("bad", "good"), [("Charged Off", "Fully Paid"), ("Written off", "Paid"), (1, 0), (2, 1), (1, 2), (1, -1)]
)
def test_the_bad_class_is_the_scenarios_label(bad, good):
    table = TABLE.assign(status=np.where(BAD, bad, good))
    model = logistic().fit(DUMMIES, table["status"])
    at = list(model.classes_).index(bad)
    attack = lg.frozen_attack(table, SCENARIO.changed(bad=[bad]), model, threshold=0.3)
    assert attack.score == "the logistic regression"
    assert_attack_follows(attack, lambda levels: model.predict_proba(pd.get_dummies(levels))[:, at] > 0.3)


@pytest.mark.parametrize(
    ("labels", "targets", "bad_label", "words"),
    [
        ((0, 1), (0, 1), 0, "bad_label=0 or bad_label=1"),
        ((0, 1), (1, 0), 1, "bad_label=0 or bad_label=1"),
        ((False, True), (True, False), True, "bad_label=False or bad_label=True"),
        (("lost", "paid"), ("b", "g"), "b", "bad_label='b' or bad_label='g'"),
        (("lost", "paid"), (False, True), False, "ranks backwards"),
        (("lost", "paid"), (False, True), True, "ranks backwards"),
        (("lost", "paid"), ("paid", "lost"), "paid", "ranks backwards"),
    ],
)
def test_a_bad_class_in_doubt_must_be_said(labels, targets, bad_label, words):
    table, scenario = TABLE.assign(status=np.where(BAD, *labels)), SCENARIO.changed(bad=[labels[0]])
    model = logistic().fit(DUMMIES, np.where(BAD, *targets))
    with pytest.raises(lg.LpgameError, match=words):
        lg.frozen_attack(table, scenario, model)
    attack = lg.frozen_attack(table, scenario, model, bad_label=bad_label)
    assert_attack_follows(attack, lambda levels: model.predict(pd.get_dummies(levels)) == bad_label)


def fixed(model, threshold, **keys):
    return FixedThresholdClassifier(model, threshold=threshold, **keys)


CUT_OFFS = {
    "fixed": lambda: fixed(logistic(OneHotEncoder()), 0.2),
    "auto": lambda: fixed(logistic(OneHotEncoder()), "auto"),
    "nobody": lambda: fixed(logistic(OneHotEncoder()), 0.0),
    "about the bad": lambda: fixed(logistic(OneHotEncoder()), 0.2, pos_label="Charged Off"),
    "on the score": lambda: fixed(logistic(OneHotEncoder()), 0.7, response_method="decision_function"),
    "no chances": lambda: fixed(make_pipeline(OneHotEncoder(), RidgeClassifier()), 0.3, pos_label="Charged Off"),
    "last step": lambda: make_pipeline(OneHotEncoder(), fixed(logistic(), 0.8)),
    "searched": lambda: GridSearchCV(fixed(logistic(OneHotEncoder()), 0.5), {"threshold": [0.1, 0.9]}, cv=2),
    "frozen": lambda: fixed(FrozenEstimator(logistic(OneHotEncoder()).fit(LEVELS, TABLE["status"])), 0.8),
    "tuned": lambda: TunedThresholdClassifierCV(logistic(OneHotEncoder()), cv=2),
    "tuned for the bad": lambda: make_pipeline(
        OneHotEncoder(),
        TunedThresholdClassifierCV(logistic(), scoring=make_scorer(f1_score, pos_label="Charged Off"), cv=2),
    ),
}


@pytest.mark.parametrize("form", CUT_OFFS)
def test_a_models_own_cut_off_holds(form):
    model = CUT_OFFS[form]().fit(LEVELS, TABLE["status"])
    assert_attack_follows(lg.frozen_attack(TABLE, SCENARIO, model), lambda rows: model.predict(rows) == "Charged Off")


@pytest.mark.parametrize("positive", [False, True])
def test_a_cut_off_at_a_rows_own_chance(positive):
    model = logistic().fit(DUMMIES, BAD)
    chance = model.predict_proba(DUMMIES[BAD])[0, int(positive)]
    model = fixed(model, chance, pos_label=positive)
    attack = lg.frozen_attack(TABLE, SCENARIO, model)
    assert_attack_follows(attack, lambda levels: model.predict(pd.get_dummies(levels)))


def test_a_threshold_takes_the_place_of_the_models_own():
    model = fixed(logistic(), 0.9).fit(codes(LEVELS), ~BAD)
    audit = lg.audit(TABLE, SCENARIO, folds=0, score=model, threshold=0.3, inputs="codes", bad_label=False)
    assert_attack_follows(audit.frozen, lambda levels: model.predict_proba(codes(levels))[:, 0] > 0.3)


class Lenient(LogisticRegression):
    def predict(self, X):
        return self.decision_function(X) > 1


@pytest.mark.parametrize(
    ("model", "keys", "words"),
    [
        (RidgeClassifier().fit(DUMMIES, BAD), {"threshold": 0.3}, "no log-odds"),
        (SGDClassifier("modified_huber", random_state=0).fit(DUMMIES, BAD), {"threshold": 0.3}, "no log-odds"),
        (fixed(SGDClassifier("modified_huber", random_state=0), 0.3).fit(DUMMIES, BAD), {}, "no log-odds"),
        (Lenient().fit(DUMMIES, BAD), {}, "Give threshold="),
        (logistic(), {}, "has been fitted"),
        (logistic().fit(DUMMIES, np.arange(len(BAD)) % 3), {}, "classes 0, 1, 2"),
        (logistic().fit(DUMMIES, BAD), {"bad_label": "bad"}, "not one of the model's classes"),
        (None, {"threshold": 0.3}, "threshold is for a fitted model"),
        ("card.json", {}, "The score is a str"),
    ],
)
def test_what_has_no_known_cut_off_or_class_is_refused(model, keys, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.frozen_attack(TABLE, SCENARIO, model, **keys)


RAW = TABLE.assign(home=TABLE["home"].astype("category"), age=np.arange(len(TABLE)) % 50 + 20)


def trees():
    return HistGradientBoostingClassifier(max_iter=10, max_depth=3, random_state=0)


def scaled_and_encoded():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    return logistic(make_column_transformer((numbers, ["usage", "income"]), (OneHotEncoder(), ["home"])))


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (trees(), ["home", "age", "usage", "income", "score"]),
        (RandomForestClassifier(3, max_depth=3, random_state=0), ["income", "score"]),
        (scaled_and_encoded(), ["home", "usage", "income"]),
        (make_pipeline(OneHotEncoder(), trees()).set_params(onehotencoder__sparse_output=False), ["home"]),
        (logistic(), ["score"]),
    ],
)
def test_a_model_of_raw_columns_is_attacked_as_its_function(model, names):
    model.fit(RAW[names], RAW["status"])
    scenario = SCENARIO.changed(miss_cost=2)
    attack = lg.frozen_attack(RAW[:150], scenario, model, inputs="raw")
    function = lg.frozen_attack(RAW[:150], scenario, lambda rows: model.predict_proba(rows[names])[:, 0])
    assert attack.costs.tolist() == function.costs.tolist() and attack.expected_cost == function.expected_cost


@pytest.mark.parametrize("model", [fixed(trees(), 0.2), make_pipeline(StandardScaler(), RidgeClassifier())])
def test_a_model_of_raw_columns_keeps_its_own_cut_off(model, tmp_path):
    names = ["score", "income"]
    RAW.to_csv(tmp_path / "loans.csv", index=False)
    attack = lg.frozen_attack(tmp_path / "loans.csv", SCENARIO, model.fit(RAW[names], BAD), inputs="raw")
    assert attack.initial_miss_rate == pytest.approx(1 - model.predict(RAW[names][BAD]).mean())
    assert not model.predict(attack.rows["value"][names]).any()


NUMBERS = RAW[["score", "income"]]


@pytest.mark.parametrize("model", [trees, logistic, lambda: logistic(StandardScaler())])
@pytest.mark.parametrize(
    "features",
    [
        codes(LEVELS)[["score", "income"]],
        codes(LEVELS)[["score", "income"]].assign(age=RAW["age"]),
        weights_of_evidence(LEVELS)[["score", "income"]],
        (NUMBERS - NUMBERS.mean()) / NUMBERS.std(),
        NUMBERS.assign(score=codes(LEVELS)["score"]),
        np.log(NUMBERS),
        NUMBERS,
    ],
    ids=["codes", "codes and another column", "weights of evidence", "standardised", "codes and raw", "logged", "raw"],
)
def test_the_names_of_columns_alone_do_not_prove_raw_values(model, features):
    with pytest.raises(lg.LpgameError, match='inputs="raw"'):
        lg.frozen_attack(RAW, SCENARIO, model().fit(features, BAD))


@pytest.mark.parametrize(
    ("features", "labels", "words"),
    [
        (NUMBERS.to_numpy(), BAD, "among its feature names"),
        (NUMBERS.assign(other=1), BAD, "'other', which the table lacks"),
        (NUMBERS, ~BAD, "ranks backwards"),
    ],
)
def test_raw_inputs_must_fit_the_table(features, labels, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.frozen_attack(RAW, SCENARIO, trees().fit(features, labels), inputs="raw")
