"""`Audit.advice`, on tables whose costs can be worked out by hand."""

import math
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lpgame as lg
from lpgame.auditing.flips import Flip
from lpgame.evidence.paired import Lead
from lpgame.scorecards.advice import trials
from lpgame.scorecards.fit.rivals import ridge_logistic

CELLS = [("high", "clean"), ("high", "late"), ("low", "clean"), ("low", "late")] * 2
KINDS = pd.DataFrame(CELLS, columns=["income", "bureau"]).assign(y=[0] * 4 + [1] * 4, pet="cat")
BUREAU_ALONE = (0.10 + 0.40) / 2
BOTH = (0.19 + 0.08) / 2  # asking for a high income too, if nobody can fake it
CHECKED = (0.81 + 0.08) / 2  # those whom that card approves
PRICE = 0.05 * CHECKED


def table_of(counts):
    return KINDS.loc[KINDS.index.repeat(counts)].reset_index(drop=True)


TABLE = table_of(10 * np.array([81, 9, 9, 1, 8, 12, 32, 48]))
BUREAU_CARD = lg.Scorecard({"bureau": {"clean": 1, "late": 0}}, cutoff=1)
BOTH_CARD = lg.Scorecard({"bureau": {"clean": 1, "late": 0}, "income": {"high": 1, "low": 0}}, cutoff=2)


def scenario(lie=10, price=0.05, **changes):
    attributes = {"income": {"flat": lie}, "bureau": {"fixed": True}, "pet": {"flat": 1}}
    checks = [lg.Check("payslip", price, {"income": lg.fixed()}), lg.Check("vet", 0, {"pet": lg.fixed()})]
    return lg.Scenario(label="y", bad=1, profit=100, attributes=attributes, **{"checks": checks} | changes)


def test_the_advice_is_the_plan_against_individuals_and_shares_its_fits(monkeypatch):
    plan = lg.plan_verification(TABLE, scenario(), against="individuals", folds=2)
    fitted_sets = []
    hardened = trials._FITS["hardened"]

    def noting(cards):
        fitted_sets.append([check.name for check in cards.checks])
        return hardened(cards)

    monkeypatch.setitem(trials._FITS, "hardened", noting)
    audit = lg.audit(TABLE, scenario(), folds=2)
    advice = audit.advice
    assert (advice.deploy, advice.checks, advice.card) == ("hardened", plan.checks, plan.card)
    assert (advice.checks, advice.columns, advice.dropped) == (("payslip",), ("income", "bureau"), ("pet",))
    assert advice.expected_cost == pytest.approx(plan.expected_cost) == pytest.approx(BOTH, abs=1e-3)
    assert advice.saving.mean == pytest.approx(audit.individuals.current.expected_cost - advice.expected_cost - PRICE)
    assert (advice.price, advice.checked_share) == pytest.approx((plan.price, plan.checked_share))
    assert (advice.price, advice.checked_share) == pytest.approx((PRICE, CHECKED))
    assert advice.saving_from_checks.mean == pytest.approx(BUREAU_ALONE - BOTH - PRICE, abs=1e-3)
    assert (advice.basis, advice.flips, audit.table_name) == ("held-out rows", (), None)

    # The check also declines those with a low income and a clean record.
    differences = ((TABLE["income"] == "low") & (TABLE["bureau"] == "clean")) * (2 * TABLE["y"] - 1)
    differences -= 0.05 * ((TABLE["income"] == "high") & (TABLE["bureau"] == "clean"))
    assert advice.saving_from_checks.margin == pytest.approx(1.96 * stats.sem(differences), rel=0.01)
    assert [option.checks for option in advice.options] == [("payslip",), ()]
    assert [option.is_tied for option in advice.options] == [True, not advice.saving_from_checks.is_beyond_noise]
    assert fitted_sets.count(["payslip"]) == 1 + 2  # on all rows and on each fold


def test_a_free_check_that_adds_nothing_is_not_bought_beside_one_that_pays():
    pets = np.random.default_rng(0).choice(list("abcdefgh"), len(TABLE))
    advice = lg.audit(TABLE.assign(pet=pets), scenario(), folds=3).advice
    assert advice.checks == ("payslip",)


