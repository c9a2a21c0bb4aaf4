"""The few moves from which all others are made up. They form a ladder, or a grid for crossed columns."""

from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Floats, Integers

_MOST_NEIGHBOURS = 64  # of one level. With more, the network would be little smaller than the matrix
_ROUNDING = 1e-9  # of a sum of costs


class Network(NamedTuple):
    """Arcs between levels. Every move costs what its cheapest path along them does."""

    sources: Integers
    targets: Integers
    costs: Floats


def ladder_network(up: Floats, down: Floats) -> Network:
    """That of a ladder whose steps up and down cost so much."""
    lower = np.arange(len(up))
    return Network(np.append(lower, lower + 1), np.append(lower + 1, lower), np.append(up, down))


def sparse_network(costs: Floats) -> Network | None:
    """That of a matrix. There is none if some detour is cheaper than the direct move, or if the arcs are many.

    Each level takes an arc to its nearest level that it cannot reach yet, and by that reaches all that lie beyond it.
    """
    unreached = costs.copy()
    np.fill_diagonal(unreached, np.inf)
    sources, targets = [np.empty(0, dtype=np.intp)], [np.empty(0, dtype=np.intp)]
    for _ in range(_MOST_NEIGHBOURS):
        levels = np.flatnonzero(unreached.min(axis=1) < np.inf)
        if not len(levels):
            source, target = np.concatenate(sources), np.concatenate(targets)
            return Network(source, target, costs[source, target])
        nearest = unreached[levels].argmin(axis=1)
        first_steps, direct = costs[levels, nearest, None], costs[levels]
        by_nearest = first_steps + costs[nearest]
        if (by_nearest < direct * (1 - _ROUNDING)).any():
            return None
        # A free arc leads no nearer to any other level, so two levels could each count on the other's arcs.
        is_beyond = (by_nearest <= direct * (1 + _ROUNDING)) & (first_steps > 0)
        unreached[levels] = np.where(is_beyond, np.inf, unreached[levels])
        unreached[levels, nearest] = np.inf
        sources.append(levels)
        targets.append(nearest)
    return None
