"""Which labels count as good, which as bad, and which are left out. Rows and SQL counts both go through this."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.columns.cells import EMPTY_LABEL, NO_VALUE, Cells, is_filled, key
from lpgame.tables.columns.reading import Column, Reading
from lpgame.tables.scenario import Scenario

AS_CATEGORIES = Reading("categories")
MAX_NOTE_ROWS = 20  # a label that stands alone on more rows than this is an outcome, not a footnote

_NO_WEIGHT = "(weight 0)"
_SHEET_ERRORS = ("#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!")
_NO_OUTCOME = {*NO_VALUE, *_SHEET_ERRORS, "none", "nil", "missing", "unknown", "n.a.", "(null)", "(blank)", EMPTY_LABEL}
_LOOKS_MISSPELT = 0.75  # difflib's similarity, above which an unlisted label may be what a listed one meant


@dataclass(frozen=True)
class RowCounts:
    """How many rows have each label, by what became of them.

    `absent_labels` are listed in the scenario, but on no row. `is_good_listed` is false where the scenario leaves
    out `good`, so that every other outcome counts as good.
    """

    good_by_label: Mapping[str, int]
    bad_by_label: Mapping[str, int]
    left_out_by_label: Mapping[str, int]
    absent_labels: tuple[str, ...]
    is_good_listed: bool

    @property
    def good(self) -> int:
        return sum(self.good_by_label.values())

    @property
    def bad(self) -> int:
        return sum(self.bad_by_label.values())

    @property
    def left_out(self) -> int:
        return sum(self.left_out_by_label.values())

    @property
    def totals(self) -> dict[str, int]:
        return {"good": self.good, "bad": self.bad, "left_out": self.left_out}

    @property
    def presumed_good(self) -> Mapping[str, int]:
        """The labels that count as good only by default, if there are several. The user should check them."""
        return self.good_by_label if len(self.good_by_label) > 1 and not self.is_good_listed else {}

    def classes(self, labels: Column) -> tuple[Booleans, Booleans]:
        """Which of these rows are good, and which are bad."""
        is_good = np.array([*(name in self.good_by_label for name in labels.categories), False])
        is_bad = np.array([*(name in self.bad_by_label for name in labels.categories), False])
        return is_good[labels.codes], is_bad[labels.codes]


def sort_labels(
    scenario: Scenario, rows_by_label: Mapping[str, int], notes: Collection[str], no_label: Mapping[str, int]
) -> RowCounts:
    """Sort a table's labels as the scenario says.

    `notes` are the labels that stand alone in their rows, such as a footer's. `no_label` counts the rows that are
    left out in any case: those with an empty label, and repeated headers.
    """
    bad = _listed("bad", scenario.bad, scenario, rows_by_label)
    if scenario.good is None:
        good = [name for name in rows_by_label if name not in (*bad, *notes) and key(name) not in _NO_OUTCOME]
    else:
        good = _listed("good", scenario.good, scenario, rows_by_label)
    if both := [name for name in good if name in bad]:
        raise LpgameError(f"The label {both[0]!r} is under both good and bad. Keep it under one.")

    used = {*good, *bad}
    left_out = {name: count for name, count in rows_by_label.items() if name not in used}
    if not good:
        cure = f"If {next(iter(left_out))!r} is an outcome, list it under good." if left_out else "Check bad = [...]."
        raise LpgameError(f"Every outcome in {scenario.label!r} is bad, so the good class is empty. {cure}")
    for name, count in no_label.items():
        if count:
            left_out[name] = left_out.get(name, 0) + count
    present = set(map(_label_key, rows_by_label))
    return RowCounts(
        good_by_label={name: rows_by_label[name] for name in good},
        bad_by_label={name: rows_by_label[name] for name in bad},
        left_out_by_label=left_out,
        absent_labels=tuple(str(each) for each in scenario.listed_labels if _label_key(each) not in present),
        is_good_listed=scenario.good is not None,
    )


def _label_key(label: object) -> str:
    """A database or a spreadsheet may write the label 1 as 1.00."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", key(label))


