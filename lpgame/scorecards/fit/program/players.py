"""The strategic rows of a class in groups that can show the same things, and the cells within their reach.

A cell is one level of each attribute.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.fit.merged_rows import MergedRows
from lpgame.scorecards.fit.problem import Problem
from lpgame.tables.groups import row_kinds


class Showings(NamedTuple):
    """The group `groups[n]` can show the cell whose levels are `cells[n]`."""

    groups: Integers
    cells: Integers

    def __add__(self, other: "Showings") -> "Showings":  # type: ignore[override]
        """Those of both, each once."""
        groups, cells = np.append(self.groups, other.groups), np.concatenate([self.cells, other.cells])
        different = row_kinds([groups, *cells.T])[1] if len(groups) else groups
        return Showings(groups[different], cells[different])


class TooManyShowingsError(LpgameError):
    """There are at least `size` of them."""

    def __init__(self, size: int, most: int) -> None:
        super().__init__(
            f"The whole problem is too large to list: its rows can show at least {size:,} combinations of levels, "
            f"and the limit is {most:,}. Use fewer attributes or bins. While good rows stay put, solve() lists less."
        )
        self.size = size


@dataclass(frozen=True, eq=False)
class Players:
    """The groups of one class. A row is in one group at each cost factor.

    Attributes
    ----------
    problem, rows
        The rows of both classes, and those of this one.
    group_of : array
        By cost factor and row, its group.
    factors, members : array
        Each group's cost factor, by its position, and one of its rows.
    costs : array
        The money that rides on each group.
    """

    problem: Problem
    rows: MergedRows
    group_of: Integers
    factors: Integers
    members: Integers
    costs: Floats

    @classmethod
    def of(cls, problem: Problem, rows: MergedRows) -> "Players":
        count, budgets = len(rows.counts), np.unique(rows.budgets, return_inverse=True)[1]
        own_options = rows.options - rows.option_starts[:-1]
        group_of = np.empty((len(rows.loss_tables), count), dtype=np.intp)
        members: list[Integers] = []
        for factor, tables in enumerate(rows.loss_tables):
            pairs = list(zip(tables, rows.origins.T, strict=True))
            lines = [np.unique(table, axis=0, return_inverse=True)[1].ravel()[origins] for table, origins in pairs]
            # Whoever cannot even afford his own levels still has them, and so is like no other.
            own_loss = sum(table[origins, own] for (table, origins), own in zip(pairs, own_options.T, strict=True))
            apart = np.where(own_loss < rows.budgets, 0, 1 + np.arange(count))
            groups, firsts = row_kinds([*lines, budgets, apart])
            group_of[factor] = sum(len(each) for each in members) + groups
            members.append(firsts)
        factors = np.repeat(np.arange(len(members)), [len(each) for each in members])
        costs = np.bincount(group_of.ravel(), np.outer(rows.shares_by_way[1:], rows.costs).ravel()).astype(float)
        return cls(problem, rows, group_of, factors, np.concatenate([np.empty(0, np.intp), *members]), costs)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def staying(self) -> Showings:
        """Each group shows the own levels of one of its rows."""
        return Showings(np.arange(len(self)), self.rows.levels[self.members])

    def responses(self, points: Integers) -> Showings:
        """Each group shows the cell of the highest score that it can afford."""
        cells = self.staying.cells.copy()
        for factor in range(len(self.group_of)):
            groups = self.factors == factor
            (cells[groups],) = self.problem.responses(self.rows, self.members[groups], points, factor)
        return Showings(np.arange(len(self)), cells)

    def all_showings(self, most: int) -> Showings:
        """Every cell that each group can afford, unless there are more than `most`."""
        showings = self.staying
        for factor, tables in enumerate(self.rows.loss_tables):
            groups = np.flatnonzero(self.factors == factor)
            origins = self.rows.origins[self.members]
            # What a group loses in any case comes off first, so that each partial cell leads to a whole one.
            least = [table.min(axis=1) for table in tables]
            left = (self.rows.budgets[self.members] - sum(map(np.take, least, origins.T)))[groups]
            cells = np.empty((len(groups), 0), dtype=np.intp)
            for at, table in enumerate(tables):
                extra = table - least[at][:, None]
                by_level = []
                for level, losses in enumerate(extra.T):
                    after = left - losses[origins[groups, at]]
                    by_level.append((np.flatnonzero(after > 0), level, after[after > 0]))
                if (size := len(showings.groups) + sum(len(kept) for kept, _, _ in by_level)) > most:
                    raise TooManyShowingsError(size, most)
                kept = np.concatenate([each for each, _, _ in by_level])
                levels = np.concatenate([np.full(len(each), level) for each, level, _ in by_level])
                groups, left = groups[kept], np.concatenate([after for _, _, after in by_level])
                cells = np.column_stack([cells[kept], self.rows.option_starts[at] + levels])
            showings += Showings(groups, self.rows.levels_in(cells))
        return showings
