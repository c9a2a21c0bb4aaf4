"""Puts what an outside solver raised into words that say what to do."""

from lpgame.milp.linear_model import LinearModel
from lpgame.milp.solvers.outcome import Request
from lpgame.model.errors import SolverError

# How the free editions of Gurobi and of CPLEX refuse a large model. Pyomo and PuLP may hand on only the message.
_SIZE_REFUSALS = ("too large for size-limited license", "Problem size limits exceeded")


def failure(request: Request, linear: LinearModel, reason: str) -> SolverError:
    """The error for a solver that failed, and gave this reason."""
    if any(words in reason for words in _SIZE_REFUSALS):
        return SolverError(
            f"The model is too large for the free edition of {request.solver}: the program has "
            f"{len(linear.objective):,} variables and {len(linear.limits):,} rows, before any that you added. "
            "Use solver='highs' or 'scip', form='ladder', fewer levels, or a full licence."
        )
    if request.options:  # SCIP does not say which option it refuses
        return SolverError(f"{request.solver} failed with the options {list(request.options)}: {reason}")
    return SolverError(f"{request.solver} failed: {reason}")
