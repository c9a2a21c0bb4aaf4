"""Points tables under any header, and OptBinning's fitted card. No peer's library is imported.

All labels go through one grammar. The tool that wrote a table adds its rule for new values, and its `Dialect`.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, check_number
from lpgame.scorecards.cards.groups import categories_in, is_printed_array
from lpgame.scorecards.cards.labels import JOINER, REST_WORDS, Dialect, Span, attribute_of, label_of, listed
from lpgame.scorecards.cards.peers.attribute import PeerAttribute, PeerCard
from lpgame.scorecards.cards.peers.special import HAD_NO_ROWS, HAD_ROWS, NOT_COUNTED, as_list
from lpgame.scorecards.cards.points_table import ANY_POINTS, TABLE_COLUMNS
from lpgame.tables.bins import EMPTY_KEY
from lpgame.tables.files.header import folded, position_of

_TOAD_COLUMNS = ("name", "value", "score")
_KNOWN_HEADERS = (TABLE_COLUMNS, ("variable", "bin", "points"), _TOAD_COLUMNS)
_COLUMN_NAMES = (
    ("variable", "variable name", "var", "characteristic", "feature", "feature name", "predictor", "field", "name"),
    ("bin", "bins", "binning", "level", "value", "range", "interval", "category", "band", "bucket"),
    ("points", "point", "score", "scores", "partial score", "score points"),
)
_BASE_POINTS = re.compile(r"base[ _]?(points?|score)|\(?intercept\)?")

_OPTBINNING = Dialect(is_peer=True, rest=())


class _Row(NamedTuple):
    bin: Any
    points: float
    rows: float | None  # how many the bin had in the fit


def table_columns(header: Iterable[object]) -> list[int] | None:
    """Where a points table has its attributes, its levels and its points. None if the header does not show it."""
    names = [folded(name).replace("_", " ") for name in header]
    for known in _KNOWN_HEADERS:
        if all(names.count(name) == 1 for name in known):
            return [names.index(name) for name in known]
    found = [[at for at, name in enumerate(names) if name in own] for own in _COLUMN_NAMES]
    # Beside a "characteristic", an "attribute" is one of its levels.
    found[1 if found[0] else 0] += [at for at, name in enumerate(names) if name == "attribute"]
    return [own[0] for own in found] if all(len(own) == 1 for own in found) else None


def peer_card(given: Any) -> PeerCard | None:
    """The card that a table or a peer's object holds. None for points that may take a scenario's bins."""
    if isinstance(given, Mapping) and given and all(isinstance(each, pd.DataFrame) for each in given.values()):
        given = pd.concat(given.values())
    if not isinstance(given, pd.DataFrame):
        return _fitted_optbinning(given) if hasattr(given, "binning_process") else None
    columns = table_columns(given.columns)
    if columns is None:
        return None
    header = tuple(folded(given.columns[at]) for at in columns)
    variables = _rows_by_variable(given)
    if "bins" not in given.columns:  # a table that lpgame wrote has each name as it was meant
        _refuse_two_spellings(variables)
    bases = [name for name, rows in variables.items() if _BASE_POINTS.fullmatch(folded(name)) and len(rows) == 1]
    base_points = sum(variables.pop(name)[0].points for name in bases)
    texts = [row.bin for rows in variables.values() for row in rows if isinstance(row.bin, str)]
    dialect = Dialect(has_joiner=any(JOINER in text for text in texts))
    if variables and all(map(_is_optbinnings, variables.values())):
        attributes = [_of_optbinning(name, rows) for name, rows in variables.items()]
    elif header == TABLE_COLUMNS and not (bases or dialect.has_joiner or set(map(folded, texts)) & set(REST_WORDS)):
        return None
    elif header[:2] == ("variable", "bin") and ("basepoints" in bases or dialect.has_joiner):
        attributes = [_of_scorecard(name, rows, dialect) for name, rows in variables.items()]
    elif header == _TOAD_COLUMNS:
        attributes = [_of_toad(name, rows, dialect) for name, rows in variables.items()]
    else:
        attributes = [attribute_of(name, _entries(rows), dialect) for name, rows in variables.items()]
    return PeerCard.of(attributes, base_points)


def _rows_by_variable(table: pd.DataFrame) -> dict[str, list[_Row]]:
    header = list(table.columns)
    columns = [table.iloc[:, at] for at in table_columns(header) or ()]
    counts = table.iloc[:, position_of("count", header)] if "count" in map(folded, header) else [None] * len(table)
    variables: dict[str, list[_Row]] = {}
    for name, its_bin, points, count in zip(*columns, counts, strict=True):
        if pd.isna(name) or not str(name).strip():
            raise LpgameError(f"The level {its_bin!r} has no attribute. Name it in every row of the table.")
        row = _Row(
            its_bin.strip() if isinstance(its_bin, str) else its_bin,
            number_of(f"The points of {name!r} at {its_bin!r}", points, ANY_POINTS),
            _count_of(count),
        )
        variables.setdefault(str(name).strip(), []).append(row)
    return variables


def _refuse_two_spellings(names: Iterable[str]) -> None:
    """As two attributes, they would both read one column, and add up their points."""
    first_spellings: dict[str, str] = {}
    for name in names:
        if (first := first_spellings.setdefault(folded(name), name)) != name:
            raise LpgameError(
                f"The points table has the attributes {first!r} and {name!r}. Spell them alike if they are one, "
                "and else rename one."
            )


def _count_of(cell: Any) -> float | None:
    """None where the table counts no rows, as for R's base points."""
    try:
        return None if pd.isna(count := float(cell)) else count
    except (TypeError, ValueError):
        return None


def number_of(what: str, cell: Any, within: str = "(-inf, inf)") -> float:
    """A number, which may be written as text."""
    try:
        number = float(cell)
    except (TypeError, ValueError):
        raise LpgameError(f"{what} must be a number, not {cell!r}.") from None
    return check_number(what, number, within)


def _entries(rows: list[_Row]) -> list[tuple[Any, float]]:
    return [(row.bin if pd.api.types.is_list_like(row.bin) else label_of(row.bin), row.points) for row in rows]


def _of_scorecard(name: str, rows: list[_Row], dialect: Dialect) -> PeerAttribute:
    """scorecardpy adds nothing to the score for a value that is in no bin."""
    if any(pd.isna(row.bin) is True for row in rows):
        raise LpgameError(f"A bin of {name!r} is empty. Give the card's file itself: pandas reads 'NA' as empty.")
    return attribute_of(name, _entries(rows), replace(dialect, is_peer=True, missing_word="missing"), unseen_points=0.0)


def _of_toad(name: str, rows: list[_Row], dialect: Dialect) -> PeerAttribute:
    """toad gives a new category the fewest points. Among numbers, it takes an empty cell without a bin for -1."""
    dialect = replace(dialect, is_peer=True, missing_word="nan")
    attribute = attribute_of(name, _entries(rows), dialect, unseen_points=min(row.points for row in rows))
    if attribute.bin_points and all(value != EMPTY_KEY for value, _ in attribute.value_points):
        attribute.unseen_points = attribute.bin_points[bisect(attribute.edges, -1)]
    return attribute


def _is_bin_of_optbinning(cell: Any) -> bool:
    return pd.api.types.is_list_like(cell) or str(cell).startswith(("[", "(", "<"))


def _is_optbinnings(rows: list[_Row]) -> bool:
    """OptBinning starts with "(-inf" or an array, and has a row for special codes even where there are none."""
    first = rows[0].bin
    if not (pd.api.types.is_list_like(first) or folded(first).startswith("(-inf") or is_printed_array(str(first))):
        return False
    words = [folded(row.bin) for row in rows if not _is_bin_of_optbinning(row.bin) and not Span.of(str(row.bin))]
    return "special" in words or (len(words) > 1 and words[-1] == "missing" and not set(words) & set(REST_WORDS))


def _of_optbinning(name: str, rows: list[_Row]) -> PeerAttribute:
    """The rows are the bins, then the groups of special codes, and last Missing."""
    *others, missing = rows
    if folded(missing.bin) != "missing":
        raise LpgameError(f"The rows of {name!r} do not end in Missing, as OptBinning's do. Give its whole table.")
    ordinary = [row for row in others if _is_bin_of_optbinning(row.bin)]
    if str(rows[0].bin).startswith("("):
        attribute = attribute_of(name, _entries(ordinary), _OPTBINNING)
        decimals = re.findall(r"\d(?:\.(\d+))?[\])]", " ".join(row.bin for row in ordinary))
        attribute.rounding = 10.0 ** -max(map(len, decimals), default=0) / 2
    elif unread := [row.bin for row in ordinary if isinstance(row.bin, str) and not is_printed_array(row.bin)]:
        raise LpgameError(f"The bins {listed(unread)} of {name!r} are no arrays, as OptBinning's categories are.")
    else:
        # "[1, 2]" is a list of two categories here. A new one gets the index -1, which picks the last row.
        groups = [(categories_in(name, its) if isinstance(its, str) else its, each) for its, each, _ in ordinary]
        attribute = attribute_of(name, groups, _OPTBINNING, unseen_points=missing.points)
    attribute.value_points.append((EMPTY_KEY, missing.points))
    for row in others:
        if not _is_bin_of_optbinning(row.bin):
            evidence = NOT_COUNTED if row.rows is None else HAD_ROWS if row.rows else HAD_NO_ROWS
            attribute.open_groups[f"{row.bin}{evidence}"] = row.points
    return attribute


def _fitted_optbinning(card: Any) -> PeerCard:
    """The edges and the special codes come from the binning itself, so nothing is rounded or unknown."""
    if not hasattr(card, "binning_process_") or card.binning_process_ is None:
        raise LpgameError("OptBinning's Scorecard is not fitted. Call its fit first.")
    attributes = []
    for name, rows in _rows_by_variable(card.table()).items():
        binning = card.binning_process_.get_binned_variable(name)
        codes = binning.special_codes
        groups = list(codes.values()) if isinstance(codes, Mapping) else [[] if codes is None else codes]
        *others, missing = rows
        ordinary, special = others[: -len(groups)], others[-len(groups) :]
        attribute = PeerAttribute(name, value_points=[(EMPTY_KEY, missing.points)])
        if binning.dtype == "numerical":
            attribute.edges = np.asarray(binning.splits, dtype=float).tolist()
            attribute.bin_points = [row.points for row in ordinary]
        else:
            attribute.value_points += [(category, row.points) for row in ordinary for category in row.bin]
            index = getattr(binning, "cat_unknown", None)
            attribute.unseen_points = rows[index if isinstance(index, int) else -1].points
        for group, row in zip(groups, special, strict=True):
            attribute.value_points += [(code, row.points) for code in as_list(group)]
        attributes.append(attribute)
    return PeerCard.of(attributes, float(card.intercept_))
