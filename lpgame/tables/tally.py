"""How often each value of a column occurs. Binning needs no more than that."""

from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.tables.columns.reading import Column

_SUM_ROUNDING = 1e-9  # of the total weight: a smaller remainder comes from rounding, not from empty cells


@dataclass(frozen=True, eq=False)
class Tally:
    """The weight of each value of a column.

    Attributes
    ----------
    column : Column
        The column that was counted.
    numbers : ndarray
        Its distinct numbers, ascending.
    below : ndarray
        The weight of the numbers below each of those, and last the weight of all numbers.
    by_code : ndarray
        The weight of each category, and last that of the empty cells.
    """

    column: Column
    numbers: Floats
    below: Floats
    by_code: Floats

    @classmethod
    def of(cls, column: Column, weights: Floats | None = None) -> "Tally":
        """Count a column. `weights` says how many applicants each row stands for, by default one."""
        numbers, below = np.empty(0), np.zeros(1)
        if column.is_numeric:
            numbers, below = _count_numbers(column.numbers, weights)
        by_category = np.empty(0)
        if column.categories:  # the codes are shifted by one, so that -1 has a count to drop
            by_category = np.bincount(column.codes + 1, weights, minlength=len(column.categories) + 1)[1:].astype(float)
        total = len(column.codes) if weights is None else weights.sum()
        empty = total - below[-1] - by_category.sum()
        if empty <= _SUM_ROUNDING * total:
            empty = 0.0
        return cls(column, numbers, below, np.append(by_category, empty))

    def count_of(self, number: float) -> float:
        """The weight of one number."""
        start = self.numbers.searchsorted(number, side="left")
        stop = self.numbers.searchsorted(number, side="right")
        return float(self.below[stop] - self.below[start])

    def without(self, numbers: list[float]) -> tuple[Floats, Floats]:
        """The other distinct numbers, and the weight below each and in all."""
        if not numbers:
            return self.numbers, self.below
        kept = ~np.isin(self.numbers, numbers)
        return self.numbers[kept], np.append(0.0, np.diff(self.below)[kept].cumsum())


def _count_numbers(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct numbers but NaN, and the weight below each and in all."""
    if weights is None:
        ordered = np.sort(numbers)  # much faster than finding the order
    else:
        order = numbers.argsort()
        ordered, weights = numbers[order], weights[order]
    ordered = ordered[: ordered.searchsorted(np.nan)]
    if not len(ordered):
        return ordered, np.zeros(1)
    # Where each distinct number starts, and where the last one ends.
    bounds = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    below = bounds.astype(float) if weights is None else np.append(0.0, weights.cumsum())[bounds]
    return ordered[bounds[:-1]], below
