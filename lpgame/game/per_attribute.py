"""The paper's heuristic: each of d attributes is solved alone, against the threshold tau ** (1 / d).

An object whose every ratio is within that threshold passes the whole classifier too. But the heuristic ignores that
one attribute's low ratio makes room for another's high one, so it is exact only for d = 1.
"""

import math
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np

from lpgame.game.milp.best_response import quick_response
from lpgame.game.milp.formulation import ResponseProblem
from lpgame.game.milp.staircase import Staircase
from lpgame.game.resolution import fine
from lpgame.game.search.objectives import Gain
from lpgame.game.search.scan import best_parameter
from lpgame.model.costs import MatrixCost
from lpgame.model.game import Game
from lpgame.model.score_distribution import ScoreDistribution
from lpgame.model.strategy import Move, Strategy, stay
from lpgame.runtime.deadline import Deadline

# The moves found so far, by all that they depend on. Subsets of one game share many of them.
SolvedMoves: TypeAlias = dict[Hashable, Move]

# How closely T is sought, as a share of its range.
_COARSE_TOLERANCE = 1e-2  # enough to tell where the peak is
_BINNED_TOLERANCE = 1e-4  # a closer look would only follow the ripples that the bins make, and be slow
_EXACT_TOLERANCE = 1e-8  # under the gap at which a result counts as optimal


def heuristic_response(game: Game, index: int) -> ResponseProblem:
    """Return the problem that attribute `index` solves alone.

    Under pay="always" an object's whole profit is at stake (section 9), and else the attribute's own part (Eq. 6.6).
    """
    parts = game.mean_parts
    other_parts = math.fsum(parts[:index] + parts[index + 1 :]) if game.pay == "always" else 0.0
    own_threshold = game.threshold ** (1 / len(parts))
    return ResponseProblem(game, index, Staircase.single(own_threshold, other_parts))


def heuristic_strategy(game: Game, coarse_game: Game, deadline: Deadline, solved: SolvedMoves) -> Strategy:
    """Return each attribute's best move alone, taking it from `solved` or adding it there.

    Past the deadline, the attributes that remain stay put.
    """
    strategy: list[Move] = []
    for index, attribute in enumerate(game.attributes):
        if attribute.family is None and deadline.passed():
            strategy.append(stay(attribute))
            continue
        response = heuristic_response(game, index)
        key = _problem_key(game, index, response.staircase)
        if key not in solved:
            if attribute.family is None:
                solved[key] = quick_response(response, deadline).flows
            else:
                solved[key] = _best_alone(game, coarse_game, index)
        strategy.append(solved[key])
    return strategy


def _problem_key(game: Game, index: int, staircase: Staircase) -> Hashable:
    """Return everything that the attribute's move depends on."""
    attribute = game.attributes[index]
    moves: Hashable = attribute.family
    if isinstance(attribute.cost, MatrixCost) and attribute.family is None:
        moves = attribute.move_costs.tobytes()
    elif attribute.family is None:  # spares a copy of the matrix
        moves = (attribute.cost, None if attribute.values is None else attribute.values.tobytes())
    arrays = (attribute.good, attribute.bad, game.parts[index], staircase.ratios, staircase.earnings)
    return (moves, *(array.tobytes() for array in arrays), game.pay, game.strategic_share, game.money_scale)


def _best_alone(game: Game, coarse_game: Game, index: int) -> float:
    """Return a family's best T alone: find the peak at coarse bins, and then look closely at it."""
    attribute = game.attributes[index]
    assert attribute.family is not None
    # The other attributes are taken to use up exactly their share of the cutoff.
    others_score = math.log(game.threshold) * (1 - 1 / len(game.attributes))
    others = ScoreDistribution(np.array([others_score]), ScoreDistribution.point().weights)

    is_binned = attribute.rebin is not None
    tolerance = _BINNED_TOLERANCE if is_binned else _EXACT_TOLERANCE
    best = attribute.family.stay
    best = best_parameter(Gain(coarse_game), index, others, tolerance=_COARSE_TOLERANCE, known=best, local=False)
    best = best_parameter(Gain(game), index, others, tolerance=tolerance, known=best, local=True)
    if len(game.attributes) == 1 or not is_binned:
        return best
    # The bins' ripples shift a flat maximum. Alone that costs nothing, but the whole game feels the shift.
    return best_parameter(Gain(fine(game, attribute.name)), index, others, tolerance=tolerance, known=best, local=True)
