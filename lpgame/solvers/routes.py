"""Chooses the library, Pyomo or PuLP, through which an outside solver is reached, or a user's model is read.

Both are slow to import, so their bridges are imported only where they are used.
"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lpgame.model.errors import LpgameError, SolverError, check_choice, suggestion
from lpgame.runtime.deadline import Deadline
from lpgame.solvers import bilinear
from lpgame.solvers.extended import Extended, extended
from lpgame.solvers.files.names import MemberNames
from lpgame.solvers.files.solutions import by_name, by_number, read_solutions, symbolic_names
from lpgame.solvers.highs import Highs, showing_log
from lpgame.solvers.linear_model import LinearModel
from lpgame.solvers.request import Reply, Request, for_pyomo

logger = logging.getLogger(__name__)

_LIBRARIES = ("pyomo", "pulp")  # in the order in which they are tried
_COMMON_SOLVERS = ("highs", "cbc", "glpk", "gurobi", "cplex", "scip")  # suggested in an error, where installed
_PACKAGES = bilinear.PACKAGES | {"cplex": "cplex"}  # the makers' own


def solve_outside(changed: Extended, model: object, request: Request, deadline: Deadline) -> Reply:
    """Run the solver on `changed`, which was read from `model`. A `model` of None stands for the program as it is.

    The outcome lacks values only if time ran out on that program. The caller has a fallback for it, such as staying
    put, which might break a user's constraints.
    """
    linear = changed.model.normalised(np.zeros(len(changed.held)))  # or a solver overlooks a row of tiny amounts
    for position in np.flatnonzero(linear.lower > linear.upper):
        raise SolverError(f"The model is infeasible: no value fits the bounds of {changed.labels.variables[position]}.")
    if linear.products:
        if request.solver not in bilinear.PACKAGES:
            linear.refuse_products(f"The solver {request.solver!r}")
        outcome = bilinear.solve(linear, changed.names, request)
    elif request.solver == "highs" and not request.options:  # a library would only take time, unless it names options
        outcome = _run_highs(linear, request, deadline)
    else:
        outcome = _run(linear, changed.names, model, request)
        if deadline.passed():  # solvers call a solution optimal at a time limit too
            outcome = replace(outcome, slack=None)
    timed_out = outcome.timed_out or deadline.passed()  # at which cbc may call a model infeasible
    if outcome.infeasible and not timed_out:
        raise SolverError(f"{request.solver} found the model infeasible. Relax the constraints that you added.")
    if outcome.values is None and not timed_out:  # PuLP does not hand on "infeasible or unbounded"
        raise SolverError(
            f"{request.solver} stopped without a solution. "
            "The model may be infeasible, or a limit in your options too low."
        )
    if outcome.values is None and model is not None:
        raise SolverError(f"{request.solver} stopped without a solution. Give it more time, or relax your constraints.")
    return replace(outcome, timed_out=timed_out)


def variables_of(linear: LinearModel, names: MemberNames, model: object) -> list[Any]:
    """The program's variables in a Pyomo or PuLP model, in the program's order."""
    if _library_of(model) == "pulp":
        from lpgame.solvers import pulp_bridge

        return pulp_bridge.variables_of(model, names)
    from lpgame.solvers import pyomo_bridge

    return pyomo_bridge.variables_of(model, linear)


def filed_solution(program: LinearModel, changed: Extended, path: Path, model: object) -> Reply:
    """The solution in a file, or the best of several. `changed` was read from `model`, whose file was solved."""
    theirs, symbols = changed.labels.variables, []
    if model is None:
        theirs = symbolic_names(program)
    elif _library_of(model) == "pyomo":
        from pyomo.core.base.label import cpxlp_label_from_name

        from lpgame.solvers import pyomo_contents

        theirs, symbols = list(map(cpxlp_label_from_name, theirs)), pyomo_contents.symbols(model, theirs)
    listing = read_solutions(path)
    if listing.is_numbered:
        return Reply(by_number(path, listing, [changed.model, program]), timed_out="time" in listing.status.lower())
    namings = [changed.names.variables, theirs]
    solutions = [by_name(path, listed, changed.model, namings, symbols) for listed in listing.solutions]
    best = max(solutions, key=lambda values: float(changed.model.objective @ values))
    return Reply(best, timed_out="time" in listing.status.lower())


def read_model(linear: LinearModel, names: MemberNames, row_labels: list[str], model: object) -> Extended:
    """A Pyomo or PuLP model of the program, with all that the user has added or changed. None is the program itself."""
    if model is None:
        return Extended.by_nothing(linear, names, row_labels)
    if _library_of(model) == "pulp":
        from lpgame.solvers import pulp_bridge

        return extended(pulp_bridge.contents(model, names), names, row_labels)
    from lpgame.solvers import pyomo_contents

    return extended(pyomo_contents.contents(model, linear), names, row_labels)


def _run_highs(linear: LinearModel, request: Request, deadline: Deadline) -> Reply:
    tolerances = for_pyomo("highs", request.greatest_objective)
    with showing_log(request.tee):
        solution, bound = Highs(linear, tolerances.options).solve(deadline)
    if solution is None or tolerances.slack is None:
        return Reply(infeasible=bound == -np.inf)
    return Reply(solution.values, slack=bound - solution.objective + tolerances.slack)


def _run(linear: LinearModel, names: MemberNames, model: object, request: Request) -> Reply:
    """Hand the request to the first library that suits its prefix and its model, and has the solver."""
    from lpgame.solvers import pulp_bridge, pyomo_bridge

    prefix, _, name = str(request.solver).rpartition(":")
    libraries = list(_LIBRARIES)
    if prefix:
        check_choice("library", prefix, _LIBRARIES)
        libraries = [prefix]
    if model is not None:
        libraries = [library for library in libraries if library == _library_of(model)]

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
        if package in _LIBRARIES and kind.__name__ in ("LpProblem", "BlockData"):
            return package
    raise LpgameError(f"Expected a model from to_pyomo() or to_pulp(), not {type(model).__name__}.")
