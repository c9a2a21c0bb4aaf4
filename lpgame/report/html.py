"""Lays out a description as one self-contained page, or for a notebook. The markup is in the templates."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from lpgame.auditing.audit import Audit
from lpgame.report.audit import describe_audit
from lpgame.report.blocks import Block, Heading, shown_in
from lpgame.report.cards import comparison_data, describe_comparison
from lpgame.report.data import as_data
from lpgame.report.monitoring import describe_monitoring, monitoring_data
from lpgame.report.wording import Words
from lpgame.runtime.output import check_writable, write_whole
from lpgame.scorecards.advice.comparison import Comparison
from lpgame.scorecards.monitor.monitor import Monitoring


def write_report(audit: Audit | Comparison | Monitoring | Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write an audit, a comparison or a monitor's findings as an HTML page that needs no other file and no network.

    Parameters
    ----------
    audit : Audit, Comparison, Monitoring or mapping
        The result of `audit`, or its `audit_data`. Or that of `compare_rules` or of `monitor`.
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
    if isinstance(audit, Comparison):
        description = describe_comparison(comparison_data(audit), Words.of_scenario(audit.split.training.scenario))
    elif isinstance(audit, Monitoring):
        description = describe_monitoring(monitoring_data(audit), Words.of_scenario(audit.scenario))
    else:
        description = describe_audit(as_data(audit), full=True)
    write_whole(Path(path), as_page(description))


def as_page(description: Iterable[Block]) -> str:
    """The page's HTML. It takes its title from the description's heading."""
    blocks = shown_in("page", description)
    title = next((block.title for block in blocks if isinstance(block, Heading)), "lpgame")
    return _templates().get_template("report.html.jinja").render(title=title, blocks=blocks)


def as_notebook(description: Iterable[Block]) -> str:
    """The blocks as bare HTML, which takes on the notebook's own style."""
    return _templates().get_template("notebook.html.jinja").render(blocks=shown_in("notebook", description))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lpgame.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment
