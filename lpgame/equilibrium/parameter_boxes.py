"""Branch and bound over boxes of T, for a few attributes whose families can bound themselves."""

import itertools
import math

import numpy as np

from lpgame.milp.deadline import Deadline
from lpgame.model.arrays import Floats
from lpgame.model.family import BoundedFamily
from lpgame.model.game import Game
from lpgame.model.results import CLOSED_GAP
from lpgame.model.spectrum import EARNINGS, PLAYERS, Spectrum, combine
from lpgame.model.strategy import Move, Strategy, display

_MAX_MOVABLE, _MAX_FIXED_CELLS = 4, 10_000
_BOXES = 2_400  # in each round, up to an effort of 1
_ROUNDS = 26


def applies(game: Game) -> bool:
    movable = [each for each in game.attributes if each.can_move]
    cells = math.prod(each.size for each in game.attributes if not each.can_move)
    bounded = all(isinstance(each.family, BoundedFamily) for each in movable)
    return bounded and 0 < len(movable) <= _MAX_MOVABLE and cells <= _MAX_FIXED_CELLS


def search_boxes(game: Game, best: Strategy, value: float, effort: float, deadline: Deadline) -> tuple[Strategy, float]:
    """The best strategy found, starting from `best` with its `value` in profits, and a bound on the gain."""
    movable = [index for index, each in enumerate(game.attributes) if each.can_move]
    families = [each.family for each in game.attributes if each.can_move and isinstance(each.family, BoundedFamily)]
    resting = (Spectrum.of_display(display(game, i, move)) for i, move in enumerate(best) if i not in movable)
    fixed = sum(resting, Spectrum.point())

    def ceiling(low: Floats, high: Floats) -> Floats:
        log_ratio, weights = np.zeros((1, len(low))), np.ones((2, 1, len(low))) * [[[1.0]], [[0.0]]]
        for column, (index, family) in enumerate(zip(movable, families, strict=True)):
            attribute, share = game.attributes[index], game.strategic_share
            least, most, earnings = family.enclose(low[:, column], high[:, column], float(game.parts[index][0]))
            seen = np.maximum(share * least + (1 - share) * attribute.bad, 1e-300)
            terms = np.log(seen) - np.log(np.maximum(attribute.good, 1e-150))
            log_ratio = (log_ratio[:, None] + terms.T).reshape(-1, len(low))
            weights = combine(weights[:, :, None], np.array([most.T, earnings.T])[:, None]).reshape(2, -1, len(low))
        passing = fixed.below(game.log_cutoff - log_ratio)
        earned = weights[EARNINGS] * passing[PLAYERS] + weights[PLAYERS] * passing[EARNINGS]
        return np.asarray(earned.sum(axis=0) / game.money_scale)

    low = np.array([[family.low for family in families]])
    width = np.array([family.high for family in families]) - low[0]
    halves = np.array(list(itertools.product((0, 1), repeat=len(movable))))
    strategy: list[Move] = list(best)
    dropped, ceilings, room = value, np.ones(1), int(max(effort, 1) * _BOXES) // len(halves)
    for _ in range(_ROUNDS):
        if not len(low) or deadline.passed():
            break
        width = width / 2
        low = (low[:, None] + halves * width).reshape(-1, len(movable))
        ceilings = ceiling(low, low + width)
        order = np.argsort(-ceilings, kind="stable")
        centres = low[order[:room]] + width / 2
        if (reached := ceiling(centres, centres)).max() > value + CLOSED_GAP / 10:
            value = float(reached.max())
            for index, parameter in zip(movable, centres[reached.argmax()], strict=True):
                strategy[index] = float(parameter)
        kept = min(room, int((ceilings > value + CLOSED_GAP / 2).sum()))
        dropped = max(dropped, ceilings[order[kept:]].max(initial=value))
        low, ceilings = low[order[:kept]], ceilings[order[:kept]]
    return strategy, float(ceilings.max(initial=dropped) * game.money_scale)
