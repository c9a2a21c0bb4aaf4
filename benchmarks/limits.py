"""Made-up games at the documented limits: the time, the memory and the gap of each.

Each runs in a process of its own, after one that fills the cache of compiled code. Give words to run only the cases
whose names hold one of them.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import lpgame as lg
from measure import header, peak_megabytes, row, timed

PROFIT = 1000


def ladder(levels, seed=0):
    """Two noisy bell curves. Crossing all levels costs five profits."""
    random, x = np.random.default_rng(seed), np.linspace(-3, 3, levels)
    good, bad = (np.exp(-((x - mean) ** 2) / 2) * random.uniform(0.7, 1.3, levels) for mean in (0.5, -0.5))
    return lg.Attribute(f"x{seed}", good, bad, cost=lg.per_level(5 * PROFIT / levels))


def one_attribute(levels, kind):
    places = np.linspace(0, 1, levels)
    attribute = ladder(levels)
    if kind == "flat":
        attribute = attribute.with_cost(lg.flat(0.4 * PROFIT))
    elif kind == "squared distance":
        attribute = attribute.with_cost(lg.cost_matrix(20 * PROFIT * (places[:, None] - places) ** 2))
    elif kind == "random matrix":
        prices = np.random.default_rng(0).uniform(0.1, 2, (levels, levels)) * (1 - np.eye(levels))
        attribute = attribute.with_cost(lg.cost_matrix(PROFIT * prices))
    return lg.Game([attribute], PROFIT, pay="on_pass" if kind == "ladder, on_pass" else "always")


def several_ladders(count, levels):
    """With a margin, so that the worst case must be searched for."""
    return lg.Game([ladder(levels, seed) for seed in range(count)], PROFIT, margin=0.001)


KINDS = ("ladder", "ladder, on_pass", "flat", "random matrix", "squared distance")
# By name: what builds the game, its arguments, the call, and its settings.
CASES = {
    f"{levels} levels, {kind}": (one_attribute, (levels, kind), lg.solve, {})
    for kind in KINDS
    for levels in (200, 2000)
}
for levels in (50, 200, 2000):
    CASES[f"{levels} levels, ladder, ties"] = (one_attribute, (levels, "ladder"), lg.solve, {"ties": True})
for count, levels in ((1000, 10), (2, 2000)):
    for call in (lg.solve, lg.worst_case):
        name = f"{count} attributes of {levels} levels, {call.__name__}, time_limit=2"
        CASES[name] = (several_ladders, (count, levels), call, {"time_limit": 2})


def measured(name):
    build, arguments, call, settings = CASES[name]
    game = build(*arguments)
    start = time.process_time()
    seconds, result = timed(call, game, **settings)
    cells = [f"{seconds:.2f}", f"{time.process_time() - start:.2f}", f"{peak_megabytes():.0f}"]
    return [*cells, result.status, f"{result.gap:.1e}"] if isinstance(result, lg.Result) else [*cells, "", ""]


def fill_cache():
    lg.solve(lg.Game([ladder(101), ladder(5, seed=1), ladder(5, seed=2)], PROFIT))


def main(words):
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        pool.submit(fill_cache).result()
        header("Case", "Seconds", "CPU seconds", "Peak MB", "Status", "Gap")
        for name in CASES:
            if not words or any(word in name for word in words):
                row(name, *pool.submit(measured, name).result())


if __name__ == "__main__":
    main(sys.argv[1:])
