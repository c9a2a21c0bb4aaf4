"""LP and MPS files for other solvers, and the solution files that they write back."""
