"""Correlated Gaussian attributes under the joint Bayes rule, which the adversary scales (paper, 6.2).

Scaling attribute i by T[i] turns the bad density p(x) into `p(x / T) / prod(|T|)`. The defender knows that, and
passes x if this density is at most the threshold times the good density at x. The gain is the mean, over the bad
class, of what a moved object earns if it passes.

That integral has no closed form, so it is taken over Sobol points, which are spread more evenly than random ones.
The points are fixed, so the gain is a fixed function of T. `solve` screens many T on few points, and climbs from the
best by the Nelder-Mead method. It proves nothing.
"""

import logging
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from lpgame.game.continuous.simulation import Estimate, SimulatedGame
from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Floats, InProfits, Money, frozen

_log = logging.getLogger(__name__)

# Numbers of Sobol points, as powers of 2, at which they are most even. More are more accurate, and slower.
_SEARCHING_POWER = 13
_REPORTING_POWER = 16  # for the figures that users see

_GAIN_TOLERANCE: InProfits = 1e-4  # a tighter one would mostly chase the error of the integral
_LEAST_SCALE = 1e-9  # stands for T = 0, at which the moved class has no density
_LEAST_SHARE = 1e-12  # stands for a Sobol coordinate of 0, whose normal quantile is infinite


@cache
def _even_points(dimensions: int, power: int) -> Floats:
    """`2 ** power` Sobol points in the unit cube, one in each column."""
    return stats.qmc.Sobol(dimensions, seed=0).random_base2(power).T


@cache
def _even_normals(dimensions: int, power: int) -> Floats:
    """`2 ** power` evenly spread points of a standard normal distribution, one in each column."""
    return special.ndtri(_even_points(dimensions, power).clip(_LEAST_SHARE))


@dataclass(frozen=True, eq=False)
class _Normal:
    """One class's multivariate normal distribution. Points are columns, with a row for each attribute."""

    mean: Floats
    cov: Floats
    root: Floats  # the Cholesky factor of the covariance

    @classmethod
    def of(cls, distribution: Any, size: int) -> "_Normal":
        """A copy of a scipy.stats `multivariate_normal` of `size` attributes."""
        return cls(
            mean=frozen(np.reshape(distribution.mean, size)),
            cov=frozen(np.asarray(distribution.cov)),
            root=np.linalg.cholesky(distribution.cov),
        )

    def marginal(self, positions: list[int]) -> Any:
        """The scipy.stats distribution of these attributes alone."""
        return stats.multivariate_normal(self.mean[positions], self.cov[np.ix_(positions, positions)])

    @cached_property
    def whitening(self) -> Floats:
        """The matrix that takes deviations from the mean to standard normal points."""
        return np.linalg.inv(self.root).astype(float)

    def draw(self, standard: Floats) -> Floats:
        """Turn standard normal points into points of this distribution."""
        return self.mean[:, None] + self.root @ standard

    def log_density(self, points: Floats) -> Floats:
        """The log of the density at each point, less a constant that both classes share."""
        standard = self.whitening @ (points - self.mean[:, None])
        squared_lengths = np.einsum("...an,...an->...n", standard, standard)
        return np.asarray(-squared_lengths / 2 - np.log(self.root.diagonal()).sum())


