"""The simple bound: an upper bound on the gain from Markov's inequality and one linear program.

Proof, in the notation of this package. Let m[i] bound the players' mean of q / seen in attribute i, and let M be the
product of all m[i]. If all bad objects play, that mean is sum_j y[j] * q[j] / y[j] <= 1, so M = 1.

1. An object at level j of attribute i passes only if the product of q / seen over its other attributes is at least
   seen[j] / (tau * q[j]). The attributes are independent, so that product has a mean of at most M / m[i].
2. By Markov's inequality, its chance to pass is at most (M / m[i]) * tau * q[j] / seen[j]. As y[j] <= seen[j] / s,
   the share of the players that show j and pass is at most

       cap[j] = tau * q[j] * M / (m[i] * s).

3. In the same way, the share of all players that pass is at most tau * M.
4. Take any strategy, and keep only the flows of the objects that pass. Those flows respect the caps, and carry the
   same total in every attribute. Forgetting what the other objects paid can only raise the gain.

The program maximises earnings less costs over all flows with the properties of steps 3 and 4, so no strategy gains
more. Its objective is in profits.
"""

import math

import numpy as np

from lpgame.game.milp.transport import add_arrivals, add_flows, add_rungs
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits, Integers, Money
from lpgame.model.strategy import prices
from lpgame.solvers.highs import Highs
from lpgame.solvers.linear_model import LinearModel

_SOLVER_ROUNDING: InProfits = 1e-9  # given to the adversary on the program's optimum, which is not exact

_MAX_ARCS = 40_000  # an attribute with more would make the program slow, and is taken to move for free
_GREATEST_LOG_THRESHOLD = 200  # keeps exp() finite; so great a threshold caps nothing in practice
_MULTIPLIERS = 201  # Lagrange multipliers to try: each gives a valid bound, and more give a tighter one


def simple_bound(game: Game) -> Money:
    """Return a gain that no strategy exceeds."""
    scale, share = game.money_scale, game.strategic_share
    means = [inverse_ratio_mean(attribute, share) for attribute in game.attributes]
    log_threshold = game.log_cutoff + sum(math.log(mean) for mean in means)
    raised_threshold = math.exp(min(log_threshold, _GREATEST_LOG_THRESHOLD))  # tau * M

    model = LinearModel()
    passed = model.add_variables("passed", upper=min(1.0, raised_threshold))
    for index, attribute in enumerate(game.attributes):
        caps = np.minimum(attribute.good * (raised_threshold / means[index] / share), 1.0)
        has_flows = attribute.family is None
        if has_flows and game.pay == "always" and attribute.rungs is not None:
            _add_ladder(model, game, index, caps)
        elif has_flows and attribute.size**2 <= _MAX_ARCS:
            _add_arcs(model, game, index, caps)
        else:
            # Every passing object earns the most that this attribute can give.
            model.objective[passed] += game.greatest_parts[index] / scale

    if not model.constraints:
        return float(model.objective[0] * model.upper[0] * scale)
    solution = Highs(model).solve_relaxation()
    return scale if solution is None else scale * (solution.objective + _SOLVER_ROUNDING)


def inverse_ratio_mean(attribute: Attribute, share: float) -> float:
    """Return m, a bound on the players' mean of q / seen under any move, when `share` of the bad objects play.

    The mean is sum_j y[j] * q[j] / seen[j], which is at most 1 / s. For a tighter bound, relax sum_j y[j] = 1 with a
    multiplier u >= 0, and maximise over each y[j] alone. That gives

        u + sum_j max(sqrt(q[j]) - sqrt(u * (1 - s) * p[j]), 0) ** 2 / s.
    """
    if share == 1 or not attribute.can_move:
        return 1.0
    if attribute.family is not None:
        return 1 / share
    multipliers = np.linspace(0, 1 / share, _MULTIPLIERS)
    surplus = np.maximum(np.sqrt(attribute.good) - np.sqrt(multipliers[:, None] * (1 - share) * attribute.bad), 0.0)
    bounds = multipliers + (surplus**2).sum(axis=1) / share
    return max(1.0, float(bounds.min()))


def _add_arcs(model: LinearModel, game: Game, index: int, caps: Floats) -> None:
    """Add the attribute's passing objects, with one variable for each move."""
    attribute = game.attributes[index]
    earned, paid = prices(game, index)
    net_in_profits = (earned - paid) / game.money_scale
    # An object that loses a whole profit on one move adds nothing to the gain, even if it passes.
    flow = add_flows(model, attribute, np.isfinite(attribute.move_costs) & (net_in_profits > -1), net_in_profits, "<=")
    add_arrivals(model, attribute, "capacity", "<=", caps)
    _require_sum_is_passed(model, flow.positions)


def _add_ladder(model: LinearModel, game: Game, index: int, caps: Floats) -> None:
    """Add the passing objects of an attribute whose moves cost the sum of their steps, with a variable a step."""
    attribute = game.attributes[index]
    levels = np.arange(attribute.size)
    passing = model.add_variables("passing", levels, gain=game.parts[index] / game.money_scale, upper=caps)
    add_rungs(model, attribute, passing, dearest=game.money_scale, unit=game.money_scale, sense="<=")
    _require_sum_is_passed(model, passing)


def _require_sum_is_passed(model: LinearModel, variables: Integers) -> None:
    """Make the variables sum to the share that passes, which all attributes have in common."""
    row = model.add_rows("passed", sense="=")
    model.add_terms(row, variables)
    model.add_terms(row, model.variables["passed"].positions, -1.0)
