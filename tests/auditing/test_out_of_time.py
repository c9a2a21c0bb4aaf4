"""Validation on later rows, in `audit`, `select` and `fit`."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import lpgame as lg
from lpgame.auditing.plan import best_plan_against_individuals
from lpgame.cli.commands import app
from lpgame.evidence.split import Split
from lpgame.runtime.workers import Workers
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.checks import as_checks
from support import loans

TABLE, SCENARIO = loans()
SCENARIO = SCENARIO.changed(
    attributes={"score": {"per_level": 450}, "usage": {"fixed": True}},
    checks=[{"name": "bureau", "price": 0.01, "attributes": {"score": {"fixed": True}}}],
)
LATER = loans(500, seed=1)[0]
REVERSED = LATER.assign(status=np.where(LATER["status"] == "Charged Off", "Fully Paid", "Charged Off"))
DATED = pd.concat([TABLE.assign(day="2010-12-31"), LATER.assign(day="2011-01-01")], ignore_index=True)


def test_the_stability_index_is_the_one_by_hand():
    table = pd.DataFrame({"home": ["own"] * 60 + ["rent"] * 40, "y": [0, 1] * 50})
    later = pd.DataFrame({"home": ["own"] * 15 + ["rent"] * 30 + ["boat"] * 5, "y": [0, 1] * 25})
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"home": {"fixed": True}})
    by_hand = -0.3 * math.log(0.3 / 0.6) + 0.2 * math.log(0.6 / 0.4) + 0.095 * math.log(0.1 / 0.005)
    assert lg.select(table, scenario, test=later).attrs["stability"] == {"home": pytest.approx(by_hand)}


def test_the_audit_fits_and_chooses_nothing_on_the_test_rows(tmp_path):
    audit, other = lg.audit(TABLE, SCENARIO, test=LATER), lg.audit(TABLE, SCENARIO, test=REVERSED)
    data, other_data = lg.audit_data(audit), lg.audit_data(other)
    for key in ("initial", "equilibrium", "training", "attributes", "stability"):
        assert data[key] == other_data[key]
    assert audit.individuals.card == other.individuals.card == lg.fit_scorecard(TABLE, SCENARIO)
    assert audit.plan.checks == other.plan.checks == ("bureau",) and audit.plan.basis == "test rows"
    assert audit.on_rows("initial").error == pytest.approx(1 - other.on_rows("initial").error)
    assert audit.frozen.expected_cost_today == pytest.approx(audit.on_rows("initial").expected_cost)

    costs = [lg.frozen_attack(LATER, SCENARIO, audit.individuals.card, cost_factor=each) for each in (0.5, 1, 2)]
    assert audit.individuals.hardened.expected_cost == pytest.approx(np.mean([each.expected_cost for each in costs]))
    assert data["holdout"]["rows"] == 500 and data["holdout"]["initial"]["sd"]["error"] is None
    lg.write_report(audit, tmp_path / "page.html")
    for shown in (lg.audit_text(audit, full=True), (tmp_path / "page.html").read_text()):
        assert "on the test rows" in shown and "stability index" in shown
        assert "± inf" not in shown and " nan" not in shown and " folds" not in shown


def test_the_training_rows_choose_the_subset_and_the_plan():
    subsets, other = lg.select(TABLE, SCENARIO, test=LATER), lg.select(TABLE, SCENARIO, test=REVERSED)
    chosen = lg.select(TABLE, SCENARIO, folds=0)[["attributes", "score"]]
    assert subsets[["attributes", "score"]].equals(chosen) and other[["attributes", "score"]].equals(chosen)
    assert set(subsets["basis"]) == {"test rows"}
    assert subsets["initial_error"].tolist() == pytest.approx((1 - other["initial_error"]).tolist())

    trials = Trials(Split.read(TABLE, SCENARIO, test=REVERSED), FitSettings.of(SCENARIO), Workers())
    plan = best_plan_against_individuals(trials, as_checks(SCENARIO.checks, SCENARIO), None)
    assert plan.checks == ("bureau",) and plan.expected_cost > 0.5 > plan.options["score"].iloc[0]


def test_the_noise_of_a_lead_is_that_of_the_test_rows():
    fixed = SCENARIO.changed(attributes={"score": {"fixed": True}})
    later = loans(4_000, seed=2)[0].sort_values("score")
    comparison = lg.compare_rules(TABLE, fixed, test=later)
    approved, is_bad = comparison.card.approves(later), later["status"].eq("Charged Off").to_numpy()
    standard_error = math.hypot(stats.sem(approved[is_bad]), stats.sem(approved[~is_bad])) / 2
    lead = comparison.lead("hardened", over="no_classifier")
    assert lead.mean == pytest.approx((approved[~is_bad].mean() - approved[is_bad].mean()) / 2)
    assert lead.margin == pytest.approx(2 * standard_error, rel=0.4)  # twenty parts give a deviation to about 16%


def test_a_card_is_fitted_to_the_earlier_rows_and_checked_on_the_later():
    card = lg.fit_scorecard(TABLE, SCENARIO)
    assert lg.fit_scorecard(DATED, SCENARIO, date_column="day", split_at="2011-01-01") == card
    with pytest.warns(UserWarning, match="On the test rows"):
        assert lg.fit_scorecard(TABLE, SCENARIO, test=REVERSED) == card


@pytest.mark.parametrize("command", ["audit", "fit", "select"])
def test_the_commands_take_a_test_file_or_a_date(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in {"early": TABLE, "later": LATER, "dated": DATED}.items():
        table.to_csv(f"{name}.csv", index=False)
    (tmp_path / "s.toml").write_text('label = "status"\nbad = "Charged Off"\nprofit = 9\nattributes.score.flat = 20')

    def run(*arguments):
        return CliRunner().invoke(app, [command, "--scenario", "s.toml", *arguments], catch_exceptions=False).stdout

    data = json.loads(run("early.csv", "--test", "later.csv", "--json"))
    split = run("dated.csv", "--date-column", "day", "--split-at", "2011-01-01", "--json")
    assert data == json.loads(split.replace("dated.csv", "early.csv"))
    assert list(data["stability"]) == ["score"] and sum(data["test_rows"].values()) == 500
    text = run("early.csv", "--test", "later.csv")
    assert f"{data['stability']['score']:.3f}" in text and "test rows" in text and " nan" not in text


def test_a_split_file_is_read_as_the_whole_file_is(tmp_path):
    rows = [f"{1 + row % 2}.250,{row % 2},{2010 + row // 4}-06-01" for row in range(8)]
    (tmp_path / "t.csv").write_text("\n".join(["ratio,y,day", *rows]))
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"ratio": {"edges": [2]}})
    (fold,) = Split.read(tmp_path / "t.csv", scenario, date_column="day", split_at="2011-01-01").measuring
    assert sorted(fold.held_out.column("ratio").numbers) == [1.25, 1.25, 2.25, 2.25]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test": LATER.drop(columns="usage")}, "test table.*no column 'usage'"),
        ({"test": LATER, "date_column": "day"}, "not both"),
        ({"date_column": "day"}, "needs both"),
        ({"date_column": "day", "split_at": "1/2/2011"}, "as in 2011-01-01"),
        ({"date_column": "income", "split_at": "2011-01-01"}, "does not hold dates"),
        ({"date_column": "day", "split_at": "2012-01-01"}, "on or after 2012-01-01"),
    ],
)
def test_a_wrong_test_is_refused(arguments, message):
    with pytest.raises(lg.LpgameError, match=message):
        lg.audit(DATED, SCENARIO, **arguments)


def test_a_game_and_an_undated_row_are_refused():
    with pytest.raises(lg.LpgameError, match="no rows to test on"):
        lg.select(lg.build_game(TABLE, SCENARIO), test=LATER)
    with pytest.raises(lg.LpgameError, match="row 1 has no date"):
        lg.select(DATED.assign(day=DATED["day"].shift()), SCENARIO, date_column="day", split_at="2011-01-01")


def test_a_model_of_raw_rows_is_attacked_on_the_later_rows_of_a_file(tmp_path):
    def chance_of_bad(rows):
        return np.where(rows["score"] < 680, 0.9, 0.1)

    DATED.to_csv(tmp_path / "dated.csv", index=False)
    audit = lg.audit(tmp_path / "dated.csv", SCENARIO, score=chance_of_bad, date_column="day", split_at="2011-01-01")
    is_wrong = (LATER["score"] < 680) != (LATER["status"] == "Charged Off")
    assert audit.individuals.current.expected_cost_today == pytest.approx(
        is_wrong.groupby(LATER["status"]).mean().mean()
    )
    assert audit.individuals.current.basis == "test rows" and "on test rows" in lg.audit_text(audit)
