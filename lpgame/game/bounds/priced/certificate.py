"""The bound that a set of prices proves, whatever they are.

It follows the recursion of this package with lines that lie above H, on a finer grid than that of the fit. H_last is a
staircase, which level lines cover exactly.

One stage of the recursion, with proof: given lines that lie above H_k+1, find lines that lie above H_k.

Take paths with the shown mass 1, and call their good mass t. Nodes cut the range of t into cells. In the cell between
t0 and t1, the prices of supply are taken to be linear in t. A level with the ratio r and the share y then earns

    F(t, r) = y * H_k+1(t / r, 1) + R(t, r),    where R is minus the bill and the penalty.

1. The bill is the least of functions that are linear in t, so R lies under its chord from t0 to t1. Use that chord.
   It is linear in r between corners, which are the knots and the corners of both bills.
2. Call the points at which t / r is a node a ray. If all play, y is in proportion to r, so F is linear in r between
   corners and rays. If not, y = scale * r - shift, and a line `slope * t + height` above H_k+1 brings the term
   -slope * shift * t / r. Between the nodes u and v, that exceeds its chord by at most

       shift * max(slope, 0) * (sqrt(u) - sqrt(v)) ** 2,

   which is added to F and called the bulge. So for each t, the greatest F is at a corner or on a ray.
3. At a corner, F is linear in t between rays. So F is furthest above any line in t at t0, at t1, or on a ray.
4. Along a ray, F is quadratic between corners. It exceeds its greater end by at most a quarter of the square term.

A line through the greatest F at t0 and t1, lifted by the greatest excess on a ray, is thus above F in the whole cell.
"""

import math
from typing import NamedTuple

import numpy as np

from lpgame.game.bounds.priced.grid import KNOTS, DualPrices, interpolated, splits, subdivided
from lpgame.game.bounds.priced.relaxation import Box, Charges, Relaxation, Stage, sort_sources, supply_curve
from lpgame.model.quantities import Floats, InProfits, Integers
from lpgame.model.score_distribution import PLAYERS
from lpgame.runtime.compiled import compiled
from lpgame.runtime.deadline import Deadline

# Across a jump, a lifted chord rises above the top of the jump, and the stage before would aim for that peak. A level
# line is taken instead if it lowers the peak by this share of what it adds at the other end. Either is valid.
_LEVEL_LINE_GAIN = 1 / 3

# The columns of a curve, which has a row for each corner of R.
_RATIO, _VALUE, _SLOPE = 0, 1, 2

_ROUNDING: InProfits = 1e-8  # given to the adversary, for the rounding of the arithmetic
_MOST_STEPS = 1000  # of H_last; keeping only so many adds at most 1 / this to the chance to pass


class Cover(NamedTuple):
    """Lines `slope * t + height` above H(t, 1). Cell n ends at node n, and one more cell follows the last node."""

    nodes: Floats  # values of t, in descending order
    slope: Floats  # by cell
    height: Floats  # by cell
    bulge: Floats  # by cell, for a shift of 1
    peak: Floats  # by node: the greater of the two lines that meet there
    node_bulge: Floats  # by node: the greater of the two cells' bulges

    @classmethod
    def of(cls, nodes: Floats, starts: Floats, ends: Floats, *, cutoff: float, refund: float) -> "Cover":
        """Return the cover whose inner cells have lines from `starts` to `ends`.

        Two more lines hold everywhere. A path passes at most its shown mass, and at most `cutoff` times its good
        mass, while the charges give it at most `refund` for each unit of shown mass. The outer cells get these lines,
        and so does an inner cell whose own line is higher.
        """
        for everywhere in (np.full(len(nodes), 1 + refund), cutoff * nodes + refund):
            is_lower = everywhere[:-1] + everywhere[1:] < starts + ends
            starts, ends = np.where(is_lower, everywhere[:-1], starts), np.where(is_lower, everywhere[1:], ends)
        inner_slope = (starts - ends) / (nodes[:-1] - nodes[1:])
        slope = np.concatenate([[0.0], inner_slope, [cutoff]])
        height = np.concatenate([[1 + refund], ends - inner_slope * nodes[1:], [refund]])
        root_gaps = np.diff(np.sqrt(nodes), append=0.0)
        bulge = np.append(0.0, np.maximum(slope[1:], 0.0) * root_gaps**2)
        peak = np.maximum(np.append(1 + refund, ends), np.append(starts, cutoff * nodes[-1] + refund))
        return cls(nodes, slope, height, bulge, peak, np.maximum(bulge[:-1], bulge[1:]))


