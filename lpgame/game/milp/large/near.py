"""A response with its far moves forbidden.

The best flows seldom use a far move, yet those make up nearly all of a large program. Without them HiGHS finds good
flows many times sooner. Such flows are allowed in the whole response, but a bound on them says nothing about it.
"""

from dataclasses import replace

import numpy as np

from lpgame.game.milp.formulation import ResponseProblem
from lpgame.model.costs import cost_matrix
from lpgame.model.quantities import Floats

NEAR_MOVES = 16  # out of each level: about its neighbours in a grid of three columns


def with_near_moves(response: ResponseProblem, flows: Floats) -> ResponseProblem:
    """The response in which a level has only its cheapest moves, and those that `flows` use."""
    costs = response.attribute.move_costs
    is_kept = (flows > 0) | np.eye(len(costs), dtype=bool)
    cheapest = costs.argsort(axis=1, kind="stable")[:, :NEAR_MOVES]
    np.put_along_axis(is_kept, cheapest, True, axis=1)
    attributes = list(response.game.attributes)
    attributes[response.index] = response.attribute.with_cost(cost_matrix(np.where(is_kept, costs, np.inf)))
    return replace(response, game=response.game.with_attributes(attributes))
