"""LightGBM's names and XGBoost's 32 bits. Stand-ins have these quirks. The libraries run too, if installed."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import lpgame as lg

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "home type": RANDOM.choice(["own home", "rent room", "other"], 900),
        "net income": RANDOM.integers(1, 5, 900) * 1e3,
    }
)
TABLE["y"] = (RANDOM.random(900) < expit(9 * (TABLE["home type"] == "rent room") + 8 - TABLE["net income"] / 200)) * 1
SCENARIO = lg.Scenario(label="y", bad=1, profit=100, attributes={"home type": {"flat": 60}, "net income": {"flat": 70}})
LEVELS = lg.bin_table(TABLE, SCENARIO).drop(columns="y")
DUMMIES = pd.get_dummies(LEVELS, dtype=float)
CODES = LEVELS.apply(lambda column: column.cat.codes).iloc[:, ::-1]  # in another order than the scenario's


class Linear(ClassifierMixin, BaseEstimator):
    """It takes its inputs by position."""

    def fit(self, inputs, labels):
        self.inner_ = LogisticRegression(C=1e4).fit(np.asarray(inputs), labels)
        self.classes_ = self.inner_.classes_
        return self

    def predict_proba(self, inputs):
        return self.inner_.predict_proba(np.asarray(inputs))

    def predict(self, inputs):
        return self.inner_.predict(np.asarray(inputs))


class Renaming(Linear):
    def fit(self, inputs, labels):
        names = getattr(inputs, "columns", [f"Column_{at}" for at in range(inputs.shape[1])])
        self.feature_names_in_ = self.feature_name_ = [name.replace(" ", "_") for name in names]
        return super().fit(inputs, labels)


class SinglePrecision(Linear):
    objective = "binary:logistic"
    get_booster = None

    def fit(self, inputs, labels):
        self.feature_names_in_ = list(getattr(inputs, "columns", []))
        return super().fit(inputs, labels)

    def predict_proba(self, inputs):
        chances = expit(self.predict(inputs, output_margin=True))
        return np.column_stack([1 - chances, chances])

    def predict(self, inputs, output_margin=False):
        margins = self.inner_.decision_function(np.asarray(inputs)).astype(np.float32)
        return margins if output_margin else (margins > 0) * 1


@pytest.fixture(params=["stand-in", "lightgbm"])
def lightgbm(request):
    if request.param == "stand-in":
        return Renaming()
    return pytest.importorskip("lightgbm").LGBMClassifier(num_leaves=2, verbose=-1, n_jobs=1)


@pytest.fixture(params=["stand-in", "xgboost"])
def xgboost(request):
    if request.param == "stand-in":
        return SinglePrecision()
    return pytest.importorskip("xgboost").XGBClassifier(max_depth=1, min_child_weight=0, learning_rate=1, n_jobs=1)


def assert_read_right(model, fitted_on, **arguments):
    missed = np.mean(model.fit(fitted_on, TABLE["y"]).predict(fitted_on)[TABLE["y"] == 1] == 0)
    assert 0 < missed < 0.5
    assert lg.frozen_attack(TABLE, SCENARIO, model, **arguments).initial_miss_rate == pytest.approx(missed)


@pytest.mark.parametrize(
    ("fitted_on", "inputs"),
    [
        (DUMMIES, None),
        (DUMMIES, "dummies"),
        (DUMMIES.to_numpy(), "dummies"),
        (CODES, "codes"),
        (TABLE[["net income"]], "raw"),
    ],
)
def test_names_that_had_spaces(lightgbm, fitted_on, inputs):
    assert_read_right(lightgbm, fitted_on, inputs=inputs)


def test_names_that_cannot_be_restored_are_refused(lightgbm):
    lightgbm.fit(DUMMIES, TABLE["y"])
    with pytest.raises(lg.LpgameError, match="may be any of"):
        lg.frozen_attack(TABLE.replace("other", "own_home"), SCENARIO, lightgbm, inputs="dummies")
    with pytest.raises(lg.LpgameError, match="underscores were spaces"):
        lg.frozen_attack(TABLE.replace("own home", "other"), SCENARIO, lightgbm, inputs="dummies")


def test_chances_near_1_in_32_bits_are_still_a_sum(xgboost):
    assert_read_right(xgboost, CODES, inputs="codes")
    assert_read_right(make_pipeline(OneHotEncoder(sparse_output=False), xgboost), LEVELS)


def test_a_32_bit_chance_at_the_threshold_passes():
    def chance(rows):
        return np.where(rows["home type"] == "rent room", 0.9, 0.3).astype(np.float32)

    missed = np.mean(TABLE["home type"][TABLE["y"] == 1] != "rent room")
    assert lg.frozen_attack(TABLE, SCENARIO, chance, threshold=0.3).initial_miss_rate == pytest.approx(missed)
