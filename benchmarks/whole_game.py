"""Proofs by SCIP and budgets by HiGHS alone, against the game's LP file in SCIP with its default settings."""

import tempfile
from pathlib import Path

import pyomo.environ as pyo
import pyscipopt

import lpgame as lg
from measure import geometric_mean, header, row, timed
from support import reference_games

SECONDS = 20  # for each file


def by_file(game, budget):
    """Whether SCIP alone closes the gap to 1e-4 of the profit."""
    program = lg.formulate(game)
    model = program.to_pyomo()
    if budget is not None:
        model.budget = pyo.Constraint(expr=model.spend <= budget)
    with tempfile.TemporaryDirectory() as folder:
        program.write(Path(folder, "game.lp"), model=model)
        scip = pyscipopt.Model()
        scip.hideOutput()
        scip.readProblem(str(Path(folder, "game.lp")))
    scip.setParams({"limits/time": SECONDS, "limits/absgap": 1e-4 * game.profit})
    scip.optimize()
    return scip.getStatus() != "timelimit", scip.getObjVal()


games = reference_games("joint_small")
lg.solve(games["4x4-0"][0], solver="scip")  # loads the compiled code
header("Game", "HiGHS alone", "Its shortfall", "With SCIP", "Its gap", "The file in SCIP", "Its shortfall", "Ratio")
ratios = {"without": [], "with": []}
for name, (game, gain, _, budget) in games.items():
    alone_time, alone = timed(lg.solve, game, budget=budget)
    our_time, ours = timed(lg.solve, game, budget=budget, solver="scip")
    file_time, (is_proven, file_gain) = timed(by_file, game, budget)
    ratios["without" if budget is None else "with"].append(file_time / our_time)
    by_highs = f"{alone_time:.1f} s", f"{(gain - alone.gain) / game.profit:.5f}"
    by_scip = f"{file_time:.1f} s{'' if is_proven else ', unproven'}", f"{(gain - file_gain) / game.profit:.5f}"
    row(name, *by_highs, f"{our_time:.1f} s", f"{ours.gap:.0e}", *by_scip, f"{file_time / our_time:.1f}")
for kind, own in ratios.items():
    print(f"\nGeometric mean of the ratios {kind} a budget: {geometric_mean(own):.1f}")

lending, _ = reference_games("joint")["lending-2000"]
header("Budget on lending-2000", "Gain", "Spend", "Bound", "Time")
for budget in (1140, 500):
    seconds, result = timed(lg.solve, lending, budget=budget)
    row(budget, *(f"{each:,.0f}" for each in (result.gain, result.spend, result.gain_bound)), f"{seconds:.1f} s")
