"""What the label of a level says about the values in it: the one grammar of all points tables."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.groups import categories_in, is_printed_array
from lpgame.scorecards.cards.peers.attribute import PeerAttribute
from lpgame.scorecards.cards.spans import (
    UNLISTED,
    Span,
    has_range_in_words,
    is_number,
    listed,
    looks_like_range,
    tiling,
    undressed,
)
from lpgame.tables.binning import SPECIAL_PREFIX, range_labels
from lpgame.tables.bins import EMPTY_KEY, Bins
from lpgame.tables.columns.cells import EMPTY_LABEL, NO_VALUE, key, number_text
from lpgame.tables.columns.dates import date_text
from lpgame.tables.columns.numerals import Mark

__all__ = ["Span", "listed"]  # passed on from spans.py

Entries: TypeAlias = Sequence[tuple[Any, float]]  # each a label or a list of categories, with its points

MISSING_WORDS: tuple[str, ...] = (
    "missing",
    "(missing)",
    "<missing>",
    "_missing_",
    "missing value",
    "missing values",
    "(blank)",
)
MISSING_WORDS += ("nan", "null", "(null)", "na", "n/a", "#n/a", "<na>")
REST_WORDS = ("(other)", "else")  # for all values that are not listed
JOINER = "%,%"  # between the parts of one level, as scorecardpy and R write them

_WHOLE_LINE = "any"  # the label of the one bin that no edges make
_SEPARATORS = ",;|"
# Between ranges, codes and words that share their points. It is never inside brackets or inside a number.
_BESIDE = re.compile(r"(?i)(?:[;|]|(?<!\d),|,(?!\d)| or | [+/&] )(?![^\[\]()]*[\])])")


@dataclass(frozen=True)
class Dialect:
    """What is known of a table beyond one attribute's labels. It settles what they alone leave in doubt.

    A table that `has_joiner` shows how it writes groups, so a comma is part of a category. A tool that `is_peer`
    writes infinite ends for its own bins of numbers, so other labels may be the data's own texts, such as "<0" beside
    "no account". Of several words for empty cells, its `missing_word` counts.
    """

    has_joiner: bool = False
    is_peer: bool = False
    missing_word: str | None = None
    rest: tuple[str, ...] = REST_WORDS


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
    bins, amounts = attribute_of(name, list(points.items()), Dialect(rest=())).bins_and_points()
    if bins.is_numeric:
        bins = replace(bins, values=np.array([span.typical_value for span in spans_of_bins(bins).values()]))
    return bins, amounts


def saved_bins(name: str, points: Mapping[str, float]) -> tuple[Bins, list[float]]:
    """As `proved_bins`, for a card that was saved without bins. Its writer may have taken any labels for categories.

    Only ranges in lpgame's own form, such as "<3", never were.
    """
    try:
        return proved_bins(name, points)
    except LpgameError:
        if any(Span.of(label) and re.search(r"^[<>]|\+$|to *<", label) for label in points):
            raise
    texts = [(part, each) for label, each in points.items() for part in dict.fromkeys(label.split(JOINER))]
    with suppress(LpgameError):
        attribute, _ = _of_categories(name, texts, PLAIN, has_rest=False)
        attribute.aliases |= _joined_labels(points)
        return attribute.bins_and_points()
    return PeerAttribute(
        name, value_points=[(EMPTY_KEY if label == EMPTY_LABEL else label, each) for label, each in points.items()]
    ).bins_and_points()


def check_readable(name: str, points: Mapping[str, float]) -> None:
    """Refuse labels that prove no bins, unless they may be a scenario's, which calls some bins by their one value."""
    spans = [Span.of(label) for label in points if not _is_missing(label) and not label.startswith(SPECIAL_PREFIX)]
    if not all(spans) or all(span.is_range for span in spans if span):
        bins_of_labels(name, list(points))


def attribute_of(name: str, entries: Entries, dialect: Dialect, unseen_points: float | None = None) -> PeerAttribute:
    """Read one attribute's rows of a points table. `unseen_points` is the tool's rule, where no row gives one."""
    groups = [(member, points) for group, points in entries if not isinstance(group, str) for member in group]
    labels = [(text, points) for text, points in entries if isinstance(text, str)]
    texts = [(part, points) for text, points in labels for part in text.split(JOINER)]
    rest = [points for text, points in texts if key(text) in dialect.rest]
    if len(rest) > 1:
        raise _listed_twice(name, next(text for text, _ in texts if key(text) in dialect.rest))
    texts = [(text, points) for text, points in texts if key(text) not in dialect.rest]
    if rest:
        unseen_points = rest[0]

    attribute = None if groups else _if_numbers(name, texts, dialect, unseen_points, has_rest=bool(rest))
    if attribute is None:
        attribute, has_shared_parts = _of_categories(name, texts, dialect, has_rest=bool(rest))
        attribute.value_points += groups
        if not dialect.has_joiner:
            attribute.aliases |= _joined_labels(text for text, _ in labels)
        doubtful = _doubtful(labels, attribute, dialect, has_rest=bool(rest))
        if doubtful and rest:
            raise _not_understood(name, doubtful)
        if not doubtful and not has_shared_parts:
            attribute.unseen_points = unseen_points
        elif unseen_points is not None and all(value != EMPTY_KEY for value, _ in attribute.value_points):
            # Without points for new values, a column that the labels were misread for is refused.
            attribute.value_points.append((EMPTY_KEY, unseen_points))
    if not attribute.bin_points and any(value == EMPTY_KEY for value, _ in attribute.value_points):
        attribute.aliases["NA"] = EMPTY_KEY  # as R writes an empty cell. A level of that name comes first
    return attribute


