"""The training rows of one class, as the fit sees them.

Rows that are alike are merged, in the order of their first ones.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.scorecards.attack.moves import INDIFFERENCE, Menu, Moves
from lpgame.scorecards.attack.prices import Bundles
from lpgame.scorecards.attack.routes import Gamble, main_gambles, shares_of_gambles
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
        As how many equal applicants each counts.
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
        For each row that was merged, its position among these.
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
    def of(cls, moves: Moves, bins: Mapping[str, Bins], cost_factors: Sequence[float]) -> "MergedRows":
        """The rows of `moves`, which are all of one class, on these bins."""
        stakes, strategic_share = moves.training.stakes, float(moves.applicants.strategic_shares[0])
        rows, book, menu = len(moves.applicants), moves.applicants.book, Menu(tuple(bins.values()))
        levels = np.column_stack([moves.applicants.levels(each) for each in bins.values()])
        loss_factors, profit_factors = or_ones(book.loss_factors, rows), or_ones(book.profit_factors, rows)
        loss_tables, origins, gambles = [], np.empty((rows, 0), dtype=np.intp), main_gambles(moves.checks)
        starts, markups = level_starts(bins), None
        bundles = Bundles.alone(np.diff(starts).tolist())
        if strategic_share:
            out_of_reach = max(1.0, profit_factors.max())
            by_gamble = [gamble.moves(moves) for gamble in gambles]
            origins, lines = _shared_origins([each.prices(menu).origins for each in by_gamble])
            bundles, new_options = _on_levels(by_gamble, menu, np.diff(starts))
            if moves.pay == "always" and cost_factors[0] > 0 and not any(np.ptp(part) for part in moves.parts(menu)):
                markups = np.divide(cost_factors, cost_factors[0])
            for factor in cost_factors if markups is None else cost_factors[:1]:
                for own, own_lines, own_options in zip(by_gamble, lines, new_options, strict=True):
                    tables = _losses_in_profits(own.scaled(factor), menu, bundles, own_options)
                    pairs = zip(tables, own_lines, strict=True)
                    loss_tables.append([np.minimum(table[used], out_of_reach) for table, used in pairs])
            if markups is not None:
                loss_tables = [[each * table for table in tables] for each in markups for tables in loss_tables]
        return cls(
            levels=levels + starts[:-1],
            counts=or_ones(moves.applicants.evidence, rows),
            loss_factors=loss_factors,
            budgets=(1 - INDIFFERENCE) * profit_factors,
            weight=stakes.miss_weight if moves.applicants.is_bad[0] else stakes.false_alarm_weight,
            strategic_share=strategic_share,
            starts=starts,
            bundles=bundles,
            loss_tables=loss_tables,
            markups=markups,
            gambles=gambles,
            origins=origins,
            merged_into=np.arange(rows),
        )._merged()

    def _merged(self) -> "MergedRows":
        amounts = [pd.factorize(each)[0] for each in (self.budgets, self.loss_factors) if np.ptp(each)]
        kind_of_row, firsts = row_kinds([*self.levels.T, *self.origins.T, *amounts], is_sorted=False)
        by_row = {name: getattr(self, name)[firsts] for name in ("levels", "loss_factors", "budgets", "origins")}
        counts = np.bincount(kind_of_row, self.counts).astype(float)
        return replace(self, counts=counts, merged_into=kind_of_row[self.merged_into], **by_row)

    def merged_under(self, stand_ins: Integers, has_points: Booleans) -> "MergedRows":
        """Fewer rows, for cards on which each level has its stand-in's points and only some attributes have any."""
        if not self.strategic_share:
            return replace(self, levels=stand_ins[self.levels])._merged()
        if self.markups is None or not self.bundles.are_alone:  # an attribute without points can still cost a row
            return self
        levels, origins = (np.where(has_points, each, each[0]) for each in (self.levels, self.origins))
        return replace(self, levels=levels, origins=origins)._merged()

    def without_lies(self) -> "MergedRows":
        return replace(self, strategic_share=0.0, loss_tables=[], origins=self.origins[:, :0])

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

    def batch(self, size: int, phase: float = 0.5) -> tuple[Integers | slice, Floats, Floats]:
        """At most so many rows, the money that each stands for, and its share of the class."""
        if len(self.costs) <= size:
            return slice(None), self.costs, self.counts / self.applicants
        drawn, stakes = self.drawn(size, phase), np.full(size, self.stake / size)
        return drawn, stakes, stakes / self.weight / self.loss_factors[drawn]

    def drawn(self, size: int, phase: float = 0.5) -> Integers:
        """The positions of so many rows, evenly spaced by their costs from a `phase` on. Some may come twice."""
        return self._running_costs.searchsorted((np.arange(size) + phase) * (self.stake / size), side="right")

    @cached_property
    def _running_costs(self) -> Floats:
        return self.costs.cumsum()[:-1]


def level_starts(bins: Mapping[str, Bins]) -> Integers:
    """Each attribute's first level if the levels are numbered through all attributes, and last their number."""
    return np.cumsum([0, *(len(each.labels) for each in bins.values())])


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
