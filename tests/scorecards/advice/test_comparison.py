"""`compare_rules`, and the one pipeline behind it."""

import pickle

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.attack import moves
from lpgame.tables.files import sources
from support import loans

TABLE, SCENARIO = loans(300)
SCENARIO = SCENARIO.changed(attributes={name: SCENARIO.attributes[name] for name in ("score", "home")})
CARD = lg.Scorecard({"score": [0, 0, 10, 10]}, cutoff=10)


def low_scores_are_bad(rows):
    return (rows["score"] < 690).to_numpy(float)


def test_the_table_has_what_the_public_attack_gives_on_the_test_rows():
    later = loans(400, seed=1)[0]
    comparison = lg.compare_rules(TABLE, SCENARIO.changed(bins=3), test=later, cost_factors=[1])
    table = pickle.loads(pickle.dumps(comparison)).table()
    approved, is_bad = comparison.card.approves(later), later["status"] == "Charged Off"
    assert table.loc["hardened", "approval_rate"] == pytest.approx(pd.Series(approved).groupby(is_bad).mean().mean())
    assert table.loc["hardened", "false_alarm_rate"] == pytest.approx(1 - approved[~is_bad].mean())
    assert table["lead"].tolist() == pytest.approx(table["gamed_1"] - table.loc["hardened", "expected_cost"])
    assert comparison.best() == table["expected_cost"].idxmin() and set(table["basis"]) == {"test rows"}


@pytest.mark.parametrize("score", [CARD, low_scores_are_bad])
def test_the_users_rule_is_compared_too(score):
    comparison = lg.compare_rules(TABLE, SCENARIO, folds=0, score=score)
    attacks = [lg.frozen_attack(TABLE, SCENARIO, score, cost_factor=factor) for factor in (0.5, 1, 2)]
    assert comparison.rules["current"].expected_cost == pytest.approx(np.mean([each.expected_cost for each in attacks]))
    assert "Your rule" in comparison._repr_html_()
    with pytest.raises(lg.LpgameError, match="Did you mean 'current'"):
        comparison.lead("hardened", over="curent")


@pytest.mark.parametrize("score", [None, CARD, low_scores_are_bad])
@pytest.mark.parametrize("call", [lg.frozen_attack, lg.compare_rules, lg.audit])
def test_a_file_is_read_once(call, score, tmp_path, monkeypatch):
    TABLE.to_csv(tmp_path / "loans.csv", index=False)
    reads, delimited_blocks = [], sources.delimited_blocks
    monkeypatch.setattr(
        sources, "delimited_blocks", lambda *given, **named: reads.append(1) or delimited_blocks(*given, **named)
    )
    call(tmp_path / "loans.csv", SCENARIO, score=score, **({} if call is lg.frozen_attack else {"folds": 2}))
    assert len(reads) == 1


def test_rows_that_respond_in_blocks_do_what_they_do_together(monkeypatch):
    together = lg.frozen_attack(TABLE, SCENARIO), lg.compare_rules(TABLE, SCENARIO, folds=0).table()
    monkeypatch.setattr(moves, "_CELLS_AT_ONCE", 30)
    pd.testing.assert_frame_equal(lg.frozen_attack(TABLE, SCENARIO).rows, together[0].rows)
    pd.testing.assert_frame_equal(lg.compare_rules(TABLE, SCENARIO, folds=0).table(), together[1])
