"""What differs between databases, for a card's SQL. Every name and every text of the user's is quoted by sqlglot."""

import math
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass

from sqlglot import exp, parse_one

from lpgame.model.errors import LpgameError
from lpgame.tables.columns.cells import number_text
from lpgame.tables.sql import exact_text

Sql = exp.Expression

_LARGEST_INTEGER = 1_000_000  # integers are added in 32 bits, so larger points are written as floats
_LARGEST_SHIFT = 62  # bits; DuckDB and SQLite hold such a power of two as an integer
_DOTTED_I = "İ"  # Python lowers it to two characters, and most databases to a plain i


def filled(template: str, **parts: Sql) -> Sql:
    """A template in sqlglot's own SQL, with a part in place of each :name."""
    tree = exp.replace_placeholders(parse_one(template), **parts)
    assert isinstance(tree, Sql)
    return tree


@dataclass(frozen=True)
class Database:
    """`name` is sqlglot's, or None for the SQL that DuckDB and SQLite both run."""

    name: str | None

    @property
    def may_be_sqlite(self) -> bool:
        return self.name in (None, "sqlite")

    def written(self, tree: Sql) -> str:
        return tree.sql(self.name)

    def string(self, text: str) -> Sql:
        if "\0" in text:
            raise LpgameError("SQL cannot hold the character NUL, which a level or a check of the card has. Remove it.")
        return exp.National(this=text) if self.name == "tsql" else exp.Literal.string(text)

    def column(self, name: str) -> Sql:
        if "\0" in name:
            raise LpgameError(f"SQL cannot hold the character NUL, which the name {name!r} has. Remove it.")
        return exp.column(name, quoted=True)

    def text(self, column: Sql) -> Sql:
        return exact_text(column, self.name)

    def tidy_text(self, column: Sql, *, is_ascii: bool) -> Sql:
        """In lower case, with one space for each run of spaces. A capital is a safe marker once all are lowered."""
        text = self.text(column)
        if not is_ascii:
            dotted, lowered = self.string(_DOTTED_I), self.string(_DOTTED_I.lower())
            text = filled("REPLACE(:text, :dotted, :lowered)", text=text, dotted=dotted, lowered=lowered)
        text = filled("LOWER(:text)", text=text)
        for space in "\t\n\r\xa0":
            text = filled("REPLACE(:text, :space, ' ')", text=text, space=self._space(space))
        return filled("TRIM(REPLACE(REPLACE(REPLACE(:text, ' ', ' X'), 'X ', ''), 'X', ''))", text=text)

    @staticmethod
    def spelling(text: str) -> str:
        """A spelling in lower case, as `tidy_text` gives it."""
        return text.replace(_DOTTED_I, _DOTTED_I.lower())

    def number(self, column: Sql) -> Sql:
        # PostgreSQL casts no boolean to a float, even in a branch that is never taken.
        return filled("CAST(:cell AS DOUBLE)", cell=self.text(column) if self.name == "postgres" else column)

    def is_float32(self, column: Sql, stored: float, printed: float) -> Sql:
        """Whether the cell is the 32-bit float that is `stored` when widened, and that Python takes as `printed`."""
        # MariaDB prints only six digits of it. But a wider float would come back from print as it was.
        test, other = ("<>", stored) if self.name == "mysql" else ("=", printed)
        return filled(
            f":number = :stored AND CAST(:text AS DOUBLE) {test} :other",
            number=self.number(column),
            stored=self.literal(stored),
            text=self.text(column),
            other=self.literal(other),
        )

    def has_float_type(self, column: Sql) -> Sql | None:
        """Whether the cell is a typed float or decimal, if the database can tell."""
        if self.name == "postgres":
            return filled("CAST(PG_TYPEOF(:cell) AS TEXT) IN ('real', 'double precision', 'numeric')", cell=column)
        if self.name == "mysql":  # short whole numbers too, as a whole float prints like one
            # This is written out, since sqlglot's REGEXP_LIKE is not in MariaDB.
            matches = f"{self.written(self.text(column))} REGEXP '^-?([0-9]{{1,15}}|[0-9]*[.e][-+.e0-9]+)$'"
            return filled("CHARSET(:cell) = 'binary' AND :matches", cell=column, matches=exp.var(matches))
        if self.name in (None, "duckdb", "sqlite"):  # SQLite answers in lower case, and DuckDB in capitals
            kind = exp.Anonymous(this="TYPEOF", expressions=[column.copy()])
            return filled("SUBSTRING(:kind, 1, 4) IN ('real', 'DOUB', 'FLOA', 'DECI')", kind=kind)
        return None

    def is_empty_number(self, column: Sql) -> Sql:
        """NULL, or NaN in the databases that have it."""
        if self.name in ("mysql", "sqlite"):
            return column.is_(exp.null())
        return filled(":cell IS NULL OR :text IN ('NaN', 'nan', '-nan')", cell=column, text=self.text(column))

    def is_text(self, column: Sql) -> Sql | None:
        """A guard for the databases that cast any text to some number, where the others raise an error."""
        if self.name == "mysql":
            return filled("CHARSET(:cell) <> 'binary'", cell=column)
        if self.may_be_sqlite:
            return filled(":kind IN ('text', 'blob')", kind=exp.Anonymous(this="TYPEOF", expressions=[column.copy()]))
        return None

    def day(self, cell: Sql) -> Sql:
        """The day of a typed date or time, or of a text in ISO form."""
        if self.may_be_sqlite:
            return exp.Anonymous(this="DATE", expressions=[cell])
        if self.name == "oracle":  # whose dates have a time of day
            return exp.DateStrToDate(this=cell) if cell.is_string else exp.Anonymous(this="TRUNC", expressions=[cell])
        return filled("CAST(:cell AS DATE)", cell=cell)

    def literal(self, number: float) -> Sql:
        """Exactly this float."""
        if math.isinf(number):
            return self._infinity() if number > 0 else exp.Neg(this=self._infinity())
        text = number_text(number)
        if number.is_integer() and abs(number) <= _LARGEST_INTEGER:
            return exp.Literal(this=text, is_string=False)
        if "e" not in text:
            text += "e0"  # or it would be read as a decimal
        if self.may_be_sqlite and _as_sqlite_reads(text) != number:
            return exp.var(_binary_literal(number))
        literal = exp.Literal(this=text, is_string=False)
        return exp.cast(literal, "DOUBLE") if self.name == "postgres" else literal  # there it is a decimal even so

    def _infinity(self) -> Sql:
        if self.may_be_sqlite:
            return filled("(1e308 * 10)")
        if self.name in ("duckdb", "postgres"):
            return filled("CAST('Infinity' AS DOUBLE)")
        raise LpgameError(f"The card has an infinite number, which SQL for {self.name} cannot hold. Make it finite.")

    def _space(self, space: str) -> Sql:
        """By its code, which is ASCII and stays as it is, whatever becomes of the file's line ends."""
        if self.name is None:  # JSON is the one way that DuckDB and SQLite share
            return exp.var(rf"""'"\u{ord(space):04x}"' ->> '$'""")
        if self.name == "mysql":
            return exp.var(f"_utf8mb4 X'{space.encode().hex()}'")
        return exp.Chr(expressions=[exp.Literal.number(ord(space))])


def _as_sqlite_reads(numeral: str) -> float:
    with closing(sqlite3.connect(":memory:")) as database:
        return float(database.execute(f"SELECT {numeral}").fetchone()[0])


def _binary_literal(number: float) -> str:
    """SQLite misreads the last bit of a few decimals. A whole number times powers of two is exact."""
    fraction, exponent = math.frexp(number)
    bits = sys.float_info.mant_dig
    operator = " * " if exponent > bits else " / "
    full_shifts, rest = divmod(abs(exponent - bits), _LARGEST_SHIFT)
    powers = [str(2**shift) for shift in [_LARGEST_SHIFT] * full_shifts + [rest]]
    return "(" + operator.join([f"CAST({int(math.ldexp(fraction, bits))} AS DOUBLE)", *powers]) + ")"
