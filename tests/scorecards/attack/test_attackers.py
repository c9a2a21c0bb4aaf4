"""What each attacker shows, against enumeration through `card.approves`, and the attack where its work is capped."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lpgame as lg
from lpgame.report.findings import attack_basis
from lpgame.scorecards.attack import knapsack

LEVELS = {"a": list("pqrs"), "b": list("tuv"), "c": list("wxyz")}


def random_case(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({name: random.choice(labels, 90) for name, labels in LEVELS.items()})
    table["y"] = random.choice(["good", "bad", "open"], 90)
    table.index = [f"id{at}" for at in random.permutation(90)]
    prices = dict(zip(LEVELS, random.integers(1, 6, 3) * 10.0, strict=True))
    attributes = {name: {"per_level": prices[name], "order": labels} for name, labels in LEVELS.items()}
    scenario = lg.Scenario(label="y", bad="bad", good="good", profit=60, attributes=attributes)
    points = {
        name: dict(zip(labels, random.normal(0, 5, len(labels)).round(seed % 3).tolist(), strict=True))
        for name, labels in LEVELS.items()
    }
    return table, scenario, lg.Scorecard(points, cutoff=3), prices


@pytest.mark.parametrize("seed", range(12))
def test_the_attack_equals_enumeration_through_approves(seed):
    table, scenario, card, prices = random_case(seed)
    if seed % 2:
        card = lg.fit_scorecard(table.assign(y=np.where(table["a"] < "r", "bad", "good")), scenario.changed(profit=5))
    factor = [1, 0.5, 2][seed // 4]
    attack = lg.frozen_attack(table, scenario, card, cost_factor=factor)

    def paid(true, shown):
        return [factor * prices[n] * abs(LEVELS[n].index(true[n]) - LEVELS[n].index(shown[n])) for n in LEVELS]

    cells = pd.DataFrame(itertools.product(*LEVELS.values()), columns=list(LEVELS))
    approved = cells[card.approves(cells)].to_dict("records")
    bad = table[table["y"] == "bad"]
    least = np.array([min((sum(paid(row, to)) for to in approved), default=np.inf) for row in bad.to_dict("records")])
    assert attack.costs == pytest.approx(least)
    assert attack.is_exact
    assert attack.miss_rate_bracket == pytest.approx([np.mean(least < 60)] * 2)

    moves = (least > 0) & (least < 60)
    rows = attack.rows
    assert rows.index.equals(bad.index[moves])
    for name in LEVELS:
        assert all(
            value in level.split(", ") for value, level in zip(bad[name][moves], rows["true"][name], strict=True)
        )
    assert rows["paid"].sum(axis=1).tolist() == pytest.approx(least[moves])
    for _, row in rows.iterrows():
        shown = row["value"].fillna(bad.loc[row.name]).to_dict()
        assert shown in approved
        assert row["paid"].tolist() == paid(bad.loc[row.name], shown)


def test_other_tables_have_positions_and_a_file_is_not_read_again(tmp_path):
    table, scenario, card, _ = random_case(0)
    expected = lg.frozen_attack(table.reset_index(drop=True), scenario, card).rows
    assert len(expected)
    path = tmp_path / "rows.csv"
    table.to_csv(path, index=False)
    for source in (path, pa.Table.from_pandas(table)):
        attack = pickle.loads(pickle.dumps(lg.frozen_attack(source, scenario, card)))
        pd.testing.assert_frame_equal(attack.rows, expected)
    attack = lg.frozen_attack(path, scenario, card)
    table[::-1].to_csv(path, index=False)
    pd.testing.assert_frame_equal(attack.rows, expected)


def equal_prices(columns, bins, whole=False):
    """A point costs 10 in every column. The cheapest way through is the least sum of points that is enough."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, columns))).add_prefix("c")
    table = (table.round(1) if whole else table).assign(y=np.arange(60) % 2)
    by_unit = {name: {"per_unit": 100} for name in table.columns[:-1]}
    scenario = lg.Scenario(label="y", bad=1, profit=300, bins=bins, attributes=by_unit)
    attributes = lg.build_game(table, scenario).attributes
    points = {each.name: (10 * each.values).round(0 if whole else 12) for each in attributes}
    matrices = {name: lg.cost_matrix(10 * np.abs(np.subtract.outer(own, own))) for name, own in points.items()}
    scenario = scenario.changed(attributes=matrices)
    levels = lg.bin_table(table, scenario).query("y")
    scores = sum(own[levels[name].cat.codes] for name, own in points.items())
    return table, scenario, points, scores


def test_equal_prices_are_solved_exactly_on_eight_columns():
    table, scenario, points, scores = equal_prices(8, bins=5)
    attack = lg.frozen_attack(table, scenario, lg.Scorecard({name: own.tolist() for name, own in points.items()}, 16))
    levels = lg.bin_table(table, scenario).query("y")
    for row in np.flatnonzero(scores < 16):
        gains = np.zeros(1)
        for name, own in points.items():
            level = levels[name].cat.codes.iloc[row]
            gains = np.add.outer(gains, own[level:] - own[level]).ravel()
        assert attack.costs[row] == pytest.approx(10 * gains[gains >= 16 - scores[row]].min(), rel=1e-9)
    assert attack.is_exact


def test_equal_prices_of_whole_points_are_solved_exactly_on_a_hundred_columns():
    table, scenario, points, scores = equal_prices(100, bins=60, whole=True)
    attack = lg.frozen_attack(table, scenario, lg.Scorecard({name: own.tolist() for name, own in points.items()}, 16))
    assert attack.costs == pytest.approx(10 * np.maximum(16 - scores, 0))
    assert attack.is_exact


@pytest.mark.parametrize("work", [3, 60])
def test_a_capped_attack_brackets_the_answer_and_says_so(monkeypatch, work):
    table, scenario, points, _ = equal_prices(5, bins=4)
    card = lg.Scorecard({name: own.tolist() for name, own in points.items()}, 16)
    exact = lg.frozen_attack(table, scenario, card)
    monkeypatch.setattr(knapsack, "_FIRST_WORK", work)
    monkeypatch.setattr(knapsack, "_SHARED_WORK", work)
    monkeypatch.setattr(knapsack, "_COSTS_AT_ONCE", 50)
    audit = lg.audit(table, scenario, score=card, folds=0, method="per_attribute")
    capped = audit.frozen
    assert exact.is_exact
    assert not capped.is_exact
    assert (capped.costs - capped.cost_gap <= exact.costs + 1e-9).all()
    assert (exact.costs <= capped.costs + 1e-9).all()
    assert capped.miss_rate_bracket[0] <= exact.miss_rate <= capped.miss_rate_bracket[1]
    data = lg.audit_data(audit)
    assert (data["frozen"]["is_exact"], data["frozen"]["miss_rate_bracket"]) == (False, list(capped.miss_rate_bracket))
    assert any("was cut short" in note for note in data["notes"])
    assert "the best found" in attack_basis(audit)
