"""A class's distribution on a line, from scipy.stats or from a sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lpgame.model.errors import LpgameError, check_array
from lpgame.model.quantities import Floats

_SMALLEST_SAMPLE = 10


@dataclass(frozen=True, eq=False)
class Distribution:
    cdf: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]

    def masses(self, edges: Floats) -> Floats:
        """The mass between ascending `edges` on the last axis, with both tails as bins of their own."""
        return np.maximum(np.diff(self.cdf(edges), prepend=0.0, append=1.0), 0.0)


def as_distribution(what: str, given: Any) -> Distribution:
    if not hasattr(given, "cdf"):
        return _from_sample(what, check_array(f"{what}, if not a scipy.stats distribution,", given))
    quantile = getattr(given, "ppf", None) or getattr(given, "icdf", None)
    try:
        quartiles = np.asarray(quantile(np.array([0.25, 0.5, 0.75]))) if quantile else np.zeros(3)
        continuous = np.allclose(given.cdf(quartiles), [0.25, 0.5, 0.75], atol=1e-4)
    except TypeError as error:
        raise LpgameError(f"{what} lacks its parameters ({error}). Give them, as in gamma(2).") from None
    if not continuous or quantile is None:
        raise LpgameError(
            f"{what} is not a continuous distribution of one variable, or its parameters are invalid. "
            "For a discrete one, give its shares to Attribute."
        )
    return Distribution(given.cdf, quantile)


def _from_sample(what: str, sample: Floats) -> Distribution:
    """Spread the sample evenly between some of its quantiles.

    The raw sample would let fine bins tell the classes apart by noise alone.
    """
    if not np.isfinite(sample).all():
        raise LpgameError(f"{what} holds NaN or infinite values. Drop or fill them.")
    values, counts = np.unique(sample, return_counts=True)
    if len(values) < _SMALLEST_SAMPLE or counts.max() > max(2, len(sample) / 10):
        raise LpgameError(
            f"{what} has too few distinct values, or one too often, to count as continuous. "
            "Give its counts to Attribute, or its table to build_game."
        )
    shares = (counts.cumsum() - counts / 2) / len(sample)
    spacing = np.linspace(0, 1, int(2 * len(sample) ** (1 / 3)) + 1)
    # Closer knots towards the ends, where the density changes fastest.
    knots = np.unique(shares.searchsorted((1 - np.cos(np.pi * spacing)) / 2).clip(0, len(values) - 1))
    points, levels = values[knots], np.concatenate([[0.0], shares[knots[1:-1]], [1.0]])
    return Distribution(partial(_interpolated, points, levels), partial(_interpolated, levels, points))


def _interpolated(known: Floats, values: Floats, wanted: Floats) -> Floats:
    return np.interp(wanted, known, values)
