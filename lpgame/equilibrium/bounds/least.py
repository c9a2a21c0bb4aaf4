"""The least of the bounds that hold for any game."""

import logging
import math

from lpgame.equilibrium.bounds.simple import simple_bound
from lpgame.equilibrium.bounds.staged import staged_bound
from lpgame.equilibrium.search.starts import Starts
from lpgame.model.quantities import InProfits, Money
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)


def gain_bound(starts: Starts, effort: float, deadline: Deadline, *, reached: InProfits = -math.inf) -> Money:
    """Return the least of the bounds that hold for any game. Below an `effort` of 1, return the simple one.

    `reached` is a gain that some strategy is known to reach. Work stops once the bound comes down to it.
    """
    game = starts.game
    bound = simple_bound(game)
    logger.info("The simple bound is %.6f of the profit", bound / game.money_scale)
    if effort < 1 or bound / game.money_scale <= reached:
        return bound
    staged = staged_bound(game, dearest_first=starts.active[::-1], deadline=deadline)
    logger.info("The staged bound is %.6f of the profit", staged / game.money_scale)
    return min(bound, staged)
