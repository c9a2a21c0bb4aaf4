"""The strategy that costs the defender most, against a grid and closed forms."""

import itertools

import numpy as np
import pytest

import lpgame as lg
from support import enumerated, random_game, threshold


def expected_cost(game, misses, false_alarms):
    return game.bad_share * game.miss_cost * misses + (1 - game.bad_share) * game.false_alarm_cost * false_alarms


def worst_on_grid(game, points=201):
    """Two attributes of two levels: the greatest expected cost over a grid of all shares that they can show."""
    shown = []
    for attribute in game.attributes:
        least = 0 if np.isfinite(attribute.move_costs[0, 1]) else attribute.bad[0]
        most = 1 if np.isfinite(attribute.move_costs[1, 0]) else attribute.bad[0]
        on_first_level = np.linspace(least, most, points)
        shown.append([on_first_level, 1 - on_first_level])
    first, second = game.attributes
    share, misses, false_alarms = game.strategic_share, 0, 0
    for j, k in itertools.product((0, 1), repeat=2):
        first_seen = share * shown[0][j] + (1 - share) * first.bad[j]
        second_seen = share * shown[1][k] + (1 - share) * second.bad[k]
        good = first.good[j] * second.good[k]
        bad = share * np.outer(shown[0][j], shown[1][k]) + (1 - share) * first.bad[j] * second.bad[k]
        passes = np.outer(first_seen, second_seen) <= threshold(game) * good
        misses += np.where(passes, bad, 0)
        false_alarms += np.where(passes, 0, good)
    return expected_cost(game, misses, false_alarms).max()


@pytest.mark.parametrize("seed", range(24))
def test_the_worst_case_against_a_grid(seed):
    game = random_game(seed, [2, 2], strategic_share=1)
    # No moves stand in for the equilibrium, so that the search alone must get there.
    worst = lg.worst_case(game, lg.evaluate(game))
    assert worst.expected_cost >= worst_on_grid(game) - 1e-4
    _, misses, false_alarms = enumerated(game, worst.flows)
    assert worst.expected_cost == pytest.approx(expected_cost(game, misses, false_alarms))


@pytest.mark.parametrize("seed", [9, 14, 18, 20])
def test_the_worst_case_against_a_grid_when_only_some_play(seed):
    game = random_game(seed, [2, 2])
    assert game.strategic_share < 1
    assert lg.worst_case(game).expected_cost >= worst_on_grid(game) - 1e-4


@pytest.mark.parametrize("seed", range(10))
def test_the_worst_case_is_an_allowed_strategy_with_its_true_cost(seed):
    game = random_game(100 + seed, [3, 5, 2])
    worst = lg.worst_case(game, lg.evaluate(game))
    assert worst.expected_cost == pytest.approx(lg.evaluate(game, worst.flows).expected_cost)


def test_without_moves_the_worst_case_is_the_present():
    game = random_game(0, [3, 2], "fixed", margin=0.01)
    _, misses, false_alarms = enumerated(game, {})
    assert lg.worst_case(game).expected_cost == pytest.approx(expected_cost(game, misses, false_alarms))


def test_an_equilibrium_of_another_game_is_refused():
    with pytest.raises(lg.LpgameError, match="another game"):
        lg.worst_case(random_game(0, [2]), lg.evaluate(random_game(1, [2])))


def test_the_worst_case_is_not_the_game_with_free_moves():
    attribute = lg.Attribute("x", [10, 30, 60], [60, 30, 10])
    game = lg.Game([attribute], 1, bad_share=0.6)
    assert lg.worst_case(game).expected_cost == pytest.approx(0.4)
    # With moves only downwards, the bad class can only stand out more, so nothing is worse than staying put.
    downwards = game.with_costs({"x": lg.per_level(np.inf, 0)})
    assert lg.worst_case(downwards).expected_cost == pytest.approx(lg.evaluate(downwards).expected_cost)
    # From the first level to the second only: the worst is to fill that up until it is blocked.
    one_move = game.with_costs({"x": lg.cost_matrix([[0, 5, np.inf], [np.inf, 0, np.inf], [np.inf, np.inf, 0]])})
    shares = np.linspace(0, 0.6, 601)
    costs = sum(
        np.minimum(0.6 * bad, 0.4 * good) for bad, good in ((0.6 - shares, 0.1), (0.3 + shares, 0.3), (0.1, 0.6))
    )
    assert lg.worst_case(one_move).expected_cost == pytest.approx(costs.max())


@pytest.mark.parametrize("seed", range(6))
def test_the_kind_of_cost_does_not_matter_where_every_move_is_allowed(seed):
    game, random = random_game(seed, [5, 4, 6], strategic_share=0.5), np.random.default_rng(seed)
    uneven = [
        each.with_cost(lg.cost_matrix(random.random((each.size,) * 2) * (1 - np.eye(each.size))))
        for each in game.attributes
    ]
    flat = [each.with_cost(lg.flat(0.3)) for each in game.attributes]
    games = [game.with_attributes(each) for each in (uneven, flat)]
    ours, of_flat = (lg.worst_case(each, lg.evaluate(each)) for each in games)
    assert ours.expected_cost == pytest.approx(of_flat.expected_cost, abs=1e-3)
    _, misses, false_alarms = enumerated(games[0], ours.flows)
    assert ours.expected_cost == pytest.approx(expected_cost(game, misses, false_alarms))
