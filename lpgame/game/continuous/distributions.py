"""A class's distribution on a line, from scipy.stats or from a sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lpgame.model.errors import LpgameError, check_array
from lpgame.model.quantities import Floats

_QUARTILES = (0.25, 0.5, 0.75)
_QUANTILE_ERROR = 1e-4  # how far cdf(quantile(p)) may miss p: loose enough for quantiles that are found numerically

# A sample counts as continuous only if spreading it along the line hides no heap of equal values.
_FEWEST_DISTINCT_VALUES = 10
_LARGEST_HEAP_SHARE = 0.1  # of the sample, on one value
_CHANCE_REPEATS = 2  # but any sample may hold a value so often, as rounded numbers do


@dataclass(frozen=True, eq=False)
class Distribution:
    """A continuous distribution, as its distribution function and the inverse of that."""

    cdf: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]

    def masses(self, edges: Floats) -> Floats:
        """The mass between ascending `edges` on the last axis, with both tails as bins of their own."""
        return np.maximum(np.diff(self.cdf(edges), prepend=0.0, append=1.0), 0.0)


def as_distribution(what: str, given: Any) -> Distribution:
    """Read a user's scipy.stats distribution or sample. `what` names it in errors."""
    if not hasattr(given, "cdf"):
        return _from_sample(what, check_array(f"{what}, if not a scipy.stats distribution,", given))
    quantile = getattr(given, "ppf", None) or getattr(given, "icdf", None)  # scipy's older and newer names
    if quantile is None or not _is_continuous(what, Distribution(given.cdf, quantile)):
        raise LpgameError(
            f"{what} is not a continuous distribution of one variable, or its parameters are invalid. "
            "For a discrete one, give its shares to Attribute."
        )
    return Distribution(given.cdf, quantile)


def _is_continuous(what: str, distribution: Distribution) -> bool:
    """Whether the distribution function undoes the quantile function at the quartiles, which a jump prevents."""
    try:
        shares = distribution.cdf(np.asarray(distribution.quantile(np.array(_QUARTILES))))
    except TypeError as error:
        raise LpgameError(f"{what} lacks its parameters ({error}). Give them, as in gamma(2).") from None
    return np.allclose(shares, _QUARTILES, atol=_QUANTILE_ERROR)


def _from_sample(what: str, sample: Floats) -> Distribution:
    """Spread the sample evenly between some of its quantiles.

    The raw sample would let fine bins tell the classes apart by noise alone.
    """
    if not np.isfinite(sample).all():
        raise LpgameError(f"{what} holds NaN or infinite values. Drop or fill them.")
    values, counts = np.unique(sample, return_counts=True)
    largest_heap = max(_CHANCE_REPEATS, _LARGEST_HEAP_SHARE * len(sample))
    if len(values) < _FEWEST_DISTINCT_VALUES or counts.max() > largest_heap:
        raise LpgameError(
            f"{what} has too few distinct values, or one too often, to count as continuous. "
            "Give its counts to Attribute, or its table to build_game."
        )
    shares_below = (counts.cumsum() - counts / 2) / len(sample)
    pieces = int(2 * len(sample) ** (1 / 3))  # the Rice rule for the bins of a histogram
    # A cosine puts the knots closer together towards the ends, where the density changes fastest.
    wanted_shares = (1 - np.cos(np.pi * np.linspace(0, 1, pieces + 1))) / 2
    knots = np.unique(shares_below.searchsorted(wanted_shares).clip(0, len(values) - 1))
    points = values[knots]
    shares = np.concatenate([[0.0], shares_below[knots[1:-1]], [1.0]])
    return Distribution(cdf=partial(_interpolated, points, shares), quantile=partial(_interpolated, shares, points))


def _interpolated(known: Floats, values: Floats, wanted: Floats) -> Floats:
    """`np.interp` with the wanted points last, so that `partial` makes a function of them that pickles."""
    return np.interp(wanted, known, values)
