"""What is compared between the reference and the new rows: each row's levels, its band of scores, and its decision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.model.quantities import Floats, Integers
from lpgame.scorecards.monitor.intake import CODE
from lpgame.scorecards.monitor.reference import Reference, band_edges
from lpgame.scorecards.monitor.reweighting import Coded, Reweighted, code_shares
from lpgame.tables.applicants import Selection

_BANDS = 30
DECLINED, APPROVED = -2, -1  # the last two codes


@dataclass(frozen=True, eq=False)
class Traits:
    """The columns are the card's attributes, then the band, and last the decision. Codes run through all of them."""

    reference: Reference

    @cached_property
    def edges(self) -> Floats:
        return band_edges(self.reference.distances, self.reference.shares, _BANDS)

    @property
    def bands(self) -> slice:
        """The codes of the bands."""
        return slice(self.reference.starts[-1], self.reference.starts[-1] + len(self.edges) + 1)

    @property
    def size(self) -> int:
        return int(self.bands.stop + 2)

    @cached_property
    def points(self) -> Floats:
        """Each level's points. Infinite ones count as the finite ones that are furthest out."""
        points = self.reference.scores.points
        finite = np.append(points[np.isfinite(points)], 0.0)
        return np.asarray(points.clip(finite.min(), finite.max()))

    @cached_property
    def codes(self) -> Integers:
        """Those of the reference's rows."""
        levels, distances = self.reference.levels, self.reference.distances
        return np.column_stack([levels, self._codes_of(distances)]).astype(CODE)

    def totals(self, levels: Integers, distances: Floats, weights: Floats) -> Floats:
        """The weight of some new rows at each code, and in a second line that of the declined among them.

        A level that the reference lacks counts as its stand-in.
        """
        codes, lines = self._codes_of(distances), []
        for own in (weights, weights * (distances < 0)):
            by_level = np.bincount(self._stand_ins, code_shares(levels, own, len(self.points)), self.size)
            lines.append(by_level + code_shares(codes, own, self.size))
        return np.array(lines)

    def reweighted(self, columns: list[int], seen: Floats, rows: Selection = slice(None)) -> Reweighted:
        """Some rows of the reference, with the shares that are seen in these columns. There may be no column."""
        codes = self.codes[rows]
        given = Coded(codes[:, columns], seen) if columns else Coded(np.zeros_like(codes[:, :1]), np.ones(1))
        return Reweighted.to_match(given, self.reference.shares[rows], self.reference.counts[rows])

    def _codes_of(self, distances: Floats) -> Integers:
        bands = self.bands.start + self.edges.searchsorted(distances, side="right")
        return np.column_stack([bands, self.bands.stop + (distances >= 0)]).astype(CODE)

    @cached_property
    def _stand_ins(self) -> Integers:
        """For each level, itself if the reference has it, and else its attribute's that is nearest in points."""
        reference, points = self.reference, self.points
        stand_ins, is_met = np.arange(len(points)), np.isin(np.arange(len(points)), reference.levels)
        for own in np.split(stand_ins, reference.starts[1:-1]):
            met, unmet = own[is_met[own]], own[~is_met[own]]
            stand_ins[unmet] = met[np.abs(points[unmet, None] - points[met]).argmin(axis=1)]
        return stand_ins
