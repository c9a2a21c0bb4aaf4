"""A first scenario for a table, as TOML text for the user to edit."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2
import tomlkit
from pydantic import ValidationError

from lpgame.model.errors import LpgameError
from lpgame.tables import proposals
from lpgame.tables.applicants import Applicants, applicants_in
from lpgame.tables.columns.numerals import Mark
from lpgame.tables.columns.reading import DecimalClues, read_column, table_mark
from lpgame.tables.files.header import Wanted, position_of
from lpgame.tables.files.sources import Source, read_table
from lpgame.tables.groups import row_kinds, settling_pairs
from lpgame.tables.limits import MOST_LEVELS_OF_ONE
from lpgame.tables.mistakes import explain
from lpgame.tables.scenario import DEFAULT_BINS, FORMAT_VERSION, Scenario, linked
from lpgame.tables.sections import AttributeSpec, FileSettings

# Enough to act on, without burying the rest.
_MOST_LABELS_SHOWN = 30
_MOST_REASONS_SHOWN = 10


def starter_scenario(
    table: Source, label: str, bad: str | Sequence[str], good: str | Sequence[str] = (), **file_settings: Any
) -> str:
    """Draft a scenario for a table, as `lpgame init` does.

    It has every usable column of the table, and placeholders for the stakes and costs.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    label : str
        The column of outcomes.
    bad : str or list of str
        The labels of bad rows.
    good : str or list of str, default ()
        The labels of good rows. By default only the commonest other label is, and the rest are offered in comments.
    **file_settings
        How to read a file: `separator`, `decimal`, `encoding`, `header`, `sheet` and `skip_lines`, as in `Scenario`.

    Returns
    -------
    str
        TOML text to edit, for `Scenario.read`. Its comments mark what to set, and say why a column is left out.

    Raises
    ------
    LpgameError
        If the table cannot be read, lacks the label or a class, or has no usable column.

    Notes
    -----
    Whole numbers are an id if they repeat far less than amounts would, all have one length of ten digits or more, or
    are long and evenly spread. Where that leaves it open, a name such as "loan_id" decides.

    `special` lists the usual codes, such as -9 and 999, and any value that is common and lies far from all others. A
    lone outlier stays an amount. Each amount's `step`, `min` and `max` are as the table has them, and `together` lists
    columns of which one settles the other.

    Examples
    --------
    >>> import tomllib
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> draft = tomllib.loads(lg.starter_scenario(LOANS, "Class", "bad"))
    >>> draft["good"], "int_rate" in draft["attributes"]
    (['good'], True)
    """
    bad = [bad] if isinstance(bad, str) else bad
    good = [good] if isinstance(good, str) else good
    try:
        settings = FileSettings(**file_settings)
    except ValidationError as error:
        raise LpgameError(explain(error, FileSettings)) from None
    raw = read_table(table, Wanted(label), settings)
    label = raw.frame.columns[position_of(label, list(raw.frame.columns))]
    names = [name for name in raw.frame.columns if name != label]
    if not names:
        raise LpgameError(f"The table has no column besides {label!r}. If it should have, set the separator.")

    attributes: dict[str, Any] = {name: {} for name in names}
    draft = Scenario(label=label, bad=list(bad), good=list(good) or None, profit=1, attributes=attributes)
    rows = applicants_in(raw, draft)
    if not good:
        others = rows.counts.good_by_label
        good = [max(others, key=others.__getitem__)]
        rows = applicants_in(raw, draft.changed(good=good))

    entries, mark = _attribute_entries(rows, settings.decimal)
    usable = {name: entry for name, entry in entries.items() if not isinstance(entry, str)}
    if not usable:
        reasons = [f"{_key(name)} is left out: {reason}" for name, reason in entries.items()]
        raise LpgameError(
            "No column of the table can serve as an attribute:\n" + "\n".join(reasons[:_MOST_REASONS_SHOWN])
        )
    top_keys = {"version": FORMAT_VERSION, **settings.model_dump(exclude_defaults=True)}
    top_keys |= {"decimal": mark} if mark else {}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("lpgame.tables", ""), trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters.update(key=_key, toml=_toml, remarks=_remarks_on)
    text = templates.get_template("starter.toml.jinja").render(
        top_keys=top_keys | {"label": label, "bad": list(bad), "good": list(good)},
        other_labels=sorted(rows.counts.left_out_by_label.items(), key=lambda pair: -pair[1]),
        most_labels=_MOST_LABELS_SHOWN,
        profit=proposals.PROFIT,
        bad_share=float(f"{rows.is_bad.mean():.6g}"),
        bins=DEFAULT_BINS,
        entries=entries,
        together=_columns_that_go_together(rows, usable, mark or settings.decimal),
        checked=next((name for name, entry in usable.items() if not entry.get("fixed")), next(iter(usable))),
    )
    return _printable(text)


def _attribute_entries(rows: Applicants, setting: Mark | None) -> tuple[dict[str, dict[str, Any] | str], Mark | None]:
    """For each column its keys, or why it is left out. Also the decimal mark, if one column lent it to another.

    That mark has to be written down, since the user may well remove the column that showed it.
    """
    shown_by_table = cache(lambda: table_mark(map(rows.cells.of, rows.scenario.attributes), rows.scenario))
    clues = DecimalClues(setting, shown_by_table, rows.cells.raw.is_comma_separated)
    entries: dict[str, dict[str, Any] | str] = {}
    for name in rows.scenario.attributes:
        cells = rows.cells.of(name)
        try:
            as_codes = {"categorical": True} if proposals.has_leading_zeros(cells) else {}
            column = read_column(cells, AttributeSpec.model_validate(as_codes), clues).take(rows.positions)
        except LpgameError as error:
            entries[name] = str(error)
        else:
            reason = proposals.reason_to_leave_out(name, column, rows.is_bad)
            entries[name] = reason or proposals.settings_for(column) | as_codes
    return entries, shown_by_table() if shown_by_table.cache_info().currsize else None


def _columns_that_go_together(rows: Applicants, entries: Mapping[str, Any], mark: Mark | None) -> list[list[str]]:
    """The sets in which one column settles another, if their combinations are few enough for a card."""
    rows = applicants_in(rows.cells.raw, rows.scenario.changed(attributes=entries, decimal=mark))
    levels = {name: rows.levels(bins) for name, bins in rows.bins.items()}
    groups = linked(entries, settling_pairs(levels))
    return [
        list(group) for group in groups if len(row_kinds([levels[name] for name in group])[1]) <= MOST_LEVELS_OF_ONE
    ]


def _remarks_on(entry: Mapping[str, Any]) -> list[str]:
    remarks = []
    if price := entry.get("per_unit"):
        # The power of ten that costs about as much as one change does.
        units = 10.0 ** round(math.log10(proposals.PRICE_OF_A_CHANGE) - math.log10(price))
        remarks.append(f"SET THIS: a lie of {units:,.12g} costs {units * price:,g}")
    if "special" in entry:
        remarks.append("the special values look like codes, not amounts")
    return remarks


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _toml(value: Any) -> str:
    """A value as TOML, on one line."""
    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()


def _printable(text: str) -> str:
    """TOML allows some control characters in text. Escape them, so that no terminal acts on them."""
    return "".join(each if each.isprintable() or each == "\n" else f"\\U{ord(each):08x}" for each in text)
