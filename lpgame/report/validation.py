"""The description of a card's validation, from its plain data."""

from collections.abc import Sequence

from lpgame.evidence.split import HELD_OUT, TRAINING
from lpgame.report.blocks import Block, Paragraph, Section, Table
from lpgame.report.tables import card_title
from lpgame.report.wording import Data, Words, listing, percent, printable

_ABSENT = "-"
_TURN = " (turns here)"
_RANKED = {"card": "This card", "current": "Your rule"}
_RANKING_HEADER = {
    "gini_today": "Gini today",
    "gini_attacked": "Gini gamed",
    "ks_today": "KS today",
    "ks_attacked": "KS gamed",
}
_LEAST_PERCENT = 0.0005  # a share below this would be shown as 0.0%


def describe_validation(data: Data, words: Words, *, is_folded: bool = False) -> list[Block]:
    """The card with the figures of its levels, what its scores stand for, and how the folds' cards differ.

    An audit that was saved earlier may lack the user's card, the ranking and some of the columns.
    """
    checked = f", with {listing(data['checks'])} in force" if data["checks"] else ""
    title = (
        f"{card_title(data['cutoff'], words)}.\nShares and bad rates are of the training rows. The price is the median "
        f"that bad {words.many} with fewer points in the attribute pay to show the level, if they can{checked}"
    )
    own_title = "Your card, with the same figures"
    return [
        Section("The card", [_levels(title, data["levels"], words, "card")], is_folded),
        Section("Your card", [_levels(own_title, data.get("own_levels") or [], words, "own-card")], is_folded),
        Section("How well it ranks", [_ranking(data)], is_folded),
        Section("What a score stands for", [Paragraph(_odds_in_words(data, words)), *_bands(data, words)], is_folded),
        Section("The card's attributes", [_attributes(data), *_changes(data, words)], is_folded),
    ]


def _rate(share: float | None) -> str:
    if share is None:
        return _ABSENT
    return "<0.1%" if 0 < share < _LEAST_PERCENT else percent(share)


def _levels(title: str, levels: Sequence[Data], words: Words, table_id: str) -> Table:
    def price(level: Data) -> str:
        if level["price"] is None:
            return "cannot" if level["cannot_be_faked"] else _ABSENT
        return words.money(level["price"]) + (f", {level['catch']:.0%} caught" if level.get("catch") else "")

    rows = [
        [
            printable(each["attribute"]),
            printable(each["level"]) + (_TURN if each.get("turns") else ""),
            _ABSENT if each["points"] is None else f"{each['points']:g}",
            _rate(each["share"]),
            _rate(each["bad_rate"]),
            price(each),
        ]
        for each in levels
    ]
    header = ["Attribute", "Level", "Points", "Share", "Bad rate", "Price to fake"]
    return Table(title, header, rows, text_columns=2, id=table_id)


def _ranking(data: Data) -> Table:
    rows = [
        [_RANKED[rule], *(percent(figures[name]) for name in _RANKING_HEADER)]
        for rule, figures in data.get("ranking", {}).items()
    ]
    title = f"Gini and KS on {data['basis']}, today and by what liars show at the scenario's costs"
    return Table(title, ["", *_RANKING_HEADER.values()], rows, id="card-ranking")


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
    folds, rows = len(data["changed_by_fold"]), []
    for each in data["attributes"]:
        value = f"{each['information_value']:.3f}" if "information_value" in each else _ABSENT
        rows.append(
            [printable(each["attribute"]), printable(each.get("cost", _ABSENT)), value, f"{each['weight']:.1f}"]
        )
        rows[-1] += [f"{each['folds']} of {folds}"] if folds else []
    header = ["Attribute", "Cost to fake", "Information value", "Weight", *(["Folds' cards with it"] if folds else [])]
    title = "Attributes by weight: the standard deviation of their points on this card"
    return Table(title, header, rows, text_columns=2, id="weights")
