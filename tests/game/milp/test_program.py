"""How a program becomes a result, and what is refused on the way."""

import logging
from types import SimpleNamespace

import pulp
import pyomo.environ as pyo
import pytest

import lpgame as lg
from lpgame.solvers import pulp_bridge, pyomo_bridge
from support import program, random_game, reference_games

SMALL, LARGE = reference_games("single_small"), reference_games("single_large")


@pytest.mark.parametrize("solver", ["highs", "pyomo:highs", "pulp:highs", "pulp:cbc"])
def test_solvers_agree_on_the_reference_games(solver):
    if "cbc" in solver:
        program("cbc")
    for name, (game, gain) in SMALL.items():
        result = lg.formulate(game, "x").solve(solver)
        assert (result.status, result.gain) == ("optimal", pytest.approx(gain, abs=1e-6 * game.money_scale)), name


def test_a_thinned_staircase_is_not_called_optimal():
    game = reference_games("joint")["german-credit"][0]
    given = lg.evaluate(game)
    result = lg.formulate(game, game.names[0], given=given, steps=4).solve()
    finer = lg.formulate(game, game.names[0], given=given, steps=30).solve()
    assert result.status == "best_found"
    assert given.gain - 1e-6 <= result.gain <= finer.gain_bound and finer.gain <= result.gain_bound


@pytest.mark.parametrize("solver", ["highs", "pulp:highs"])
def test_a_best_response_is_optimal_only_given_the_others(solver, home):
    game = random_game(0, [3, 2])
    assert lg.formulate(game, "a0", given=lg.evaluate(game)).solve(solver).status == "optimal_given_others"
    assert lg.formulate(game, "a0").solve(solver).status == "optimal"
    alone = lg.Game([home.attribute], 100)
    assert lg.formulate(alone, "home", given=lg.evaluate(alone)).solve(solver).status == "optimal"


def test_a_constraint_added_in_pyomo(home):
    model = home.to_pyomo()
    model.cap = pyo.Constraint(expr=model.move_cost[0, 1] * model.flow[0, 1] <= 2)
    pyo.SolverFactory("highs").solve(model)
    assert (home.result(model).gain, home.result(model).status) == (pytest.approx(48), "best_found")
    assert home.solve(model=model).status == "optimal"


def test_a_constraint_added_in_pulp(home):
    problem = home.to_pulp()
    problem += home.pulp_variables(problem, "flow")[0, 1] <= 0.1
    problem.solve(pulp.HiGHS(msg=False))
    assert home.result(problem).gain == home.solve(model=problem).gain == pytest.approx(39)


def test_a_missing_package_is_named(home, monkeypatch):
    monkeypatch.setattr(pyomo_bridge, "find", lambda solver: None)
    monkeypatch.setattr(pulp_bridge, "find", lambda solver: None)
    with pytest.raises(lg.SolverError, match=r"not installed.*pip install pyscipopt"):
        home.solve("scip")


def test_a_refusal_of_the_models_size_is_explained(home, monkeypatch):
    def refuse(problem, solver):
        raise RuntimeError("CPLEX Error  1016: Community Edition. Problem size limits exceeded.")

    monkeypatch.setattr(pulp.LpProblem, "solve", refuse)
    with pytest.raises(lg.SolverError, match=r"too large for the free edition.*16 variables and 16 rows"):
        home.solve("pulp:highs")


@pytest.mark.parametrize(
    ("solver", "options", "words"),
    [
        ("hihgs", {}, "not installed.*Did you mean 'highs'"),
        ("pulp:no_such_solver", {}, "not installed, or pulp cannot use it"),
        ("highs", {"mip_rel_gapp": 0.1}, "Did you mean 'mip_rel_gap'"),
        ("highs", {"presolve": "perhaps"}, "does not take 'perhaps'"),
        ("pyomo:highs", {"mip_rel_gapp": 0.1}, "no option"),
        ("pulp:highs", {"mip_rel_gapp": 0.1}, "no option"),
        ("pulp:cbc", {"gapRell": 0.1}, "Did you mean 'gapRel'"),
        ("cbc", {"ratioo": 0.1}, "ratioo"),
        ("glpk", {"mipgapp": 0.1}, "mipgapp"),
    ],
)
def test_solver_mistakes_are_our_errors(home, solver, options, words):
    program("cbc"), program("glpsol")
    with pytest.raises(lg.SolverError, match=words):
        home.solve(solver, options=options)


