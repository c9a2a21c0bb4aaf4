"""What the label of a level says about the values in it."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.tables.binning import SPECIAL_PREFIX
from lpgame.tables.bins import EMPTY_KEY, Bins, Closed
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.columns.reading import Reading

_MOST_LISTED = 5  # enough names to show what is wrong


@dataclass(frozen=True, order=True)
class Span:
    """The numbers from `low` to `high` with the `closed` end, or the one number that both are."""

    low: float
    high: float
    closed: Closed = "left"

    @classmethod
    def of(cls, label: str) -> "Span | None":
        """What a label such as "3", "<3", "3 to <5", "5+", "<=3", ">3 to 5" or ">5" stands for, if anything."""
        label = label.strip()
        closed: Closed = "right" if label.startswith(("<=", ">")) else "left"
        if label.startswith("<="):
            ends = ["-inf", label[2:]]
        elif label.startswith(">"):
            ends = label[1:].split("to", maxsplit=1) if "to" in label else [label[1:], "inf"]
        elif label.startswith("<"):
            ends = ["-inf", label[1:]]
        elif label.endswith("+"):
            ends = [label[:-1], "inf"]
        else:
            ends = re.split(r"\s*to\s*<", label, maxsplit=1)
        try:
            low, high = float(ends[0]), float(ends[-1])
        except ValueError:
            return None
        return cls(low, high, closed) if low <= high else None

    @property
    def typical_value(self) -> float:
        """The middle of its edges, as for any bin without rows."""
        edges = [end for end in (self.low, self.high) if math.isfinite(end)]
        return sum(edges) / len(edges) if edges else self.low


def listed(names: Iterable[object]) -> str:
    """The first few of these, for an error message."""
    texts = [repr(name) for name in names]
    if len(texts) > _MOST_LISTED:
        texts[_MOST_LISTED:] = ["..."]
    return ", ".join(texts)


def label_of(level: Any) -> str:
    """The label of a level as a user wrote it. All ways to write the empty level become one."""
    if pd.isna(level) or key(level) in (EMPTY_KEY, EMPTY_LABEL):
        return EMPTY_LABEL
    return str(level)


def bins_of_labels(name: str, labels: Sequence[str]) -> Bins:
    """The bins that the labels prove: ranges that hold every number once, or else one category each."""
    ordinary = [label for label in labels if label != EMPTY_LABEL]
    spans = {label: span for label in ordinary if (span := Span.of(label))}
    has_ranges = any(span.low < span.high for span in spans.values())
    empty = {EMPTY_KEY: EMPTY_LABEL} if EMPTY_LABEL in labels else {}
    if has_ranges:
        return _bins_of_ranges(name, spans, [label for label in ordinary if label not in spans], empty)

    by_key = {key(label): level for level, label in enumerate(ordinary)}
    if len(by_key) < len(ordinary):
        raise LpgameError(f"The points table lists a level of {name!r} twice, letter case aside. List it once.")
    return Bins(
        name=name,
        labels=(*ordinary, *empty.values()),
        reading=Reading("categories"),
        is_ordered=False,
        edges=np.empty(0),
        first_bin=0,
        by_key=by_key | dict.fromkeys(empty, len(ordinary)),
        values=None,
        asides={len(ordinary): None} if empty else {},
    )


def _bins_of_ranges(name: str, spans: dict[str, Span], others: list[str], empty: dict[str, str]) -> Bins:
    """The bins of numbers. The `others` must be special codes, and `empty` has the empty level by its key, if any."""
    labels = sorted(spans, key=spans.__getitem__)
    ranges = [spans[label] for label in labels]
    is_unbounded = ranges[0].low == -math.inf and ranges[-1].high == math.inf
    is_seamless = all(earlier.low < earlier.high == later.low for earlier, later in pairwise(ranges))
    is_seamless &= len({span.closed for span in ranges}) == 1
    if not (is_unbounded and is_seamless and all(label.startswith(SPECIAL_PREFIX) for label in others)):
        raise LpgameError(
            f"The card lacks the edges of {name!r}: its levels {listed([*labels, *others])} do not hold every "
            "number once. Label them as in '<660', '660 to <700' and '700+', and special codes as in 'code -9'."
        )
    special = {key(label.removeprefix(SPECIAL_PREFIX)): label for label in others}
    set_aside = special | empty
    by_key = {its_key: level for level, its_key in enumerate(set_aside, start=len(labels))}
    return Bins(
        name=name,
        labels=(*labels, *set_aside.values()),
        reading=Reading("numbers", special=tuple(special)),
        is_ordered=True,
        edges=np.array([span.low for span in ranges[1:]]),
        first_bin=0,
        by_key=by_key,
        values=np.array([span.typical_value for span in ranges]),
        asides=dict.fromkeys(by_key.values()),
        closed=ranges[0].closed,
    )
