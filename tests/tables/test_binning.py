import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg


def binned(values, bad=None, **spec):
    bad = np.resize([0, 1], len(values)) if bad is None else bad
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"x": spec})
    table = pd.DataFrame({"x": values, "y": bad})
    return lg.build_game(table, scenario).attributes[0], lg.bin_table(table, scenario)["x"]


def test_bins_hold_equal_shares():
    _, levels = binned(np.random.default_rng(0).lognormal(size=1000))
    assert levels.value_counts().tolist() == [100] * 10


def test_edges_are_kept_and_include_their_lower_end():
    attribute, levels = binned([650, 660, 661, 665, 699.99, 800], edges=[660, 700, 740.5], per_unit=2)
    assert attribute.levels == ("<660", "660 to <700", "700 to <740.5", "740.5+")
    assert levels.cat.codes.tolist() == [0, 1, 1, 1, 1, 3]
    assert attribute.values.tolist() == [650, 663, 720.25, 800]
    assert attribute.move_costs[0, 1] == 26


def test_counts_get_one_added_once():
    attribute, _ = binned(["a", "a", "a", "b"], [0, 0, 1, 1])
    assert (attribute.good.tolist(), attribute.bad.tolist()) == ([0.75, 0.25], [0.5, 0.5])


@pytest.mark.parametrize("others", [[1] * 5, np.arange(1, 51) / 7, [-3, -2, -1, *range(1, 20)]])
def test_a_column_of_nearly_all_zeros_keeps_its_signal(others):
    values = np.concatenate([np.zeros(19 * len(others)), others])
    attribute, levels = binned(values, values != 0)
    assert ((levels == "0") == (values == 0)).all() and attribute.size <= 10
    assert lg.evaluate(lg.Game([attribute], 1)).auc > 0.85


def test_empty_cells_and_special_codes():
    special = [{"value": -7, "at": "top"}, {"value": -9, "enter": math.inf}, -8]
    attribute, levels = binned(
        [1, 2, 3, -7, -8, -9, None, 1], per_level={"up": 300, "down": 100}, special=special, missing={"enter": 0}
    )
    assert attribute.levels == ("1", "2", "3", "code -7", "code -9", "code -8", "(empty)")
    assert levels.cat.codes.tolist() == [0, 1, 2, 3, 5, 4, 6, 0]
    assert attribute.move_costs[0].tolist() == [0, 300, 600, 900, math.inf, 900, 0]
    assert attribute.move_costs[6].tolist() == [900, 900, 900, 900, math.inf, 900, 0]


def test_a_level_at_the_bottom_stands_one_step_out():
    attribute, _ = binned([10, 20, 40, None], per_unit=1, missing={"at": "bottom"})
    assert attribute.levels[0] == "(empty)" and attribute.move_costs[0].tolist() == [0, 10, 20, 40]


def test_an_order_groups_categories():
    attribute, levels = binned(["d", "A", "C", "b "], per_level=8, order=["A", "B", ["C", "D"]])
    assert (attribute.levels, levels.cat.codes.tolist()) == (("A", "B", "C, D"), [2, 0, 2, 1])
    ordered = pd.Categorical(["low", "high", "mid", "low"], ["low", "mid", "high"], ordered=True)
    assert binned(ordered, per_level=1)[0].levels == ("low", "mid", "high")


@pytest.mark.parametrize("values", [[5] * 6, ["a"] * 6, [None] * 6, [1, 2, 3, 4, math.inf, -math.inf]])
def test_odd_columns_still_make_a_game(values):
    attribute, _ = binned(values, flat=0.1)
    assert lg.solve(lg.Game([attribute], 1)).status == "optimal"


def test_an_id_column_is_refused():
    with pytest.raises(lg.LpgameError, match=r"'x' has 100,000 categories.*Leave it out"):
        binned([f"id{number}" for number in range(100_000)])
