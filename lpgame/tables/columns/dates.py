"""Dates. They are read to the day, and binned as a number of days since 1970."""

import contextlib
import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.columns.cells import Cells, Texts, key, matching

_ISO = "%Y-%m-%d"
# All have a year of four digits, since 01/02/03 could be any of six dates.
_FORMATS = (
    "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%d-%b-%Y", "%d %b %Y", "%d%b%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y", "%b-%Y", "%b %Y", "%B %Y",
)  # fmt: skip
_DATE_SHAPED = r"\d{4}[-/]\d\d?[-/]\d\d?|(?:\d\d?[-/. ]?)?(?:\d\d?[-/.]|[A-Za-z]{3,9}[- ]?(?:\d\d?, )?)\d{4}"
_TIME_OF_DAY = r"[ T]\d\d?:\d\d.*$"
_EPOCH = datetime.date(1970, 1, 1).toordinal()

# Periods, in lower case. They serve only to split a table: as an attribute, 202302 may as well be an amount.
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PERIOD_SHAPED = ".{4,10}"  # spares a million time stamps the closer look
_PERIODS = (
    rf"{_YEAR}[-/m](?P<month>\d\d?)",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)?",
    rf"(?P<month>\d\d?)[-/]{_YEAR}",
    rf"(?P<name>{'|'.join(_MONTHS)})-(?P<short_year>\d\d)",  # Excel's mmm-yy. Its 11-Dec is a day, and is not read
    rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- ]{_YEAR}",
    _YEAR,
)


def day_number(date: datetime.date) -> float:
    return float(date.toordinal() - _EPOCH)


def date_of(day: float) -> datetime.date:
    return datetime.date.fromordinal(int(day) + _EPOCH)


def date_text(day: float) -> str:
    return date_of(day).isoformat()


def period_of(text: str) -> tuple[float, float]:
    """The first and the last day of a month, quarter or year, or of a day as in 20230215. Else both are NaN.

    >>> [date_text(day) for day in period_of("Dec-11")]
    ['2011-12-01', '2011-12-31']
    """
    for pattern in _PERIODS:
        if found := re.fullmatch(pattern, key(text)):
            with contextlib.suppress(ValueError):  # no such month or day
                return _first_and_last_day(found.groupdict())
    return np.nan, np.nan


def _first_and_last_day(parts: dict[str, str]) -> tuple[float, float]:
    year = int(parts["year"]) if "year" in parts else datetime.datetime.strptime(parts["short_year"], "%y").year
    if "quarter" in parts:
        month, length = 3 * int(parts["quarter"]) - 2, 3
    elif "name" in parts:
        month, length = _MONTHS.index(parts["name"]) + 1, 1
    else:
        month, length = (int(parts["month"]), 1) if "month" in parts else (1, 12)
    if parts.get("day"):
        day = day_number(datetime.date(year, month, int(parts["day"])))
        return day, day
    years_on, next_month = divmod(month - 1 + length, 12)
    return day_number(datetime.date(year, month, 1)), day_number(datetime.date(year + years_on, next_month + 1, 1)) - 1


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

    def periods(self) -> tuple[Floats, Floats]:
        """The first and the last day of each text, as `period_of` gives them."""
        texts = pc.if_else(matching(self.cells.texts, _PERIOD_SHAPED), self.cells.texts, "")
        distinct = texts.unique()
        days = np.array([period_of(text) for text in distinct.to_pylist()])
        first, last = days[np.asarray(pc.index_in(texts, distinct))].T
        return first, last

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
    for each in (_ISO, date_format) if text else ():
        with contextlib.suppress(ValueError):
            return day_number(datetime.datetime.strptime(text, each))
    return np.nan
