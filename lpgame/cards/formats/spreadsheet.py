"""CSV in which no cell is a formula to a spreadsheet. An apostrophe before such a cell keeps it text."""

import csv
import io
import re
from collections.abc import Iterable

# Apostrophes that are there already count too, so that the added one can always be told from them.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
_SIGNED_NUMBER = re.compile(r"[-+]([\d.,]+([eE][-+]?\d+)?%?|inf)")


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_guarded, row) for row in rows)
    return text.getvalue()


def unguarded(cell: str) -> str:
    """The cell as it was before `csv_text` wrote it."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell


def _guarded(cell: str) -> str:
    return f"'{cell}" if _needs_guard(cell) else cell


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _SIGNED_NUMBER.fullmatch(cell)
