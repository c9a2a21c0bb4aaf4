"""A linear model in Pyomo, and the solvers that Pyomo reaches."""

import io
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept
from pyomo.repn import generate_standard_repn

from lpgame.milp.extended import Column, Contents, Row, interval
from lpgame.milp.files.matching import PyomoRecord
from lpgame.milp.linear_model import Block, LinearModel, Sense, subscript
from lpgame.milp.solvers.highs import check_options, own_threads
from lpgame.milp.solvers.outcome import Outcome, Request, failure
from lpgame.milp.solvers.tolerances import Tolerances, for_pyomo
from lpgame.model.errors import LpgameError, SolverError
from lpgame.model.quantities import Floats

# Pyomo's names for the makers' Python packages. They are tried before the plain names, which ask for a program.
_PYTHON_INTERFACES = {"gurobi": "gurobi_direct", "cplex": "cplex_direct", "scip": "scip_direct"}
# Pyomo's interfaces to these solvers ignore its own `timelimit`, so the solver's option is set too.
_TIME_LIMIT_OPTIONS = {"gurobi": "TimeLimit", "cplex": "timelimit"}
# These mention a bad option only in their log, and glpsol takes whole seconds.
_COMMAND_LINE_SOLVERS = ("cbc", "glpk")

# Kinds of component that constrain a model, and that no linear row stands for.
_NOT_LINEAR = ("SOSConstraint", "LogicalConstraint", "Disjunction", "Complementarity")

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
    for block in linear.variables.values():
        model.add_component(block.name, pyo.Var(*_index_sets(block), within=_domain(linear, block)))

    variables = variables_of(model, linear)
    for position in np.flatnonzero(np.isfinite(linear.upper) & ~linear.binary):
        variables[position].setub(float(linear.upper[position]))
    rows = []
    for terms, sense, limit in zip(linear.terms_by_row(), linear.senses, linear.limits.tolist(), strict=True):
        body = pyo.quicksum(coefficient * variables[position] for position, coefficient in terms)
        rows.append(_relation(body, sense, limit))
    for block in linear.constraints.values():
        model.add_component(block.name, _constraint(block, rows))
    sense_of_objective = pyo.minimize if linear.is_cost else pyo.maximize
    objective = pyo.Objective(expr=_weighted_sum(linear.stated_objective, variables), sense=sense_of_objective)
    model.add_component(linear.objective_name, objective)
    return model


def contents(model: Any, linear: LinearModel) -> Contents:
    """All that is active in the model, with what the user has added or changed."""
    variables = variables_of(model, linear)
    for component in model.component_objects(active=True):
        if component.ctype.__name__ in _NOT_LINEAR:
            raise LpgameError(f"{component.name} is not linear. Write it with binaries and linear constraints.")
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        raise LpgameError(f"The model has {len(objectives)} active objectives, and needs exactly one.")

    numbers = {id(variable): number for number, variable in enumerate(variables)}

    def linear_part(component: Any, expression: Any) -> tuple[list[tuple[int, float]], float]:
        """The terms and the constant. A variable of the user's gets the next number when it first appears."""
        parts = generate_standard_repn(expression, quadratic=False)
        if not parts.is_linear():
            raise LpgameError(f"{component.name} is not linear. Write it with binaries and linear constraints.")
        for variable in parts.linear_vars:
            if numbers.setdefault(id(variable), len(variables)) == len(variables):
                variables.append(variable)
        terms = zip(parts.linear_vars, parts.linear_coefs, strict=True)
        return [(numbers[id(variable)], float(coefficient)) for variable, coefficient in terms], float(parts.constant)

    rows = []
    positions = _row_positions(model, linear)
    with _unfixed(variables):
        for constraint in model.component_data_objects(pyo.Constraint, active=True):
            terms, constant = linear_part(constraint, constraint.body)
            lower, upper = interval(constraint.lb, constraint.ub)
            rows.append(Row(constraint.name, positions.get(id(constraint)), terms, lower - constant, upper - constant))
        terms, constant = linear_part(objectives[0], objectives[0].expr)
    return Contents(list(map(_column, variables)), rows, terms, constant, minimises=objectives[0].is_minimizing())


def record(model: Any, linear: LinearModel) -> PyomoRecord:
    """The names that Pyomo gave the program's variables in each file that it wrote, and the values that it left out."""
    variables = variables_of(model, linear)
    positions = {id(variable): position for position, variable in enumerate(variables)}
    symbols = [
        {symbol: positions[key] for key, symbol in names.byObject.items() if key in positions}
        for names in model.solutions.symbol_map.values()
    ]
    return PyomoRecord(symbols, {position: each.value for position, each in enumerate(variables) if each.fixed})


