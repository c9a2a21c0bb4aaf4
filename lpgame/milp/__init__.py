"""The mixed-integer linear program (MILP) of one attribute, and its solvers.

`formulation` states the problem, and `forms` writes it as a `linear_model`. `best_response` solves it with a proof,
and `corners` quickly without one. `program` hands it to users as a `linear_program`, which they take to other
`solvers` or write to `files`. What they add comes back through `extended`, for files and for `shadow_prices`.
"""
