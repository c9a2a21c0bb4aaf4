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

_MOST_DETAILED = 30
_MOST_EXACT_LEVELS = 20  # past this, finding every threshold takes too many solves for a report
# Text stays text, so that the browser's fonts draw it; the salt keeps the page the same from run to run.
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "lpgame", "font.size": 9, "text.usetex": False}


def write_report(audit: Audit, path: str | os.PathLike[str]) -> None:
    """Write the audit as an HTML page that needs no other file and no network."""
    check_writable(Path(path))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lpgame.report", ""), autoescape=True, undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    ranked = sorted(audit.attributes, key=lambda each: (each.before.rank, each.name))[:_MOST_DETAILED]
    page = environment.get_template("report.html.jinja").render(
        audit=audit, data=audit_data(audit), findings=findings, tables=tables, wording=wording,
        states_picture=_picture(2.2, partial(plots.plot_states, audit)),
        ranks_picture=_picture(1 + 0.25 * min(len(ranked), 25), partial(plots.plot_ranks, audit)),
        details=[(each, _attribute_picture(audit, each.name)) for each in ranked],
    )  # fmt: skip
    write_whole(Path(path), page)


def _attribute_picture(audit: Audit, name: str) -> str:
    attribute = audit.game.attribute(name)
    panels: list[Callable[[Axes], Axes]] = [
        partial(plot, audit.equilibrium, name) for plot in (plots.plot_shares, plots.plot_flows)
    ]
    if attribute.can_move and not attribute.is_free:
        factors = None if attribute.size <= _MOST_EXACT_LEVELS else (0.1, 0.3, 1, 3, 10)
        panels.append(partial(plots.plot_thresholds, cost_thresholds(audit.game, name, factors=factors)))
    return _picture(3.0, *panels)


def _picture(height: float, *panels: Callable[[Axes], Axes]) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not support|constrained_layout not applied"
        )
        figure = Figure(figsize=(10, height), layout="constrained")
        for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
            panel(ax)
        drawing = io.BytesIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
