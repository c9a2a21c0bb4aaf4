"""A card as one SQL expression for the score: a sum with a CASE for each attribute.

A card with checks is three named expressions: the points, the decision and the checks. They repeat the sum for each set
of checks, since not every database lets an expression name a part of itself.
A repeat has one line for each attribute.

Numbers and dates must be typed. Any other cell makes the score NULL, or is an error.
This module loads sqlglot, so import it late.
"""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from sqlglot import exp

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.checking import check_sets, fewest_points
from lpgame.scorecards.cards.content import CardContent, has_whole_points, least_approved, with_bins
from lpgame.scorecards.cards.decisions import APPROVE, CHECK, DECLINE, names_beside, verdicts
from lpgame.scorecards.cards.formats.cell_rules import (
    ISO_DATE,
    first_days,
    level_of_number,
    levels_of_floats,
    levels_of_texts,
    points_of_levels,
)
from lpgame.scorecards.cards.formats.sql_dialect import Database, Sql, filled
from lpgame.tables.binning import SPECIAL_PREFIX
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import TRUTH_VALUES, key, number_text, numbers_among
from lpgame.tables.columns.reading import Reading
from lpgame.tables.sql import checked_dialect

_EMPTY = "EMPTY"  # stands for an empty cell among texts in lower case, since Oracle has no empty text
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def sql_of_card(card: CardContent, dialect: str | None = None) -> str:
    database = Database(None if dialect is None else checked_dialect(dialect))
    card = with_bins(card)
    if len({name.lower() for name in card.points}) < len(card.points):
        raise LpgameError("SQL cannot tell apart columns whose names differ only in letter case. Rename one.")
    for name in card.points:
        _check_typed(card.bins[name])
    score = _Score(card, database)
    least = least_approved(card)
    if has_whole_points(card) and math.ceil(least) == math.ceil(card.cutoff):
        least = card.cutoff
    # The comment holds no text of the user's, and is closed before the expression starts.
    comment = f"The cut-off is {number_text(card.cutoff)}: approve where the score is >= {number_text(least)}."
    if not card.checks:
        return f"/* {comment} NULL is no decision. */\n{score.sql()}\n"
    comment += " Where the decision is 'check', run the checks first. A decision of NULL is none."
    return f"/* {comment} */\n{_answers(card, score, least, database)}\n"


def _answers(card: CardContent, score: "_Score", least: float, database: Database) -> str:
    """The points, the decision and the checks, as a list for SELECT."""

    def text(words: str | None) -> str:
        return "NULL" if words is None else database.written(database.string(words))

    repeated = _Score(card, database, between_levels=" ")
    bar, points = database.written(database.literal(least)), repeated.sql()
    is_secured = [f"{repeated.sql(each.unverified)} >= {bar}" for each in check_sets(card.checks, card.check_prices)]
    *earlier, last, _ = (text(each.checks) for each in verdicts(card))
    first_securing = "".join(f"WHEN {test} THEN {names}\n" for test, names in zip(is_secured, earlier, strict=False))
    # The whole score is tested first, so that an unreadable cell in a checked column gives no decision either.
    if_passing = f"CASE WHEN {points} >= {bar} THEN CASE "
    decision = (
        f"{if_passing}WHEN {is_secured[0]} THEN {text(APPROVE)} ELSE {text(CHECK)} END\n"
        f"WHEN {points} < {bar} THEN {text(DECLINE)} END"
    )
    checks = f"{if_passing}{first_securing}ELSE {last} END END"
    names = names_beside(["points", "decision", "checks"], [name.lower() for name in card.points])
    named = zip([score.sql(), decision, checks], names, strict=True)
    return ",\n".join(f"{answer} AS {database.written(database.column(name))}" for answer, name in named)


