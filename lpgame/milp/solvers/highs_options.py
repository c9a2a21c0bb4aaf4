"""The options of HiGHS: ours, and the checks on a user's, by whichever library HiGHS is reached."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import highspy

from lpgame.model.errors import SolverError, suggestion

DEFAULTS = {
    "output_flag": False,
    # The optimum sits on the classifier's boundary, where the usual 1e-7 of slack flips a decision.
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    # The MILP's tolerance must stay far above the value that counts as zero. With both at 1e-9, HiGHS cut off the
    # optimum of about one best response in 70, and still called its answer optimal.
    "mip_feasibility_tolerance": 1e-8,
    "small_matrix_value": 1e-12,
    # Objectives are in profits, so this gap is well inside the one at which a result is called optimal.
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 2e-7,
    # On these programs each of the following costs more time than it saves.
    "presolve": "off",
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_pscost_minreliable": 0,
    "mip_allow_cut_separation_at_nodes": False,
}

# Options that start like this steer the search. Others may loosen a tolerance or change the program.
_STEERING = ("mip_", "log_", "output_flag", "threads", "parallel", "presolve", "random_seed", "time_limit")


def set_options(highs: highspy.Highs, options: Mapping[str, Any]) -> None:
    """Set the options, or raise an error that says whether a name or a value is wrong."""
    for name, value in options.items():
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kError:
            continue
        lookup_status, _ = highs.getOptionType(name)
        if lookup_status != highspy.HighsStatus.kError:
            raise SolverError(f"HiGHS does not take {value!r} for its option {name!r}.")
        known = [option for option in dir(highspy.HighsOptions) if not option.startswith("_")]
        raise SolverError(f"HiGHS has no option {name!r}. {suggestion(name, known)}")


def check_options(options: Mapping[str, Any]) -> None:
    """Raise an error if HiGHS would refuse one of the options."""
    set_options(highspy.Highs(), {"output_flag": False, **options})


def keeps_proof(options: Mapping[str, Any]) -> bool:
    """Whether the bound that HiGHS reports under these options is still a proof."""
    return all(name.startswith(_STEERING) and "tolerance" not in name for name in options)


@contextmanager
def own_threads(options: Mapping[str, Any]) -> Iterator[None]:
    """Let a `threads` option hold for one solve alone.

    HiGHS keeps the threads of its first solve, and fails if a later one asks for another number. So they are
    discarded before and after.
    """
    if "threads" not in options:
        yield
        return
    highspy.Highs.resetThreadScheduler(True)
    try:
        yield
    finally:
        highspy.Highs.resetThreadScheduler(True)