class Covered(NamedTuple):
    """Upper bounds on H_k."""

    at_nodes: Floats
    starts: Floats  # by cell between two nodes: where its line starts
    ends: Floats  # and where it ends
    good_refund: float  # H_k(1, 0): the most that the charges give a path for each unit of good mass
    shown_refund: float  # H_k(0, 1): likewise for its shown mass


def cover_stage(stage: Stage, box: Box, charges: Charges, nodes: Floats, following: Cover) -> Covered:
    """Bound H_k at and between the nodes. The supply prices are those of (1, 0), of (t, 1) at each node, and (0, 1)."""
    good = np.concatenate([[1.0], nodes, [0.0]])
    shown = np.concatenate([[0.0], np.ones(len(nodes) + 1)])
    totals = charges.supply @ stage.bad
    start_lifts, end_lifts = np.zeros((2, len(nodes) - 1))
    curves = np.empty((len(good), len(stage.bad) + len(KNOTS) + 1, 3))
    lengths = np.empty(len(good), np.int64)
    for level, (scale, shift) in enumerate(zip(stage.scale, stage.shift, strict=True)):
        _trace_curves(curves, lengths, stage, level, box, charges, good, shown)
        greatest = _greatest_at_nodes(curves[1:-1], lengths[1:-1], nodes, scale, shift, following)
        _add_lifts(start_lifts, end_lifts, curves[1:-1], lengths[1:-1], greatest, nodes, scale, shift, following)
        totals[1:-1] += greatest
        all_good, all_shown = curves[0, : lengths[0]], curves[-1, : lengths[-1]]
        totals[0] += all_good[:, _VALUE].max()
        totals[-1] += (all_shown[:, _VALUE] + (scale * all_shown[:, _RATIO] - shift) * following.height[-1]).max()
    at_nodes = totals[1:-1]
    return Covered(at_nodes, at_nodes[:-1] + start_lifts, at_nodes[1:] + end_lifts, totals[0], totals[-1])


@compiled
def _trace_curves(
    curves: Floats, lengths: Integers, stage: Stage, level: int, box: Box, charges: Charges, good: Floats, shown: Floats
) -> None:
    """Write a level's R for each path: the ratio of each corner, R there, and its slope up to the next corner."""
    size, scale, shift = len(stage.bad), stage.scale[level], stage.shift[level]
    sources, source_count = stage.sources[level].copy(), stage.source_counts[level]
    unit_prices, penalty, corners = np.empty(size), np.empty(len(KNOTS)), np.empty((size + 1, 3))
    for path in range(len(good)):
        weight = good[path] * charges.good_weight + shown[path] * charges.shown_weight
        for source in range(size):
            unit_prices[source] = charges.supply[path, source] + weight * stage.costs[level, source]
        sort_sources(sources, unit_prices, int(stage.own_first), source_count)
        low, high = box.low[level], box.high[level]
        corner_count = supply_curve(stage.bad, sources, source_count, unit_prices, low, high, corners)
        for knot in range(len(KNOTS)):
            penalty[knot] = good[path] * charges.good_penalty[level, knot]
            penalty[knot] += shown[path] * charges.shown_penalty[level, knot]

        ratio, last_ratio = (low + shift) / scale, (high + shift) / scale
        length, knot, corner = 0, 0, 1
        while True:
            while KNOTS[knot + 1] <= ratio:
                knot += 1
            while corner < corner_count - 1 and (corners[corner, 0] + shift) / scale <= ratio:
                corner += 1
            corner_share, bill, price = corners[corner, 0], corners[corner, 1], corners[corner, 2]
            corner_ratio = (corner_share + shift) / scale
            penalty_slope = (penalty[knot + 1] - penalty[knot]) / (KNOTS[knot + 1] - KNOTS[knot])
            charge = bill - (corner_ratio - ratio) * scale * price
            charge += penalty[knot] + (ratio - KNOTS[knot]) * penalty_slope
            curves[path, length, _RATIO] = ratio
            curves[path, length, _VALUE] = -charge
            curves[path, length, _SLOPE] = -scale * price - penalty_slope
            length += 1
            if ratio >= last_ratio:
                break
            ratio = min(corner_ratio, KNOTS[knot + 1])
        lengths[path] = length


