"""The best strategy whose moves cost a player at most a budget, on average. It needs HiGHS alone, at any size.

1. Put a price on money: solve the game at higher costs of faking, and bisect on that factor until the spend fits.
   The spend jumps as the price moves, so this alone often leaves much of the budget unused.
2. Bring the nearest of those strategies to the budget, by one attribute's best response under what is left of it.
3. Let each attribute in turn hand some of its spend to another, while that pays.

For any price p >= 0, a strategy within the budget gains at most what it gains at 1 + p times the costs, plus p times
the budget. So each bound on such a game gives a bound here. One attribute is a MILP with one more row.
"""

import itertools
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lpgame.game.bounds.least import gain_bound
from lpgame.game.milp.best_response import best_response
from lpgame.game.milp.forms import MAX_ARCS
from lpgame.game.milp.formulation import ResponseProblem
from lpgame.game.search.coordinate_ascent import SearchContext
from lpgame.game.search.objectives import FINE, Gain
from lpgame.game.search.starts import Starts
from lpgame.game.whole.formulation import count_combinations
from lpgame.game.whole.polish import polished
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.game import Game
from lpgame.model.quantities import InProfits, Money
from lpgame.model.results import Result
from lpgame.model.strategy import Strategy, spends, stay, within_budget
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_PRICES = 8  # that the bisection tries
_NEAREST = 3  # of their strategies are brought to the budget
_CLIMBS = 2  # from so many of the best of those
_HANDED_SHARES = (1.0, 0.3)  # of an attribute's spend
_LEAST_TO_HAND = 0.02  # of the budget
_RESPONSES = 100  # the work of steps 2 and 3, each, at an effort of 1
_STEPS = 12  # of a response's staircase
_RESPONSE_EFFORT = 0.005  # of that on a single MILP, which is some hundred nodes
_MOST_POLISHED = 2_000  # combinations of levels
_LEAST_GAIN: InProfits = 1e-7


class _Candidate(NamedTuple):
    """A strategy within the budget, and an estimate of its gain."""

    strategy: Strategy
    value: InProfits


def best_within_budget(
    unlimited: Result, budget: Money, solve_priced: Callable[[Game], Result], *, effort: float, deadline: Deadline
) -> Result:
    """The result under a budget that the `unlimited` one exceeds."""
    game = unlimited.game
    search = _BudgetSearch(game, budget, effort, deadline)
    if len(game.attributes) == 1 and search.can_respond(0, steps=1):
        response = replace(ResponseProblem.against(game, unlimited.strategy, 0, steps=1), budget=budget)
        answer = best_response(response, deadline, response.smallest_form, effort=effort)
        best = evaluate_strategy(game, within_budget(game, [answer.flows], budget))
        return Result.of(best, min(answer.bound, unlimited.gain_bound), unlimited.method, deadline.was_hit)

    priced, low, high = [unlimited.strategy], 0.0, np.inf
    while len(priced) <= _PRICES and not deadline.passed():
        price = 3 * low + 1 if high == np.inf else (low + high) / 2
        priced.append(solve_priced(game.scaled(1 + price)).strategy)
        low, high = (price, high) if spends(game, priced[-1]).sum() > budget else (low, price)
    finalists = [search.climbed(start) for start in search.starts(priced)[:_CLIMBS]]
    best = best_of(evaluate_strategy(game, each.strategy, deadline) for each in finalists)
    price = low if high == np.inf else high
    by_price = gain_bound(Starts(game.scaled(1 + price)), effort, deadline) + price * budget
    return Result.of(best, min(by_price, unlimited.gain_bound), unlimited.method, deadline.was_hit)


