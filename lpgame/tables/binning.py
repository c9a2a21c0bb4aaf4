"""The levels of one column, and what moving between them costs."""

import contextlib
import datetime
import math
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lpgame.model.attribute import MAX_LEVELS
from lpgame.model.costs import Cost, LadderCost, cost_matrix
from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.quantities import Floats
from lpgame.tables.columns.cells import EMPTY_LABEL, key, number_text, printed
from lpgame.tables.columns.dates import date_text, day_number
from lpgame.tables.columns.reading import Column, Reading
from lpgame.tables.cuts import equal_frequency_edges
from lpgame.tables.scenario import Aside, AttributeSpec, Cell
from lpgame.tables.tally import Tally

Levels = NDArray[np.int16]

UNSEEN = -1  # the level of a value that the fit never met; it is no evidence either way
MAX_CATEGORIES = 200


@dataclass(frozen=True, eq=False)
class Binning:
    """Levels run from those put at the bottom, through the ordinary ones, to the top. The rest come last."""

    name: str
    labels: tuple[str, ...]
    reading: Reading
    is_ordered: bool
    edges: Floats
    first_bin: int
    by_key: Mapping[str, int]  # categories, special codes, and "" for empty cells
    values: Floats | None  # typical values of the levels on the ladder
    asides: Mapping[int, Aside]

    @property
    def is_numeric(self) -> bool:
        return self.reading.kind != "categories"

    def levels(self, column: Column) -> Levels:
        levels: Levels = self._by_code(column)[column.codes]
        if self.is_numeric:
            binned = self.edges.searchsorted(column.numbers, side="right").astype(np.int16) + np.int16(self.first_bin)
            levels = np.where(np.isnan(column.numbers), levels, binned)
            for number, name in _numbers_among(self.by_key).items():
                levels[column.numbers == number] = self.by_key[name]
        return levels

    def totals(self, tally: Tally) -> Floats:
        """The weight on each level."""
        totals = np.bincount(self._by_code(tally.column) + 1, tally.by_code, len(self.labels) + 1)[1:].astype(float)
        if self.is_numeric:
            codes = _numbers_among(self.by_key)
            for number, name in codes.items():
                totals[self.by_key[name]] += tally.count_of(number)
            numbers, below = tally.without(list(codes))
            in_bins = np.diff(below[[0, *numbers.searchsorted(self.edges), len(numbers)]])
            totals[self.first_bin : self.first_bin + len(in_bins)] = in_bins
        return totals

    def _by_code(self, column: Column) -> Levels:
        return np.array([self.by_key.get(key(name), UNSEEN) for name in (*column.categories, "")], dtype=np.int16)

    def cost(self, cost: Cost) -> Cost:
        """`cost` as it applies to these levels, with the prices of entering and leaving those set aside."""
        size = len(self.labels)
        off = [level for level, aside in self.asides.items() if aside.at is None]
        if isinstance(cost, LadderCost):
            self._check_ladder(cost, size - len(off))
        entering, leaving = (
            np.array([getattr(self.asides.get(level), way, None) for level in range(size)], dtype=float)
            for way in ("enter", "leave")
        )
        priced = np.fmax.outer(leaving, entering)
        if np.isnan(priced).all() and not (off and isinstance(cost, LadderCost)):
            return cost
        if isinstance(cost, LadderCost):
            rungs = size - len(off)
            ladder = cost.matrix(rungs, self.values)
            moves = ladder[~np.eye(rungs, dtype=bool)] if rungs > 1 else np.array([cost.up, cost.down])
            matrix = np.full((size, size), max(moves[np.isfinite(moves)], default=math.inf))
            matrix[:rungs, :rungs] = ladder
        else:
            matrix = self._matrix(cost)
        return cost_matrix(np.where(np.eye(size, dtype=bool), 0.0, np.where(np.isnan(priced), matrix, priced)))

    def _matrix(self, cost: Cost) -> Floats:
        try:
            return cost.matrix(len(self.labels), None)
        except LpgameError as error:
            raise LpgameError(f"Attribute {self.name!r}: {error}") from None

    def _check_ladder(self, cost: LadderCost, rungs: int) -> None:
        if cost.by_value and self.values is None:
            raise LpgameError(f"Attribute {self.name!r} holds categories, which have no units. Use per_level or flat.")
        if not self.is_ordered and (rungs > 2 or (rungs == 2 and cost.up != cost.down)):
            raise LpgameError(
                f"Attribute {self.name!r} holds categories, such as {self.labels[0]!r}, and per_level needs an order. "
                "Give order = [...], or use flat."
            )


def fit_binning(name: str, tally: Tally, spec: AttributeSpec, bins: int) -> Binning:
    column = tally.column
    spelled = _speller(tally, spec)
    set_aside: dict[str, tuple[str, Aside]] = {}
    for special in spec.special:
        label = f"code {special.value}" if column.is_numeric else str(special.value)
        set_aside[key(spelled(special.value))] = label, special
    if spec.missing is not None or tally.by_code[-1]:
        set_aside[""] = EMPTY_LABEL, spec.missing or Aside()
    values, edges, groups = None, np.empty(0), []
    if column.is_numeric:
        ordinary = tally.without(list(_numbers_among(set_aside)))
        as_text = date_text if column.reading.kind == "dates" else number_text
        edges, values, labels = _bins(*ordinary, spec, spec.bins or bins, as_text)
    else:
        groups = _groups(name, tally, spec, set(set_aside), spelled)
        labels = [_group_label(group) for group in spec.order or groups]
    if len(labels) + len(set_aside) > MAX_LEVELS:
        raise LpgameError(f"Attribute {name!r} has more than the limit of {MAX_LEVELS:,} levels. Give fewer bins.")

    bottom, top, off = (
        [each for each, (_, aside) in set_aside.items() if aside.at == at] for at in ("bottom", "top", None)
    )
    positions = [*range(len(bottom)), *range(len(bottom) + len(labels), len(set_aside) + len(labels))]
    by_key = dict(zip([*bottom, *top, *off], positions, strict=True))
    labels = [*(set_aside[each][0] for each in bottom), *labels, *(set_aside[each][0] for each in top + off)]
    return Binning(
        name, tuple(labels), column.reading, column.is_numeric or column.is_ordered or spec.order is not None,
        edges, len(bottom),
        by_key | {key(member): len(bottom) + at for at, group in enumerate(groups) for member in group},
        None if values is None else _extended(values, len(bottom), len(top)),
        {level: set_aside[each][1] for each, level in by_key.items()},
    )  # fmt: skip


