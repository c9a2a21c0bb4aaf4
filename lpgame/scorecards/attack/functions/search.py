"""The state of a search for cheap ways through a model: the best found so far for each row."""

from collections.abc import Iterator

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.attack.functions.grid import Grid

_CELLS_AT_ONCE = 2_000_000  # rows times candidates times attributes: bounds the memory of a step


class Search:
    """A model's rows, each with the cheapest passing levels that it has tried. The levels are the choices of a grid.

    `prices` has a matrix for each attribute, by origin and shown level, and `sizes` its number of levels. Methods take
    positions among the rows. Candidates are arrays of levels by row, candidate and attribute.
    """

    def __init__(self, grid: Grid, passes: Booleans, rows: Integers) -> None:
        """Only `rows` are searched."""
        prices = grid.prices
        self.grid = grid
        self.threshold = grid.model.threshold
        self.prices = prices.costs
        self.sizes = [each.shape[1] for each in prices.costs]
        self.origins = prices.origins
        self.levels = prices.levels
        self.shown = self.levels.copy()
        self.costs = np.where(passes, prices.total(prices.levels), np.inf)
        # By row and attribute, the least that any level costs. No way through costs less than its bound.
        self.least = np.column_stack([each.min(axis=1)[self.origins[:, at]] for at, each in enumerate(self.prices)])
        self.least_chances = np.full(len(passes), np.inf)  # among all that each row has tried
        self.bounds = np.full(len(passes), np.inf)
        self.bounds[rows] = self.least[rows].sum(axis=1)

    def open_rows(self, budgets: Floats | float = np.inf) -> Integers:
        """The rows that may yet find a way that is cheaper than their best, and than their budget."""
        return np.flatnonzero(self.bounds < np.minimum(self.costs, budgets))

    def rows_in_doubt(self, budgets: Floats) -> Integers:
        """The rows that have found no way for less than their budget, though there may be one."""
        return np.flatnonzero((self.bounds < budgets) & (budgets <= self.costs))

    def blocks(self, rows: Integers, candidates: int) -> Iterator[Integers]:
        """The rows, few enough at a time that each can have so many candidates."""
        step = max(_CELLS_AT_ONCE // (candidates * len(self.prices)), 1)
        return (rows[start : start + step] for start in range(0, len(rows), step))

    def costs_of(self, rows: Integers, candidates: Integers) -> Floats:
        """What each candidate costs its row."""
        own = self.origins[rows]
        return np.asarray(sum(each[own[:, at, None], candidates[:, :, at]] for at, each in enumerate(self.prices)))

    def attempt(self, rows: Integers, candidates: Integers, is_asked: Booleans) -> Floats:
        """Ask the model about the marked candidates, and keep what passes. The others get an infinite chance."""
        chances = np.full(is_asked.shape, np.inf)
        owners = rows[np.nonzero(is_asked)[0]]
        asked = candidates[is_asked]
        chances[is_asked] = self.grid.model.chances(owners, self.grid.values(owners, asked))
        np.minimum.at(self.least_chances, rows, chances.min(axis=1, initial=np.inf))
        passes = chances[is_asked] <= self.threshold
        self.keep(owners[passes], asked[passes])
        return chances

    def keep(self, owners: Integers, passing: Integers) -> None:
        """Let each row keep the cheapest of its passing levels, and of equally cheap ones those with fewest moves."""
        rows = np.unique(owners)
        costs = np.concatenate([self.costs[rows], self.costs_of(owners, passing[:, None])[:, 0]])
        owners = np.concatenate([rows, owners])
        passing = np.concatenate([self.shown[rows], passing])
        moves = (passing != self.levels[owners]).sum(axis=1)
        order = np.lexsort((moves, costs, owners))
        best = order[np.searchsorted(owners[order], rows)]
        self.shown[rows] = passing[best]
        self.costs[rows] = costs[best]
