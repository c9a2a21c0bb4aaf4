"""The staged bound: an upper bound on the gain by dynamic programming over the attributes.

Proof, in the notation of this package, with all money in profits. Let a passing object earn 1, which is the most that
it can. Let V(t) be the best gain of some attributes against the threshold t. V never falls as t rises.

1. Add an attribute that shows y. At its level j, it leaves the earlier attributes the threshold t * q[j] / y[j].
   Letting them choose their moves after seeing j can only help the adversary, so

       V_new(t)  <=  max over y of  sum_j y[j] * V(t * q[j] / y[j])  -  cost(y).

   `lagrangian.add_attribute` bounds the right side. A fixed attribute has y = p, and needs no maximum.
2. The thresholds that are left have the mean sum_j y[j] * t * q[j] / y[j] <= t. So any further attributes, even free
   ones, can only turn tau into a random threshold with a mean of at most tau. By Jensen's inequality, the whole game
   then gains at most the concave envelope of V at tau.

Step 2 holds after any number of attributes, taken in any order, so the least of these bounds is returned.
If only a share s < 1 plays, the mean in step 2 is at most tau * M, with the M of the simple bound. Tau is then raised
to that, and only the fixed attributes are added.

V is kept on a grid: `values[n]` bounds V(thresholds[n]), and so V at all lower thresholds. Past the grid, V <= 1.
"""

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lpgame.equilibrium.bounds.lagrangian import add_attribute
from lpgame.equilibrium.bounds.simple import inverse_ratio_mean
from lpgame.milp.best_response import best_response
from lpgame.milp.formulation import ResponseProblem
from lpgame.milp.staircase import Staircase
from lpgame.model.attribute import Attribute
from lpgame.model.costs import cost_matrix
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits, Money
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution
from lpgame.runtime.deadline import Deadline

# The grid of log-thresholds, as offsets from the game's own. It spans about 25 each way, and is densest near 0.
_OFFSETS = 0.25 * np.sinh(np.linspace(-5.3, 5.3, 801))
_MIDDLE = len(_OFFSETS) // 2  # the position of tau
_GREATEST_LOG_THRESHOLD = 20  # with a more extreme tau the grid would miss the ratio 1, and the bound is not tried
_SCORE_ROUNDING = 1e-12  # keeps a cutoff on its own grid point when a score is 0 but for rounding

# Each of these trades time against tightness. The bound is valid at any value.
_MAX_STAGES = 4  # movable attributes whose costs count
_MAX_LEVELS = 100  # an attribute with more is no stage
_MAX_MILP_LEVELS = 25  # a first stage with more is not tightened by its MILP
_MAX_MILPS = 20  # about how many thresholds it is solved at
_MILP_OPTIONS = {"mip_max_nodes": 50}  # a MILP that is cut short still gives a bound
_MILP_STRIDE = 24  # the most grid points by which a MILP aims above the point that it should tighten
_MIN_SUPPORT_WEIGHT = 0.1  # a point with less weight in the envelope is not worth a MILP
_FIXED_ATOMS = 10_000  # values kept of the fixed attributes' score
_MIXING_ATOMS = 300  # values kept of it where each is paired with every threshold
_SCORE_RANGE = 30  # scores beyond this, such as infinite ones, do not widen the step of that rounding


class _Stage(NamedTuple):
    """A movable attribute, with the costs in profits that its objects pay whether or not they pass."""

    attribute: Attribute
    costs: Floats


class _Envelope(NamedTuple):
    """The concave envelope of V at tau, and the grid points that mainly hold it up."""

    value: InProfits
    supports: list[int]


def staged_bound(game: Game, dearest_first: Sequence[int], deadline: Deadline) -> Money:
    """Return a gain that no strategy exceeds. The stages are taken from the attributes `dearest_first`."""
    log_mean = sum(math.log(inverse_ratio_mean(each, game.strategic_share)) for each in game.attributes)
    cutoffs = game.log_cutoff + log_mean + _OFFSETS
    if abs(cutoffs[_MIDDLE]) > _GREATEST_LOG_THRESHOLD:
        return game.money_scale
    thresholds = np.exp(cutoffs)
    fixed = [each for each in game.attributes if each.family is None and not each.can_move]
    fixed_score = _score_of_fixed(fixed)
    stages = _stages(game, dearest_first)[:_MAX_STAGES]
    is_whole_game = len(fixed) + len(stages) == len(game.attributes)

    def bound_from(values: Floats, remaining: list[_Stage]) -> InProfits:
        """Add the remaining stages one by one, and return the least bound on the way."""
        least = 1.0
        for stage in remaining:
            least = min(least, _concave_envelope(values, thresholds).value)
            if deadline.passed():
                return least
            values = add_attribute(values, thresholds, stage.attribute, stage.costs)
        if is_whole_game:
            return min(least, float(values[_MIDDLE]))
        return min(least, _concave_envelope(values, thresholds).value)

    # Whatever comes first enters most tightly, so both orders are tried.
    bound: InProfits = 1.0
    if stages:
        alone = _values_alone(thresholds, stages[0], deadline)
        bound = bound_from(_add_fixed(alone, cutoffs, fixed_score), stages[1:])
    if fixed or not stages:
        bound = min(bound, bound_from(fixed_score.below(cutoffs)[PLAYERS], stages))
    return float(bound * game.money_scale)


