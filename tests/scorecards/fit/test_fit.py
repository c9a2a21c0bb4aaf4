"""The hardened card, against enumeration, scikit-learn and the attack."""

import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import lpgame as lg
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.lines import card_of
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.rivals import ridge_logistic
from lpgame.scorecards.fit.settings import FitSettings
from support import fitted_cards, loans, moves_of
from tiny_tables import Enumeration, tiny

pytestmark = pytest.mark.filterwarnings("ignore:No card beats")

TABLE, SCENARIO = loans(2_000)
FACTORS = (0.5, 1, 2)


def fitted_to_many_copies(table, scenario, **settings):
    """With so many rows, every difference is beyond the noise."""
    return lg.fit_scorecard(table.assign(copies=1_000), scenario.changed(count="copies"), **settings)


def test_on_tiny_tables_it_is_nearly_always_the_best_card_there_is():
    shortfalls = []
    for seed in range(30):
        table, scenario = tiny(seed, [[4], [3, 3], [2, 2, 2], [2, 4], [3, 2, 3], [2, 2, 2, 2]][seed % 6])
        cards = Enumeration(table, scenario)
        shortfall = cards.cost_of(fitted_to_many_copies(table, scenario)) - cards.least_cost(3)
        shortfalls.append(shortfall / cards.game.cost_without_classifier)
    assert np.sum(np.array(shortfalls) > 1e-12) <= 2 and max(shortfalls) < 0.02


def test_it_is_nearly_always_the_best_of_its_size():
    misses = 0
    for seed in range(24):
        table, scenario = tiny(seed, [3, 3, 2])
        cards, pair = Enumeration(table, scenario), fitted_to_many_copies(table, scenario, size=2, keep="c")
        assert len(pair.points) == 2 and "c" in pair.points
        misses += cards.cost_of(pair) > cards.least_cost(3, lambda card: not any(card[0]) or not any(card[1])) + 1e-12
    assert misses <= 2


@pytest.mark.parametrize("seed", range(6))
def test_it_is_the_best_monotone_card(seed):
    table, scenario = tiny(seed, [3, 3, 2])
    cards = Enumeration(table, scenario)
    falling = scenario.attributes["a"].model_copy(update={"monotone": "down"})
    card = fitted_to_many_copies(table, scenario.changed(attributes=scenario.attributes | {"a": falling}), keep="a")
    assert (np.diff(list(card.points["a"].values())) <= 0).all()
    assert cards.cost_of(card) <= cards.least_cost(3, lambda card: sorted(card[0]) == list(card[0][::-1])) + 1e-12


@pytest.mark.parametrize("seed", range(40))
def test_the_knapsack_reaches_the_highest_affordable_score(seed):
    table, scenario = tiny(seed, [4, 5, 1, 3])
    cards = Enumeration(table, scenario)
    problem = Problem.of(moves_of(table, scenario), FitSettings.of(scenario))
    points = np.random.default_rng(seed).integers(-9, 9, problem.levels)
    rows = table[table["y"]][list("abcd")].to_numpy() + problem.starts[:-1]
    merged = np.array([(problem.bad.levels == row).all(axis=1).argmax() for row in rows])
    scores = points[cards.cells + problem.starts[:-1]].sum(axis=1)
    highest = problem.highest_scores(problem.bad, points)
    for factor, reach in enumerate(cards.reach):
        (shown,) = problem.responses(problem.bad, merged, points, factor)
        assert highest[factor, merged].tolist() == points[shown].sum(axis=1).tolist()
        assert points[shown].sum(axis=1).tolist() == [scores[within].max() for within in reach]
        assert reach[np.arange(len(rows)), np.ravel_multi_index((shown - problem.starts[:-1]).T, [4, 5, 1, 3])].all()


def attacked_cost(card, scenario=SCENARIO, table=TABLE):
    """With one profit, dearer moves are the same as a lower profit."""
    scenarios = [scenario.changed(profit=scenario.profit / factor) for factor in FACTORS]
    return np.mean([lg.frozen_attack(table, each, card).expected_cost for each in scenarios])


