import numpy as np
import pytest

from lpgame.model.score_distribution import EARNINGS, PLAYERS, ScoreDistribution, sum_with_error


@pytest.mark.parametrize("seed", range(4))
def test_the_stated_error_of_condensing_holds_against_enumeration(seed):
    random = np.random.default_rng(seed)
    values, shares = random.normal(size=(4, 9)), random.dirichlet(np.ones(9), 4)
    terms = [ScoreDistribution.of(row, mass, mass) for row, mass in zip(values, shares, strict=True)]
    condensed, error = sum_with_error(terms, size=40)
    sums, masses = sum(np.meshgrid(*values)), np.prod(np.meshgrid(*shares), axis=0)
    limits = np.linspace(-4, 4, 81)
    exact = [masses[sums <= limit].sum() for limit in limits]
    assert len(condensed) < sums.size
    assert np.abs(condensed.below(limits)[PLAYERS] - exact).max() <= error < 0.1
    assert condensed.weights[EARNINGS].sum() == pytest.approx(4)  # each term earns 1
