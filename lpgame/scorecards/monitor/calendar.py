"""Sorts new rows into periods, by the values of one column."""

import re
from typing import Any

import numpy as np
import pandas as pd

from lpgame.evidence.out_of_time import days_in
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Integers
from lpgame.scorecards.monitor.intake import is_total
from lpgame.tables.columns.cells import EMPTY_LABEL, Cells, printed
from lpgame.tables.sections import AttributeSpec

_MOST_PERIODS = 400
_YEARS = range(1900, 2100)
_LAST_OF_A_YEAR = (12, 52, 53)  # the numbers of its last month and its last week


def rows_by_period(column: "pd.Series[Any]", spec: AttributeSpec) -> dict[str, Integers]:
    """The positions of each period's rows, the earliest period first. Rows of totals are in none.

    Rows with an empty cell go first, so that they are never taken for the latest period.
    """
    codes, distinct = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype), use_na_sentinel=False)
    values, is_a_period = pd.Series(distinct), np.array([not is_total(each) for each in distinct], dtype=bool)
    cells = Cells(str(column.name), values, is_a_period)
    is_named = ~cells.has_no_value[cells.codes]
    names, in_order = _named(Cells(cells.name, values[is_named]), spec)
    if len(in_order) > _MOST_PERIODS:
        raise LpgameError(
            f"The column {column.name!r} has {len(in_order):,} different values, and each would be a period. "
            f"Give a column of at most {_MOST_PERIODS}, such as the month."
        )
    # The places are 0 for totals, 1 for empty cells, and then those of the periods.
    places = is_a_period.astype(np.int16)
    places[is_named] = 2 + pd.Index(in_order).get_indexer(pd.Index(names))
    of_row = places[codes]
    _, *rows = np.split(of_row.argsort(kind="stable"), np.bincount(of_row, minlength=len(in_order) + 2).cumsum()[:-1])
    return {name: own for name, own in zip([EMPTY_LABEL, *in_order], rows, strict=True) if len(own)}


def _named(cells: Cells, spec: AttributeSpec) -> tuple[list[str], list[str]]:
    """The period of each of these different values, and the periods in their order."""
    days = None if cells.is_ordered or not len(cells.series) else days_in(cells, spec)
    if days is not None and (days[0] == days[1]).all():
        months, of_value = np.unique(days[0].astype("datetime64[D]").astype("datetime64[M]"), return_inverse=True)
        if len(months) < len(of_value):  # else each value is its month's name
            return months.astype(str)[of_value].tolist(), months.astype(str).tolist()
    names = [printed(each).strip() for each in cells.series]
    different = list(dict.fromkeys(names))
    if cells.is_ordered or len(different) < 2 or len(different) > _MOST_PERIODS:
        return names, different
    if days is None:
        return names, _by_their_numbers(different, cells.name)
    # Two spellings of one month are one period.
    name_of = dict(zip(days[0].tolist(), names, strict=True))
    return [name_of[day] for day in days[0].tolist()], [name_of[day] for day in sorted(name_of)]


def _by_their_numbers(names: list[str], column: str) -> list[str]:
    """Order names that differ only in a number and perhaps a year, such as "week 9" or "W51 2023"."""
    numbers = {name: sorted(map(int, re.findall(r"\d+", name)), key=lambda n: n not in _YEARS) for name in names}
    is_one_pattern = len({re.sub(r"\d+", "0", name).lower() for name in names}) == 1
    is_clear = all(len(own) == 1 or (len(own) == 2 and own[0] in _YEARS) for own in numbers.values())
    if is_one_pattern and is_clear:
        firsts = {own[0] for own in numbers.values()}
        may_span_new_year = min(firsts) == 1 and max(firsts) in _LAST_OF_A_YEAR and len(firsts) < max(firsts) / 2
        if not may_span_new_year:
            return sorted(names, key=numbers.__getitem__)
    raise LpgameError(
        f"The periods in {column!r}, such as {names[0]!r} and {names[-1]!r}, cannot be put in order. "
        "Give dates, periods with their year such as 2024-01 or 2024Q1, or an ordered category."
    )
