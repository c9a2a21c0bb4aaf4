"""Which rows are one applicant's. Held out beside its copy, a row would prove whatever was learnt from the copy.

The scenario's `group` says who is who. Without it, rows are copies if they are alike in all columns, and if that is
far commoner in the table than chance makes it. With c(column) the chance that two rows agree in a column, and with
independent columns, chance gives

    rows * (rows - 1) / 2 * the product of c over the columns

pairs of equal rows. So a table of a few coarse columns, whose rows repeat by chance, has no copies. Rows are copies too
if they are alike in just the scenario's columns, where chance would hardly give a single such pair. And a table is
several copies of one if it has many kinds of row, and their numbers all have a common divisor.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lpgame.tables.applicants import Applicants
from lpgame.tables.columns.book import or_ones
from lpgame.tables.columns.cells import Cells, key
from lpgame.tables.columns.reading import Column
from lpgame.tables.files.header import folded
from lpgame.tables.labels import AS_CATEGORIES

Hashes: TypeAlias = NDArray[np.uint64]

ALONE = 0  # the mark of a row that has no copies

_EXCESS = 1.8  # times the pairs of chance. Copies always share their label, which alone doubles them in an even table
_STANDARD_ERRORS = 4  # by which the pairs must exceed those of chance besides
_HARDLY_A_PAIR = 0.01
_TIE_BITS = 16
_MANY_KINDS = 30  # of row. By chance, their numbers have a common divisor in one table of a billion
_MOST_COPIES = 10  # or the share below, if that is more. A larger crowd of equal rows is a common kind of applicant
_MOST_COPIES_SHARE = 0.02


def applicant_marks(tables: Sequence[Applicants]) -> list[Hashes]:
    """For each table's rows, a mark that those of one applicant share, or `ALONE`. None depends on their order."""
    group = tables[0].scenario.group
    if group is not None:
        columns = [AS_CATEGORIES.read(each.cells.of(group)).take(each.positions) for each in tables]
        marks = np.concatenate([np.where(each.codes < 0, np.uint64(ALONE), _column_hashes(each)) for each in columns])
    elif tables[0].scenario.count is not None:  # the user says that the rows are so many applicants
        marks = np.full(sum(map(len, tables)), ALONE, dtype=np.uint64)
    else:
        marks = _marks_of_copies(tables)
    return np.split(marks, np.cumsum([len(each) for each in tables])[:-1])


def row_hashes(applicants: Applicants, marks: Hashes | None = None) -> Hashes:
    """A number for each row that depends on its values, weight and money. It keeps no column in memory.

    Rows that are sorted by it have the same order whatever the order of the table's rows or columns. The names of the
    columns do not enter. Those of categories, and the `marks`, only part rows that are alike in all else.
    """
    book, rows = applicants.book, len(applicants)
    counts = or_ones(book.counts, rows)
    weights = None if book.weights is None else book.weights / counts
    amounts = [each for each in (weights, book.loss_factors, book.profit_factors) if each is not None and np.ptp(each)]
    # Amounts are shares of their means, whose last digits depend on the order of the rows.
    hashes = _combined(_hashed(each.astype(np.float32)) for each in (applicants.is_bad, *amounts))
    by_class, by_name = hashes * counts.astype(np.uint64), np.zeros(rows, np.uint64) if marks is None else marks.copy()
    for name in applicants.scenario.attributes:
        column = applicants.read_column(name)
        cells = (column.numbers + 0.0).view(np.uint64)  # adding 0.0 makes -0.0 into 0.0
        if column.categories:  # a category is known by the rows that have it
            by_code = np.zeros(len(column.categories) + 1, np.uint64)
            np.add.at(by_code, column.codes, by_class)
            cells = np.where(np.isnan(column.numbers), by_code[column.codes], cells)
            by_name += _column_hashes(column)
        cells = _hashed(cells)
        hashes += _hashed(cells + (cells * by_class).sum())  # the sum tells the column from others of the same values
    return np.asarray(hashes >> _TIE_BITS << _TIE_BITS | _hashed(by_name) >> 64 - _TIE_BITS)


