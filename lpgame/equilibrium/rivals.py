"""A result's rivals: the strategies that gain nearly as much as the best. Its ranges of error and cost cover them."""

from collections.abc import Iterable

import numpy as np

from lpgame.equilibrium.search.precision import ROUGH
from lpgame.model.game import Game
from lpgame.model.results import Evaluation
from lpgame.model.score_distribution import GOOD, PLAYERS, UNMOVED
from lpgame.model.strategy import Strategy, all_scores

_NEAR_BEST = 0.01  # as a share of the best gain; `Ties.FOUND` promises this figure to users


def is_near_best(gain: float, best_gain: float) -> bool:
    """Say whether `gain` makes a strategy a rival. Both gains must be in the same unit."""
    return gain >= best_gain - _NEAR_BEST * abs(best_gain)


def rivals_of(best: Evaluation, scored: Iterable[Evaluation]) -> list[Evaluation]:
    """Return those of `scored` that gain nearly as much as `best`."""
    return [each for each in scored if is_near_best(each.gain, best.gain)]


def extreme_strategies(game: Game, strategies: list[Strategy]) -> list[Strategy]:
    """Return the strategies with the least and the greatest estimates of error and of expected cost.

    Only those can end a range, so the evaluator need not score the others.
    """
    if len(strategies) <= 2:
        return strategies
    share = game.strategic_share
    errors, costs = [], []
    for strategy in strategies:
        passing = all_scores(game, strategy, ROUGH.atoms).below(np.array(game.log_cutoff))
        miss_rate = share * passing[PLAYERS] + (1 - share) * passing[UNMOVED]
        false_alarm_rate = 1 - passing[GOOD]
        errors.append(game.error(miss_rate, false_alarm_rate))
        costs.append(game.expected_cost(miss_rate, false_alarm_rate))
    extremes = {np.argmin(errors), np.argmax(errors), np.argmin(costs), np.argmax(costs)}
    return [strategies[index] for index in sorted(extremes)]
