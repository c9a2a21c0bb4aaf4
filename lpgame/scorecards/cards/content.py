"""What a card holds, checked. The formats and the scoring work on this, and `Scorecard` offers them to users."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

import pandas as pd

from lpgame.model.errors import LpgameError, check_number
from lpgame.model.read_only import ReadOnlyDict
from lpgame.model.stakes import TIE
from lpgame.scorecards.cards.labels import bins_of_labels, listed, saved_bins
from lpgame.scorecards.cards.peers.special import SpecialCodes, check_codes_known, open_groups, with_codes
from lpgame.scorecards.cards.peers.tables import peer_card
from lpgame.scorecards.cards.points_table import ANY_POINTS, TABLE_COLUMNS, Points, checked_points, matched_points
from lpgame.tables.bins import Bins

UNSEEN_LABEL = "(other)"  # how the values without a level are shown
MOST_CHECKS = 6  # on one card. Its SQL and its attack go through all sets of them

ReasonCode: TypeAlias = str | Mapping[str, str]  # of one attribute, or of each of its levels by label
Baseline: TypeAlias = float | tuple[str, ...]  # points, or the labels of the levels whose best points count
ReasonAlgorithm: TypeAlias = Literal["pointsBelow", "pointsAbove"]  # PMML's words

_TURNED: dict[ReasonAlgorithm | None, ReasonAlgorithm | None] = {
    None: None,
    "pointsBelow": "pointsAbove",
    "pointsAbove": "pointsBelow",
}


@dataclass(frozen=True, eq=False)
class CardContent:
    """The fields of a `Scorecard`, which describes them. Make one with `checked_content`."""

    points: Mapping[str, Points]
    cutoff: float
    bins: Mapping[str, Bins] = field(repr=False)
    unseen_points: Mapping[str, float] = field(repr=False)
    tolerance: float = field(repr=False)
    reason_codes: Mapping[str, ReasonCode] = field(repr=False)
    baselines: Mapping[str, Baseline] = field(repr=False)
    reason_algorithm: ReasonAlgorithm | None = field(repr=False)
    checks: Mapping[str, tuple[str, ...]] = field(repr=False)
    check_prices: Mapping[str, float] = field(repr=False)


def checked_content(
    points: Any,
    cutoff: float,
    bins: Mapping[str, Bins] | None = None,
    unseen_points: Mapping[str, float] | None = None,
    tolerance: float | None = None,
    *,
    reason_codes: Mapping[str, ReasonCode] | None = None,
    baselines: Mapping[str, Baseline] | None = None,
    reason_algorithm: ReasonAlgorithm | None = None,
    checks: Mapping[str, Sequence[str]] | None = None,
    check_prices: Mapping[str, float] | None = None,
) -> CardContent:
    """A read-only copy of what a user or a file gives for a card."""
    cutoff = check_number("The cutoff", cutoff, "(-inf, inf)")
    if tolerance is None:
        tolerance = default_tolerance(cutoff)
    if peer := peer_card(points):
        if bins:
            raise LpgameError("A peer's card brings its own bins. Leave bins out.")
        points, bins, unseen_points = peer.points, peer.bins, {**peer.unseen_points, **(unseen_points or {})}
    checked = checked_points(points)
    if bins:
        checked = _points_on_bins(checked, bins)
    baselines = _checked_baselines(baselines or {}, checked)
    _check_algorithm(reason_algorithm, baselines, checked)
    return CardContent(
        points=checked,
        cutoff=cutoff,
        bins=ReadOnlyDict(bins or {}),
        unseen_points=_checked_unseen_points(unseen_points or {}, bins or {}),
        tolerance=check_number("The tolerance", tolerance),
        reason_codes=_checked_reason_codes(reason_codes or {}, checked),
        baselines=baselines,
        reason_algorithm=reason_algorithm,
        checks=_checked_checks(checks or {}, checked),
        check_prices=_checked_prices(check_prices or {}, checks or {}),
    )


def changed(card: CardContent, **changes: Any) -> CardContent:
    """The card with some fields replaced, checked anew."""
    return checked_content(**{each.name: getattr(card, each.name) for each in fields(CardContent)} | changes)


def default_tolerance(cutoff: float) -> float:
    return TIE * max(1.0, abs(cutoff))


def least_approved(card: CardContent) -> float:
    """The least score that the card approves, rounding included."""
    return card.cutoff - card.tolerance


def points_by_label(card: CardContent, name: str) -> Mapping[str, float]:
    """One attribute's points. If the card has bins, they are in the order of the levels."""
    points = card.points[name]
    if not isinstance(points, Mapping):
        raise LpgameError(
            f"The card lacks the labels of the levels of {name!r}, whose points are a list. "
            "Give them by label, as in {'<660': 0, '660+': 20}."
        )
    return points


