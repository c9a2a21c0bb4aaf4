"""A game as the priced bound sees it: stages, fixed attributes, and others that are taken to move for free.

What a level pays for the objects that it shows, when the objects of each true level have a price.

A strategy moves at most p[i] objects from level i to level j, and none where the move is forbidden. So level j pays
at least what it would by buying the cheapest objects first, each at its price plus the weighted cost of its move.

If the costs obey the triangle inequality, some cheapest flow to any y leaves min(y[j], p[j]) objects where they are.
The level then buys its own objects first, whatever their price, which is tighter.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lpgame.game.bounds.simple import inverse_ratio_mean
from lpgame.game.search.starts import Starts
from lpgame.model.attribute import Attribute
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, InProfits, Integers
from lpgame.model.score_distribution import PLAYERS, ScoreDistribution
from lpgame.runtime.compiled import compiled
from lpgame.runtime.deadline import Deadline

# Each of these is rounded in the adversary's favour.
_CUTOFF_ROUNDING = 1e-9  # covers the rounding of a sum of log-ratios
_LEAST_GOOD_SHARE = 1e-10  # keeps every ratio finite
_GREATEST_COST: InProfits = 1e3  # keeps the rounding of a bill small
_NARROWEST_BOX = 1e-10  # gives every level a range of shares, also one that nobody can reach
_TRIANGLE_ROUNDING = 1e-9  # a detour that saves this share of a cost is taken to be rounding

# Each of these trades time against tightness. The bound is valid at any value.
_MAX_LEVELS = 100  # an attribute with more is no stage
_MAX_TOTAL_LEVELS = 400  # of all stages
_SURE_STAGES = 4  # so many of the dearest attributes are stages, however cheap they are
_NEARLY_FREE: InProfits = 0.002  # beside a free attribute, one that mimics for less adds little as a stage
_FIXED_ATOMS = 10_000  # the most values that are kept of the fixed attributes' score
_FEWEST_FIXED_ATOMS = 300  # and the fewest
_FIXED_PAIRS = 2_000_000  # about how many pairs of a value and a level are formed in summing that score
_SCORE_RANGE = 30  # scores beyond this, such as infinite ones, do not widen the step of that rounding


class Stage(NamedTuple):
    """A movable attribute. A level with the ratio r shows the share `scale * r - shift`."""

    bad: Floats
    scale: Floats
    shift: Floats
    costs: Floats  # by shown level and true level
    sources: Integers  # by shown level: the level itself, and then the others whose objects may move there
    source_counts: Integers  # how much of each row of `sources` is in use
    own_first: bool  # whether the costs obey the triangle inequality


class Charges(NamedTuple):
    """The prices of one stage."""

    supply: Floats  # by state and true level
    good_penalty: Floats  # by level and knot, for each unit of a path's good mass
    shown_penalty: Floats  # likewise for its shown mass
    good_weight: float  # on the costs, for each unit of a path's good mass
    shown_weight: float  # likewise for its shown mass


class Box(NamedTuple):
    """The least and the greatest share that each level may show."""

    low: Floats
    high: Floats


@compiled
def sort_sources(sources: Integers, unit_prices: Floats, first: int, count: int) -> None:
    """Sort `sources[first:count]` by price. Insertion is quickest, as they are in the order of a similar state."""
    for position in range(first + 1, count):
        source = sources[position]
        gap = position
        while gap > first and unit_prices[sources[gap - 1]] > unit_prices[source]:
            sources[gap] = sources[gap - 1]
            gap -= 1
        sources[gap] = source


@compiled
def supply_curve(
    bad: Floats, sources: Integers, count: int, unit_prices: Floats, low: float, high: float, corners: Floats
) -> int:
    """Buy from the first `count` sources in turn, and return the number of corners of the bill from `low` to `high`.

    Each row of `corners` receives a share, the bill for it, and the unit price just below it.
    """
    bought, bill = 0.0, 0.0
    written = 0
    for position in range(count):
        source = sources[position]
        price = unit_prices[source]
        is_last = position == count - 1 or bought + bad[source] >= high
        end = high if is_last else bought + bad[source]
        if written == 0 and end >= low:
            corners[0, 0] = low
            corners[0, 1] = bill + (low - bought) * price
            corners[0, 2] = price
            written = 1
        bill += (end - bought) * price
        bought = end
        if written > 0:
            corners[written, 0] = bought
            corners[written, 1] = bill
            corners[written, 2] = price
            written += 1
        if is_last:
            break
    return written


@dataclass(frozen=True, eq=False)
class Relaxation:
    """The parts of a game. Arrays by level hold the levels of all stages, one stage after the other."""

    stages: list[Stage]  # the cheapest to mimic first
    indices: list[int]  # of their attributes in the game
    fixed_score: ScoreDistribution  # of the bad objects, rounded down
    has_free: bool  # whether any attribute is neither a stage nor fixed
    log_cutoff: float  # the logarithm of tau * M

    @cached_property
    def levels(self) -> list[slice]:
        """Where each stage's levels are in an array by level."""
        ends = np.cumsum([len(stage.bad) for stage in self.stages])
        return [slice(end - len(stage.bad), end) for stage, end in zip(self.stages, ends, strict=True)]

    @property
    def size(self) -> int:
        """The number of levels in all stages."""
        return sum(len(stage.bad) for stage in self.stages)

    def whole_box(self) -> Box:
        """Return the box of all strategies: a level shows at most the objects that may move there."""
        high = np.empty(self.size)
        for stage, levels in zip(self.stages, self.levels, strict=True):
            high[levels] = np.isfinite(stage.costs) @ stage.bad
        return Box(low=np.zeros(self.size), high=high + _NARROWEST_BOX)

    def chance_to_pass(self, log_ratios: Floats) -> Floats:
        """Return the chance that objects pass, given their log-ratios from all attributes but the fixed ones."""
        return np.asarray(self.fixed_score.below(self.log_cutoff - log_ratios)[PLAYERS])


