"""The baseline: the program 9.1–9.4 with the big-M rows that a textbook gives for an indicator.

    passing <= shown,  passing <= passes,  shown <= cap + (1 - passes)

`shown` is the sum of the flows into a level, and `passes` is binary. With `bounded`, `shown` and `passing` are
variables between 0 and 1. That is the same program, but the solvers' presolve can then tighten its big-M rows, which
makes it a much harder baseline.
"""

import math
from typing import Any, NamedTuple

import pulp
import pyomo.environ as pyo


class _Variables(NamedTuple):
    """The variables in either library. `shown` is None where it is only a sum of flows."""

    flow: Any
    shown: Any
    passing: Any
    passes: Any


def _move_costs(attribute):
    """The cost of each allowed move, by its true and shown level."""
    costs = attribute.move_costs.tolist()
    levels = range(attribute.size)
    return {(i, j): costs[i][j] for i in levels for j in levels if costs[i][j] < math.inf}


def _rows(attribute, threshold, variables):
    """The same rows for either library."""
    flow, passing, passes = variables.flow, variables.passing, variables.passes
    levels = range(attribute.size)
    bad = attribute.bad.tolist()
    caps = (threshold * attribute.good).tolist()
    for level in levels:
        arriving = sum(flow[i, level] for i in levels if (i, level) in flow)
        yield sum(flow[level, j] for j in levels if (level, j) in flow) == bad[level]
        if variables.shown is None:
            shown = arriving
        else:
            shown = variables.shown[level]
            yield arriving == shown
        yield passing[level] <= shown
        yield passing[level] <= passes[level]
        yield shown <= caps[level] + (1 - passes[level])


def pulp_problem(attribute, profit, threshold, bounded=False):
    levels, costs = range(attribute.size), _move_costs(attribute)
    problem = pulp.LpProblem("textbook", pulp.LpMaximize)
    flow = {(i, j): problem.add_variable(f"f_{i}_{j}", 0) for i, j in costs}
    shown = [problem.add_variable(f"y_{level}", 0, 1) for level in levels] if bounded else None
    passing = [problem.add_variable(f"w_{level}", 0, 1 if bounded else None) for level in levels]
    passes = [problem.add_variable(f"z_{level}", cat="Binary") for level in levels]
    problem += profit * pulp.lpSum(passing) - pulp.lpSum(cost * flow[move] for move, cost in costs.items())
    for row in _rows(attribute, threshold, _Variables(flow, shown, passing, passes)):
        problem += row
    return problem


def solve_with_pulp(attribute, profit, threshold, limit, bounded=False):
    """The gain that CBC finds within `limit` seconds."""
    problem = pulp_problem(attribute, profit, threshold, bounded)
    problem.solve(pulp.COIN_CMD(msg=False, timeLimit=limit))
    return pulp.value(problem.objective)


def solve_with_pyomo(attribute, profit, threshold, limit, bounded=False):
    """The gain that HiGHS finds within `limit` seconds."""
    levels, costs = range(attribute.size), _move_costs(attribute)
    model = pyo.ConcreteModel()
    model.flow = pyo.Var(list(costs), within=pyo.NonNegativeReals)
    model.shown = pyo.Var(levels, bounds=(0, 1))
    model.passing = pyo.Var(levels, bounds=(0, 1 if bounded else None))
    model.passes = pyo.Var(levels, within=pyo.Binary)
    variables = _Variables(model.flow, model.shown if bounded else None, model.passing, model.passes)
    model.rows = pyo.ConstraintList()
    for row in _rows(attribute, threshold, variables):
        model.rows.add(row)
    gain = profit * sum(model.passing.values()) - sum(cost * model.flow[move] for move, cost in costs.items())
    model.gain = pyo.Objective(expr=gain, sense=pyo.maximize)
    results = pyo.SolverFactory("highs").solve(model, options={"time_limit": limit}, load_solutions=False)
    return results.problem.lower_bound
