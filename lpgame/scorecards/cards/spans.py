"""The ways to write a range of numbers, and the edges that some ranges make together."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from lpgame.model.errors import LpgameError
from lpgame.tables.bins import Closed
from lpgame.tables.columns.numerals import Mark
from lpgame.tables.files.header import folded

Ends: TypeAlias = Literal["left", "right", "both", "neither"]

UNLISTED = " (other)"  # ends the label of the numbers beyond a table's first or last range

_MOST_LISTED = 5  # enough names to show what is wrong
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "∞": "inf", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"})
_NUMBER = r"[-+]?(?:inf(?:inity)?|(?:\d+(?:\.\d+|\.(?!\.))?|\.\d+)(?:e[-+]?\d+)?)"
_LOW, _HIGH = f"(?P<low>{_NUMBER})", f"(?P<high>{_NUMBER})"
_TO = r"(?:to|~|-|\.\.\.?)"
_VALUE = r"(?:x|\.\.\.)"
_FORMS = [
    re.compile(form.replace(" ", r"\s*"))
    for form in (
        rf"(?P<above>[\[(\]]) {_LOW} (?:[,;:]|{_TO}) {_HIGH} (?P<below>[\])\[])",
        rf"(?P<above>>=?)? {_LOW} {_TO} (?P<below><=?)? {_HIGH}",
        rf"{_VALUE}? (?P<above>>=?) {_LOW} (?:and|&|,) {_VALUE}? (?P<below><=?) {_HIGH}",
        rf"{_LOW} (?P<above><=?) {_VALUE} (?P<below><=?) {_HIGH}",
        rf"{_VALUE}? (?P<below><=?) {_HIGH}",
        rf"{_VALUE}? (?P<above>>=?) {_LOW}",
        rf"{_LOW} (?P<above><=?) {_VALUE}",
        rf"{_LOW} \+",
    )
]
_WITHOUT_LOW, _WITHOUT_HIGH = ("(", "]", ">", "<"), (")", "[", "<")  # the signs that leave an end out
_NUMBERING = re.compile(r"^[\[(]?(?:\d+|[a-z])(?:[:)\]_]|\.(?!\d)|(?: -)? (?=[<>≤≥\[(]))\s*")  # as in "01: <30"
_WITH_THOUSANDS = r"(?<![\d.])[1-9]\d{{0,2}}(?:{mark}\d{{3}})+(?!\d)"
_RANGE_WORDS = re.compile(r"inf(inity)?|to|and|or|up|under|over|below|above|less|more|than|from|low|high|[xek]")


@dataclass(frozen=True, order=True)
class Span:
    """The numbers from `low` to `high` with the `closed` ends, or the one number that both are."""

    low: float
    high: float
    closed: Ends = "left"

    @classmethod
    def of(cls, label: str) -> "Span | None":
        """What a label such as "3", "<3", "3 to <5", "5+", "(3, 5]", "[3 ~ 5)" or "3-5" stands for, if anything."""
        text = folded(label).translate(_SIGNS).removesuffix(UNLISTED)
        if is_number(text):
            return cls(float(text), float(text))
        parts = next((match.groupdict() for form in _FORMS if (match := form.fullmatch(text))), None)
        if parts is None:
            return None
        low, high = float(parts.get("low", "-inf")), float(parts.get("high", "inf"))
        return cls.between(low, high, parts.get("above") not in _WITHOUT_LOW, parts.get("below") not in _WITHOUT_HIGH)

    @classmethod
    def between(cls, low: float, high: float, has_low: bool, has_high: bool) -> "Span | None":
        """None if it holds no number. The bracket at an infinite end means nothing, so "[-inf, 3)" equals "<3"."""
        if low >= high:
            return cls(low, high) if low == high and has_low and has_high else None
        if math.isinf(high):
            has_low, has_high = has_low or math.isinf(low), not has_low and math.isfinite(low)
        elif math.isinf(low):
            has_low = not has_high
        if has_low:
            return cls(low, high, "both" if has_high else "left")
        return cls(low, high, "right" if has_high else "neither")

    @property
    def is_range(self) -> bool:
        return self.low < self.high

    @property
    def typical_value(self) -> float:
        """The middle of its edges, as for any bin without rows."""
        edges = [end for end in (self.low, self.high) if math.isfinite(end)]
        return sum(edges) / len(edges) if edges else 0.0

    def holds(self, number: float) -> bool:
        if number == self.low:
            return self.closed in ("left", "both") or math.isinf(number)
        if number == self.high:
            return self.closed in ("right", "both") or math.isinf(number)
        return self.low < number < self.high


def undressed(label: str, column: str, mark: Mark | None) -> str:
    """A label in the form that `Span.of` reads, if it has one.

    It loses its numbering, its column's name, and signs for currency and percent. Given the decimal `mark`, the other
    mark stands for thousands.
    """
    text = re.sub(rf"(?<!\w){re.escape(folded(column))}(?= ?[<>≤≥]|$)", "x", folded(label))
    text = re.sub("[$€£¥%]", "", text).strip()
    thousands = {None: "[ '’]", ".": "[ '’,]", ",": "[ '’.]"}[mark]
    text = re.sub(_WITH_THOUSANDS.format(mark=thousands), lambda number: re.sub(r"\D", "", number[0]), text)
    if mark == ",":
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return text if Span.of(text) else _NUMBERING.sub("", text)


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, text))


def looks_like_range(label: str) -> bool:
    """Whether a label that is not one number has digits and signs, and no words but those of ranges."""
    text = folded(label).translate(_SIGNS)
    has_words = any(not _RANGE_WORDS.fullmatch(word) for word in re.findall(r"[^\W\d_]+", text))
    has_signs = re.search(r"[-<>~+,;:\[\]() ]|\.\.", text)
    return bool(re.search(r"\d|inf", text) and has_signs and not has_words and not is_number(text))


def has_range_in_words(label: str) -> bool:
    """Whether a label speaks of a range, as "<400 EUR" and "25 years or more" do."""
    before = r"(?:[<>]=?|\b(?:under|over|below|above|than|least|most|from|up to))\s*\W?\d"
    after = r"\d\s*(?:\+|[-~]\W?\s*\d|to\s)|\d.*\b(?:or|and) (?:more|less|fewer|over|under|above|below|up|older)"
    return bool(re.search(f"{before}|{after}", folded(label).translate(_SIGNS)))


def listed(names: Iterable[object]) -> str:
    """The first few of these, for an error message."""
    texts = [repr(name) for name in names]
    if len(texts) > _MOST_LISTED:
        texts[_MOST_LISTED:] = ["..."]
    return ", ".join(texts)


class Tiling(NamedTuple):
    """Bins that hold every number once, and the label that gives each its points. None is for unlisted numbers.

    The `exceptions` are numbers that belong to another label than their bin: special codes, and an edge that
    is closed on the other side than the rest.
    """

    edges: list[float]
    closed: Closed
    owners: list[str | None]
    exceptions: dict[float, str | None]


def tiling(name: str, spans: Mapping[str, Span]) -> Tiling:
    """The bins that these labels make, of which at least one is a range."""
    chain = _chain(spans)
    ordered = [spans[label] for label in chain]
    numbers = {span.low for span in spans.values() if not span.is_range}
    for (first, lower), (second, upper) in pairwise(zip(chain, ordered, strict=True)):
        is_held = lower.holds(lower.high) or upper.holds(lower.high) or lower.high in numbers
        is_shared = lower.holds(lower.high) and upper.holds(lower.high)
        if not (_is_whole_step(lower, upper) or (lower.high == upper.low and is_held and not is_shared)):
            fault = "overlap" if is_shared or lower.high > upper.low else "leave a gap"
            raise LpgameError(
                f"The card lacks the edges of {name!r}: its levels {first!r} and {second!r} {fault}, so they do not "
                "hold every number once. Label them as in '<660', '660 to <700' and '700+'."
            )

    steps = [_is_whole_step(lower, upper) for lower, upper in pairwise(ordered)]
    closed = _closed_side(ordered, steps)
    edges = [upper.low if closed == "left" else lower.high for lower, upper in pairwise(ordered)]
    owners: list[str | None] = list(chain)
    low, high = ordered[0].low, ordered[-1].high
    if math.isfinite(low):
        takes_step = any(steps) or not ordered[0].is_range
        edges.insert(0, low - (closed == "right" and takes_step and ordered[0].holds(low)))
        owners.insert(0, None)
    if math.isfinite(high):
        takes_step = any(steps) or not ordered[-1].is_range
        edges.append(high + (closed == "left" and takes_step and ordered[-1].holds(high)))
        owners.append(None)

    exceptions: dict[float, str | None] = {span.low: label for label, span in spans.items() if label not in chain}
    for at, edge in enumerate(edges):
        owner = next((label for label in chain if spans[label].holds(edge)), None)
        if owner != owners[at + (closed == "left")]:
            exceptions.setdefault(edge, owner)
    return Tiling(edges, closed, owners, exceptions)


def _chain(spans: Mapping[str, Span]) -> list[str]:
    """The ranges in order, with the counts that continue them, as 0, 1 and 2 do "3+". Other numbers are codes."""
    chain = [label for label, span in spans.items() if span.is_range]
    counts = {span.low: label for label, span in spans.items() if not span.is_range and span.low.is_integer()}
    for label in chain:  # it grows, so each count brings its neighbours
        span = spans[label]
        for number in (span.low - span.holds(span.low), span.high + span.holds(span.high)):
            others = [spans[each] for each in chain]
            is_hemmed_in = any(each.low == number for each in others) and any(each.high == number for each in others)
            # Below the ranges, a negative number is a code by custom, and as such it stands for itself alone.
            is_code = number < 0 and all(number < each.high for each in others)
            if number in counts and not (is_hemmed_in or is_code or any(each.holds(number) for each in others)):
                chain.append(counts[number])
    return sorted(chain, key=spans.__getitem__)


def _is_whole_step(lower: Span, upper: Span) -> bool:
    """Whether one ends with a whole number and the other starts with the next, as "18-25" and "26-35" do."""
    is_next = lower.high.is_integer() and upper.low == lower.high + 1
    return is_next and lower.holds(lower.high) and upper.holds(upper.low)


def _closed_side(ordered: list[Span], steps: list[bool]) -> Closed:
    """The side that most edges ask for. A single number must get its way, or its bin would have no width."""
    votes = []
    for (lower, upper), is_step in zip(pairwise(ordered), steps, strict=True):
        if not is_step:
            weight = 1 if lower.is_range and upper.is_range else len(ordered)
            votes.append(weight if lower.holds(lower.high) else -weight)
    return "right" if sum(votes) > 0 else "left"
