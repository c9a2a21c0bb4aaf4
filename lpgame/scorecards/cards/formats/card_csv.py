"""A card as a points table. Further columns hold what attribute, level and points cannot say."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.content import (
    UNSEEN_LABEL,
    CardContent,
    ReasonAlgorithm,
    as_saved,
    checked_content,
    default_tolerance,
    points_by_label,
    points_frame,
)
from lpgame.scorecards.cards.formats.card_json import (
    VERSION,
    BinsEntry,
    ChecksEntry,
    ReasonsEntry,
    parsed,
    reason_settings,
    validated,
)
from lpgame.scorecards.cards.formats.spreadsheet import csv_text, unguarded
from lpgame.scorecards.cards.labels import check_labels, check_readable
from lpgame.scorecards.cards.peers.tables import table_columns
from lpgame.scorecards.cards.points_table import TABLE_COLUMNS
from lpgame.tables.bins import Bins
from lpgame.tables.columns.cells import Cells, as_texts, number_text
from lpgame.tables.columns.numerals import Numerals, mark_among
from lpgame.tables.files.header import Wanted, folded
from lpgame.tables.files.sources import read_table
from lpgame.tables.sections import FileSettings

Row = dict[str, Any]  # texts, and numbers for the points, the cut-off and the tolerance

_FURTHER_COLUMNS = ("cutoff", "tolerance", "bins", "reasons", "checks", "count")
# In the column of bins of a card that has checks but no bins, so that a loss of the column of checks shows.
_ONLY_A_VERSION = json.dumps({"version": 2})


def csv_of_card(card: CardContent) -> str:
    """The cut-off stands in every row, an attribute's bins and reason codes in its first, and checks in the top one."""
    shared = {"cutoff": number_text(card.cutoff)}
    if card.tolerance != default_tolerance(card.cutoff):
        shared["tolerance"] = number_text(card.tolerance)
    unwritten = {"bins": {name: _bins_text(card, name) for name in card.bins}}
    if card.reason_codes or card.baselines or card.reason_algorithm:
        unwritten["reasons"] = {name: _reasons_text(card, name) for name in card.points}
    first = next(iter(card.points))
    if card.checks:
        unwritten["bins"].setdefault(first, _ONLY_A_VERSION)
    unwritten["checks"] = {first: json.dumps(ChecksEntry.of(card).model_dump()["checks"])}
    rows = [[*TABLE_COLUMNS, *shared, *unwritten]]
    for name, label, points in points_frame(card).itertuples(index=False):
        once = [texts.pop(name, "") for texts in unwritten.values()]
        rows.append([str(name), label, number_text(points), *shared.values(), *once])
    return csv_text(rows)


def _bins_text(card: CardContent, name: str) -> str:
    """The bins, with what it takes to notice that rows of the table are lost."""
    counts = {"version": VERSION, "attributes": len(card.points), "has_other": name in card.unseen_points}
    return json.dumps(counts | BinsEntry.of(card.bins[name]).model_dump(exclude_defaults=True))


class _Reasons(ReasonsEntry):
    reason_algorithm: ReasonAlgorithm | None = None


def _reasons_text(card: CardContent, name: str) -> str:
    entry = _Reasons(**ReasonsEntry.of(card, name).model_dump(), reason_algorithm=card.reason_algorithm)
    return json.dumps(entry.model_dump(exclude_defaults=True))


def _read_reasons(rows: list[Row]) -> dict[str, Any]:
    """The card's settings for reasons. Another tool's column of that name holds no JSON, and is passed over."""
    written = {row["attribute"]: row["reasons"] for row in rows if row.get("reasons", "").startswith("{")}
    entries = {name: validated(_Reasons, parsed(text)) for name, text in written.items()}
    algorithm = next((each.reason_algorithm for each in entries.values() if each.reason_algorithm), None)
    return reason_settings(entries) | {"reason_algorithm": algorithm} if entries else {}


def _read_checks(rows: list[Row]) -> dict[str, Any]:
    """The card's settings for checks. Another tool's column of that name holds no JSON, and is passed over."""
    written = {row["checks"] for row in rows if re.match(r"\s*\[\s*[{\]]", row.get("checks", ""))}
    if len(written) > 1:
        raise LpgameError(f"Its column checks has {len(written)} different lists. Give all checks in one cell.")
    if written:
        return validated(ChecksEntry, {"checks": parsed(written.pop())}).settings()
    bins = [parsed(row["bins"]) for row in rows if row.get("bins")]
    if any(isinstance(each, dict) and each.get("version") == 2 for each in bins):
        raise LpgameError("It is damaged: its column checks has lost the list that it was written with.")
    return {}


class _CardColumns(Wanted):
    """A points table's attributes, levels and points, under any of their usual names, and what further a card reads."""

    def header_among(self, rows: Sequence[Sequence[str]], path: Path, cure: str) -> int:
        for at, row in enumerate(rows):
            if table_columns(row):
                return at
        raise LpgameError(
            "It needs the columns attribute, level and points, or others such as variable, bin and score, one of each."
        )

    def positions(self, header: Sequence[object]) -> dict[str, int]:
        columns = table_columns(header) or []
        further = [at for at, name in enumerate(header) if folded(name) in _FURTHER_COLUMNS]
        return {folded(header[at]): at for at in columns + further}


