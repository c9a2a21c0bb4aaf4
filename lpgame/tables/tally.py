"""How often each value of a column occurs. Binning needs no more than that."""

from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.tables.columns.reading import Column


@dataclass(frozen=True, eq=False)
class Tally:
    """`below[k]` is the weight of the numbers before `numbers[k]`. `by_code` has empty cells last."""

    column: Column
    numbers: Floats
    below: Floats
    by_code: Floats

    @classmethod
    def of(cls, column: Column, weights: Floats | None = None) -> "Tally":
        """`weights` says how many objects each row stands for."""
        numbers, below = np.empty(0), np.zeros(1)
        if column.is_numeric:
            order = None if weights is None else column.numbers.argsort()
            ordered = np.sort(column.numbers) if order is None else column.numbers[order]
            ordered = ordered[: ordered.searchsorted(np.nan)]
            starts = np.flatnonzero(np.concatenate([[len(ordered) > 0], ordered[1:] != ordered[:-1], [True]]))
            numbers = ordered[starts[:-1]]
            below = starts.astype(float) if weights is None else np.append(0.0, weights[order].cumsum())[starts]
        total = len(column.codes) if weights is None else weights.sum()
        coded = (
            np.bincount(column.codes + 1, weights, len(column.categories) + 1)[1:] if column.categories else np.empty(0)
        )
        empty = total - below[-1] - coded.sum()
        return cls(column, numbers, below, np.append(coded, empty if empty > 1e-9 * total else 0.0))

    def count_of(self, number: float) -> float:
        low, high = (self.numbers.searchsorted(number, side) for side in ("left", "right"))
        return float(self.below[high] - self.below[low])

    def without(self, numbers: list[float]) -> tuple[Floats, Floats]:
        """The other distinct numbers, and the weight below each and in all."""
        if not numbers:
            return self.numbers, self.below
        kept = ~np.isin(self.numbers, numbers)
        return self.numbers[kept], np.append(0.0, np.diff(self.below)[kept].cumsum())
