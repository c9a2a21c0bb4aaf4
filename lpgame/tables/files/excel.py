"""Excel workbooks. A number is read as its cell shows it, but without the rounding."""

import re
from contextlib import closing
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from lpgame.model.errors import LpgameError, suggestion
from lpgame.tables.files.header import HEADER_WITHIN, Wanted, numbered_header
from lpgame.tables.scenario import FileSettings

_LITERALS = re.compile(r'"[^"]*"|[\\_*].')  # in a number format, these are shown as they are and change no number


def read_excel(path: Path, wanted: Wanted, settings: FileSettings) -> pd.DataFrame:
    """All columns of the sheet, under their names."""
    columns = zip_longest(*_rows(path, settings.sheet)[settings.skip_lines :])
    sheet = pd.DataFrame(dict(enumerate(columns)), dtype=object)
    if settings.header:
        top = sheet.head(HEADER_WITHIN).to_numpy()
        rows = [["" if cell is None else str(cell) for cell in row] for row in top]
        header_at = wanted.header_among(rows, path, "If the table is on another sheet, set sheet.")
        header, body = rows[header_at], sheet.iloc[header_at + 1 :]
    else:
        header, body = numbered_header(sheet.shape[1]), sheet
    return body.set_axis(header, axis=1).dropna(how="all")


def _rows(path: Path, sheet_name: str | None) -> list[list[Any]]:
    import openpyxl  # slow to import

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (ValueError, KeyError) as error:
        raise LpgameError(f"Cannot read the table {path}: {error}. Save it again as an Excel workbook.") from None
    with closing(book):
        if sheet_name and sheet_name not in book.sheetnames:
            raise LpgameError(f"{path} has no sheet {sheet_name!r}. {suggestion(sheet_name, book.sheetnames)}")
        sheet = book[sheet_name] if sheet_name else book.worksheets[0]
        sheet.reset_dimensions()  # some programs store a wrong size, which would cut the table short
        return [[_as_shown(cell) for cell in row] for row in sheet.iter_rows()]


def _as_shown(cell: Any) -> Any:
    if cell.value in (None, "") or cell.data_type == "e":  # "e" is an error such as #N/A
        return None
    if cell.data_type != "n":
        return cell.value
    number_format = _LITERALS.sub("", cell.number_format)
    if "%" in number_format:
        return float(Decimal(repr(cell.value)) * 100)  # in floats, 0.07 * 100 is not 7
    if re.fullmatch("00+", number_format) and isinstance(cell.value, int):  # a code with leading zeros
        return str(cell.value).zfill(len(number_format))
    return cell.value
