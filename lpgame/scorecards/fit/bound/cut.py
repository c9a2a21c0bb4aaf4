"""The least attacked cost of any rule on some rows and levels, as a minimum cut.

An attacker is a bad row in one way: staying put, or gaming at one cost factor. Join it to each good row whose levels it
has, or can afford to show. A rule that approves the good row lets the attacker through, so it decides one of each pair
wrongly. Let money flow along the pairs, so that nobody sends or receives more than a wrong decision on them costs. Then

    the attacked cost of any rule  >=  the sum of the flow,

and the greatest flow equals the cost of the best rule. The pairs are too many to list. Each round finds the best rule
against those that are known, and adds pairs by which the attackers that it stops would get through after all.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Booleans, Floats, Integers, Money
from lpgame.runtime.deadline import Deadline
from lpgame.scorecards.fit.bound.reach import GoodCells
from lpgame.scorecards.fit.problem import Problem

_MOST_ROUNDS = 100
_MOST_UNITS = 2**30  # of money on one edge, as scipy counts the flow in 32 bits

_ROUNDING = 1e-14  # of the whole flow


@dataclass(frozen=True, eq=False)
class Cut:
    """A lower bound, and the flow that proves it.

    Attributes
    ----------
    cost : float
        No rule on these rows and levels has a lower attacked cost.
    is_exact : bool
        Whether some rule has that cost.
    ways : array
        For each pair that carries flow, 0 if the bad row stays put, or else 1 + the position in its `losses`.
    bad_rows, good_rows : array
        The pair's positions in the problem's `bad` and `good`.
    amounts : array
        The money that flows along it.
    """

    cost: Money
    is_exact: bool
    ways: Integers
    bad_rows: Integers
    good_rows: Integers
    amounts: Floats


def minimum_cut(
    problem: Problem, deadline: Deadline | None = None, *, of_use_from: Money = 0.0, most_steps: float = math.inf
) -> Cut:
    """The bound, which holds however early the work stops.

    It also stops once it is known to stay below `of_use_from`, or once the search for pairs has taken `most_steps`.
    """
    if problem.checks or problem.good.strategic_share:
        raise LpgameError("The bound holds only for rules without checks, and while good rows stay put.")
    deadline = deadline or Deadline()
    bad, cells = problem.bad, GoodCells(problem, deadline, most_steps)
    supplies = np.outer(bad.shares_by_way, bad.costs).ravel()
    demands = np.asarray(np.bincount(cells.of_good, problem.good.costs), dtype=float)
    unit = max(supplies.max(), demands.max()) / _MOST_UNITS
    supplies, demands = supplies // unit, demands // unit
    # A row whose own cell is approved gets through, even if it earns nothing there.
    own_cells = np.tile(cells.of_bad, len(bad.shares_by_way))
    at_home = np.flatnonzero((own_cells >= 0) & (supplies > 0))
    senders, receivers = at_home, own_cells[at_home]

    flows, least_cost = np.zeros(0), min(supplies.sum(), demands.sum())
    for _ in range(_MOST_ROUNDS):
        if flows.sum() >= least_cost or least_cost * unit < of_use_from or deadline.passed():
            break
        flows = np.pad(flows, (0, len(senders) - len(flows)))
        flows, is_stopped, is_declined = _greatest_flow(supplies, demands, senders, receivers, flows)
        is_stopped &= supplies > 0
        if (pairs := cells.ways_through(is_stopped, ~is_declined)) is None:
            break
        senders, receivers = np.append(senders, pairs[0]), np.append(receivers, pairs[1])
        # Counting those who get through gives the true cost of this round's rule, which no flow can exceed.
        is_stopped[pairs[0]] = False
        least_cost = min(least_cost, supplies[~is_stopped].sum() + demands[is_declined].sum())

    used, good_rows, amounts = shared_out(receivers[: len(flows)], flows * unit, cells.of_good, problem.good.costs)
    ways, bad_rows = np.divmod(senders[used], len(bad.costs))
    return Cut(float(amounts.sum()), bool(flows.sum() >= least_cost), ways, bad_rows, good_rows, amounts)


def _greatest_flow(
    supplies: Floats, demands: Floats, senders: Integers, receivers: Integers, flows: Floats
) -> tuple[Floats, Booleans, Booleans]:
    """What flows along each pair. Then the senders and the receivers from which no receiver with room is in reach.

    The search starts from the last round's `flows`. So the network holds what is left, and can send those back.
    """
    source, sink = len(supplies) + len(demands), len(supplies) + len(demands) + 1
    all_senders, all_receivers = np.split(np.arange(source), [len(supplies)])
    unsent = supplies - np.bincount(senders, flows, len(supplies))
    room = demands - np.bincount(receivers, flows, len(demands))
    tails = np.concatenate([np.full(len(supplies), source), senders, all_receivers[receivers], all_receivers])
    heads = np.concatenate([all_senders, all_receivers[receivers], senders, np.full(len(demands), sink)])
    limits = np.concatenate([unsent, _MOST_UNITS + 1 - flows, flows, room])
    edges = tails.astype(np.int32), heads.astype(np.int32)
    network = sparse.csr_array((limits.astype(np.int32), edges), shape=(sink + 1, sink + 1))
    flow = csgraph.maximum_flow(network, source, sink).flow

    is_cut_off = np.ones(sink + 1, dtype=bool)
    is_cut_off[csgraph.breadth_first_order((network - flow > 0).T, sink, return_predecessors=False)] = False
    by_pair = flow[senders, all_receivers[receivers]] if len(senders) else np.zeros(0)
    return flows + np.ravel(by_pair), is_cut_off[all_senders], is_cut_off[all_receivers]


def shared_out(
    groups: Integers, amounts: Floats, group_of_member: Integers, limits: Floats
) -> tuple[Integers, Integers, Floats]:
    """Cut amounts into pieces for their groups' members, who take a share in proportion to their `limits`.

    A group's amounts are laid end to end, and beside them its members' shares. Each stretch between two marks on either
    line is a piece. Return for each piece the position of its amount, its member and its size.
    """
    used = np.flatnonzero(amounts > 0)
    used, members = used[np.argsort(groups[used], kind="stable")], np.argsort(group_of_member, kind="stable")
    if not len(used):
        return used, used, np.empty(0)
    room = np.bincount(group_of_member, limits)
    filled = np.divide(np.bincount(groups, amounts, len(room)), room, out=np.zeros(len(room)), where=room > 0)
    amount_ends, member_ends = amounts[used].cumsum(), (limits * filled[group_of_member])[members].cumsum()
    marks = np.union1d(amount_ends, member_ends)
    sizes = np.diff(marks, prepend=0.0)
    owners = used[amount_ends[:-1].searchsorted(marks)]
    takers = members[member_ends[:-1].searchsorted(marks)]
    # The two lines are summed apart, so at the end of a group they may overlap by a rounding error.
    is_piece = (groups[owners] == group_of_member[takers]) & (sizes > _ROUNDING * marks[-1])
    return owners[is_piece], takers[is_piece], sizes[is_piece]
