"""The best parameter of a family: a scan of its range, then a closer look at each high point.

Nothing here assumes that the objective is smooth, so cliffs and ties are found like other maxima.
"""

from collections.abc import Sequence

import numpy as np

from lpgame.equilibrium.search.objectives import Objective
from lpgame.model.quantities import Floats, Integers
from lpgame.model.score_distribution import ScoreDistribution

_GRID_POINTS = 65
_PEAKS = 3
_ZOOM = np.array([-0.75, -0.5, -0.25, 0.25, 0.5, 0.75])
_SURROUNDINGS = np.array([-1, -0.3, -0.1, 0.1, 0.3, 1])
_STEPS = 64
_RIVAL = 0.01  # a peak this far below the best may still win at finer bins


def high_points(
    objective: Objective,
    index: int,
    others: ScoreDistribution,
    tolerance: float,
    known: Sequence[float],
    local: bool,
    rounds: int = 40,
) -> list[tuple[float, float]]:
    """The best T with its value, then any rival peaks. With `local`, only the surroundings of `known` count."""
    game = objective.game
    family, part, share = game.attributes[index].family, float(game.parts[index][0]), game.strategic_share
    assert family is not None

    def values(parameters: Floats) -> Floats:
        return objective.value(family.observed_shares(parameters, part, share), others)

    spacing = (family.high - family.low) / (_GRID_POINTS - 1)
    if local:
        grid = np.add.outer(known, spacing * _SURROUNDINGS).ravel()
    else:
        grid = np.append(np.linspace(family.low, family.high, _GRID_POINTS), [family.stay, *family.mimicking(share)])
    steps = others.values[np.argsort(-others.mass, kind="stable")[:_STEPS]]
    on_steps = family.reaching(game.threshold * np.exp(np.minimum(-steps, 60.0)), share)
    points = np.unique(np.concatenate([known, grid, on_steps]).clip(family.low, family.high))
    heights = values(points)
    for _ in range(rounds):
        if not len(closer := _closer_points(points, heights, tolerance, spacing)):
            break
        points, order = np.unique(np.concatenate([points, closer]), return_index=True)
        heights = np.concatenate([heights, values(closer)])[order]

    tied = np.flatnonzero(heights >= heights.max() - 1e-12)
    chosen = [tied[np.abs(points[tied] - family.stay).argmin()]]
    for peak in _peaks(heights):
        if heights[peak] >= heights.max() - _RIVAL and np.abs(points[chosen] - points[peak]).min() > spacing / 2:
            chosen.append(peak)
    return [(float(points[each]), float(heights[each])) for each in chosen[:_PEAKS]]


def _peaks(heights: Floats) -> Integers:
    """The local maxima, highest first. A plateau counts once."""
    padded = np.concatenate([[-np.inf], heights, [-np.inf]])
    peaks = np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:]))
    return peaks[np.argsort(-heights[peaks], kind="stable")]


def _closer_points(points: Floats, heights: Floats, tolerance: float, spacing: float) -> Floats:
    """New points around the highest peaks that might still hide something higher."""
    peaks = _peaks(heights)[:_PEAKS]
    neighbours = np.stack([peaks - 1, peaks + 1]).clip(0, len(points) - 1)
    reach, drop = np.abs(points[neighbours] - points[peaks]), heights[peaks] - heights[neighbours]
    # The slope on one side, carried across the gap on the other, says how much may be hidden there.
    hidden = (drop / np.maximum(reach, 1e-300) * reach[::-1]).max(axis=0)
    hidden = np.where(reach.min(axis=0) == 0, drop.max(axis=0), hidden)
    unsettled = (heights[peaks] + hidden > heights.max() + tolerance) & (reach.max(axis=0) > 10 * tolerance * spacing)
    offsets = _ZOOM[:, None] * np.where(_ZOOM[:, None] < 0, reach[0], reach[1])
    return np.setdiff1d((points[peaks] + offsets)[:, unsettled], points)
