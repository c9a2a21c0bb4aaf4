"""Chooses a card's format by the suffix of its file."""

from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from lpgame.cards.card import Scorecard, default_tolerance
from lpgame.cards.formats.card_csv import card_of_csv, card_of_lines, csv_of_card
from lpgame.cards.formats.card_json import card_of_json, json_of_card
from lpgame.cards.formats.pmml import card_of_pmml, pmml_of_card
from lpgame.cards.formats.sql import sql_of_card
from lpgame.model.errors import LpgameError
from lpgame.runtime.output import write_whole

WRITERS = {".json": json_of_card, ".csv": csv_of_card, ".sql": sql_of_card, ".pmml": pmml_of_card}


def card_text(card: Scorecard, path: Path) -> str:
    """What the file would hold."""
    suffix = path.suffix.lower()
    if suffix not in WRITERS:
        raise LpgameError(f"Cannot write the card to {path}. End the name in .json, .csv, .sql or .pmml.")
    return WRITERS[suffix](card)


def write_card(card: Scorecard, path: Path) -> None:
    write_whole(path, card_text(card, path))


def read_card(path: Path, cutoff: float | None) -> Scorecard:
    try:
        card = _card_in(path, cutoff)
    except OSError as error:
        raise LpgameError(f"Cannot read the card {path}: {error.strerror}.") from None
    except UnicodeError:
        raise LpgameError(f"Cannot read the card {path}. It is damaged, or is not UTF-8 text.") from None
    except LpgameError as error:
        raise LpgameError(f"Cannot read the card {path}. {error}") from None
    if cutoff is None:
        return card
    if card.tolerance == default_tolerance(card.cutoff):  # which then follows the new cut-off
        return Scorecard(card.points, cutoff, bins=card.bins, unseen_points=card.unseen_points)
    return replace(card, cutoff=cutoff)


def _card_in(path: Path, cutoff: float | None) -> Scorecard:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return card_of_json(path.read_bytes().decode("utf-8-sig"))
    if suffix == ".csv":
        return card_of_csv(path.read_bytes().decode("utf-8-sig"), cutoff)
    if suffix == ".xlsx":
        return card_of_lines(_lines_of_sheet(path), cutoff)
    if suffix in (".pmml", ".xml"):
        return card_of_pmml(path.read_bytes(), cutoff)
    raise LpgameError("Give a .json, .csv or .pmml file, or a points table as .xlsx.")


def _lines_of_sheet(path: Path) -> list[list[str]]:
    try:
        sheet = pd.read_excel(path, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (BadZipFile, KeyError, ValueError) as error:
        raise LpgameError(f"It is damaged, or is no Excel workbook: {error}.") from None
    return [line for line in sheet.to_numpy().tolist() if any(line)]
