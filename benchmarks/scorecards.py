"""The hardened card against its rivals on held-out rows, and the time of a fit against scikit-learn's.

The folder `scenarios` has the scenarios.
Row i of each table is held out in fold i % 3. Every card is measured by the public attack on raw rows.
"""

import multiprocessing
import os
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import lpgame as lg
from measure import header, peak_megabytes, row, timed
from lpgame import datasets
from lpgame.scorecards.fit.settings import COST_FACTORS
from support import SHARED_DATA, fitted_cards, loans

SCENARIOS = Path(__file__).with_name("scenarios")
TABLES = {
    "bundled": datasets.LOANS,
    "loans": SHARED_DATA / "lending_club_2007_2011.csv.gz",
    "loans-few-lie": SHARED_DATA / "lending_club_2007_2011.csv.gz",
    "german": SHARED_DATA / "german_credit.csv",
    "spam": SHARED_DATA / "spambase.csv.gz",
    "spam-low-profit": SHARED_DATA / "spambase.csv.gz",
    "phishing": SHARED_DATA / "phishing_websites.csv.gz",
}
FOLDS = 3
RULES = ("logistic", "fixed_only", "drop_cheap", "hardened")


def case(name):
    return pd.read_csv(TABLES[name]), lg.Scenario.read(SCENARIOS / f"{name}.toml")


def held_out_costs(name):
    """By rule: today's cost and the attacked cost, as shares of that of having no classifier."""
    table, scenario = case(name)
    game = lg.build_game(table, scenario)
    scenario = scenario.changed(bad_share=game.bad_share)
    costs = {rule: [] for rule in RULES}
    for fold in range(FOLDS):
        is_held_out = np.arange(len(table)) % FOLDS == fold
        cards = fitted_cards(table[~is_held_out], scenario)
        for rule in RULES:
            card = getattr(cards, rule)
            attacks = [lg.frozen_attack(table[is_held_out], scenario, card, cost_factor=each) for each in COST_FACTORS]
            today = game.expected_cost(attacks[0].initial_miss_rate, attacks[0].false_alarm_rate)
            costs[rule].append([today, np.mean([attack.expected_cost for attack in attacks])])
    return {rule: np.mean(each, axis=0) / game.cost_without_classifier for rule, each in costs.items()}


def widened(table, scenario, columns):
    """Copies of the attributes, each shuffled within the classes so that it adds evidence of its own."""
    random, names = np.random.default_rng(0), list(scenario.attributes)
    cells, attributes = {scenario.label: table[scenario.label]}, {}
    for number in range(columns):
        name = names[number % len(names)]
        cells[f"{name}{number}"] = table.groupby(scenario.label)[name].transform(lambda x: random.permutation(x))
        attributes[f"{name}{number}"] = scenario.attributes[name]
    return pd.DataFrame(cells), scenario.changed(attributes=attributes)


def reshuffled(table, scenario, seed):
    """New rows, with each column shuffled within each outcome. The fit would merge plain copies."""
    random, shuffled = np.random.default_rng(seed), {}
    outcomes = table.groupby(scenario.label).indices.values()
    for name in scenario.attributes:
        order = np.arange(len(table))
        for positions in outcomes:
            order[positions] = random.permutation(positions)
        shuffled[name] = table[name].iloc[order].set_axis(table.index)
    return table.assign(**shuffled)


def fit_time(copies=1, columns=None):
    table, scenario = case("loans")
    if columns:
        table, scenario = widened(table, scenario, columns)
    table = pd.concat([table, *(reshuffled(table, scenario, seed) for seed in range(1, copies))])
    lg.fit_scorecard(*loans())  # loads the compiled code
    return timed(lg.fit_scorecard, table, scenario, repeats=3)[0], peak_megabytes()


def logistic_time():
    from sklearn.linear_model import LogisticRegressionCV

    table, scenario = case("loans")
    binned = lg.bin_table(table, scenario)
    is_bad = binned.pop(scenario.label)
    warnings.simplefilter("ignore", FutureWarning)
    with threadpool_limits(1):  # more threads make it several times slower
        return timed(LogisticRegressionCV().fit, pd.get_dummies(binned, dtype=float), is_bad, repeats=3)[0]


def compile_time():
    """The first fit and attack, less the second."""
    table, scenario = loans()
    first, second = (
        timed(lambda: lg.frozen_attack(table, scenario, lg.fit_scorecard(table, scenario)))[0] for _ in range(2)
    )
    return first - second


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    header("Scenario", *(f"`{rule}`" for rule in RULES))
    attacked = []
    for name in TABLES:
        costs = held_out_costs(name)
        attacked.append([costs[rule][1] for rule in RULES])
        row(name, *("{:.3f} → {:.3f}".format(*costs[rule]) for rule in RULES))
    row("Mean, attacked", *(f"{mean:.3f}" for mean in np.mean(attacked, axis=0)))

    header("Table", "Fit", "Peak memory", "Ratio")
    theirs, (ours, memory) = apart(logistic_time), apart(fit_time)
    row("loans", f"{ours:.2f} s", f"{memory:.0f} MB", f"{ours / theirs:.2f} of scikit-learn's {theirs:.2f} s")
    for name, arguments in {"10 times the rows": (10,), "100 columns for 12": (1, 100)}.items():
        seconds, memory = apart(fit_time, *arguments)
        row(name, f"{seconds:.2f} s", f"{memory:.0f} MB", f"{seconds / ours:.1f} times the first")
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["NUMBA_CACHE_DIR"] = empty_cache
        print(f"\nCompiling: {apart(compile_time):.0f} s")
