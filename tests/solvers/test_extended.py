"""A model with its user's own constraints and variables, in files and back."""

import pulp
import pyomo.environ as pyo
import pytest
from solvers.test_files import READERS

import lpgame as lg


def in_pyomo(home):
    """A fifth may move, by way of a negative integer and a free variable: a gain of 48."""
    model = home.to_pyomo()
    model.end = pyo.Var(within=pyo.Integers, bounds=(-2.5, None))
    model.free = pyo.Var()
    model.below = pyo.Var(bounds=(None, -1))
    model.mine = pyo.ConstraintList()
    model.mine.add(model.free == 0.1 * model.end)
    model.mine.add((-5, model.flow[0, 1] + model.free + 1, 1))
    model.mine.add(model.below <= model.free)
    model.flow[1, 0].fix(0)
    model.passes[1].fix(1)
    return model


def in_pulp(home):
    problem = home.to_pulp()
    end, free = problem.add_variable("end", -2.5, cat="Integer"), problem.add_variable("free")
    problem += free == 0.1 * end
    problem += home.pulp_variables(problem, "flow")[0, 1] + free + 1 <= 1, "free"
    return problem


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("extend", [in_pyomo, in_pulp])
def test_a_users_model_goes_through_a_file(home, extend, suffix, reader, tmp_path):
    path = tmp_path / f"x{suffix}"
    home.write(path, model=extend(home))
    assert abs(READERS[reader](path)) == pytest.approx(48)
    assert home.result(path.with_suffix(".sol")).flows["home"].loc[0, 1] == pytest.approx(0.2)
    assert "gain / money_unit" in path.read_text() and "user.end" in path.read_text()


@pytest.mark.parametrize("reader", ["highs", "cbc", "glpsol"])
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_a_users_objective_keeps_its_sense_and_constant(home, suffix, reader, tmp_path):
    model, path = home.to_pyomo(), tmp_path / f"x{suffix}"
    model.gain.deactivate()
    model.enough = pyo.Constraint(expr=model.gain.expr >= 39)
    model.movers = pyo.Objective(expr=model.flow[0, 1] + 7)
    home.write(path, model=model)
    assert READERS[reader](path) == pytest.approx(7.1)
    assert home.result(path.with_suffix(".sol")).gain == pytest.approx(39)
    assert "Minimises (your objective)" in path.read_text()


def test_writing_leaves_the_model_as_it_was(home, tmp_path):
    model = in_pyomo(home)
    home.write(tmp_path / "x.lp", model=model)
    assert model.passes[1].fixed and not model.passes[0].fixed


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda model: pyo.Constraint(expr=model.shown[0] * model.shown[1] <= 1), "mine is not linear"),
        (lambda model: pyo.SOSConstraint(var=model.shown, sos=1), "mine is not linear"),
        (lambda model: pyo.Objective(expr=model.shown[0]), "2 active objectives"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(home, make, words, tmp_path):
    model = home.to_pyomo()
    model.mine = make(model)
    with pytest.raises(lg.LpgameError, match=words):
        home.write(tmp_path / "x.lp", model=model)


def test_another_programs_model_is_not_written(home, tmp_path):
    for foreign in (pulp.LpProblem(), pyo.ConcreteModel()):
        with pytest.raises(lg.LpgameError, match="lacks variables"):
            home.write(tmp_path / "x.lp", model=foreign)


NAMED = [reader for reader in READERS if reader != "glpsol"]
SYMBOLIC = {"symbolic_solver_labels": True}


@pytest.mark.parametrize("reader", NAMED)
def test_pyomos_own_file_is_read_with_its_model(home, reader, tmp_path):
    model, path = in_pyomo(home), tmp_path / "x.lp"
    model.end.setlb(-2)
    model.write(str(path))
    READERS[reader](path)
    assert home.result(path.with_suffix(".sol"), model=model).gain == pytest.approx(48)
    with pytest.raises(lg.LpgameError, match=r"names like x2.*result\(path, model=model\)"):
        home.result(path.with_suffix(".sol"))


@pytest.mark.parametrize("reader", NAMED)
def test_pyomos_symbolic_names_need_the_model_only_for_what_is_fixed(home, reader, tmp_path):
    model, path = home.to_pyomo(), tmp_path / "x.lp"
    model.write(str(path), io_options=SYMBOLIC)
    READERS[reader](path)
    assert home.result(path.with_suffix(".sol")).gain == pytest.approx(95)

    model.flow[0, 1].fix(0.2)
    model.write(str(path), io_options=SYMBOLIC)
    READERS[reader](path)
    assert home.result(path.with_suffix(".sol"), model=model).gain == pytest.approx(48)
    with pytest.raises(lg.SolverError, match="left out any fixed variables"):
        home.result(path.with_suffix(".sol"))


def test_names_that_pyomo_gave_in_two_ways_are_refused(home, tmp_path):
    model, path = home.to_pyomo(), tmp_path / "x.lp"
    model.write(str(path))
    READERS["highs"](path)
    model.flow[0, 1].fix(0.2)
    model.write(str(tmp_path / "y.lp"))
    with pytest.raises(lg.LpgameError, match="several times"):
        home.result(path.with_suffix(".sol"), model=model)


@pytest.mark.parametrize("library", ["pyomo", "pulp"])
def test_numbers_in_a_librarys_order_are_refused_with_a_cure_that_works(home, library, tmp_path):
    path = tmp_path / "x.lp"
    model = home.to_pulp() if library == "pulp" else home.to_pyomo()
    (model.writeLP if library == "pulp" else model.write)(str(path))
    READERS["glpsol"](path)
    for given in (None, model):
        with pytest.raises(lg.SolverError, match=r"numbers in place of names.*Pyomo or PuLP wrote.*--output"):
            home.result(path.with_suffix(".sol"), model=given)
    READERS["glpsol report"](path)
    assert home.result(path.with_suffix(".sol"), model=model).gain == pytest.approx(95)


def test_numbers_are_read_with_a_model_that_lacks_a_row(home, tmp_path):
    model, path = home.to_pyomo(), tmp_path / "x.lp"
    model.blocking[0, 0].deactivate()
    home.write(path, model=model)
    READERS["glpsol"](path)
    assert home.result(path.with_suffix(".sol"), model=model).gain == pytest.approx(95)


def test_a_model_goes_only_with_a_path(home):
    with pytest.raises(lg.LpgameError, match="goes with the path"):
        home.result(home.to_pyomo(), model=home.to_pyomo())


def test_variables_are_found_by_label_in_either_library():
    tenure = lg.Attribute("home", [20, 80], [70, 30], [("rent", 1), 0], lg.flat(10))
    milp = lg.formulate(lg.Game([tenure], 100), "home")
    model, problem = milp.to_pyomo(), milp.to_pulp()
    assert milp.by_label(model, "flow")[("rent", 1), 0] is model.flow[0, 1]
    assert milp.by_label(problem, "shown")[0].name == milp.pulp_variables(problem, "shown")[1].name
    with pytest.raises(lg.LpgameError, match="Did you mean 'flow'"):
        milp.by_label(model, "flows")
