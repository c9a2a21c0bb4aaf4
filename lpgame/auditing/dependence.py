"""Pairs of columns that go together within a class, where the model takes them to be independent.

Within each class, a pair's strength is the greater of two measures of its contingency table, with r rows and c columns:

    Linfoot's informational correlation   sqrt(1 - exp(-2 I)), for the mutual information I
    Cramér's V                            sqrt(phi^2 / (min(r, c) - 1)), for phi^2 = chi^2 / n

The first suits many ordered levels, and the second catches copies of a rare flag. Both run from 0 to 1 and read like a
correlation. By chance alone, phi^2 and 2 I are about (r - 1)(c - 1) / (n - 1), so that much is taken off each.
"""

import itertools
from typing import NamedTuple

import numpy as np

from lpgame.model.quantities import Booleans, Floats, Integers
from lpgame.tables.applicants import Applicants

STRONG = 0.6  # the least strength that is reported: a lower one would name more pairs that do little harm
_MOST_ROWS = 20_000  # every pair of columns is counted, and a strong pair shows in a sample; the rows are shuffled


class DependentPair(NamedTuple):
    """Two columns, and how strongly they go together within a class."""

    first: str
    second: str
    strength: float


def dependent_pairs(rows: Applicants) -> list[DependentPair]:
    """Return the strong pairs, the strongest first."""
    is_bad = rows.is_bad[:_MOST_ROWS]
    levels = {name: rows.levels(bins)[:_MOST_ROWS] for name, bins in rows.bins.items()}
    codes = {name: np.unique(own, return_inverse=True)[1] for name, own in levels.items()}
    weights = rows.book.take(slice(_MOST_ROWS)).weights
    pairs = []
    for first, second in itertools.combinations(codes, 2):
        if any(first in group and second in group for group in rows.scenario.groups):
            continue
        strength = _strength_within_classes(codes[first], codes[second], is_bad, weights)
        if strength >= STRONG:
            pairs.append(DependentPair(first, second, strength))
    return sorted(pairs, key=lambda pair: -pair.strength)


def _strength_within_classes(first: Integers, second: Integers, is_bad: Booleans, weights: Floats | None) -> float:
    """Return the mean of the two classes' strengths, weighted by their rows. Levels are numbered from 0."""
    shape = (2, first.max() + 1, second.max() + 1)
    cells = np.ravel_multi_index((is_bad, first, second), shape)
    tables = np.bincount(cells, weights, minlength=np.prod(shape)).reshape(shape)
    weighted = sum(_strength(table.astype(float)) * table.sum() for table in tables if table.any())
    return float(weighted / tables.sum())


def _strength(counts: Floats) -> float:
    """Return the strength of one contingency table."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    rows, columns = counts.shape
    if min(rows, columns) == 1:
        return 0.0
    total = counts.sum()
    lift = counts * total / np.outer(counts.sum(axis=1), counts.sum(axis=0))  # observed over expected
    by_chance = (rows - 1) * (columns - 1) / max(total - 1, 1)  # weights can sum to less than two rows
    occupied = counts > 0
    information = (counts[occupied] * np.log(lift[occupied])).sum() / total - by_chance / 2
    phi_squared = (counts * lift).sum() / total - 1 - by_chance
    linfoot_squared = 1 - np.exp(-2 * information)
    cramer_squared = phi_squared / (min(rows, columns) - 1)
    return float(np.sqrt(max(linfoot_squared, cramer_squared, 0.0)))
