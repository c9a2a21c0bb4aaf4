"""The description of a card's validation, from its plain data."""

from lpgame.evidence.split import HELD_OUT, TRAINING
from lpgame.report.blocks import Block, Paragraph, Section, Table
from lpgame.report.tables import card_title
from lpgame.report.wording import Data, Words, listing, percent, printable

_ABSENT = "-"
_LEAST_PERCENT = 0.0005  # a share below this would be shown as 0.0%


def describe_validation(data: Data, words: Words, *, is_folded: bool = False) -> list[Block]:
    """The card with the figures of its levels, what its scores stand for, and how the folds' cards differ."""
    return [
        Section("The card", [_levels(data, words)], is_folded),
        Section("What a score stands for", [Paragraph(_odds_in_words(data, words)), *_bands(data, words)], is_folded),
        Section("The card's attributes", [_attributes(data), *_changes(data, words)], is_folded),
    ]


def _rate(share: float | None) -> str:
    if share is None:
        return _ABSENT
    return "<0.1%" if 0 < share < _LEAST_PERCENT else percent(share)


def _levels(data: Data, words: Words) -> Table:
    def price(level: Data) -> str:
        if level["price"] is not None:
            return words.money(level["price"])
        return "cannot" if level["cannot_be_faked"] else _ABSENT

    rows = [
        [
            printable(each["attribute"]),
            printable(each["level"]),
            f"{each['points']:g}",
            _rate(each["share"]),
            _rate(each["bad_rate"]),
            price(each),
        ]
        for each in data["levels"]
    ]
    checked = f", with {listing(data['checks'])} in force" if data["checks"] else ""
    title = (
        f"{card_title(data['cutoff'], words)}.\nShares and bad rates are of the training rows. The price is the median "
        f"that bad {words.many} with fewer points in the attribute pay to show the level, if they can{checked}"
    )
    header = ["Attribute", "Level", "Points", "Share", "Bad rate", "Price to fake"]
    return Table(title, header, rows, text_columns=2, id="card")


def _odds_in_words(data: Data, words: Words) -> str:
    odds = data["odds"]
    if not data["odds_hold"]:
        return (
            f"The {data['basis']} contradict the odds that the fit gives the scores. "
            "Go by the observed bad rates of the bands."
        )
    ratio = f"{odds['odds']:,.0f}" if 100 <= odds["odds"] < 1e9 else f"{odds['odds']:.3g}"
    stands_for = f"odds of {ratio} good to 1 bad among today's {words.many}"
    if odds["kind"] == "curve":
        claim = (
            "The scenario's scale does not hold for this card, and no one number of points doubles the odds. "
            "The stated bad rates are measured band by band on the training rows."
        )
    elif odds["doubling"] is None:
        return f"More points are no safer on this card: every score stands for {stands_for}."
    else:
        claim = f"{odds['points']:g} points stand for {stands_for}, and {odds['doubling']:.4g} more double the odds."
        if odds["kind"] == "line":
            claim = f"The scenario's scale does not hold for this card. As measured on the training rows, {claim}"
    return f"{claim} The cut-off stands for a bad rate of {_rate(odds['bad_rate_at_cutoff'])} while nobody games."


def _band_name(band: Data) -> str:
    low, high = band["from_points"], band["below_points"]
    if low is None:
        return "all" if high is None else f"<{high:g}"
    return f"{low:g}+" if high is None else f"{low:g} to <{high:g}"


def _bands(data: Data, words: Words) -> list[Block]:
    rows = []
    for band in data["bands"]:
        decision = words.approved if band["is_approved"] else words.declined
        rates = [_rate(band[name]) for name in ("share", "stated_bad_rate", "observed_bad_rate")]
        evidence = [f"{percent(band['low'])} to {percent(band['high'])}", "yes" if band["agrees"] else "no"]
        rows.append([_band_name(band), decision, *rates, *(evidence if band["rows"] else [_ABSENT] * 2)])
    header = ["Points", "Decision", "Share", "Stated", "Observed", "95% interval", "Agree"]
    notes = ["By chance alone, about one band in twenty disagrees."]
    if data["basis"] == HELD_OUT:
        notes.append(
            "Each row has the chance that its own fold's card states, and is in the band where this card states that."
        )
    if data["basis"] == TRAINING:
        notes = ["No rows were held out. The odds were fitted to these very rows, so their agreement proves nothing."]
    table = Table(f"Stated and observed bad rates, on {data['basis']}", header, rows, text_columns=2, id="bands")
    return [table, Paragraph(" ".join(notes), is_aside=True)]


def _changes(data: Data, words: Words) -> list[Block]:
    by_fold = data["changed_by_fold"]
    if not by_fold:
        return []
    sentence = (
        f"The cards of the {len(by_fold)} folds decide {_rate(data['changed_decisions'])} of their held-out "
        f"{words.many} otherwise than this card does: from {_rate(min(by_fold))} to {_rate(max(by_fold))} by fold."
    )
    return [Paragraph(sentence)]


def _attributes(data: Data) -> Table:
    folds = len(data["changed_by_fold"])
    header = ["Attribute", "Weight", "Folds' cards with it"][: 3 if folds else 2]
    rows = [
        [printable(each["attribute"]), f"{each['weight']:.1f}", f"{each['folds']} of {folds}"][: len(header)]
        for each in data["attributes"]
    ]
    return Table(
        "Attributes by weight: the standard deviation of their points on this card", header, rows, id="weights"
    )
