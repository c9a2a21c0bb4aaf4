"""Everyone who applied, with or without an outcome, as the levels of a card."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.scoring import read_cells
from lpgame.tables.applicants import Selection
from lpgame.tables.columns.book import read_amounts
from lpgame.tables.columns.cells import Cells, key
from lpgame.tables.files.sources import RawTable
from lpgame.tables.scenario import Scenario

CODE: Any = np.int32  # the type of a level. There may be many millions

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?|.* total")
_LEAST_ADDENDS = 10  # a last row may by chance equal the sum of fewer


@dataclass(frozen=True, eq=False)
class Intake:
    """The rows of a table. One that is no applicant has the weight 0.

    Attributes
    ----------
    levels : array
        By row and attribute, numbered through all attributes. Each has a last one for values that the card lacks.
    weights : array
        How many applicants each row stands for.
    counts : array
        How many of those were observed.
    """

    levels: Integers
    weights: Floats
    counts: Floats

    @classmethod
    def read(cls, raw: RawTable, card: Scorecard, scenario: Scenario, is_applicant: Booleans) -> "Intake":
        """The rows count by the scenario's `weight` and `count`, if the table has those columns."""
        frame, is_kept = raw.frame, is_applicant.copy()
        is_kept[-1] &= not any(_says_total(frame[name].iloc[-1], name, card) for name in frame)
        levels, starts = np.empty((len(frame), len(card.bins)), dtype=CODE, order="F"), level_starts(card)
        has_totals, amounts = False, {"weight": np.ones(len(frame)), "count": np.ones(len(frame))}
        for at, (name, bins) in enumerate(card.bins.items()):
            column = read_cells(card, Cells(name, frame[name], None if is_kept.all() else is_kept), raw, scenario)
            levels[:, at] = np.arange(starts[at], starts[at + 1], dtype=CODE).take(bins.levels(column))
            has_totals |= _ends_in_its_sum(column.numbers)
        for use, column_name in {"weight": scenario.weight, "count": scenario.count}.items():
            if column_name is not None and column_name in frame:
                amounts[use] = read_amounts(frame, column_name, is_kept, raw.clues(scenario.decimal), use)
                has_totals |= _ends_in_its_sum(amounts[use])
        is_kept[-1] &= not has_totals
        return cls(levels, np.where(is_kept, amounts["weight"] * amounts["count"], 0.0), amounts["count"])

    def take(self, rows: Selection) -> "Intake":
        return Intake(self.levels[rows], self.weights[rows], self.counts[rows])

    @property
    def squares(self) -> Floats:
        """For each row, the sum of its applicants' squared weights. Variances grow with it."""
        return np.asarray(self.weights**2 / self.counts)


def level_starts(card: Scorecard) -> Integers:
    """Each attribute's first level, and last the number of all."""
    return np.cumsum([0, *(len(bins.labels) + 1 for bins in card.bins.values())])


def is_total(cell: object) -> bool:
    """Whether a cell says that its row holds totals."""
    return isinstance(cell, str) and bool(_TOTAL.fullmatch(key(cell)))


def _says_total(cell: object, name: object, card: Scorecard) -> bool:
    return is_total(cell) and not (name in card.bins and key(cell) in card.bins[str(name)].by_key)


def _ends_in_its_sum(numbers: Floats) -> bool:
    others, last = numbers[:-1], numbers[-1]
    if len(others) < _LEAST_ADDENDS or pd.isna(last) or (others >= last).any():
        return False
    return bool(np.isclose(np.nansum(others), last, rtol=1e-6))
