"""A points table as a user gives it: checked, and matched to the levels of some bins."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from lpgame.model.errors import LpgameError, check_number
from lpgame.model.read_only import ReadOnlyDict
from lpgame.scorecards.cards.labels import MISSING_WORDS, Span, label_of, listed, proved_bins, with_range_labels
from lpgame.tables.bins import EMPTY_KEY, Bins
from lpgame.tables.columns.cells import key
from lpgame.tables.files.header import position_of

PointsTable: TypeAlias = pd.DataFrame | Mapping[str, Mapping[Any, float] | Sequence[float]]
Points: TypeAlias = Mapping[str, float] | tuple[float, ...]  # of one attribute: by label, or in the levels' order

TABLE_COLUMNS = ("attribute", "level", "points")
ANY_POINTS = "[-inf, inf]"


def checked_points(table: PointsTable) -> Mapping[str, Points]:
    """A read-only copy of each attribute's points."""
    if isinstance(table, pd.DataFrame):
        return _from_frame(table)
    if not isinstance(table, Mapping):
        raise LpgameError(f"The points are a {type(table).__name__}. Give a DataFrame, or a mapping by attribute.")
    checked: dict[str, Points] = {}
    for name, given in table.items():
        if isinstance(given, Mapping):
            checked[name] = _by_label(name, given.items())
        elif isinstance(given, Iterable):
            checked[name] = tuple(check_number(f"An entry in the points of {name!r}", x, ANY_POINTS) for x in given)
        else:
            raise LpgameError(f"The points of {name!r} are {given!r}. Give points for each of its levels.")
    return ReadOnlyDict(checked)


def matched_points(bins: Bins, given: Points) -> dict[str, float]:
    """The points by label: first of each level of the bins, and then of any other levels that are given."""
    name, labels = bins.name, bins.labels
    if isinstance(given, Mapping):
        points = _respelled(bins, given)
    elif len(given) > len(labels):
        raise LpgameError(
            f"{name!r} has {len(given)} points for these {len(labels)} levels: {listed(labels)}. "
            "If no row has some of the levels, give the points by label."
        )
    else:
        points = dict(zip(labels, given, strict=False))

    if lacking := [label for label in labels if label not in points]:
        others = [label for label in points if label not in labels]
        instead = f", but has some for {listed(others)}" if others else ""
        raise LpgameError(
            f"Attribute {name!r} has no points for {listed(lacking)}{instead}. Give points for each of its levels."
        )
    return {label: points[label] for label in labels} | points


def _from_frame(frame: pd.DataFrame) -> Mapping[str, Points]:
    columns = [frame.iloc[:, position_of(name, list(frame.columns))] for name in TABLE_COLUMNS]
    entries: dict[str, list[tuple[object, object]]] = {}
    for name, level, points in zip(*columns, strict=True):
        entries.setdefault(str(name).strip(), []).append((level, points))
    return ReadOnlyDict({name: _by_label(name, own) for name, own in entries.items()})


def _by_label(name: str, entries: Iterable[tuple[object, object]]) -> Mapping[str, float]:
    points: dict[str, float] = {}
    for level, amount in entries:
        label = label_of(level)
        if label in points:
            raise _listed_twice(name, label)
        points[label] = check_number(f"The points of {name!r} at {label!r}", amount, ANY_POINTS)
    return ReadOnlyDict(points)


def _respelled(bins: Bins, given: Mapping[str, float]) -> dict[str, float]:
    """The same points, with each label spelt as the bins spell it."""
    if tuple(given) == bins.labels:
        return dict(given)
    with contextlib.suppress(LpgameError):  # labels that prove no bins may still name the levels of these
        proved, amounts = proved_bins(bins.name, given)
        if proved.labels == bins.labels and proved.by_key.items() >= bins.by_key.items():
            return dict(zip(bins.labels, amounts, strict=True))
    # A level whose rows all have one value is labelled by it, and also answers to its range.
    ranges = zip(with_range_labels(bins).labels, bins.labels, strict=True)
    spellings = {_identity(bins, its_range): label for its_range, label in ranges}
    if EMPTY_KEY in bins.by_key and (empty := bins.labels[bins.by_key[EMPTY_KEY]]) not in given:
        spellings |= dict.fromkeys(MISSING_WORDS, empty)
    spellings |= {_identity(bins, label): label for label in bins.labels}
    points: dict[str, float] = {}
    for written, amount in given.items():
        label = spellings.setdefault(_identity(bins, written), written)
        if label in points:
            raise _listed_twice(bins.name, label)
        points[label] = amount
    return points


def _identity(bins: Bins, label: str) -> Span | str:
    """Equal for two ways to write one level, such as "Rent" and "RENT", or "1.5" and "1.50" among numbers."""
    text = key(label)
    if bins.is_numeric:
        return Span.of(text) or text
    return text


def _listed_twice(name: str, label: str) -> LpgameError:
    return LpgameError(f"The points table lists level {label!r} of {name!r} twice. List it once.")
