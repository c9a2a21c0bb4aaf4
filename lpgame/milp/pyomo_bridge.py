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

from lpgame.milp.formulation import Formulation
from lpgame.milp.highs import check_options
from lpgame.milp.linear import Block, LinearModel
from lpgame.milp.outcome import Outcome
from lpgame.model.errors import LpgameError, SolverError

# Options that close the gap, for the solvers that leave one by default.
_NO_GAP = {"highs": {"mip_rel_gap": 0.0}, "gurobi": {"MIPGap": 0.0}, "cplex": {"mip_tolerances_mipgap": 0.0}}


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
    gain = pyo.quicksum(value * variable for value, variable in zip(linear.objective.tolist(), variables, strict=True))
    model.gain = pyo.Objective(expr=gain, sense=pyo.maximize)
    return model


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
    model: Any, linear: LinearModel, solver: str, time_limit: float | None, options: Mapping[str, Any]
) -> Outcome:
    family = next((name for name in _NO_GAP if name in solver), "")
    if family == "highs":
        check_options(options)
    settings: dict[str, Any] = {"options": {**_NO_GAP.get(family, {}), **options}, "load_solutions": False}
    if time_limit is not None:
        settings["timelimit"] = time_limit if family else max(1, math.ceil(time_limit))  # glpsol takes whole seconds
    with tempfile.TemporaryDirectory() as folder, LoggingIntercept(logged := io.StringIO(), "pyomo"):
        log = Path(folder, "log")
        try:
            results = pyo.SolverFactory(solver).solve(model, **settings | ({} if family else {"logfile": str(log)}))
        except Exception as error:
            raise SolverError(f"{solver} failed: {_complaint(logged.getvalue()) or error}") from error
        if log.exists() and (complaint := _complaint(log.read_text(errors="replace"))):
            raise SolverError(f"{solver} refused an option: {complaint}")
        condition = str(results.solver.termination_condition)
        if condition in ("infeasible", "infeasibleOrUnbounded"):
            raise SolverError(f"{solver} found the model infeasible. Relax the constraints that you added.")
        if not len(results.solution) or condition == "intermediateNonInteger":
            return Outcome(np.empty(0), timed_out=time_limit is not None)
        model.solutions.load_from(results)
    return Outcome(np.array([each or 0.0 for each in values(model, linear)]), optimal=condition == "optimal")


def _complaint(log: str) -> str:
    """cbc only mentions an unknown option in its log, and carries on."""
    return next((line for line in log.splitlines() if line.startswith(("No match for", "Invalid option"))), "")
