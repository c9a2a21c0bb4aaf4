"""The compiled best response's relaxation against the same LP in HiGHS, on ten thousand random games."""

import numpy as np

from measure import header, row
from response_cases import KINDS, relaxations

GAMES = 10_000
TOLERANCE = 1e-8  # of the profit

header("Cost", "Games", "Programs", "Infeasible", "Greatest difference", "Mismatches")
all_mismatches = 0
for first_seed, kind in enumerate(KINDS):
    seeds = range(first_seed, GAMES, len(KINDS))
    compiled, highs = np.concatenate([relaxations(seed) for seed in seeds]).T
    feasible = np.isfinite(highs)
    difference = np.abs(compiled[feasible] - highs[feasible]).max()
    mismatches = (~np.isclose(compiled, highs, rtol=0, atol=TOLERANCE)).sum()
    row(kind, len(seeds), len(highs), (~feasible).sum(), f"{difference:.0e}", mismatches)
    all_mismatches += mismatches
assert all_mismatches == 0
