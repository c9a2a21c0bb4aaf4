"""Tables 3 and 7: our time against that of annealing over Monte Carlo to come within 1e-3 of our gain.

The annealer takes 200 steps at each temperature, as the paper describes. Its 250,000 samples put the standard
error at about 1e-3 or less. It is stopped at the first T that is truly good enough, which it could not know.
"""

import time

import numpy as np

import lpgame as lg
from measure import header, row, timed
from paper_games import PRINTED, correlated_game, gaussian_game

PATIENCE, SEEDS = 120, 3


def annealing_time(sampled, exact_gain, target, limit, seed):
    spent, judged, start = 0.0, None, time.perf_counter()
    for best in sampled.annealing_path(seed, lg.Schedule(steps=200)):
        spent += time.perf_counter() - start
        if spent > limit or (best is not judged and exact_gain(best) >= target):
            return spent
        judged, start = best, time.perf_counter()
    return np.inf


def compare(name, sampled, solve):
    seconds, ours = timed(solve, repeats=5)
    exact_gain = lambda parameters: sampled.evaluate(parameters).gain  # noqa: E731
    if exact_gain(None) >= ours.gain - 1e-3:
        row(name, f"{1000 * seconds:.0f} ms", "nobody needs to move")
        return
    ratios = sorted(
        annealing_time(sampled, exact_gain, ours.gain - 1e-3, PATIENCE * seconds, seed) / seconds
        for seed in range(SEEDS)
    )
    row(
        name,
        f"{1000 * seconds:.0f} ms",
        ", ".join(f"{each:.0f}" if each < PATIENCE else f">{PATIENCE}" for each in ratios),
    )


header("Game", "lpgame", "Annealing's time over ours, for three seeds")
for name in ("table3_independent", "table3_correlated"):
    rows, rho_g, rho_b = (PRINTED["pairs"][name][key] for key in ("attributes", "rho_g", "rho_b"))
    sampled = correlated_game(rows, rho_g, rho_b, samples=250_000)
    compare(name, sampled, sampled.solve if rho_g else lambda rows=rows: lg.solve(gaussian_game(rows, 0.5)))
for subset in (each["attributes"] for each in PRINTED["table7"]["rows"]):
    rows = [PRINTED["table7"]["attributes"][number - 1] for number in subset]
    sampled = correlated_game(rows, bad_share=0.3, samples=250_000)
    compare(f"Table 7, {subset}", sampled, lambda rows=rows: lg.solve(gaussian_game(rows, 0.3)))
