"""The priced bound, as it is computed, is never below a gain that is reached, and is tight where it should be."""

import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

import lpgame as lg
from lpgame.game.bounds.priced import certificate, relaxation
from lpgame.game.bounds.priced.bound import priced_bound
from lpgame.game.bounds.priced.grid import KNOTS
from lpgame.game.bounds.priced.relaxation import Charges, relax
from lpgame.game.bounds.simple import simple_bound
from lpgame.game.search.starts import Starts
from lpgame.runtime.deadline import Deadline
from priced_trials import briefly_fitted_bound, known_strategy
from support import best_by_pass_sets, enumerated, random_game, reference_games

GAMES = reference_games("joint")


def bound_of(game, effort=1, **known):
    return priced_bound(Starts(game), effort, Deadline(), **known)


def gap_of(name, effort):
    game, gain = GAMES[name]
    return bound_of(game, effort, reached=gain / game.profit) - gain / game.profit


@pytest.mark.parametrize("seed", range(80))
def test_a_short_fit_certifies_no_less_than_a_known_gain(seed):
    known = known_strategy(seed)
    assert briefly_fitted_bound(known, seed) >= known.gain


@pytest.mark.parametrize("seed", range(8))
def test_the_whole_bound_of_one_attribute_covers_its_exact_gain(seed):
    game = random_game(seed, [4])
    assert bound_of(game, effort=2) >= best_by_pass_sets(game) / game.money_scale


@pytest.mark.parametrize("share", [1, 0.4])
@pytest.mark.parametrize("seed", range(6))
def test_a_stages_lines_are_above_every_choice_between_the_nodes(seed, share):
    """Random prices and a jagged next stage, against a dense grid of paths and shares."""
    random = np.random.default_rng(seed)
    relaxation = relax(Starts(random_game(seed, [3], "matrix", pay="always", strategic_share=share)), Deadline())
    stage, box = relaxation.stages[0]._replace(own_first=False), relaxation.whole_box()
    nodes = np.geomspace(8, 1 / 8, 9)
    following = certificate.Cover.of(nodes, *random.uniform(0, 1, (2, 8)), cutoff=8, refund=0.0)
    penalties = random.normal(0, 0.01, (2, 3, len(KNOTS)))
    charges = Charges(random.normal(0.3, 0.2, (11, 3)), *penalties, good_weight=0.3, shown_weight=0.7)
    covered = certificate.cover_stage(stage, box, charges, nodes, following)

    def worth(good, prices):
        total = prices @ stage.bad
        for level in range(3):
            unit_prices = prices + (0.3 * good + 0.7) * stage.costs[level]
            order = [source for source in unit_prices.argsort() if np.isfinite(unit_prices[source])]
            bought = np.append(0, stage.bad[order].cumsum())
            bills = np.append(0, (stage.bad[order] * unit_prices[order]).cumsum())
            corners = np.concatenate([KNOTS, good / nodes * (1 - 1e-10), good / nodes * (1 + 1e-10)])
            shares = np.concatenate(
                [np.linspace(0, 1, 2000), bought, stage.scale[level] * corners - stage.shift[level]]
            )
            shares = shares.clip(1e-30, bought[-1] + 1e-30)
            ratios = (shares + stage.shift[level]) / stage.scale[level]
            cells = np.searchsorted(-nodes, -good / ratios)
            earned = shares * (following.slope[cells] * good / ratios + following.height[cells])
            penalty = np.interp(ratios, KNOTS, good * penalties[0, level] + penalties[1, level])
            total += (earned - np.interp(shares, bought, bills) - penalty).max()
        return total

    for cell in range(8):
        for part in np.linspace(0, 1, 11):
            weights = np.array([1 - part, part])
            exact = worth(weights @ nodes[cell : cell + 2], weights @ charges.supply[cell + 1 : cell + 3])
            assert weights @ [covered.starts[cell], covered.ends[cell]] >= exact - 1e-9
        if share == 1:  # there is no bulge, so the nodes are exact
            assert covered.at_nodes[cell] == pytest.approx(worth(nodes[cell], charges.supply[cell + 1]), abs=1e-6)


