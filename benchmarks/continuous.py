"""Tables 3 and 7: our time against that of annealing over Monte Carlo to come within 1e-3 of our gain.

The annealer takes 200 steps at each temperature, as the paper describes. Its 250,000 samples put the standard
error at about 1e-3 or less. It is stopped at the first T that is truly good enough, which it could not know.
"""

import time
from functools import partial

import numpy as np

import lpgame as lg
from measure import header, row, timed
from paper_games import PRINTED, correlated_game, gaussian_game

PATIENCE = 120  # annealing is given up at this multiple of our time
SEEDS = 3
CLOSE_ENOUGH = 1e-3
SAMPLES = 250_000


def annealing_time(sampled, target, limit, seed):
    """The seconds until the best T truly gains `target`, or until `limit`. Finding the true gain is not timed."""
    spent, last_scored = 0.0, None
    start = time.perf_counter()
    for best in sampled.annealing_path(seed, lg.Schedule(steps=200)):
        spent += time.perf_counter() - start
        if spent > limit or (best is not last_scored and sampled.evaluate(best).gain >= target):
            return spent
        last_scored = best
        start = time.perf_counter()
    return np.inf


def solve_independent(rows, bad_share):
    return lg.solve(gaussian_game(rows, bad_share))


def compare(name, sampled, solve):
    seconds, ours = timed(solve, repeats=5)
    our_time, target = f"{1000 * seconds:.0f} ms", ours.gain - CLOSE_ENOUGH
    if sampled.evaluate(None).gain >= target:
        row(name, our_time, "nobody needs to move")
        return
    ratios = sorted(annealing_time(sampled, target, PATIENCE * seconds, seed) / seconds for seed in range(SEEDS))
    row(name, our_time, ", ".join(f"{each:.0f}" if each < PATIENCE else f">{PATIENCE}" for each in ratios))


header("Game", "lpgame", "Annealing's time over ours, for three seeds")
for name in ("table3_independent", "table3_correlated"):
    pair = PRINTED["pairs"][name]
    sampled = correlated_game(pair["attributes"], pair["rho_g"], pair["rho_b"], samples=SAMPLES)
    compare(name, sampled, sampled.solve if pair["rho_g"] else partial(solve_independent, pair["attributes"], 0.5))
for subset in (each["attributes"] for each in PRINTED["table7"]["rows"]):
    rows = [PRINTED["table7"]["attributes"][number - 1] for number in subset]
    sampled = correlated_game(rows, bad_share=0.3, samples=SAMPLES)
    compare(f"Table 7, {subset}", sampled, partial(solve_independent, rows, 0.3))
