"""`Audit.advice`, on tables whose costs can be worked out by hand."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.auditing.flips import Flip
from lpgame.evidence import trials

CELLS = [("high", "clean"), ("high", "late"), ("low", "clean"), ("low", "late")] * 2
KINDS = pd.DataFrame(CELLS, columns=["income", "bureau"]).assign(y=[0] * 4 + [1] * 4, pet="cat")
BUREAU_ALONE = (0.10 + 0.40) / 2
BOTH = (0.19 + 0.08) / 2  # asking for a high income too, if nobody can fake it


def table_of(counts):
    return KINDS.loc[KINDS.index.repeat(counts)].reset_index(drop=True)


TABLE = table_of(10 * np.array([81, 9, 9, 1, 8, 12, 32, 48]))


def scenario(lie=10, price=0.05, **changes):
    attributes = {"income": {"flat": lie}, "bureau": {"fixed": True}, "pet": {"flat": 1}}
    checks = [lg.Check("payslip", price, {"income": lg.fixed()}), lg.Check("vet", 0, {"pet": lg.fixed()})]
    return lg.Scenario(label="y", bad=1, profit=100, attributes=attributes, checks=checks, **changes)


@pytest.fixture(autouse=True)
def without_the_coordinated_plan(monkeypatch):
    """It takes most of an audit's time, and the advice does not use it."""
    monkeypatch.setattr("lpgame.auditing.audit.best_plan", lambda *arguments: None)


def test_the_advice_is_the_plan_against_individuals_and_shares_its_fits(monkeypatch):
    plan = lg.plan_verification(TABLE, scenario(), against="individuals", folds=2)
    lie_costs = []
    fitted = trials._fitted

    def noting_costs(moves, settings, names):
        if names:
            lie_costs.append([moves.game.attribute(name).move_costs.max() for name in ("income", "pet")])
        return fitted(moves, settings, names)

    monkeypatch.setattr(trials, "_fitted", noting_costs)
    audit = lg.audit(TABLE, scenario(), folds=2)
    advice = audit.advice
    assert (advice.deploy, advice.checks, advice.card) == ("hardened", plan.checks, plan.card)
    assert (advice.checks, advice.columns, advice.dropped) == (("payslip",), ("income", "bureau"), ("pet",))
    assert advice.expected_cost == pytest.approx(plan.expected_cost) == pytest.approx(BOTH, abs=1e-3)
    assert advice.saving.mean == pytest.approx(audit.individuals.current.expected_cost - advice.expected_cost - 0.05)
    assert advice.saving_from_checks.mean == pytest.approx(BUREAU_ALONE - BOTH - 0.05, abs=1e-3)
    assert (advice.basis, advice.flips, audit.table_name) == ("held-out rows", (), None)

    by_fold = dict(zip(plan.options["checks"], plan.options["fold_scores"], strict=True))
    differences = np.subtract(by_fold[()], by_fold[("payslip",)])
    assert advice.saving_from_checks.margin == pytest.approx(12.706205 * differences.std(ddof=1) * (1 / 2 + 1) ** 0.5)
    assert [option.checks for option in advice.options] == [("payslip",), ()]
    assert [option.is_tied for option in advice.options] == [True, not advice.saving_from_checks.is_beyond_noise]
    assert sum(income == math.inf for income, _ in lie_costs) == 1 + 2  # on all rows and on each fold


def test_a_check_is_never_bought_for_columns_that_are_dropped(monkeypatch):
    """Even where the folds, by chance, favour each set with the vet's check."""
    choosing = trials.Trials.choosing

    def favouring_the_vet(self, sets, rules=("hardened",)):
        (lucky,) = choosing(self, [(lg.Check("payslip", 0, {"income": lg.fixed()}),)])
        records = choosing(self, sets, rules)
        for checks, by_rule in zip(sets, records, strict=True):
            if "vet" in [check.name for check in checks]:
                by_rule["hardened"] = replace(lucky["hardened"], checks=checks)
        return records

    monkeypatch.setattr(trials.Trials, "choosing", favouring_the_vet)
    assert lg.plan_verification(TABLE, scenario(price=0.2), against="individuals", folds=2).checks == ("vet",)
    advice = lg.audit(TABLE, scenario(price=0.2), folds=2).advice
    assert (advice.checks, advice.columns, advice.saving_from_checks) == ((), ("bureau",), None)


@pytest.mark.parametrize(("price", "budget"), [(0.2, 1), (0.05, 0.01)])
def test_a_check_must_both_pay_and_fit_the_budget(price, budget):
    advice = lg.audit(TABLE, scenario(price=price, budget=budget), folds=0).advice
    assert (advice.checks, advice.price, advice.options[0].checks) == ((), 0, ())
    assert advice.expected_cost == pytest.approx(BUREAU_ALONE)
    assert (advice.basis, advice.saving_over_no_classifier.margin) == ("training rows", math.inf)


def test_a_check_stops_paying_where_the_lie_gets_too_dear():
    """At twice its cost of 70 nobody lies. Up to the cost as given, the card without checks lets 40% of the bad in."""
    advice = lg.audit(TABLE, scenario(lie=70), folds=0).advice
    (flip,) = [each for each in advice.flips if each.kind == "check"]
    gamed, left_alone = (0.19 + 0.40) / 2, BOTH
    crossing = 2 ** ((gamed - (BOTH + 0.05)) / (gamed - left_alone))
    assert advice.checks == ("payslip",)
    assert flip == Flip("check", "payslip", pytest.approx(crossing, abs=0.015), "below")


def test_no_rule_beats_having_none(tmp_path):
    TABLE.to_csv(tmp_path / "loans.csv", index=False)
    only_income = scenario().changed(attributes={"income": {"flat": 10}}, checks=[])
    audit = lg.audit(tmp_path / "loans.csv", only_income, folds=2)
    advice = audit.advice
    assert (advice.deploy, advice.checks, advice.columns, advice.options) == ("no_classifier", (), (), ())
    assert (advice.expected_cost, advice.saving_over_no_classifier.mean) == (0.5, 0)
    assert advice.saving.mean == pytest.approx((0.10 + 1) / 2 - 0.5)
    assert audit.table_name == "loans.csv"


def test_an_own_rule_that_is_no_worse_stays():
    own = lg.Scorecard({"bureau": {"clean": 1, "late": 0}}, cutoff=1)
    advice = lg.audit(TABLE, scenario(price=0.2), score=own, folds=2).advice
    assert (advice.deploy, advice.checks, advice.basis, advice.saving.mean) == ("current", (), "all rows", 0)
    binomial_error = math.sqrt(0.1 * 0.9 / 1000 + 0.4 * 0.6 / 1000) / 2
    assert advice.saving_over_no_classifier.margin == pytest.approx(1.96 * binomial_error, rel=1e-3)


@pytest.mark.parametrize("own", [None, lg.Scorecard({"bureau": {"clean": 1, "late": 0}}, cutoff=1)])
def test_test_rows_measure_the_advice_but_do_not_change_it(own):
    later = table_of(10 * np.array([10, 0, 80, 10, 8, 12, 32, 48]))  # the good have lost their incomes
    advice = lg.audit(TABLE, scenario(), test=later, score=own).advice
    assert (advice.deploy, advice.checks, advice.basis) == ("hardened", ("payslip",), "test rows")
    assert advice.saving_from_checks.mean == pytest.approx(BUREAU_ALONE - (0.90 + 0.08) / 2 - 0.05)
    assert advice.saving_from_checks.is_beyond_noise
