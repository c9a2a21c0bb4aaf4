"""Sorts new rows into periods, by the values of one column."""

import math
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Integers
from lpgame.tables.columns.cells import EMPTY_LABEL, Cells, printed
from lpgame.tables.columns.dates import period_of
from lpgame.tables.columns.reading import DecimalClues, read_column
from lpgame.tables.sections import AttributeSpec

_MOST_PERIODS = 400  # a year of days


def rows_by_period(column: "pd.Series[Any]") -> dict[str, Integers]:
    """The positions of each period's rows, the earliest period first."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    codes, names = _joined(
        codes, [EMPTY_LABEL if pd.isna(each) else printed(each).strip() or EMPTY_LABEL for each in values]
    )
    if len(names) > _MOST_PERIODS:
        raise LpgameError(
            f"The column {column.name!r} has {len(names):,} different values, and each would be a period. "
            f"Give a column of at most {_MOST_PERIODS}, such as the month."
        )
    rows = np.split(codes.astype(np.int16).argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    places = _places(names)
    return {names[at]: rows[at] for at in sorted(range(len(names)), key=places.__getitem__)}


def _joined(codes: Integers, names: list[str]) -> tuple[Integers, list[str]]:
    """Values that print alike are one period."""
    of_value, different = pd.factorize(pd.Index(names))
    return of_value[codes], different.tolist()


def _places(names: list[str]) -> list[tuple[list[float], str]]:
    """Dates go by their first day, and other names by their numbers, so that "week 9" precedes "week 10"."""
    days = np.array([period_of(name)[0] for name in names])
    if np.isnan(days).any():
        with suppress(LpgameError):  # they are no dates, or it is not clear which
            cells = Cells("period", pd.Series(names).replace(EMPTY_LABEL, None))
            if (column := read_column(cells, AttributeSpec(), DecimalClues())).reading.kind == "dates":
                days = column.numbers
    numbers = [list(map(float, re.findall(r"\d+", name))) for name in names]
    return [(own if math.isnan(day) else [day], name) for name, day, own in zip(names, days, numbers, strict=True)]
