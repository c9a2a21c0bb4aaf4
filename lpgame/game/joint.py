"""The equilibrium of the whole game: the strategy of greatest gain against a classifier that retrains.

1. Bound the gain simply, so that the search can stop if it gets there.
2. Search from many starts, on a copy of the game in profits and at coarse bins.
3. Polish the best strategies at a fine precision.
4. Let the evaluator score them on the game itself, and choose.
5. Tighten the bound. Where the game is small enough, close the gap by branch and bound.

The gain is the evaluator's and the bound is proven, so a weak search can widen the gap but cannot falsify either.
"""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np

from lpgame.game.bounds import parameter_boxes, share_boxes
from lpgame.game.bounds.least import gain_bound
from lpgame.game.bounds.simple import simple_bound
from lpgame.game.canonical import in_profits
from lpgame.game.per_attribute import SolvedMoves, heuristic_strategy
from lpgame.game.resolution import coarse
from lpgame.game.rivals import rivals_of, scored_extremes
from lpgame.game.search.coordinate_ascent import ROUGH_SWEEPS, CoordinateAscent, SearchContext
from lpgame.game.search.multistart import MultistartSearch
from lpgame.game.search.objectives import FINE, ROUGH, Gain
from lpgame.game.search.starts import SearchableStarts, Starts
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.quantities import InProfits
from lpgame.model.results import CLOSED_GAP, Evaluation, Result
from lpgame.model.strategy import Strategy, fingerprint
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_ESTIMATE_ERROR: InProfits = 0.01  # well above the error that condensing a score distribution brings
_CLOSE_SECOND: InProfits = 0.002  # a runner-up this close may overtake the best in the polish
_POLISH_SWEEPS = 4  # few, because fine sweeps are slow and start near their optimum
_SMOOTH_POLISH_SWEEPS = 2  # fewer still, as these run on all the bins of continuous attributes
_HEURISTIC_SHARE = 0.5  # of a time limit: the heuristic is only a start, and must leave time for the search
_WIDE_GAME = 100  # active attributes; the search's work grows with them up to here, or it would take many minutes
_SAME_PEAK = 1 / 30  # of a family's range: values of T that are closer would be polished to the same point


def joint_equilibrium(game: Game, *, seed: int, effort: float, deadline: Deadline, solved: SolvedMoves) -> Result:
    """Return the best strategy found for a game in standard order."""
    rescaled = in_profits(game)
    starts = SearchableStarts(coarse(rescaled))
    # The bounds must cover every move, even those that the search cannot afford.
    every_move = Starts(starts.game)
    if every_move.movable == starts.movable:
        every_move = starts  # which saves working out the same starts twice
    if not every_move.movable:
        only = evaluate_strategy(game, starts.resting, deadline)
        bound = only.gain_bracket[1] if deadline.was_hit else only.gain_bracket[0]
        return Result.of(only, bound, "joint", out_of_time=deadline.was_hit)
    if every_move.is_smooth:
        return _smooth_equilibrium(game, starts, deadline, solved)

    heuristic_deadline = Deadline(deadline.remaining * _HEURISTIC_SHARE)
    heuristic = heuristic_strategy(rescaled, starts.game, heuristic_deadline, solved)
    bound_in_profits = simple_bound(starts.game) / rescaled.money_scale
    if starts.movable:
        search = MultistartSearch(starts, deadline, seed=seed, target=bound_in_profits - CLOSED_GAP)
        scored, proven_in_profits = _searched(
            game, rescaled, starts, search, heuristic, effort=effort, deadline=deadline
        )
        bound_in_profits = min(bound_in_profits, proven_in_profits)
    else:
        scored = _score_distinct(game, [starts.resting, heuristic, starts.mimicry], deadline)
    best = best_of(scored)
    reached = best.gain / game.money_scale
    if effort >= 1 and bound_in_profits - reached > CLOSED_GAP and not deadline.passed():
        tighter = gain_bound(every_move, effort, deadline, reached=reached) / rescaled.money_scale
        bound_in_profits = min(bound_in_profits, tighter)
    bound = bound_in_profits * game.money_scale
    if share_boxes.applies(game, effort) and bound - best.gain > CLOSED_GAP * game.money_scale:
        best, proven = share_boxes.branch_and_bound(best, effort, deadline)
        bound = min(bound, proven)
    out_of_time = deadline.was_hit or heuristic_deadline.was_hit
    return Result.of(best, bound, "joint", out_of_time=out_of_time, rivals=rivals_of(best, scored))


