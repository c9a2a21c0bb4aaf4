"""Which labels count as good, which as bad, and which are left out. Rows and SQL counts both go through this."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lpgame.model.errors import LpgameError, suggestion
from lpgame.model.quantities import Booleans
from lpgame.tables.columns.cells import EMPTY_LABEL, NO_VALUE, key
from lpgame.tables.columns.reading import Column
from lpgame.tables.scenario import Scenario

MAX_NOTE_ROWS = 20  # a label that stands alone on more rows than this is an outcome, not a footnote

_NO_OUTCOME = {*NO_VALUE, "none", "nil", "missing", "unknown", "n.a.", "(null)", "(blank)", EMPTY_LABEL}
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
