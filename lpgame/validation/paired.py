"""Whether one rule's lead over another is more than the noise of the folds.

Both rules meet the same held-out rows, so their differences vary far less than their costs do. With k folds whose
differences have the mean m and the standard deviation s, the lead is

    m ± t * s * sqrt(1 / k + 1 / (k - 1)),

where t is Student's quantile for k - 1 degrees of freedom. The second term allows for the training rows that the folds
share (Nadeau and Bengio, 2003). Without it the interval would be too narrow.

On a test table the rules stay as they are, so random parts of it are independent, and that term is left out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Lead:
    """How much less a rule costs than another, as a mean over the folds, and the half-width of its interval."""

    mean: float
    margin: float

    @property
    def is_beyond_noise(self) -> bool:
        """Whether the interval leaves out 0, on either side."""
        return abs(self.mean) > self.margin


def paired_lead(costs: Sequence[float], rival_costs: Sequence[float], *, is_refitted: bool = True) -> Lead:
    """The lead of the rule with these costs in each fold. One fold says nothing of the noise."""
    differences = np.subtract(rival_costs, costs)
    folds = len(differences)
    if folds < 2:
        return Lead(float(differences.mean()), math.inf)
    overlap = 1 / (folds - 1) if is_refitted else 0.0
    standard_error = differences.std(ddof=1) * math.sqrt(1 / folds + overlap)
    return Lead(float(differences.mean()), float(stdtrit(folds - 1, (1 + CONFIDENCE) / 2) * standard_error))


class Candidate(NamedTuple):
    """The cost by which a candidate is ranked, and that cost in each fold if it was measured on them."""

    cost: float
    fold_costs: Sequence[float]


class Tie(NamedTuple):
    """Whether a candidate is as good as the winner, and by how much their costs may differ for that.

    The fields are columns of selections and plans. The margin is NaN where no folds compare the two.
    """

    is_tied: bool = False
    tie_margin: float = math.nan


def tie_with(winner: Candidate, candidate: Candidate, *, rounding: float) -> Tie:
    """Compare a candidate with the winner. Without folds, they tie only if their costs differ by mere `rounding`."""
    if not winner.fold_costs:
        return Tie(is_tied=bool(abs(candidate.cost - winner.cost) <= rounding))
    if not candidate.fold_costs:
        return Tie()
    lead = paired_lead(winner.fold_costs, candidate.fold_costs)
    return Tie(is_tied=bool(abs(lead.mean) <= lead.margin + rounding), tie_margin=lead.margin)
