"""Numbers as people write them: with either decimal mark, marks for thousands, currencies and percent signs."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.columns.cells import TRUTH_VALUES, Cells, Texts, matching

Mark: TypeAlias = Literal[".", ","]

_DECORATION = r"[$€£¥%\s\x{a0}\x{202f}]"
_GLANCE = 1_000  # texts; in a long column of plain numbers, the first few nearly always show the point


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}']\d{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[-+]?(?:inf|infinity|(?:{digits})(?:e[-+]?\d+)?)"


_WITH_POINT = _pattern(decimal=".", thousands=",")
_WITH_COMMA = _pattern(decimal=",", thousands=".")
_PLAIN: dict[Mark | None, re.Pattern[str]] = {
    ".": re.compile(r"-?\d+(\.\d+)?", re.ASCII),
    ",": re.compile(r"-?\d+", re.ASCII),
    None: re.compile(r"-?\d+(\.(\d\d?|\d{4,}))?", re.ASCII),  # three digits may be thousands
}


@dataclass(frozen=True, eq=False)
class Numerals:
    """A column's texts, seen as numbers. Every array has one entry for each text."""

    cells: Cells

    @cached_property
    def plain(self) -> Floats | None:
        """The numbers, if every text is as plain as -12.5. That spares a large table all the work below."""
        try:
            texts = pc.if_else(pc.equal(self.cells.raw_texts, ""), None, self.cells.raw_texts)
            return np.asarray(texts.cast(pa.float64()).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            return None

    @cached_property
    def fits_point(self) -> Booleans:
        return matching(self._bare, _WITH_POINT)

    @cached_property
    def fits_comma(self) -> Booleans:
        # Dollars and pounds with a comma before three digits are thousands.
        dollars = matching(self.cells.texts, r".*[$£].*,\d{3}\D*")
        return matching(self._bare, _WITH_COMMA) & ~dollars

    @property
    def is_number(self) -> Booleans:
        return self.fits_point | self.fits_comma

    @cached_property
    def is_ambiguous(self) -> Booleans:
        """Texts such as 1,200 and 1.200, which are two different numbers under the two marks."""
        return self.fits_point & self.fits_comma & matching(self._bare, ".*[.,].*") & ~self.cells.is_typed

    @cached_property
    def mark_shown(self) -> Mark | None:
        """The decimal mark that the texts show beyond doubt or, if they show both, the commoner one."""
        if self.plain is not None and not self.cells.is_typed.any():
            top = self.cells.raw_texts[:_GLANCE]
            if (matching(top, _WITH_POINT) & ~matching(top, _WITH_COMMA)).any():
                return "."
        written = self.cells.counts * ~self.cells.is_typed
        points = written[self.fits_point & ~self.fits_comma].sum()
        commas = written[self.fits_comma & ~self.fits_point].sum()
        if not points and not commas:
            return None
        return "." if points >= commas else ","

    def read(self, mark: Mark | None) -> Floats:
        """The numbers, with NaN where a text is none. Without a mark, each text has to show its own."""
        if mark is None:
            by_point = self.fits_point & ~self.is_ambiguous
            by_comma = self.fits_comma & ~self.fits_point
        else:
            by_point = self.fits_point & (self.cells.is_typed | (mark == "."))
            by_comma = self.fits_comma & ~self.cells.is_typed & (mark == ",")
        numbers = np.full(len(by_point), np.nan)
        numbers[by_point] = _floats(self._bare.filter(by_point), thousands="[,']")
        numbers[by_comma] = _floats(self._bare.filter(by_comma), thousands="[.']")
        return numbers

    @cached_property
    def _bare(self) -> Texts:
        """Without currency, percent and spaces, with an accountant's (5) as -5, and with true as 1."""
        bare = pc.replace_substring_regex(pc.utf8_lower(self.cells.texts), _DECORATION, "")
        bare = pc.replace_substring(pc.replace_substring(bare, "−", "-"), "’", "'")
        bare = pc.replace_substring_regex(bare, r"^\((.+)\)$", r"-\1")
        for word, number in TRUTH_VALUES.items():
            bare = pc.if_else(pc.equal(bare, word), number, bare)
        return bare


def plain_number(text: str, mark: Mark | None) -> float:
    """One text as a number, if it is so plain that `Numerals` can only read it as Python does. Otherwise NaN."""
    return float(text) if _PLAIN[mark].fullmatch(text) else math.nan


def mark_among(texts: Iterable[str]) -> Mark | None:
    """The decimal mark that some of these texts prove, if none proves the other."""
    marked = [text for text in texts if "." in text or "," in text]
    numerals = Numerals(Cells("", pd.Series(marked, dtype=object)))
    has_point = bool((numerals.fits_point & ~numerals.fits_comma).any())
    has_comma = bool((numerals.fits_comma & ~numerals.fits_point).any())
    if has_point == has_comma:
        return None
    return "." if has_point else ","


def _floats(numerals: Texts, thousands: str) -> Floats:
    digits = pc.replace_substring_regex(numerals, thousands, "")
    return np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()))
