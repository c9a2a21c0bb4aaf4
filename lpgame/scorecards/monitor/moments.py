"""What is measured on each row, to tell gaming from drift.

Drift may change the means of the first kind of moment at will: a dummy for each level, and the squared score. The
second kind shows gaming: a dummy for each band of scores around the cut-off, and that dummy times the row's likeness to
a liar.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.model.quantities import Floats, Integers

_BAND_EDGES = np.array([-1, -0.5, -0.25, 0, 0.1, 0.25, 0.5, 1])  # from the cut-off, in standard deviations of the score
_FURTHEST = 4.0  # standard deviations. Scores beyond count as these, so that infinite points do no harm

BANDS = len(_BAND_EDGES) + 1


@dataclass(frozen=True, eq=False)
class Scores:
    """A card as arrays. Levels are numbered through all attributes. `spread` is that of the reference's scores."""

    points: Floats
    least_approved: float
    spread: float

    def of(self, levels: Integers) -> Floats:
        """Each row's distance from the cut-off, in standard deviations."""
        with np.errstate(invalid="ignore"):  # minus infinity outweighs infinity
            margins = (row_sums(self.points, levels) - self.least_approved) / self.spread
        return np.asarray(np.nan_to_num(margins, nan=-np.inf).clip(-_FURTHEST, _FURTHEST))

    @property
    def band_edges(self) -> Floats:
        """In points."""
        return np.asarray(self.least_approved + self.spread * _BAND_EDGES)


@dataclass(frozen=True, eq=False)
class Moments:
    """A row's likeness to a liar is the sum of its levels' `likeness`, which is greater where liars show them more."""

    scores: Scores
    likeness: Floats

    @property
    def drifts(self) -> int:
        """How many moments, from the first on, drift may change at will. The bands come next."""
        return len(self.likeness) + 1

    def by_row(self, levels: Integers) -> Floats:
        scores, rows = self.scores.of(levels), np.arange(len(levels))
        moments = np.zeros((len(levels), self.drifts + 2 * BANDS))
        moments[rows[:, None], levels] = 1.0
        moments[:, self.drifts - 1] = scores**2
        moments[rows, self.drifts + bands_of(scores)] = 1.0
        moments[rows, self.drifts + BANDS + bands_of(scores)] = row_sums(self.likeness, levels)
        return moments

    def totals(self, levels: Integers, scores: Floats) -> Floats:
        """The sum of `by_row` over rows with these scores, without a line for each."""
        bands = bands_of(scores)
        by_level = np.bincount(levels.ravel("K"), minlength=len(self.likeness))
        by_band = [np.bincount(bands, each, BANDS) for each in (None, row_sums(self.likeness, levels))]
        return np.concatenate([by_level, [(scores**2).sum()], *by_band])


def bands_of(scores: Floats) -> Integers:
    return _BAND_EDGES.searchsorted(scores, side="right")


def row_sums(by_level: Floats, levels: Integers) -> Floats:
    """For each row, the sum of its levels' entries."""
    return np.asarray(sum(map(by_level.take, levels.T)))
