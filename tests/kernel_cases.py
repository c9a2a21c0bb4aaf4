"""Small problems that together reach every compiled kernel. Each gives a list of figures."""

import numpy as np
import pandas as pd

import lpgame as lg
from lpgame.game.search.sums import quick_sum
from lpgame.model.score_distribution import ScoreDistribution
from lpgame.model.strategy import observed_shares
from lpgame.scorecards.fit.bound.cut import minimum_cut
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.settings import FitSettings
from priced_trials import SHORT_FIT, Known, briefly_fitted_bound
from support import loans, moves_of, random_flows, random_game


def search():
    games = [random_game(2, [4, 3, 5], "per_level", pay="always"), random_game(3, [5, 4, 3], "flat", pay="always")]
    return [lg.solve(game, effort=0.1).gain for game in games]


def long_sum():
    game, random = random_game(0, [7, 3, 50, 9]), np.random.default_rng(0)
    flows = [random_flows(random, attribute) for attribute in game.attributes]
    terms = [ScoreDistribution.of_observed(observed_shares(game, at, each), 4) for at, each in enumerate(flows)]
    return quick_sum(ScoreDistribution.point(4), terms, 61).below(np.linspace(-6, 6, 20)).ravel().tolist()


def long_ladder():
    good, bad = np.random.default_rng(0).uniform(1, 3, (2, 101))
    attribute = lg.Attribute("x", good * np.linspace(1, 3, 101), bad, cost=lg.per_level(0.02, 0.03))
    result = lg.solve(lg.Game([attribute], profit=1))
    return [result.gain, result.gain_bound]


def priced_bound():
    game = random_game(2, [3, 2, 3], "per_level", strategic_share=0.6, pay="always")
    known = Known(game, {each.name: np.diag(each.bad) for each in game.attributes}, gain=0.0, is_optimum=False)
    return [briefly_fitted_bound(known, seed, SHORT_FIT._replace(passes=3)) for seed in range(2)]


def attack():
    random, names = np.random.default_rng(0), list("abcdef")
    table = pd.DataFrame(random.integers(0, 4, (80, len(names))), columns=names)
    table["status"] = np.where(table.sum(axis=1) + random.normal(0, 1, len(table)) < 9, "bad", "good")
    costs = {name: {"per_level": random.uniform(10, 30), "edges": [1, 2, 3]} for name in names}
    scenario = lg.Scenario(label="status", bad=["bad"], profit=100, attributes=costs)
    card = lg.Scorecard({name: random.uniform(1, 10, 4).cumsum().tolist() for name in names}, cutoff=100)
    result = lg.frozen_attack(table, scenario, card)
    return [result.expected_cost, result.miss_rate]


def fit():
    table = loans(16)[0].assign(copies=50)
    # The fit takes as many steps on any table, and they are slow when interpreted.
    costs = {"score": {"fixed": True, "bins": 3}, "income": {"flat": 600, "bins": 2}}
    scenario = lg.Scenario(
        label="status", bad=["Charged Off"], profit=1000, bad_share=0.5, count="copies", attributes=costs
    )
    return lg.fit_scorecard(table, scenario, cost_factors=[1]).score(table).tolist()


def monitor():
    table, scenario = loans(60)
    card = lg.Scorecard({"score": [0, 5, 10, 15], "income": [0, 2, 4, 6]}, cutoff=10)
    seen = lg.monitor(table[:40], scenario, card, table[40:]).overall
    return [seen.most_let_through, seen.expected_approval_rate]


def cut():
    table, scenario = loans(60)
    return [minimum_cut(Problem.of(moves_of(table, scenario), FitSettings.of(scenario))).cost]


CASES = {case.__name__: case for case in (search, long_sum, long_ladder, priced_bound, attack, fit, monitor, cut)}
