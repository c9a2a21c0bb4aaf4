"""The options with which a command takes a card, ours or a peer's."""

import json
from pathlib import Path
from typing import Annotated

import typer

import lpgame as lg

CARD_HELP = "A .json, .csv, .xlsx or .pmml file, also of OptBinning or scorecardpy."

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
