"""Branch and bound for small games: boxes around the shown shares of all movable attributes but one.

Within a box the boxed attributes are given the best of everything, and the last one answers with its MILP.
Where only one attribute can move there is a single box, and that MILP is the whole game.
"""

import heapq
import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from lpgame.milp.best_response import best_response
from lpgame.milp.formulation import Response
from lpgame.milp.staircase import Staircase
from lpgame.milp.transport import cheapest_within
from lpgame.model.evaluator import best_of, evaluate_strategy
from lpgame.model.family import ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers
from lpgame.model.results import CLOSED_GAP, Evaluation, check_bound
from lpgame.model.score_distribution import ScoreDistribution
from lpgame.model.strategy import observed_shares, prices, stay
from lpgame.runtime.deadline import Deadline

_Box: TypeAlias = Mapping[int, tuple[Floats, Floats]]

_NODES = 120  # at an effort of 1
_MAX_BINARIES_ALONE, _MAX_BINARIES = 400, 48
_MILP_OPTIONS = {"mip_max_nodes": 500}


def applies(game: Game, effort: float) -> bool:
    if any(each.family for each in game.attributes):
        return False
    sizes = sorted(each.size for each in game.attributes if each.can_move)
    freedom = sum(size - 1 for size in sizes[:-1])
    binaries = math.prod(each.size for each in game.attributes)
    if freedom == 0:
        return bool(sizes) and binaries <= _MAX_BINARIES_ALONE * effort
    return effort >= 1 and freedom <= 2 + math.log10(effort) and binaries <= _MAX_BINARIES * effort


def search_boxes(best: Evaluation, effort: float, deadline: Deadline) -> tuple[Evaluation, float]:
    """The best strategy found, starting from `best`, and a bound on the gain."""
    game, slack = best.game, 0.8 * CLOSED_GAP * best.game.money_scale
    *boxed, last = sorted(
        (i for i, each in enumerate(game.attributes) if each.can_move), key=lambda i: game.attributes[i].size
    )
    whole = {index: (np.zeros(game.attributes[index].size), np.ones(game.attributes[index].size)) for index in boxed}
    pending: list[tuple[float, int, _Box]] = [(-game.money_scale, 0, whole)]
    closed = -math.inf
    for count in range(int(_NODES * effort)):
        if not pending or -pending[0][0] <= best.gain + slack or deadline.passed():
            break
        parent, _, box = heapq.heappop(pending)
        if (answer := _solve_box(game, box, last, deadline)) is None:
            continue
        best, bound = best_of([best, answer[0]]), min(answer[1], -parent)
        if bound <= best.gain + slack or not box:
            closed = max(closed, bound)
            continue
        for side, half in enumerate(_halves(box)):
            heapq.heappush(pending, (-bound, 2 * count + side + 1, half))
    return best, max(closed, -pending[0][0]) if pending else closed


def _solve_box(game: Game, box: _Box, last: int, deadline: Deadline) -> tuple[Evaluation, float] | None:
    strategy = [stay(attribute) for attribute in game.attributes]
    others, paid = ScoreDistribution.point(), 0.0
    for index, attribute in enumerate(game.attributes):
        if index in box:
            if (cheapest := cheapest_within(attribute, *box[index])) is None:
                return None
            strategy[index] = cheapest[0]
            paid += (cheapest[1] - 1e-9) * (game.pay == "always")
            others += _most_favourable(game, index, *box[index])
        elif index != last:
            others += ScoreDistribution.of_observed(observed_shares(game, index, strategy[index]))
    staircase = Staircase.against(game, others, len(others), np.empty(0))
    answer = best_response(Response(game, last, staircase), deadline, options=_MILP_OPTIONS)
    strategy[last] = answer.flows
    found, bound = evaluate_strategy(game, strategy), answer.bound - paid
    check_bound(bound, found.gain_bracket[0], game)
    return found, bound


def _most_favourable(game: Game, index: int, low: Floats, high: Floats) -> ScoreDistribution:
    """Each level at its lowest ratio, with the spare objects on the lowest levels and earning their most."""
    attribute = game.attributes[index]
    log_ratio = ObservedShares(attribute.good, attribute.bad, low, low, game.strategic_share).log_ratio
    shown = low + _fill(1 - low.sum(), high - low, np.argsort(log_ratio, kind="stable"))
    earned = prices(game, index)[0]
    if np.ptp(earned[np.isfinite(attribute.move_costs)]) == 0:
        return ScoreDistribution.of(log_ratio, shown, shown * earned.max())
    earnings = [
        column @ _fill(most, attribute.bad, np.argsort(-column)) for column, most in zip(earned.T, high, strict=True)
    ]
    return ScoreDistribution.of(log_ratio, shown, np.array(earnings))


def _fill(amount: float, room: Floats, order: Integers) -> Floats:
    filled = np.empty_like(room)
    filled[order] = np.clip(amount - (room[order].cumsum() - room[order]), 0, room[order])
    return filled


def _halves(box: _Box) -> list[_Box]:
    """Split the widest range, and narrow the attribute's other levels to what sums to 1."""
    index = max(box, key=lambda each: (box[each][1] - box[each][0]).max())
    low, high = box[index]
    split = np.arange(len(low)) == (high - low).argmax()
    middle = (low + high) / 2
    return [
        {**box, index: (np.maximum(least, 1 - most.sum() + most), np.minimum(most, 1 - least.sum() + least))}
        for least, most in ((low, np.where(split, middle, high)), (np.where(split, middle, low), high))
    ]
