"""The equilibrium of the whole game: search, polish, score, and prove where that is within reach."""

from collections.abc import Iterable, Mapping

import numpy as np

from lpgame.equilibrium.bounds import parameter_boxes, share_boxes
from lpgame.equilibrium.bounds.simple import simple_bound
from lpgame.equilibrium.bounds.staged import staged_bound
from lpgame.equilibrium.canonical import in_profits
from lpgame.equilibrium.per_attribute import Memo, heuristic_strategy
from lpgame.equilibrium.resolution import coarse
from lpgame.equilibrium.search.coordinate_ascent import Position
from lpgame.equilibrium.search.multistart import Search
from lpgame.equilibrium.search.objectives import Gain
from lpgame.equilibrium.search.responses import FINE, ROUGH
from lpgame.equilibrium.search.starts import Starts
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.results import CLOSED_GAP, Evaluation, Result
from lpgame.model.score_distribution import GOOD, PLAYERS, UNMOVED
from lpgame.model.strategy import Move, Strategy, all_scores, fingerprint
from lpgame.runtime.deadline import Deadline

_NEAR_BEST = 0.01  # of the best gain
_ESTIMATE_ERROR = 0.01  # in profits: well above what condensing a spectrum costs
_CLOSE_SECOND = 0.002


def gain_bound(starts: Starts, effort: float, deadline: Deadline) -> float:
    game = starts.game
    bound = simple_bound(game)
    return min(bound, staged_bound(game, starts.active[::-1], deadline)) if effort >= 1 else bound


def joint_equilibrium(
    game: Game, seed: int, effort: float, deadline: Deadline, hint: Mapping[str, Move], memo: Memo
) -> Result:
    """For a game in standard order. `hint` holds moves to start from, for some attributes."""
    standard = in_profits(game)
    starts, objective = Starts(coarse(standard)), Gain(standard)
    if not starts.movable:
        only = evaluate_strategy(game, starts.resting)
        return Result.of(only, only.gain_bracket[0], "joint")
    if starts.is_smooth:
        return _smooth_equilibrium(game, starts, deadline, memo)
    heuristic = heuristic_strategy(standard, starts.game, deadline, memo)
    bound = gain_bound(starts, effort, deadline) / standard.money_scale
    boxed = parameter_boxes.applies(game)
    known = [heuristic]
    for rest in (starts.resting, starts.mimicry) if hint else ():
        known.append([hint.get(name, move) for name, move in zip(game.names, rest, strict=True)])
    found = Search(starts, deadline, seed, bound - CLOSED_GAP).local_optima(known, 0 if boxed else effort)
    finalists: list[Strategy] = [each.strategy for each in found[:2] if each.value >= found[0].value - _CLOSE_SECOND]
    if boxed:
        strategy, proven = parameter_boxes.search_boxes(game, found[0].strategy, found[0].value, effort, deadline)
        finalists, bound = [strategy], min(bound, proven / game.money_scale)
    polished = [Position(objective, each, FINE, deadline).climb(starts.movable, 4) for each in finalists]
    top = max(polished, key=lambda position: position.value)

    # The search sees estimates, so the plain strategies are scored too wherever they come close.
    plain = (Position(Gain(starts.game), each, ROUGH, deadline) for each in (starts.resting, heuristic, starts.mimicry))
    close = [each.strategy for each in plain if each.value >= top.value - _ESTIMATE_ERROR]
    near: list[Strategy] = [each.strategy for each in found if each.value >= top.value - _NEAR_BEST * abs(top.value)]
    scored = _scored(game, [top.strategy, *close, *_extremes(starts.game, near)])
    best, bound = best_of(scored), bound * game.money_scale
    if share_boxes.applies(game, effort) and bound - best.gain > CLOSED_GAP * game.money_scale:
        best, proven = share_boxes.search_boxes(best, effort, deadline)
        bound = min(bound, proven)
    return Result.of(best, bound, "joint", deadline.was_hit, rivals_of(best, scored))


def _smooth_equilibrium(game: Game, starts: Starts, deadline: Deadline, memo: Memo) -> Result:
    """Continuous families make no ties to get stuck on, so a few plain climbs at coarse bins are enough."""
    if len(game.attributes) == 1:
        scored = [evaluate_strategy(game, heuristic_strategy(game, starts.game, deadline, memo))]
    else:
        order, outline = starts.movable, Gain(starts.game)
        plans = ((starts.resting, order), (starts.mimicry, order[::-1]))
        ends = [Position(outline, start, ROUGH, deadline).climb(order, 6) for start, order in plans]
        best, other = sorted(ends, key=lambda position: -position.value)
        spans = [each.family.high - each.family.low if each.family else 0.0 for each in game.attributes]
        apart = any(np.abs(best.strategy[index] - other.strategy[index]) > spans[index] / 30 for index in order)
        finalists = [best, other] if apart and other.value >= best.value - _ESTIMATE_ERROR else [best]
        polished = (Position(Gain(game), each.strategy, FINE, deadline).climb(order, 2) for each in finalists)
        scored = [evaluate_strategy(game, each.strategy) for each in polished]
    top = best_of(scored)
    return Result.of(top, gain_bound(starts, 0, deadline), "joint", deadline.was_hit, rivals_of(top, scored))


def rivals_of(best: Evaluation, scored: Iterable[Evaluation]) -> list[Evaluation]:
    return [each for each in scored if each.gain >= best.gain - _NEAR_BEST * abs(best.gain)]


def _scored(game: Game, strategies: Iterable[Strategy]) -> list[Evaluation]:
    return [evaluate_strategy(game, strategy) for strategy in {fingerprint(each): each for each in strategies}.values()]


def _extremes(game: Game, strategies: list[Strategy]) -> list[Strategy]:
    """Those with the least and the greatest estimates of error and of expected cost."""
    if len(strategies) <= 2:
        return strategies
    figures = []
    for strategy in strategies:
        passing, share = (
            all_scores(game, strategy, ROUGH.atoms).below(np.array(game.log_cutoff)),
            game.strategic_share,
        )
        rates = share * passing[PLAYERS] + (1 - share) * passing[UNMOVED], 1 - passing[GOOD]
        figures.append((game.error(*rates), game.expected_cost(*rates)))
    return [strategies[index] for index in sorted({*np.argmin(figures, axis=0), *np.argmax(figures, axis=0)})]
