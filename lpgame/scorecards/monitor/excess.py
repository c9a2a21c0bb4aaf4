"""How many applicants can have got through by lying, whatever the shape of their lies.

A lie that works turns a decline into an approval. So the approvals beyond those that the *controls* predict bound such
lies, where the controls are the columns that cannot be faked or are trusted.

That assumes that honest applicants are no worse than the reference's with the same controls. Worse ones would lose
approvals, and so hide lies. Three further comparisons look for that, and the greatest of the bounds counts:

- the columns whose points have clearly fallen are controls too;
- all columns are, which leaves the approvals that come from how the columns are combined;
- if scores have sunk on both sides of the cut-off, the approvals that this has cost are added.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lpgame.model.quantities import Floats
from lpgame.scorecards.monitor.reweighting import Coded, Surplus
from lpgame.scorecards.monitor.traits import APPROVED, Traits

_CLEAR_MOVE = 3.0  # standard errors by which a column's points have risen or fallen
_SUNK = 2.33  # standard errors by which scores have sunk: a chance of 1%


class Excess(NamedTuple):
    """Approvals beyond what is predicted, as shares of all applicants.

    Attributes
    ----------
    means, errors : array
        The excess and its standard error by each comparison. The first is that by the controls alone.
    has_sunk : bool
        Whether honest applicants seem to be worse. The last comparison then allows for that, and proves no lie.
    moved : dict of int to float
        By the position of each column that has clearly moved, its points for each applicant beyond those predicted.
    """

    means: Floats
    errors: Floats
    has_sunk: bool
    moved: dict[int, float]


def excess_approvals(traits: Traits, controls: list[int], seen: Floats, rows: float) -> Excess:
    """Compare so many new rows, with these shares of the traits, to the reference."""
    reference, attributes = traits.reference, len(traits.reference.starts) - 1
    measured, measures = Coded(traits.codes, seen), _measures(traits)

    def surplus(given: list[int], lines: slice, columns: slice) -> Surplus:
        own = Coded(np.ascontiguousarray(measured.codes[:, columns]), seen)
        return traits.reweighted(given, seen).surplus(own, measures[lines])

    of_points, of_band, of_decision = slice(-2), slice(-2, -1), slice(-1, None)
    gains = surplus(controls, of_points, of_points)
    is_clear = np.abs(gains.mean) > _CLEAR_MOVE * gains.standard_error(rows)
    moved = {at: float(gains.mean[at]) for at in range(attributes) if is_clear[at] and at not in controls}
    fallen = [at for at, gain in moved.items() if gain < 0]
    comparisons = [controls, *([sorted(controls + fallen)] if fallen else []), list(range(attributes))]
    approvals = [surplus(given, of_decision, of_decision) for given in comparisons]
    means, errors = [each.mean[0] for each in approvals], [each.standard_error(rows)[0] for each in approvals]

    rise = surplus([*controls, attributes + 1], of_band, of_band)
    has_sunk = bool(rise.mean[0] < -(0.0 if fallen else _SUNK) * rise.standard_error(rows)[0])
    if has_sunk:
        # If the applicants' shares tilt along the score, approvals change by this much for each unit of that rise.
        covariance = reference.shares @ (reference.distances * ((reference.distances >= 0) - reference.approval_rate))
        slope = covariance / max(rise.of_one_row[0], 1 / rows)
        means.append(means[0] - slope * rise.mean[0])
        errors.append(np.hypot(errors[0], slope * rise.standard_error(rows)[0]))
    return Excess(np.array(means), np.array(errors), has_sunk, moved)


def _measures(traits: Traits) -> csr_array:
    """A line for each column of the traits: an attribute's points, a band's mean score, and 1 for an approval."""
    reference, values = traits.reference, np.zeros(traits.size)
    values[: len(traits.points)], values[APPROVED] = traits.points, 1.0
    bands = traits.codes[:, -2] - traits.bands.start
    shares = np.bincount(bands, reference.shares, len(traits.edges) + 1)
    totals = np.bincount(bands, reference.shares * reference.distances, len(shares))
    values[traits.bands] = np.divide(totals, shares, out=np.zeros(len(shares)), where=shares > 0)
    return csr_array((values, np.arange(traits.size), [*reference.starts, traits.bands.stop, traits.size]))
