"""Dates. They are read to the day, and binned as a number of days since 1970."""

import contextlib
import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.columns.cells import Cells, Texts, matching

_ISO = "%Y-%m-%d"
# All have a year of four digits, since 01/02/03 could be any of six dates.
_FORMATS = (
    "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%d-%b-%Y", "%d %b %Y", "%d%b%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y", "%b-%Y", "%b %Y", "%B %Y",
)  # fmt: skip
_DATE_SHAPED = r"\d{4}[-/]\d\d?[-/]\d\d?|(?:\d\d?[-/. ]?)?(?:\d\d?[-/.]|[A-Za-z]{3,9}[- ]?(?:\d\d?, )?)\d{4}"
_TIME_OF_DAY = r"[ T]\d\d?:\d\d.*$"
_EPOCH = datetime.date(1970, 1, 1).toordinal()


def day_number(date: datetime.date) -> float:
    return float(date.toordinal() - _EPOCH)


def date_of(day: float) -> datetime.date:
    return datetime.date.fromordinal(int(day) + _EPOCH)


def date_text(day: float) -> str:
    return date_of(day).isoformat()


@dataclass(frozen=True, eq=False)
class Dates:
    """A column's texts, seen as dates. Every array has one entry for each text."""

    cells: Cells

    @cached_property
    def without_time(self) -> Texts:
        return pc.replace_substring_regex(self.cells.texts, _TIME_OF_DAY, "")

    @cached_property
    def is_date(self) -> Booleans:
        """Whether some common format reads the text."""
        return np.asarray(~np.isnan(self._days_by_format).all(axis=0))

    @property
    def is_ambiguous(self) -> Booleans:
        """Texts such as 01/02/2024, which two formats read as different days."""
        return np.asarray(np.fmax.reduce(self._days_by_format) > np.fmin.reduce(self._days_by_format))

    @property
    def format_shown(self) -> str | None:
        """The format that reads more rows than any other, if there is one."""
        rows_read = ~np.isnan(self._days_by_format) @ self.cells.counts
        (best,) = np.nonzero(rows_read == rows_read.max())
        return _FORMATS[best[0]] if len(best) == 1 else None

    def read(self, date_format: str | None) -> Floats:
        """The days, with NaN where a text is no date. Without a format, each text has to show its own.

        A date in ISO form is read under any format, as that is how a typed date is printed.
        """
        if date_format is None:
            return np.where(self.is_ambiguous, np.nan, np.fmax.reduce(self._days_by_format))
        day_format = date_format.partition("%H")[0].partition("%I")[0].rstrip(" T")
        return _days(self.without_time, [day_format]).ravel()

    @cached_property
    def _days_by_format(self) -> Floats:
        date_shaped = pc.if_else(matching(self.without_time, _DATE_SHAPED), self.without_time, "")
        return _days(date_shaped, _FORMATS)


def _days(texts: Texts, formats: Iterable[str]) -> Floats:
    """A row for each format, and a column for each text."""
    distinct = texts.unique()
    days = np.array([[_day(text, each) for text in distinct.to_pylist()] for each in formats])
    return np.asarray(days[:, np.asarray(pc.index_in(texts, distinct))])


def _day(text: str, date_format: str) -> float:
    for each in (_ISO, date_format):
        with contextlib.suppress(ValueError):
            return day_number(datetime.datetime.strptime(text, each))
    return np.nan
