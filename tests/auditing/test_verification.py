"""Which checks `plan_verification` buys, and the ways to give it checks."""

import itertools

import pandas as pd
import pytest

import lpgame as lg
from decision_games import GAME, copied_columns
from support import loans


def test_rows_overrule_the_model_in_planning():
    table, attributes = copied_columns()
    checks = [
        {
            "name": "delinquencies",
            "price": 1,
            "attributes": {name: cost for name, cost in attributes.items() if name != "bureau"},
        },
        {"name": "bureau", "price": 1, "attributes": {"bureau": {"fixed": True}}},
    ]
    scenario = lg.Scenario(
        label="y", bad=True, profit=1, bins=4, attributes={name: {} for name in attributes}, checks=checks
    )
    assert lg.plan_verification(lg.build_game(table, scenario), checks, budget=1, effort=0.2).checks == (
        "delinquencies",
    )
    plan = lg.plan_verification(table, scenario, budget=1, folds=3, effort=0.2)
    assert (plan.checks, plan.basis) == (("bureau",), "held-out rows")
    best = plan.options.iloc[0]
    assert len(best["fold_scores"]) == 3 and min(best["fold_scores"]) < best["score"] < max(best["fold_scores"])


CHECKS = [
    lg.Check("audit", 7, {"strong but free": lg.fixed()}),
    lg.Check("call", 3, {"strong but free": lg.flat(40)}),
    lg.Check("visit", 2, {"dear": lg.fixed()}),
]


def test_plans_agree_with_enumeration():
    game = GAME.subset(["strong but free", "dear"])
    costs = {}
    for bought in itertools.chain.from_iterable(itertools.combinations(CHECKS[::-1], count) for count in range(4)):
        raised = {name: cost for check in bought for name, cost in check.attributes.items()}
        costs[sum(check.price for check in bought)] = lg.solve(game.with_costs(raised), effort=0.3).expected_cost
    for budget in (0, 4, 5, 20):
        plan = lg.plan_verification(game, CHECKS, budget, effort=0.3)
        assert plan.price <= budget
        assert plan.expected_cost == pytest.approx(
            min(cost for price, cost in costs.items() if price <= budget), abs=1e-6
        )
    assert plan.curve["budget"].is_monotonic_increasing and plan.curve["expected_cost"].is_monotonic_decreasing


def test_a_check_never_makes_a_move_cheaper():
    game = lg.Check("lax", 1, {"dear": lg.flat(100)}).applied(GAME, {})
    assert game.attribute("dear").move_costs[0].tolist() == [0, 100, 180]


def test_many_checks_are_searched_without_enumeration():
    checks = [lg.Check(f"c{price}", 1, {"dear": lg.per_level(price)}) for price in (*range(1, 12), 500)]
    plan = lg.plan_verification(GAME.subset(["dear"]).scaled(0.01), checks, budget=6)
    assert (plan.checks, plan.is_exhaustive) == (("c500",), False)


def test_every_way_to_give_checks_for_a_table_finds_the_same_plan():
    table, scenario = loans()
    scenario = scenario.changed(attributes={"score": {}})
    as_object = [lg.Check("bureau", 0.01, {"score": lg.fixed()})]
    as_dict = [{"name": "bureau", "price": 0.01, "attributes": {"score": {"fixed": True}}}]
    other = scenario.changed(checks=[lg.Check("call", 0, {"score": lg.flat(1)})])
    plans = [
        lg.plan_verification(table, scenario.changed(checks=as_dict), folds=2),
        lg.plan_verification(table, scenario.changed(checks=as_object), folds=2),
        lg.plan_verification(table, checks=scenario.changed(checks=as_object), folds=2),
        lg.plan_verification(table, scenario, checks=as_object, folds=2),
        lg.plan_verification(table, scenario=other, checks=iter(as_dict), folds=2),
    ]
    for plan in plans:
        assert plan.checks == ("bureau",)
        pd.testing.assert_frame_equal(plan.options, plans[0].options)
    assert lg.plan_verification(table, scenario.changed(budget=0), checks=as_object, folds=0).checks == ()
    assert lg.plan_verification(table, scenario.changed(budget=0), 1, checks=as_object, folds=0).checks == ("bureau",)


def test_the_checks_of_a_game_go_by_position_or_by_name():
    game = GAME.subset(["strong but free"])
    checks = [lg.Check("audit", 7, {"strong but free": lg.fixed()})]
    assert lg.plan_verification(game, checks, 7).checks == ("audit",)
    assert lg.plan_verification(game, checks=checks, budget=7).checks == ("audit",)
    assert lg.plan_verification(game, checks=checks).checks == ()  # it saves 0.4, and costs 7


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "no checks"),
        ({"scenario": CHECKS, "checks": CHECKS}, "given twice"),
        ({"checks": CHECKS[0]}, "a list of checks"),
        ({"checks": [{"name": "call"}]}, "is no check"),
        ({"checks": CHECKS * 2}, "Two checks are named 'audit'"),
        ({"checks": [lg.Check("call", 1, {"deer": lg.fixed()})]}, "no attribute 'deer'"),
    ],
)
def test_checks_that_do_not_fit_are_refused(arguments, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.plan_verification(GAME, **arguments)


@pytest.mark.parametrize(("attributes", "words"), [({}, "needs attributes"), ({"dear": {"flot": 1}}, "flot")])
def test_a_check_needs_costs(attributes, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.Check("call", 1, attributes)


def test_a_check_can_fix_an_attribute_of_a_family():
    game = lg.Game([lg.bernoulli("flag", 0.1, 0.8, -1)], {"flag": 3}, pay="on_pass")
    plan = lg.plan_verification(game, [lg.Check("look", 0, {"flag": lg.fixed()})], effort=0.2)
    assert (plan.checks, plan.error) == (("look",), pytest.approx((0.1 + 0.2) / 2))


def test_many_checks_on_many_attributes_take_few_solves():
    attributes = [lg.Attribute(f"x{number}", good=[51, 49], bad=[49, 51]) for number in range(8)]
    game = lg.Game([*attributes, lg.Attribute("strong", good=[90, 10], bad=[10, 90])], profit=100)
    checks = [lg.Check(name, 0.05, {name: lg.fixed()}) for name in game.names]
    plan = lg.plan_verification(game, checks, method="per_attribute")
    assert (plan.checks, plan.is_exhaustive) == (("strong",), False)
    assert len(plan.options) <= 1 + 9 + 16
