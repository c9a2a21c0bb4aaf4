"""Makes a column's levels from its tally and the scenario's entry for it."""

import datetime
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lpgame.model.attribute import MAX_LEVELS
from lpgame.model.costs import Cost
from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.quantities import Floats
from lpgame.tables.bins import EMPTY_KEY, Bins, Closed, ladder_values
from lpgame.tables.columns.cells import EMPTY_LABEL, key, number_text, numbers_among, printed
from lpgame.tables.columns.dates import date_text, day_number
from lpgame.tables.cuts import equal_frequency_edges
from lpgame.tables.move_costs import cost_on_bins
from lpgame.tables.sections import Aside, AttributeSpec, Cell
from lpgame.tables.tally import Tally

MAX_CATEGORIES = 200  # a column with more is nearly always an id or free text
SPECIAL_PREFIX = "code "  # keeps the label of a special code apart from that of an ordinary number
_MOST_IN_LABEL = 3  # a larger group is labelled by its first and last category, to fit a table's cell
_MOST_IN_MESSAGE = 5  # enough values to show what is wrong


@dataclass(frozen=True, eq=False)
class Binning(Bins):
    """A column's bins, with the scenario's prices to enter and leave the levels that are set aside."""

    aside_prices: Mapping[int, Aside]

    @cached_property
    def without_prices(self) -> Bins:
        """The bins alone, as a scorecard keeps them."""
        return Bins(**{each.name: getattr(self, each.name) for each in fields(Bins)})

    def cost(self, cost: Cost) -> Cost:
        """`cost` as it applies to these levels."""
        return cost_on_bins(cost, self, self.aside_prices)


class _SetAside(NamedTuple):
    """The level of empty cells or of one special code."""

    key: str
    label: str
    entry: Aside


@dataclass(frozen=True, eq=False)
class _Ordinary:
    """The ordinary levels: bins with `edges` and `medians`, or `groups` of categories."""

    labels: list[str]
    edges: Floats = field(default_factory=lambda: np.empty(0))
    medians: Floats | None = None
    groups: list[list[str]] = field(default_factory=list)


def fit_binning(name: str, tally: Tally, spec: AttributeSpec, bins: int) -> Binning:
    """The levels of a column. Numbers and dates get up to `bins` bins, unless `spec` says otherwise."""
    column = tally.column
    spelled = _speller(tally, spec)
    set_aside = _levels_set_aside(tally, spec, spelled)
    if column.is_numeric:
        ordinary = _numeric_levels(tally, spec, spec.bins or bins, set_aside)
    else:
        groups = _groups(name, tally, spec, set_aside, spelled)
        ordinary = _Ordinary([_group_label(group) for group in spec.order or groups], groups=groups)
    if len(ordinary.labels) + len(set_aside) > MAX_LEVELS:
        raise LpgameError(f"Attribute {name!r} has more than the limit of {MAX_LEVELS:,} levels. Give fewer bins.")

    bottom = [each for each in set_aside.values() if each.entry.at == "bottom"]
    top = [each for each in set_aside.values() if each.entry.at == "top"]
    off_ladder = [each for each in set_aside.values() if each.entry.at is None]
    asides = dict(enumerate(bottom))
    asides.update(enumerate(top + off_ladder, start=len(bottom) + len(ordinary.labels)))
    by_key = {each.key: level for level, each in asides.items()}
    for level, group in enumerate(ordinary.groups, start=len(bottom)):
        by_key.update({key(member): level for member in group})
    return Binning(
        name=name,
        labels=(*(each.label for each in bottom), *ordinary.labels, *(each.label for each in top + off_ladder)),
        reading=column.reading,
        is_ordered=column.is_numeric or column.is_ordered or spec.order is not None,
        edges=ordinary.edges,
        first_bin=len(bottom),
        by_key=by_key,
        values=None if ordinary.medians is None else ladder_values(ordinary.medians, len(bottom), len(top)),
        asides={level: each.entry.at for level, each in asides.items()},
        closed=spec.closed if column.is_numeric else "left",
        aside_prices={level: each.entry for level, each in asides.items()},
    )


def _levels_set_aside(tally: Tally, spec: AttributeSpec, spelled: Callable[[Cell], str]) -> dict[str, _SetAside]:
    """By key, the special codes, and then empty cells if the table has any or the scenario speaks of them."""
    prefix = SPECIAL_PREFIX if tally.column.is_numeric else ""
    levels = [_SetAside(key(spelled(each.value)), f"{prefix}{each.value}", each) for each in spec.special]
    if spec.missing is not None or tally.by_code[-1]:
        levels.append(_SetAside(EMPTY_KEY, EMPTY_LABEL, spec.missing or Aside()))
    return {each.key: each for each in levels}


