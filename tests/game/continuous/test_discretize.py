import numpy as np
import pytest
from scipy import stats

import lpgame as lg
from support import assert_invariants

GOOD, BAD = stats.norm(5, 0.8), stats.norm(1, 0.6)


def game(good=GOOD, bad=BAD, penalty=0.2, moves=None, bins=None, **settings):
    return lg.Game(
        [lg.discretize("x", good, bad, penalty, moves, bins)], 1, **{"bad_share": 0.35, "pay": "on_pass"} | settings
    )


@pytest.mark.parametrize(
    ("good", "bad", "penalty"), [(GOOD, BAD, 0.2), (GOOD, BAD, 0.02), (stats.norm(1), stats.norm(3.5), 0.45)]
)
def test_free_movement_gains_at_least_what_scaling_does(good, bad, penalty):
    free, scaled = (lg.solve(game(good, bad, penalty, moves)) for moves in (None, lg.scaling(0.1, 10)))
    assert free.status == "optimal"
    assert free.gain >= scaled.gain - free.discretisation_error - scaled.discretisation_error
    assert free.discretisation_error < 0.05


def test_free_movement_converges_to_the_closed_form():
    # Mimicry of a shifted normal moves every object by the shift, and then all pass.
    results = [
        lg.solve(game(stats.norm(2), stats.norm(0), 0.1, bins=bins, bad_share=0.5, pay="always"))
        for bins in (8, 32, 128)
    ]
    misses = [abs(each.gain - 0.8) for each in results]
    assert misses == sorted(misses, reverse=True) and misses[-1] < 2e-3
    assert all(miss <= each.discretisation_error for miss, each in zip(misses, results, strict=True))


def test_a_family_converges_as_the_bins_grow():
    true = 0.454543929  # by quadrature
    results = [lg.solve(game(penalty=0, moves=lg.scaling(0.1, 10), bins=bins)) for bins in (30, 300, 30_000)]
    misses = [abs(each.gain - true) for each in results]
    assert misses == sorted(misses, reverse=True) and misses[-1] < 1e-4
    assert results[-1].discretisation_error < 1e-4 < results[0].discretisation_error


@pytest.mark.parametrize("share", [1, 0.6])
@pytest.mark.parametrize(
    ("good", "bad", "moves", "parameter"),
    [
        (stats.lognorm(0.5, scale=4), stats.gamma(2), lg.scaling(0.1, 10), 1.7),
        (stats.t(3, 2), stats.cauchy(-1), lg.shift(-5, 5), 2.0),
        (stats.norm(2), stats.skewnorm(4, -3), lg.scaling(-3, 3), -0.7),
    ],
    ids=["skewed", "heavy-tailed", "mirrored"],
)
def test_other_distributions_agree_with_simulation(good, bad, moves, parameter, share):
    random, draws = np.random.default_rng(0), 400_000
    honest, original = good.rvs(draws, random), bad.rvs(draws, random)
    moved, origin = moves.move(original, parameter), moves.move(0.0, parameter)
    slope = moves.move(1.0, parameter) - origin

    def passes(x):
        seen = share * bad.pdf((x - origin) / slope) / abs(slope) + (1 - share) * bad.pdf(x)
        return 0.35 * seen <= 0.65 * good.pdf(x)

    gain = (passes(moved) * np.maximum(1 - 0.2 * np.abs(moved - original), 0)).mean()
    misses = share * passes(moved).mean() + (1 - share) * passes(original).mean()
    result = lg.evaluate(game(good, bad, 0.2, moves, strategic_share=share), parameters={"x": parameter})
    assert (result.gain, result.miss_rate, result.false_alarm_rate) == pytest.approx(
        (gain, misses, 1 - passes(honest).mean()), abs=3e-3
    )


def test_tails_lose_no_mass():
    attribute = lg.discretize("x", stats.cauchy(), stats.pareto(0.5), bins=10)
    # Shares always sum to 1, so a lost tail would show as an outer bin that holds less than the others.
    assert attribute.good + attribute.bad == pytest.approx([0.2] * 10, abs=0.01)


def test_samples_stand_for_their_distributions():
    random, good, bad = np.random.default_rng(1), stats.norm(3), stats.norm(1, 0.7)
    sampled = lg.solve(game(good.rvs(20_000, random), bad.rvs(20_000, random), moves=lg.shift(0, 4)))
    exact = lg.solve(game(good, bad, moves=lg.shift(0, 4)))
    assert (sampled.gain, sampled.error) == pytest.approx((exact.gain, exact.error), abs=0.03)


