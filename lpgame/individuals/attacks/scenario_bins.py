"""Prices a card on the scenario's bins.

The card may also have points for absent levels, which no row of the table has. An attacker can move there, and pays
what the move would cost if the table had that level.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lpgame.cards.card import Scorecard
from lpgame.cards.labels import Span, listed
from lpgame.cards.points_table import matched_points
from lpgame.individuals.attacks.direction import POINTS_TABLE, check_direction
from lpgame.individuals.attacks.priced import PricedLevels, PricedScore, check_attributes, priced_score
from lpgame.model.costs import Cost
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats
from lpgame.tables.binning import Binning
from lpgame.tables.bins import Bins, ladder_values
from lpgame.tables.columns.cells import EMPTY_LABEL, key
from lpgame.tables.move_costs import price_matrix
from lpgame.validation.study import Study


def price_on_scenario_bins(kind: str, card: Scorecard, study: Study) -> PricedScore:
    """Give the card the bins of the study, and price its levels. The absent levels come after the table's."""
    check_attributes(card, study.scenario)
    binnings = study.fit.binnings
    own_points, attributes = {}, {}
    for name, binning in binnings.items():
        points = matched_points(binning, card.points.get(name, (0.0,) * len(binning.labels)))
        own_points[name] = [points.pop(label) for label in binning.labels]
        absent_risks = {label: -each for label, each in points.items() if each > -math.inf}
        attributes[name] = _priced_levels(study, name, -np.array(own_points[name]), absent_risks)

    bins = {name: binning.without_prices for name, binning in binnings.items()}
    on_bins = Scorecard(own_points, card.cutoff, bins=bins, tolerance=card.tolerance)
    good_levels = {name: levels[~study.training.is_bad] for name, levels in study.training.levels.items()}
    if kind == POINTS_TABLE:
        check_direction(on_bins, good_levels, study.book.take(~study.is_bad), study.bad_levels, study.bad_book)
    return priced_score(
        kind,
        on_bins,
        attributes,
        good_levels=good_levels,
        good_book=study.book.take(~study.is_bad),
        bad_levels=study.bad_levels,
        bad_book=study.bad_book,
    )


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


def _priced_levels(study: Study, name: str, risks: Floats, absent: Mapping[str, float]) -> PricedLevels:
    """One attribute, from the risks of the table's levels and those of the absent ones by label."""
    game, binning = study.fit.game, study.fit.binnings[name]
    part = game.parts[game.index(name)]
    if not absent:
        return PricedLevels(binning.labels, risks, game.attribute(name).move_costs, part)
    check_absent(binning, absent)
    cost = study.scenario.attributes[name].cost
    profit_varies = bool(np.ptp(part))
    try:
        move_costs = _move_costs(binning, list(absent), cost)
    except LpgameError:  # a ladder has no place for a new category
        categories = [label for label in absent if label != EMPTY_LABEL]
        if profit_varies or any(absent[label] < risks.max() for label in categories):
            raise LpgameError(
                f"The score has points for {listed(categories)} of {name!r}, which no row has, so per_level cannot "
                "price a move there. List all of its categories under order = [...], or use flat."
            ) from None
        # They score no better than any row's own level, so nobody would move there at any price.
        absent = {label: risk for label, risk in absent.items() if label == EMPTY_LABEL}
        move_costs = _move_costs(binning, list(absent), cost)
    size = len(risks)
    if profit_varies and np.isfinite(move_costs[:size, size:]).any():
        raise LpgameError(
            f"The score has points for {listed(absent)} of {name!r}, which no row has, so the profit by level does not "
            "say what showing it earns. Make it a level with order, edges or missing = {}, and give its profit."
        )
    return PricedLevels(
        labels=(*binning.labels, *absent),
        risks=np.append(risks, list(absent.values())),
        move_costs=move_costs,
        part=np.append(part, [part[0]] * len(absent)),
    )


def _move_costs(binning: Binning, absent: list[str], cost: Cost) -> Floats:
    """The costs as they would be if the table had the `absent` levels too. Those come last."""
    labels = [*binning.labels, *absent]
    asides = dict(binning.asides)
    if EMPTY_LABEL in absent:
        asides[labels.index(EMPTY_LABEL)] = None
    bottom, top = binning.placed_at("bottom"), binning.placed_at("top")
    off_ladder = [level for level in sorted(asides) if asides[level] is None]
    ordinary = [level for level in range(len(labels)) if level not in asides]
    added = [level for level in ordinary if level >= len(binning.labels)]

    values = binning.values
    if values is not None and added:
        typical = {level: float(values[level]) for level in binning.ordinary_levels}
        typical |= {level: span.typical_value for level in added if (span := Span.of(labels[level]))}
        ordinary.sort(key=typical.__getitem__)
        values = ladder_values(np.array([typical[level] for level in ordinary]), len(bottom), len(top))

    # Price the levels in the order that bins must have, and then put the matrix back in ours.
    order = [*bottom, *ordinary, *top, *off_ladder]
    position = np.argsort(order)
    widened = replace(
        binning,
        labels=tuple(labels[level] for level in order),
        is_ordered=binning.is_numeric or (binning.is_ordered and not added),
        values=values,
        asides={int(position[level]): place for level, place in asides.items()},
        aside_prices={int(position[level]): prices for level, prices in binning.aside_prices.items()},
    )
    return price_matrix(widened.cost(cost), widened)[np.ix_(position, position)]
