"""The paper's figures on folds are those of all held-out rows together."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.evidence.split import Split
from lpgame.game.on_rows import on_rows

FIXED = {"fixed": True}
RANDOM = np.random.default_rng(0)
IS_BAD = np.arange(403) % 2 == 1
# The column is right on nine rows in ten, so that every fold learns the same rule.
TABLE = pd.DataFrame(
    {
        "x": np.where((RANDOM.random(len(IS_BAD)) < 0.9) == IS_BAD, "low", "high"),
        "constant": "same",
        "y": IS_BAD.astype(int),
        "weight": RANDOM.lognormal(0, 0.8, len(IS_BAD)),
        "amount": RANDOM.uniform(10, 190, len(IS_BAD)),
    }
)
SCENARIO = lg.Scenario(
    label="y",
    bad=1,
    profit=100,
    bad_share=0.3,
    weight="weight",
    miss_cost={"column": "amount"},
    false_alarm_cost=100,
    attributes={"x": FIXED},
)
CHECKS = [lg.Check("look", 1, {"x": lg.fixed()})]


def by_hand():
    """The expected cost and the error of blocking the low rows, on the whole table."""
    bad, good = TABLE[IS_BAD], TABLE[~IS_BAD]
    missed, blocked = bad["x"] == "high", np.average(good["x"] == "low", weights=good["weight"])
    cost = 0.3 * np.average(missed * bad["amount"], weights=bad["weight"]) + 0.7 * 100 * blocked
    return pytest.approx((cost, 0.3 * np.average(missed, weights=bad["weight"]) + 0.7 * blocked))


def test_the_audit_pools_its_folds_and_keeps_their_spread():
    state = lg.audit(TABLE, SCENARIO).holdout.equilibrium
    assert (state.mean.expected_cost, state.mean.error) == by_hand()
    folds = Split.read(TABLE, SCENARIO, folds=5).held_out
    errors = [on_rows(lg.evaluate(fold.training.game), fold.training, fold.held_out, 0).error for fold in folds]
    assert state.sd.error == pytest.approx(np.std(errors, ddof=1))
    assert state.mean.error != pytest.approx(np.mean(errors))


def test_a_selection_and_a_plan_pool_their_folds():
    best = lg.select(TABLE, SCENARIO).iloc[0]
    assert (best["expected_cost"], best["error"]) == by_hand()
    assert (best["score"], lg.select(TABLE, SCENARIO, by="error")["score"][0]) == by_hand()
    plan = lg.plan_verification(TABLE, SCENARIO, checks=CHECKS)
    assert (plan.expected_cost, plan.error) == by_hand()


def test_passing_everyone_costs_what_having_no_classifier_does():
    scenario = SCENARIO.changed(attributes={"constant": FIXED})
    holdout, subsets = lg.audit(TABLE, scenario).holdout, lg.select(TABLE, scenario)
    costs = [holdout.initial.mean.expected_cost, subsets["expected_cost"][0], subsets["score"][0]]
    assert costs == pytest.approx([holdout.cost_without_classifier] * 3)


def test_rows_are_costed_at_their_own_stakes_while_the_classifier_keeps_its_threshold():
    training = Split.read(TABLE, SCENARIO).training
    later = replace(training, stakes=replace(training.stakes, bad_share=0.99))
    before, after = (on_rows(lg.evaluate(training.game), training, rows, 0) for rows in (training, later))
    assert (after.miss_rate, after.false_alarm_rate) == (before.miss_rate, before.false_alarm_rate)
    assert after.error == pytest.approx(0.99 * before.miss_rate + 0.01 * before.false_alarm_rate)
    assert after.bad_rate_approved > 0.9
