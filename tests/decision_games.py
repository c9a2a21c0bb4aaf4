"""A game and a table that the tests of several decisions share."""

import numpy as np
import pandas as pd

import lpgame as lg

GAME = lg.Game(
    [
        lg.Attribute("strong but free", [90, 10], [10, 90]),
        lg.Attribute("dear", [70, 20, 10], [20, 30, 50], cost=lg.per_level(90)),
        lg.Attribute("fixed", [65, 35], [35, 65], cost=lg.fixed()),
        lg.Attribute("weak", [55, 45], [45, 55], cost=lg.flat(20)),
    ],
    profit=100,
)


def copied_columns():
    """Four copies of one column look like strong evidence to the model; the bureau score is better."""
    random = np.random.default_rng(0)
    bad = random.random(4_000) < 0.5
    late = random.random(4_000) < np.where(bad, 0.7, 0.3)
    table = pd.DataFrame({f"late{copy}": late for copy in range(4)} | {"bureau": random.normal(-1.3 * bad), "y": bad})
    return table, {name: {"fixed": True} for name in table.columns[:-1]}
