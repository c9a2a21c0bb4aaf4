"""Branch and bound over boxes of T, for a few attributes whose families can bound themselves.

A box gives a range of T to each movable attribute. Over such a range, a `BoundedFamily` states each level's least
share, greatest share and greatest earnings.

Proof that a box's bound holds. Families are paid for on passing, so the gain is a sum over the combinations of levels:

    gain = sum over combinations of  [the product of its ratios is at most tau] * (what its objects earn).

No term is negative. The least shares give the least ratios, and so let every combination pass that passes anywhere in
the box. The greatest shares and earnings make each term at least what it is anywhere in the box. So the sum with both
is an upper bound, and for a box that is a single point it is the gain itself. The boxes cover all strategies, so the
greatest of their bounds holds for the game. That includes the boxes which are dropped for lack of room.
"""

import itertools
import logging
import math

import numpy as np

from lpgame.model.family import BoundedFamily, ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits, Money
from lpgame.model.results import CLOSED_GAP
from lpgame.model.score_distribution import EARNINGS, INFINITE_LOG_RATIO, ScoreDistribution, combine
from lpgame.model.strategy import Strategy, observed_shares
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_MAX_MOVABLE = 4  # a box of d attributes splits into 2 ** d
_MAX_FIXED_COMBINATIONS = 10_000  # of the fixed attributes' levels, whose score is summed exactly
_BOXES_PER_ROUND = 2_400  # up to an effort of 1; with more, fewer promising boxes are dropped
_WIDENINGS = (1, 8, 64)  # multiples of that, tried in turn, so that easy games stay quick
_GOOD_ENOUGH: InProfits = 2e-5  # a gap this small is not worth the next widening
_ROUNDS = 26  # of halving, which leave a side about 1e-8 of its range

# Both are under the gap that counts as optimal, even when added.
_PRUNING_GAP: InProfits = CLOSED_GAP / 2  # a box that cannot beat the best strategy by more is not split
_LEAST_IMPROVEMENT: InProfits = CLOSED_GAP / 10  # a point must beat the best strategy by more to replace it


def applies(game: Game) -> bool:
    """Say whether the game is small enough for this method, and only families that can bound themselves move."""
    movable = [each for each in game.attributes if each.can_move]
    fixed_combinations = math.prod(each.size for each in game.attributes if not each.can_move)
    are_bounded = all(isinstance(each.family, BoundedFamily) for each in movable)
    return are_bounded and 0 < len(movable) <= _MAX_MOVABLE and fixed_combinations <= _MAX_FIXED_COMBINATIONS


def branch_and_bound(
    game: Game, start: Strategy, start_gain: InProfits, *, effort: float, deadline: Deadline
) -> tuple[Strategy, Money]:
    """Return the best strategy found, which is no worse than `start`, and a gain that no strategy exceeds."""
    search = _BoxSearch(game, start, start_gain)
    bound: InProfits = 1.0
    for widening in _WIDENINGS:
        boxes_per_round = int(max(effort, 1) * widening * _BOXES_PER_ROUND)
        bound = min(bound, search.run(boxes_per_round, deadline))
        logger.info("Boxes of T, %d a round, bound the gain by %.6f of the profit", boxes_per_round, bound)
        if bound - search.best_gain <= _GOOD_ENOUGH:
            break
    return search.best_strategy, bound * game.money_scale


class _BoxSearch:
    """Keeps the best strategy over several runs. Arrays of corners have a row a box, and a column a movable family."""

    def __init__(self, game: Game, start: Strategy, start_gain: InProfits) -> None:
        self._game = game
        self.best_strategy = list(start)
        self.best_gain = start_gain
        self._families: dict[int, BoundedFamily] = {}
        self._fixed_score = ScoreDistribution.point()
        for index, attribute in enumerate(game.attributes):
            if attribute.can_move and isinstance(attribute.family, BoundedFamily):
                self._families[index] = attribute.family
            else:
                self._fixed_score += ScoreDistribution.of_observed(observed_shares(game, index, start[index]))

    def run(self, boxes_per_round: int, deadline: Deadline) -> InProfits:
        """Halve every side of the most promising boxes, round after round, and return a bound on the gain."""
        low = np.array([[family.low for family in self._families.values()]])
        width = np.array([family.high for family in self._families.values()]) - low[0]  # the same for all boxes
        child_offsets = np.array(list(itertools.product((0, 1), repeat=len(width))))
        most_kept = boxes_per_round // len(child_offsets)
        bounds_in_profits = np.ones(1)
        dropped_bound: InProfits = -math.inf
        for _ in range(_ROUNDS):
            if len(low) == 0 or deadline.passed():
                break
            width = width / 2
            low = (low[:, None] + child_offsets * width).reshape(-1, len(width))
            bounds_in_profits = self._bounds_in_profits(low, low + width)
            ranking = np.argsort(-bounds_in_profits, kind="stable")
            self._try_points(low[ranking[:most_kept]] + width / 2)

            promising = np.count_nonzero(bounds_in_profits > self.best_gain + _PRUNING_GAP)
            kept, dropped = np.split(ranking, [min(most_kept, int(promising))])
            dropped_bound = bounds_in_profits[dropped].max(initial=dropped_bound)
            low, bounds_in_profits = low[kept], bounds_in_profits[kept]
        return float(bounds_in_profits.max(initial=dropped_bound))

    def _try_points(self, points: Floats) -> None:
        """Adopt the best of these points if it beats the best strategy."""
        gains_in_profits = self._bounds_in_profits(points, points)
        if gains_in_profits.max() > self.best_gain + _LEAST_IMPROVEMENT:
            self.best_gain = float(gains_in_profits.max())
            for index, parameter in zip(self._families, points[gains_in_profits.argmax()], strict=True):
                self.best_strategy[index] = float(parameter)

    def _bounds_in_profits(self, low: Floats, high: Floats) -> Floats:
        """Return each box's bound: the gain if every combination had its least ratio and its greatest earnings."""
        game, boxes = self._game, len(low)
        # By combination of the levels so far, and by box. The weights have a leading axis for mass and earnings.
        scores = np.zeros((1, boxes))
        weights = ScoreDistribution.point().weights[:, :, None].repeat(boxes, axis=2)
        for column, (index, family) in enumerate(self._families.items()):
            attribute, part = game.attributes[index], float(game.parts[index][0])
            least, most, earnings = family.enclose(low[:, column], high[:, column], part)
            at_least = ObservedShares(
                good=attribute.good,
                unmoved=attribute.bad,
                shown=least,
                earnings=earnings,
                strategic_share=game.strategic_share,
            )
            scores = (scores[:, None] + at_least.log_ratio.clip(-INFINITE_LOG_RATIO, INFINITE_LOG_RATIO).T).reshape(
                -1, boxes
            )
            level_weights = np.array([most.T, earnings.T])
            weights = combine(weights[:, :, None], level_weights[:, None]).reshape(2, -1, boxes)
        earned = combine(weights, self._fixed_score.below(game.log_cutoff - scores))[EARNINGS]
        return np.asarray(earned.sum(axis=0) / game.money_scale)
