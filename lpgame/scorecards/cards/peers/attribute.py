"""One attribute of a peer's card, whichever tool wrote it, and the bins that it makes.

Each category and each special code gets a level of its own, even where the peer gives several the same points.
A scenario can then order and price them one by one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.spans import UNLISTED
from lpgame.tables.binning import SPECIAL_PREFIX, range_labels
from lpgame.tables.bins import EMPTY_KEY, Bins, Closed
from lpgame.tables.columns.cells import EMPTY_LABEL, key, number_text, printed
from lpgame.tables.columns.reading import Reading


@dataclass
class PeerAttribute:
    """An attribute of numbers has `bin_points`, and its `value_points` are those of special codes.

    Without `bin_points`, they are those of categories. The value "" stands for empty cells. `open_groups` has the
    points of special codes that the card does not name, by label. `unlisted_bins` are those beyond the table's ranges.
    `spellings` has the bin of each text that a cell may hold in place of a number, and `aliases` the value whose
    level a further text shares. The true edges may be up to `rounding` away from the printed ones.
    """

    name: str
    edges: list[float] = field(default_factory=list)
    closed: Closed = "left"
    bin_points: list[float] = field(default_factory=list)
    value_points: list[tuple[object, float]] = field(default_factory=list)
    open_groups: dict[str, float] = field(default_factory=dict)
    unseen_points: float | None = None
    unlisted_bins: list[int] = field(default_factory=list)
    spellings: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, object] = field(default_factory=dict)
    rounding: float = 0.0

    def bins_and_points(self) -> tuple[Bins, list[float]]:
        """The bins, and the points of each level. Typical values are left to the table that is attacked."""
        is_numeric = bool(self.bin_points)
        if any(lower >= upper for lower, upper in pairwise(self.edges)):
            raise LpgameError(f"The edges of {self.name!r} do not rise.")
        labels = range_labels([number_text(edge) for edge in self.edges], self.closed) if is_numeric else []
        for level in self.unlisted_bins:
            labels[level] += UNLISTED
        points = list(self.bin_points)
        by_key = {key(text): level for text, level in self.spellings.items()}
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
        for text, value in self.aliases.items():
            if key(value) in by_key:
                by_key.setdefault(key(text), by_key[key(value)])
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
            rounding=self.rounding,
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