def test_a_bill_is_that_of_the_cheapest_purchase():
    random = np.random.default_rng(0)
    bad, prices = random.dirichlet(np.ones(6)), random.normal(size=6)
    sources, corners = np.arange(6), np.empty((7, 3))
    relaxation.sort_sources(sources, prices, 0, 6)
    count = relaxation.supply_curve(bad, sources, 6, prices, 0.2, 0.9, corners)
    for share in np.linspace(0.2, 0.9, 8):
        cheapest = linprog(prices, A_eq=[np.ones(6)], b_eq=[share], bounds=[(0, most) for most in bad])
        assert np.interp(share, corners[:count, 0], corners[:count, 1]) == pytest.approx(cheapest.fun)


def test_objects_may_make_room_where_a_detour_is_cheaper():
    """The only way from the first level to the last is for the middle level's objects to move on."""
    costs = lg.cost_matrix([[0, 0.01, math.inf], [math.inf, 0, 0.01], [math.inf, math.inf, 0]])
    game = lg.Game([lg.Attribute("x", [0, 1, 1], [1, 1, 0], cost=costs)], profit=1)
    assert 0.99 <= bound_of(game) <= 1.01


@pytest.mark.parametrize(("name", "most"), [("lending-three", 0.06), ("german-credit", 0.05), ("phishing", 0.05)])
def test_the_gap_of_a_real_game_is_small(name, most):
    assert 0 <= gap_of(name, effort=1) <= most


def test_branching_narrows_the_gap():
    assert 0 <= gap_of("lending-three", effort=8) <= 0.02


def test_tied_orders_narrow_the_gap():
    assert 0 <= gap_of("lending-2000", effort=3) <= 0.09


def test_the_gap_is_small_where_few_play():
    game = replace(GAMES["german-credit"][0], strategic_share=0.5)
    gain = lg.solve(game, effort=0.5).gain / game.profit
    assert gain <= bound_of(game) <= gain + 0.06 < simple_bound(game) / game.profit


def test_the_bound_of_fixed_attributes_is_their_gain():
    game = random_game(3, [4, 3, 5], "fixed", profit=1.0)
    assert bound_of(game) == pytest.approx(enumerated(game, {})[0])


def test_rounding_many_fixed_scores_keeps_the_bound_above_the_gain():
    game = random_game(4, [9] * 6, "fixed", profit=1.0)
    gain = lg.evaluate(game).gain
    assert gain <= bound_of(game) <= gain + 0.01
    mute = lg.Attribute("mute", [1], [1], cost=lg.free())
    assert bound_of(game.with_attributes([*game.attributes, mute])) >= gain
    dear = lg.Attribute("dear", [1, 1], [1, 1], cost=lg.flat(100))
    assert gain <= bound_of(game.with_attributes([*game.attributes, dear])) <= gain + 0.02


def test_the_bound_holds_for_an_attribute_of_many_levels():
    levels = np.arange(1, 31)
    game = lg.Game([lg.Attribute("x", levels, levels[::-1], cost=lg.per_level(0.05))], profit=1)
    assert lg.solve(game).gain <= bound_of(game) < 1


def test_only_so_many_levels_are_stages():
    relaxation = relax(Starts(random_game(0, [150, *[20] * 30], "flat", pay="always")), Deadline())
    assert relaxation.has_free and 0 not in relaxation.indices
    assert 0 < relaxation.size <= 400


def test_no_bound_is_claimed_at_an_extreme_threshold_or_without_time():
    game = GAMES["lending-three"][0]
    assert bound_of(replace(game, false_alarm_cost=1e15)) == math.inf
    deadline = Deadline(0)
    assert priced_bound(Starts(game), 1, deadline) == math.inf and deadline.was_hit


def test_fixed_attributes_that_there_is_no_time_for_count_as_free():
    game = random_game(3, [4, 3, 5], "fixed", profit=1.0)
    assert priced_bound(Starts(game), 1, Deadline(0)) >= enumerated(game, {})[0] + 0.01


def test_compiling_ahead_gives_the_kernels_that_a_real_game_needs():
    code = """
import lpgame as lg
from lpgame.game.bounds import least
from lpgame.game.bounds.priced import certificate, fit
kernels = fit._fill, certificate._trace_curves, certificate._greatest_at_nodes, certificate._add_lifts
least.compile_priced_bound()
print(*(len(each.signatures) for each in kernels))
lg.solve(lg.Game([lg.Attribute(name, [1, 2, 7], [5, 3, 2], cost=lg.per_level(0.4)) for name in "abcd"], profit=1))
print(*(len(each.signatures) for each in kernels))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1"] * 8
