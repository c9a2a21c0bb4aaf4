"""A budget with HiGHS alone, against proven optima and against strategies that are drawn at random."""

import numpy as np
import pytest

import lpgame as lg
from support import assert_invariants, enumerated, random_flows, random_game, reference_games

WITH_BUDGET = {name: each for name, each in reference_games("joint_small").items() if each[-1]}


def spend_of(game, flows):
    prices = {each.name: np.nan_to_num(each.move_costs, posinf=0) for each in game.attributes}
    return sum((np.asarray(flows[name]) * prices[name]).sum() for name in game.names)


def shrunk_to(budget, game, flows):
    """The flows, mixed with staying put until they cost no more than the budget."""
    share = min(1, budget / max(spend_of(game, flows), 1e-300))
    return {each.name: share * flows[each.name] + (1 - share) * np.diag(each.bad) for each in game.attributes}


def test_the_reference_games_are_nearly_solved_and_most_exactly():
    shortfalls = []
    for game, gain, _, budget in WITH_BUDGET.values():
        result = lg.solve(game, budget=budget)
        assert result.spend == pytest.approx(spend_of(game, result.flows)) and result.spend <= budget
        assert result.gain_bound >= gain
        shortfalls.append((gain - enumerated(game, result.flows)[0]) / game.profit)
    assert max(shortfalls) <= 0.01 and np.median(shortfalls) <= 1e-4


@pytest.mark.parametrize("seed", range(8))
def test_a_budget_is_never_overspent_and_no_strategy_within_it_beats_the_bound(seed):
    game = random_game(
        seed, [[4], [2, 3], [3, 3], [2, 2, 3]][seed % 4], ["matrix", "per_level", "flat"][seed % 3], pay="always"
    )
    random, unlimited = np.random.default_rng(seed), lg.solve(game)
    budget = random.uniform(0.1, 0.9) * unlimited.spend
    result, proven = lg.solve(game, budget=budget), lg.solve(game, budget=budget, solver="scip")
    assert max(spend_of(game, result.flows), spend_of(game, proven.flows)) <= budget + 1e-12
    assert_invariants(result)
    drawn = [{each.name: random_flows(random, each) for each in game.attributes} for _ in range(50)]
    within = [shrunk_to(budget, game, flows) for flows in [*drawn, unlimited.flows, result.flows, proven.flows]]
    assert max(enumerated(game, flows)[0] for flows in within) <= min(result.gain_bound, proven.gain_bound) + 1e-9
    assert max(enumerated(game, flows)[0] for flows in [*drawn, *within]) <= unlimited.gain_bound + 1e-9


def test_one_attribute_is_proven_as_by_a_row_of_the_users():
    home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    result = lg.solve(lg.Game([home], profit=100), budget=2)  # a fifth move, and half of all pass
    assert (result.gain, result.spend, result.status) == (pytest.approx(48), pytest.approx(2), "optimal")


def test_no_money_leaves_only_the_free_moves():
    paid, free = (
        lg.Attribute(name, [20, 80], [70, 30], cost=cost) for name, cost in [("a", lg.flat(10)), ("b", lg.free())]
    )
    fixed = lg.Attribute("a", [20, 80], [70, 30], cost=lg.fixed())
    result = lg.solve(lg.Game([paid, free], 100), budget=0)
    assert (result.spend, result.gain) == (0, pytest.approx(lg.solve(lg.Game([fixed, free], 100)).gain))


def test_a_budget_that_does_not_bind_changes_nothing():
    game = random_game(1, [3, 3], "per_level", pay="always")
    unlimited = lg.solve(game)
    assert lg.solve(game, budget=unlimited.spend + 1e-9).gain == unlimited.gain


def test_a_budget_holds_in_a_game_that_is_too_large_to_list():
    game = random_game(3, [5] * 9, "per_level", pay="always")
    game = game.scaled(0.1)
    budget = lg.solve(game, effort=0.1).spend / 3
    result = lg.solve(game, budget=budget, effort=0.1)
    assert 0 < spend_of(game, result.flows) <= budget and result.gain > lg.evaluate(game).gain


def test_under_pay_on_pass_only_those_who_pass_spend():
    home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    game = lg.Game([home], profit=100, pay="on_pass")
    assert lg.evaluate(game, {"home": [[0.3, 0.4], [0, 0.3]]}).spend == pytest.approx(4)
    assert lg.evaluate(game, {"home": [[0.1, 0.6], [0, 0.3]]}).spend == 0  # over the cap, so no mover passes


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"budget": -1}, "budget"),
        ({"budget": "400"}, "budget"),
        ({"budget": 1, "method": "per_attribute"}, "joint"),
        ({"budget": 1, "ties": True}, "ties"),
        ({"solver": "cbc"}, "scip"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(lg.LpgameError, match=words):
        lg.solve(random_game(0, [2, 2], pay="always"), **settings)
