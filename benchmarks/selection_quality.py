"""Our choice of four attributes against the usual ones, each scored on unseen rows after the adversary adapts.

Every method chooses on the training part of each of five folds, and never sees the rows that score it.
"""

import joblib
import numpy as np
import pandas as pd
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import StratifiedKFold

import lpgame as lg
from lpgame import datasets, lending
from lpgame.scorecards.coordinated import on_rows
from lpgame.validation.study import prepare
from measure import header, row
from support import ROOT, SHARED_DATA

SIZE = 4


def by_information(fold):
    return sorted(fold.levels, key=lambda name: -mutual_info_score(fold.levels[name], fold.is_bad))[:SIZE]


def by_initial_cost(fold):
    game = fold.fit.game
    chosen = []
    for _ in range(SIZE):
        costs = {
            name: on_rows(lg.evaluate(game.subset([*chosen, name])), fold, 0).expected_cost
            for name in game.names
            if name not in chosen
        }
        chosen.append(min(costs, key=costs.get))
    return chosen


def one_fold(training, test, scenario):
    study = prepare(training, scenario, seed=0, test=test)
    game = study.fit.game
    choices = [
        lg.select(training, scenario, size=SIZE, folds=3)["attributes"][0],
        by_information(study.training),
        by_initial_cost(study.training),
    ]
    states = [(lg.evaluate(subset), lg.solve(subset)) for subset in map(game.subset, choices)]
    return [
        [on_rows(state, study.test, 0).expected_cost / game.cost_without_classifier for state in pair]
        for pair in states
    ]


if __name__ == "__main__":
    early = lending.issued_until(lending.read_loans(SHARED_DATA / "lending_club_2007_2011.csv.gz"))
    tables = {
        "Bundled loans": (datasets.load_loans(), lg.Scenario.read(datasets.LOANS_SCENARIO)),
        "Loans to 2010, $2,000 a level": (early, lending.scenario(early, penalty=2000)),
    }
    for case, file in {
        "german_credit": "german_credit.csv",
        "phishing": "phishing_websites.csv.gz",
        "spambase": "spambase.csv.gz",
    }.items():
        tables[case] = pd.read_csv(SHARED_DATA / file), lg.Scenario.read(ROOT / "cases" / f"{case}.toml")

    header("Table", "lpgame", "Mutual information", "Forward, on the initial cost")
    for name, (table, scenario) in tables.items():
        splits = StratifiedKFold(5, shuffle=True, random_state=0).split(table, table[scenario.label])
        costs = np.array(
            joblib.Parallel(-1)(
                joblib.delayed(one_fold)(table.iloc[fit], table.iloc[held], scenario) for fit, held in splits
            )
        )
        pairs = zip(costs.mean(axis=0), costs.std(axis=0, ddof=1), strict=True)
        row(name, *(f"{mean[0]:.2f} → {mean[1]:.2f} ± {sd[1]:.2f}" for mean, sd in pairs))
