"""The arguments and options that several commands share."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

import lpgame as lg
from lpgame.model.errors import check_choice
from lpgame.runtime.output import check_writable

Data = Annotated[
    Path, typer.Argument(help="A CSV, TSV, Parquet or Excel file. Text may be compressed.", metavar="DATA")
]
ScenarioFile = Annotated[
    Path, typer.Option("--scenario", help="A TOML file; `lpgame init` starts one.", metavar="FILE")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Report = Annotated[Path | None, typer.Option(help="Also write an HTML page.", metavar="FILE.html")]
Full = Annotated[bool, typer.Option("--full", help="Print the details too.")]
CardOut = Annotated[Path | None, typer.Option(help="Write the card: .json, .csv, .sql or .pmml.", metavar="CARD")]
Folds = Annotated[int, typer.Option(help="Folds of the held-out run; 0 for none.")]
TestFile = Annotated[
    Path | None, typer.Option("--test", help="Later rows to test on, in place of the folds.", metavar="FILE")
]
DateColumn = Annotated[str | None, typer.Option(help="With --split-at, test on the later rows.", metavar="COL")]
SplitAt = Annotated[str | None, typer.Option(help="The first day of the test rows.", metavar="YYYY-MM-DD")]
Factors = Annotated[
    list[float] | None, typer.Option(help="Your own factor on the costs of faking; repeat for more.", metavar="X")
]
Method = Annotated[Literal["joint", "per_attribute"], typer.Option(help="per_attribute is the paper's heuristic.")]
FittedElsewhere = Annotated[
    bool, typer.Option("--fitted-elsewhere", help="Your word that your card was fitted to none of these rows.")
]
Seed = Annotated[int, typer.Option(help="Fixes the folds and the search.")]
Jobs = Annotated[int, typer.Option(help="The most workers; -1 for one on each core.")]
Keep = Annotated[list[str] | None, typer.Option(help="An attribute to force in; repeat for more.", metavar="NAME")]
Size = Annotated[int | None, typer.Option(help="How many attributes; by default as many as pay.")]

# How to read a file, for the commands that take no scenario.
Separator = Annotated[str | None, typer.Option(help="Between cells.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark.")]
Encoding = Annotated[str, typer.Option(help="Such as cp1252 or utf-16.")]
Header = Annotated[bool, typer.Option(help="Without one, the columns are column_1, column_2, ...")]
Sheet = Annotated[str | None, typer.Option(help="Of an Excel file.")]
SkipLines = Annotated[int, typer.Option(help="Lines to skip before looking for the header.")]


def check_outputs(report: Path | None, card: Path | None, *, inputs: Iterable[Path | None]) -> None:
    """Refuse a page or a card that cannot be written, before the long work."""
    given = [path for path in inputs if path is not None]
    if report is not None:
        check_writable(report, inputs=given)
    if card is not None:
        check_choice("kind of card file", card.suffix.lower(), lg.Scorecard.SUFFIXES)
        check_writable(card, inputs=given)
        if report is not None and report.resolve() == card.resolve():
            raise lg.LpgameError(f"The page and the card would both be {card}. Give them different names.")


CARD_HELP = "A .json, .csv, .xlsx or .pmml file, also of another tool."

CardFile = Annotated[
    Path | None,
    typer.Option("--card", help=f"{CARD_HELP} By default the scenario's card, or else Naive Bayes.", metavar="CARD"),
]
Cutoff = Annotated[float | None, typer.Option(help="The worst score to approve, in place of the card's.")]
HigherIsRiskier = Annotated[bool, typer.Option("--higher-is-riskier", help="More points on the card mean more risk.")]
Special = Annotated[
    str | None, typer.Option(help="The special codes of OptBinning's table, as in '[-9, -8]' or '[]'.", metavar="JSON")
]


def load_card(path: Path, cutoff: float | None, higher_is_riskier: bool, special: str | None) -> lg.Scorecard:
    try:
        codes = None if special is None else json.loads(special)
    except ValueError:
        raise lg.LpgameError(f"--special is {special!r}. Give JSON, as in '[-9, -8]' or '{{\"age\": [-9]}}'.") from None
    return lg.Scorecard.read(path, cutoff, special=codes, higher_is_riskier=higher_is_riskier)


def optional_card(
    path: Path | None, cutoff: float | None, higher_is_riskier: bool, special: str | None
) -> lg.Scorecard | None:
    if path is not None:
        return load_card(path, cutoff, higher_is_riskier, special)
    if cutoff is not None or higher_is_riskier or special is not None:
        raise lg.LpgameError("--cutoff, --higher-is-riskier and --special describe a card. Give it with --card.")
    return None