def _check_typed(bins: Bins) -> None:
    """Refuse a column of numbers or dates whose training rows were text that no database takes for such."""
    reading = bins.reading
    # A points table also knows its own labels, such as "18-25" and "missing", but the column need not hold those.
    labels = set(map(key, bins.labels))
    codes = [code for code in reading.special if code not in bins.by_key or key(SPECIAL_PREFIX + code) in labels]
    is_worded = len(numbers_among(codes)) < len(codes)
    if reading.kind == "numbers" and (reading.needs_cleaning or reading.decimal == "," or is_worded):
        written = "text such as $1,200, 45% or 0,5, or a word as a special code"
    elif reading.kind == "dates" and not _has_iso_dates(reading):
        written = "dates or special codes that are not in ISO form"
    else:
        return
    raise LpgameError(
        f"Column {bins.name!r} has {written}, which the card's SQL cannot read. "
        f"Clean it first, so that it holds typed {reading.kind}, and fit the card on that."
    )


def _has_iso_dates(reading: Reading) -> bool:
    is_iso = not reading.needs_cleaning and (reading.date_format or ISO_DATE).startswith(ISO_DATE)
    return is_iso and all(re.fullmatch(r"\d{4}-\d\d-\d\d", code) for code in reading.special)


class _Score:
    """The sum of a card's points. Its terms are written once, as that is slow."""

    def __init__(self, card: CardContent, database: Database, between_levels: str = "\n  ") -> None:
        self._card, self._database, self._between_levels = card, database, between_levels
        points = {name: points_of_levels(card, name) for name in card.points}
        self._terms, self._losses = self._written(points), {}
        if {math.inf, -math.inf} <= {each for own in points.values() for each in own.values()}:
            # Minus infinity outweighs infinity, so it is looked for in a sum without any gains.
            losses = {name: {level: min(each, 0.0) for level, each in own.items()} for name, own in points.items()}
            self._losses = self._written(losses)

    def sql(self, unverified: Collection[str] = ()) -> str:
        """The score, with the `unverified` attributes at their fewest points."""
        fewest = {name: fewest_points(self._card, name) for name in unverified}
        score = self._sum(self._terms, fewest)
        if not self._losses:
            return score
        losses = self._sum(self._losses, {name: min(each, 0.0) for name, each in fewest.items()})
        lowest = self._number(-math.inf)
        return f"CASE WHEN {losses} = {lowest} THEN {lowest} ELSE {score} END"

    def _written(self, points: Mapping[str, Mapping[int, float]]) -> dict[str, str]:
        bins, between = self._card.bins, self._between_levels
        return {name: _Term(name, bins[name], own, self._database, between).sql() for name, own in points.items()}

    def _sum(self, terms: Mapping[str, str], fixed: Mapping[str, float]) -> str:
        """In the card's order, so that it rounds as Python's sum does."""
        parts = [self._number(fixed[name]) if name in fixed else term for name, term in terms.items()]
        return "(" + "\n+ ".join(parts) + ")"

    def _number(self, number: float) -> str:
        return self._database.written(self._database.literal(number))