def test_without_held_out_rows_no_change_is_advised():
    audit = lg.audit(TABLE, scenario(checks=[]), folds=0)
    advice = audit.advice
    assert (advice.deploy, advice.is_change, advice.basis) == ("no_classifier", False, "training rows")
    assert advice.unproven.saving == Lead(pytest.approx(0.5 - BUREAU_ALONE), math.inf)
    assert advice.unproven.rows_needed is None and "can prove no change" in lg.audit_text(audit)


@pytest.mark.parametrize(("price", "budget"), [(0.3, 1), (0.05, 0.01)])
def test_a_check_must_both_pay_and_fit_the_budget(price, budget):
    advice = lg.audit(TABLE, scenario(price=price, budget=budget), folds=2).advice
    assert (advice.checks, advice.price, advice.options[0].checks) == ((), 0, ())
    assert advice.expected_cost == pytest.approx(BUREAU_ALONE)


def test_a_check_stops_paying_where_the_lie_gets_too_dear():
    """At its cost of 140 nobody lies. At half of that, the card without checks lets 40% of the bad in."""
    advice = lg.audit(TABLE, scenario(lie=140, price=0.02), folds=2).advice
    (flip,) = [each for each in advice.flips if each.kind == "check"]
    gamed, left_alone = (0.19 + 0.40) / 2, BOTH
    crossing = 0.5 * 2 ** ((gamed - (BOTH + 0.02 * CHECKED)) / (gamed - left_alone))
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
    advice = lg.audit(TABLE, scenario(price=0.3), score=BUREAU_CARD, fitted_elsewhere=True, folds=2).advice
    assert (advice.deploy, advice.is_change, advice.checks) == ("current", False, ())
    assert (advice.basis, advice.saving.mean, advice.cutoff) == ("all rows", 0, 1)
    differences = (TABLE["bureau"] == "late") * (2 * TABLE["y"] - 1)
    assert advice.saving_over_no_classifier.margin == pytest.approx(1.96 * stats.sem(differences), rel=0.01)


def test_a_check_for_the_own_rule_is_a_smaller_change_than_a_new_card():
    audit = lg.audit(TABLE, scenario(), score=BOTH_CARD, fitted_elsewhere=True, folds=2)
    advice = audit.advice
    assert (advice.deploy, advice.rule, advice.checks, advice.cutoff) == ("current", "current", ("payslip",), 2)
    assert advice.saving.mean == advice.saving_from_checks.mean == pytest.approx((0.40 - 0.08) / 2 - PRICE)
    # The check stops 32% of the bad if all game, and its price is earned back if PRICE / 0.16 of them do.
    assert advice.strategic_share_range == pytest.approx((PRICE / 0.16, 1))
    assert advice.saving_by_strategic_share == pytest.approx({0.5: 0.08 - PRICE, 1: 0.16 - PRICE})
    text = " ".join(lg.audit_text(audit).split())
    assert "more than 13.9% of bad" in text and "Naive Bayes" not in text.split("Against one coordinated")[0]


def test_rows_that_the_own_rule_may_know_prove_no_check_for_it():
    audit = lg.audit(TABLE, scenario(), score=BOTH_CARD, folds=2)
    assert (audit.advice.rule, audit.advice.checks) == ("hardened", ("payslip",))
    unproven = lg.audit(TABLE, scenario(), score=BOTH_CARD, folds=0).advice.unproven
    assert unproven.checks == ("payslip",) and not unproven.saving.is_beyond_noise


@pytest.mark.parametrize("kind", ["card", "function"])
def test_a_new_cut_off_is_a_smaller_change_than_a_new_card(kind):
    def chance_of_bad(rows):
        return np.where(rows["bureau"] == "clean", 0.3, 0.7)

    too_lenient = {"score": chance_of_bad, "threshold": 0.9}
    if kind == "card":
        too_lenient = {"score": lg.Scorecard(BUREAU_CARD.points, cutoff=0)}
    audit = lg.audit(TABLE, scenario(checks=[]), fitted_elsewhere=True, folds=2, **too_lenient)
    advice = audit.advice
    assert (advice.deploy, advice.rule, advice.is_change) == ("current", "new_cutoff", True)
    assert advice.cutoff == pytest.approx(1 if kind == "card" else 0.5)
    assert advice.expected_cost == pytest.approx(BUREAU_ALONE)
    assert advice.card.approves(TABLE).tolist() == (TABLE["bureau"] == "clean").tolist()
    assert "move its cut-off to" in lg.audit_text(audit)


