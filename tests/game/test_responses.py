"""The compiled best response and sums, against HiGHS and against the plain code."""

import math

import numpy as np
import pytest

import lpgame as lg
from lpgame.game.search.objectives import Gain, SearchPrecision
from lpgame.game.search.responses import HighsResponder, LadderResponder, Stance, responder_for
from lpgame.game.search.sums import quick_sum
from lpgame.model.score_distribution import EARNINGS, GOOD, PLAYERS, UNMOVED, ScoreDistribution, sum_of_scores
from lpgame.model.strategy import observed_shares, stay
from lpgame.runtime.deadline import Deadline
from response_cases import KINDS, random_case, relaxations
from support import assert_invariants, random_flows, random_game

THOROUGH = SearchPrecision(atoms=120, nodes=2000, tolerance=1e-7)


def seeds_of(kind, count):
    return range(KINDS.index(kind), count * len(KINDS), len(KINDS))


@pytest.mark.parametrize("kind", KINDS)
def test_the_compiled_relaxation_equals_the_lp(kind):
    compiled, highs = np.concatenate([relaxations(seed) for seed in seeds_of(kind, 30)]).T
    np.testing.assert_allclose(compiled, highs, rtol=0, atol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_a_compiled_response_is_an_allowed_and_better_move_with_the_figures_that_it_claims(kind):
    found = 0
    for seed in seeds_of(kind, 30):
        objective, present, others = random_case(seed)
        responder = responder_for(objective, 0)
        better = responder.better(present, others, THOROUGH, Deadline())
        if better is None:
            continue
        found += 1
        flows = better.make_move()
        lg.evaluate(objective.game, {"a0": flows})  # refuses forbidden moves and wrong sums
        observed = observed_shares(objective.game, 0, flows)
        assert better.shown == pytest.approx(observed.shown, abs=1e-12)
        assert better.paid == pytest.approx(objective.paid(observed), abs=1e-12)
        assert responder.value(better, others) == pytest.approx(objective.value(observed, others), abs=1e-9)
        assert responder.value(better, others) > responder.value(present, others)
        limits = np.linspace(-5, 5, 22) + 0.01234
        rows = [PLAYERS, EARNINGS] if objective.counts_costs else [PLAYERS, GOOD, UNMOVED]  # those that it reads
        expected = ScoreDistribution.of_observed(observed, objective.rows)
        assert better.scores.below(limits)[rows] == pytest.approx(expected.below(limits)[rows])
    assert found >= 10


@pytest.mark.parametrize("kind", ["free", "flat", "per_level", "per_unit"])
@pytest.mark.parametrize("seed", range(5))
def test_alone_the_compiled_response_reaches_the_optimum_of_the_milp(seed, kind):
    game = random_game(seed, [6], kind, pay="always")
    objective, nobody = Gain(game), ScoreDistribution.point()
    resting = Stance.of(objective, 0, stay(game.attributes[0]))
    optimum = lg.solve(game).gain / game.money_scale
    for responder in (responder_for(objective, 0), HighsResponder(objective, 0)):
        best = responder.better(resting, nobody, THOROUGH, Deadline()) or resting
        assert responder.value(best, nobody) == pytest.approx(optimum, abs=2e-6)


@pytest.mark.parametrize(
    ("cost", "pay", "expected"),
    [
        (lg.per_level(1, math.inf), "always", LadderResponder),
        (lg.free(), "on_pass", LadderResponder),
        (lg.flat(1), "on_pass", HighsResponder),
        (lg.flat(1e12), "always", HighsResponder),
        (lg.cost_matrix([[0, 1, 5], [1, 0, 1], [1, 1, 0]]), "always", HighsResponder),
    ],
)
def test_costs_that_are_no_ladder_go_to_highs(cost, pay, expected):
    game = lg.Game([lg.Attribute("x", [1, 2, 3], [3, 2, 1], cost=cost)], 10, pay=pay)
    assert type(responder_for(Gain(game), 0)) is expected


@pytest.mark.parametrize("size", [5, 101], ids=["in HiGHS", "compiled"])
@pytest.mark.parametrize("price", [1e7, 1e12, 1e300])
@pytest.mark.parametrize(
    "cost", [lg.flat, lambda price: lg.per_level(price, 0.01), lambda price: lg.per_level(0.01, price)]
)
def test_an_extreme_price_gives_the_equilibrium_of_forbidden_moves(cost, price, size):
    good, bad = np.random.default_rng(size).uniform(1, 3, (2, size))
    other = lg.Attribute("b", [20, 80, 30], [70, 30, 10], cost=lg.flat(0.3))
    dear, forbidden = (
        lg.solve(lg.Game([lg.Attribute("a", good, bad, cost=cost(each)), other], profit=1), effort=0.5)
        for each in (price, math.inf)
    )
    assert_invariants(dear)
    assert dear.gain == pytest.approx(forbidden.gain, abs=1e-6)


@pytest.mark.parametrize("rows", [2, 4])
@pytest.mark.parametrize("seed", range(8))
def test_the_compiled_sum_equals_the_plain_one(seed, rows):
    game, random = random_game(seed, [7, 3, 50, 2, 9]), np.random.default_rng(seed)
    observed = [observed_shares(game, index, random_flows(random, each)) for index, each in enumerate(game.attributes)]
    terms = [ScoreDistribution.of_observed(each, rows) for each in observed]
    # A size that is no divisor of round shares, so that rounding does not decide where a bin ends.
    quick, plain = (add(ScoreDistribution.point(rows), terms, 61) for add in (quick_sum, sum_of_scores))
    limits = np.linspace(-6, 6, 200)
    assert quick.below(limits) == pytest.approx(plain.below(limits), abs=1e-9)
