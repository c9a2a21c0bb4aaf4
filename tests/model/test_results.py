import numpy as np
import pytest

import lpgame as lg
from lpgame.model.strategy import rebalanced, with_exact_rows

GAME = lg.Game([lg.Attribute("home", [20, 80], [70, 30], cost=lg.flat(10))], 100, miss_cost=2, false_alarm_cost=2)
TODAY = lg.evaluate(GAME)  # gains 30, at an error of 0.25


@pytest.mark.parametrize(
    ("bound", "out_of_time", "status", "gap"),
    [(30, True, "optimal", 0), (40, False, "best_found", 0.1), (40, True, "time_limit", 0.1)],
)
def test_the_bound_decides_the_status(bound, out_of_time, status, gap):
    result = lg.Result.of(TODAY, bound, "joint", out_of_time)
    assert result.status == status and result.gap == pytest.approx(gap)


def test_a_bound_below_the_gain_is_refused():
    with pytest.raises(lg.SolverError, match="above the bound of 29"):
        lg.Result.of(TODAY, 29, "joint")


def test_the_ranges_cover_the_rivals():
    mimicry = lg.evaluate(GAME, {"home": [[0.2, 0.5], [0, 0.3]]})
    result = lg.Result.of(mimicry, 95, "joint", rivals=[TODAY])
    assert result.error_range == pytest.approx((0.25, 0.5))
    assert result.expected_cost_range == pytest.approx((0.5, 1))


def test_rows_of_flows_are_brought_to_their_sums():
    (flows,) = with_exact_rows(GAME, [np.array([[0.2, 0.5000005], [0, 0.3]])])
    assert flows.sum(axis=1) == pytest.approx([0.7, 0.3], abs=1e-15)
    assert rebalanced(np.array([[1.0, 3.0], [0, 0]]), np.array([0.5, 0.5])).tolist() == [[0.125, 0.375], [0, 0.5]]
