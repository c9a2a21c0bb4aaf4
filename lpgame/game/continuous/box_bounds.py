"""The paper's bounds on one strategy's gain (6.1 and Appendix A), with its gain formulas put right.

Divide each of the q attributes' likelihood ratios by the q-th root of the threshold, and call that y. An object
passes when the product of its y is at most 1. A box gives each y an interval. Attributes are independent, so the
objects in a box earn `sum_j G_j * prod_{k != j} P_k`, with G_j the earnings of attribute j within its interval and
P_k the chance of attribute k's.

The boxes do not overlap. So those that wholly pass add up to a lower bound, and taking those that are wholly blocked
off all possible earnings gives an upper bound.
"""

import itertools
import math

import numpy as np

from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import Evaluation, Interval
from lpgame.model.score_distribution import EARNINGS, ScoreDistribution, combine
from lpgame.model.strategy import all_observed_shares

_MAX_BOXES = 2_000_000  # limits memory, as the boxes of one set of attributes are held at once
_MAX_ATTRIBUTES = 12  # limits time, as every subset of the attributes is visited


def box_bounds(result: Evaluation, terms: int = 10) -> Interval:
    """Bound a strategy's gain by boxes that lie wholly on one side of the classifier's boundary (paper, Appendix A).

    With y the ratio of each of q attributes over the q-th root of the threshold, take a set J of fewer than
    q attributes, whole numbers n from 1 to `terms` for them, and `Y = prod(n + 1) ** (1 / (q - |J|))`.
    A passing box has y in (n, n + 1] on J and at most 1 / Y elsewhere. A blocked box has y in
    (1 / (n + 1), 1 / n] on J and above Y elsewhere.

    Parameters
    ----------
    result : Evaluation
        The strategy, as `evaluate` or `solve` returns it.
    terms : int, default 10
        The greatest n. 0 gives the simple bounds of section 6.1. More terms do not make the two bounds meet;
        `evaluate` is far tighter.

    Returns
    -------
    tuple of float
        A lower and an upper bound on the gain.

    Raises
    ------
    LpgameError
        If there are more than 12 attributes or too many boxes, or `terms` is not a whole number of 0 or more.

    Examples
    --------
    >>> import lpgame as lg
    >>> attributes = [lg.Attribute(name, good=[20, 80], bad=[70, 30]) for name in ("home", "job")]
    >>> today = lg.evaluate(lg.Game(attributes, profit=100))
    >>> lower, upper = lg.box_bounds(today, terms=0)  # 0.3 ** 2 surely pass, and 0.7 ** 2 are surely blocked
    >>> round(lower, 6), round(upper, 6)
    (9.0, 51.0)
    """
    terms = check_whole_number("terms", terms, 0)
    observed = all_observed_shares(result.game, result.strategy)
    count = len(observed)
    if count > _MAX_ATTRIBUTES or count * (terms + 1) ** (count - 1) > _MAX_BOXES:
        raise LpgameError(f"{count} attributes and {terms} terms make too many boxes. Give fewer, or use evaluate.")
    scores = [ScoreDistribution.of_observed(each) for each in observed]
    log_root = result.game.log_cutoff / count

    lower = 0.0
    upper = math.fsum(float(each.earnings.sum()) for each in observed)
    sizes = range(count) if terms else [0]  # of the set J
    for size in sizes:
        numbers = np.array(list(itertools.product(range(1, terms + 1), repeat=size)), dtype=float)  # a row for each box
        edge = np.prod(numbers + 1, axis=1) ** (1 / (count - size))  # Y
        for chosen in itertools.combinations(range(count), size):
            passing, blocked = _earnings_in_boxes(scores, log_root, dict(zip(chosen, numbers.T, strict=True)), edge)
            lower += passing
            upper -= blocked
    paid = sum(each.paid for each in observed)
    return float(lower - paid), float(upper - paid)


def _earnings_in_boxes(
    scores: list[ScoreDistribution], log_root: float, numbers: dict[int, Floats], edge: Floats
) -> tuple[Money, Money]:
    """The earnings in all passing boxes of one set J, and in all its blocked boxes.

    `numbers` has n for each attribute in J, and `edge` is Y. Both have an entry for each box.
    """

    def within(score: ScoreDistribution, low: Floats, high: Floats) -> Floats:
        """The weights of the levels whose y is above `low` and at most `high`."""
        with np.errstate(divide="ignore"):
            return score.below(np.log(high) + log_root) - score.below(np.log(low) + log_root)

    passing = blocked = ScoreDistribution.point().weights
    for index, score in enumerate(scores):
        if index in numbers:
            n = numbers[index]
            passing = combine(passing, within(score, n, n + 1))
            blocked = combine(blocked, within(score, 1 / (n + 1), 1 / n))
        else:
            passing = combine(passing, within(score, np.zeros_like(edge), 1 / edge))
            blocked = combine(blocked, within(score, edge, np.full_like(edge, np.inf)))
    return passing[EARNINGS].sum(), blocked[EARNINGS].sum()
