import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import lpgame as lg

HOME = lg.Attribute("home", [45, 55], [60, 40], ["rent", "own"], lg.per_level(5, math.inf))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: lg.Attribute("fico", [1, -2], [1, 1]), "'fico': good has -2.0 at position 1"),
        (lambda: lg.Attribute("fico", [1, 2], [1, math.nan]), "'fico': bad has nan"),
        (lambda: lg.Attribute("fico", [1, 2], [1, 2, 3]), "'fico': the lengths differ"),
        (lambda: lg.Attribute("fico", [1, 2], [0, 0]), "'fico': the bad class is empty"),
        (lambda: lg.Attribute("fico", [1, "x"], [1, 1]), "'fico': good must be a list of numbers"),
        (lambda: lg.Attribute("fico", [1, 2], [1, 1], ["a", "a"]), "'a' is repeated"),
        (lambda: lg.Attribute("fico", [1, 2], [1, 1], cost=500), r"flat\(50\)"),
        (lambda: lg.Attribute("fico", [1, 2], [1, 1], ["a", "b"], lg.per_unit(1)), "'fico': per_unit needs"),
        (lambda: lg.Attribute("fico", [1, 2], [1, 1], cost=lg.cost_matrix(np.zeros((3, 3)))), "3 rows for 2 levels"),
        (lambda: lg.Attribute("id", np.ones(100_000), np.ones(100_000)), "'id': 100,000 levels are past the limit"),
        (lambda: lg.Attribute("", [1], [1]), "name is ''"),
        (lambda: lg.Attribute("fico", [[1, 2]], [1, 1]), r"has the shape \(1, 2\)"),
        (lambda: lg.Attribute("fico", [1, 2], [1, 1], values=[1]), "one finite number for each of the 2"),
        (lambda: lg.per_level(-1), "per_level cost up is -1"),
        (lambda: lg.flat(math.nan), "flat cost is nan"),
        (lambda: lg.cost_matrix([[0, -1], [1, 0]]), "row 0, column 1"),
        (lambda: lg.cost_matrix([[1, 1], [1, 0]]), "diagonal"),
        (lambda: lg.Game([HOME], 1, bad_share=1), r"bad_share is 1.0. Give a number in \(0, 1\)"),
        (lambda: lg.Game([HOME], 1, miss_cost=0), "miss_cost"),
        (lambda: lg.Game([HOME], 1, pay="onpass"), "Did you mean 'on_pass'"),
        (lambda: lg.Game([HOME], {"hom": 1}), "Did you mean 'home'"),
        (lambda: lg.Game([HOME], {"home": [1, 2, 3]}), "each of its 2 levels"),
        (lambda: lg.Game([HOME, HOME], 1), "named 'home'"),
        (lambda: lg.Game([HOME] * 1_001, 1), "1,001 attributes are past the limit"),
        (lambda: lg.Game([HOME], 1, miss_cost=1e-200, false_alarm_cost=1e200), "too far apart"),
        (lambda: lg.Game([HOME], {"home": 1}).with_attributes([lg.Attribute("job", [1], [1])]), "'job' is missing"),
        (lambda: lg.evaluate([HOME]), "Expected a Game, not list"),
        (lambda: lg.evaluate(lg.Game([HOME], 1), {"home": np.eye(3)}), "have 3 rows"),
        (lambda: lg.evaluate(lg.Game([HOME], 1), {"home": [[0.7, -0.1], [0, 0.4]]}), "hold -0.1"),
        (lambda: lg.Game([], 1), "at least one Attribute"),
        (lambda: lg.solve(lg.Game([HOME], 1), method="join"), "Did you mean 'joint'"),
        (lambda: lg.solve(lg.Game([HOME], 1), time_limit=-1), "time_limit"),
        (lambda: lg.evaluate(lg.Game([HOME], 1), {"home": np.eye(2)}), "must sum to its bad share"),
        (lambda: lg.evaluate(lg.Game([HOME], 1), {"home": [[0.6, 0], [0.4, 0]]}), "forbidden move from 'own'"),
        (lambda: lg.evaluate(lg.Game([HOME], 1), parameters={"home": 1}), "no family"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(lg.LpgameError, match=words) as caught:
        make()
    assert isinstance(caught.value, ValueError)


def test_costs_follow_their_definitions():
    def matrix(cost):
        return lg.Attribute("x", [1, 1, 1], [1, 1, 1], [10, 20, 50], cost).move_costs.tolist()

    assert matrix(lg.per_level(2, 1)) == [[0, 2, 4], [1, 0, 2], [2, 1, 0]]
    assert matrix(lg.per_unit(2, math.inf)) == [[0, 20, 80], [math.inf, 0, 60], [math.inf, math.inf, 0]]
    assert matrix(lg.flat(3))[1] == [3, 0, 3]
    assert matrix(lg.per_level(0, math.inf).scaled(0)) == matrix(lg.per_level(0, 1).scaled(math.inf))


def test_a_subset_splits_a_number_again_and_keeps_a_mapping():
    other = lg.Attribute("other", [1, 1], [1, 1])
    assert lg.Game([HOME, other], 10).subset(["other"]).money_scale == 10
    assert lg.Game([HOME, other], {"home": 7, "other": [1, 3]}).subset(["other"]).money_scale == 3


def test_flows_are_read_by_label():
    game = lg.Game([HOME], 100)
    flows = pd.DataFrame([[0.4, 0.0], [0.15, 0.45]], index=["own", "rent"], columns=["own", "rent"])
    assert lg.evaluate(game, {"home": flows}).gain == pytest.approx(100 - 0.15 * 5)


def test_an_attribute_keeps_its_own_copy():
    good = np.array([1.0, 3.0])
    attribute = lg.Attribute("x", good, [1, 1])
    good[0] = 100
    assert attribute.good.tolist() == [0.25, 0.75]
    with pytest.raises(ValueError, match="read-only"):
        attribute.good[0] = 1


def test_import_leaves_the_heavy_libraries_out():
    code = (
        "import sys, lpgame; lpgame.audit; print(sorted({'pyomo', 'pulp', 'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
    assert all(hasattr(lg, name) for name in lg.__all__)
