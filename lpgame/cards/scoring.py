"""Rows are scored here alone: their levels on a card, and their points."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lpgame.cards.content import CardContent, points_by_label, with_bins
from lpgame.cards.labels import listed
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.bins import UNSEEN, Levels
from lpgame.tables.columns.cells import EMPTY_LABEL, Cells
from lpgame.tables.columns.reading import Column, read_as
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import RawTable, Source, read_table
from lpgame.tables.scenario import FileSettings


def whole_table(card: CardContent, path: Path, settings: FileSettings) -> RawTable:
    """Every row and column of a file that the card is to score, so that they can be written out again."""
    first, *others = with_bins(card).points  # a card that cannot score is refused before the long read
    return read_table(path, Wanted(first, others, whole=True), settings)


def levels_in(card: CardContent, rows: Source | RawTable, settings: FileSettings) -> dict[str, Levels]:
    """Each row's level in each attribute of a card that has bins."""
    first, *others = card.points
    table = read_table(rows, Wanted(first, others), settings)
    levels = {}
    for name in card.points:
        cells = Cells(name, table.frame[name])
        levels[name] = card.bins[name].levels(read_cells(card, cells, table, settings))
    return levels


def read_cells(card: CardContent, cells: Cells, table: RawTable, settings: FileSettings) -> Column:
    """Read one column of the table as the card does, and refuse a value that it has no points for."""
    bins = card.bins[cells.name]
    column = read_as(bins.reading, cells, settings.decimal, table.is_comma_separated)
    if cells.name not in card.unseen_points:
        is_unseen = bins.levels(column) == UNSEEN
        if cells.weights is not None:  # rows that are left out need no points
            is_unseen &= cells.weights > 0
        if is_unseen.any():
            row = int(is_unseen.argmax())
            value = (*column.categories, EMPTY_LABEL)[column.codes[row]]
            raise LpgameError(
                f"The card has no points for {value!r} of {cells.name!r}, in data row {row + 1}. "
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
