"""`lpgame fit` and `lpgame attack`."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lpgame as lg
from lpgame.evidence.paired import paired_lead
from lpgame.report.cards import comparison_data, describe_comparison
from lpgame.report.text import as_text
from lpgame.report.wording import Words
from support import loans

TABLE, SCENARIO = loans(1_500)


def evidence(table=TABLE, scenario=SCENARIO, folds=5):
    return comparison_data(lg.compare_rules(table, scenario, folds=folds))


def test_from_a_table_to_a_deployed_card(lpgame, files, tmp_path):
    text = lpgame("fit", *files, "--out", "card.json", "--folds", 2)
    assert "The card: approved at" in text and "on held-out rows" in text and "\x1b" not in text
    table, scenario = tmp_path / "loans.csv", lg.Scenario.read(tmp_path / "loans.toml")
    card = lg.Scorecard.read(tmp_path / "card.json")
    assert card == lg.fit_scorecard(table, scenario)

    attack = json.loads(lpgame("attack", *files, "--card", "card.json", "--json"))
    assert attack["expected_cost"] == lg.frozen_attack(table, scenario, card).expected_cost
    assert f"{card.approves(table).sum()} of 300" in lpgame(
        "score", "loans.csv", "--card", "card.json", "--out", "s.csv"
    )
    assert "bad applicants game the initial Naive Bayes" in lpgame("attack", *files)


def test_a_wrong_kind_of_file_is_refused_before_the_fit(lpgame, files):
    assert "Did you mean '.json'" in lpgame("fit", *files, "--out", "card.jsn", fails=True)


def test_without_folds_the_figures_are_those_of_the_public_attack():
    data, card = evidence(folds=0), lg.fit_scorecard(TABLE, SCENARIO)
    hardened = data["rules"]["hardened"]
    attacked = {
        f"{each:g}": lg.frozen_attack(TABLE, SCENARIO, card, cost_factor=each).expected_cost for each in (0.5, 1, 2)
    }
    assert hardened["by_cost_factor"] == pytest.approx(attacked)
    assert hardened["expected_cost"] == pytest.approx(np.mean(list(attacked.values())))
    approved = card.approves(TABLE)
    is_bad = TABLE["status"] == "Charged Off"
    assert hardened["approval_rate"] == pytest.approx((approved[is_bad].mean() + approved[~is_bad].mean()) / 2)
    assert (
        "flatter every card" in as_text(describe_comparison(data, Words.of_scenario(SCENARIO)))
        and "no telling" in data["verdict"][0]
    )


def test_the_evidence_names_the_lead_and_the_price_of_hardening():
    data = evidence()
    hardened, logistic = data["rules"]["hardened"], data["rules"]["logistic"]
    assert logistic["expected_cost_today"] < hardened["expected_cost_today"] <= hardened["expected_cost"] < 0.5
    assert data["leads"]["no_classifier"]["is_beyond_noise"] and "noise of the held-out rows" in data["verdict"][0]
    assert f"declines {1000 * hardened['false_alarm_rate']:.0f}," in data["verdict"][1]


def test_a_card_on_noise_is_not_recommended():
    noise = TABLE.assign(status=np.random.default_rng(1).permutation(TABLE["status"]))
    scenario = SCENARIO.changed(
        attributes={name: {"fixed": True} for name in SCENARIO.attributes}, bins=20, miss_cost=0.7
    )
    assert evidence(noise, scenario)["verdict"][0].startswith("No card beats having none, so")
    forced = comparison_data(lg.compare_rules(noise, scenario, folds=3, size=4))
    assert forced["verdict"][0].startswith("No card beats having none on held-out rows")
    assert evidence(scenario=SCENARIO.changed(attributes={"score": {}}))["verdict"][0].startswith("No card beats")


def test_the_interval_of_a_lead_is_the_paired_t_interval_widened():
    costs, rival = [1.0, 1.2, 0.9, 1.1, 1.0], [1.3, 1.3, 1.1, 1.5, 1.1]
    interval = stats.ttest_rel(rival, costs).confidence_interval()
    lead = paired_lead(costs, rival)
    assert lead.mean == pytest.approx((interval.low + interval.high) / 2)
    assert lead.margin == pytest.approx((interval.high - interval.low) / 2 * math.sqrt(1 + 5 / 4))
    assert interval.low > 0 and not lead.is_beyond_noise


def test_a_lenders_constraints_hold_and_are_priced(lpgame, files):
    data = json.loads(lpgame("fit", *files, "--approval-rate", 0.9, "--max-points", 15, "--folds", 0, "--json"))
    points = pd.DataFrame(data["card"]["points"]).groupby("attribute")["points"]
    assert data["rules"]["hardened"]["approval_rate"] >= 0.9 and (points.max() - points.min()).max() <= 15
    assert data["verdict"][1].startswith("The least approval rate costs") and "The cap" in data["verdict"][2]
