"""Which attributes carry no information about the class.

An attribute that was counted from a table is noise unless a test rejects that its level is independent of the class.
It gets a chi-squared test for any difference, and the Cochran-Armitage test for a trend, which finds weaker ordered
columns. By Bonferroni's inequality, p = 2 min(p_difference, p_trend) is a valid p-value for the two together. The
Benjamini-Hochberg procedure then limits the expected share of noise among the attributes that pass.
"""

import numpy as np
from scipy.special import chdtrc, rel_entr

from lpgame.model.game import Game
from lpgame.model.quantities import Booleans, Floats
from lpgame.tables.columns.cells import EMPTY_LABEL

_SAME_SHARES = 1e-9  # a game's shares are taken as exact, so this allows for rounding only
# Where a few columns are real, noise passes on two or three times this share of the tables, which is to stay within 5%.
_FALSE_DISCOVERY_RATE = 0.02


def total_variation(good: Floats, bad: Floats) -> float:
    """Return how much a column tells: 0 if the classes spread alike over its levels, and 1 if they never meet."""
    return float(np.abs(good - bad).sum() / 2)


def find_noise(game: Game, effective_rows: Floats | None = None) -> dict[str, float]:
    """Return the attributes that are not shown to depend on the class, each with its p-value.

    Those that were counted from a table are tested. The shares of any others are taken as exact. `effective_rows` says
    how many good and bad rows the counts are worth, where they are sums of weights.
    """
    samples = {each.name: each.sample for each in game.attributes if each.sample is not None}
    if effective_rows is not None:
        samples = {name: own * (effective_rows / own.sum(axis=1))[:, None] for name, own in samples.items()}
    exact = [each for each in game.attributes if each.sample is None]
    noise = {each.name: 1.0 for each in exact if total_variation(each.good, each.bad) <= _SAME_SHARES}
    if not samples:
        return noise
    p_values = {}
    for name, sample in samples.items():
        # Empty cells have no place in the order, and at its end they could hide a trend.
        is_ordered = np.array([level != EMPTY_LABEL for level in game.attribute(name).levels])
        p_values[name] = _independence_p_value(sample, is_ordered)
    # A column with one level cannot pass by chance, so it makes the test no stricter for the others.
    tested = [name for name, sample in samples.items() if sample.any(axis=0).sum() > 1]
    greatest = _greatest_discovery([p_values[name] for name in tested])
    passed = {name for name in tested if p_values[name] <= greatest}
    return noise | {name: p_value for name, p_value in p_values.items() if name not in passed}


def _greatest_discovery(p_values: list[float]) -> float:
    """Return the greatest p-value that Benjamini and Hochberg accept. scipy.stats, which has it, is slow to import."""
    ranked = enumerate(sorted(p_values), start=1)
    return max((each for rank, each in ranked if each * (len(p_values) / rank) <= _FALSE_DISCOVERY_RATE), default=-1.0)


def _independence_p_value(sample: Floats, is_ordered: Booleans) -> float:
    """Return the p-value of both tests together, from the counts of rows by class and level."""
    observed = sample[:, sample.any(axis=0)]
    levels = observed.shape[1]
    if levels == 1:
        return 1.0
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