def relax(starts: Starts, deadline: Deadline) -> Relaxation:
    """Sort the attributes of a game into stages, fixed ones and free ones."""
    game = starts.game
    share = game.strategic_share
    means = [inverse_ratio_mean(attribute, share) for attribute in game.attributes]
    indices, stages = _stage_indices(starts), []
    for index in indices:
        attribute = game.attributes[index]
        means[index] += attribute.size * _LEAST_GOOD_SHARE / share
        stages.append(_stage(attribute, _sure_costs(game, attribute), share, means[index]))
    fixed_score, fixed_count = _score_of_fixed(_fixed_attributes(game), deadline)
    return Relaxation(
        stages=stages,
        indices=indices,
        fixed_score=fixed_score,
        has_free=len(stages) + fixed_count < len(game.attributes),
        log_cutoff=game.log_cutoff + sum(math.log(mean) for mean in means) + _CUTOFF_ROUNDING,
    )


def _fixed_attributes(game: Game) -> list[Attribute]:
    """Return the attributes that cannot move, as far as there is room for them. Any others count as free."""
    fixed = []
    room = _FIXED_PAIRS / _FEWEST_FIXED_ATOMS
    for attribute in game.attributes:
        if attribute.family is None and not attribute.can_move and attribute.size <= room:
            fixed.append(attribute)
            room -= attribute.size
    return fixed


def _sure_costs(game: Game, attribute: Attribute) -> Floats:
    """Return the costs in profits that objects pay whether or not they pass. Forbidden moves stay infinite."""
    costs = attribute.move_costs
    paid = 0.0 if game.pay == "on_pass" else np.minimum(costs / game.money_scale, _GREATEST_COST)
    return np.where(np.isfinite(costs), paid, np.inf)


def _stage_indices(starts: Starts) -> list[int]:
    """Return the attributes that are worth a stage, the cheapest to mimic first. The dearest get the room."""
    game = starts.game
    all_play = game.strategic_share == 1
    useful = []
    for index in reversed(starts.active):
        attribute = game.attributes[index]
        if attribute.family is not None or attribute.size > _MAX_LEVELS:
            continue
        # Where some do not play, even a free attribute cannot show every ratio.
        if not all_play or _sure_costs(game, attribute).any():
            useful.append(index)

    has_free = len(useful) < len(starts.movable)
    chosen: list[int] = []
    room = _MAX_TOTAL_LEVELS
    for index in useful:
        attribute = game.attributes[index]
        if attribute.size > room:
            continue
        if all_play and has_free and len(chosen) >= _SURE_STAGES:
            costs = _sure_costs(game, attribute)
            if np.isfinite(costs).all() and (costs * starts.mimicry[index]).sum() < _NEARLY_FREE:
                continue
        chosen.append(index)
        room -= attribute.size
    return chosen[::-1]


def _stage(attribute: Attribute, costs: Floats, share: float, mean: float) -> Stage:
    """Return the stage of an attribute with these costs, of whose bad objects `share` play. `mean` is its m."""
    shortest = costs
    for via in range(attribute.size):
        shortest = np.minimum(shortest, shortest[:, via, None] + shortest[via])
    obeys_triangle = np.allclose(shortest, costs, rtol=_TRIANGLE_ROUNDING, atol=0)
    if obeys_triangle:
        costs = shortest

    is_own = np.eye(attribute.size, dtype=bool)
    is_source = is_own | (np.isfinite(costs.T) & (attribute.bad > 0))
    return Stage(
        bad=attribute.bad.copy(),
        scale=np.maximum(attribute.good, _LEAST_GOOD_SHARE) / (mean * share),
        shift=attribute.bad * (1 - share) / share,
        costs=costs.T.copy(),
        sources=np.ascontiguousarray(np.lexsort((~is_source, ~is_own))),
        source_counts=is_source.sum(axis=1),
        own_first=bool(obeys_triangle),
    )


def _score_of_fixed(fixed: list[Attribute], deadline: Deadline) -> tuple[ScoreDistribution, int]:
    """Return the bad objects' score from the fixed attributes, rounded down, and how many there was time for."""
    levels = sum(attribute.size for attribute in fixed)
    atoms = int(np.clip(_FIXED_PAIRS / max(levels, 1), _FEWEST_FIXED_ATOMS, _FIXED_ATOMS))
    score = ScoreDistribution.point(rows=1)
    for count, attribute in enumerate(fixed):
        if deadline.passed():
            return score, count
        with np.errstate(divide="ignore", invalid="ignore"):
            term = ScoreDistribution.of(np.log(attribute.bad / attribute.good), attribute.bad)
        score = _rounded_down(score + _rounded_down(term, atoms), atoms)
    return score, len(fixed)


def _rounded_down(score: ScoreDistribution, atoms: int) -> ScoreDistribution:
    """Return the score on a lattice of about `atoms` values. Lower scores only let more objects pass."""
    if len(score) <= atoms:
        return score
    span = float(np.ptp(score.values.clip(-_SCORE_RANGE, _SCORE_RANGE)))
    step = span / atoms if span > 0 else 1.0
    return ScoreDistribution.of(np.floor(score.values / step) * step, score.mass)