@dataclass(frozen=True)
class _Term:
    """The points of one attribute."""

    name: str
    bins: Bins
    points: Mapping[int, float]
    database: Database
    between_levels: str  # a new line, so that a reviewer can lay the SQL beside the card, or a space in a repeat

    def sql(self) -> str:
        if self.bins.reading.kind == "numbers":
            return self._of_numbers()
        return self._of_dates() if self.bins.reading.kind == "dates" else self._of_categories()

    @property
    def _column(self) -> Sql:
        return self.database.column(self.name)

    @property
    def _empty_level(self) -> int:
        return self.bins.by_key.get(EMPTY_KEY, UNSEEN)

    def _points(self, level: int | None) -> str:
        if level is None or level not in self.points:
            return "NULL"
        return self.database.written(self.database.literal(self.points[level]))

    def _when(self, test: Sql, level: int | None) -> str:
        """A branch that gives the points of a level. None stands for no score."""
        return f"WHEN {self.database.written(test)} THEN {self._points(level)}"

    def _of_categories(self) -> str:
        database, otherwise = self.database, self._points(UNSEEN)
        if database.may_be_sqlite and UNSEEN in self.points:  # it takes the name of a missing column for a text
            is_missing = database.text(self._column).eq(database.string(self.name))
            otherwise = f"CASE {self._when(is_missing, None)} ELSE {otherwise} END"
        is_ascii = all(label.isascii() for label in self.bins.labels)
        by_level: dict[int, list[str]] = {}
        for text, level in levels_of_texts(self.bins).items():
            if text.isascii() or not is_ascii:
                spelling = database.string(database.spelling(text) or _EMPTY)
                by_level.setdefault(level, []).append(self._when(spelling, level))
        tidy = database.tidy_text(self._column, is_ascii=is_ascii)
        subject = database.written(filled(f"COALESCE(NULLIF(:text, ''), '{_EMPTY}')", text=tidy))
        by_text = self._case([subject, *map(" ".join, by_level.values())], otherwise)
        floats, is_float = levels_of_floats(self.bins), database.has_float_type(self._column)
        if not floats or is_float is None:
            return by_text
        # A typed 2.50 is the category 2.5, while the text '2.50' is not.
        by_number = [self._when(database.is_empty_number(self._column), self._empty_level), *self._equal_to(floats)]
        for stored, printed in _float32_pairs(floats):
            if printed in floats:
                by_number.append(self._when(database.is_float32(self._column, stored, printed), floats[printed]))
        if_float = f"WHEN {database.written(is_float)} THEN {self._case(by_number, self._points(UNSEEN))}"
        return self._case([if_float], by_text)

    def _of_numbers(self) -> str:
        database, bins, column = self.database, self.bins, self._column
        first_line = [self._when(database.is_empty_number(column), self._empty_level)]
        if is_text := database.is_text(column):
            first_line.append(self._when(is_text, None))
        branches = [" ".join(first_line)]
        if database.name == "postgres" and ((bins.edges >= 0) & (bins.edges <= 1)).all():  # it may be a boolean
            for word, digit in TRUTH_VALUES.items():
                branches.append(
                    self._when(database.text(column).eq(database.string(word)), level_of_number(bins, float(digit)))
                )
        # A 32-bit 0.7 is 0.699999988, but meets an edge at 0.7. PostgreSQL's number comes from print already.
        marks = [] if database.name in ("postgres", "sqlite") else [*bins.edges.tolist(), *bins.special_numbers]
        for stored, printed in _float32_pairs(marks):
            if (level := level_of_number(bins, printed)) != level_of_number(bins, stored):
                branches.append(self._when(database.is_float32(column, stored, printed), level))
        number, edges = database.number(column), map(database.literal, bins.edges.tolist())
        is_below = [number < edge if bins.closed == "left" else number <= edge for edge in edges]
        return self._ladder([*branches, *self._equal_to(bins.special_numbers)], is_below)

    def _of_dates(self) -> str:
        def day_of(text: str) -> Sql:
            return self.database.day(exp.Literal.string(text))

        day, bins = self.database.day(self._column), self.bins
        branches = [self._when(self._column.is_(exp.null()), self._empty_level), self._when(day.is_(exp.null()), None)]
        branches += [self._when(day.eq(day_of(code)), bins.by_key.get(code, UNSEEN)) for code in bins.reading.special]
        return self._ladder(branches, [day < day_of(first) for first in first_days(bins)])

    def _equal_to(self, levels: Mapping[float, int]) -> list[str]:
        number = self.database.number(self._column)
        return [self._when(number.eq(self.database.literal(each)), level) for each, level in levels.items()]

    def _ladder(self, earlier: list[str], is_below_edge: Iterable[Sql]) -> str:
        """The points of the first bin whose upper edge the cell is below, unless an earlier branch holds."""
        first = self.bins.first_bin
        steps = [self._when(condition, level) for level, condition in enumerate(is_below_edge, start=first)]
        return self._case([*earlier, *steps], self._points(first + len(steps)))

    def _case(self, lines: Iterable[str], otherwise: str) -> str:
        return "CASE " + self.between_levels.join([*lines, f"ELSE {otherwise} END"])


def _float32_pairs(numbers: Iterable[float]) -> list[tuple[float, float]]:
    """The nearest 32-bit floats, each widened and as it prints, where those two differ."""
    nearest = dict.fromkeys(np.float32(number) for number in numbers if abs(number) <= _LARGEST_FLOAT32)
    return [(float(each), float(str(each))) for each in nearest if float(each) != float(str(each))]