def _speller(tally: Tally, spec: AttributeSpec) -> Callable[[Cell], str]:
    """Gives the table's spelling of a category that the scenario lists.

    Codes are text, but a scenario's number 7 has no spelling of its own. It stands for the table's 007 or 7.00,
    if the table has just one such category and the scenario does not list that one too.
    """
    present = {key(name) for name, count in zip(tally.column.categories, tally.by_code, strict=False) if count}
    listed = {key(member) for group in spec.order or () for member in group}
    listed |= {key(each.value) for each in spec.special}

    def spelled(member: Cell) -> str:
        if isinstance(member, str) or key(member) in present:
            return printed(member)
        equal = [name for name in present - listed if member in _numbers_among([name])]
        return equal[0] if len(equal) == 1 else printed(member)

    return spelled


def _group_label(group: Iterable[object]) -> str:
    members = [str(member) for member in group]
    return ", ".join(members if len(members) <= 3 else [members[0], "...", members[-1]])


def _numbers_among(keys: Iterable[str]) -> dict[float, str]:
    numbers = {}
    for name in keys:
        with contextlib.suppress(ValueError):
            numbers[float(name)] = name
    return numbers


def _bins(
    values: Floats, below: Floats, spec: AttributeSpec, bins: int, as_text: Callable[[float], str]
) -> tuple[Floats, Floats, list[str]]:
    """The edges, the medians and the labels."""
    given = [day_number(edge) if isinstance(edge, datetime.date) else edge for edge in spec.edges or ()]
    edges = np.array(given or equal_frequency_edges(values, below, bins), dtype=float)
    first_finite, last_finite = values.searchsorted([-sys.float_info.max, np.inf]).tolist()
    medians, labels = [], []
    for at, (low, high) in enumerate(pairwise([0, *values.searchsorted(edges).tolist(), len(values)])):
        ends = edges[max(at - 1, 0) : at + 1]
        medians.append(_median(values, below, max(low, first_finite), min(high, last_finite), ends))
        texts = [as_text(each) for each in ends]
        if high - low == 1 and not spec.edges:
            labels.append(as_text(values[low]))
        elif len(texts) == 2:
            labels.append(f"{texts[0]} to <{texts[1]}")
        else:
            labels.append("any" if not texts else f"{texts[0]}+" if at else f"<{texts[0]}")
    return edges, np.array(medians), labels


def _median(values: Floats, below: Floats, low: int, high: int, ends: Floats) -> float:
    """Of `values[low:high]`; for a bin without any, the middle of its edges."""
    if high <= low:
        return float(ends.mean()) if len(ends) else 0.0
    middle = (below[low] + below[high]) / 2
    return float(values[below.searchsorted(middle) - 1] / 2 + values[below.searchsorted(middle, side="right") - 1] / 2)


def _extended(values: Floats, below: int, above: int) -> Floats:
    """A level at either end of the ladder stands one ordinary step further out."""
    steps = np.diff(values) if len(values) > 1 else np.ones(1)
    return np.concatenate(
        [
            values[0] - steps[0] * np.arange(below, 0, -1),
            values,
            values[-1] + steps[-1] * np.arange(1, above + 1),
        ]
    )


def _groups(
    name: str, tally: Tally, spec: AttributeSpec, set_aside: set[str], spelled: Callable[[Cell], str]
) -> list[list[str]]:
    """The categories of each ordinary level."""
    column, present = tally.column, np.flatnonzero(tally.by_code[:-1])
    if len(present) > MAX_CATEGORIES and spec.order is None:
        raise LpgameError(
            f"Attribute {name!r} has {len(present):,} categories, past the limit of {MAX_CATEGORIES}. "
            "Leave it out if it is an id or free text, or group its values with order = [[...], [...]]. "
            "If they are amounts, give bins; if they are dates, give date_format."
        )
    found = [column.categories[code] for code in present if key(column.categories[code]) not in set_aside]
    if spec.order is None:
        return [[category] for category in found]
    groups = [[spelled(member) for member in group] for group in spec.order]
    listed: dict[str, str] = {}
    for member in (member for group in groups for member in group):
        if key(member) in listed or key(member) in set_aside:
            raise LpgameError(f"Attribute {name!r} lists {member!r} twice, letter case aside. List it once.")
        listed[key(member)] = member
    if unlisted := [category for category in found if key(category) not in listed]:
        is_decimal = key(unlisted[0].replace(",", ".")) in listed
        advice = 'Or set decimal = ",".' if is_decimal else suggestion(unlisted[0], listed.values())
        raise LpgameError(
            f"Attribute {name!r} has values that its order lacks: {', '.join(map(repr, unlisted[:5]))}. "
            f"Add them to order or to special. {advice}"
        )
    return groups
