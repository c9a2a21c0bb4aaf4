"""Moves all attributes at once by linear programs, while the combinations that pass, or nearly pass, are made to pass.

A combination passes while the sum of log(seen) over its levels keeps to a limit. The logarithm lies below its tangent,
so a step that keeps the tangents' sum to that limit truly passes. That removes a solver's slack, and it follows the
ridges on which the best responses of single attributes stall. It lists the combinations, so it suits small games.
"""

import math

import numpy as np

from lpgame.game.whole.formulation import AllFlows, by_combination, seen_shares
from lpgame.model.errors import SolverError
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits, Money
from lpgame.model.results import Evaluation
from lpgame.model.strategy import Strategy, within_budget
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.highs import Highs

_NEARLY = 1e-3  # in log-ratio: a combination that misses by less is made to pass
_LEAST_SHARE = 1e-7  # at which a tangent is taken, as the logarithm has none at 0
_FIRST_RADIUS = 0.1  # how far a shown share may move in one step
_LEAST_RADIUS = 1e-6
_RADIUS_DIVISOR = 8  # once a step no longer pays
_LEAST_GAIN: InProfits = 1e-8
_MOST_STEPS = 60


def polished(game: Game, strategy: Strategy, budget: Money, deadline: Deadline) -> Evaluation:
    """The strategy within the budget, or a better one near it. The first step is taken even past the deadline."""
    best, radius = evaluate_strategy(game, within_budget(game, strategy, budget)), _FIRST_RADIUS
    for _ in range(_MOST_STEPS):
        stepped = _step(game, strategy, budget, radius)
        found = best if stepped is None else evaluate_strategy(game, within_budget(game, stepped, budget))
        if found.gain > best.gain + _LEAST_GAIN * game.money_scale:
            best, strategy = found, found.strategy
        else:
            radius /= _RADIUS_DIVISOR
        if radius < _LEAST_RADIUS or deadline.passed():
            break
    return best


def _step(game: Game, strategy: Strategy, budget: Money, radius: float) -> Strategy | None:
    """The best flows by the tangents at this strategy, whose shown shares are within `radius` of its own."""
    moves, share = AllFlows(game, game.money_scale, budget), game.strategic_share
    model = moves.model
    shown = [np.asarray(flows).sum(axis=0) for flows in strategy]
    seen = [np.maximum(each, _LEAST_SHARE) for each in seen_shares(game, shown)]
    with np.errstate(divide="ignore"):
        log_ratios = [np.log(own / each.good) for each, own in zip(game.attributes, seen, strict=True)]
    room = math.log(game.threshold) - by_combination(log_ratios, np.add)
    is_kept = room > -_NEARLY
    levels = np.nonzero(is_kept)
    earnings = by_combination(game.parts, np.add) * is_kept / game.money_scale

    # The tangent of log(seen) rises by s / seen with each unit of the shown share, from the share that gives `seen`.
    limits = room[is_kept]
    rows = model.add_rows("passes", levels[0], sense="<=")
    for index, attribute in enumerate(game.attributes):
        own, slopes = moves.shown[index], share / seen[index]
        model.add_terms(rows, own[levels[index]], slopes[levels[index]])
        limits += (1 - (1 - share) * attribute.bad / seen[index])[levels[index]]
        model.objective[own] = _rise_in_earnings(earnings, shown, index)
        model.lower[own], model.upper[own] = np.maximum(shown[index] - radius, 0.0), shown[index] + radius
    model.limits[rows] = limits
    try:
        solution = Highs(model).solve_relaxation()
    except SolverError:  # the tangents at nearly empty levels are steep
        return None
    return None if solution is None else moves.strategy(solution.values)


def _rise_in_earnings(earnings: Floats, shown: list[Floats], index: int) -> Floats:
    """How fast the earnings of all combinations rise with each shown share of one attribute."""
    others = by_combination([np.ones_like(own) if at == index else own for at, own in enumerate(shown)])
    return np.asarray(np.moveaxis(earnings * others, index, 0).reshape(len(shown[index]), -1).sum(axis=1))
