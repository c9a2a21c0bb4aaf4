"""What it costs to move between the levels of one column.

The attribute's cost prices every move, with two exceptions. A cost by distance has no distance to a level off the
ladder, so a move to or from there costs as much as the dearest possible move on the ladder. And a level that is set
aside may have its own prices to enter and to leave. Where both apply to one move, the greater counts.
"""

import math
from collections.abc import Mapping

import numpy as np

from lpgame.model.costs import Cost, LadderCost, cost_matrix
from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Money
from lpgame.tables.bins import Bins
from lpgame.tables.sections import Aside


def cost_on_bins(cost: Cost, bins: Bins, aside_prices: Mapping[int, Aside]) -> Cost:
    """`cost` as it applies to these bins. It stays as it is, unless an exception makes a matrix of it."""
    size = len(bins.labels)
    rungs = size - len(bins.placed_at(None))
    own_prices = _own_prices(size, aside_prices)
    has_own_prices = not np.isnan(own_prices).all()
    if isinstance(cost, LadderCost):
        _check_ladder(cost, bins, rungs)
        if rungs == size and not has_own_prices:
            return cost
        prices = _ladder_prices(cost, bins, rungs)
    elif has_own_prices:
        prices = price_matrix(cost, bins)
    else:
        return cost
    prices = np.where(np.isnan(own_prices), prices, own_prices)
    np.fill_diagonal(prices, 0.0)
    return cost_matrix(prices)


def price_matrix(cost: Cost, bins: Bins) -> Floats:
    """The cost's prices by true and shown level. An error names the attribute."""
    try:
        return cost.matrix(len(bins.labels), bins.values)
    except LpgameError as error:
        raise LpgameError(f"Attribute {bins.name!r}: {error}") from None


def dearest_move(prices: Floats) -> Money:
    """The greatest price of a possible move between two levels. It is infinite if no move is possible."""
    moves = prices[~np.eye(len(prices), dtype=bool)]
    return float(max(moves[np.isfinite(moves)], default=math.inf))


def _own_prices(size: int, aside_prices: Mapping[int, Aside]) -> Floats:
    """By true and shown level, the price to leave the one or enter the other. NaN where neither has one."""
    entering, leaving = np.full(size, np.nan), np.full(size, np.nan)
    for level, aside in aside_prices.items():
        if aside.enter is not None:
            entering[level] = aside.enter
        if aside.leave is not None:
            leaving[level] = aside.leave
    return np.asarray(np.fmax.outer(leaving, entering))


def _ladder_prices(cost: LadderCost, bins: Bins, rungs: int) -> Floats:
    ladder = cost.matrix(rungs, bins.values)
    one_step = cost.matrix(2, np.arange(2.0))  # for a ladder too short to have a move
    size = len(bins.labels)
    prices = np.full((size, size), dearest_move(ladder if rungs > 1 else one_step))
    prices[:rungs, :rungs] = ladder
    return prices


def _check_ladder(cost: LadderCost, bins: Bins, rungs: int) -> None:
    if cost.by_value and bins.values is None:
        raise LpgameError(f"Attribute {bins.name!r} holds categories, which have no units. Use per_level or flat.")
    order_matters = rungs > 2 or (rungs == 2 and cost.up != cost.down)
    if order_matters and not bins.is_ordered:
        raise LpgameError(
            f"Attribute {bins.name!r} holds categories, such as {bins.labels[0]!r}, and per_level needs an order. "
            "Give order = [...], or use flat."
        )
