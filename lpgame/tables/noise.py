"""Which attributes carry no information about the class.

An attribute that was counted from a table is noise unless a test rejects that its level is independent of the class.
It gets a chi-squared test for any difference, and the Cochran-Armitage test for a trend, which finds weaker ordered
columns. By Bonferroni's inequality, p = 2 min(p_difference, p_trend) is a valid p-value for the two together. The
Benjamini-Hochberg procedure then limits the expected share of noise among the attributes that pass.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc, rel_entr

from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.columns.cells import EMPTY_LABEL

_SAME_SHARES = 1e-9  # a game's shares are taken as exact, so this allows for rounding only
# Where a few columns are real, noise passes on two or three times this share of the tables, which is to stay within 5%.
FALSE_DISCOVERY_RATE = 0.02


def total_variation(good: Floats, bad: Floats) -> float:
    """Return how much a column tells: 0 if the classes spread alike over its levels, and 1 if they never meet."""
    return float(np.abs(good - bad).sum() / 2)


def information_value(good: Floats, bad: Floats) -> float:
    """Return the lenders' measure of how much a column tells, from each class's shares of its levels. None is 0."""
    return float((good - bad) @ np.log(good / bad))


def find_noise(game: Game, effective_rows: Floats | None = None) -> dict[str, float]:
    """Return the attributes that are not shown to depend on the class, each with its p-value.

    Those that were counted from a table are tested. The shares of any others are taken as exact. `effective_rows` says
    how many good and bad rows the counts are worth, where they are sums of weights.
    """
    p_values = p_values_of(game, effective_rows)
    exact = [each for each in game.attributes if each.sample is None]
    passed = discoveries(p_values) | {
        each.name for each in exact if total_variation(each.good, each.bad) > _SAME_SHARES
    }
    return {name: p_values.get(name, 1.0) for name in game.names if name not in passed}


def p_values_of(game: Game, effective_rows: Floats | None) -> dict[str, float]:
    """Return the p-value of each attribute that was counted from a table.

    A column with one level is left out. It cannot pass by chance, so it makes the test no stricter for the others.
    """
    p_values = {}
    for attribute in game.attributes:
        if (sample := attribute.sample) is not None and sample.any(axis=0).sum() > 1:
            if effective_rows is not None:
                sample = sample * (effective_rows / sample.sum(axis=1))[:, None]
            # Empty cells have no place in the order, and at its end they could hide a trend.
            is_ordered = np.array([level != EMPTY_LABEL for level in attribute.levels])
            p_values[attribute.name] = _independence_p_value(sample, is_ordered)
    return p_values


def discoveries(p_values: Mapping[str, float], rate: float = FALSE_DISCOVERY_RATE) -> set[str]:
    """Return the names that Benjamini and Hochberg accept. scipy.stats, which has their method, is slow to import."""
    ranked = enumerate(sorted(p_values.values()), start=1)
    greatest = max((each for rank, each in ranked if each * (len(p_values) / rank) <= rate), default=-1.0)
    return {name for name, each in p_values.items() if each <= greatest}


def _independence_p_value(sample: Floats, is_ordered: Booleans) -> float:
    """Return the p-value of both tests together, from the counts of rows by class and level."""
    observed = sample[:, sample.any(axis=0)]
    levels = observed.shape[1]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    pearson = ((observed - expected) ** 2 / expected).sum()
    likelihood_ratio = max(0.0, 2 * rel_entr(observed, expected).sum())
    # Pearson's statistic is too large where a class is rare, and the likelihood ratio where levels have few rows.
    difference = min(pearson, likelihood_ratio)
    if levels == 2:  # any difference is a trend, so there is only one test
        return float(chdtrc(1, difference))
    trend = min(_cochran_armitage(sample[:, sample.any(axis=0) & is_ordered]), difference)
    smaller = min(chdtrc(levels - 1, difference), chdtrc(1, trend))
    return min(1.0, 2 * float(smaller))  # Bonferroni's correction for the two tests


def _cochran_armitage(observed: Floats) -> float:
    """Return the number of rows times the squared correlation between a row's class and the position of its level."""
    if not observed.any(axis=1).all():  # a whole class has empty cells
        return 0.0
    classes, positions = np.indices(observed.shape)
    covariance = np.cov(classes.ravel(), positions.ravel(), aweights=observed.ravel(), bias=True)
    return float(observed.sum() * covariance[0, 1] ** 2 / (covariance[0, 0] * covariance[1, 1]))
