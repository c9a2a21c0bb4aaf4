"""A linear model in Pyomo, and the solvers that Pyomo reaches."""

import io
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept

from lpgame.model.errors import LpgameError, SolverError
from lpgame.model.quantities import Floats
from lpgame.solvers.highs import check_options, own_threads
from lpgame.solvers.linear_model import Block, LinearModel, Sense
from lpgame.solvers.request import Reply, Request, Tolerances, failure, for_pyomo

# Pyomo's names for the makers' Python packages. They are tried before the plain names, which ask for a program.
_PYTHON_INTERFACES = {"gurobi": "gurobi_direct", "cplex": "cplex_direct", "scip": "scip_direct"}
# Pyomo's interfaces to these solvers ignore its own `timelimit`, so the solver's option is set too.
_TIME_LIMIT_OPTIONS = {"gurobi": "TimeLimit", "cplex": "timelimit"}
# These mention a bad option only in their log, and glpsol takes whole seconds.
_COMMAND_LINE_SOLVERS = ("cbc", "glpk")

# Pyomo's termination conditions, by what they mean here.
_INFEASIBLE = ("infeasible", "infeasibleOrUnbounded")
_FAILED = ("error", "solverFailure", "internalSolverError", "invalidProblem", "licensingProblems", "unbounded")
# These raise an exception when they fail, and report an "error" at a limit that Pyomo does not know, as on nodes.
_LIMITS_CALLED_ERRORS = ("cplex_direct", "gurobi_direct")
_ONLY_FRACTIONAL = "intermediateNonInteger"
_STOPPED = ("maxTimeLimit", _ONLY_FRACTIONAL)


def to_pyomo(linear: LinearModel, description: str | None = None) -> Any:
    """A new `ConcreteModel` with a component for each block."""
    model = pyo.ConcreteModel(name="lpgame", doc=description)
    if owners := [block.owner for block in linear.variables.values() if block.owner is not None]:
        model.attribute = pyo.Block(list(dict.fromkeys(owners)))
    for block in linear.variables.values():
        home_of(model, block).add_component(block.name, pyo.Var(*_index_sets(block)))

    variables = variables_of(model, linear)
    for position, (lower, upper) in enumerate(zip(linear.lower.tolist(), linear.upper.tolist(), strict=True)):
        variable = variables[position]
        if linear.whole[position]:
            variable.domain = pyo.Binary if linear.binary[position] else pyo.Integers
        variable.bounds = (lower, upper)
    bodies = [pyo.quicksum(factor * variables[at] for at, factor in terms) for terms in linear.terms_by_row()]
    for row, first, second, coefficient in linear.products:
        bodies[row] += coefficient * variables[first] * variables[second]
    rows = list(map(_relation, bodies, linear.senses, linear.limits.tolist()))
    for block in linear.constraints.values():
        home_of(model, block).add_component(block.name, _constraint(block, rows))
    sense_of_objective = pyo.minimize if linear.is_cost else pyo.maximize
    objective = pyo.Objective(expr=_weighted_sum(linear.stated_objective, variables), sense=sense_of_objective)
    model.add_component(linear.objective_name, objective)
    return model


def find(solver: str) -> str | None:
    """Pyomo's name for the solver, or None if it is not installed."""
    if solver in _PYTHON_INTERFACES and _is_available(_PYTHON_INTERFACES[solver]):
        return _PYTHON_INTERFACES[solver]
    return solver if _is_available(solver) else None


def solve(linear: LinearModel, request: Request) -> Reply:
    """Run the solver, which the request names as `find` does."""
    model = to_pyomo(linear)
    if "highs" in request.solver:
        check_options(request.options)
    tolerances = for_pyomo(request.solver, request.greatest_objective)
    results = _run(model, linear, request, tolerances)

    condition = str(results.solver.termination_condition)
    if condition in _INFEASIBLE:
        return Reply(infeasible=True)
    at_unknown_limit = condition == "error" and request.solver in _LIMITS_CALLED_ERRORS
    if condition in _FAILED and not at_unknown_limit:
        raise SolverError(
            f"{request.solver} failed, with the status {condition!r}. Check your options and constraints."
        )
    has_values = len(results.solution) > 0 and len(results.solution(0).variable) > 0
    if not has_values or condition == _ONLY_FRACTIONAL:
        return Reply(timed_out=condition in _STOPPED and request.time_limit is not None)
    results.solver.status = pyo.SolverStatus.ok  # or Pyomo warns of a solution that a limit cut short, or refuses it
    model.solutions.load_from(results)
    slack = tolerances.slack if condition == "optimal" else None
    return Reply(np.array([variable.value or 0.0 for variable in variables_of(model, linear)]), slack)


