"""A linear model in PuLP 3 or 4, and the solvers that PuLP reaches."""

import inspect
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pulp

from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.highs import check_options, own_threads
from lpgame.milp.solvers.outcome import Outcome
from lpgame.milp.solvers.tolerances import for_pulp
from lpgame.model.errors import LpgameError, SolverError, suggestion

_SHORT_NAMES = {
    "cbc": ("COIN_CMD", "PULP_CBC_CMD"),
    "glpk": ("GLPK_CMD",),
    "cplex": ("CPLEX_PY", "CPLEX_CMD"),
    "scip": ("SCIP_PY", "SCIP_CMD"),
}
_OPTIMAL, _INFEASIBLE, _FEASIBLE = 1, -1, 2  # the same codes in both versions


def to_pulp(linear: LinearModel, names: Sequence[str], rows: Sequence[str]) -> Any:
    problem = pulp.LpProblem("lpgame", pulp.LpMaximize)
    variables = [
        problem.add_variable(name, 0, cat="Binary" if binary else "Continuous")
        for name, binary in zip(names, linear.binary, strict=True)
    ]
    problem += pulp.lpDot(linear.objective.tolist(), variables), "gain"
    starts, members, coefficients = (each.tolist() for each in linear.matrix())
    for row, (sense, limit) in enumerate(zip(linear.senses, linear.limits.tolist(), strict=True)):
        body = pulp.lpSum(coefficients[at] * variables[members[at]] for at in range(starts[row], starts[row + 1]))
        problem += (
            (body <= limit if sense == "<=" else body >= limit if sense == ">=" else body == limit),
            rows[row],
        )
    return problem


def members(problem: Any, names: Sequence[str]) -> list[Any]:
    known = {variable.name: variable for variable in problem.variables()}
    if not known.keys() >= set(names):
        raise LpgameError("The problem lacks variables of this program. Give the one from its to_pulp().")
    return [known[name] for name in names]


def solver_names() -> list[str]:
    return list(pulp.listSolvers())


def find(solver: str) -> str | None:
    """PuLP's name for an installed solver."""
    wanted = _SHORT_NAMES.get(solver.lower(), (solver.upper(),))
    known = {name.upper(): name for name in solver_names()}
    return next(
        (known[name] for name in wanted if name in known and pulp.getSolver(known[name], msg=False).available()),
        None,
    )


def _maximises_gain(problem: Any, linear: LinearModel, names: Sequence[str]) -> bool:
    if problem.objective is None or problem.objective.constant:
        return False
    sign = 1 if problem.sense == pulp.LpMaximize else -1
    maximised = {variable.name: sign * value for variable, value in problem.objective.items() if value}
    return maximised == {name: value for name, value in zip(names, linear.objective.tolist(), strict=True) if value}


def solve(
    problem: Any,
    linear: LinearModel,
    names: Sequence[str],
    size: float,
    solver: str,
    time_limit: float | None,
    options: Mapping[str, Any],
) -> Outcome:
    """`size` is the most that the objective can reach."""
    accepted = inspect.signature(getattr(pulp, solver).__init__).parameters
    unknown = {name: value for name, value in options.items() if name not in accepted}
    if solver == "HiGHS":
        check_options(unknown)
    elif unknown and not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
        name = next(iter(unknown))
        raise SolverError(f"PuLP's {solver} has no option {name!r}. {suggestion(name, list(accepted)[1:])}")
    tolerances = for_pulp(solver, size)
    can_prove = _maximises_gain(problem, linear, names) and not options
    settings: dict[str, Any] = {"msg": False} | ({"gapRel": 0.0} if "gapRel" in accepted else {})
    if not options.keys() & {"gapRel", "gapAbs"}:  # ours would override these
        settings |= tolerances.options
    if time_limit is not None:
        settings["timeLimit"] = max(1, math.ceil(time_limit)) if solver == "GLPK_CMD" else time_limit
    try:
        with own_threads(options):
            answer = problem.solve(pulp.getSolver(solver, **settings | dict(options)))
    except Exception as error:  # each solver's library has errors of its own
        raise SolverError(f"{solver} failed: {error}") from error
    if isinstance(answer, int):  # PuLP 3, whose status says "Optimal" at a time limit too
        status = _INFEASIBLE if answer == _INFEASIBLE else problem.sol_status
    else:
        stopped = answer.status not in (_OPTIMAL, _INFEASIBLE)
        status = _FEASIBLE * answer.has_solution if stopped else answer.status
    if status == _INFEASIBLE:
        return Outcome(np.empty(0), infeasible=True)
    if status not in (_OPTIMAL, _FEASIBLE):
        return Outcome(np.empty(0))
    slack = tolerances.slack if can_prove and status == _OPTIMAL else None
    return Outcome(np.array([each.varValue or 0.0 for each in members(problem, names)]), slack)
