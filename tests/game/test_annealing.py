"""Simulated annealing, alone and as a check on the search."""

import numpy as np
import pytest

import lpgame as lg
from lpgame.game.annealing.anneal import FlowChanges
from lpgame.game.annealing.cooling import walk
from lpgame.model.score_distribution import ScoreDistribution
from paper_games import bernoulli_game
from support import assert_invariants, enumerated, random_flows, random_game, reference_games

JOINT = reference_games("joint")


@pytest.mark.parametrize("hill_climb", [False, True])
def test_annealing_comes_close_on_one_attribute(hill_climb):
    game = lg.Game([lg.Attribute("fico", [5, 20, 40, 35], [30, 35, 25, 10], cost=lg.per_level(500))], 9000)
    result, best = lg.anneal(game, seed=1, hill_climb=hill_climb), lg.solve(game).gain
    assert 0.85 * best <= result.gain <= best + 1e-6
    assert result.gain == lg.anneal(game, seed=1, hill_climb=hill_climb).gain
    assert_invariants(result)


def test_the_check_adopts_only_a_better_strategy():
    game = JOINT["phishing"][0].subset(JOINT["phishing"][0].names[:4])
    weak = lg.solve(game, "per_attribute", check=True)
    assert weak.check.adopted and weak.gain > lg.solve(game, "per_attribute").gain
    assert weak.gain == max(weak.check.gain, weak.check.climbed_gain)
    strong = lg.solve(game.subset(game.names[:1]), check=True)  # one attribute is solved exactly
    assert not strong.check.adopted and strong.gain >= max(strong.check.gain, strong.check.climbed_gain) - 1e-4


def test_the_check_reports_annealing_apart_from_the_climb():
    game = JOINT["lending-three"][0]
    answer, check = lg.solve(game, seed=3), lg.solve(game, seed=3, check=True).check
    assert check.gain == lg.anneal(game, seed=3).gain < answer.gain
    assert check.climbed_gain == pytest.approx(lg.anneal(game, seed=3, start=answer, hill_climb=True).gain)


@pytest.mark.parametrize("name", ["lending-500", "lending-three", "phishing"])
def test_annealing_comes_close_to_the_best_known_gain(name):
    game, best_known = JOINT[name]
    assert lg.anneal(game).gain >= best_known - 0.05 * game.profit


@pytest.mark.parametrize("seed", range(30))
def test_every_change_leaves_allowed_flows(seed):
    game, random = random_game(seed, [2 + seed % 6]), np.random.default_rng(seed)
    (attribute,) = game.attributes
    changes = FlowChanges(game, 0, random_flows(random, attribute), random)
    flows = np.diag(attribute.bad)
    for _ in range(200):
        flows = changes.nearby(flows, random.random(), ScoreDistribution.point())
        assert flows.min() >= 0 and not flows[np.isinf(attribute.move_costs)].any()
        np.testing.assert_allclose(flows.sum(axis=1), attribute.bad, rtol=0, atol=1e-12)


def test_a_cap_finds_the_sacrifice_that_just_passes():
    # Only a ratio of 1 / 2 passes, so at best half of the good share of all levels but the rarest gets through.
    game = lg.Game([lg.Attribute("x", [10, 30, 60], [50, 30, 20], cost=lg.free())], profit=1, miss_cost=2)
    assert lg.anneal(game, schedule=lg.Schedule(steps=10)).gain == pytest.approx(0.45, abs=1e-9)


def test_annealing_comes_close_on_a_family():
    game = bernoulli_game([0.1], [0.8], [0.5])
    on_grid = max(lg.evaluate(game, parameters={"X1": each}).gain for each in np.linspace(0, 1, 201))
    assert lg.anneal(game, schedule=lg.Schedule(steps=20)).gain == pytest.approx(on_grid, abs=5e-3)


def test_a_game_without_moves_is_left_as_it_is():
    game = random_game(0, [3, 2], "fixed")
    assert lg.anneal(game).gain == pytest.approx(enumerated(game, {})[0])


def test_without_time_the_start_is_returned():
    game = JOINT["lending-three"][0]
    start = lg.evaluate(game)
    result = lg.anneal(game, start=start, time_limit=0)
    assert (result.status, result.gain) == ("time_limit", start.gain)


def test_without_time_or_a_start_nobody_moves():
    game = JOINT["lending-three"][0]
    result = lg.anneal(game, time_limit=0)
    assert (result.status, result.gain) == ("time_limit", lg.evaluate(game).gain)


@pytest.mark.parametrize(("hill_climb", "best"), [(False, 2), (True, 0)])
def test_only_annealing_crosses_a_valley(hill_climb, best):
    gains = [0.0, -0.01, 1.0]

    def step_right(state, reach):
        return min(state + 1, 2)

    path = walk(0, gains.__getitem__, step_right, lg.Schedule(steps=5), np.random.default_rng(0), hill_climb)
    assert list(path)[-1] == (best, gains[best])


def test_bad_input_is_refused():
    with pytest.raises(lg.LpgameError, match="another game"):
        lg.anneal(random_game(0, [2]), start=lg.evaluate(random_game(1, [2])))
    with pytest.raises(lg.LpgameError, match="below its coldest"):
        lg.Schedule(hottest=0.001, coldest=0.01)
