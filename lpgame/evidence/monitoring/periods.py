"""How far the new rows of one period lie from the reference, and whether they game the card."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import chdtri

from lpgame.evidence.monitoring.baseline import Baseline
from lpgame.evidence.monitoring.bunching import Estimate
from lpgame.evidence.out_of_time import LARGE_SHIFT, SOME_SHIFT, stability_index
from lpgame.model.quantities import Floats, Integers

Finding: TypeAlias = Literal["gaming", "drift", "cannot_tell", "nothing"]

_LEAST_ROWS = 200  # with fewer, the bands hold too few rows for the normal interval
_SCORE_BANDS = 10  # of the reference's scores, for the stability index
_FEW = 5  # unknown values, which say nothing of a column
_BY_CHANCE = 0.001  # how often chance alone may exceed what is allowed for it in a stability index
_WIDEST_MARGIN = 0.25  # of `strategic_share`. With a wider one, gaming by a quarter of the bad could hide
_UNKNOWN_SHARE = 0.05  # of a column's values. If the card knows fewer than the rest, the column has changed


@dataclass(frozen=True, eq=False)
class Period:
    """What the new rows of one period show.

    Attributes
    ----------
    name : str
        Its value in the column of periods, or "all".
    rows : int
        How many rows it has.
    approval_rate : float
        The share of them that reach the cut-off.
    score_stability : float
        The population stability index of the score, over the reference's deciles.
    column_stability, unknown_values : dict
        For each column of the card, that index over its levels, and how many values the card does not know.
    shifted : tuple of str
        The columns that have shifted far and beyond chance, or have many more unknown values than the reference.
    has_drift : bool
        Whether a column or the score has.
    can_tell : bool
        Whether the rows show gaming, or would show it if a quarter of the bad applicants gamed.
    gaming_share, gaming_margin : float
        The estimated share of all applicants who would lie where it pays, and the margin of its interval. The intervals
        of all periods together hold with 95%. They are NaN and infinite where the rows say nothing.
    strategic_share, strategic_margin : float
        The same as a share of the bad applicants, at the reference's bad rate.
    rows_needed : int or None
        Where the margin is too wide to tell, roughly how many rows would do, if the reference grows alike. Otherwise,
        or if no number would, None.
    bands : DataFrame
        The scores around the cut-off, `from_points` to `below_points`. Each band has the share that is `seen`, and that
        `expected` if the applicants had drifted as they did, but nobody lied.
    """

    name: str
    rows: int
    approval_rate: float
    score_stability: float
    column_stability: dict[str, float] = field(repr=False)
    unknown_values: dict[str, int] = field(repr=False)
    shifted: tuple[str, ...]
    has_drift: bool
    can_tell: bool
    gaming_share: float
    gaming_margin: float
    strategic_share: float
    strategic_margin: float
    rows_needed: int | None
    bands: pd.DataFrame = field(repr=False)

    @property
    def is_gamed(self) -> bool:
        """Whether the interval lies above 0."""
        return self.gaming_share > self.gaming_margin

    @property
    def finding(self) -> Finding:
        """The first of these that holds: "gaming", "drift", "cannot_tell" and "nothing"."""
        if self.is_gamed:
            return "gaming"
        return "drift" if self.has_drift else "nothing" if self.can_tell else "cannot_tell"


class Watcher:
    """Measures periods against one baseline. `critical` is the number of standard errors in a margin."""

    def __init__(self, baseline: Baseline, unknown_levels: dict[str, Integers], critical: float) -> None:
        self._baseline, self._unknown_levels, self._critical = baseline, unknown_levels, critical
        weights, scores = baseline.weights, baseline.scores.of(baseline.levels)
        deciles = np.quantile(scores, np.arange(1, _SCORE_BANDS) / _SCORE_BANDS, weights=weights, method="inverted_cdf")
        self._deciles = np.unique(np.append(deciles, 0.0))
        self._by_band = self._band_counts(scores, weights)
        self._by_level = np.bincount(
            baseline.levels.ravel(), weights.repeat(baseline.levels.shape[1]), baseline.starts[-1]
        )
        self._is_foreseen = self._by_level + np.bincount(baseline.shown.ravel(), minlength=baseline.starts[-1]) > 0
        self._strategic_rate = float(np.average(baseline.tendencies, weights=weights))

    def period(self, name: str, levels: Integers) -> Period:
        baseline, rows = self._baseline, len(levels)
        scores, by_level = baseline.scores.of(levels), np.bincount(levels.ravel("K"), minlength=baseline.starts[-1])
        columns = dict(zip(baseline.card.bins, map(slice, baseline.starts, baseline.starts[1:]), strict=False))
        shifts = {column: self._shift(self._by_level[own], by_level[own]) for column, own in columns.items()}
        unknown = {column: int(by_level[own].sum()) for column, own in self._unknown_levels.items()}
        unknown_before = {column: self._by_level[own].sum() for column, own in self._unknown_levels.items()}
        shifted = tuple(
            column
            for column, (_, beyond_chance) in shifts.items()
            if beyond_chance > LARGE_SHIFT
            or unknown[column] > max(rows * (unknown_before[column] / baseline.weights.sum() + _UNKNOWN_SHARE), _FEW)
        )
        score_stability, beyond_chance = self._shift(self._by_band, self._band_counts(scores))

        # No drift of the reference leads to a level that it lacks.
        has_new_levels = by_level[~self._is_foreseen].any()
        estimate = self._estimate(levels, levels[self._is_foreseen[levels].all(axis=1)] if has_new_levels else levels)
        margin = self._critical * estimate.standard_error
        can_tell = estimate.share > margin or margin <= _WIDEST_MARGIN * self._strategic_rate
        edges = baseline.scores.band_edges
        bands = {"from_points": [-np.inf, *edges], "below_points": [*edges, np.inf]}
        return Period(
            name=name,
            rows=rows,
            approval_rate=float(np.mean(scores >= 0)),
            score_stability=score_stability,
            column_stability={column: index for column, (index, _) in shifts.items()},
            unknown_values=unknown,
            shifted=shifted,
            has_drift=bool(shifted) or beyond_chance > SOME_SHIFT,
            can_tell=can_tell,
            gaming_share=estimate.share,
            gaming_margin=margin,
            strategic_share=estimate.share / self._strategic_rate,
            strategic_margin=margin / self._strategic_rate,
            rows_needed=None if can_tell else self._rows_needed(rows, estimate),
            bands=pd.DataFrame(bands | {"expected": estimate.without_gaming, "seen": estimate.seen}),
        )

    def _estimate(self, levels: Integers, usable: Integers) -> Estimate:
        if len(usable) >= _LEAST_ROWS:
            return self._baseline.reference.estimate(usable)
        return Estimate(
            math.nan, math.inf, self._baseline.reference.band_shares, self._baseline.scores.band_shares(levels)
        )

    def _rows_needed(self, rows: int, estimate: Estimate) -> int | None:
        """The error falls with the root of the harmonic mean of the two tables' rows."""
        reference_rows = float(self._baseline.weights.sum())
        if not math.isfinite(estimate.standard_error):
            rows, estimate = len(self._baseline.levels), self._of_the_reference
        excess = self._critical * estimate.standard_error / self._strategic_rate / _WIDEST_MARGIN
        if not math.isfinite(excess):
            return None
        in_each = 2 * excess**2 / (1 / rows + 1 / reference_rows)
        # A large reference need not grow, and then spares some of the new rows.
        needed = in_each if in_each > reference_rows else 1 / (2 / in_each - 1 / reference_rows)
        return round(float(f"{max(needed, _LEAST_ROWS):.2g}"))

    @cached_property
    def _of_the_reference(self) -> Estimate:
        """What as many new rows as the reference has could tell."""
        return self._baseline.reference.estimate(self._baseline.levels)

    def _band_counts(self, scores: Floats, weights: Floats | None = None) -> Floats:
        return np.bincount(self._deciles.searchsorted(scores, side="right"), weights, len(self._deciles) + 1).astype(
            float
        )

    @staticmethod
    def _shift(before: Floats | Integers, after: Floats | Integers) -> tuple[float, float]:
        """The stability index, and what is left of it beyond chance, by which it is chi-squared over the rows."""
        index, freedom = stability_index(np.array([before, after])), max(int(np.count_nonzero(before + after)) - 1, 1)
        return index, index - float(chdtri(freedom, _BY_CHANCE)) * (1 / before.sum() + 1 / after.sum())
