"""Estimates how many applicants tell the cheapest lie, from how they bunch just above the cut-off.

Drift shifts each column's shares, and the score smoothly. The cheapest lie empties the scores just below the cut-off,
and fills those just above with rows that look like liars. So the new rows are taken to be

1. the reference rows, each reweighted by exp(t @ x), where x holds the row's levels and its squared score;
2. of whom a share g then lies as the attack on the reference says.

Both are fitted by the generalised method of moments. The first moments are x, whose means drift can match at will.
So g rests on the others: a dummy for each band of scores around the cut-off, and that dummy times the row's likeness to
a liar.

Real columns also drift together, which t cannot follow. That counts as further noise, in proportion to the drift that
is seen. So no number of rows makes a large drift look like gaming.

A liar may or may not also tell the free lies that he does not need. Each kind of liar has a share of its own, and g is
their sum.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.fit.kernels import row_scores
from lpgame.scorecards.monitor.intake import CODE
from lpgame.scorecards.monitor.reference import Reference
from lpgame.scorecards.monitor.reweighting import code_shares

BAND_EDGES = np.array([-1, -0.5, -0.25, 0, 0.1, 0.25, 0.5, 1])  # from the cut-off, in standard deviations of the score
BANDS = len(BAND_EDGES) + 1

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
    reference_rows: float  # as how many equal rows the reweighted reference tells as much


class GamingShare(NamedTuple):
    """The share of all applicants who are strategic."""

    share: float
    standard_error: float
    without_gaming: Floats  # each band's share if the applicants had drifted alike, but nobody lied
    linearised: Linearised


@dataclass(frozen=True, eq=False)
class Bunching:
    """The estimate against one reference."""

    reference: Reference

    @property
    def drifts(self) -> int:
        """How many moments, from the first on, drift may change at will. The bands come next."""
        return len(self.reference.scores.points) + 1

    def totals(self, levels: Integers, distances: Floats, weights: Floats) -> Floats:
        """The weighted sum of some rows' moments."""
        bands, likeness = BAND_EDGES.searchsorted(distances, side="right"), row_scores(levels, self._likeness)
        by_band = [np.bincount(bands, each, BANDS) for each in (weights, weights * likeness)]
        return np.concatenate([code_shares(levels, weights, self.drifts - 1), [weights @ distances**2], *by_band])

    @cached_property
    def unchanged(self) -> Linearised:
        """At no drift and no gaming."""
        return self._linearised(np.zeros(self.drifts + len(self.reference.shown)))

    def estimate(self, seen: Floats, rows: float, near: Linearised) -> GamingShare:
        """Fit drift and gaming to the mean moments of so many new rows, by Gauss and Newton's method from `near`."""
        drifts, parameters = self.drifts, near.parameters.copy()
        stale_share = _STALE_SHARE * self.reference.strategic_rate
        for _ in range(_MOST_STEPS):
            moved = parameters - near.parameters
            if self._length(moved, near) > _STALE or abs(moved[drifts:].sum()) > stale_share:
                near = self._linearised(parameters.copy())
            _, ungamed, marks = self._expected(parameters)
            misfit = seen - ungamed - parameters[drifts:] @ marks
            # A moment that hardly varies in the reference may be far from there in the new rows.
            noise = np.diag(np.abs(misfit) / rows + 1 / rows**2)
            joint_drift = (_JOINT_DRIFT * self._length(parameters, near)) ** 2 / self._ways_to_drift
            noise += (1 / rows + 1 / near.reference_rows + joint_drift) * near.of_one_row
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
        freedom = max(2 * bands_in_use - 2 - len(marks), 1)
        dispersion = max(1.0, float(left @ np.linalg.solve(noise, left)) / freedom)
        share, error = parameters[drifts:].sum(), math.sqrt(dispersion * abs(covariance[drifts:, drifts:].sum()))
        if error > _UNKNOWN:
            share, error = math.nan, math.inf
        return GamingShare(float(share), error, ungamed[drifts : drifts + BANDS], near)

    def _length(self, step: Floats, near: Linearised) -> float:
        drifts = self.drifts
        return math.sqrt(abs(step[:drifts] @ near.of_one_row[:drifts, :drifts] @ step[:drifts]))

    def _expected(self, parameters: Floats) -> tuple[Floats, Floats, Floats]:
        """The rows' weights, the moments if nobody lies, and what a whole share of each kind of liar adds to them."""
        logs = self._own @ np.append(parameters[: self.drifts], np.zeros(2 * BANDS))
        weights = self.reference.shares * np.exp(logs - logs.max())
        weights /= weights.sum()
        liars = self._among_strategic(weights)[self._movers]
        return weights, weights @ self._own, np.array([liars @ each for each in self._changes])

    def _among_strategic(self, weights: Floats) -> Floats:
        """Each row's share of the strategic applicants."""
        return np.asarray(weights * self.reference.tendencies / (weights @ self.reference.tendencies))

    def _linearised(self, parameters: Floats) -> Linearised:
        weights, ungamed, marks = self._expected(parameters)
        shares, strategic = parameters[self.drifts :], self._among_strategic(weights)
        truthful, liars = self._own[self._movers], strategic[self._movers]
        of_one_row = _products(self._own, self._own, weights)
        slopes = of_one_row - np.outer(ungamed, ungamed) - np.outer(shares @ marks, strategic @ self._own)
        possible = shares.clip(0, weights @ self.reference.tendencies / len(shares))
        for share, possible_share, change in zip(shares, possible, self._changes, strict=True):
            beside = _products(change, truthful, liars)
            slopes += share * beside
            # A new row is a liar's or it is not, which adds to its variance.
            of_one_row += possible_share * (beside + beside.T + _products(change, change, liars))
        means, reference_rows = ungamed + possible @ marks, 1 / (weights**2 / self.reference.counts).sum()
        return Linearised(parameters, slopes[:, : self.drifts], of_one_row - np.outer(means, means), reference_rows)

    @cached_property
    def _likeness(self) -> Floats:
        """For each level, the logarithm of how its share grows if all game. The rows' sums are standardised."""
        reference, size = self.reference, self.drifts - 1
        levels, shares, gaming = reference.levels, reference.shares, reference.shares * reference.tendencies.clip(max=1)
        arriving = np.mean([code_shares(each, gaming, size) for each in reference.shown], axis=0)
        after = code_shares(levels, shares - gaming, size) + arriving
        likeness = np.log((after + _RARE) / (code_shares(levels, shares, size) + _RARE))
        mean = shares @ row_scores(levels, likeness)
        spread = math.sqrt(shares @ (row_scores(levels, likeness) - mean) ** 2)
        return np.asarray((likeness - mean / levels.shape[1]) / (spread or 1.0))

    def _moments(self, levels: Integers) -> csr_array:
        """A line for each row."""
        distances, (rows, attributes) = self.reference.scores.of(levels), levels.shape
        bands = (self.drifts + BAND_EDGES.searchsorted(distances, side="right")).astype(CODE)
        places = np.column_stack([levels, np.full_like(bands, self.drifts - 1), bands, bands + BANDS])
        values = np.ones(places.shape)
        values[:, attributes], values[:, -1] = distances**2, row_scores(levels, self._likeness)
        firsts = np.arange(rows + 1, dtype=CODE) * (attributes + 3)
        return csr_array((values.ravel(), places.ravel(), firsts), shape=(rows, self.drifts + 2 * BANDS))

    @cached_property
    def _ways_to_drift(self) -> int:
        """Each attribute's levels that have rows but one, and the squared score."""
        return len(np.unique(self.reference.levels)) - int(self.reference.levels.shape[1]) + 1

    @cached_property
    def _own(self) -> csr_array:
        return self._moments(self.reference.levels)

    @cached_property
    def _movers(self) -> Integers:
        """The rows that lie."""
        return np.flatnonzero((self.reference.shown[0] != self.reference.levels).any(axis=1))

    @cached_property
    def _changes(self) -> list[csr_array]:
        """For each kind of liar, what the lies change in the movers' moments."""
        return [self._moments(each[self._movers]) - self._own[self._movers] for each in self.reference.shown]


def _products(left: csr_array, right: csr_array, weights: Floats) -> Floats:
    """The weighted sum of each row's outer product."""
    return np.asarray((left.T.tocsr() @ (diags_array(weights) @ right)).toarray())
