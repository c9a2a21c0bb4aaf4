"""Which combinations of levels some columns have, and which columns settle others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lpgame.model.attribute import MAX_LEVELS, Attribute
from lpgame.model.errors import LpgameError
from lpgame.model.group import crossed, group_name
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.bins import Bins, Levels
from lpgame.tables.columns.book import or_ones

_MOST_ROWS = 4_000  # in which columns are compared
_LEAST_EVIDENCE = 10  # pairs of rows that would differ in a column by chance
_EXCEPTIONS = 0.02  # of those may differ all the same, as a table has its slips


class CrossedColumns(NamedTuple):
    """Some columns as one attribute: their bins, the combinations of levels that the rows have, and the attribute."""

    bins: Sequence[Bins]
    combinations: Integers
    attribute: Attribute


def row_kinds(keys: Sequence[Integers | Levels], *, is_sorted: bool = True) -> tuple[Integers, Integers]:
    """Number the different combinations of the keys. Return each row's number, and a row of each.

    The numbers follow the order of the keys or, unless it `is_sorted`, that in which the rows first have them.
    """
    joint, room = np.zeros(len(keys[0]), dtype=np.int64), 1
    for key in keys:
        least = int(key.min())
        size = int(key.max()) - least + 1
        if room * size > np.iinfo(np.int64).max:
            joint, room = pd.factorize(joint, sort=is_sorted)[0].astype(np.int64), len(joint)
        joint, room = joint * size + (key - least), room * size
    kind_of_row, kinds = pd.factorize(joint, sort=is_sorted)
    row_of_kind = np.empty(len(kinds), dtype=np.intp)
    row_of_kind[kind_of_row] = np.arange(len(joint))
    return kind_of_row, row_of_kind


def combinations_in(levels: Mapping[str, Levels]) -> tuple[Integers, Integers]:
    """The combinations that the rows have in these columns, one in each line. Then the position of each row's."""
    by_row = np.column_stack(list(levels.values())).astype(np.intp)
    positions, firsts = row_kinds(list(by_row.T))
    if len(firsts) > MAX_LEVELS:
        raise LpgameError(
            f"The columns {group_name(list(levels))!r} go together, and occur in {len(firsts):,} combinations of "
            f"levels, past the limit of {MAX_LEVELS:,}. Give them fewer bins, or put fewer together."
        )
    return by_row[firsts], positions


def positions_in(combinations: Integers, wanted: Integers | Levels) -> Integers:
    """Where each line of `wanted` stands among distinct combinations, or -1."""
    known, sought = (pd.MultiIndex.from_arrays(list(each.T)) for each in (combinations, wanted))
    return np.asarray(known.get_indexer(sought))


def fit_group(
    columns: Sequence[Attribute],
    bins: Sequence[Bins],
    levels: Sequence[Levels],
    is_bad: Booleans,
    weights: Floats | None,
) -> CrossedColumns:
    """Count the classes on the combinations of these columns' levels, each row by its weight."""
    combinations, positions = combinations_in({column.name: own for column, own in zip(columns, levels, strict=True)})
    counts = or_ones(weights, len(is_bad))
    good, bad = (np.bincount(positions, counts * in_class).astype(float) for in_class in (~is_bad, is_bad))
    return CrossedColumns(bins, combinations, crossed(columns, combinations, good, bad))


def settling_pairs(levels: Mapping[str, Levels]) -> list[tuple[str, str]]:
    """The pairs of columns in which the level of the first settles that of the second, beyond chance.

    Rows are paired at random within each level of the first. They then agree in the second too.
    """
    names, rows = list(levels), len(next(iter(levels.values())))
    sample = np.random.default_rng(0).permutation(rows)[:_MOST_ROWS]
    table = np.column_stack([own[sample] for own in levels.values()])
    chance_to_differ = np.array(
        [1 - ((np.unique(own, return_counts=True)[1] / len(own)) ** 2).sum() for own in table.T]
    )
    pairs: list[tuple[str, str]] = []
    for at, name in enumerate(names):
        in_order = table[table[:, at].argsort(kind="stable")]
        differs = in_order[1:] != in_order[:-1]
        differs = differs[~differs[:, at]]
        by_chance = len(differs) * chance_to_differ
        is_settled = (by_chance >= _LEAST_EVIDENCE) & (differs.sum(axis=0) <= _EXCEPTIONS * by_chance)
        others = [names[other] for other in np.flatnonzero(is_settled) if other != at]
        pairs += [(name, other) for other in others if (other, name) not in pairs]
    return pairs
