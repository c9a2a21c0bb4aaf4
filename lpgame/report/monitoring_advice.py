"""What to do about a monitor's findings, and the notes on them, in sentences from its plain data."""

from lpgame.report.wording import LONG_LIST, Data, Words, listing, percent

_FEW_ROWS = 200  # with fewer, chance alone moves an approval rate by several points


def verdict(data: Data, words: Words) -> list[str]:
    """What to do, by the decisive period."""
    period, where = data["decisive"], decisive_rows(data)
    if period["lacks_declined"]:
        return [_without_declined(where, words)]
    if period["finding"] == "gaming":
        return [*_gaming(data, words), *_evidence_of_lies(data, words)]
    if period["finding"] == "suspicious":
        action = (
            f"Verify {period['rows_to_verify']:,} {words.many} who were {words.approved} in {where}, drawn at random. "
            f"More were {words.approved} than expected, and these rows cannot tell liars from better {words.many}. If "
            "none of the sample has lied, give the verified columns as trusted."
        )
        return [action, *_evidence_of_lies(data, words)]
    most = f"At most {percent(period['most_let_through'])} of the bad {words.many} got through by lying."
    drift = [f"Fit the card again on newer rows: {_drifted(period)} drifted in {where}."] if period["has_drift"] else []
    if not period["can_tell"]:
        doubt = f"There is no telling whether the card is gamed in {where}. {most} {_cure(period, data)}"
        return [
            *drift,
            doubt,
            *_cost(data, words, f"If all the bad {words.many} gamed it", "expected_cost_if_all_game"),
        ]
    if drift:
        return [*drift, f"The drift does not look like gaming. {most}"]
    together = "Taken together, the" if len(data["periods"]) > 1 else "The"
    return [f"Nothing needs doing. {together} new rows show neither drift nor a mark of lies. {most}"]


def notes(data: Data, words: Words) -> list[str]:
    """What the verdict leaves out about single periods, and what the figures assume."""
    periods, reference, sentences = data["periods"], data["reference"], []
    if few := [each for each in periods if each["rows"] < _FEW_ROWS]:
        counts = listing((f"{_name(each, data)} ({_rows(each['rows'])})" for each in few), LONG_LIST)
        which = f"rows in {counts}" if len(periods) > 1 else f"new rows ({few[0]['rows']})"
        sentences.append(f"There are very few {which}, so their approval rate and PSI may be mere chance.")
    others = [each for each in periods if each != data["decisive"]] if len(periods) > 1 else []
    if booked := [each["name"] for each in others if each["lacks_declined"]]:
        sentences.append(f"{_without_declined(_periods(booked), words)} They are no part of all new rows together.")
    if unsure := [each["name"] for each in others if each["finding"] == "cannot_tell" and each["name"] not in booked]:
        sentences.append(f"One period at a time, there is no telling whether the card is gamed in {_periods(unsure)}.")
    if unknown := [f"{count:,} in {name}" for name, count in data["overall"]["unknown_values"].items() if count]:
        sentences.append(f"The card does not know some values: {listing(unknown, LONG_LIST)}.")
    if reference["unlabelled_rows"]:
        sentences.append(
            f"{reference['unlabelled_rows']:,} rows of the reference have no outcome. They are taken to be as bad as "
            "the rows of the nearest scores that have one."
        )
    controls = f"with the same {listing(data['controls'], LONG_LIST)}" if data["controls"] else "as a whole"
    return [
        *sentences,
        "The reference rows are taken to be ungamed. Gaming that they already hold does not show.",
        f"The most let through is a 97.5% bound. It assumes that {percent(reference['bad_rate'])} of the {words.many} "
        f"are bad, as in the reference, and that honest ones are no worse than the reference's {controls}, unless "
        "their scores show it.",
    ]


def interval(period: Data, kind: str) -> str | None:
    """The interval of the "gaming" or the "strategic" share, cut to what a share can be. None if it is unknown."""
    share, margin = period[f"{kind}_share"], period[f"{kind}_margin"]
    if share is None or margin is None:
        return None
    return f"{percent(max(share - margin, 0.0))} to {percent(min(share + margin, 1.0))}"


def decisive_rows(data: Data) -> str:
    """The rows that the verdict is about, as in "the new rows" or "period 2024-03"."""
    return _name(data["decisive"], data)


def _name(period: Data, data: Data) -> str:
    # Not by its name, since a user's period may be called "all" too.
    is_all = len(data["periods"]) == 1 or period == data["overall"]
    return "the new rows" if is_all else _periods([period["name"]])


def _periods(names: list[str]) -> str:
    return f"period{'s' * (len(names) > 1)} {listing(names, LONG_LIST)}"


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _drifted(period: Data) -> str:
    return listing(period["shifted"], LONG_LIST) if period["shifted"] else "the score"


def _without_declined(where: str, words: Words) -> str:
    return (
        f"Nobody is {words.declined} in {where}. Give all {words.many} as they applied, the {words.declined} too. If "
        f"these are all, everyone gets through: verify some."
    )


def _gaming(data: Data, words: Words) -> list[str]:
    period, share = data["decisive"], data["strategic_share"]
    sentences = [
        f"The card is gamed in {decisive_rows(data)}: rows that were {words.approved} bear the mark of lies in "
        f"{listing(period['marked'], LONG_LIST)}. Put strategic_share = {share:.2f} in the scenario, and audit again."
    ]
    if period["strategic_share"] is not None and period["strategic_share"] > period["strategic_margin"]:
        estimate = f"If the lies are the cheapest, {interval(period, 'strategic')} of the bad {words.many} tell them."
        return [*sentences, estimate, *_cost(data, words, "At that setting", "expected_cost")]
    return [*sentences, "That share is a least figure: it counts only the liars who got through."]


def _evidence_of_lies(data: Data, words: Words) -> list[str]:
    period = data["decisive"]
    sentences = [
        f"{percent(period['approval_rate'])} were {words.approved}, where {percent(period['expected_approval_rate'])} "
        f"were expected. Up to {percent(period['most_let_through'])} of the bad {words.many} may have got through "
        "by lying."
    ]
    if data["columns"]:
        columns = listing((f"{name} ({percent(share)})" for name, share in data["columns"].items()), LONG_LIST)
        sentences.append(f"The points that these {words.many} have gained are in {columns}.")
    if period["has_drift"]:
        sentences.append(f"There is also a shift in {_drifted(period)}, which may be lies or ordinary drift.")
    return sentences


def _cost(data: Data, words: Words, condition: str, key: str) -> list[str]:
    """What gaming costs, if the reference has the outcomes to tell."""
    if data[key] is None:
        return []
    gamed, today = words.money(data[key]), words.money(data["expected_cost_today"])
    return [f"{condition}, the card would cost {gamed} for each {words.one}, against {today} while nobody games."]


def _cure(period: Data, data: Data) -> str:
    """What would tell: more rows, or a verified sample."""
    rows, needed, reference = period["rows"], period["rows_needed"], data["reference"]["rows"]
    sample = f"verify {period['rows_to_verify']:,} random rows that passed."
    if needed is None:
        return f"Scores have sunk, which can hide lies, so {sample}"
    if needed <= min(rows, reference):
        return f"There are rows enough, so {sample}"
    if needed <= reference:
        return f"It takes about {needed:,} new rows, and there are {rows:,}. Or {sample}"
    return f"It takes about {needed:,} new rows, and as many in the reference. Or {sample}"
