"""Measures how far the new rows of one period lie from the reference, and whether they game the card."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtri

from lpgame.evidence.out_of_time import LARGE_SHIFT, SOME_SHIFT, stability_index
from lpgame.evidence.paired import CONFIDENCE
from lpgame.model.quantities import Floats
from lpgame.scorecards.cards.scoring import unknown_levels
from lpgame.scorecards.monitor.bunching import BAND_EDGES, Bunching, GamingShare
from lpgame.scorecards.monitor.excess import Excess, excess_approvals
from lpgame.scorecards.monitor.intake import Intake
from lpgame.scorecards.monitor.marks import Marks
from lpgame.scorecards.monitor.periods import TOLERATED, Period
from lpgame.scorecards.monitor.reference import Reference, band_edges
from lpgame.scorecards.monitor.reweighting import code_shares
from lpgame.scorecards.monitor.traits import APPROVED, DECLINED, Traits

_FALSE_ALARMS = 0.01  # of each kind, in all periods together
_BOUND = 1.96  # standard errors in `most_let_through`
_LEAST_ROWS = 200  # with fewer, the bands hold too few rows for the normal interval
_DECILES = 10
_FEW = 5  # unknown values, which say nothing of a column
_BY_CHANCE = 0.001  # how often chance alone may give a shift, or no declined row
_UNKNOWN_SHARE = 0.05  # of a column's values. If the card knows fewer than the rest, the column has changed
_BLOCK = 16_384  # rows that are tallied at once, so that they stay in the processor's cache


class Tally(NamedTuple):
    """All that a period's figures need of its rows, as sums of their weights. Tallies add up."""

    sizes: Floats  # the observed applicants, their weight and its squares, and the weight of those with `moments`
    by_level: Floats
    by_decile: Floats
    by_band: Floats
    by_trait: Floats  # of all rows, and in a second line of the declined
    by_cell: Floats
    moments: Floats  # of the rows without a level that the reference cannot lead to

    @classmethod
    def joined(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*(np.sum(parts, axis=0) for parts in zip(*tallies, strict=True)))

    @property
    def weight(self) -> float:
        return float(self.sizes[1])

    @property
    def effective_rows(self) -> float:
        """As how many equal applicants these rows tell as much."""
        return float(self.sizes[1] ** 2 / self.sizes[2])


