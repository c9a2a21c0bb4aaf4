"""The best parameter T of a family: a grid search over its range, refined around the highest peaks.

The objective jumps wherever a level falls off a step of the others' score, so nothing here assumes that it is smooth.
The grid includes the values of T that lie exactly on the highest steps, which an even grid would miss.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lpgame.game.search.objectives import Objective
from lpgame.game.search.precision import EQUAL_VALUE
from lpgame.model.quantities import Floats, Integers
from lpgame.model.score_distribution import ScoreDistribution

# More points, steps or peaks make it less likely that a narrow maximum is missed, and take longer.
_GRID_POINTS = 65
_MAX_STEPS = 64
_MAX_PEAKS = 3

_SURROUNDINGS = np.array([-1, -0.3, -0.1, 0.1, 0.3, 1])  # the grid of a local scan, in spacings from a known T
_ZOOM = np.array([-0.75, -0.5, -0.25, 0.25, 0.5, 0.75])  # new points, as shares of the way to a peak's neighbours
_MAX_ROUNDS = 40  # a safeguard only: each round quarters the gaps around a peak
_FINEST_GAP = 10  # times the tolerance, in spacings: refinement ends there even at a cliff, whose slope never settles
_RIVAL_MARGIN = 0.01  # a peak this far below the best may still win at finer bins
_TINY_GAP = 1e-300  # stands for a gap of 0 in a division


class Peak(NamedTuple):
    """A local maximum of the objective over T."""

    parameter: float
    value: float


def scan_peaks(
    objective: Objective,
    index: int,
    others: ScoreDistribution,
    *,
    tolerance: float,
    known: Sequence[float],
    local: bool,
    rounds: int = _MAX_ROUNDS,
) -> list[Peak]:
    """Return the best T of attribute `index`, followed by any separate peaks that are nearly as high.

    The `known` values of T are always tried. A `local` scan lays its grid around them, and not over the whole range.
    """
    game = objective.game
    family, share = game.attributes[index].family, game.strategic_share
    assert family is not None
    part = float(game.parts[index][0])

    def values_at(parameters: Floats) -> Floats:
        return objective.value(family.observed_shares(parameters, part, share), others)

    spacing = (family.high - family.low) / (_GRID_POINTS - 1)
    if local:
        grid = np.add.outer(known, spacing * _SURROUNDINGS).ravel()
    else:
        grid = np.append(np.linspace(family.low, family.high, _GRID_POINTS), [family.stay, *family.mimicking(share)])
    highest_steps = others.values[np.argsort(-others.mass, kind="stable")[:_MAX_STEPS]]
    on_steps = family.reaching(objective.greatest_passing_ratios(highest_steps), share)

    points = np.unique(np.concatenate([known, grid, on_steps]).clip(family.low, family.high))
    values = values_at(points)
    for _ in range(rounds):
        closer = _closer_points(points, values, tolerance, spacing)
        if len(closer) == 0:
            break
        points, order = np.unique(np.concatenate([points, closer]), return_index=True)
        values = np.concatenate([values, values_at(closer)])[order]
    return _best_peaks(points, values, family.stay, spacing)


def _best_peaks(points: Floats, values: Floats, stay: float, spacing: float) -> list[Peak]:
    """Return the highest point and its rivals. Of equally high points, the one that moves least comes first."""
    tied = np.flatnonzero(values >= values.max() - EQUAL_VALUE)
    chosen = [tied[np.abs(points[tied] - stay).argmin()]]
    for peak in _local_maxima(values):
        is_separate = np.abs(points[chosen] - points[peak]).min() > spacing / 2
        if is_separate and values[peak] >= values.max() - _RIVAL_MARGIN:
            chosen.append(peak)
    return [Peak(float(points[each]), float(values[each])) for each in chosen[:_MAX_PEAKS]]


def _local_maxima(values: Floats) -> Integers:
    """Return the positions of the local maxima, the highest first. A plateau counts once."""
    padded = np.concatenate([[-np.inf], values, [-np.inf]])
    peaks = np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]))
    return peaks[np.argsort(-values[peaks], kind="stable")]


def _closer_points(points: Floats, values: Floats, tolerance: float, spacing: float) -> Floats:
    """Return new points around those of the highest peaks that might still hide a better value."""
    peaks = _local_maxima(values)[:_MAX_PEAKS]
    neighbours = np.stack([peaks - 1, peaks + 1]).clip(0, len(points) - 1)  # the left ones, then the right ones
    gaps = np.abs(points[neighbours] - points[peaks])
    drops = values[peaks] - values[neighbours]

    # The slope on one side, carried across the gap on the other, says how much may be hidden there.
    hidden = (drops / np.maximum(gaps, _TINY_GAP) * gaps[::-1]).max(axis=0)
    is_at_an_end = gaps.min(axis=0) == 0
    hidden = np.where(is_at_an_end, drops.max(axis=0), hidden)

    may_win = values[peaks] + hidden > values.max() + tolerance
    has_room = gaps.max(axis=0) > _FINEST_GAP * tolerance * spacing
    offsets = _ZOOM[:, None] * np.where(_ZOOM[:, None] < 0, gaps[0], gaps[1])
    return np.setdiff1d((points[peaks] + offsets)[:, may_win & has_room], points)