def find(solver: str) -> str | None:
    """Pyomo's name for the solver, or None if it is not installed."""
    if solver in _PYTHON_INTERFACES and _is_available(_PYTHON_INTERFACES[solver]):
        return _PYTHON_INTERFACES[solver]
    return solver if _is_available(solver) else None


def solve(linear: LinearModel, request: Request) -> Outcome:
    """Run the solver, which the request names as `find` does, and load its solution into the model."""
    model = to_pyomo(linear) if request.model is None else request.model
    if "highs" in request.solver:
        check_options(request.options)
    tolerances = for_pyomo(request.solver, request.greatest_objective)
    can_prove = _has_own_objective(model, linear) and not request.options
    results = _run(model, linear, request, tolerances)

    condition = str(results.solver.termination_condition)
    if condition in _INFEASIBLE:
        return Outcome(infeasible=True)
    at_unknown_limit = condition == "error" and request.solver in _LIMITS_CALLED_ERRORS
    if condition in _FAILED and not at_unknown_limit:
        raise SolverError(
            f"{request.solver} failed, with the status {condition!r}. Check your options and constraints."
        )
    has_values = len(results.solution) > 0 and len(results.solution(0).variable) > 0
    if not has_values or condition == _ONLY_FRACTIONAL:
        return Outcome(timed_out=condition in _STOPPED and request.time_limit is not None)
    results.solver.status = pyo.SolverStatus.ok  # or Pyomo warns of a solution that a limit cut short, or refuses it
    model.solutions.load_from(results)
    slack = tolerances.slack if can_prove and condition == "optimal" else None
    return Outcome(np.array([variable.value or 0.0 for variable in variables_of(model, linear)]), slack)


def _is_available(solver: str) -> bool:
    """Whether Pyomo can run the solver. Pyomo's warnings about one that it cannot are silenced."""
    with LoggingIntercept(io.StringIO(), "pyomo"):
        try:
            return bool(pyo.SolverFactory(solver).available(exception_flag=False))
        except Exception:  # the plugins of missing solvers fail in many ways
            return False


def _domain(linear: LinearModel, block: Block) -> Any:
    if linear.binary[block.positions].any():
        return pyo.Binary
    return pyo.NonNegativeIntegers if linear.whole[block.positions].any() else pyo.NonNegativeReals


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


def variables_of(model: Any, linear: LinearModel) -> list[Any]:
    """The model's variables in the order of the linear model, without any that the user added."""
    variables: list[Any] = []
    try:
        for block in linear.variables.values():
            # A component without an index keeps its one member under None.
            variables.extend(getattr(model, block.name)[index or None] for index in block.indices())
    except (AttributeError, KeyError):
        raise LpgameError("The model lacks variables of this program. Give the one from its to_pyomo().") from None
    return variables


def _row_positions(model: Any, linear: LinearModel) -> dict[int, int]:
    """The position of each of the program's rows that the model still has, by the row's `id`."""
    positions = {}
    for block in linear.constraints.values():
        component = getattr(model, block.name, {})
        for index, position in zip(block.indices(), block.positions.tolist(), strict=True):
            key = subscript(index) if index else None
            if key in component:
                positions[id(component[key])] = position
    return positions


@contextmanager
def _unfixed(variables: list[Any]) -> Iterator[None]:
    """Free these variables for a while, as Pyomo folds a fixed one into the constant of an expression."""
    fixed = [variable for variable in variables if variable.fixed]
    for variable in fixed:
        variable.unfix()
    try:
        yield
    finally:
        for variable in fixed:
            variable.fix()


def _column(variable: Any) -> Column:
    if not (variable.is_integer() or variable.is_continuous()):
        raise LpgameError(f"{variable.name} is neither continuous nor an integer. Give it such a domain.")
    bounds = (variable.value, variable.value) if variable.fixed else variable.bounds
    return Column(variable.name, *interval(*bounds), variable.is_integer(), variable.value)


def _weighted_sum(coefficients: Floats, variables: list[Any]) -> Any:
    terms = zip(coefficients.tolist(), variables, strict=True)
    return pyo.quicksum(coefficient * variable for coefficient, variable in terms)


def _has_own_objective(model: Any, linear: LinearModel) -> bool:
    """Whether the model still has the program's own objective."""
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        return False
    (objective,) = objectives
    maximised = objective.expr if objective.sense == pyo.maximize else -objective.expr
    own = _weighted_sum(linear.objective, variables_of(model, linear))
    difference = generate_standard_repn(maximised - own, quadratic=False)
    return bool(difference.is_linear() and not difference.constant and not any(difference.linear_coefs))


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
    """Run the solver silently and return Pyomo's results, unless it fails or complains of an option."""
    solver = request.solver
    is_command_line = solver in _COMMAND_LINE_SOLVERS
    settings: dict[str, Any] = {"options": _options(request, tolerances), "load_solutions": False}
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
