"""A card as one SQL expression for the score, which DuckDB and SQLite both run as it is.

The two share few functions, and a column may have any type, so each cell is first looked at as text. `typeof` answers
in lower case in SQLite and in capitals in DuckDB. A cell that cannot be read makes the score NULL, or is an error.
"""

import math
import sqlite3
import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass

from lpgame.cards.content import CardContent, has_whole_points, least_approved, with_bins
from lpgame.cards.formats.cell_rules import (
    DATE_PARTS,
    date_layouts,
    first_days,
    levels_of_floats,
    levels_of_texts,
    points_of_levels,
)
from lpgame.model.errors import LpgameError
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins
from lpgame.tables.columns.cells import number_text

_INFINITY = "(1e308 * 10)"
_LARGEST_INTEGER = 1_000_000  # DuckDB adds integers in 32 bits, so larger points are written as floats
_LARGEST_SHIFT = 62  # bits; both databases hold such a power of two as an integer
# JSON is the one way that both have to name a tab, a line break or a no-break space.
_SPACES = [rf"""'"\{escape}"' ->> '$'""" for escape in ("t", "n", "r", "u00a0")]


def sql_of_card(card: CardContent) -> str:
    card = with_bins(card)
    if len({name.lower() for name in card.points}) < len(card.points):
        raise LpgameError("SQL cannot tell apart columns whose names differ only in letter case. Rename one.")
    points = {name: points_of_levels(card, name) for name in card.points}
    score = _sum(card, points)
    if {math.inf, -math.inf} <= {each for own in points.values() for each in own.values()}:
        # Minus infinity outweighs infinity, so it is looked for in a sum without any gains.
        losses = {name: {level: min(each, 0.0) for level, each in own.items()} for name, own in points.items()}
        score = f"CASE WHEN {_sum(card, losses)} = -{_INFINITY} THEN -{_INFINITY} ELSE {score} END"
    if "\0" in score:
        raise LpgameError("SQL cannot hold the character NUL, which a name or a level of the card has. Remove it.")
    least = least_approved(card)
    if has_whole_points(card) and math.ceil(least) == math.ceil(card.cutoff):
        least = card.cutoff
    # The comment holds no text of the user's, and is closed before the expression starts.
    comment = f"The cut-off is {number_text(card.cutoff)}: approve where the score is >= {number_text(least)}."
    return f"/* {comment} NULL is no decision. */\n{score}\n"


def _sum(card: CardContent, points: Mapping[str, Mapping[int, float]]) -> str:
    terms = [_Term(name, card.bins[name], own).sql() for name, own in points.items()]
    return "(\n" + "\n+ ".join(terms) + "\n)"


