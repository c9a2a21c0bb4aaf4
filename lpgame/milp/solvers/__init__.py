"""The solvers that take a linear model: HiGHS directly, and others through Pyomo and PuLP."""
