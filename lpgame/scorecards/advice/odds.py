"""Bad rates in groups of rows, and what chance of being bad each score of a card stands for.

The simplest statement that the card's training rows do not contradict is made:

1. the scenario's scale;
2. a line, whose odds and doubling are those of a logistic regression of the class on the score;
3. a curve, whose log-odds are linear within each band and never fall.

Two tests can contradict a statement, each at half of the 5%. The deviance over the bands finds a bend. Rao's score test
of the intercept and the slope finds odds that are all too high, too low or too far apart.

Bad rates in groups of rows, and how far chance can move them.

Rows count by their shares of all applicants, so a bad row may count for more than a good one. Let b and g be the share
that one bad and one good applicant stands for: sum(share ** 2) / sum(share) over the class, with the rows of one
applicant added up first. A group with the share T and the bad rate p then tells as much as

    n = T / ((1 - p) * b + p * g)

equal rows would. Tests and intervals are the binomial's on that n.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, chdtrc, expit, rel_entr

from lpgame.evidence.paired import CONFIDENCE
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.runtime.workers import one_thread
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.scoring import total_points
from lpgame.tables.applicants import Applicants
from lpgame.tables.columns.book import Book, effective_rows

MOST_BANDS = 10
_RARER_ROWS_IN_A_BAND = 5  # on average. With fewer, a band's rate says next to nothing
_LEAST_RATE = 1e-12  # a stated rate of exactly 0 or 1 would make any deviance infinite

_TEST_LEVEL = (1 - CONFIDENCE) / 2
# Of the rise in log-odds over one standard deviation of the score. It keeps the odds finite where the score parts the
# classes fully, and keeps a narrow band from making a leap of its noise.
_PRIOR_SPREAD = 5.0
_GREATEST_LOG_ODDS = 700.0  # beyond this, a float cannot hold the odds


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows as evidence: each one's class, its share of all applicants, and a number for its applicant."""

    is_bad: Booleans
    shares: Floats
    applicants: Integers

    @classmethod
    def of(cls, parts: Sequence[Applicants]) -> "Sample":
        """The rows of some parts of one table, one after the other."""
        is_bad, book = np.concatenate([each.is_bad for each in parts]), Book.joined([each.book for each in parts])
        applicants = np.arange(len(is_bad)) if book.groups is None else pd.factorize(book.groups)[0]
        return cls(is_bad, book.shares(is_bad, parts[0].stakes.bad_share), applicants)

    @cached_property
    def class_sizes(self) -> list[float]:
        """As how many equal applicants the good rows count, and the bad ones."""
        classes = (~self.is_bad, self.is_bad)
        return [effective_rows(np.bincount(self.applicants[rows], self.shares[rows]).astype(float)) for rows in classes]

    @property
    def band_count(self) -> int:
        """How many bands these rows can fill."""
        return int(np.clip(round(min(self.class_sizes)) // _RARER_ROWS_IN_A_BAND, 1, MOST_BANDS))

    def grouped(self, group_of_row: Integers, count: int) -> "Groups":
        """The rows in so many groups, some of which may be empty."""
        return Groups(self, np.asarray(group_of_row, dtype=np.int64), count)


@dataclass(frozen=True, eq=False)
class Groups:
    """A sample's rows in groups, such as the levels of an attribute or the bands of a score."""

    sample: Sample
    of_row: Integers
    count: int

    @cached_property
    def rows(self) -> Integers:
        return np.bincount(self.of_row, minlength=self.count)

    @cached_property
    def shares(self) -> Floats:
        return np.bincount(self.of_row, self.sample.shares, self.count).astype(float)

    @cached_property
    def bad_rates(self) -> Floats:
        return np.minimum(self.means(self.sample.is_bad), 1.0)

    def means(self, values: Floats | Booleans) -> Floats:
        """Each group's mean over its applicants. That of an empty group is NaN."""
        sums = np.bincount(self.of_row, self.sample.shares * values, self.count)
        return np.asarray(sums / np.where(self.shares > 0, self.shares, np.nan))

    @cached_property
    def _units(self) -> tuple[Floats, Floats]:
        """Each group's g and b. A group without rows of a class gets that of the whole class."""
        sample, units = self.sample, []
        for rows, size in zip((~sample.is_bad, sample.is_bad), sample.class_sizes, strict=True):
            pair_of_row, pairs = pd.factorize(sample.applicants[rows] * self.count + self.of_row[rows])
            shares, groups = np.bincount(pair_of_row, sample.shares[rows]), pairs % self.count
            squares, sums = np.bincount(groups, shares**2, self.count), np.bincount(groups, shares, self.count)
            units.append(np.divide(squares, sums, out=np.full(self.count, shares.sum() / size), where=sums > 0))
        return units[0], units[1]

    def _sizes(self, rates: Floats) -> Floats:
        """Each group's n, if these are the bad rates."""
        good, bad = self._units
        return np.asarray(self.shares / ((1 - rates) * bad + rates * good))

    def intervals(self) -> tuple[Floats, Floats]:
        """The ends of each bad rate's 95% interval, by Clopper and Pearson's method. An empty group has 0 and 1."""
        rates, tail = np.nan_to_num(self.bad_rates), (1 - CONFIDENCE) / 2
        bad, good = self._sizes(rates) * rates, self._sizes(rates) * (1 - rates)
        lows = np.where(bad > 0, betaincinv(bad, good + 1, tail), 0.0)
        return lows, np.where(good > 0, betaincinv(bad + 1, good, 1 - tail), 1.0)

    def deviance(self, chances: Floats) -> float:
        """How far the bad rates lie from the rows' chances. If those are true, each group adds about 1."""
        stated, observed = np.clip(self.means(chances), _LEAST_RATE, 1 - _LEAST_RATE), self.bad_rates
        distances = rel_entr(observed, stated) + rel_entr(1 - observed, 1 - stated)
        return float(2 * np.nansum(self._sizes(stated) * distances))

    def variances(self, chances: Floats) -> Floats:
        """What each row adds to the variance of sum(share * (is_bad - chance)), if the chances are true."""
        good, bad = (each[self.of_row] for each in self._units)
        return np.asarray(self.sample.shares * chances * (1 - chances) * ((1 - chances) * bad + chances * good))


def band_edges(scores: Floats, shares: Floats, cutoff: float, count: int) -> Floats:
    """The least score of each band but the first, for about `count` bands of equal share.

    Equal scores stay together. The cut-off is an edge if there are rows on both sides of it.
    """
    sides = [side for side in (scores < cutoff, scores >= cutoff) if side.any()]
    counts, edges = [count], []
    if len(sides) == 2:
        below = max(1, min(count - 1, round(count * shares[sides[0]].sum())))
        counts, edges = [below, max(1, count - below)], [cutoff]
    for side, bands in zip(sides, counts, strict=True):
        distinct, of_row = np.unique(scores[side], return_inverse=True)
        masses = np.bincount(of_row, shares[side])
        band_of_score = np.floor((masses.cumsum() - masses / 2) / masses.sum() * bands)
        edges += distinct[1:][np.diff(band_of_score) > 0].tolist()
    return np.sort(np.array(edges, dtype=float))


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
    from scipy.optimize import minimize  # slow to import, and scoring must not wait for it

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
    with one_thread():
        found = minimize(
            loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-14, "gtol": 1e-10}
        )
    return np.asarray(found.x).cumsum()


def weighted_spread(values: Floats, shares: Floats) -> float:
    """The standard deviation over applicants, whose shares add up to 1."""
    centred = values - values[0]  # so that equal values give exactly 0
    return math.sqrt(shares @ (centred - shares @ centred) ** 2)
