"""Chooses the library, Pyomo or PuLP, through which an outside solver is reached, or a user's model is read.

Both are slow to import, so their bridges are imported only where they are used.
"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lpgame.milp.extended import Extended, extended
from lpgame.milp.files.matching import PyomoRecord, by_name, by_number
from lpgame.milp.files.names import MemberNames
from lpgame.milp.files.solutions import read_solutions
from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.outcome import Outcome, Request
from lpgame.model.errors import LpgameError, SolverError, check_choice, suggestion
from lpgame.runtime.deadline import Deadline

logger = logging.getLogger(__name__)

_LIBRARIES = ("pyomo", "pulp")  # in the order in which they are tried
_COMMON_SOLVERS = ("highs", "cbc", "glpk", "gurobi", "cplex", "scip")  # suggested in an error, where installed
_PACKAGES = {"gurobi": "gurobipy", "cplex": "cplex", "scip": "pyscipopt"}  # the makers' own


def solve_outside(linear: LinearModel, names: MemberNames, request: Request, deadline: Deadline) -> Outcome:
    """Run the solver. The outcome lacks values only if time ran out on the program as it is.

    The caller has a fallback for that program, such as staying put, but it may break a user's constraints.
    """
    outcome = _run(linear, names, request)
    # Solvers call a solution optimal at a time limit too, and cbc may then call a model infeasible.
    timed_out = outcome.timed_out or deadline.passed()
    if outcome.infeasible and not timed_out:
        raise SolverError(f"{request.solver} found the model infeasible. Relax the constraints that you added.")
    if outcome.values is None and not timed_out:  # PuLP does not hand on "infeasible or unbounded"
        raise SolverError(
            f"{request.solver} stopped without a solution. "
            "The model may be infeasible, or a limit in your options too low."
        )
    if outcome.values is None and request.model is not None:
        raise SolverError(f"{request.solver} stopped without a solution. Give it more time, or relax your constraints.")
    return replace(outcome, timed_out=timed_out)


def variables_of(linear: LinearModel, names: MemberNames, model: object) -> list[Any]:
    """The program's variables in a Pyomo or PuLP model, in the program's order."""
    if _library_of(model) == "pulp":
        from lpgame.milp.solvers import pulp_bridge

        return pulp_bridge.variables_of(model, names)
    from lpgame.milp.solvers import pyomo_bridge

    return pyomo_bridge.variables_of(model, linear)


def held_solution(linear: LinearModel, names: MemberNames, model: object) -> Outcome:
    """The solution in a Pyomo or PuLP model that the user has solved."""
    is_pulp = _library_of(model) == "pulp"
    values = [each.varValue if is_pulp else each.value for each in variables_of(linear, names, model)]
    if all(value is None for value in values):
        raise SolverError("The model holds no solution. Solve it first, and check that it is feasible.")
    return Outcome(np.array([value or 0.0 for value in values]))


def filed_solution(linear: LinearModel, names: MemberNames, path: Path, model: object) -> Outcome:
    """The solution in a file, or the best of several. `model` is the one whose file was solved, or None."""
    record = PyomoRecord()
    if model is not None and _library_of(model) == "pyomo":
        from lpgame.milp.solvers import pyomo_bridge

        record = pyomo_bridge.record(model, linear)
    listing = read_solutions(path)
    if listing.is_numbered:
        changed = None if model is None else lambda: read_model(linear, names, model).model
        solutions = [by_number(path, listing, linear, changed)]
    else:
        solutions = [by_name(path, listed, linear, names.variables, record) for listed in listing.solutions]
    best = max(solutions, key=lambda values: float(linear.objective @ values))
    return Outcome(best, timed_out="time" in listing.status.lower())


def read_model(linear: LinearModel, names: MemberNames, model: object) -> Extended:
    """A Pyomo or PuLP model of the program, with all that the user has added or changed."""
    if _library_of(model) == "pulp":
        from lpgame.milp.solvers import pulp_bridge

        return extended(pulp_bridge.contents(model, names), names)
    from lpgame.milp.solvers import pyomo_bridge

    return extended(pyomo_bridge.contents(model, linear), names)


def _run(linear: LinearModel, names: MemberNames, request: Request) -> Outcome:
    """Hand the request to the first library that suits its prefix and its model, and has the solver."""
    from lpgame.milp.solvers import pulp_bridge, pyomo_bridge

    prefix, _, name = str(request.solver).rpartition(":")
    libraries = list(_LIBRARIES)
    if prefix:
        check_choice("library", prefix, _LIBRARIES)
        libraries = [prefix]
    if request.model is not None:
        libraries = [library for library in libraries if library == _library_of(request.model)]

    pyomo_name = pyomo_bridge.find(name) if "pyomo" in libraries else None
    if pyomo_name is not None:
        logger.info("Running %s through Pyomo", pyomo_name)
        return pyomo_bridge.solve(linear, replace(request, solver=pyomo_name))
    pulp_name = pulp_bridge.find(name) if "pulp" in libraries else None
    if pulp_name is not None:
        logger.info("Running %s through PuLP", pulp_name)
        return pulp_bridge.solve(linear, names, replace(request, solver=pulp_name))

    tried = " and ".join(libraries) or "the model"
    installed = [solver for solver in _COMMON_SOLVERS if pulp_bridge.find(solver)]
    advice = suggestion(name, installed)
    if name in _PACKAGES and name not in installed:
        advice = f"Run: pip install {_PACKAGES[name]}"
    raise SolverError(f"The solver {request.solver!r} is not installed, or {tried} cannot use it. {advice}")


def _library_of(model: object) -> str:
    """The library that defines the model's class, or one of its base classes."""
    for kind in type(model).__mro__:
        package = kind.__module__.partition(".")[0]
        if package in _LIBRARIES:
            return package
    raise LpgameError(f"Expected a model from to_pyomo() or to_pulp(), not {type(model).__name__}.")
