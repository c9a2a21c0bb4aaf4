"""Looking for prices that make the bound low, by gradient descent on its estimate. Nothing here affects validity.

A pass estimates H from the last stage back to the first, and then follows the masses forward. The gradient in each
price is the amount by which the relaxed adversary breaks the rule that the price stands for.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lpgame.equilibrium.bounds.priced.envelope import splits
from lpgame.equilibrium.bounds.priced.estimate import estimate_stage
from lpgame.equilibrium.bounds.priced.grid import KNOTS, Grid
from lpgame.equilibrium.bounds.priced.prices import Prices
from lpgame.equilibrium.bounds.priced.relaxation import Relaxation
from lpgame.equilibrium.bounds.priced.supply import Box
from lpgame.model.quantities import Floats, InProfits
from lpgame.runtime.deadline import Deadline

# Adam (Kingma and Ba, 2015), with short memories because the passes are few.
_GRADIENT_MEMORY = 0.8
_SQUARE_MEMORY = 0.97

# The steps of each kind of price, as multiples of the supply prices' step.
_PENALTY_STEP = 0.3  # shared among the stages, as their penalties add up along a path
_TIE_PENALTY_STEP = 0.1
_COST_WEIGHT_STEP = 2.0
_ORDER_WEIGHT_STEP = 30.0

# Gradients below these are mostly noise, and make shorter steps.
_SMALL_GRADIENT = 1e-4
_SMALL_PENALTY_GRADIENT = 3e-3
_SMALL_TIE_COST_GRADIENT = 1e-3

_SPLIT_SOFTNESS = 0.5  # of a level's softness: a split that is worse by so much has 1 / e of the weight
_GREATEST_LEAD: InProfits = 0.1  # of one order over the others; a greater one moves their weights no faster
_LEAST_ORDER_WEIGHT = 0.02  # lets an order come back
_USE_MEMORY = 0.9  # the use of the knots is averaged over about the last ten passes


class Schedule(NamedTuple):
    """The passes of a fit. The step and the softness shrink geometrically from their first value to their last."""

    passes: int
    steps: tuple[float, float]
    softness: tuple[InProfits, InProfits]


class Fit(NamedTuple):
    """The best prices that were met, with their estimate of the bound."""

    prices: Prices
    estimate: InProfits
    knot_use: Floats  # by level and knot: in proportion to how often the relaxed adversary shows that ratio


class _Pass(NamedTuple):
    """The estimate of one order, and what the relaxed adversary does in it, summed over good and over shown mass."""

    estimate: InProfits
    unsold: Floats  # by state and level
    good_use: Floats  # by level and knot
    shown_use: Floats
    good_cost: Floats  # by stage
    shown_cost: Floats


class _Adam:
    """Turns the gradients of one array of prices into steps of a length of about 1."""

    def __init__(self, small_gradient: float) -> None:
        self._small_gradient = small_gradient
        self._mean: Floats | float = 0.0
        self._mean_square: Floats | float = 0.0
        self._count = 0

    def step(self, gradient: Floats) -> Floats:
        self._count += 1
        self._mean = _GRADIENT_MEMORY * self._mean + (1 - _GRADIENT_MEMORY) * gradient
        self._mean_square = _SQUARE_MEMORY * self._mean_square + (1 - _SQUARE_MEMORY) * gradient**2
        mean = self._mean / (1 - _GRADIENT_MEMORY**self._count)
        size = np.sqrt(self._mean_square / (1 - _SQUARE_MEMORY**self._count))
        return np.asarray(mean / (size + self._small_gradient))


class _Descent:
    """Moves all prices against their gradients."""

    def __init__(self) -> None:
        self._supply = _Adam(_SMALL_GRADIENT)
        self._penalty = _Adam(_SMALL_PENALTY_GRADIENT)
        self._good_weight = _Adam(_SMALL_GRADIENT)
        self._tie_penalty = _Adam(_SMALL_PENALTY_GRADIENT)
        self._tie_cost = _Adam(_SMALL_TIE_COST_GRADIENT)

    def moved(self, prices: Prices, passes: list[_Pass], step: float) -> Prices:
        supply = self._supply.step(np.array([each.unsold for each in passes]))
        penalty = self._penalty.step(np.array([each.shown_use - each.good_use for each in passes]))
        good_weight = self._good_weight.step(np.array([each.good_cost - each.shown_cost for each in passes]))
        prices = replace(
            prices,
            supply=prices.supply - step * supply,
            penalty=prices.penalty + step * _PENALTY_STEP / len(prices.orders[0]) * penalty,
            good_weight=(prices.good_weight + step * _COST_WEIGHT_STEP * good_weight).clip(0, 1),
        )
        return prices if len(passes) == 1 else self._with_moved_ties(prices, passes, step)

    def _with_moved_ties(self, prices: Prices, passes: list[_Pass], step: float) -> Prices:
        """Charge each order for what it does more than the others, and give weight to those that gain least."""
        weights = prices.order_weights
        use = np.array([(each.good_use + each.shown_use) / 2 for each in passes])
        cost = prices.good_weight * np.array([each.good_cost for each in passes])
        cost += (1 - prices.good_weight) * np.array([each.shown_cost for each in passes])
        gains = np.array([each.estimate for each in passes])
        gains += (use * prices.tie_penalty).sum(axis=(1, 2)) + (cost * prices.tie_cost).sum(axis=1)

        tie_penalty = self._tie_penalty.step(use - np.tensordot(weights, use, axes=1))
        tie_cost = self._tie_cost.step(cost - weights @ cost)
        leads = np.clip(gains - gains.mean(), -_GREATEST_LEAD, _GREATEST_LEAD)
        weights = weights * np.exp(-step * _ORDER_WEIGHT_STEP * leads)
        weights = np.maximum(weights / weights.sum(), _LEAST_ORDER_WEIGHT)
        return replace(
            prices,
            order_weights=weights / weights.sum(),
            tie_penalty=prices.tie_penalty + step * _TIE_PENALTY_STEP * tie_penalty,
            tie_cost=prices.tie_cost + step * _COST_WEIGHT_STEP * tie_cost,
        ).centred()


def fit(
    relaxation: Relaxation, box: Box, prices: Prices, schedule: Schedule, deadline: Deadline, *, enough: InProfits
) -> Fit:
    """Improve the prices for the strategies in a box. Stop early at an estimate below `enough`."""
    grid = prices.grid
    last_worth = grid.shown * np.concatenate([[0.0], relaxation.chance_to_pass(grid.log_ratios), [0.0]])
    descent = _Descent()
    best_prices, least = prices, np.inf
    knot_use = np.zeros((relaxation.size, len(KNOTS)))
    steps = np.geomspace(*schedule.steps, schedule.passes)
    for step, softness in zip(steps, np.geomspace(*schedule.softness, schedule.passes), strict=True):
        if least < enough or deadline.passed():
            break
        passes = [
            _one_pass(relaxation, box, prices, order, last_worth, softness) for order in range(len(prices.orders))
        ]
        estimate = float(prices.order_weights @ [each.estimate for each in passes])
        if estimate < least:
            best_prices, least = prices, estimate
        knot_use *= _USE_MEMORY
        for weight, each in zip(prices.order_weights, passes, strict=True):
            knot_use += weight * (each.good_use + each.shown_use)
        prices = descent.moved(prices, passes, step)
    return Fit(best_prices, least, knot_use)


def _one_pass(
    relaxation: Relaxation, box: Box, prices: Prices, order: int, last_worth: Floats, softness: InProfits
) -> _Pass:
    """Estimate the bound of the order with the index `order`, and follow the relaxed adversary through it."""
    grid, indices = prices.grid, prices.orders[order]
    worth, taken_out = last_worth, 0.0
    estimates = {}
    for index in reversed(indices):
        levels = relaxation.levels[index]
        states = range(len(grid.good))
        if index == indices[0] and not relaxation.has_free:
            states = range(grid.root, grid.root + 1)
        stage_box = Box(box.low[levels], box.high[levels])
        charges = prices.charges(order, index, levels)
        estimate = estimate_stage(
            relaxation.stages[index], stage_box, charges, grid, worth, states=states, softness=softness
        )
        estimates[index] = estimate
        taken_out += estimate.worth[0]
        worth = estimate.worth - grid.good * estimate.worth[0]
    at_root, mass = _start(grid, worth, relaxation.has_free, softness)

    unsold = np.empty(prices.supply.shape[1:])
    use = np.empty((2, relaxation.size, len(KNOTS)))
    cost = np.empty((2, len(indices)))
    good_and_shown = np.array([grid.good, grid.shown])
    for index in indices:
        estimate, levels = estimates[index], relaxation.levels[index]
        mass[0] = 1 - mass[1:] @ grid.good[1:]  # the spare paths
        masses = good_and_shown * mass
        unsold[:, levels] = estimate.unsold
        use[:, levels] = (masses @ estimate.knot_use.reshape(len(mass), -1)).reshape(2, -1, len(KNOTS))
        cost[:, index] = masses @ estimate.cost
        mass = mass @ estimate.onward
    return _Pass(taken_out + at_root, unsold, use[0], use[1], cost[0], cost[1])


def _start(grid: Grid, worth: Floats, has_free: bool, softness: InProfits) -> tuple[InProfits, Floats]:
    """Return what the path (1, 1) is worth, and the mass with which each state enters the first stage."""
    if not has_free:
        mass = np.zeros(len(worth))
        mass[grid.root] = 2.0
        return float(mass @ worth), mass
    options = splits(grid.shown, worth)
    best = float(options.worth.max())
    chances = np.exp((options.worth - best) / (_SPLIT_SOFTNESS * softness))
    chances /= chances.sum()
    return best, np.append((chances * options.lower_mass).sum(axis=1), (chances * options.upper_mass).sum(axis=0))
