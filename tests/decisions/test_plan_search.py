"""The greedy search over many checks, on scores whose best set is known."""

import numpy as np
import pytest

import lpgame as lg
from lpgame.decisions.plan_search import PlanSearch, SearchLimits
from lpgame.decisions.search import Score

LIMITS = SearchLimits(enumerated=64, alone=60, greedy=32, finalists=4, frontier=6)


class Formula:
    """Scores a set by a function of its checks' numbers, and counts the work."""

    limits = LIMITS
    game = lg.Game([lg.Attribute("x", good=[9, 1], bad=[1, 9])], profit=1)

    def __init__(self, score):
        self.score, self.tried, self.finalists = score, [], []

    def formula(self, sets):
        return [self.score({int(check.name) for check in checks}) for checks in sets]

    def scores(self, sets):
        self.tried += sets
        return [Score(score, {}) for score in self.formula(sets)]

    def held_out(self, sets):
        self.finalists += sets
        return [Score(score, {}, (score, score)) for score in self.formula(sets)]


def search(valuer, prices, budget=None):
    checks = [lg.Check(str(number), price, {"x": lg.fixed()}) for number, price in enumerate(prices)]
    found = PlanSearch(valuer, checks, budget, valuer.limits).run()
    assert not found.is_exhaustive
    return {int(check.name) for check in found.best}


@pytest.mark.parametrize("count", [20, 60])
def test_savings_that_add_up_are_bought_where_they_exceed_the_price_with_bounded_work(count):
    savings, prices = np.random.default_rng(count).random((2, count))
    prices[0] = 0
    valuer = Formula(lambda bought: 100 - savings[list(bought)].sum())
    assert search(valuer, prices) == set(np.flatnonzero(savings > prices))
    assert len(set(valuer.tried)) == len(valuer.tried) <= 1 + count + LIMITS.greedy
    assert () in valuer.finalists and len(valuer.finalists) <= 11


def test_where_not_all_checks_are_tried_alone_the_likeliest_are():
    valuer = Formula(lambda bought: 50 if 7 in bought else 100)
    valuer.limits = LIMITS._replace(alone=2, greedy=0)
    assert search(valuer, [3, 3, 3, 2, 3, 3, 3, 1]) == {7}
    assert [[check.name for check in checks] for checks in valuer.tried] == [[], ["7"], ["3"]]


def test_checks_that_help_only_together_are_found():
    assert search(Formula(lambda bought: 50 if {2, 5} <= bought else 100), [1] * 8) == {2, 5}


def test_a_dear_check_can_beat_the_thrifty_ones_within_a_budget():
    savings = np.array([3, 10, *[0.1] * 8])
    valuer = Formula(lambda bought: 100 - savings[list(bought)].sum())
    assert search(valuer, [1, 9, *[1] * 8], budget=9) == {1}
    assert max(sum(check.price for check in checks) for checks in valuer.tried) <= 9
