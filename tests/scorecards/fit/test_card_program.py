"""The card's MILP, against enumeration, the attack and other solvers."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pulp
import pyomo.environ as pyo
import pytest

import lpgame as lg
from support import loans
from tiny_tables import BookEnumeration, Enumeration, tiny, tiny_book

SIZES = [[4], [3, 3], [2, 2, 2], [2, 4], [3, 2, 3], [2, 2, 2, 2]]
TABLE, SCENARIO = loans(800)
SCENARIO = SCENARIO.changed(bins=3, profit=150)


def attacked_cost(table, scenario, card):
    return np.mean([lg.frozen_attack(table, scenario, card, cost_factor=each).expected_cost for each in (0.5, 1, 2)])


@pytest.fixture(params=["generated", "listed"])
def either_way(request, monkeypatch):
    if request.param == "generated":
        monkeypatch.setattr("lpgame.scorecards.fit.program.generation._FEW_SHOWINGS", 0)


@pytest.mark.parametrize("seed", range(24))
def test_it_finds_the_best_of_all_cards(seed, either_way):
    table, scenario = tiny(seed, SIZES[seed % 6])
    cards, solution = Enumeration(table, scenario), lg.formulate_card(table, scenario, max_points=3).solve()
    assert solution.status == "optimal"
    assert [solution.expected_cost, cards.cost_of(solution.card)] == pytest.approx([cards.least_cost(3)] * 2)
    assert solution.cost_bound == pytest.approx(solution.expected_cost, abs=1e-6)


@pytest.mark.parametrize("seed", range(18))
def test_so_it_does_with_weights_money_by_row_and_good_rows_that_game(seed, either_way):
    table, scenario = tiny_book(seed, [[3, 3], [2, 2, 2], [5]][seed // 6])
    cells, solution = BookEnumeration(table, scenario), lg.formulate_card(table, scenario, max_points=2).solve()
    cost = cells.attacked_cost(np.asarray(solution.card.approves(cells.cells)))
    assert solution.status == "optimal" and [solution.expected_cost, cost] == pytest.approx([cells.least_cost(2)] * 2)


@pytest.mark.parametrize("seed", range(4))
def test_monotone_holds(seed):
    table, scenario = tiny(seed, [3, 3, 2])
    falling = scenario.attributes["a"].model_copy(update={"monotone": "down"})
    solution = lg.formulate_card(
        table, scenario.changed(attributes=scenario.attributes | {"a": falling}), max_points=3
    ).solve()
    best = Enumeration(table, scenario).least_cost(3, lambda card: sorted(card[0]) == list(card[0][::-1]))
    assert (
        solution.expected_cost == pytest.approx(best) and (np.diff(list(solution.card.points["a"].values())) <= 0).all()
    )


@pytest.fixture(scope="module")
def program():
    return lg.formulate_card(TABLE, SCENARIO.changed(attributes=dict(list(SCENARIO.attributes.items())[:3])))


def test_at_any_limit_there_is_a_card_and_a_valid_bound():
    best = lg.formulate_card(TABLE, SCENARIO).solve()
    hurried = lg.formulate_card(TABLE, SCENARIO).solve(time_limit=0)
    assert hurried.cost_bound <= best.expected_cost <= hurried.expected_cost and hurried.status != "best_found"
    assert [attacked_cost(TABLE, SCENARIO, each.card) for each in (best, hurried)] == pytest.approx(
        [best.expected_cost, hurried.expected_cost]
    )
    assert lg.cost_bound(TABLE, SCENARIO).cost <= best.expected_cost + 1e-9


@pytest.mark.parametrize("seed", [1, 2, 9])
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("solver", ["cbc", "glpsol"])
def test_other_solvers_reach_the_same_optimum_from_the_file(seed, suffix, solver, tmp_path):
    if not shutil.which(solver):
        pytest.skip(f"{solver} is not installed")
    program = lg.formulate_card(*tiny_book(seed, [3, 3]))
    file, answer = tmp_path / f"card{suffix}", tmp_path / "card.sol"
    program.write(file)
    arguments = {
        "cbc": [file, "solve", "solution", answer],
        "glpsol": ["--lp" if suffix == ".lp" else "--freemps", file, "--write", answer],
    }
    subprocess.run([solver, *arguments[solver]], check=True, capture_output=True)
    assert program.result(answer).expected_cost == pytest.approx(program.solve().expected_cost)


def test_the_models_objective_is_the_attacked_cost(program):
    model = program.to_pyomo()
    pyo.SolverFactory("highs").solve(model)
    best = program.solve().expected_cost
    assert pyo.value(model.cost) * program.money_unit == pytest.approx(best, rel=1e-4)
    assert program.result(model).expected_cost == pytest.approx(best, rel=1e-4)


def test_fixed_points_and_a_size_hold_on_the_card(program):
    model, levels = program.to_pyomo(), program.levels
    model.used = pyo.Var(range(3), within=pyo.Binary)
    model.only_if_used = pyo.Constraint(
        list(levels.index), rule=lambda _, at, level: model.points[at, level] <= 100 * model.used[at]
    )
    model.size_limit = pyo.Constraint(expr=sum(model.used.values()) <= 1)
    model.given = pyo.Constraint(expr=model.points[0, 2] == 37)
    solution = program.solve(model=model)
    assert program.by_label(model, "points")[tuple(levels.loc[0, 2])] is model.points[0, 2]
    points = solution.card.table().query("level != '(other)'")["points"].set_axis(levels.index)
    assert points[0, 2] == 37 and not points.drop(0).any()
    assert solution.status == "optimal" and solution.expected_cost >= program.solve().expected_cost


def test_the_shares_of_the_cells_give_the_approval_rate_of_a_group(program):
    among = TABLE["home"] == "Rent"
    problem = program.to_pulp()
    approved = program.pulp_variables(problem, "approved")
    problem += pulp.lpSum(share * approved[cell] for cell, share in program.shares(among).items()) >= 0.9
    decisions = pd.Series(program.solve(model=problem).card.approves(TABLE))
    weights = 1 / TABLE.groupby("status")["status"].transform("size")  # as bad_share is a half
    assert np.average(decisions[among], weights=weights[among]) >= 0.9
    assert decisions.tolist() == [approved[cell].varValue > 0.5 for cell in program.cell_of_row]
    with pytest.raises(lg.LpgameError, match="each of the table's 800 rows"):
        program.shares(among[:10])


def test_a_problem_that_is_too_large_for_a_file_is_refused_with_its_size_but_still_solved(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 8, (60, 9))).add_prefix("x").assign(y=np.arange(60) % 2)
    program = lg.formulate_card(
        table, lg.Scenario(label="y", bad=1, profit=1, attributes={name: {} for name in table.columns[:-1]})
    )
    with pytest.raises(lg.LpgameError, match=r"at least [\d,]+ combinations of levels, and the limit is 1,000,000"):
        program.write(tmp_path / "card.lp")
    assert not list(tmp_path.iterdir()) and program.solve().expected_cost == pytest.approx(0.5)


def test_export_writes_the_card(program, tmp_path):
    files, counts = lg.export_programs(TABLE, SCENARIO, tmp_path, card=True)
    assert counts.bad and "points.A0_score.L0" in files["card"].read_text() and list(files) == ["card"]
