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
    levels = np.arange(attribute.size)
    earned, paid = prices(game, index)
    net_in_profits = (earned - paid) / game.money_scale
    # An object that loses a whole profit on one move adds nothing to the gain, even if it passes.
    source, target = np.nonzero(np.isfinite(attribute.move_costs) & (net_in_profits > -1))
    flow = model.add_variables("flow", source, gain=net_in_profits[source, target])
    supply = model.add_rows("supply", levels, sense="<=", limit=attribute.bad)
    model.add_terms(supply[source], flow)
    capacity = model.add_rows("capacity", levels, sense="<=", limit=caps)
    model.add_terms(capacity[target], flow)
    _require_sum_is_passed(model, flow)


def _add_ladder(model: LinearModel, game: Game, index: int, caps: Floats) -> None:
    """Add the passing objects of an attribute whose moves cost the sum of their steps, with a variable a step."""
    attribute = game.attributes[index]
    assert attribute.rungs is not None
    levels = np.arange(attribute.size)
    passing = model.add_variables("passing", levels, gain=game.parts[index] / game.money_scale, upper=caps)
    balance = model.add_rows("balance", levels, sense="<=", limit=attribute.bad)
    model.add_terms(balance, passing)

    def add_steps(costs: Floats, sources: Integers, targets: Integers) -> None:
        affordable = costs < game.money_scale
        moves = model.add_variables("moves", sources[affordable], gain=-costs[affordable] / game.money_scale)
        model.add_terms(balance[sources[affordable]], moves)
        model.add_terms(balance[targets[affordable]], moves, -1.0)

    costs_up, costs_down = attribute.rungs
    add_steps(costs_up, sources=levels[:-1], targets=levels[1:])
    add_steps(costs_down, sources=levels[1:], targets=levels[:-1])
    _require_sum_is_passed(model, passing)


def _require_sum_is_passed(model: LinearModel, variables: Integers) -> None:
    """Make the variables sum to the share that passes, which all attributes have in common."""
    row = model.add_rows("passed", sense="=")
    model.add_terms(row, variables)
    model.add_terms(row, model.variables["passed"].positions, -1.0)
