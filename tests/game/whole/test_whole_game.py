"""The model of the whole game, against reference optima, enumeration and a grid over all strategies."""

import itertools
import math
import sys

import numpy as np
import pyomo.environ as pyo
import pyscipopt
import pytest

import lpgame as lg
from support import assert_invariants, enumerated, random_flows, random_game, reference_games, threshold

SMALL = reference_games("joint_small")
SIZES = [[2, 3], [3, 3], [2, 2, 2], [2, 4]]


def pair(**stakes):
    home = lg.Attribute("home", [20, 80], [70, 30], levels=["rent", "own"], cost=lg.flat(10))
    job = lg.Attribute("job", [35, 65], [60, 40], levels=["no", "yes"], cost=lg.flat(25))
    return lg.Game([home, job], profit=100, miss_cost=1.5, **stakes)


def best_on_a_grid(game, allows):
    """The greatest gain of `pair()` over a grid of upward moves, where `allows(home, job, passes)` holds."""
    home, job = np.meshgrid(np.linspace(0, 0.7, 1401), np.linspace(0, 0.6, 1201))
    shown = np.array([[0.7 - home, 0.3 + home]]).swapaxes(0, 1) * np.array([[0.6 - job, 0.4 + job]])
    caps = threshold(game) * np.outer(*(each.good for each in game.attributes))
    passes = shown <= caps[:, :, None, None]
    gains = 100 * (shown * passes).sum(axis=(0, 1)) - 10 * home - 25 * job
    return gains[allows(home, job, passes)].max()


def solved_by_scip_alone(path):
    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(path))
    scip.optimize()
    assert scip.getStatus() == "optimal"
    scip.writeBestSol(str(path.with_suffix(".sol")))
    return scip.getObjVal()


@pytest.mark.parametrize("name", SMALL)
def test_scip_proves_the_reference_games(name):
    game, gain, bound, budget = SMALL[name]
    result = lg.solve(game, solver="scip", budget=budget)
    assert result.gap <= 1e-4 and gain - 1e-4 * game.profit <= result.gain <= bound + 1e-6 * game.profit
    assert result.gain_bound >= gain - 1e-6 * game.profit
    assert result.gain == pytest.approx(enumerated(game, result.flows)[0])
    assert_invariants(result)


@pytest.mark.parametrize("name", ["2x3-3", "3x3-2", "4x4-0", "2x3-3-budget", "4x4-1-budget"])
def test_the_file_has_the_same_optimum_and_is_read_back(name, tmp_path):
    game, gain, _, budget = SMALL[name]
    program = lg.formulate(game)
    model = program.to_pyomo()
    if budget:
        model.budget = pyo.Constraint(expr=model.spend <= budget)
    program.write(tmp_path / "game.lp", model=model)
    assert solved_by_scip_alone(tmp_path / "game.lp") == pytest.approx(gain, abs=1e-4 * game.profit)
    assert program.result(tmp_path / "game.sol", model=model).gain == pytest.approx(gain, abs=1e-4 * game.profit)
    assert pyo.value(model.gain) == pytest.approx(gain, abs=1e-4 * game.profit)


@pytest.mark.parametrize("seed", range(12))
def test_the_model_covers_every_cost_and_no_strategy_beats_its_bound(seed):
    game = random_game(seed, SIZES[seed % 4], pay="always")
    program = lg.formulate(game)
    from_nothing, from_search = program.solve("scip", model=program.to_pyomo()), lg.solve(game, solver="scip")
    assert from_search.status == "optimal" and from_nothing.gain == pytest.approx(from_search.gain, abs=1e-4)
    random = np.random.default_rng(seed)
    strategies = [{each.name: random_flows(random, each) for each in game.attributes} for _ in range(50)]
    strategies += [from_nothing.flows, from_search.flows, lg.anneal(game, seed).flows]
    greatest = max(enumerated(game, flows)[0] for flows in strategies)
    assert greatest <= min(from_nothing.gain_bound, from_search.gain_bound) + 1e-9


def moves(model, name):
    return model.attribute[name].flow[0, 1]


