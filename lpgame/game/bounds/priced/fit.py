"""Looking for prices that make the bound low, by gradient descent on its estimate. Nothing here affects validity.

A pass estimates H from the last stage back to the first, and then follows the masses forward. The gradient in each
price is the amount by which the relaxed adversary breaks the rule that the price stands for.

The estimate takes H to be linear between the states. A level's best share lies at one of the grid's choices or at a
corner of its bill. Shares that are nearly as good get some weight too, so that the gradients do not jump as the prices
change.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lpgame.game.bounds.priced.grid import KNOTS, DualPrices, StateGrid, splits
from lpgame.game.bounds.priced.relaxation import Box, Charges, Relaxation, Stage, sort_sources, supply_curve
from lpgame.model.quantities import Floats, InProfits, Integers
from lpgame.runtime.compiled import compiled, inlined
from lpgame.runtime.deadline import Deadline

_LEAST_RATIO = 1e-12  # stands for 0 in a division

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


class StateWorth(NamedTuple):
    """What each state is worth, and what it does."""

    worth: Floats
    unsold: Floats  # by state and true level: the objects that no level buys; negative if too many are bought
    cost: Floats  # of the moves
    onward: Floats  # by state and next state: the mass that goes there
    knot_use: Floats  # by state, level and knot: the weight of that knot in the level's choice


class _Paths(NamedTuple):
    """By each of the grid's choices in one state: its ratio, its place among the knots, its worth and its use."""

    ratios: Floats
    knots: Integers
    past_knots: Floats
    worth: Floats
    worth_per_share: Floats
    use: Floats


class _Options(NamedTuple):
    """The shares that one level may show, in ascending order. `above` is the first choice that is not below each."""

    shares: Floats
    values: Floats
    above: Integers
    chances: Floats


def estimate_stage(
    stage: Stage, box: Box, charges: Charges, grid: StateGrid, next_worth: Floats, *, states: range, softness: float
) -> StateWorth:
    """Estimate H at `states`, given it for the next stage. Shares within `softness` of the best get some weight."""
    count, size = len(grid.good), len(stage.bad)
    estimate = StateWorth(
        worth=np.zeros(count),
        unsold=np.zeros((count, size)),
        cost=np.zeros(count),
        onward=np.zeros((count, count)),
        knot_use=np.zeros((count, size, len(KNOTS))),
    )
    _fill(estimate, stage, box, charges, grid, next_worth, states.start, states.stop, softness)
    return estimate


@compiled
def _fill(
    estimate: StateWorth,
    stage: Stage,
    box: Box,
    charges: Charges,
    grid: StateGrid,
    next_worth: Floats,
    first_state: int,
    end_state: int,
    softness: float,
) -> None:
    """Let each level choose its share in each state."""
    choices, size = grid.choices, len(stage.bad)
    width = choices.ratio.shape[1]
    all_sources = stage.sources.copy()
    unit_prices, penalty, corners = np.empty(size), np.empty(len(KNOTS)), np.empty((size + 1, 3))
    path_worth, worth_per_share, path_use = np.empty(width), np.empty(width), np.empty(width)
    most = width + size + 1
    options = _Options(np.empty(most), np.empty(most), np.empty(most, np.int64), np.empty(most))

    for state in range(first_state, end_state):
        good, shown = grid.good[state], grid.shown[state]
        weight = good * charges.good_weight + shown * charges.shown_weight
        ratios, knots, past_knots = choices.ratio[state], choices.lower_knot[state], choices.past_knot[state]
        for choice in range(width):
            lower = choices.lower_state[state, choice]
            path_worth[choice] = choices.lower_weight[state, choice] * next_worth[lower]
            path_worth[choice] += choices.upper_weight[state, choice] * next_worth[lower + 1]
            worth_per_share[choice] = path_worth[choice] / max(ratios[choice], _LEAST_RATIO)
            path_use[choice] = 0.0
        paths = _Paths(ratios, knots, past_knots, path_worth, worth_per_share, path_use)
        for source in range(size):
            estimate.worth[state] += charges.supply[state, source] * stage.bad[source]
            estimate.unsold[state, source] = stage.bad[source]

        for level in range(size):
            scale, shift = stage.scale[level], stage.shift[level]
            sources, source_count = all_sources[level], stage.source_counts[level]
            for source in range(size):
                unit_prices[source] = charges.supply[state, source] + weight * stage.costs[level, source]
            sort_sources(sources, unit_prices, int(stage.own_first), source_count)
            low, high = box.low[level], box.high[level]
            corner_count = supply_curve(stage.bad, sources, source_count, unit_prices, low, high, corners)
            for knot in range(len(KNOTS)):
                penalty[knot] = good * charges.good_penalty[level, knot] + shown * charges.shown_penalty[level, knot]

            count, best = _list_options(options, paths, corners, corner_count, penalty, scale, shift)
            estimate.worth[state] += best
            for option in range(_keep_near_best(options, count, best, softness)):
                chance, share = options.chances[option], options.shares[option]
                ratio = max((share + shift) / scale, _LEAST_RATIO)
                _follow(paths, estimate.knot_use, state, level, options.above[option], ratio, chance, share)
                _buy(estimate, stage, state, level, sources, chance, share)

        for choice in range(width):
            lower = choices.lower_state[state, choice]
            estimate.onward[state, lower] += path_use[choice] * choices.lower_weight[state, choice]
            estimate.onward[state, lower + 1] += path_use[choice] * choices.upper_weight[state, choice]


