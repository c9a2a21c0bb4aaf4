"""An audit does only the work that is asked for, and gives the same answers however that is shared out."""

import json
import pickle

import pandas as pd
import pytest
from typer.testing import CliRunner

import lpgame as lg
from lpgame.auditing import paper
from lpgame.cli.commands import app
from lpgame.scorecards.advice.trials import Trials

TABLE = pd.DataFrame({"home": ["own"] * 40 + ["rent"] * 50 + ["own"] * 10, "y": [0] * 50 + [1] * 50})
SCENARIO = """
version = 1
label = "y"
bad = [1]
profit = 100
attributes = { home = { flat = 10 } }
checks = [{ name = "deed", price = 0.01, attributes = { home = { fixed = true } } }]
"""
PLAN_TITLE = "checks for Naive Bayes against one coordinated adversary"


@pytest.fixture
def files(tmp_path):
    TABLE.to_csv(tmp_path / "homes.csv", index=False)
    (tmp_path / "homes.toml").write_text(SCENARIO)
    return tmp_path / "homes.csv", tmp_path / "homes.toml"


def audit_of(files, **settings):
    return lg.audit(files[0], lg.Scenario.read(files[1]), folds=2, **settings)


def command(files, *options):
    arguments = ["audit", files[0], "--scenario", files[1], "--folds", 2, "--json", *options]
    return json.loads(CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout)


def test_no_default_output_runs_the_plan(files, tmp_path, monkeypatch):
    monkeypatch.setattr(paper, "best_plan", None)
    audit = audit_of(files)
    lg.write_report(audit, tmp_path / "audit.html")
    assert lg.audit_text(audit) and audit._repr_html_() and repr(audit)
    assert lg.audit_data(audit)["plan"] is None
    assert command(files, "--report", tmp_path / "audit.html")["plan"] is None


def test_the_plan_is_found_once_when_it_is_read_also_after_pickling(files):
    audit = pickle.loads(pickle.dumps(audit_of(files, progress=lambda *_: None)))
    assert audit.plan is audit.plan and audit.plan.checks == ("deed",)
    assert lg.audit_data(audit, plan=True) == lg.audit_data(audit_of(files, plan=True), plan=True)
    assert lg.audit_data(audit)["plan"] is None
    assert PLAN_TITLE in lg.audit_text(audit, full=True)


@pytest.mark.parametrize("option", ["--full", "--stress"])
def test_the_details_have_the_plan_on_any_number_of_workers(option, files):
    data = command(files, option, "--jobs", 1)
    assert data["plan"]["checks"] == ["deed"] and PLAN_TITLE in lg.audit_text(data, full=True)
    assert command(files, option, "--jobs", 3) == data


def test_beside_test_rows_the_folds_are_spared_where_there_is_nothing_to_choose(files, monkeypatch):
    scenario = lg.Scenario.read(files[1]).changed(checks=[])
    card = lg.Scorecard({"home": {"own": 1, "rent": 0}}, cutoff=1)
    expected = lg.audit_data(lg.audit(TABLE, scenario, test=TABLE, score=card))
    monkeypatch.setattr(Trials, "within_training", lambda _: "folds that cannot be used")
    assert lg.audit_data(lg.audit(TABLE, scenario, test=TABLE, score=card)) == expected
