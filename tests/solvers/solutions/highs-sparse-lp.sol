Model status
Optimal

# Primal solution values
Feasible
Objective 95
Objective_bound 95
MIP_rel_gap 0
# Columns -11 sparse
shown.L0 0.2 0
shown.L1 0.8 1
passes.L0 1 2
passes.L1 1 3
flow.L0.L0 0.2 4
flow.L0.L1 0.5 5
flow.L1.L0 0 6
flow.L1.L1 0.3 7
passing.L0.L0 0.2 8
passing.L0.L1 0.5 9
passing.L1.L1 0.3 11
