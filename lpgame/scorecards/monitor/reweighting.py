"""What the reference would show if it had drifted as the new rows have, and how far the new rows go beyond that.

The reference rows are reweighted, so that their shares equal those of the new rows in some *given* columns. Surveys
call that raking. Any other measure then has a *surplus*: its mean in the new rows, less that in the reweighted
reference. Both tables are samples, so the surplus has the variance

    V / new rows + the sum over the reference's applicants of (weight * residual)²,

where the residual is what a regression on the given columns leaves of the measure, and V is its variance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.compiled import compiled
from lpgame.scorecards.fit.kernels import row_scores

NO_CODE = -1

_MOST_STEPS = 25
_LONGEST_STEP = 2.0  # in the logarithm of any row's weight
_SETTLED = 1e-3  # the variance of what a further step would add to those logarithms. The regression does the rest
_RIDGE = 0.05  # in rows. Each column's shares add up to 1, so the equations would have no single solution without it


@compiled
def joint_shares(left: Integers, right: Integers, weights: Floats, left_size: int, right_size: int) -> Floats:
    """For each left code and each right code, the weight of the rows that have both."""
    shares = np.zeros((left_size, right_size))
    for row in range(len(weights)):
        for code in left[row]:
            if code != NO_CODE:
                for other in right[row]:
                    shares[code, np.uint32(other)] += weights[row]  # without a sign, numba need not test for one
    return shares


@compiled
def own_joint_shares(codes: Integers, weights: Floats, size: int) -> Floats:
    """As `joint_shares` of some codes with themselves, in half the time. Each row's codes must rise."""
    shares = np.zeros((size, size))
    for row in range(len(weights)):
        for at in range(codes.shape[1]):
            line = shares[codes[row, at]]
            for before in range(at + 1):
                line[np.uint32(codes[row, before])] += weights[row]
    for code in range(size):
        for other in range(code):
            shares[other, code] = shares[code, other]
    return shares


@compiled
def code_shares(codes: Integers, weights: Floats, size: int) -> Floats:
    """For each code, the weight of the rows that have it."""
    shares = np.zeros(size)
    for row in range(len(weights)):
        for code in codes[row]:
            if code != NO_CODE:
                shares[code] += weights[row]
    return shares


class Coded(NamedTuple):
    """Columns of categories: the reference's `codes`, numbered through all columns, and each code's share `seen`."""

    codes: Integers
    seen: Floats


class Surplus(NamedTuple):
    """For each measure: its surplus, the variance of its residual, and the reference's part in the surplus's."""

    mean: Floats
    of_one_row: Floats
    of_reference: Floats

    def standard_error(self, rows: float) -> Floats:
        """With so many new rows. One further row counts too, so that a few rows never give an error of 0."""
        return np.asarray(np.sqrt(self.of_one_row / rows + self.of_reference + 1 / rows**2))


@dataclass(frozen=True, eq=False)
class Reweighted:
    """The reference with new `weights`, whose logarithms differ from its own by the `tilts`.

    The `inverse` is that of the covariance of the given codes, and the `misfit` is what their shares still lack.
    """

    given: Integers
    weights: Floats
    counts: Floats
    tilts: Floats
    means: Floats
    inverse: Floats
    misfit: Floats

    @classmethod
    def to_match(cls, given: Coded, shares: Floats, counts: Floats) -> "Reweighted":
        """By Newton's method. The reference's rows have these shares, and tell as much as so many applicants."""
        codes, size = np.ascontiguousarray(given.codes), len(given.seen)
        ridge, parameters = _RIDGE / counts.sum(), np.zeros(size)
        for _ in range(_MOST_STEPS):
            tilts = row_scores(codes, parameters)
            weights = shares * np.exp(tilts - tilts.max())
            weights /= weights.sum()
            joint = own_joint_shares(codes, weights, size)
            means = joint.diagonal()
            inverse = np.linalg.inv(joint - np.outer(means, means) + ridge * np.eye(size)).astype(float)
            misfit = np.where(means > 0, given.seen - means, 0.0)
            step = inverse @ (misfit - ridge * parameters)
            if step @ (misfit - ridge * parameters) < _SETTLED:
                break
            parameters = parameters + step / max(1.0, np.abs(row_scores(codes, step)).max() / _LONGEST_STEP)
        return cls(codes, weights, counts, tilts, means, inverse, misfit)

    def surplus(self, measured: Coded, measures: csr_array) -> Surplus:
        """Each measure is a line of values for the codes of one measured column."""
        width = self.given.shape[1]

        def moments(weights: Floats) -> tuple[Floats, Floats, Floats]:
            """Each measure's total, that of its square, and that beside each given code."""
            joint = joint_shares(measured.codes, self.given, weights, len(measured.seen), len(self.means))
            by_code = joint.sum(axis=1) / width
            return measures @ by_code, measures.power(2) @ by_code, measures @ joint

        means, squares, beside = moments(self.weights)
        covariances = beside - np.outer(means, self.means)
        slopes = covariances @ self.inverse
        of_one_row = squares - means**2 - (slopes * covariances).sum(axis=1)

        # Each row has one code of each given column, so the regression's intercept can be shared out among them.
        fitted = slopes + ((means - slopes @ self.means) / width)[:, None]
        squared_weights = self.weights**2 / self.counts
        _, squares, beside = moments(squared_weights)
        joint = own_joint_shares(self.given, squared_weights, len(self.means))
        of_reference = squares + (fitted * (fitted @ joint - 2 * beside)).sum(axis=1)
        mean = measures @ measured.seen - means - slopes @ self.misfit
        return Surplus(mean, of_one_row.clip(min=0), of_reference.clip(min=0))
