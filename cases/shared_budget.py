"""Rows across attributes, in the model of the whole game: one purse for all lies, and a limit on their number.

It needs SCIP, which the extra lpgame[scip] installs.
"""

import pyomo.environ as pyo

import lpgame as lg

fico = lg.Attribute("fico", [25, 40, 35], [55, 30, 15], levels=["<680", "680-739", "740+"], cost=lg.per_level(900))
home = lg.Attribute("home", [40, 60], [65, 35], levels=["rent", "own"], cost=lg.flat(600))
game = lg.Game([fico, home], profit=9000, miss_cost=1.5)
program = lg.formulate(game)


def show(title, result):
    moved = ", ".join(f"{share:.1%} in {name}" for name, share in result.moved.items())
    print(f"{title}: gain {result.gain:,.0f} ({result.status}), spent {result.spend:.0f}, moved {moved}")


show("No limit", program.solve("scip"))

model = program.to_pyomo()
model.purse = pyo.Constraint(expr=model.spend <= 100)
show("At most 100 spent", program.solve("scip", model=model))
show("The same by HiGHS alone", lg.solve(game, budget=100))

# attribute[name].flow[true, shown] is the share of the bad applicants who have one level and show another.
model = program.to_pyomo()
lies = sum(flow for own in model.attribute.values() for (true, shown), flow in own.flow.items() if true != shown)
model.few_lies = pyo.Constraint(expr=lies <= 0.1)
show("At most one lie for ten applicants", program.solve("scip", model=model))
