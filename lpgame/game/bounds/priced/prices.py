"""The prices of the relaxation, for one order of the stages or for several that are tied."""

from dataclasses import dataclass, replace

import numpy as np

from lpgame.game.bounds.priced.grid import KNOTS, StateGrid, interpolated
from lpgame.game.bounds.priced.relaxation import Relaxation
from lpgame.game.bounds.priced.supply import Charges
from lpgame.model.quantities import Floats

Order = tuple[int, ...]

# Where a fit starts. These affect only how quickly it ends.
_FIRST_SUPPLY_PRICE = 0.5  # times the lesser of a state's masses
_FIRST_GOOD_WEIGHT = 0.2


@dataclass(frozen=True, eq=False)
class DualPrices:
    """All prices. The first axis of each array is the order."""

    grid: StateGrid
    orders: list[Order]
    order_weights: Floats  # positive, with a sum of 1
    supply: Floats  # by state and level
    penalty: Floats  # by level and knot
    good_weight: Floats  # by stage: the w of the proof
    tie_penalty: Floats  # by level and knot, with a weighted mean of 0 over the orders
    tie_cost: Floats  # by stage: a further share of its costs, likewise with a mean of 0

    @classmethod
    def first(cls, relaxation: Relaxation, grid: StateGrid, orders: list[Order]) -> "DualPrices":
        """Return prices to start a fit from."""
        count, stages, size = len(orders), len(relaxation.stages), relaxation.size
        by_state = _FIRST_SUPPLY_PRICE * np.minimum(grid.good, grid.shown)
        return cls(
            grid=grid,
            orders=orders,
            order_weights=np.full(count, 1 / count),
            supply=np.tile(by_state[:, None], (count, 1, size)),
            penalty=np.zeros((count, size, len(KNOTS))),
            good_weight=np.full((count, stages), _FIRST_GOOD_WEIGHT),
            tie_penalty=np.zeros((count, size, len(KNOTS))),
            tie_cost=np.zeros((count, stages)),
        )

    def charges(self, order: int, stage: int, levels: slice) -> Charges:
        """Return the prices of a stage, which has these `levels`, in the order with the index `order`."""
        penalty, half_tie = self.penalty[order, levels], self.tie_penalty[order, levels] / 2
        good_weight, cost_share = self.good_weight[order, stage], 1 + self.tie_cost[order, stage]
        return Charges(
            supply=self.supply[order, :, levels].copy(),
            good_penalty=half_tie - penalty,
            shown_penalty=half_tie + penalty,
            good_weight=float(cost_share * good_weight),
            shown_weight=float(cost_share * (1 - good_weight)),
        )

    def centred(self) -> "DualPrices":
        """Return the prices with ties whose mean is 0, as the proof needs, and with no negative share of a cost."""
        tie_cost = self.tie_cost - self.order_weights @ self.tie_cost
        tie_cost /= np.maximum(1.0, -tie_cost.min(axis=0))
        tie_penalty = self.tie_penalty - np.tensordot(self.order_weights, self.tie_penalty, axes=1)
        return replace(self, tie_penalty=tie_penalty, tie_cost=tie_cost)

    def on(self, grid: StateGrid) -> "DualPrices":
        """Return the same prices at the states of another grid."""
        supply = np.array([interpolated(each, self.grid, grid.shown) for each in self.supply])
        return replace(self, grid=grid, supply=supply)
