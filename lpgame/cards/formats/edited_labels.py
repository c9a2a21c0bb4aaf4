"""A file has both the labels and the edges of a card's bins. Whoever edits one must not be scored by the other.

Nothing shows which of the two was edited, so a file in which they disagree is refused.
"""

import datetime
import math
import re

import numpy as np

from lpgame.cards.labels import Span
from lpgame.model.errors import LpgameError
from lpgame.tables.binning import SPECIAL_PREFIX, range_labels
from lpgame.tables.bins import Bins
from lpgame.tables.columns.cells import number_text, numbers_among
from lpgame.tables.columns.dates import date_text, day_number

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DIGITS = re.compile(r"\d+(?:\.\d+)?")
_REPEAT = re.compile(r" \(\d+\)$")  # what `Bins` adds to a label that occurs twice


def check_labels(bins: Bins) -> None:
    """Refuse bins of numbers or dates with a label that says something other than what its level holds."""
    if not bins.is_numeric:
        return
    is_dates = bins.reading.kind == "dates"
    edges = (np.trunc(bins.edges) if is_dates else bins.edges).tolist()  # a label shows whole days
    ends = [-math.inf, *edges, math.inf]
    for at, level in enumerate(bins.ordinary_levels):
        label = _REPEAT.sub("", bins.labels[level])
        held = Span(ends[at], ends[at + 1], bins.closed)
        if not _is_true(_DATE.sub(_day_text, label) if is_dates else label, held, is_exact=not is_dates):
            texts = [date_text(edge) if is_dates and math.isfinite(edge) else number_text(edge) for edge in edges]
            raise _disagreement(bins, level, range_labels(texts, bins.closed)[at], '"edges" and "closed"')
    codes = bins.special_numbers
    for level in set(codes.values()):
        held_codes = [number for number in codes if codes[number] == level]
        shown = numbers_among([bins.labels[level].removeprefix(SPECIAL_PREFIX)])
        if not shown.keys() <= set(held_codes):
            raise _disagreement(bins, level, SPECIAL_PREFIX + number_text(held_codes[0]), '"keys" and "special"')


def _is_true(label: str, held: Span, is_exact: bool) -> bool:
    shown = Span.of(label)
    if shown is None:  # a name such as "young" says nothing false, but "under 40" may
        edges = {abs(held.low), abs(held.high)}
        return all(float(digits) in edges for digits in _DIGITS.findall(label))
    if (shown.low, shown.high) == (held.low, held.high):
        return shown.closed == held.closed or shown.low == shown.high or held.low == -held.high == -math.inf
    # A bin in which the training rows had just one value may be labelled by that value.
    open_end = held.high if held.closed == "left" else held.low
    is_left_out = is_exact and shown.low == open_end and math.isfinite(open_end)
    return held.low <= shown.low == shown.high <= held.high and not is_left_out


def _day_text(match: re.Match[str]) -> str:
    try:
        return number_text(day_number(datetime.date.fromisoformat(match[0])))
    except ValueError:
        return match[0]


def _disagreement(bins: Bins, level: int, held: str, keys: str) -> LpgameError:
    return LpgameError(
        f"The level of {bins.name!r} that is labelled {bins.labels[level]!r} holds {held!r}. "
        f"Edit its labels and its {keys} together, so that they agree."
    )
