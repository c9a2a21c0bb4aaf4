"""Timing and printing for the benchmarks. Importing it also puts the tests' and cases' games on the path."""

import resource
import sys
import time
from pathlib import Path

import numpy as np

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "cases")]


def timed(function, *arguments, repeats=1, **settings):
    """The median time in seconds, and the last answer."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = function(*arguments, **settings)
        times.append(time.perf_counter() - start)
    return float(np.median(times)), answer


def cpu_timed(function, *arguments, **settings):
    """The CPU time in seconds, and the answer."""
    start = time.process_time()
    answer = function(*arguments, **settings)
    return time.process_time() - start, answer


def geometric_mean(numbers):
    return float(np.exp(np.mean(np.log(list(numbers)))))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def header(*names):
    print("\n| " + " | ".join(names) + " |\n" + "|---" * len(names) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
