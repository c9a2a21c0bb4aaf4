"""Equal-frequency edges in which a heavy value, such as the 0 of a sparse column, keeps a bin of its own."""

import math
from itertools import pairwise

import numpy as np

from lpgame.model.quantities import Floats

_SMALLEST_BIN = 0.1  # of an even share


def equal_frequency_edges(values: Floats, below: Floats, bins: int) -> list[float]:
    """The edges between bins, for ascending distinct `values` with the weight below each, and then in all.

    A bin includes its lower edge.

    >>> equal_frequency_edges(np.array([0.0, 0.52, 0.87]), np.array([0.0, 95, 98, 100]), bins=2)
    [0.5]
    """
    starts = range(1, len(values)) if len(values) <= bins else _starts(below, bins) if bins > 1 else []
    return [_roundest(float(values[start - 1]), float(values[start])) for start in starts]


def _starts(below: Floats, bins: int) -> list[int]:
    even, count = below[-1] / bins, len(below) - 1
    # A value that fills a bin must lie across one of these marks.
    suspects = np.unique(below.searchsorted((np.arange(bins) + 0.5) * even, side="right") - 1)
    heavy = suspects[below[suspects + 1] - below[suspects] >= even].tolist()
    bounds = sorted({0, count, *heavy, *(at + 1 for at in heavy)})
    runs = [(low, high) for low, high in pairwise(bounds) if low not in heavy]
    masses = np.array([below[high] - below[low] for low, high in runs])
    shares = np.ones(len(runs), dtype=int)
    for _ in range(bins - len(heavy) - len(runs)):
        roomiest = (masses / (shares + 1)).argmax()
        if masses[roomiest] / (shares[roomiest] + 1) >= _SMALLEST_BIN * even:
            shares[roomiest] += 1
    starts = set(bounds)
    for (low, _), mass, share in zip(runs, masses, shares, strict=True):
        aims = below[low] + mass * np.arange(1, share) / share
        after = below.searchsorted(aims)
        starts.update((after - (aims - below[after - 1] < below[after] - aims)).tolist())
    return sorted(starts - {0, count})


def _roundest(below: float, value: float) -> float:
    """The number with the fewest digits that is above `below` and at most `value`."""
    if math.isinf(value):
        return math.nextafter(below, value)
    if below < 0 <= value:
        return 0.0
    for digits in range(15):
        unit = 10.0 ** (math.floor(math.log10(abs(value))) - digits)
        if unit and below < (edge := float(f"{math.floor(value / unit + 1e-9) * unit:.{digits + 1}e}")) <= value:
            return edge
    return value
