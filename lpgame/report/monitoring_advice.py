"""What to do about a monitor's findings, and the notes on them, in sentences from its plain data."""

from lpgame.report.wording import LONG_LIST, Data, Words, listing, percent, printable

_FEW_ROWS = 200  # with fewer, chance alone moves an approval rate by several points
_LEAST_SETTING = 0.01  # of `strategic_share`, which must not be rounded to 0


def verdict(data: Data, words: Words) -> list[str]:
    """What to do, by the decisive period."""
    period = data["decisive"]
    if period["is_gamed"]:
        return _gaming(data, words)
    where = decisive_rows(data)
    drift = [f"Fit the card again on newer rows: {_drifted(period)} drifted in {where}."] if period["has_drift"] else []
    if not period["can_tell"]:
        gamed, today = (words.money(data[key]) for key in ("expected_cost_if_all_game", "expected_cost_today"))
        at_stake = (
            f"If all the bad {words.many} gamed it, the card would cost {gamed} for each {words.one}, "
            f"against {today} while nobody does."
        )
        return [*drift, f"There is no telling whether the card is gamed in {where}. {_cure(period, data)}", at_stake]
    most = (
        f"The interval still allows gaming by up to {_ends(period, 'strategic')[1]} of the bad {words.many}, "
        f"which is {_ends(period, 'gaming')[1]} of all."
    )
    if drift:
        return [*drift, f"The drift does not look like gaming. {most}"]
    together = "Taken together, the" if len(data["periods"]) > 1 else "The"
    return [f"Nothing needs doing. {together} new rows show neither drift nor the mark of gaming. {most}"]


def notes(data: Data, words: Words) -> list[str]:
    """What the verdict leaves out about single periods, and how to read the figures."""
    periods, sentences = data["periods"], []
    if few := [each for each in periods if each["rows"] < _FEW_ROWS]:
        counts = listing((f"{_name(each, data)} ({_rows(each['rows'])})" for each in few), LONG_LIST)
        which = f"rows in {counts}" if len(periods) > 1 else f"new rows ({few[0]['rows']})"
        sentences.append(f"There are very few {which}, so their approval rate and PSI may be mere chance.")
    if len(periods) > 1:
        sentences += _unsure_periods(data)
    if unknown := [f"{count:,} in {name}" for name, count in data["overall"]["unknown_values"].items() if count]:
        sentences.append(f"The card does not know some values: {listing(unknown, LONG_LIST)}.")
    return [
        *sentences,
        "The reference rows are taken to be ungamed. Gaming that they already hold does not show.",
        f"The share who game (gaming_share) is among all {words.many}. The share of the bad (strategic_share) is what "
        f"that means at the reference's bad rate of {percent(data['reference']['bad_rate'])}.",
        "The 95% intervals hold for all periods together, so more periods bring no more false alarms.",
    ]


def decisive_rows(data: Data) -> str:
    """The rows that the verdict is about, as in "the new rows" or "period 2024-03"."""
    return _name(data["decisive"], data)


def _name(period: Data, data: Data) -> str:
    # Not by its name, since a user's period may be called "all" too.
    return "the new rows" if period["rows"] == data["overall"]["rows"] else f"period {printable(period['name'])}"


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _drifted(period: Data) -> str:
    return listing(period["shifted"], LONG_LIST) if period["shifted"] else "the score"


def _ends(period: Data, kind: str) -> tuple[str, str]:
    """An interval, cut to what a share can be."""
    share, margin = period[f"{kind}_share"], period[f"{kind}_margin"]
    low, high = (percent(min(max(end, 0.0), 1.0)) for end in (share - margin, share + margin))
    return low, high


def _gaming(data: Data, words: Words) -> list[str]:
    period, share = data["decisive"], data["strategic_share"]
    greatest_first = sorted(data["columns"].items(), key=lambda pair: -pair[1])
    columns = listing((f"{name} ({percent(each)})" for name, each in greatest_first), LONG_LIST)
    sentences = [
        f"The card is gamed in {decisive_rows(data)}. Put strategic_share = {max(share, _LEAST_SETTING):.2f} in the "
        "scenario, and audit again.",
        f"About {percent(share)} of the bad {words.many} game it, with an interval of "
        f"{' to '.join(_ends(period, 'strategic'))}. Of all {words.many} that is {percent(period['gaming_share'])}, "
        f"with an interval of {' to '.join(_ends(period, 'gaming'))}.",
        f"At that share the card costs {words.money(data['expected_cost'])} for each {words.one}, against "
        f"{words.money(data['expected_cost_today'])} while nobody games.",
        f"The points that liars gain are in {columns}. That is what the scenario's costs predict, and is not "
        "measured on the new rows.",
    ]
    if period["has_drift"]:
        sentences.append(f"There is also a shift in {_drifted(period)}, which may be the lies or ordinary drift.")
    return sentences


def _cure(period: Data, data: Data) -> str:
    """Why a period cannot tell, and how many rows would."""
    rows, needed, reference = period["rows"], period["rows_needed"], data["reference"]["rows"]
    if not data["columns"]:
        return "By the scenario's costs no lie pays, so no number of rows would do."
    if needed is None and len(period["column_stability"]) == 1:
        return "The card has a single column, in which gaming looks just like drift, so no number of rows would do."
    if needed is None:
        return "The card lets too few liars through to stand out from drift, so no number of rows would do."
    reason = "The rows are too few, or the card lets too few liars through."
    if needed <= reference:
        # The estimate leaves out the other rows, so a period can fall short although it has that many.
        usable = " whose levels all occur in the reference" if needed <= rows else ""
        return f"{reason} It takes about {needed:,} new rows{usable}, and there are {rows:,} in all."
    if needed <= rows:
        return f"{reason} The new rows would do, but the reference must grow from {reference:,} to about {needed:,}."
    return (
        f"{reason} It takes about {needed:,} new rows in place of {rows:,}, and the reference must grow from "
        f"{reference:,} to that too."
    )


def _unsure_periods(data: Data) -> list[str]:
    """A note on the periods that more rows would help, and one on those that no number would."""
    unsure, sentences = [each for each in data["periods"] if not each["can_tell"]], []
    for is_hopeless in (False, True):
        if alike := [each for each in unsure if (each["rows_needed"] is None) == is_hopeless]:
            neediest = max(alike, key=lambda each: (each["rows_needed"] or 0) - each["rows"])
            where, lead = _name(neediest, data), ""
            if len(alike) > 1:
                lead = "" if is_hopeless else f"Take {where}. "
                where = f"periods {listing((each['name'] for each in alike), LONG_LIST)}"
            sentences.append(f"There is no telling whether the card is gamed in {where}. {lead}{_cure(neediest, data)}")
    return sentences
