"""A score that is resolved on one table, and attacked on a later one."""

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from support import attack_on_test_rows

EARLY = pd.DataFrame({"home": ["rent", "rent", "own", "own", "own", "rent"], "y": [1, 1, 1, 0, 0, 0], "loan": 100})
LATER = pd.DataFrame({"home": ["rent", "boat", "own", "boat"], "y": [1, 1, 0, 0], "loan": [20, 300, 1, 1]})
LATER.index = list("abcd")
SCENARIO = lg.Scenario(label="y", bad=1, profit={"column": "loan"}, attributes={"home": {"flat": 30}})


def attacked(score, later=LATER):
    return attack_on_test_rows(EARLY, later, SCENARIO, score)


def test_later_rows_bring_their_own_levels_and_money():
    result = attacked(lg.Scorecard({"home": {"rent": 0, "own": 10, "boat": 5}}, cutoff=10))
    assert (result.costs.tolist(), result.miss_rate, result.false_alarm_rate) == ([30, 30], 0.5, 0.5)
    assert result.rows["true"]["home"].to_dict() == {"b": "boat"}


def test_a_card_with_its_own_bins_meets_the_later_rows():
    card = lg.fit_scorecard(EARLY.assign(rows=50), SCENARIO.changed(profit=10, count="rows"))
    assert card.approves(EARLY).tolist() == (EARLY["home"] == "own").tolist()
    assert attacked(card).initial_miss_rate == card.approves(LATER[:2]).mean()


def test_an_unseen_value_is_no_evidence_to_naive_bayes():
    assert attacked(None).costs.tolist() == [30, 0]


def test_a_value_without_points_is_refused():
    with pytest.raises(lg.LpgameError, match="In the test table: Column 'home' has 'boat'"):
        attacked(lg.Scorecard({"home": {"rent": 0, "own": 10}}, cutoff=10))


def test_a_bin_that_only_later_rows_have_is_closed_as_its_label_says():
    early = pd.DataFrame({"x": [1, 1, 15, 15], "y": [0, 1, 0, 1]})
    later = pd.DataFrame({"x": [5, 10, 11, 1], "y": [1, 1, 1, 0]})
    spec = {"fixed": True, "edges": [5, 10], "closed": "right"}
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"x": spec})
    card = lg.Scorecard({"x": {"<=5": 0, ">5 to 10": 9, ">10": 0}}, cutoff=9)
    assert lg.audit(early, scenario, score=card, test=later).frozen.costs.tolist() == [np.inf, 0, np.inf]
