"""The training rows of one class, as the fit sees them.

Rows that are alike are merged and put in a fixed order. So a whole weight gives the very card that so many copies of
the row would give.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from lpgame.model.quantities import Floats, Integers, Money
from lpgame.scorecards.attack.moves import INDIFFERENCE, Menu, Moves
from lpgame.scorecards.attack.prices import Bundles
from lpgame.scorecards.attack.routes import Gamble, main_gambles, shares_of_gambles
from lpgame.scorecards.fit.kernels import rows_at_amounts
from lpgame.tables.bins import Bins
from lpgame.tables.columns.book import or_ones
from lpgame.tables.groups import row_kinds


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
    starts : array
        Each attribute's first level, and last the number of all levels.
    bundles : Bundles
        The attributes of the knapsack. Their options are made of levels, each numbered within its attribute.
    loss_tables : list of list of array
        By way and bundle, what showing each option takes off the greatest profit, in a line for each origin. There
        is a way for each cost factor and gamble, and none if the class does not game.
    markups : array or None
        Each cost factor over the first, if the losses grow in just that proportion.
    gambles : list of Gamble
        How a row may meet the checks, the safest first.
    origins : array
        By row and bundle, the line of those tables that holds for it.
    merged_into : array
        For each row that was merged, its position among these. It is empty once some are left out.
    """

    levels: Integers
    counts: Floats
    loss_factors: Floats
    budgets: Floats
    weight: Money
    strategic_share: float
    starts: Integers
    bundles: Bundles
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
        starts = level_starts(bins)
        bundles = Bundles.alone(np.diff(starts).tolist())
        if strategic_share:
            out_of_reach = max(1.0, profit_factors.max())
            by_gamble = [gamble.moves(moves) for gamble in gambles]
            origins, lines = _shared_origins([each.prices(menu).origins for each in by_gamble])
            bundles, new_options = _on_levels(by_gamble, menu, np.diff(starts))
            for factor in cost_factors:
                for own, own_lines, own_options in zip(by_gamble, lines, new_options, strict=True):
                    tables = _losses_in_profits(own.scaled(factor), menu, bundles, own_options)
                    pairs = zip(tables, own_lines, strict=True)
                    loss_tables.append([np.minimum(table[used], out_of_reach) for table, used in pairs])

        has_one_profit = not strategic_share or not any(np.ptp(part) for part in moves.parts(menu))
        is_proportional = has_one_profit and moves.pay == "always" and cost_factors[0] > 0
        return cls(
            levels=levels + starts[:-1],
            counts=or_ones(book.weights, rows),
            loss_factors=loss_factors,
            budgets=(1 - INDIFFERENCE) * profit_factors,
            weight=weight,
            strategic_share=strategic_share,
            starts=starts,
            bundles=bundles,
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
        """The same rows, where each group of levels is one level. A row enters a group by its cheapest level.

        `starts` has each attribute's first group.
        """
        cells = self.bundles.cells([each - each.min() for each in np.split(group_of, self.starts[1:-1])])
        bundles = Bundles.of(self.bundles.members, cells, np.diff(starts))
        new_options, sizes = bundles.positions(cells), [len(each) for each in bundles.options]
        loss_tables = [list(map(_least_by_option, tables, new_options, sizes)) for tables in self.loss_tables]
        merged = replace(self, levels=group_of[self.levels], starts=starts, bundles=bundles, loss_tables=loss_tables)
        origins = self.origins.copy()
        for at, own in enumerate(origins.T):
            # Origins may now pay alike. They stay apart by option, as a row that gains nothing stays in its own.
            option_of_origin = np.zeros(len(loss_tables[0][at]))
            option_of_origin[own] = merged.options[:, at]
            lines = np.column_stack([option_of_origin, *(tables[at] for tables in loss_tables)])
            _, firsts, alike = np.unique(lines, axis=0, return_index=True, return_inverse=True)
            own[:] = firsts[alike][own]
        return replace(merged, origins=origins)._merged()

    @cached_property
    def option_starts(self) -> Integers:
        """Each bundle's first option if they are numbered through all bundles, and last their number."""
        return np.cumsum([0, *map(len, self.bundles.options)])

    @cached_property
    def options(self) -> Integers:
        """By row and bundle, its own option, numbered so."""
        if self.bundles.are_alone:
            return self.levels
        return np.asarray(self.bundles.by_bundle(self.levels - self.starts[:-1]) + self.option_starts[:-1])

    def levels_in(self, options: Integers) -> Integers:
        """The levels that these options are made of."""
        if self.bundles.are_alone:
            return options
        return np.asarray(self.bundles.by_column(options - self.option_starts[:-1]) + self.starts[:-1])

    def points_of_options(self, points: Integers) -> Integers:
        """What each option scores under these points of the levels."""
        if self.bundles.are_alone:
            return points
        return np.concatenate(self.bundles.summed(np.split(points, self.starts[1:-1])))

    @cached_property
    def losses(self) -> list[Floats]:
        """For each way, the loss tables end to end."""
        return [np.concatenate([table.ravel() for table in tables]) for tables in self.loss_tables]

    @cached_property
    def loss_starts(self) -> Integers:
        """By row and bundle, where its line begins in `losses`."""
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


def _shared_origins(by_gamble: Sequence[Integers]) -> tuple[Integers, list[list[Integers]]]:
    """Origins that serve all gambles, by row and attribute. Then, by gamble and attribute, the line of each origin."""
    origins, firsts = np.empty_like(by_gamble[0]), []
    for at in range(origins.shape[1]):
        origins[:, at], first_rows = row_kinds([own[:, at] for own in by_gamble])
        firsts.append(first_rows)
    return origins, [[own[rows, at] for at, rows in enumerate(firsts)] for own in by_gamble]


def _on_levels(by_gamble: Sequence[Moves], menu: Menu, sizes: Integers) -> tuple[Bundles, list[list[Integers]]]:
    """The bundles on the card's levels, not on finer choices. Then, by gamble and bundle, where each option goes."""
    cells = [each.offers(menu).bundles.cells([own.rule_levels for own in each.choices(menu)]) for each in by_gamble]
    of_all_gambles = [np.vstack(each) for each in zip(*cells, strict=True)]
    bundles = Bundles.of(by_gamble[0].offers(menu).bundles.members, of_all_gambles, sizes)
    return bundles, list(map(bundles.positions, cells))


def _losses_in_profits(moves: Moves, menu: Menu, bundles: Bundles, new_options: Sequence[Integers]) -> list[Floats]:
    """The losses of these bundles, by origin and option. Each has the least loss of the options that it stands for."""
    greatest_profit = sum(part.max() for part in moves.parts(menu))
    tables = map(_least_by_option, moves.losses(menu).costs, new_options, map(len, bundles.options))
    return [losses / greatest_profit if greatest_profit else np.full_like(losses, np.inf) for losses in tables]


def _least_by_option(table: Floats, option_of_column: Integers, options: int) -> Floats:
    """A table with one column for each option, which holds the least of its columns. Those of the option -1 go."""
    least = np.full((options + 1, len(table)), np.inf)
    for option, column in zip(option_of_column, table.T, strict=True):
        np.minimum(least[option], column, out=least[option])
    return least[:-1].T
