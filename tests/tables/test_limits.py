import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables.applicants import read_applicants
from lpgame.tables.limits import check_limits

CALLS = {
    "audit": lg.audit,
    "fit": lg.fit_scorecard,
    "compare": lg.compare_rules,
    "plan": lambda table, scenario: lg.plan_verification(table, scenario, against="individuals"),
}


def case(columns, levels, checks=1):
    rows = np.arange(4 * levels)
    table = pd.DataFrame({f"c{index}": rows // 4 for index in range(columns)} | {"y": rows % 2})
    attributes = {name: {"per_level": 1, "edges": list(range(1, levels))} for name in table.columns[:-1]}
    listed = [lg.Check(f"check {index}", 1, {"c0": lg.fixed()}) for index in range(checks)]
    return table, lg.Scenario(label="y", bad=1, profit=100, attributes=attributes, checks=listed)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("columns", "levels", "message"),
    [(1, 501, "'c0' has 501 levels.* 500. Give it fewer bins"), (4, 400, "1,600 levels together.* 1,500. Give fewer")],
)
def test_too_many_levels_are_refused(call, columns, levels, message):
    with pytest.raises(lg.LpgameError, match=message):
        CALLS[call](*case(columns, levels))


@pytest.mark.parametrize("call", ["audit", "plan"])
def test_too_many_checks_are_refused(call):
    with pytest.raises(lg.LpgameError, match=r"21 checks.* 20\. Remove"):
        CALLS[call](*case(1, 5, checks=21))


@pytest.mark.parametrize(("columns", "levels"), [(1, 500), (150, 10)])
def test_a_table_at_the_limits_is_allowed(columns, levels):
    table, scenario = case(columns, levels, checks=20)
    check_limits(read_applicants(table, scenario), scenario.checks)
