"""Excel workbooks. A number is read as its cell shows it, but without the rounding."""

import io
import re
import zipfile
from collections.abc import Collection
from contextlib import closing
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from defusedxml import ElementTree

from lpgame.model.errors import LpgameError, suggestion
from lpgame.tables.files.header import HEADER_WITHIN, Wanted, numbered_header
from lpgame.tables.sections import FileSettings

_LITERALS = re.compile(r'"[^"]*"|[\\_*].')  # in a number format, these are shown as they are and change no number
_FORMULA_OR_MERGE = re.compile(rb"<(\w+:)?(f|mergeCell)[\s>/]")
_WORKBOOK = "xl/workbook.xml"
_TEXTS = "xl/sharedStrings.xml"


class _Area(NamedTuple):
    """Some cells, by the name that Excel shows and by their positions from 0."""

    name: str
    rows: range
    columns: range


class _Sheet(NamedTuple):
    cells: pd.DataFrame
    merged: list[_Area]
    unsaved: list[_Area]  # formulas whose results the file lacks


def read_excel(path: Path, wanted: Wanted, settings: FileSettings) -> pd.DataFrame:
    """All columns of the sheet, under their names."""
    sheet = _load(path, settings.sheet)
    cells = sheet.cells
    for area in sheet.merged:
        if len(area.columns) == 1:  # its value stands beside each of its rows
            cells.iloc[area.rows.start : area.rows.stop, area.columns.start] = _value_of(area, cells)
    if settings.header:
        header, first_row = _header(sheet, path, wanted, settings.skip_lines)
    else:
        header, first_row = numbered_header(cells.shape[1]), settings.skip_lines
    _check_cells(sheet, path, first_row, set(wanted.positions(header).values()))
    return cells.iloc[first_row:].set_axis(header, axis=1).dropna(how="all")


def _value_of(area: _Area, cells: pd.DataFrame) -> Any:
    return cells.iat[area.rows.start, area.columns.start]


def _header(sheet: _Sheet, path: Path, wanted: Wanted, skipped: int) -> tuple[list[str], int]:
    """The columns' names, and the position of the first row below them."""

    def texts(row: int) -> list[str]:
        return ["" if cell is None else str(cell) for cell in sheet.cells.iloc[row]]

    rows = [texts(row) for row in range(skipped, min(skipped + HEADER_WITHIN, len(sheet.cells)))]
    top = skipped + wanted.header_among(rows, path, "If the table is on another sheet, set sheet.")
    # Merged cells can make a header several rows high. The lower name is then the column's own.
    named = (area for area in sheet.merged if top in area.rows)
    bottom = min(max((area.rows.stop for area in named), default=top + 1), len(sheet.cells)) - 1
    return [lower or upper for upper, lower in zip(texts(top), texts(bottom), strict=True)], bottom + 1


def _check_cells(sheet: _Sheet, path: Path, first_row: int, columns: Collection[int]) -> None:
    """Refuse cells of these columns that would be read as empty or 0, though Excel shows something else."""
    for area in sheet.unsaved:
        if area.rows.start >= first_row and area.columns.start in columns:
            raise LpgameError(
                f"Cell {area.name} of {path} has a formula whose result was never saved. "
                "Open the file in Excel, let it calculate, and save it."
            )
    for area in sheet.merged:
        if area.rows.start >= first_row and any(column in columns for column in area.columns[1:]):
            is_a_note = sheet.cells.iloc[area.rows.start].count() == 1  # it stands alone in its row
            if not is_a_note:
                raise LpgameError(
                    f"The cells {area.name} of {path} are merged across columns, so their value may be of any of "
                    "them. Unmerge them, and give each its own value."
                )


