"""The training rows of one class, as the fit sees them.

Rows that are alike are merged and put in a fixed order. So a whole weight gives the very card that so many copies of
the row would give.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lpgame.individuals.fitting.kernels import rows_at_amounts
from lpgame.individuals.moves import INDIFFERENCE, Menu, Moves
from lpgame.model.quantities import Floats, InProfits, Integers, Money
from lpgame.tables.bins import Bins
from lpgame.tables.columns.book import or_ones


@dataclass(frozen=True, eq=False)
class MergedRows:
    """The different rows of a class, with what each is worth and can afford.

    Attributes
    ----------
    levels : array
        A row of levels for each, numbered through all attributes.
    counts : array
        How many applicants each stands for.
    loss_factors : array
        What a wrong decision on it costs, as a multiple of the game's cost for the class.
    budgets : array
        The loss below which it would rather move than be declined, in profits of the class.
    weight : float
        The game's expected cost of getting the whole class wrong.
    strategic_share : float
        The share of the class that games the card.
    loss_tables : list of list of array
        By cost factor and attribute, what showing each level takes off the greatest profit, in a line for each origin.
        Empty if the class does not game.
    origins : array
        By row and attribute, the line of those tables that holds for it.
    """

    levels: Integers
    counts: Floats
    loss_factors: Floats
    budgets: Floats
    weight: Money
    strategic_share: float
    loss_tables: Sequence[Sequence[Floats]]
    origins: Integers

    @classmethod
    def of(
        cls,
        moves: Moves,
        bins: Mapping[str, Bins],
        cost_factors: Sequence[float],
        *,
        weight: Money,
        strategic_share: float,
    ) -> "MergedRows":
        """The rows of `moves`, which are all of one class, on these bins."""
        rows, book, menu = len(moves.applicants), moves.applicants.book, Menu(tuple(bins.values()))
        levels = np.column_stack([moves.applicants.levels(each) for each in bins.values()])
        loss_factors, profit_factors = or_ones(book.loss_factors, rows), or_ones(book.profit_factors, rows)
        loss_tables, origins = [], np.empty((rows, 0), dtype=np.intp)
        if strategic_share:
            out_of_reach = max(1.0, profit_factors.max())
            loss_tables = [_losses_in_profits(moves.scaled(factor), menu, out_of_reach) for factor in cost_factors]
            origins = moves.prices(menu).origins

        # Most origins follow from the level, and sorting by those would take time for nothing.
        own_origins = (origins != levels).any(axis=0) if strategic_share else []
        keys = [profit_factors, loss_factors, *origins[:, own_origins].T, *levels.T]
        order = np.lexsort(keys)
        is_new = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
        firsts = np.flatnonzero(np.append(True, is_new))
        different = order[firsts]
        return cls(
            levels=levels[different] + level_starts(bins)[:-1],
            counts=np.add.reduceat(or_ones(book.weights, rows)[order], firsts),
            loss_factors=loss_factors[different],
            budgets=(1 - INDIFFERENCE) * profit_factors[different],
            weight=weight,
            strategic_share=strategic_share,
            loss_tables=loss_tables,
            origins=origins[different],
        )

    def thinned(self, most: int) -> "MergedRows":
        """At most so many of the rows, evenly spaced by their costs, with all the class's money on them."""
        if len(self.counts) <= most:
            return self
        drawn = rows_at_amounts(*self._running_costs, (np.arange(most) + 0.5) / most)
        rows, draws = np.unique(drawn, return_counts=True)
        loss_factors = self.loss_factors[rows]
        counts = draws * loss_factors.mean() / loss_factors  # undoes the drawing by money
        sample = replace(
            self,
            levels=self.levels[rows],
            counts=counts,
            loss_factors=loss_factors,
            budgets=self.budgets[rows],
            origins=self.origins[rows],
        )
        return replace(sample, weight=self.weight * self.stake / sample.stake)

    def on_groups(self, group_of: Integers, starts: Integers) -> "MergedRows":
        """The same rows, where each group of levels is one level. A row enters a group by its cheapest level."""
        own_groups = [each - each.min() for each in np.split(group_of, starts[1:-1])]
        loss_tables = [list(map(_least_by_group, tables, own_groups)) for tables in self.loss_tables]
        return replace(self, levels=group_of[self.levels], loss_tables=loss_tables)

    @cached_property
    def losses(self) -> list[Floats]:
        """For each cost factor, the loss tables end to end."""
        return [np.concatenate([table.ravel() for table in tables]) for tables in self.loss_tables]

    @cached_property
    def loss_starts(self) -> Integers:
        """By row and attribute, where its line begins in `losses`."""
        lines, levels = np.array([table.shape for table in self.loss_tables[0]]).T
        sizes = lines * levels
        return np.asarray(sizes.cumsum() - sizes + self.origins * levels)

    @cached_property
    def shares_by_way(self) -> Floats:
        """The share of the class that stays put, and then that which games at each cost factor."""
        factors = len(self.loss_tables)
        return np.array([1 - self.strategic_share, *[self.strategic_share / max(factors, 1)] * factors])

    @cached_property
    def applicants(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def costs(self) -> Floats:
        """What a wrong decision on each row adds to the expected cost."""
        return self.weight * self.counts * self.loss_factors / self.applicants

    @cached_property
    def stake(self) -> Money:
        """The expected cost of getting all these rows wrong."""
        return float(self.costs.sum())

    @property
    def variance_factor(self) -> float:
        """The variance of the class's cost, if each applicant's chance of a wrong decision has the variance 1."""
        return float((self.costs**2 / self.counts).sum())

    def draw(self, size: int, random: np.random.Generator) -> Integers:
        """The positions of some rows, each drawn with a chance in proportion to its cost."""
        return rows_at_amounts(*self._running_costs, random.random(size))

    @cached_property
    def _running_costs(self) -> tuple[Floats, Integers]:
        """The running totals of the costs, and their guide table."""
        running = self.costs.cumsum()
        return running, running[:-1].searchsorted(np.arange(len(running)) / len(running) * running[-1], side="right")


def level_starts(bins: Mapping[str, Bins]) -> Integers:
    """Each attribute's first level if the levels are numbered through all attributes, and last their number."""
    return np.cumsum([0, *(len(each.labels) for each in bins.values())])


def _losses_in_profits(moves: Moves, menu: Menu, out_of_reach: InProfits) -> list[Floats]:
    """Every attribute's losses by origin and shown level. A level has the least loss of its choices."""
    greatest_profit = sum(part.max() for part in moves.parts(menu))
    tables = []
    for choices, by_choice in zip(moves.choices(menu), moves.losses(menu).costs, strict=True):
        losses = _least_by_group(by_choice, choices.rule_levels)[:, : len(choices.bins.labels)]
        in_profits = losses / greatest_profit if greatest_profit else np.full_like(losses, np.inf)
        tables.append(np.minimum(in_profits, out_of_reach))
    return tables


def _least_by_group(table: Floats, group_of_column: Integers) -> Floats:
    """A table with one column for each group, which holds the least of the group's columns."""
    least = np.full((group_of_column.max() + 1, len(table)), np.inf)
    for group, column in zip(group_of_column, table.T, strict=True):
        np.minimum(least[group], column, out=least[group])
    return least.T
