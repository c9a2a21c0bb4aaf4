"""Whether one rule's lead over another is more than noise.

Both rules meet the same held-out rows, so they are compared row by row. With p the rows' shares and d the differences
in their costs, the lead is the sum of p * d. Its variance has three parts:

1. That of the rows: the sum over the applicants of (p * (d - mean)) ** 2. The rows of one applicant are added up first.
2. That of the fits. Each row also helps to fit the rules of the other folds. Where rules follow chance, that doubles
   the variance, and where they are stable it adds nothing (Bayle and others, 2020). How far a fold's rule differs from
   the rule of all rows shows which it is.
3. That of one more applicant of each class who is decided otherwise, so that a few rows never give a margin of 0.

The quantile is Student's, with as many degrees of freedom as there are applicants who carry the variance.

A search over sets has only each fold's score. With k folds whose differences have the standard deviation s, its margin
is t * s * sqrt(1 / k + 1 / (k - 1)), which allows for the rows that the folds share (Nadeau and Bengio, 2003).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from lpgame.evidence.figures import DecidedRows
from lpgame.model.quantities import Floats

CONFIDENCE = 0.95
SCORE_DIGITS = 7  # relative costs that agree to so many digits are equal, so that rounding decides no ranking
# Two fits to separate rows differ on about three times as many rows as a fold's fit differs from that to all rows,
# and half of their squared difference is the variance of one.
_FITS_APART = 1.6


@dataclass(frozen=True)
class Lead:
    """How much less one rule costs than another for each applicant, under attack and net of the price of checks.

    Attributes
    ----------
    mean : float
        The saving, as a mean over the cost factors. It is negative for a loss.
    margin : float
        The half-width of its 95% interval. It is infinite where the rows can prove nothing: if none were held out,
        or for a saving of your own rule on rows that it may have been fitted to.
    is_beyond_noise : bool
        Whether the interval leaves out 0, on either side.
    is_tie : bool
        Whether it holds 0 or, if the margin is infinite, the saving is exactly 0.
    """

    mean: float
    margin: float

    @property
    def is_beyond_noise(self) -> bool:
        """Whether the interval leaves out 0, on either side."""
        return abs(self.mean) > self.margin

    @property
    def is_tie(self) -> bool:
        """Whether the rows show the two rules to be alike. Where they can prove nothing, only equal costs are."""
        return abs(self.mean) <= self.margin if math.isfinite(self.margin) else self.mean == 0


def margin_by_row(rows: DecidedRows, differences: Floats, instability: Floats | None, *, is_share_set: bool) -> float:
    """The margin of the mean of these differences on some rows.

    `instability` is what each difference changes by if the rules are fitted to all rows, or None if that is not known.
    With `is_share_set`, the share of bad is the scenario's, and so adds no noise.
    """
    shares, is_bad, groups = rows.shares, rows.is_bad, rows.book.groups

    def squares(amounts: Floats) -> Floats:
        centred = amounts - shares @ amounts
        for in_class in (is_bad, ~is_bad) if is_share_set else ():
            centred[in_class] -= np.average(centred[in_class], weights=shares[in_class])
        by_applicant = shares * centred if groups is None else np.bincount(pd.factorize(groups)[0], shares * centred)
        return np.asarray(by_applicant**2)

    at_stake = shares * rows.losses
    one_more = [np.mean(at_stake[in_class] ** 2) for in_class in (is_bad, ~is_bad)]
    of_rows = squares(differences)
    of_fits = of_rows.sum() if instability is None else min(of_rows.sum(), _FITS_APART * squares(instability).sum())
    terms = np.append(of_rows, one_more)
    terms /= terms.max()
    freedom = terms.sum() ** 2 / (terms @ terms)
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * math.sqrt(of_rows.sum() + of_fits + sum(one_more)))


def standard_error_of_folds(costs: Sequence[float], rival_costs: Sequence[float]) -> float:
    """That of the mean difference between two rules, from their costs in each of at least two folds."""
    folds = len(costs)
    return float(np.subtract(rival_costs, costs).std(ddof=1) * math.sqrt(1 / folds + 1 / (folds - 1)))


def paired_lead(costs: Sequence[float], rival_costs: Sequence[float]) -> Lead:
    """The lead of the rule with these costs in each fold. One fold says nothing of the noise."""
    mean = float(np.subtract(rival_costs, costs).mean())
    if len(costs) < 2:
        return Lead(mean, math.inf)
    return Lead(
        mean, float(stdtrit(len(costs) - 1, (1 + CONFIDENCE) / 2)) * standard_error_of_folds(costs, rival_costs)
    )


def standard_deviation(values: Sequence[float] | Floats) -> float:
    """The sample standard deviation over the folds. A single one, as in a test on later rows, gives NaN."""
    return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan
