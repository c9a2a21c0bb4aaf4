"""The points tables of OptBinning and scorecardpy, and OptBinning's fitted card. Neither library is imported.

In a table that was saved, a group of categories is an array as numpy or pandas prints it.
"""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lpgame.cards.peers.attribute import INTERVAL, PeerAttribute, PeerCard
from lpgame.cards.peers.special import HAD_NO_ROWS, HAD_ROWS, NOT_COUNTED, as_list
from lpgame.model.errors import LpgameError, check_number
from lpgame.tables.bins import EMPTY_KEY
from lpgame.tables.files.header import folded, position_of

_COLUMNS = ("variable", "bin", "points")
_BASE_POINTS = "basepoints"

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_MEMBER = re.compile(rf"(?:np\.\w+\()?({_QUOTED}|True|False|[-+]?\d+\.?\d*(?:e[-+]?\d+)?|\.\.\.)\)?(?:,\s*|\s+|$)")
_ARRAY = re.compile(
    r"^(?:<\w+>\s*)?\[\s*(?P<members>.*?)\s*\](?:\s*Length: (?P<length>\d+).*|\s*Categories \(.*)?$", re.DOTALL
)


class _Row(NamedTuple):
    bin: Any
    points: float
    rows: float | None  # how many the bin had in the fit


def is_peer_header(header: Iterable[object]) -> bool:
    names = set(map(folded, header))
    return names >= set(_COLUMNS) and not names >= {"attribute", "level"}


def peer_card(given: Any) -> PeerCard | None:
    """The card that a peer's table or object holds. None if it is no peer's."""
    if isinstance(given, Mapping) and given and all(isinstance(each, pd.DataFrame) for each in given.values()):
        given = pd.concat(given.values())
    if not isinstance(given, pd.DataFrame):
        return _fitted_optbinning(given) if hasattr(given, "binning_process") else None
    if not is_peer_header(given.columns):
        return None
    variables = _rows_by_variable(given)
    if _BASE_POINTS in variables or "variable" in given.columns:  # OptBinning writes "Variable"
        base_points = sum(row.points for row in variables.pop(_BASE_POINTS, []))
        return PeerCard.of([_of_scorecardpy(name, rows) for name, rows in variables.items()], base_points)
    return PeerCard.of([_of_optbinning(name, rows) for name, rows in variables.items()])


def _rows_by_variable(table: pd.DataFrame) -> dict[str, list[_Row]]:
    header = list(table.columns)
    columns = [table.iloc[:, position_of(name, header)] for name in _COLUMNS]
    counts = table["Count"] if "Count" in header else [None] * len(table)
    variables: dict[str, list[_Row]] = {}
    for name, its_bin, points, count in zip(*columns, counts, strict=True):
        row = _Row(
            its_bin.strip() if isinstance(its_bin, str) else its_bin,
            number_of(f"The points of {name!r} at {its_bin!r}", points),
            None if count is None else number_of(f"The count of {name!r} at {its_bin!r}", count),
        )
        variables.setdefault(str(name), []).append(row)
    return variables


def number_of(what: str, cell: Any) -> float:
    """A finite number, which may be written as text."""
    try:
        number = float(cell)
    except (TypeError, ValueError):
        raise LpgameError(f"{what} must be a number, not {cell!r}.") from None
    return check_number(what, number, "(-inf, inf)")


def _of_scorecardpy(name: str, rows: list[_Row]) -> PeerAttribute:
    """scorecardpy adds nothing to the score for a value that is in no bin."""
    attribute = PeerAttribute(name, unseen_points=0.0)
    parts = []
    for row in rows:
        if pd.isna(row.bin):
            raise LpgameError(f"A bin of {name!r} is empty. Give the card's file itself: pandas reads 'NA' as empty.")
        parts += [(part, row.points) for part in str(row.bin).split("%,%")]
    intervals = [(part, points) for part, points in parts if INTERVAL.fullmatch(part)]
    if any("inf" in part.lower() for part, _ in intervals):  # or else they are categories that look like bins
        attribute.set_intervals(intervals)
        parts = [each for each in parts if each not in intervals]
    attribute.value_points = [(EMPTY_KEY if part == "missing" else part, points) for part, points in parts]
    return attribute


def _of_optbinning(name: str, rows: list[_Row]) -> PeerAttribute:
    """The rows are the bins, then the groups of special codes, and last Missing."""
    *others, missing = rows
    attribute = PeerAttribute(name, value_points=[(EMPTY_KEY, missing.points)])
    # "[1, 2]" is a list of two categories, so only a round bracket proves a bin of numbers.
    is_numeric = isinstance(rows[0].bin, str) and bool(INTERVAL.fullmatch(rows[0].bin)) and rows[0].bin[0] == "("
    intervals = []
    for row in others:
        if pd.api.types.is_list_like(row.bin):
            attribute.value_points += [(category, row.points) for category in row.bin]
        elif is_numeric and INTERVAL.fullmatch(str(row.bin)):
            intervals.append((row.bin, row.points))
        elif is_printed_array(str(row.bin)):
            attribute.value_points += [(category, row.points) for category in categories_in(name, row.bin)]
        elif row is rows[0] or str(row.bin).startswith(("[", "(", "<")):
            raise LpgameError(f"The bin {row.bin!r} of {name!r} is no interval or array as OptBinning writes them.")
        else:
            evidence = NOT_COUNTED if row.rows is None else HAD_ROWS if row.rows else HAD_NO_ROWS
            attribute.open_groups[f"{row.bin}{evidence}"] = row.points
    if not others or str(missing.bin) != "Missing":
        raise LpgameError(f"The rows of {name!r} do not end in Missing, as OptBinning's do. Give its whole table.")
    if is_numeric:
        attribute.set_intervals(intervals)
    else:  # OptBinning gives a new category the index -1, which picks the last row
        attribute.unseen_points = missing.points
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


def is_printed_array(text: str) -> bool:
    return bool(_ARRAY.fullmatch(text))


def categories_in(name: str, text: str) -> list[object]:
    """The members of an array such as "['own' 'rent']", which is a bin of the attribute `name`."""
    members, length = _ARRAY.findall(text)[0]
    categories = _literals(members)
    if categories is None and length and members.startswith("'") and members.endswith("'"):
        # pandas may leave quotes within a text as they are. Its count shows whether the cuts are right.
        categories = list(re.split(r"',\s+'", members[1:-1]))
    if categories is not None and Ellipsis in categories:
        problem = "was cut short with '...' when it was saved"
    elif categories is None or (length and len(categories) != int(length)):
        problem = "does not show where each category ends, or was cut short"
    else:
        return categories
    raise LpgameError(
        f"The bin {text!r} of {name!r} {problem}. Give the fitted card or the DataFrame itself, or turn each array "
        "into a list before you save the table."
    )


def _literals(members: str) -> list[object] | None:
    """None unless all members are written as Python writes texts and numbers."""
    literals, position = [], 0
    while position < len(members):
        match = _MEMBER.match(members, position)
        if match is None:
            return None
        try:
            literals.append(ast.literal_eval(match[1]))
        except (SyntaxError, ValueError):
            return None
        position = match.end()
    return literals