class _BudgetSearch:
    """Steps 2 and 3. Work is counted in the MILPs that are solved."""

    def __init__(self, game: Game, budget: Money, effort: float, deadline: Deadline) -> None:
        self._game, self._budget, self._deadline = game, budget, deadline
        self._context = SearchContext(Gain(game), deadline)
        self._free = [index for index, each in enumerate(game.attributes) if each.can_move and each.is_free]
        paid = [index for index, each in enumerate(game.attributes) if each.can_move and not each.is_free]
        self._paid = [index for index in paid if self.can_respond(index, _STEPS)]
        self._work = effort * _RESPONSES
        self._work_left = self._work

    def can_respond(self, index: int, steps: int) -> bool:
        """Whether an attribute's MILP is small enough to be written."""
        attribute = self._game.attributes[index]
        return attribute.rungs is not None or (steps + attribute.size * (steps > 1)) * attribute.size**2 <= MAX_ARCS

    def starts(self, priced: list[Strategy]) -> list[_Candidate]:
        """Strategies within the budget that are made from those of step 1, the best first."""
        game, budget = self._game, self._budget
        by_spend = {round(spends(game, each).sum() / game.money_scale, 9): each for each in priced}
        nearest = sorted(by_spend, key=lambda spend: abs(spend * game.money_scale - budget))[:_NEAREST]
        found = [self._settled(each) for each in (list(map(stay, game.attributes)), *by_spend.values())]
        for strategy, index in itertools.product((by_spend[spend] for spend in nearest), self._paid):
            # Either this attribute alone makes up the difference, or all moves shrink before it responds.
            if self._left_for(strategy, index) >= 0:
                found.append(self._settled(self._refilled(strategy, index)))
            if spends(game, strategy).sum() > budget:
                found.append(self._settled(self._refilled(within_budget(game, strategy, budget), index)))
        distinct = {round(each.value, 7): each for each in found}
        return [distinct[value] for value in sorted(distinct, reverse=True)]

    def climbed(self, best: _Candidate) -> _Candidate:
        """A giver hands part of its spend to a taker, and then takes back what is left. Go on while that pays."""
        self._work_left = self._work / _CLIMBS
        hand_overs = list(itertools.product(_HANDED_SHARES, itertools.permutations(self._paid, 2)))
        untried = len(hand_overs)
        for share, (giver, taker) in itertools.cycle(hand_overs):
            if untried == 0 or self._is_finished():
                break
            untried -= 1
            spend = spends(self._game, best.strategy)[giver]
            if spend > _LEAST_TO_HAND * self._budget:
                given = self._responded(best.strategy, giver, (1 - share) * spend)
                found = self._settled(self._refilled(self._refilled(given, taker), giver))
                if found.value > best.value + _LEAST_GAIN:
                    best, untried = found, len(hand_overs)
        logger.info("Within the budget, a climb reached about %.6f of the profit", best.value)
        return best

    def _is_finished(self) -> bool:
        return self._work_left <= 0 or self._deadline.passed()

    def _left_for(self, strategy: Strategy, index: int) -> Money:
        return self._budget - float(np.delete(spends(self._game, strategy), index).sum())

    def _refilled(self, strategy: Strategy, index: int) -> Strategy:
        return self._responded(strategy, index, self._left_for(strategy, index))

    def _responded(self, strategy: Strategy, index: int, money: Money) -> Strategy:
        """The strategy with one attribute's best response, if that may cost no more than `money`."""
        if self._is_finished():
            return strategy
        self._work_left -= 1
        response = replace(ResponseProblem.against(self._game, strategy, index, _STEPS), budget=max(money, 0.0))
        flows = best_response(response, self._deadline, response.smallest_form, effort=_RESPONSE_EFFORT).flows
        return [*strategy[:index], flows, *strategy[index + 1 :]]

    def _settled(self, strategy: Strategy) -> _Candidate:
        """The strategy within the budget, once the free attributes have responded to it, and polished if it can be."""
        game = self._game
        ascent = self._context.ascent(within_budget(game, strategy, self._budget), FINE)
        if self._free:
            ascent.ascend(self._free, sweeps=2)
        if count_combinations(game) > _MOST_POLISHED or sum(each.size**2 for each in game.attributes) > MAX_ARCS:
            return _Candidate(ascent.strategy, ascent.value)
        best = polished(game, ascent.strategy, self._budget, self._deadline)
        return _Candidate(best.strategy, best.gain / game.money_scale)
