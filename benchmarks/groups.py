"""Columns that go together, on Lending Club's loans: the time to prove a group, and the worth of knowing a ratio.

The groups are on the loans up to 2010, or with --all on all of them.
"""

import sys

import numpy as np

import lpgame as lg
from measure import header, row, timed
from lpgame import lending
from lpgame.scorecards.fit.settings import COST_FACTORS
from scorecards import FOLDS, case
from support import real_table

GROUPS = (["fico", "revolving_utilisation"], ["fico", "revolving_utilisation", "revolving_balance"])

loans = lending.read_loans(real_table("lending_club_2007_2011.csv.gz"))
loans = loans if "--all" in sys.argv else lending.issued_until(loans)
paper = lending.scenario(loans)
header("Levels", "Times the paper's penalty", "Gain", "Gap", "Time")
for columns in GROUPS:
    scenario = paper.changed(attributes={name: paper.attributes[name] for name in columns}, together=[columns])
    game = lg.build_game(loans, scenario)
    for factor in (1, 3, 10):
        seconds, result = timed(lg.solve, game.scaled(factor))
        row(
            game.attributes[0].size,
            factor,
            f"{result.gain / game.money_scale:.4f}",
            f"{result.gap:.1e}",
            f"{seconds:.1f} s",
        )

table, plain = case("loans")
plain = plain.changed(bad_share=lg.build_game(table, plain).bad_share)
attributes = plain.attributes | {"annual_inc": {"per_unit": 0.01}}
truth = plain.changed(attributes=attributes | {"dti": {"follows": {"annual_inc": -1}}})
beliefs = {
    "It follows the income": truth,
    "It is faked alone, at 300 a level": plain.changed(attributes=attributes),
    "It cannot be faked": plain.changed(attributes=attributes | {"dti": {"fixed": True}}),
}
header("The fit's belief about dti", "Held-out cost", "Time of a fit")
for belief, scenario in beliefs.items():
    costs = []
    for fold in range(FOLDS):
        is_held_out = np.arange(len(table)) % FOLDS == fold
        seconds, card = timed(lg.fit_scorecard, table[~is_held_out], scenario)
        attacks = [lg.frozen_attack(table[is_held_out], truth, card, cost_factor=factor) for factor in COST_FACTORS]
        costs += [attack.expected_cost / attack.cost_without_classifier for attack in attacks]
    row(belief, f"{np.mean(costs):.3f}", f"{seconds:.1f} s")