@compiled
def _greatest_at_nodes(
    curves: Floats, lengths: Integers, nodes: Floats, scale: float, shift: float, following: Cover
) -> Floats:
    """Return a level's greatest F at each node, which is at a corner or on a ray."""
    rays = 1 / following.nodes
    greatest = np.empty(len(nodes))
    for node in range(len(nodes)):
        good, curve = nodes[node], curves[node]
        best, ray = -np.inf, 0
        for corner in range(lengths[node]):
            ratio = curve[corner, _RATIO]
            while ray < len(rays) and good * rays[ray] <= ratio:
                if corner > 0:
                    on_ray = good * rays[ray]
                    value = curve[corner, _VALUE] - (ratio - on_ray) * curve[corner - 1, _SLOPE]
                    value += (scale * on_ray - shift) * following.peak[ray] + shift * following.node_bulge[ray]
                    best = max(best, value)
                ray += 1
            worth = following.height[ray]
            if ray > 0:  # the first cell's line is level, and its ratio may be 0
                worth += following.slope[ray] * good / ratio
            best = max(best, curve[corner, _VALUE] + (scale * ratio - shift) * worth + shift * following.bulge[ray])
        greatest[node] = best
    return greatest


@compiled
def _add_lifts(
    start_lifts: Floats,
    end_lifts: Floats,
    curves: Floats,
    lengths: Integers,
    greatest: Floats,
    nodes: Floats,
    scale: float,
    shift: float,
    following: Cover,
) -> None:
    """Add how far the ends of each cell's line must be above a level's `greatest` F, for it to clear all rays."""
    rays = 1 / following.nodes
    for cell in range(len(nodes) - 1):
        start, end = nodes[cell], nodes[cell + 1]
        per_width = 1 / (start - end)
        at_start, at_end = curves[cell], curves[cell + 1]
        top, rise = max(greatest[cell], greatest[cell + 1]), greatest[cell] - greatest[cell + 1]
        over_chord, over_top = 0.0, 0.0
        start_corner, end_corner, first_ray = 0, 0, 0
        left = at_start[0, _RATIO]
        while start_corner < lengths[cell] - 1 and end_corner < lengths[cell + 1] - 1:
            # From `left` to `right`, R is linear at both ends of the cell.
            right = min(at_start[start_corner + 1, _RATIO], at_end[end_corner + 1, _RATIO])
            start_slope, end_slope = at_start[start_corner, _SLOPE], at_end[end_corner, _SLOPE]
            start_value = at_start[start_corner, _VALUE] + (left - at_start[start_corner, _RATIO]) * start_slope
            end_value = at_end[end_corner, _VALUE] + (left - at_end[end_corner, _RATIO]) * end_slope
            while first_ray < len(rays) and start * rays[first_ray] < left:
                first_ray += 1
            for ray in range(first_ray, len(rays)):
                if end * rays[ray] > right:
                    break
                entering, leaving = max(left, end * rays[ray]), min(right, start * rays[ray])
                crossed = (leaving - entering) * following.nodes[ray] * per_width
                allowance = max(0.0, (end_slope - start_slope) * (leaving - entering) * crossed) / 4
                allowance += shift * following.node_bulge[ray]
                for ratio in (entering, leaving):
                    towards_start = (ratio * following.nodes[ray] - end) * per_width
                    value = (scale * ratio - shift) * following.peak[ray] + allowance
                    value += towards_start * (start_value + (ratio - left) * start_slope)
                    value += (1 - towards_start) * (end_value + (ratio - left) * end_slope)
                    over_chord = max(over_chord, value - greatest[cell + 1] - towards_start * rise)
                    over_top = max(over_top, value - top)
            if at_start[start_corner + 1, _RATIO] <= right:
                start_corner += 1
            if at_end[end_corner + 1, _RATIO] <= right:
                end_corner += 1
            left = right

        if over_chord - over_top > _LEVEL_LINE_GAIN * abs(rise):
            start_lifts[cell] += top + over_top - greatest[cell]
            end_lifts[cell] += top + over_top - greatest[cell + 1]
        else:
            start_lifts[cell] += over_chord
            end_lifts[cell] += over_chord


def certified_bound(
    relaxation: Relaxation, box: Box, prices: DualPrices, deadline: Deadline, *, parts: int
) -> InProfits:
    """Return a gain that no strategy in the box exceeds, or infinity if the time runs out.

    Each cell of the prices' grid is cut into `parts`. More parts make the bound tighter, and take longer.
    """
    log_ratios = subdivided(prices.grid.log_ratios, parts)
    orders = range(len(prices.orders))
    bounds = [_bound_of_order(relaxation, box, prices, order, log_ratios, deadline) for order in orders]
    return float(prices.order_weights @ bounds) + _ROUNDING


def _bound_of_order(
    relaxation: Relaxation, box: Box, prices: DualPrices, order: int, log_ratios: Floats, deadline: Deadline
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