def test_an_own_rule_that_costs_more_than_none_is_dropped():
    income_alone = lg.Scorecard({"income": {"high": 1, "low": 0}}, cutoff=1)
    only_income = scenario().changed(attributes={"income": {"flat": 10}}, checks=[])
    advice = lg.audit(TABLE, only_income, score=income_alone, folds=2).advice
    assert (advice.deploy, advice.is_change) == ("no_classifier", True)
    assert advice.saving.mean == pytest.approx(0.10 / 2)


def test_the_small_card_wins_a_tie_with_the_plain_one():
    advice = lg.audit(TABLE, scenario(checks=[]), folds=2).advice
    assert (advice.deploy, advice.rule, advice.columns) == ("hardened", "hardened", ("bureau",))


def test_the_rows_that_are_said_to_settle_it_do():
    def advice_on(copies):
        table = table_of(copies * np.array([0, 0, 56, 44, 0, 0, 44, 56]))
        return lg.audit(table, scenario(checks=[]), folds=2).advice

    few = advice_on(1)
    assert (few.deploy, few.unproven.over) == ("no_classifier", "no_classifier")
    assert 0 < few.unproven.saving.mean < few.unproven.saving.margin
    assert 200 < few.unproven.rows_needed < 4_000
    assert advice_on(math.ceil(few.unproven.rows_needed / 200)).deploy == "hardened"


def test_two_rules_side_by_side():
    audit = lg.audit(TABLE, scenario(), score=BUREAU_CARD, folds=2)
    own, card = audit.advice.side_by_side
    assert (own.rule, own.cutoff, card.rule, card.cutoff) == ("current", 1, "hardened", audit.advice.card.cutoff)
    assert own.gini == pytest.approx(0.9 - 0.4) and card.gini > own.gini
    assert astuple(own.approved) == pytest.approx(((0.9 + 0.4) / 2, 0.4 / 1.3))
    assert astuple(card.approved) == astuple(card.approved_attacked) == pytest.approx(((0.81 + 0.08) / 2, 0.08 / 0.89))
    assert astuple(own.swap_set) == pytest.approx(((0.09 + 0.32) / 2, 0.32 / 0.41))
    assert card.swap_set.share == 0 and math.isnan(card.swap_set.bad_rate)
    assert "78.0%" in lg.audit_text(audit, full=True)


@pytest.mark.parametrize("own", [None, BUREAU_CARD])
def test_a_change_is_advised_only_if_the_test_rows_prove_it(own):
    advice = lg.audit(TABLE, scenario(), test=TABLE[::2], score=own, folds=2).advice
    assert (advice.rule, advice.checks, advice.basis) == ("hardened", ("payslip",), "test rows")
    later = table_of(10 * np.array([10, 0, 80, 10, 8, 12, 32, 48]))  # the good have lost their incomes
    advice = lg.audit(TABLE, scenario(), test=later, score=own, folds=2).advice
    assert (advice.rule, advice.checks) == ("current" if own else "hardened", ())
    assert advice.expected_cost == pytest.approx(BUREAU_ALONE)


def fitted_by_heart(problem):
    """A regression on all levels of the columns that are fixed or checked."""
    verified = {"bureau", *(name for check in problem.checks for name in check.attributes)}
    return ridge_logistic(problem, np.isin(list(problem.bins), list(verified)))


def test_a_check_is_dropped_from_the_winning_set_unless_it_earns_its_place(monkeypatch):
    """The vet's check helps on the training rows, by chance, so only the set of both is a finalist."""
    monkeypatch.setattr("lpgame.scorecards.advice.contest._FINALISTS", 1)
    monkeypatch.setattr("lpgame.scorecards.fit.groundwork.telling_alone", lambda rows: set(rows.scenario.attributes))
    monkeypatch.setattr("lpgame.scorecards.fit.cards.fitted_points", lambda problem, *_: fitted_by_heart(problem))
    pets = np.random.default_rng(0).choice([f"pet {each}" for each in range(40)], len(TABLE[::5]))
    advice = lg.audit(TABLE[::5].assign(pet=pets), scenario(price=0.001), folds=3).advice
    assert [option.checks for option in advice.options[:2]] == [("payslip",), ("payslip", "vet")]


