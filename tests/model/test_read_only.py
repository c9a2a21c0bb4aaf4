"""Nothing that a game or a result hands out, and nothing that its maker kept, can change it."""

import copy
import json
import operator
import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.naive_bayes import GaussianNB

import lpgame as lg

COPIES = {
    "itself": lambda value: value,
    "deep copy": copy.deepcopy,
    "pickle 4": lambda value: pickle.loads(pickle.dumps(value, 4)),
    "pickle 5": lambda value: pickle.loads(pickle.dumps(value, 5)),
}


@pytest.fixture(scope="module")
def result():
    ladder = lg.Attribute("x", [1, 2, 3], [3, 2, 1], cost=lg.per_unit(5), values=[1, 2, 4])
    matrix = lg.Attribute("y", [1, 3], [3, 1], cost=lg.cost_matrix([[0, 9], [4, 0]]))
    return lg.solve(lg.Game([ladder, matrix], {"x": [10, 20, 30], "y": 40}), effort=0.2)


@pytest.mark.parametrize("way", COPIES)
def test_no_array_can_be_written(result, way):
    result = COPIES[way](result)
    game, (ladder, matrix) = result.game, result.game.attributes
    arrays = [ladder.good, ladder.bad, ladder.values, ladder.move_costs, *ladder.rungs, matrix.cost.prices]
    arrays += [game.profit["x"], *game.parts, *result.strategy, *result.rivals[0].strategy]
    for array in arrays:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)


@pytest.mark.parametrize("way", COPIES)
def test_the_profit_is_a_dict_that_refuses_changes(way):
    game = COPIES[way](lg.Game([lg.Attribute("x", [1, 2], [2, 1])], {"x": 5}))
    changes = [("__setitem__", "x", 1), ("__delitem__", "x"), ("__ior__", {"x": 1}), ("update", {"x": 1})]
    changes += [("pop", "x"), ("popitem",), ("clear",), ("setdefault", "y", 1)]
    for change in changes:
        with pytest.raises(TypeError, match="read-only"):
            operator.methodcaller(*change)(game.profit)
    assert isinstance(game.profit, dict) and json.dumps(game.profit) == '{"x": 5.0}'
    assert game.profit | {"x": 1} == {"x": 1}


def test_the_callers_arrays_stay_the_callers():
    good, bad, part = np.array([0.2, 0.8]), np.array([0.7, 0.3]), np.array([100.0, 100.0])
    prices, flows = np.array([[0, 10.0], [10, 0]]), np.array([[0.2, 0.5], [0, 0.3]])
    game = lg.Game([lg.Attribute("x", good, bad, cost=lg.cost_matrix(prices))], {"x": part})
    first = lg.evaluate(game, {"x": flows})
    for array in (good, bad, part, prices, flows, first.flows["x"]):
        array *= 0
    assert lg.evaluate(game, first.flows).gain == pytest.approx(95)


def test_simulated_games_keep_their_own_classes():
    mean, rows = np.array([3.0, 3.0]), np.random.default_rng(0).normal(2, 1, (80, 2))
    stakes, classifier = {"penalties": [0.1, 0.1], "moves": lg.scaling(0.5, 2)}, GaussianNB()
    gaussian = lg.GaussianGame(stats.multivariate_normal([1, 1]), stats.multivariate_normal(mean), **stakes)
    sampled = lg.SampledGame(rows, rows + 1, classifier, **stakes)
    before = gaussian.evaluate(), sampled.evaluate()
    mean *= 0
    rows *= 0
    classifier.set_params(priors=[0.99, 0.01])
    assert (gaussian.evaluate(), sampled.evaluate()) == before and sampled.good.all()


def test_a_rescaled_continuous_attribute_pickles():
    attribute = lg.discretize("x", stats.norm(0), stats.norm(1), 0.5, lg.shift(-2, 2), bins=300).scaled(2)
    copied = COPIES["pickle 4"](attribute)
    assert copied.rebin(2).family.penalty == 1
    assert not any(array.flags.writeable for array in copied.family.grid)
