"""The allowed strategy that costs the defender most, whatever it costs the adversary.

It maximises  miss_weight * miss_rate + false_alarm_weight * false_alarm_rate  against the retrained classifier.

Where the classifier is the Bayes rule, taking evidence away can only raise its cost. So if mimicry hides every movable
attribute, mimicry is the worst case. Otherwise block coordinate ascent searches for it, and may fall short.
"""

import logging

import numpy as np

from lpgame.game.canonical import in_order_of, in_standard_order
from lpgame.game.resolution import coarse
from lpgame.game.search.coordinate_ascent import ROUGH_SWEEPS, CoordinateAscent, SearchContext
from lpgame.game.search.objectives import FINE, ROUGH, DefenderCost
from lpgame.game.search.starts import SearchableStarts, Starts
from lpgame.game.solve import search_deadline, solve
from lpgame.model.errors import LpgameError
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game, checked_game
from lpgame.model.results import Evaluation
from lpgame.model.strategy import Strategy, all_observed_shares
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_POLISH_SWEEPS = 3  # few, because fine sweeps are slow and start near their optimum
_RANDOM_STARTS = 24  # mimicry and the equilibrium alone often end at a local optimum
_WORK_OF_RANDOM_STARTS = 600  # in quick best responses; large games get fewer starts
_SOLVING_SHARE = 0.5  # of a time limit goes to the equilibrium, if that is not given
_RATIO_ROUNDING = 1e-10  # relative; under the slack of a tie, so that the classifier sees no difference
_SHARE_ROUNDING = 1e-15  # what arithmetic leaves on a level that should be empty


def worst_case(game: Game, equilibrium: Evaluation | None = None, *, time_limit: float | None = None) -> Evaluation:
    """Find the allowed strategy that costs the defender most, against a classifier that retrains.

    The adversary ignores what its moves cost, but makes no forbidden one. The search is local, so a worse strategy
    may exist. The one returned costs the defender at least as much as the equilibrium, and as nobody moving.

    Parameters
    ----------
    game : Game
        The game.
    equilibrium : Evaluation, optional
        The result of ``solve(game)``. It is solved for if it is not given.
    time_limit : float, optional
        Seconds for the whole call, after which the costliest strategy so far is returned. Without it, the answer
        does not depend on the clock.

    Returns
    -------
    Evaluation
        The strategy of greatest ``expected_cost`` found, with its figures.

    Raises
    ------
    LpgameError
        If `equilibrium` is a result of another game, or `time_limit` is not a number of 0 or more.

    Examples
    --------
    Moving is too dear to pay. But an adversary who did it anyway would leave the classifier no better than a coin.

    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(500))
    >>> game = lg.Game([home], profit=100)
    >>> round(lg.solve(game).error, 6), round(lg.worst_case(game).error, 6)
    (0.25, 0.5)
    """
    deadline = search_deadline(checked_game(game), time_limit)
    if equilibrium is not None and equilibrium.game is not game:
        raise LpgameError("The equilibrium is of another game. Give the result of solve(game).")
    ordered = in_standard_order(game)
    starts = Starts(coarse(ordered))
    mimicry_is_worst = _mimicry_is_worst(starts)
    is_proven = mimicry_is_worst and starts.game is ordered  # coarse bins prove nothing for the game itself
    if equilibrium is None and not is_proven:
        equilibrium = solve(game, time_limit=None if time_limit is None else deadline.remaining * _SOLVING_SHARE)

    searchable = SearchableStarts(starts.game, counts_costs=False)
    if mimicry_is_worst:
        candidates = [starts.mimicry]
    elif not searchable.movable:
        candidates = [starts.resting, starts.mimicry]
    else:
        assert equilibrium is not None
        found = _costliest_found(ordered, searchable, in_order_of(ordered, equilibrium).strategy, deadline)
        candidates = [found, starts.resting]
    scored = [in_order_of(game, evaluate_strategy(ordered, strategy, deadline)) for strategy in candidates]
    if equilibrium is not None:
        scored.append(equilibrium.as_evaluation())
    worst = max(scored, key=lambda each: each.expected_cost)
    logger.info("The worst case found has an expected cost of %.8g", worst.expected_cost)
    return worst


def _mimicry_is_worst(starts: Starts) -> bool:
    """Say whether the classifier is the Bayes rule, and mimicry hides every movable attribute from it."""
    game = starts.game
    # A margin shifts the threshold, and bad objects that do not play make the attributes dependent.
    if game.margin != 0 or game.strategic_share != 1:
        return False
    observed = all_observed_shares(game, starts.mimicry)
    return all(
        np.allclose(observed[index].seen, observed[index].good, rtol=_RATIO_ROUNDING, atol=_SHARE_ROUNDING)
        for index in starts.movable
    )


def _costliest_found(game: Game, starts: Starts, equilibrium: Strategy, deadline: Deadline) -> Strategy:
    """Ascend on the defender's cost from mimicry, the equilibrium and random starts, and polish the costliest end."""
    if deadline.passed():
        return starts.mimicry
    context = SearchContext(DefenderCost(starts.game), deadline)

    def ascended(start: Strategy) -> CoordinateAscent:
        return context.ascent(start, ROUGH).ascend(starts.movable, sweeps=ROUGH_SWEEPS)

    ends = [ascended(starts.mimicry), ascended(equilibrium)]
    random = np.random.default_rng(0)
    for _ in range(_RANDOM_STARTS):
        if context.work >= _WORK_OF_RANDOM_STARTS or deadline.passed():
            break
        ends.append(ascended(starts.at_random(random)))
    costliest = max(ends, key=lambda ascent: ascent.value)
    if deadline.passed():
        return costliest.strategy
    polish = SearchContext(DefenderCost(game), deadline).ascent(costliest.strategy, FINE)
    return polish.ascend(starts.movable, sweeps=_POLISH_SWEEPS).strategy
