"""An upper bound on the gain that adds the attributes one at a time. docs/search.md proves it.

Each attribute may wait to see what the later ones show, which can only help the adversary. Throughout,
`worth[n]` bounds the gain, in profits, of the attributes so far against the threshold `thresholds[n]`.
"""

import bisect
import math
from collections.abc import Sequence

import numpy as np

from lpgame.equilibrium.bounds.simple import inverse_ratio_mean
from lpgame.milp.best_response import best_response
from lpgame.milp.formulation import Response
from lpgame.milp.staircase import Staircase
from lpgame.model.attribute import Attribute
from lpgame.model.costs import cost_matrix
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Integers
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution
from lpgame.runtime.deadline import Deadline

_STAGES, _MAX_LEVELS = 4, 100
_PRICES = np.linspace(-1, 1, 161)  # of a unit of shown share, in profits
_OFFSETS = 0.25 * np.sinh(np.linspace(-5.3, 5.3, 801))  # log-thresholds around the game's, densest near it
_MIDDLE = len(_OFFSETS) // 2
_SOLVES, _STRIDE = 20, 24
_MAX_SOLVED_LEVELS, _QUICK = 25, {"mip_max_nodes": 50}


def staged_bound(game: Game, dearest_first: Sequence[int], deadline: Deadline) -> float:
    fixed = [each for each in game.attributes if each.family is None and not each.can_move]
    slack = sum(math.log(inverse_ratio_mean(each, game.strategic_share)) for each in game.attributes)
    cutoffs = game.log_cutoff + slack + _OFFSETS
    if abs(cutoffs[_MIDDLE]) > 20:
        return game.money_scale
    thresholds, stages = np.exp(cutoffs), _stages(game, dearest_first)[:_STAGES]
    movable, evidence = len(game.attributes) - len(fixed), _fixed_evidence(fixed)
    chains = [(evidence.below(cutoffs)[PLAYERS], 0)] if fixed or not stages else []
    if stages:
        # The first stage can be solved exactly, as long as the fixed attributes come after it.
        alone = np.append(_worth_alone(thresholds, *stages[0], deadline), 1.0)
        spread = _rounded_down(evidence, 300)
        chains.append((alone[cutoffs.searchsorted(cutoffs[:, None] - spread.values - 1e-12)] @ spread.mass, 1))
    bound = 1.0
    for worth, first in chains:
        for done in range(first, len(stages) + 1):
            bound = min(bound, _best_gamble(worth, thresholds)[0] if done < movable else worth[_MIDDLE])
            if done == len(stages) or deadline.passed():
                break
            worth = _with_attribute(worth, thresholds, *stages[done])
    return float(bound * game.money_scale)


def _stages(game: Game, dearest_first: Sequence[int]) -> list[tuple[Attribute, Floats]]:
    """The attributes whose costs can tighten the bound, with those costs in profits."""
    if game.strategic_share < 1:
        return []
    attributes = [game.attributes[index] for index in dearest_first if game.attributes[index].can_move]
    stages = [(each, each.move_costs) for each in attributes if each.family is None and each.size <= _MAX_LEVELS]
    if game.pay == "on_pass":
        stages = [(each, np.where(np.isfinite(costs), 0.0, costs)) for each, costs in stages]
    return [(each, costs / game.money_scale) for each, costs in stages if costs.any()]


def _fixed_evidence(fixed: list[Attribute]) -> ScoreDistribution:
    running = ScoreDistribution.point(rows=1)
    for attribute in fixed:
        with np.errstate(divide="ignore", invalid="ignore"):
            running += ScoreDistribution.of(np.log(attribute.bad / attribute.good), attribute.bad)
        running = _rounded_down(running, 10_000)
    return running


def _rounded_down(spectrum: ScoreDistribution, atoms: int) -> ScoreDistribution:
    if len(spectrum) <= atoms:
        return spectrum
    step = float(np.ptp(spectrum.values.clip(-30, 30))) / atoms or 1.0
    return ScoreDistribution.of(np.floor(spectrum.values / step) * step, spectrum.mass)


