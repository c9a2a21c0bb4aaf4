"""One stage of the recursion, with H taken to be linear between the states. It guides the fit, and proves nothing.

A level's best share lies at one of the grid's choices or at a corner of its bill. Shares that are nearly as good get
some weight too, so that the gradients do not jump as the prices change.
"""

from typing import NamedTuple

import numpy as np

from lpgame.equilibrium.bounds.priced.grid import KNOTS, Grid
from lpgame.equilibrium.bounds.priced.supply import Box, Charges, Stage, sort_sources, supply_curve
from lpgame.model.quantities import Floats
from lpgame.runtime.compiled import compiled

_LEAST_RATIO = 1e-12  # stands for 0 in a division


class Estimate(NamedTuple):
    """What each state is worth, and what it does."""

    worth: Floats
    unsold: Floats  # by state and true level: the objects that no level buys; negative if too many are bought
    cost: Floats  # of the moves
    onward: Floats  # by state and next state: the mass that goes there
    knot_use: Floats  # by state, level and knot: the weight of that knot in the level's choice


def estimate_stage(
    stage: Stage, box: Box, charges: Charges, grid: Grid, next_worth: Floats, *, states: range, softness: float
) -> Estimate:
    """Estimate H at `states`, given it for the next stage. Shares within `softness` of the best get some weight."""
    count, size = len(grid.good), len(stage.bad)
    estimate = Estimate(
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
    estimate: Estimate,
    stage: Stage,
    box: Box,
    charges: Charges,
    grid: Grid,
    next_worth: Floats,
    first_state: int,
    end_state: int,
    softness: float,
) -> None:
    """Let each level choose its share in each state. This is the innermost loop, so it is kept in one function."""
    choices, size = grid.choices, len(stage.bad)
    width = choices.ratio.shape[1]
    all_sources = stage.sources.copy()
    unit_prices, penalty, corners = np.empty(size), np.empty(len(KNOTS)), np.empty((size + 1, 3))
    path_worth, worth_per_share, path_use = np.empty(width), np.empty(width), np.empty(width)
    # The options of one level: a share, its value, and the first of the grid's choices that is not below it.
    shares, values = np.empty(width + size + 1), np.empty(width + size + 1)
    above = np.empty(width + size + 1, np.int64)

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

            # List the options in ascending order: each corner of the bill, after the choices just below it.
            options, choice, best = 0, 1, -np.inf
            for corner in range(corner_count):
                corner_share, bill, price = corners[corner, 0], corners[corner, 1], corners[corner, 2]
                ratio = max((corner_share + shift) / scale, _LEAST_RATIO)
                while ratios[choice] < ratio:
                    if corner > 0:
                        share = scale * ratios[choice] - shift
                        knot = knots[choice]
                        value = share * worth_per_share[choice] - bill + (corner_share - share) * price
                        value -= penalty[knot] + past_knots[choice] * (penalty[knot + 1] - penalty[knot])
                        shares[options], values[options], above[options] = share, value, choice
                        best = max(best, value)
                        options += 1
                    choice += 1
                knot = knots[choice - 1]
                past_choice = (ratio - ratios[choice - 1]) / (ratios[choice] - ratios[choice - 1])
                past_knot = (ratio - KNOTS[knot]) / (KNOTS[knot + 1] - KNOTS[knot])
                worth = path_worth[choice - 1] + past_choice * (path_worth[choice] - path_worth[choice - 1])
                value = corner_share / ratio * worth - bill
                value -= penalty[knot] + past_knot * (penalty[knot + 1] - penalty[knot])
                shares[options], values[options], above[options] = corner_share, value, choice
                best = max(best, value)
                options += 1
            estimate.worth[state] += best

            # Keep the options that are near the best, and replace their values by weights.
            kept, total = 0, 0.0
            for option in range(options):
                if values[option] > best - softness:
                    values[kept] = (1 + (values[option] - best) / softness) ** 4
                    shares[kept], above[kept] = shares[option], above[option]
                    total += values[kept]
                    kept += 1

            # Record where they lead, and what they buy.
            for option in range(kept):
                chance, share, choice = values[option] / total, shares[option], above[option]
                ratio = max((share + shift) / scale, _LEAST_RATIO)
                knot = knots[choice - 1]
                past_choice = (ratio - ratios[choice - 1]) / (ratios[choice] - ratios[choice - 1])
                past_knot = (ratio - KNOTS[knot]) / (KNOTS[knot + 1] - KNOTS[knot])
                mass = chance * share / ratio
                path_use[choice - 1] += mass * (1 - past_choice)
                path_use[choice] += mass * past_choice
                estimate.knot_use[state, level, knot] += chance * (1 - past_knot)
                estimate.knot_use[state, level, knot + 1] += chance * past_knot
                for position in range(source_count):
                    source = sources[position]
                    bought = min(share, stage.bad[source])
                    estimate.unsold[state, source] -= chance * bought
                    estimate.cost[state] += chance * bought * stage.costs[level, source]
                    share -= bought
                    if share <= 0:
                        break

        for choice in range(width):
            lower = choices.lower_state[state, choice]
            estimate.onward[state, lower] += path_use[choice] * choices.lower_weight[state, choice]
            estimate.onward[state, lower + 1] += path_use[choice] * choices.upper_weight[state, choice]
