"""One self-contained page for a risk committee, made from an audit's plain data alone."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from lpgame.auditing.audit import Audit
from lpgame.report import charts, findings, tables, wording
from lpgame.report.data import audit_data
from lpgame.runtime.output import check_writable, write_whole


def write_report(audit: Audit | Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write an audit as an HTML page that needs no other file and no network.

    Parameters
    ----------
    audit : Audit or mapping
        The result of `audit`, or its `audit_data`.
    path : str or path
        The file to write. An earlier file is replaced whole or not at all.

    Raises
    ------
    LpgameError
        If the file cannot be written.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> audit = lg.audit(LOANS, scenario, folds=0)
    >>> lg.write_report(audit, "audit.html")
    """
    check_writable(Path(path))
    data = audit if isinstance(audit, Mapping) else audit_data(audit)
    write_whole(Path(path), page(data))


def page(data: wording.Data) -> str:
    """The page's HTML."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lpgame.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja").render(
        data=data,
        words=wording.Words.of(data["about"]),
        charts=charts,
        findings=findings,
        tables=tables,
        wording=wording,
    )
