"""Plots. Each draws on `ax`, or on new axes, and returns them. Labels are shown as typed, never as TeX."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lpgame.auditing.audit import Audit
from lpgame.model.errors import LpgameError
from lpgame.model.results import Evaluation
from lpgame.model.strategy import observed_shares
from lpgame.report.wording import STATE_NAMES, percent, printable

_GOOD, _BAD, _ADAPTED, _MUTED = "#2b7a9b", "#e0a040", "#b5382f", "#8a929b"
_MOST_TICKS, _LONGEST_LABEL = 25, 22


def plot_states(audit: Audit, ax: Axes | None = None) -> Axes:
    """The error on rows in each state, with its spread over the folds, beside that of the frozen score."""
    ax = _axes(ax)
    errors = [audit.on_rows(state).error for state in STATE_NAMES]
    spreads = [getattr(audit.holdout, state).sd.error if audit.holdout else 0.0 for state in STATE_NAMES]
    names = list(STATE_NAMES.values())
    for values, frozen in ((errors, audit.frozen.error), (spreads, 0.0)):
        values.insert(1, frozen)
    names.insert(1, "Never retrained")
    bars = ax.barh(names, errors, xerr=spreads, color=[_GOOD, _BAD, _ADAPTED, _MUTED], height=0.6)
    ax.bar_label(bars, list(map(percent, errors)), padding=4)
    ax.invert_yaxis()
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(xlabel="Error", xlim=(0, 1.15 * max(np.add(errors, spreads)) + 0.01))
    return ax


def plot_ranks(audit: Audit, ax: Axes | None = None) -> Axes:
    """How well each attribute separates the classes alone, before and after, in the order of its rank after."""
    ax = _axes(ax)
    attributes = sorted(audit.attributes, key=lambda each: (each.after.rank, each.before.rank))[:_MOST_TICKS]
    before, after = ([getattr(each, side).auc for each in attributes] for side in ("before", "after"))
    places = range(len(attributes))
    ax.hlines(places, before, after, color=_MUTED, linewidth=1, zorder=1)
    ax.scatter(before, places, color=_GOOD, label="Before")
    ax.scatter(after, places, color=_ADAPTED, label="After")
    labels = [f"{_short(each.name)}  ({each.before.rank} → {each.after.rank})" for each in attributes]
    ax.set_yticks(places, labels, parse_math=False)
    ax.set(xlabel="AUC alone; ranks in brackets", ylim=(len(attributes) - 0.5, -0.5))
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_shares(result: Evaluation, name: str, ax: Axes | None = None) -> Axes:
    """The shares of the good, the bad and the adapted bad objects on each level."""
    ax, attribute, index = _axes(ax), result.game.attribute(name), _with_flows(result, name)
    places, seen = np.arange(attribute.size), observed_shares(result.game, index, result.strategy[index]).seen
    series = (("Good", attribute.good, _GOOD), ("Bad", attribute.bad, _BAD), ("Bad, adapted", seen, _ADAPTED))
    for offset, (label, shares, colour) in enumerate(series, start=-1):
        ax.bar(places + 0.27 * offset, shares, 0.27, label=label, color=colour)
    ax.set_xticks(*_ticks(attribute.levels), rotation=45, ha="right", parse_math=False)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_title(_short(name, 40), parse_math=False)
    ax.margins(y=0.2)
    ax.legend(frameon=False, ncols=3, fontsize="small", columnspacing=0.8, handlelength=1, loc="upper center")
    return ax


def plot_flows(result: Evaluation, name: str, ax: Axes | None = None) -> Axes:
    """Who shows what: grey for those who stay, red for those who fake, and darker for more."""
    ax, attribute = _axes(ax), result.game.attribute(name)
    flows, staying = (
        np.asarray(result.strategy[_with_flows(result, name)]),
        np.eye(attribute.size, dtype=bool),
    )
    for hidden, colours in ((~staying, "Greys"), (staying, "Reds")):
        shown = np.ma.masked_where(hidden | (flows < 1e-9), flows)
        ax.imshow(
            shown,
            colours,
            vmin=-0.1 * shown.filled(0).max(),
            vmax=1.3 * shown.filled(0).max() + 1e-9,
            aspect="auto",
            interpolation="none",
        )
    ax.set_xticks(*_ticks(attribute.levels), rotation=45, ha="right", parse_math=False)
    ax.set_yticks(*_ticks(attribute.levels), parse_math=False)
    ax.set(xlabel="Shown", ylabel="True")
    ax.set_title(f"Faked by {percent(result.moved[name])}")
    return ax


def plot_thresholds(thresholds: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The error against the factor on an attribute's costs, from the table of `cost_thresholds`."""
    ax, factors, errors = _axes(ax), thresholds["from_factor"].to_numpy(), thresholds["error"].to_numpy()
    inner = factors[(factors > 0) & np.isfinite(factors)]
    left, right = min(inner.min(initial=1.0) / 2, 0.1), max(inner.max(initial=1.0) * 2, 10)
    is_exact = thresholds["kind"].iloc[0] == "exact"
    style = {"drawstyle": "steps-post"} if is_exact else {"marker": "."}
    ax.plot(np.append(factors, right).clip(left, right), np.append(errors, errors[-1]), color=_ADAPTED, **style)  # type: ignore[arg-type]
    ax.axvline(1, color=_MUTED, linestyle=":")
    ax.set(
        xscale="log",
        xlabel="Factor on the cost",
        ylabel="Error",
        title="Exact thresholds" if is_exact else "A sweep of costs",
    )
    ax.xaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # picks a window system, which the report must not

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _with_flows(result: Evaluation, name: str) -> int:
    if result.game.attribute(name).family is not None:
        raise LpgameError(f"Attribute {name!r} moves within a family, so it has no flows to plot.")
    return result.game.index(name)


def _short(label: object, length: int = _LONGEST_LABEL) -> str:
    text = printable(label)
    return text if len(text) <= length else text[: length - 1] + "…"


def _ticks(levels: Iterable[object]) -> tuple[range, list[str]]:
    labels = list(map(_short, levels))
    stride = -(-len(labels) // _MOST_TICKS)
    return range(0, len(labels), stride), labels[::stride]