def _worth_alone(thresholds: Floats, attribute: Attribute, costs: Floats, deadline: Deadline) -> Floats:
    """Tighten the worth by the attribute's own MILP, at the thresholds where the best gamble lands."""
    worth = _with_attribute((thresholds >= 1).astype(float), thresholds, attribute, costs)
    alone = Game([Attribute(attribute.name, attribute.good, attribute.bad, cost=cost_matrix(costs))], profit=1)
    solved = [len(thresholds) - 1]
    while attribute.size <= _MAX_SOLVED_LEVELS and len(solved) <= _SOLVES:
        # A solved threshold bounds all lower ones, so aim between the landing and the next one solved.
        landings = (min(at, solved[-1]) for at in _best_gamble(worth, thresholds)[1] if at > 0)
        aims = {min(at + _STRIDE, (at + solved[bisect.bisect_left(solved, at)]) // 2) for at in landings} - {*solved}
        if not aims:
            break
        for at in aims:
            response = Response(alone, 0, Staircase.single(thresholds[at]))
            worth[: at + 1] = worth[: at + 1].clip(max=best_response(response, deadline, options=_QUICK).bound)
            bisect.insort(solved, at)
    return worth


def _best_gamble(worth: Floats, thresholds: Floats) -> tuple[float, list[int]]:
    """The concave envelope of the worth, and the steps on which it rests.

    All that further attributes can do is to gamble on the threshold, keeping its mean.
    """
    # A step's worth holds from the threshold before it; past the last, an object may earn all.
    starts, heights, split = np.append(0.0, thresholds), np.append(worth, 1.0), _MIDDLE + 2
    weight = (thresholds[_MIDDLE] - starts[:split, None]) / (starts[split:] - starts[:split, None])
    means = heights[:split, None] + weight * (heights[split:] - heights[:split, None])
    low, high = np.unravel_index(means.argmax(), means.shape)
    chances = {int(low): 1 - weight[low, high], split + int(high): weight[low, high]}
    return float(means[low, high]), [at for at, chance in chances.items() if chance > 0.1]


def _with_attribute(worth: Floats, thresholds: Floats, attribute: Attribute, costs: Floats) -> Floats:
    """Put prices on the shown shares in place of the flows, so that each level picks its share alone.

    A level that shows `room / s`, room being threshold times good share, leaves the earlier attributes the
    threshold s. It earns `room * (worth(s) - price) / s`, whose best s is a running maximum.
    """
    margin = np.concatenate([[0.0], worth[1:], [1.0]]) - _PRICES[:, None]
    per_room = margin / np.where(margin > 0, np.append(np.inf, thresholds), np.append(thresholds, np.inf))
    entering = np.maximum.accumulate(per_room, axis=1)
    leaving = np.maximum.accumulate(per_room[:, ::-1], axis=1)[:, ::-1]

    entry, refund = _price_lists(attribute, costs)
    total = np.full((len(entry), len(thresholds)), worth[0])
    total += (np.maximum(_PRICES[refund] - _PRICES[entry], 0.0) @ attribute.bad)[:, None]
    for level, (good, bad) in enumerate(zip(attribute.good, attribute.bad, strict=True)):
        room = thresholds * good
        staying = thresholds.searchsorted(room / max(bad, 1e-100))
        more = np.where(staying > 0, room * entering[:, staying] + _PRICES[:, None] * bad, 0.0)
        fewer = np.maximum(room * leaving[:, staying] + _PRICES[:, None] * bad, 0.0)
        total += np.maximum(more[entry[:, level]], fewer[refund[:, level]])
    return np.minimum.accumulate(np.minimum(total.min(axis=0), 1.0)[::-1])[::-1]


def _price_lists(attribute: Attribute, costs: Floats) -> tuple[Integers, Integers]:
    """By list and level, as indices of `_PRICES`: the price of entering and the refund for leaving.

    Any list is valid in which no move costs less than its entry price minus its refund. These rise with
    the distance from where the bad objects are in surplus.
    """
    surplus, capped = attribute.bad - attribute.good, np.minimum(costs, 1.0)
    distances = (capped[surplus >= min(surplus.max(), 0)].min(axis=0), capped[surplus.argmax()])
    shapes = np.array([0 * surplus, *(slope * each for each in distances for slope in (0.5, 1.0))])
    lists = (np.linspace(-0.2, 1, 49)[:, None, None] + shapes).reshape(-1, attribute.size).clip(0, 1)
    entry = np.unique(_PRICES.searchsorted(lists - 1e-9), axis=0)
    moves = np.where(np.eye(attribute.size, dtype=bool), np.inf, costs)
    refunds = (_PRICES[entry][:, None, :] - moves).max(axis=2)
    return entry, _PRICES.searchsorted(refunds - 1e-12)
