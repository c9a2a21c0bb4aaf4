"""The mixed-integer linear program (MILP) of one attribute, and its solvers.

`formulation` states the problem, and `forms` writes it as a `linear_model`. `best_response` solves it with a proof,
and `corners` quickly without one. `program` hands it to users, who take it to other `solvers` or write it to `files`.
"""
