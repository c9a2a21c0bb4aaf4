"""How small the hardened card is, whether noise gets onto it, and whether its odds are true."""

import numpy as np
import pandas as pd

import lpgame as lg
from measure import header, row
from scorecards import TABLES, case

SEEDS = 5


def has_noise(table, scenario, seed):
    """Whether any of ten columns of pure noise, which cannot be faked, gets onto the card."""
    random, rows = np.random.default_rng(seed), len(table)
    noise = {
        f"noise{at}": random.normal(size=rows) if at % 2 else random.choice(list("abcde"), rows) for at in range(10)
    }
    attributes = scenario.attributes | {name: {"fixed": True} for name in noise}
    return bool(noise.keys() & lg.fit_scorecard(table.assign(**noise), scenario.changed(attributes=attributes)).points)


if __name__ == "__main__":
    header("Scenario", "Levels", "Least span of an attribute", f"Cards with noise, of {SEEDS}")
    for name in TABLES:
        table, scenario = case(name)
        points = [list(each.values()) for each in lg.fit_scorecard(table, scenario).points.values()]
        noisy = sum(has_noise(table, scenario, seed) for seed in range(SEEDS))
        row(name, sum(map(len, points)), f"{min(map(np.ptp, points)):.0f}", noisy)

    header("Scenario", "Stated odds", f"Bands, in {SEEDS} splits", "Outside their 95% interval", "Greatest gap")
    for name in ("loans", "loans-few-lie"):
        validations = [lg.compare_rules(*case(name), seed=seed).validation for seed in range(SEEDS)]
        bands = pd.concat([each.bands for each in validations])
        gap = (bands["observed_bad_rate"] - bands["stated_bad_rate"]).abs().max()
        row(name, validations[0].odds.kind, len(bands), (~bands["agrees"]).sum(), f"{gap:.3f}")