def test_a_users_own_family_finds_the_coincidence():
    power = lg.Transform(lambda x, t: x**t, low=0.3, high=3, stay=1)
    result = lg.solve(game(stats.lognorm(0.77), stats.lognorm(1.0), 0, power, bad_share=0.5))
    assert (result.parameters["x"], result.gain) == pytest.approx((0.77, 1), abs=1e-4)


@pytest.mark.parametrize("method", ["joint", "per_attribute"])
def test_all_kinds_mix_in_one_game(method):
    attributes = [
        lg.discretize("scaled", stats.norm(3), stats.norm(1.5), 0.2, lg.scaling(0.1, 10)),
        lg.discretize("free", stats.norm(1), stats.norm(0), 0.5, bins=8),
        lg.bernoulli("flag", 0.1, 0.6, -1),
        lg.Attribute("home", [45, 55], [60, 40], cost=lg.flat(0.5)),
    ]
    mixed = lg.Game(attributes, {"scaled": 1, "free": 1, "flag": 3, "home": 1}, pay="on_pass")
    result = lg.solve(mixed, method, effort=0.5)
    assert (set(result.parameters), set(result.flows)) == ({"scaled", "flag"}, {"free", "home"})
    assert_invariants(result)
    if method == "joint":
        rivals = lg.evaluate(mixed), lg.solve(mixed, "per_attribute"), lg.anneal(mixed, schedule=lg.Schedule(steps=40))
        assert result.gain >= max(each.gain for each in rivals) - 0.002 * mixed.money_scale


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: game(moves=lg.scaling(0.1, 10), pay="always"), 'pay="on_pass"'),
        (lambda: game(moves=(0.1, 10)), "Give scaling"),
        (lambda: game(bins=1), "at least 2"),
        (lambda: game(moves=lg.shift(0, 1), bins=2_000_000), "past the limit"),
        (lambda: game(good=stats.multivariate_normal([0, 0])), "of one variable"),
        (lambda: game(moves=lg.Transform(lambda x, t: x, 0, 1, 0)), "a number for every x and T"),
        (lambda: lg.Game([lg.discretize("x", GOOD, BAD, bins=2)], {"x": [1, 2]}), "must be one number"),
        (lambda: game(moves=lg.shift(0, 1)).with_costs({"x": lg.flat(1)}), "a penalty and no cost"),
        (lambda: lg.evaluate(game(moves=lg.shift(0, 1)), {"x": [[1]]}), "Give it in parameters="),
        (lambda: game(good=stats.poisson(3)), "not a continuous"),
        (lambda: game(good=stats.gamma), "lacks its parameters"),
        (lambda: game(good=stats.norm(0, -1)), "invalid"),
        (lambda: game(good=[1, 2, 2, np.nan]), "NaN"),
        (lambda: game(good=[0] * 90 + list(range(20))), "too often"),
        (lambda: game(moves=lg.Transform(lambda x, t: x + t * np.sin(5 * x), 0, 1, 0)), "monotone"),
        (lambda: game(moves=lg.Transform(np.multiply, 0.5, 2, stay=0)), "stay"),
        (lambda: lg.scaling(10, 0.1), "lower end first"),
        (lambda: lg.evaluate(game(moves=lg.scaling(0.1, 10)), parameters={"x": 11}), "parameter of 'x'"),
        (lambda: lg.formulate(game(moves=lg.scaling(0.1, 10)), "x"), "no MILP"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(lg.LpgameError, match=words):
        make()


def test_a_family_can_be_made_free_or_fixed():
    dear = game(stats.norm(2), stats.norm(0), 0.1, lg.shift(0, 4), bad_share=0.5)
    assert dear.attribute("x").family.quoted_price == 0.1
    assert lg.evaluate(dear.with_costs({"x": lg.free()}), parameters={"x": 2}).gain == pytest.approx(1)
    pinned = dear.with_costs({"x": lg.fixed()})
    assert dear.attribute("x").can_move and not pinned.attribute("x").can_move
    assert lg.solve(pinned).gain == pytest.approx(stats.norm.sf(1), abs=1e-3)