def card_of_table(path: Path, cutoff: float | None) -> CardContent:
    """The card in a CSV file or an Excel sheet, ours or a peer's."""
    raw = read_table(path, _CardColumns("points"), FileSettings())
    header = list(raw.frame.columns)
    columns = [*TABLE_COLUMNS, *header[len(TABLE_COLUMNS) :]]
    texts = (map(unguarded, as_texts(raw.frame[name]).fill_null("").to_pylist()) for name in header)
    rows = [dict(zip(columns, line, strict=True)) for line in zip(*texts, strict=True) if any(map(str.strip, line))]
    if not rows:
        raise LpgameError("It has no rows below its header.")
    for column, name in zip(columns, header, strict=True):
        if column in ("points", "cutoff", "tolerance"):
            _read_numbers(rows, column, Cells(name, raw.frame[name]), raw.is_comma_separated)

    stated = _shared_number(rows, "cutoff")
    if stated is not None:
        cutoff = stated
    if cutoff is None:
        raise LpgameError("It has no cut-off. Give one with cutoff= (--cutoff), or in a column named cutoff.")
    tolerance = _shared_number(rows, "tolerance")
    settings = {"tolerance": tolerance, **_read_reasons(rows), **_read_checks(rows)}
    has_bins = any(row.get("bins", "") not in ("", _ONLY_A_VERSION) for row in rows)
    # Only bins say which values are other ones, so without them that row makes a points table of a saved card.
    if has_bins or ({"cutoff", "bins"} <= set(columns) and all(row["level"] != UNSEEN_LABEL for row in rows)):
        return as_saved(_saved_card(rows, cutoff, settings))
    card = checked_content(pd.DataFrame(rows).set_axis(header, axis=1), cutoff, **settings)
    for name in card.points:
        if name not in card.bins:
            check_readable(name, points_by_label(card, name))
    return card


def _read_numbers(rows: list[Row], column: str, cells: Cells, is_comma_separated: bool) -> None:
    """Put numbers in place of texts. Only the column itself can prove its decimal mark, as labels hold anything."""
    written = [cell for cell in cells.series if isinstance(cell, str)]
    mark = "." if is_comma_separated and "," not in "".join(written) else mark_among(written)
    number_of = dict(zip(cells.texts.to_pylist(), Numerals(cells).read(mark).tolist(), strict=True))
    for row in rows:
        text = row[column].strip()
        row[column] = number_of.get(text, math.nan) if text or column == "points" else None
        if row[column] is not None and math.isnan(row[column]):
            raise LpgameError(
                f"It has {text!r} as {column} of {row['attribute']!r}. Give a number, in a form that leaves no doubt "
                "of its decimal mark, as 1250 and 1.25 do."
            )


def _saved_card(rows: list[Row], cutoff: float, settings: dict[str, Any]) -> CardContent:
    by_attribute: dict[str, list[Row]] = {}
    for row in rows:
        by_attribute.setdefault(row["attribute"], []).append(row)

    points: dict[str, dict[str, float]] = {}
    bins, unseen_points = {}, {}
    for name, own in by_attribute.items():
        others = [row for row in own if row["level"] == UNSEEN_LABEL]
        if written := next((row["bins"] for row in own if row["bins"] not in ("", _ONLY_A_VERSION)), None):
            bins[name], has_other = _read_bins(name, written, len(by_attribute))
            if UNSEEN_LABEL in bins[name].labels:  # a category of that name comes first
                others = others[1:]
            if has_other and not others:
                raise LpgameError(f"It is damaged: {name!r} has lost its level {UNSEEN_LABEL!r}.")
        if others:
            unseen_points[name] = others[-1]["points"]
            own = [row for row in own if row is not others[-1]]
        points[name] = {row["level"]: row["points"] for row in own}
        if len(points[name]) < len(own):
            raise LpgameError(f"It lists a level of {name!r} twice. List it once.")
    return checked_content(points, cutoff, bins=bins, unseen_points=unseen_points, **settings)


def _read_bins(name: str, text: str, attributes: int) -> tuple[Bins, bool]:
    """The bins, and whether the attribute was written with points for unseen values."""
    content = parsed(text)
    if not isinstance(content, dict) or content.pop("version", None) not in range(1, VERSION + 1):
        raise LpgameError(f"The bins of {name!r} are damaged, or of a format version after {VERSION}.")
    if content.pop("attributes", None) != attributes:
        raise LpgameError("It is damaged: attributes were lost or added since it was written.")
    has_other = bool(content.pop("has_other", False))
    bins = validated(BinsEntry, content).bins(name)
    check_labels(bins)
    return bins, has_other


def _shared_number(rows: list[Row], column: str) -> float | None:
    numbers: set[float] = {row[column] for row in rows if row.get(column) is not None}
    if len(numbers) > 1:
        raise LpgameError(f"Its column {column} has {len(numbers)} different numbers. Give the same in every row.")
    return numbers.pop() if numbers else None