@dataclass(frozen=True)
class _Term:
    """The points of one attribute."""

    name: str
    bins: Bins
    points: Mapping[int, float]

    def sql(self) -> str:
        texts = levels_of_texts(self.bins)
        branches = [(_quoted(text), self._points(level)) for text, level in texts.items()]
        if self.bins.reading.kind == "numbers":
            return _case(branches, self._of_numbers(), subject=self._tidy_text)
        if self.bins.reading.kind == "dates":
            return _case(branches, self._of_dates(texts), subject=self._tidy_text)
        # SQLite takes the quoted name of a column that the table lacks for a string.
        otherwise = _case([(f"{self._text} = {_quoted(self.name)}", "NULL")], self._points(UNSEEN))
        by_text = _case(branches, otherwise, subject=self._tidy_text)
        return _case([(self._is_float, self._of_float_categories())], by_text)

    @property
    def _column(self) -> str:
        return _quoted(self.name, '"')

    @property
    def _text(self) -> str:
        return f"CAST({self._column} AS TEXT)"

    @property
    def _tidy_text(self) -> str:
        """In lower case, with one space for each run of spaces. A capital is a safe marker once all are lowered."""
        text = f"lower(coalesce({self._text}, ''))"
        for space in _SPACES:
            text = f"replace({text}, {space}, ' ')"
        return f"trim(replace(replace(replace({text}, ' ', ' X'), 'X ', ''), 'X', ''))"

    @property
    def _is_float(self) -> str:
        return f"substr(typeof({self._column}), 1, 4) IN ('real', 'DOUB', 'FLOA', 'DECI')"

    def _number(self, text: str) -> str:
        """Through text, so that a 32-bit 0.7 is 0.7. SQLite has no such floats, and would round its own in print."""
        column = self._column
        return f"CASE typeof({column}) WHEN 'real' THEN CAST({column} AS DOUBLE) ELSE CAST({text} AS DOUBLE) END"

    def _points(self, level: int) -> str:
        return _literal(self.points[level]) if level in self.points else "NULL"

    def _of_float_categories(self) -> str:
        empty = self._points(self.bins.by_key.get(EMPTY_KEY, UNSEEN))
        branches = [(f"coalesce({self._text}, 'nan') IN ('nan', '-nan')", empty)]
        for number, level in levels_of_floats(self.bins).items():
            branches.append((f"{self._number(self._text)} = {_literal(number)}", self._points(level)))
        return _case(branches, self._points(UNSEEN))

    def _of_numbers(self) -> str:
        text, branches = self._text, []
        if self.bins.reading.decimal == ",":  # a point in a text then marks thousands
            branches.append((f"typeof({self._column}) IN ('text', 'VARCHAR') AND {text} LIKE '%.%'", "NULL"))
            text = f"replace({text}, ',', '.')"
        number = self._number(text)
        # SQLite casts any text to some number, but finds the two equal only if the text is a numeral.
        branches.append(
            (f"typeof({self._column}) IN ('text', 'blob') AND CAST({text} AS DOUBLE) <> trim({text})", "NULL")
        )
        for code, level in self.bins.special_numbers.items():
            branches.append((f"{number} = {_literal(code)}", self._points(level)))
        below = "<" if self.bins.closed == "left" else "<="
        return self._ladder(branches, [f"{number} {below} {_literal(edge)}" for edge in self.bins.edges.tolist()])

    def _of_dates(self, texts: Mapping[str, int]) -> str:
        text, by_layout = f"trim({self._text})", []
        for parts in date_layouts(self.bins):
            pattern, pieces, length = "", {}, 0
            for part in parts:
                width = DATE_PARTS.get(part, 1)
                pattern += "[0-9]" * width if part in DATE_PARTS else part
                pieces[part] = f"substr({text}, {length + 1}, {width})"
                length += width
            day = " || '-' || ".join(pieces[part] for part in DATE_PARTS)
            branches = [(f"CAST(date({day}) AS TEXT) IS DISTINCT FROM {day}", "NULL")]
            for code in self.bins.reading.special:  # which may have a time of day after it
                branches.append((f"substr({text}, 1, {length}) = {_quoted(code)}", self._points(texts[code])))
            ladder = self._ladder(branches, [f"{day} < '{first}'" for first in first_days(self.bins)])
            by_layout.append((f"{text} || ' ' GLOB '{pattern}[ T]*'", ladder))
        return _case(by_layout, "NULL")

    def _ladder(self, earlier: list[tuple[str, str]], is_below_edge: list[str]) -> str:
        """The points of the first bin whose upper edge the cell is below, unless an earlier branch holds."""
        first = self.bins.first_bin
        steps = [(condition, self._points(level)) for level, condition in enumerate(is_below_edge, start=first)]
        return _case([*earlier, *steps], self._points(first + len(steps)))


def _case(branches: Iterable[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    lines = [f"CASE {subject}".rstrip(), *(f"  WHEN {test} THEN {result}" for test, result in branches)]
    return "\n".join([*lines, f"  ELSE {otherwise} END"])


def _quoted(text: str, quote: str = "'") -> str:
    return quote + text.replace(quote, 2 * quote) + quote


def _literal(number: float) -> str:
    """SQL for exactly this float."""
    if math.isinf(number):
        return _INFINITY if number > 0 else f"-{_INFINITY}"
    text = number_text(number)
    if number.is_integer() and abs(number) <= _LARGEST_INTEGER:
        return text
    if "e" not in text:
        text += "e0"  # DuckDB would read a decimal
    with closing(sqlite3.connect(":memory:")) as database:
        (read,) = database.execute(f"SELECT {text}").fetchone()
    return text if read == number else _binary_literal(number)


def _binary_literal(number: float) -> str:
    """SQLite misreads the last bit of a few decimals. A whole number times powers of two is exact."""
    fraction, exponent = math.frexp(number)
    bits = sys.float_info.mant_dig
    operator = " * " if exponent > bits else " / "
    full_shifts, rest = divmod(abs(exponent - bits), _LARGEST_SHIFT)
    powers = [str(2**shift) for shift in [_LARGEST_SHIFT] * full_shifts + [rest]]
    return "(" + operator.join([f"CAST({int(math.ldexp(fraction, bits))} AS DOUBLE)", *powers]) + ")"
