"""The audit's rules against individuals, and what it says of weights, money by row and good applicants who game."""

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.report.cards import attack_data, comparison_data, describe_attack, describe_comparison
from lpgame.report.text import as_text
from lpgame.report.wording import Words
from support import loans, selection_text

TABLE, SCENARIO = loans()
SCENARIO = SCENARIO.changed(attributes={"score": {"per_level": 450}, "usage": {"fixed": True}})
TABLE = TABLE.assign(weight=np.resize([1, 2, 3], len(TABLE)))
BOOK = SCENARIO.changed(
    weight="weight",
    profit={"column": "income", "times": 0.02},
    miss_cost={"column": "income"},
    false_alarm_cost=50_000,
    good_strategic_share=0.3,
    good_profit=700,
)
FACTORS = (0.5, 1, 2)


@pytest.mark.parametrize("scenario", [SCENARIO, BOOK])
def test_without_folds_the_rules_cost_what_the_public_functions_say(scenario):
    found = lg.audit(TABLE, scenario, folds=0).individuals
    for factor in FACTORS:
        rounds = lg.retraining(TABLE, scenario, cost_factor=factor)["expected_cost"]
        hardened = lg.frozen_attack(TABLE, scenario, found.card, cost_factor=factor)
        assert found.current.by_cost_factor[factor] == pytest.approx(rounds.iloc[0])
        assert found.retrained.by_cost_factor[factor] == pytest.approx(rounds.iloc[-1])
        assert found.hardened.by_cost_factor[factor] == pytest.approx(hardened.expected_cost)


def test_the_current_rule_is_the_users_own_card():
    card = lg.Scorecard({"score": [0, 10, 20, 30]}, cutoff=20)
    audit = lg.audit(TABLE, SCENARIO, folds=2, score=card)
    attacks = [lg.frozen_attack(TABLE, SCENARIO, card, cost_factor=factor) for factor in FACTORS]
    data = lg.audit_data(audit)["individuals"]
    assert list(data) == ["current", "retrained", "fixed_only", "drop_cheap", "hardened"]
    assert data["current"]["expected_cost"] == pytest.approx(np.mean([each.expected_cost for each in attacks]))
    assert data["current"]["expected_cost_today"] == attacks[0].expected_cost_today
    assert len(audit.individuals.hardened.by_fold) == 2 and data["hardened"]["basis"] == "held-out rows"


def test_reports_say_what_the_papers_game_leaves_out(tmp_path):
    bad = TABLE[TABLE["status"] == "Charged Off"]
    mean = np.average(bad["income"], weights=bad["weight"])
    audit = lg.audit(TABLE, BOOK, test=TABLE.assign(income=2 * TABLE["income"]), cost_factors=[2])
    assert lg.audit_data(audit)["money_means"] == pytest.approx({"profit": 0.02 * mean, "miss_cost": mean})
    assert audit.holdout.cost_of_passing_everyone == pytest.approx(2 * audit.game.miss_weight)
    assert audit.frozen.cost_without_classifier == pytest.approx(audit.individuals.no_classifier.expected_cost)
    lg.write_report(audit, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    for shown in (lg.audit_text(audit), page, selection_text(lg.select(TABLE, BOOK, folds=0))):
        shown = " ".join(shown.split())
        assert f"miss_cost = {mean:,.0f}" in shown and "Good applicants stay put" in shown
    assert "do not fake" not in page and "Good spend" in page


def test_fit_and_attack_say_what_good_applicants_spend():
    comparison = lg.compare_rules(TABLE, BOOK, folds=0)
    spends = [lg.frozen_attack(TABLE, BOOK, comparison.card, cost_factor=factor).good_spend for factor in FACTORS]
    data = comparison_data(comparison)
    assert data["rules"]["hardened"]["good_spend"] == pytest.approx(np.mean(spends))
    assert "Good spend" in as_text(describe_comparison(data, Words.of_scenario(BOOK)))
    attack = lg.frozen_attack(TABLE, BOOK)
    text = as_text(describe_attack(attack_data(attack), Words.of_scenario(BOOK)))
    assert f"costs them {attack.good_spend:.4g}" in " ".join(text.split())


def test_uneven_weights_do_not_turn_noise_into_evidence():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2_000, 3)), columns=list("abc"))
    table = table.assign(y=np.resize([0, 1], 2_000), weight=random.lognormal(0, 1.5, 2_000))
    fixed = {name: {"fixed": True} for name in "abc"}
    scenario = lg.Scenario(label="y", bad=1, profit=1, weight="weight", attributes=fixed)
    assert lg.select(table, scenario, size=1, folds=0).attrs["noise"] == list("abc")
