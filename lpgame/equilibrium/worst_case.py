"""The allowed strategy that costs the defender most, whatever it costs the adversary."""

import numpy as np

from lpgame.equilibrium.canonical import in_order_of, in_standard_order
from lpgame.equilibrium.resolution import coarse
from lpgame.equilibrium.search.coordinate_ascent import Position
from lpgame.equilibrium.search.objectives import Damage
from lpgame.equilibrium.search.responses import FINE, ROUGH
from lpgame.equilibrium.search.starts import Starts
from lpgame.equilibrium.solve import solve
from lpgame.model.errors import LpgameError
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.results import Evaluation
from lpgame.model.strategy import Strategy, all_observed_shares
from lpgame.runtime.deadline import Deadline


def worst_case(game: Game, equilibrium: Evaluation | None = None) -> Evaluation:
    """The strategy of greatest expected cost found, against a classifier that retrains.

    It is never below no moves, nor below `equilibrium`, which is solved for unless it is given.
    """
    equilibrium = equilibrium or solve(game)
    if equilibrium.game is not game:
        raise LpgameError("The equilibrium is of another game. Give the result of solve(game).")
    ordered = in_standard_order(game)
    starts = Starts(coarse(ordered))
    if _mimicry_is_worst(starts):
        candidates = [starts.mimicry]
    else:
        candidates = [_climbed(ordered, starts, in_order_of(ordered, equilibrium).strategy), starts.resting]
    scored = [in_order_of(game, evaluate_strategy(ordered, strategy)) for strategy in candidates]
    return max(*scored, equilibrium.as_evaluation(), key=lambda each: each.expected_cost)


def _mimicry_is_worst(starts: Starts) -> bool:
    """A Bayes rule can only lose when evidence vanishes. With a margin or honest bad objects, it is not one."""
    game, shown = starts.game, all_observed_shares(starts.game, starts.mimicry)
    vanishes = all(
        np.allclose(shown[index].seen, shown[index].good, rtol=1e-10, atol=1e-15) for index in starts.movable
    )
    return vanishes and game.margin == 0 and game.strategic_share == 1


def _climbed(game: Game, starts: Starts, equilibrium: Strategy) -> Strategy:
    deadline, outline = Deadline(), Damage(starts.game)
    climbs = (Position(outline, each, ROUGH, deadline) for each in (starts.mimicry, equilibrium))
    if not starts.movable:
        return starts.resting
    best = max((each.climb(starts.movable, 6) for each in climbs), key=lambda each: each.value)
    return Position(Damage(game), best.strategy, FINE, deadline).climb(starts.movable, 3).strategy
