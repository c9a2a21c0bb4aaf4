"""What a monitor finds, as plain data and as its description."""

from typing import Any

from lpgame.evidence.monitoring.monitor import Monitoring
from lpgame.evidence.monitoring.periods import Period
from lpgame.report.blocks import Axis, Bar, BarChart, BarGroup, Block, Bullets, Figure, Heading, Only, Section, Table
from lpgame.report.data import plain
from lpgame.report.wording import Data, Words, listing, percent, printable

_DEFAULT_TITLE = "Is the card being gamed?"
_FINDINGS = {"gaming": "Gamed", "drift": "Drift", "cannot_tell": "Cannot tell", "nothing": "Fine"}
_CARRYING_SHARE = 0.05  # of the points that liars gain. A column with less is not named
_NO_FIGURE = "-"


def monitoring_data(watch: Monitoring) -> dict[str, Any]:
    """What `lpgame monitor --json` prints. docs/monitoring.md lists the keys."""
    shares = watch.attack.columns["share_of_attack"]
    figures = {
        "title": watch.scenario.title or _DEFAULT_TITLE,
        "finding": watch.finding,
        "strategic_share": watch.strategic_share,
        "expected_cost": watch.expected_cost,
        "expected_cost_today": watch.expected_cost_today,
        "cutoff": watch.cutoff,
        "columns": shares[shares > 0].to_dict(),
        "reference": {
            "rows": watch.reference_rows,
            "approval_rate": watch.reference_approval_rate,
            "bad_rate": watch.reference_bad_rate,
        },
        "decisive": _period(watch.decisive),
        "overall": _period(watch.overall),
        "periods": list(map(_period, watch.periods)),
    }
    data, words = dict(plain(figures)), Words.of_scenario(watch.scenario)
    return data | {"verdict": _verdict(data, words), "notes": _notes(data)}


def describe_monitoring(data: Data, words: Words) -> list[Block]:
    """What `lpgame monitor` shows, from `monitoring_data`."""
    rows = f"{data['overall']['rows']:,} new rows, against {data['reference']['rows']:,} in the reference"
    return [
        Heading(printable(data["title"]), [rows]),
        Bullets(data["verdict"], title="What to do"),
        Section("The periods", [_periods_table(data, words)]),
        Only("page", [Section("The scores around the cut-off", [_scores_figure(data, words)])]),
        Section("The columns", [_columns_table(data)]),
        Bullets(data["notes"], title="Notes"),
    ]


def _period(period: Period) -> dict[str, Any]:
    return vars(period) | {"is_gamed": period.is_gamed, "finding": period.finding}


def _verdict(data: Data, words: Words) -> list[str]:
    period = data["decisive"]
    where = _where(data)
    sentences = _gaming(data, where, words) if period["is_gamed"] else []
    if period["has_drift"] and not period["is_gamed"]:
        shifted = listing(period["shifted"]) if period["shifted"] else "the score"
        sentences.append(f"Fit the card again on newer rows: {shifted} drifted in {where}.")
    if not period["can_tell"]:
        sentences.append(f"There is no telling whether the card is gamed in {where}. {_cure(period, data)}")
    elif not period["is_gamed"]:
        most = percent(max(period["strategic_share"] + period["strategic_margin"], 0.0))
        opening = (
            "That is no mark of gaming" if period["has_drift"] else "Nothing. The rows show no drift and no gaming"
        )
        sentences.append(f"{opening}: at most {most} of the bad {words.many} game the card.")
    return sentences


def _where(data: Data) -> str:
    is_all = data["decisive"]["rows"] == data["overall"]["rows"]
    return "the new rows" if is_all else printable(data["decisive"]["name"])


def _gaming(data: Data, where: str, words: Words) -> list[str]:
    period, share = data["decisive"], data["strategic_share"]
    carrying = [name for name, each in data["columns"].items() if each >= _CARRYING_SHARE]
    return [
        f"The card is gamed in {where}, by {_with_margin(period, 'gaming')} of all {words.many}. At the reference's "
        f"bad rate that is {_with_margin(period, 'strategic')} of the bad ones.",
        f"Put strategic_share = {max(share, 0.01):.2f} in the scenario, and audit again. At that share the card costs "
        f"{words.money(data['expected_cost'])} for each {words.one}, against "
        f"{words.money(data['expected_cost_today'])} ungamed.",
        f"By the scenario's costs, the lies are in {listing(carrying or data['columns'])}.",
    ]


