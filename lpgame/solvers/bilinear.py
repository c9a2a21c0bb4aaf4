"""Solves a model with products in SCIP or Gurobi, through its LP file and the makers' own packages.

Pyomo's interfaces would do for the model, but not for a start, and they differ on the bound at a limit.
"""

import importlib
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats
from lpgame.solvers.files.names import MemberNames
from lpgame.solvers.files.writers import lp_text
from lpgame.solvers.linear_model import LinearModel
from lpgame.solvers.request import Reply, Request, failure

PACKAGES = {"scip": "pyscipopt", "gurobi": "gurobipy"}

# Shares are multiplied, so the usual 1e-6 of slack on each row would keep the bound from closing.
# With less than this, SCIP asks too much of its linear solver, which then complains.
_FEASIBILITY = 1e-7
_GAP = 5e-7  # of the greatest objective: inside the gap at which a result is called optimal
_SLACK = 1e-7  # of the greatest objective, added to the solver's bound for its tolerance on reduced costs

# Many cheap nodes close the gap soonest.
_SCIP_SETTINGS = {
    "numerics/feastol": _FEASIBILITY,
    "presolving/maxrestarts": 0,
    "nlp/disable": True,
    "separating/aggregation/freq": -1,
    "separating/gomory/freq": -1,
}


def package_of(solver: str) -> Any:
    """The makers' package, or an error that says how to get it."""
    try:
        return importlib.import_module(PACKAGES[solver])
    except ImportError:
        raise SolverError(f"The solver {solver!r} is not installed. Run: pip install {PACKAGES[solver]}") from None


def solve(
    model: LinearModel, names: MemberNames, request: Request, start: Floats | None = None, most_nodes: float = math.inf
) -> Reply:
    """Run the solver, which is one of `PACKAGES`. Its bound holds at any limit. `start` is a feasible solution."""
    package, run = package_of(request.solver), _run_scip if request.solver == "scip" else _run_gurobi
    given = {} if start is None else dict(zip(names.variables, start.tolist(), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.lp")
        path.write_text(lp_text(model, names, ()), encoding="ascii")
        try:
            found, bound, status = run(package, str(path), request, given, most_nodes)
        except Exception as error:  # each package has errors of its own
            raise failure(request, model, str(error)) from error
    if status == "interrupted":  # both solvers catch Ctrl-C themselves
        raise KeyboardInterrupt
    if not found:
        return Reply(infeasible=status == "infeasible", timed_out=status == "time limit")
    values = np.array([found[name] for name in names.variables])
    highest = (-bound if model.is_cost else bound) + _SLACK * request.greatest_objective
    return Reply(values, slack=highest - float(model.objective @ values), timed_out=status == "time limit")


def _run_scip(
    package: Any, path: str, request: Request, start: Mapping[str, float], most_nodes: float
) -> tuple[dict[str, float], float, str | None]:
    """The best values by name, the bound, and why the solver stopped if that matters."""
    scip = package.Model()
    scip.redirectOutput()
    scip.hideOutput(not request.tee)
    scip.readProblem(path)
    scip.setParams(_SCIP_SETTINGS | {"limits/absgap": _GAP * request.greatest_objective})
    if most_nodes < math.inf:
        scip.setParam("limits/nodes", int(most_nodes))
    if request.time_limit is not None and request.time_limit < math.inf:
        scip.setParam("limits/time", request.time_limit)
    if start:
        first = scip.createSol()
        for variable in scip.getVars():
            first[variable] = start[variable.name]
        scip.addSol(first)
        scip.setHeuristics(package.SCIP_PARAMSETTING.OFF)  # they find nothing better than the start, and take long
    scip.setParams(dict(request.options))
    scip.optimize()
    found = {variable.name: scip.getVal(variable) for variable in scip.getVars() if scip.getNSols()}
    statuses = {"infeasible": "infeasible", "timelimit": "time limit", "userinterrupt": "interrupted"}
    return found, scip.getDualbound(), statuses.get(scip.getStatus())


def _run_gurobi(
    package: Any, path: str, request: Request, start: Mapping[str, float], most_nodes: float
) -> tuple[dict[str, float], float, str | None]:
    """As `_run_scip`."""
    settings = {
        "OutputFlag": int(request.tee),
        "MIPGap": 0,
        "MIPGapAbs": _GAP * request.greatest_objective,
        "FeasibilityTol": _FEASIBILITY,
        "IntFeasTol": _FEASIBILITY,
        "NodeLimit": most_nodes,
        "TimeLimit": math.inf if request.time_limit is None else request.time_limit,
    }
    with package.Env(params=settings | dict(request.options)) as environment, package.read(path, environment) as gurobi:
        for variable in gurobi.getVars() if start else ():
            variable.Start = start[variable.VarName]
        gurobi.optimize()
        codes = package.GRB
        statuses = {codes.INFEASIBLE: "infeasible", codes.TIME_LIMIT: "time limit", codes.INTERRUPTED: "interrupted"}
        found = {variable.VarName: variable.X for variable in gurobi.getVars() if gurobi.SolCount}
        return found, gurobi.ObjBound if found else math.nan, statuses.get(gurobi.Status)
