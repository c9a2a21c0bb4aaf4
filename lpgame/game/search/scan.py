"""The best parameter T of a family: a grid over its range, and then ever finer grids around the best point.

The objective jumps wherever a level falls off a step of the others' score, so nothing here assumes that it is smooth.
The grid includes the values of T that lie exactly on the highest steps, which an even grid would miss.
"""

import numpy as np

from lpgame.game.search.objectives import EQUAL_VALUE, Objective
from lpgame.model.quantities import Floats
from lpgame.model.score_distribution import ScoreDistribution

# More points or steps make it less likely that a narrow maximum is missed, and take longer.
_GRID_POINTS = 65
_MAX_STEPS = 64
_ZOOM = 4  # each further grid is so many times finer
_SURROUNDINGS = np.linspace(-1, 1, 2 * _ZOOM + 1)  # such a grid, in spacings of the one before


def best_parameter(
    objective: Objective, index: int, others: ScoreDistribution, *, tolerance: float, known: float, local: bool
) -> float:
    """Return the best T of attribute `index`, to within `tolerance` of its range.

    The `known` T is always tried. A `local` scan lays its first grid around that, and not over the whole range.
    """
    game = objective.game
    family, share = game.attributes[index].family, game.strategic_share
    assert family is not None
    part, is_binned = float(game.parts[index][0]), game.attributes[index].rebin is not None

    def best_of(points: Floats) -> float:
        """Of equally high points, the one that moves least, unless bins have only flattened the top of a peak."""
        points = np.unique(points.clip(family.low, family.high))
        values = objective.value(family.observed_shares(points, part, share), others)
        tied = points[values >= values.max() - EQUAL_VALUE]
        preferred = tied.mean() if is_binned and family.stay not in tied else family.stay
        return float(tied[np.abs(tied - preferred).argmin()])

    width = family.high - family.low
    spacing = width / (_GRID_POINTS - 1)
    grid = known + spacing * _SURROUNDINGS
    if not local:
        grid = np.append(np.linspace(family.low, family.high, _GRID_POINTS), [family.stay, *family.mimicking(share)])
    highest_steps = others.values[np.argsort(-others.mass, kind="stable")[:_MAX_STEPS]]
    on_steps = family.reaching(objective.greatest_passing_ratios(highest_steps), share)
    best = best_of(np.concatenate([[known], grid, on_steps]))
    while spacing > tolerance * width:
        best = best_of(best + spacing * _SURROUNDINGS)
        spacing /= _ZOOM
    return best
