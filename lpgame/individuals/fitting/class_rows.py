"""The training rows of one class, as the fit sees them.

Rows that are alike are merged and put in a fixed order. So a whole weight gives the very card that so many copies of
the row would give.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits, Integers, Money
from lpgame.tables.columns.book import Book, or_ones

_BUDGET: InProfits = 1 - 1e-12  # a move that leaves less than this much rounding is not worth making


@dataclass(frozen=True, eq=False)
class ClassRows:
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
        For each cost factor, what each move takes off the greatest profit. See `Problem.loss_starts`.
    """

    levels: Integers
    counts: Floats
    loss_factors: Floats
    budgets: Floats
    weight: Money
    strategic_share: float
    losses: Sequence[Floats]

    @classmethod
    def of(
        cls,
        levels: Integers,
        book: Book,
        *,
        weight: Money,
        strategic_share: float,
        games: Sequence[Game],
        parts: Sequence[Floats],
    ) -> "ClassRows":
        """`games` have the costs of faking at each factor, and `parts` what each level earns a row that passes."""
        loss_factors = or_ones(book.loss_factors, len(levels))
        profit_factors = or_ones(book.profit_factors, len(levels))
        narrow_levels = levels.astype(np.min_scalar_type(levels.max()))  # small integers sort far faster
        order = np.lexsort([profit_factors, loss_factors, *narrow_levels.T])
        is_new = np.diff(levels[order], axis=0).any(axis=1)
        is_new |= (np.diff(loss_factors[order]) != 0) | (np.diff(profit_factors[order]) != 0)
        firsts = np.flatnonzero(np.append(True, is_new))
        different = order[firsts]
        return cls(
            levels=levels[different],
            counts=np.add.reduceat(or_ones(book.weights, len(levels))[order], firsts),
            loss_factors=loss_factors[different],
            budgets=_BUDGET * profit_factors[different],
            weight=weight,
            strategic_share=strategic_share,
            losses=[_losses_in_profits(game, parts, out_of_reach=max(1.0, profit_factors.max())) for game in games],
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
        running = self._running_costs
        return np.asarray(running[:-1].searchsorted(random.random(size) * running[-1], side="right"))

    @cached_property
    def _running_costs(self) -> Floats:
        return self.costs.cumsum()


def _losses_in_profits(game: Game, parts: Sequence[Floats], out_of_reach: InProfits) -> Floats:
    """Every attribute's losses by true and shown level, end to end."""
    greatest_profit = sum(part.max() for part in parts)
    losses = []
    for attribute, part in zip(game.attributes, parts, strict=True):
        paid = attribute.move_costs
        if game.pay == "on_pass":
            paid = np.where(np.isfinite(paid), np.minimum(paid, part), np.inf)
        loss = paid + (part.max() - part)
        if greatest_profit:
            losses.append(np.minimum(loss / greatest_profit, out_of_reach))
        else:
            losses.append(np.full_like(loss, out_of_reach))
    return np.concatenate([each.ravel() for each in losses])