def _stages(game: Game, dearest_first: Sequence[int]) -> list[_Stage]:
    """Return the attributes whose costs or forbidden moves can tighten the bound."""
    if game.strategic_share < 1:
        return []
    stages = []
    for index in dearest_first:
        attribute = game.attributes[index]
        if not attribute.can_move or attribute.family is not None or attribute.size > _MAX_LEVELS:
            continue
        costs = attribute.move_costs
        if game.pay == "on_pass":
            costs = np.where(np.isfinite(costs), 0.0, costs)  # blocked objects pay nothing, so only bans are sure
        if costs.any():
            stages.append(_Stage(attribute, costs / game.money_scale))
    return stages


def _score_of_fixed(fixed: list[Attribute]) -> ScoreDistribution:
    """Return the bad objects' score from the fixed attributes, rounded down."""
    score = ScoreDistribution.point(rows=1)
    for attribute in fixed:
        with np.errstate(divide="ignore", invalid="ignore"):
            score += ScoreDistribution.of(np.log(attribute.bad / attribute.good), attribute.bad)
        score = _rounded_down(score, _FIXED_ATOMS)
    return score


def _rounded_down(score: ScoreDistribution, atoms: int) -> ScoreDistribution:
    """Return the score on a lattice of about `atoms` values. Lower scores only let more objects pass."""
    if len(score) <= atoms:
        return score
    span = float(np.ptp(score.values.clip(-_SCORE_RANGE, _SCORE_RANGE)))
    step = span / atoms if span > 0 else 1.0
    return ScoreDistribution.of(np.floor(score.values / step) * step, score.mass)


def _add_fixed(values: Floats, cutoffs: Floats, fixed_score: ScoreDistribution) -> Floats:
    """Apply step 1 for all fixed attributes at once: average V over the thresholds that they leave."""
    score = _rounded_down(fixed_score, _MIXING_ATOMS)
    grid_points = cutoffs.searchsorted(cutoffs[:, None] - score.values - _SCORE_ROUNDING)
    return np.asarray(np.append(values, 1.0)[grid_points] @ score.mass)


def _values_alone(thresholds: Floats, stage: _Stage, deadline: Deadline) -> Floats:
    """Bound V for one attribute, and tighten that by its MILP at the thresholds that hold up the envelope."""
    attribute = stage.attribute
    without_attributes = np.where(thresholds >= 1, 1.0, 0.0)  # every object has the ratio 1
    values = add_attribute(without_attributes, thresholds, attribute, stage.costs)
    if attribute.size > _MAX_MILP_LEVELS:
        return values

    alone = Game([Attribute(attribute.name, attribute.good, attribute.bad, cost=cost_matrix(stage.costs))], profit=1)
    solved = [len(thresholds) - 1]  # in ascending order; the top of the grid only closes the last interval
    while len(solved) <= _MAX_MILPS:
        points = _points_to_solve(_concave_envelope(values, thresholds).supports, solved)
        if not points:
            break
        for point in points:
            response = ResponseProblem(alone, 0, Staircase.single(thresholds[point]))
            proven = best_response(response, deadline, options=_MILP_OPTIONS).bound
            values[: point + 1] = values[: point + 1].clip(max=proven)
            bisect.insort(solved, point)
    return values


def _points_to_solve(supports: list[int], solved: list[int]) -> set[int]:
    """Return new grid points, each between a support and the next solved point, as a MILP bounds all lower ones."""
    points = set()
    for support in supports:
        if support > 0:
            on_grid = min(support, solved[-1])
            next_solved = solved[bisect.bisect_left(solved, on_grid)]
            points.add(min(on_grid + _MILP_STRIDE, (on_grid + next_solved) // 2))
    return points - set(solved)


def _concave_envelope(values: Floats, thresholds: Floats) -> _Envelope:
    """Return the envelope at tau: the highest chord from a point at or below tau to a point above it."""
    # `values[n]` may hold from just past the threshold before it, so the corner of its step lies there.
    corners = np.append(0.0, thresholds)
    heights = np.append(values, 1.0)
    split = _MIDDLE + 2  # the first corner above tau
    left_corners, right_corners = corners[:split, None], corners[split:]
    left_heights, right_heights = heights[:split, None], heights[split:]

    right_weights = (thresholds[_MIDDLE] - left_corners) / (right_corners - left_corners)
    chords = left_heights + right_weights * (right_heights - left_heights)
    left, right = np.unravel_index(chords.argmax(), chords.shape)
    weights = {int(left): 1 - right_weights[left, right], split + int(right): right_weights[left, right]}
    supports = [point for point, weight in weights.items() if weight > _MIN_SUPPORT_WEIGHT]
    return _Envelope(float(chords[left, right]), supports)
