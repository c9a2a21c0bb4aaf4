"""One suite over every solver, through each library and through files.

Gurobi and CPLEX are skipped where they are not installed, unless LPGAME_SOLVERS=1.
"""

import importlib
import importlib.util
import os

import pyomo.environ as pyo
import pytest

import lpgame as lg
from support import assert_invariants, best_by_pass_sets, program, random_game, reference_games

PACKAGES = {"gurobi": "gurobipy", "cplex": "cplex", "scip": "pyscipopt"}
PROGRAMS = {"cbc": "cbc", "glpk": "glpsol"}
LIBRARIES = ["pyomo", "pulp"]
every_solver = pytest.mark.parametrize("solver", ["highs", *PROGRAMS, *PACKAGES])
every_package = pytest.mark.parametrize("solver", PACKAGES)
every_library = pytest.mark.parametrize("library", LIBRARIES)


@pytest.fixture(autouse=True)
def installed(solver):
    if solver in PROGRAMS:
        program(PROGRAMS[solver])
    elif solver in PACKAGES and importlib.util.find_spec(PACKAGES[solver]) is None:
        stop = pytest.fail if os.environ.get("LPGAME_SOLVERS") == "1" else pytest.skip
        stop(f"{PACKAGES[solver]} is not installed")


@pytest.mark.parametrize("solver", ["scip", "gurobi"])
@pytest.mark.parametrize("name", ["3x3-2", "4x4-1-budget"])
def test_a_whole_game_is_proven_from_the_search_and_from_the_model(name, solver):
    game, gain, _, budget = reference_games("joint_small")[name]
    whole = lg.formulate(game)
    model = whole.to_pyomo()
    model.budget = pyo.Constraint(expr=model.spend <= (budget or game.profit))
    for result in (lg.solve(game, solver=solver, budget=budget), whole.solve(solver, model=model)):
        assert result.gain == pytest.approx(gain, abs=1e-4 * game.profit) and result.gap <= 1e-4


def with_movers(home, library, least, most):
    """A model in which the share of the bad objects that move lies in this range."""
    if library == "pyomo":
        model = home.to_pyomo()
        model.least = pyo.Constraint(expr=model.flow[0, 1] >= least)
        model.most = pyo.Constraint(expr=model.flow[0, 1] <= most)
        return model
    problem = home.to_pulp()
    movers = home.pulp_variables(problem, "flow")[0, 1]
    problem += movers >= least
    problem += movers <= most
    return problem


def hard_ladder():
    """A program within the free editions' size that no solver proves at once: 150 levels, and many alike."""
    game = reference_games("single_large")["200-levels-quantiles-heavy"][0]
    whole = game.attributes[0]
    part = lg.Attribute("x", whole.good[:150], whole.bad[:150], cost=whole.cost)
    return lg.formulate(lg.Game([part], game.profit, bad_share=game.bad_share), "x", form="ladder")


@every_solver
@every_library
def test_the_optimum_is_that_of_enumeration(solver, library):
    for seed in range(6):
        game = random_game(seed, [4])
        result = lg.formulate(game, "a0").solve(f"{library}:{solver}")
        assert (result.status, result.gain) == ("optimal", pytest.approx(best_by_pass_sets(game), abs=1e-6)), seed
        assert_invariants(result)


@every_package
@every_library
def test_the_reference_games(solver, library):
    for name, (game, gain) in reference_games("single_small").items():
        result = lg.formulate(game, "x").solve(f"{library}:{solver}")
        assert (result.status, result.gain) == ("optimal", pytest.approx(gain, abs=1e-6 * game.money_scale)), name


@every_solver
def test_the_plain_name_works_silently(home, solver, capfd):
    result = home.solve(solver, time_limit=60)
    assert (result.status, result.gain) == ("optimal", pytest.approx(95))
    assert capfd.readouterr() == ("", "")


@every_solver
@every_library
def test_an_added_constraint_holds(home, solver, library):
    result = home.solve(solver, model=with_movers(home, library, 0, 0.2))
    assert (result.status, result.gain) == ("optimal", pytest.approx(48))


@every_solver
@every_library
def test_an_infeasible_model_is_our_error(home, solver, library):
    with pytest.raises(lg.SolverError, match="infeasible"):
        home.solve(solver, model=with_movers(home, library, 0.3, 0.2))


@every_package
@every_library
def test_a_time_limit_reaches_the_solver(home, solver, library):
    # With no time to find anything, all stay put.
    result = home.solve(f"{library}:{solver}", time_limit=1e-9)
    assert (result.status, result.gain, result.gain_bound) == ("time_limit", pytest.approx(30), 100)