def _if_numbers(
    name: str, texts: Entries, dialect: Dialect, unseen_points: float | None, has_rest: bool
) -> PeerAttribute | None:
    """The attribute of numbers that the labels make. None if they are categories.

    Labels that make no bins as they stand are tried with each decimal mark, and just one may fit.
    """
    marks: tuple[Mark | None, ...] = (None, ".", ",")
    ranges = [text for text, _ in texts if any(_has_range(_parts(name, text, mark)) for mark in marks)]
    ordinary = [text for text, _ in texts if not _is_missing(text) and not text.startswith(SPECIAL_PREFIX)]
    if not ranges and ordinary != [_WHOLE_LINE]:
        return None
    fitting, errors = {}, []
    for mark in marks:
        try:
            fitting[mark] = _of_numbers(name, texts, dialect, unseen_points, mark)
        except LpgameError as error:
            errors.append(error)
    if any(re.search(r"[$£][\d,]+,\d{3}(?!\d)", text) for text in ranges):  # as in a table of rows
        fitting.pop(",", None)
    if None in fitting or len(fitting) == 1:
        return next(iter(fitting.values()))
    # Texts such as "12-345" may well be categories, and so may any that a peer would not write as a bin.
    sure_sign = "(?i)inf" if dialect.is_peer else r"[<>≤≥\[(+~]|to"
    if not has_rest and not any(re.search(sure_sign, text) for text in ranges):
        return None
    if fitting:
        raise LpgameError(
            f"The card lacks the edges of {name!r}: {listed(ranges)} cannot be read, as their marks may stand for "
            "thousands or for decimals. Write numbers as in 1200 and 1.2."
        )
    raise errors[0]


def _parts(name: str, label: str, mark: Mark | None) -> list[str]:
    """The ranges, the numbers and the words for empty cells that share a label. Any other label is its own one part."""
    if Span.of(label) and mark is None:
        return [label]
    for pieces in ([label], _BESIDE.split(label)):
        parts = [undressed(piece, name, mark) for piece in pieces]
        if all(Span.of(part) or _is_missing(part) for part in parts):
            return parts
    return [label]


def _has_range(parts: list[str]) -> bool:
    return any(span.is_range for span in map(Span.of, parts) if span)


def _doubtful(labels: Entries, attribute: PeerAttribute, dialect: Dialect, has_rest: bool) -> list[str]:
    """The categories that may be bins. With points for new values, such a mistake would go unnoticed."""
    joined = [[part for part in text.split(JOINER) if not _is_missing(part)] for text, _ in labels]
    ordinary = [part for parts in joined for part in parts if not part.startswith(SPECIAL_PREFIX)]
    categories = {value for value, _ in attribute.value_points}
    doubtful = [text for text in ordinary if looks_like_range(text) and (text in categories or bool(Span.of(text)))]
    worded = list(filter(has_range_in_words, ordinary))
    has_groups = any(len(parts) > 1 for parts in joined)  # only categories are joined
    if (has_rest and not dialect.is_peer) or (len(worded) > 1 and not has_groups):
        doubtful += worded
    return doubtful


def _of_numbers(
    name: str, texts: Entries, dialect: Dialect, unseen_points: float | None, mark: Mark | None
) -> PeerAttribute:
    attribute = PeerAttribute(name, unseen_points=unseen_points)
    parts = [(part, text, points) for text, points in texts for part in _parts(name, text, mark)]
    has_peers_ends = dialect.is_peer and any("inf" in part.lower() for part, _, _ in parts if Span.of(part))
    spans: dict[str, Span] = {}
    values: dict[str, object] = {}  # by label
    for part, text, points in parts:
        if span := Span(-math.inf, math.inf) if part == _WHOLE_LINE else Span.of(part):
            if span in spans.values():
                raise _listed_twice(name, text)
            spans[part] = span
            continue
        if _is_missing(part) or part in NO_VALUE:
            values[text] = EMPTY_KEY
        elif part.startswith(SPECIAL_PREFIX) or (has_peers_ends and not re.search(r"\d", part)):
            values[text] = part.removeprefix(SPECIAL_PREFIX)
        else:
            raise _not_understood(name, [text])
        attribute.value_points.append((values[text], points))
    if not any(span.is_range for span in spans.values()):
        raise _not_understood(name, [text for text, _ in texts])

    tiles = tiling(name, spans)
    fewest = min(points for _, points in texts)
    points_of: dict[str | None, float] = {part: points for part, _, points in parts}
    points_of[None] = fewest if unseen_points is None else unseen_points
    attribute.edges, attribute.closed = tiles.edges, tiles.closed
    attribute.bin_points = [points_of[owner] for owner in tiles.owners]
    attribute.value_points += [(number, points_of[owner]) for number, owner in tiles.exceptions.items()]
    attribute.unlisted_bins = [at for at, owner in enumerate(tiles.owners) if not owner or owner.endswith(UNLISTED)]
    # A column may hold the labels themselves, as texts such as "18-25".
    bands = {text: tiles.owners.index(part) for part, text, _ in parts if part in tiles.owners and not is_number(text)}
    if not has_peers_ends and bands.keys() - set(range_labels(list(map(number_text, tiles.edges)), tiles.closed)):
        attribute.spellings = bands
        values |= {text: spans[part].low for part, text, _ in parts if part in spans and part not in tiles.owners}
        attribute.aliases = {text: value for text, value in values.items() if text != EMPTY_LABEL}
    return attribute


