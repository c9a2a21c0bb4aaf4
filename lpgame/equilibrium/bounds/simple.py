"""An upper bound on the gain from one linear program. docs/search.md proves it."""

import math

import numpy as np

from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.highs import Highs
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers
from lpgame.model.strategy import prices

_MAX_ARCS = 40_000


def simple_bound(game: Game) -> float:
    """One LP: each level passes at most its cap, and every attribute passes the same share of objects."""
    scale, slack = (
        game.money_scale,
        [inverse_ratio_mean(each, game.strategic_share) for each in game.attributes],
    )
    reach = math.exp(min(game.log_cutoff + sum(map(math.log, slack)), 200))
    model = LinearModel()
    passed = model.add_variables("passed", upper=min(1.0, reach))
    for index, attribute in enumerate(game.attributes):
        if attribute.family is not None or (attribute.size**2 > _MAX_ARCS and not _is_ladder(game, index)):
            model.objective[passed] += game.greatest_parts[index] / scale
            continue
        caps = np.minimum(attribute.good * (reach / slack[index] / game.strategic_share), 1.0)
        (_add_ladder if _is_ladder(game, index) else _add_arcs)(model, game, index, caps)
    if not model.constraints:
        return float(model.objective[0] * model.upper[0] * scale)
    solution = Highs(model).solve_relaxation()
    return scale * (1.0 if solution is None else solution.objective + 1e-9)


def _is_ladder(game: Game, index: int) -> bool:
    return game.pay == "always" and game.attributes[index].rungs is not None


def _add_arcs(model: LinearModel, game: Game, index: int, caps: Floats) -> None:
    """Only the objects that pass move."""
    attribute, levels = game.attributes[index], np.arange(game.attributes[index].size)
    net = np.subtract(*prices(game, index)) / game.money_scale
    source, target = np.nonzero(np.isfinite(attribute.move_costs) & (net > -1))
    flow = model.add_variables("flow", source, gain=net[source, target])
    model.add_terms(model.add_rows("supply", levels, sense="<=", limit=attribute.bad)[source], flow)
    model.add_terms(model.add_rows("capacity", levels, sense="<=", limit=caps)[target], flow)
    _equal_to_passed(model, flow)


def _add_ladder(model: LinearModel, game: Game, index: int, caps: Floats) -> None:
    attribute, levels = game.attributes[index], np.arange(game.attributes[index].size)
    assert attribute.rungs is not None
    passing = model.add_variables("passing", levels, gain=game.parts[index] / game.money_scale, upper=caps)
    balance = model.add_rows("balance", levels, sense="<=", limit=attribute.bad)
    model.add_terms(balance, passing)
    for costs, direction in zip(attribute.rungs, (1, -1), strict=True):
        rung = np.flatnonzero(costs < game.money_scale)
        source = rung + (direction < 0)
        moves = model.add_variables("moves", source, gain=-costs[rung] / game.money_scale)
        model.add_terms(balance[source], moves)
        model.add_terms(balance[source + direction], moves, -1.0)
    _equal_to_passed(model, passing)


def _equal_to_passed(model: LinearModel, variables: Integers) -> None:
    row = model.add_rows("passed", sense="=")
    model.add_terms(row, variables)
    model.add_terms(row, model.variables["passed"].positions, -1.0)


def inverse_ratio_mean(attribute: Attribute, share: float) -> float:
    """A bound on the players' mean of good / seen. It is 1 unless some bad objects stay out of the game."""
    if share == 1 or not attribute.can_move:
        return 1.0
    if attribute.family is not None:
        return 1 / share
    prices = np.linspace(0, 1 / share, 201)[:, None]
    surplus = np.maximum(np.sqrt(attribute.good) - np.sqrt(prices * (1 - share) * attribute.bad), 0.0)
    return max(1.0, float((prices[:, 0] + (surplus**2).sum(axis=1) / share).min()))
