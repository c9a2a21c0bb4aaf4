"""Sorts new rows into periods, by the values of one column."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Integers
from lpgame.tables.columns.cells import EMPTY_LABEL, printed
from lpgame.tables.columns.dates import period_of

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
    return dict(sorted(zip(names, rows, strict=True), key=lambda period: _place(period[0])))


def _joined(codes: Integers, names: list[str]) -> tuple[Integers, list[str]]:
    """Values that print alike are one period."""
    of_value, different = pd.factorize(pd.Index(names))
    return of_value[codes], different.tolist()


def _place(name: str) -> tuple[bool, list[float], str]:
    """Periods go by their first day, and other names by their numbers, so that "week 9" precedes "week 10"."""
    first_day, _ = period_of(name)
    numbers = [float(each) for each in re.findall(r"\d+", name)] if math.isnan(first_day) else [first_day]
    return name != EMPTY_LABEL, numbers, name
