"""The best flows of one attribute, with an upper bound on what any flows gain.

The optimum sits exactly on the classifier's boundary, where a solver's slack flips a decision. So no objective value
is taken for a gain. Each attempt gives flows, which the classifier's own rule scores, and a bound:

1. The linear relaxation comes first. Its flows often reach its bound already.
2. Then the MILP is solved. Its pattern, the values of its binaries, is held while the flows are solved again.
3. If those flows fall short, the pattern held only within the solver's tolerances. It is excluded, and step 2 repeats.

The bound stays valid, because it is the greater of the bound on the patterns that remain and the true optima of those
that were excluded. The model's objective and its bounds are in profits.

Where the levels are so many that the MILP may stall, the methods in `large` make the first attempts.
"""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lpgame.milp.forms import build
from lpgame.milp.formulation import Form, Formulation, ResponseProblem
from lpgame.milp.solvers.highs import Highs, keeps_proof
from lpgame.model.errors import SolverError
from lpgame.model.evaluator import EQUAL_GAIN
from lpgame.model.quantities import Floats, InProfits, Money
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

# Flows confirm an objective if they earn within this of it. It is a little wider than the gap at which HiGHS stops.
CONFIRMED: InProfits = 3e-7
# Settles ties for the least movement. It lowers the objective by no more than itself, and the bound adds it back.
_PRICE_OF_MOVING: InProfits = 1e-7
_NODE_WORK = 20_000_000  # nodes times variables: a limit on effort that does not depend on the clock
_MAX_PATTERNS = 20  # each costs a whole MILP solve; after these, the gap is left open
_QUICK_BOUND_NODES = 500  # more would tighten the bound of a solution that the user is already waiting for
_INTEGRALITY = 1e-6  # a relaxed binary this close to 1 counts as 1, as is usual among solvers

# Up to these sizes HiGHS proves an answer in moments. Past them its time grows steeply.
_ORDINARY_LADDER = 100  # levels
_ORDINARY_MOVES = 2_500
_MOST_MOVES = 10_000  # with more, even the first node of the MILP can take many seconds
_LARGE_NODE_WORK = 500_000  # nodes times moves, for a MILP that only follows up on another method
_DEAREST_RUNG: InProfits = 1e4  # steeper lines would bring rounding into the dynamic program's bound


@dataclass(frozen=True, eq=False)
class BestResponse:
    """The best flows found and their gain. No flows gain more than `bound`."""

    flows: Floats
    gain: Money
    bound: Money


def best_response(
    response: ResponseProblem, deadline: Deadline, form: Form | None = None, options: Mapping[str, Any] | None = None
) -> BestResponse:
    """Solve the response, by default in the way that suits its size.

    A `form`, or `options` of HiGHS, ask for the MILP at any size.
    """
    options = options or {}
    scale = response.game.money_scale
    best_flows = np.diag(response.attribute.bad)
    best_gain = response.gain(best_flows)
    if not response.attribute.can_move and not options:  # options still go to HiGHS, which checks them
        return BestResponse(best_flows, best_gain, bound=best_gain)

    if form or options:
        attempts = _milp_attempts(response, form or response.smallest_form, options, deadline)
    else:
        attempts = _attempts_by_size(response, deadline)
    bound = scale - response.others_paid
    for flows, bound_in_profits in attempts:
        bound = min(bound, (bound_in_profits + _PRICE_OF_MOVING) * scale)
        gain = response.gain(flows)
        if gain > best_gain + EQUAL_GAIN * scale:
            best_flows, best_gain = flows, gain
        logger.debug("Best response of %r: gain %.9g, bound %.9g", response.attribute.name, best_gain, bound)
        if bound - best_gain <= (CONFIRMED + _PRICE_OF_MOVING) * scale:
            break
    if not keeps_proof(options):
        bound = quick_bound(response, deadline)
    return BestResponse(best_flows, best_gain, bound)


def quick_bound(response: ResponseProblem, deadline: Deadline) -> Money:
    """A bound from a short solve of our own, for a solution that comes without a proof."""
    options = None if is_large(response) else {"mip_max_nodes": _QUICK_BOUND_NODES}
    return best_response(response, deadline, options=options).bound


