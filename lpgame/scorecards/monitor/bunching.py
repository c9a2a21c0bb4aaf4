"""Tells gaming from drift, by the mark that it leaves around the cut-off.

Drift shifts each column's shares, and the score smoothly. Gaming empties the scores just below the cut-off, and fills
those just above with rows that look like liars. So the new rows are taken to be

1. the reference rows, each reweighted by exp(t @ x), where x holds the row's levels and its squared score;
2. of whom a share g then lies as the attack on the reference says.

The means of the `Moments` are then a smooth function of t and g. Both are fitted by the generalised method of moments.
Drift can match all means of x, so g rests on the bands alone.

Real columns also drift together, which t cannot follow. That counts as further noise, in proportion to the drift that
is seen. So no number of rows makes a large drift look like gaming.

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
from lpgame.scorecards.monitor.moments import BANDS, Moments, Scores, row_sums

_MOST_STEPS = 40
# Steps are measured by the standard deviation of what they add to the logarithms of the rows' weights.
_LONGEST_STEP = 0.5
_STALE = 0.25  # so far from where they were worked out, the slopes and the noise are worked out again
_STALE_SHARE = 0.1  # and likewise if this share of the bad has begun to game
_SETTLED = 0.05  # of its standard error: a step that moves no parameter further is the last
_WEAK_PRIOR = 1e-3  # the precision of t and g before any row. It only keeps finite those that the rows leave open
_UNKNOWN = 1.0  # a standard error of the share beyond which the rows say nothing
_JOINT_DRIFT = 0.3  # how far columns drift together, as a share of how far each drifts alone
_RARE = 1e-3  # a share that is added to each level's, so that a rare level gets no great likeness by chance


class Linearised(NamedTuple):
    """How the expected moments change near some parameters, which are t and then each kind's share."""

    parameters: Floats
    slopes: Floats
    of_one_row: Floats  # the covariance of a new row's moments
    of_reference: Floats  # that of the expected moments, as the reference is a sample too


