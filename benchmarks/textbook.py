"""The baseline: the program 9.1–9.4 with the big-M rows that a textbook gives for an indicator.

    w <= y,  w <= z,  y <= cap + (1 - z),  with y the sum of the flows into a level

With `bounded`, y and w are variables between 0 and 1. That is the same program, but the solvers' presolve
can then tighten its big-M rows, which makes it a much harder baseline.
"""

import pulp
import pyomo.environ as pyo


def _data(attribute, threshold):
    levels, cost = range(attribute.size), attribute.move_costs.tolist()
    arcs = [(i, j) for i in levels for j in levels if cost[i][j] < float("inf")]
    return levels, arcs, attribute.bad.tolist(), (threshold * attribute.good).tolist(), cost


def _rows(levels, bad, cap, f, y, w, z):
    """The same rows for either library. `y` is None where it is no variable."""
    for k in levels:
        arriving = sum(f[i, k] for i in levels if (i, k) in f)
        yield sum(f[k, j] for j in levels if (k, j) in f) == bad[k]
        if y is not None:
            yield arriving == y[k]
        shown = arriving if y is None else y[k]
        yield from (w[k] <= shown, w[k] <= z[k], shown <= cap[k] + (1 - z[k]))


def pulp_problem(attribute, profit, threshold, bounded=False):
    levels, arcs, bad, cap, cost = _data(attribute, threshold)
    problem = pulp.LpProblem("textbook", pulp.LpMaximize)
    f = {(i, j): problem.add_variable(f"f_{i}_{j}", 0) for i, j in arcs}
    y = [problem.add_variable(f"y_{k}", 0, 1) for k in levels] if bounded else None
    w = [problem.add_variable(f"w_{k}", 0, 1 if bounded else None) for k in levels]
    z = [problem.add_variable(f"z_{k}", cat="Binary") for k in levels]
    problem += profit * pulp.lpSum(w) - pulp.lpSum(cost[i][j] * f[i, j] for i, j in arcs)
    for row in _rows(levels, bad, cap, f, y, w, z):
        problem += row
    return problem


def solve_with_pulp(attribute, profit, threshold, limit, bounded=False):
    problem = pulp_problem(attribute, profit, threshold, bounded)
    problem.solve(pulp.COIN_CMD(msg=False, timeLimit=limit))
    return pulp.value(problem.objective)


def solve_with_pyomo(attribute, profit, threshold, limit, bounded=False):
    levels, arcs, bad, cap, cost = _data(attribute, threshold)
    m = pyo.ConcreteModel()
    m.f = pyo.Var(arcs, within=pyo.NonNegativeReals)
    m.y = pyo.Var(levels, bounds=(0, 1))
    m.w = pyo.Var(levels, bounds=(0, 1 if bounded else None))
    m.z = pyo.Var(levels, within=pyo.Binary)
    m.rows = pyo.ConstraintList()
    for row in _rows(levels, bad, cap, m.f, m.y if bounded else None, m.w, m.z):
        m.rows.add(row)
    gain = profit * sum(m.w.values()) - sum(cost[i][j] * m.f[i, j] for i, j in arcs)
    m.gain = pyo.Objective(expr=gain, sense=pyo.maximize)
    results = pyo.SolverFactory("highs").solve(m, options={"time_limit": limit}, load_solutions=False)
    return results.problem.lower_bound
