"""Bins that include their upper edge."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import lpgame as lg

TABLE = pd.DataFrame({"x": [1, 2, 2, 3, 4, 4, 4, 5, 6], "y": [1, 1, 0, 1, 0, 0, 1, 0, 0]})


def scenario_with(**entry):
    return lg.Scenario(label="y", bad=1, profit=9, attributes={"x": {"per_unit": 1, **entry}})


def test_rows_counts_and_labels_agree():
    scenario = scenario_with(edges=[2, 4], closed="right")
    with closing(sqlite3.connect(":memory:")) as database:
        TABLE.to_sql("t", database)
        counts = pd.read_sql(lg.counts_sql(scenario, "t", "sqlite"), database)
    for game in (lg.build_game(TABLE, scenario), lg.game_from_counts(counts, scenario)):
        attribute = game.attribute("x")
        assert tuple(attribute.levels) == ("<=2", ">2 to 4", ">4")
        assert attribute.bad == pytest.approx(np.array([3, 3, 1]) / 7)  # each count gets one added
        assert attribute.move_costs[0].tolist() == [0, 2, 3.5]
    card = lg.Scorecard({"x": {"<=2": 0, ">2 to 4": 1, ">4": 2}}, 1)
    assert card.score(TABLE).tolist() == [0, 0, 0, 1, 1, 1, 1, 2, 2]
    assert lg.frozen_attack(TABLE, scenario, card).costs.tolist() == [3 - 1, 3 - 2, 0, 0]


@pytest.mark.parametrize("bins", [2, 3, 10])
def test_bins_of_equal_frequency_hold_the_same_rows(bins):
    left, right = (lg.build_game(TABLE, scenario_with(bins=bins, closed=side)) for side in ("left", "right"))
    assert left.attribute("x").bad.tolist() == right.attribute("x").bad.tolist()


def test_categories_have_no_edges_to_close():
    with pytest.raises(lg.LpgameError, match="closed and categories"):
        scenario_with(categorical=True, closed="right")
