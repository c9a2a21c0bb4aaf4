"""No route's bound is below a gain that any route reaches, and one that were would be refused."""

import math

import numpy as np
import pytest

import lpgame as lg
from lpgame.game import joint
from lpgame.game.bounds import share_boxes
from lpgame.game.bounds.simple import inverse_ratio_mean, simple_bound
from lpgame.game.milp.best_response import BestResponse
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution, sum_with_error
from support import best_by_pass_sets, random_game

HOME = lg.Game([lg.Attribute("home", [20, 80], [70, 30], cost=lg.flat(10))], 100)


@pytest.mark.parametrize("bound", [29.999, -math.inf, math.nan])
def test_a_bound_below_the_gain_is_refused(bound):
    with pytest.raises(lg.SolverError, match="bug in lpgame"):
        lg.Result.of(lg.evaluate(HOME), bound, "joint")


def test_rounding_is_forgiven():
    result = lg.Result.of(lg.evaluate(HOME), 30 - 1e-9, "joint")
    assert (result.status, result.gain_bound) == ("optimal", result.gain)


def test_a_wrong_bound_is_not_hidden_on_its_way_out(monkeypatch):
    game = random_game(1, [2, 3], "flat", bad_share=0.5, pay="always")
    monkeypatch.setattr(joint, "gain_bound", lambda starts, *_, **__: starts.game.money_scale)
    monkeypatch.setattr(
        share_boxes, "best_response", lambda to, *_, **__: BestResponse(np.diag(to.attribute.bad), 0, -1)
    )
    with pytest.raises(lg.SolverError, match="bug in lpgame"):
        lg.solve(game)


@pytest.mark.parametrize("seed", range(6))
def test_every_routes_bound_covers_every_routes_gain(seed):
    game = random_game(seed, [3, 4, 2])
    results = [lg.solve(game), lg.solve(game, "per_attribute"), lg.anneal(game, schedule=lg.Schedule(steps=5))]
    assert max(each.gain for each in results) <= min(each.gain_bound for each in results) + 1e-9
    assert lg.formulate(game, "a1", given=results[0], steps=3).solve().gain_bound >= results[0].gain - 1e-9


@pytest.mark.parametrize("seed", range(10))
def test_the_simple_bound_of_one_attribute_covers_its_exact_gain(seed):
    game = random_game(seed, [4])
    assert simple_bound(game) >= best_by_pass_sets(game) - 1e-7


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_the_mean_of_inverse_ratios_against_a_grid(share):
    attribute = HOME.attributes[0]
    on_first_level = np.linspace(0, 1, 1001)
    shown = np.column_stack([on_first_level, 1 - on_first_level])
    seen = share * shown + (1 - share) * attribute.bad
    greatest = (shown * attribute.good / seen).sum(axis=1).max()
    assert greatest <= inverse_ratio_mean(attribute, share) <= greatest + 1e-3


def test_a_level_that_passes_by_the_slack_of_a_tie_passes_in_the_program():
    stuck = lg.Attribute("x", [0.5, 0.3, 0.2], [0.1, 0.1, 0.8], cost=lg.per_level(0.01, math.inf))
    result = lg.solve(lg.Game([stuck], 1, false_alarm_cost=4 * (1 - 9e-10)))
    assert (result.gain, result.status) == (pytest.approx(1), "optimal")


def test_a_start_with_rounded_flows_stays_under_the_bound():
    game = lg.Game([lg.Attribute(name, [1, 1], [1, 1], cost=lg.flat(5)) for name in "xy"], 1, bad_share=0.2)
    start = lg.evaluate(game, {"y": np.diag([0.5, 0.5]) + 4e-7 * np.eye(2)})
    for result in (lg.anneal(game, start=start, hill_climb=True), lg.formulate(game, "x", given=start).solve()):
        np.testing.assert_allclose(result.flows["y"].sum(axis=1), 0.5, rtol=1e-12)


def test_the_error_of_merging_scores_is_counted():
    random = np.random.default_rng(0)
    masses = random.dirichlet(np.ones(8), size=5)
    terms = [ScoreDistribution.of(random.normal(size=8), mass, mass) for mass in masses]
    exact, (merged, error) = sum(terms, ScoreDistribution.point()), sum_with_error(terms, 50)
    assert 0 < np.abs(exact.below(exact.values) - merged.below(exact.values))[PLAYERS].max() <= error < 0.1
