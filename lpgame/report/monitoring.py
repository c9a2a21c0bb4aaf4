"""What a monitor finds, as plain data and as its description."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from lpgame.report.blocks import Axis, Bar, BarChart, BarGroup, Block, Bullets, Figure, Heading, Section, Table
from lpgame.report.charts import share_tick
from lpgame.report.data import plain
from lpgame.report.monitoring_advice import decisive_rows, interval, notes, verdict
from lpgame.report.wording import LONG_LIST, Data, Words, listing, percent, printable

if TYPE_CHECKING:  # every command imports this file, and the monitor loads a compiler that scoring must not wait for
    from lpgame.scorecards.monitor.monitor import Monitoring
    from lpgame.scorecards.monitor.periods import Period

_DEFAULT_TITLE = "Is the card being gamed?"
_FINDINGS = {
    "gaming": "Gamed",
    "suspicious": "Suspicious",
    "drift": "Drift",
    "cannot_tell": "Cannot tell",
    "nothing": "Fine",
}
_NO_FIGURE = "-"
_COLUMNS_ABREAST = 5


def monitoring_data(watch: "Monitoring") -> dict[str, Any]:
    """What `lpgame monitor --json` prints. docs/scorecards/monitoring.md lists the keys."""
    figures = {
        "title": watch.scenario.title or _DEFAULT_TITLE,
        "finding": watch.finding,
        "strategic_share": watch.strategic_share,
        "expected_cost": watch.expected_cost,
        "expected_cost_today": watch.expected_cost_today,
        "expected_cost_if_all_game": watch.expected_cost_if_all_game,
        "cutoff": watch.cutoff,
        "columns": watch.columns,
        "controls": watch.controls,
        "reference": {
            "rows": watch.reference_rows,
            "unlabelled_rows": watch.unlabelled_rows,
            "approval_rate": watch.reference_approval_rate,
            "bad_rate": watch.reference_bad_rate,
        },
        "decisive": _period(watch.decisive),
        "overall": _period(watch.overall),
        "periods": list(map(_period, watch.periods)),
    }
    data, words = dict(plain(figures)), Words.of_scenario(watch.scenario)
    return data | {"verdict": verdict(data, words), "notes": notes(data, words)}


def describe_monitoring(data: Data, words: Words) -> list[Block]:
    """What `lpgame monitor` shows, from `monitoring_data`."""
    rows = f"Rows: {data['overall']['rows']:,} new, and {data['reference']['rows']:,} in the reference"
    return [
        Heading(printable(data["title"]), [rows]),
        Bullets(data["verdict"], title="What to do"),
        Section("The periods", [_periods_table(data, words), _approvals_figure(data, words)]),
        Section("The columns", [_moves_table(data, words), _columns_table(data), *_columns_by_period(data)]),
        Section("The cheapest lie", [_shares_table(data, words), _scores_figure(data, words)]),
        Bullets(data["notes"], title="Notes"),
    ]


def _period(period: "Period") -> dict[str, Any]:
    return vars(period) | {"is_gamed": period.is_gamed, "can_tell": period.can_tell, "finding": period.finding}


def _share(share: float | None) -> str:
    return _NO_FIGURE if share is None else percent(share)


def _index(index: float | None) -> str:
    return _NO_FIGURE if index is None else f"{index:.3f}"


def _named_periods(data: Data) -> list[tuple[str, Data]]:
    named = [(printable(each["name"]), each) for each in data["periods"]] if len(data["periods"]) > 1 else []
    return [*named, ("All new rows", data["overall"])]


def _periods_table(data: Data, words: Words) -> Table:
    reference = data["reference"]
    rows = [["Reference", "", f"{reference['rows']:,}", "", percent(reference["approval_rate"]), "", ""]]
    for name, each in _named_periods(data):
        shares = [percent(each[key]) for key in ("expected_approval_rate", "approval_rate", "most_let_through")]
        rows.append([name, _FINDINGS[each["finding"]], f"{each['rows']:,}", *shares, _index(each["score_stability"])])
    header = ["Period", "Finding", "Rows", "Expected", words.approved.capitalize(), "Most let through", "PSI"]
    title = (
        f"The share {words.approved}, as expected and as seen; the share of the bad that may have got through by "
        "lying; and the score's population stability index (PSI)"
    )
    return Table(title, header, rows, text_columns=2, id="periods")


def _approvals_figure(data: Data, words: Words) -> Figure:
    groups = [
        BarGroup(name, [Bar(each[key], percent(each[key])) for key in ("expected_approval_rate", "approval_rate")])
        for name, each in _named_periods(data)
    ]
    chart = BarChart(("Expected", "Seen"), groups, Axis(1.0, f"Share {words.approved}", share_tick))
    note = "Expected is what the columns that cannot be faked predict. A lie that works lengthens the second bar."
    return Figure(f"The share of the {words.many} who are {words.approved}", chart, note, id="approvals")


def _moves_table(data: Data, words: Words) -> Table:
    rows = []
    for name, each in _named_periods(data):
        moves = [f"{printable(column)} {gain:+.3g}" for column, gain in each["moved"].items()]
        rows.append([name, ", ".join(moves) or "none", listing(each["marked"], LONG_LIST)])
    title = f"The columns that can be faked and have clearly moved, in points for each {words.one}"
    return Table(title, ["Period", "Moved", "Mark of lies in"], rows, text_columns=3, id="moved")


def _shares_table(data: Data, words: Words) -> Table:
    rows = [
        [name, *(interval(each, kind) or _NO_FIGURE for kind in ("gaming", "strategic"))]
        for name, each in _named_periods(data)
        if each["gaming_share"] is not None
    ]
    title = f"The share of the {words.many} who tell the cheapest lie, as 95% intervals that hold together"
    return Table(title, ["Period", "Of all", "Of the bad"], rows, id="shares")


def _columns_table(data: Data) -> Table:
    overall = data["overall"]
    rows = [
        [
            printable(name),
            "no" if name in data["controls"] else "yes",
            "yes" if name in overall["shifted"] else "no",
            _index(index),
            f"{overall['unknown_values'][name]:,}",
        ]
        for name, index in overall["column_stability"].items()
    ]
    header = ["Column", "Can be faked", "Shifted", "PSI", "Unknown values"]
    return Table("Each column in all new rows", header, rows, text_columns=3, id="columns")


def _columns_by_period(data: Data) -> list[Block]:
    """A few columns to a table, so that a card of any size fits the screen."""
    if len(data["periods"]) == 1:
        return []

    def cell(period: Data, name: str) -> str:
        mark = "* " if name in period["shifted"] else ""
        unknown = f" ({count:,})" if (count := period["unknown_values"][name]) else ""
        return f"{mark}{_index(period['column_stability'][name])}{unknown}"

    names, tables = list(data["overall"]["column_stability"]), list[Block]()
    title = "Each column's PSI by period. A * marks a shift, and brackets count unknown values"
    for start in range(0, len(names), _COLUMNS_ABREAST):
        some = names[start : start + _COLUMNS_ABREAST]
        rows = [[printable(each["name"]), *(cell(each, name) for name in some)] for each in data["periods"]]
        tables.append(Table(title, ["Period", *map(printable, some)], rows, id=f"stability-{len(tables) + 1}"))
    return tables


def _scores_figure(data: Data, words: Words) -> Figure:
    bands, cutoff = data["decisive"]["bands"], data["cutoff"]
    # The edge at the cut-off may lie a rounding below it.
    at_cutoff = min(bands[1:], key=lambda band: abs(band["from_points"] - cutoff))
    divider = f"Cut-off: {words.approved} at {cutoff:g} points or more"
    groups = [
        BarGroup(
            name,
            [Bar(band[key] or 0.0, _share(band[key])) for key in ("expected", "seen")],
            divider=divider if band is at_cutoff else "",
        )
        for name, band in zip(_band_names(bands), bands, strict=True)
    ]
    greatest = max(bar.value for group in groups for bar in group.bars)
    chart = BarChart(("Expected", "Seen"), groups, Axis(greatest, f"Share of the {words.many}", share_tick))
    note = (
        f"Expected is the share if the {words.many} had drifted as they did, but nobody lied. That lie empties the "
        "bands just below the cut-off, and fills those just above. The bands are of unequal width, so compare the two "
        "bars of a band, and not one band with another."
    )
    return Figure(f"Points in {decisive_rows(data)}, expected and seen", chart, note, id="scores")


def _band_names(bands: Sequence[Data]) -> list[str]:
    """With a decimal more than the narrowest band needs, so that no two edges print alike on any scale."""
    edges = [band["from_points"] for band in bands[1:]]
    narrowest = min(high - low for low, high in pairwise(edges))
    decimals = max(1 - math.floor(math.log10(narrowest)), 0)
    texts = [f"{round(edge, decimals) + 0.0:.{decimals}f}" for edge in edges]
    return [f"<{texts[0]}", *(f"{low} to <{high}" for low, high in pairwise(texts)), f"{texts[-1]}+"]
