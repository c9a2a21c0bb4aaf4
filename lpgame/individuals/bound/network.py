"""A flow from senders to receivers, each with a limit, along pairs that can be added as it grows.

scipy's maximum flow takes whole numbers of 32 bits. So the flow is kept in floats, and only what can still be added is
counted in whole units, rounded down. The less there is to add, the finer the units.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from lpgame.model.quantities import Booleans, Floats, Integers

_UNITS = 2**28  # in all that can still be added
_UNLIMITED = 2 * _UNITS  # never filled, and an arc's two directions still add up within 32 bits


class Network:
    """Senders with their `supplies`, and receivers with their `demands`.

    Attributes
    ----------
    senders, receivers, amounts : array
        The two ends of each pair, and what flows along it.
    """

    def __init__(self, supplies: Floats, demands: Floats) -> None:
        self.supplies, self.demands = supplies, demands
        self.senders: Integers = np.empty(0, dtype=np.intp)
        self.receivers: Integers = np.empty(0, dtype=np.intp)
        self.amounts: Floats = np.empty(0)

    def join(self, senders: Integers, receivers: Integers) -> None:
        """Add pairs, none of which is there yet."""
        self.senders, self.receivers = np.append(self.senders, senders), np.append(self.receivers, receivers)
        self.amounts = np.append(self.amounts, np.zeros(len(senders)))

    def fill(self, room: float) -> tuple[Booleans, Booleans]:
        """Add all that can flow, which is known to be at most `room`.

        Return the senders and the receivers that a further unit could reach from a sender with supply to spare.
        """
        senders, receivers, unit = len(self.supplies), len(self.demands), room / _UNITS
        source, sink, far_ends = senders + receivers, senders + receivers + 1, senders + self.receivers
        arcs = [
            (source, np.arange(senders), self.supplies - np.bincount(self.senders, self.amounts, senders)),
            (np.arange(senders, source), sink, self.demands - np.bincount(self.receivers, self.amounts, receivers)),
            (self.senders, far_ends, np.inf),
            (far_ends, self.senders, self.amounts),
        ]
        tails, heads, spare = map(np.concatenate, zip(*(np.broadcast_arrays(*each) for each in arcs), strict=True))
        is_open = spare >= unit
        tails, heads, units = (
            each[is_open].astype(np.int32) for each in (tails, heads, np.minimum(spare / unit, _UNLIMITED))
        )
        capacities = sparse.csr_array((units, (tails, heads)), shape=(sink + 1, sink + 1))
        added = maximum_flow(capacities, source, sink).flow
        if len(self.amounts):
            self.amounts = np.maximum(self.amounts + unit * added[self.senders, far_ends], 0.0)
        is_reached = np.zeros(sink + 1, dtype=bool)
        is_reached[breadth_first_order(capacities > added, source, return_predecessors=False)] = True
        return is_reached[:senders], is_reached[senders:source]
