"""The whole game as one model, with a binary for each combination of levels. It suits small games.

`formulation` writes it, and `program` hands it to users. `proof` gives it to SCIP or Gurobi from the search's answer.
`polish` moves all attributes at once by linear programs, which needs HiGHS alone.
"""
