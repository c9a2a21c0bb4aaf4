"""Equal-frequency edges in which a heavy value, such as the 0 of a sparse column, keeps a bin of its own."""

import math

import numpy as np

from lpgame.model.arrays import Floats

_SMALLEST_BIN = 0.1  # of an even share


def equal_frequency_edges(values: Floats, counts: Floats, bins: int) -> list[float]:
    """The edges between bins, for ascending distinct `values`. A bin includes its lower edge.

    >>> equal_frequency_edges(np.array([0.0, 0.52, 0.87]), np.array([95.0, 3.0, 2.0]), bins=2)
    [0.5]
    """
    starts = range(1, len(values)) if len(values) <= bins else _starts(counts, bins) if bins > 1 else []
    return [_roundest(float(values[start - 1]), float(values[start])) for start in starts]


def _starts(counts: Floats, bins: int) -> list[int]:
    total = counts.sum()
    heavy = np.flatnonzero(counts * bins >= total)
    bounds = sorted({0, len(counts), *heavy.tolist(), *(heavy + 1).tolist()})
    runs = [(low, high) for low, high in zip(bounds, bounds[1:], strict=False) if low not in heavy]  # noqa: RUF007
    masses = np.array([counts[low:high].sum() for low, high in runs])
    shares = np.ones(len(runs), dtype=int)
    for _ in range(bins - len(heavy) - len(runs)):
        roomiest = (masses / (shares + 1)).argmax()
        if masses[roomiest] / (shares[roomiest] + 1) >= _SMALLEST_BIN * total / bins:
            shares[roomiest] += 1
    starts = set(bounds)
    for (low, high), share in zip(runs, shares, strict=True):
        below = counts[low:high].cumsum()
        aims = below[-1] * np.arange(1, share) / share
        reached = below.searchsorted(aims)
        starts.update((low + reached + (below[reached] - aims < counts[low + reached] / 2 + 1e-9)).tolist())
    return sorted(starts - {0, len(counts)})


def _roundest(below: float, value: float) -> float:
    """The number with the fewest digits that is above `below` and at most `value`."""
    if math.isinf(value):
        return math.nextafter(below, value)
    if (value and below >= 0) or value < 0:
        for digits in range(15):
            unit = 10.0 ** (math.floor(math.log10(abs(value))) - digits)
            if unit and below < (edge := float(f"{math.floor(value / unit + 1e-9) * unit:.{digits + 1}e}")) <= value:
                return edge
        return value
    return 0.0
