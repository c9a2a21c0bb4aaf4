"""Plots. Each draws on `ax`, or on new axes, and returns them. Labels are shown as typed, never as TeX."""

import math
import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lpgame.auditing.audit import Audit
from lpgame.model.errors import LpgameError
from lpgame.model.results import Evaluation
from lpgame.model.strategy import observed_shares
from lpgame.report import charts
from lpgame.report.data import audit_data
from lpgame.report.wording import STATE_NAMES, Words, percent, printable

_GOOD = "#2b7a9b"
_BAD = "#e0a040"
_ADAPTED = "#b5382f"
_MUTED = "#8a929b"
_MOST_TICKS = 25  # more labels on one axis would overlap
_LONGEST_LABEL = 22  # characters
_LONGEST_TITLE = 40
_BAR_WIDTH = 0.27  # three bars and a gap share each level
_PAIR_HEIGHT = 0.4  # two bars and a gap share each rule
_ROOM_FOR_FIGURES = 0.2  # of the longest bar
_NO_FLOW = 1e-9  # less is a solver's rounding


def plot_rules(audit: Audit, ax: Axes | None = None) -> Axes:
    """Plot each rule's expected cost, today and attacked by individuals, beside that of having no classifier.

    Parameters
    ----------
    audit : Audit
        The result of `audit`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> audit = lg.audit(LOANS, scenario, folds=0)
    >>> [bars.get_label() for bars in lg.plot_rules(audit).containers]
    ['Today', 'Gamed']
    """
    ax, chart = _axes(ax), charts.rule_costs(audit_data(audit))
    places = np.arange(len(chart.groups))
    for index, (name, colour) in enumerate(zip(chart.series, (_GOOD, _ADAPTED), strict=True)):
        bars = [group.bars[index] for group in chart.groups]
        centres = places + (index - 0.5) * _PAIR_HEIGHT
        drawn = ax.barh(centres, [bar.value for bar in bars], _PAIR_HEIGHT, color=colour, label=name)
        ax.bar_label(drawn, [bar.text for bar in bars], padding=4, parse_math=False)
    ax.set_yticks(places, [textwrap.fill(group.label, _LONGEST_LABEL) for group in chart.groups], parse_math=False)
    _finish_costs(ax, audit.individuals.no_classifier.expected_cost, Words.of_scenario(audit.scenario))
    return ax


def plot_states(audit: Audit, ax: Axes | None = None) -> Axes:
    """Plot the expected cost on rows in each state of the paper's game, beside that of the frozen score.

    The whiskers give the standard deviation over the folds, and a line the cost of having no classifier.

    Parameters
    ----------
    audit : Audit
        The result of `audit`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> audit = lg.audit(LOANS, scenario, folds=0)
    >>> lg.plot_states(audit).get_xlabel()
    'Expected cost per applicant, in the unit of miss_cost'
    """
    ax, words = _axes(ax), Words.of_scenario(audit.scenario)
    costs = [audit.on_rows(state).expected_cost for state in STATE_NAMES]
    has_folds = audit.holdout is not None and not audit.holdout.is_test
    spreads = [getattr(audit.holdout, state).sd.expected_cost if has_folds else 0.0 for state in STATE_NAMES]
    today, *coordinated = STATE_NAMES.values()
    names = [today, "Individuals,\nnever retrained", *(f"{name},\ncoordinated, retrained" for name in coordinated)]
    costs.insert(1, audit.frozen.expected_cost)
    spreads.insert(1, 0.0)
    bars = ax.barh(names, costs, xerr=spreads, color=[_GOOD, _BAD, _ADAPTED, _MUTED], height=0.6)
    ax.bar_label(bars, list(map(words.money, costs)), padding=4, parse_math=False)
    _finish_costs(ax, (audit.holdout or audit.game).cost_without_classifier, words)
    return ax


def _finish_costs(ax: Axes, without_classifier: float, words: Words) -> None:
    """Give bars of expected cost their unit, the line for having no classifier, and a legend above them."""
    ax.axvline(without_classifier, color=_MUTED, linestyle="--", label="No classifier")
    ax.invert_yaxis()
    ax.margins(x=_ROOM_FOR_FIGURES)
    ax.set_xlabel(charts.cost_title(words), parse_math=False)
    ax.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))


