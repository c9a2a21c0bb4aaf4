"""The training rows of one class, as the fit sees them.

Rows that are alike are merged and put in a fixed order. So a whole weight gives the very card that so many copies of
the row would give.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from lpgame.model.quantities import Floats, InProfits, Integers, Money
from lpgame.scorecards.attack.moves import INDIFFERENCE, Menu, Moves
from lpgame.scorecards.attack.routes import Gamble, main_gambles, shares_of_gambles
from lpgame.scorecards.fit.kernels import rows_at_amounts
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
        By way and attribute, what showing each level takes off the greatest profit, in a line for each origin. There
        is a way for each cost factor and gamble, and none if the class does not game.
    markups : array or None
        Each cost factor over the first, if the losses grow in just that proportion.
    gambles : list of Gamble
        How a row may meet the checks, the safest first.
    origins : array
        By row and attribute, the line of those tables that holds for it.
    merged_into : array
        For each row that was merged, its position among these. It is empty once some are left out.
    """

    levels: Integers
    counts: Floats
    loss_factors: Floats
    budgets: Floats
    weight: Money
    strategic_share: float
    loss_tables: Sequence[Sequence[Floats]]
    markups: Floats | None
    gambles: Sequence[Gamble]
    origins: Integers
    merged_into: Integers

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
        loss_tables, origins, gambles = [], np.empty((rows, 0), dtype=np.intp), main_gambles(moves.checks)
        if strategic_share:
            out_of_reach = max(1.0, profit_factors.max())
            by_gamble = [gamble.moves(moves) for gamble in gambles]
            origins, lines = _shared_origins([each.prices(menu).origins for each in by_gamble])
            for factor in cost_factors:
                for own, own_lines in zip(by_gamble, lines, strict=True):
                    tables = _losses_in_profits(own.scaled(factor), menu, out_of_reach)
                    loss_tables.append([table[used] for table, used in zip(tables, own_lines, strict=True)])

        has_one_profit = not strategic_share or not any(np.ptp(part) for part in moves.parts(menu))
        is_proportional = has_one_profit and moves.pay == "always" and cost_factors[0] > 0
        return cls(
            levels=levels + level_starts(bins)[:-1],
            counts=or_ones(book.weights, rows),
            loss_factors=loss_factors,
            budgets=(1 - INDIFFERENCE) * profit_factors,
            weight=weight,
            strategic_share=strategic_share,
            loss_tables=loss_tables,
            markups=np.divide(cost_factors, cost_factors[0]) if is_proportional else None,
            gambles=gambles,
            origins=origins,
            merged_into=np.arange(rows),
        )._merged()

    def _merged(self) -> "MergedRows":
        """Rows that are alike as one, in a fixed order."""
        amounts = [each for each in (self.budgets, self.loss_factors) if np.ptp(each)]
        keys = [*self.levels.T[::-1], *self.origins.T, *(np.unique(each, return_inverse=True)[1] for each in amounts)]
        kind_of_row, firsts = row_kinds(keys)
        counts = np.bincount(kind_of_row, self.counts).astype(float)
        return replace(self._taken(firsts), counts=counts, merged_into=kind_of_row[self.merged_into])

    def _taken(self, rows: Integers) -> "MergedRows":
        names = ("levels", "counts", "loss_factors", "budgets", "origins")
        by_row = {name: getattr(self, name).take(rows, axis=0) for name in names}
        return replace(self, merged_into=self.merged_into[:0], **by_row)

    def thinned(self, most: int) -> "MergedRows":
        """At most so many of the rows, evenly spaced by their costs, with all the class's money on them."""
        if len(self.counts) <= most:
            return self
        drawn = rows_at_amounts(*self._running_costs, (np.arange(most) + 0.5) / most)
        rows, draws = np.unique(drawn, return_counts=True)
        loss_factors = self.loss_factors[rows]
        counts = draws * loss_factors.mean() / loss_factors  # undoes the drawing by money
        sample = replace(self._taken(rows), counts=counts)
        return replace(sample, weight=self.weight * self.stake / sample.stake)

    def on_groups(self, group_of: Integers, starts: Integers) -> "MergedRows":
        """The same rows, where each group of levels is one level. A row enters a group by its cheapest level."""
        own_groups = [each - each.min() for each in np.split(group_of, starts[1:-1])]
        loss_tables = [list(map(_least_by_group, tables, own_groups)) for tables in self.loss_tables]
        origins = self.origins.copy()
        for at, own in enumerate(origins.T):
            # Origins may now pay alike. They stay apart by group, as a row that gains nothing stays in its own.
            group_of_origin = np.zeros(len(loss_tables[0][at]))
            group_of_origin[own] = group_of[self.levels[:, at]]
            lines = np.column_stack([group_of_origin, *(tables[at] for tables in loss_tables)])
            _, firsts, alike = np.unique(lines, axis=0, return_index=True, return_inverse=True)
            own[:] = firsts[alike][own]
        return replace(self, levels=group_of[self.levels], loss_tables=loss_tables, origins=origins)._merged()

    @cached_property
    def losses(self) -> list[Floats]:
        """For each way, the loss tables end to end."""
        return [np.concatenate([table.ravel() for table in tables]) for tables in self.loss_tables]

    @cached_property
    def loss_starts(self) -> Integers:
        """By row and attribute, where its line begins in `losses`."""
        lines, levels = np.array([table.shape for table in self.loss_tables[0]]).T
        sizes = lines * levels
        return np.asarray(sizes.cumsum() - sizes + self.origins * levels)

    @property
    def cost_factors(self) -> int:
        return len(self.loss_tables) // len(self.gambles)

    @cached_property
    def shares_by_way(self) -> Floats:
        """The share of the class that stays put, and then that for which each way counts."""
        gaming = shares_of_gambles(self.gambles, self.cost_factors) if self.strategic_share else np.empty(0)
        return np.append(1 - self.strategic_share, np.multiply(self.strategic_share, gaming))

    @cached_property
    def checked_by_way(self) -> Floats:
        """The same for being checked, which befalls whoever reaches the cut-off by any gamble."""
        is_boldest = np.tile(np.arange(len(self.gambles)) == len(self.gambles) - 1, self.cost_factors)
        return np.append(1 - self.strategic_share, is_boldest * self.strategic_share / max(self.cost_factors, 1))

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


