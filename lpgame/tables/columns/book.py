"""What differs from row to row besides the attributes: weights, and the money at stake.

The paper's game knows one profit and one cost for each kind of mistake, so it gets the mean of a money column over the
class concerned. Each row keeps its own amount as a factor on that mean.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.model.stakes import Stakes
from lpgame.tables.columns.cells import Cells
from lpgame.tables.columns.reading import DecimalClues, read_numbers
from lpgame.tables.scenario import MONEY_OF_BAD_ROWS, Scenario


@dataclass(frozen=True, eq=False)
class Book:
    """The weights and the money of some rows. An array is None where it would hold only ones.

    Attributes
    ----------
    weights : array or None
        How many applicants each row stands for.
    loss_factors : array or None
        What a wrong decision on each row costs, as a multiple of the game's `miss_cost` or `false_alarm_cost`.
    profit_factors : array or None
        What passing is worth to each row, as a multiple of the game's `profit` or of `good_profit`.
    good_strategic_share : float
        The share of the good rows that game a card.
    good_profit : float
        What passing is worth to a good row.
    groups : array or None
        A number that the rows of one applicant share. None if each row is an applicant of its own.
    counts : array or None
        How many observed applicants each row is. The `weights` include that.
    """

    weights: Floats | None = None
    loss_factors: Floats | None = None
    profit_factors: Floats | None = None
    good_strategic_share: float = 0.0
    good_profit: Money = 0.0
    groups: Integers | None = None
    counts: Floats | None = None

    def take(self, rows: Integers | Booleans | slice) -> "Book":
        def taken(array: NDArray[Any] | None) -> NDArray[Any] | None:
            return None if array is None else array[rows]

        return replace(
            self,
            weights=taken(self.weights),
            loss_factors=taken(self.loss_factors),
            profit_factors=taken(self.profit_factors),
            groups=taken(self.groups),
            counts=taken(self.counts),
        )

    @staticmethod
    def joined(books: Sequence["Book"]) -> "Book":
        """The book of several parts of one table, one after the other."""
        names = [name for name, each in vars(books[0]).items() if isinstance(each, np.ndarray)]
        arrays: dict[str, Any] = {name: np.concatenate([getattr(book, name) for book in books]) for name in names}
        return replace(books[0], **arrays)

    @property
    def about_weights(self) -> list[str]:
        """A hint for when rows with sampling weights prove nothing, as those weights may be meant as counts."""
        if self.weights is None or self.counts is not None:
            return []
        return ["A weight adds no evidence. If a row stands for so many observed applicants, give its column as count."]

    def shares(self, is_bad: Booleans, bad_share: float) -> Floats:
        """Each row's share of all applicants, of whom `bad_share` are bad."""
        weights = or_ones(self.weights, len(is_bad))
        bad, good = weights[is_bad].sum(), weights[~is_bad].sum()
        return np.asarray(weights * np.where(is_bad, bad_share / bad, (1 - bad_share) / good))

    def mean(self, values: NDArray[Any]) -> float:
        """The mean over applicants of one value for each row."""
        return float(np.average(values, weights=self.weights))

    def mean_loss(self, mistakes: NDArray[Any]) -> float:
        """As `mean`, with each row's chance of a wrong decision counted by what that costs."""
        return self.mean(mistakes if self.loss_factors is None else mistakes * self.loss_factors)


def effective_rows(weights: Floats) -> float:
    """How many equal rows would tell as much as rows of these weights: Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))


def money_means(scenario: Scenario, stakes: Stakes) -> dict[str, Money]:
    """The class means that stand for the scenario's money columns in the paper's game, by the scenario's keys."""
    return {name: amount for name, amount in stakes.stake_arguments.items() if name in scenario.money_columns}


def or_ones(array: Floats | None, rows: int) -> Floats:
    """One of a book's arrays, written out."""
    return np.ones(rows) if array is None else array


def read_amounts(frame: pd.DataFrame, name: str, kept: Booleans, clues: DecimalClues, use: str) -> Floats:
    """A column of weights, counts or money, for all rows. Those that are kept must have a number of 0 or more."""
    amounts = read_numbers(Cells(name, frame[name], kept), clues)
    is_wrong = kept & ~(np.isfinite(amounts) & (amounts >= 0))
    if is_wrong.any():
        row = int(is_wrong.argmax())
        found = "is empty" if np.isnan(amounts[row]) else f"has {amounts[row]:g}"
        kind = "negative" if amounts[row] < 0 else "empty or infinite"
        raise LpgameError(
            f"Column {name!r} gives the {use}, but data row {row + 1} {found}. The {use} cannot be {kind}: "
            f"give every good and bad row a number of 0 or more (wrong cells: {is_wrong.sum():,})."
        )
    if use == "count" and (is_broken := kept & (amounts != np.round(amounts))).any():
        raise LpgameError(
            f"Column {name!r} gives the count, but data row {is_broken.argmax() + 1} has {amounts[is_broken][0]:g}. "
            "A count is a whole number of applicants. Give a sampling weight as weight."
        )
    return amounts


def normalised_weights(weights: Floats, counts: Floats | None = None) -> Floats | None:
    """Whole weights stay, and so give the game of repeated rows. Others get a mean of 1 over the rows and `counts`."""
    if (weights != np.round(weights)).any():
        weights = weights / np.average(weights, weights=counts)
    return None if (weights == 1).all() else weights


def class_means(money: Mapping[str, Floats], is_bad: Booleans, weights: Floats | None) -> dict[str, Money]:
    """The mean of each key's money over the class that it is about."""
    means = {}
    for name, amounts in money.items():
        in_class = is_bad if name in MONEY_OF_BAD_ROWS else ~is_bad
        own = amounts[in_class]
        # A constant column must give its very number, and a mean of many copies may not.
        means[name] = float(np.average(own, weights=Book(weights).take(in_class).weights) if np.ptp(own) else own[0])
        if not means[name]:
            raise LpgameError(f"The column for {name} is 0 in every row that it is about. Give another, or a number.")
    return means


def book_of(
    scenario: Scenario,
    is_bad: Booleans,
    weights: Floats | None,
    money: Mapping[str, Floats],
    means: Mapping[str, Money],
) -> Book:
    """The book of some rows, with their `money` by the scenario's keys as factors on the game's `means`."""

    def factors(of_bad_rows: str, of_good_rows: str) -> Floats | None:
        if of_bad_rows not in money and of_good_rows not in money:
            return None
        by_row = np.ones(len(is_bad))
        for name, in_class in ((of_bad_rows, is_bad), (of_good_rows, ~is_bad)):
            if name in money:
                by_row[in_class] = money[name][in_class] / means[name]
        return None if (by_row == 1).all() else by_row

    profit_factors = factors("profit", "good_profit")
    if profit_factors is not None and scenario.pay == "on_pass":
        raise LpgameError('A profit that differs by row needs pay = "always". Give that, or one profit for all rows.')
    good_profit = scenario.good_profit if isinstance(scenario.good_profit, float) else means.get("good_profit", 0.0)
    loss_factors = factors("miss_cost", "false_alarm_cost")
    return Book(weights, loss_factors, profit_factors, scenario.good_strategic_share, good_profit)
