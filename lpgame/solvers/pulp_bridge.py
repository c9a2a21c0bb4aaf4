"""A linear model in PuLP 3 or 4, and the solvers that PuLP reaches."""

import inspect
import math
import operator
from typing import Any

import numpy as np
import pulp

from lpgame.model.errors import LpgameError, SolverError, suggestion
from lpgame.solvers.extended import Contents, Row, Variable, interval
from lpgame.solvers.files.names import MemberNames
from lpgame.solvers.highs import check_options, own_threads
from lpgame.solvers.linear_model import LinearModel
from lpgame.solvers.request import Reply, Request, Tolerances, failure, for_pulp

# PuLP's classes for the solvers' usual names, the preferred one first.
_SOLVER_CLASSES = {
    "cbc": ("COIN_CMD", "PULP_CBC_CMD"),
    "glpk": ("GLPK_CMD",),
    "gurobi": ("GUROBI", "GUROBI_CMD"),
    "cplex": ("CPLEX_PY", "CPLEX_CMD"),
    "scip": ("SCIP_PY", "SCIP_CMD"),
}
_COMPARISONS = {"<=": operator.le, "=": operator.eq, ">=": operator.ge}

# PuLP's codes for the state of a solution.
_NO_SOLUTION = 0
_OPTIMAL = 1
_FEASIBLE = 2
_INFEASIBLE = -1


def to_pulp(linear: LinearModel, names: MemberNames) -> Any:
    """A new `LpProblem` that holds the model."""
    linear.refuse_products("PuLP")
    problem = pulp.LpProblem("lpgame", pulp.LpMinimize if linear.is_cost else pulp.LpMaximize)
    lower = [None if math.isinf(bound) else bound for bound in linear.lower.tolist()]
    upper = [None if math.isinf(bound) else bound for bound in linear.upper.tolist()]
    variables = [
        problem.add_variable(name, least, most, cat="Integer" if whole else "Continuous")
        for name, least, most, whole in zip(names.variables, lower, upper, linear.whole, strict=True)
    ]
    objective = pulp.lpDot(linear.stated_objective.tolist(), variables)
    # PuLP 3 knows only the variables that stand in a row or in the objective, and drops a product with 0.
    for position in np.setdiff1d(np.flatnonzero(linear.objective == 0), linear.matrix().variables):
        objective.addterm(variables[position], 0.0)
    problem += objective, linear.objective_name
    limits = linear.limits.tolist()
    for row, terms in enumerate(linear.terms_by_row()):
        body = pulp.lpSum(coefficient * variables[position] for position, coefficient in terms)
        compare = _COMPARISONS[linear.senses[row]]
        problem += compare(body, limits[row]), names.rows[row]
    return problem


def contents(problem: Any, names: MemberNames) -> Contents:
    """All that the problem holds, with what the user has added or changed."""
    if problem.has_sos() if hasattr(problem, "has_sos") else problem.sos1 or problem.sos2:  # PuLP 4, and 3
        raise LpgameError(
            "The problem has a special ordered set, which lpgame cannot carry over. Give each of its members a binary "
            "that bounds it from above, and limit the sum of those binaries."
        )
    own = set(names.variables)
    variables = variables_of(problem, names) + [each for each in problem.variables() if each.name not in own]
    # Two variables may have one name. Only the hash tells them apart in both PuLP 3 and 4.
    numbers = {hash(variable): number for number, variable in enumerate(variables)}
    positions = {name: position for position, name in enumerate(names.rows)}

    def terms(expression: Any) -> list[tuple[int, float]]:
        return [(numbers[hash(variable)], float(coefficient)) for variable, coefficient in expression.items()]

    rows = []
    for number, constraint in enumerate(problem.constraints(), start=1):
        limit = 0.0 - constraint.constant
        lower = -math.inf if constraint.sense == pulp.LpConstraintLE else limit
        upper = math.inf if constraint.sense == pulp.LpConstraintGE else limit
        name = constraint.name or f"row_{number}"
        rows.append(Row(name, positions.get(name), terms(constraint), lower, upper))
    columns = [
        Variable(each.name, *interval(each.lowBound, each.upBound), each.cat != pulp.LpContinuous, each.varValue)
        for each in variables
    ]
    objective = pulp.lpSum([]) if problem.objective is None else problem.objective

    def load(values: list[float]) -> None:
        for variable, value in zip(variables, values, strict=False):
            variable.varValue = value
        if hasattr(problem, "assignStatus"):  # PuLP 3, which calls any problem with a solution "Optimal"
            problem.assignStatus(_OPTIMAL, _FEASIBLE)

    return Contents(columns, rows, terms(objective), objective.constant, problem.sense == pulp.LpMinimize, load)


def find(solver: str) -> str | None:
    """PuLP's name for the solver, or None if it is not installed."""
    known = {name.upper(): str(name) for name in pulp.listSolvers()}
    for candidate in _SOLVER_CLASSES.get(solver.lower(), (solver.upper(),)):
        if candidate in known and pulp.getSolver(known[candidate], msg=False).available():
            return known[candidate]
    return None


