"""Rows are scored here alone: their levels on a card, their points, and the values that the card is not sure of."""

import logging
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.scorecards.cards.content import UNSEEN_LABEL, CardContent, points_by_label
from lpgame.scorecards.cards.labels import listed, unlisted_levels
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Levels
from lpgame.tables.columns.cells import EMPTY_LABEL, Cells
from lpgame.tables.columns.reading import Column, read_as
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import RawTable, Source, read_table
from lpgame.tables.sections import FileSettings

logger = logging.getLogger(__name__)


@dataclass
class Doubts:
    """By attribute, how many rows have a value that is `unknown`, and how many one that is `near_rounded_edges`."""

    unknown: Counter[str] = field(default_factory=Counter)
    near_rounded_edges: Counter[str] = field(default_factory=Counter)

    def sentences(self) -> list[str]:
        kinds = {
            f"Values that the card does not know, and that count as {UNSEEN_LABEL}": self.unknown,
            "Values so near a rounded edge that the card's maker may score them otherwise": self.near_rounded_edges,
        }
        return [
            f"{kind}: {', '.join(f'{count:,} in {name!r}' for name, count in counts.items())}."
            for kind, counts in kinds.items()
            if counts
        ]

    def log(self) -> None:
        for sentence in self.sentences():
            logger.warning(sentence)


def unknown_levels(card: CardContent, name: str) -> list[int]:
    """Those of new values, of numbers beyond a table's ranges, and of codes that the fit never met.

    An attribute that gives all values the same points has none.
    """
    bins, points = card.bins[name], list(points_by_label(card, name).values())
    if len({*points, card.unseen_points.get(name, points[0])}) == 1:
        return []
    return [UNSEEN, *unlisted_levels(bins), *(bins.by_key.get(code, UNSEEN) for code in bins.unmet_codes)]


def wanted_by(card: CardContent) -> Wanted:
    """The columns that a card scores."""
    first, *others = card.points
    return Wanted(first, others)


def levels_in(
    card: CardContent, rows: Source | RawTable, settings: FileSettings, doubts: Doubts, rows_before: int = 0
) -> dict[str, Levels]:
    """Each row's level in each attribute of a card that has bins. The doubtful ones are counted in `doubts`."""
    table = read_table(rows, wanted_by(card), settings)
    levels = {}
    for name in card.points:
        bins = card.bins[name]
        column = read_cells(card, Cells(name, table.frame[name], rows_before=rows_before), table, settings)
        levels[name] = bins.levels(column)
        doubts.unknown += Counter({name: int(np.isin(levels[name], unknown_levels(card, name)).sum())})
        doubts.near_rounded_edges += Counter({name: bins.near_rounded_edges(column)})
    return levels


def read_cells(card: CardContent, cells: Cells, table: RawTable, settings: FileSettings) -> Column:
    """Read one column of the table as the card does, and refuse a value that it has no points for."""
    bins = card.bins[cells.name]
    if "na" in bins.by_key and EMPTY_KEY not in bins.by_key:  # it may have been fitted to R's NA as a category
        cells = replace(cells, series=table.with_na_as_text(cells.series))
    column = read_as(bins.reading, cells, table.clues(settings.decimal))
    if cells.name not in card.unseen_points:
        is_unseen = bins.levels(column) == UNSEEN
        if cells.weights is not None:  # rows that are left out need no points
            is_unseen &= cells.weights > 0
        if is_unseen.any():
            row = int(is_unseen.argmax())
            value = (*column.categories, EMPTY_LABEL)[column.codes[row]]
            raise LpgameError(
                f"The card has no points for {value!r} of {cells.name!r}, in data row {cells.rows_before + row + 1}. "
                f"Its levels are {listed(bins.labels)}. Give points for that value too."
            )
    return column


def total_points(card: CardContent, levels: Mapping[str, Levels]) -> Floats:
    """The scores of rows, from their levels in the card's bins."""
    total = np.zeros(len(next(iter(levels.values()))))
    is_ruled_out = np.zeros(len(total), dtype=bool)
    for name in card.points:
        # UNSEEN is -1, so it picks the last entry. `read_cells` refuses it where the card has no points for it.
        by_level = np.array([*points_by_label(card, name).values(), card.unseen_points.get(name, math.nan)])
        rules_out = np.isneginf(by_level)
        if rules_out.any():  # kept out of the sum, where it could meet plus infinity
            is_ruled_out |= rules_out[levels[name]]
            by_level[rules_out] = 0.0
        total += by_level.take(levels[name])
    total[is_ruled_out] = -math.inf
    return total
