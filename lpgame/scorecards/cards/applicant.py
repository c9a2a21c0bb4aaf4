"""Scores one applicant in microseconds, by remembering what the scoring of tables answers.

That scoring is asked once for the level at each edge and between each two, so a number needs only a bisection. It is
asked for any other cell when that is first met.
"""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lpgame.scorecards.cards.checking import DECLINED, check_sets, lowest_level
from lpgame.scorecards.cards.content import CardContent, least_approved, points_by_label
from lpgame.scorecards.cards.decisions import MAIN_REASONS, verdicts
from lpgame.scorecards.cards.reasons import has_plain_reasons, main_reasons, points_lost, reason_names
from lpgame.scorecards.cards.scoring import Doubts, read_cells, unknown_levels
from lpgame.tables.bins import UNSEEN
from lpgame.tables.columns.cells import Cells
from lpgame.tables.columns.numerals import plain_number
from lpgame.tables.files.header import position_of
from lpgame.tables.files.sources import RawTable
from lpgame.tables.sections import FileSettings

Applicant: TypeAlias = "Mapping[str, Any] | pd.Series[Any]"

_NUMBER_TYPES = {float, int, np.float64, np.int64, np.int32}  # a float32 is read as it prints
_MOST_REMEMBERED = 10_000  # cells of one attribute


class ApplicantScorer:
    """A card that has bins, made ready for single applicants."""

    def __init__(self, card: CardContent, settings: FileSettings) -> None:
        self._card = card
        self._attributes = [_Remembered(card, name, settings) for name in card.points]
        self._reason_names = reason_names(card)
        self._has_plain_reasons = has_plain_reasons(card)
        self._verdicts = verdicts(card)
        # For each set of checks but the last, which verifies all: the lowest level of what it leaves unverified.
        self._lowest_levels = [
            [(at, lowest_level(card, name)) for at, name in enumerate(card.points) if name in each.unverified]
            for each in check_sets(card.checks, card.check_prices)[:-1]
        ]

    def score(self, applicant: Applicant) -> float:
        return self._total(self._levels(applicant))

    def decide(self, applicant: Applicant) -> dict[str, Any]:
        levels = self._levels(applicant)
        points = self._total(levels)
        is_approved = points >= least_approved(self._card)
        losses = [] if is_approved else [each.losses[at] for each, at in zip(self._attributes, levels, strict=True)]
        ranking = sorted((at for at, loss in enumerate(losses) if loss > 0), key=lambda at: -losses[at])
        reasons = [self._reason_names[at] for at in ranking] + [None] * MAIN_REASONS
        if not (is_approved or self._has_plain_reasons):  # codes by level, or shared ones
            by_name = dict(zip(self._card.points, np.c_[levels], strict=True))
            reasons = main_reasons(self._card, by_name, MAIN_REASONS).iloc[0].tolist()
        by_rank = {f"reason_{rank + 1}": reasons[rank] for rank in range(MAIN_REASONS)}
        decision, checks = self._verdicts[self._set_to_run(levels) if is_approved else DECLINED]
        return {"points": points, "decision": decision, "checks": checks, **by_rank}

    def _set_to_run(self, levels: list[int]) -> int:
        """As `sets_to_run`, for an applicant who reaches the cut-off."""
        for position, lowest in enumerate(self._lowest_levels):
            lowered = levels.copy()
            for at, level in lowest:
                lowered[at] = level
            if self._total(lowered) >= least_approved(self._card):
                return position
        return len(self._lowest_levels)

    def _levels(self, applicant: Applicant) -> list[int]:
        cells: Any = applicant
        if isinstance(applicant, pd.Series):
            if not applicant.index.is_unique:
                for name in self._card.points:
                    position_of(name, applicant.index.tolist())  # refuses a name that stands twice
            cells = dict(zip(applicant.index.tolist(), applicant.array, strict=True))
        levels = [
            each.level(cells[each.name] if each.name in cells else _found(each.name, cells))
            for each in self._attributes
        ]
        if unknown := [each.name for each, at in zip(self._attributes, levels, strict=True) if at in each.unknown]:
            Doubts(Counter(unknown)).log()
        return levels

    def _total(self, levels: list[int]) -> float:
        total = 0.0
        for attribute, level in zip(self._attributes, levels, strict=True):
            if attribute.points[level] == -math.inf:  # even beside plus infinity
                return -math.inf
            total += attribute.points[level]
        return total


class _Remembered:
    """One attribute's `points` and `losses` by level, with those of new values last, and its `unknown` levels."""

    def __init__(self, card: CardContent, name: str, settings: FileSettings) -> None:
        self.name = name
        self.points = [*points_by_label(card, name).values(), card.unseen_points.get(name, math.nan)]
        self.losses = points_lost(card, name).tolist()
        self.unknown = unknown_levels(card, name)
        self._card, self._settings, self._remembered = card, settings, dict[tuple[type, Any], int]()

        bins = card.bins[name]
        self._has_numbers = bins.reading.kind == "numbers"
        self._decimal = settings.decimal or bins.reading.decimal
        self._marks = sorted({*bins.edges.tolist(), *bins.special_numbers}) if self._has_numbers else []
        if self._has_numbers:
            just_above = np.nextafter([-math.inf, *self._marks], math.inf)
            probes = Cells(name, pd.Series([*self._marks, *just_above], dtype=float))
            levels = bins.levels(bins.reading.read(probes)).tolist()
            self._at_marks = dict(zip(self._marks, levels, strict=False))
            self._above_marks = levels[len(self._marks) :]

    def level(self, cell: Any) -> int:
        if self._has_numbers:
            kind = type(cell)
            number = (
                float(cell) if kind in _NUMBER_TYPES else plain_number(cell, self._decimal) if kind is str else math.nan
            )
            if math.isfinite(number):
                level: int = self._at_marks.get(number, self._above_marks[bisect(self._marks, number)])
                if level != UNSEEN:
                    return level
        if not pd.api.types.is_hashable(cell):
            return self._asked(cell)
        known_as = (type(cell), None if isinstance(cell, float) and math.isnan(cell) else cell)
        remembered = self._remembered.get(known_as)
        if remembered is None:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            remembered = self._remembered[known_as] = self._asked(cell)
        return remembered

    def _asked(self, cell: Any) -> int:
        table = RawTable(pd.DataFrame({self.name: [cell]}))
        column = read_cells(self._card, Cells(self.name, table.frame[self.name]), table, self._settings)
        return int(self._card.bins[self.name].levels(column)[0])


def _found(name: str, cells: Mapping[Any, Any]) -> Any:
    """The cell under a name that differs in letter case or spaces."""
    return list(cells.values())[position_of(name, list(cells))]
