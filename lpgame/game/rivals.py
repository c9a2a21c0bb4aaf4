"""A result's rivals: the strategies that gain nearly as much as the best. Its ranges of error and cost cover them."""

from collections.abc import Iterable, Sequence

from lpgame.game.search.coordinate_ascent import CoordinateAscent
from lpgame.game.search.objectives import is_near_best
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.quantities import InProfits
from lpgame.model.results import Evaluation
from lpgame.runtime.deadline import Deadline

_ESTIMATE_ERROR: InProfits = 5e-4  # a strategy whose estimate falls this far short may be a rival all the same
_MAX_SCORED = 4  # for each end of a range; more are needed only where estimates keep flattering their strategies


def rivals_of(best: Evaluation, scored: Iterable[Evaluation]) -> list[Evaluation]:
    """Return those of `scored` that gain nearly as much as `best`."""
    return [each for each in scored if is_near_best(each.gain, best.gain)]


def scored_extremes(
    game: Game, optima: Sequence[CoordinateAscent], best: Evaluation, deadline: Deadline
) -> list[Evaluation]:
    """Score those of the `optima` near the best gain that have the least and the greatest error and expected cost.

    Only those can end a range, so the evaluator need not score the others. If it finds that one gains too little after
    all, the next in line takes its place.
    """
    estimates = {}
    for optimum in optima:
        if is_near_best(optimum.value + _ESTIMATE_ERROR, best.gain / game.money_scale) and not deadline.passed():
            estimates[optimum] = optimum.figures
    by_error = sorted(estimates, key=lambda optimum: estimates[optimum].error)
    by_cost = sorted(estimates, key=lambda optimum: estimates[optimum].expected_cost)

    scored: dict[CoordinateAscent, Evaluation] = {}
    for line in (by_error, by_error[::-1], by_cost, by_cost[::-1]):
        for optimum in line[:_MAX_SCORED]:
            if optimum not in scored:
                if deadline.passed():
                    break
                scored[optimum] = evaluate_strategy(game, optimum.strategy, deadline)
            if is_near_best(scored[optimum].gain, best.gain):
                break
    return list(scored.values())
