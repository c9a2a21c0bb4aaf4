"""Branch and bound for small games, over boxes of shown shares.

A box gives a range low[j] <= y[j] <= high[j] to each level of every movable attribute but the largest.

Proof that a box's bound holds. Grant each boxed attribute the best of everything at once:

1. Each level has the ratio of low[j], which is its least in the box.
2. The objects beyond low[j] sit on the levels of least ratio, as far as high[j] allows. With step 1, the attribute's
   score is then stochastically no greater than under any y in the box, so no fewer objects pass.
3. Its objects earn the most that any flows into the box could earn, and pay the least that any could cost.

The largest attribute answers that with its MILP. The MILP's bound, less the costs of step 3, is then at least the gain
of every strategy in the box. The boxes cover all strategies, so the greatest of their bounds holds for the game.

The cheapest flows into a box, with the MILP's answer, are also a strategy, which may be the best so far.
Where only one attribute can move there is a single box, and its MILP is the whole game.
"""

import heapq
import logging
import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from lpgame.game.milp.best_response import best_response
from lpgame.game.milp.formulation import ResponseProblem
from lpgame.game.milp.staircase import Staircase
from lpgame.game.milp.transport import cheapest_flows_within
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.family import ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits, Integers, Money
from lpgame.model.results import CLOSED_GAP, Evaluation, check_bound
from lpgame.model.score_distribution import ScoreDistribution
from lpgame.model.strategy import observed_shares, prices, stay
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

# Limits at an effort of 1. Each trades time against the share of games that are proven.
_MAX_BOXES = 120
_MAX_DIMENSIONS = 2  # of a box; each further one multiplies the boxes needed, and takes ten times the effort
_MAX_COMBINATIONS = 48  # of levels, each of which is a binary variable in every box's MILP
_MAX_COMBINATIONS_IN_ONE_BOX = 400  # more, where that MILP is solved only once

_MILP_OPTIONS = {"mip_max_nodes": 500}  # a MILP that is cut short still gives a bound
_COST_ROUNDING: InProfits = 1e-9  # taken off the cost of the cheapest flows, which a solver finds inexactly
_PRUNING_GAP: InProfits = 0.8 * CLOSED_GAP  # a little under the gap that counts as optimal, to leave room for rounding


class _Ranges(NamedTuple):
    """The least and the greatest share that each level of one attribute may show."""

    low: Floats
    high: Floats


_Box: TypeAlias = Mapping[int, _Ranges]  # by the attribute's index


class _Node(NamedTuple):
    """A box that waits to be solved. In a heap, the one with the greatest bound comes first, and then the oldest."""

    negated_bound: Money
    age: int
    box: _Box

    @property
    def bound(self) -> Money:
        return -self.negated_bound


def applies(game: Game, effort: float) -> bool:
    """Say whether the game is small enough for this method at this effort."""
    sizes = sorted(each.size for each in game.attributes if each.can_move)
    if not sizes or any(each.family for each in game.attributes):
        return False
    dimensions = sum(size - 1 for size in sizes[:-1])
    combinations = math.prod(each.size for each in game.attributes)
    if dimensions == 0:
        return combinations <= _MAX_COMBINATIONS_IN_ONE_BOX * effort
    if effort < 1:
        return False
    return dimensions <= _MAX_DIMENSIONS + math.log10(effort) and combinations <= _MAX_COMBINATIONS * effort


def branch_and_bound(best: Evaluation, effort: float, deadline: Deadline) -> tuple[Evaluation, Money]:
    """Return the best strategy found, which is no worse than `best`, and a gain that no strategy exceeds."""
    game = best.game
    pruning_gap = _PRUNING_GAP * game.money_scale
    sizes = {index: each.size for index, each in enumerate(game.attributes) if each.can_move}
    *boxed, largest = sorted(sizes, key=lambda index: sizes[index])
    everything = {index: _Ranges(np.zeros(sizes[index]), np.ones(sizes[index])) for index in boxed}

    pending = [_Node(negated_bound=-game.money_scale, age=0, box=everything)]
    closed_bound = -math.inf  # the greatest bound of the boxes that are split no further
    for count in range(int(_MAX_BOXES * effort)):
        if not pending or pending[0].bound <= best.gain + pruning_gap or deadline.passed():
            break
        node = heapq.heappop(pending)
        solution = _solve_box(game, node.box, largest, deadline)
        if solution is None:
            continue
        found, box_bound = solution
        best = best_of([best, found])
        bound = min(box_bound, node.bound)
        logger.debug("Box %d has the bound %.8g, and the best gain is %.8g", count + 1, bound, best.gain)
        if bound <= best.gain + pruning_gap or not boxed:
            closed_bound = max(closed_bound, bound)
            continue
        for age, half in enumerate(_halves(node.box), start=2 * count + 1):
            heapq.heappush(pending, _Node(negated_bound=-bound, age=age, box=half))

    bound = max(closed_bound, pending[0].bound) if pending else closed_bound
    logger.info("Boxes of shown shares bound the gain by %.6f of the profit", bound / game.money_scale)
    return best, bound


