import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables import applicants
from support import loans

TABLE, SCENARIO = loans()
TWO = SCENARIO.changed(attributes={name: SCENARIO.attributes[name] for name in ("usage", "home")})


def notes(table, scenario, **settings):
    return " ".join(lg.audit_data(lg.audit(table, scenario, **settings))["notes"])


@pytest.mark.parametrize("share", [1, 0.5])
def test_rows_agree_with_the_model_where_columns_are_independent(share):
    table, scenario = loans(40_000)
    scenario = scenario.changed(
        strategic_share=share, bad_share=0.45, attributes={"score": {"per_level": 250}, "usage": {"fixed": True}}
    )
    audit = lg.audit(table, scenario, folds=3)
    for state in ("initial", "equilibrium", "worst_case"):
        model, rows = getattr(audit, state), audit.training[state]
        assert (rows.error, rows.auc) == pytest.approx((model.error, model.auc), abs=0.008)
    assert audit.holdout.initial.mean.error == pytest.approx(audit.initial.error, abs=0.008)
    assert audit.holdout.equilibrium.mean.error > audit.holdout.initial.mean.error + 0.02


def test_full_mimicry_leaks_nothing_and_keeps_its_ties():
    audit = lg.audit(TABLE, SCENARIO.changed(attributes={"score": {}, "income": {}}))
    held_out = audit.holdout.equilibrium
    assert (held_out.mean.miss_rate, held_out.mean.false_alarm_rate, held_out.mean.auc, held_out.sd.error) == (
        1,
        0,
        0.5,
        0,
    )
    assert held_out.mean.bad_rate_approved == pytest.approx(0.5)
    assert "At the equilibrium the classifier passes everyone" in " ".join(lg.audit_data(audit)["notes"])


def test_noise_is_worth_nothing_on_held_out_rows():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 8))).add_prefix("n").assign(y=np.resize([0, 1], 300))
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={f"n{index}": {"fixed": True} for index in range(8)})
    audit = lg.audit(table, scenario)
    assert audit.initial.error < 0.38 and audit.holdout.initial.mean.error > 0.44
    assert "chance patterns" in " ".join(lg.audit_data(audit)["notes"])


def test_copied_columns_are_named_as_the_cause():
    table = TABLE.assign(copy=TABLE["score"], again=TABLE["score"] + 1)
    text = notes(
        table, SCENARIO.changed(attributes={name: {"fixed": True} for name in ("score", "copy", "again", "home")})
    )
    assert "independent within each class, and these are not" in text
    assert "score with copy" in text and "home" not in text


@pytest.mark.parametrize(("setting", "does"), [({"bad_share": 0.01}, "passes"), ({"miss_cost": 500}, "blocks")])
def test_an_extreme_rule_is_named_with_its_setting(setting, does):
    text = notes(TABLE, TWO.changed(**setting), folds=0)
    assert f"The initial classifier {does} everyone" in text and "{} = {}".format(*setting, *setting.values()) in text


def test_the_bad_rate_among_the_approved():
    table = pd.DataFrame({"x": ["a"] * 80 + ["b"] * 20 + ["a"] * 30 + ["b"] * 70, "y": [0] * 100 + [1] * 100})
    scenario = lg.Scenario(label="y", bad=1, profit=1, bad_share=0.2, attributes={"x": {"fixed": True}})
    rates = [
        lg.audit(table, scenario, folds=0, approval_rate=rate).on_rows("initial").bad_rate_approved
        for rate in (0.5, 0.85, 1)
    ]
    assert rates == pytest.approx([0.06 / 0.7, (0.06 + 0.07) / 0.85, 0.2])


def test_neither_the_order_of_rows_nor_the_workers_change_anything():
    first = lg.audit_data(lg.audit(TABLE, TWO, folds=3))
    assert lg.audit_data(lg.audit(TABLE.sample(frac=1, random_state=1), TWO, folds=3, n_jobs=2)) == first
    assert list(first)[:7] == ["rows", "initial", "equilibrium", "worst_case", "holdout", "attributes", "frozen"]


@pytest.mark.parametrize(("bad_rows", "words"), [(3, "has 3 folds, not 5"), (1, "no held-out run")])
def test_fewer_bad_rows_than_folds(bad_rows, words):
    table = pd.concat([TABLE[TABLE["status"] == "Fully Paid"], TABLE[TABLE["status"] != "Fully Paid"].head(bad_rows)])
    assert words in notes(table, TWO)


def test_rare_levels_and_constant_columns():
    table = TABLE.assign(same=1, home=["only once", *TABLE["home"][1:]])
    assert "never vary, and so are no evidence: same" in notes(
        table, TWO.changed(attributes={"same": {}, "home": {"flat": 60}})
    )


def test_a_sampled_run_says_so_and_the_model_uses_all_rows(monkeypatch):
    monkeypatch.setattr(applicants, "SAMPLE_PER_CLASS", 100)
    audit = lg.audit(TABLE, TWO, folds=2)
    assert audit.holdout.is_sampled and "a sample of 200 rows" in lg.audit_text(audit)
    assert (
        audit.initial.gain == lg.evaluate(lg.build_game(TABLE, TWO)).gain and len(audit.frozen.costs) == audit.rows.bad
    )


def test_advice_under_other_costs():
    table = loans(3_000)[0].assign(noise=np.random.default_rng(5).normal(size=3_000))
    attributes = {"usage": {"fixed": True}, "score": {"per_level": 150}, "noise": {}}
    checks = [
        {"name": name, "price": price, "attributes": {column: {"fixed": True}}}
        for name, price, column in (("bureau", 0.01, "score"), ("idle", 0.3, "noise"))
    ]
    audit = lg.audit(table, SCENARIO.changed(attributes=attributes, checks=checks), folds=0, cost_factors=[0.1, 30])
    assert audit.stress.attributes == {"usage": "keep", "score": "depends", "noise": "drop"}
    assert audit.stress.checks == {"bureau": "depends", "idle": "drop"}
    assert audit.plan.checks == ("bureau",) and "Left free to fake: noise" in lg.audit_text(audit)


def test_no_attribute_is_kept_if_all_are_free():
    audit = lg.audit(TABLE, SCENARIO.changed(attributes={"score": {}}), folds=0, cost_factors=[1])
    assert audit.stress.attributes == {"score": "drop"}


def test_unknown_states_and_empty_factors_are_refused():
    with pytest.raises(lg.LpgameError, match="no cost factors"):
        lg.audit(TABLE, TWO, cost_factors=[])
    with pytest.raises(lg.LpgameError, match="worst_case"):
        lg.audit(TABLE, TWO, folds=0).on_rows("worst")
