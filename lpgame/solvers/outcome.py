"""What an outside solver is asked, and what it reports: a solution, or a failure in words that say what to do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats
from lpgame.solvers.linear_model import LinearModel

# How the free editions of Gurobi and of CPLEX refuse a large model. Pyomo and PuLP may hand on only the message.
_SIZE_REFUSALS = ("too large for size-limited license", "Problem size limits exceeded")


@dataclass(frozen=True, eq=False)
class Request:
    """How to solve a model: by which solver, and with which settings. With `tee`, the solver shows its log.

    `greatest_objective` is the greatest size that the objective can reach, which sets the tolerances.
    """

    solver: str
    time_limit: float | None
    options: Mapping[str, Any]
    greatest_objective: float
    tee: bool


@dataclass(frozen=True, eq=False)
class Reply:
    """The value of each variable, or None if there is no solution.

    `slack` is how far the objective may rise above that of `values`, or None if nothing was proven.
    """

    values: Floats | None = None
    slack: float | None = None
    timed_out: bool = False
    infeasible: bool = False


def failure(request: Request, linear: LinearModel, reason: str) -> SolverError:
    """The error for a solver that failed, and gave this reason."""
    if any(words in reason for words in _SIZE_REFUSALS):
        return SolverError(
            f"The model is too large for the free edition of {request.solver}: it has "
            f"{len(linear.objective):,} variables and {len(linear.limits):,} rows. "
            "Use solver='highs' or 'scip', a full licence, or a smaller program: fewer levels, or an attribute's "
            "form='ladder'."
        )
    if request.options:  # SCIP does not say which option it refuses
        return SolverError(f"{request.solver} failed with the options {list(request.options)}: {reason}")
    return SolverError(f"{request.solver} failed: {reason}")
