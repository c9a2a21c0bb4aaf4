"""Our choice of four attributes against the usual ones, each scored on unseen rows after the adversary adapts.

Every method chooses on the training part of each of five folds, and never sees the rows that score it.
"""

import argparse

import joblib
import numpy as np
import pandas as pd
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import StratifiedKFold

import lpgame as lg
from measure import header, row
from lpgame import datasets, lending
from lpgame.evidence.split import Split
from lpgame.game.on_rows import on_rows
from lpgame.game.selection.selection import SUBSET_EFFORT
from support import ROOT, SHARED_DATA

SIZE = 4
TITLES = {
    "lpgame": "lpgame",
    "information": "Mutual information",
    "dear": "Mutual information, among the dear",
    "forward": "Forward, on the initial cost",
}


def most_informative_first(rows):
    return sorted(rows.bins, key=lambda name: -mutual_info_score(rows.levels(rows.bins[name]), rows.is_bad))


def price_of_faking(attribute):
    """The mean cost of showing the level that looks best, for the bad rows that have another."""
    best = np.argmax(attribute.good / np.maximum(attribute.good + attribute.bad, np.finfo(float).tiny))
    movers = [level for level in np.flatnonzero(attribute.bad) if level != best]
    if not movers:
        return 0.0
    return np.average(attribute.move_costs[movers, best], weights=attribute.bad[movers])


def by_information_among_dear(rows):
    """Try each price as the one from which a column is dear, and keep the choice that costs least once gamed."""
    game = rows.game
    prices = {name: price_of_faking(game.attribute(name)) for name in most_informative_first(rows)}
    choices = []
    for least_price in sorted(set(prices.values())):
        dear = [name for name, price in prices.items() if price >= least_price]
        if len(dear) >= SIZE and dear[:SIZE] not in choices:
            choices.append(dear[:SIZE])

    def gamed_cost(names):
        return on_rows(lg.solve(game.subset(names), effort=SUBSET_EFFORT), rows, rows, 0).expected_cost

    return min(choices, key=gamed_cost)


def by_initial_cost(rows):
    game = rows.game
    chosen = []
    for _ in range(SIZE):
        costs = {
            name: on_rows(lg.evaluate(game.subset([*chosen, name])), rows, rows, 0).expected_cost
            for name in game.names
            if name not in chosen
        }
        chosen.append(min(costs, key=costs.get))
    return chosen


def one_fold(training, test, scenario, methods):
    (fold,) = Split.read(training, scenario, test=test).measuring
    game = fold.training.game
    choosers = {
        "lpgame": lambda: lg.select(training, scenario, size=SIZE, folds=3)["attributes"][0],
        "information": lambda: most_informative_first(fold.training)[:SIZE],
        "dear": lambda: by_information_among_dear(fold.training),
        "forward": lambda: by_initial_cost(fold.training),
    }
    choices = [choosers[method]() for method in methods]
    states = [(lg.evaluate(subset), lg.solve(subset)) for subset in map(game.subset, choices)]
    return [
        [on_rows(state, fold.training, fold.held_out, 0).expected_cost / game.cost_without_classifier for state in pair]
        for pair in states
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=TITLES, default=list(TITLES), help="compute only these")
    methods = parser.parse_args().methods

    bundled = lg.Scenario.read(ROOT / "benchmarks" / "scenarios" / "bundled.toml")
    early = lending.issued_until(lending.read_loans(SHARED_DATA / "lending_club_2007_2011.csv.gz"))
    tables = {
        "Bundled loans": (datasets.load_loans(), bundled.changed(profit=12000)),
        "Loans to 2010, $2,000 a level": (early, lending.scenario(early, penalty=2000)),
    }
    for case, file in {
        "german_credit": "german_credit.csv",
        "phishing": "phishing_websites.csv.gz",
        "spambase": "spambase.csv.gz",
    }.items():
        tables[case] = pd.read_csv(SHARED_DATA / file), lg.Scenario.read(ROOT / "cases" / f"{case}.toml")

    header("Table", *(TITLES[method] for method in methods))
    means = []
    for name, (table, scenario) in tables.items():
        splits = StratifiedKFold(5, shuffle=True, random_state=0).split(table, table[scenario.label])
        costs = np.array(
            joblib.Parallel(-1)(
                joblib.delayed(one_fold)(table.iloc[fit], table.iloc[held], scenario, methods) for fit, held in splits
            )
        )
        pairs = zip(costs.mean(axis=0), costs.std(axis=0, ddof=1), strict=True)
        row(name, *(f"{mean[0]:.2f} → {mean[1]:.2f} ± {sd[1]:.2f}" for mean, sd in pairs))
        means.append(costs.mean(axis=0))
    row("Mean", *(f"{today:.2f} → {adapted:.2f}" for today, adapted in np.mean(means, axis=0)))
