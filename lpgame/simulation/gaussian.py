"""Correlated Gaussian attributes under the joint Bayes rule, which the adversary scales (paper, 6.2)."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Floats, frozen
from lpgame.model.stakes import TIE
from lpgame.simulation.base import Estimate, SimulatedGame

# Powers of two of evenly spread points: for a first look at many T, to climb on, and to report.
_GLANCE, _CLIMB, _REPORT = 8, 13, 16
_LEAST_SCALE = 1e-9


@cache
def _even_points(dimensions: int, power: int) -> Floats:
    return stats.qmc.Sobol(dimensions, seed=0).random_base2(power).T


@cache
def _even_normals(dimensions: int, power: int) -> Floats:
    return special.ndtri(_even_points(dimensions, power).clip(1e-12))


@dataclass(frozen=True, eq=False)
class _Normal:
    mean: Floats
    cov: Floats
    root: Floats  # the Cholesky factor of the covariance

    @cached_property
    def whitening(self) -> Floats:
        return np.linalg.inv(self.root).astype(float)

    def draw(self, standard: Floats) -> Floats:
        return self.mean[:, None] + self.root @ standard

    def log_density(self, points: Floats) -> Floats:
        """But for a constant. The attributes are on the second last axis."""
        standard = self.whitening @ (points - self.mean[:, None])
        return np.asarray(
            -0.5 * np.einsum("...an,...an->...n", standard, standard) - np.log(self.root.diagonal()).sum()
        )


@dataclass(frozen=True, eq=False)
class GaussianGame(SimulatedGame):
    """`good` and `bad` are `scipy.stats.multivariate_normal` distributions, and `moves` is `scaling(...)`.

    `evaluate` and `solve` integrate on fixed, evenly spread points. `samples` is the size of a Monte Carlo
    estimate, which `monte_carlo` and `anneal` use.
    """

    good: Any
    bad: Any
    samples: int = field(default=100_000, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole_number("samples", self.samples, 2)
        if any(family.move is not operator.mul for family in self.families):
            raise LpgameError("A GaussianGame moves by scaling(low, high). Use a SampledGame for other families.")
        _ = self._classes

    @cached_property
    def _classes(self) -> tuple[_Normal, _Normal]:
        size = len(self.penalties)
        try:
            good, bad = (
                _Normal(frozen(np.reshape(each.mean, size)), frozen(np.asarray(each.cov)), np.linalg.cholesky(each.cov))
                for each in (self.good, self.bad)
            )
        except (AttributeError, ValueError, TypeError):
            raise LpgameError(f"Give each class as a multivariate_normal of {size} attributes, of full rank.") from None
        return good, bad

    def evaluate(self, parameters: ArrayLike | None = None) -> Estimate:
        """The standard error is that of as many random points, and so overstates the error."""
        return self._at(self._checked(parameters), _even_normals(len(self.penalties), _REPORT))

    def monte_carlo(self, parameters: ArrayLike | None = None, seed: int = 0) -> Estimate:
        """Algorithm 3.1, on `samples` random objects of each class."""
        standard = np.random.default_rng(seed).standard_normal((len(self.penalties), self.samples))
        return self._at(self._checked(parameters), standard)

    def solve(self, groups: Sequence[Sequence[int]] | None = None) -> Estimate:
        """The equilibrium or, with `groups` of attribute positions, the heuristic of Remark 1.

        Each group is then solved alone, for its share of the profit and its root of the threshold.
        """
        size = len(self.penalties)
        if groups is None:
            return self.evaluate(self._best_parameters())
        if sorted(index for group in groups for index in group) != list(range(size)):
            raise LpgameError(f"The groups must hold each position from 0 to {size - 1} once, as in [[0, 1], [2]].")
        parameters = np.empty(size)
        for group in filter(None, map(list, groups)):
            parameters[group] = self._alone(group)._best_parameters()
        return self.evaluate(parameters)

    def _alone(self, group: list[int]) -> "GaussianGame":
        share = len(group) / len(self.penalties)
        good, bad = (
            stats.multivariate_normal(each.mean[group], each.cov[np.ix_(group, group)]) for each in self._classes
        )
        return replace(
            self, good=good, bad=bad, profit=self.profit * share,
            penalties=[self.penalties[index] for index in group], moves=[self.families[index] for index in group],
            bad_share=0.5, miss_cost=1.0, false_alarm_cost=self.threshold**share,
        )  # fmt: skip

    def _best_parameters(self) -> Floats:
        size, (low, high), (good, bad) = len(self.penalties), self.ranges, self._classes
        mimicking = np.divide(good.mean, bad.mean, out=np.ones(size), where=bad.mean != 0)
        wide = low + (high - low) * _even_points(size, 7).T
        between = 1 + (mimicking - 1) * 1.5 * _even_points(size, 6).T  # where the optimum usually is
        trials = np.vstack([np.ones(size), mimicking, between, wide]).clip(low, high)
        first = trials[np.argsort(-self._gain_on(_even_normals(size, _GLANCE))(trials), kind="stable")[:12]]
        gain = self._gain_on(_even_normals(size, _CLIMB if size > 1 else _REPORT))
        first = first[np.argsort(-gain(first), kind="stable")]
        # Climb from the best, and from the best of those that may be on another hill.
        distant = first[(np.abs(first - first[0]) > (high - low) / 5).any(axis=1)]

        def loss(parameters: Floats) -> float:
            return -float(gain(parameters.clip(low, high))) / self.profit

        def climbed(start: Floats) -> Floats:
            simplex = start * np.vstack([np.ones(size), 1 + 0.15 * np.eye(size)])
            found = optimize.fmin(loss, start, xtol=3e-3, ftol=1e-4, initial_simplex=simplex, disp=False)
            return np.asarray(found.clip(low, high))

        ends = [climbed(start) for start in (first[0], *distant[:1])]
        return max(ends, key=lambda at: float(gain(at)))

    def _gain_on(self, standard: Floats) -> Callable[[Floats], Floats]:
        """The gain as a function of T, or of rows of T, on these standard normal points."""
        original = self._classes[1].draw(standard)
        density = self._classes[1].log_density(original)

        def gain(parameters: Floats) -> Floats:
            earnings, missed = self._moved(parameters, original, density)
            return np.asarray((earnings * missed).mean(axis=-1))

        return gain

    def _moved(self, parameters: Floats, original: Floats, density: Floats) -> tuple[Floats, Booleans]:
        scale = np.maximum(np.abs(parameters), _LEAST_SCALE)
        moved = parameters[..., None] * original
        log_ratio = density - np.log(scale).sum(axis=-1)[..., None] - self._classes[0].log_density(moved)
        return self._earnings(np.moveaxis(np.abs(moved - original), -2, 0)), log_ratio <= math.log(self.threshold) + TIE

    def _at(self, parameters: Floats, standard: Floats) -> Estimate:
        good, bad = self._classes
        original, honest = bad.draw(standard), good.draw(standard)
        scale = np.where(np.abs(parameters) < _LEAST_SCALE, _LEAST_SCALE, parameters)
        log_ratio = bad.log_density(honest / scale[:, None]) - np.log(np.abs(scale)).sum() - good.log_density(honest)
        false_alarm_rate = float((log_ratio > math.log(self.threshold) + TIE).mean())
        return self._estimate(
            parameters, *self._moved(parameters, original, bad.log_density(original)), false_alarm_rate
        )

    def _sampled_gain(self, random: np.random.Generator) -> Callable[[Floats], float]:
        """Every T is tried on the same objects, which is quicker and steadier than drawing them anew."""
        gain = self._gain_on(random.standard_normal((len(self.penalties), self.samples)))
        return lambda parameters: float(gain(parameters))