def test_a_saving_that_the_rows_cannot_prove_is_named_with_the_cure():
    table = TABLE[::10].assign(pet=np.random.default_rng(0).permutation(200) % 50, income="low", bureau="late")
    table["pet"] = "pet " + table["pet"].astype(str)
    by_heart = lg.Scorecard({"pet": (table.groupby("pet")["y"].mean() < 0.5).astype(int).to_dict()}, cutoff=1)
    data = lg.audit_data(lg.audit(table, scenario(), score=by_heart, folds=2))
    saving = data["advice"]["unproven"]["saving"]
    assert saving["mean"] > 0.1 and saving["margin"] is None and data["advice"]["checks"] == []
    assert "Buying vet for your points table" in data["verdict"][3] and "--fitted-elsewhere" in data["verdict"][3]


@pytest.mark.parametrize(("fitted_elsewhere", "rule"), [(True, "current"), (False, "hardened")])
def test_a_function_gets_checks_where_they_could_be_proven(fitted_elsewhere, rule):
    def chance_of_bad(rows):
        return np.where((rows["bureau"] == "clean") & (rows["income"] == "high"), 0.1, 0.8)

    advice = lg.audit(TABLE, scenario(), score=chance_of_bad, fitted_elsewhere=fitted_elsewhere, folds=2).advice
    assert (advice.rule, advice.checks) == (rule, ("payslip",))
    assert not advice.is_exhaustive


def test_a_plain_card_is_advised_where_it_is_clearly_better_and_obeys_monotone(monkeypatch):
    monkeypatch.setattr("lpgame.scorecards.fit.cards.fitted_points", lambda problem, *_: np.zeros(problem.levels))
    rows = [
        (x, y) for x, counts in enumerate([(20, 180), (170, 30), (130, 70)]) for y in (0, 1) for _ in range(counts[y])
    ]
    rising = lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {"fixed": True, "monotone": "up"}})
    advice = lg.audit(pd.DataFrame(rows, columns=["x", "y"]), rising, folds=2).advice
    assert advice.rule == "drop_cheap" and list(advice.card.points["x"]) == ["<1", "1+"]


def with_catch(catch, price=0.05):
    return scenario(checks=[lg.Check("payslip", price, {"income": lg.fixed()}, catch)])


def test_the_audit_gives_the_catch_below_which_a_check_stops_paying():
    """The liars, 32% of the bad, are all checked, and those whom the check misses get through."""
    audit = lg.audit(TABLE, with_catch(None), folds=2)
    saving_if_all_are_found = BUREAU_ALONE - BOTH - PRICE - 0.05 * 0.32 / 2
    assert audit.advice.least_catch == pytest.approx(1 - saving_if_all_are_found / 0.16, abs=0.02)
    assert "pays only if it catches more than about 47%" in " ".join(lg.audit_text(audit).split())
    assert audit.advice.card.checks == {"payslip": ("income",)}


def test_without_a_catch_a_check_must_also_pay_if_it_misses_a_fifth():
    """At this price it saves 0.035 if it is perfect, and loses 0.026 at a catch of 0.8."""
    many = TABLE.assign(n=10)
    for catch, bought in ((1, ("payslip",)), (None, ())):
        given = with_catch(catch, price=0.18).changed(weight="n", group=None)
        assert lg.audit(many, given, folds=2).advice.checks == bought
        assert lg.plan_verification(many, given, against="individuals", folds=2).checks == bought


@pytest.mark.parametrize(("budget", "bought"), [(0.03, ("payslip",)), (0.02, ())])
def test_a_budget_limits_what_the_checks_cost_as_they_are_run(budget, bought):
    given, later = scenario(budget=budget), TABLE[::2]
    plan = lg.plan_verification(TABLE, given, against="individuals", folds=2, test=later)
    advice = lg.audit(TABLE, given, folds=2, test=later).advice
    assert (plan.checks, plan.card, plan.basis) == (advice.checks, advice.card, "test rows") and plan.checks == bought
    assert plan.expected_cost == pytest.approx(advice.expected_cost)


def test_the_users_card_keeps_its_own_checks():
    checked = lg.Scorecard(BOTH_CARD.points, 2, checks={"payslip": ["income"]})
    audit = lg.audit(TABLE, scenario(), score=checked, fitted_elsewhere=True, folds=2)
    current = audit.individuals.current
    assert (current.expected_cost, current.price) == pytest.approx((BOTH, PRICE)) and not audit.advice.is_change
    assert f"costs {BOTH + PRICE:.3f}" in lg.audit_text(audit)
