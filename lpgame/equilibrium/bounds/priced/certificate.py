"""The bound that a set of prices proves, whatever they are.

It follows the recursion of this package with lines that lie above H, on a finer grid than that of the fit. `cover`
proves each stage. H_last is a staircase, which level lines cover exactly.
"""

import math

import numpy as np

from lpgame.equilibrium.bounds.priced.cover import Cover, cover_stage
from lpgame.equilibrium.bounds.priced.envelope import splits
from lpgame.equilibrium.bounds.priced.grid import interpolated, subdivided
from lpgame.equilibrium.bounds.priced.prices import Prices
from lpgame.equilibrium.bounds.priced.relaxation import Relaxation
from lpgame.equilibrium.bounds.priced.supply import Box
from lpgame.model.quantities import Floats, InProfits
from lpgame.model.score_distribution import PLAYERS
from lpgame.runtime.deadline import Deadline

_ROUNDING: InProfits = 1e-8  # given to the adversary, for the rounding of the arithmetic
_MOST_STEPS = 1000  # of H_last; keeping only so many adds at most 1 / this to the chance to pass


def certified_bound(relaxation: Relaxation, box: Box, prices: Prices, deadline: Deadline, *, parts: int) -> InProfits:
    """Return a gain that no strategy in the box exceeds, or infinity if the time runs out.

    Each cell of the prices' grid is cut into `parts`. More parts make the bound tighter, and take longer.
    """
    log_ratios = subdivided(prices.grid.log_ratios, parts)
    orders = range(len(prices.orders))
    bounds = [_bound_of_order(relaxation, box, prices, order, log_ratios, deadline) for order in orders]
    return float(prices.order_weights @ bounds) + _ROUNDING


def _bound_of_order(
    relaxation: Relaxation, box: Box, prices: Prices, order: int, log_ratios: Floats, deadline: Deadline
) -> InProfits:
    """Go back through the stages of the order with the index `order`, with nodes at these log-ratios."""
    indices, nodes = prices.orders[order], np.exp(-log_ratios)
    cover = _cover_of_fixed(relaxation, log_ratios)
    taken_out, refund = 0.0, 0.0
    for index in reversed(indices):
        if deadline.passed():
            return math.inf
        stage, levels = relaxation.stages[index], relaxation.levels[index]
        stage_box = Box(box.low[levels], box.high[levels])
        charges = prices.charges(order, index, levels)
        if index == indices[0] and not relaxation.has_free:
            supply = charges.supply[[0, prices.grid.root, -1]]
            supply[1] *= 2  # the root state is half of the path (1, 1)
            covered = cover_stage(stage, stage_box, charges._replace(supply=supply), np.ones(1), cover)
            return taken_out + float(covered.at_nodes[0])

        shown = 1 / (1 + nodes)
        at_nodes = interpolated(charges.supply, prices.grid, shown) / shown[:, None]
        supply = np.vstack([charges.supply[0], at_nodes, charges.supply[-1]])
        covered = cover_stage(stage, stage_box, charges._replace(supply=supply), nodes, cover)
        taken_out += covered.good_refund
        refund = covered.shown_refund
        starts = covered.starts - covered.good_refund * nodes[:-1]
        ends = covered.ends - covered.good_refund * nodes[1:]
        cover = Cover.of(nodes, starts, ends, cutoff=math.exp(relaxation.log_cutoff), refund=refund)

    if not relaxation.has_free:  # all attributes are fixed
        return float(relaxation.chance_to_pass(np.zeros(1))[0])
    shown = np.concatenate([[0.0], 1 / (1 + cover.nodes), [1.0]])
    worth = shown * np.concatenate([[0.0], cover.peak, [refund]])
    return taken_out + float(splits(shown, worth).worth.max())


def _cover_of_fixed(relaxation: Relaxation, log_ratios: Floats) -> Cover:
    """Return level lines above H_last, with a node at each of its steps between the outermost `log_ratios`."""
    steps = relaxation.log_cutoff - relaxation.fixed_score.values[::-1]
    chance_up_to_step = np.append(relaxation.fixed_score.cumulative[PLAYERS, :0:-1], 0.0)
    inside = np.flatnonzero((log_ratios[0] < steps) & (steps < log_ratios[-1]))
    if len(inside) > _MOST_STEPS:
        # Keep steps that part the mass evenly. A cell has the chance at its start, so this rounds up.
        bins = np.floor(chance_up_to_step * _MOST_STEPS)
        inside = inside[bins[inside] != bins[inside + 1]]
    nodes = np.exp(-np.concatenate([log_ratios[:1], steps[inside], log_ratios[-1:]]))
    chances = chance_up_to_step[np.append(steps.searchsorted(log_ratios[0], side="right"), inside + 1)]
    is_wide = nodes[:-1] > nodes[1:]
    nodes, chances = np.append(nodes[0], nodes[1:][is_wide]), chances[is_wide]
    return Cover.of(nodes, chances, chances, cutoff=math.exp(relaxation.log_cutoff), refund=0.0)
