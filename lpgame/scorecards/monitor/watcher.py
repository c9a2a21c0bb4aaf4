"""Measures how far the new rows of one period lie from the reference, and whether they game the card."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri

from lpgame.evidence.out_of_time import LARGE_SHIFT, SOME_SHIFT, stability_index
from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.cards.scoring import unknown_levels
from lpgame.scorecards.monitor.baseline import Baseline
from lpgame.scorecards.monitor.bunching import GamingShare
from lpgame.scorecards.monitor.moments import BANDS
from lpgame.scorecards.monitor.periods import Period

_LEAST_ROWS = 200  # with fewer, the bands hold too few rows for the normal interval
_SCORE_BANDS = 10  # of the reference's scores, for the stability index
_FEW = 5  # unknown values, which say nothing of a column
_BY_CHANCE = 0.001  # how often chance alone may exceed what is allowed for it in a stability index
_WIDEST_MARGIN = 0.25  # of `strategic_share`. With a wider one, gaming by a quarter of the bad could hide
_UNKNOWN_SHARE = 0.05  # of a column's values. If the card knows fewer than the rest, the column has changed


class PeriodSums(NamedTuple):
    """All that a period's figures need of its rows. The tallies of periods add up to that of all rows."""

    by_level: Floats
    by_decile: Floats  # of the reference's scores, with the cut-off as one more edge
    by_band: Floats
    usable_rows: Floats  # one number: those without a level that the reference cannot lead to
    moments: Floats  # their totals


class Watcher:
    """Measures periods against one baseline. `critical` is the number of standard errors in a margin."""

    def __init__(self, baseline: Baseline, critical: float) -> None:
        self._baseline, self._critical = baseline, critical
        weights, levels, size = baseline.weights, baseline.levels, baseline.starts[-1]
        scores = baseline.scores.of(levels)
        deciles = np.quantile(scores, np.arange(1, _SCORE_BANDS) / _SCORE_BANDS, weights=weights, method="inverted_cdf")
        self._deciles = np.unique(np.append(deciles, 0.0))
        self._by_decile = self._decile_counts(scores, weights)
        self._by_level = np.bincount(levels.ravel("F"), np.tile(weights, levels.shape[1]), size).astype(float)
        self._is_foreseen = self._by_level + np.bincount(baseline.shown.ravel("K"), minlength=size) > 0
        self._strategic_rate = baseline.reference.strategic_rate

    def tally(self, levels: Integers) -> PeriodSums:
        moments, scores = self._baseline.reference.moments, self._baseline.scores.of(levels)
        totals = all_totals = moments.totals(levels, scores)
        by_level, usable_rows = all_totals[: len(self._by_level)], len(levels)
        if by_level[~self._is_foreseen].any():
            is_usable = self._is_foreseen[levels].all(axis=1)
            totals, usable_rows = moments.totals(levels[is_usable], scores[is_usable]), int(is_usable.sum())
        by_band = all_totals[moments.drifts : moments.drifts + BANDS]
        return PeriodSums(by_level, self._decile_counts(scores), by_band, np.array(float(usable_rows)), totals)

    def estimate(self, tally: PeriodSums, near: GamingShare | None = None) -> GamingShare:
        """The fit is quicker if it starts `near` that of other rows."""
        reference, rows = self._baseline.reference, float(tally.usable_rows)
        if rows < _LEAST_ROWS:
            return self._of_the_reference._replace(share=math.nan, standard_error=math.inf)
        return reference.estimate(tally.moments / rows, rows, reference.unchanged if near is None else near.linearised)

    def period(self, name: str, tally: PeriodSums, estimate: GamingShare) -> Period:
        baseline, rows = self._baseline, round(tally.by_band.sum())
        stability, unknown, shifted = {}, {}, []
        for column, own in zip(baseline.card.bins, map(slice, baseline.starts, baseline.starts[1:]), strict=False):
            before, after = self._by_level[own], tally.by_level[own]
            stability[column], beyond_chance = _shift(before, after)
            doubtful = np.unique(np.arange(len(before))[unknown_levels(baseline.card, column)])
            unknown[column] = round(after[doubtful].sum())
            usual = rows * (before[doubtful].sum() / before.sum() + _UNKNOWN_SHARE)
            if beyond_chance > LARGE_SHIFT or unknown[column] > max(usual, _FEW):
                shifted.append(column)
        score_stability, beyond_chance = _shift(self._by_decile, tally.by_decile)

        margin = self._critical * estimate.standard_error
        can_tell = estimate.share > margin or margin <= _WIDEST_MARGIN * self._strategic_rate
        edges = baseline.scores.band_edges
        bands = {"from_points": [-np.inf, *edges], "below_points": [*edges, np.inf]}
        return Period(
            name=name,
            rows=rows,
            approval_rate=float(tally.by_decile[self._deciles.searchsorted(0.0, side="right") :].sum() / rows),
            score_stability=score_stability,
            column_stability=stability,
            unknown_values=unknown,
            shifted=tuple(shifted),
            has_drift=bool(shifted) or beyond_chance > SOME_SHIFT,
            can_tell=can_tell,
            gaming_share=estimate.share,
            gaming_margin=margin,
            strategic_share=estimate.share / self._strategic_rate,
            strategic_margin=margin / self._strategic_rate,
            rows_needed=None if can_tell else self._rows_needed(float(tally.usable_rows), estimate),
            bands=pd.DataFrame(bands | {"expected": estimate.without_gaming, "seen": tally.by_band / rows}),
        )

    def _rows_needed(self, rows: float, estimate: GamingShare) -> int | None:
        """The variance is in proportion to 1 / rows + 1 / the reference's rows + the joint drift."""
        reference_rows = float(self._baseline.weights.sum())
        if math.isinf(estimate.standard_error):
            rows, estimate = reference_rows, self._of_the_reference
        excess = self._critical * estimate.standard_error / self._strategic_rate / _WIDEST_MARGIN
        # The drift that is seen is in part chance, which more rows lessen too.
        lasting = estimate.joint_drift * (estimate.joint_drift > 1 / rows + 1 / reference_rows)
        allowed = (1 / rows + 1 / reference_rows + lasting) / excess**2 - lasting
        if allowed <= 0:
            return None
        # A reference that is large enough need not grow.
        needed = 2 / allowed if 2 / allowed > reference_rows else 1 / (allowed - 1 / reference_rows)
        return round(float(f"{max(needed, _LEAST_ROWS):.2g}"))

    @cached_property
    def _of_the_reference(self) -> GamingShare:
        """What new rows could tell that are just like the reference's, and as many."""
        reference = self._baseline.reference
        return reference.estimate(reference.mean_moments, float(reference.counts.sum()), reference.unchanged)

    def _decile_counts(self, scores: Floats, weights: Floats | None = None) -> Floats:
        deciles = self._deciles.searchsorted(scores, side="right")
        return np.bincount(deciles, weights, len(self._deciles) + 1).astype(float)


def _shift(before: Floats, after: Floats) -> tuple[float, float]:
    """The stability index, and what is left of it beyond chance, by which it is chi-squared over the rows."""
    index, freedom = stability_index(np.array([before, after])), max(int(np.count_nonzero(before + after)) - 1, 1)
    return index, index - float(chdtri(freedom, _BY_CHANCE)) * (1 / before.sum() + 1 / after.sum())
