"""The gain as the costs of faking grow."""

import math

import numpy as np
import pytest

import lpgame as lg
from decision_games import GAME
from support import random_game


@pytest.mark.parametrize("seed", range(10))
def test_breakpoints_agree_with_a_dense_sweep(seed):
    game = random_game(seed, [4], kind=["per_level", "matrix", "flat"][seed % 3], pay="always")
    pieces = lg.cost_thresholds(game, "a0")
    assert set(pieces["kind"]) == {"exact"} and pieces["spend"].iloc[-1] == 0
    assert (np.diff(pieces["spend"]) < 0).all() and (np.diff(pieces["from_factor"]) > 0).all()
    starts = pieces["from_factor"].to_numpy()
    for factor in {*np.geomspace(0.01, 300, 15), *starts, *(starts * 0.99), *(starts * 1.01)}:
        piece = pieces.iloc[starts.searchsorted(factor, side="right") - 1]
        expected = piece["gain"] - (factor - piece["from_factor"]) * piece["spend"]
        assert lg.solve(game.scaled(factor)).gain == pytest.approx(expected, abs=1e-6)


def test_thresholds_in_money_by_hand():
    # Half the objects move at 10 each to lift the gain from 30 to 100: that stops paying at a price of 140.
    pieces = lg.cost_thresholds(lg.Game([lg.Attribute("home", [20, 80], [70, 30], cost=lg.flat(10))], 100), "home")
    assert pieces[["from_factor", "to_factor", "from_price", "gain", "error"]].to_numpy().ravel() == pytest.approx(
        [0, 14, 0, 100, 0.5, 14, math.inf, 140, 30, 0.25]
    )


def test_a_sweep_says_that_it_is_one():
    whole = lg.cost_thresholds(GAME.subset(["dear", "fixed"]), "dear", scope="game", factors=[0, 1, 10])
    flips = lg.cost_thresholds(
        lg.Game([lg.bernoulli("b", 0.1, 0.8, -1)], {"b": 3}, pay="on_pass"), "b", factors=[0, 1, 3]
    )
    for sweep in (whole, flips):
        assert set(sweep["kind"]) == {"sweep"} and (np.diff(sweep["gain"]) < 0).all()


def test_a_sweep_needs_factors():
    with pytest.raises(lg.LpgameError, match="no factors"):
        lg.cost_thresholds(GAME, "dear", factors=[])


def test_a_long_ladder_is_swept():
    good = np.linspace(1, 2, 301)
    game = lg.Game([lg.Attribute("x", good, good[::-1], cost=lg.per_level(1))], profit=100)
    table = lg.cost_thresholds(game, "x")
    assert set(table["kind"]) == {"sweep"}
    assert table["gain"].iloc[0] == pytest.approx(100)  # faking is free, so all get through
    assert (np.diff(table["gain"]) <= 1e-6).all()
