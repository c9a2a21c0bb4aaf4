"""A card as one SQL expression for the score: a sum with a CASE for each attribute.

A card with checks is three named expressions: the points, the decision and the checks. They repeat the sum for each set
of checks, since not every database lets an expression name a part of itself.

A cell that cannot be read makes the score NULL, or is an error. This module loads sqlglot, so import it late.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from sqlglot import exp

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.checking import check_sets, fewest_points
from lpgame.scorecards.cards.content import CardContent, has_whole_points, least_approved, with_bins
from lpgame.scorecards.cards.decisions import APPROVE, CHECK, DECLINE, names_beside, verdicts
from lpgame.scorecards.cards.formats.cell_rules import (
    DATE_PARTS,
    ISO_DATE,
    date_layouts,
    first_days,
    levels_of_floats,
    levels_of_texts,
    points_of_levels,
)
from lpgame.scorecards.cards.formats.sql_dialect import Dialect, Sql, filled
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import number_text, numbers_among
from lpgame.tables.sql import checked_dialect

Branch = tuple[Sql, str]  # a test, and the SQL for the points if it holds

_EMPTY = "EMPTY"  # stands for an empty cell among texts in lower case, since Oracle has no empty text
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def sql_of_card(card: CardContent, dialect: str | None = None) -> str:
    database = Dialect(None if dialect is None else checked_dialect(dialect))
    card = with_bins(card)
    if len({name.lower() for name in card.points}) < len(card.points):
        raise LpgameError("SQL cannot tell apart columns whose names differ only in letter case. Rename one.")
    for name in card.points:
        _check_readable(name, card.bins[name], database)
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


def _answers(card: CardContent, score: "_Score", least: float, database: Dialect) -> str:
    """The points, the decision and the checks, as a list for SELECT."""

    def text(words: str | None) -> str:
        return "NULL" if words is None else database.written(database.string(words))

    bar, points = database.written(database.literal(least)), score.sql()
    is_secured = [f"{score.sql(each.unverified)} >= {bar}" for each in check_sets(card.checks, card.check_prices)]
    *earlier, last, _ = (text(each.checks) for each in verdicts(card))
    first_securing = "".join(f"WHEN {test} THEN {names}\n" for test, names in zip(is_secured, earlier, strict=False))
    # The whole score is tested first, so that an unreadable cell in a checked column gives no decision either.
    if_passing = f"CASE WHEN {points} >= {bar} THEN CASE\n"
    decision = (
        f"{if_passing}WHEN {is_secured[0]} THEN {text(APPROVE)} ELSE {text(CHECK)} END\n"
        f"WHEN {points} < {bar} THEN {text(DECLINE)} END"
    )
    checks = f"{if_passing}{first_securing}ELSE {last} END END"
    names = names_beside(["points", "decision", "checks"], [name.lower() for name in card.points])
    named = zip([points, decision, checks], names, strict=True)
    return ",\n".join(f"{answer} AS {database.written(database.column(name))}" for answer, name in named)


def _check_readable(name: str, bins: Bins, database: Dialect) -> None:
    """Refuse a column whose training rows were written in a way that the SQL does not read."""
    reading, written = bins.reading, None
    if reading.needs_cleaning:
        written = "text such as $1,200 or 45%" if reading.kind == "numbers" else "dates that are not in ISO form"
    if reading.kind == "dates" and reading.date_format:
        layouts = date_layouts(bins) if database.reads_text else [[ISO_DATE]]
        if not any(reading.date_format.startswith("".join(parts)) for parts in layouts):
            written = f"dates written as {reading.date_format!r}"
    if reading.kind == "numbers" and reading.decimal == "," and not database.reads_text:
        written = "decimal commas"
    if written:
        raise LpgameError(
            f"Column {name!r} has {written}, which the card's SQL cannot read. "
            f"Clean it first, so that it holds typed {reading.kind}, and fit the card on that."
        )


class _Score:
    """The sum of a card's points. Its terms are written once, as that is slow."""

    def __init__(self, card: CardContent, database: Dialect) -> None:
        self._card, self._database = card, database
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
        return {name: _Term(name, self._card.bins[name], own, self._database).sql() for name, own in points.items()}

    def _sum(self, terms: Mapping[str, str], fixed: Mapping[str, float]) -> str:
        """In the card's order, so that it rounds as Python's sum does."""
        parts = [self._number(fixed[name]) if name in fixed else term for name, term in terms.items()]
        return "(\n" + "\n+ ".join(parts) + "\n)"

    def _number(self, number: float) -> str:
        return self._database.written(self._database.literal(number))


