"""What is within the noise of the winner is marked as tied."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lpgame as lg

SAMPLE = np.random.default_rng(0)
IS_BAD = np.arange(2000) % 2 == 1
RIGHT = SAMPLE.random(len(IS_BAD)) < 0.8
TABLE = pd.DataFrame(
    {
        "bad": IS_BAD.astype(int),
        "one": np.where(IS_BAD == RIGHT, "low", "high"),
        "twin": np.where(SAMPLE.permutation(RIGHT) == IS_BAD, "low", "high"),
        "weak": np.where((SAMPLE.random(len(IS_BAD)) < 0.6) == IS_BAD, "low", "high"),
    }
)
NAMES = ["one", "twin", "weak"]
FIXED = lg.Scenario(label="bad", bad=1, profit=100, attributes={name: {"fixed": True} for name in NAMES})


def tied(table, column="attributes"):
    return set(table.loc[table["is_tied"], column])


def test_the_margin_is_that_of_the_corrected_t_test():
    checks = [lg.Check(name, 0, {name: lg.fixed()}) for name in NAMES]
    free = FIXED.changed(attributes={name: {} for name in NAMES})
    options = lg.plan_verification(TABLE, free, checks=checks, against="individuals", folds=3).options
    is_held_out = options["fold_scores"].map(bool)
    differences = np.array(options["fold_scores"][is_held_out].tolist()) - options["fold_scores"][0]
    margins = stats.t.ppf(0.975, 2) * differences.std(axis=1, ddof=1) * np.sqrt(1 / 3 + 1 / 2)
    assert options["tie_margin"][is_held_out].tolist() == pytest.approx(margins)
    assert not is_held_out.all() and not options["is_tied"][~is_held_out].any()


@pytest.mark.parametrize("seed", range(3))
def test_twins_tie_whichever_wins_and_a_weak_column_does_not(seed):
    assert tied(lg.select(TABLE, FIXED, size=1, seed=seed)) == {("one",), ("twin",)}


def test_with_no_size_the_fewest_attributes_within_the_noise_win():
    random = np.random.default_rng(0)
    shifts = {"strong": 1.5, "second": 0.7, "third": 0.7}
    table = pd.DataFrame({name: random.normal(size=400) + shift * IS_BAD[:400] for name, shift in shifts.items()})
    scenario = FIXED.changed(attributes={name: {"fixed": True} for name in shifts}, bins=4)
    subsets = lg.select(table.assign(bad=TABLE["bad"]), scenario, search="exhaustive")
    best = subsets.loc[subsets["score"].idxmin()]
    assert subsets["attributes"][0] == ("strong",)
    assert best["is_tied"] and best["score"] < subsets["score"][0] - 0.005


def test_the_winner_among_equals_is_not_flattered():
    """Four columns are right on exactly 80% of each class, so a winner's lead on some folds is a loss on the others."""
    random = np.random.default_rng(0)
    is_bad = np.arange(400) >= 200
    columns = {name: is_bad ^ np.concatenate([random.permutation(200) < 40 for _ in range(2)]) for name in "abcd"}
    table = pd.DataFrame(columns).assign(bad=is_bad.astype(int))
    rows = lg.select(table, FIXED.changed(attributes={name: {"fixed": True} for name in columns}), size=1)
    assert rows["expected_cost"][1:4].tolist() == pytest.approx([0.2] * 3)
    assert rows["score"][0] == pytest.approx(0.2) and rows["expected_cost"][0] > 0.21


def test_a_price_breaks_a_tie():
    assert tied(lg.select(TABLE, FIXED, size=1, prices={"one": 0.15})) == {("twin",)}


def test_only_equal_scores_tie_in_a_game():
    shares = {"one": 80, "twin": 80, "near": 79}
    attributes = [lg.Attribute(name, [n, 100 - n], [100 - n, n], cost=lg.fixed()) for name, n in shares.items()]
    subsets = lg.select(lg.Game(attributes, profit=100), size=1)
    assert tied(subsets) == {("one",), ("twin",)}
    assert subsets["tie_margin"].isna().all()


@pytest.mark.parametrize("against", ["coordinated", "individuals"])
def test_twin_checks_tie_unless_one_is_over_the_budget(against):
    scenario = lg.Scenario(label="bad", bad=1, profit=100, attributes={"one": {"flat": 1}, "twin": {"flat": 1}})
    checks = [lg.Check("a", 0.1, {"one": lg.fixed()}), lg.Check("b", 0.101, {"twin": lg.fixed()})]
    plan = lg.plan_verification(TABLE, scenario, checks=checks, against=against)
    assert tied(plan.options, "checks") - {("a", "b")} == {("a",), ("b",)}
    assert ("a",) in tied(plan.curve, "checks")
    plan = lg.plan_verification(TABLE, scenario, plan.price * 1.005, checks=checks, against=against)
    assert tied(plan.options, "checks") - {("a", "b")} == {("a",)}
