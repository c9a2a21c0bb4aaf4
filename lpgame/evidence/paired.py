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

import numpy as np
from scipy.special import stdtrit

from lpgame.model.quantities import Floats

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Lead:
    """How much less one rule costs than another for each applicant, under attack and net of the price of checks.

    Attributes
    ----------
    mean : float
        The saving, as a mean over the cost factors. It is negative for a loss.
    margin : float
        The half-width of its 95% interval. It is infinite where no rows were held out.
    is_beyond_noise : bool
        Whether the interval leaves out 0, on either side.
    """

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


def standard_deviation(values: Sequence[float] | Floats) -> float:
    """The sample standard deviation over the folds. A single one, as in a test on later rows, gives NaN."""
    return float(np.std(values, ddof=1)) if len(values) > 1 else math.nan