def has_whole_points(card: CardContent) -> bool:
    """Whether all points are whole numbers, and small enough for a float to hold each exactly."""
    amounts = [points for name in card.points for points in points_by_label(card, name).values()]
    amounts += card.unseen_points.values()
    return all(points.is_integer() and abs(points) <= 2**sys.float_info.mant_dig for points in amounts)


def points_frame(card: CardContent) -> pd.DataFrame:
    """The points, with one row for each level."""
    entries = []
    for name in card.points:
        entries += [(name, label, points) for label, points in points_by_label(card, name).items()]
        if name in card.unseen_points:
            entries.append((name, UNSEEN_LABEL, card.unseen_points[name]))
    table = pd.DataFrame(entries, columns=list(TABLE_COLUMNS))
    return table.astype({"points": "int64"}) if has_whole_points(card) else table


def with_bins(card: CardContent) -> CardContent:
    """The card with bins: its own, or those that its labels prove."""
    if not card.points:
        raise LpgameError("The card has no attributes. Give it points for at least one.")
    if card.bins:
        for bins in card.bins.values():
            check_codes_known(bins)
        return card
    proved = {name: bins_of_labels(name, list(points_by_label(card, name))) for name in card.points}
    return changed(card, bins=proved)


def as_saved(card: CardContent) -> CardContent:
    """A card from one of lpgame's files. It gets bins only if it has none, and the grammar refuses its labels."""
    with suppress(LpgameError):
        if not card.bins:
            with_bins(card)
        return card
    with suppress(LpgameError):  # it can then be attacked on a scenario's bins alone, as when it was saved
        saved = {name: saved_bins(name, points_by_label(card, name)) for name in card.points}
        bins = {name: own for name, (own, _) in saved.items()}
        return changed(card, bins=bins, points={name: points for name, (_, points) in saved.items()})
    return card


def with_special_codes(card: CardContent, codes: Mapping[str, SpecialCodes]) -> CardContent:
    """The card with these codes, by attribute, where it has points for codes that it does not name."""
    points: dict[str, Any] = dict(card.points)
    bins = dict(card.bins)
    for name, own in codes.items():
        if open_groups(bins[name]):
            bins[name], points[name] = with_codes(bins[name], points_by_label(card, name), own)
    return changed(card, points=points, bins=bins)


def with_signs_turned(card: CardContent) -> CardContent:
    """The same rule as a card on which more points mean more risk."""
    points: dict[str, Points] = {}
    for name, own in card.points.items():
        if isinstance(own, Mapping):
            points[name] = {label: -each for label, each in own.items()}
        else:
            points[name] = tuple(-each for each in own)
    unseen_points = {name: -each for name, each in card.unseen_points.items()}
    return changed(
        card,
        points=points,
        cutoff=-card.cutoff,
        unseen_points=unseen_points,
        baselines={name: -each if isinstance(each, float) else each for name, each in card.baselines.items()},
        reason_algorithm=_TURNED[card.reason_algorithm],
    )


def _points_on_bins(points: Mapping[str, Points], bins: Mapping[str, Bins]) -> Mapping[str, Points]:
    """The points by label, in the order of the levels."""
    if set(points) != set(bins):
        raise LpgameError(f"The card has points for {listed(points)}, but bins for {listed(bins)}. Give both for each.")
    matched: dict[str, Points] = {}
    for name, given in points.items():
        by_label = matched_points(bins[name], given)
        if others := list(by_label)[len(bins[name].labels) :]:
            raise LpgameError(f"The card has points for {listed(others)} of {name!r}, which its bins lack.")
        matched[name] = ReadOnlyDict(by_label)
    return ReadOnlyDict(matched)


def _checked_unseen_points(unseen_points: Mapping[str, float], bins: Mapping[str, Bins]) -> Mapping[str, float]:
    checked = {}
    for name, points in unseen_points.items():
        if name not in bins:
            raise LpgameError(f"The card has unseen_points for {name!r}, but no bins to say which values are unseen.")
        checked[name] = check_number(f"The unseen_points of {name!r}", points, ANY_POINTS)
    return ReadOnlyDict(checked)


