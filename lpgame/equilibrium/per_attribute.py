"""The paper's heuristic: each of d attributes is solved alone, against the d-th root of the threshold."""

import math
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np

from lpgame.equilibrium.resolution import fine
from lpgame.equilibrium.search.objectives import Gain
from lpgame.equilibrium.search.scan import high_points
from lpgame.milp.best_response import best_response
from lpgame.milp.formulation import Response
from lpgame.milp.staircase import Staircase
from lpgame.model.game import Game
from lpgame.model.score_distribution import ScoreDistribution
from lpgame.model.strategy import Move, Strategy
from lpgame.runtime.deadline import Deadline

Memo: TypeAlias = dict[Hashable, Move]  # solved attributes, which subsets of one game share


def heuristic_response(game: Game, index: int) -> Response:
    """Under pay="always" an object's whole profit is at stake (section 9), and else this part (Eq. 6.6)."""
    means = game.mean_parts
    others = math.fsum(means[:index] + means[index + 1 :]) if game.pay == "always" else 0.0
    return Response(game, index, Staircase.single(game.threshold ** (1 / len(means)), others))


def heuristic_strategy(game: Game, outline: Game, deadline: Deadline, memo: Memo) -> Strategy:
    """`outline` is the game at coarse bins."""
    strategy = []
    for index, attribute in enumerate(game.attributes):
        stairs = heuristic_response(game, index).staircase
        numbers = (attribute.good, attribute.bad, game.parts[index], stairs.ratios, stairs.earnings)
        moves = attribute.family or attribute.move_costs.tobytes()
        key = (moves, *(each.tobytes() for each in numbers), game.pay, game.strategic_share, game.money_scale)
        if key not in memo:
            memo[key] = _heuristic_move(game, outline, index, deadline)
        strategy.append(memo[key])
    return strategy


def _heuristic_move(game: Game, outline: Game, index: int, deadline: Deadline) -> Move:
    family = game.attributes[index].family
    if family is None:
        return best_response(heuristic_response(game, index), deadline).flows
    others_share = math.log(game.threshold) * (1 - 1 / len(game.attributes))
    step = ScoreDistribution(np.array([others_share]), ScoreDistribution.point().weights)
    peaks = [parameter for parameter, _ in high_points(Gain(outline), index, step, 1e-4, [family.stay], local=False)]
    is_binned = game.attributes[index].rebin is not None
    best = high_points(Gain(game), index, step, 1e-5 if is_binned else 1e-7, peaks, local=True)[0][0]
    if len(game.attributes) == 1 or not is_binned:
        return best
    # The bins' ripples shift a flat maximum. Alone that costs nothing, but the whole game feels the shift.
    return high_points(Gain(fine(game, game.names[index])), index, step, 1e-7, [best], local=True, rounds=2)[0][0]
