"""Which attributes carry no information about the class."""

import numpy as np
from scipy.special import chdtrc, rel_entr

from lpgame.analysis.study import Study
from lpgame.model.arrays import Booleans, Floats
from lpgame.model.game import Game
from lpgame.tables.binning import Levels

_SAME_SHARES = 1e-9  # a game's shares are taken as exact, so this allows for rounding only
_FALSE_DISCOVERY_RATE = 0.001  # strict, since a search prefers just those chance patterns that look best
_FEW_ROWS = 200  # below this the rate rises in proportion, or no column of a tiny table could pass


def total_variation(good: Floats, bad: Floats) -> float:
    """How much a column tells: 0 if the classes spread alike over its levels, and 1 if they never meet."""
    return float(np.abs(good - bad).sum() / 2)


def find_noise(subject: Game | Study) -> dict[str, float]:
    """The attributes that are not shown to depend on the class, each with its p-value."""
    if isinstance(subject, Game):
        return {each.name: 1.0 for each in subject.attributes if total_variation(each.good, each.bad) <= _SAME_SHARES}
    rows = subject.training
    p_values = {name: _independence_p_value(levels, rows.is_bad) for name, levels in rows.levels.items()}
    rate = _FALSE_DISCOVERY_RATE * max(1.0, _FEW_ROWS / len(rows.is_bad))
    cutoff = _benjamini_hochberg_cutoff(np.array(list(p_values.values())), rate)
    return {name: p_value for name, p_value in p_values.items() if p_value > cutoff}


def _benjamini_hochberg_cutoff(p_values: Floats, rate: float) -> float:
    """The greatest p-value that counts as a discovery among so many tests."""
    ordered = np.sort(p_values)
    limits = rate * np.arange(1, len(ordered) + 1) / len(ordered)
    return float(ordered[ordered <= limits].max(initial=0.0))


def _independence_p_value(levels: Levels, is_bad: Booleans) -> float:
    """Of two tests: for any difference between the classes, and for a trend, which finds weaker columns."""
    present, positions = np.unique(levels, return_inverse=True)
    if len(present) == 1:
        return 1.0
    observed = np.array([np.bincount(positions[rows], minlength=len(present)) for rows in (~is_bad, is_bad)])
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / len(levels)
    pearson = ((observed - expected) ** 2 / expected).sum()
    likelihood_ratio = max(0.0, 2 * rel_entr(observed, expected).sum())
    # Pearson's statistic is too large where a class is rare, and the likelihood ratio where levels have few rows.
    difference = min(pearson, likelihood_ratio)
    cochran_armitage = len(levels) * np.corrcoef(positions, is_bad)[0, 1] ** 2
    trend = min(cochran_armitage, difference)
    smaller = min(chdtrc(len(present) - 1, difference), chdtrc(1, trend))
    return min(1.0, 2 * float(smaller))  # Bonferroni's correction for the two tests