def _listed(kind: str, wanted: Sequence[object], scenario: Scenario, present: Collection[str]) -> list[str]:
    """The table's spellings of the wanted labels.

    One of several labels may well be absent from a table, but not if an unlisted one looks just like it.
    """
    wanted_keys = set(map(_label_key, wanted))
    found = [name for name in present if _label_key(name) in wanted_keys]
    name_by_key = {_label_key(name): name for name in present}
    unlisted = name_by_key.keys() - set(map(_label_key, scenario.listed_labels))
    for label in wanted:
        if _label_key(label) in name_by_key:
            continue
        alike = difflib.get_close_matches(_label_key(label), unlisted, n=1, cutoff=_LOOKS_MISSPELT)
        if alike or not found:
            candidates = [name_by_key[each] for each in alike or name_by_key]
            advice = suggestion(label, candidates) if candidates else "It is empty."
            raise LpgameError(f"The {kind} label {label!r} never occurs in column {scenario.label!r}. {advice}")
    return found


def sort_rows(frame: pd.DataFrame, scenario: Scenario) -> tuple[RowCounts, Booleans, Booleans]:
    """How many of a table's rows have each label, which rows are good, and which are bad."""
    labels = labels_in(frame, scenario)
    attributes = frame[list(scenario.attributes)]
    is_header = label_repeats_its_name(labels, scenario)
    for name in attributes.columns:
        if is_header.any():
            is_header[is_header] = repeats_its_name(Cells(name, attributes[name][is_header]))

    rows_by_label, no_label = count_labels(labels, is_header, scenario)
    notes = _notes(labels, rows_by_label, attributes) if scenario.good is None else []
    counts = sort_labels(scenario, rows_by_label, notes, no_label)
    is_good, is_bad = counts.classes(labels)
    return counts, is_good & ~is_header, is_bad & ~is_header


def labels_in(frame: pd.DataFrame, scenario: Scenario) -> Column:
    """The column of labels."""
    return AS_CATEGORIES.read(Cells(scenario.label, frame[scenario.label]))


def recounted(counts: RowCounts, remaining_labels: Column, times: Floats | None, scenario: Scenario) -> RowCounts:
    """The counts once the rows of weight 0 are left out, and the others count so many `times`.

    The good and bad rows that remain have these labels.
    """
    remaining = len(remaining_labels.codes)
    rows_by_label, _ = count_labels(remaining_labels, np.zeros(remaining, dtype=bool), scenario, times)
    weightless = counts.good + counts.bad - remaining
    return replace(
        counts,
        good_by_label={name: count for name, count in rows_by_label.items() if name in counts.good_by_label},
        bad_by_label={name: count for name, count in rows_by_label.items() if name in counts.bad_by_label},
        left_out_by_label={**counts.left_out_by_label, **({_NO_WEIGHT: weightless} if weightless else {})},
    )


def label_repeats_its_name(labels: Column, scenario: Scenario) -> Booleans:
    """Files that were joined repeat their header. Such a row has the name of each column as its cell."""
    is_name = np.array([*(key(name) == key(scenario.label) for name in labels.categories), False])
    return is_name[labels.codes]


def repeats_its_name(cells: Cells) -> Booleans:
    if cells.holds_lists:
        return np.zeros(len(cells.series), dtype=bool)
    is_name = np.array([key(text) == key(cells.name) for text in cells.texts.to_pylist()])
    return is_name[cells.codes]


def count_labels(
    labels: Column, is_header: Booleans, scenario: Scenario, weights: Floats | None = None
) -> tuple[dict[str, int], dict[str, int]]:
    """The number of rows with each label, and of those without one: repeated headers and empty cells."""
    header_code = len(labels.categories)
    codes = np.where(is_header, header_code, labels.codes)
    empty, *by_code, headers = np.bincount(codes + 1, weights, header_code + 2).round().astype(int).tolist()
    rows_by_label = {name: count for name, count in zip(labels.categories, by_code, strict=True) if count}
    return rows_by_label, {scenario.label: headers, EMPTY_LABEL: empty}


def _notes(labels: Column, rows_by_label: Mapping[str, int], attributes: pd.DataFrame) -> list[str]:
    """The labels that stand alone in their few rows. Beside a single attribute, that proves nothing."""
    if attributes.shape[1] == 1:
        return []
    is_rare = np.array([*(rows_by_label.get(name, 0) <= MAX_NOTE_ROWS for name in labels.categories), False])
    rows = np.flatnonzero(is_rare[labels.codes])
    alone = set(labels.codes[rows].tolist())
    for name in attributes.columns:
        if alone:
            alone -= set(labels.codes[rows][is_filled(Cells(name, attributes[name].iloc[rows]))].tolist())
    return [labels.categories[code] for code in alone]
