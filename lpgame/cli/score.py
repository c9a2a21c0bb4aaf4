"""The command `lpgame score`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import typer
from pydantic import ValidationError

from lpgame.model.errors import LpgameError
from lpgame.report.wording import printable
from lpgame.runtime.output import check_writable, write_whole
from lpgame.scorecards.card import (
    MAIN_REASONS,
    Scorecard,
    columns_of,
    least_approved,
    levels_in,
    main_reasons,
    total_points,
    with_bins,
)
from lpgame.scorecards.formats.spreadsheet import csv_text
from lpgame.tables.columns.cells import number_text, printed
from lpgame.tables.files.delimited import _layout, _opened
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import _EXCEL, _PARQUET, RawTable, read_table
from lpgame.tables.mistakes import explain
from lpgame.tables.scenario import FileSettings


def score(
    data: Annotated[
        Path, typer.Argument(help="A CSV, TSV, Parquet or Excel file. Text may be compressed.", metavar="DATA")
    ],
    card: Annotated[Path, typer.Option("--card", help="A .json, .csv or .pmml file.", metavar="CARD")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.", metavar="FILE")],
    cutoff: Annotated[float | None, typer.Option(help="The least score to approve, in place of the card's.")] = None,
    separator: Annotated[str | None, typer.Option(help="Between cells.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark.")] = None,
    encoding: Annotated[str, typer.Option(help="Such as cp1252 or utf-16.")] = "utf-8",
    header: Annotated[bool, typer.Option(help="Without one, the columns are column_1, column_2, ...")] = True,
    sheet: Annotated[str | None, typer.Option(help="Of an Excel file.")] = None,
    skip_lines: Annotated[int, typer.Option(help="Lines to skip before looking for the header.")] = 0,
) -> None:
    """Give each row its points, the decision and the reasons."""
    if out.suffix.lower() != ".csv":
        raise LpgameError(f"Cannot write {out}: the scores are written as CSV. End the name in .csv.")
    check_writable(out, inputs=(data, card))
    try:
        settings = FileSettings(
            separator=separator, decimal=decimal, encoding=encoding, header=header, sheet=sheet, skip_lines=skip_lines
        )
    except ValidationError as error:
        raise LpgameError(explain(error, FileSettings)) from None
    scorecard = with_bins(Scorecard.read(card, cutoff))
    wanted = columns_of(scorecard)
    whole = _whole_table(data, wanted, settings)
    table = RawTable(read_table(whole.frame, wanted, settings).frame, whole.is_comma_separated)

    levels = levels_in(scorecard, table, settings)
    points = total_points(scorecard, levels)
    is_approved = points >= least_approved(scorecard)
    results = main_reasons(scorecard, levels, MAIN_REASONS)
    results.insert(0, "points", [number_text(each) for each in points])
    results.insert(1, "decision", ["approve" if each else "decline" for each in is_approved])
    while set(results.columns) & set(whole.frame.columns):
        results = results.add_prefix("card_")

    columns = [
        [name, *map(_cell_text, cells.tolist())] for part in (whole.frame, results) for name, cells in part.items()
    ]
    write_whole(out, csv_text(zip(*columns, strict=True)))
    print(printable(f"Wrote {out}: {is_approved.sum():,} of {len(points):,} rows are approved."))


@dataclass(frozen=True)
class _EveryColumn(Wanted):
    """Finds the header by the card's columns, and then asks for all: also those with no name, or another's."""

    names: list[str] = field(default_factory=list)  # of the columns, as the reader last found them

    def positions(self, header: Sequence[object]) -> dict[str, int]:
        super().positions(header)  # which refuses a table that lacks one of the card's columns
        self.names[:] = map(str, header)
        return {str(at): at for at in range(len(header))}


def _whole_table(path: Path, wanted: Wanted, settings: FileSettings) -> RawTable:
    """Every row and every column of the file, under the names that it has for them."""
    if path.is_dir() or path.suffix.lower() in _PARQUET + _EXCEL:
        every_column = _EveryColumn(wanted.label, wanted.others)
        frame = read_table(path, every_column, settings).frame
        return RawTable(frame.set_axis(every_column.names, axis=1))

    # This refuses a damaged file. It also drops rows of empty cells, so the rows are then read once more.
    checked = read_table(path, wanted, settings)
    layout = _layout(path, wanted, settings)
    types = {str(at): pa.string() for at in range(len(layout.header))}
    with _opened(path) as stream:
        try:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    skip_rows=layout.lines_above, column_names=list(types), encoding=settings.encoding
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=len(types) > 1,  # with one column, an empty line is an empty cell
                    invalid_row_handler=lambda row: "skip",  # the check has let only blank ones through
                ),
                pyarrow.csv.ConvertOptions(column_types=types),
            )
        except pa.ArrowInvalid as error:
            raise LpgameError(f"Cannot read the table {path}: {error}. If it is not UTF-8, set encoding.") from None
    frame = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(layout.header, axis=1)
    return RawTable(frame, checked.is_comma_separated)


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return printed(cell) if isinstance(cell, float) else str(cell)
