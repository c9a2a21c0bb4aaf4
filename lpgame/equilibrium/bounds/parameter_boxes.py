"""Branch and bound over boxes of T, for a few attributes whose families can bound themselves."""

import itertools
import math

import numpy as np

from lpgame.model.family import BoundedFamily, ObservedShares
from lpgame.model.game import Game
from lpgame.model.quantities import Floats
from lpgame.model.results import CLOSED_GAP
from lpgame.model.score_distribution import EARNINGS, FAR, ScoreDistribution, combine
from lpgame.model.strategy import Strategy, observed_shares
from lpgame.runtime.deadline import Deadline

_MAX_MOVABLE, _MAX_FIXED_CELLS = 4, 10_000
_BOXES = 2_400  # in each round, up to an effort of 1
_ROUNDS = 26
_GOOD_ENOUGH = 2e-5  # in profits; a wider gap earns a wider search


def applies(game: Game) -> bool:
    movable = [each for each in game.attributes if each.can_move]
    cells = math.prod(each.size for each in game.attributes if not each.can_move)
    bounded = all(isinstance(each.family, BoundedFamily) for each in movable)
    return bounded and 0 < len(movable) <= _MAX_MOVABLE and cells <= _MAX_FIXED_CELLS


def search_boxes(game: Game, best: Strategy, value: float, effort: float, deadline: Deadline) -> tuple[Strategy, float]:
    """The best strategy found, starting from `best` with its `value` in profits, and a bound on the gain."""
    boxes = _Boxes(game, best, value)
    bound = 1.0
    for widening in (1, 8, 64):
        bound = min(bound, boxes.search(int(max(effort, 1) * widening * _BOXES), deadline))
        if bound - boxes.value <= _GOOD_ENOUGH:
            break
    return boxes.strategy, bound * game.money_scale


class _Boxes:
    def __init__(self, game: Game, best: Strategy, value: float) -> None:
        self._game, self.strategy, self.value = game, list(best), value
        self._families = {
            index: each.family
            for index, each in enumerate(game.attributes)
            if each.can_move and isinstance(each.family, BoundedFamily)
        }
        resting = (observed_shares(game, index, move) for index, move in enumerate(best) if index not in self._families)
        self._fixed = sum(map(ScoreDistribution.of_observed, resting), ScoreDistribution.point())

    def search(self, boxes: int, deadline: Deadline) -> float:
        """Halve every side of the most promising boxes, round after round. Those dropped stay in the bound."""
        low = np.array([[family.low for family in self._families.values()]])
        width = np.array([family.high for family in self._families.values()]) - low[0]
        halves = np.array(list(itertools.product((0, 1), repeat=len(width))))
        dropped, ceilings, room = -math.inf, np.ones(1), boxes // len(halves)
        for _ in range(_ROUNDS):
            if not len(low) or deadline.passed():
                break
            width = width / 2
            low = (low[:, None] + halves * width).reshape(-1, len(width))
            ceilings = self._ceiling(low, low + width)
            order = np.argsort(-ceilings, kind="stable")
            self._try(low[order[:room]] + width / 2)
            kept = min(room, int((ceilings > self.value + CLOSED_GAP / 2).sum()))
            dropped = ceilings[order[kept:]].max(initial=dropped)
            low, ceilings = low[order[:kept]], ceilings[order[:kept]]
        return float(ceilings.max(initial=dropped))

    def _try(self, points: Floats) -> None:
        reached = self._ceiling(points, points)
        if reached.max() > self.value + CLOSED_GAP / 10:
            self.value = float(reached.max())
            for index, parameter in zip(self._families, points[reached.argmax()], strict=True):
                self.strategy[index] = float(parameter)

    def _ceiling(self, low: Floats, high: Floats) -> Floats:
        """For each box, the gain in profits if every cell had its lowest ratio and its greatest earnings."""
        game, share, count = self._game, self._game.strategic_share, len(low)
        log_ratio, weights = np.zeros((1, count)), ScoreDistribution.point().weights[:, :, None].repeat(count, axis=2)
        for column, (index, family) in enumerate(self._families.items()):
            attribute = game.attributes[index]
            least, most, earnings = family.enclose(low[:, column], high[:, column], float(game.parts[index][0]))
            terms = ObservedShares(attribute.good, attribute.bad, least, earnings, share).log_ratio.clip(-FAR, FAR)
            log_ratio = (log_ratio[:, None] + terms.T).reshape(-1, count)
            weights = combine(weights[:, :, None], np.array([most.T, earnings.T])[:, None]).reshape(2, -1, count)
        earned = combine(weights, self._fixed.below(game.log_cutoff - log_ratio))[EARNINGS]
        return np.asarray(earned.sum(axis=0) / game.money_scale)
