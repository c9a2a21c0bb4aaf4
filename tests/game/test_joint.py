"""The joint search, against reference gains, a grid and the plain strategies."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import lpgame as lg
from lpgame.game.bounds.least import gain_bound
from lpgame.game.milp.transport import mimicry
from lpgame.game.search.starts import Starts
from lpgame.runtime.deadline import Deadline
from support import assert_invariants, enumerated, move_earnings, random_game, reference_games, threshold

JOINT = reference_games("joint")
# How far the default solve may fall short of the best known gain, as a share of the profit.
SHORTFALLS = {"lending-5000": 0.0025}
USUAL_SHORTFALL = 0.001


def plain_strategies(game):
    full_mimicry = {each.name: mimicry(each, game.strategic_share) for each in game.attributes}
    return lg.evaluate(game), lg.solve(game, "per_attribute", effort=0.5), lg.evaluate(game, full_mimicry)


@pytest.fixture
def raw_bounds(monkeypatch):
    """The bounds as they are handed to `Result.of`, which raises each to the gain."""
    bounds, make_result = [], lg.Result.of

    def recording(best, bound, *arguments, **settings):
        bounds.append(bound)
        return make_result(best, bound, *arguments, **settings)

    monkeypatch.setattr(lg.Result, "of", recording)
    return bounds


@pytest.mark.parametrize("name", JOINT)
def test_reference_games(name, raw_bounds):
    game, best_known = JOINT[name]
    result = lg.solve(game)
    assert result.gain >= best_known - SHORTFALLS.get(name, USUAL_SHORTFALL) * game.profit
    assert max(best_known, result.gain) <= raw_bounds[-1]
    assert all(result.gain >= each.gain - 1e-9 * game.profit for each in plain_strategies(game))
    assert_invariants(result)


def test_other_seeds_reach_the_best_known_gain_and_agree_on_a_range_of_errors():
    game, best_known = JOINT["lending-5000"]
    results = [lg.solve(game, seed=seed) for seed in (1, 2, 3)]
    assert min(each.gain for each in results) >= best_known - 0.005 * game.profit
    least_errors, greatest_errors = zip(*(each.error_range for each in results), strict=True)
    assert max(least_errors) < min(greatest_errors)


def test_the_ranges_are_those_of_strategies_that_gain_nearly_as_much():
    game = JOINT["lending-three"][0]
    result = lg.solve(game)
    flows = [each.flows for each in (result, *result.rivals)]
    gains, misses, false_alarms = np.transpose([enumerated(game, each) for each in flows])
    assert 0.99 * result.gain <= gains.min() < gains.max() <= result.gain * (1 + 1e-9)
    errors = game.bad_share * misses + (1 - game.bad_share) * false_alarms
    assert np.ptp(errors) > 0.01
    assert result.error_range == pytest.approx((errors.min(), errors.max()))


@pytest.mark.parametrize(
    ("name", "nobody", "heuristic", "bound"),
    [("lending-fico-fixed", 0.352, 0.281, 0.837), ("lending-strict-lender", 0.103, 0.159, 0.494)],
)
def test_the_heuristic_and_the_simple_bound_match_separate_code(name, nobody, heuristic, bound):
    game = JOINT[name][0]
    result = lg.solve(game, "per_attribute", effort=0.5)
    shares = np.array([lg.evaluate(game).gain, result.gain, result.gain_bound]) / game.profit
    assert (result.status, list(shares)) == ("best_found", pytest.approx([nobody, heuristic, bound], abs=1e-3))


def best_on_grid(game, points=25):
    """Two attributes of two levels: every pair of flow matrices on a grid, swaps included."""
    options = []
    for index, attribute in enumerate(game.attributes):
        axes = [np.linspace(0, attribute.bad[i] * np.isfinite(attribute.move_costs[i, 1 - i]), points) for i in (0, 1)]
        up, down = (each.ravel() for each in np.meshgrid(*axes))
        flows = np.array([[attribute.bad[0] - up, up], [down, attribute.bad[1] - down]]).transpose(2, 0, 1)
        earned, paid = move_earnings(game, index)
        shown = flows.sum(axis=1)
        seen = game.strategic_share * shown + (1 - game.strategic_share) * attribute.bad
        options.append((shown, seen, (flows * earned).sum(axis=1), (flows * paid).sum(axis=(1, 2))))
    (y1, s1, e1, paid1), (y2, s2, e2, paid2) = options
    gain = -np.add.outer(paid1, paid2)
    for j, k in itertools.product((0, 1), repeat=2):
        passes = (
            np.outer(s1[:, j], s2[:, k]) <= threshold(game) * game.attributes[0].good[j] * game.attributes[1].good[k]
        )
        gain += passes * (np.outer(e1[:, j], y2[:, k]) + np.outer(y1[:, j], e2[:, k]))
    return gain.max()


@pytest.mark.parametrize("seed", range(24))
def test_search_and_bound_against_a_grid(seed, raw_bounds):
    game = random_game(seed, [2, 2])
    result, grid = lg.solve(game), best_on_grid(game)
    assert result.gain >= grid - 1e-4
    assert min(raw_bounds[-1], gain_bound(Starts(game), 1, Deadline())) >= grid - 1e-9
    assert_invariants(result)


@pytest.mark.parametrize("seed", range(30))
def test_invariants_on_every_kind_of_game(seed, raw_bounds):
    game = random_game(100 + seed, [[4, 3], [3, 5, 2], [1, 4, 3, 3]][seed % 3])
    result = lg.solve(game, effort=0.3)
    assert result.gain <= raw_bounds[-1] + 1e-7
    assert all(result.gain >= each.gain - 1e-9 for each in plain_strategies(game))
    # Results raise their bound to their gain, so check the bounds as they come.
    assert gain_bound(Starts(game), 1, Deadline()) >= result.gain - 1e-7
    assert_invariants(result)


def test_small_games_are_proven():
    fico = lg.Attribute("fico", [5, 20, 40, 35], [30, 35, 25, 10], cost=lg.per_level(3000))
    home = lg.Attribute("home", [45, 55], [60, 40], cost=lg.flat(6000))
    age = lg.Attribute("age", [20, 50, 30], [40, 40, 20], cost=lg.fixed())
    term = lg.Attribute("term", [70, 30], [50, 50], cost=lg.fixed())
    for attributes in ([fico, home], [fico, age], [fico, age, term]):
        result = lg.solve(lg.Game(attributes, 9000))
        assert (result.status, result.gap) == ("optimal", pytest.approx(0, abs=1e-6))


@pytest.mark.parametrize("unit", [1e-10, 1e-4, 1e9])
def test_a_small_game_is_proven_in_any_unit_of_money(unit):
    fico = lg.Attribute("fico", [5, 20, 40, 35], [30, 35, 25, 10], cost=lg.per_level(unit / 3))
    home = lg.Attribute("home", [45, 55], [60, 40], cost=lg.flat(unit / 10))
    assert lg.solve(lg.Game([fico, home], unit)).status == "optimal"


def test_the_order_and_the_unit_of_money_change_nothing():
    game = JOINT["german-credit"][0]
    result = lg.solve(game, effort=0.5)
    reordered = lg.solve(game.subset(game.names[::-1]), effort=0.5)
    rescaled = lg.solve(replace(game.scaled(3.7e-5), profit=game.profit * 3.7e-5), effort=0.5)
    assert (reordered.gain, rescaled.gain / 3.7e-5) == pytest.approx((result.gain,) * 2, rel=1e-9)
    for name in game.names:
        assert result.flows[name].equals(reordered.flows[name]) and result.flows[name].equals(rescaled.flows[name])


def test_a_time_limit_ends_the_search_with_the_best_so_far():
    game = JOINT["lending-2000"][0]
    result = lg.solve(game, time_limit=0)
    assert result.status == "time_limit"
    assert result.gain >= lg.evaluate(game).gain - 1e-6
    assert_invariants(result)


def test_the_ties_of_one_attribute_span_both_ends():
    # A move earns just what it costs. Nobody moves, or so many that all of the second level barely passes.
    x = lg.Attribute("x", good=[10, 90], bad=[60, 40], cost=lg.flat(1))
    result = lg.solve(lg.Game([x], profit=1, miss_cost=2, false_alarm_cost=1.5), ties=True)
    assert result.error_range == pytest.approx(((0.4 + 0.1) / 2, (0.75 * 0.9 + 0.1) / 2))
