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

from lpgame.model.errors import LpgameError
from lpgame.model.quantities import Floats, Integers, Money
from lpgame.runtime.deadline import Deadline
from lpgame.scorecards.fit.bound.network import Network
from lpgame.scorecards.fit.bound.reach import Cells
from lpgame.scorecards.fit.bound.sharing import shared_out
from lpgame.scorecards.fit.problem import Problem

_TOLERANCE = 1e-9  # a flow within this share of a rule's cost is the greatest
_MOST_ROUNDS = 100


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
    bad, cells = problem.bad, Cells(problem, deadline, most_steps)
    supplies = np.outer(bad.shares_by_way, bad.costs).ravel()
    demands = np.asarray(np.bincount(cells.of_good, problem.good.costs), dtype=float)
    network = Network(supplies, demands)
    # A row whose own cell is approved gets through, even if it earns nothing there.
    own_cells = np.tile(cells.of_bad, len(bad.shares_by_way))
    at_home = np.flatnonzero((own_cells >= 0) & (supplies > 0))
    network.join(at_home, own_cells[at_home])

    flow, least_cost = 0.0, problem.cost_without_classifier
    for _ in range(_MOST_ROUNDS):
        if flow >= least_cost * (1 - _TOLERANCE) or least_cost < of_use_from:
            break
        if (sides := network.fill(deadline)) is None:
            break
        is_stopped, is_declined = sides[0] & (supplies > 0), sides[1]
        flow = float(network.amounts.sum())
        if (pairs := cells.ways_through(is_stopped, ~is_declined)) is None:
            break
        network.join(*pairs)
        # Counting those who get through gives the true cost of this round's rule, which no flow can exceed.
        is_stopped[pairs[0]] = False
        least_cost = min(least_cost, supplies[~is_stopped].sum() + demands[is_declined].sum())

    pairs_used, good_rows, amounts = shared_out(network.receivers, network.amounts, cells.of_good, problem.good.costs)
    ways, bad_rows = np.divmod(network.senders[pairs_used], len(bad.costs))
    return Cut(float(amounts.sum()), bool(flow >= least_cost * (1 - _TOLERANCE)), ways, bad_rows, good_rows, amounts)
