"""The least of the bounds that hold for any game."""

import logging
import math

from lpgame.game.bounds.simple import simple_bound
from lpgame.game.search.starts import Starts
from lpgame.model.attribute import Attribute
from lpgame.model.costs import flat
from lpgame.model.game import Game
from lpgame.model.quantities import InProfits, Money
from lpgame.model.results import CLOSED_GAP
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)


def gain_bound(starts: Starts, effort: float, deadline: Deadline, *, reached: InProfits = -math.inf) -> Money:
    """Return the least of the bounds that hold for any game. Below an `effort` of 1, return the simple one.

    `reached` is a gain that some strategy is known to reach. Work stops once the bound comes down to it.
    """
    game = starts.game
    bound = simple_bound(game)
    logger.info("The simple bound is %.6f of the profit", bound / game.money_scale)
    if effort < 1 or bound / game.money_scale <= reached + CLOSED_GAP or deadline.passed():
        return bound

    from lpgame.game.bounds.priced.bound import priced_bound  # numba is slow to import

    priced = priced_bound(starts, effort, deadline, reached=reached)
    logger.info("The priced bound is %.6f of the profit", priced)
    return min(bound, priced * game.money_scale)


def compile_priced_bound() -> None:
    """Bound a tiny game, which leaves the kernels on disk for another process that will soon need them."""
    from lpgame.game.bounds.priced.bound import priced_bound  # numba is slow to import

    tiny = Game([Attribute("any", good=[1, 3], bad=[3, 1], cost=flat(0.5))], profit=1)
    priced_bound(Starts(tiny), effort=1, deadline=Deadline(), reached=10)  # beyond any gain, so the fit stops at once
