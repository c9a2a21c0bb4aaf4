"""A first scenario for a table, as TOML text for the user to edit."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from lpgame.model.arrays import Booleans
from lpgame.model.errors import LpgameError
from lpgame.tables import cells
from lpgame.tables.binning import MAX_CATEGORIES, fit_binning
from lpgame.tables.cells import Column
from lpgame.tables.header import position_of
from lpgame.tables.reading import Source, read_table
from lpgame.tables.rows import load_rows
from lpgame.tables.scenario import FORMAT_VERSION, AttributeSpec, FileSettings, Scenario, explain
from lpgame.tables.tally import Tally

_PROFIT = 1000
_MANY_CATEGORIES = min(50, MAX_CATEGORIES)
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index|unnamed: 0))$|[a-z]I[dD]$")


def starter_scenario(
    table: Source, label: str, bad: Sequence[str], good: Sequence[str] = (), **file_settings: Any
) -> str:
    try:
        settings = FileSettings(**file_settings)
    except ValidationError as error:
        raise LpgameError(explain(error, FileSettings)) from None
    frame = read_table(table, label, None, settings)
    label = frame.columns[position_of(label, list(frame.columns))]
    names = [name for name in frame.columns if name != label]
    if not names:
        raise LpgameError(f"The table has no column besides {label!r}. If it should have, set the separator.")
    given = settings.model_dump(exclude_defaults=True)
    draft = Scenario(
        label=label,
        bad=list(bad),
        good=list(good) or None,
        profit=_PROFIT,
        attributes={name: {} for name in names},
    )
    rows = load_rows(frame, draft)
    hint = cells.decimal_mark(frame[name] for name in names)
    entries = [_entry(name, frame[name][rows.kept], rows.is_bad, settings.decimal, hint) for name in names]
    if all(entry.startswith("#") for entry in entries):
        raise LpgameError("No column of the table can serve as an attribute:\n" + "\n".join(entries[:10]))

    bad_keys, labels = set(map(cells.key, bad)), cells.as_categories(frame[label][rows.kept])
    others = [labels.categories[code] for code in np.unique(labels.codes)]
    others = [name for name in others if cells.key(name) not in bad_keys]
    lines = [f"version = {FORMAT_VERSION}", *(f"{name} = {_toml(value)}" for name, value in given.items())]
    lines += [f"label = {_toml(label)}", f"bad = {_toml(list(bad))}"]
    if len(others) <= _MANY_CATEGORIES:
        lines.append(f"good = {_toml(others)}  # rows with a label in neither list are left out and counted")
        lines += [
            f"# CHECK THIS: {_toml(name)} counts as good, but ends like a bad label."
            for name in others
            if cells.key(name).rpartition(":")[2].strip() in bad_keys
        ]
    lines += [
        "",
        f"profit = {_PROFIT}  # SET THIS: what a bad object earns by passing, in the money of the costs below",
        f"bad_share = {rows.is_bad.mean():.6g}  # SET THIS: the share of bad among all who apply; this is the table's",
        "miss_cost = 1  # SET THIS: what passing a bad object costs you",
        "false_alarm_cost = 1  # SET THIS: what blocking a good one costs you",
        "bins = 10",
        "",
        "[attributes]",
        "# SET THESE: each cost is a placeholder. { flat = c } prices any change, { per_level = c } each step,",
        "# { fixed = true } marks what cannot be faked, and {} what is free to fake.",
    ]
    return "\n".join([*lines, *entries, ""])


def _entry(name: str, series: "pd.Series[Any]", is_bad: Booleans, mark: str | None, hint: str | None) -> str:
    bare = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)
    try:
        column = cells.parse(name, series, (), mark, hint, None)
    except LpgameError as error:
        return f"# {bare} is left out: {_toml(str(error))[1:-1]}"
    if reason := _reason_to_leave_out(name, column, is_bad):
        return f"# {bare} is left out: {reason}"
    return (
        f"{bare} = {{ per_level = {_PROFIT // 10} }}" if column.is_numeric else f"{bare} = {{ flat = {_PROFIT // 5} }}"
    )


def _reason_to_leave_out(name: str, column: Column, is_bad: Booleans) -> str | None:
    codes, values = pd.factorize(column.numbers if column.is_numeric else column.codes, use_na_sentinel=False)
    distinct, rows = len(values), len(codes)
    if distinct == 1:
        return "it never varies"
    if column.is_numeric:
        whole = bool((values == np.round(values)).all())
        counter = whole and distinct == rows > 20 and np.ptp(values) < 2 * rows
        if counter or (distinct > rows / 2 and whole and _ID_NAME.search(name)):
            return "it looks like an id"
    elif distinct > _MANY_CATEGORIES or (distinct > rows / 2 and rows > 20):
        wordy = np.mean([" " in text for text in column.categories]) > 0.5
        kind = "free text" if wordy else "an id" if distinct > rows / 2 else "too many categories"
        return f"it looks like {kind} ({distinct:,} different values)"
    if distinct > 10 and column.is_numeric:
        bad, good = column.numbers[is_bad], column.numbers[~is_bad]
        if rows > 20 and (bad.min() > good.max() or bad.max() < good.min()):
            return "it looks like a copy of the label"
        codes = fit_binning(name, Tally.of(column), AttributeSpec(), 10).levels(column).astype(np.intp)
    tally = np.bincount(2 * codes + is_bad, minlength=2 * codes.max() + 2).reshape(-1, 2)
    if rows > 20 and (tally / tally.sum(axis=0)).min(axis=1).sum() < 0.02:
        return "it looks like a copy of the label"
    return None


def _toml(value: object) -> str:
    """JSON's strings and lists are TOML's too, once every character that does not print is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
