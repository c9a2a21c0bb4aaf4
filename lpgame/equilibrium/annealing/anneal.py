"""Simulated annealing on a game. It knows nothing of the MILP, which makes it a check on the search."""

import logging

import numpy as np

from lpgame.equilibrium.annealing.cooling import Schedule, walk
from lpgame.equilibrium.annealing.proposals import Neighbourhood
from lpgame.equilibrium.bounds.simple import simple_bound
from lpgame.equilibrium.resolution import coarse
from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.results import Evaluation, Result
from lpgame.model.strategy import Strategy, resting_move, with_exact_rows
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_RANDOM_STARTS = 5  # few, as a hot walk soon forgets where it began

# The default proposals at each temperature. More attributes need more, up to a limit that keeps the time in hand.
_BASE_STEPS = 100
_STEPS_PER_ATTRIBUTE = 50
_MAX_COUNTED_ATTRIBUTES = 20


def anneal(
    game: Game,
    seed: int = 0,
    *,
    hill_climb: bool = False,
    start: Evaluation | None = None,
    schedule: Schedule | None = None,
    time_limit: float | None = None,
) -> Result:
    """Search for the strategy of greatest gain by simulated annealing (the paper's Algorithm 3.2).

    Each step changes one attribute's move at random. A change that loses ``loss`` of the profit is accepted with the
    chance ``exp(-loss / temperature)``. This is slower than `solve` and seldom as good: use it as a second opinion.

    Parameters
    ----------
    game : Game
        The game to solve.
    seed : int, default 0
        Fixes the random steps.
    hill_climb : bool, default False
        Accept only changes that gain, as in the paper's section 10.
    start : Evaluation, optional
        A result of this game to start from. By default, the best of no moves and a few random strategies.
    schedule : Schedule, optional
        The temperatures. By default ``Schedule``'s own, with 100 steps at each, and 50 more for each of up to 20
        movable attributes.
    time_limit : float, optional
        Seconds after which the best strategy so far is scored and returned.

    Returns
    -------
    Result
        The best strategy visited, which is no worse than the start. Its ``gain_bound`` is the simple bound.

    Raises
    ------
    LpgameError
        If `game` is not a Game, `start` is a result of another game, or `seed` or `time_limit` is out of its range.

    Examples
    --------
    At best, half of the bad objects pay 10 to move, and then all earn 100. Annealing comes close to that.

    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    >>> result = lg.anneal(lg.Game([home], profit=100))
    >>> 94 < round(result.gain, 6) <= 95
    True
    """
    checked_game(game)
    check_whole_number("seed", seed, 0)
    if start is not None and start.game is not game:
        raise LpgameError("The start is a result of another game. Give one from evaluate(game) or solve(game).")
    deadline = Deadline(time_limit)
    strategy = None if start is None else with_exact_rows(game, start.strategy)
    best = annealed(game, seed, deadline, start=strategy, hill_climb=hill_climb, schedule=schedule)
    method = "hill_climb" if hill_climb else "anneal"
    return Result.of(best, simple_bound(game), method, out_of_time=deadline.was_hit)


def annealed(
    game: Game,
    seed: int,
    deadline: Deadline,
    *,
    start: Strategy | None = None,
    hill_climb: bool = False,
    schedule: Schedule | None = None,
) -> Evaluation:
    """Walk once through the schedule, and return the evaluator's choice between the start and the best found."""
    random = np.random.default_rng(seed)
    walked_game = coarse(game) if len(game.attributes) > 1 else game
    neighbourhood = Neighbourhood(walked_game, random)
    resting: Strategy = [resting_move(attribute) for attribute in game.attributes]
    if not neighbourhood.movable:
        return evaluate_strategy(game, resting)
    if start is None:
        random_starts = [neighbourhood.perturbed(resting) for _ in range(_RANDOM_STARTS)]
        start = max([resting, *random_starts], key=neighbourhood.gain)
    if schedule is None:
        counted = min(len(neighbourhood.movable), _MAX_COUNTED_ATTRIBUTES)
        schedule = Schedule(steps=_BASE_STEPS + _STEPS_PER_ATTRIBUTE * counted)

    best = start
    path = walk(start, neighbourhood.gain, neighbourhood.neighbour, schedule, random=random, hill_climb=hill_climb)
    for best_so_far, _ in path:
        best = best_so_far
        if deadline.passed():
            break
    result = best_of([evaluate_strategy(game, start), evaluate_strategy(game, best)])
    logger.info("Annealing reached %.6f of the profit", result.gain / game.money_scale)
    return result
