"""The greedy search over many checks, on scores whose best set is known."""

import numpy as np
import pytest

import lpgame as lg
from lpgame.evidence.plan_search import PlanSearch, SearchLimits
from lpgame.evidence.set_search import Score

LIMITS = SearchLimits(enumerated=64, alone=60, greedy=32, finalists=4, frontier=6)


def on_folds(scores):
    mean = float(np.mean(scores))
    return Score(mean, {"expected_cost": mean}, by_fold=tuple(scores), results=scores, pool=on_folds)


class Formula:
    """Scores a set by a function of its checks' numbers, and counts the work."""

    limits = LIMITS
    is_paid_by_use = False
    holds_out = True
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
        return [on_folds([score, score]) for score in self.formula(sets)]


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


class Listed(Formula):
    """Has the scores of each set on each fold, by the numbers of its checks."""

    def __init__(self, by_fold):
        super().__init__(lambda bought: np.mean(by_fold[tuple(sorted(bought))]))
        self.by_fold = by_fold

    def held_out(self, sets):
        return [on_folds(self.by_fold[tuple(int(check.name) for check in checks)]) for checks in sets]


def options(by_fold, prices, budget=None):
    checks = [lg.Check(str(number), price, {"x": lg.fixed()}) for number, price in enumerate(prices)]
    return PlanSearch(Listed(by_fold), checks, budget, LIMITS).run().options


def test_each_fold_measures_the_set_that_the_other_folds_choose():
    """The first check wins by its luck on the last fold, for which the other folds choose the second."""
    by_fold = {(): [9, 9, 9], (0,): [5, 5, 1], (1,): [4, 4, 7], (0, 1): [0, 0, 0]}
    table = options(by_fold, prices=[1, 1], budget=1)
    assert table["checks"][:2].tolist() == [("0",), ("1",)]
    assert table["score"][:2].tolist() == pytest.approx([11 / 3, 5])
    assert table["expected_cost"][:2].tolist() == pytest.approx([(5 + 5 + 7) / 3, 5])


def test_within_the_noise_the_cheaper_set_wins_unless_there_is_a_budget():
    by_fold = {(): [9, 9, 9, 9, 9], (0,): [5, 9, 6, 10, 7]}
    table = options(by_fold, prices=[1])
    assert table["checks"].tolist() == [(), ("0",)] and table["is_tied"].all()
    assert options(by_fold, prices=[1], budget=1)["checks"][0] == ("0",)
    assert options(by_fold | {(0,): [7, 7.1, 7, 6.9, 7]}, prices=[1])["checks"][0] == ("0",)


def test_a_fold_that_gets_another_set_pays_its_price():
    """The saving of 1 after the price is beyond a standard error. Without the first fold, it is not."""
    table = options({(): [9, 9, 9, 9, 9], (0,): [5.2, 7.4, 7.4, 7.4, 7.6]}, prices=[1])
    assert table["checks"][0] == ("0",)
    assert table["expected_cost"][0] + 1 == pytest.approx((9 + 8.4 + 8.4 + 8.4 + 8.6) / 5)