@pytest.mark.parametrize(("profit", "share"), [(300, 1), (1000, 1), (1000, 0.3), (5000, 1)])
def test_no_rival_is_clearly_better_and_no_other_cutoff_at_all(profit, share):
    scenario = SCENARIO.changed(profit=profit, strategic_share=share)
    cards = fitted_cards(TABLE, scenario)
    card = cards.hardened
    cost = attacked_cost(card, scenario)
    for step in (-5, -1, 1, 5):
        assert cost <= attacked_cost(lg.Scorecard(card.points, card.cutoff + step, bins=card.bins), scenario) + 1e-12
    later = loans(20_000, seed=1)[0]  # on their own rows, the rivals' many levels also gain from the noise
    for rival in (cards.drop_cheap, cards.fixed_only, cards.logistic):
        assert attacked_cost(card, scenario, later) <= attacked_cost(rival, scenario, later) + 0.005
    assert list(cards.fixed_only.points) == ["usage"] and cost < 0.5


def test_the_fit_measures_a_card_as_the_attack_does():
    scenario = SCENARIO.changed(profit=50)
    moves = moves_of(TABLE, scenario)
    problem = Problem.of(moves, FitSettings.of(scenario))
    everything = np.ones(4, dtype=bool)
    candidate = Candidate(problem, problem.rounded(10 * ridge_logistic(problem, everything)))
    card = card_of(candidate, everything, moves)
    assert attacked_cost(card, scenario) == pytest.approx(0.5 * candidate.cost) and candidate.cost < 1


def test_where_many_columns_have_a_middling_price_it_beats_dropping_columns():
    random = np.random.default_rng(0)
    is_bad = random.random(3_000) < 0.5
    table = pd.DataFrame({f"x{at}": random.normal(-1.0 * is_bad) for at in range(8)} | {"y": is_bad})
    attributes = {f"x{at}": {"per_level": 10 + 8 * at} for at in range(8)}
    scenario = lg.Scenario(label="y", bad=True, profit=100, bins=5, attributes=attributes)
    cards = fitted_cards(table[:2_000], scenario, cost_factors=[1])
    hardened, rival = (lg.frozen_attack(table[2_000:], scenario, card) for card in (cards.hardened, cards.drop_cheap))
    assert hardened.expected_cost < rival.expected_cost


def test_the_rivals_regression_is_that_of_scikit_learn():
    problem = Problem.of(moves_of(TABLE, SCENARIO), FitSettings.of(SCENARIO))
    binned = lg.bin_table(TABLE, SCENARIO)
    is_good = ~binned.pop("status")
    theirs = LogisticRegression(tol=1e-8, max_iter=1000).fit(pd.get_dummies(binned), is_good).coef_[0]
    ours = ridge_logistic(problem, np.ones(4, dtype=bool))
    assert problem.centred(ours) == pytest.approx(problem.centred(theirs), abs=0.01)


def test_the_regression_is_right_where_one_column_follows_from_another_with_rare_levels():
    random = np.random.default_rng(0)
    towns = np.minimum(random.geometric(0.15, 20_000), 40)
    table = pd.DataFrame({"town": towns, "region": towns % 4, "job": random.integers(5, size=len(towns))})
    is_bad = random.random(len(towns)) < 0.3 + 0.2 * np.sin(towns)
    attributes = {name: {"fixed": True, "order": sorted(set(map(str, table[name])))} for name in table}
    table, scenario = table.astype(str), lg.Scenario(label="y", bad=True, profit=1, attributes=attributes)
    problem = Problem.of(moves_of(table.assign(y=is_bad), scenario), FitSettings.of(scenario))
    theirs = LogisticRegression(tol=1e-10, solver="newton-cholesky").fit(pd.get_dummies(table), ~is_bad).coef_[0]
    ours = ridge_logistic(problem, np.ones(3, dtype=bool))
    assert ours == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize("weight", [1e6, 1e9])
def test_under_huge_counts_the_regression_is_that_without_a_ridge(weight):
    scenario = SCENARIO.changed(count="copies")
    problem = Problem.of(moves_of(TABLE.assign(copies=weight), scenario), FitSettings.of(scenario))
    binned = lg.bin_table(TABLE, SCENARIO)
    is_good = ~binned.pop("status")
    theirs = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000).fit(pd.get_dummies(binned), is_good).coef_[0]
    ours = ridge_logistic(problem, np.ones(4, dtype=bool))
    assert problem.centred(ours) == pytest.approx(problem.centred(theirs), abs=0.01)


