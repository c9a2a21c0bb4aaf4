"""Random best responses, and the same relaxation as a plain transport LP in HiGHS. A benchmark runs many more."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

import lpgame as lg
from lpgame.game.milp.corners import PRICE_OF_MOVING
from lpgame.game.search.ladder import charge_for_entering, relaxation
from lpgame.game.search.objectives import DefenderCost, Gain, Objective
from lpgame.game.search.responses import Stance, ladder_of, levels_of
from lpgame.game.search.sums import quick_sum
from lpgame.game.search.worth import corners_of
from lpgame.model.score_distribution import ScoreDistribution
from support import random_attribute, random_flows, random_game

KINDS = ["free", "flat", "per_level", "per_unit", "rungs"]


class Case(NamedTuple):
    """Attribute 0 of the objective's game responds to `others`."""

    objective: Objective
    stance: Stance
    others: ScoreDistribution


def uneven_rungs(random, size):
    """A matrix in which each rung has its own prices, some of them 0 and some infinite."""
    up, down = random.choice([0, 1, 1, 1, np.inf], (2, size - 1)) * random.uniform(0.01, 0.3, (2, size - 1))
    return lg.cost_matrix([[up[i:j].sum() + down[j:i].sum() for j in range(size)] for i in range(size)])


def random_case(seed):
    """Any cost that the compiled response takes, under either objective and any option of the game."""
    random = np.random.default_rng(seed)
    kind, size = KINDS[seed % len(KINDS)], int(random.integers(2, 10))
    objective = DefenderCost if random.random() < 0.3 else Gain
    # Costs that only the passing objects pay go to HiGHS.
    settings = {"pay": "always"} if objective is Gain and kind != "free" else {}
    game = random_game(seed, [size, *random.integers(2, 7, random.integers(0, 4))], **settings)
    if kind == "rungs":
        first = game.attributes[0].with_cost(uneven_rungs(random, size))
    else:
        first = random_attribute(random, "a0", size, kind)
    objective = objective(lg.Game([first, *game.attributes[1:]], **game.stake_arguments))
    stances = [Stance.of(objective, i, random_flows(random, each)) for i, each in enumerate(objective.game.attributes)]
    others = quick_sum(ScoreDistribution.point(objective.rows), [each.scores for each in stances[1:]], 120)
    return Case(objective, stances[0], others)


def relaxation_in_highs(objective, level, shown, worth, is_flat):
    """The best mixtures of these corners, with a variable for each allowed move. It is -inf if there are none."""
    attribute = objective.game.attributes[0]
    source, target = np.nonzero(np.isfinite(attribute.move_costs))
    prices = attribute.move_costs[source, target] * objective.counts_costs / objective.game.money_scale
    is_move = source != target
    if is_flat:  # as through a hub, a level's own leavers may pay to come back
        source, target = (np.append(each, range(attribute.size)) for each in (source, target))
        prices = np.append(prices, np.full(attribute.size, prices.max()))
        is_move = np.append(is_move, np.ones(attribute.size, dtype=bool))
    levels = np.arange(attribute.size)[:, None]
    owns, no_corners, no_moves = levels == level, np.zeros((len(levels), len(level))), 0 * (levels == source)
    rows = np.block([[owns, no_moves], [no_corners, levels == source], [-shown * owns, levels == target]])
    limits = np.concatenate([np.ones(attribute.size), attribute.bad, np.zeros(attribute.size)])
    # Under a flat cost, a corner above the bad share is filled by moves, even if it is mixed with one below.
    entering = np.maximum(shown - attribute.bad[level], 0) * is_flat
    arrivals = np.hstack([entering * owns, -1 * ((levels == target) & is_move)])
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    losses = np.concatenate([-worth, prices])
    solution = linprog(losses, arrivals, np.zeros(attribute.size), rows, limits, method="highs", options=tight)
    assert solution.status in (0, 2), solution.message
    return -solution.fun if solution.status == 0 else -np.inf


def relaxations(seed):
    """The compiled value and HiGHS's, for the whole problem and for two random branches of it."""
    objective, stance, others = random_case(seed)
    levels, ladder = levels_of(objective, 0), ladder_of(objective, 0)
    starts, shown, worth, _ = corners_of(levels, stance.shown, others.values, others.weights, others.cumulative)
    level = np.repeat(np.arange(len(levels.bad)), np.diff(starts))
    charged = worth.copy()
    charge_for_entering(ladder.flat, levels.bad, starts, shown, charged)
    worth -= PRICE_OF_MOVING * np.abs(shown - levels.bad[level])

    random = np.random.default_rng(seed)
    first, last = starts[:-1].copy(), starts[1:] - 1
    pairs = []
    for _ in range(3):
        is_open = (first[level] <= np.arange(len(level))) & (np.arange(len(level)) <= last[level])
        compiled = relaxation(ladder, levels.bad, shown, charged, first, last, 0.0)[0]
        highs = relaxation_in_highs(objective, level[is_open], shown[is_open], worth[is_open], ladder.flat > 0)
        pairs.append((compiled, highs))
        split = random.integers(len(first))
        (first if random.random() < 0.5 else last)[split] = random.integers(first[split], last[split] + 1)
    return np.array(pairs)
