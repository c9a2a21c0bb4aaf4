"""What the label of a level says about the values in it: the one grammar of all points tables."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.groups import categories_in, is_printed_array
from lpgame.scorecards.cards.peers.attribute import PeerAttribute
from lpgame.scorecards.cards.spans import UNLISTED, Span, has_range_in_words, listed, looks_like_range, tiling
from lpgame.tables.binning import SPECIAL_PREFIX, range_labels
from lpgame.tables.bins import EMPTY_KEY, Bins
from lpgame.tables.columns.cells import EMPTY_LABEL, key, number_text
from lpgame.tables.columns.dates import date_text

__all__ = ["Span", "listed"]  # passed on from spans.py

Entries: TypeAlias = Sequence[tuple[Any, float]]  # each a label or a list of categories, with its points

MISSING_WORDS = ("missing", "(missing)", "missing value", "missing values", "nan", "null", "na", "n/a", "<na>")
_WHOLE_LINE = "any"  # the label of the one bin that no edges make
_JOINER = "%,%"  # between the parts of one level, as scorecardpy and R write them


@dataclass(frozen=True)
class Dialect:
    """What the tool that wrote a table means by labels that could be read in two ways.

    `separator` matches what parts a group. The `missing` words stand for empty cells among categories, and the
    `rest` words for all values that are not listed. A tool that `is_peer` writes infinite ends for its own bins of
    numbers, so other labels may be the data's own texts, such as "<0" beside "no account".
    """

    separator: str | None = "[,;|]"
    missing: tuple[str, ...] = MISSING_WORDS
    rest: tuple[str, ...] = ("(other)", "else")
    is_peer: bool = False


PLAIN = Dialect()


def label_of(level: Any) -> str:
    """The label of a level as a user wrote it. All ways to write the empty level become one."""
    if pd.isna(level) or key(level) in (EMPTY_KEY, EMPTY_LABEL):
        return EMPTY_LABEL
    return str(level)


def bins_of_labels(name: str, labels: Sequence[str]) -> Bins:
    """The bins that the labels prove."""
    # Points that all differ show up a value that is listed twice.
    return proved_bins(name, {label: float(at) for at, label in enumerate(labels)})[0]


def proved_bins(name: str, points: Mapping[str, float]) -> tuple[Bins, list[float]]:
    """The bins that the labels of these points prove, and the points of each level."""
    bins, amounts = attribute_of(name, list(points.items()), replace(PLAIN, rest=())).bins_and_points()
    if bins.is_numeric:
        bins = replace(bins, values=np.array([span.typical_value for span in spans_of_bins(bins).values()]))
    return bins, amounts


def attribute_of(name: str, entries: Entries, dialect: Dialect, unseen_points: float | None = None) -> PeerAttribute:
    """Read one attribute's rows of a points table. `unseen_points` is the tool's rule, where no row gives one."""
    groups = [(member, points) for group, points in entries if not isinstance(group, str) for member in group]
    texts = [(part, points) for text, points in entries if isinstance(text, str) for part in text.split(_JOINER)]
    rest = [points for text, points in texts if key(text) in dialect.rest]
    if len(rest) > 1:
        raise _listed_twice(name, next(text for text, _ in texts if key(text) in dialect.rest))
    texts = [(text, points) for text, points in texts if key(text) not in dialect.rest]
    if rest:
        unseen_points = rest[0]

    ranges = [text for text, _ in texts if (span := Span.of(text)) and span.is_range]
    ordinary = [text for text, _ in texts if not _is_missing(text) and not text.startswith(SPECIAL_PREFIX)]
    if not groups and (ranges or ordinary == [_WHOLE_LINE]):
        try:
            return _of_numbers(name, texts, dialect, unseen_points)
        except LpgameError:
            # Texts such as "12-345" may well be categories, and so may any that a peer would not write as a bin.
            if rest or any(re.search("(?i)inf" if dialect.is_peer else r"[<>≤≥\[(+~]|to", text) for text in ranges):
                raise
    doubtful = _doubtful(entries, ordinary, dialect, has_rest=bool(rest))
    if doubtful and rest:
        raise _not_understood(name, doubtful)
    attribute = _of_categories(name, texts, dialect, has_rest=unseen_points is not None)
    attribute.value_points += groups
    if not doubtful:
        attribute.unseen_points = unseen_points
    elif unseen_points is not None and all(value != EMPTY_KEY for value, _ in attribute.value_points):
        # Without points for new values, a column of numbers is refused when it meets these categories.
        attribute.value_points.append((EMPTY_KEY, unseen_points))
    return attribute


def _doubtful(entries: Entries, ordinary: list[str], dialect: Dialect, has_rest: bool) -> list[str]:
    """The categories that may be bins. With points for new values, such a mistake would go unnoticed."""
    doubtful = list(filter(looks_like_range, ordinary))
    if dialect.is_peer and dialect.separator:  # toad's "1,2" is a group
        doubtful = [text for text in doubtful if not re.fullmatch(r"\d+(,\d+)+", text)]
    worded = list(filter(has_range_in_words, ordinary))
    joined = [text.split(_JOINER) for text, _ in entries if isinstance(text, str)]
    has_groups = any(sum(part in ordinary for part in parts) > 1 for parts in joined)  # only categories are joined
    if (has_rest and not dialect.is_peer) or (len(worded) > 1 and not has_groups):
        doubtful += worded
    return doubtful


def _of_numbers(name: str, texts: Entries, dialect: Dialect, unseen_points: float | None) -> PeerAttribute:
    attribute = PeerAttribute(name, unseen_points=unseen_points)
    has_open_ends = any("inf" in text.lower() for text, _ in texts if Span.of(text))
    spans: dict[str, Span] = {}
    for text, points in texts:
        if span := Span(-math.inf, math.inf) if text == _WHOLE_LINE else Span.of(text):
            if span in spans.values():
                raise _listed_twice(name, text)
            spans[text] = span
        elif _is_missing(text):
            attribute.value_points.append((EMPTY_KEY, points))
        elif text.startswith(SPECIAL_PREFIX) or (dialect.is_peer and has_open_ends and not re.search(r"\d", text)):
            attribute.value_points.append((text.removeprefix(SPECIAL_PREFIX), points))
        else:
            raise _not_understood(name, [text])

    tiles = tiling(name, spans)
    fewest = min(points for _, points in texts)
    points_of: dict[str | None, float] = {None: fewest if unseen_points is None else unseen_points, **dict(texts)}
    attribute.edges, attribute.closed = tiles.edges, tiles.closed
    attribute.bin_points = [points_of[owner] for owner in tiles.owners]
    attribute.value_points += [(number, points_of[owner]) for number, owner in tiles.exceptions.items()]
    attribute.unlisted_bins = [at for at, owner in enumerate(tiles.owners) if not owner or owner.endswith(UNLISTED)]
    # A column may hold the bands themselves, as texts such as "18-25".
    bands = {owner: at for at, owner in enumerate(tiles.owners) if owner and spans[owner].is_range}
    if not has_open_ends and bands.keys() - set(range_labels(list(map(number_text, tiles.edges)), tiles.closed)):
        attribute.spellings = bands
    return attribute


def _of_categories(name: str, texts: Entries, dialect: Dialect, has_rest: bool) -> PeerAttribute:
    attribute = PeerAttribute(name)
    keys = [key(text) for text, _ in texts]
    if not dialect.is_peer and len(set(keys)) < len(keys):
        raise _listed_twice(name, next(text for text, _ in texts if keys.count(key(text)) > 1))
    members = [_members(name, text, dialect) for text, _ in texts]
    # A part that two labels share, as in "Paris, TX" and "Austin, TX", suggests that the commas make no groups.
    counts = Counter(its_key for own in members for its_key in set(map(key, own)))
    shared = [part for own in members if len(own) > 1 for part in own if counts[key(part)] > 1]
    if shared and has_rest:
        raise LpgameError(
            f"The labels of {name!r} do not prove its levels: {shared[0]!r} is in two of them. List it once, or "
            "write each level as a list, as in ['Paris, TX']."
        )
    entries: list[tuple[object, float]] = []
    for (text, points), own in zip(texts, members, strict=True):
        is_array = _is_array(text, dialect)
        values = [text] if shared and not is_array else own
        entries += [(EMPTY_KEY if value == EMPTY_LABEL else value, points) for value in values]
        if values != [text] and not is_array:  # the label may also be one category that has a comma
            attribute.aliases[text] = entries[-1][0]

    words = [(value, points) for value, points in entries if key(value) in dialect.missing]
    if len({points for _, points in words}) == 1 and all(value != EMPTY_KEY for value, _ in entries):
        # "NA" stays a category of its own too, for it may be a region.
        empty = {str(value): EMPTY_KEY for value, _ in words if key(value) != "na"}
        entries = [entry for entry in entries if entry[0] not in empty] + [(EMPTY_KEY, words[0][1])]
        attribute.aliases = {**empty, **attribute.aliases}
    attribute.value_points = entries
    return attribute


def _is_array(text: str, dialect: Dialect) -> bool:
    """A lone word in brackets, such as "[none]", is a category."""
    return not dialect.is_peer and is_printed_array(text) and bool(re.search(r"""['",\d]""", text))


def _members(name: str, text: str, dialect: Dialect) -> list[object]:
    if _is_array(text, dialect):
        return categories_in(name, text)
    if dialect.separator is None or (looks_like_range(text) and not dialect.is_peer):
        return [text]
    is_set = not dialect.is_peer and text.startswith("{") and text.endswith("}")
    parts = re.split(dialect.separator, text[1:-1] if is_set else text)
    members = [member for part in parts if (member := part.strip(" '\"" if is_set else " "))]
    if "..." in members[1:-1]:
        raise LpgameError(f"The labels of {name!r} do not prove its levels: {text!r} is cut short. List all of them.")
    return list(members) if len(members) > 1 or (members and is_set) else [text]


def _is_missing(text: str) -> bool:
    return text == EMPTY_LABEL or key(text) in MISSING_WORDS


def _listed_twice(name: str, label: str) -> LpgameError:
    return LpgameError(f"The points table lists level {label!r} of {name!r} twice, spelling aside. List it once.")


def _not_understood(name: str, labels: list[str]) -> LpgameError:
    return LpgameError(
        f"The card lacks the edges of {name!r}: {listed(dict.fromkeys(labels))} cannot be read as a range that holds "
        "a number. Write ranges as in '<660' or '[660, 700)', and special codes as in 'code -9'. If the edges were "
        "rounded in print, give more digits."
    )


def spans_of_bins(bins: Bins) -> dict[int, Span]:
    """The numbers that each ordinary level holds. Dates and categories have none."""
    if bins.reading.kind != "numbers":
        return {}
    ends = pairwise([-math.inf, *bins.edges.tolist(), math.inf])
    closed = bins.closed if len(bins.edges) else "left"
    return {level: Span(low, high, closed) for level, (low, high) in enumerate(ends, start=bins.first_bin)}


def unlisted_levels(bins: Bins) -> list[int]:
    """The levels of the numbers beyond a table's ranges. A value there is unknown to the card, though it has points."""
    return [level for level in spans_of_bins(bins) if bins.labels[level].endswith(UNLISTED)]


@lru_cache(maxsize=1024)  # cards that get the very same bins share the levels and prices that are worked out for them
def with_range_labels(bins: Bins) -> Bins:
    """The bins with labels that say all they hold. A table's level may be labelled by the one value its rows have."""
    if not bins.is_numeric:
        return bins
    as_text = date_text if bins.reading.kind == "dates" else number_text
    ranges = range_labels([as_text(edge) for edge in bins.edges], bins.closed)
    labels = (*bins.labels[: bins.first_bin], *ranges, *bins.labels[bins.first_bin + len(ranges) :])
    return bins if labels == bins.labels else replace(bins, labels=labels)


def check_labels(bins: Bins) -> None:
    """Refuse saved bins in which a label was edited, so that it no longer says what its level holds."""
    ranges, spans = with_range_labels(bins).labels, spans_of_bins(bins)
    keys: dict[int, list[str]] = {}
    for its_key, level in bins.by_key.items():
        keys.setdefault(level, []).append(its_key)
    for level, written in enumerate(bins.labels):
        label = re.sub(r" \(\d+\)$", "", written)  # the number that tells two equal labels apart
        if bins.is_numeric and level not in bins.asides:
            held = ranges[level]
            is_true = label == held or _is_within(label, spans.get(level), held)
        else:
            own = keys.get(level, [])
            held = ", ".join(own)
            value = label.removeprefix(SPECIAL_PREFIX) if bins.is_numeric else label
            is_true = not own or EMPTY_KEY in own or _names_keys(written, own) or _names_keys(value, own)
        if not is_true:
            raise LpgameError(
                f"The level {written!r} of {bins.name!r} was edited: by the card's bins it holds {held!r}. Undo that, "
                "or save the card as CSV and delete the column bins, so that the labels decide."
            )


def _is_within(label: str, span: Span | None, held: str) -> bool:
    """Whether the label is the level's range, or one value in it. Without a `span`, the level holds dates."""
    if span is not None:
        said = Span.of(label)
        return said is not None and (said == span or (not said.is_range and span.holds(said.low)))
    days = re.findall(r"\d{4}-\d\d-\d\d", held)  # in this form, dates sort as their texts do
    is_late_enough = not days or held.startswith("<") or label >= days[0]
    is_early_enough = not days or not (held.startswith("<") or " to " in held) or label <= days[-1]
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", label)) and is_late_enough and is_early_enough


def _names_keys(label: str, keys: list[str]) -> bool:
    """Whether the label names these keys. A scenario's 7 may stand for the table's 007."""
    if len(keys) > 1 and any(re.search("[,;|{]", each) for each in keys):
        return True  # the label does not show where such members end
    members = [label] if len(keys) == 1 else [each for each in label.split(", ") if each != "..."]
    known = {*keys, *(span for each in keys if (span := Span.of(each)))}
    named = all(key(each.removesuffix(" 00:00:00")) in known or Span.of(each) in known for each in members)
    return named and (len(members) == len(keys) or ", ..., " in label)
