"""The extremes of error and expected cost among the equilibria of a game with one attribute.

Many strategies can tie for the best gain, and still differ for the defender. Both of the defender's figures are, up
to a factor,

    w * miss rate  +  (1 - w) * false alarm rate

for some weight w. That is linear in the MILP's variables. So the gain is held at its optimum by a row, and this sum
is maximised and minimised in its place. The evaluator then confirms each strategy that is found.
"""

import logging

import numpy as np

from lpgame.game.milp.forms import build
from lpgame.game.milp.formulation import Formulation, ResponseProblem
from lpgame.game.milp.staircase import Staircase
from lpgame.model.errors import SolverError
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.results import CLOSED_GAP, Evaluation
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.highs import Highs

logger = logging.getLogger(__name__)

_GAIN_SLACK: InProfits = 1e-9  # keeps the best strategy itself feasible in spite of rounding
_MAX_NODES = 20_000  # limits the effort without the clock; a range that needs more is reported as not proven
_NODE_WORK = 2_000_000  # nodes times variables, since the nodes of a larger program are slower
# Past these sizes even the first nodes are slow, and no ties are sought.
_LONGEST_LADDER = 200  # levels
_MOST_MOVES = 2_500


def extreme_equilibria(best: Evaluation, deadline: Deadline) -> tuple[list[Evaluation], bool]:
    """Strategies that gain as much as `best`, and whether they are proven to span both ranges."""
    game = best.game
    logger.info("Seeking the extremes among the strategies that gain %.9g", best.gain)
    response = ResponseProblem(game, 0, Staircase.single(game.threshold))
    if not _is_within_reach(response):
        return [], False
    formulation = build(response, response.smallest_form, money_unit=game.money_scale, extensible=True)
    _hold_gain(formulation, best.gain / game.money_scale - _GAIN_SLACK)
    highs = Highs(formulation.model, {"mip_max_nodes": min(_MAX_NODES, _NODE_WORK // len(formulation.model.objective))})

    weight_for_error = game.bad_share
    weight_for_cost = game.miss_weight / (game.miss_weight + game.false_alarm_weight)
    found: list[Evaluation] = []
    proven = True
    for miss_weight in sorted({weight_for_error, weight_for_cost}):
        for direction in (1, -1):
            highs.set_objective(direction * _mistakes(formulation, miss_weight))
            try:
                tied, bound = _maximise(formulation, highs, deadline)
            except SolverError:  # holding the gain leaves so little room that HiGHS can fail on rounding
                return found, False
            if tied is None or tied.gain < best.gain - CLOSED_GAP * game.money_scale:
                proven = False
                continue
            found.append(tied)
            reached = direction * (miss_weight * tied.miss_rate - (1 - miss_weight) * (1 - tied.false_alarm_rate))
            proven = proven and reached >= bound - CLOSED_GAP
    return found, proven


def _is_within_reach(response: ResponseProblem) -> bool:
    if response.has_ladder:
        return response.attribute.size <= _LONGEST_LADDER
    return bool(np.isfinite(response.attribute.move_costs).sum() <= _MOST_MOVES)


def _maximise(formulation: Formulation, highs: Highs, deadline: Deadline) -> tuple[Evaluation | None, float]:
    """The best strategy found for the present objective, if any, and an upper bound on that objective."""
    solution, bound = highs.solve(deadline)
    if solution is not None:
        solution = highs.solve_with_pattern(solution.values[formulation.model.binary].round())
    if solution is None:
        return None, bound
    return evaluate_strategy(formulation.response.game, [formulation.flows(solution.values)]), bound


def _hold_gain(formulation: Formulation, least_gain: InProfits) -> None:
    """Add the row that keeps the present objective at `least_gain` or more."""
    model = formulation.model
    row = model.add_rows("gain", sense=">=", limit=least_gain)
    model.add_terms(row, np.arange(len(model.objective)), model.objective)


def _mistakes(formulation: Formulation, miss_weight: float) -> Floats:
    """The objective that weighs misses and false alarms, less the constant `1 - miss_weight`."""
    model, attribute = formulation.model, formulation.response.attribute
    share = formulation.response.game.strategic_share
    objective = np.zeros(len(model.objective))
    objective[model.variables["passing"].positions] = miss_weight * share

    # A level that passes also lets through its bad objects that do not play, and spares its good ones.
    passes = model.variables["passes"]
    (level,) = passes.keys
    by_level = miss_weight * (1 - share) * attribute.bad - (1 - miss_weight) * attribute.good
    objective[passes.positions] = by_level[level]
    return objective
