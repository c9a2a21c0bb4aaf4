# Solution for model lpgame
# Objective value = -95
shown.L0 0.2
shown.L1 0.8
passes.L0 1
passes.L1 1
flow.L0.L0 0.2
flow.L0.L1 0.5
flow.L1.L0 0
flow.L1.L1 0.3
passing.L0.L0 0.2
passing.L0.L1 0.5
passing.L1.L0 0
passing.L1.L1 0.3
blocked.L0.L0 0
blocked.L0.L1 0
blocked.L1.L0 0
blocked.L1.L1 0
