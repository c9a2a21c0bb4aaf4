"""Pairs of columns that go together within a class, where the model takes them to be independent."""

import itertools

import numpy as np

from lpgame.model.quantities import Floats
from lpgame.validation.study import Fold

STRONG = 0.6
_ROWS = 20_000


def dependent_pairs(stage: Fold) -> list[tuple[str, str, float]]:
    """The strong pairs, strongest first. Strength runs from 0 to 1, and reads like a correlation."""
    is_bad = stage.is_bad[:_ROWS]
    columns = {name: np.unique(levels[:_ROWS], return_inverse=True) for name, levels in stage.levels.items()}
    pairs = []
    for (first, (rows, one)), (second, (cells, other)) in itertools.combinations(columns.items(), 2):
        shape = (2, len(rows), len(cells))
        counts = np.bincount(np.ravel_multi_index((is_bad, one, other), shape), minlength=np.prod(shape)).reshape(shape)
        strength = sum(_strength(each.astype(float)) * each.sum() for each in counts if each.any()) / len(is_bad)
        pairs.append((first, second, float(strength)))
    return sorted((pair for pair in pairs if pair[2] >= STRONG), key=lambda pair: -pair[2])


def _strength(counts: Floats) -> float:
    """The greater of Linfoot's informational correlation and Cramér's V, each less what chance gives.

    The first suits many ordered levels, and the second catches copies of a rare flag.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    total, rank = counts.sum(), min(counts.shape) - 1
    if rank == 0:
        return 0.0
    lift = counts * total / np.outer(counts.sum(axis=1), counts.sum(axis=0))
    chance = (counts.shape[0] - 1) * (counts.shape[1] - 1) / (total - 1)
    information = (counts[counts > 0] * np.log(lift[counts > 0])).sum() / total - chance / 2
    phi_squared = (counts * lift).sum() / total - 1 - chance
    return float(np.sqrt(max(1 - np.exp(-2 * information), phi_squared / rank, 0.0)))
