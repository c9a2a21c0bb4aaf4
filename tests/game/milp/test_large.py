"""The methods for attributes of many levels, against the MILP and enumeration."""

import logging
import math

import numpy as np
import pytest

import lpgame as lg
from lpgame.game.milp import best_response as responses
from lpgame.game.milp.best_response import best_response, quick_bound
from lpgame.game.milp.formulation import ResponseProblem
from lpgame.game.milp.large import ladder, near, rounding
from lpgame.game.milp.large.rounding import rounded_attempts
from lpgame.game.milp.staircase import Staircase
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.highs import Highs
from support import assert_invariants, best_by_pass_sets, random_game, reference_games

STEPS = Staircase(np.array([0.6, 1.0, 2.5]), np.array([0.9, 0.5, 0.1]), np.array([0.3, 0.2, 0.01]))


def alone(game):
    return ResponseProblem(game, 0, Staircase.single(game.threshold))


def bell_curves(levels, cost=None):
    random, x = np.random.default_rng(0), np.linspace(-3, 3, levels)
    good, bad = (np.exp(-((x - mean) ** 2) / 2) * random.uniform(0.7, 1.3, levels) for mean in (0.5, -0.5))
    return lg.Attribute("x", good, bad, cost=cost or lg.per_level(5 / levels))


@pytest.mark.parametrize("seed", range(90))
def test_the_dynamic_program_equals_the_milp(seed):
    game = random_game(seed, [1 + seed % 13], kind=["per_level", "per_unit"][seed % 2], pay="always")
    response = ResponseProblem(game, 0, STEPS, others_paid=0.1) if seed % 3 == 0 else alone(game)
    flows, bound = ladder.best_on_ladder(response, 0.0, Deadline())
    expected = best_response(response, Deadline(), "ladder").gain
    assert (response.gain(flows), bound * game.money_scale) == pytest.approx((expected, expected), abs=1e-6)
    lg.evaluate(game, {"a0": flows})  # refuses a wrong row or a forbidden move


def test_the_dynamic_program_finds_the_reference_gains():
    ladders = [each for each in reference_games("single_large").values() if alone(each[0]).has_ladder]
    assert len(ladders) > 5
    for game, gain in ladders:
        flows, bound = ladder.best_on_ladder(alone(game), 0.0, Deadline())
        found = lg.evaluate(game, {game.names[0]: flows}).gain
        assert (found, bound * game.money_scale) == pytest.approx((gain, gain), abs=1e-5 * game.money_scale)


@pytest.mark.parametrize("cost", [None, lg.per_level(0.002, math.inf), lg.free()])
def test_the_longest_ladder_is_proven_in_a_few_pieces_a_level(cost, caplog):
    with caplog.at_level(logging.DEBUG, "lpgame"):
        result = lg.solve(lg.Game([bell_curves(2000, cost)], 1), ties=True)
    assert result.status == "optimal"
    assert "HiGHS" not in caplog.text
    (pieces,) = (record.args[1] for record in caplog.records if "pieces" in record.msg)
    assert pieces < 3 * 2000**2


def test_a_program_in_ladder_form_takes_the_same_route():
    game = lg.Game([bell_curves(600)], 1)
    result = lg.formulate(game, "x", form="ladder").solve()
    assert (result.status, result.gain) == ("optimal", pytest.approx(lg.solve(game).gain))


def test_other_methods_take_over_when_the_pieces_run_out(monkeypatch):
    game = lg.Game([bell_curves(101, lg.per_level(0.5))], 1)
    exact = lg.solve(game)
    monkeypatch.setattr(ladder, "MAX_PIECES", 10)
    assert ladder.best_on_ladder(alone(game), 0.0, Deadline()) is None
    assert lg.solve(game).gain == pytest.approx(exact.gain, abs=1e-6)


@pytest.mark.parametrize("seed", range(60))
def test_rounding_brackets_the_optimum_however_few_the_rounds(seed, monkeypatch):
    game = random_game(seed, [2 + seed % 9])
    if seed % 3 == 0:
        monkeypatch.setattr(rounding, "_MAX_ROUNDS", 1)
    optimum = best_response(alone(game), Deadline(), "flow").gain
    attempts = list(rounded_attempts(alone(game), Deadline()))
    assert attempts[-1][1] < math.inf
    for flows, bound in attempts:
        assert lg.evaluate(game, {"a0": flows}).gain - 1e-6 <= optimum <= bound * game.money_scale + 1e-8


@pytest.mark.parametrize(
    ("cost", "pay"),
    [
        (None, "on_pass"),
        (lg.flat(0.4), "always"),
        (lg.cost_matrix(np.random.default_rng(0).uniform(0.1, 2, (600, 600)) * (1 - np.eye(600))), "always"),
    ],
)
def test_more_moves_than_a_milp_takes_leave_a_small_gap(cost, pay):
    result = lg.solve(lg.Game([bell_curves(600, cost)], 1, bad_share=0.55, pay=pay), ties=True)
    assert result.gap < 0.005
    assert result.status != "time_limit"
    assert_invariants(result)