def _cure(period: Data, data: Data) -> str:
    needed = period["rows_needed"]
    if not data["columns"]:
        return "By the scenario's costs no lie gets anyone through, so no number of rows would show a mark."
    if needed is None:
        return (
            "No number of rows would do: the card lets too few through or has too few columns, or the drift is large."
        )
    also = ", and as many in the reference" if needed > data["reference"]["rows"] else ""
    too_few = f"Those {period['rows']:,} rows are too few for the liars that this card lets through."
    return f"{too_few} It takes about {needed:,}{also}."


def _notes(data: Data) -> list[str]:
    notes = ["The reference rows are taken to be ungamed."]
    if len(data["periods"]) > 1:
        notes.append("The margins of all periods hold together, with 95%.")
        if unsure := [each for each in data["periods"] if not each["can_tell"]]:
            needed = max((each["rows_needed"] or 0 for each in unsure), default=0)
            cure = f" A period needs up to {needed:,} rows." if needed else ""
            notes.append(f"The rows are too few to tell gaming in {listing(each['name'] for each in unsure)}.{cure}")
    if unknown := [f"{count:,} in {name}" for name, count in data["overall"]["unknown_values"].items() if count]:
        notes.append(f"The card does not know some values: {listing(unknown)}.")
    return notes


def _with_margin(period: Data, kind: str) -> str:
    share, margin = period[f"{kind}_share"], period[f"{kind}_margin"]
    return _NO_FIGURE if share is None else f"{percent(share)} ± {percent(margin)}"


def _periods_table(data: Data, words: Words) -> Table:
    reference = data["reference"]
    rows = [["Reference", "", f"{reference['rows']:,}", percent(reference["approval_rate"]), "", "", ""]]
    named = [(printable(each["name"]), each) for each in data["periods"]]
    for name, each in [*named, ("All new rows", data["overall"])] if len(named) > 1 else named:
        figures = [f"{each['rows']:,}", percent(each["approval_rate"]), f"{each['score_stability']:.3f}"]
        rows.append(
            [name, _FINDINGS[each["finding"]], *figures, _with_margin(each, "gaming"), _with_margin(each, "strategic")]
        )
    header = ["", "", "Rows", words.approved.capitalize(), "PSI", "Game, of all", "Of the bad"]
    title = f"The score's population stability index (PSI), and the estimated share of {words.many} who game"
    return Table(title, header, rows, text_columns=2, id="periods")


def _columns_table(data: Data) -> Table:
    overall, latest = data["overall"], data["periods"][-1]
    rows = [
        [
            printable(name),
            f"{index:.3f}",
            f"{latest['column_stability'][name]:.3f}",
            f"{overall['unknown_values'][name]:,}",
            percent(data["columns"].get(name, 0.0)),
        ]
        for name, index in overall["column_stability"].items()
    ]
    header = ["Column", "PSI, all new rows", "Latest period", "Unknown values", "Share of the lies"]
    return Table(
        "Each column's stability, and its share of the points that liars would gain", header, rows, id="columns"
    )


def _scores_figure(data: Data, words: Words) -> Figure:
    period, groups = data["decisive"], []
    for band in period["bands"]:
        low, high = band["from_points"], band["below_points"]
        label = (
            f"Below {high:.4g}" if low is None else f"{low:.4g} or more" if high is None else f"{low:.4g} to {high:.4g}"
        )
        side = words.declined if high is not None and high <= data["cutoff"] else words.approved
        groups.append(
            BarGroup(f"{label}, {side}", [Bar(band[key], percent(band[key])) for key in ("expected", "seen")])
        )
    greatest = max(bar.value for group in groups for bar in group.bars)
    chart = BarChart(
        ("Expected", "Seen"), groups, Axis(greatest, f"Share of the {words.many}", lambda share: f"{100 * share:g}%")
    )
    note = (
        f"Expected is the share if the {words.many} had drifted as they did, but nobody lied. Gaming empties the bands "
        "just below the cut-off, and fills those just above. The bands are narrower near the cut-off."
    )
    return Figure(f"Points around the cut-off of {data['cutoff']:g}, in {_where(data)}", chart, note, id="scores")
