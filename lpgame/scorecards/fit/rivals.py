"""The cards that a modeller would fit without this package: ridge logistic regressions on all or some columns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from lpgame.model.attribute import Attribute
from lpgame.model.quantities import Booleans, Floats, Money
from lpgame.scorecards.fit.candidates import Candidate, best_of
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.scale import POINTS_PER_LOG_ODDS

Regressions: TypeAlias = Callable[[Booleans], Floats]  # the log-odds of all levels, from the attributes to use

_MOST_PRICES = 16  # that `drop_cheap` tries, so that the work grows with the table and not with its square


@dataclass(frozen=True, eq=False)
class Rivals:
    """The regression on the columns that cannot be faked, and the best one on those that are dear to fake."""

    fixed_only: Candidate
    drop_cheap: Candidate


def fit_rivals(problem: Problem, usable: Booleans, regression: Regressions) -> Rivals:
    """`drop_cheap` keeps the usable columns whose cheapest paid move costs at least some price.

    That price and both cut-offs are the best on the attacked training rows.
    """
    cheapest = np.array([cheapest_paid_move(attribute) for attribute in problem.game.attributes])
    prices = np.unique(cheapest[usable & (cheapest > 0) & (cheapest < math.inf)])
    if len(prices) > _MOST_PRICES:
        prices = np.quantile(prices, np.linspace(0, 1, _MOST_PRICES), method="nearest")
    candidates = []
    for price in (math.inf, *prices[::-1]):
        log_odds = regression(usable & (cheapest >= price))
        allowed = problem.capped(problem.made_monotone(log_odds), problem.most_log_odds)
        candidates.append(Candidate(problem, problem.rounded(allowed * POINTS_PER_LOG_ODDS)))
    return Rivals(fixed_only=candidates[0], drop_cheap=best_of(candidates))


def plain_logistic(problem: Problem, regression: Regressions) -> Candidate:
    """The regression on all columns, with the cut-off that is best while nobody games it."""
    log_odds = regression(np.ones(problem.attributes, dtype=bool))
    return Candidate(problem, problem.rounded(log_odds * POINTS_PER_LOG_ODDS), is_attacked=False)


def cheapest_paid_move(attribute: Attribute) -> Money:
    """Infinite if no move is possible, and 0 if all that are possible are free."""
    moves = attribute.move_costs[~np.eye(attribute.size, dtype=bool)]
    possible = moves[np.isfinite(moves)]
    if not len(possible):
        return math.inf
    return float(min(possible[possible > 0], default=0.0))