def _is_available(solver: str) -> bool:
    """Whether Pyomo can run the solver. Pyomo's warnings about one that it cannot are silenced."""
    with LoggingIntercept(io.StringIO(), "pyomo"):
        try:
            return bool(pyo.SolverFactory(solver).available(exception_flag=False))
        except Exception:  # the plugins of missing solvers fail in many ways
            return False


def _index_sets(block: Block) -> list[Any]:
    """The sets that index the block's component: one, or none for a single member."""
    return [pyo.Set(initialize=block.indices(), dimen=len(block.keys))] if block.keys else []


def _relation(body: Any, sense: Sense, limit: float) -> Any:
    """A row as Pyomo takes it. An inequality is (lower, body, upper), with None for the open side."""
    if sense == "=":
        return body == limit
    return (None, body, limit) if sense == "<=" else (limit, body, None)


def _constraint(block: Block, rows: list[Any]) -> Any:
    """The component that holds the block's share of all the rows."""
    if not block.keys:
        return pyo.Constraint(expr=rows[block.positions[0]])
    positions = dict(zip(block.indices(), block.positions, strict=True))
    return pyo.Constraint(*_index_sets(block), rule=lambda _, *index: rows[positions[index]])


def home_of(model: Any, block: Block) -> Any:
    """The part of the model that holds a block's component."""
    return model if block.owner is None else model.attribute[block.owner]


def variables_of(model: Any, linear: LinearModel) -> list[Any]:
    """The model's variables in the order of the linear model, without any that the user added."""
    variables: list[Any] = []
    try:
        for block in linear.variables.values():
            # A component without an index keeps its one member under None.
            variables.extend(getattr(home_of(model, block), block.name)[index or None] for index in block.indices())
    except (AttributeError, KeyError):
        raise LpgameError("The model lacks variables of this program. Give the one from its to_pyomo().") from None
    return variables


def _weighted_sum(coefficients: Floats, variables: list[Any]) -> Any:
    terms = zip(coefficients.tolist(), variables, strict=True)
    return pyo.quicksum(coefficient * variable for coefficient, variable in terms)


def _options(request: Request, tolerances: Tolerances) -> dict[str, Any]:
    """The solver's options: ours, overridden by the user's."""
    words = request.solver.split("_")
    options = dict(tolerances.options)
    for solver, name in _TIME_LIMIT_OPTIONS.items():
        if solver in words and request.time_limit is not None:
            options[name] = request.time_limit
    if "cplex" in words:  # Pyomo has underscores where CPLEX's own names have dots
        return options | {name.replace(".", "_"): value for name, value in request.options.items()}
    return options | dict(request.options)


def _run(model: Any, linear: LinearModel, request: Request, tolerances: Tolerances) -> Any:
    """Run the solver and return Pyomo's results, unless it fails or complains of an option."""
    solver = request.solver
    is_command_line = solver in _COMMAND_LINE_SOLVERS
    settings: dict[str, Any] = {"options": _options(request, tolerances), "load_solutions": False, "tee": request.tee}
    if request.time_limit is not None:
        settings["timelimit"] = max(1, math.ceil(request.time_limit)) if is_command_line else request.time_limit

    pyomo_log = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, LoggingIntercept(pyomo_log, "pyomo"):
        solver_log = Path(folder, "log")
        if is_command_line:
            settings["logfile"] = str(solver_log)
        try:
            with own_threads(request.options):
                results = pyo.SolverFactory(solver).solve(model, **settings)
        except Exception as error:  # each solver's plugin has errors of its own
            raise failure(request, linear, _complaint(pyomo_log.getvalue()) or str(error)) from error
        complaint = _complaint(solver_log.read_text(errors="replace")) if solver_log.exists() else None
    if complaint:
        raise SolverError(f"{solver} refused an option: {complaint}")
    return results


def _complaint(log: str) -> str | None:
    """The line in which cbc or glpsol reports an unknown option, if any. cbc carries on after it."""
    for line in log.splitlines():
        if line.startswith(("No match for", "Invalid option")):
            return line
    return None
