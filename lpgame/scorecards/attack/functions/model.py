"""Asks the user's function about rows that show other values than their own, and checks its answers."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.functions.column import RawColumn, Shown
from lpgame.scorecards.attack.functions.consistency import Consistency
from lpgame.tables.files.header import position_of

ChanceOfBad: TypeAlias = Callable[[pd.DataFrame], Any]

_CELLS_AT_ONCE = 1_000_000  # in one call of the function: enough to hide its overhead, in some tens of megabytes


class RawModel:
    """A function, the greatest chance that passes, and the rows that it judges.

    The function must score the training rows' values. A row with any other number that it cannot score does not pass.
    `has_failed` says whether it has raised an error on such rows, as others in their batch then went untried.
    """

    def __init__(
        self,
        function: ChanceOfBad,
        threshold: float,
        frame: pd.DataFrame,
        columns: Sequence[RawColumn],
        consistency: Consistency,
    ) -> None:
        self.consistency = consistency
        self.threshold = threshold
        self.columns = columns
        self.has_failed = False
        self._function = function
        self._frame = frame
        self._places = [position_of(column.bins.name, list(frame.columns)) for column in columns]
        self._cells = [column.joined(frame.iloc[:, place]) for column, place in zip(columns, self._places, strict=True)]

    def chances(self, rows: Integers, shown: Shown) -> Floats:
        """The chance of being bad of each of `rows`, if it shows those values. It is infinite where there is none."""
        chances, shown = np.full(len(rows), np.inf), self.consistency.completed(rows, shown)
        is_allowed = self.consistency.allows(rows, shown)
        step, allowed = max(_CELLS_AT_ONCE // self._frame.shape[1], 1), np.flatnonzero(is_allowed)
        for start in range(0, len(allowed), step):
            stretch = slice(start, start + step)
            batch = stretch if len(allowed) == len(rows) else allowed[stretch]  # a slice copies nothing
            chances[batch] = self._chances(rows[batch], shown.take(batch))
        return chances

    def answers(self, rows: Integers, shown: Shown) -> Floats:
        """What the function returns for each row, whether that is a chance or not."""
        pairs = enumerate(zip(self.columns, self._cells, strict=True))
        faked = [column.shown(cells, rows, shown.words[:, at], shown.numbers[:, at]) for at, (column, cells) in pairs]
        by_place = dict(zip(self._places, faked, strict=True))
        for place in set(range(self._frame.shape[1])) - set(self._places):
            by_place[place] = self._frame.iloc[:, place].take(rows).set_axis(pd.RangeIndex(len(rows)))
        # A new table, so the function may do with it what it likes.
        table = pd.DataFrame(dict(sorted(by_place.items())), copy=False)
        return _answers(self._function, table.set_axis(self._frame.columns.copy(deep=True), axis=1), self.threshold)

    def _chances(self, rows: Integers, shown: Shown) -> Floats:
        try:
            chances = self.answers(rows, shown)
        except LpgameError:
            # Ask again without the numbers beyond the data or, if there are none, without any new numbers.
            is_left_out = self._has_new_number(shown, only_beyond=True)
            if not is_left_out.any():
                is_left_out = self._has_new_number(shown)
            if not is_left_out.any():
                raise
            self.has_failed = True
            chances = np.full(len(rows), np.inf)
            chances[~is_left_out] = self.chances(rows[~is_left_out], shown.take(~is_left_out))
            return chances
        is_chance = (chances >= 0) & (chances <= 1)
        if not is_chance.all():
            _check_chances(chances[~self._has_new_number(shown)])
        return np.where(is_chance, chances, np.inf)

    def _has_new_number(self, shown: Shown, *, only_beyond: bool = False) -> Booleans:
        """Which rows show a number that no training row has."""
        is_new = np.zeros(len(shown.numbers), dtype=bool)
        for column, numbers in zip(self.columns, shown.numbers.T, strict=True):
            if not only_beyond:
                is_new |= ~np.isnan(numbers) & ~np.isin(numbers, column.amounts)
            elif len(column.amounts):
                is_new |= (numbers < column.amounts[0]) | (numbers > column.amounts[-1])
        return is_new


def _answers(function: ChanceOfBad, rows: pd.DataFrame, threshold: float) -> Floats:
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
    if np.asarray(answer).dtype == np.float32:  # its 0.3 is 0.30000001 in 64 bits, and would fail a threshold of 0.3
        chances = np.where(chances == np.float32(threshold), threshold, chances)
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
    return chances


def _check_chances(chances: Floats) -> None:
    if np.isnan(chances).any():
        raise LpgameError(
            f"The score's function returned NaN for {np.isnan(chances).sum():,} of {len(chances):,} rows. "
            "It must score every row, also with empty cells and with other rows' values."
        )
    is_outside = (chances < 0) | (chances > 1)
    if is_outside.any():
        raise LpgameError(
            f"The score's function returned {chances[is_outside][0]:g}, which is not between 0 and 1. "
            "Return the chance of being bad, not points or log-odds."
        )