@pytest.mark.parametrize("solver", ["highs", "pyomo:highs", "pulp:highs", "cbc", "pulp:cbc", "glpk", "pulp:glpk"])
def test_a_time_limit_is_never_called_optimal(solver):
    program("cbc"), program("glpsol")
    game, gain = LARGE["200-levels-quantiles-heavy"]
    options = {"presolve": "on"} if solver == "highs" else None  # without any, the dynamic program would prove it
    result = lg.formulate(game, "x", form="ladder").solve(solver, time_limit=0.02, options=options)
    assert result.status == "time_limit"
    assert result.gain <= gain + 0.1 <= result.gain_bound


def test_a_model_of_another_kind_is_refused(home):
    with pytest.raises(lg.LpgameError, match=r"Expected a model.*not dict"):
        home.solve(model={})
    with pytest.raises(lg.SolverError, match="the model cannot use it"):
        home.solve("pyomo:highs", model=home.to_pulp())
    for foreign in (pyo.ConcreteModel(), pulp.LpProblem()):
        with pytest.raises(lg.LpgameError, match="lacks variables"):
            home.result(foreign)


def test_what_has_no_program_is_refused():
    costs = [[0, 1, 5], [1, 0, 1], [1, 1, 0]]
    uneven = lg.Attribute("x", [1, 2, 3], [3, 2, 1], cost=lg.cost_matrix(costs))
    with pytest.raises(lg.LpgameError, match="The ladder needs"):
        lg.formulate(lg.Game([uneven], 1), "x", form="ladder")
    wide = lg.Attribute("x", [1] * 501, [1] * 501, cost=lg.flat(1))
    with pytest.raises(lg.LpgameError, match="251,001 possible moves"):
        lg.formulate(lg.Game([wide], 1), "x")


def test_a_game_of_one_attribute_needs_no_name(home):
    assert repr(lg.formulate(lg.Game([home.attribute], 100))) == repr(home)


def test_a_program_says_what_it_is(home):
    assert repr(home) == '<Program: The MILP of attribute "home" alone, in flow form.>'


def test_a_users_own_gap_reaches_pulp(home):
    assert home.solve("pulp:highs", options={"gapRel": 1e-9}).gain == pytest.approx(95)


@pytest.mark.parametrize(
    ("status", "has_solution", "words"),
    [(1, True, None), (0, True, None), (0, False, "without a solution"), (-1, False, "found the model infeasible")],
)
def test_an_answer_in_the_manner_of_pulp_4(home, status, has_solution, words, monkeypatch):
    solve = pulp.LpProblem.solve

    def solve_and_report(problem, solver):
        solve(problem, solver)
        return SimpleNamespace(status=status, has_solution=has_solution)

    monkeypatch.setattr(pulp.LpProblem, "solve", solve_and_report)
    if words is None:
        assert home.solve("pulp:highs").gain == pytest.approx(95)
    else:
        with pytest.raises(lg.SolverError, match=words):
            home.solve("pulp:highs")


def test_progress_is_logged_only_when_asked_for(home, caplog, capfd):
    home.solve()
    assert not caplog.records and capfd.readouterr() == ("", "")
    with caplog.at_level(logging.DEBUG, "lpgame"):
        home.solve()
        home.solve("pulp:highs")
    for words in ("HiGHS on an LP", "Best response of 'home': gain 95", "through PuLP", "optimal"):
        assert words in caplog.text