def is_large(response: ResponseProblem) -> bool:
    """Whether the MILP may stall, so that another method goes first."""
    if response.has_ladder:
        return response.attribute.size > _ORDINARY_LADDER
    return len(response.staircase) == 1 and _count_moves(response) > _ORDINARY_MOVES


def _count_moves(response: ResponseProblem) -> int:
    return int(np.isfinite(response.attribute.move_costs)[response.attribute.bad > 0].sum())


def _attempts_by_size(response: ResponseProblem, deadline: Deadline) -> Iterator[tuple[Floats, InProfits]]:
    """Yield the attempts of each method that suits the response, the quickest method first."""
    if deadline.passed():
        return
    if not is_large(response):
        yield from _milp_attempts(response, response.smallest_form, {}, deadline)
        return

    if response.has_ladder and _has_moderate_rungs(response):
        from lpgame.milp.large.ladder import best_on_ladder  # compiled, and so slow to import

        found = best_on_ladder(response, _PRICE_OF_MOVING, deadline)
        if found is not None:
            yield found
    if len(response.staircase) == 1 and not deadline.passed():
        from lpgame.milp.large.rounding import rounded_attempts  # loads highspy, which not every command needs

        yield from rounded_attempts(response, deadline)
    moves = response.attribute.size if response.has_ladder else _count_moves(response)
    if moves <= _MOST_MOVES and not deadline.passed():
        options = {"mip_max_nodes": _LARGE_NODE_WORK // moves}
        yield from _milp_attempts(response, response.smallest_form, options, deadline)


def _has_moderate_rungs(response: ResponseProblem) -> bool:
    assert response.attribute.rungs is not None
    costs = np.concatenate(response.attribute.rungs)
    return bool((costs[np.isfinite(costs)] <= _DEAREST_RUNG * response.game.money_scale).all())


def _charge_for_moving(formulation: Formulation) -> None:
    """Put a price on movement that adds up to `_PRICE_OF_MOVING` at most."""
    prices = formulation.movement() * _PRICE_OF_MOVING
    if formulation.form == "ladder":
        prices /= formulation.response.attribute.size  # an object may cross every rung
    formulation.model.objective -= prices


def _milp_attempts(
    response: ResponseProblem, form: Form, options: Mapping[str, Any], deadline: Deadline
) -> Iterator[tuple[Floats, InProfits]]:
    """Yield flows, each with an upper bound on the objective, until the caller is content or nothing is left to try."""
    formulation = build(response, form, money_unit=response.game.money_scale)
    _charge_for_moving(formulation)
    max_nodes = _NODE_WORK // len(formulation.model.objective)
    highs = Highs(formulation.model, {"mip_max_nodes": max_nodes, **options})

    relaxed = highs.solve_relaxation(deadline)
    if relaxed is None:
        return
    yield formulation.flows(relaxed.values), relaxed.objective

    is_binary = formulation.model.binary
    excluded_bound = -np.inf  # on the patterns tried so far
    for attempt in range(_MAX_PATTERNS):
        found, bound = highs.solve(deadline)
        if bound == -np.inf and attempt == 0:
            bound = np.inf  # staying put is feasible, so rounding misled HiGHS; the relaxation's bound stands
        if found is None:
            # Pass the levels at which the relaxation blocks nobody.
            pattern = np.floor(relaxed.values[is_binary] + _INTEGRALITY)
        else:
            pattern = found.values[is_binary].round()

        try:
            polished = highs.solve_with_pattern(pattern)
        except SolverError:  # the pattern is neither confirmed nor ruled out, so it stays in the bound
            polished = None
            excluded_bound = max(excluded_bound, bound)
        if polished is not None:
            excluded_bound = max(excluded_bound, polished.objective)
        solution = polished or relaxed
        yield formulation.flows(solution.values), max(bound, excluded_bound)

        if found is None or deadline.was_hit or bound - found.objective > CONFIRMED:
            return  # HiGHS stopped at a limit, and would stop there again
        logger.debug("Excluding a pattern that held only within the solver's tolerances")
        highs.exclude(pattern)
