"""Asks the user's function about rows that show other levels than their own, and checks its answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers

ChanceOfBad: TypeAlias = Callable[[pd.DataFrame], Any]

_CELLS_AT_ONCE = 1_000_000  # in one call of the function: enough to hide its overhead, in some tens of megabytes


@dataclass(frozen=True, eq=False)
class RawModel:
    """A function, the greatest chance that passes, and the rows that it judges.

    `levels` has each row's own level of each attribute, and `cells` each attribute's cells by its place among the
    columns of `frame`: first those of the rows, and then the value that stands for each level.
    """

    function: ChanceOfBad
    threshold: float
    frame: pd.DataFrame
    levels: Integers
    cells: Mapping[int, "pd.Series[Any]"]

    def chances(self, rows: Integers, shown: Integers) -> Floats:
        """The chance of being bad of each of `rows`, if it shows those levels. It keeps its cell at its own level."""
        chances = np.empty(len(rows))
        step = max(_CELLS_AT_ONCE // self.frame.shape[1], 1)
        for start in range(0, len(rows), step):
            batch = slice(start, start + step)
            chances[batch] = _checked_chances(self.function, self._faked(rows[batch], shown[batch]))
        return chances

    def _faked(self, rows: Integers, shown: Integers) -> pd.DataFrame:
        """A new table, so the function may do with it what it likes."""
        positions = np.where(shown == self.levels[rows], rows[:, None], len(self.frame) + shown.astype(np.intp))
        faked = {place: cells.take(positions[:, at]) for at, (place, cells) in enumerate(self.cells.items())}
        columns = {}
        for place in range(self.frame.shape[1]):
            column = faked[place] if place in faked else self.frame.iloc[:, place].take(rows)
            columns[place] = column.set_axis(pd.RangeIndex(len(rows)))
        return pd.DataFrame(columns).set_axis(self.frame.columns.copy(deep=True), axis=1)


def _checked_chances(function: ChanceOfBad, rows: pd.DataFrame) -> Floats:
    count = len(rows)
    try:
        answer = function(rows)
    except Exception as error:
        raise LpgameError(
            f"The score's function raised {type(error).__name__}: {error!s:.300}. It gets a DataFrame with all of "
            "the table's columns but the label, so it must pick those that the model takes."
        ) from error
    try:
        chances = np.asarray(answer, dtype=float)
    except (TypeError, ValueError):
        raise LpgameError("The score's function returned no numbers. Return each row's chance of being bad.") from None
    if chances.shape == (count, 1):
        chances = chances[:, 0]
    if chances.ndim == 2 and len(chances) == count:
        raise LpgameError(
            f"The score's function returned {chances.shape[1]} columns. Return only the chance of being bad, "
            "as in model.predict_proba(rows)[:, 1]."
        )
    if chances.shape != (count,):
        found = (
            f"{len(chances):,} values" if chances.ndim == 1 else f"a {type(answer).__name__} of shape {chances.shape}"
        )
        raise LpgameError(
            f"The score's function returned the wrong length: {found} for {count:,} rows. "
            "Return one chance for each row that it is handed."
        )
    if np.isnan(chances).any():
        raise LpgameError(
            f"The score's function returned NaN for {np.isnan(chances).sum():,} of {count:,} rows. "
            "It must score every row, also with empty cells and with other rows' values."
        )
    is_outside = (chances < 0) | (chances > 1)
    if is_outside.any():
        raise LpgameError(
            f"The score's function returned {chances[is_outside][0]:g}, which is not between 0 and 1. "
            "Return the chance of being bad, not points or log-odds."
        )
    return chances
