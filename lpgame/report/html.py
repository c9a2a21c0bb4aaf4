"""One self-contained page for a risk committee."""

import base64
import io
import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lpgame.auditing.audit import Audit
from lpgame.decisions.thresholds import cost_thresholds
from lpgame.report import findings, plots, tables, wording
from lpgame.report.data import audit_data
from lpgame.runtime.output import check_writable, write_whole

_MOST_DETAILED = 30  # attributes with pictures of their own
_MOST_EXACT_LEVELS = 20  # past this, finding every threshold takes too many solves for a report
_SWEPT_FACTORS = (0.1, 0.3, 1, 3, 10)  # which stand in for them
# The sizes of pictures, in inches.
_WIDTH = 10
_STATES_HEIGHT = 2.2
_ATTRIBUTE_HEIGHT = 3.0
_RANK_HEIGHT = 0.25
# Text stays text, so that the browser's fonts draw it; the salt keeps the page the same from run to run.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "lpgame", "font.size": 9, "text.usetex": False}


def write_report(audit: Audit, path: str | os.PathLike[str]) -> None:
    """Write an audit as an HTML page that needs no other file and no network.

    Parameters
    ----------
    audit : Audit
        The result of `audit`.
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
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lpgame.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    ranked = sorted(audit.attributes, key=lambda each: (each.before.rank, each.name))[:_MOST_DETAILED]
    page = environment.get_template("report.html.jinja").render(
        audit=audit,
        data=audit_data(audit),
        findings=findings,
        tables=tables,
        wording=wording,
        states_picture=_picture(_STATES_HEIGHT, partial(plots.plot_states, audit)),
        ranks_picture=_picture(1 + _RANK_HEIGHT * min(len(ranked), plots.MOST_TICKS), partial(plots.plot_ranks, audit)),
        details=[(each, _attribute_picture(audit, each.name)) for each in ranked],
    )
    write_whole(Path(path), page)


def _attribute_picture(audit: Audit, name: str) -> str:
    attribute = audit.game.attribute(name)
    panels: list[Callable[[Axes], Axes]] = [
        partial(plot, audit.equilibrium, name) for plot in (plots.plot_shares, plots.plot_flows)
    ]
    if attribute.can_move and not attribute.is_free:
        factors = None if attribute.size <= _MOST_EXACT_LEVELS else _SWEPT_FACTORS
        panels.append(partial(plots.plot_thresholds, cost_thresholds(audit.game, name, factors=factors)))
    return _picture(_ATTRIBUTE_HEIGHT, *panels)


def _picture(height: float, *panels: Callable[[Axes], Axes]) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support|constrained_layout not applied"
        )
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
            panel(ax)
        drawing = io.BytesIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
