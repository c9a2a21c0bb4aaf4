"""A program that is no game: a cost to minimise, with general integers, bounds, and empty blocks and rows."""

import numpy as np
import pulp
import pyomo.environ as pyo
import pytest
from solvers.test_files import READERS

import lpgame as lg
from lpgame.solvers.files.names import names_by
from lpgame.solvers.linear_model import LinearModel
from lpgame.solvers.linear_program import LinearProgram, money_unit_for
from support import program

BEST = [3, 2, 0.25, 1]  # crates of either kind, the loose amount, and the van
LEAST_COST = 3 * 2 + 2 * 5 + 0.25 * 1 + 4


class Shopping(LinearProgram):
    """Buy 5.25 units or more. The cheap goods are scarce, crates are whole, and the dear ones need a van."""

    description = "The shopping."
    money_unit = 1.0
    _legend_lines = ("N0 is cheap",)
    _greatest_objective = 50.0
    _decisions = ("crates", "loose")

    def __init__(self):
        model = self._model = LinearModel(is_cost=True)
        crates = model.add_variables("crates", np.arange(2), gain=[-2, -5], upper=[3, 7], whole=True)
        loose = model.add_variables("loose", gain=-1, upper=0.25)
        van = model.add_variables("van", gain=-4, binary=True)
        model.add_variables("nothing", np.arange(0), whole=True)
        model.add_variables("unused", upper=2, whole=True)
        model.add_terms(model.add_rows("need", sense=">=", limit=5.25), np.append(crates, loose))
        model.add_terms(model.add_rows("carry", sense="<="), np.append(crates[1], van), [1, -7])
        model.add_rows("none", np.arange(0), sense="=")
        model.add_rows("blank", np.arange(2), sense="<=", limit=[0, 1])
        self._names = names_by(model, lambda block, index: [f"N{each}" for each in index])

    def _true_values(self, values):
        return values

    def _scored(self, answer):
        return answer

    def _add_pyomo_data(self, model):
        model.wanted = pyo.Param(initialize=5.25)


@pytest.mark.parametrize("library", ["pyomo", "pulp"])
@pytest.mark.parametrize("solver", ["highs", "cbc", "glpk"])
@pytest.mark.parametrize(("need", "best"), [(5.25, BEST), (4.5, [3, 2, 0, 1])])
def test_the_bridges_keep_bounds_and_integers(library, solver, need, best):
    program("cbc"), program("glpsol")
    shopping = Shopping()
    shopping._model.limits[0] = need
    answer = shopping.solve(f"{library}:{solver}")
    assert answer.values[:4] == pytest.approx(best) and 0 < answer.bound - answer.reached < 1e-4


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_files_minimise_the_cost(reader, suffix, tmp_path):
    path = tmp_path / f"x{suffix}"
    Shopping().write(path)
    assert READERS[reader](path) == pytest.approx(LEAST_COST)
    assert Shopping().result(path.with_suffix(".sol")).values[:4] == pytest.approx(BEST)
    assert "Minimises cost" in path.read_text() and "N0 is cheap" in path.read_text()


def test_the_libraries_minimise_the_cost():
    shopping = Shopping()
    model, problem = shopping.to_pyomo(), shopping.to_pulp()
    pyo.SolverFactory("highs").solve(model)
    problem.solve(pulp.HiGHS(msg=False))
    assert (model.cost.sense, problem.sense, model.wanted.value) == (pyo.minimize, pulp.LpMinimize, 5.25)
    assert (model.cost(), problem.objective.value()) == pytest.approx((LEAST_COST, LEAST_COST))
    assert shopping.result(problem).values[:4] == pytest.approx(BEST)


def test_a_solution_past_a_bound_is_refused():
    model = Shopping().to_pyomo()
    model.loose.setub(None)
    with pytest.raises(lg.SolverError, match="breaks the program's own domain of loose"):
        Shopping().solve(model)


def test_only_extreme_amounts_are_scaled():
    assert [money_unit_for(scale) for scale in (0, 1e-3, 50, 3e7)] == [1, 1e-3, 1, 1e7]
