"""The paper's bounds on one strategy's gain (6.1 and Appendix A), with its gain formulas put right."""

import itertools
import math

import numpy as np

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Floats
from lpgame.model.results import Evaluation, Interval
from lpgame.model.score_distribution import EARNINGS, ScoreDistribution, combine
from lpgame.model.strategy import all_observed_shares

_MAX_BOXES, _MAX_ATTRIBUTES = 2_000_000, 12


def box_bounds(result: Evaluation, terms: int = 10) -> Interval:
    """Bound the gain of `result` by boxes that lie wholly on one side of the classifier's boundary.

    With y the ratio of each of q attributes over the q-th root of the threshold, take a set J of fewer than
    q attributes, whole numbers n from 1 to `terms` for them, and `Y = prod(n + 1) ** (1 / (q - |J|))`.
    A passing box has y in (n, n + 1] on J and at most 1 / Y elsewhere. A blocked box has y in
    (1 / (n + 1), 1 / n] on J and above Y elsewhere. `terms=0` gives the simple bounds of 6.1.
    More terms do not make the two meet; `evaluate` is far tighter.
    """
    game, shown = result.game, all_observed_shares(result.game, result.strategy)
    count = len(shown)
    if count > _MAX_ATTRIBUTES or count * (check_whole_number("terms", terms, 0) + 1) ** (count - 1) > _MAX_BOXES:
        raise LpgameError(f"{count} attributes and {terms} terms make too many boxes. Give fewer, or use evaluate.")
    spectra = [ScoreDistribution.of_observed(each) for each in shown]

    def within(index: int, low: Floats, high: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            below_low, below_high = (spectra[index].below(np.log(y) + game.log_cutoff / count) for y in (low, high))
        return below_high - below_low

    lower, upper = 0.0, math.fsum(float(each.earnings.sum()) for each in shown)
    for size in range(count if terms else 1):
        numbers = np.array(list(itertools.product(range(1, terms + 1), repeat=size)), dtype=float)
        edge = np.prod(numbers + 1, axis=1) ** (1 / (count - size))
        for chosen in itertools.combinations(range(count), size):
            passing = blocked = ScoreDistribution.point().weights
            for index in range(count):
                if index in chosen:
                    n = numbers[:, chosen.index(index)]
                    sides = within(index, n, n + 1), within(index, 1 / (n + 1), 1 / n)
                else:
                    sides = within(index, 0 * edge, 1 / edge), within(index, edge, np.inf * edge)
                passing, blocked = combine(passing, sides[0]), combine(blocked, sides[1])
            lower, upper = lower + passing[EARNINGS].sum(), upper - blocked[EARNINGS].sum()
    paid = sum(each.paid for each in shown)
    return float(lower - paid), float(upper - paid)
