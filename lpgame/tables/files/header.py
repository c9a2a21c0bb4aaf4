"""Finds a table's header, and its columns by name."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lpgame.model.errors import LpgameError, suggestion

HEADER_WITHIN = 50  # rows: room for the titles and notes that reports put above a table


def folded(name: object) -> str:
    """Equal for texts that differ only in letter case, stray spaces or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def position_of(name: str, header: Sequence[object]) -> int:
    """Where the column is, ignoring letter case and stray spaces unless that makes it ambiguous."""
    matches = [at for at, each in enumerate(header) if folded(each) == folded(name)]
    if not matches:
        known = (str(each).strip() for each in header)
        raise LpgameError(f"The table has no column {name!r}. {suggestion(name, known)}")
    exact = [at for at in matches if str(header[at]).strip() == name.strip()]
    if len(exact or matches) > 1:
        raise LpgameError(f"The table has {len(matches)} columns named {name!r}. Rename all but one.")
    return (exact or matches)[0]


def numbered_header(width: int) -> list[str]:
    """The names of the columns of a file that has no header."""
    return [f"column_{number}" for number in range(1, width + 1)]


@dataclass(frozen=True)
class Wanted:
    """The columns to read from a table. With `others` left as None, that is every column that has a name.

    The `optional` columns are read only if the table has them.

    With `whole`, they only serve to find the header. The table is then read as it is, to be written out again: with
    columns that have no name or another's, and with rows of empty cells.
    """

    label: str
    others: Sequence[str] | None = None
    whole: bool = False
    optional: Sequence[str] = ()

    def positions(self, header: Sequence[object]) -> dict[str, int]:
        """Where each column is, by the name under which it was asked for. In a `whole` table, see `own_name`."""
        if self.others is None:
            names = [str(each).strip() for each in header if str(each).strip()]
        else:
            names = [self.label, *self.others, *(name for name in self.optional if folded(name) in map(folded, header))]
        positions = {name: position_of(name, header) for name in names}
        if self.whole:
            return {f"{at} {name}": at for at, name in enumerate(header)}
        return positions

    def own_name(self, name: str) -> str:
        """The name of a column in the source. While a `whole` table is read, a number in front keeps names apart."""
        return name.partition(" ")[2] if self.whole else name

    def header_among(self, rows: Sequence[Sequence[str]], path: Path, cure: str) -> int:
        """Which of these rows is the header: the first that names the label and as many other columns as any."""
        candidates = [at for at, row in enumerate(rows) if folded(self.label) in map(folded, row)]
        if candidates:
            return max(candidates, key=lambda at: self._columns_named(rows[at]))
        widest = max(([cell.strip() for cell in row if cell.strip()] for row in rows), key=len, default=[])
        if not widest:
            raise LpgameError(f"The table {path} is empty.")
        advice = suggestion(self.label, widest) if len(widest) > 1 else "It was read as one column."
        raise LpgameError(
            f"The table {path} has no column {self.label!r}. {advice} {cure} If it has no header, set header = false."
        )

    def _columns_named(self, row: Sequence[str]) -> tuple[int, bool]:
        """How many wanted columns a row names, and whether it is more than a title that equals the label."""
        cells = _filled(row)
        return len(cells & _filled(self.others or ())), len(cells) > 1


def _filled(cells: Iterable[str]) -> set[str]:
    return {folded(cell) for cell in cells} - {""}
