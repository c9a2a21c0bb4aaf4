"""Two extensions of the MILP: a cap on spending, in Pyomo, and a cap on the share that moves, in PuLP."""

import pulp
import pyomo.environ as pyo

import lpgame as lg

fico = lg.Attribute(
    "fico",
    good=[5, 20, 40, 35],
    bad=[30, 35, 25, 10],
    levels=["<660", "660-699", "700-739", "740+"],
    cost=lg.per_level(500),
)
program = lg.formulate(lg.Game([fico], profit=9000), "fico")


def show(title, result):
    spent = (result.flows["fico"] * fico.move_costs).to_numpy().sum()
    moved = result.moved["fico"]
    print(f"{title}: gain {result.gain:,.0f}, error {result.error:.1%}, spent {spent:.0f}, moved {moved:.1%}")


show("No cap", program.solve())

# flow[true, shown] is the share of the bad applicants who have one level and show another.
model = program.to_pyomo()
spending = sum(model.move_cost[move] * model.flow[move] for move in model.flow)
model.budget = pyo.Constraint(expr=spending <= 150)
pyo.SolverFactory("highs").solve(model)
show("At most 150 spent", program.result(model))

problem = program.to_pulp()
flow = program.pulp_variables(problem, "flow")
movers = pulp.lpSum(flow[true, shown] for true, shown in flow if true != shown)
problem += movers <= 0.2, "movers"
problem.solve(pulp.HiGHS(msg=False))
show("At most 20% move", program.result(problem))
