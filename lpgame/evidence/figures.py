"""A rule's figures on rows: what its mistakes cost, and how well its risks rank the classes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Booleans, Floats
from lpgame.model.results import Figures
from lpgame.model.stakes import TIE, Stakes
from lpgame.tables.columns.book import Book, or_ones


@dataclass(frozen=True, eq=False)
class DecidedRows:
    """What a rule makes of some rows as they stand. `risks` says how bad each looks, and `passes` if it is approved."""

    stakes: Stakes = field(repr=False)
    is_bad: Booleans = field(repr=False)
    book: Book = field(repr=False)
    risks: Floats = field(repr=False)
    passes: Booleans = field(repr=False)

    @cached_property
    def today(self) -> Figures:
        """The figures of these decisions, before any further lie."""
        return figures_of_mistakes(self.stakes, self.passes == self.is_bad, self.is_bad, self.book)

    @property
    def curve(self) -> "ApprovalCurve":
        """How well the risks rank the classes."""
        return ApprovalCurve.of(self.risks, self.is_bad, self.book.weights)

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of all applicants, with the classes weighted by `bad_share`."""
        return self.book.shares(self.is_bad, self.stakes.bad_share)

    @cached_property
    def losses(self) -> Floats:
        """What a wrong decision on each row costs."""
        by_class = np.where(self.is_bad, self.stakes.miss_cost, self.stakes.false_alarm_cost)
        return by_class * or_ones(self.book.loss_factors, len(self.is_bad))


def figures_of_mistakes(stakes: Stakes, mistakes: Floats | Booleans, is_bad: Booleans, book: Book) -> Figures:
    """Sum up each row's chance of a wrong decision: of being approved if it is bad, and declined if it is good."""
    bad_book, approved = book.take(is_bad), mistakes[is_bad]
    good_book, declined = book.take(~is_bad), mistakes[~is_bad]
    miss_rate, false_alarm_rate = bad_book.mean(approved), good_book.mean(declined)
    return Figures(
        expected_cost=stakes.expected_cost(bad_book.mean_loss(approved), good_book.mean_loss(declined)),
        error=stakes.error(miss_rate, false_alarm_rate),
        miss_rate=miss_rate,
        false_alarm_rate=false_alarm_rate,
    )


class ApprovalCurve(NamedTuple):
    """The shares of the good and of the bad rows that each cut-off approves, from nobody to everyone."""

    good: Floats
    bad: Floats

    @classmethod
    def of(cls, risks: Floats, is_bad: Booleans, weights: Floats | None) -> "ApprovalCurve":
        distinct = np.unique(risks)
        cutoffs = distinct[np.append(distinct[1:] > distinct[:-1] + TIE, True)]  # each ends a tie
        good, bad = (
            _shares_up_to(cutoffs, risks[in_class], None if weights is None else weights[in_class])
            for in_class in (~is_bad, is_bad)
        )
        return cls(np.append(0.0, good), np.append(0.0, bad))

    @property
    def auc(self) -> float:
        """The chance that a bad row looks riskier than a good one. A tie counts half, as Mann and Whitney have it."""
        return float(np.trapezoid(self.good, self.bad))

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def ks(self) -> float:
        """The widest gap between the shares of the two classes that a cut-off approves."""
        return float(np.abs(self.good - self.bad).max())

    def bad_rates_at(self, approval_rates: Floats, bad_share: float) -> Floats:
        """The share of bad applicants among those approved, at each of these rates."""
        bad_among_all = bad_share * self.bad
        approved = bad_among_all + (1 - bad_share) * self.good
        # Applicants who tie at the cut-off are approved by lot, which is a linear interpolation between two cut-offs.
        return np.asarray(np.interp(approval_rates, approved, bad_among_all) / approval_rates)


def _shares_up_to(limits: Floats, risks: Floats, weights: Floats | None) -> Floats:
    """The share of these rows whose risk is at most each limit."""
    if weights is None:
        return np.sort(risks).searchsorted(limits, side="right") / len(risks)
    order = risks.argsort()
    running = np.append(0.0, weights[order].cumsum())
    return np.asarray(running[risks[order].searchsorted(limits, side="right")] / running[-1])
