"""Whether the audit's intervals hold the truth, and how often it advises a change that saves nothing.

Each of the 16 kinds of table is drawn 15 times. The first argument, if any, is the first seed.
"""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

from measure import header, row

from known_truth import USELESS, World, claims  # isort: skip

FEATURES = ("signal", "weights", "checks", "own_rule")
DRAWS = 15


def measured(seed, kind):
    found = claims(World.drawn(seed, **kind))

    def errors(leads):
        """By how many margins each saving is overstated."""
        return [(lead.mean - truth) / lead.margin for lead, truth in leads]

    return kind | {
        "errors": errors(found.leads),
        "advised_errors": errors(found.advised_leads),
        "is_change": found.advice.is_change,
        "is_harmful": any(truth <= 0 for _, truth in found.advised_leads),
        "buys_useless": USELESS in found.advice.checks,
    }


def held(errors):
    errors = np.concatenate([[], *errors])
    return f"{np.mean(np.abs(errors) <= 1):.1%} of {len(errors)}" if len(errors) else "-"


def count(flags):
    return f"{flags.sum()} of {len(flags)}" if len(flags) else "-"


if __name__ == "__main__":
    kinds = [dict(zip(FEATURES, each, strict=True)) for each in itertools.product([False, True], repeat=4)] * DRAWS
    seeds = itertools.count(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
    with ProcessPoolExecutor() as pool:
        tables = pd.DataFrame(pool.map(measured, itertools.islice(seeds, len(kinds)), kinds))

    noise = tables[~tables["signal"]]
    parts = {"All": tables, "Noise": noise, "Noise, and no own rule": noise[~noise["own_rule"]]}
    parts |= {f"With {name.replace('_', ' ')}": tables[tables[name]] for name in FEATURES}
    header("Tables", "Intervals that hold", "Of the advice", "Change advised", "That saves nothing", "Useless check")
    for name, part in parts.items():
        useless = count(part["buys_useless"][part["checks"]])
        figures = held(part["errors"]), held(part["advised_errors"]), count(part["is_change"]), part["is_harmful"].sum()
        row(name, *figures, useless)
