"""Equal-frequency edges in which a heavy value, such as the 0 of a sparse column, keeps a bin of its own.

A value is heavy if it has at least an even share of the weight, 1 / bins. Plain quantiles would put several edges
on it, and lose the bins between them. Here the heavy values split the others into runs. The remaining bins go one by
one to the run whose bins would then be largest, and each run is cut at its own quantiles.
"""

import math
from itertools import pairwise

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.tables.bins import Closed

_SMALLEST_BIN = 0.1  # of an even share: a run is not cut into smaller bins, whose counts would be mostly noise
_MOST_DIGITS = 15  # the decimal digits that a float always keeps
_DIVISION_ROUNDING = 1e-9  # 0.3 / 0.1 is just under 3, and must not be rounded down to 2


def equal_frequency_edges(values: Floats, below: Floats, bins: int, closed: Closed = "left") -> list[float]:
    """The edges between bins. `closed` says which of its edges a bin includes.

    `values` are distinct and ascending. `below` has the weight below each of them, and last the weight of all.

    >>> equal_frequency_edges(np.array([0.0, 0.52, 0.87]), np.array([0.0, 95, 98, 100]), bins=2)
    [0.5]
    """
    if bins == 1:
        return []
    starts = range(1, len(values)) if len(values) <= bins else _bin_starts(below, bins)
    return [edge_before(values, start, closed) for start in starts]


def edge_before(values: Floats, start: int, closed: Closed) -> float:
    """The roundest edge that parts one of some ascending values from those below it."""
    previous, value = float(values[start - 1]), float(values[start])
    return _roundest(previous, value) if closed == "left" else 0.0 - _roundest(-value, -previous)  # the mirror image


def _bin_starts(below: Floats, bins: int) -> list[int]:
    """The position of the first value of each bin but the first."""
    even_share = below[-1] / bins
    count = len(below) - 1
    # A heavy value must lie across one of these marks, which are an even share apart.
    marks = (np.arange(bins) + 0.5) * even_share
    suspects = np.unique(below.searchsorted(marks, side="right") - 1)
    heavy = suspects[below[suspects + 1] - below[suspects] >= even_share].tolist()

    bounds = sorted({0, count, *heavy, *(at + 1 for at in heavy)})
    runs = [(low, high) for low, high in pairwise(bounds) if low not in heavy]
    weights = np.array([below[high] - below[low] for low, high in runs])
    bins_by_run = np.ones(len(runs), dtype=int)
    for _ in range(bins - len(heavy) - len(runs)):
        bin_weights = weights / (bins_by_run + 1)
        if bin_weights.max() >= _SMALLEST_BIN * even_share:
            bins_by_run[bin_weights.argmax()] += 1

    starts = set(bounds)
    for (low, _), weight, own_bins in zip(runs, weights, bins_by_run, strict=True):
        quantiles = below[low] + weight * np.arange(1, own_bins) / own_bins
        after = below.searchsorted(quantiles)
        before_is_nearer = quantiles - below[after - 1] < below[after] - quantiles
        starts.update(np.where(before_is_nearer, after - 1, after).tolist())
    return sorted(starts - {0, count})


def _roundest(previous: float, value: float) -> float:
    """The number with the fewest digits that is above `previous` and at most `value`."""
    if math.isinf(value):
        return math.nextafter(previous, value)
    if previous < 0 <= value:
        return 0.0
    for digits in range(_MOST_DIGITS):
        unit = 10.0 ** (math.floor(math.log10(abs(value))) - digits)
        if unit == 0:  # too small for a float
            break
        rounded_down = math.floor(value / unit + _DIVISION_ROUNDING) * unit
        edge = float(f"{rounded_down:.{digits + 1}e}")  # through text, to shed the product's rounding
        if previous < edge <= value:
            return edge
    return value
