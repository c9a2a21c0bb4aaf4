"""The search for the card of least attacked cost, and for the attributes of a card of a given size.

Every candidate is rounded to whole points, given its best cut-off and measured exactly. The rivals are candidates too,
and so is having no classifier. `pruning.py` then makes the winner smaller.
"""

import itertools
import logging
import math

import numpy as np

from lpgame.model.quantities import Booleans, Floats
from lpgame.scorecards.fit.candidates import Candidate, best_of
from lpgame.scorecards.fit.descent import convex_fit, polish
from lpgame.scorecards.fit.problem import Problem
from lpgame.scorecards.fit.rivals import Regressions, fit_rivals
from lpgame.scorecards.fit.scale import POINTS_PER_LOG_ODDS, measured, score_spread

logger = logging.getLogger(__name__)

_STEPS = 250  # of a descent. As the refits follow, more gain nothing on held-out rows
_QUICK_STEPS = 80  # enough to compare sets of attributes
_SMOOTHING = 0.5  # of a regression's cut-off: in log-odds, or in standard deviations of a weaker score
_MOST_SUBSETS = 30  # up to so many sets of the size asked for, all are tried
_SPARE_ATTRIBUTES = 4  # beyond the size. So many are taken out one by one, with a fit for each choice


def best_card(problem: Problem, used: Booleans, dear: Candidate, seed: int) -> Candidate:
    """The best card found on these attributes. `dear` is `drop_cheap` on them."""
    random, quick = np.random.default_rng(seed), problem.quick_to_attack()
    starts = [measured(quick, convex_fit(problem, used, _STEPS, random)), Candidate(quick, dear.points)]
    polished = [measured(quick, polish(problem, used, start, _STEPS, random)) for start in starts]
    candidates = [measured(quick, np.zeros(problem.levels)), *starts[::-1], *polished]
    logger.info("Attacked costs of no card, drop_cheap and the fits: %s", [round(each.cost, 4) for each in candidates])
    return Candidate(problem, best_of(candidates).points)


def best_card_near(problem: Problem, used: Booleans, log_odds: Floats, seed: int) -> Candidate:
    """The card of a regression on placed edges, unless a descent on those edges is clearly better.

    So many levels can follow the chance patterns of the rows, which a regression with one slope for each does not.
    For the same reason, its cut-off is not put into a chance dip of the cost.
    """
    points = problem.made_monotone(log_odds * POINTS_PER_LOG_ODDS)
    smoothing = _SMOOTHING * min(score_spread(problem, points), POINTS_PER_LOG_ODDS)
    regression = Candidate(problem, problem.rounded(points), smoothing)
    random = np.random.default_rng(seed)
    polished = measured(problem, polish(problem, used, regression, _QUICK_STEPS, random))
    quick = best_of([polished, measured(problem, convex_fit(problem, used, _QUICK_STEPS, random))])
    if regression.cost - quick.cost <= 2 * quick.noise(regression):
        return regression
    return best_of([quick, measured(problem, polish(problem, used, quick, _STEPS, random))])


def best_card_of_size(
    problem: Problem, size: int, kept: Booleans, usable: Booleans, regression: Regressions, seed: int
) -> tuple[Candidate, Booleans]:
    """The best card found on `size` of the `usable` attributes, the `kept` ones among them, and which those are."""
    others, wanted = np.flatnonzero(usable & ~kept), size - int(kept.sum())
    if math.comb(len(others), wanted) <= _MOST_SUBSETS:
        subsets = [_with(kept, list(extra)) for extra in itertools.combinations(others.tolist(), wanted)]
        subsets = [min(subsets, key=lambda used: quick_card(problem, used, seed).cost)]
    else:
        dear = fit_rivals(problem, usable, regression).drop_cheap
        dear_first = others[np.argsort(-problem.spreads(dear.points)[others], kind="stable")]
        subsets = [_eliminated(problem, size, kept, usable, seed), _with(kept, dear_first[:wanted].tolist())]
    cards = [best_card(problem, used, fit_rivals(problem, used, regression).drop_cheap, seed) for used in subsets]
    best = best_of(cards)
    return best, subsets[cards.index(best)]


def _eliminated(problem: Problem, size: int, kept: Booleans, usable: Booleans, seed: int) -> Booleans:
    """Backward elimination: first in halves, by how little an attribute's points vary, and then one by one."""
    used = usable.copy()
    while used.sum() > size + _SPARE_ATTRIBUTES:
        spreads = problem.spreads(quick_card(problem, used, seed).points)
        removable = np.flatnonzero(used & ~kept)
        weakest_first = removable[np.argsort(spreads[removable], kind="stable")]
        used[weakest_first[: math.ceil((used.sum() - size - _SPARE_ATTRIBUTES) / 2)]] = False
    while used.sum() > size:
        smaller = [used & (np.arange(len(used)) != attribute) for attribute in np.flatnonzero(used & ~kept)]
        used = min(smaller, key=lambda each: quick_card(problem, each, seed).cost)
        logger.info("%d attributes are left", used.sum())
    return used


def quick_card(problem: Problem, used: Booleans, seed: int) -> Candidate:
    """A card that is good enough to compare sets of attributes or of checks.

    Every set gets the same seed, and so the same batches of rows. That takes luck out of comparing them.
    """
    random = np.random.default_rng(seed)
    convex = measured(problem, convex_fit(problem, used, _QUICK_STEPS, random))
    return best_of([convex, measured(problem, polish(problem, used, convex, _QUICK_STEPS, random))])


def _with(kept: Booleans, attributes: list[int]) -> Booleans:
    used = kept.copy()
    used[attributes] = True
    return used
