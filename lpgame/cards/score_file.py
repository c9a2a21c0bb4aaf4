"""A file of applicants, written out again with a card's decisions."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from lpgame.cards.card import Scorecard
from lpgame.cards.formats.spreadsheet import csv_text
from lpgame.cards.scoring import whole_table
from lpgame.model.errors import LpgameError
from lpgame.runtime.output import check_writable, write_whole
from lpgame.tables.columns.cells import number_text, printed
from lpgame.tables.mistakes import explain
from lpgame.tables.scenario import FileSettings


def score_file(
    table: str | os.PathLike[str], card: Scorecard, out: str | os.PathLike[str], **file_settings: Any
) -> dict[str, int]:
    """Write a file's rows out again with their points, decisions and reasons, as `lpgame score` does.

    Parameters
    ----------
    table : str or path
        The applicants, with a column for each of the card's attributes.
    card : Scorecard
        The card that decides.
    out : str or path
        The CSV file to write, whole or not at all.
    **file_settings
        How to read the table, by a scenario's keys such as `separator` and `decimal`.

    Returns
    -------
    dict of str to int
        The number of `rows`, and of those that are `approved`.

    Raises
    ------
    LpgameError
        If the table cannot be scored, or the file cannot be written.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> pd.DataFrame({"fico": [640, 700]}).to_csv("new.csv", index=False)
    >>> lg.score_file("new.csv", lg.Scorecard({"fico": {"<660": 0, "660+": 20}}, cutoff=20), "decisions.csv")
    {'rows': 2, 'approved': 1}
    """
    out = Path(out)
    if out.suffix.lower() != ".csv":
        raise LpgameError(f"Cannot write {out}: the scores are written as CSV. End the name in .csv.")
    check_writable(out, inputs=[Path(table)])
    try:
        settings = FileSettings(**file_settings)
    except ValidationError as error:
        raise LpgameError(explain(error, FileSettings)) from None
    whole = whole_table(card, Path(table), settings)
    results = card.decide(whole, settings)
    approved = int((results["decision"] == "approve").sum())
    results["points"] = [number_text(each) for each in results["points"].tolist()]
    while set(results.columns) & set(whole.frame.columns):
        results = results.add_prefix("card_")

    columns = [
        [name, *map(_cell_text, cells.tolist())] for part in (whole.frame, results) for name, cells in part.items()
    ]
    write_whole(out, csv_text(zip(*columns, strict=True)))
    return {"rows": len(results), "approved": approved}


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return printed(cell) if isinstance(cell, float) else str(cell)