def _searched(
    game: Game,
    rescaled: Game,
    starts: Starts,
    search: MultistartSearch,
    heuristic: Strategy,
    *,
    effort: float,
    deadline: Deadline,
) -> tuple[list[Evaluation], InProfits]:
    """Search, polish and score. Return what was scored, and any bound that was proven on the way."""
    bound_in_profits = np.inf
    if parameter_boxes.applies(game):
        # Branch and bound covers every T, so it needs a first strategy from the search but no restarts.
        optima = search.local_optima(heuristic, effort=0)
        strategy, proven = parameter_boxes.branch_and_bound(
            game, optima[0].strategy, optima[0].value, effort=effort, deadline=deadline
        )
        finalists = [strategy]
        bound_in_profits = proven / game.money_scale
    else:
        optima = search.local_optima(heuristic, effort * min(1.0, _WIDE_GAME / len(starts.active)))
        finalists = [each.strategy for each in optima[:2] if each.value >= optima[0].value - _CLOSE_SECOND]

    if not deadline.passed():
        polished = _best_polished(rescaled, finalists, starts.movable, deadline)
        contenders = _contenders(starts, polished, heuristic)
    else:  # scoring is slow in a large game, so score only one
        plain = [starts.resting, heuristic, starts.mimicry]
        contenders = [max([finalists[0], *plain], key=partial(_estimated_gain, starts))]
    scored = _score_distinct(game, contenders, deadline)
    scored += scored_extremes(game, optima, best_of(scored), deadline)
    return scored, bound_in_profits


def _best_polished(game: Game, finalists: list[Strategy], movable: list[int], deadline: Deadline) -> CoordinateAscent:
    """Ascend from each finalist at the fine precision, and return the best."""
    ascents = [
        SearchContext(Gain(game), deadline).ascent(strategy, FINE).ascend(movable, sweeps=_POLISH_SWEEPS)
        for strategy in finalists
    ]
    best = max(ascents, key=lambda ascent: ascent.value)
    logger.info("After the polish, the best gain is about %.6f of the profit", best.value)
    return best


def _contenders(starts: Starts, polished: CoordinateAscent, heuristic: Strategy) -> list[Strategy]:
    """Return the strategies that the evaluator should score: the polished one, and plain ones that come close.

    The search sees only estimates. Scoring the plain strategies too ensures that the answer is no worse than they are.
    """
    contenders: list[Strategy] = [polished.strategy]
    for plain in (starts.resting, heuristic, starts.mimicry):
        if _estimated_gain(starts, plain) >= polished.value - _ESTIMATE_ERROR:
            contenders.append(plain)
    return contenders


def _estimated_gain(starts: Starts, strategy: Strategy) -> InProfits:
    return SearchContext(Gain(starts.game), Deadline()).ascent(strategy, ROUGH).value


def _score_distinct(game: Game, strategies: Sequence[Strategy], deadline: Deadline) -> list[Evaluation]:
    distinct = {fingerprint(strategy): strategy for strategy in strategies}
    return [evaluate_strategy(game, strategy, deadline) for strategy in distinct.values()]


def _smooth_equilibrium(game: Game, starts: Starts, deadline: Deadline, solved: SolvedMoves) -> Result:
    """Solve a game in which only continuous families move. They make no ties to get stuck on, so two starts do."""
    if len(game.attributes) == 1:
        strategies = [heuristic_strategy(game, starts.game, deadline, solved)]
    else:
        strategies = []
        for finalist in _smooth_finalists(starts, deadline):
            ascent = SearchContext(Gain(game), deadline).ascent(finalist, FINE)
            strategies.append(ascent.ascend(starts.movable, sweeps=_SMOOTH_POLISH_SWEEPS).strategy)
    scored = [evaluate_strategy(game, strategy, deadline) for strategy in strategies]
    best = best_of(scored)
    bound = gain_bound(starts, effort=0, deadline=deadline)
    return Result.of(best, bound, "joint", out_of_time=deadline.was_hit, rivals=rivals_of(best, scored))


def _smooth_finalists(starts: Starts, deadline: Deadline) -> list[Strategy]:
    """Ascend from resting and from mimicry. Return the better end, and the other if it is a close, separate peak."""
    context = SearchContext(Gain(starts.game), deadline)
    from_resting = context.ascent(starts.resting, ROUGH)
    from_resting.ascend(starts.movable, sweeps=ROUGH_SWEEPS)
    from_mimicry = context.ascent(starts.mimicry, ROUGH)
    from_mimicry.ascend(starts.movable[::-1], sweeps=ROUGH_SWEEPS)
    best, other = sorted([from_resting, from_mimicry], key=lambda ascent: -ascent.value)
    if other.value >= best.value - _ESTIMATE_ERROR and _are_separate_peaks(starts.game, best.strategy, other.strategy):
        return [best.strategy, other.strategy]
    return [best.strategy]


def _are_separate_peaks(game: Game, one: Strategy, other: Strategy) -> bool:
    for index, attribute in enumerate(game.attributes):
        family = attribute.family
        if family is not None and np.abs(one[index] - other[index]) > _SAME_PEAK * (family.high - family.low):
            return True
    return False
