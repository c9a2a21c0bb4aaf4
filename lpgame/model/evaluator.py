"""Scores a strategy against the retrained classifier. It knows no solver.

An object passes when the sum of its attributes' log-ratios, log(seen / good), is at most the cutoff. So::

    gain             = E[earnings of a player, if it passes] - costs that are paid in any case
    miss rate        = s * P(a player passes) + (1 - s) * P(an unmoved bad object passes)
    false alarm rate = 1 - P(a good object passes)

with s the strategic share. Attributes are independent within each class, so each term is a tail of a sum of
independent variables. `passing` gives it exactly, or between two bounds.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from lpgame.model.game import Game, checked_game
from lpgame.model.passing import passing
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.results import Evaluation, Figures
from lpgame.model.score_distribution import EARNINGS, PLAYERS, ScoreDistribution
from lpgame.model.strategy import Strategy, all_observed_shares, checked_strategy
from lpgame.runtime.deadline import Deadline

EQUAL_GAIN: InProfits = 1e-9  # gains this close differ by rounding alone

# The widest bracket on a rate, or on a gain in profits. Its lattice grows with the number of attributes and with the
# precision, so games of many attributes get a looser one.
_TOLERANCE = 1e-4
_LOOSE_TOLERANCE = 1e-3
_MANY_ATTRIBUTES = 20


def evaluate(
    game: Game, flows: Mapping[str, ArrayLike] | None = None, parameters: Mapping[str, float] | None = None
) -> Evaluation:
    """Score a strategy against the Naive Bayes classifier that is retrained on it.

    Attributes count as independent within each class. The figures are exact where the sums of log-ratios take few
    enough values. Otherwise the gain (as a share of the profit) and the error are within 1e-4, or within 1e-3 past
    20 attributes.

    Parameters
    ----------
    game : Game
        The game to play.
    flows : mapping of str to array_like, optional
        `flows[name][i][j]` is the share of the players that have level i and show level j. Row i sums to the bad
        share of level i. A DataFrame that is labelled with the levels is read by its labels.
    parameters : mapping of str to float, optional
        T for attributes with a family. Attributes named in neither mapping stay put.

    Returns
    -------
    Evaluation
        The adversary's gain and the defender's figures.

    Raises
    ------
    LpgameError
        If a name is unknown, a row of flows has the wrong sum, a move is forbidden, or a T is out of range.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))], profit=100)
    >>> today = lg.evaluate(game)  # only the second level passes
    >>> round(today.gain, 6), round(today.error, 6)
    (30.0, 0.25)
    >>> mimicry = lg.evaluate(game, flows={"home": [[0.2, 0.5], [0, 0.3]]})  # half pay 10, and all pass
    >>> round(mimicry.gain, 6)
    95.0
    """
    game = checked_game(game)
    return evaluate_strategy(game, checked_strategy(game, flows or {}, parameters or {}))


def evaluate_strategy(game: Game, strategy: Strategy, deadline: Deadline | None = None) -> Evaluation:
    """`evaluate` for a strategy that is known to be allowed. Near the `deadline`, its brackets may be wider."""
    observed = all_observed_shares(game, strategy)
    tolerance = _TOLERANCE if len(observed) <= _MANY_ATTRIBUTES else _LOOSE_TOLERANCE

    def passing_bracket(weights: Sequence[tuple[Floats, ...]]) -> Floats:
        """How much passes of a population with these weights on each attribute: a lower and an upper row."""
        terms = [ScoreDistribution.of(each.log_ratio, *rows) for each, rows in zip(observed, weights, strict=True)]
        return np.clip(passing(terms, game.log_cutoff, tolerance, deadline or Deadline()), 0.0, 1.0)

    # From here on, each array is a bracket: its lower end, and then its upper end.
    players = passing_bracket([(each.shown, each.earnings / game.money_scale) for each in observed])
    earnings_in_profits = players[:, EARNINGS]
    gain = earnings_in_profits * game.money_scale - sum(each.paid for each in observed)

    misses = game.strategic_share * players[:, PLAYERS]
    if game.strategic_share < 1:
        unmoved_passing = passing_bracket([(each.unmoved,) for each in observed]).ravel()
        misses += (1 - game.strategic_share) * unmoved_passing

    good_passing = passing_bracket([(each.good,) for each in observed]).ravel()
    false_alarms = 1 - good_passing[::-1]

    figures = Figures.of_rates(game, miss_rate=float(misses.mean()), false_alarm_rate=float(false_alarms.mean()))
    least_error = game.error(misses[0], false_alarms[0])
    greatest_error = game.error(misses[1], false_alarms[1])
    return Evaluation(
        **vars(figures),
        game=game,
        strategy=tuple(strategy),
        gain=float(gain.mean()),
        gain_bracket=(float(gain[0]), float(gain[1])),
        error_bracket=(float(least_error), float(greatest_error)),
    )


def best_of(candidates: Iterable[Evaluation]) -> Evaluation:
    """The candidate of greatest gain and, among equal gains, of least movement."""
    listed = list(candidates)
    floor = max(each.gain for each in listed) - EQUAL_GAIN * listed[0].game.money_scale
    tied = [each for each in listed if each.gain >= floor]
    return min(tied, key=lambda each: sum(each.moved.values()))
