"""The best card on a few levels, by a MILP.

A cell is one combination of the used attributes' levels. Give each a binary z, which is 1 if it passes, and each group
of strategic rows of a class that can reach the same cells a variable a. With M above any score,

    minimise    cost of the honest good rows in cells with z = 0  +  cost of the honest bad rows in cells with z = 1
                +  cost of the good groups with a = 0  +  cost of the bad groups with a = 1
    subject to  a >= z of every cell within a bad group's reach
                a <= the sum of z over the cells within a good group's reach
                -M <= score of the cell - cutoff - M * z <= -1.

The last row says that a cell with z = 1 reaches the cut-off, and that any other falls short by 1 or more.
That settles which cells pass. Many cards do just that, so a second program finds the one nearest to a given card.
"""

import itertools
import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from lpgame.individuals.fitting.merged_rows import MergedRows
from lpgame.individuals.fitting.problem import SAME_COST, Candidate, Problem
from lpgame.model.quantities import Booleans, Floats, Integers

# Beyond these, the program takes too long, and its card starts to fit the chance patterns of the training rows.
_MOST_CELLS = 81
_MOST_LEVELS = 12
_MOST_NODES = 5_000
_MOST_POINTS = 40  # of a level, with passing and failing scores 1 apart. So few cells need no finer cards


def is_small(problem: Problem, used: Booleans) -> bool:
    """Whether a card on these attributes is within the MILP's reach."""
    sizes = [size for size in np.diff(problem.starts)[used].tolist() if size > 1]
    return sum(sizes) <= _MOST_LEVELS and math.prod(sizes) <= _MOST_CELLS


def exact_card(problem: Problem, used: Booleans, near: Candidate) -> Candidate:
    """The card of least attacked cost on these attributes. That is `near` itself, if no other beats it."""
    own_levels = [range(problem.starts[at], problem.starts[at + 1]) for at in np.flatnonzero(used)]
    cells = np.array(list(itertools.product(*own_levels)))
    has_level = np.zeros((len(cells), problem.levels))
    np.put_along_axis(has_level, cells, 1.0, axis=1)
    passes = _best_passing_cells(problem, used, cells, has_level, to_beat=near.cost)
    if passes is None:
        return near
    points = _nearest_points(problem, has_level, passes, near.points)
    return problem.best_of([near, problem.with_best_cutoff(points)])


def _best_passing_cells(
    problem: Problem, used: Booleans, cells: Integers, has_level: Floats, to_beat: float
) -> Booleans | None:
    """Solve the first program. Its variables are the points, the cut-off, z and a, in that order."""
    honest = _honest_costs(problem.bad, used, cells) - _honest_costs(problem.good, used, cells)
    bad_reach, bad_costs = _strategic_groups(problem, problem.bad, used, cells)
    good_reach, good_costs = _strategic_groups(problem, problem.good, used, cells)
    card_size = problem.levels + 1
    objective = np.concatenate([np.zeros(card_size), honest, bad_costs, -good_costs]) / problem.cost_without_classifier
    cost_of_declining_all = problem.good.stake / problem.cost_without_classifier

    most = _MOST_POINTS * cells.shape[1] + 1
    margins = np.column_stack([has_level, -np.ones(len(cells))])
    group, cell = np.nonzero(bad_reach)
    each_cell = sparse.eye_array(len(cells), format="csr")
    each_bad_group = sparse.eye_array(len(bad_reach), format="csr")
    blocks: list[list[Any]] = [
        [margins, -(most + 1) * each_cell, None, None],
        [None, each_cell[cell], -each_bad_group[group], None],
        [None, -good_reach.astype(float), None, sparse.eye_array(len(good_reach))],
        [_monotone_rows(problem, card_size), None, None, None],
    ]
    matrix = sparse.block_array(blocks)
    lower, upper = np.full(matrix.shape[0], -np.inf), np.zeros(matrix.shape[0])
    lower[: len(cells)], upper[: len(cells)] = -(most + 1), -1

    greatest = np.ones(len(objective))
    greatest[:card_size] = [*[_MOST_POINTS] * problem.levels, most]
    is_binary = np.zeros(len(objective), dtype=bool)
    is_binary[card_size : card_size + len(cells)] = True
    found = milp(
        objective,
        constraints=LinearConstraint(matrix, lower, upper),
        integrality=is_binary,
        bounds=Bounds(0, greatest),
        options={"mip_rel_gap": 0, "node_limit": _MOST_NODES},
    )
    if found.x is None or objective @ found.x + cost_of_declining_all >= to_beat - SAME_COST:
        return None
    return np.asarray(found.x[is_binary] > 0.5)