@pytest.mark.parametrize(
    ("row", "allows"),
    [
        (lambda model: model.spend <= 4, lambda home, job, passes: 10 * home + 25 * job <= 4),
        (lambda model: moves(model, "home") + moves(model, "job") <= 0.2, lambda home, job, passes: home + job <= 0.2),
        (lambda model: moves(model, "home") * moves(model, "job") >= 0.1, lambda home, job, passes: home * job >= 0.1),
        (lambda model: model.passes[1, 1] == 0, lambda home, job, passes: ~passes[1, 1]),
        (lambda model: model.passes[0, 0] == 1, lambda home, job, passes: passes[0, 0]),
        (lambda model: model.passing[1, 0] == 0, lambda home, job, passes: ~passes[1, 0] | (job == 0.6)),
    ],
)
def test_a_row_across_attributes_is_honoured(row, allows):
    program = lg.formulate(pair())
    model = program.to_pyomo()
    model.mine = pyo.Constraint(expr=row(model))
    for own in model.attribute.values():
        own.flow[1, 0].fix(0)
    result, on_grid = program.solve("scip", model=model), best_on_a_grid(program.game, allows)
    assert on_grid < lg.solve(program.game).gain - 0.5  # the row binds
    assert on_grid - 1e-3 <= result.gain <= on_grid + 0.2  # the grid's spacing
    assert result.gain == pytest.approx(enumerated(program.game, result.flows)[0])


def test_two_attributes_under_one_purse_promise_no_more_than_the_profit():
    program = lg.formulate(pair())
    model = program.to_pyomo()
    model.purse = pyo.Constraint(expr=model.spend <= 4)
    result = program.solve("scip", model=model)
    assert result.objective == pytest.approx(result.gain, abs=1e-3) and result.gain < 100
    assert result.spend == pytest.approx(sum(pyo.value(own.spend) for own in model.attribute.values()), abs=1e-4)


def test_rows_that_cannot_hold_and_stale_values_are_refused():
    program = lg.formulate(pair())
    model = program.to_pyomo()
    program.solve("scip", model=model)
    model.purse = pyo.Constraint(expr=model.spend <= 1)
    with pytest.raises(lg.LpgameError, match="purse"):
        program.result(model)
    model.moves = pyo.Constraint(expr=moves(model, "job") >= 0.5)
    with pytest.raises(lg.LpgameError, match=r"(?i)infeasible|no solution"):
        program.solve("scip", model=model)


def test_a_row_that_is_not_quadratic_is_refused_by_name():
    program = lg.formulate(pair())
    model = program.to_pyomo()
    model.curved = pyo.Constraint(expr=pyo.exp(moves(model, "job")) <= 1.1)
    with pytest.raises(lg.LpgameError, match="curved"):
        program.solve("scip", model=model)


@pytest.mark.parametrize(
    "use",
    [
        lambda program, folder: program.solve("highs"),
        lambda program, folder: program.solve("cbc"),
        lambda program, folder: program.to_pulp(),
        lambda program, folder: program.write(folder / "game.mps"),
        lambda program, folder: program.shadow_prices(program.to_pyomo()),
    ],
)
def test_what_takes_only_linear_rows_says_what_to_call(use, tmp_path):
    with pytest.raises(lg.LpgameError, match=r"(?is)linear.*scip"):
        use(lg.formulate(pair()), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("call", [lg.formulate, lambda game: lg.solve(game, solver="scip")])
def test_a_game_that_the_model_does_not_cover_is_refused_by_name(call):
    with pytest.raises(lg.LpgameError, match=r"1,000,000,000,000 combinations.*20,000.*solve\(game\)"):
        call(random_game(0, [10] * 12, pay="always"))
    with pytest.raises(lg.LpgameError, match="on_pass"):
        call(pair(pay="on_pass"))
    with pytest.raises(lg.LpgameError, match="'word' moves within a family"):
        call(lg.Game([lg.bernoulli("word", 0.1, 0.6, 0.2), pair().attributes[0]], 1))


def test_a_missing_solver_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyscipopt", None)
    with pytest.raises(lg.SolverError, match="pip install"):
        lg.solve(pair(), solver="scip")


def test_a_solver_that_is_stopped_early_keeps_the_searchs_answer_and_a_valid_bound():
    game, gain, _, _ = SMALL["5x5-1"]
    stopped, searched = lg.solve(game, solver="scip", effort=1e-4), lg.solve(game, effort=1e-4)
    assert stopped.status == "best_found" and searched.gain <= stopped.gain + 1e-9
    assert gain <= stopped.gain_bound <= searched.gain_bound
    assert lg.solve(game, solver="scip", time_limit=0.01).gain_bound >= gain


def test_variables_go_by_labels():
    program = lg.formulate(pair())
    model = program.to_pyomo()
    assert program.by_label(model, "flow")["home", "rent", "own"] is moves(model, "home")
    assert list(program.by_label(model, "passes")) == list(itertools.product(["rent", "own"], ["no", "yes"]))
    assert math.isclose(model.attribute["job"].move_cost[0, 1], 25)
