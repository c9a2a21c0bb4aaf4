"""What "optimal" and a bound rest on: a solve that worked, of the gain itself, with its tolerances counted."""

import highspy
import numpy as np
import pulp
import pyomo.environ as pyo
import pytest

import lpgame as lg
from lpgame.solvers import highs
from lpgame.solvers import request as requests
from support import program

HIGHS_ROUTES = ["highs", "pyomo:highs", "pulp:highs"]
OUTSIDE = ["pyomo:highs", "pulp:highs", "pyomo:cbc", "pulp:cbc", "pyomo:glpk", "pulp:glpk"]


@pytest.fixture(params=["in this thread", "in its own thread"])
def either_thread(request, monkeypatch):
    if request.param == "in its own thread":
        monkeypatch.setattr(highs, "_QUICK_LP", 0)
        monkeypatch.setattr(highs, "_QUICK_MILP", 0)


@pytest.mark.parametrize("solver", HIGHS_ROUTES)
def test_the_number_of_threads_may_change_between_solves(home, solver, either_thread):
    for options in ({}, {"threads": 3}, {"threads": 2}, {}):
        result = home.solve(solver, options=options)
        assert (result.gain, result.status) == (pytest.approx(95), "optimal")


@pytest.mark.parametrize("time_limit", [None, 60])
@pytest.mark.parametrize("solver", HIGHS_ROUTES)
def test_a_failed_run_is_an_error_and_spoils_no_later_one(home, solver, time_limit, either_thread, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(highspy.Highs, "run", lambda _: highspy.HighsStatus.kError)
        with pytest.raises(lg.SolverError):
            home.solve(solver, time_limit=time_limit)
    assert home.solve(solver).gain == pytest.approx(95)


def test_an_exception_in_the_solvers_thread_reaches_the_caller(home, either_thread, monkeypatch):
    def exhausted(_):
        raise MemoryError

    monkeypatch.setattr(highspy.Highs, "run", exhausted)
    with pytest.raises(MemoryError):
        home.solve()


@pytest.mark.parametrize("options", [{"dual_feasibility_tolerance": 10.0}, {"simplex_iteration_limit": 0}])
def test_loose_options_do_not_lower_the_bound(home, options):
    assert home.solve(options=options).gain_bound >= 95


def long_ladder(profit):
    """At a profit of 0.1, cbc's default increment stops short of its optimum."""
    random = np.random.default_rng(5)
    good, bad = random.integers(1, 100, (2, 45))
    ladder = lg.Attribute("x", good, bad, cost=lg.per_level(profit * random.uniform(0.05, 0.5)))
    return lg.formulate(lg.Game([ladder], profit, bad_share=random.uniform(0.5, 0.65)), "x", form="ladder")


@pytest.mark.parametrize("profit", [0.1, 1e6])
@pytest.mark.parametrize("solver", OUTSIDE)
def test_an_outside_solvers_bound_covers_the_optimum(solver, profit):
    program("cbc"), program("glpsol")
    milp = long_ladder(profit)
    result, optimum = milp.solve(solver), milp.solve().gain
    assert result.gain_bound >= optimum
    assert result.status == "optimal" and result.gain >= optimum - 1e-6 * profit


def test_the_bound_covers_a_pattern_that_could_not_be_confirmed(monkeypatch):
    milp = long_ladder(1.0)
    optimum = milp.solve().gain

    def failing(*_):
        raise lg.SolverError("Rounding.")

    monkeypatch.setattr(highs.Highs, "solve_with_pattern", failing)
    result = milp.solve()
    assert result.status == "best_found" and result.gain < optimum <= result.gain_bound


def test_a_false_word_of_infeasibility_is_no_bound(monkeypatch):
    milp = long_ladder(1.0)
    optimum = milp.solve().gain
    monkeypatch.setattr(highs.Highs, "solve", lambda *_: (None, -np.inf))
    assert milp.solve().gain_bound >= optimum


@pytest.mark.parametrize("failure", ["error", "no solution"])
def test_ranges_that_highs_did_not_span_are_not_said_to_cover_all_ties(failure, monkeypatch):
    game = lg.Game([lg.Attribute("x", [20, 80], [70, 30], cost=lg.flat(10))], 100)

    def failing(*_):
        if failure == "error":
            raise lg.SolverError("Rounding.")
        return None, np.inf

    monkeypatch.setattr(highs.Highs, "solve", failing)
    result = lg.solve(game, ties=True)
    assert result.gain == pytest.approx(95) and result.ties.startswith("the strategies found")


def test_a_solver_of_unknown_tolerances_proves_nothing():
    assert requests.for_pyomo("xpress_direct", 1.0).slack is None
    assert requests.for_pulp("MOSEK", 1.0).slack is None


def minimised(model):
    model.gain.sense = pyo.minimize


def with_a_penalty(model):
    model.gain.expr = model.gain.expr - 1000 * model.flow[0, 1]


def replaced(model):
    model.gain.deactivate()
    model.stayers = pyo.Objective(expr=model.flow[0, 0] + model.passing[1, 1], sense=pyo.maximize)


@pytest.mark.parametrize("change", [minimised, with_a_penalty, replaced])
def test_another_objective_in_pyomo_proves_nothing(home, change):
    model = home.to_pyomo()
    change(model)
    result = home.solve(model=model)
    assert result.gain < 90 and (result.status, result.gain_bound) == ("best_found", pytest.approx(95, abs=1e-3))


@pytest.mark.parametrize("change", ["sense", "penalty"])
def test_another_objective_in_pulp_proves_nothing(home, change):
    problem = home.to_pulp()
    if change == "sense":
        problem.sense = pulp.LpMinimize
    else:
        problem.setObjective(problem.objective - 1000 * home.pulp_variables(problem, "flow")[0, 1])
    result = home.solve(model=problem)
    assert result.gain < 90 and (result.status, result.gain_bound) == ("best_found", pytest.approx(95, abs=1e-3))


@pytest.mark.parametrize("solver", OUTSIDE)
def test_added_constraints_keep_their_proof(home, solver):
    program("cbc"), program("glpsol")
    model, problem = home.to_pyomo(), home.to_pulp()
    model.flow[0, 1].fix(0.2)
    problem += home.pulp_variables(problem, "flow")[0, 1] <= 0.2
    result = home.solve(solver, model=model if "pyomo" in solver else problem)
    assert (result.status, result.gain_bound) == ("optimal", pytest.approx(48))


def nearly_alike_classes(seed):
    """Many steps of the staircase lie close together here, which is hard on a solver's tolerances."""
    random = np.random.default_rng(seed)
    size = random.integers(3, 8)
    good, bad, price = random.integers(1400, 1700, size), random.integers(70, 100, size), random.uniform(0.002, 0.05)
    movable = lg.Attribute("a", good, bad, cost=lg.per_unit(price), values=np.sort(random.uniform(3e4, 15e4, size)))
    size = random.integers(2, 5)
    fixed = lg.Attribute("b", random.integers(400, 5000, size), random.integers(60, 200, size), cost=lg.fixed())
    return lg.Game([movable, fixed], 12000)


@pytest.mark.parametrize("solver", ["highs", "pyomo:highs", "pulp:highs"])
@pytest.mark.parametrize("seed", [7, 29, 45, 156, 208, 262])  # at a tolerance of 1e-9, HiGHS cuts off their optima
def test_highs_reaches_the_optimum_that_cbc_finds(seed, solver):
    program("cbc")
    game = nearly_alike_classes(seed)
    response = lg.formulate(game, "a", given=lg.evaluate(game))
    assert response.solve(solver).gain == pytest.approx(response.solve("cbc").gain, abs=0.01)


def test_the_bound_covers_a_level_that_is_blocked_by_less_than_a_model_can_say():
    game = lg.Game([lg.Attribute("x", [20, 80], [70, 30], cost=lg.flat(10))], 100, margin=2e-6)
    assert lg.formulate(game, "x").solve("pyomo:highs").gain_bound >= lg.solve(game).gain
