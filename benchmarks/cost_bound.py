"""The bound on any rule beside the hardened card, on the card's own training rows, and the CPU time of each."""

import time
import warnings

import numpy as np

import lpgame as lg
from measure import header, row
from lpgame.scorecards.fit.settings import COST_FACTORS
from scorecards import TABLES, case

REPEATS = 5


def cpu_timed(function, *arguments):
    """The median CPU time in seconds, and the answer. A first call loads the compiled code."""
    answer, times = function(*arguments), []
    for _ in range(REPEATS):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return float(np.median(times)), answer


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "No card beats")
    header("Scenario", "Bound", "Card", "Gap", "Time of the bound", "Time of the fit", "Ratio")
    for name in TABLES:
        table, scenario = case(name)
        bounding, bound = cpu_timed(lg.cost_bound, table, scenario)
        fitting, card = cpu_timed(lg.fit_scorecard, table, scenario)
        cost = np.mean([lg.frozen_attack(table, scenario, card, cost_factor=at).expected_cost for at in COST_FACTORS])
        assert bound.is_exact
        shares = np.array([bound.cost, cost, cost - bound.cost]) / bound.cost_without_classifier
        row(
            name,
            *(f"{each:.3f}" for each in shares),
            f"{bounding:.2f} s",
            f"{fitting:.2f} s",
            f"{bounding / fitting:.2f}",
        )
