"""The settings under which an outside solver's "optimal" is a proof, and how far short it may still be.

`size` is the most that the objective can reach. A solver that is not listed here proves nothing.
"""

from dataclasses import dataclass
from typing import Any

from lpgame.milp.formulation import Response

# Of `size`: relative tolerances that cannot be set, and the eight digits to which cbc prints a solution.
_RELATIVE_SLACK = 2e-7
# The tolerance on reduced costs follows the size, between the least that solvers take and their default.
_DUAL_SHARE, _LEAST_DUAL, _DEFAULT_DUAL = 1e-8, 1e-9, 1e-7
# An object's share runs through a few variables, each of which may be off by that tolerance.
_VARIABLES_ON_A_PATH = 4
# A presolve may take a share or a cap for 0 where it is near the solver's feasibility tolerance, of up to 1e-6.
_FAINT_SHARE = 1e-5


@dataclass(frozen=True)
class Tolerances:
    """`slack` is in units of the objective, and None if it is unknown."""

    options: dict[str, Any]
    slack: float | None


def for_pyomo(solver: str, size: float) -> Tolerances:
    """`solver` is a name such as "cbc", "appsi_highs" or "gurobi_direct"."""
    dual = _dual_tolerance(size)
    known: dict[str, dict[str, Any]] = {
        "highs": _highs_options(dual),
        "cbc": _cbc_options(dual),
        "gurobi": _gurobi_options(dual),
        "cplex": {"mip_tolerances_mipgap": 0, "mip_tolerances_absmipgap": 0, "simplex_tolerances_optimality": dual},
        "glpk": {},
        "scip": {},
    }
    return _tolerances(next((known[word] for word in solver.split("_") if word in known), None), size)


def for_pulp(solver: str, size: float) -> Tolerances:
    """`solver` is the name of PuLP's class."""
    dual = _dual_tolerance(size)
    cbc = {"options": [f"{name} {value}" for name, value in _cbc_options(dual).items()]}
    cplex = {"mip.tolerances.mipgap": 0, "mip.tolerances.absmipgap": 0, "simplex.tolerances.optimality": dual}
    known: dict[str, dict[str, Any]] = {
        "HiGHS": _highs_options(dual),
        "COIN_CMD": cbc,
        "PULP_CBC_CMD": cbc,
        # By Gurobi's own names, as PuLP 3 drops a gapRel of 0. Unless silenced first, it echoes each.
        "GUROBI": {"OutputFlag": 0} | _gurobi_options(dual),
        "GUROBI_CMD": {"options": list(_gurobi_options(dual).items())},
        "CPLEX_PY": cplex,
        "CPLEX_CMD": {"options": [f"set {name.replace('.', ' ')} {value}" for name, value in cplex.items()]},
        "GLPK_CMD": {},
        "SCIP_CMD": {},
        "SCIP_PY": {},
    }
    return _tolerances(known.get(solver), size)


def faint_share(response: Response) -> float:
    """The share of the objects that an outside solver may overlook."""
    bad, caps = response.attribute.bad, response.caps
    faint_caps = caps * ((caps > 0) & (caps < _FAINT_SHARE))
    return float(bad[bad < _FAINT_SHARE].sum() + faint_caps.max(axis=1, initial=0.0).sum())


def _tolerances(options: dict[str, Any] | None, size: float) -> Tolerances:
    """GLPK and SCIP need no options to close the gap, and keep their default tolerance."""
    if options is None:
        return Tolerances({}, None)
    dual = _dual_tolerance(size) if options else _DEFAULT_DUAL
    return Tolerances(options, _VARIABLES_ON_A_PATH * dual + _RELATIVE_SLACK * size)


def _dual_tolerance(size: float) -> float:
    return min(max(_DUAL_SHARE * size, _LEAST_DUAL), _DEFAULT_DUAL)


def _highs_options(dual: float) -> dict[str, Any]:
    # HiGHS also drops a branch that promises no more than its feasibility tolerance.
    return {
        "mip_rel_gap": 0.0,
        "mip_abs_gap": 0.0,
        "mip_feasibility_tolerance": dual,
        "dual_feasibility_tolerance": dual,
    }


def _cbc_options(dual: float) -> dict[str, Any]:
    # By default cbc seeks only solutions that are better by an increment of 1e-5.
    return {"increment": 0, "dualTolerance": dual}


def _gurobi_options(dual: float) -> dict[str, Any]:
    return {"MIPGap": 0, "MIPGapAbs": 0, "OptimalityTol": dual}
