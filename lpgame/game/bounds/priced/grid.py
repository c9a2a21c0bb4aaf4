"""The prices of the relaxation, the states at which they are fitted, and the knots of the penalties. Any are valid.

A state is a path whose good and shown mass sum to 1. The first has no shown mass, and the last no good mass.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lpgame.game.bounds.priced.relaxation import Charges, Relaxation
from lpgame.model.quantities import Floats, Integers

_STEP = 0.05  # of log-ratio. States and knots lie at multiples of it, so that many choices coincide

Order = tuple[int, ...]

# Where a fit starts. These affect only how quickly it ends.
_FIRST_SUPPLY_PRICE = 0.5  # times the lesser of a state's masses
_FIRST_GOOD_WEIGHT = 0.2


def _both_ways(*steps: int) -> Floats:
    return np.asarray(_STEP * np.concatenate([-np.array(steps[::-1]), [0], steps]))


_KNOT_OFFSETS = _both_ways(1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 17, 20, 24, 29, 36, 45, 57, 80)
_ENDLESS_RATIO = 1e30  # above that of any level

# The ratios between which a penalty is linear. They are densest near mimicry.
KNOTS = np.concatenate([[0.0], np.exp(_KNOT_OFFSETS), [_ENDLESS_RATIO]])

# The states' log-ratios, as offsets from the cutoff. They spread out if fixed attributes blur that.
_SHARP_OFFSETS = _both_ways(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 24, 29, 36, 45, 57, 80, 120, 180)
_BLURRED_OFFSETS = _both_ways(2, 4, 6, 8, 10, 12, 14, 17, 20, 24, 28, 32, 36, 41, 47, 55, 65, 80, 100, 130, 180)
_HEAVY_ATOM = 0.04  # a value of the fixed score with this mass makes a jump in H, which gets a state on each side
_DOMINANT_ATOM = 0.3  # one with this mass gets more states around it
_INNER_KNOT_OFFSETS = _KNOT_OFFSETS[8:-8]  # at these offsets: the knots that are in most use
_BEFORE_JUMP = 1e-12  # of log-ratio: keeps the first on the side that passes, despite rounding
_AFTER_JUMP = 2e-5  # the second lies close by
_CLOSEST_STATES = 1e-5  # closer ones would make the lines between them too steep to compute
_SAME_RATIO = 1e-7  # relative: choices this close differ by rounding alone


class RatioChoices(NamedTuple):
    """By state, the ratios at which a level's worth has a corner, in ascending order and padded with the last knot.

    At each, the path (a, b * ratio) is a weighted sum of two neighbouring states, and the ratio lies between two knots.
    """

    ratio: Floats
    lower_state: Integers
    lower_weight: Floats
    upper_weight: Floats
    lower_knot: Integers
    past_knot: Floats  # the share of the way to the next knot


class StateGrid(NamedTuple):
    """The states, and the choices at each."""

    log_ratios: Floats  # of all states but the first and the last
    good: Floats
    shown: Floats
    root: int  # the state with equal masses, from which the first stage starts
    choices: RatioChoices
    parts: int  # into which it cuts each cell of the usual grid


def grid_for(relaxation: Relaxation, parts: int = 1) -> StateGrid:
    """Return a grid that is densest where H changes most, with each of its cells cut into `parts`."""
    score, cutoff = relaxation.fixed_score, relaxation.log_cutoff
    offsets = _SHARP_OFFSETS if len(score) == 1 else _BLURRED_OFFSETS
    is_jump = (score.mass >= _HEAVY_ATOM) & (np.abs(score.values) < offsets[-1])
    jumps = cutoff - score.values[is_jump]
    usual = subdivided(cutoff + offsets, parts)
    if is_jump.any() and score.mass[is_jump].max() >= _DOMINANT_ATOM and len(score) > 1:
        # H has corners at the states from which a knot leads to the greatest jump.
        usual = np.append(usual, jumps[score.mass[is_jump].argmax()] + _INNER_KNOT_OFFSETS)
    log_ratios = np.sort(np.concatenate([usual, jumps - _BEFORE_JUMP, jumps + _AFTER_JUMP, [0.0]]))
    log_ratios = log_ratios[np.diff(log_ratios, append=np.inf) > _CLOSEST_STATES]

    good = np.concatenate([[1.0], 1 / (1 + np.exp(log_ratios)), [0.0]])
    shown = np.concatenate([[0.0], 1 / (1 + np.exp(-log_ratios)), [1.0]])
    root = 1 + int(np.abs(log_ratios).argmin())
    return StateGrid(log_ratios, good, shown, root, _choices(log_ratios, good, shown), parts)


def subdivided(points: Floats, parts: int) -> Floats:
    """Return the points, with each gap between them cut into equal parts."""
    positions = np.arange((len(points) - 1) * parts + 1) / parts
    return np.asarray(np.interp(positions, np.arange(len(points)), points))


def interpolated(by_state: Floats, grid: StateGrid, shown: Floats) -> Floats:
    """Given a row for each state of the grid, return a row for each of the states with these shown masses."""
    lower = (grid.shown.searchsorted(shown, side="right") - 1).clip(max=len(grid.shown) - 2)
    past = ((shown - grid.shown[lower]) / np.diff(grid.shown)[lower])[:, None]
    return np.asarray((1 - past) * by_state[lower] + past * by_state[lower + 1])


def _choices(log_ratios: Floats, good: Floats, shown: Floats) -> RatioChoices:
    """Return the ratios that are knots, or that lead from one state to another."""
    to_states = np.full((len(good), len(log_ratios)), _ENDLESS_RATIO)
    to_states[1:-1] = np.exp(log_ratios - log_ratios[:, None])
    ratio = np.sort(np.hstack([to_states, np.tile(KNOTS, (len(good), 1))]))
    is_repeat = np.diff(ratio) < _SAME_RATIO * ratio[:, 1:]
    ratio[:, 1:][is_repeat] = _ENDLESS_RATIO
    ratio.sort()

    next_good, next_shown = good[:, None], shown[:, None] * ratio
    with np.errstate(divide="ignore", invalid="ignore"):
        lower = log_ratios.searchsorted(np.log(next_shown / next_good))
    upper = lower + 1
    determinant = good[lower] * shown[upper] - good[upper] * shown[lower]
    knot = (KNOTS.searchsorted(ratio, side="right") - 1).clip(max=len(KNOTS) - 2)
    return RatioChoices(
        ratio=ratio,
        lower_state=lower,
        lower_weight=(next_good * shown[upper] - next_shown * good[upper]) / determinant,
        upper_weight=(next_shown * good[lower] - next_good * shown[lower]) / determinant,
        lower_knot=knot,
        past_knot=(ratio - KNOTS[knot]) / np.diff(KNOTS)[knot],
    )


class Splits(NamedTuple):
    """The ways to split the path (1, 1) between a state with more good mass (rows) and one with less (columns)."""

    worth: Floats
    lower_mass: Floats
    upper_mass: Floats


def splits(shown: Floats, worth: Floats) -> Splits:
    """Return all splits, given the states' ascending shown masses and their worth.

    The best one is the concave envelope of H at (1, 1): the most that free attributes can make of it.
    """
    middle = np.searchsorted(shown, 1 / 2, side="right")
    lower_shown, upper_shown = shown[:middle, None], shown[middle:]
    upper_mass = (1 - 2 * lower_shown) / (upper_shown - lower_shown)
    lower_mass = 2 - upper_mass
    return Splits(lower_mass * worth[:middle, None] + upper_mass * worth[middle:], lower_mass, upper_mass)


@dataclass(frozen=True, eq=False)
class DualPrices:
    """All prices. The first axis of each array is the order."""

    grid: StateGrid
    orders: list[Order]
    order_weights: Floats  # positive, with a sum of 1
    supply: Floats  # by state and level
    penalty: Floats  # by level and knot
    good_weight: Floats  # by stage: the w of the proof
    tie_penalty: Floats  # by level and knot, with a weighted mean of 0 over the orders
    tie_cost: Floats  # by stage: a further share of its costs, likewise with a mean of 0

    @classmethod
    def first(cls, relaxation: Relaxation, grid: StateGrid, orders: list[Order]) -> "DualPrices":
        """Return prices to start a fit from."""
        count, stages, size = len(orders), len(relaxation.stages), relaxation.size
        by_state = _FIRST_SUPPLY_PRICE * np.minimum(grid.good, grid.shown)
        return cls(
            grid=grid,
            orders=orders,
            order_weights=np.full(count, 1 / count),
            supply=np.tile(by_state[:, None], (count, 1, size)),
            penalty=np.zeros((count, size, len(KNOTS))),
            good_weight=np.full((count, stages), _FIRST_GOOD_WEIGHT),
            tie_penalty=np.zeros((count, size, len(KNOTS))),
            tie_cost=np.zeros((count, stages)),
        )

    def charges(self, order: int, stage: int, levels: slice) -> Charges:
        """Return the prices of a stage, which has these `levels`, in the order with the index `order`."""
        penalty, half_tie = self.penalty[order, levels], self.tie_penalty[order, levels] / 2
        good_weight, cost_share = self.good_weight[order, stage], 1 + self.tie_cost[order, stage]
        return Charges(
            supply=self.supply[order, :, levels].copy(),
            good_penalty=half_tie - penalty,
            shown_penalty=half_tie + penalty,
            good_weight=float(cost_share * good_weight),
            shown_weight=float(cost_share * (1 - good_weight)),
        )

    def centred(self) -> "DualPrices":
        """Return the prices with ties whose mean is 0, as the proof needs, and with no negative share of a cost."""
        tie_cost = self.tie_cost - self.order_weights @ self.tie_cost
        tie_cost /= np.maximum(1.0, -tie_cost.min(axis=0))
        tie_penalty = self.tie_penalty - np.tensordot(self.order_weights, self.tie_penalty, axes=1)
        return replace(self, tie_penalty=tie_penalty, tie_cost=tie_cost)

    def on(self, grid: StateGrid) -> "DualPrices":
        """Return the same prices at the states of another grid."""
        supply = np.array([interpolated(each, self.grid, grid.shown) for each in self.supply])
        return replace(self, grid=grid, supply=supply)
