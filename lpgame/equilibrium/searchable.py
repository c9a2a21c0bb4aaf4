"""The attributes that a search over several can afford to move.

Unless its cost is flat or a ladder, an attribute's response is a linear program with a variable for each move, and a
search solves hundreds of them. An attribute with too many moves therefore keeps the move that a start gives it: its
best alone, mimicry, or none. That can widen the gap, but not falsify it, as the bounds still cover every move.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lpgame.equilibrium.search.starts import Starts
from lpgame.model.attribute import Attribute

# With more moves than these, a search takes minutes.
_MOST_MOVES = 40_000  # as of 200 levels
_MOST_MOVES_ON_PASS = 2_500  # as of 50 levels: each move then has a variable for several chances of passing


@dataclass(frozen=True, eq=False)
class SearchableStarts(Starts):
    """Starts in which only the affordable attributes count as movable. `counts_costs` is that of the objective."""

    counts_costs: bool = True

    @cached_property
    def movable(self) -> list[int]:
        return [
            index
            for index, attribute in enumerate(self.game.attributes)
            if attribute.can_move and self._is_affordable(attribute)
        ]

    def _is_affordable(self, attribute: Attribute) -> bool:
        if attribute.family is not None or attribute.is_free:
            return True
        moves = int(np.isfinite(attribute.move_costs).sum())
        if self.counts_costs and self.game.pay == "on_pass":
            return moves <= _MOST_MOVES_ON_PASS
        return moves <= _MOST_MOVES or attribute.rungs is not None or attribute.is_flat
