"""Looks for a mark that lies leave, and that neither drift in the columns nor selection on the score does.

Drift may change each column's shares at will, and pre-screening or a mailing may change those of the score's bands. The
reference is reweighted to follow both. Lies leave more: a surplus of approved rows that are *strong* in some suspect
columns, and that would be declined with *usual* points there. Each such kind of row is a *cell*.

The suspects are each column that can be faked, and then the cheapest two together, the cheapest three, and so on.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array, kron
from scipy.special import ndtri

from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.compiled import compiled
from lpgame.scorecards.fit.kernels import row_scores
from lpgame.scorecards.monitor.intake import CODE
from lpgame.scorecards.monitor.reweighting import NO_CODE, Coded, Reweighted, code_shares
from lpgame.scorecards.monitor.traits import DECLINED, Traits

_STRONG = (0.5, 0.75, 0.9, 0.97, 0.995)  # quantiles of the suspects' points among the approved
_USUAL = (0.5, 0.15, 0.0)  # and among the declined
_GRADES = len(_STRONG) * len(_USUAL)

# Real columns also drift together, which no reweighting follows. That counts as noise in a cell's log-odds.
_JOINT_DRIFT = 0.4  # as a share of how far they drift alone
_LEAST_JOINT_DRIFT = 0.03  # so that no number of rows makes a slight surplus into a mark
# Many lies look like a large drift, and would so excuse their own mark. But they hardly change the declined rows.
_FURTHER_DRIFT = 8.0  # all rows are taken to have drifted at most so many times as much as those, in variance
_LOTS = 128  # into which the declined rows are dealt, to measure how far chance goes


@compiled
def graded(
    levels: Integers, points: Floats, margins: Floats, order: Integers, strong: Floats, usual: Floats
) -> Integers:
    """For each row and set of suspects, a code for how strong the row is in them and how much it needs them.

    The first sets are the single columns in this `order`. The `margins` are the rows' points over the cut-off.
    """
    codes = np.full((len(levels), len(strong)), NO_CODE, dtype=CODE)
    for row in range(len(levels)):
        if margins[row] < 0:
            continue
        together = points[levels[row, order[0]]]
        for at in range(len(strong)):
            if at < len(order):
                own = points[levels[row, order[at]]]
            else:
                together += points[levels[row, order[at - len(order) + 1]]]
                own = together
            strength = need = 0
            for limit in strong[at]:
                strength += own >= limit
            for limit in usual[at]:
                need += margins[row] - own + limit < 0
            if strength and need:
                codes[row, at] = (at * strong.shape[1] + strength - 1) * usual.shape[1] + need - 1
    return codes


@dataclass(frozen=True, eq=False)
class Marks:
    """The cells of a reference. `fakeable` has the positions of the columns that can be faked, the cheapest first."""

    traits: Traits
    fakeable: list[int]

    @cached_property
    def suspects(self) -> list[list[int]]:
        fakeable = self.fakeable
        return [[each] for each in fakeable] + [fakeable[:count] for count in range(2, len(fakeable) + 1)]

    def totals(self, levels: Integers, distances: Floats, weights: Floats) -> Floats:
        """The weight of some new rows at each code of the cells, and then that of the declined in each lot."""
        if not self._can_show_a_mark:
            return np.zeros(0)
        by_cell = code_shares(self._codes_of(levels, distances), weights, len(self.suspects) * _GRADES)
        return np.append(by_cell, code_shares(self._lots_of(levels[distances < 0]), weights[distances < 0], _LOTS))

    def marked(self, seen_traits: Floats, seen: Floats, rows: float, false_alarms: float) -> list[int]:
        """The suspects of the cell with the clearest surplus, if any is clear. Chance gives one so often at most.

        `seen_traits` has the shares of the traits among all the new rows, and in a second line those of the declined.
        """
        if not self._can_show_a_mark:
            return []
        reference, (of_all, of_declined) = self.traits.reference, seen_traits
        seen, by_lot = np.split(seen, [-_LOTS])
        levels_and_band = list(range(len(reference.starts)))
        reweighted = self.traits.reweighted(levels_and_band, of_all)
        surplus = reweighted.surplus(Coded(self._codes, seen), self._measures)
        in_both = 1 / (1 / rows + 1 / reference.effective_rows)
        # A cell that is rare in the reference may be so by chance, so it is taken to lie halfway to what is seen.
        further = surplus.mean.clip(min=0) / 2
        by_chance = surplus.standard_error(rows) ** 2 + further / in_both + 1 / reference.effective_rows**2
        limit = -ndtri(false_alarms / max(int(np.count_nonzero(self._measures @ seen)), 1))
        if (surplus.mean < limit * np.sqrt(by_chance)).all():
            return []

        drift = self._drift(reweighted, in_both)
        if declined := of_declined[DECLINED]:
            among_declined = self.traits.reweighted(levels_and_band, of_declined / declined, reference.distances < 0)
            drift = min(drift, _FURTHER_DRIFT * self._drift(among_declined, in_both * declined))
            by_chance *= self._dispersion(among_declined, by_lot / declined, rows * declined)
        joint_drift = _JOINT_DRIFT**2 * drift + _LEAST_JOINT_DRIFT**2
        marks = surplus.mean / np.sqrt(by_chance + joint_drift * (surplus.of_one_row + further) ** 2)
        return self.suspects[marks.argmax() // _GRADES] if marks.max() > limit else []

    def _drift(self, reweighted: Reweighted, rows: float) -> float:
        """How far the columns have drifted alone: the variance of the tilts within the bands, less that of chance."""
        weights, tilts, bands = reweighted.weights, reweighted.tilts, reweighted.given[:, -1]
        within = tilts - np.bincount(bands, weights * tilts)[bands] / np.bincount(bands, weights)[bands].clip(1e-300)
        freedom = np.count_nonzero(reweighted.means[: self.traits.bands.start]) - (reweighted.given.shape[1] - 1)
        return float(max(weights @ within**2 - freedom / rows, 0.0))

    def _dispersion(self, declined: Reweighted, by_lot: Floats, rows: float) -> float:
        """The factor by which chance varies more than it would among independent rows, as when applicants repeat.

        Rows are dealt into lots by a hash of their points. Drift and lies hardly favour one lot, but repeats do.
        """
        reference = self.traits.reference
        lots = Coded(self._lots_of(reference.levels[reference.distances < 0]), by_lot)
        surplus = declined.surplus(lots, csr_array(eye_array(_LOTS)))
        return max(float((surplus.mean**2).sum() / (surplus.standard_error(rows) ** 2).sum()), 1.0)

    def _lots_of(self, levels: Integers) -> Integers:
        hashes = np.round(1e6 * np.sin(self.traits.points))
        return (row_scores(levels, hashes) % _LOTS).astype(CODE)[:, None]

    @property
    def _can_show_a_mark(self) -> bool:
        return bool(self.fakeable) and self.traits.reference.approval_rate > 0

    @cached_property
    def _codes(self) -> Integers:
        return self._codes_of(self.traits.reference.levels, self.traits.reference.distances)

    def _codes_of(self, levels: Integers, distances: Floats) -> Integers:
        margins = distances * self.traits.reference.scores.spread
        return graded(levels, self.traits.points, margins, np.array(self.fakeable), *self._limits)

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        """For each set of suspects, its strong points and its usual ones."""
        reference, strong, usual = self.traits.reference, list[Floats](), list[Floats]()
        is_approved = reference.distances >= 0
        for columns in self.suspects:
            own = self.traits.points[reference.levels[:, columns]].sum(axis=1)
            for limits, quantiles, rows in ((strong, _STRONG, is_approved), (usual, _USUAL, ~is_approved)):
                limits.append(np.quantile(own[rows], quantiles, weights=reference.shares[rows], method="inverted_cdf"))
        return np.array(strong), np.array(usual)

    @cached_property
    def _measures(self) -> csr_array:
        """A cell has the codes that are at least so strong, and that need the suspects at least so much."""
        at_least = np.kron(np.tri(len(_STRONG)).T, np.tri(len(_USUAL)).T)
        return csr_array(kron(eye_array(len(self.suspects)), at_least))
