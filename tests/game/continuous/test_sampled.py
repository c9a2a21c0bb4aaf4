from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import lpgame as lg


def sampled(bayes, classifier, rows, **settings):
    random = np.random.default_rng(0)
    good, bad = (each.rvs(rows, random) for each in (bayes.good, bayes.bad))
    return lg.SampledGame(good, bad, classifier, penalties=bayes.penalties, moves=bayes.moves, **settings)


def test_a_learned_bayes_rule_agrees_with_the_exact_one(bayes):
    learned = sampled(bayes, QuadraticDiscriminantAnalysis(), 40_000, bad_share=0.35).evaluate([3.3, 2.2])
    exact = replace(bayes, bad_share=0.35).evaluate([3.3, 2.2])
    assert (learned.gain, learned.error) == pytest.approx((exact.gain, exact.error), abs=4 * learned.standard_error)


@pytest.mark.parametrize(
    "classifier", [DecisionTreeClassifier(max_depth=4), KNeighborsClassifier(15)], ids=["tree", "neighbours"]
)
def test_annealing_against_any_classifier(bayes, classifier):
    rows = sampled(bayes, classifier, 1_600)
    best = rows.anneal(schedule=lg.Schedule(steps=4))
    assert best.gain > rows.evaluate().gain + 0.1 and 2 < best.parameters[0] < 6
    assert best == rows.evaluate(best.parameters)


def test_a_flat_sample_is_one_attribute():
    game = lg.SampledGame([10] * 40, [0] * 40, DecisionTreeClassifier(), penalties=[0.02], moves=lg.shift(0, 10))
    assert (game.evaluate().gain, game.evaluate([10]).gain) == pytest.approx((0, 0.8))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"classifier": "tree"}, "not a scikit-learn classifier"),
        ({"good": [["a", "b"]] * 40}, "numbers only"),
        ({"bad": np.ones((29, 2))}, "at least 30 rows"),
        ({"bad": np.ones((40, 3))}, "of 2 finite numbers"),
    ],
)
def test_bad_input_is_named(bayes, changes, words):
    with pytest.raises(lg.LpgameError, match=words):
        replace(sampled(bayes, DecisionTreeClassifier(), 40), **changes)


def test_stakes_that_the_sample_cannot_express_are_refused(bayes):
    with pytest.raises(lg.LpgameError, match="leaves one class without any"):
        sampled(bayes, DecisionTreeClassifier(), 100, miss_cost=1000)
