"""Gives a user's card the bins on which it is attacked.

A card with bins of its own keeps them, in the order that the scenario's prices need. A points table gets the
scenario's bins. It may also have points for absent levels, which no training row has, and those are added.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lpgame.cards.card import Scorecard, with_scenario_codes
from lpgame.cards.labels import Span, listed
from lpgame.cards.points_table import matched_points
from lpgame.individuals.pricing import aside_prices
from lpgame.model.costs import LadderCost, MatrixCost
from lpgame.model.errors import LpgameError, suggestion
from lpgame.tables.applicants import Applicants
from lpgame.tables.binning import fit_binning
from lpgame.tables.bins import EMPTY_KEY, UNSEEN, Bins, ladder_values
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.scenario import AttributeSpec
from lpgame.tables.tally import Tally


def with_attackable_bins(card: Scorecard, training: Applicants) -> Scorecard:
    """The card with bins that the training rows' scenario can price."""
    scenario = training.scenario
    if unknown := [name for name in card.points if name not in scenario.attributes]:
        raise LpgameError(
            f"The points table names columns that are no attributes: {listed(unknown)}. "
            f"{suggestion(unknown[0], scenario.attributes)}"
        )
    if not card.bins:
        return _on_scenario_bins(card, training)
    card = with_scenario_codes(card, scenario)
    bins = {name: _ordered(_on_ladder(card, name, training), scenario.attributes[name]) for name in card.bins}
    return replace(card, bins=bins)


def _on_scenario_bins(card: Scorecard, training: Applicants) -> Scorecard:
    points, bins, unseen_points = {}, {}, {}
    for name, own_bins in training.bins.items():
        by_label = matched_points(own_bins, card.points.get(name, (0.0,) * len(own_bins.labels)))
        absent = _absent_levels(own_bins, by_label, training.scenario.attributes[name])
        bins[name] = _with_absent(own_bins, absent) if absent else own_bins
        points[name] = {label: by_label[label] for label in (*own_bins.labels, *absent)}
        if not any(by_label.values()):  # the attribute does not count, whatever a row has in it
            unseen_points[name] = 0.0
    return Scorecard(points, card.cutoff, bins=bins, unseen_points=unseen_points, tolerance=card.tolerance)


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
        earlier.high == later.low and (earlier.closed, later.closed) == ("right", "left")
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

    edges, values = bins.edges, bins.values
    if not bins.is_numeric:
        by_key |= {key(label): label for label in added}
    elif added:
        assert values is not None
        spans = {label: span for label in ordinary if (span := Span.of(label))}
        ordinary.sort(key=spans.__getitem__)
        typical = {label: spans[label].typical_value for label in added} | dict(zip(bins.labels, values, strict=False))
        values = ladder_values(np.array([typical[label] for label in ordinary]), len(bottom), len(top))
        edges = np.array([_edge_between(spans[lower], spans[upper], bins) for lower, upper in pairwise(ordinary)])

    labels = [*bottom, *ordinary, *top, *off_ladder]
    places = {bins.labels[level]: place for level, place in bins.asides.items()} | dict.fromkeys(off_ladder)
    return replace(
        bins,
        labels=tuple(labels),
        is_ordered=bins.is_numeric or (bins.is_ordered and not added),
        edges=edges,
        by_key={its_key: labels.index(label) for its_key, label in by_key.items()},
        values=values,
        asides={labels.index(label): place for label, place in places.items()},
    )


def _edge_between(lower: Span, upper: Span, bins: Bins) -> float:
    """The table's own edge if one parts the two, and else the end of the one that includes its end."""
    first, last = lower.high, upper.low
    is_a_number = (lower.low == first) if bins.closed == "left" else (upper.high == last)
    own_end = first if bins.closed == "left" else last
    between = [edge for edge in bins.edges.tolist() if first <= edge <= last and not (is_a_number and edge == own_end)]
    return float(between[0]) if between else (last if bins.closed == "left" else first)


def _on_ladder(card: Scorecard, name: str, training: Applicants) -> Bins:
    """A peer's bins of numbers take their typical values from the table, and their asides' places from the scenario."""
    bins, spec = card.bins[name], training.scenario.attributes[name]
    if bins.reading.kind != "numbers" or bins.values is not None:
        return bins
    column = training.column(name, bins.reading)
    levels_spec = {"edges": bins.edges.tolist()} if len(bins.edges) else {"bins": 1}
    same_bins = AttributeSpec.model_validate(
        {**levels_spec, "closed": bins.closed, "special": list(bins.reading.special)}
    )
    medians = fit_binning(name, Tally.of(column, training.book.weights), same_bins, training.scenario.bins).values
    assert medians is not None

    places = {level: aside.at for level, aside in aside_prices(bins, spec).items()}
    placed = replace(bins, asides={**bins.asides, **places})
    bottom, top = placed.placed_at("bottom"), placed.placed_at("top")
    old_levels = [*bottom, *bins.ordinary_levels, *top, *placed.placed_at(None)]
    return replace(
        bins,
        labels=tuple(bins.labels[level] for level in old_levels),
        first_bin=len(bottom),
        by_key={its_key: old_levels.index(level) for its_key, level in bins.by_key.items()},
        values=ladder_values(medians, len(bottom), len(top)),
        asides={old_levels.index(level): place for level, place in placed.asides.items()},
    )


def _ordered(bins: Bins, spec: AttributeSpec) -> Bins:
    """Categories that have no order on the card take the scenario's."""
    if bins.is_ordered or spec.order is None:
        return bins
    order = [bins.by_key.get(key(member), UNSEEN) for group in spec.order for member in group]
    if len(order) > len(spec.order) or sorted(order) != bins.ordinary_levels:
        if spec.per_level is None:
            return bins
        raise LpgameError(
            f"The card's categories of {bins.name!r} have no order, and the scenario's order is of other levels. "
            f"List just these under order, each alone: {listed(bins.labels[at] for at in bins.ordinary_levels)}."
        )
    old_levels = [*bins.placed_at("bottom"), *order, *bins.placed_at("top"), *bins.placed_at(None)]
    return replace(
        bins,
        labels=tuple(bins.labels[level] for level in old_levels),
        by_key={its_key: old_levels.index(level) for its_key, level in bins.by_key.items()},
        is_ordered=True,
    )
