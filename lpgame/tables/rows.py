"""A table's rows as a scenario sees them: good, bad or left out."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.arrays import Booleans
from lpgame.model.errors import LpgameError, suggestion
from lpgame.tables import cells
from lpgame.tables.cells import Column, key
from lpgame.tables.header import folded
from lpgame.tables.reading import Source, read_table
from lpgame.tables.scenario import AttributeSpec, Scenario

_MAX_NOTES = 20


@dataclass(frozen=True, eq=False)
class Rows:
    """`is_bad` has an entry for each row of `frame` that is `kept`. `left_out` counts the others by label."""

    scenario: Scenario
    frame: pd.DataFrame
    kept: Booleans
    is_bad: Booleans
    left_out: Mapping[str, int]
    absent_labels: tuple[str, ...]  # listed in the scenario, but on no row

    @cached_property
    def _decimal_hint(self) -> str | None:
        return cells.decimal_mark(self.frame[name] for name in self.scenario.attributes)

    def column(self, name: str) -> Column:
        everyone = len(self.is_bad) == len(self.kept)
        series = self.frame[name] if everyone else self.frame[name].where(self.kept)
        column = read_column(name, series, self.scenario.attributes[name], self.scenario.decimal, self._decimal_hint)
        return column if everyone else column.take(self.kept)

    def columns(self) -> Iterator[tuple[str, Column]]:
        """One at a time, as a large table's would not fit in memory together."""
        return ((name, self.column(name)) for name in self.scenario.attributes)


def read_column(
    name: str,
    series: "pd.Series[Any]",
    spec: AttributeSpec,
    mark: str | None = None,
    hint: str | None = None,
    numeric: bool | None = None,
) -> Column:
    """`numeric` says what the column holds, where an earlier fit has settled that."""
    if spec.has_categories or numeric is False:
        return cells.as_categories(series)
    numeric = True if spec.edges else numeric
    return cells.parse(name, series, dict.fromkeys(key(each.value) for each in spec.special), mark, hint, numeric)


def checked_scenario(scenario: object) -> Scenario:
    if not isinstance(scenario, Scenario):
        raise LpgameError(f"Expected a Scenario, not {type(scenario).__name__}. Read one with Scenario.read(path).")
    return scenario


def load_rows(source: Source, scenario: Scenario) -> Rows:
    if folded(checked_scenario(scenario).label) in map(folded, scenario.attributes):
        raise LpgameError(f"The label {scenario.label!r} is also under [attributes]. Remove it there.")
    frame = read_table(source, scenario.label, scenario.attributes, scenario)
    labels = cells.as_categories(frame[scenario.label])
    names = [*labels.categories, "(empty)"]
    counts = np.bincount(labels.codes + 1, minlength=len(names))[[*range(1, len(names)), 0]]
    present = {key(name): name for name, count in zip(labels.categories, counts, strict=False) if count}
    is_bad = _matching("bad", scenario, present, labels)
    if scenario.good is None:
        is_good = ~is_bad & _is_label(frame.drop(columns=scenario.label), labels, counts, scenario.label)
    else:
        is_good = _matching("good", scenario, present, labels)
    if (both := np.flatnonzero(is_good & is_bad)).size:
        raise LpgameError(f"The label {names[both[0]]!r} is under both good and bad. Keep it under one.")
    if not counts[is_good].any():
        raise LpgameError(f"Every row of {scenario.label!r} is bad, so the good class is empty. Check bad = [...].")
    used = is_good | is_bad
    kept = used[labels.codes]
    left_out = {
        name: int(count) for name, count, is_used in zip(names, counts, used, strict=True) if count and not is_used
    }
    absent = tuple(str(label) for label in (*scenario.bad, *(scenario.good or [])) if key(label) not in present)
    return Rows(scenario, frame, kept, is_bad[labels.codes][kept], left_out, absent)


def _matching(kind: str, scenario: Scenario, present: Mapping[str, str], labels: Column) -> Booleans:
    """By label code, with empty cells last.

    One of several labels may well be absent from a table, but not if an unlisted one looks just like it.
    """
    wanted = getattr(scenario, kind)
    keys = set(map(key, wanted))
    unlisted = present.keys() - set(map(key, [*scenario.bad, *(scenario.good or [])]))
    for label in wanted:
        alike = difflib.get_close_matches(key(label), unlisted, n=1, cutoff=0.75)
        if key(label) not in present and (alike or not keys & present.keys()):
            advice = suggestion(label, [present[each] for each in alike or present]) if present else "It is empty."
            raise LpgameError(f"The {kind} label {label!r} never occurs in column {scenario.label!r}. {advice}")
    return np.array([*(key(name) in keys for name in labels.categories), False])


def _is_label(attributes: pd.DataFrame, labels: Column, counts: Any, column: str) -> Booleans:
    """Empty cells are no labels. Nor are a repeated header, and notes that stand alone in their rows."""
    real = np.array([*(key(name) != key(column) for name in labels.categories), False])
    for code in np.flatnonzero(counts[:-1] <= _MAX_NOTES)[: _MAX_NOTES * (attributes.shape[1] > 1)]:
        cells_beside = attributes[labels.codes == code].astype("string").fillna("")
        real[code] &= any(cell.strip() for cell in cells_beside.to_numpy().ravel())
    return real
