"""What a shown level says."""

import pytest

import lpgame as lg


def test_the_risk_of_each_shown_level():
    game = lg.Game([lg.Attribute("home", [20, 80], [70, 30], ["rent", "own"])], 1, bad_share=0.2, strategic_share=0.5)
    own = lg.risk(lg.evaluate(game, {"home": [[0.2, 0.5], [0, 0.3]]}), "home").loc["own"]
    assert (own["share"], own["bad"], own["faked"]) == pytest.approx((0.64 + 0.11, 0.11 / 0.75, 0.05 / 0.75))
    assert own["came_from"] == {"rent": 1}


def test_a_family_has_no_flows_to_trace():
    game = lg.Game([lg.bernoulli("flag", 0.1, 0.8, -1)], {"flag": 3}, pay="on_pass")
    with pytest.raises(lg.LpgameError, match="no flows"):
        lg.risk(lg.evaluate(game), "flag")
