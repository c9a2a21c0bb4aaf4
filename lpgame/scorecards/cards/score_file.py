"""A file of applicants, written out again with a card's decisions. It passes through memory block by block."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import ValidationError

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Integers
from lpgame.runtime.output import check_writable, written_whole
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.checking import DECLINED, sets_to_run
from lpgame.scorecards.cards.content import CardContent, with_bins
from lpgame.scorecards.cards.decisions import MAIN_REASONS, names_beside, verdicts
from lpgame.scorecards.cards.formats.spreadsheet import csv_lines, csv_text
from lpgame.scorecards.cards.labels import listed
from lpgame.scorecards.cards.reasons import main_reasons
from lpgame.scorecards.cards.scoring import Doubts, levels_in, total_points, wanted_by
from lpgame.tables.bins import Levels
from lpgame.tables.files.sources import read_in_blocks
from lpgame.tables.mistakes import explain
from lpgame.tables.sections import FileSettings

_SEVERAL_ROWS = 5  # fewer new values do not show that a column was recoded, even in a small table


def score_file(
    table: str | os.PathLike[str],
    card: Scorecard,
    out: str | os.PathLike[str],
    *,
    accept_unknown: bool = False,
    **file_settings: Any,
) -> dict[str, Any]:
    """Write a file's rows out again with their points, decisions and reasons, as `lpgame score` does.

    Parameters
    ----------
    table : str or path
        The applicants, with a column for each of the card's attributes.
    card : Scorecard
        The card that decides. If it has checks, a column names those to run on each row.
    out : str or path
        The .csv or .parquet file to write, whole or not at all.
    accept_unknown : bool, default False
        Whether to score a table in which most values of a column are unknown to the card.
    **file_settings
        How to read the table, by a scenario's keys such as `separator` and `decimal`.

    Returns
    -------
    dict
        The number of `rows`, and of those that are `approved`. By column, also that of the values that are `unknown`
        to the card, and of those that are `near_rounded_edges` of a printed table. The `notes` say that in words.
        For a card with checks, `checked` is the number of the approved rows that must pass a check first.

    Raises
    ------
    LpgameError
        If the table cannot be scored, most of a column is unknown to the card, or the file cannot be written.

    Notes
    -----
    The added columns have "card_" before their names if the table has such a name already. A line of empty cells is
    scored like any other, but a blank line is no row. Memory does not grow with the file, unless it is an Excel sheet.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> pd.DataFrame({"fico": [640, 700]}).to_csv("new.csv", index=False)
    >>> lg.score_file("new.csv", lg.Scorecard({"fico": {"<660": 0, "660+": 20}}, cutoff=20), "decisions.csv")
    {'rows': 2, 'approved': 1, 'unknown': {}, 'near_rounded_edges': {}, 'notes': []}
    """
    out = Path(out)
    if out.suffix.lower() not in _WRITERS:
        raise LpgameError(f"Cannot write {out}: scores are CSV or Parquet. End the name in .csv or .parquet.")
    check_writable(out, inputs=[Path(table)])
    try:
        settings = FileSettings(**file_settings)
    except ValidationError as error:
        raise LpgameError(explain(error, FileSettings)) from None
    content = with_bins(card)
    rows, approved, checked, doubts = 0, 0, 0, Doubts()

    def scored_batches() -> Iterator[Any]:
        nonlocal rows, approved, checked
        for block in read_in_blocks(Path(table), wanted_by(content), settings):
            levels = levels_in(content, block.wanted, settings, doubts, rows_before=rows)
            positions = sets_to_run(content, levels)
            rows += block.all_columns.num_rows
            approved += int((positions != DECLINED).sum())
            checked += int((positions > 0).sum())
            yield _beside(block.all_columns, _decisions(content, levels, positions))

    with written_whole(out) as draft:
        _WRITERS[out.suffix.lower()](scored_batches(), draft)
        if not accept_unknown:
            _refuse_recoded_columns(content, doubts.unknown, rows)
    by_column = {kind: dict(counts) for kind, counts in vars(doubts).items()}
    by_decision = {"approved": approved, "checked": checked} if card.checks else {"approved": approved}
    return {"rows": rows, **by_decision, **by_column, "notes": doubts.sentences()}


def _decisions(card: CardContent, levels: Mapping[str, Levels], positions: Integers) -> dict[str, Any]:
    """The columns of `Scorecard.decide`, as Arrow arrays. A card without checks has no column for them."""
    decisions, checks = zip(*verdicts(card), strict=True)
    positions = positions % len(decisions)  # Arrow counts no position from the end
    columns = {"points": pa.array(total_points(card, levels))}
    columns["decision"] = pa.DictionaryArray.from_arrays(positions, decisions)
    if card.checks:
        columns["checks"] = pa.DictionaryArray.from_arrays(positions, checks)
    for name, reasons in main_reasons(card, levels, MAIN_REASONS).items():
        columns[str(name)] = pa.array(reasons, pa.string())
    return columns


def _beside(batch: Any, decisions: Mapping[str, Any]) -> Any:
    names = names_beside(list(decisions), batch.schema.names)
    return pa.record_batch([*batch.columns, *decisions.values()], names=[*batch.schema.names, *names])


def _refuse_recoded_columns(card: CardContent, unknown: Mapping[str, int], rows: int) -> None:
    for name, count in unknown.items():
        if count > rows / 2 and count >= _SEVERAL_ROWS:
            raise LpgameError(
                f"The card does not know the value of {name!r} in {count:,} of {rows:,} rows. Its levels are "
                f"{listed(card.bins[name].labels)}. If the column was recoded, give it the card's values. If it is "
                "right, give --accept-unknown."
            )


def _write_csv(batches: Iterator[Any], path: Path) -> None:
    first = next(batches)
    with path.open("wb") as file:
        file.write(csv_text([first.schema.names]).encode())
        for batch in chain([first], batches):
            file.write(csv_lines(batch.columns))


def _write_parquet(batches: Iterator[Any], path: Path) -> None:
    from pyarrow import parquet  # slow to import

    first = next(batches)
    if repeated := [name for name, count in Counter(first.schema.names).items() if count > 1]:
        raise LpgameError(f"Parquet cannot hold two columns named {repeated[0]!r}. Rename one, or write a .csv file.")
    types = [each.value_type if pa.types.is_dictionary(each) else each for each in first.schema.types]
    schema = pa.schema(list(zip(first.schema.names, types, strict=True)))
    with parquet.ParquetWriter(path, schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch.cast(schema))


_WRITERS = {".csv": _write_csv, ".parquet": _write_parquet}
