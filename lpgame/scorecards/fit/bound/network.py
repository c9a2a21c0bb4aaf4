"""The greatest flow from senders to receivers, each with a limit, along pairs that can be added as it grows.

It is Goldberg and Tarjan's push and relabel, on two sides. A receiver's height is at most the number of senders who
must move on before it has room, and a sender's height is at most that of its lowest receiver. A sender pushes to its
lowest receiver. If that is full, it hands as much back to a lower sender, or else rises. So the flow keeps all limits
at every step. scipy's maximum flow would round the money to 32 bits, and takes several times as long.
"""

import numpy as np
from scipy import sparse

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.runtime.compiled import compiled
from lpgame.runtime.deadline import Deadline

_NO_WAY = 2**30  # the height from which no room can be reached


class Network:
    """Senders with their `supplies`, and receivers with their `demands`.

    Attributes
    ----------
    senders, receivers, amounts : array
        The two ends of each pair, and what flows along it. They are sorted by sender.
    """

    def __init__(self, supplies: Floats, demands: Floats) -> None:
        self._unsent, self._room = supplies.copy(), demands.copy()
        self.senders: Integers = np.empty(0, dtype=np.intp)
        self.receivers: Integers = np.empty(0, dtype=np.intp)
        self.amounts: Floats = np.empty(0)

    def join(self, senders: Integers, receivers: Integers) -> None:
        """Add pairs, none of which is there yet."""
        order = np.argsort(np.append(self.senders, senders), kind="stable")
        self.senders = np.append(self.senders, senders)[order]
        self.receivers = np.append(self.receivers, receivers)[order]
        self.amounts = np.append(self.amounts, np.zeros(len(senders)))[order]

    def fill(self, deadline: Deadline) -> tuple[Booleans, Booleans] | None:
        """Add all that can flow. Return the senders and the receivers that can reach no room, or None if time is up."""
        senders, receivers, pairs = len(self._unsent), len(self._room), len(self.amounts)
        by_receiver = sparse.csr_array((np.ones(pairs), (self.receivers, np.arange(pairs))), shape=(receivers, pairs))
        starts = self.senders.searchsorted(np.arange(senders + 1))
        inlet_starts, inlets = by_receiver.indptr.astype(np.intp), by_receiver.indices.astype(np.intp)
        graph = (self.senders, self.receivers, self.amounts, starts, inlet_starts, inlets)
        while not deadline.passed():
            # Heights that only rise step by step fall far behind, so they are measured afresh between bouts of pushes.
            sender_heights, heights = np.full(senders, _NO_WAY), np.where(self._room > 0, 0, _NO_WAY)
            _measure(*graph, sender_heights, heights, *_queue(self._room > 0))
            is_waiting = (self._unsent > 0) & (sender_heights < _NO_WAY)
            if not is_waiting.any():
                return sender_heights == _NO_WAY, heights == _NO_WAY
            next_inlets = inlet_starts.copy()
            _push(*graph, sender_heights, heights, *_queue(is_waiting), next_inlets, self._unsent, self._room)
        return None


def _queue(is_in: Booleans) -> tuple[Integers, int]:
    """An array with a place for everyone, which begins with those who are in it, and their number."""
    return np.argsort(~is_in, kind="stable"), int(is_in.sum())


@compiled
def _measure(
    senders: Integers,
    receivers: Integers,
    amounts: Floats,
    starts: Integers,
    inlet_starts: Integers,
    inlets: Integers,
    sender_heights: Integers,
    heights: Integers,
    queue: Integers,
    end: int,
) -> None:
    """Set the true heights, breadth first from the receivers with room, who are in the queue.

    A sender's pairs begin at its entry of `starts`. A receiver's are listed in `inlets`, from that of `inlet_starts`.
    """
    front = 0
    while front < end:
        receiver = queue[front]
        front += 1
        for inlet in range(inlet_starts[receiver], inlet_starts[receiver + 1]):
            sender = senders[inlets[inlet]]
            if sender_heights[sender] == _NO_WAY:
                sender_heights[sender] = heights[receiver]
                for pair in range(starts[sender], starts[sender + 1]):
                    if amounts[pair] > 0 and heights[receivers[pair]] == _NO_WAY:
                        heights[receivers[pair]] = heights[receiver] + 1
                        queue[end] = receivers[pair]
                        end += 1


@compiled
def _push(
    senders: Integers,
    receivers: Integers,
    amounts: Floats,
    starts: Integers,
    inlet_starts: Integers,
    inlets: Integers,
    sender_heights: Integers,
    heights: Integers,
    queue: Integers,
    end: int,
    next_inlets: Integers,
    unsent: Floats,
    room: Floats,
) -> None:
    """Let the senders in the queue, which is a ring, push in turn. It stops after about the work of a `_measure`."""
    front, work = 0, 0
    while front < end and work <= 2 * len(amounts):
        sender = queue[front % len(queue)]
        pair = starts[sender]
        for other in range(starts[sender], starts[sender + 1]):
            work += 1
            if heights[receivers[other]] < heights[receivers[pair]]:
                pair = other
        receiver = receivers[pair]
        sender_heights[sender] = heights[receiver]

        amount = unsent[sender] if unsent[sender] < room[receiver] else room[receiver]
        room[receiver] -= amount
        amounts[pair] += amount
        unsent[sender] -= amount
        while unsent[sender] > 0 and next_inlets[receiver] < inlet_starts[receiver + 1]:
            other = inlets[next_inlets[receiver]]
            if amounts[other] > 0 and sender_heights[senders[other]] < heights[receiver]:
                if unsent[senders[other]] == 0:
                    queue[end % len(queue)] = senders[other]
                    end += 1
                amount = unsent[sender] if unsent[sender] < amounts[other] else amounts[other]
                amounts[other] -= amount
                unsent[senders[other]] += amount
                amounts[pair] += amount
                unsent[sender] -= amount
            else:
                next_inlets[receiver] += 1
                work += 1
        if unsent[sender] > 0:
            heights[receiver] += 1
            next_inlets[receiver] = inlet_starts[receiver]
        else:
            front += 1
