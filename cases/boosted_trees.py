"""Boosted trees and the hardened card, both fitted on Lending Club's loans up to 2010 and attacked on those of 2011."""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

import lpgame as lg

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", help="the loans of 2007 to 2011")
arguments = parser.parse_args()

scenario = lg.Scenario.read(Path(__file__).parents[1] / "benchmarks" / "scenarios" / "loans.toml")
features = list(scenario.attributes)
loans = pd.read_csv(arguments.file, usecols=["issue_d", scenario.label, *features])
loans = loans[loans[scenario.label].isin([*scenario.bad, *scenario.good])]
loans["revol_util"] = loans["revol_util"].str.rstrip("%").astype(float)
loans = loans.astype({"purpose": "category", "home_ownership": "category"})
is_early = pd.to_datetime(loans["issue_d"], format="%b-%Y").dt.year <= 2010
early, later = loans[is_early], loans[~is_early]

trees = HistGradientBoostingClassifier(random_state=0).fit(early[features], early[scenario.label].isin(scenario.bad))
audit = lg.audit(early, scenario, test=later, score=lambda rows: trees.predict_proba(rows[features])[:, 1])

attack = audit.frozen
at_least = "" if attack.is_exact else "at least "
print(f"Fitted on {len(early):,} loans, and attacked on {len(later):,}.")
print(f"The trees' miss rate goes from {attack.initial_miss_rate:.1%} to {at_least}{attack.miss_rate:.1%}.")
print("\nCost for each applicant. Under attack, it is the mean at 0.5, 1 and 2 times the costs of faking.")
rules = {
    "Boosted trees": audit.individuals.current,
    "Hardened card": audit.individuals.hardened,
    "No classifier": audit.individuals.no_classifier,
}
for name, costs in rules.items():
    print(f"{name}: {costs.expected_cost_today:.0f} today, {costs.expected_cost:.0f} under attack")
