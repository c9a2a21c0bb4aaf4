"""The training rows of one class, as the fit sees them.

Rows that are alike are merged and put in a fixed order. So a whole weight gives the very card that so many copies of
the row would give.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.individuals.fitting.kernels import rows_at_amounts
from lpgame.individuals.moves import INDIFFERENCE, Menu, Moves, Prices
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
    losses : list of array
        For each cost factor, what each move takes off the greatest profit. Empty if the class does not game.
    loss_starts : array
        By row and attribute, where its losses of showing each level begin.
    """

    levels: Integers
    counts: Floats
    loss_factors: Floats
    budgets: Floats
    weight: Money
    strategic_share: float
    losses: Sequence[Floats]
    loss_starts: Integers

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
        losses, loss_starts = [], np.empty((rows, 0), dtype=np.intp)
        if strategic_share:
            out_of_reach = max(1.0, profit_factors.max())
            losses = [_losses_in_profits(moves.scaled(factor), menu, out_of_reach) for factor in cost_factors]
            loss_starts = _loss_starts(moves.prices(menu), menu)

        # Most origins follow from the level, and sorting by those would take time for nothing.
        own_origins = (moves.prices(menu).origins != levels).any(axis=0) if strategic_share else []
        keys = [profit_factors, loss_factors, *loss_starts[:, own_origins].T, *levels.T]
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
            losses=losses,
            loss_starts=loss_starts[different],
        )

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


def _losses_in_profits(moves: Moves, menu: Menu, out_of_reach: InProfits) -> Floats:
    """Every attribute's losses by origin and shown level, end to end. A level has the least loss of its choices."""
    greatest_profit = sum(part.max() for part in moves.parts(menu))
    by_attribute = []
    for choices, by_choice in zip(moves.choices(menu), moves.losses(menu).costs, strict=True):
        by_level = np.full((len(choices.bins.labels) + 1, len(by_choice)), np.inf)
        for level, own in zip(choices.rule_levels, by_choice.T, strict=True):
            np.minimum(by_level[level], own, out=by_level[level])
        by_attribute.append(by_level[:-1].T.ravel())
    losses = np.concatenate(by_attribute)
    return np.minimum(losses / greatest_profit, out_of_reach) if greatest_profit else np.full_like(losses, out_of_reach)


def _loss_starts(prices: Prices, menu: Menu) -> Integers:
    sizes = np.array([len(bins.labels) for bins in menu.bins])
    matrix_sizes = sizes * [len(each) for each in prices.costs]
    return np.asarray(matrix_sizes.cumsum() - matrix_sizes + prices.origins * sizes)
