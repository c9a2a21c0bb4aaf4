"""One attribute of a peer's card, whichever tool wrote it, and the bins that it makes.

Each category and each special code gets a level of its own, even where the peer gives several the same points.
A scenario can then order and price them one by one.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lpgame.cards.labels import listed
from lpgame.model.errors import LpgameError
from lpgame.tables.binning import SPECIAL_PREFIX, range_labels
from lpgame.tables.bins import EMPTY_KEY, Bins, Closed
from lpgame.tables.columns.cells import EMPTY_LABEL, key, number_text, printed
from lpgame.tables.columns.reading import Reading

_END = r"\s*([-+]?(?:inf|\d+\.?\d*(?:e[-+]?\d+)?))\s*"
INTERVAL = re.compile(rf"([\[(]){_END},{_END}([\])])", re.IGNORECASE)


@dataclass
class PeerAttribute:
    """An attribute of numbers has `bin_points`, and its `value_points` are those of special codes.

    Without `bin_points`, they are those of categories. The value "" stands for empty cells. `open_groups` has the
    points of special codes that the card does not name, by label.
    """

    name: str
    edges: list[float] = field(default_factory=list)
    closed: Closed = "left"
    bin_points: list[float] = field(default_factory=list)
    value_points: list[tuple[object, float]] = field(default_factory=list)
    open_groups: dict[str, float] = field(default_factory=dict)
    unseen_points: float | None = None

    def set_intervals(self, intervals: Sequence[tuple[str, float]]) -> None:
        """Take the bins from texts such as "[36.5, 51.5)", each with its points."""
        bins, sides = [], set()
        for text, points in intervals:
            opening, low, high, closing = INTERVAL.findall(text)[0]
            bins.append((float(low), float(high), points))
            if math.isfinite(float(low)):
                sides.add("left" if opening == "[" else "right")
            if math.isfinite(float(high)):
                sides.add("right" if closing == "]" else "left")
        bins.sort()
        lows, highs, points_of_bins = map(list, zip(*bins, strict=True))
        if any(low >= high for low, high, _ in bins):
            raise LpgameError(
                f"A bin of {self.name!r} has no width, as happens when edges are rounded in print. "
                "Give the fitted card, or a table with more digits (show_digits in OptBinning)."
            )
        if [*lows, math.inf] != [-math.inf, *highs] or len(sides) > 1:
            raise LpgameError(
                f"The bins of {self.name!r} do not hold every number once, all closed on the same side: "
                f"{listed(text for text, _ in intervals)}. Give the whole table."
            )
        self.edges, self.bin_points = lows[1:], points_of_bins
        self.closed = "right" if "right" in sides else "left"

    def bins_and_points(self) -> tuple[Bins, list[float]]:
        """The bins, and the points of each level. Typical values are left to the table that is attacked."""
        is_numeric = bool(self.bin_points)
        if any(lower >= upper for lower, upper in pairwise(self.edges)):
            raise LpgameError(f"The edges of {self.name!r} do not rise.")
        labels = range_labels([number_text(edge) for edge in self.edges], self.closed) if is_numeric else []
        points = list(self.bin_points)
        by_key: dict[str, int] = {}
        asides = []
        for value, amount in sorted(self.value_points, key=lambda entry: key(entry[0]) == EMPTY_KEY):
            its_key = key(value)
            if its_key in by_key:
                if points[by_key[its_key]] != amount:
                    raise LpgameError(
                        f"The card has different points for {value!r} of {self.name!r} and for a value that differs "
                        "from it at most in letter case or spaces. Merge the two, and fit the card again."
                    )
                continue
            by_key[its_key] = len(labels)
            if is_numeric or its_key == EMPTY_KEY:
                asides.append(len(labels))
            prefix = SPECIAL_PREFIX if is_numeric else ""
            labels.append(EMPTY_LABEL if its_key == EMPTY_KEY else prefix + printed(value))
            points.append(amount)
        asides += range(len(labels), len(labels) + len(self.open_groups))
        codes = tuple(its_key for its_key in by_key if its_key != EMPTY_KEY)
        bins = Bins(
            name=self.name,
            labels=(*labels, *self.open_groups),
            reading=Reading("numbers", special=codes) if is_numeric else Reading("categories"),
            is_ordered=is_numeric,
            edges=np.array(self.edges, dtype=float),
            first_bin=0,
            by_key=by_key,
            values=None,
            asides=dict.fromkeys(asides),
            closed=self.closed,
        )
        return bins, [*points, *self.open_groups.values()]


@dataclass(frozen=True)
class PeerCard:
    """What a `Scorecard` needs besides its cut-off."""

    points: dict[str, list[float]]
    bins: dict[str, Bins]
    unseen_points: dict[str, float]

    @classmethod
    def of(cls, attributes: Sequence[PeerAttribute], base_points: float = 0.0) -> "PeerCard":
        """The base points go to every level of the first attribute, which keeps all scores and reasons."""
        if not attributes:
            raise LpgameError("The card has no attributes. Give it points for at least one.")
        card = cls({}, {}, {})
        for attribute in attributes:
            added = base_points if attribute is attributes[0] else 0.0
            card.bins[attribute.name], points = attribute.bins_and_points()
            card.points[attribute.name] = [each + added for each in points]
            if attribute.unseen_points is not None:
                card.unseen_points[attribute.name] = attribute.unseen_points + added
        return card
