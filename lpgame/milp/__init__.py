"""The transport program of one attribute, and the solvers and files that take it."""
