"""The knapsack of many rows as arrays: its attributes, their options, and what each row pays for those."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.tables.applicants import Selection
from lpgame.tables.groups import positions_in

Numbers = TypeVar("Numbers", Floats, Integers)


@dataclass(frozen=True, eq=False)
class Prices:
    """Some rows' `Moves` under one rule. The levels here are a column's `Choices`, or the options of its bundle.

    Attributes
    ----------
    levels : array
        Each row's own level of each attribute.
    origins : array
        By row and attribute, the line of `costs` that holds for it. Rows that pay alike share a line.
    costs : list of array
        For each attribute, the money to show each level, by origin. It is infinite where that cannot be done.
    """

    levels: Integers
    origins: Integers
    costs: Sequence[Floats]

    def take(self, rows: Selection) -> "Prices":
        return Prices(self.levels[rows], self.origins[rows], self.costs)

    def total(self, shown: Integers) -> Floats:
        """What each row pays in all to show these levels."""
        return np.asarray(sum(each[self.origins[:, at], shown[:, at]] for at, each in enumerate(self.costs)))


@dataclass(frozen=True, eq=False)
class Bundles:
    """The attributes of the knapsack. Columns that are faked together are one bundle, and any other is one alone.

    Attributes
    ----------
    members : list of list of int
        Each bundle's columns, by their positions.
    options : list of array
        For each bundle, a line for each option, with the level of each member. A lone column's options are its levels.
    """

    members: Sequence[Sequence[int]]
    options: Sequence[Integers]

    @classmethod
    def alone(cls, sizes: Sequence[int]) -> "Bundles":
        """Each column alone, with so many levels."""
        return cls([[at] for at in range(len(sizes))], [np.arange(size)[:, None] for size in sizes])

    @classmethod
    def of(cls, members: Sequence[Sequence[int]], cells: Sequence[Integers], sizes: Integers) -> "Bundles":
        """The bundles whose options are the different `cells` of each, but for those beyond the columns' sizes."""
        options = []
        for own, lines in zip(members, cells, strict=True):
            is_known = (lines < sizes[list(own)]).all(axis=1)
            options.append(np.unique(lines[is_known], axis=0) if len(own) > 1 else np.arange(sizes[own[0]])[:, None])
        return cls(members, options)

    @cached_property
    def are_alone(self) -> bool:
        """Whether each column is a bundle, so that there is nothing to translate."""
        return all(len(own) == 1 for own in self.members)

    def cells(self, new_levels: Sequence[Numbers]) -> list[Numbers]:
        """The options, with each column's levels replaced by their entries in `new_levels`."""
        return [
            np.column_stack([new_levels[at][levels] for at, levels in zip(own, options.T, strict=True)])
            for own, options in zip(self.members, self.options, strict=True)
        ]

    def positions(self, cells: Sequence[Integers]) -> list[Integers]:
        """For each bundle, the option that each of its cells is, or -1."""
        return [
            positions_in(options, lines) if lines.shape[1] > 1 else np.where(lines < len(options), lines, -1).ravel()
            for options, lines in zip(self.options, cells, strict=True)
        ]

    def by_bundle(self, levels: Integers) -> Integers:
        """By row and bundle, the option that has the row's levels, or -1."""
        if self.are_alone:
            return levels
        return np.column_stack(self.positions([levels[:, own] for own in self.members]))

    def by_column(self, options: Integers) -> Integers:
        """By row and column, the level in the row's option."""
        if self.are_alone:
            return options
        levels = np.hstack([own[shown] for own, shown in zip(self.options, options.T, strict=True)])
        return np.ascontiguousarray(levels[:, np.concatenate(self.members).argsort()])

    def summed(self, by_level: Sequence[Numbers]) -> list[Numbers]:
        """For each bundle and option, the sum of what its members' levels have."""
        if self.are_alone:
            return list(by_level)
        return [each.sum(axis=1) for each in self.cells(by_level)]

    def joined(self, by_column: Prices) -> Prices:
        """The prices of the bundles, from what each of their columns adds to an option."""
        if self.are_alone:
            return by_column
        firsts = [own[0] for own in self.members]
        costs = [np.asarray(sum(by_column.costs[at] for at in own)) for own in self.members]
        return Prices(by_column.levels[:, firsts], by_column.origins[:, firsts], costs)