def _solve_box(game: Game, box: _Box, largest: int, deadline: Deadline) -> tuple[Evaluation, Money] | None:
    """Return a strategy in the box and a bound on all of them, or None if no allowed flows reach the box."""
    strategy = [stay(attribute) for attribute in game.attributes]
    others = ScoreDistribution.point()
    least_paid = 0.0
    for index, attribute in enumerate(game.attributes):
        if index in box:
            in_profits = attribute.scaled(1 / game.money_scale)  # the solver's tolerances do not scale with the money
            cheapest = cheapest_flows_within(in_profits, box[index].low, box[index].high)
            if cheapest is None:
                return None
            strategy[index], cost_in_profits = cheapest
            if game.pay == "always":
                least_paid += (cost_in_profits - _COST_ROUNDING) * game.money_scale
            others += _most_favourable_score(game, index, box[index])
        elif index != largest:
            others += ScoreDistribution.of_observed(observed_shares(game, index, strategy[index]))

    staircase = Staircase.against(game, others, steps=len(others), current=np.empty(0))
    answer = best_response(ResponseProblem(game, largest, staircase), deadline, options=_MILP_OPTIONS)
    strategy[largest] = answer.flows
    found = evaluate_strategy(game, strategy)
    bound = answer.bound - least_paid
    check_bound(bound, found.gain_bracket[0], game)  # now, as a box with too low a bound would be pruned unseen
    return found, bound


def _most_favourable_score(game: Game, index: int, ranges: _Ranges) -> ScoreDistribution:
    """Return the score and the earnings that the proof grants a boxed attribute."""
    attribute = game.attributes[index]
    low, high = ranges
    at_least = ObservedShares(
        good=attribute.good, unmoved=attribute.bad, shown=low, earnings=low, strategic_share=game.strategic_share
    )
    log_ratio = at_least.log_ratio
    shown = low + _fill(1 - low.sum(), room=high - low, order=np.argsort(log_ratio, kind="stable"))

    earned, _ = prices(game, index)
    if np.ptp(earned[np.isfinite(attribute.move_costs)]) == 0:  # every move earns the same
        return ScoreDistribution.of(log_ratio, shown, shown * earned.max())
    # Otherwise fill each level to its top with the objects that earn most there.
    earnings = np.empty(attribute.size)
    for level, by_source in enumerate(earned.T):
        earnings[level] = by_source @ _fill(high[level], room=attribute.bad, order=np.argsort(-by_source))
    return ScoreDistribution.of(log_ratio, shown, earnings)


def _fill(amount: float, room: Floats, order: Integers) -> Floats:
    """Share out `amount` by filling each place's `room` in turn, in the given order."""
    room_before = room[order].cumsum() - room[order]
    filled = np.empty_like(room)
    filled[order] = np.clip(amount - room_before, 0, room[order])
    return filled


def _halves(box: _Box) -> list[_Box]:
    """Split the box across its widest range."""
    index = max(box, key=lambda each: (box[each].high - box[each].low).max())
    low, high = box[index]
    is_widest = np.arange(len(low)) == (high - low).argmax()
    middle = (low + high) / 2
    lower_half = _narrowed(low, np.where(is_widest, middle, high))
    upper_half = _narrowed(np.where(is_widest, middle, low), high)
    return [{**box, index: lower_half}, {**box, index: upper_half}]


def _narrowed(low: Floats, high: Floats) -> _Ranges:
    """Cut from each level's range what the other levels' ranges cannot complete to a sum of 1."""
    return _Ranges(np.maximum(low, 1 - high.sum() + high), np.minimum(high, 1 - low.sum() + low))
