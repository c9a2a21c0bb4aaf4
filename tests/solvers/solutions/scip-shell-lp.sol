solution status: optimal solution found
objective value:                                   95
passes.L0                                           1 	(obj:0)
passes.L1                                           1 	(obj:0)
shown.L0                                          0.2 	(obj:0)
flow.L0.L0                                        0.2 	(obj:0)
flow.L0.L1                                        0.5 	(obj:-10)
flow.L1.L1                                        0.3 	(obj:0)
passing.L0.L0                                     0.2 	(obj:100)
passing.L0.L1                                     0.5 	(obj:100)
passing.L1.L1                                     0.3 	(obj:100)
shown.L1                                          0.8 	(obj:0)
