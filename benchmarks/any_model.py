"""The attack on boosted trees against enumeration, on loans.toml. Give the path of the Lending Club file.

The attack runs on all bad loans. Enumeration runs on a random sample of those that are blocked: it tries a loan's
affordable combinations of levels cheapest first, in batches, and stops at the first that passes. It is timed on its
predictions alone, as if listing and sorting the combinations were free. Enumeration shows a level's nearest value in
the table. The attack tries others too, and so may pay less.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import lpgame as lg
from measure import header, peak_megabytes, row

FIRST_BATCH = 256  # doubles up to the largest, so that an easy loan is not charged for a large batch
LARGEST_BATCH = 65_536

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file")
parser.add_argument("--sample", type=int, default=100)
parser.add_argument("--threshold", type=float, default=1 / 6, help="by default that of the stakes")
arguments = parser.parse_args()
threadpool_limits(1)

scenario = lg.Scenario.read(Path(__file__).parent / "scenarios" / "loans.toml")
names = list(scenario.attributes)
loans = pd.read_csv(arguments.file, usecols=[scenario.label, *names])
loans = loans[loans[scenario.label].isin([*scenario.bad, *scenario.good])].reset_index(drop=True)
loans["revol_util"] = loans["revol_util"].str.rstrip("%").astype(float)
loans = loans.astype({"purpose": "category", "home_ownership": "category"})
is_bad = loans[scenario.label].isin(scenario.bad)
trees = HistGradientBoostingClassifier(random_state=0).fit(loans[names], is_bad)


def chance_of_bad(rows):
    return trees.predict_proba(rows[names])[:, 1]


def nearest_cells(name):
    """Each level's cell as it is shown from below and from above. On these edges, a lie costs what the game says."""
    cells = loans[name].groupby(levels[name])
    if loans[name].dtype == "category":
        commonest = cells.agg(lambda each: each.mode().iloc[0]).array
        return commonest, commonest
    return cells.min().array, cells.max().array


def combinations(loan, floor, ceiling):
    """The combinations that cost the loan from `floor` to below `ceiling`, cheapest first, as flat indices."""
    indices, costs = np.zeros(1, dtype=np.int64), np.zeros(1)
    for attribute in game.attributes:
        totals = costs[:, None] + attribute.move_costs[levels.at[loan, attribute.name]]
        parents, shown = np.nonzero(totals < ceiling)
        indices, costs = indices[parents] * attribute.size + shown, totals[parents, shown]
    order = costs.argsort(kind="stable")[(costs < floor).sum() :]
    return indices[order], costs[order]


def batches(loan):
    """The affordable combinations and their costs. Dear ones are many, so they are listed only when needed."""
    size = FIRST_BATCH
    for floor, ceiling in pairwise([0, *np.geomspace(100, scenario.profit, 6)]):
        indices, costs = combinations(loan, floor, ceiling)
        while len(costs):
            yield indices[:size], costs[:size]
            indices, costs, size = indices[size:], costs[size:], min(2 * size, LARGEST_BATCH)


def enumerated(loan):
    """The loan's least cost, and the seconds of its predictions."""
    seconds = 0.0
    for indices, costs in batches(loan):
        shown = np.unravel_index(indices, [each.size for each in game.attributes])
        rows = {}
        for name, level in zip(names, shown, strict=True):
            own, (from_below, from_above) = levels.at[loan, name], nearest[name]
            rows[name] = from_below.take(level)
            rows[name][level < own] = from_above.take(level[level < own])
            rows[name][level == own] = loans.at[loan, name]
        started = time.process_time()
        passes = chance_of_bad(pd.DataFrame(rows)) <= arguments.threshold
        seconds += time.process_time() - started
        if passes.any():
            return costs[passes.argmax()], seconds
    return np.inf, seconds


started = time.process_time()
attack = lg.frozen_attack(loans, scenario, chance_of_bad, threshold=arguments.threshold)
found = pd.Series(attack.costs, index=loans.index[is_bad])
blocked = found.index[chance_of_bad(loans[is_bad]) > arguments.threshold]
attack_seconds = (time.process_time() - started) / len(blocked)
megabytes = peak_megabytes()
print(f"{len(blocked):,} bad loans are blocked. Miss rate: {attack.miss_rate_bracket}.")
print(f"The attack took {attack_seconds * len(blocked):.1f} s of CPU time.", flush=True)

game = lg.build_game(loans, scenario)
levels = lg.bin_table(loans, scenario)[names].apply(lambda column: column.cat.codes)
nearest = {name: nearest_cells(name) for name in names}
sample = np.random.default_rng(0).choice(blocked, arguments.sample, replace=False)
least, seconds = np.array([enumerated(loan) for loan in sample]).T
found = found[sample].to_numpy()
shown = attack.rows["value"].astype(loans[names].dtypes.drop(loans.select_dtypes("number").columns))
assert (chance_of_bad(shown) <= arguments.threshold).all(), "the attack claims a way that the trees do not pass"

header("Sample", "Get through", "Found", "At no higher cost", "Enumeration", "Attack", "Ratio", "Peak")
row(
    len(sample),
    np.isfinite(least).sum(),
    (found < scenario.profit).sum(),
    (found <= least)[np.isfinite(least)].sum(),
    f"{1000 * seconds.mean():.1f} ms a row",
    f"{1000 * attack_seconds:.2f} ms a row",
    f"{seconds.mean() / attack_seconds:.0f}",
    f"{megabytes:.0f} MB",
)
