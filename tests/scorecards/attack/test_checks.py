"""Cards with checks: the attack against a list of all that a row can do, and the fit against closed forms."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.lines import card_of
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.settings import FitSettings
from lpgame.tables.checks import as_checks
from support import moves_of

NAMES, SIZE = list("abcd"), 3
CELLS = pd.DataFrame(itertools.product(range(SIZE), repeat=len(NAMES)), columns=NAMES)
LAYOUTS = {"one": ["ab"], "apart": ["a", "bc"], "three": ["a", "b", "c"], "overlapping": ["ab", "bc", "a"]}


def random_case(seed, layout):
    """Prices are drawn for each move, so that no two ways cost the same."""
    random = np.random.default_rng(seed)

    def matrix(scale):
        return {"matrix": (random.uniform(0.05, 1, (SIZE, SIZE)) * scale * (1 - np.eye(SIZE))).tolist()}

    table = pd.DataFrame(random.integers(0, SIZE, (60, len(NAMES))), columns=NAMES)
    table["y"] = table.sum(axis=1) + random.normal(size=60) < 4
    table["loan"] = random.uniform(0.5, 2, 60)
    checks = [
        {
            "name": f"check {at}",
            "price": random.uniform(0.01, 0.1),
            "catch": [None, 0.0, 0.5, random.uniform(0.6, 0.95), 1.0][random.integers(5)],
            "attributes": {name: matrix(2) if random.random() < 0.5 else {"fixed": True} for name in columns},
        }
        for at, columns in enumerate(LAYOUTS[layout])
    ]
    scenario = lg.Scenario(
        label="y",
        bad=True,
        profit={"column": "loan"} if seed % 2 else 1,
        strategic_share=0.7,
        good_strategic_share=0.5 * (seed % 3),
        good_profit=0.6,
        attributes={name: matrix(0.6) | {"edges": [1, 2]} for name in NAMES},
        checks=checks,
    )
    card = lg.Scorecard(
        {name: dict(zip(["<1", "1 to <2", "2+"], np.sort(random.uniform(0, 10, SIZE)), strict=True)) for name in NAMES},
        cutoff=random.uniform(16, 26),
        checks={each["name"]: list(each["attributes"]) for each in checks},
        check_prices={each["name"]: each["price"] for each in checks},
    )
    return table, scenario, card


def enumerated(table, scenario, card, factor):
    """Each row tries every cell, and in each check that the card then runs it holds or gambles."""
    decided = card.decide(CELLS)
    by_name = {each.name: each for each in scenario.checks}
    runs = [
        [by_name[name] for name in names.split(", ")] if isinstance(names, str) else [] for names in decided["checks"]
    ]
    ways = [
        (cell, run)
        for cell, run, no in zip(CELLS.to_dict("records"), runs, decided["decision"] == "decline", strict=True)
        if not no
    ]

    def price(spec, own, shown):
        return 0.0 if own == shown else factor * spec.matrix[own][shown] if spec.matrix else math.inf

    totals = np.zeros(3)
    for row in table.to_dict("records"):
        honest = next(((1.0, run) for cell, run in ways if all(cell[name] == row[name] for name in NAMES)), (0.0, []))
        profit = 0.6 if not row["y"] else row["loan"] if scenario.money_columns else 1
        best, most = honest, profit * honest[0]
        for cell, run in ways:
            for holds in itertools.product([True, False], repeat=len(run)):
                held = [each for each, its in zip(run, holds, strict=True) if its]
                chance = math.prod(1 - (1 if each.catch is None else each.catch) for each in run if each not in held)
                cost = sum(
                    max(
                        price(spec, row[name], cell[name])
                        for spec in [
                            scenario.attributes[name],
                            *(c.attributes[name] for c in held if name in c.attributes),
                        ]
                    )
                    for name in NAMES
                )
                if chance * profit - cost > most + 1e-9:
                    best, most = (chance, run), chance * profit - cost
        strategic = scenario.strategic_share if row["y"] else scenario.good_strategic_share
        for share, (chance, run) in ((1 - strategic, honest), (strategic, best)):
            totals += share * np.array([chance if row["y"] else 1 - chance, bool(run), sum(c.price for c in run)])
    return totals / len(table)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_attack_equals_enumeration_over_moves_and_routes(seed, layout):
    table, scenario, card = random_case(seed, layout)
    factor = [1, 0.5, 2][seed % 3]
    attack = lg.frozen_attack(table, scenario, card, cost_factor=factor)
    figures = attack.expected_cost, attack.checked_share, attack.check_cost
    truth = enumerated(table, scenario, card, factor)
    assert attack.is_exact or layout == "overlapping"
    assert figures == pytest.approx(truth) if attack.is_exact else attack.miss_rate <= attack.miss_rate_bracket[1] <= 1


@pytest.mark.parametrize("seed", range(4))
def test_so_it_does_where_checks_that_stop_all_lies_overlap(seed):
    table, scenario, card = random_case(seed, "overlapping")
    scenario = scenario.changed(
        checks=[lg.Check(each.name, each.price, dict.fromkeys(each.attributes, lg.fixed())) for each in scenario.checks]
    )
    attack = lg.frozen_attack(table, scenario, card)
    figures = attack.expected_cost, attack.checked_share, attack.check_cost
    assert attack.is_exact and figures == pytest.approx(enumerated(table, scenario, card, 1))


CELL_COUNTS = {
    ("high", "clean"): (810, 80),
    ("high", "late"): (90, 120),
    ("low", "clean"): (90, 320),
    ("low", "late"): (10, 480),
}
TABLE = pd.DataFrame(
    [(*cell, y, count) for cell, counts in CELL_COUNTS.items() for y, count in enumerate(counts)],
    columns=["income", "bureau", "y", "n"],
)
BOTH = lg.Scorecard(
    {"income": {"high": 1, "low": 0}, "bureau": {"clean": 1, "late": 0}}, 2, checks={"payslip": "income"}
)


def payslip(price=0.05, catch=None, lie=10, **changes):
    checks = [lg.Check("payslip", price, {"income": lg.fixed()}, catch)]
    attributes = {"income": {"flat": lie}, "bureau": {"fixed": True}}
    return lg.Scenario(label="y", bad=1, count="n", profit=100, attributes=attributes, checks=checks, **changes)


@pytest.mark.parametrize(("catch", "liars_approved"), [(None, 0), (0.95, 0), (0.8, 0.2), (0, 1)])
def test_a_liar_gambles_if_his_chance_is_worth_the_lie(catch, liars_approved):
    attack = lg.frozen_attack(TABLE, payslip(catch=catch), BOTH)
    assert attack.miss_rate == pytest.approx(0.08 + 0.32 * liars_approved)
    assert attack.checked_share == pytest.approx((0.81 + 0.08 + 0.32 * bool(liars_approved)) / 2)
    assert attack.check_cost == pytest.approx(0.05 * attack.checked_share)
    assert attack.rows["paid"]["income"].tolist() == pytest.approx([10] * bool(liars_approved))


def test_under_on_pass_a_liar_who_is_found_pays_nothing():
    assert lg.frozen_attack(TABLE, payslip(catch=0.95, pay="on_pass"), BOTH).miss_rate == pytest.approx(
        0.08 + 0.32 * 0.05
    )


@pytest.mark.parametrize(
    ("catch", "price", "columns"), [(None, 0.05, 2), (0.8, 0.05, 2), (0.3, 0.05, 1), (None, 0.3, 1)]
)
def test_the_fit_uses_a_check_only_where_it_pays(catch, price, columns):
    comparison = lg.compare_rules(TABLE, payslip(price, catch), checks=["payslip"], folds=0)
    assert len(comparison.card.points) == columns
    assert comparison.card.checks == ({"payslip": ("income",)} if columns == 2 else {})
    assert comparison.rules["without_checks"].expected_cost == pytest.approx(0.25)
    assert (comparison.lead("hardened", over="without_checks").mean > 0) == (columns == 2)


@pytest.mark.parametrize("catch", [None, 0.7])
def test_the_fit_prices_a_card_as_the_attack_does(catch):
    scenario = payslip(catch=catch, strategic_share=0.6)
    training = moves_of(TABLE, scenario).training
    moves = Moves(training, training, as_checks(scenario.checks, scenario))
    candidate = Candidate(Problem.of(moves, FitSettings.of(scenario, cost_factors=[1])), np.array([9, 0, 7, 0]))
    attack = lg.frozen_attack(TABLE, scenario, card_of(candidate, np.ones(2, dtype=bool), moves))
    assert attack.check_cost > 0 and attack.expected_cost + attack.check_cost == pytest.approx(0.5 * candidate.cost)


@pytest.mark.parametrize("seed", range(6))
def test_checking_only_where_it_matters_is_never_dearer_than_checking_everyone(seed):
    table, scenario, card = random_case(seed, "apart")
    scenario = scenario.changed(checks=[each.model_dump() | {"catch": None} for each in scenario.checks])
    unchecked = lg.Scorecard(card.points, card.cutoff)
    dearer = dict(scenario.attributes)
    for name, spec in (entry for check in scenario.checks for entry in check.attributes.items()):
        prices = np.where(np.eye(SIZE), 0, np.inf) if spec.fixed else np.maximum(spec.matrix, dearer[name].matrix)
        dearer[name] = {"matrix": prices.tolist(), "edges": [1, 2]}
    everyone, ours = (
        lg.frozen_attack(table, scenario.changed(attributes=dearer), unchecked),
        lg.frozen_attack(table, scenario, card),
    )
    assert ours.expected_cost == pytest.approx(everyone.expected_cost)
    assert ours.check_cost < sum(check.price for check in scenario.checks)


def test_mistakes_about_checks_are_named():
    with pytest.raises(lg.LpgameError, match="Did you mean 'payslip'"):
        lg.fit_scorecard(TABLE, payslip(), checks="payslp")
    with pytest.raises(lg.LpgameError, match="the scenario does not say what it costs"):
        lg.frozen_attack(TABLE, payslip().changed(checks=[]), BOTH)
    with pytest.raises(lg.LpgameError, match="verifies 'bureau', but not in the scenario"):
        lg.frozen_attack(TABLE, payslip(), lg.Scorecard(BOTH.points, 2, checks={"payslip": ["bureau"]}))
    with pytest.raises(lg.LpgameError, match="catch of check 'call' is 80"):
        lg.Check("call", 1, {"income": lg.fixed()}, catch=80)
    with pytest.raises(lg.LpgameError, match="can carry 6 checks, not 7"):
        lg.fit_scorecard(TABLE, payslip(), checks=[lg.Check(str(at), 1, {"income": lg.fixed()}) for at in range(7)])
