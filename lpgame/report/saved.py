"""Audits that were saved by `lpgame audit --json`: reading one back, and what changed between two."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lpgame.model.errors import LpgameError
from lpgame.report.blocks import Block, Paragraph, Table
from lpgame.report.tables import advised_rule, basis, rule_names
from lpgame.report.wording import LONG_LIST, Data, Words, amount, listing, percent, printable, with_prices

FORMAT_VERSION = 1

_ABSENT = "-"
_DEPLOYED = {
    "hardened": "the hardened card",
    "drop_cheap": "a card on the dear columns",
    "current": "my rule",
    "new_cutoff": "my rule with a new cut-off",
    "no_classifier": "no classifier",
}


def read_audit(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read the data of an audit that was saved as JSON.

    Parameters
    ----------
    path : str or path
        A file with the output of `lpgame audit --json`, or with `audit_data` as JSON.

    Returns
    -------
    dict
        What `audit_data` gave. `audit_text` and `write_report` take it in place of the audit.

    Raises
    ------
    LpgameError
        If the file cannot be read, is no saved audit, or is of a later format version.

    Examples
    --------
    >>> import json, pathlib
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> data = lg.audit_data(lg.audit(LOANS, scenario, folds=0))
    >>> _ = pathlib.Path("audit.json").write_text(json.dumps(data))
    >>> lg.read_audit("audit.json") == data
    True
    """
    try:
        data = json.loads(Path(path).read_bytes())  # given bytes, it also reads the UTF-16 of a PowerShell redirect
    except OSError as error:
        raise LpgameError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise LpgameError(f"{path} is damaged, or is no JSON: {error}.") from None
    if not isinstance(data, dict) or "format_version" not in data or "equilibrium" not in data:
        raise LpgameError(f"{path} is no saved audit with a format version. Make one with lpgame audit --json.")
    if data["format_version"] != FORMAT_VERSION:
        raise LpgameError(
            f"{path} has the format version {data['format_version']!r}, but this lpgame reads version "
            f"{FORMAT_VERSION}. Upgrade lpgame."
        )
    return data


@contextmanager
def naming_damage(*paths: Path) -> Iterator[None]:
    """While saved audits are shown, turn a missing or mistyped part into a message."""
    files = " or ".join(map(str, paths))
    try:
        yield
    except (LpgameError, OSError, MemoryError):
        raise
    except KeyError as error:
        raise LpgameError(f"{files} is damaged: it lacks the key {error}.") from None
    except Exception as error:  # a wrong value can fail anywhere: in a sum, a template or a chart
        raise LpgameError(f"{files} is damaged: {str(error) or 'a part of it is missing'}.") from None


def describe_changes(before: Data, after: Data) -> list[Block]:
    """What `lpgame compare` shows: each input, figure and piece of advice that reads differently."""
    parts = {"Inputs": _inputs, "Expected costs and ranking": _figures, "Advice": _advice}
    blocks: list[Block] = []
    for title, read in parts.items():
        old, new = read(before), read(after)
        rows = [[name, old.get(name, _ABSENT), new.get(name, _ABSENT)] for name in old | new]
        if changed := [row for row in rows if row[1] != row[2]]:
            blocks.append(Table(title, ["", "Before", "After"], changed, text_columns=3))
    return blocks or [Paragraph("Nothing has changed, to the digits that an audit shows.")]


def _inputs(data: Data) -> dict[str, str]:
    about = data["about"]
    shown = {name.capitalize(): printable(about[name] or _ABSENT) for name in ("title", "table", "currency", "version")}
    shown["My rule"] = printable(about["score"])
    shown["Measured on"] = basis(data)
    shown |= {f"Rows, {name.replace('_', ' ')}": f"{count:,}" for name, count in data["rows"].items()}
    shown |= {f"Test rows, {name}": f"{count:,}" for name, count in (data["test_rows"] or {}).items()}
    for name, value in data["settings"].items():
        shown[name] = amount(value) if isinstance(value, float) else printable(value)
    shown |= {f"Cost to fake {printable(each['name'])}": printable(each["cost"]) for each in data["attributes"]}
    singles = (each for each in data["advice"]["options"] if len(each["checks"]) == 1)
    return shown | {f"Price of {listing(each['checks'])}": amount(each["price"]) for each in singles}


def _figures(data: Data) -> dict[str, str]:
    money = Words.of(data["about"]).money
    shown = {}
    for rule, name in (rule_names(data) | {"current": "My rule"}).items():
        shown[f"{name}, today"], shown[f"{name}, gamed"] = map(money, with_prices(data["individuals"][rule]))
    shown["No classifier"] = money(data["no_classifier"]["expected_cost"])
    shown["Against one coordinated adversary"] = money(
        (data["holdout"] or data["training"])["equilibrium"]["expected_cost"]
    )
    for state, name in (("today", "today"), ("attacked", "gamed")):
        shown[f"Gini of my rule, {name}"] = percent(data["ranking"][state]["gini"])
    return shown


def _advice(data: Data) -> dict[str, str]:
    advice, money = data["advice"], Words.of(data["about"]).money
    shown = {
        "Deploy": _DEPLOYED[advised_rule(data)],
        "Checks": listing(advice["checks"], LONG_LIST),
        "Columns": listing(sorted(advice["columns"]), LONG_LIST),
        "Saving over my rule": money(advice["saving"]["mean"]),
    }
    if advised_rule(data) == "new_cutoff":
        shown["Cut-off"] = f"{advice['cutoff']:g}"
    if advice["deploy"] == "hardened":
        shown["Cut-off"] = f"{advice['card']['cutoff']:g}"
        for each in advice["card"]["points"]:
            shown[f"Points for {printable(each['attribute'])}: {printable(each['level'])}"] = f"{each['points']:g}"
    return shown
