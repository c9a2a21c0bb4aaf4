"""Rounds of retraining, against a simulation that enumerates every row's choices."""

import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import lpgame as lg

RANDOM = np.random.default_rng(3)
IS_BAD = RANDOM.random(300) < 0.4
LEVELS = RANDOM.binomial(3, np.where(IS_BAD[:, None], [0.3, 0.35, 0.4], 0.6))
PRICES = np.array([23.0, 37.1, 51.7])  # no two ways through cost the same, unless they mirror each other
UP_TO_DOWN = 1.013
TABLE = pd.DataFrame(LEVELS, columns=list("abc")).assign(y=IS_BAD.astype(int))


def scenario(share):
    steps = np.subtract.outer(range(4), range(4))
    distances = np.where(steps < 0, -steps, UP_TO_DOWN * steps)
    attributes = {name: {"matrix": (price * distances).tolist()} for name, price in zip("abc", PRICES, strict=True)}
    return lg.Scenario(label="y", bad=1, profit=70, miss_cost=2, strategic_share=share, attributes=attributes)


def simulated_costs(rounds, memory, share, factor):
    def counts(rows):
        return np.array([np.bincount(column, minlength=4) for column in rows.T])

    good, bad = LEVELS[~IS_BAD], LEVELS[IS_BAD]
    cells = np.array(list(itertools.product(range(4), repeat=3)))
    steps = bad[:, None] - cells
    prices = factor * np.where(steps < 0, -steps, UP_TO_DOWN * steps) @ PRICES
    history = [counts(bad)]
    for _ in range(rounds):
        seen = np.mean(history, axis=0) if memory == "all" else history[-1]
        ratios = (seen + 1) / (len(bad) + 4) / ((counts(good) + 1) / (len(good) + 4))

        def passes(rows, ratios=ratios):
            return 2 * len(bad) * ratios[range(3), rows].prod(axis=1) <= len(good)

        offers = np.where(passes(cells), prices, np.inf)
        shown = np.where(offers.min(axis=1, keepdims=True) < 70, cells[offers.argmin(axis=1)], bad)
        history.append(share * counts(shown) + (1 - share) * counts(bad))
        misses = share * passes(shown).sum() + (1 - share) * passes(bad).sum()
        yield (2 * misses + (~passes(good)).sum()) / len(LEVELS)


@pytest.mark.parametrize("memory", ["all", "last"])
@pytest.mark.parametrize(("share", "factor"), [(1, 1), (0.6, 0.5)])
def test_agrees_with_a_simulation(memory, share, factor):
    rounds = lg.retraining(TABLE, scenario(share), rounds=8, memory=memory, cost_factor=factor)
    assert rounds["expected_cost"].tolist() == pytest.approx(list(simulated_costs(8, memory, share, factor)))
    assert rounds["expected_cost"].nunique() > 2
    first = lg.frozen_attack(TABLE, scenario(share), cost_factor=factor)
    assert rounds.loc[1, "miss_rate"] == pytest.approx(first.miss_rate)
    assert rounds.loc[1, "moved"] == pytest.approx(share * len(first.rows) / IS_BAD.sum())


@pytest.mark.parametrize("keywords", [{"rounds": 0}, {"memory": "some"}, {"cost_factor": -1}])
def test_bad_arguments_are_refused(keywords):
    with pytest.raises(lg.LpgameError, match=next(iter(keywords))):
        lg.retraining(TABLE, scenario(1), **keywords)


def test_the_plot_has_the_rounds_and_a_line_for_no_classifier():
    rounds = lg.retraining(TABLE, scenario(1), rounds=3)
    costs, baseline = lg.plot_retraining(rounds, Figure().subplots()).lines
    assert list(costs.get_ydata()) == rounds["expected_cost"].tolist()
    assert baseline.get_ydata()[0] == pytest.approx(np.mean(~IS_BAD))
    with pytest.raises(lg.LpgameError, match="result of retraining"):
        lg.plot_retraining(TABLE)
