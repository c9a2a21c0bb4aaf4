"""The monitor, on made-up tables with liars that share no code with it."""

import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from liars import drawn, gamed

EDGES = [-1, -0.3, 0.3, 1]
COSTS = {"a": {"per_level": 30}, "b": {"per_level": 45}, "c": {"fixed": True}, "d": {"flat": 60}, "e": {}}
ATTRIBUTES = {name: cost | {"edges": EDGES} for name, cost in COSTS.items()}
SCENARIO = lg.Scenario(label="y", bad=True, profit=100, miss_cost=2.5, attributes=ATTRIBUTES)
LABELS = ["<-1", "-1 to <-0.3", "-0.3 to <0.3", "0.3 to <1", "1+"]
STEPS = {"a": 7, "b": 9, "c": 11, "d": 5, "e": 2}
POINTS = {name: {label: step * at for at, label in enumerate(LABELS)} for name, step in STEPS.items()}


def population(rows, seed):
    """The columns go together a little, and the bad are lower in each."""
    random = np.random.default_rng(seed)
    is_bad, common = random.random(rows) < 0.25, random.normal(size=rows)
    columns = {name: random.normal(0.3 * common + 0.2 - step / 12 * is_bad) for name, step in STEPS.items()}
    return pd.DataFrame(columns).assign(y=is_bad)


REFERENCE, LATER = population(15_000, seed=2), population(60_000, seed=1)
CARD = lg.Scorecard(POINTS, 58, bins=lg.fit_scorecard(REFERENCE[:2000], SCENARIO, keep=list(STEPS)).bins)


@pytest.fixture(scope="module")
def lying():
    return [gamed(LATER, SCENARIO, CARD, takes_free_points=each) for each in (False, True)]


def new_rows(lying, rows, seed, **settings):
    new, truth = drawn(LATER, lying[seed % 2], LATER["y"].to_numpy(), rows, np.random.default_rng(seed), **settings)
    return new.drop(columns="y"), truth


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_interval_holds_the_true_share_under_drift(lying, share):
    held, found = [], []
    for seed in range(10):
        drift = 0.3 * LATER["abcde"[seed % 5]].to_numpy() * (-1) ** (seed // 5)
        new, truth = new_rows(lying, 10_000, seed, share=share, drift=drift, bad_odds=[0.7, 1, 1.4][seed % 3])
        seen = lg.monitor(REFERENCE, SCENARIO, CARD, new).overall
        held.append(abs(seen.gaming_share - truth) <= seen.gaming_margin < 0.06)
        found.append(seen.is_gamed)
    assert sum(held) >= 9 and (sum(found) == 10 if share else sum(found) <= 1)


def test_it_names_the_month_in_which_gaming_starts_and_what_that_costs(lying):
    months = {"Nov-2023": 0, "Dec-2023": 0, "Jan-2024": 0.5}
    parts = [
        new_rows(lying, 8_000, at, share=share)[0].assign(month=name) for at, (name, share) in enumerate(months.items())
    ]
    new = pd.concat(parts[::-1])
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new, period="month")
    table = watch.table()
    assert list(table.index) == list(months) and table["is_gamed"].tolist() == [False, False, True]
    assert table["approval_rate"].tolist() == pytest.approx([CARD.approves(each).mean() for each in parts])
    assert (watch.finding, watch.decisive.name) == ("gaming", "Jan-2024") and table["finding"].iloc[0] == "nothing"
    assert watch.strategic_share == pytest.approx(0.5, abs=watch.decisive.strategic_margin)
    attack = lg.frozen_attack(REFERENCE, SCENARIO.changed(strategic_share=watch.strategic_share), CARD)
    assert (watch.expected_cost, watch.expected_cost_today) == pytest.approx(
        (attack.expected_cost, attack.expected_cost_today)
    )
    just_above = watch.decisive.bands.query("from_points >= 57.9").iloc[0]
    assert just_above["seen"] > just_above["expected"]


def test_many_periods_do_not_multiply_the_false_alarms(lying):
    alarms = 0
    for seed in range(3):
        new = new_rows(lying, 40_000, seed)[0].assign(week=[f"week {row % 40 + 1}" for row in range(40_000)])
        watch = lg.monitor(REFERENCE, SCENARIO, CARD, new, period="week")
        alarms += watch.finding == "gaming"
    assert not alarms and list(watch.table().index[8:10]) == ["week 9", "week 10"]


def test_drift_is_called_drift_and_its_index_is_the_usual_one(lying):
    new, _ = new_rows(lying, 10_000, 0, drift=0.7 * LATER["c"].to_numpy())
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new)
    before, after = (np.bincount(np.searchsorted(EDGES, each["c"])) / len(each) for each in (REFERENCE, new))
    assert watch.overall.column_stability["c"] == pytest.approx((after - before) @ np.log(after / before))
    assert (watch.finding, watch.overall.shifted, watch.strategic_share) == ("drift", ("c",), None)


def test_few_rows_cannot_tell_and_as_many_as_are_asked_for_can(lying):
    for rows in (30, 250):
        few = lg.monitor(REFERENCE, SCENARIO, CARD, new_rows(lying, rows, 0)[0])
        assert few.finding == "cannot_tell" and few.overall.rows_needed > rows
    enough = lg.monitor(REFERENCE, SCENARIO, CARD, new_rows(lying, round(1.3 * few.overall.rows_needed), 0)[0])
    assert enough.finding == "nothing"


@pytest.mark.parametrize(
    "changes", [{"profit": 1, "attributes": ATTRIBUTES | {"e": {"fixed": True, "edges": EDGES}}}, {}]
)
def test_no_rows_can_tell_if_no_lie_pays_or_the_card_has_one_column(changes):
    card = CARD if changes else lg.Scorecard({"a": POINTS["a"]}, 14)
    watch = lg.monitor(REFERENCE, SCENARIO.changed(**changes), card, LATER)
    assert (watch.finding, watch.overall.rows_needed) == ("cannot_tell", None) and math.isnan(
        watch.overall.gaming_share
    )


def test_values_that_the_card_does_not_know_are_counted_and_not_taken_for_lies():
    new = LATER[-10_000:].assign(a=lambda rows: rows["a"].mask(rows.index % 10 == 0))
    watch = lg.monitor(REFERENCE, SCENARIO, CARD, new)
    assert watch.overall.unknown_values["a"] == 1_000 and watch.finding == "drift" and watch.overall.shifted == ("a",)


def test_good_applicants_who_game_are_expected_in_proportion(lying):
    scenario = SCENARIO.changed(strategic_share=0.8, good_strategic_share=0.8, good_profit=100)
    new = pd.concat([LATER[:12_000], lying[0][12_000:20_000]])
    seen = lg.monitor(REFERENCE, scenario, CARD, new).overall
    assert seen.strategic_share == seen.gaming_share == pytest.approx(0.4, abs=seen.gaming_margin) and seen.is_gamed


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"new_rows": LATER[:5].drop(columns="b")}, "In the new rows: .*'b'"),
        ({"new_rows": LATER[:0]}, "In the new rows"),
        ({"period": "mnth"}, "'mnth'"),
        ({"period": "a"}, "different values, and each would be a period"),
        ({"card": "card.json"}, "needs a Scorecard"),
        ({"card": lg.Scorecard({"a": dict.fromkeys(LABELS, 1)}, 0)}, "same points"),
    ],
)
def test_mistakes_are_named(arguments, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.monitor(
            **{"table": REFERENCE[:500], "scenario": SCENARIO, "card": CARD, "new_rows": LATER[:500]} | arguments
        )
