"""A linear model in Pyomo, and the solvers that Pyomo reaches."""

import io
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept
from pyomo.repn import generate_standard_repn

from lpgame.milp.formulation import Formulation
from lpgame.milp.linear_model import Block, LinearModel
from lpgame.milp.solvers.highs import check_options, own_threads
from lpgame.milp.solvers.outcome import Outcome
from lpgame.milp.solvers.tolerances import for_pyomo
from lpgame.model.errors import LpgameError, SolverError

# These mention a bad option only in their log, and glpsol takes whole seconds.
_PLAIN_PROGRAMS = ("cbc", "glpk")
_FAILURES = ("error", "solverFailure", "internalSolverError", "invalidProblem", "licensingProblems", "unbounded")


def to_pyomo(formulation: Formulation, description: str) -> Any:
    linear, attribute = formulation.model, formulation.response.attribute
    model = pyo.ConcreteModel(name="lpgame", doc=description)
    model.levels = pyo.RangeSet(0, attribute.size - 1)
    model.label = pyo.Param(model.levels, initialize=dict(enumerate(map(str, attribute.levels))), within=pyo.Any)
    model.good = pyo.Param(model.levels, initialize=dict(enumerate(attribute.good.tolist())))
    model.bad = pyo.Param(model.levels, initialize=dict(enumerate(attribute.bad.tolist())))
    costs = {index: float(cost) for index, cost in np.ndenumerate(attribute.move_costs) if cost < math.inf}
    model.move_cost = pyo.Param(model.levels, model.levels, initialize=costs)
    for block in linear.variables.values():
        domain = pyo.Binary if linear.binary[block.positions].any() else pyo.NonNegativeReals
        model.add_component(block.name, pyo.Var(*_index_set(block), within=domain))

    variables = _members(model, linear)
    starts, members, coefficients = (each.tolist() for each in linear.matrix())
    lower, upper = (np.where(np.isinf(each), None, each) for each in linear.row_bounds())  # type: ignore[call-overload]
    for block in linear.constraints.values():
        rows = {}
        for index, row in zip(block.indices(), block.positions, strict=True):
            body = pyo.quicksum(coefficients[at] * variables[members[at]] for at in range(starts[row], starts[row + 1]))
            rows[index or (None,)] = body == upper[row] if lower[row] == upper[row] else (lower[row], body, upper[row])
        model.add_component(block.name, pyo.Constraint(*_index_set(block), rule=lambda _, *at, rows=rows: rows[at]))
    model.gain = pyo.Objective(expr=_gain(model, linear), sense=pyo.maximize)
    return model


def _gain(model: Any, linear: LinearModel) -> Any:
    terms = zip(linear.objective.tolist(), _members(model, linear), strict=True)
    return pyo.quicksum(value * variable for value, variable in terms)


def _maximises_gain(model: Any, linear: LinearModel) -> bool:
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        return False
    maximised = objectives[0].expr if objectives[0].sense == pyo.maximize else -objectives[0].expr
    difference = generate_standard_repn(maximised - _gain(model, linear), quadratic=False)
    return bool(difference.is_linear() and not difference.constant and not any(difference.linear_coefs))


def _index_set(block: Block) -> list[Any]:
    return [pyo.Set(initialize=block.indices(), dimen=len(block.keys))] if block.keys else []


def _members(model: Any, linear: LinearModel) -> list[Any]:
    try:
        return [
            getattr(model, block.name)[index or None]
            for block in linear.variables.values()
            for index in block.indices()
        ]
    except (AttributeError, KeyError):
        raise LpgameError("The model lacks variables of this program. Give the one from its to_pyomo().") from None


def values(model: Any, linear: LinearModel) -> list[float | None]:
    return [variable.value for variable in _members(model, linear)]


def is_available(solver: str) -> bool:
    with LoggingIntercept(io.StringIO(), "pyomo"):
        try:
            return bool(pyo.SolverFactory(solver).available(exception_flag=False))
        except Exception:  # the plugins of missing solvers fail in many ways
            return False


def solve(
    model: Any, linear: LinearModel, size: float, solver: str, time_limit: float | None, options: Mapping[str, Any]
) -> Outcome:
    """`size` is the most that the objective can reach."""
    if "highs" in solver:
        check_options(options)
    tolerances, is_plain = for_pyomo(solver, size), solver in _PLAIN_PROGRAMS
    can_prove = _maximises_gain(model, linear) and not options
    settings: dict[str, Any] = {"options": {**tolerances.options, **options}, "load_solutions": False}
    if time_limit is not None:
        settings["timelimit"] = max(1, math.ceil(time_limit)) if is_plain else time_limit
    with tempfile.TemporaryDirectory() as folder, LoggingIntercept(logged := io.StringIO(), "pyomo"):
        log = Path(folder, "log")
        try:
            with own_threads(options):
                results = pyo.SolverFactory(solver).solve(
                    model, **settings | ({"logfile": str(log)} if is_plain else {})
                )
        except Exception as error:
            raise SolverError(f"{solver} failed: {_complaint(logged.getvalue()) or error}") from error
        if log.exists() and (complaint := _complaint(log.read_text(errors="replace"))):
            raise SolverError(f"{solver} refused an option: {complaint}")
        condition = str(results.solver.termination_condition)
        if condition in ("infeasible", "infeasibleOrUnbounded"):
            return Outcome(np.empty(0), infeasible=True)
        if condition in _FAILURES:
            raise SolverError(f"{solver} failed, with the status {condition!r}. Check your options and constraints.")
        if not len(results.solution) or condition == "intermediateNonInteger":
            stopped = condition in ("maxTimeLimit", "intermediateNonInteger")
            return Outcome(np.empty(0), timed_out=stopped and time_limit is not None)
        model.solutions.load_from(results)
    slack = tolerances.slack if can_prove and condition == "optimal" else None
    return Outcome(np.array([each or 0.0 for each in values(model, linear)]), slack)


def _complaint(log: str) -> str:
    """cbc only mentions an unknown option in its log, and carries on."""
    return next((line for line in log.splitlines() if line.startswith(("No match for", "Invalid option"))), "")
