"""Why a row is declined."""

import math
import sys
from collections.abc import Mapping

import numpy as np
import pandas as pd

from lpgame.cards.content import CardContent, least_approved, points_by_label
from lpgame.cards.scoring import total_points
from lpgame.model.quantities import Floats
from lpgame.tables.bins import Levels


def main_reasons(card: CardContent, levels: Mapping[str, Levels], most: int) -> pd.DataFrame:
    """The attributes on which each declined row loses the most points."""
    is_declined = total_points(card, levels) < least_approved(card)
    losses = np.column_stack([points_lost(card, name)[levels[name]] for name in card.points])
    ranking = np.argsort(-losses, axis=1, kind="stable")[:, :most]
    is_reason = is_declined[:, None] & (np.take_along_axis(losses, ranking, axis=1) > 0)
    names = np.array(reason_names(card), dtype=object)
    reasons = np.full((len(losses), most), None)
    reasons[:, : ranking.shape[1]][is_reason] = names[ranking[is_reason]]
    return pd.DataFrame(reasons, columns=[f"reason_{rank + 1}" for rank in range(most)], dtype=object)


def reason_names(card: CardContent) -> list[str]:
    """What each attribute is called as a reason."""
    return list(card.points)


def points_lost(card: CardContent, name: str) -> Floats:
    """What each level loses against the best one, and last what an unseen value does."""
    by_level = list(points_by_label(card, name).values())
    best = max(by_level)
    losses = []
    for points in [*by_level, card.unseen_points.get(name, best)]:
        if points == -math.inf:  # declines the row alone, so it outranks even the loss of infinite points
            losses.append(math.inf)
        else:
            losses.append(min(best - points, sys.float_info.max) if points < best else 0.0)
    return np.array(losses)