def _of_categories(name: str, texts: Entries, dialect: Dialect, has_rest: bool) -> tuple[PeerAttribute, bool]:
    """The attribute, and whether its labels were left whole because they share a part."""
    attribute = PeerAttribute(name)
    keys = [key(text) for text, _ in texts]
    if not dialect.is_peer and len(set(keys)) < len(keys):
        raise _listed_twice(name, next(text for text, _ in texts if keys.count(key(text)) > 1))
    # "1,4" may be one number, unless the table is a peer's or another label shows that bare commas part codes.
    has_bare_commas = dialect.is_peer or any(re.fullmatch(r"\d+,\d\d?(,\d+)+", text) for text, _ in texts)
    members = [[text] if dialect.has_joiner else _members(name, text, has_bare_commas) for text, _ in texts]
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
        values = [text] if shared and not _is_array(text) else own
        entries += [(EMPTY_KEY if value == EMPTY_LABEL else value, points) for value in values]
        if values != [text]:  # the label may also be one category, and so may a part such as "a;b" of "a;b,c"
            pieces = [] if _is_array(text) else [piece for each in _SEPARATORS for piece in text.split(each)]
            unsplit = [piece for piece in pieces if set(piece) & set(_SEPARATORS)]
            attribute.aliases |= dict.fromkeys([text, *unsplit], entries[-1][0])

    words = [(value, points) for value, points in entries if key(value) in MISSING_WORDS]
    words = [entry for entry in words if key(entry[0]) == dialect.missing_word] or words
    if len({points for _, points in words}) == 1 and all(value != EMPTY_KEY for value, _ in entries):
        # "NA" stays a category of its own too, for it may be a region.
        empty = {str(value): EMPTY_KEY for value, _ in words if key(value) != "na"}
        entries = [entry for entry in entries if entry[0] not in empty] + [(EMPTY_KEY, words[0][1])]
        attribute.aliases = {**empty, **attribute.aliases}
    attribute.value_points = entries
    return attribute, bool(shared)


def _joined_labels(labels: Iterable[str]) -> dict[str, object]:
    """Each label that has the joiner, with its first part. Outside a table, the whole may be one category too."""
    return {label: label.split(JOINER)[0] for label in labels if JOINER in label}


def _is_array(text: str) -> bool:
    """A lone word in brackets, such as "[none]", is a category."""
    return is_printed_array(text) and bool(re.search(r"""['",\d]""", text))


def _members(name: str, text: str, has_bare_commas: bool) -> list[object]:
    if _is_array(text):
        return categories_in(name, text)
    is_set = text.startswith("{") and text.endswith("}")
    parts = re.split(f"[{_SEPARATORS}]", text[1:-1] if is_set else text)
    members = [member for part in parts if (member := part.strip().strip(" '\"" if is_set else " "))]
    are_codes = all(map(is_number, members)) and (is_set or has_bare_commas or not re.search(r"\d,\d", text))
    if looks_like_range(text) and not are_codes:
        return [text]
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
    """Whether the label names nothing but these keys, and leaves out no plain one unless it has "..." for it.

    Label and keys are cut at their commas alike, so it does not matter where a member ends, or what a grammar would
    make of it. A key that is not plain may be a second spelling, such as the whole label of a group.
    """
    held = {"...", *(piece for each in keys for piece in _pieces(each))}
    plain = {piece for each in keys if not re.search(r"[,;|{\[]", each) for piece in _pieces(each)}
    named = _pieces(label)
    if not named <= held:
        with suppress(SyntaxError, ValueError, TypeError):  # a fit quotes the members of some groups
            named = _pieces(", ".join(ast.literal_eval(label)))
    return named <= held and (plain <= named or "..." in named)


def _pieces(text: str) -> set[str]:
    """What stands between its commas, whatever the spelling. A scenario's 7 may stand for the table's 007."""
    pieces = (key(re.sub(r"( \(\d+\)| 00:00:00)+$", "", piece.strip())) for piece in key(text).split(","))
    return {number_text(float(piece)) if is_number(piece) else piece for piece in pieces}
