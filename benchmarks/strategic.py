"""The hardened card in Levanon and Rosenfeld's game, against the best-known rule for it.

A row of either class pays the squared distance that it moves, and gains 2 by passing. The baseline is a logistic
regression whose plane is moved back by a row's reach: once gamed, it decides as it did ungamed. Our card is attacked
by `exact_attacker`, which shares no code with lpgame. The first split is the authors' own, and the others are drawn.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import lpgame as lg
from measure import header, row, timed
from exact_attacker import GAIN, gets_through, strategic_scenario
from support import SHARED_DATA

DRAWN_SPLITS = 10


def accuracies(training, test):
    """Of the baseline, of our card against the exact attacker, and as we report it. Then the seconds of the fit."""
    baseline = LogisticRegression(C=10, max_iter=1000).fit(training.filter(like="x"), training["y"])
    scenario = strategic_scenario(training)
    seconds, card = timed(lambda: lg.fit_scorecard(training, scenario, cost_factors=[1]))
    attacked = np.mean(gets_through(card, test, GAIN) == (test["y"] == "good"))
    reported = 1 - lg.frozen_attack(test, scenario, card).error
    return baseline.score(test.filter(like="x"), test["y"]), attacked, reported, seconds


if __name__ == "__main__":
    header("Table", "Split", "Baseline", "Our card", "We report", "Furthest behind", "Fit")
    for name in ("credit", "fraud", "distress"):
        table = pd.read_csv(SHARED_DATA / "strategic" / f"{name}.csv.gz")
        is_test = (table["part"] == "test").to_numpy()
        drawn = [np.random.default_rng(100 + seed).permutation(is_test) for seed in range(DRAWN_SPLITS)]
        for title, splits in {"Theirs": [is_test], f"Mean of {DRAWN_SPLITS} others": drawn}.items():
            results = np.array([accuracies(table[~each], table[each]) for each in splits])
            np.testing.assert_allclose(results[:, 2], results[:, 1], atol=1e-12)
            *means, seconds = results.mean(axis=0)
            behind = max(0.0, *(results[:, 0] - results[:, 1]))
            row(name, title, *(f"{each:.3f}" for each in means), f"{behind:.3f}", f"{seconds:.1f} s")