def _speller(tally: Tally, spec: AttributeSpec) -> Callable[[Cell], str]:
    """A function that gives the table's spelling of a category that the scenario lists.

    Codes are text, but a scenario's number 7 has no spelling of its own. It stands for the table's 007 or 7.00,
    if the table has just one such category and the scenario does not list that one too.
    """
    present = {key(name) for name, count in zip(tally.column.categories, tally.by_code, strict=False) if count}
    listed = {key(member) for group in spec.order or () for member in group}
    listed |= {key(each.value) for each in spec.special}

    def spelled(member: Cell) -> str:
        if isinstance(member, str) or key(member) in present:
            return printed(member)
        equal = [name for name in present - listed if member in numbers_among([name])]
        return equal[0] if len(equal) == 1 else printed(member)

    return spelled


def _numeric_levels(tally: Tally, spec: AttributeSpec, bins: int, aside_keys: Iterable[str]) -> _Ordinary:
    """The bins of the numbers or dates that are not set aside."""
    holds_dates = tally.column.reading.kind == "dates"
    values, below = tally.without([] if holds_dates else list(numbers_among(aside_keys)))
    as_text = date_text if holds_dates else number_text
    given = [day_number(edge) if isinstance(edge, datetime.date) else edge for edge in spec.edges or ()]
    edges = np.array(given or equal_frequency_edges(values, below, bins, spec.closed), dtype=float)
    finite_start, finite_stop = values.searchsorted([-sys.float_info.max, np.inf]).tolist()

    medians, labels = [], range_labels([as_text(edge) for edge in edges], spec.closed)
    starts = values.searchsorted(edges, side=spec.closed).tolist()
    for at, (start, stop) in enumerate(pairwise([0, *starts, len(values)])):
        own_edges = edges[max(at - 1, 0) : at + 1]
        low, high = max(start, finite_start), min(stop, finite_stop)
        if low < high:
            medians.append(_median(values, below, low, high))
        else:  # no row has a finite value here
            medians.append(float(own_edges.mean()) if len(own_edges) else 0.0)
        if stop - start == 1 and not spec.edges:
            labels[at] = as_text(values[start])
    return _Ordinary(labels, edges=edges, medians=np.array(medians))


def range_labels(edges: list[str], closed: Closed) -> list[str]:
    """The label of each bin that these edges make."""
    if not edges:
        return ["any"]
    if closed == "right":
        return [f"<={edges[0]}", *(f">{low} to {high}" for low, high in pairwise(edges)), f">{edges[-1]}"]
    return [f"<{edges[0]}", *(f"{low} to <{high}" for low, high in pairwise(edges)), f"{edges[-1]}+"]


def _median(values: Floats, below: Floats, low: int, high: int) -> float:
    """The weighted median of `values[low:high]`."""
    middle = (below[low] + below[high]) / 2
    lower = values[below.searchsorted(middle) - 1]
    upper = values[below.searchsorted(middle, side="right") - 1]
    return float(lower / 2 + upper / 2)  # halved first, as their sum could overflow


def _group_label(group: Iterable[object]) -> str:
    members = [str(member) for member in group]
    if len(members) > _MOST_IN_LABEL:
        members = [members[0], "...", members[-1]]
    return ", ".join(members)


def _groups(
    name: str, tally: Tally, spec: AttributeSpec, aside_keys: Collection[str], spelled: Callable[[Cell], str]
) -> list[list[str]]:
    """The categories of each ordinary level."""
    present = [tally.column.categories[code] for code in np.flatnonzero(tally.by_code[:-1])]
    if len(present) > MAX_CATEGORIES and spec.order is None:
        raise LpgameError(
            f"Attribute {name!r} has {len(present):,} categories, past the limit of {MAX_CATEGORIES}. "
            "Leave it out if it is an id or free text, or group its values with order = [[...], [...]]. "
            "If they are amounts, give bins; if they are dates, give date_format."
        )
    found = [category for category in present if key(category) not in aside_keys]
    if spec.order is None:
        return [[category] for category in found]
    groups = [[spelled(member) for member in group] for group in spec.order]
    _check_order(name, [member for group in groups for member in group], found, aside_keys)
    return groups


def _check_order(name: str, members: list[str], found: list[str], aside_keys: Collection[str]) -> None:
    """Refuse an order that lists a category twice, or lacks one that the table has."""
    listed: dict[str, str] = {}
    for member in members:
        if key(member) in listed or key(member) in aside_keys:
            raise LpgameError(f"Attribute {name!r} lists {member!r} twice, letter case aside. List it once.")
        listed[key(member)] = member
    if unlisted := [category for category in found if key(category) not in listed]:
        is_decimal = key(unlisted[0].replace(",", ".")) in listed
        advice = 'Or set decimal = ",".' if is_decimal else suggestion(unlisted[0], listed.values())
        raise LpgameError(
            f"Attribute {name!r} has values that its order lacks: {', '.join(map(repr, unlisted[:_MOST_IN_MESSAGE]))}. "
            f"Add them to order or to special. {advice}"
        )