@inlined
def _list_options(
    options: _Options, paths: _Paths, corners: Floats, corner_count: int, penalty: Floats, scale: float, shift: float
) -> tuple[int, float]:
    """List each corner of a level's bill, after the choices just below it. Return their number and the best value."""
    count, choice, best = 0, 1, -np.inf
    for corner in range(corner_count):
        corner_share, bill, price = corners[corner, 0], corners[corner, 1], corners[corner, 2]
        ratio = max((corner_share + shift) / scale, _LEAST_RATIO)
        while paths.ratios[choice] < ratio:
            if corner > 0:
                share, knot = scale * paths.ratios[choice] - shift, paths.knots[choice]
                value = share * paths.worth_per_share[choice] - bill + (corner_share - share) * price
                value -= penalty[knot] + paths.past_knots[choice] * (penalty[knot + 1] - penalty[knot])
                options.shares[count], options.values[count], options.above[count] = share, value, choice
                best = max(best, value)
                count += 1
            choice += 1
        knot = paths.knots[choice - 1]
        past_choice = _how_far(ratio, paths.ratios[choice - 1], paths.ratios[choice])
        worth = paths.worth[choice - 1] + past_choice * (paths.worth[choice] - paths.worth[choice - 1])
        value = corner_share / ratio * worth - bill
        value -= penalty[knot] + _how_far(ratio, KNOTS[knot], KNOTS[knot + 1]) * (penalty[knot + 1] - penalty[knot])
        options.shares[count], options.values[count], options.above[count] = corner_share, value, choice
        best = max(best, value)
        count += 1
    return count, best


@inlined
def _keep_near_best(options: _Options, count: int, best: float, softness: float) -> int:
    """Move the options that are near the best to the front, give them chances, and return their number."""
    kept, total = 0, 0.0
    for option in range(count):
        if options.values[option] > best - softness:
            options.chances[kept] = (1 + (options.values[option] - best) / softness) ** 4
            options.shares[kept], options.above[kept] = options.shares[option], options.above[option]
            total += options.chances[kept]
            kept += 1
    for option in range(kept):
        options.chances[option] /= total
    return kept


@inlined
def _follow(
    paths: _Paths, knot_use: Floats, state: int, level: int, above: int, ratio: float, chance: float, share: float
) -> None:
    """Record where an option leads: to the two choices, and the two knots, that its ratio lies between."""
    past_choice, mass = _how_far(ratio, paths.ratios[above - 1], paths.ratios[above]), chance * share / ratio
    paths.use[above - 1] += mass * (1 - past_choice)
    paths.use[above] += mass * past_choice
    knot = paths.knots[above - 1]
    past_knot = _how_far(ratio, KNOTS[knot], KNOTS[knot + 1])
    knot_use[state, level, knot] += chance * (1 - past_knot)
    knot_use[state, level, knot + 1] += chance * past_knot


@inlined
def _buy(
    estimate: StateWorth, stage: Stage, state: int, level: int, sources: Integers, chance: float, share: float
) -> None:
    """Record the objects that an option buys for its level, from the cheapest sources first."""
    for position in range(stage.source_counts[level]):
        source = sources[position]
        bought = min(share, stage.bad[source])
        estimate.unsold[state, source] -= chance * bought
        estimate.cost[state] += chance * bought * stage.costs[level, source]
        share -= bought
        if share <= 0:
            break


@inlined
def _how_far(ratio: float, low: float, high: float) -> float:
    return (ratio - low) / (high - low)


class Passes(NamedTuple):
    """The passes of a fit. The step and the softness shrink geometrically from their first value to their last."""

    passes: int
    steps: tuple[float, float]
    softness: tuple[InProfits, InProfits]


class Fit(NamedTuple):
    """The best prices that were met, with their estimate of the bound."""

    prices: DualPrices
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

    def moved(self, prices: DualPrices, passes: list[_Pass], step: float) -> DualPrices:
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

    def _with_moved_ties(self, prices: DualPrices, passes: list[_Pass], step: float) -> DualPrices:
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
    relaxation: Relaxation, box: Box, prices: DualPrices, schedule: Passes, deadline: Deadline, *, enough: InProfits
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
    relaxation: Relaxation, box: Box, prices: DualPrices, order: int, last_worth: Floats, softness: InProfits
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


def _start(grid: StateGrid, worth: Floats, has_free: bool, softness: InProfits) -> tuple[InProfits, Floats]:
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
