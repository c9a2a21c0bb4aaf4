"""The values that attackers show to a function, against a card, enumeration over raw values, and a closed form."""

import datetime
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lpgame as lg

EDGES = [2, 4, 6]
COSTS = {
    "flat": {"flat": 35},
    "per_level": {"per_level": {"up": 30, "down": 20}},
    "per_unit": {"per_unit": 17},
    "step": {"per_unit": 17, "step": 2, "flat": 5},
    "power": {"per_unit": 7, "power": 2},
    "matrix": {"matrix": (23 * np.abs(np.subtract.outer(range(4), range(4))) ** 0.7).tolist()},
    "fixed": {"fixed": True},
}


def scenario(profit=100, **attributes):
    return lg.Scenario(label="y", bad=1, profit=profit, attributes=attributes)


@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize("kind", COSTS)
def test_a_card_as_a_function_changes_no_figure(kind, closed):
    random = np.random.default_rng(list(COSTS).index(kind))
    table = pd.DataFrame({"a": random.uniform(0, 8, 60).round(2), "b": random.integers(0, 9, 60)})
    table["c"] = np.where(random.random(60) < 0.2, np.nan, random.uniform(0, 8, 60))
    table["y"] = np.arange(60) % 2
    costs = {"a": COSTS[kind], "b": COSTS[kind], "c": COSTS["per_unit" if kind == "matrix" else kind]}
    priced = scenario(**{name: {**cost, "edges": EDGES, "closed": closed} for name, cost in costs.items()})
    priced = priced.changed(good_strategic_share=0.5, good_profit=60)
    points = {name: random.permutation(5)[: 5 if name == "c" else 4].tolist() for name in costs}

    def chance(rows):
        levels = {name: np.digitize(rows[name], EDGES, right=closed == "right") for name in costs}
        return 1 - sum(np.take(points[name], np.where(rows[name].isna(), 4, levels[name])) for name in costs) / 16

    card = lg.frozen_attack(table, priced, lg.Scorecard(points, cutoff=8))
    function = lg.frozen_attack(table, priced, chance, threshold=0.5)
    for name in ("miss_rate", "false_alarm_rate", "expected_cost", "good_spend", "costs"):
        assert getattr(function, name) == pytest.approx(getattr(card, name), rel=1e-9, abs=1e-9), name


def price(kind, column, own, shown):
    """Of a lie in a column with the edges 10 and 20."""
    if kind == "flat":
        return 40.0 * (shown != own)
    if kind != "per_level":
        return {"per_unit": 6.0 * np.abs(shown - own), "power": 1.0 * (shown - own) ** 2}[kind]
    levels, level, own_level = (np.digitize(each, [10, 20]) for each in (column, shown, own))
    rows = np.array([levels == each for each in level])
    before = np.where((shown > own)[:, None], column < shown[:, None], column > shown[:, None])
    return 30.0 * np.maximum(np.abs(level - own_level) + (rows & before).sum(1) / rows.sum(1), 1) * (shown != own)


@pytest.mark.parametrize("unit", [1, 0.25])
@pytest.mark.parametrize("kind", ["flat", "per_level", "per_unit", "power"])
def test_thresholds_inside_the_bins_equal_enumeration_over_raw_values(kind, unit):
    random = np.random.default_rng(len(kind))
    values = np.arange(0, 30, unit)
    table = pd.DataFrame({"a": random.choice(values, 40), "b": random.choice(values, 40), "y": np.arange(40) % 2})
    table.loc[0, ["a", "b"]] = 0
    first, second, third, fourth = (
        random.choice(values[(values > low) & (values < low + 5)]) for low in (12, 2, 23, 14)
    )

    def chance(rows):
        a, b = rows["a"], rows["b"]
        return np.where(((a >= first) & (b <= second)) | ((a >= third) & (b <= fourth)), 0.1, 0.9)

    cost = {"flat": {"flat": 40}, "per_level": {"per_level": 30}, "per_unit": {"per_unit": 6}}
    cost = {**cost.get(kind, {"per_unit": 1, "power": 2}), "edges": [10, 20]}
    attack = lg.frozen_attack(table, scenario(a=cost, b=cost), chance, threshold=0.5)
    passes = chance(pd.DataFrame(itertools.product(values, values), columns=["a", "b"])) < 0.5
    least = [
        np.add.outer(*(price(kind, table[name].to_numpy(), row[name], values) for name in "ab")).ravel()[passes].min()
        for _, row in table[table["y"] == 1].iterrows()
    ]
    assert attack.costs == pytest.approx(least, rel=1e-9)
    assert attack.miss_rate == pytest.approx(np.mean(np.array(least) < 100))
    assert (chance(attack.rows["value"]) < 0.5).all()
    if kind in ("per_unit", "power"):
        assert attack.is_exact == (unit == 1)


