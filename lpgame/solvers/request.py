"""What an outside solver is asked, and what it reports: a solution, or a failure in words that say what to do.

The settings under which an outside solver's "optimal" is a proof, and how far short it may still be.

Each gap that can be set is set to 0. The solver may then still stop below the optimum by

    slack  =  variables on an object's path * tolerance on reduced costs  +  relative slack * greatest objective

because one unit of objects flows in all, and each variable on its way may hide a reduced cost within the tolerance.
The greatest objective is the most that the objective can reach. A solver that is not listed here proves nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lpgame.model.errors import SolverError
from lpgame.model.quantities import Floats
from lpgame.solvers import highs
from lpgame.solvers.linear_model import LinearModel

# How the free editions of Gurobi and of CPLEX refuse a large model. Pyomo and PuLP may hand on only the message.
_SIZE_REFUSALS = ("too large for size-limited license", "Problem size limits exceeded")

# Covers relative tolerances that cannot be set, and the eight digits to which cbc prints a solution.
_RELATIVE_SLACK = 2e-7
_VARIABLES_ON_A_PATH = 4  # an object's share runs through a few variables, each of which may be off

# The tolerance on reduced costs, also called the dual tolerance.
_DUAL_IN_PROFITS = 1e-8  # what we ask for: far below the gap at which a result is called optimal
_LEAST_DUAL = 1e-9  # the least that solvers take
_DEFAULT_DUAL = 1e-7  # their default, which we never loosen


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


@dataclass(frozen=True)
class Tolerances:
    """The options to give a solver, and its slack under them: in units of the objective, or None if it is unknown."""

    options: dict[str, Any]
    slack: float | None


_UNKNOWN = Tolerances(options={}, slack=None)


def for_pyomo(solver: str, greatest_objective: float) -> Tolerances:
    """The tolerances of a solver that Pyomo knows by a name such as "cbc", "appsi_highs" or "gurobi_direct"."""
    dual = _dual_tolerance(greatest_objective)
    known: dict[str, dict[str, Any]] = {
        "highs": _highs(dual),
        "cbc": _cbc_options(dual),
        "gurobi": _gurobi_options(dual),
        "cplex": {"mip_tolerances_mipgap": 0, "mip_tolerances_absmipgap": 0, "simplex_tolerances_optimality": dual},
        "glpk": {},
        "scip": {},
    }
    for word in solver.split("_"):
        if word in known:
            return _tolerances(known[word], greatest_objective)
    return _UNKNOWN


def for_pulp(solver: str, greatest_objective: float) -> Tolerances:
    """The tolerances of a solver, by the name of its class in PuLP."""
    dual = _dual_tolerance(greatest_objective)
    cbc = {"options": [f"{name} {value}" for name, value in _cbc_options(dual).items()]}
    cplex = {"mip.tolerances.mipgap": 0, "mip.tolerances.absmipgap": 0, "simplex.tolerances.optimality": dual}
    known: dict[str, dict[str, Any]] = {
        "HiGHS": _highs(dual),
        "COIN_CMD": cbc,
        "PULP_CBC_CMD": cbc,
        # By Gurobi's own names, as PuLP 3 drops a gapRel of 0.
        "GUROBI": _gurobi_options(dual),
        "GUROBI_CMD": {"options": list(_gurobi_options(dual).items())},
        "CPLEX_PY": cplex,
        "CPLEX_CMD": {"options": [f"set {name.replace('.', ' ')} {value}" for name, value in cplex.items()]},
        "GLPK_CMD": {},
        "SCIP_CMD": {},
        "SCIP_PY": {},
    }
    if solver in known:
        return _tolerances(known[solver], greatest_objective)
    return _UNKNOWN


def _tolerances(options: dict[str, Any], greatest_objective: float) -> Tolerances:
    """The options with their slack. GLPK and SCIP need none to close the gap, and keep their default tolerance."""
    dual = _dual_tolerance(greatest_objective) if options else _DEFAULT_DUAL
    return Tolerances(options, _VARIABLES_ON_A_PATH * dual + _RELATIVE_SLACK * greatest_objective)


def _dual_tolerance(greatest_objective: float) -> float:
    return min(max(_DUAL_IN_PROFITS * greatest_objective, _LEAST_DUAL), _DEFAULT_DUAL)


def _highs(dual: float) -> dict[str, Any]:
    # HiGHS also drops a branch that promises no more than its feasibility tolerance.
    return {
        "mip_rel_gap": 0.0,
        "mip_abs_gap": 0.0,
        "mip_feasibility_tolerance": dual,
        "dual_feasibility_tolerance": dual,
        "small_matrix_value": highs.DEFAULTS["small_matrix_value"],
    }


def _cbc_options(dual: float) -> dict[str, Any]:
    # By default cbc seeks only solutions that are better by an increment of 1e-5.
    return {"increment": 0, "dualTolerance": dual}


def _gurobi_options(dual: float) -> dict[str, Any]:
    return {"MIPGap": 0, "MIPGapAbs": 0, "OptimalityTol": dual}