def _checked_reason_codes(codes: Mapping[str, ReasonCode], points: Mapping[str, Points]) -> Mapping[str, ReasonCode]:
    _check_attributes("reason_codes", codes, points)
    checked: dict[str, ReasonCode] = {}
    for name, own in codes.items():
        by_label = own if isinstance(own, Mapping) else {UNSEEN_LABEL: own}
        _check_labels("reason_codes", name, [label for label in by_label if label != UNSEEN_LABEL], points[name])
        if not all(isinstance(code, str) and code.strip() for code in by_label.values()):
            raise LpgameError(f"The reason_codes of {name!r} are {own!r}. Give a text, or a text for each label.")
        checked[name] = ReadOnlyDict(own) if isinstance(own, Mapping) else own
    return ReadOnlyDict(checked)


def _checked_baselines(baselines: Mapping[str, Baseline], points: Mapping[str, Points]) -> Mapping[str, Baseline]:
    _check_attributes("baselines", baselines, points)
    checked: dict[str, Baseline] = {}
    for name, own in baselines.items():
        if isinstance(own, list | tuple):
            _check_labels("baselines", name, list(own), points[name])
            checked[name] = tuple(own)
        else:
            checked[name] = float(check_number(f"The baseline of {name!r}", own, "(-inf, inf)"))
    return ReadOnlyDict(checked)


def _checked_checks(checks: Mapping[str, Sequence[str]], points: Mapping[str, Points]) -> Mapping[str, tuple[str, ...]]:
    if not isinstance(checks, Mapping) or not all(isinstance(name, str) and name.strip() for name in checks):
        raise LpgameError(f"The checks are {checks!r}. Give each name its columns, as in {{'payslip': ['income']}}.")
    if len(checks) > MOST_CHECKS:
        raise LpgameError(f"A card can carry {MOST_CHECKS} checks, not {len(checks)}. Join those that run together.")
    checked = {}
    for name, given in checks.items():
        columns = [given] if isinstance(given, str) else given
        if not isinstance(columns, list | tuple) or not columns or not all(isinstance(each, str) for each in columns):
            raise LpgameError(f"The check {name!r} verifies {given!r}. Give a list of the card's attributes.")
        if others := [column for column in columns if column not in points]:
            raise LpgameError(f"The check {name!r} verifies {listed(others)}, for which the card has no points.")
        checked[name] = tuple(dict.fromkeys(columns))
    return ReadOnlyDict(checked)


def _checked_prices(prices: Mapping[str, float], checks: Mapping[str, object]) -> Mapping[str, float]:
    """Prices only choose among checks, so a lone one needs none."""
    if not prices and len(checks) == 1:
        prices = dict.fromkeys(checks, 0.0)
    if not isinstance(prices, Mapping) or set(prices) != set(checks):
        raise LpgameError(f"The check_prices are {prices!r}. Give one for each of the card's checks, by its name.")
    return ReadOnlyDict({name: float(check_number(f"The price of check {name!r}", prices[name])) for name in checks})


def _check_algorithm(
    algorithm: ReasonAlgorithm | None, baselines: Mapping[str, Baseline], points: Mapping[str, Points]
) -> None:
    if algorithm not in list(_TURNED):
        raise LpgameError(f"The reason_algorithm is {algorithm!r}. Give 'pointsBelow' or 'pointsAbove'.")
    if algorithm and (lacking := [name for name in points if not isinstance(baselines.get(name), float)]):
        raise LpgameError(f"A reason_algorithm needs a number in baselines for {listed(lacking)} too.")


def _check_attributes(keyword: str, given: object, points: Mapping[str, Points]) -> None:
    if not isinstance(given, Mapping):
        raise LpgameError(f"The {keyword} are a {type(given).__name__}. Give a mapping by attribute.")
    if others := [name for name in given if name not in points]:
        raise LpgameError(f"The card has {keyword} for {listed(others)}, but no points.")


def _check_labels(keyword: str, name: str, labels: list[str], points: Points) -> None:
    if others := [label for label in labels if not isinstance(points, Mapping) or label not in points]:
        raise LpgameError(f"The {keyword} of {name!r} name {listed(others)}, but its levels have other labels.")


def columns_with_points(card: CardContent) -> tuple[str, ...]:
    """The attributes whose levels differ in their points. A card that treats everyone alike has none."""
    return tuple(name for name in card.points if len(set(points_by_label(card, name).values())) > 1)
