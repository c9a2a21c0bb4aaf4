"""A time limit holds for the whole call. These tests count what is done once the time is up, and time nothing."""

import numpy as np
import pytest
from scipy.stats import binom

import lpgame as lg
from lpgame.auditing import paper
from lpgame.game import joint
from lpgame.game.search import responses
from lpgame.game.search.coordinate_ascent import CoordinateAscent
from lpgame.game.solve import search_deadline
from lpgame.model.evaluator import evaluate_strategy
from lpgame.runtime.deadline import Deadline
from support import loans, random_game


def weak_attributes(count, cost):
    random = np.random.default_rng(0)
    return [lg.Attribute(f"x{n}", *random.uniform(1, 1.3, (2, 10)), cost=cost) for n in range(count)]


def test_a_solve_without_time_scores_one_strategy_and_still_has_a_bound(monkeypatch):
    scored = []
    monkeypatch.setattr(joint, "evaluate_strategy", lambda *given: scored.append(given) or evaluate_strategy(*given))
    game = lg.Game(weak_attributes(100, lg.per_level(1)), 1)
    result = lg.solve(game, time_limit=0)
    assert (result.status, len(scored)) == ("time_limit", 1)
    assert result.gain_bracket[0] <= lg.evaluate(game).gain <= result.gain_bound


def test_hurried_scoring_widens_the_bracket_and_says_so():
    game = lg.Game(weak_attributes(150, lg.fixed()), 1)
    careful, deadline = lg.evaluate(game), Deadline(0)
    hurried = evaluate_strategy(game, careful.strategy, deadline)
    assert deadline.was_hit
    assert np.ptp(careful.gain_bracket) <= 1e-3 < np.ptp(hurried.gain_bracket)
    assert hurried.gain_bracket[0] <= careful.gain <= hurried.gain_bracket[1]
    result = lg.solve(game, time_limit=0)
    assert result.status == "time_limit"
    assert result.gain_bound >= careful.gain


def test_the_widest_game_is_scored_rightly():
    # An object passes if fewer than half of its 999 attributes show the first level.
    game = lg.Game([lg.Attribute(f"x{n}", [49, 51], [51, 49]) for n in range(999)], 1)
    assert lg.evaluate(game).gain == pytest.approx(binom.cdf(499, 999, 0.51), abs=1e-3)


def test_a_worst_case_without_time_does_not_search(monkeypatch):
    game = random_game(3, [4, 4, 4], kind="flat", margin=0.01)
    equilibrium = lg.solve(game, effort=0.1)
    monkeypatch.setattr(CoordinateAscent, "ascend", lambda *_, **__: pytest.fail("it searched"))
    worst = lg.worst_case(game, equilibrium, time_limit=0)
    assert worst.expected_cost >= max(equilibrium.expected_cost, lg.evaluate(game).expected_cost) - 1e-12


def test_an_ample_limit_changes_nothing():
    game = random_game(3, [3, 3], kind="flat", margin=0.01)
    assert lg.worst_case(game, time_limit=1000).expected_cost == lg.worst_case(game).expected_cost


def test_a_wrong_limit_is_refused():
    with pytest.raises(lg.LpgameError, match="time_limit"):
        lg.worst_case(random_game(0, [2]), time_limit=-1)


def test_a_wide_game_keeps_time_back_for_scoring():
    assert search_deadline(lg.Game(weak_attributes(500, lg.free()), 1), 1000).remaining < 999.5


def test_the_limit_of_an_audit_reaches_the_worst_cases_of_its_folds(monkeypatch):
    limits = []

    def worst_case(game, equilibrium, time_limit):
        limits.append(time_limit)
        return equilibrium

    monkeypatch.setattr(paper, "worst_case", worst_case)
    lg.audit(*loans(200), folds=2, time_limit=0)
    assert limits == [0, 0, 0]  # the whole table, and each fold


@pytest.mark.parametrize("others", [[], [lg.Attribute("home", [20, 80], [70, 30], cost=lg.flat(0.05))]])
def test_the_search_leaves_out_an_attribute_with_too_many_moves(others, monkeypatch):
    random = np.random.default_rng(0)
    cost = lg.cost_matrix(random.uniform(0.1, 1, (201, 201)) * (1 - np.eye(201)))
    dense = [lg.Attribute(name, *random.uniform(1, 3, (2, 201)), cost=cost) for name in "ab"]
    game = lg.Game(dense + others, 1, margin=0.1)
    monkeypatch.setattr(responses, "improve_by_corners", lambda *_, **__: pytest.fail("it solved a dense program"))
    result = lg.solve(game, effort=0.1)
    assert lg.solve(game, "per_attribute", effort=0.1).gain - 1e-4 <= result.gain < result.gain_bound
    assert lg.worst_case(game, result).expected_cost >= result.expected_cost