def solve(linear: LinearModel, names: MemberNames, request: Request) -> Reply:
    """Run the solver, which the request names as `find` does."""
    problem = to_pulp(linear, names)
    _check_options(request)
    tolerances = for_pulp(request.solver, request.greatest_objective)
    settings = _settings(request, tolerances)
    try:
        with own_threads(request.options):
            solver = pulp.getSolver(request.solver, **settings)  # Gurobi's model lives only as long as this
            answer = problem.solve(solver)
    except Exception as error:  # each solver's library has errors of its own
        raise failure(request, linear, str(error)) from error

    status = _solution_status(problem, answer, request.solver)
    if status not in (_OPTIMAL, _FEASIBLE):
        return Reply(infeasible=status == _INFEASIBLE)
    slack = tolerances.slack if status == _OPTIMAL else None
    return Reply(np.array([variable.varValue or 0.0 for variable in variables_of(problem, names)]), slack)


def variables_of(problem: Any, names: MemberNames) -> list[Any]:
    """The problem's variables in the order of the linear model, without any that the user added."""
    known = {variable.name: variable for variable in problem.variables()}
    if not known.keys() >= set(names.variables):
        raise LpgameError("The problem lacks variables of this program. Give the one from its to_pulp().")
    own = set(names.variables)
    for variable in problem.variables():
        if variable.name in own and hash(variable) != hash(known[variable.name]):
            raise LpgameError(f"The problem has two variables called {variable.name}. Is one of another problem?")
    return [known[name] for name in names.variables]


def _parameters(solver: str) -> dict[str, inspect.Parameter]:
    """The parameters of PuLP's class for the solver."""
    parameters = inspect.signature(getattr(pulp, solver).__init__).parameters
    return {name: parameter for name, parameter in parameters.items() if name != "self"}


def _user_arguments(request: Request) -> dict[str, Any]:
    """The user's options as arguments of PuLP's class. SCIP's own, such as "limits/gap", go into one list."""
    options = dict(request.options)
    if request.solver != "SCIP_PY":
        return options
    arguments = {name: value for name, value in options.items() if "/" not in name}
    for name, value in options.items():
        if "/" in name:
            arguments["options"] = [*arguments.get("options", []), name, value]
    return arguments


def _check_options(request: Request) -> None:
    """Refuse an option that is neither a parameter of PuLP's class nor handed on by it to the solver."""
    parameters = _parameters(request.solver)
    unknown = {name: value for name, value in _user_arguments(request).items() if name not in parameters}
    hands_on = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    if request.solver == "HiGHS":
        check_options(unknown)
    elif unknown and not hands_on:
        name = next(iter(unknown))
        raise SolverError(f"PuLP's {request.solver} has no option {name!r}. {suggestion(name, list(parameters))}")


def _settings(request: Request, tolerances: Tolerances) -> dict[str, Any]:
    """The arguments for PuLP's class: ours, overridden by the user's options."""
    settings: dict[str, Any] = {"msg": request.tee}
    if request.solver == "GUROBI":  # unless silenced first, it echoes each setting
        settings["OutputFlag"] = int(request.tee)
    # Gurobi's gap is among its tolerances. In PuLP 4 a gapRel would override the user's MIPGap.
    if "gapRel" in _parameters(request.solver) and request.solver != "GUROBI":
        settings["gapRel"] = 0.0
    if not request.options.keys() & {"gapRel", "gapAbs"}:  # ours would override these, under the solver's own names
        settings |= tolerances.options
    if request.time_limit is not None:
        takes_whole_seconds = request.solver == "GLPK_CMD"
        settings["timeLimit"] = max(1, math.ceil(request.time_limit)) if takes_whole_seconds else request.time_limit
    return settings | _user_arguments(request)


def _solution_status(problem: Any, answer: Any, solver: str) -> int:
    """The state of the solution, from what `problem.solve` returned: a code in PuLP 3, and an object in PuLP 4."""
    if isinstance(answer, int):
        # That code says "Optimal" at a time limit too, so only its word on infeasibility is taken.
        if answer == _INFEASIBLE:
            return _INFEASIBLE
        if problem.sol_status in (_OPTIMAL, _FEASIBLE):
            return int(problem.sol_status)
        return _FEASIBLE if _has_unreported_solution(problem, solver) else _NO_SOLUTION
    if answer.status in (_OPTIMAL, _INFEASIBLE):
        return _OPTIMAL if answer.status == _OPTIMAL else _INFEASIBLE
    return _FEASIBLE if answer.has_solution else _NO_SOLUTION


def _has_unreported_solution(problem: Any, solver: str) -> bool:
    """Whether PuLP 3, which reports no solution, has loaded the best that Gurobi or CPLEX had at a limit."""
    if solver == "GUROBI":
        return bool(problem.solverModel.SolCount > 0)
    return solver == "CPLEX_PY" and bool(problem.solverModel.solution.is_primal_feasible())
