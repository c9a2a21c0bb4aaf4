"""Is the priced bound ever below a gain that is reached? Ten thousand small games, of every kind of cost and option.

Each game gets the certificate of a short fit. Every fiftieth pair also gets the whole bound, with tied orders and
branching. The bounds are taken as they are computed, before a result raises them to its gain.
"""

import sys
import time

import numpy as np

from measure import header, row
from lpgame.game.bounds.priced.bound import priced_bound
from lpgame.game.search.starts import Starts
from lpgame.runtime.deadline import Deadline
from priced_trials import briefly_fitted_bound, known_strategy

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
CLOSE = 0.01  # of the profit

slacks = {"Short fit, proven optimum": {}, "Short fit, local optimum": {}, "Whole bound": {}}
for seed in range(GAMES):
    known = known_strategy(seed)
    kind = "Short fit, proven optimum" if known.is_optimum else "Short fit, local optimum"
    slacks[kind][seed] = briefly_fitted_bound(known, seed) - known.gain
    if seed % 100 < 2:
        bound = priced_bound(Starts(known.game), 4, Deadline(), reached=known.gain)
        slacks["Whole bound"][seed] = bound - known.gain

header("Trial", "Games", "Below the gain", f"Within {CLOSE}", "Least slack")
failures = []
for kind, by_seed in slacks.items():
    below = [seed for seed, slack in by_seed.items() if not slack >= 0]
    values = np.array(list(by_seed.values()))
    row(kind, len(values), len(below), int((values < CLOSE).sum()), f"{values.min():.1e}")
    failures += below
print(f"\n{time.process_time():.0f} s of CPU time")
if failures:
    sys.exit(f"The bound is below the gain for the seeds {failures}")