def pair_totals(rows: Integers, amounts: Floats, levels: int) -> Floats:
    """For each pair of levels, the sum of the amounts of the rows that have both."""
    row_starts = np.arange(0, rows.size + 1, rows.shape[1])
    dummies = sparse.csr_array((np.ones(rows.size), rows.ravel(), row_starts), (len(rows), levels))
    weighted = sparse.csr_array((amounts.repeat(rows.shape[1]), rows.ravel(), row_starts), dummies.shape)
    return np.asarray((dummies.T @ weighted).toarray())


def row_kinds(keys: Sequence[Integers]) -> tuple[Integers, Integers]:
    """Number the different combinations of the keys, in their order. Return each row's number, and a row of each."""
    joint, room = np.zeros(len(keys[0]), dtype=np.int64), 1
    for key in keys:
        least = int(key.min())
        size = int(key.max()) - least + 1
        if room * size > np.iinfo(np.int64).max:
            joint, room = np.unique(joint, return_inverse=True)[1].astype(np.int64), len(joint)
        joint, room = joint * size + (key - least), room * size
    kind_of_row, kinds = pd.factorize(joint, sort=True)
    row_of_kind = np.empty(len(kinds), dtype=np.intp)
    row_of_kind[kind_of_row] = np.arange(len(joint))
    return kind_of_row, row_of_kind


def _shared_origins(by_gamble: Sequence[Integers]) -> tuple[Integers, list[list[Integers]]]:
    """Origins that serve all gambles, by row and attribute. Then, by gamble and attribute, the line of each origin."""
    origins, firsts = np.empty_like(by_gamble[0]), []
    for at in range(origins.shape[1]):
        origins[:, at], first_rows = row_kinds([own[:, at] for own in by_gamble])
        firsts.append(first_rows)
    return origins, [[own[rows, at] for at, rows in enumerate(firsts)] for own in by_gamble]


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
