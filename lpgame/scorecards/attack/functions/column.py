"""What a function can be handed in one attribute's column, in the user's own type."""

import datetime
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.choices import multiples_from
from lpgame.tables.amounts import limits_of
from lpgame.tables.applicants import Applicants, Selection
from lpgame.tables.bins import EMPTY_KEY, Bins, Levels
from lpgame.tables.columns.book import or_ones
from lpgame.tables.columns.cells import key
from lpgame.tables.columns.dates import date_of
from lpgame.tables.columns.reading import Column
from lpgame.tables.files.header import position_of
from lpgame.tables.sections import AttributeSpec

_DAYS = 100_000  # before and after 1970: every type of date holds those
_GREATEST_NUMBER = 2.0**53  # a float holds every whole number up to here
_NEAR_AN_END = 1e-3  # a number that must not reach 0, or 1, keeps this share of the data's distance from it
_TRIAL_CELLS = 100  # on which a way of writing numbers is tried


class Word(NamedTuple):
    """A value that is no amount: a category, a special code or an empty cell."""

    key: str
    value: object


class Shown(NamedTuple):
    """What some rows show, by row and attribute. A cell with neither a word nor a number is the row's own."""

    words: Integers  # positions among the column's words, or -1
    numbers: Floats  # or NaN

    @classmethod
    def truth(cls, rows: int, attributes: int) -> "Shown":
        shape = (rows, attributes)  # stored by attribute, as a table is made column by column
        return cls(np.full(shape, -1, order="F"), np.full(shape, np.nan, order="F"))

    @property
    def is_lie(self) -> Booleans:
        return np.asarray((self.words >= 0) | ~np.isnan(self.numbers))

    def take(self, rows: Selection) -> "Shown":
        """Some of the rows: a copy, unless they are given as a slice."""
        return Shown(self.words[rows], self.numbers[rows])

    def put(self, rows: Integers, shown: "Shown") -> None:
        self.words[rows], self.numbers[rows] = shown


