"""`plan_verification(against="individuals")`, against fits and attacks by hand."""

import itertools

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from support import loans

TABLE, LOANS = loans()
COSTS = {"score": {"per_level": 100}, "income": {"per_level": 20}, "usage": {"fixed": True}, "home": {"flat": 60}}
CHECKS = [
    lg.Check("bureau", 0.03, {"score": {"per_level": 700}}),
    lg.Check("payslip", 0.01, {"income": lg.fixed()}),
    lg.Check("deed", 0.2, {"home": lg.fixed()}),
]
SCENARIO = LOANS.changed(attributes=COSTS, checks=CHECKS)
FACTORS = (0.5, 2)


def test_the_plan_agrees_with_fitting_and_attacking_every_set():
    cards, costs, prices = {}, {}, {}
    for count in range(4):
        for names in itertools.combinations([check.name for check in CHECKS], count):
            cards[names] = lg.fit_scorecard(TABLE, SCENARIO, checks=names, cost_factors=FACTORS)
            attacks = {
                factor: lg.frozen_attack(TABLE, SCENARIO, cards[names], cost_factor=factor) for factor in FACTORS
            }
            costs[names] = {factor: attack.expected_cost for factor, attack in attacks.items()}
            prices[names] = np.mean([attack.check_cost for attack in attacks.values()])
    means = {names: np.mean(list(by_factor.values())) for names, by_factor in costs.items()}

    plan = lg.plan_verification(TABLE, SCENARIO, against="individuals", cost_factors=FACTORS, folds=0)
    assert len(plan.options) == 8
    for row in plan.options.itertuples():
        assert row.cost_by_factor == pytest.approx(costs[row.checks])
    assert plan.checks == min(means, key=lambda names: means[names] + prices[names]) != ()
    assert plan.expected_cost == pytest.approx(means[plan.checks])
    assert (plan.against, plan.basis, plan.is_exhaustive) == ("individuals", "training rows", True)
    assert (plan.card.points, plan.card.cutoff) == (cards[plan.checks].points, cards[plan.checks].cutoff)

    tight = lg.plan_verification(TABLE, SCENARIO, 0.02, against="individuals", cost_factors=FACTORS, folds=0)
    assert tight.checks == min(
        (names for names in means if prices[names] <= 0.02), key=lambda names: means[names] + prices[names]
    )


def test_each_fold_is_scored_by_a_card_that_never_saw_it():
    """A card can learn each applicant's class by his number, but all his rows are in one fold."""
    table = pd.DataFrame({"id": [f"p{row}" for row in range(20)], "y": [0, 1] * 10, "n": 200}).assign(who=range(20))
    scenario = lg.Scenario(label="y", bad=1, profit=1, count="n", group="who", attributes={"id": {}})
    checks = [lg.Check("look", 0, {"id": lg.fixed()})]
    assert lg.plan_verification(table, scenario, checks=checks, against="individuals", folds=0).expected_cost == 0
    plan = lg.plan_verification(table, scenario, checks=checks, against="individuals", folds=2)
    looked = plan.options.set_index("checks").loc[[("look",)]].iloc[0]
    assert plan.checks == () and plan.basis == "held-out rows"
    assert looked["fold_scores"] == pytest.approx((0.5, 0.5))
    assert looked["score"] == pytest.approx(np.mean(looked["fold_scores"]))


def test_a_check_can_pay_against_individuals_alone():
    """A lie costs 60, and earns 100 only with a clean report, which 40% of the bad rows have and each knows of."""
    cells = [("high", "clean"), ("high", "late"), ("low", "clean"), ("low", "late")] * 2
    rows = pd.DataFrame(cells, columns=["income", "bureau"]).assign(y=[0] * 4 + [1] * 4)
    table = rows.loc[rows.index.repeat(10 * np.array([81, 9, 9, 1, 8, 12, 32, 48]))]
    attributes = {"income": {"flat": 60}, "bureau": {"fixed": True}}
    checks = [lg.Check("payslip", 0.05, {"income": lg.fixed()})]
    scenario = lg.Scenario(label="y", bad=1, profit=100, attributes=attributes, checks=checks)
    coordinated = lg.plan_verification(table, scenario, folds=0)
    assert (coordinated.checks, coordinated.against, coordinated.card) == ((), "coordinated", None)

    plan = lg.plan_verification(table, scenario, against="individuals", cost_factors=[1], folds=0)
    assert plan.checks == ("payslip",)
    # Without the check the report decides alone. With it, the card asks for a high income too.
    assert plan.curve["score"].tolist() == pytest.approx([(0.10 + 0.40) / 2, (0.19 + 0.08) / 2])
    assert plan.card.approves(rows[:4]).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"source": lg.build_game(TABLE, SCENARIO)}, "fits cards to rows"),
        ({"scenario": CHECKS}, "a table with its Scenario"),
        ({"against": "individual"}, "individuals"),
        ({"cost_factors": []}, "no cost factors"),
        ({"against": "coordinated", "cost_factors": [1]}, "cost_factors is for against='individuals'"),
        ({"checks": [lg.Check("call", 1, {"scor": lg.fixed()})]}, "no attribute 'scor'"),
    ],
)
def test_what_cannot_be_planned_is_refused(arguments, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.plan_verification(**{"source": TABLE, "scenario": SCENARIO, "against": "individuals"} | arguments)
