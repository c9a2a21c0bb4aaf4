"""A result's rivals: the strategies that gain nearly as much as the best. Its ranges of error and cost cover them."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from lpgame.equilibrium.search.coordinate_ascent import CoordinateAscent
from lpgame.equilibrium.search.precision import ROUGH
from lpgame.model.evaluator import evaluate_strategy
from lpgame.model.family import ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import InProfits
from lpgame.model.results import Evaluation, Figures
from lpgame.model.score_distribution import GOOD, PLAYERS, UNMOVED, ScoreDistribution
from lpgame.runtime.deadline import Deadline

if TYPE_CHECKING:
    from lpgame.equilibrium.search.responses import Stance

_ESTIMATE_ERROR: InProfits = 5e-4  # a strategy whose estimate falls this far short may be a rival all the same
_MAX_SCORED = 4  # for each end of a range; more are needed only where estimates keep flattering their strategies
_NEAR_BEST = 0.01  # as a share of the best gain; `Ties.FOUND` promises this figure to users


def is_near_best(gain: float, best_gain: float) -> bool:
    """Say whether `gain` makes a strategy a rival. Both gains must be in the same unit."""
    return gain >= best_gain - _NEAR_BEST * abs(best_gain)


def rivals_of(best: Evaluation, scored: Iterable[Evaluation]) -> list[Evaluation]:
    """Return those of `scored` that gain nearly as much as `best`."""
    return [each for each in scored if is_near_best(each.gain, best.gain)]


def scored_extremes(
    game: Game, searched_game: Game, optima: Sequence[CoordinateAscent], best: Evaluation, deadline: Deadline
) -> list[Evaluation]:
    """Score those of the `optima` near the best gain that have the least and the greatest error and expected cost.

    Only those can end a range, so the evaluator need not score the others. If it finds that one gains too little after
    all, the next in line takes its place. `searched_game` is the copy of `game` on which the optima were found.
    """
    from lpgame.equilibrium.search.sums import quick_sum  # slow to import, as it is compiled

    scores_of = cache(partial(_all_populations, strategic_share=game.strategic_share))  # optima share many stances
    estimates: dict[CoordinateAscent, Figures] = {}
    for optimum in optima:
        if is_near_best(optimum.value + _ESTIMATE_ERROR, best.gain / game.money_scale) and not deadline.passed():
            scores = quick_sum(ScoreDistribution.point(rows=4), map(scores_of, optimum.stances), ROUGH.atoms)
            estimates[optimum] = _figures(searched_game, scores)
    by_error = sorted(estimates, key=lambda optimum: estimates[optimum].error)
    by_cost = sorted(estimates, key=lambda optimum: estimates[optimum].expected_cost)

    scored: dict[CoordinateAscent, Evaluation] = {}
    for line in (by_error, by_error[::-1], by_cost, by_cost[::-1]):
        for optimum in line[:_MAX_SCORED]:
            if optimum not in scored:
                if deadline.passed():
                    break
                scored[optimum] = evaluate_strategy(game, optimum.strategy)
            if is_near_best(scored[optimum].gain, best.gain):
                break
    return list(scored.values())


def _all_populations(stance: "Stance", strategic_share: float) -> ScoreDistribution:
    """Return one attribute's score in every population. Earnings do not matter here."""
    earnings = np.zeros_like(stance.shown)
    observed = ObservedShares(stance.good, stance.unmoved, stance.shown, earnings, strategic_share)
    return ScoreDistribution.of_observed(observed, rows=4)


def _figures(game: Game, scores: ScoreDistribution) -> Figures:
    passing = scores.below(np.array(game.log_cutoff))
    share = game.strategic_share
    miss_rate = share * passing[PLAYERS] + (1 - share) * passing[UNMOVED]
    return Figures.of_rates(game, miss_rate=miss_rate, false_alarm_rate=1 - passing[GOOD])
