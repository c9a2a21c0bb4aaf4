"""A classifier's figures on rows, and their spread over folds."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.model.results import Figures
from lpgame.model.stakes import TIE, Stakes

APPROVAL_RATE = 0.7


@dataclass(frozen=True)
class RowFigures(Figures):
    """The figures of a score on rows, with two that say how well it ranks them."""

    auc: float
    bad_rate_approved: float  # among the best-scored applicants, up to the approval rate


@dataclass(frozen=True)
class Spread:
    """The mean and the standard deviation over folds."""

    mean: RowFigures
    sd: RowFigures

    @classmethod
    def over(cls, folds: Sequence[RowFigures]) -> "Spread":
        table = np.array([astuple(each) for each in folds])
        return cls(RowFigures(*table.mean(axis=0).tolist()), RowFigures(*table.std(axis=0, ddof=1).tolist()))


def figures_of_risks(stakes: Stakes, good: Floats, bad: Floats, limit: float, approval_rate: float) -> RowFigures:
    """The figures of a rule that passes the good and the bad rows whose risk is at most `limit`."""
    good, bad = np.sort(good), np.sort(bad)
    outscored = good.searchsorted(bad - TIE) + good.searchsorted(bad + TIE, side="right")
    return RowFigures(
        **vars(Figures.of_rates(stakes, float((bad <= limit).mean()), float((good > limit).mean()))),
        auc=float(outscored.mean() / (2 * len(good))),
        bad_rate_approved=_bad_rate_approved(good, bad, stakes.bad_share, approval_rate),
    )


def _bad_rate_approved(good: Floats, bad: Floats, bad_share: float, approval_rate: float) -> float:
    """For sorted scores. Applicants who tie at the limit are approved by lot."""
    limits = np.unique(np.concatenate([good, bad]))
    limits = limits[np.append(limits[1:] > limits[:-1] + TIE, True)]
    bad_in = bad_share * np.append(0, bad.searchsorted(limits, side="right")) / len(bad)
    good_in = (1 - bad_share) * np.append(0, good.searchsorted(limits, side="right")) / len(good)
    return float(np.interp(approval_rate, bad_in + good_in, bad_in) / approval_rate)