@every_package
@every_library
def test_a_solution_at_a_limit_is_kept_and_not_called_optimal(solver, library):
    one_node = {
        "gurobi": {"NodeLimit": 1, "Cuts": 0},
        "cplex": {"mip.limits.nodes": 1, "mip.limits.cutpasses": -1},
        "scip": {"limits/totalnodes": 1, "separating/maxroundsroot": 0},
    }
    milp = hard_ladder()
    result = milp.solve(f"{library}:{solver}", options=one_node[solver])
    assert result.status == "best_found"
    assert lg.evaluate(result.game).gain < result.gain < result.gain_bound


@every_package
def test_the_first_solution_can_be_asked_for(solver):
    first = {"gurobi": {"SolutionLimit": 1}, "cplex": {"mip.limits.solutions": 1}, "scip": {"limits/solutions": 1}}
    game, gain = reference_games("single_large")["50-levels-quantiles-heavy"]
    result = lg.formulate(game, "x", form="ladder").solve(solver, options=first[solver])
    assert result.status == "best_found"
    assert result.gain < gain - 1e-3 <= result.gain_bound


@every_package
@every_library
def test_a_loose_gap_is_no_proof(solver, library):
    loose = {"gurobi": {"MIPGap": 0.9}, "cplex": {"mip.tolerances.mipgap": 0.9}, "scip": {"limits/gap": 0.9}}
    game, gain = reference_games("single_large")["50-levels-quantiles-heavy"]
    result = lg.formulate(game, "x", form="ladder").solve(f"{library}:{solver}", options=loose[solver])
    assert result.gain < gain - 1e-3 <= result.gain_bound
    assert result.status == "best_found"


@every_package
@every_library
def test_an_unknown_option_is_named(home, solver, library):
    name = "limits/nonsense" if solver == "scip" else "nonsense"
    with pytest.raises(lg.SolverError, match=name):
        home.solve(f"{library}:{solver}", options={name: 1})


@pytest.mark.parametrize("solver", ["gurobi", "cplex"])
@every_library
def test_the_free_editions_size_limit_is_explained(solver, library):
    wide = lg.Attribute("x", [1] * 30, [1] * 30, cost=lg.flat(0.1))
    try:
        result = lg.formulate(lg.Game([wide], 1), "x").solve(f"{library}:{solver}")
    except lg.SolverError as error:
        assert "too large for the free edition" in str(error) and "2,760 variables" in str(error)
    else:  # a full licence
        assert result.gain == pytest.approx(1)


def solve_file(solver, source, solution):
    package = importlib.import_module(PACKAGES[solver])
    if solver == "gurobi":
        model = package.read(source)
        model.Params.MIPGap = 0  # or it may stop 1e-4 short
        model.optimize()
        model.write(solution)
    elif solver == "cplex":
        model = package.Cplex(source)
        model.solve()
        model.solution.write(solution)
    else:
        model = package.Model()
        model.readProblem(source)
        model.optimize()
        model.writeBestSol(solution)


@every_package
@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_a_solution_file_comes_back(solver, suffix, tmp_path):
    labels = ["<5", "679–713", 'say "hi"', "中文", "x" * 300, "e1", "\\ End"]
    labelled = lg.Game([lg.Attribute("x", range(1, 8), range(7, 0, -1), labels, lg.per_level(900))], 5000)
    games = [*reference_games("single_small").values(), (labelled, best_by_pass_sets(labelled))]
    source, solution = tmp_path / f"R&D.{suffix}", tmp_path / "x.sol"
    for game, gain in games:
        milp = lg.formulate(game, "x")
        milp.write(source)
        solve_file(solver, str(source), str(solution))
        assert milp.result(solution).gain == pytest.approx(gain, abs=2e-6 * game.money_scale)


@every_solver
@every_library
def test_a_level_that_is_said_to_be_blocked_is_blocked(home, solver, library):
    model = home.to_pyomo() if library == "pyomo" else home.to_pulp()
    is_blocked = home.by_label(model, "passes")[1] == 0
    if library == "pyomo":
        model.is_blocked = pyo.Constraint(expr=is_blocked)
    else:
        model += is_blocked
    result = home.solve(model, solver)  # over half crowd onto it, at 10 each, so that the other fifth pass
    assert result.status == "optimal" and (result.gain, result.miss_rate) == pytest.approx((15, 0.2), abs=1e-3)


@every_solver
@pytest.mark.parametrize("prefix", ["", "pyomo:", "pulp:"])
def test_tee_shows_the_log(home, solver, prefix, capfd):
    assert home.solve(prefix + solver, tee=True).gain == pytest.approx(95)
    assert len(capfd.readouterr().out.splitlines()) > 5