def test_a_linear_function_under_squared_prices_equals_the_closed_form():
    random = np.random.default_rng(0)
    names, weights = list("abcdef"), random.normal(size=6)
    table = pd.DataFrame(random.normal(size=(120, 6)) / 2, columns=names)
    table["y"] = (table @ weights < 0).astype(int)
    shift = np.linalg.norm(weights)
    priced = scenario(2, **{name: {"per_unit": 1, "power": 2} for name in names})
    attack = lg.frozen_attack(table, priced, lambda rows: expit(shift - rows @ weights), threshold=0.5)
    least = ((shift - table.loc[table["y"] == 1, names] @ weights) / np.linalg.norm(weights)).to_numpy() ** 2
    assert attack.costs == pytest.approx(least, rel=1e-4)
    assert 0 < attack.miss_rate == pytest.approx((least < 2).mean()) and not attack.is_exact


def test_a_window_that_no_search_finds_is_inside_the_bracket():
    table = pd.DataFrame({"x": np.linspace(0.5, 99.5, 40), "y": np.arange(40) % 2})
    attack = lg.frozen_attack(table, scenario(x={"flat": 10}), lambda rows: 1.0 * (rows["x"] != np.pi))
    assert (attack.miss_rate_bracket, attack.is_exact) == ((0, 1), False)
    assert attack.cost_gap == pytest.approx(90)


def test_every_category_is_tried_and_a_matrix_has_no_move_within_a_level():
    table = pd.DataFrame({"job": [*"aaaabbbbccde"], "x": np.arange(12.0), "y": [1, 0] * 6})
    by_job = lg.frozen_attack(
        table, scenario(job={"flat": 10}).changed(bins=2), lambda rows: 1.0 * (rows["job"] != "e")
    )
    assert by_job.is_exact and by_job.rows["value"]["job"].tolist() == ["e"] * 6
    by_x = scenario(x={"matrix": [[0, 10], [20, 0]], "edges": [5]})
    assert lg.frozen_attack(table, by_x, lambda rows: 1.0 * (rows["x"] != 7)).costs.tolist() == [10] * 3 + [np.inf] * 3


DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(10 * at) for at in range(8)]
COLUMNS = {
    "small integers": (pd.Series(np.arange(10, 90, 10), dtype="int8"), 45, 35),
    "nullable": (pd.Series(np.arange(10, 90, 10), dtype="Int64"), 45, 35),
    "single precision": (pd.Series(np.arange(8) / 10, dtype="float32"), 0.25, 0.3),
    "dates": (pd.Series(DAYS), datetime.date(2020, 1, 26), 25),
    "timestamps": (pd.Series(pd.to_datetime(DAYS, utc=True)), pd.Timestamp("2020-01-26", tz="UTC"), 25),
    "dates as text": (pd.Series(map(str, DAYS)), "2020-01-26", 25),
    "percentages": (pd.Series([f"{at}0%" for at in range(1, 9)]), "45%", 40),
}


@pytest.mark.parametrize("form", COLUMNS)
def test_a_column_keeps_its_type(form):
    cells, threshold, distance = COLUMNS[form]

    def chance(rows):
        assert rows["x"].dtype == cells.dtype and type(rows["x"].iloc[-1]) is type(cells[0])
        return 1.0 * (rows["x"] < threshold).to_numpy(bool)

    table = pd.DataFrame({"x": cells, "y": [1] + [0] * 7})
    assert lg.frozen_attack(table, scenario(x={"per_unit": 1}), chance).costs == pytest.approx([distance])


def test_attackers_go_beyond_the_data_but_keep_signs_and_shares():
    table = pd.DataFrame({"income": [10.5, 20, 30, 40], "share": [0.1, 0.2, 0.3, 0.9], "y": [1, 1, 0, 0]})
    seen = []

    def chance(rows):
        seen.append(rows)
        return 1.0 * (rows["income"] < 110.25)

    attack = lg.frozen_attack(table, scenario(income={"per_unit": 1}, share={"per_unit": 1}), chance)
    assert attack.rows["value"]["income"].tolist() == [110.3, 110.3]  # in the column's own decimals
    seen = pd.concat(seen)
    assert seen["income"].min() > 0 and seen["share"].between(0, 1, inclusive="neither").all()


def raises_beyond_the_data(rows):
    if not rows["x"].between(1, 9).all():
        raise ValueError("out of range")
    return 1.0 * (rows["x"] < 7)


@pytest.mark.parametrize(
    ("function", "cost"),
    [
        (raises_beyond_the_data, 6),
        (lambda rows: 1.05 - rows["x"] / 10, 5),
        (lambda rows: rows["x"].map({1: 0.9, 4: 0.9, 9: 0.1}), 8),
        (lambda rows: [{1: 0.9, 4: 0.9, 9: 0.1}[each] for each in rows["x"]], 8),
    ],
)
def test_a_new_value_that_the_function_cannot_score_is_not_shown(function, cost):
    table = pd.DataFrame({"x": [1, 4, 9], "y": [1, 0, 0]})
    assert lg.frozen_attack(table, scenario(x={"per_unit": 1}), function, threshold=0.5).costs.tolist() == [cost]
