"""The command `lpgame score`."""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from pydantic import ValidationError

from lpgame.cards.formats.spreadsheet import csv_text
from lpgame.cards.scoring import whole_table
from lpgame.cli.card_options import CARD_HELP, Cutoff, HigherIsRiskier, Special, load_card
from lpgame.cli.options import Data, Decimal, Encoding, Header, Separator, Sheet, SkipLines
from lpgame.model.errors import LpgameError
from lpgame.report.wording import printable
from lpgame.runtime.output import check_writable, write_whole
from lpgame.tables.columns.cells import number_text, printed
from lpgame.tables.mistakes import explain
from lpgame.tables.scenario import FileSettings


def score(
    data: Data,
    card: Annotated[Path, typer.Option("--card", help=CARD_HELP, metavar="CARD")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.", metavar="FILE")],
    cutoff: Cutoff = None,
    higher_is_riskier: HigherIsRiskier = False,
    special: Special = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    header: Header = True,
    sheet: Sheet = None,
    skip_lines: SkipLines = 0,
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
    scorecard = load_card(card, cutoff, higher_is_riskier, special)
    whole = whole_table(scorecard, data, settings)
    results = scorecard.decide(whole, settings)
    approved = (results["decision"] == "approve").sum()
    results["points"] = [number_text(each) for each in results["points"].tolist()]
    while set(results.columns) & set(whole.frame.columns):
        results = results.add_prefix("card_")

    columns = [
        [name, *map(_cell_text, cells.tolist())] for part in (whole.frame, results) for name, cells in part.items()
    ]
    write_whole(out, csv_text(zip(*columns, strict=True)))
    print(printable(f"Wrote {out}: {approved:,} of {len(results):,} rows are approved."))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return printed(cell) if isinstance(cell, float) else str(cell)
