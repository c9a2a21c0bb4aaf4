"""The hardened card with one check, on held-out rows and with the check's price.

Row i of each table is held out in fold i % 3. Costs are shares of that of having no classifier.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import lpgame as lg
from measure import header, row
from support import SHARED_DATA

SCENARIOS = Path(__file__).with_name("scenarios") / "checks"
FOLDS = 3
LOANS_SAMPLED = 20_000
TABLES = {"loans": "lending_club_2007_2011.csv.gz", "spam": "spambase.csv.gz", "phishing": "phishing_websites.csv.gz"}


def held_out(table, scenario):
    """The cost with the price where the check is run, the same if everyone were checked, and the share checked."""
    game, (check,), figures = lg.build_game(table, scenario), scenario.checks, []
    scenario = scenario.changed(bad_share=game.bad_share)
    for fold in range(FOLDS):
        card = lg.fit_scorecard(table[np.arange(len(table)) % FOLDS != fold], scenario, checks=[check.name])
        for factor in (0.5, 1, 2):
            attack = lg.frozen_attack(table[fold::FOLDS], scenario, card, cost_factor=factor)
            costs = (attack.expected_cost + np.array([attack.check_cost, check.price])) / game.cost_without_classifier
            figures.append([*costs, attack.checked_share])
    return np.mean(figures, axis=0)


if __name__ == "__main__":
    header("Scenario", "`catch`", "Cost", "If all were checked", "Share checked")
    for name, file in TABLES.items():
        table, scenario = pd.read_csv(SHARED_DATA / file), lg.Scenario.read(SCENARIOS / f"{name}.toml")
        if name == "loans":
            table = table.sample(LOANS_SAMPLED, random_state=0)
        for catch in (1.0, 0.8):
            checks = [each.model_dump() | {"catch": catch} for each in scenario.checks]
            figures = held_out(table, scenario.changed(checks=checks))
            row(name, f"{catch:g}", *(f"{each:.3f}" for each in figures))
