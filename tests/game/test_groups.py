"""Columns that go together are one attribute of the paper's game, and their MILP runs on a network."""

import math
import tomllib

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path

import lpgame as lg
from lpgame.game.milp import corners
from scorecards.attack.test_consistent_lies import made_up, stakes
from support import assert_invariants, best_by_pass_sets, enumerated


def crossed_table(seed, sizes, rows=600):
    """Columns that depend on each other, so that some combinations have no row. The first has empty cells."""
    random = np.random.default_rng(seed)
    is_bad = random.random(rows) < 0.4
    common = random.normal(is_bad * 1.0)
    table = pd.DataFrame({f"x{at}": (common + random.normal(0, 0.6, rows)).round(2) for at in range(len(sizes))})
    table.loc[: rows // 20, "x0"] = np.nan
    costs = [
        {"per_level": random.uniform(50, 400)},
        {"per_unit": {"up": 90, "down": random.choice([200, math.inf])}},
        {"flat": random.choice([0, 150])},
    ]
    attributes = {name: cost | {"bins": size} for name, cost, size in zip(table, costs, sizes, strict=False)}
    return table.assign(y=is_bad * 1), stakes(attributes, together=[list(attributes)], miss_cost=random.uniform(1, 3))


def test_a_group_has_the_combinations_of_the_rows_and_each_columns_own_price():
    table, scenario = crossed_table(0, [3, 3])
    (group,) = lg.build_game(table, scenario).attributes
    apart, binned = lg.build_game(table, scenario.changed(together=[])), lg.bin_table(table, scenario)
    counts = binned.groupby(["x0", "x1"], observed=True)["y"].sum()
    assert group.name == "x0 & x1" and group.levels == tuple(f"x0: {one} & x1: {other}" for one, other in counts.index)
    np.testing.assert_allclose(group.bad, (counts + 1) / (counts + 1).sum())
    codes = counts.index.codes
    prices = [each.move_costs[np.ix_(own, own)] for each, own in zip(apart.attributes, codes, strict=True)]
    np.testing.assert_allclose(group.move_costs, sum(prices))


def test_a_follower_is_together_with_its_driver_and_free():
    table, scenario, _ = made_up(0, rows=200)
    game = lg.build_game(
        table, scenario.changed(profit={"income": 600, "dti": 300, "years": 0, "policy": 100, "vehicle": 0})
    )
    assert game.names == ("income & dti", "years", "policy", "vehicle")
    flows = pd.DataFrame(game.attributes[0].move_costs, *[game.attributes[0].levels] * 2)
    assert flows.loc["income: <5 & dti: 30+", "income: <5 & dti: <30"] == 0 and (game.parts[0] == 900).all()


@pytest.mark.parametrize("seed", range(6))
def test_every_move_costs_its_cheapest_path_on_a_sparse_network(seed):
    (group,) = lg.build_game(*crossed_table(seed, [6, 6, 3])).attributes
    sources, targets, costs = group.network
    arcs = np.full(group.move_costs.shape, np.inf)
    arcs[sources, targets] = costs
    np.testing.assert_allclose(shortest_path(csgraph_from_dense(arcs, null_value=np.inf)), group.move_costs)
    assert len(costs) < np.isfinite(group.move_costs).sum() / 3


def test_a_cost_with_a_cheaper_detour_has_no_network():
    squared = lg.Attribute("x", [1] * 60, [1] * 60, cost=lg.per_unit(1, power=2), values=range(60))
    assert squared.network is None
    with pytest.raises(lg.LpgameError, match="form='flow'"):
        lg.formulate(lg.Game([squared], 100), "x", form="ladder")


@pytest.mark.parametrize("seed", range(4))
def test_the_network_has_the_optimum_of_enumeration(seed):
    game = lg.build_game(*crossed_table(seed, [2, 2]))
    program = lg.formulate(game, form="ladder")
    result = program.solve(model=program.to_pyomo())
    assert result.status == "optimal" and result.gain == pytest.approx(best_by_pass_sets(game), abs=1e-2)
    assert_invariants(result)


@pytest.mark.parametrize("seed", range(3))
def test_many_levels_are_proven_with_the_gain_of_the_flow_form(seed):
    game = lg.build_game(*crossed_table(seed, [8, 8], rows=3000))
    result, program = lg.solve(game), lg.formulate(game, form="flow")
    assert game.attributes[0].size > 50 and result.status == "optimal"
    assert result.gain == pytest.approx(program.solve(model=program.to_pyomo()).gain, abs=1e-2)
    assert result.gain == pytest.approx(enumerated(game, result.flows)[0])


def test_the_search_gains_as_much_on_a_network_as_with_every_move(monkeypatch):
    (group,) = lg.build_game(*crossed_table(0, [8, 8], rows=3000)).attributes
    game = lg.Game([group, lg.Attribute("home", [30, 70], [60, 40], cost=lg.flat(300))], profit=1000, miss_cost=2)
    on_network = lg.solve(game, effort=0.2)
    assert on_network.gain == pytest.approx(enumerated(game, on_network.flows)[0])
    assert_invariants(on_network)
    monkeypatch.setattr(corners, "is_best_on_network", lambda attribute: False)
    assert on_network.gain > lg.solve(game, effort=0.2).gain - 0.002 * game.profit


def test_a_row_on_the_arcs_of_a_network_is_honoured(tmp_path):
    game = lg.build_game(*crossed_table(0, [3, 3]))
    program = lg.formulate(game, form="ladder")
    model = program.to_pyomo()
    spend = sum(model.move_cost[arc] * way[arc] for way in (model.up, model.down) for arc in way)
    budget = lg.solve(game).spend / 2
    model.budget = pyo.Constraint(expr=spend <= budget)
    assert program.solve(model).gain == pytest.approx(lg.solve(game, budget=budget).gain, abs=1e-2)


def test_a_check_raises_the_price_of_its_own_column_alone():
    table, scenario = crossed_table(0, [3, 3])
    game = lg.build_game(table, scenario)
    verified = lg.build_game(
        table, scenario.changed(attributes=scenario.attributes | {"x0": {"fixed": True, "bins": 3}})
    )
    checked = lg.Check("bureau", 1, {"x0": lg.fixed()}).applied(game)
    np.testing.assert_array_equal(checked.attributes[0].move_costs, verified.attributes[0].move_costs)
    np.testing.assert_allclose(game.scaled(2).attributes[0].move_costs, 2 * game.attributes[0].move_costs)


def test_too_many_combinations_and_mere_counts_are_refused():
    table, scenario = crossed_table(0, [60, 60], rows=20_000)
    with pytest.raises(lg.LpgameError, match=r"'x0 & x1'.*combinations.*2,000"):
        lg.build_game(table, scenario)
    with pytest.raises(lg.LpgameError, match="together"):
        lg.counts_sql(scenario, "loans")


def test_an_audit_a_selection_and_an_export_name_the_group(tmp_path):
    table, scenario, _ = made_up(1, rows=300)
    payslip = {"name": "payslip", "price": 0.001, "attributes": {"income": {"fixed": True}}}
    audit = lg.audit(table, scenario.changed(checks=[payslip]), folds=2, plan=True)
    data = lg.audit_data(audit)
    assert [each["name"] for each in data["attributes"]] == ["income & dti", "years", "policy & vehicle"]
    assert "dti: follows income" in data["attributes"][0]["cost"]
    by_checks = dict(zip(audit.plan.options["checks"], audit.plan.options["gain"], strict=True))
    assert by_checks["payslip",] < by_checks[()]
    lg.write_report(audit, tmp_path / "audit.html")
    assert "policy &amp; vehicle" in (tmp_path / "audit.html").read_text()
    assert lg.select(table, scenario, size=1, folds=2)["attributes"].map(len).eq(1).all()
    assert list(lg.export_programs(table, scenario, tmp_path).files) == list(audit.game.names)


def claims(rows=400):
    random = np.random.default_rng(0)
    kind = random.integers(4, size=rows)
    columns = {
        "kind": np.take(list("abcd"), kind),
        "base": np.take(list("xxyz"), kind),
        "age": random.integers(18, 70, rows),
    }
    return pd.DataFrame(columns | {"rare": np.arange(rows) == 5, "y": (random.random(rows) < 0.1 + 0.2 * kind) * 1})


def test_init_proposes_groups_limits_and_the_share_who_play():
    draft = tomllib.loads(lg.starter_scenario(claims(), "y", "1"))
    assert draft["together"] == [["kind", "base"]] and draft["strategic_share"] == 1
    assert {key: draft["attributes"]["age"][key] for key in ("step", "min", "max")} == {"step": 1, "min": 18, "max": 69}
    assert lg.build_game(claims(), lg.Scenario(**draft)).names == ("kind & base", "age", "rare")


@pytest.mark.parametrize("together", [[], [["kind", "base"]]])
def test_the_audit_and_the_fit_say_where_one_column_settles_another(together):
    scenario = stakes({"kind": {"flat": 900}, "base": {"flat": 50}, "age": {}, "rare": {}}, together=together)
    advice = lg.audit_data(lg.audit(claims(), scenario, folds=0))["answers"][1]["answer"]
    verdict = lg.compare_rules(claims(), scenario, folds=0)._repr_html_()
    assert ("kind settles base" in advice) == ("kind settles base" in verdict) == (not together)
    assert advice.count("settles") == (not together)
