"""Bad rates in groups of rows, and how far chance can move them.

Rows count by their shares of all applicants, so a bad row may count for more than a good one. Let b and g be the share
that one bad and one good applicant stands for: sum(share ** 2) / sum(share) over the class, with the rows of one
applicant added up first. A group with the share T and the bad rate p then tells as much as

    n = T / ((1 - p) * b + p * g)

equal rows would. Tests and intervals are the binomial's on that n.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaincinv, rel_entr

from lpgame.evidence.paired import CONFIDENCE
from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.applicants import Applicants
from lpgame.tables.columns.book import Book, effective_rows

MOST_BANDS = 10
_RARER_ROWS_IN_A_BAND = 5  # on average. With fewer, a band's rate says next to nothing
_LEAST_RATE = 1e-12  # a stated rate of exactly 0 or 1 would make any deviance infinite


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
