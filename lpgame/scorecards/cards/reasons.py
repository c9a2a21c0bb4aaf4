"""Why a row is declined.

A level loses the points that it lacks to its attribute's baseline, which by default is the best ordinary level. An
empty cell or a special code may have more points, but nobody can be told that they should have had one.
"""

import math
import sys
from collections.abc import Mapping

import numpy as np
import pandas as pd

from lpgame.model.quantities import Floats
from lpgame.scorecards.cards.content import UNSEEN_LABEL, CardContent, least_approved, points_by_label, with_bins
from lpgame.scorecards.cards.scoring import total_points
from lpgame.tables.bins import Levels


def main_reasons(card: CardContent, levels: Mapping[str, Levels], most: int) -> pd.DataFrame:
    """The reasons for which each declined row loses the most points."""
    is_declined = total_points(card, levels) < least_approved(card)
    if has_plain_reasons(card):
        names = reason_names(card)
        losses = np.column_stack([points_lost(card, name)[levels[name]] for name in card.points])
    else:
        names, losses = _losses_by_code(card, levels)
    ranking = np.argsort(-losses, axis=1, kind="stable")[:, :most]
    is_reason = is_declined[:, None] & (np.take_along_axis(losses, ranking, axis=1) > 0)
    reasons = np.full((len(losses), most), None)
    reasons[:, : ranking.shape[1]][is_reason] = np.array(names, dtype=object)[ranking[is_reason]]
    return pd.DataFrame(reasons, columns=[f"reason_{rank + 1}" for rank in range(most)], dtype=object)


def has_plain_reasons(card: CardContent) -> bool:
    """Whether each attribute is one reason of its own, so that `reason_names` and `points_lost` say all."""
    is_by_attribute = all(isinstance(code, str) for code in card.reason_codes.values())
    return is_by_attribute and len(set(reason_names(card))) == len(card.points)


def reason_names(card: CardContent) -> list[str]:
    """What each attribute is called as a reason: its code if it has just one, and otherwise its name."""
    return [code if isinstance(code := card.reason_codes.get(name), str) else name for name in card.points]


def codes_of_levels(card: CardContent, name: str) -> list[str]:
    """What each level is called as a reason, and last what an unseen value is."""
    codes = card.reason_codes.get(name, name)
    labels = [*points_by_label(card, name), UNSEEN_LABEL]
    return [codes if isinstance(codes, str) else codes.get(label, name) for label in labels]


def baseline(card: CardContent, name: str) -> float:
    """The points against which an attribute's levels are measured."""
    given = card.baselines.get(name)
    if isinstance(given, float):
        return given
    if given is None:
        bins = (card.bins or with_bins(card).bins)[name]
        given = tuple(bins.labels[level] for level in bins.ordinary_levels)
    points = points_by_label(card, name)
    # With no level to measure against, no level loses.
    return max((points[label] for label in given), default=min([*points.values(), *_unseen(card, name)]))


def points_lost(card: CardContent, name: str) -> Floats:
    """What each level loses against the baseline, and last what an unseen value does."""
    return np.maximum(shortfalls(card, name), 0.0)


def shortfalls(card: CardContent, name: str) -> Floats:
    """As `points_lost`, but a level that does better than the baseline has a negative loss."""
    base = baseline(card, name)
    sign = -1.0 if card.reason_algorithm == "pointsAbove" else 1.0
    largest = sys.float_info.max
    losses = []
    for points in [*points_by_label(card, name).values(), card.unseen_points.get(name)]:
        if points == -math.inf:  # declines the row alone, so it outranks even the loss of infinite points
            losses.append(math.inf)
        elif points is None or points == base:
            losses.append(0.0)
        else:
            losses.append(max(-largest, min(sign * (base - points), largest)))
    return np.array(losses)


def _unseen(card: CardContent, name: str) -> list[float]:
    return [card.unseen_points[name]] if name in card.unseen_points else []


def _losses_by_code(card: CardContent, levels: Mapping[str, Levels]) -> tuple[list[str], Floats]:
    """The codes, and what each row loses under each. As in PMML, gains and losses under one code are added up."""
    codes = {name: codes_of_levels(card, name) for name in card.points}
    names = list(dict.fromkeys(code for own in codes.values() for code in own))
    rows = np.arange(len(next(iter(levels.values()))))
    losses = np.zeros((len(rows), len(names)))
    for name, own in codes.items():
        columns = np.array([names.index(code) for code in own])
        losses[rows, columns[levels[name]]] += shortfalls(card, name)[levels[name]]
    return names, losses
