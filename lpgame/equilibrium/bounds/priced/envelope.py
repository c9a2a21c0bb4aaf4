"""The concave envelope of H at (1, 1): the most that free attributes can make of it."""

from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Floats


class Splits(NamedTuple):
    """The ways to split the path (1, 1) between a state with more good mass (rows) and one with less (columns)."""

    worth: Floats
    lower_mass: Floats
    upper_mass: Floats


def splits(shown: Floats, worth: Floats) -> Splits:
    """Return all splits, given the states' ascending shown masses and their worth. The best one is the envelope."""
    middle = np.searchsorted(shown, 1 / 2, side="right")
    lower_shown, upper_shown = shown[:middle, None], shown[middle:]
    upper_mass = (1 - 2 * lower_shown) / (upper_shown - lower_shown)
    lower_mass = 2 - upper_mass
    return Splits(lower_mass * worth[:middle, None] + upper_mass * worth[middle:], lower_mass, upper_mass)