@dataclass(frozen=True)
class _Term:
    """The points of one attribute."""

    name: str
    bins: Bins
    points: Mapping[int, float]
    database: Dialect

    def sql(self) -> str:
        if self.bins.reading.kind == "numbers":
            return self._of_numbers()
        return self._of_dates() if self.bins.reading.kind == "dates" else self._of_categories()

    @property
    def _column(self) -> Sql:
        return self.database.column(self.name)

    @property
    def _text(self) -> Sql:
        return self.database.text(self._column)

    @property
    def _levels_of_texts(self) -> dict[str, int]:
        return {self.database.spelling(text): level for text, level in levels_of_texts(self.bins).items()}

    @property
    def _if_null(self) -> Branch:
        return filled(":cell IS NULL", cell=self._column), self._points(self.bins.by_key.get(EMPTY_KEY, UNSEEN))

    def _points(self, level: int) -> str:
        return self.database.written(self.database.literal(self.points[level])) if level in self.points else "NULL"

    def _of_categories(self) -> str:
        database, otherwise = self.database, self._points(UNSEEN)
        if database.may_be_sqlite and UNSEEN in self.points:  # it takes the name of a missing column for a text
            otherwise = self._case([(self._text.eq(database.string(self.name)), "NULL")], otherwise)
        subject = filled(f"COALESCE(NULLIF(:text, ''), '{_EMPTY}')", text=database.tidy_text(self._column))
        texts = self._levels_of_texts.items()
        by_text = self._case(
            [(database.string(text or _EMPTY), self._points(level)) for text, level in texts], otherwise, subject
        )
        floats, is_float = levels_of_floats(self.bins), database.has_float_type(self._column)
        if not floats or is_float is None:
            return by_text
        # A typed 2.50 is the category 2.5, while the text '2.50' is not.
        is_nan = filled("COALESCE(LOWER(:text), 'nan') IN ('nan', '-nan')", text=self._text)
        branches = [(is_nan, self._if_null[1]), *self._equal_to(floats, database.number(self._column))]
        for stored, printed in _float32_pairs(floats):
            if printed in floats:
                branches.append((database.is_float32(self._column, stored, printed), self._points(floats[printed])))
        return self._case([(is_float, self._case(branches, self._points(UNSEEN)))], by_text)

    def _of_numbers(self) -> str:
        database, bins, column = self.database, self.bins, self._column
        text, number, branches = self._text, database.number(column), self._words()
        if bins.reading.decimal == "," and (is_float := database.has_float_type(column)):
            # A point in a text then marks thousands.
            branches.append((filled(":text LIKE '%.%' AND NOT (:is_float)", text=text, is_float=is_float), "NULL"))
            text = filled("REPLACE(:text, ',', '.')", text=text)
            either = "CASE WHEN :is_float THEN :number ELSE CAST(:text AS DOUBLE) END"
            number = filled(either, is_float=is_float, number=number, text=text)
        if is_no_numeral := database.is_no_numeral(column, text):
            branches.append((is_no_numeral, "NULL"))
        # A 32-bit 0.7 is 0.699999988, but meets an edge at 0.7. PostgreSQL's number comes from print already.
        marks = [] if database.name in ("postgres", "sqlite") else [*bins.edges.tolist(), *bins.special_numbers]
        for stored, printed in _float32_pairs(marks):
            if (level := self._level_of(printed)) != self._level_of(stored):
                test = database.is_float32(column, stored, printed)
                if bins.reading.decimal == "," and is_float:
                    test = filled("CASE WHEN :is_float THEN :test END", is_float=is_float, test=test)
                branches.append((test, self._points(level)))
        branches += self._equal_to(bins.special_numbers, number)
        edges = map(database.literal, bins.edges.tolist())
        return self._ladder(branches, [number < edge if bins.closed == "left" else number <= edge for edge in edges])

    def _of_dates(self) -> str:
        if not self.database.reads_text:
            return self._case(self._words(), self._of_day(self._column))
        # The databases guess at the order of day and month, so a text is put in ISO form first.
        text, branches = filled("TRIM(:text)", text=self._text), self._words()
        for parts in date_layouts(self.bins):
            pattern, pieces = "", {}
            for part in parts:
                width = DATE_PARTS.get(part, 1)
                pieces[part] = f"SUBSTRING(:text, {len(pattern) + 1}, {width})"
                pattern += "_" * width if part in DATE_PARTS else part
            iso = " || '-' || ".join(pieces[part] for part in DATE_PARTS)
            if "".join(parts) == ISO_DATE:
                iso = f"SUBSTRING(:text, 1, {len(pattern)})"
            fits = f":text LIKE '{pattern}' OR :text LIKE '{pattern} %' OR :text LIKE '{pattern}T%'"
            branches += [
                (filled(":text LIKE :code", text=text, code=exp.Literal.string(f"{code}%")), self._code_points(code))
                for code in self.bins.reading.special
                if _has_shape(code, pattern)  # it may have a time of day after it
            ]
            branches.append((filled(fits, text=text), self._of_day(filled(iso, text=text))))
        return self._case(branches, "NULL")

    def _of_day(self, cell: Sql) -> str:
        day = self.database.day(cell)
        branches = [(filled(":day IS NULL", day=day), "NULL")]
        if not self.database.reads_text:
            for code in filter(lambda code: _has_shape(code, "____-__-__"), self.bins.reading.special):
                branches.append((day.eq(self.database.day(exp.Literal.string(code))), self._code_points(code)))
        firsts = (self.database.day(exp.Literal.string(first)) for first in first_days(self.bins))
        return self._ladder(branches, [day < first for first in firsts])

    def _code_points(self, code: str) -> str:
        return self._points(self.bins.by_key.get(code, UNSEEN))

    def _words(self) -> list[Branch]:
        """The cells that are no amounts: NULL, NaN and other words for it, booleans, and special codes."""
        codes = self.bins.reading.special
        has_worded_codes = len(numbers_among(codes)) < len(codes)
        lowered = filled("LOWER(TRIM(:text))", text=self._text)
        text = self.database.tidy_text(self._column) if has_worded_codes else lowered
        by_level: dict[int, list[Sql]] = {}
        for word, level in self._levels_of_texts.items():
            by_level.setdefault(level, []).append(self.database.string(word))
        return [self._if_null, *((text.isin(*words), self._points(level)) for level, words in by_level.items())]

    def _equal_to(self, levels: Mapping[float, int], number: Sql) -> list[Branch]:
        return [(number.eq(self.database.literal(each)), self._points(level)) for each, level in levels.items()]

    def _level_of(self, number: float) -> int:
        passed = self.bins.edges.searchsorted(number, side="right" if self.bins.closed == "left" else "left")
        return self.bins.special_numbers.get(number, self.bins.first_bin + int(passed))

    def _ladder(self, earlier: list[Branch], is_below_edge: list[Sql]) -> str:
        """The points of the first bin whose upper edge the cell is below, unless an earlier branch holds."""
        first = self.bins.first_bin
        steps = [(condition, self._points(level)) for level, condition in enumerate(is_below_edge, start=first)]
        return self._case([*earlier, *steps], self._points(first + len(steps)))

    def _case(self, branches: Iterable[Branch], otherwise: str, subject: Sql | None = None) -> str:
        """One line for each branch, so that a reviewer can lay the SQL beside the card."""
        written = self.database.written
        lines = [f"  WHEN {written(test)} THEN {result}" for test, result in branches]
        return "\n".join([f"CASE {written(subject)}" if subject else "CASE", *lines, f"  ELSE {otherwise} END"])


def _has_shape(code: str, pattern: str) -> bool:
    return "".join("_" if each.isdigit() else each for each in code) == pattern and "_" not in code


def _float32_pairs(numbers: Iterable[float]) -> list[tuple[float, float]]:
    """The nearest 32-bit floats, each widened and as it prints, where those two differ."""
    nearest = dict.fromkeys(np.float32(number) for number in numbers if abs(number) <= _LARGEST_FLOAT32)
    return [(float(each), float(str(each))) for each in nearest if float(each) != float(str(each))]
