"""Bad rates in groups, against scipy's binomial and against repeated samples."""

import numpy as np
import pytest
from scipy import stats

from lpgame.scorecards.advice.odds import Sample, band_edges


def sample(is_bad, weights=None, applicants=None):
    weights = np.ones(len(is_bad)) if weights is None else weights
    return Sample(is_bad, weights / weights.sum(), np.arange(len(is_bad)) if applicants is None else applicants)


@pytest.mark.parametrize("copies", [1, 3])
def test_equal_applicants_get_the_exact_binomial_interval_however_often_they_are_copied(copies):
    counts = [(0, 40), (7, 50), (20, 20)]
    is_bad = np.concatenate([np.arange(rows) < bad for bad, rows in counts]).repeat(copies)
    rows = sample(is_bad, applicants=np.arange(110).repeat(copies))
    groups = rows.grouped(np.repeat([0, 1, 2], [40, 50, 20]).repeat(copies), 4)
    exact = [tuple(stats.binomtest(*each).proportion_ci()) for each in counts]
    assert np.transpose(groups.intervals()) == pytest.approx(np.array([*exact, (0, 1)]))
    assert groups.bad_rates == pytest.approx([0, 0.14, 1, np.nan], nan_ok=True)


def test_the_interval_holds_its_95_percent_where_bad_rows_count_for_more():
    random, truth, held = np.random.default_rng(0), 0.05 * 10 / (0.05 * 10 + 0.95), []
    for _ in range(1000):
        is_bad = random.random(600) < 0.05
        weights = np.where(is_bad, 10, 1) * random.uniform(0.2, 2, 600)
        (low,), (high,) = sample(is_bad, weights).grouped(np.zeros(600), 1).intervals()
        held.append(low <= truth <= high)
    assert 0.935 < np.mean(held) < 0.985


@pytest.mark.parametrize(
    ("scores", "cutoff", "count", "edges"),
    [
        (np.arange(100), 30, 10, list(range(10, 100, 10))),
        (np.arange(100), 2, 3, [2, 51]),
        (np.arange(100), 40, 1, [40]),
        (np.arange(100), 500, 2, [50]),
        (np.repeat([0, 10, 20], 30), 15, 10, [10, 15]),
        (np.zeros(50), 0, 10, []),
    ],
)
def test_bands_have_equal_shares_and_the_cutoff_is_an_edge(scores, cutoff, count, edges):
    assert band_edges(scores, np.full(len(scores), 1 / len(scores)), cutoff, count).tolist() == edges
