"""Games of one attribute, against reference answers and enumeration."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lpgame as lg
from lpgame.game.milp.best_response import best_response
from lpgame.game.milp.formulation import ResponseProblem
from lpgame.game.milp.staircase import Staircase
from lpgame.runtime.deadline import Deadline
from support import assert_invariants, best_by_pass_sets, random_game, reference_games

SMALL, LARGE = reference_games("single_small"), reference_games("single_large")


@pytest.mark.parametrize("name", [*SMALL, *LARGE])
def test_reference_games(name):
    game, gain = (SMALL | LARGE)[name]
    result = lg.solve(game)
    assert result.status == "optimal"
    assert result.gain == pytest.approx(gain, abs=(1e-6 if name in SMALL else 1e-5) * game.money_scale)
    assert_invariants(result)


@pytest.mark.parametrize("seed", range(80))
def test_agrees_with_enumeration_of_pass_sets(seed):
    game = random_game(seed, [1 + seed % 5])
    result = lg.solve(game)
    assert (result.status, result.gain) == ("optimal", pytest.approx(best_by_pass_sets(game), abs=1e-6))
    assert_invariants(result)


@pytest.mark.parametrize("seed", range(40))
def test_the_ladder_agrees_with_the_split_flow(seed):
    game = random_game(seed, [3 + seed % 8], kind=["per_level", "per_unit"][seed % 2], pay="always")
    steps = Staircase(np.array([0.6, 1.0, 2.5]), np.array([0.9, 0.5, 0.1]), np.array([0.3, 0.2, 0.01]))
    response = ResponseProblem(game, 0, steps if seed % 3 == 0 else Staircase.single(game.threshold))
    ladder, flow = (best_response(response, Deadline(), form) for form in ("ladder", "flow"))
    assert (ladder.gain, ladder.bound) == pytest.approx((flow.gain, flow.gain), abs=1e-6)


@pytest.mark.parametrize("margin", [1e-3, 1e-6, 1e-7, 1e-8])
def test_a_tiny_margin_does_not_vanish_in_the_tolerances(margin):
    result = lg.solve(lg.Game([lg.Attribute("x", [1, 1], [1, 1], cost=lg.flat(9))], 1, margin=margin))
    assert (result.status, result.gain) == ("optimal", pytest.approx(0.5 - 5 * margin, abs=1e-9))


def test_equal_gains_go_to_the_least_movement():
    attribute = lg.Attribute("x", [25, 25, 25, 25], [40, 25, 25, 10], cost=lg.per_level(0.1))
    assert lg.solve(lg.Game([attribute], 1)).moved["x"] == pytest.approx(0.15)
    assert lg.solve(lg.Game([attribute.with_cost(lg.free())], 1, bad_share=0.1)).moved["x"] == 0


def test_extreme_prices_and_tails_do_no_harm():
    attribute = lg.Attribute(
        "x", [1e-13, 0.5, 0.5], [0.3, 0.7, 1e-12], cost=lg.cost_matrix([[0, 1e18, 0.1], [1, 0, 0.2], [1, 1, 0]])
    )
    result = lg.solve(lg.Game([attribute], 1))
    assert (result.status, result.gain) == ("optimal", pytest.approx(1 - 0.3 * 0.1 - 0.2 * 0.2))


def test_a_time_limit_returns_the_best_so_far_and_says_so():
    game, gain = LARGE["200-levels-quantiles-heavy"]
    result = lg.solve(game, time_limit=0)
    assert result.status == "time_limit"
    assert lg.evaluate(game).gain <= result.gain <= gain + 0.1 <= result.gain_bound
    assert_invariants(result)


def test_solving_from_several_threads():
    names = [name for name in LARGE if not name.startswith("200")]
    with ThreadPoolExecutor(4) as pool:
        gains = list(pool.map(lambda name: lg.solve(LARGE[name][0]).gain, names))
    assert gains == pytest.approx([LARGE[name][1] for name in names], abs=0.1)


def test_the_range_over_tied_equilibria():
    # Moving x from the first level earns x and costs x, so every x up to 0.4 ties; the first level stays blocked.
    attribute = lg.Attribute("x", [10, 90], [60, 40], cost=lg.flat(1))
    result = lg.solve(lg.Game([attribute], 1, miss_cost=2, false_alarm_cost=1.5), ties=True)
    cap = 0.75 * 0.9
    assert (result.gain, result.moved["x"]) == pytest.approx((0.4, 0))
    assert result.error_range == pytest.approx((0.5 * 0.4 + 0.05, 0.5 * cap + 0.05), abs=1e-6)
    assert result.expected_cost_range == pytest.approx((0.4 + 0.075, cap + 0.075), abs=1e-6)
    assert result.ties == "all strategies that tie for the best gain"


def test_a_level_under_its_cap_is_not_counted_as_blocked():
    # Nothing is at stake, so all strategies tie. No rule can do worse than passing everyone.
    result = lg.solve(lg.Game([lg.Attribute("x", [30, 70], [60, 40])], 0, bad_share=0.4), ties=True)
    assert result.error_range == pytest.approx((0.6 * 0.3, 0.4), abs=1e-6)
