"""How often `select` chooses pure noise, on 200 seeded tables of each kind.

Each table has a strong column, a weak one and some noise. It is selected twice, on two folds: for two attributes, and
with no size.
"""

import joblib
import numpy as np
import pandas as pd

import lpgame as lg
from measure import header, row

TABLES = 200
FIXED, FREE, CHEAP, DEAR = {"fixed": True}, {}, {"per_level": 1}, {"per_level": 60}

# The rows, the weak column's shift in standard deviations, and the costs of the strong, weak and noise columns.
KINDS = {
    "Free noise, fixed columns": (4_000, 0.5, FIXED, FIXED, [FREE]),
    "Cheap noise, columns that can be faked": (4_000, 0.5, DEAR, CHEAP, [CHEAP]),
    "Fixed noise, a very weak free column": (4_000, 0.15, FIXED, FREE, [FIXED]),
    "Five noise columns, 500 rows": (500, 0.5, FIXED, FIXED, [FREE, FIXED, FIXED, FIXED, FIXED]),
}


def chooses_noise(kind, bad_share, seed):
    rows, weak_shift, strong_cost, weak_cost, noise_costs = KINDS[kind]
    costs = {f"noise{index}": cost for index, cost in enumerate(noise_costs)}
    costs |= {"strong": strong_cost, "weak": weak_cost}
    random = np.random.default_rng(seed)
    bad = random.random(rows) < 0.5
    shifts = {"strong": 1, "weak": weak_shift}
    table = pd.DataFrame({name: random.normal(size=rows) - shifts.get(name, 0) * bad for name in costs} | {"y": bad})
    scenario = lg.Scenario(label="y", bad=True, profit=100, bad_share=bad_share, bins=5, attributes=costs)
    choices = [lg.select(table, scenario, size=size, folds=2)["attributes"][0] for size in (2, None)]
    return [any(name.startswith("noise") for name in chosen) for chosen in choices]


if __name__ == "__main__":
    header("Tables", "Bad share", "Noise among two", "Noise with no size")
    for kind in KINDS:
        for bad_share in (0.5, 0.7):
            runs = joblib.Parallel(-1)(joblib.delayed(chooses_noise)(kind, bad_share, seed) for seed in range(TABLES))
            row(kind, bad_share, *(f"{count} of {TABLES}" for count in np.sum(runs, axis=0)))