def _load(path: Path, sheet_name: str | None) -> _Sheet:
    import openpyxl  # slow to import

    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            listed, awaits_calculation = _about_workbook(path)
            if lost := [name for name in listed if name not in book.sheetnames]:  # openpyxl skips it without a word
                raise LpgameError(f"{path} is damaged: it lacks its sheet {lost[0]!r}. Save it again.")
            sheet = _chosen_sheet(book, path, sheet_name)
            sheet.reset_dimensions()  # some programs store a wrong size, which would cut the table short
            if any("_x" in text for text in sheet._shared_strings):
                sheet._shared_strings = _texts_as_stored(path) or sheet._shared_strings
            columns = zip_longest(*([_as_shown(cell) for cell in row] for row in sheet.iter_rows()))
            cells = pd.DataFrame(dict(enumerate(columns)), dtype=object)
            with sheet._get_source() as source:  # read-only, openpyxl shows neither merges nor what a formula lacks
                merged, unsaved = _merged_and_unsaved(source.read(), awaits_calculation)
    except LpgameError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError) as error:  # the last is broken XML
        raise LpgameError(f"Cannot read the table {path}: {error}. Save it again as an Excel workbook.") from None
    inside = (area for area in merged if area.rows.start < cells.shape[0] and area.columns.start < cells.shape[1])
    return _Sheet(cells, [area for area in inside if _value_of(area, cells) is not None], unsaved)


def _about_workbook(path: Path) -> tuple[list[str], bool]:
    """The names of its sheets, and whether it asks Excel to calculate its formulas on opening."""
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK not in archive.namelist():
            return [], False
        workbook = ElementTree.fromstring(archive.read(_WORKBOOK))
    names = [
        each.attrib["name"] for each in workbook.iterfind("{*}sheets/{*}sheet") if each.get("state") != "veryHidden"
    ]
    return names, any(each.get("fullCalcOnLoad") in ("1", "true") for each in workbook.iterfind("{*}calcPr"))


def _texts_as_stored(path: Path) -> list[str]:
    """The texts that the sheets share. openpyxl drops the mark that tells the letters "_x000D_" from an escape."""
    from openpyxl.cell.text import Text  # slow to import

    with zipfile.ZipFile(path) as archive:
        items = ElementTree.fromstring(archive.read(_TEXTS)).findall("{*}si") if _TEXTS in archive.namelist() else []
    return [Text.from_tree(item).content for item in items]


def _chosen_sheet(book: Any, path: Path, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name:
        if name not in sheets:
            raise LpgameError(f"{path} has no sheet {name!r}. {suggestion(name, sheets)}")
        return sheets[name]
    for sheet in sheets.values():
        if sheet.sheet_state == "visible":
            return sheet
    raise LpgameError(f"{path} shows no sheet of cells. To read a hidden one, set sheet.")


def _merged_and_unsaved(xml: bytes, awaits_calculation: bool) -> tuple[list[_Area], list[_Area]]:
    """A sheet's merged cells, and its formulas that have no result."""
    if not _FORMULA_OR_MERGE.search(xml):  # spares most sheets a second parse
        return [], []
    merged, results = [], {}
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            merged.append(_area(element.attrib["ref"]))
        elif tag == "c" and element.find("{*}f") is not None:
            result = element.findtext("{*}v")
            # Only a result of the type text can be empty.
            if not (result == "" and element.get("t") == "str"):
                results[element.attrib["r"]] = result
        elif tag == "row":
            element.clear()
    # XlsxWriter stores 0 for every formula, and leaves the work to Excel.
    are_placeholders = awaits_calculation and set(results.values()) == {"0"}
    return merged, [_area(name) for name, result in results.items() if are_placeholders or not result]


def _area(name: str) -> _Area:
    from openpyxl.utils import range_boundaries  # slow to import

    left, top, right, bottom = range_boundaries(name)
    return _Area(name, range(top - 1, bottom), range(left - 1, right))


def _as_shown(cell: Any) -> Any:
    if cell.value in (None, "") or (cell.data_type, cell.value) == ("e", "#N/A"):  # other errors stay, as odd cells
        return None
    if cell.data_type == "s" and "_x" in cell.value:
        return _unescaped(cell.value)
    if cell.data_type != "n":
        return cell.value
    number_format = _LITERALS.sub("", cell.number_format)
    if "%" in number_format:
        return float(Decimal(repr(cell.value)) * 100)  # in floats, 0.07 * 100 is not 7
    if re.fullmatch("00+", number_format) and isinstance(cell.value, int):  # a code with leading zeros
        return str(cell.value).zfill(len(number_format))
    return cell.value


def _unescaped(text: str) -> str:
    """A workbook stores a carriage return as _x000D_, and may store an emoji as two such halves."""
    from openpyxl.utils.escape import unescape  # slow to import

    return str(unescape(text)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
