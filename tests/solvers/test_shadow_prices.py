"""Shadow prices, against figures worked out by hand and against finite differences."""

import pyomo.environ as pyo
import pytest
from solvers.test_extended import in_pulp, in_pyomo
from solvers.test_files import READERS
from solvers.test_linear_program import Shopping

import lpgame as lg
from support import random_game

STEP = 1e-5


@pytest.mark.parametrize("scale", [1, 1e7])
def test_prices_are_in_money_and_named_by_labels(scale):
    tenure = lg.Attribute("home", [20, 80], [70, 30], ["rent", "own"], lg.flat(10 * scale))
    milp = lg.formulate(lg.Game([tenure], 100 * scale), "home")
    assert {"supply[rent]", "split[rent, own]"} <= set(milp.shadow_prices().index)
    problem = milp.to_pulp()
    problem += milp.by_label(problem, "flow")["rent", "own"] <= 0.2, "movers"
    milp.solve(model=problem)
    assert milp.shadow_prices(problem)["movers"] == pytest.approx(90 * scale)  # one more pays 10, and earns 100


@pytest.mark.parametrize(("extend", "row"), [(in_pyomo, "mine[2]"), (in_pulp, "free")])
def test_a_users_rows_are_priced_from_a_model_or_a_file(home, extend, row, tmp_path):
    model, path = extend(home), tmp_path / "x.lp"
    home.write(path, model=model)
    READERS["cbc"](path)
    assert home.shadow_prices(model=model)[row] == pytest.approx(90)
    assert home.shadow_prices(path.with_suffix(".sol"), model=model)[row] == pytest.approx(90)
    home.solve(model=model)
    assert home.shadow_prices(model)[row] == pytest.approx(90)


@pytest.mark.parametrize("seed", range(6))
def test_each_price_lies_between_the_finite_differences(seed):
    game = random_game(seed, [3, 2])
    milp = lg.formulate(game, "a0", given=lg.evaluate(game) if seed % 2 else None, steps=2)
    model, solver = milp.to_pyomo(), pyo.SolverFactory("highs")
    model.movers = pyo.Constraint(expr=sum(flow * int(i != j) for (i, j), flow in model.flow.items()) <= 0.05)
    milp.solve(model=model)
    gain, prices = model.gain(), milp.shadow_prices(model)
    for binary in model.passes.values():
        binary.fix(round(binary.value))
    rows = list(model.component_data_objects(pyo.Constraint))
    for row, price in zip(rows, prices / milp.money_unit, strict=True):
        lower, body, upper = row.lb, row.body, row.ub
        for step in (STEP, -STEP):
            row.set_value((None if lower is None else lower + step, body, None if upper is None else upper + step))
            answer = solver.solve(model, load_solutions=False)
            if pyo.check_optimal_termination(answer):  # the gain is concave, so both sides lie below the tangent
                model.solutions.load_from(answer)
                assert (model.gain() - gain) / STEP <= price * step / STEP + 1e-4 * game.money_scale, row.name
        row.set_value((lower, body, upper))


def test_the_price_of_a_cost_is_its_rise():
    shopping = Shopping()
    shopping._model.limits[0] = 5.1
    assert shopping.shadow_prices()["need"] == pytest.approx(1)  # the loose goods fill the last tenth


def test_without_a_solution_there_are_no_prices(home):
    model = home.to_pyomo()
    with pytest.raises(lg.SolverError, match="holds no solution"):
        home.shadow_prices(model)
    home.solve(model=model)
    model.stay = pyo.Constraint(expr=model.flow[0, 1] == 0)
    with pytest.raises(lg.SolverError, match=r"breaks.*row stay"):
        home.shadow_prices(model)
    model.move = pyo.Constraint(expr=model.flow[0, 1] == 0.1)
    with pytest.raises(lg.SolverError, match="The model is infeasible"):
        home.shadow_prices(model=model)