def _honest_costs(rows: MergedRows, used: Booleans, cells: Integers) -> Floats:
    """For each cell, the cost of a wrong decision on its rows that stay put."""
    positions = np.ravel_multi_index(tuple((rows.levels[:, used] - cells[0]).T), tuple(cells[-1] - cells[0] + 1))
    return np.asarray(np.bincount(positions, rows.costs, minlength=len(cells)) * (1 - rows.strategic_share))


def _strategic_groups(problem: Problem, rows: MergedRows, used: Booleans, cells: Integers) -> tuple[Booleans, Floats]:
    """The different sets of cells that a row can reach at some cost factor, and the money that rides on each."""
    if not rows.strategic_share:
        return np.zeros((0, len(cells)), dtype=bool), np.zeros(0)
    is_own_cell = (rows.levels[:, None, used] == cells).all(axis=2)
    reaches = []
    for losses in rows.losses:
        by_attribute = [
            losses[rows.loss_starts[:, at, None] + np.arange(size)] for at, size in enumerate(np.diff(problem.starts))
        ]
        # In an attribute without points, a row shows whatever loses least.
        budgets = rows.budgets - sum(by_attribute[at].min(axis=1) for at in np.flatnonzero(~used))
        shown = zip(np.flatnonzero(used), (cells - cells[0]).T, strict=True)
        loss = sum(by_attribute[at][:, levels] for at, levels in shown)
        reaches.append(np.packbits((loss < budgets[:, None]) | is_own_cell, axis=1))
    groups, group_of_row = np.unique(np.concatenate(reaches), axis=0, return_inverse=True)
    costs = np.tile(rows.costs * rows.strategic_share / len(rows.losses), len(rows.losses))
    return np.unpackbits(groups, axis=1, count=len(cells)).astype(bool), np.bincount(group_of_row, costs).astype(float)


def _monotone_rows(problem: Problem, variables: int) -> Floats:
    """Rows that are at most 0 if the points, which are the first variables, run as `monotone` says."""
    rows = [np.zeros((0, variables))]
    for attribute, direction in problem.monotone.items():
        ladder = problem.ladders[attribute]
        rises = np.diff(np.eye(ladder.stop - ladder.start, variables, ladder.start), axis=0)
        rows.append(-rises if direction == "up" else rises)
    return np.vstack(rows)


def _nearest_points(problem: Problem, has_level: Floats, passes: Booleans, near: Integers) -> Integers:
    """Whole points that pass just these cells, at the least total distance from `near`.

    The variables are how far each level's points go up, how far they go down, and the cut-off.
    """
    levels = problem.levels
    monotone = _monotone_rows(problem, levels)
    on_points = np.vstack([has_level, monotone])
    on_cutoff = np.append(-np.ones(len(has_level)), np.zeros(len(monotone)))
    lower = np.append(np.where(passes, 0, -np.inf), np.full(len(monotone), -np.inf)) - on_points @ near
    upper = np.append(np.where(passes, np.inf, -1), np.zeros(len(monotone))) - on_points @ near
    found = milp(
        np.append(np.ones(2 * levels), 0.0),
        constraints=LinearConstraint(np.column_stack([on_points, -on_points, on_cutoff]), lower, upper),
        integrality=np.ones(2 * levels + 1, dtype=int),
        bounds=Bounds(np.append(np.zeros(2 * levels), -np.inf), np.inf),
        options={"node_limit": _MOST_NODES},
    )
    if found.x is None:
        return near
    changes = np.round(found.x).astype(np.intp)
    return np.asarray(near + changes[:levels] - changes[levels:-1])
