"""The bound on any rule is shown where it holds and tells something, and nowhere else."""

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.report.cards import comparison_data
from lpgame.report.wording import headroom_in_words

TABLE = pd.DataFrame(
    {
        "income": ["high", "high", "high", "low", "low", "low"] * 50,
        "bureau": ["clean", "clean", "late", "clean", "late", "late"] * 50,
        "bad": [0, 0, 0, 1, 1, 1] * 50,
    }
)
SCENARIO = lg.Scenario(label="bad", bad=1, profit=100, attributes={"income": {}, "bureau": {"fixed": True}})
SAID = "no rule without checks does better"


def test_a_fit_says_that_its_card_is_the_best_rule():
    data = comparison_data(lg.compare_rules(TABLE, SCENARIO))
    assert data["headroom"] == pytest.approx({"cost_bound": 1 / 3, "card_cost": 1 / 3, "gap": 0}, abs=1e-8)
    assert SAID in data["verdict"][-1]


def test_an_audit_says_so_in_its_text_and_page_unless_it_was_saved_without(tmp_path):
    data = lg.audit_data(lg.audit(TABLE, SCENARIO, folds=0))
    older = {key: value for key, value in data.items() if key != "headroom"}
    for each in (data, older):
        lg.write_report(each, tmp_path / "audit.html")
        for shown in (lg.audit_text(each, full=True), (tmp_path / "audit.html").read_text(encoding="utf-8")):
            assert (SAID in " ".join(shown.split())) == (each is data)
        assert ("any rule could do" in shown) == (each is data)


def test_the_gap_is_rounded_up():
    assert "more than 0.5% better" in headroom_in_words({"headroom": {"gap": 0.0041}})[0]


def test_a_weak_bound_is_not_shown():
    table = TABLE.assign(bad=TABLE["income"].eq("high") == TABLE["bureau"].eq("clean"))  # no card can follow this
    scenario = SCENARIO.changed(bad=[True], attributes={name: {"fixed": True} for name in ("income", "bureau")})
    assert lg.cost_bound(table, scenario).cost == 0
    assert "headroom" not in comparison_data(lg.compare_rules(table, scenario, folds=0))


def test_none_is_shown_where_it_does_not_hold(monkeypatch):
    gaming = SCENARIO.changed(good_strategic_share=0.5, good_profit=10)
    assert lg.compare_rules(TABLE, gaming, folds=0).headroom is None
    checked = SCENARIO.changed(checks=[{"name": "payslip", "price": 0.01, "attributes": {"income": {"fixed": True}}}])
    assert lg.compare_rules(TABLE, checked, checks=["payslip"], folds=0).headroom is None
    monkeypatch.setattr("lpgame.tables.applicants.SAMPLE_PER_CLASS", 100)
    assert lg.compare_rules(TABLE, SCENARIO, folds=0).headroom is None


def test_none_is_shown_beside_a_rule_that_beats_it_by_cutting_inside_a_level():
    table = pd.DataFrame({"x": np.arange(300) % 30}).assign(bad=lambda rows: rows["x"] < 12)
    scenario = lg.Scenario(label="bad", bad=True, profit=100, attributes={"x": {"fixed": True, "edges": [15]}})
    finer = lg.fit_scorecard(table, scenario.changed(attributes={"x": {"fixed": True, "edges": [12]}}))
    assert lg.compare_rules(table, scenario, folds=0).headroom is not None
    assert lg.compare_rules(table, scenario, folds=0, score=finer).headroom is None
    assert lg.audit(table, scenario, folds=0, score=finer).headroom is None