@dataclass(frozen=True, eq=False)
class RawColumn:
    """The values of one attribute that a function may be handed.

    Attributes
    ----------
    bins : Bins
        The scenario's levels.
    words : list of Word
        Those of the training rows.
    amounts : array
        The training rows' distinct numbers or days, ascending, without special codes.
    cells : Series
        The commonest cell of each word. One for each amount follows, if `is_copied`, and else one for the first.
    spec : AttributeSpec
        Its entry in the scenario.
    is_copied : bool
        Whether an amount can only be copied from a training row, as it is written in a way of its own, such as "5%".
    is_listed : bool
        Whether only the `amounts` are shown: they are copied, or the function cannot score any others.
    """

    bins: Bins
    words: list[Word]
    amounts: Floats
    cells: "pd.Series[Any]"
    spec: AttributeSpec
    is_copied: bool
    is_listed: bool

    @classmethod
    def of(cls, bins: Bins, training: Applicants, frame: pd.DataFrame) -> "RawColumn":
        """`frame` has the raw cells of the training rows."""
        cells = frame.iloc[:, position_of(bins.name, list(frame.columns))]
        column, levels = training.column(bins.name, bins.reading), training.levels(bins)
        weights = or_ones(training.book.weights, len(cells))
        is_word = np.isin(levels, list(bins.asides)) | np.isnan(column.numbers)
        word_rows = _commonest(cells, np.flatnonzero(is_word), levels if bins.is_numeric else column.codes, weights)
        if bins.is_numeric:
            key_of_level = {level: each for each, level in bins.by_key.items()}
            keys = [key_of_level[level] for level in levels[word_rows].tolist()]
        else:
            keys = [EMPTY_KEY if code < 0 else key(column.categories[code]) for code in column.codes[word_rows]]
        words = list(map(Word, keys, column.take(word_rows).values()))

        with_amount = np.flatnonzero(~is_word & np.isfinite(column.numbers))
        amounts, firsts = np.unique(column.numbers[with_amount], return_index=True)
        amount_rows = with_amount[firsts]
        is_copied = not _can_write(amounts[:_TRIAL_CELLS], cells.iloc[amount_rows[:_TRIAL_CELLS]], bins)
        amount_rows = _commonest(cells, with_amount, column.numbers, weights) if is_copied else amount_rows[:1]
        spec = training.scenario.attributes[bins.name]
        return cls(bins, words, amounts, cells.iloc[np.append(word_rows, amount_rows)], spec, is_copied, is_copied)

    @property
    def span(self) -> float:
        """How far the amounts lie apart, or the size of the only one."""
        return float(np.ptp(self.amounts) or abs(self.amounts[0]) or 1.0)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest amount that can be shown, and that the column's type holds."""
        if self.bins.reading.kind == "dates":
            return min(self.amounts[0], -_DAYS), max(self.amounts[-1], _DAYS)
        low, high = min(self.amounts[0], -_GREATEST_NUMBER), max(self.amounts[-1], _GREATEST_NUMBER)
        if pd.api.types.is_integer_dtype(self.cells.dtype):
            held = np.iinfo(_numpy_type(self.cells))
            low, high = max(low, held.min), min(high, held.max)
        least, greatest = limits_of(self.amounts, self.spec)
        # A model may take a logarithm or a logit. So it gets no 0 or 1 that the data lack, but in a count of steps.
        is_count = (self.amounts % 1 == 0).all() and self.amounts[0] * _NEAR_AN_END < 1
        is_count |= 0 <= self.amounts[0] <= (self.spec.step or 0)
        if self.spec.min is None and least == 0 and not is_count:
            least = self.amounts[0] * _NEAR_AN_END
        if self.spec.max is None and greatest < np.inf and not is_count:
            greatest -= (greatest - self.amounts[-1]) * _NEAR_AN_END
        return max(low, least), min(high, greatest)

    def step(self, given: float | None) -> float | None:
        """The step of the costs, or its least multiple that the column's type holds."""
        if self.bins.reading.kind == "dates" or pd.api.types.is_integer_dtype(self.cells.dtype):
            return float(Fraction(str(given or 1)).numerator)
        return given

    def at_least(self, numbers: Floats, step: float | None) -> Floats:
        """The least amount that can be shown from each number upwards. It is infinite if there is none."""
        if self.is_listed:
            return np.append(self.amounts, np.inf)[self.amounts.searchsorted(numbers)]
        return numbers if step is None else multiples_from(numbers, step)

    def at_most(self, numbers: Floats, step: float | None) -> Floats:
        """The greatest amount that can be shown from each number downwards."""
        if self.is_listed:
            return np.append(-np.inf, self.amounts)[self.amounts.searchsorted(numbers, side="right")]
        return numbers if step is None else -multiples_from(-numbers, step) + 0.0

    def nearest_held(self, numbers: Floats) -> Floats:
        """Computed numbers as the column can hold them. An infinite one stays so."""
        if self.is_copied:
            middles = (self.amounts[1:] + self.amounts[:-1]) / 2
            return np.where(np.isinf(numbers), numbers, self.amounts[middles.searchsorted(numbers)])
        return numbers.round() if pd.api.types.is_integer_dtype(self.cells.dtype) else numbers

    def levels(self, words: Integers, numbers: Floats) -> Levels:
        """The scenario's level of each lie, which is a word or else a number."""
        levels = self.bins.levels(Column(self.bins.reading, numbers, np.full(len(words), -1, dtype=np.int32), ()))
        of_words = np.array([*(self.bins.by_key[word.key] for word in self.words), 0], dtype=np.int16)
        return np.where(words < 0, levels, of_words[words])

    def in_own_precision(self, numbers: Floats, towards: float) -> Floats:
        """Round numbers in one direction to those that the column holds, so that none slips across an edge."""
        if _numpy_type(self.cells) != np.float32:
            return numbers
        single = numbers.astype(np.float32)
        falls_short = (single.astype(str).astype(float) - numbers) * np.sign(towards) < 0
        return np.where(falls_short, np.nextafter(single, np.float32(towards)), single).astype(str).astype(float)

    def joined(self, own: "pd.Series[Any]") -> "pd.Series[Any]":
        """Some rows' own cells, and then `cells`. The type of the former is widened only if it cannot hold those."""
        further = self.cells
        if isinstance(own.dtype, pd.CategoricalDtype):
            new = [each for each in further.dropna().unique() if each not in own.cat.categories]
            if new:
                own = own.cat.add_categories(new)
            further = further.astype(object).astype(own.dtype)
        return pd.concat([own, further], ignore_index=True)

    def shown(self, joined: "pd.Series[Any]", rows: Integers, words: Integers, numbers: Floats) -> "pd.Series[Any]":
        """The cells of rows that show these words or numbers. A row with neither (-1 and NaN) keeps its own."""
        first_word, is_number = len(joined) - len(self.cells), ~np.isnan(numbers)
        positions = np.where(words < 0, rows, first_word + words)
        if self.is_copied:
            positions[is_number] = first_word + len(self.words) + self.amounts.searchsorted(numbers[is_number])
        cells = (joined.to_numpy() if isinstance(joined.dtype, np.dtype) else joined.array).take(positions)
        if is_number.any() and not self.is_copied:
            cells[is_number] = _written(numbers[is_number], joined, self.bins)
        return pd.Series(cells, dtype=joined.dtype, copy=False)


