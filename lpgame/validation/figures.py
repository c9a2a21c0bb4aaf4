"""A classifier's figures on rows, and their spread over folds."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.model.results import Figures
from lpgame.model.stakes import TIE, Stakes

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
        The sample standard deviation of each figure.
    """

    mean: RowFigures
    sd: RowFigures


def spread_over(folds: Sequence[RowFigures]) -> Spread:
    """Return the mean and the standard deviation of the figures of two or more folds."""
    table = np.array([astuple(figures) for figures in folds])
    mean = RowFigures(*table.mean(axis=0).tolist())
    sd = RowFigures(*table.std(axis=0, ddof=1).tolist())
    return Spread(mean, sd)


def figures_of_risks(stakes: Stakes, good: Floats, bad: Floats, limit: float, approval_rate: float) -> RowFigures:
    """Measure the rule that passes a row if its risk is at most `limit`. `good` and `bad` hold the rows' risks."""
    good, bad = np.sort(good), np.sort(bad)
    miss_rate = float((bad <= limit).mean())
    false_alarm_rate = float((good > limit).mean())
    return RowFigures(
        **vars(Figures.of_rates(stakes, miss_rate, false_alarm_rate)),
        auc=_auc(good, bad),
        bad_rate_approved=_bad_rate_approved(good, bad, stakes.bad_share, approval_rate),
    )


def _auc(good: Floats, bad: Floats) -> float:
    """Return the Mann-Whitney estimate of the AUC from sorted risks."""
    safer = good.searchsorted(bad - TIE)
    safer_or_tied = good.searchsorted(bad + TIE, side="right")
    return float((safer + safer_or_tied).mean() / (2 * len(good)))


def _bad_rate_approved(good: Floats, bad: Floats, bad_share: float, approval_rate: float) -> float:
    """Return the bad rate among the approved, from sorted risks.

    Applicants who tie at the cut-off are approved by lot, which is a linear interpolation between two cut-offs.
    """
    risks = np.unique(np.concatenate([good, bad]))
    ends_a_tie = np.append(risks[1:] > risks[:-1] + TIE, True)
    cutoffs = risks[ends_a_tie]
    # As shares of all applicants. The leading 0 is the cut-off that approves nobody.
    bad_approved = bad_share * np.append(0, bad.searchsorted(cutoffs, side="right")) / len(bad)
    good_approved = (1 - bad_share) * np.append(0, good.searchsorted(cutoffs, side="right")) / len(good)
    return float(np.interp(approval_rate, bad_approved + good_approved, bad_approved) / approval_rate)
