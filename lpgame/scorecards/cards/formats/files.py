"""Chooses a card's format by the suffix of its file."""

from collections.abc import Callable
from pathlib import Path

from lpgame.model.errors import LpgameError
from lpgame.runtime.output import write_whole
from lpgame.scorecards.cards.content import CardContent, as_saved, changed, default_tolerance
from lpgame.scorecards.cards.formats.card_csv import card_of_table, csv_of_card
from lpgame.scorecards.cards.formats.card_json import card_of_json, json_of_card
from lpgame.scorecards.cards.formats.pmml import card_of_pmml, pmml_of_card


def _sql_of_card(card: CardContent, dialect: str | None = None) -> str:
    from lpgame.scorecards.cards.formats.sql import sql_of_card  # sqlglot is slow to import

    return sql_of_card(card, dialect)


WRITERS: dict[str, Callable[[CardContent], str]] = {
    ".json": json_of_card,
    ".csv": csv_of_card,
    ".sql": _sql_of_card,
    ".pmml": pmml_of_card,
}


def write_card(card: CardContent, path: Path, dialect: str | None = None) -> None:
    suffix = path.suffix.lower()
    if suffix not in WRITERS:
        raise LpgameError(f"Cannot write the card to {path}. End the name in .json, .csv, .sql or .pmml.")
    if dialect is not None and suffix != ".sql":
        raise LpgameError(f"dialect is for SQL, but {path} does not end in .sql. Leave it out.")
    write_whole(path, WRITERS[suffix](card) if dialect is None else _sql_of_card(card, dialect))


def read_card(path: Path, cutoff: float | None) -> CardContent:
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
    is_default = card.tolerance == default_tolerance(card.cutoff)  # such a tolerance follows the new cut-off
    return changed(card, cutoff=cutoff, tolerance=None if is_default else card.tolerance)


def _card_in(path: Path, cutoff: float | None) -> CardContent:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return as_saved(card_of_json(path.read_bytes().decode("utf-8-sig")))
    if suffix in (".csv", ".xlsx"):
        return card_of_table(path, cutoff)
    if suffix in (".pmml", ".xml"):
        return card_of_pmml(path.read_bytes(), cutoff)
    raise LpgameError("Give a .json, .csv or .pmml file, or a points table as .xlsx.")