def _numpy_type(cells: "pd.Series[Any]") -> Any:
    return getattr(cells.dtype, "numpy_dtype", cells.dtype)


def _written(numbers: Floats, like: "pd.Series[Any]", bins: Bins) -> Any:
    """Numbers or days as cells of the same kind as the last of `like`."""
    example = like.iloc[-1]
    if bins.reading.kind == "numbers":
        if pd.api.types.is_numeric_dtype(like.dtype):
            return numbers.astype(_numpy_type(like))
        return [
            int(each) if each.is_integer() and not isinstance(example, float) else each for each in numbers.tolist()
        ]
    days, positions = np.unique(numbers, return_inverse=True)
    dates: list[Any] = [date_of(day) for day in days.tolist()]
    if isinstance(example, str):
        dates = [each.strftime(bins.reading.date_format or "%Y-%m-%d") for each in dates]
    elif isinstance(example, datetime.datetime):
        dates = list(pd.to_datetime(dates).tz_localize(example.tzinfo, ambiguous=True, nonexistent="shift_forward"))
    return pd.Series(dates, dtype=like.dtype).array.take(positions)


def _can_write(numbers: Floats, cells: "pd.Series[Any]", bins: Bins) -> bool:
    """Whether `_written` would give these numbers their own cells, but for a time of day."""
    if not len(cells) or isinstance(cells.dtype, pd.CategoricalDtype):
        return False
    if pd.api.types.is_numeric_dtype(cells.dtype) or isinstance(cells.iloc[-1], datetime.datetime):
        return True
    kinds = (int, float, np.number) if bins.reading.kind == "numbers" else (str, datetime.date)
    return isinstance(cells.iloc[-1], kinds) and list(_written(numbers, cells, bins)) == cells.tolist()


def _commonest(cells: "pd.Series[Any]", rows: Integers, groups: NDArray[Any], weights: Floats) -> Integers:
    """For each group of these rows, in rising order, a row with its commonest cell: of several, the first by name."""
    codes, distinct = pd.factorize(cells.iloc[rows], use_na_sentinel=False)
    ranks = np.argsort(np.argsort([str(each) for each in distinct]))
    table = pd.DataFrame({"group": groups[rows], "cell": ranks[codes], "weight": weights[rows], "row": rows})
    totals = table.groupby(["group", "cell"], as_index=False).agg(weight=("weight", "sum"), row=("row", "first"))
    commonest = totals.sort_values(["group", "weight", "cell"], ascending=[True, False, True]).drop_duplicates("group")
    return commonest["row"].to_numpy(dtype=np.intp)