def plot_ranks(audit: Audit, ax: Axes | None = None) -> Axes:
    """Plot how well each attribute alone separates the classes, before and after the adversary adapts.

    Parameters
    ----------
    audit : Audit
        The result of `audit`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> audit = lg.audit(LOANS, scenario, folds=0)
    >>> lg.plot_ranks(audit).get_yticklabels()[0].get_text()
    'term  (1 → 1)'
    """
    ax = _axes(ax)
    attributes = sorted(audit.attributes, key=lambda each: (each.after.rank, each.before.rank))[:_MOST_TICKS]
    before = [each.before.auc for each in attributes]
    after = [each.after.auc for each in attributes]
    places = range(len(attributes))
    ax.hlines(places, before, after, color=_MUTED, linewidth=1, zorder=1)
    ax.scatter(before, places, color=_GOOD, label="Before")
    ax.scatter(after, places, color=_ADAPTED, label="After")
    labels = [f"{_short(each.name)}  ({each.before.rank} → {each.after.rank})" for each in attributes]
    ax.set_yticks(places, labels, parse_math=False)
    ax.set(xlabel="AUC alone; ranks in brackets", ylim=(len(attributes) - 0.5, -0.5))
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_retraining(rounds: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot the expected cost in each round of retraining, beside that of having no classifier.

    Parameters
    ----------
    rounds : DataFrame
        The result of `retraining`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Raises
    ------
    LpgameError
        If `rounds` is not a result of `retraining`.

    Examples
    --------
    >>> import lpgame as lg
    >>> from lpgame.datasets import LOANS
    >>> scenario = lg.Scenario(label="Class", bad="bad", profit=9000, attributes={"term": {"flat": 300}})
    >>> lg.plot_retraining(lg.retraining(LOANS, scenario, rounds=3)).get_xlabel()
    'Round'
    """
    needed = {"expected_cost", "cost_without_classifier"}
    if not isinstance(rounds, pd.DataFrame) or rounds.empty or not needed <= set(rounds.columns):
        raise LpgameError("Expected the result of retraining(...), with expected_cost and cost_without_classifier.")
    ax = _axes(ax)
    without_classifier = rounds["cost_without_classifier"].iloc[0]
    ax.plot(rounds.index, rounds["expected_cost"], color=_ADAPTED, marker="o", label="Retrained Naive Bayes")
    ax.axhline(without_classifier, color=_MUTED, linestyle="--", label="No classifier")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    highest = max(rounds["expected_cost"].max(), without_classifier)
    ax.set(xlabel="Round", ylabel="Expected cost against individuals", ylim=(0, 1.1 * highest))
    ax.legend(frameon=False, loc="lower right")
    return ax


def plot_shares(result: Evaluation, name: str, ax: Axes | None = None) -> Axes:
    """Plot the shares of the good and of the bad, before and after they adapt, on each level of an attribute.

    Parameters
    ----------
    result : Evaluation
        A strategy with its game, as `solve` or `evaluate` gives it.
    name : str
        The attribute.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Raises
    ------
    LpgameError
        If the game lacks the attribute, or the attribute moves within a family.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))], profit=100)
    >>> lg.plot_shares(lg.solve(game), "home").get_title()
    'home'
    """
    ax, attribute, index = _axes(ax), result.game.attribute(name), _with_flows(result, name)
    places, seen = np.arange(attribute.size), observed_shares(result.game, index, result.strategy[index]).seen
    series = (("Good", attribute.good, _GOOD), ("Bad", attribute.bad, _BAD), ("Bad, adapted", seen, _ADAPTED))
    for offset, (label, shares, colour) in enumerate(series, start=-1):
        ax.bar(places + _BAR_WIDTH * offset, shares, _BAR_WIDTH, label=label, color=colour)
    ax.set_xticks(*_ticks(attribute.levels), rotation=45, ha="right", parse_math=False)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_ylabel("Share of the class")
    ax.set_title(_short(name, _LONGEST_TITLE), parse_math=False)
    ax.margins(y=0.2)
    ax.legend(frameon=False, ncols=3, fontsize="small", columnspacing=0.8, handlelength=1, loc="upper center")
    return ax


def plot_flows(result: Evaluation, name: str, ax: Axes | None = None) -> Axes:
    """Plot who shows what: grey for those who stay, red for those who fake, and darker for more, on one scale.

    Parameters
    ----------
    result : Evaluation
        A strategy with its game, as `solve` or `evaluate` gives it.
    name : str
        The attribute.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Raises
    ------
    LpgameError
        If the game lacks the attribute, or the attribute moves within a family.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))], profit=100)
    >>> lg.plot_flows(lg.solve(game), "home").get_title()
    'Faked by 50.0%'
    """
    ax, attribute = _axes(ax), result.game.attribute(name)
    flows = np.asarray(result.strategy[_with_flows(result, name)])
    staying = np.eye(attribute.size, dtype=bool)
    scale = Normalize(0, flows.max())  # shared, so that a rare move is pale
    for hidden, colours in ((~staying, "Greys"), (staying, "Reds")):
        shown = np.ma.masked_where(hidden | (flows < _NO_FLOW), flows)
        ax.imshow(shown, colours, norm=scale, aspect="auto", interpolation="none")
    key = ScalarMappable(scale, "Reds")
    ax.figure.colorbar(key, ax=ax, format=PercentFormatter(1), label="Share of those willing to fake")
    ax.set_xticks(*_ticks(attribute.levels), rotation=45, ha="right", parse_math=False)
    ax.set_yticks(*_ticks(attribute.levels), parse_math=False)
    ax.set(xlabel="Shown", ylabel="True")
    ax.set_title(f"Faked by {percent(result.moved[name])}")
    return ax


def plot_thresholds(thresholds: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Plot the error at the equilibrium against the factor on an attribute's costs.

    Parameters
    ----------
    thresholds : DataFrame
        The result of `cost_thresholds`.
    ax : matplotlib Axes, optional
        Where to draw. By default on a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))], profit=100)
    >>> lg.plot_thresholds(lg.cost_thresholds(game, "home")).get_title()
    'Exact thresholds'
    """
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
    """The attribute's position in the game, if it has flows."""
    if result.game.attribute(name).family is not None:
        raise LpgameError(f"Attribute {name!r} moves within a family, so it has no flows to plot.")
    return result.game.index(name)


def _short(label: object, length: int = _LONGEST_LABEL) -> str:
    text = printable(label)
    return text if len(text) <= length else text[: length - 1] + "…"


def _ticks(levels: Iterable[object]) -> tuple[range, list[str]]:
    labels = list(map(_short, levels))
    stride = math.ceil(len(labels) / _MOST_TICKS)
    return range(0, len(labels), stride), labels[::stride]
