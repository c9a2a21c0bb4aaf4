"""What chance of being bad each score of a card stands for, among today's rows.

The simplest statement that the card's training rows do not contradict is made:

1. the scenario's scale;
2. a line, whose odds and doubling are those of a logistic regression of the class on the score;
3. a curve, whose log-odds are linear within each band and never fall.

Two tests can contradict a statement, each at half of the 5%. The deviance over the bands finds a bend. Rao's score test
of the intercept and the slope finds odds that are all too high, too low or too far apart.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, expit

from lpgame.evidence.paired import CONFIDENCE
from lpgame.model.quantities import Floats
from lpgame.scorecards.advice.bad_rates import Groups, Sample, band_edges
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.scoring import total_points
from lpgame.tables.applicants import Applicants

_TEST_LEVEL = (1 - CONFIDENCE) / 2
# Of the rise in log-odds over one standard deviation of the score. It keeps the odds finite where the score parts the
# classes fully, and keeps a narrow band from making a leap of its noise.
_PRIOR_SPREAD = 5.0
_GREATEST_LOG_ODDS = 700.0  # beyond this, a float cannot hold the odds


@dataclass(frozen=True)
class StatedOdds:
    """The odds of being good for which each score of a card stands, while nobody games it.

    Attributes
    ----------
    kind : {"scale", "line", "curve"}
        The scenario's scale if the training rows do not contradict it, or else what is measured on them.
    points, odds : float
        A score of `points`, as in the scenario's scale, stands for `odds` good to 1 bad.
    doubling : float
        How many more points double the odds. It is infinite if none do, and NaN for a curve.
    curve : tuple of (float, float)
        For a curve, some scores with their log-odds. Those are linear between them, and level beyond them.
    """

    kind: Literal["scale", "line", "curve"]
    points: float
    log_odds_at_points: float
    doubling: float
    curve: tuple[tuple[float, float], ...] = ()

    @classmethod
    def of(cls, card: Scorecard, training: Applicants) -> "StatedOdds":
        """The odds of a card that has bins, by the rows that it was fitted to."""
        scale, sample, scores = training.scenario.scale, Sample.of([training]), scores_of(card, training)
        edges = band_edges(scores, sample.shares, card.cutoff, sample.band_count)
        bands = sample.grouped(edges.searchsorted(scores, side="right"), len(edges) + 1)
        by_scale = cls("scale", scale.points, math.log(scale.odds), scale.doubling)
        # Where all rows score alike, nothing could contradict the doubling, and nothing bears it out.
        if np.ptp(scores) and are_borne_out(by_scale.log_odds(scores), bands):
            return by_scale

        ends = np.unique([scores.min(), scores.max()])
        at_ends = _rising_log_odds(ends, scores, sample)
        slope = float(np.ptp(at_ends) / (np.ptp(ends) or 1.0))
        at_points = float(at_ends[0] + slope * (scale.points - ends[0]))
        line = cls("line", scale.points, at_points, math.log(2) / slope if slope else math.inf)
        if _fit_by_band(line.bad_chance(scores), bands, fitted=len(ends)):
            return line

        knots = np.union1d(ends, edges)
        at_knots = _rising_log_odds(knots, scores, sample)
        curve = tuple(zip(knots.tolist(), at_knots.tolist(), strict=True))
        return cls("curve", scale.points, float(np.interp(scale.points, knots, at_knots)), math.nan, curve)

    @property
    def odds(self) -> float:
        return math.exp(min(self.log_odds_at_points, _GREATEST_LOG_ODDS))

    def log_odds(self, scores: ArrayLike) -> Floats:
        """The log-odds of being good for which these scores stand."""
        points = np.asarray(scores, dtype=float)
        if self.curve:
            knots, at_knots = np.transpose(self.curve)
            return np.asarray(np.interp(points, knots, at_knots))
        return np.asarray(self.log_odds_at_points + (points - self.points) * math.log(2) / self.doubling)

    def bad_chance(self, scores: ArrayLike) -> Floats:
        """The chance of being bad for which these scores stand."""
        return np.asarray(expit(-self.log_odds(scores)))


def scores_of(card: Scorecard, rows: Applicants) -> Floats:
    """Each row's points on a card that has bins."""
    return total_points(card, {name: rows.levels(bins) for name, bins in card.bins.items()})


def are_borne_out(log_odds: Floats, bands: Groups) -> bool:
    """Whether rows with these stated log-odds of being good pass both tests."""
    sample, chances = bands.sample, expit(-log_odds)
    terms = np.array([np.ones(len(log_odds)), log_odds - sample.shares @ log_odds])[: 2 if np.ptp(log_odds) else 1]
    gradient = terms @ (sample.shares * (sample.is_bad - chances))
    covariance = (terms * bands.variances(chances)) @ terms.T
    statistic = float(gradient @ np.linalg.pinv(covariance) @ gradient)
    return bool(chdtrc(len(terms), max(statistic, 0.0)) >= _TEST_LEVEL) and _fit_by_band(chances, bands)


def _fit_by_band(chances: Floats, bands: Groups, fitted: int = 0) -> bool:
    """Whether the bands' bad rates agree with chances of which so many parameters were `fitted` to them."""
    freedom = int(np.count_nonzero(bands.rows)) - fitted
    return freedom < 1 or bool(chdtrc(freedom, max(bands.deviance(chances), 0.0)) >= _TEST_LEVEL)


def _rising_log_odds(knots: Floats, scores: Floats, sample: Sample) -> Floats:
    """The likeliest log-odds of being good at the knots, if they are linear in between and never fall."""
    from lpgame.scorecards.fit.lbfgs import minimiser  # loads scipy.optimize, which scoring must not wait for

    distinct, of_row = np.unique(scores, return_inverse=True)
    good, bad = (np.bincount(of_row, sample.shares * rows) for rows in (~sample.is_bad, sample.is_bad))
    ramps = np.clip((distinct[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    widths = np.diff(knots) / (weighted_spread(scores, sample.shares) or 1.0)
    ridges = 1 / (sum(sample.class_sizes) * (_PRIOR_SPREAD * widths) ** 2)

    def loss(steps: Floats) -> tuple[float, Floats]:
        first, rises = steps[0], steps[1:]
        log_odds = first + ramps @ rises
        value = good @ np.logaddexp(0, -log_odds) + bad @ np.logaddexp(0, log_odds) + ridges @ rises**2 / 2
        residuals = bad * expit(log_odds) - good * expit(-log_odds)
        return float(value), np.append(residuals.sum(), residuals @ ramps + ridges * rises)

    start = np.append(math.log(good.sum() / bad.sum()), np.zeros(len(ridges)))
    bounds = [(None, None), *[(0, None)] * len(ridges)]
    return minimiser(loss, start, bounds=bounds, options={"ftol": 1e-14, "gtol": 1e-10}).cumsum()


def weighted_spread(values: Floats, shares: Floats) -> float:
    """The standard deviation over applicants, whose shares add up to 1."""
    centred = values - values[0]  # so that equal values give exactly 0
    return math.sqrt(shares @ (centred - shares @ centred) ** 2)