@dataclass(frozen=True, eq=False)
class GaussianGame(SimulatedGame):
    """A game on correlated Gaussian attributes, which the adversary scales, under the joint Bayes rule (paper, 6.2).

    `evaluate` and `solve` integrate on fixed, evenly spread points. `monte_carlo` and `anneal` draw random ones.

    Parameters
    ----------
    good, bad : scipy.stats.multivariate_normal
        Each class's distribution, with a covariance of full rank.
    penalties : sequence of float
        For each attribute, what a move costs for each unit of distance.
    moves : Transform or sequence of Transform
        The range of T, as `scaling(low, high)`: one for all attributes, or one for each.
    profit : float, default 1
        What a passing bad object earns before its penalties.
    bad_share : float, default 0.5
        The share of bad objects among all.
    miss_cost, false_alarm_cost : float, default 1
        What it costs the defender to pass a bad object, and to block a good one.
    shared_profit : bool, default False
        Whether the penalties come off the whole profit (Eq. 6.8). By default, each comes off its own attribute's
        equal part of it (Eq. 6.7). Either way, nothing falls below 0.
    samples : int, default 100000
        The number of objects of each class in a Monte Carlo estimate.

    Raises
    ------
    LpgameError
        If a class is not such a distribution, the numbers of attributes differ, a family is not a scaling, or a
        number is out of its range.

    Examples
    --------
    >>> import lpgame as lg
    >>> from scipy.stats import multivariate_normal
    >>> good, bad = multivariate_normal([3, 0]), multivariate_normal([1, 0])
    >>> game = lg.GaussianGame(good, bad, penalties=[0.1, 0.1], moves=lg.scaling(0.1, 10))
    >>> round(game.evaluate().miss_rate, 2)  # the boundary is one standard deviation from each mean
    0.16
    """

    good: Any
    bad: Any
    samples: int = field(default=100_000, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole_number("samples", self.samples, 2)
        if any(family.move is not operator.mul for family in self.families):
            raise LpgameError("A GaussianGame moves by scaling(low, high). Use a SampledGame for other families.")
        _ = self._classes  # fails now if they do not fit, and copies them before the caller can change them

    @cached_property
    def _classes(self) -> tuple[_Normal, _Normal]:
        """The good and the bad class."""
        size = len(self.penalties)
        try:
            return _Normal.of(self.good, size), _Normal.of(self.bad, size)
        except (AttributeError, ValueError, TypeError):
            raise LpgameError(f"Give each class as a multivariate_normal of {size} attributes, of full rank.") from None

    def evaluate(self, parameters: ArrayLike | None = None) -> Estimate:
        """Score these T by integrating on 65,536 evenly spread points.

        The standard error is that of as many random points, and so overstates the error.

        Parameters
        ----------
        parameters : array_like, optional
            One T for each attribute. By default nobody moves.

        Returns
        -------
        Estimate
            `parameters`, `gain` with its `standard_error`, and the defender's figures.

        Raises
        ------
        LpgameError
            If `parameters` is not one finite number for each attribute.
        """
        return self._simulate(
            self._checked_parameters(parameters), _even_normals(len(self.penalties), _REPORTING_POWER)
        )

    def monte_carlo(self, parameters: ArrayLike | None = None, seed: int = 0) -> Estimate:
        """Score these T on `samples` random objects of each class (Algorithm 3.1).

        Parameters
        ----------
        parameters : array_like, optional
            One T for each attribute. By default nobody moves.
        seed : int, default 0
            Fixes the random draws.

        Returns
        -------
        Estimate
            `parameters`, `gain` with its `standard_error`, and the defender's figures.

        Raises
        ------
        LpgameError
            If `parameters` is not one finite number for each attribute.
        """
        standard = np.random.default_rng(seed).standard_normal((len(self.penalties), self.samples))
        return self._simulate(self._checked_parameters(parameters), standard)

    def solve(self, groups: Sequence[Sequence[int]] | None = None) -> Estimate:
        """Search for the T of greatest gain.

        Parameters
        ----------
        groups : sequence of sequences of int, optional
            Groups of attribute positions, as in `[[0, 1], [2]]`, for the heuristic of the paper's Remark 1. A group
            with the share s of the attributes is solved alone, for s times the profit and the threshold to the
            power s. By default, all attributes are solved together.

        Returns
        -------
        Estimate
            `parameters`, `gain` with its `standard_error`, and the defender's figures.

        Raises
        ------
        LpgameError
            If the groups do not hold each position once.
        """
        size = len(self.penalties)
        if groups is None:
            return self.evaluate(self._best_parameters())
        if sorted(index for group in groups for index in group) != list(range(size)):
            raise LpgameError(f"The groups must hold each position from 0 to {size - 1} once, as in [[0, 1], [2]].")
        parameters = np.empty(size)
        for group in groups:
            positions = list(group)
            if positions:
                parameters[positions] = self._alone(positions)._best_parameters()
        return self.evaluate(parameters)

    def _alone(self, positions: list[int]) -> "GaussianGame":
        """The game on these attributes alone, with their share of the profit and their root of the threshold."""
        share = len(positions) / len(self.penalties)
        good, bad = self._classes
        return replace(
            self,
            good=good.marginal(positions),
            bad=bad.marginal(positions),
            penalties=[self.penalties[index] for index in positions],
            moves=[self.families[index] for index in positions],
            profit=self.profit * share,
            # With equal classes and a miss cost of 1, the cost of a false alarm is the threshold.
            bad_share=0.5,
            miss_cost=1.0,
            false_alarm_cost=self.threshold**share,
        )

    def _best_parameters(self) -> Floats:
        """The T of greatest gain that differential evolution finds, with matching the good means among its starts."""
        size = len(self.penalties)
        # One attribute is cheap enough to search at full accuracy.
        gain = self._gain_on(_even_normals(size, _SEARCHING_POWER if size > 1 else _REPORTING_POWER))
        low, high = self.ranges
        good, bad = self._classes
        mimicking = np.divide(good.mean, bad.mean, out=np.ones(size), where=bad.mean != 0)

        def loss(parameters: Floats) -> InProfits:
            return -float(gain(parameters)) / self.profit

        found = optimize.differential_evolution(
            loss,
            optimize.Bounds(low, high),
            x0=mimicking.clip(low, high),
            tol=0,
            atol=_GAIN_TOLERANCE,
            polish=False,  # the gain has no slope to follow
            seed=0,
        )
        _log.debug("Differential evolution tried %d values of T", found.nfev)
        return max(np.ones(size).clip(low, high), found.x, key=lambda parameters: float(gain(parameters)))

    def _gain_on(self, standard: Floats) -> Callable[[Floats], Floats]:
        """The gain as a function of T, or of rows of T, on these standard normal points."""
        _, bad = self._classes
        original = bad.draw(standard)
        log_density = bad.log_density(original)

        def gain(parameters: Floats) -> Floats:
            earnings, missed = self._outcomes(parameters, original, log_density)
            return np.asarray((earnings * missed).mean(axis=-1))

        return gain

    def _outcomes(self, parameters: Floats, original: Floats, log_density: Floats) -> tuple[Floats, Booleans]:
        """What each bad object would earn on passing once it is scaled, and whether it passes.

        `original` holds the objects before the move, and `log_density` the bad class's there.
        """
        good, _ = self._classes
        moved = parameters[..., None] * original
        log_stretch = np.log(np.maximum(np.abs(parameters), _LEAST_SCALE)).sum(axis=-1)
        log_ratio = log_density - log_stretch[..., None] - good.log_density(moved)
        distances = np.moveaxis(np.abs(moved - original), -2, 0)  # the attributes first
        return self._earnings(distances), log_ratio <= self.stakes.log_cutoff

    def _false_alarm_rate(self, parameters: Floats, good_objects: Floats) -> float:
        """The share of these good objects that the Bayes rule against the scaled bad class blocks."""
        good, bad = self._classes
        scale = np.where(np.abs(parameters) < _LEAST_SCALE, _LEAST_SCALE, parameters)
        log_bad_density = bad.log_density(good_objects / scale[:, None]) - np.log(np.abs(scale)).sum()
        log_ratio = log_bad_density - good.log_density(good_objects)
        return float((log_ratio > self.stakes.log_cutoff).mean())

    def _simulate(self, parameters: Floats, standard: Floats) -> Estimate:
        """The figures at these T, with both classes drawn from the same standard normal points."""
        good, bad = self._classes
        original = bad.draw(standard)
        earnings, missed = self._outcomes(parameters, original, bad.log_density(original))
        false_alarm_rate = self._false_alarm_rate(parameters, good.draw(standard))
        return self._estimate(parameters, earnings=earnings, missed=missed, false_alarm_rate=false_alarm_rate)

    def _sampled_gain(self, random: np.random.Generator) -> Callable[[Floats], Money]:
        """Every T is tried on the same objects, which is quicker and steadier than drawing them anew."""
        gain = self._gain_on(random.standard_normal((len(self.penalties), self.samples)))
        return lambda parameters: float(gain(parameters))