class GamingShare(NamedTuple):
    """The share of all applicants who are strategic."""

    share: float
    standard_error: float
    without_gaming: Floats  # each band's share if the applicants had drifted alike, but nobody lied
    joint_drift: float  # the part of the variance that more rows do not lessen, as 1 over a number of rows
    linearised: Linearised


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

    @cached_property
    def moments(self) -> Moments:
        """A level's likeness is the logarithm of how its share grows if all game. Rows' sums are standardised."""
        shares, attributes = self.counts / self.counts.sum(), self.levels.shape[1]

        def by_level(levels: Integers, amounts: Floats) -> Floats:
            return np.bincount(levels.ravel(), amounts.repeat(attributes), len(self.scores.points)).astype(float)

        gaming = shares * self.tendencies.clip(max=1)
        arriving = np.mean([by_level(each, gaming) for each in self.shown], axis=0)
        after = by_level(self.levels, shares - gaming) + arriving
        likeness = np.log((after + _RARE) / (by_level(self.levels, shares) + _RARE))
        mean = shares @ row_sums(likeness, self.levels)
        spread = math.sqrt(shares @ (row_sums(likeness, self.levels) - mean) ** 2)
        return Moments(self.scores, (likeness - mean / attributes) / (spread or 1.0))

    @cached_property
    def strategic_rate(self) -> float:
        """The share of all applicants who are strategic if all the bad ones are."""
        return float(np.average(self.tendencies, weights=self.counts))

    @property
    def mean_moments(self) -> Floats:
        return np.asarray(np.average(self._own, axis=0, weights=self.counts))

    @cached_property
    def unchanged(self) -> Linearised:
        """At no drift and no gaming."""
        return self._linearised(np.zeros(self.moments.drifts + len(self.shown)))

    def estimate(self, seen: Floats, rows: float, near: Linearised) -> GamingShare:
        """Fit drift and gaming to the mean moments of so many new rows, by Gauss and Newton's method from `near`."""
        drifts, parameters = self.moments.drifts, near.parameters.copy()
        for _ in range(_MOST_STEPS):
            moved = parameters - near.parameters
            if self._length(moved, near) > _STALE or abs(moved[drifts:].sum()) > _STALE_SHARE * self.strategic_rate:
                near = self._linearised(parameters.copy())
            _, ungamed, marks = self._expected(parameters)
            misfit = seen - ungamed - parameters[drifts:] @ marks
            # A moment that hardly varies in the reference may be far from there in the new rows.
            noise = near.of_one_row / rows + near.of_reference + np.diag(np.abs(misfit) / rows + 1 / rows**2)
            joint_drift = (_JOINT_DRIFT * self._length(parameters, near)) ** 2 / self._ways_to_drift
            noise += joint_drift * near.of_one_row
            slopes = np.column_stack([near.slopes, marks.T])
            weighted_slopes = np.linalg.solve(noise, slopes)
            covariance = np.linalg.inv(slopes.T @ weighted_slopes + _WEAK_PRIOR * np.eye(len(parameters)))
            step = covariance @ (weighted_slopes.T @ misfit - _WEAK_PRIOR * parameters)
            parameters += step * min(1.0, _LONGEST_STEP / (self._length(step, near) or 1.0))
            if (step**2 < _SETTLED**2 * np.abs(covariance.diagonal())).all():
                break

        # What the bands leave unexplained beyond chance widens the error.
        left = misfit - slopes @ step
        bands_in_use = int(np.count_nonzero((ungamed + seen)[drifts : drifts + BANDS]))
        freedom = max(2 * bands_in_use - 2 - len(self.shown), 1)
        dispersion = max(1.0, float(left @ np.linalg.solve(noise, left)) / freedom)
        share, error = parameters[drifts:].sum(), math.sqrt(dispersion * abs(covariance[drifts:, drifts:].sum()))
        if error > _UNKNOWN:
            share, error = math.nan, math.inf
        return GamingShare(float(share), error, ungamed[drifts : drifts + BANDS], joint_drift, near)

    def _length(self, step: Floats, near: Linearised) -> float:
        drifts = self.moments.drifts
        return math.sqrt(abs(step[:drifts] @ near.of_one_row[:drifts, :drifts] @ step[:drifts]))

    def _expected(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """The rows' weights, the moments if nobody lies, and what a whole share of each kind of liar adds to them."""
        own, (movers, changes) = self._own, self._changes
        squared = self.moments.drifts - 1
        logs = row_sums(parameters[:squared], self.levels) + parameters[squared] * own[:, squared]
        weights = self.counts * np.exp(logs - logs.max())
        weights /= weights.sum()
        among_strategic = (weights * self.tendencies)[movers] / (weights @ self.tendencies)
        return weights, weights @ own, np.array([among_strategic @ each for each in changes])

    def _linearised(self, parameters: Floats) -> Linearised:
        drifts, (movers, changes) = self.moments.drifts, self._changes
        weights, ungamed, marks = self._expected(parameters)
        shares, among_strategic = parameters[drifts:], self.tendencies / (weights @ self.tendencies)
        centred = self._own - ungamed
        # How much each reference row pulls on the expected moments.
        pulls = centred - np.outer(among_strategic, shares @ marks)
        lies = sum(share * each for share, each in zip(shares, changes, strict=True))
        pulls[movers] += among_strategic[movers, None] * lies
        # A new row is a liar's or it is not, which adds to its variance.
        of_one_row = _gram(centred, weights)
        for share, each in zip(shares.clip(0, weights @ self.tendencies / len(shares)), changes, strict=True):
            liars = share * (weights * among_strategic)[movers]
            of_one_row += _gram(centred[movers] + each, liars) - _gram(centred[movers], liars)
        slopes = pulls.T @ (weights[:, None] * centred[:, :drifts])
        return Linearised(parameters, slopes, of_one_row, _gram(pulls, weights**2 / self.counts))

    @cached_property
    def _ways_to_drift(self) -> int:
        """Each attribute's levels that have rows but one, and the squared score."""
        return len(np.unique(self.levels)) - int(self.levels.shape[1]) + 1

    @cached_property
    def _own(self) -> Floats:
        return self.moments.by_row(self.levels)

    @cached_property
    def _changes(self) -> tuple[Integers, list[Floats]]:
        """The rows that lie, and for each kind of liar what that changes in their moments."""
        movers = np.flatnonzero((self.shown[0] != self.levels).any(axis=1))
        return movers, [self.moments.by_row(each[movers]) - self._own[movers] for each in self.shown]


def _gram(rows: Floats, weights: Floats) -> Floats:
    """The weighted sum of each row's outer product with itself."""
    scaled = rows * np.sqrt(weights)[:, None]
    return np.asarray(scaled.T @ scaled)