def distinct(hashes: Hashes) -> Hashes:
    """Hashes of which no two are equal, as equal ones are numbered."""
    return _combined([hashes, _hashed(_places_among_equals(hashes))]) if _pairs(hashes) else hashes


def _marks_of_copies(tables: Sequence[Applicants]) -> Hashes:
    columns = [_hashed(np.concatenate([each.is_bad for each in tables]))]
    for name in sorted(tables[0].scenario.attributes):
        columns.append(np.concatenate([_column_hashes(each.column(name)) for each in tables]))
    hashes, rows = _combined(columns), len(columns[0])
    pairs_of_chance = rows * (rows - 1) / 2 * math.prod(map(_chance_of_agreeing, columns))
    if pairs_of_chance > _HARDLY_A_PAIR:
        for column in _other_columns(tables):
            if _pairs(hashes) == 0:
                break
            hashes = _combined([hashes, column])
            pairs_of_chance *= _chance_of_agreeing(column)

    _, kind_of_row, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    times = np.gcd.reduce(sizes)
    if times > 1 and len(sizes) >= _MANY_KINDS:
        return _combined([hashes, _hashed(_places_among_equals(hashes) % (sizes // times)[kind_of_row])])
    may_be_copies = (sizes > 1) & (sizes <= max(_MOST_COPIES, _MOST_COPIES_SHARE * rows))
    pairs = (sizes * (sizes - 1) / 2)[may_be_copies].sum()
    needed = max(_EXCESS * pairs_of_chance, pairs_of_chance + _STANDARD_ERRORS * math.sqrt(pairs_of_chance))
    are_copies = pairs_of_chance <= rows and pairs > needed
    return np.where(may_be_copies[kind_of_row] & are_copies, hashes, np.uint64(ALONE))


def _other_columns(tables: Sequence[Applicants]) -> Iterator[Hashes]:
    """The columns that all the tables have besides the label and the attributes, as far as they were read."""
    scenario = tables[0].scenario
    frames = [raw.frame if raw.whole is None else raw.whole for raw in (each.cells.raw for each in tables)]
    places = [{folded(name): at for at, name in enumerate(frame.columns)} for frame in frames]
    names = set(places[0]).intersection(*places) - {folded(name) for name in (scenario.label, *scenario.attributes)}
    for name in sorted(names):
        parts = [frame.iloc[each.positions, at[name]] for each, frame, at in zip(tables, frames, places, strict=True)]
        if not any(Cells(name, part).holds_lists for part in parts):
            yield np.concatenate([_cell_hashes(Cells(name, part)) for part in parts])


def _cell_hashes(cells: Cells) -> Hashes:
    return np.asarray(_hashed(cells.texts.to_numpy(zero_copy_only=False))[cells.codes])


def _column_hashes(column: Column) -> Hashes:
    by_code = _hashed(np.array([*map(key, column.categories), ""], dtype=object))[column.codes]
    return np.where(np.isnan(column.numbers), by_code, _hashed(column.numbers + 0.0))  # adding 0.0 makes -0.0 into 0.0


def _hashed(values: NDArray[Any]) -> Hashes:
    return np.asarray(pd.util.hash_array(values, categorize=False), dtype=np.uint64)


def _combined(columns: Iterable[Hashes]) -> Hashes:
    combined = np.ones(1, dtype=np.uint64)
    for column in columns:
        combined = _hashed(combined) + column
    return combined


def _places_among_equals(hashes: Hashes) -> NDArray[Any]:
    """For each row, how many earlier ones are equal to it."""
    return pd.Series(hashes).groupby(hashes).cumcount().to_numpy()


def _pairs(hashes: Hashes) -> float:
    """How many pairs of rows agree."""
    sizes = np.unique(hashes, return_counts=True)[1]
    return float((sizes * (sizes - 1) / 2).sum())


def _chance_of_agreeing(column: Hashes) -> float:
    return _pairs(column) / (len(column) * (len(column) - 1) / 2)
