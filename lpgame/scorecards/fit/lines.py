"""Turns a candidate into a scorecard, on which a merged range or a group of categories is one line."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lpgame.model.costs import LadderCost
from lpgame.model.quantities import Booleans, Integers
from lpgame.scorecards.attack.card_checks import carrying
from lpgame.scorecards.attack.moves import Moves
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.labels import with_range_labels
from lpgame.scorecards.fit.candidates import Candidate
from lpgame.scorecards.fit.edges import costs_of, is_tied_to_levels
from lpgame.scorecards.fit.scale import base_points
from lpgame.tables.applicants import Applicants
from lpgame.tables.bins import EMPTY_KEY, Bins


def card_of(candidate: Candidate, listed: Booleans, moves: Moves) -> Scorecard:
    """The card of the attributes that are `listed` or have points, the weightiest first. It needs at least one."""
    problem, training = candidate.problem, moves.training
    is_on_card = listed | (problem.ranges(candidate.points) > 0)
    by_weight = np.argsort(-problem.spreads(candidate.points), kind="stable")
    on_card = by_weight[is_on_card[by_weight]].tolist() or [0]
    by_attribute = np.split(candidate.points, problem.starts[1:-1])
    # Every attribute's worst level gets the same points, as nearly as whole points allow.
    lowest_score = sum(int(each.min()) for each in by_attribute)
    base = base_points(problem, candidate.points, training.scenario.scale)
    floor, remainder = divmod(lowest_score + base, len(on_card))

    points, card_bins = {}, {}
    for position, attribute in enumerate(on_card):
        name = list(problem.bins)[attribute]
        own_bins, own = _with_unmet_codes(problem.bins[name], by_attribute[attribute], training)
        if not _keeps_its_lines(own_bins, moves):
            own_bins, own = _merged(own_bins, own)
        worst = floor + 1 if position < remainder else floor
        points[name], card_bins[name] = (own - own.min() + worst).tolist(), with_range_labels(own_bins)
    # Any more for a value that the fit never met would be a way through that nobody has priced.
    unseen_points = {name: min(own) for name, own in points.items()}
    card = Scorecard(points, candidate.cutoff + base, bins=card_bins, unseen_points=unseen_points)
    return carrying(card, moves.checks)


def _with_unmet_codes(bins: Bins, points: Integers, training: Applicants) -> tuple[Bins, Integers]:
    """A special code that no training row has gets the fewest points, as nothing speaks for it."""
    codes = {code: level for code, level in bins.by_key.items() if level in bins.asides and code != EMPTY_KEY}
    unmet = {code: level for code, level in codes.items() if not (training.levels(bins) == level).any()}
    if not unmet:
        return bins, points
    is_unmet = np.isin(np.arange(len(points)), list(unmet.values()))
    return replace(bins, unmet_codes=tuple(unmet)), np.where(is_unmet, points.min(), points)


def _keeps_its_lines(bins: Bins, moves: Moves) -> bool:
    """Whether the user gave the edges, or an attack on other rows would need the card's levels to price a lie."""
    name, scenario = bins.name, moves.training.scenario
    spec = scenario.attributes[name]
    if spec.edges is not None or spec.order is not None:
        return spec.edges is not None
    costs = costs_of(name, moves)
    needs_its_order = bins.is_ordered and not bins.is_numeric and any(isinstance(each, LadderCost) for each in costs)
    return needs_its_order or is_tied_to_levels(name, moves)


def _merged(bins: Bins, points: Integers) -> tuple[Bins, Integers]:
    """Ordinary levels with equal points as one: on a ladder, only neighbours. That changes no score and no price."""
    ordinary = np.array(bins.ordinary_levels, dtype=np.intp)
    steps = np.diff(points[ordinary]) != 0
    run_of = np.append(0, steps.cumsum())[: len(ordinary)] if bins.is_ordered else pd.factorize(points[ordinary])[0]
    lines_saved = len(ordinary) - len(set(run_of.tolist()))
    if not lines_saved:
        return bins, points
    line_of = np.arange(len(points))
    line_of[ordinary] = bins.first_bin + run_of
    line_of[ordinary[-1] + 1 :] -= lines_saved
    members = [np.flatnonzero(line_of == line) for line in range(len(points) - lines_saved)]
    middles = np.array([each[len(each) // 2] for each in members])
    merged = replace(
        bins,
        labels=tuple(_joined([bins.labels[level] for level in each], bins) for each in members),
        edges=bins.edges[steps] if bins.is_numeric else bins.edges,
        by_key={its_key: int(line_of[level]) for its_key, level in bins.by_key.items()},
        values=None if bins.values is None else bins.values[middles[middles < len(bins.values)]],
        asides={int(line_of[level]): place for level, place in bins.asides.items()},
    )
    return merged, points[middles]


def _joined(labels: Sequence[str], bins: Bins) -> str:
    """The label of a group. Categories that hold a separator are quoted, to show where each ends."""
    has_separators = any(re.search("[,;|]", its_key) for its_key in bins.by_key)
    return str(list(labels)) if has_separators and len(labels) > 1 else ", ".join(labels)
