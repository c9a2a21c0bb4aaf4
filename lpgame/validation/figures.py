"""A classifier's figures on rows, and their spread over folds."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Money
from lpgame.model.results import Figures
from lpgame.model.stakes import TIE, Stakes
from lpgame.tables.columns.book import Book
from lpgame.tables.scenario import Scenario
from lpgame.validation.study import FittedRows, Study

Chances: TypeAlias = Floats | Booleans

APPROVAL_RATE = 0.7  # lenders compare scores by the bad rate at one rate of approval; this one serves if none is given


@dataclass(frozen=True)
class RowFigures(Figures):
    """The figures of a score on rows, with two that say how well it ranks them.

    Attributes
    ----------
    expected_cost : float
        What the mistakes cost for each applicant, in the money of `miss_cost`.
    error : float
        The chance of a wrong decision, with the classes weighted by `bad_share`.
    miss_rate : float
        The share of the bad rows that pass.
    false_alarm_rate : float
        The share of the good rows that are blocked.
    auc : float
        The chance that a bad row looks riskier than a good one. A tie counts half.
    bad_rate_approved : float
        The share of bad applicants among the safest-looking ones, taken up to the approval rate.
    """

    auc: float
    bad_rate_approved: float


@dataclass(frozen=True)
class Spread:
    """How figures vary over the folds.

    Attributes
    ----------
    mean : RowFigures
        The mean of each figure.
    sd : RowFigures
        The sample standard deviation of each figure. It is NaN on test rows, which are a single fold.
    """

    mean: RowFigures
    sd: RowFigures


def spread_over(folds: Sequence[RowFigures]) -> Spread:
    """Return the mean and the standard deviation of the folds' figures."""
    by_figure = np.array([astuple(figures) for figures in folds]).T
    return Spread(RowFigures(*by_figure.mean(axis=1).tolist()), RowFigures(*map(standard_deviation, by_figure)))


def standard_deviation(values: Sequence[float] | Floats) -> float:
    """The sample standard deviation over the folds. A single one, as in a test on later rows, gives NaN."""
    return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan


def class_counts(rows: FittedRows) -> dict[str, int]:
    """How many of the rows are good, and how many bad."""
    return {"good": int((~rows.is_bad).sum()), "bad": int(rows.is_bad.sum())}


def money_means(scenario: Scenario, stakes: Stakes) -> dict[str, Money]:
    """The class means that stand for the scenario's money columns in the paper's game, by the scenario's keys."""
    return {name: amount for name, amount in stakes.stake_arguments.items() if name in scenario.money_columns}


def costs_of_treating_alike(study: Study) -> tuple[Money, Money]:
    """What passing everyone and blocking everyone cost, with the money of the test rows if there are any."""
    game, test = study.fit.game, study.test
    if test is None:
        return game.miss_weight, game.false_alarm_weight
    bad_loss, good_loss = [test.book.take(rows).mean_loss(np.ones(rows.sum())) for rows in (test.is_bad, ~test.is_bad)]
    return game.miss_weight * bad_loss, game.false_alarm_weight * good_loss


def cost_without_classifier(study: Study) -> Money:
    """The one of those two costs that the training rows favour."""
    passing, blocking = costs_of_treating_alike(study)
    return passing if study.fit.game.miss_weight <= study.fit.game.false_alarm_weight else blocking


def figures_of_mistakes(
    stakes: Stakes, *, declined: Chances, good_book: Book, approved: Chances, bad_book: Book
) -> Figures:
    """Sum up, row by row, each good row's chance of being `declined` and each bad row's of being `approved`."""
    miss_rate, false_alarm_rate = bad_book.mean(approved), good_book.mean(declined)
    return Figures(
        expected_cost=stakes.expected_cost(bad_book.mean_loss(approved), good_book.mean_loss(declined)),
        error=stakes.error(miss_rate, false_alarm_rate),
        miss_rate=miss_rate,
        false_alarm_rate=false_alarm_rate,
    )


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The rows of one class, each with its risk."""

    risks: Floats
    book: Book

    @cached_property
    def _ranked(self) -> tuple[Floats, Floats]:
        """The risks in rising order, and the share of the class before each one, with 1 at the end."""
        if self.book.weights is None:
            return np.sort(self.risks), np.arange(len(self.risks) + 1) / len(self.risks)
        order = self.risks.argsort()
        running = np.append(0.0, self.book.weights[order].cumsum())
        return self.risks[order], running / running[-1]

    def share_up_to(self, limits: Floats) -> Floats:
        """The share of the class whose risk is at most each limit."""
        risks, shares = self._ranked
        return shares[risks.searchsorted(limits, side="right")]


def figures_of_risks(
    stakes: Stakes, good: ScoredRows, bad: ScoredRows, limit: float, approval_rate: float
) -> RowFigures:
    """Measure the rule that passes a row if its risk is at most `limit`."""
    figures = figures_of_mistakes(
        stakes, declined=good.risks > limit, good_book=good.book, approved=bad.risks <= limit, bad_book=bad.book
    )
    good_approved, bad_approved = approval_curve(good, bad)
    (bad_rate,) = bad_rates_at(np.array([approval_rate]), good_approved, bad_approved, stakes.bad_share).tolist()
    return RowFigures(**vars(figures), auc=area_under_curve(good_approved, bad_approved), bad_rate_approved=bad_rate)


def area_under_curve(good_approved: Floats, bad_approved: Floats) -> float:
    """The AUC of an `approval_curve`. It counts a tie half, as Mann and Whitney do."""
    return float(np.trapezoid(good_approved, bad_approved))


def bad_rates_at(approval_rates: Floats, good_approved: Floats, bad_approved: Floats, bad_share: float) -> Floats:
    """The share of bad applicants among those approved, at each of these rates along an `approval_curve`."""
    bad_among_all = bad_share * bad_approved
    approved = bad_among_all + (1 - bad_share) * good_approved
    # Applicants who tie at the cut-off are approved by lot, which is a linear interpolation between two cut-offs.
    return np.asarray(np.interp(approval_rates, approved, bad_among_all) / approval_rates)


def approval_curve(good: ScoredRows, bad: ScoredRows) -> tuple[Floats, Floats]:
    """The shares of the good and of the bad that each cut-off approves, from nobody to everyone."""
    risks = np.unique(np.concatenate([good.risks, bad.risks]))
    ends_a_tie = np.append(risks[1:] > risks[:-1] + TIE, True)
    cutoffs = risks[ends_a_tie]
    return np.append(0.0, good.share_up_to(cutoffs)), np.append(0.0, bad.share_up_to(cutoffs))
