"""The levels of one column, and which of them a cell falls in. Prices are no part of this."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lpgame.model.quantities import Floats, frozen
from lpgame.model.read_only import ReadOnly, ReadOnlyDict
from lpgame.tables.columns.cells import key, numbers_among
from lpgame.tables.columns.reading import Column, Reading
from lpgame.tables.tally import Tally

Levels = NDArray[np.int16]
Place: TypeAlias = Literal["bottom", "top"] | None  # at an end of the ladder, or off it
Closed: TypeAlias = Literal["left", "right"]  # the edge that a bin includes

UNSEEN = -1  # stands in for the level of a value that the bins have no level for
EMPTY_KEY = ""  # the key of an empty cell


@dataclass(frozen=True, eq=False)
class Bins(ReadOnly):
    """The levels of one column.

    The ordinary levels are bins of numbers or dates, or groups of categories. Empty cells and each special code
    are set aside in levels of their own. The levels are numbered in this order: those set aside at the bottom, the
    ordinary ones, those set aside at the top, and the rest. All but the rest form the ladder, along which
    `per_level` and `per_unit` count.

    Attributes
    ----------
    name : str
        The column's name.
    labels : tuple of str
        Each level's label.
    reading : Reading
        How the cells are read.
    is_ordered : bool
        Whether the order of the ordinary levels means something.
    edges : ndarray
        The edges between the bins of numbers or dates.
    first_bin : int
        The first ordinary level.
    by_key : mapping of str to int
        The level of each category, of each special code and of empty cells, by the cell's `key`.
    values : ndarray or None
        The typical value of each level on the ladder. Categories have none, and nor has a peer's card.
    asides : mapping of int to {"bottom", "top", None}
        The place of each level that is set aside.
    closed : {"left", "right"}, default "left"
        The edge that a bin includes: "left" is its lower edge, and "right" its upper one.
    unmet_codes : tuple of str
        On a fitted card, the keys of the special codes that no training row had.
    rounding : float
        How far the true edges may be from these, which were read from a printed table.
    """

    name: str
    labels: tuple[str, ...]
    reading: Reading
    is_ordered: bool
    edges: Floats
    first_bin: int
    by_key: Mapping[str, int]
    values: Floats | None
    asides: Mapping[int, Place]
    closed: Closed = field(default="left", kw_only=True)
    unmet_codes: tuple[str, ...] = field(default=(), kw_only=True)
    rounding: float = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        vars(self)["labels"] = _distinct(self.labels)
        vars(self).update(edges=frozen(self.edges), by_key=ReadOnlyDict(self.by_key), asides=ReadOnlyDict(self.asides))
        if self.values is not None:
            vars(self)["values"] = frozen(self.values)

    @property
    def is_numeric(self) -> bool:
        """Whether the column holds numbers or dates."""
        return self.reading.kind != "categories"

    @property
    def ordinary_levels(self) -> list[int]:
        """The levels that are not set aside."""
        return [level for level in range(len(self.labels)) if level not in self.asides]

    @property
    def special_numbers(self) -> dict[float, int]:
        """The level of each special code that is a number. Among dates, the code 9999 is not the 9,999th day."""
        if self.reading.kind != "numbers":
            return {}
        numbers = numbers_among(self.by_key)
        return {number: self.by_key[its_key] for number, its_key in numbers.items() if not math.isnan(number)}

    def placed_at(self, place: Place) -> list[int]:
        """The levels that are set aside at this place."""
        return [level for level in sorted(self.asides) if self.asides[level] == place]

    def levels(self, column: Column) -> Levels:
        """Each row's level, or `UNSEEN`."""
        levels: Levels = self._level_of_code(column)[column.codes]
        if self.is_numeric:
            side: Literal["left", "right"] = "right" if self.closed == "left" else "left"
            binned = self.edges.searchsorted(column.numbers, side=side).astype(np.int16) + np.int16(self.first_bin)
            levels = np.where(np.isnan(column.numbers), levels, binned)
            for number, level in self.special_numbers.items():
                levels[column.numbers == number] = level
        return levels

    def near_rounded_edges(self, column: Column) -> int:
        """How many rows are so near a rounded edge that the card's maker may put them in the next bin."""
        if not self.rounding:
            return 0
        edges_below = self.edges.searchsorted(column.numbers - self.rounding)
        is_near = edges_below < self.edges.searchsorted(column.numbers + self.rounding, side="right")
        return int((is_near & ~np.isin(column.numbers, list(self.special_numbers))).sum())

    def totals(self, tally: Tally) -> Floats:
        """The weight of the rows at each level."""
        # Shifted by one, so that UNSEEN has a count to drop.
        shifted_levels = self._level_of_code(tally.column) + 1
        totals = np.bincount(shifted_levels, weights=tally.by_code, minlength=len(self.labels) + 1)[1:].astype(float)
        if self.is_numeric:
            special = self.special_numbers
            for number, level in special.items():
                totals[level] += tally.count_of(number)
            numbers, below = tally.without(list(special))
            in_bins = np.diff(below[[0, *numbers.searchsorted(self.edges, side=self.closed), len(numbers)]])
            totals[self.first_bin : self.first_bin + len(in_bins)] = in_bins
        return totals

    def _level_of_code(self, column: Column) -> Levels:
        """The level of each of the column's categories, and last that of empty cells, whose code is -1."""
        keys = [*map(key, column.categories), EMPTY_KEY]
        return np.array([self.by_key.get(each, UNSEEN) for each in keys], dtype=np.int16)


def _distinct(labels: Iterable[str]) -> tuple[str, ...]:
    """Points go by label, so a repeated one gets a number: a category may be spelt "(empty)", or like a group."""
    distinct: dict[str, str] = {}
    for label in labels:
        numbered, number = label, 1
        while key(numbered) in distinct:
            number += 1
            numbered = f"{label} ({number})"
        distinct[key(numbered)] = numbered
    return tuple(distinct.values())


def ladder_values(ordinary: Floats, at_bottom: int, at_top: int) -> Floats:
    """The typical values of a whole ladder. Each level at an end stands one ordinary step further out."""
    steps = np.diff(ordinary) if len(ordinary) > 1 else np.ones(1)
    lower = ordinary[0] - steps[0] * np.arange(at_bottom, 0, -1)
    upper = ordinary[-1] + steps[-1] * np.arange(1, at_top + 1)
    return np.concatenate([lower, ordinary, upper])
