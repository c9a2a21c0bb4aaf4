"""Scores a strategy against the retrained classifier. It knows no solver."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.game import Game
from lpgame.model.passing import passing
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation, Figures
from lpgame.model.score_distribution import EARNINGS, PLAYERS, ScoreDistribution
from lpgame.model.strategy import Strategy, all_observed_shares, checked_strategy

EQUAL_GAIN = 1e-9  # as a share of the profit


def evaluate(
    game: Game, flows: Mapping[str, ArrayLike] | None = None, parameters: Mapping[str, float] | None = None
) -> Evaluation:
    """Score a strategy. Attributes named in neither `flows` nor `parameters` stay put.

    `flows[name][i][j]` is the share of the players that have level i and show level j. Attributes count as
    independent within each class. The figures are exact where the sums of log-ratios take few enough
    values; otherwise gain (as a share of the profit) and error are within 1e-4, or 1e-3 past 20 attributes.

    >>> from lpgame import Attribute, Game
    >>> game = Game([Attribute("home", good=[20, 80], bad=[70, 30])], profit=100)
    >>> result = evaluate(game)  # only the second level passes
    >>> round(result.gain, 6), round(result.error, 6)
    (30.0, 0.25)
    """
    return evaluate_strategy(game, checked_strategy(game, flows or {}, parameters or {}))


def evaluate_strategy(game: Game, strategy: Strategy) -> Evaluation:
    """`evaluate` for a strategy that is known to be allowed."""
    shown, scale, share = all_observed_shares(game, strategy), game.money_scale, game.strategic_share

    def bounds(rows: Iterable[tuple[Floats, ...]]) -> Floats:
        terms = [ScoreDistribution.of(each.log_ratio, *row) for each, row in zip(shown, rows, strict=True)]
        tolerance = 1e-4 if len(terms) <= 20 else 1e-3
        return np.clip(passing(terms, game.log_cutoff, tolerance), 0.0, 1.0)

    players = bounds((each.shown, each.earnings / scale) for each in shown)
    gain = players[:, EARNINGS] * scale - sum(each.paid for each in shown)
    misses = share * players[:, PLAYERS]
    if share < 1:
        misses += (1 - share) * bounds((each.unmoved,) for each in shown)[:, 0]
    false_alarms = 1 - bounds((each.good,) for each in shown)[::-1, 0]
    miss_rate, false_alarm_rate = float(misses.mean()), float(false_alarms.mean())
    lowest, highest = (float(game.error(*rates)) for rates in zip(misses, false_alarms, strict=True))
    return Evaluation(
        **vars(Figures.of_rates(game, miss_rate, false_alarm_rate)),
        game=game,
        strategy=tuple(strategy),
        gain=float(gain.mean()),
        gain_bracket=(float(gain[0]), float(gain[1])),
        error_bracket=(lowest, highest),
    )


def best_of(candidates: Iterable[Evaluation]) -> Evaluation:
    """The greatest gain and, among equal gains, the least movement."""
    listed = list(candidates)
    floor = max(each.gain for each in listed) - EQUAL_GAIN * listed[0].game.money_scale
    return min((each for each in listed if each.gain >= floor), key=lambda each: sum(each.moved.values()))
