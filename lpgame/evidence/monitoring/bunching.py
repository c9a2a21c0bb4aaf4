"""Tells gaming from drift, by the mark that it leaves around the cut-off.

Drift shifts each column's shares, and the score smoothly. Gaming empties the scores just below the cut-off and fills
those just above, in the way that the attack on the reference rows shows. So the new rows are taken to be

1. the reference rows, each reweighted by exp(t @ x), where x holds the row's levels and its squared score;
2. of whom a share g then lies as the attack says.

The means of x and the shares of the bands around the cut-off are then a smooth function of t and g. Both are fitted by
the generalised method of moments (Hansen, 1982). Drift can match all means of x, so g rests on the bands alone.

A liar may or may not also tell the free lies that he does not need. Each kind of liar has a share of its own, and g is
their sum.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Floats, Integers

_BAND_EDGES = np.array([-1, -0.5, -0.25, 0, 0.1, 0.25, 0.5, 1])  # from the cut-off, in standard deviations of the score
_FURTHEST = 4.0  # standard deviations. Scores beyond count as these, and infinite points do no harm
_MOST_STEPS = 12
_LONGEST_STEP = 2.0  # in the logarithm of any row's weight
_SETTLED = 0.01  # a step that changes no row's weight by a greater share is the last
_WEAK_PRIOR = 1e-3  # the precision of t and g before any row. It only keeps those that the rows leave open finite
_UNKNOWN = 1.0  # a standard error of the share beyond which the rows say nothing


class Estimate(NamedTuple):
    """The share of all applicants who are strategic, and how each band's share comes about."""

    share: float
    standard_error: float
    without_gaming: Floats  # each band's share if the applicants had drifted alike, but nobody lied
    seen: Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """A card as arrays. Levels are numbered through all attributes. `spread` is that of the reference's scores."""

    points: Floats
    least_approved: float
    spread: float

    def of(self, levels: Integers) -> Floats:
        """Each row's distance from the cut-off, in standard deviations."""
        with np.errstate(invalid="ignore"):  # minus infinity outweighs infinity
            margins = (sum(map(self.points.take, levels.T)) - self.least_approved) / self.spread
        return np.asarray(np.nan_to_num(margins, nan=-np.inf).clip(-_FURTHEST, _FURTHEST))

    @property
    def band_edges(self) -> Floats:
        """In points."""
        return np.asarray(self.least_approved + self.spread * _BAND_EDGES)

    def moments(self, levels: Integers) -> Floats:
        """For each row: a dummy for each level, its squared score, and a dummy for each band."""
        scores, rows = self.of(levels), np.arange(len(levels))
        moments = np.zeros((len(levels), len(self.points) + len(_BAND_EDGES) + 2))
        moments[rows[:, None], levels] = 1.0
        moments[:, len(self.points)] = scores**2
        moments[rows, len(self.points) + 1 + _bands(scores)] = 1.0
        return moments

    def mean_moments(self, levels: Integers) -> Floats:
        """The mean of `moments`, without a line for each row."""
        scores = self.of(levels)
        by_level = np.bincount(levels.ravel("K"), minlength=len(self.points))
        return np.concatenate([np.append(by_level, (scores**2).sum()) / len(levels), _band_shares(scores)])

    def band_shares(self, levels: Integers, weights: Floats | None = None) -> Floats:
        return _band_shares(self.of(levels), weights)


def _band_shares(scores: Floats, weights: Floats | None = None) -> Floats:
    counts = np.bincount(_bands(scores), weights, len(_BAND_EDGES) + 1)
    return np.asarray(counts / counts.sum())


def _bands(scores: Floats) -> Integers:
    return _BAND_EDGES.searchsorted(scores, side="right")


@dataclass(frozen=True, eq=False)
class Reference:
    """The different reference rows, and what they show if they game.

    Attributes
    ----------
    scores : Scores
        The card.
    levels : array
        Each row's own levels.
    shown : list of array
        For each kind of liar, the levels that each row shows if it is strategic.
    counts : array
        How many applicants each row stands for.
    tendencies : array
        Each row's chance of being strategic, as a multiple of a bad row's.
    """

    scores: Scores
    levels: Integers
    shown: Sequence[Integers]
    counts: Floats
    tendencies: Floats

    def estimate(self, new_levels: Integers) -> Estimate:
        """Fit drift and gaming to these new rows, by Gauss and Newton's method."""
        seen, rows = self.scores.mean_moments(new_levels), len(new_levels)
        drifts, kinds = len(self.scores.points) + 1, len(self.shown)
        own, (movers, changes) = self._own, self._changes
        parameters = np.zeros(drifts + kinds)
        for _ in range(_MOST_STEPS):
            weights = self.counts * np.exp((logs := own[:, :drifts] @ parameters[:drifts]) - logs.max())
            weights /= weights.sum()
            among_strategic = self.tendencies / (weights @ self.tendencies)
            lies = [among_strategic[movers, None] * each for each in changes]
            marks = np.array([weights[movers] @ each for each in lies])  # what a whole share of each kind adds
            ungamed, shares = weights @ own, parameters[drifts:]

            # How much each reference row pulls on the expected moments, and they on the drift.
            pulls = own - ungamed - np.outer(among_strategic, shares @ marks)
            pulls[movers] += sum(share * each for share, each in zip(shares, lies, strict=True))
            centred = own - ungamed
            slopes = np.column_stack([(pulls.T * weights) @ centred[:, :drifts], marks.T])
            noise = (centred.T * weights) @ centred / rows + (pulls.T * (weights**2 / self.counts)) @ pulls
            noise += np.diag(np.abs(seen - ungamed) / rows + 1 / rows**2)  # a level may be far more common than it was

            misfit = seen - ungamed - shares @ marks
            weighted_slopes = np.linalg.solve(noise, slopes)
            covariance = np.linalg.inv(slopes.T @ weighted_slopes + _WEAK_PRIOR * np.eye(len(parameters)))
            step = covariance @ (weighted_slopes.T @ misfit - _WEAK_PRIOR * parameters)
            length = float(np.abs(centred[:, :drifts] @ step[:drifts]).max())
            parameters += step * min(1.0, _LONGEST_STEP / (length or 1.0))
            if length < _SETTLED:
                break

        # Real drift is not quite of this form. What the bands leave unexplained beyond chance widens the error.
        left = misfit - slopes @ step
        freedom = max(int(np.count_nonzero(ungamed[drifts:] + seen[drifts:])) - 1 - kinds, 1)
        dispersion = max(1.0, float(left @ np.linalg.solve(noise, left)) / freedom)
        error = math.sqrt(dispersion * max(covariance[drifts:, drifts:].sum(), 0.0))
        if error > _UNKNOWN:
            return Estimate(math.nan, math.inf, ungamed[drifts:], seen[drifts:])
        return Estimate(float(parameters[drifts:].sum()), error, ungamed[drifts:], seen[drifts:])

    @property
    def band_shares(self) -> Floats:
        return self.scores.band_shares(self.levels, self.counts)

    @cached_property
    def _own(self) -> Floats:
        return self.scores.moments(self.levels)

    @cached_property
    def _changes(self) -> tuple[Integers, list[Floats]]:
        """The rows that lie, and for each kind of liar what that changes in their moments."""
        movers = np.flatnonzero((self.shown[0] != self.levels).any(axis=1))
        return movers, [self.scores.moments(each[movers]) - self._own[movers] for each in self.shown]