def test_points_are_whole_and_twenty_double_the_odds():
    table, scenario = loans(20_000)
    # The least usage is always good and the greatest always bad, which no finite points could stand for.
    attributes = scenario.attributes | {"usage": {"fixed": True, "edges": [30, 60]}}
    card = lg.fit_scorecard(table, scenario.changed(bad_share=None, attributes=attributes))
    assert (card.table()["points"] % 1 == 0).all() and card.cutoff % 1 == 0
    line = LogisticRegression(C=1e6).fit(card.score(table)[:, None] - 600, table["status"] == "Fully Paid")
    assert (line.coef_[0, 0], line.intercept_[0]) == pytest.approx((math.log(2) / 20, math.log(50)), rel=0.03)


def test_the_same_rows_and_seed_give_the_same_card():
    card, again = (lg.fit_scorecard(rows, SCENARIO, seed=3) for rows in (TABLE, TABLE.sample(frac=1, random_state=0)))
    assert card.table().equals(again.table()) and card.cutoff == again.cutoff


def test_a_new_category_gets_the_fewest_points():
    card = lg.fit_scorecard(TABLE, SCENARIO.changed(attributes={"home": {"fixed": True}}))
    assert card.score(pd.DataFrame({"home": ["Boat", None]})).tolist() == [card.points["home"]["Rent"]] * 2


def test_a_size_picks_what_lasts_from_many_columns():
    random = np.random.default_rng(0)
    is_bad = random.random(2_000) < 0.5
    shifts = {"free": 2, "dear": 1, "fixed": 0.8} | {f"noise{at}": 0 for at in range(9)}
    table = pd.DataFrame({name: random.normal(-shift * is_bad) for name, shift in shifts.items()} | {"y": is_bad})
    attributes = {name: {"fixed": True} for name in shifts} | {"free": {}, "dear": {"per_level": 300}}
    scenario = lg.Scenario(label="y", bad=True, profit=100, attributes=attributes)
    assert list(lg.fit_scorecard(table, scenario, size=2).points) == ["dear", "fixed"]
    assert list(lg.fit_scorecard(table, scenario, size=2, keep=["noise3"]).points) == ["dear", "noise3"]


def test_monotone_points_on_a_large_card():
    rising = {"fixed": True, "bins": 20, "monotone": "up"}
    attributes = SCENARIO.attributes | {"score": rising, "usage": rising}
    card = lg.fit_scorecard(TABLE, SCENARIO.changed(attributes=attributes), keep="usage")
    score, usage = (np.diff(list(card.points[name].values())[:20]) for name in ("score", "usage"))
    assert score.min() >= 0 and score.sum() > 40 and usage.min() >= 0


@pytest.mark.parametrize(("miss_cost", "decision"), [(0.5, "approves"), (2, "declines")])
def test_it_says_when_no_card_beats_having_none(miss_cost, decision):
    scenario = SCENARIO.changed(miss_cost=miss_cost, attributes={"score": {}, "home": {"flat": 1}})
    with pytest.warns(UserWarning, match=f"No card beats having none, so this one {decision} everyone"):
        card = lg.fit_scorecard(TABLE, scenario)
    assert set(card.approves(TABLE)) == {decision == "approves"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"size": 5}, "size is 5. Give one from 1 to 4"),
        ({"size": 1, "keep": ["score", "home"]}, "from 2 to 4"),
        ({"keep": "scor"}, "Did you mean 'score'"),
        ({"cost_factors": []}, "no cost factors"),
        ({"cost_factors": 2}, "Give a list"),
        ({"cost_factors": [-1]}, "A cost factor is -1"),
        ({"scenario": SCENARIO.changed(attributes={"home": {"monotone": "up"}})}, "monotone needs order"),
    ],
)
def test_mistakes_are_named(arguments, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.fit_scorecard(**{"table": TABLE, "scenario": SCENARIO} | arguments)


def test_numba_is_loaded_only_when_used_and_compiles_in_silence(tmp_path):
    script = """
import sys, lpgame
assert "numba" not in sys.modules
import numpy as np
from lpgame.scorecards.fit.kernels import row_scores
row_scores(np.zeros((1, 1), dtype=int), np.ones(1))
"""
    run = [sys.executable, "-c", script]
    settings = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "capture_output": True, "check": True}
    first, second = (subprocess.run(run, text=True, **settings).stderr for _ in range(2))
    assert first == second == ""
