"""Finds a table's header and its columns by name."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from lpgame.model.errors import LpgameError, suggestion

HEADER_WITHIN = 50  # rows


def folded(name: object) -> str:
    """Equal for texts that differ only in letter case, stray spaces or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def position_of(name: str, header: Sequence[object]) -> int:
    """Where the column is, ignoring letter case and stray spaces unless that makes it ambiguous."""
    matches = [at for at, each in enumerate(header) if folded(each) == folded(name)]
    exact = [at for at in matches if str(header[at]).strip() == name.strip()]
    if not matches:
        known = (str(each).strip() for each in header)
        raise LpgameError(f"The table has no column {name!r}. {suggestion(name, known)}")
    if len(exact or matches) > 1:
        raise LpgameError(f"The table has {len(matches)} columns named {name!r}. Rename all but one.")
    return (exact or matches)[0]


def positions(names: Iterable[str] | None, header: Sequence[object]) -> dict[str, int]:
    """Of these columns, or else of all that have a name."""
    names = [str(each).strip() for each in header if str(each).strip()] if names is None else names
    return {name: position_of(name, header) for name in names}


def header_row(path: Path, label: str, rows: Iterable[Sequence[str]], cure: str) -> int:
    """The first row that names the label, so that titles may stand above it."""
    widest: list[str] = []
    for at, row in enumerate(rows):
        if folded(label) in map(folded, row):
            return at
        widest = max(widest, [cell.strip() for cell in row if cell.strip()], key=len)
    if not widest:
        raise LpgameError(f"The table {path} is empty.")
    advice = suggestion(label, widest) if len(widest) > 1 else "It was read as one column."
    raise LpgameError(f"The table {path} has no column {label!r}. {advice} {cure}")
