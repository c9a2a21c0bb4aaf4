"""Gives a user's card the bins on which it is attacked.

A card with bins of its own keeps them. A points table gets the scenario's. It may also have points for absent
levels, which no training row has, and those are added. Ranges that cut a column in another way stay as they are.
"""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lpgame.model.costs import LadderCost, MatrixCost
from lpgame.model.errors import LpgameError, suggestion
from lpgame.scorecards.cards.card import Scorecard, with_scenario_codes
from lpgame.scorecards.cards.labels import Span, listed, proved_bins
from lpgame.scorecards.cards.points_table import Points, matched_points
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import EMPTY_KEY, Bins
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.sections import AttributeSpec


def with_attackable_bins(card: Scorecard, training: Applicants) -> Scorecard:
    """The card with bins: its own, or those of the training rows."""
    scenario = training.scenario
    if unknown := [name for name in card.points if name not in scenario.attributes]:
        raise LpgameError(
            f"The points table names columns that are no attributes: {listed(unknown)}. "
            f"{suggestion(unknown[0], scenario.attributes)}"
        )
    return with_scenario_codes(card, scenario) if card.bins else _on_scenario_bins(card, training)


def _on_scenario_bins(card: Scorecard, training: Applicants) -> Scorecard:
    points, bins, unseen_points = {}, {}, {}
    for name, own_bins in training.bins.items():
        given = card.points.get(name, (0.0,) * len(own_bins.labels))
        bins[name], points[name] = _bins_and_points(own_bins, given, training.scenario.attributes[name])
        if not any(points[name].values()):  # the attribute does not count, whatever a row has in it
            unseen_points[name] = 0.0
    return Scorecard(
        points,
        card.cutoff,
        bins=bins,
        unseen_points=unseen_points,
        tolerance=card.tolerance,
        checks=card.checks,
        check_prices=card.check_prices,
    )


def _bins_and_points(bins: Bins, given: Points, spec: AttributeSpec) -> tuple[Bins, dict[str, float]]:
    """One attribute on the scenario's bins or, where its labels are other ranges, on those."""
    try:
        by_label = matched_points(bins, given)
        absent = _absent_levels(bins, by_label, spec)
    except LpgameError:
        if bins.is_numeric and isinstance(given, Mapping):
            with suppress(LpgameError):  # the first error says more
                ranges, amounts = proved_bins(bins.name, given)
                if ranges.is_numeric:
                    return ranges, dict(zip(ranges.labels, amounts, strict=True))
        raise
    return _with_absent(bins, absent) if absent else bins, {label: by_label[label] for label in (*bins.labels, *absent)}


def _absent_levels(bins: Bins, points: Mapping[str, float], spec: AttributeSpec) -> list[str]:
    """The levels that have points but no rows, and that are worth showing."""
    absent = [label for label, each in points.items() if label not in bins.labels and each > -math.inf]
    check_absent(bins, absent)
    categories = [] if bins.is_numeric else [label for label in absent if label != EMPTY_LABEL]
    cost = spec.cost
    needs_a_place = isinstance(cost, MatrixCost) or (
        isinstance(cost, LadderCost) and (len(bins.ordinary_levels) + len(categories) > 2 or cost.up != cost.down)
    )
    if not categories or not needs_a_place:
        return absent
    if max(points[label] for label in categories) > min(points[label] for label in bins.labels):
        raise LpgameError(
            f"The score has points for {listed(categories)} of {bins.name!r}, which no row has, so per_level cannot "
            "price a move there. List all of its categories under order = [...], or use flat."
        )
    # They score no better than any row's own level, so nobody would move there at any price.
    return [label for label in absent if label == EMPTY_LABEL]


def check_absent(bins: Bins, absent: Collection[str]) -> None:
    """Refuse labels that cannot be further levels, because they cut the table's own in another way."""
    own_keys = {key(label) for label in bins.labels} | set(bins.by_key)
    others = [label for label in absent if label != EMPTY_LABEL]
    fits = not any(key(label) in own_keys for label in others)
    if fits and bins.is_numeric and others:
        fits = _are_disjoint_spans([bins.labels[level] for level in bins.ordinary_levels] + others)
    if not fits:
        settings = "edges and special codes" if bins.is_numeric else "order"
        raise LpgameError(
            f"The score has points for {listed(others)} of {bins.name!r}, which do not fit beside its levels: "
            f"{listed(bins.labels)}. Give the attribute the score's own {settings}."
        )


def _are_disjoint_spans(labels: list[str]) -> bool:
    spans = sorted(filter(None, map(Span.of, labels)))
    overlap = any(later.low < earlier.high or later.low == earlier.low for earlier, later in pairwise(spans))
    shares_edge = any(
        earlier.high == later.low and earlier.is_range and earlier.holds(later.low) and later.holds(later.low)
        for earlier, later in pairwise(spans)
    )
    return len(spans) == len(labels) and not overlap and not shares_edge


def _with_absent(bins: Bins, absent: list[str]) -> Bins:
    """The bins as they would be if the table had these levels too."""
    added = [label for label in absent if label != EMPTY_LABEL]
    bottom, top, off_ladder = ([bins.labels[at] for at in bins.placed_at(place)] for place in ("bottom", "top", None))
    ordinary = [bins.labels[level] for level in bins.ordinary_levels] + added
    by_key = {its_key: bins.labels[level] for its_key, level in bins.by_key.items()}
    if EMPTY_LABEL in absent:
        off_ladder.append(EMPTY_LABEL)
        by_key[EMPTY_KEY] = EMPTY_LABEL

    edges = bins.edges
    if not bins.is_numeric:
        by_key |= {key(label): label for label in added}
    elif added:
        spans = {label: span for label in ordinary if (span := Span.of(label))}
        ordinary.sort(key=spans.__getitem__)
        edges = np.array([_edge_between(spans[lower], spans[upper], bins) for lower, upper in pairwise(ordinary)])

    labels = [*bottom, *ordinary, *top, *off_ladder]
    places = {bins.labels[level]: place for level, place in bins.asides.items()} | dict.fromkeys(off_ladder)
    return replace(
        bins,
        labels=tuple(labels),
        is_ordered=bins.is_numeric or (bins.is_ordered and not added),
        edges=edges,
        by_key={its_key: labels.index(label) for its_key, label in by_key.items()},
        values=None,
        asides={labels.index(label): place for label, place in places.items()},
    )


def _edge_between(lower: Span, upper: Span, bins: Bins) -> float:
    """The table's own edge if one parts the two, and else the end of the one that includes its end."""
    first, last = lower.high, upper.low
    is_a_number = (lower.low == first) if bins.closed == "left" else (upper.high == last)
    own_end = first if bins.closed == "left" else last
    between = [edge for edge in bins.edges.tolist() if first <= edge <= last and not (is_a_number and edge == own_end)]
    return float(between[0]) if between else (last if bins.closed == "left" else first)
