"""The mixed-integer linear program (MILP) of one attribute.

`formulation` states the problem, and `forms` writes it as a linear model. `best_response` solves it with a proof, and
`corners` quickly without one. `program` hands it to users.
"""
