from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import lpgame as lg


def test_the_standard_error_is_that_of_the_monte_carlo_gain(bayes):
    estimates = [bayes.monte_carlo([3.3, 2.2], seed) for seed in range(150)]
    gains = np.array([each.gain for each in estimates])
    assert gains.std() == pytest.approx(estimates[0].standard_error, rel=0.2)
    assert gains.mean() == pytest.approx(0.283037, abs=4 * gains.std() / 150**0.5)


def test_the_shared_profit_of_eq_6_8_runs_out_sooner(bayes):
    dear = replace(bayes, penalties=[0.4, 0.0])
    assert replace(dear, shared_profit=True).evaluate([3.3, 2.2]).gain < dear.evaluate([3.3, 2.2]).gain - 0.02


def unit_normals(good, bad, **settings):
    classes = stats.multivariate_normal(good), stats.multivariate_normal(bad)
    return lg.GaussianGame(*classes, penalties=[0] * len(good), moves=lg.scaling(0.1, 10), **settings)


def test_the_stakes_set_the_boundary_and_the_figures():
    result = unit_normals([3], [1], profit=7, bad_share=0.2, miss_cost=6, false_alarm_cost=3).evaluate()
    boundary = 2 - np.log(3 * 0.8 / (6 * 0.2)) / 2
    misses, false_alarms = stats.norm(1).sf(boundary), stats.norm(3).cdf(boundary)
    assert (result.miss_rate, result.false_alarm_rate) == pytest.approx((misses, false_alarms), abs=1e-4)
    assert result.error == pytest.approx(0.2 * misses + 0.8 * false_alarms, abs=1e-4)
    assert result.expected_cost == pytest.approx(6 * 0.2 * misses + 3 * 0.8 * false_alarms, abs=1e-3)
    assert result.gain == pytest.approx(7 * misses, abs=1e-3)


def test_solving_does_as_well_as_a_grid_and_as_the_heuristic(bayes):
    best = bayes.solve()
    grid = [bayes.evaluate([first, second]).gain for first in (2, 3, 4) for second in (1, 2, 3)]
    assert best.gain >= max(grid) - 1e-3
    assert best.gain > bayes.solve(groups=[[0], [], [1]]).gain > bayes.evaluate().gain


def test_a_group_is_solved_as_a_game_of_its_own():
    together = unit_normals([3, 4], [1, 2], false_alarm_cost=4).solve(groups=[[0], [1]])
    alone = unit_normals([4], [2], profit=0.5, false_alarm_cost=2).solve()
    assert together.parameters[1] == pytest.approx(alone.parameters[0])


def test_annealing_comes_near_the_best_gain(bayes):
    assert bayes.anneal(schedule=lg.Schedule(steps=5)).gain == pytest.approx(bayes.solve().gain, abs=0.01)


def test_bad_parameters_and_groups_are_named(bayes):
    with pytest.raises(lg.LpgameError, match="one finite T for each of the 2"):
        bayes.evaluate([1])
    with pytest.raises(lg.LpgameError, match="each position from 0 to 1 once"):
        bayes.solve(groups=[[0], [0]])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"bad_share": 1}, "bad_share is 1"),
        ({"miss_cost": 0}, "miss_cost is 0"),
        ({"profit": 0}, "profit is 0"),
        ({"miss_cost": 1e-200, "false_alarm_cost": 1e200}, "too far apart"),
        ({"penalties": [0.1, -1]}, "A penalty is -1"),
        ({"moves": [lg.scaling(1, 2)]}, "one for each of 2 penalties"),
        ({"moves": lg.shift(0, 1)}, "Use a SampledGame"),
        ({"good": stats.norm()}, "multivariate_normal of 2"),
        ({"samples": 1}, "samples is 1"),
    ],
)
def test_bad_input_is_named(bayes, changes, words):
    with pytest.raises(lg.LpgameError, match=words):
        replace(bayes, **changes)
