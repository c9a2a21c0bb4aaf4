"""Values that a card scores, though it does not know them or cannot place them for sure."""

import logging
from collections import Counter
from dataclasses import dataclass, field

from lpgame.scorecards.cards.content import UNSEEN_LABEL, CardContent, points_by_label
from lpgame.scorecards.cards.labels import unlisted_levels
from lpgame.tables.bins import UNSEEN

logger = logging.getLogger(__name__)


@dataclass
class Doubts:
    """By attribute, how many rows have a value that is `unknown`, and how many one that is `near_rounded_edges`."""

    unknown: Counter[str] = field(default_factory=Counter)
    near_rounded_edges: Counter[str] = field(default_factory=Counter)

    def sentences(self) -> list[str]:
        kinds = {
            f"Values that the card does not know, and that count as {UNSEEN_LABEL}": self.unknown,
            "Values so near a rounded edge that the card's maker may score them otherwise": self.near_rounded_edges,
        }
        return [
            f"{kind}: {', '.join(f'{count:,} in {name!r}' for name, count in counts.items())}."
            for kind, counts in kinds.items()
            if counts
        ]

    def log(self) -> None:
        for sentence in self.sentences():
            logger.warning(sentence)


def unknown_levels(card: CardContent, name: str) -> list[int]:
    """Those of new values, of numbers beyond a table's ranges, and of codes that the fit never met.

    An attribute that gives all values the same points has none.
    """
    bins, points = card.bins[name], list(points_by_label(card, name).values())
    if len({*points, card.unseen_points.get(name, points[0])}) == 1:
        return []
    return [UNSEEN, *unlisted_levels(bins), *(bins.by_key.get(code, UNSEEN) for code in bins.unmet_codes)]
