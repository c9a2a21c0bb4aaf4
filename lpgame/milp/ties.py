"""The extremes of error and expected cost among the equilibria of a game with one attribute."""

import numpy as np

from lpgame.milp.best_response import with_pattern
from lpgame.milp.formulation import Formulation, Response, build
from lpgame.milp.solvers.highs import Highs
from lpgame.milp.staircase import Staircase
from lpgame.model.errors import SolverError
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.quantities import Floats
from lpgame.model.results import CLOSED_GAP, Evaluation
from lpgame.runtime.deadline import Deadline

_OVER_CAP = 1e-7  # how far above its cap a level must be to count as blocked
_GAIN_SLACK = 1e-9
_MAX_NODES = 20_000


def extreme_equilibria(best: Evaluation, deadline: Deadline) -> tuple[list[Evaluation], bool]:
    """Strategies that gain as much as `best`, and whether they are proven to span both ranges."""
    game = best.game
    response = Response(game, 0, Staircase.single(game.threshold))
    formulation = build(response, "ladder" if response.has_ladder else "flow", game.money_scale, extensible=True)
    _hold_at(formulation, best.gain / game.money_scale - _GAIN_SLACK)
    highs = Highs(formulation.model, {"mip_max_nodes": _MAX_NODES})
    found: list[Evaluation] = []
    proven = True
    for miss_weight in sorted({game.bad_share, game.miss_weight / (game.miss_weight + game.false_alarm_weight)}):
        for direction in (1, -1):
            highs.set_objective(direction * _mistakes(formulation, miss_weight))
            try:
                solution, bound = highs.solve(deadline)
                polished = solution and with_pattern(
                    formulation, highs, solution.values[formulation.model.binary].round()
                )
            except SolverError:  # holding the gain leaves so little room that HiGHS can fail on rounding
                return found, False
            if polished is None:
                proven = False
                continue
            tied = evaluate_strategy(game, [formulation.flows(polished.values)])
            reached = miss_weight * tied.miss_rate - (1 - miss_weight) * (1 - tied.false_alarm_rate)
            confirmed = tied.gain >= best.gain - CLOSED_GAP * game.money_scale
            proven &= confirmed and direction * reached >= bound - CLOSED_GAP
            found += [tied] if confirmed else []
    return found, proven


def _hold_at(formulation: Formulation, gain: float) -> None:
    model = formulation.model
    model.add_terms(model.add_rows("gain", sense=">=", limit=gain), np.arange(len(model.objective)), model.objective)
    # For the gain it is enough that passing levels are under their caps. The error needs the converse too.
    passes = model.variables["passes"]
    (level,) = passes.keys
    least = formulation.response.caps[level, 0] + _OVER_CAP
    over = model.add_rows("over_cap", level, sense=">=", limit=least)
    model.add_terms(over, model.variables["shown"].positions[level])
    model.add_terms(over, passes.positions, least)


def _mistakes(formulation: Formulation, miss_weight: float) -> Floats:
    """Weighted misses and false alarms, less the constant `1 - miss_weight`."""
    model, attribute = formulation.model, formulation.response.attribute
    share = formulation.response.game.strategic_share
    passes = model.variables["passes"]
    objective = np.zeros(len(model.objective))
    objective[model.variables["passing"].positions] = miss_weight * share
    by_level = miss_weight * (1 - share) * attribute.bad - (1 - miss_weight) * attribute.good
    objective[passes.positions] = by_level[passes.keys[0]]
    return objective
