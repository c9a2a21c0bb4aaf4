"""The moves of one attribute as a network for minimum-cost flow, with as few arcs as its costs allow.

Objects leave level j from node j, and enter it at its entrance, a node of its own. The cheapest path from one level's
exit to another's entrance costs what that move costs. A flat cost and a ladder need only a few arcs for each level.
Any other cost needs an arc for each move.
"""

from dataclasses import dataclass

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Floats, Integers


@dataclass(frozen=True, eq=False)
class Network:
    """Arc n runs from node `tail[n]` to node `head[n]`, at `cost[n]`. If `is_direct`, each arc is one whole move."""

    tail: Integers
    head: Integers
    cost: Floats
    nodes: int
    is_direct: bool


def entrance(size: int, level: Integers, band: Integers | int = 0) -> Integers:
    """The node at which objects enter a level, of `size` levels. A level has an entrance for each band of chances."""
    return size * (1 + band) + level


def move_network(attribute: Attribute, costs: Floats, band_chances: Floats | None) -> Network:
    """The smallest network for these costs.

    Where only passing objects pay, `band_chances` holds the chance of passing by band and level, or NaN where a level
    lacks the band. It weights the cost of entering there.
    """
    if band_chances is not None:
        return _direct_network(costs, band_chances)
    if attribute.is_flat:
        return _hub_network(attribute.size, price=costs[0, 1])
    if attribute.rungs is not None:
        return _ladder_network(costs)
    return _direct_network(costs, np.ones((1, attribute.size)))


def _hub_network(size: int, price: float) -> Network:
    """Objects pay to reach one hub, and go on from there to any level for nothing."""
    levels = np.arange(size)
    hub = np.full(size, 2 * size)
    return Network(
        tail=np.concatenate([levels, hub]),
        head=np.concatenate([hub, entrance(size, levels)]),
        cost=np.repeat([price, 0.0], size),
        nodes=2 * size + 1,
        is_direct=False,
    )


def _ladder_network(costs: Floats) -> Network:
    """A node on each rung, for each direction, so that whoever leaves a level must cross a rung to enter any."""
    size = len(costs)
    lower, upper = np.arange(size - 1), np.arange(1, size)  # the two levels of each rung
    rising, falling = 2 * size + lower, 3 * size + lower
    up, down = costs.diagonal(1), costs.diagonal(-1)
    free = np.zeros(size - 1)
    # In each direction: onto a rung, on to the next rung, and off into a level.
    tail = np.concatenate([lower, rising[:-1], rising, upper, falling[1:], falling])
    head = np.concatenate([rising, rising[1:], entrance(size, upper), falling, falling[:-1], entrance(size, lower)])
    cost = np.concatenate([up, up[1:], free, down, down[:-1], free])
    usable = np.isfinite(cost)
    return Network(tail[usable], head[usable], cost[usable], nodes=4 * size, is_direct=False)


def _direct_network(costs: Floats, band_chances: Floats) -> Network:
    """An arc for each allowed move, into each band of its target."""
    size = len(costs)
    is_move = np.isfinite(costs) & ~np.eye(size, dtype=bool)
    has_band = ~np.isnan(band_chances)
    band, source, target = np.nonzero(is_move & has_band[:, None, :])
    return Network(
        tail=source,
        head=entrance(size, target, band),
        cost=costs[source, target] * band_chances[band, target],
        nodes=size * (1 + len(band_chances)),
        is_direct=True,
    )
