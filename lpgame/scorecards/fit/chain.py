"""A card's levels in a row, in which neighbours can be joined so that they share their points.

A ladder keeps its order. Categories without one are sorted by their points. A level beside a ladder, such as that of
empty cells, stands apart, unless it has only a few rows: it then follows the rung with the nearest points.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.fit.problem import Problem

# A level needs so many rows to have points of its own. In a small table, this share of the rows will do.
_ENOUGH_ROWS = 30
_ENOUGH_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Chain:
    """Link i lies between the levels `order[i]` and `order[i + 1]`. A block is a run of joined levels.

    Attributes
    ----------
    problem, unjoined_points
        The rows, and each level's own points.
    order : array
        The levels, attribute by attribute.
    is_link, is_joined : array of bool
        Whether each level may be joined to the next, and whether it is.
    """

    problem: Problem
    unjoined_points: Floats
    order: Integers
    is_link: Booleans
    is_joined: Booleans

    @classmethod
    def of(cls, problem: Problem, points: Floats) -> "Chain":
        """The chain in which neighbours with equal points are joined."""
        order: list[int] = []
        is_link: list[bool] = []
        for first, stop, ladder in zip(problem.starts, problem.starts[1:], problem.ladders, strict=False):
            linked, apart = list(range(ladder.start, ladder.stop)), []
            if not linked or not np.ptp(points[first:stop]):
                linked = sorted(range(first, stop), key=points.__getitem__)
            for level in range(first + len(linked), stop):
                if problem.level_shares[level] >= _enough(problem):
                    apart.append(level)
                else:
                    linked.insert(int(np.abs(points[linked] - points[level]).argmin()) + 1, level)
            order += linked + apart
            is_link += [True] * (len(linked) - 1) + [False] * (1 + len(apart))
        links = np.array(is_link[:-1], dtype=bool)
        return cls(problem, points, np.array(order), links, links & (np.diff(points[order]) == 0))

    @cached_property
    def points(self) -> Floats:
        """Each level's points: the mean over the rows of its block."""
        totals = np.bincount(self._block_of, self.problem.level_weights * self.unjoined_points)
        return np.asarray(totals / self._block_shares)[self._block_of]

    @property
    def groups(self) -> Integers:
        """Each level's block, numbered as `Problem.on_groups` needs them."""
        return np.asarray(pd.factorize(self._block_of)[0])

    def links_in(self, attributes: Booleans) -> Booleans:
        """The links of these attributes that are not yet joined."""
        return self.is_link & ~self.is_joined & attributes[self.problem.attribute_of[self.order[:-1]]]

    def closest(self, links: Booleans) -> int:
        """Of these links, the one whose joining changes the rows' scores least (Ward's criterion)."""
        shares = self._block_shares[self._block_of[self.order]]
        changes = np.diff(self.points[self.order]) ** 2 / (1 / shares[1:] + 1 / shares[:-1])
        return int(np.where(links, changes, np.inf).argmin())

    def joined(self, link: int) -> "Chain":
        is_joined = self.is_joined.copy()
        is_joined[link] = True
        return replace(self, is_joined=is_joined)

    def without_small_blocks(self, attributes: Booleans) -> "Chain":
        """The chain in which, in these attributes, each block of a few rows is joined to a neighbour."""
        chain = self
        while True:
            is_small = (chain._block_shares < _enough(self.problem))[chain._block_of[self.order]]
            links = chain.links_in(attributes) & (is_small[1:] | is_small[:-1])
            if not links.any():
                return chain
            chain = chain.joined(chain.closest(links))

    @cached_property
    def _block_of(self) -> Integers:
        block_of = np.empty(len(self.order), dtype=np.intp)
        block_of[self.order] = np.append(0, (~self.is_joined).cumsum())
        return block_of

    @cached_property
    def _block_shares(self) -> Floats:
        return np.asarray(np.bincount(self._block_of, self.problem.level_weights), dtype=float)


def _enough(problem: Problem) -> float:
    """The share of all rows that a level needs."""
    return min(_ENOUGH_ROWS / problem.applicants, _ENOUGH_SHARE)
