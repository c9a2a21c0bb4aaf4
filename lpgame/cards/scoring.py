"""Rows are scored here alone: their levels on a card, and their points."""

import logging
import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from lpgame.cards.content import UNSEEN_LABEL, CardContent, points_by_label
from lpgame.cards.labels import listed
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.bins import UNSEEN, Levels
from lpgame.tables.columns.cells import EMPTY_LABEL, Cells
from lpgame.tables.columns.reading import Column, read_as
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import RawTable, Source, read_table
from lpgame.tables.scenario import FileSettings

logger = logging.getLogger(__name__)


def wanted_by(card: CardContent) -> Wanted:
    """The columns that a card scores."""
    first, *others = card.points
    return Wanted(first, others)


def levels_in(
    card: CardContent, rows: Source | RawTable, settings: FileSettings, rows_before: int = 0
) -> dict[str, Levels]:
    """Each row's level in each attribute of a card that has bins."""
    table = read_table(rows, wanted_by(card), settings)
    levels = {}
    for name in card.points:
        cells = Cells(name, table.frame[name], rows_before=rows_before)
        levels[name] = card.bins[name].levels(read_cells(card, cells, table, settings))
    return levels


def unknown_counts(card: CardContent, levels: Mapping[str, Levels]) -> Counter[str]:
    """By attribute, how many rows have a value for which the card has no level. One that never counts is left out."""
    counts = Counter({name: int((levels[name] == UNSEEN).sum()) for name in card.unseen_points})
    return Counter({name: count for name, count in counts.items() if count and _has_a_say(card, name)})


def unknown_in_words(counts: Mapping[str, int]) -> str:
    by_column = ", ".join(f"{count:,} in {name!r}" for name, count in counts.items())
    return f"Values that the card does not know, and that get the points of {UNSEEN_LABEL}: {by_column}."


def report_unknown(counts: Mapping[str, int]) -> None:
    if counts:
        logger.warning(unknown_in_words(counts))


def _has_a_say(card: CardContent, name: str) -> bool:
    return any(points != card.unseen_points[name] for points in points_by_label(card, name).values())


def read_cells(card: CardContent, cells: Cells, table: RawTable, settings: FileSettings) -> Column:
    """Read one column of the table as the card does, and refuse a value that it has no points for."""
    bins = card.bins[cells.name]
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