def crossed_columns(rows, columns, name="x"):
    """Two columns as one attribute, where a step in either costs 0.6."""
    row, column = np.divmod(np.arange(rows * columns), columns)
    random = np.random.default_rng(0)
    good = random.poisson(40 * np.exp(-((row - 8) ** 2) / 50 - (column - 5) ** 2 / 30)) + 1
    bad = random.poisson(12 * np.exp(-((row - 4) ** 2) / 50 - (column - 2) ** 2 / 30)) + 1
    steps = abs(row[:, None] - row) + abs(column[:, None] - column)
    return lg.Attribute(name, good, bad, cost=lg.cost_matrix(0.6 * steps))


@pytest.fixture
def all_are_large(monkeypatch):
    """Send programs that are small enough to enumerate down the route of the large ones."""
    monkeypatch.setattr(responses, "_ORDINARY_MOVES", 0)
    monkeypatch.setattr(responses, "_ORDINARY_LADDER", 0)
    monkeypatch.setattr(ladder, "MAX_PIECES", -1)
    monkeypatch.setattr(responses, "NEAR_MOVES", 2)
    monkeypatch.setattr(near, "NEAR_MOVES", 2)


@pytest.mark.parametrize("seed", range(30))
def test_the_route_of_large_programs_equals_enumeration(seed, all_are_large):
    game = random_game(seed, [5 + seed % 2])
    result = lg.solve(game)
    assert (result.status, result.gain) == ("optimal", pytest.approx(best_by_pass_sets(game), abs=1e-6))


@pytest.mark.parametrize("seed", range(20))
def test_the_route_of_large_programs_equals_the_plain_milp_on_a_staircase(seed, all_are_large):
    response = ResponseProblem(random_game(seed, [7, 3]), 0, STEPS, others_paid=0.1)
    answer, expected = best_response(response, Deadline()), best_response(response, Deadline(), "flow").gain
    assert (answer.gain, answer.bound) == pytest.approx((expected, expected), abs=1e-6)


@pytest.mark.parametrize("has_network", [False, True])
def test_a_matrix_of_over_100_levels_is_proven(has_network, request):
    if not has_network:
        request.getfixturevalue("without_network")
    result = lg.solve(lg.Game([crossed_columns(13, 8)], 1))
    # The rounded relaxation finds 0.5812. The optimum is that of the program's file, solved on its own.
    assert (result.status, result.gain) == ("optimal", pytest.approx(0.62158, abs=1e-5))


@pytest.fixture
def without_network(monkeypatch):
    """A grid of crossed columns is taken for any other matrix."""
    monkeypatch.setattr(lg.Attribute, "network", None)


def test_effort_multiplies_the_work_and_a_time_limit_replaces_the_count(without_network):
    game = lg.Game([crossed_columns(9, 6)], 1)
    hasty, timed = lg.solve(game, effort=1e-4), lg.solve(game, effort=1e-4, time_limit=600)
    assert (hasty.status, timed.status) == ("best_found", "optimal")
    assert hasty.gain < timed.gain < hasty.gain_bound
    assert lg.solve(game, effort=1e30).gain == pytest.approx(timed.gain, abs=1e-6)


def test_a_milp_that_is_stopped_among_its_cuts_repeats_itself_and_keeps_a_true_bound(
    without_network, monkeypatch, caplog
):
    game = lg.Game([crossed_columns(9, 6)], 1)
    optimum = best_response(alone(game), Deadline(), "flow").gain
    monkeypatch.setattr(responses, "_NODES_PER_ROUND", 600)
    with caplog.at_level(logging.DEBUG, "lpgame"):
        first, second = lg.solve(game), lg.solve(game)
    assert "Interrupted" in caplog.text
    assert (first.gain, first.gain_bound) == (second.gain, second.gain_bound)
    assert first.gain - 1e-6 <= optimum <= first.gain_bound


def test_too_little_time_for_the_whole_program_shows_in_the_status(without_network, monkeypatch):
    monkeypatch.setattr(responses, "_SECONDS_PER_ARC", 1.0)
    assert lg.solve(lg.Game([crossed_columns(9, 6)], 1), time_limit=600).status == "time_limit"


def test_side_jobs_leave_a_large_matrix_to_the_rounded_relaxation(without_network, monkeypatch):
    monkeypatch.setattr(Highs, "solve", lambda *_: pytest.fail("A MILP was solved"))
    game = lg.Game([crossed_columns(13, 8, name) for name in "xy"], 1)
    lg.solve(game, "per_attribute", effort=0.1, time_limit=600)
    assert 0.62158 < quick_bound(alone(game.subset(["x"])), Deadline()) < 0.64
