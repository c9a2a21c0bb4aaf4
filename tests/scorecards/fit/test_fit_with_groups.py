"""The fit, its program, its bound and the monitor meet the same lies as the attack does."""

import itertools

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.lines import card_of
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.rivals import ridge_logistic
from lpgame.scorecards.fit.settings import FitSettings
from scorecards.attack.test_consistent_lies import made_up, stakes
from support import moves_of

FACTORS = (0.5, 1, 2)


def attacked_cost(table, scenario, card):
    return np.mean([lg.frozen_attack(table, scenario, card, cost_factor=each).expected_cost for each in FACTORS])


def policies():
    """Only a liar who changes his policy too can show a sports car."""
    cells = [
        ("full", "sedan", 0, 10),
        ("full", "sedan", 1, 40),
        ("third", "sport", 0, 70),
        ("full", "van", 1, 10),
        ("third", "van", 0, 10),
        ("third", "van", 1, 5),
    ]
    table = pd.DataFrame([cell[:3] for cell in cells for _ in range(cell[3])], columns=["policy", "vehicle", "y"])
    return table, stakes({"policy": {"flat": 700}, "vehicle": {"flat": 400}}, together=[["policy", "vehicle"]])


@pytest.mark.parametrize("seed", range(4))
def test_the_fit_reckons_with_the_cost_that_the_attack_finds(seed):
    table, scenario, _ = made_up(seed, rows=400)
    scenario = scenario.changed(good_strategic_share=0.3 * (seed % 2), good_profit=500)
    moves = moves_of(table, scenario)
    problem = Problem.of(moves, FitSettings.of(scenario))
    everything = np.ones(problem.attributes, dtype=bool)
    candidate = Candidate(problem, problem.rounded(20 * ridge_logistic(problem, everything)))
    card = card_of(candidate, everything, moves)
    assert candidate.cost * candidate.problem.cost_without_classifier == pytest.approx(
        attacked_cost(table, scenario, card)
    )


def test_the_program_and_the_bound_agree_with_enumeration_over_all_small_cards():
    table, scenario = policies()
    cards = (
        lg.Scorecard(
            {"policy": {"full": 0, "third": third}, "vehicle": {"sedan": 0, "sport": sport, "van": van}}, cutoff
        )
        for third, sport, van, cutoff in itertools.product([0, 1], [0, 1], [0, 1], [0, 1, 2, 3])
    )
    least = min(attacked_cost(table, scenario, card) for card in cards)
    assert attacked_cost(table, scenario, lg.formulate_card(table, scenario).solve().card) == pytest.approx(least)
    assert lg.cost_bound(table, scenario).cost == pytest.approx(least, rel=1e-6)
    assert attacked_cost(table, scenario, lg.fit_scorecard(table, scenario)) == pytest.approx(least)


@pytest.mark.parametrize("seed", range(4))
def test_no_card_is_below_the_bound(seed):
    table, scenario, _ = made_up(seed, rows=600)
    scenario = scenario.changed(profit=100, miss_cost=1)
    bound = lg.cost_bound(table, scenario).cost
    assert 0.2 < bound <= attacked_cost(table, scenario, lg.fit_scorecard(table, scenario)) + 1e-9 < 0.5


def ratios(rows=3000):
    """The ratio tells the classes apart, and a cheap lie about the income lowers it."""
    random = np.random.default_rng(0)
    is_bad = random.random(rows) < 0.4
    table = pd.DataFrame({"income": random.integers(30, 90, rows), "y": is_bad * 1})
    table["dti"], table["bureau"] = (
        random.normal(mean + 12 * is_bad, spread).round() for mean, spread in [(40, 6), (90, 12)]
    )
    attributes = {"income": {"per_unit": 10}, "dti": {"follows": {"income": -1}}, "bureau": {"fixed": True}}
    return table, stakes(attributes, miss_cost=1)


def test_a_card_that_knows_of_the_ratio_costs_less_than_one_that_takes_it_for_fixed():
    table, scenario = ratios()
    naive = scenario.changed(attributes=scenario.attributes | {"dti": {"fixed": True}})
    knowing, unknowing = (lg.fit_scorecard(table[:2000], each) for each in (scenario, naive))
    assert attacked_cost(table[2000:], scenario, knowing) < 0.9 * attacked_cost(table[2000:], scenario, unknowing)


def test_a_check_of_the_income_is_run_for_the_ratio_and_makes_it_worth_points():
    table, scenario = ratios()
    payslip = {"name": "payslip", "price": 0.001, "catch": 1.0, "attributes": {"income": {"fixed": True}}}
    checked = scenario.changed(checks=[payslip])
    card = lg.plan_verification(table, checked, against="individuals", folds=2).card
    assert "dti" in card.checks["payslip"]
    attack = lg.frozen_attack(table, checked, card)
    assert attack.miss_rate == attack.initial_miss_rate < 0.3


def test_the_validation_prices_a_level_by_the_whole_lie():
    table, scenario = policies()
    levels = lg.compare_rules(table, scenario, folds=0, keep="policy").validation.levels
    assert levels[levels["level"] == "third"]["price"].tolist() == [1100]  # most have a sedan, which no such policy has


def test_the_monitor_sees_the_lies_of_a_ratio():
    table, scenario = ratios()
    by_ratio, by_bureau = (
        {"<36": 30, "36 to <44": 20, "44 to <52": 10, "52+": 0},
        {"<85": 20, "85 to <100": 10, "100+": 0},
    )
    card = lg.Scorecard({"dti": by_ratio, "bureau": by_bureau}, cutoff=30)
    later, lies = table.copy(), lg.frozen_attack(table, scenario, card).rows["value"]
    later.loc[lies.index, list(lies.columns)] = lies.astype(later[lies.columns].dtypes)
    honest, gamed = (lg.monitor(table, scenario, card, rows.drop(columns="y")).table() for rows in (table, later))
    assert honest["finding"].item() in ("nothing", "cannot_tell") and gamed["finding"].item() == "suspicious"
    assert gamed["strategic_share"].item() == pytest.approx(1, abs=gamed["strategic_margin"].item())
