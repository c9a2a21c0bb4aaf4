"""Two extensions of the MILP: a cap on spending, in Pyomo, and a cap on the share that moves, in PuLP."""

import pulp
import pyomo.environ as pyo

import lpgame as lg

fico = lg.Attribute(
    "fico", [5, 20, 40, 35], [30, 35, 25, 10], ["<660", "660-699", "700-739", "740+"], lg.per_level(500)
)
program = lg.formulate(lg.Game([fico], profit=9000), "fico")


def show(title, result):
    spent, moved = (result.flows["fico"] * fico.move_costs).to_numpy().sum(), result.moved["fico"]
    print(f"{title}: gain {result.gain:,.0f}, error {result.error:.1%}, spent {spent:.0f}, moved {moved:.1%}")


show("No cap", program.solve())

model = program.to_pyomo()
model.budget = pyo.Constraint(expr=sum(model.move_cost[arc] * model.flow[arc] for arc in model.flow) <= 150)
pyo.SolverFactory("highs").solve(model)
show("At most 150 spent", program.result(model))

problem = program.to_pulp()
flow = program.pulp_variables(problem, "flow")
problem += pulp.lpSum(flow[true, shown] for true, shown in flow if true != shown) <= 0.2, "movers"
problem.solve(pulp.HiGHS(msg=False))
show("At most 20% move", program.result(problem))
