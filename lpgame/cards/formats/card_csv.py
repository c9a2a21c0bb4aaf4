"""A card as a points table. Further columns hold what attribute, level and points cannot say."""

import csv
import io
import json
import re

import pandas as pd

from lpgame.cards.content import UNSEEN_LABEL, CardContent, checked_content, default_tolerance, points_frame, with_bins
from lpgame.cards.formats.card_json import VERSION, BinsEntry, parsed, validated
from lpgame.cards.formats.spreadsheet import csv_text, unguarded
from lpgame.cards.peers.tables import is_peer_header
from lpgame.cards.points_table import TABLE_COLUMNS
from lpgame.model.errors import LpgameError
from lpgame.tables.bins import Bins
from lpgame.tables.columns.cells import number_text
from lpgame.tables.files.header import folded

Row = dict[str, str]

_MAY_HOLD_MORE = re.compile(r"^[<\d-]|, ")  # a label that may stand for a bin or a group, not for one category


def csv_of_card(card: CardContent) -> str:
    """The cut-off stands in every row, and an attribute's bins in its first."""
    shared = {"cutoff": number_text(card.cutoff)}
    if card.tolerance != default_tolerance(card.cutoff):
        shared["tolerance"] = number_text(card.tolerance)
    unwritten = {name: _bins_text(card, name) for name in card.bins}
    rows = [[*TABLE_COLUMNS, *shared, "bins"]]
    for name, label, points in points_frame(card).itertuples(index=False):
        rows.append([str(name), label, number_text(points), *shared.values(), unwritten.pop(name, "")])
    return csv_text(rows)


def _bins_text(card: CardContent, name: str) -> str:
    """The bins, with what it takes to notice that rows of the table are lost."""
    counts = {"version": VERSION, "attributes": len(card.points), "has_other": name in card.unseen_points}
    return json.dumps(counts | BinsEntry.of(card.bins[name]).model_dump())


def card_of_csv(text: str, cutoff: float | None) -> CardContent:
    try:
        lines = [line for line in csv.reader(io.StringIO(text, newline=""), strict=True) if any(line)]
    except csv.Error as error:
        raise LpgameError(f"It is damaged: {error}.") from None
    return card_of_lines(lines, cutoff)


def card_of_lines(lines: list[list[str]], cutoff: float | None) -> CardContent:
    """The card in a table of texts, ours or a peer's, whose first line is the header."""
    if lines and is_peer_header(lines[0]):
        _check_lengths(lines)
        if cutoff is None:
            raise LpgameError("It has no cut-off. Give one with cutoff= (--cutoff).")
        return checked_content(pd.DataFrame(lines[1:], columns=lines[0]), cutoff)
    rows = _rows(lines)
    stated = _shared_number(rows, "cutoff")
    if stated is not None:
        cutoff = stated
    if cutoff is None:
        raise LpgameError("It has no cut-off. Add a column named cutoff, or give one.")
    by_attribute: dict[str, list[Row]] = {}
    for row in rows:
        by_attribute.setdefault(row["attribute"], []).append(row)

    points: dict[str, dict[str, float]] = {}
    bins, unseen_points = {}, {}
    for name, own in by_attribute.items():
        others = [row for row in own if row["level"] == UNSEEN_LABEL]
        if written := next((row["bins"] for row in own if row.get("bins")), None):
            bins[name], has_other = _read_bins(name, written, len(by_attribute))
            if UNSEEN_LABEL in bins[name].labels:  # a category of that name comes first
                others = others[1:]
            if has_other and not others:
                raise LpgameError(f"It is damaged: {name!r} has lost its level {UNSEEN_LABEL!r}.")
        if others:
            unseen_points[name] = _number(others[-1], "points")
            own = [row for row in own if row is not others[-1]]
        points[name] = {row["level"]: _number(row, "points") for row in own}
        if len(points[name]) < len(own):
            raise LpgameError(f"It lists a level of {name!r} twice. List it once.")
    if unseen_points and not bins:
        bins = _bins_of_labels(checked_content(points, cutoff))
    tolerance = _shared_number(rows, "tolerance")
    return checked_content(points, cutoff, bins=bins, unseen_points=unseen_points, tolerance=tolerance)


def _check_lengths(lines: list[list[str]]) -> None:
    if any(len(line) != len(lines[0]) for line in lines):
        raise LpgameError("It is damaged: its rows differ in length.")


def _rows(lines: list[list[str]]) -> list[Row]:
    header = [folded(name) for name in lines[0]] if lines else []
    if len(lines) < 2 or any(header.count(name) != 1 for name in TABLE_COLUMNS):
        raise LpgameError(
            "It needs the columns attribute, level and points, or a peer's variable, bin and points, "
            "with commas between, and some rows."
        )
    _check_lengths(lines)
    return [dict(zip(header, map(unguarded, line), strict=True)) for line in lines[1:]]


def _read_bins(name: str, text: str, attributes: int) -> tuple[Bins, bool]:
    """The bins, and whether the attribute was written with points for unseen values."""
    content = parsed(text)
    if not isinstance(content, dict) or content.pop("version", None) != VERSION:
        raise LpgameError(f"The bins of {name!r} are damaged, or of a format version after {VERSION}.")
    if content.pop("attributes", None) != attributes:
        raise LpgameError("It is damaged: attributes were lost or added since it was written.")
    has_other = bool(content.pop("has_other", False))
    return validated(BinsEntry, content).bins(name), has_other


def _bins_of_labels(card: CardContent) -> dict[str, Bins]:
    """With points for all other values, a bin that is taken for a category would go unnoticed."""
    proved = dict(with_bins(card).bins)
    for name, bins in proved.items():
        if not bins.is_numeric and any(map(_MAY_HOLD_MORE.search, bins.labels)):
            raise LpgameError(f"It has no bins, and the labels of {name!r} do not prove them. Use the card's JSON.")
    return proved


def _shared_number(rows: list[Row], column: str) -> float | None:
    numbers = {_number(row, column) for row in rows if row.get(column)}
    if len(numbers) > 1:
        raise LpgameError(f"Its column {column} has {len(numbers)} different numbers. Give the same in every row.")
    return numbers.pop() if numbers else None


def _number(row: Row, column: str) -> float:
    try:
        return float(row[column])
    except ValueError:
        raise LpgameError(f"It has {row[column]!r} as {column} of {row['attribute']!r}. Give a number.") from None