class Watcher:
    """Measures periods against one reference.

    `fakeable` has the positions of the card's columns that can be faked, the cheapest first. So many `tests` share
    the false alarms, by Bonferroni's correction.
    """

    def __init__(self, reference: Reference, fakeable: list[int], tests: int) -> None:
        self._reference, self._tests = reference, tests
        self._traits, self._bunching = Traits(reference), Bunching(reference)
        self._marks = Marks(self._traits, fakeable)
        self._controls = [at for at in range(len(reference.card.bins)) if at not in fakeable]
        self._deciles = band_edges(reference.distances, reference.shares, _DECILES)
        self._by_decile = _totals(self._deciles, reference.distances, reference.shares)
        self._by_level = code_shares(reference.levels, reference.shares, len(reference.scores.points))
        self._is_foreseen = self._by_level + code_shares(reference.shown[0], reference.shares, len(self._by_level)) > 0

    def tally(self, rows: Intake) -> Tally:
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(rows.weights), _BLOCK))
        return Tally.joined(self._tally(rows.take(block)) for block in blocks)

    def _tally(self, rows: Intake) -> Tally:
        levels, weights = np.ascontiguousarray(rows.levels), rows.weights
        distances, by_level = self._reference.scores.of(levels), code_shares(levels, weights, len(self._by_level))
        usable = weights * self._is_foreseen[levels].all(axis=1) if by_level[~self._is_foreseen].any() else weights
        return Tally(
            sizes=np.array([rows.counts.sum(), weights.sum(), rows.squares.sum(), usable.sum()]),
            by_level=by_level,
            by_decile=_totals(self._deciles, distances, weights),
            by_band=_totals(BAND_EDGES, distances, weights),
            by_trait=self._traits.totals(levels, distances, weights),
            by_cell=self._marks.totals(levels, distances, weights),
            moments=self._bunching.totals(levels, distances, usable),
        )

    def lacks_declined(self, tally: Tally) -> bool:
        """Whether no row is declined, beyond what chance would give."""
        return not tally.by_trait[0, DECLINED] and self._reference.approval_rate**tally.effective_rows < _BY_CHANCE

    def estimate(self, tally: Tally, near: GamingShare | None = None) -> GamingShare:
        """The share who tell the cheapest lie. The fit is quicker if it starts `near` that of other rows."""
        reference, bunching, usable = self._reference, self._bunching, tally.sizes[3]
        rows = tally.effective_rows * usable / tally.weight
        if rows < _LEAST_ROWS or self.lacks_declined(tally):
            bands = _totals(BAND_EDGES, reference.distances, reference.shares)
            return GamingShare(math.nan, math.inf, bands, bunching.unchanged)
        return bunching.estimate(tally.moments / usable, rows, bunching.unchanged if near is None else near.linearised)

    def period(self, name: str, tally: Tally, estimate: GamingShare) -> Period:
        reference, names = self._reference, list(self._reference.card.bins)
        rows, seen, lacks_declined = tally.effective_rows, tally.by_trait[0] / tally.weight, self.lacks_declined(tally)
        stability, unknown, shifted = self._columns(tally)
        score_stability, beyond_chance = self._shift(self._by_decile, tally.by_decile, rows)

        excess = excess_approvals(self._traits, self._controls, seen, rows)
        # No lie can work if the card has no column that can be faked.
        bounds = (excess.means + _BOUND * excess.errors) / reference.bad_rate * bool(self._marks.fakeable)
        is_clear = excess.means > -ndtri(_FALSE_ALARMS / self._tests) * excess.errors
        is_clear[-1] &= not excess.has_sunk
        by_trait, by_cell = tally.by_trait / tally.weight, tally.by_cell / tally.weight
        marked = self._marks.marked(by_trait, by_cell, rows, _FALSE_ALARMS / self._tests)

        margin = -float(ndtri((1 - CONFIDENCE) / 2 / self._tests)) * estimate.standard_error
        gaming, strategic = (
            _possible(estimate.share / rate, margin / rate) for rate in (1.0, reference.strategic_rate)
        )
        edges = reference.scores.least_approved + reference.scores.spread * BAND_EDGES
        bands = {"from_points": [-np.inf, *edges], "below_points": [*edges, np.inf]}
        return Period(
            name=name,
            rows=round(tally.sizes[0]),
            approval_rate=float(seen[APPROVED]),
            expected_approval_rate=float(np.clip(seen[APPROVED] - excess.means[0], 0, 1)),
            most_let_through=float(bounds.max().clip(0, 1)),
            rows_to_verify=self._rows_to_verify(tally),
            marked=() if lacks_declined else tuple(names[at] for at in marked),
            has_excess=not lacks_declined and bool((is_clear & (bounds > TOLERATED)).any()),
            moved={names[at]: gain for at, gain in sorted(excess.moved.items(), key=lambda pair: -pair[1])},
            lacks_declined=lacks_declined,
            score_stability=score_stability,
            column_stability=stability,
            unknown_values=unknown,
            shifted=() if lacks_declined else shifted,
            has_drift=not lacks_declined and (bool(shifted) or beyond_chance > SOME_SHIFT),
            gaming_share=gaming[0],
            gaming_margin=gaming[1],
            strategic_share=strategic[0],
            strategic_margin=strategic[1],
            rows_needed=self._rows_needed(excess) if bounds.max() > TOLERATED and not lacks_declined else None,
            bands=pd.DataFrame(bands | {"expected": estimate.without_gaming, "seen": tally.by_band / tally.weight}),
        )

    def _columns(self, tally: Tally) -> tuple[dict[str, float], dict[str, int], tuple[str, ...]]:
        """Each column's stability index and its number of unknown values. Then the columns that have shifted."""
        card, starts, rows = self._reference.card, self._reference.starts, tally.sizes[0]
        stability, unknown, shifted = {}, {}, []
        for name, own in zip(card.bins, map(slice, starts, starts[1:]), strict=False):
            before, after = self._by_level[own], tally.by_level[own]
            stability[name], beyond_chance = self._shift(before, after, tally.effective_rows)
            doubtful = np.unique(np.arange(len(before))[unknown_levels(card, name)])
            unknown[name] = round(rows * after[doubtful].sum() / tally.weight)
            usual = rows * (before[doubtful].sum() + _UNKNOWN_SHARE)
            if beyond_chance > LARGE_SHIFT or unknown[name] > max(usual, _FEW):
                shifted.append(name)
        return stability, unknown, tuple(shifted)

    def _shift(self, before: Floats, after: Floats, rows: float) -> tuple[float, float]:
        """The stability index, and what is left of it beyond chance, by which it is chi-squared over the rows."""
        reference_rows, freedom = self._reference.effective_rows, max(int(np.count_nonzero(before + after)) - 1, 1)
        index = stability_index(np.array([before * reference_rows, after / after.sum() * rows]))
        return index, index - float(chdtri(freedom, _BY_CHANCE)) * (1 / reference_rows + 1 / rows)

    def _rows_to_verify(self, tally: Tally) -> int:
        """A sample of so many approved rows holds a liar with 95%, if the tolerated share of the bad got through."""
        approved = tally.by_trait[0, APPROVED] / tally.weight
        liars = min(TOLERATED * self._reference.bad_rate / (approved or 1.0), CONFIDENCE)
        return min(math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-liars)), round(approved * tally.sizes[0]))

    def _rows_needed(self, excess: Excess) -> int | None:
        """With so many, rows that are like the reference's come under the tolerated share nine times in ten."""
        if excess.has_sunk:
            return None
        reference = self._reference
        error = TOLERATED * reference.bad_rate / (_BOUND + float(ndtri(0.9)))
        allowed = error**2 / max(reference.approval_rate * (1 - reference.approval_rate), error)
        # The variance goes with 1 / rows + 1 / the reference's rows. A reference that is large enough need not grow.
        has_enough = 2 / allowed <= reference.effective_rows
        needed = 1 / (allowed - 1 / reference.effective_rows) if has_enough else 2 / allowed
        return round(float(f"{needed:.2g}"))


def _totals(edges: Floats, distances: Floats, weights: Floats) -> Floats:
    """The weight of the rows in each band of scores."""
    return np.bincount(edges.searchsorted(distances, side="right"), weights, len(edges) + 1).astype(float)


def _possible(share: float, margin: float) -> tuple[float, float]:
    """The nearest share from 0 to 1. If the interval holds none of those, or is wider than all, nothing is known."""
    nearest = min(max(share, 0.0), 1.0)
    return (nearest, margin) if abs(share - nearest) <= margin < 1 else (math.nan, math.inf)
