"""The paper's general route: anneal on a Monte Carlo gain, retraining a tree or nearest neighbours at every T."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import lpgame as lg
from paper_games import PRINTED, correlated_game, show, summary

pair = PRINTED["pairs"]["table3_correlated"]
bayes = correlated_game(pair["attributes"], pair["rho_g"], pair["rho_b"])
random = np.random.default_rng(0)
good, bad = (each.rvs(6000, random) for each in (bayes.good, bayes.bad))

results = {"Bayes rule": (bayes.evaluate(), bayes.solve())}
for name, classifier in (
    ("Tree", DecisionTreeClassifier(max_depth=5)),
    ("Nearest neighbours", KNeighborsClassifier(15)),
):
    game = lg.SampledGame(good, bad, classifier, penalties=bayes.penalties, moves=bayes.moves)
    results[name] = game.evaluate(), game.anneal(seed=0, schedule=lg.Schedule(steps=8))
show(
    "Table 3's correlated pair",
    {
        name: {
            "initial": {"e": initial.error},
            "equilibrium": summary(best) | {"W's standard error": best.standard_error},
        }
        for name, (initial, best) in results.items()
    },
)
