"""How long the card's MILP takes to prove a card best, and what the proof gains over the fit.

Each scenario is cut down to the four columns that `drop_cheap` weighs most. The last cases are made up: one attribute
of 400 levels with a matrix of costs, on which both classes game.
"""

import numpy as np
import pandas as pd

import lpgame as lg
from measure import header, row, timed
from scorecards import case
from support import fitted_cards, loans

COLUMNS = 4
LEVELS = 400


def strongest(table, scenario):
    card = fitted_cards(table, scenario).drop_cheap
    names = list(card.points)[:COLUMNS]
    return scenario.changed(attributes={name: scenario.attributes[name] for name in names}, checks=[])


def one_attribute(reach, seed):
    """Levels are points in five dimensions. A move costs the most that it shifts a percentile, over the `reach`."""
    random = np.random.default_rng(seed)
    places = random.random((LEVELS, 5))
    chances = 1 / (1 + np.exp(-4 * (places - 0.5) @ random.uniform(0.3, 1.2, 5)))
    levels = np.append(np.arange(LEVELS), random.choice(LEVELS, 10_000, p=random.dirichlet(np.full(LEVELS, 3))))
    table = pd.DataFrame({"x": levels, "y": random.random(len(levels)) > chances[levels]})
    costs = np.abs(places[:, None] - places).max(axis=2) / reach
    attributes = {"x": {"order": list(range(LEVELS)), "matrix": costs.tolist()}}
    return table, lg.Scenario(
        label="y", bad=True, profit=1, good_profit=1, good_strategic_share=1, attributes=attributes
    )


def measure(name, table, scenario, factors=(0.5, 1, 2)):
    seconds, solution = timed(lambda: lg.formulate_card(table, scenario, factors).solve(time_limit=60))
    card = lg.fit_scorecard(table, scenario, cost_factors=factors)
    attacks = [lg.frozen_attack(table, scenario, card, cost_factor=each) for each in factors]
    costs = np.array([np.mean([each.expected_cost for each in attacks]), solution.expected_cost])
    shares = costs / attacks[0].cost_without_classifier
    row(name, *(f"{share:.4f}" for share in shares), solution.status, f"{seconds:.2f} s")


if __name__ == "__main__":
    lg.formulate_card(*loans(200)).solve(time_limit=1)  # loads the compiled code
    header("Problem", "Fit", "MILP", "Status", "Time")
    for name in ("phishing", "bundled", "spam", "spam-low-profit"):
        table, scenario = case(name)
        measure(name, table, strongest(table, scenario))
    for seed, reach in enumerate((0.2, 0.3, 0.4)):
        measure(f"{LEVELS} levels, reach {reach}", *one_attribute(reach, seed), factors=[1])
    measure(f"{LEVELS} levels, reach 0.15, three factors", *one_attribute(0.15, seed=3))
