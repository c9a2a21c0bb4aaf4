"""Gives the whole game to SCIP or Gurobi, which starts from the search's answer, and keeps the best of both."""

import logging
import math
from dataclasses import replace

from lpgame.game.rivals import rivals_of
from lpgame.game.whole.formulation import WholeFormulation
from lpgame.game.whole.polish import polished
from lpgame.model.evaluator import best_of
from lpgame.model.quantities import InProfits, Money
from lpgame.model.results import Result, Status
from lpgame.runtime.deadline import Deadline
from lpgame.solvers import bilinear
from lpgame.solvers.files.names import numbered_names
from lpgame.solvers.request import Request

logger = logging.getLogger(__name__)

_NODE_WORK = 20_000_000  # nodes times variables: a limit on effort that does not depend on the clock
_SPEND_ROUNDING: InProfits = 1e-7


def proven(found: Result, request: Request, *, budget: Money, effort: float, deadline: Deadline) -> Result:
    """The better of two strategies with the lesser of two bounds: the search's, and the solver's.

    The solver may work until the deadline. Without one its work is counted, and `effort` multiplies the count.
    """
    game, scale = found.game, found.game.money_scale
    if found.status == Status.OPTIMAL and not request.options and not request.tee:
        return found
    start = polished(game, found.strategy, budget, deadline)
    # A strategy that gains as much as the start cannot spend more than the rest of what it could earn at all.
    most_earnings = scale * min(1.0, game.threshold / game.strategic_share ** len(game.attributes))
    most_spend = most_earnings - start.gain + _SPEND_ROUNDING * scale
    whole = WholeFormulation.of(game, scale, budget=budget, most_spend=most_spend, over_cap=0.0)
    model, is_counted = whole.model, deadline.remaining == math.inf
    request = replace(request, time_limit=deadline.remaining, greatest_objective=1.0)
    most_nodes = max(1.0, effort * _NODE_WORK / len(model.objective)) if is_counted else math.inf
    reply = bilinear.solve(model, numbered_names(model), request, whole.values(start.strategy), most_nodes)

    candidates, bound = [found.as_evaluation(), start], found.gain_bound
    if reply.values is not None:
        candidates.append(polished(game, whole.moves.strategy(reply.values), budget, deadline))
    best = best_of(candidates)
    if reply.values is not None and reply.slack is not None and not request.options:  # those may loosen a tolerance
        claimed = (float(model.objective @ reply.values) + reply.slack) * scale
        logger.info("%s bounds the gain at %.8g", request.solver, claimed)
        bound = min(bound, claimed) if claimed >= best.gain else bound  # else its rounding has misled it
    rivals = rivals_of(best, [found.as_evaluation(), *found.rivals])
    return Result.of(best, bound, found.method, out_of_time=reply.timed_out or deadline.was_hit, rivals=rivals)
