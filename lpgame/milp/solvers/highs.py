"""HiGHS, through highspy."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np

from lpgame.milp.linear_model import LinearModel
from lpgame.model.errors import SolverError, suggestion
from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.deadline import Deadline

_DEFAULTS = {
    "output_flag": False,
    # The optimum sits on the classifier's boundary, where the usual 1e-7 of slack flips a decision.
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "mip_feasibility_tolerance": 1e-9,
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
# Programs up to these many variables end within moments, so Ctrl-C can wait for them.
_QUICK_MILP, _QUICK_LP = 200, 5_000

_Status = highspy.HighsModelStatus
# The ends of a run that worked: an answer, or a limit that it was given.
_ANSWERS = (_Status.kOptimal, _Status.kInfeasible)
_LIMITS = (
    _Status.kTimeLimit, _Status.kIterationLimit, _Status.kSolutionLimit, _Status.kObjectiveBound,
    _Status.kObjectiveTarget,
)  # fmt: skip
# Options that steer the search and leave its bound a proof. Others may loosen a tolerance or change the program.
_STEERING = ("mip_", "log_", "output_flag", "threads", "parallel", "presolve", "random_seed", "time_limit")


@dataclass(frozen=True, eq=False)
class Solution:
    values: Floats
    objective: float


def set_options(highs: highspy.Highs, options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if highs.setOptionValue(name, value) == highspy.HighsStatus.kError:
            if highs.getOptionType(name)[0] != highspy.HighsStatus.kError:
                raise SolverError(f"HiGHS does not take {value!r} for its option {name!r}.")
            known = [option for option in dir(highspy.HighsOptions) if not option.startswith("_")]
            raise SolverError(f"HiGHS has no option {name!r}. {suggestion(name, known)}")


def check_options(options: Mapping[str, Any]) -> None:
    set_options(highspy.Highs(), {"output_flag": False, **options})


def keeps_proof(options: Mapping[str, Any]) -> bool:
    return all(name.startswith(_STEERING) and "tolerance" not in name for name in options)


@contextmanager
def own_threads(options: Mapping[str, Any]) -> Iterator[None]:
    """HiGHS keeps the threads of its first solve, and fails on another number. So start anew, and leave none."""
    if "threads" not in options:
        yield
        return
    highspy.Highs.resetThreadScheduler(True)
    try:
        yield
    finally:
        highspy.Highs.resetThreadScheduler(True)


def _check_change(status: highspy.HighsStatus) -> None:
    if status == highspy.HighsStatus.kError:
        raise SolverError("HiGHS refused the program: its numbers are too large. Forbid moves with math.inf.")


class Highs:
    """One model in HiGHS. It may be changed and solved again, from the last basis."""

    def __init__(self, model: LinearModel, options: Mapping[str, Any] | None = None) -> None:
        self._highs = highspy.Highs()
        self._size = len(model.objective)
        self._binaries = np.flatnonzero(model.binary).astype(np.int32)
        self._integer = False
        self._options = {**_DEFAULTS, **(options or {})}
        set_options(self._highs, self._options)
        self._own_limit = float(self._options.get("time_limit", np.inf))
        starts, variables, coefficients = model.matrix()
        status = self._highs.passModel(
            self._size, len(model.limits), len(coefficients),
            int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMaximize), 0.0,
            model.objective, np.zeros(self._size), model.upper, *model.row_bounds(),
            starts.astype(np.int32), variables.astype(np.int32), coefficients, np.zeros(self._size, np.int32),
        )  # fmt: skip
        _check_change(status)

    def set_bounds(self, variables: Integers, lower: Floats, upper: Floats) -> None:
        _check_change(self._highs.changeColsBounds(len(variables), variables.astype(np.int32), lower, upper))

    def set_objective(self, objective: Floats) -> None:
        _check_change(self._highs.changeColsCost(self._size, np.arange(self._size, dtype=np.int32), objective))

    def exclude(self, pattern: Floats) -> None:
        """Rule out this one assignment of the binaries."""
        _check_change(self._highs.addRow(1 - pattern.sum(), np.inf, len(pattern), self._binaries, 1 - 2 * pattern))

    def solve_relaxation(self, deadline: Deadline | None = None) -> Solution | None:
        """The optimum with the binaries relaxed, or None if it is infeasible or a limit was reached."""
        self._run(False, deadline)
        return self._solution() if self._highs.getModelStatus() == _Status.kOptimal else None

    def solve(self, deadline: Deadline | None = None) -> tuple[Solution | None, float]:
        """The best solution found, if any, and an upper bound on the objective."""
        self._run(True, deadline)
        if self._highs.getModelStatus() == _Status.kInfeasible:
            return None, -np.inf
        info = self._highs.getInfo()
        if info.primal_solution_status != int(highspy.SolutionStatus.kSolutionStatusFeasible):
            return None, np.inf
        solution = self._solution()
        if len(self._binaries):
            return solution, info.mip_dual_bound
        return solution, solution.objective if self._highs.getModelStatus() == _Status.kOptimal else np.inf

    def _solution(self) -> Solution:
        return Solution(np.array(self._highs.getSolution().col_value), self._highs.getObjectiveValue())

    def _run(self, integer: bool, deadline: Deadline | None) -> None:
        if integer != self._integer:
            kinds = np.full(len(self._binaries), integer, dtype=np.uint8)
            _check_change(self._highs.changeColsIntegrality(len(kinds), self._binaries, kinds))
            self._highs.clearSolver()  # else HiGHS spends a sub-MIP on repairing the relaxed solution
            self._integer = integer
        if not self._ran(integer, deadline):
            # The trouble is often an earlier solve's basis, or rows that presolve would remove.
            self._highs.clearSolver()
            set_options(self._highs, {"presolve": "on"})
            worked = self._ran(integer, deadline)
            set_options(self._highs, {"presolve": self._options["presolve"]})
            if not worked:
                status = self._highs.modelStatusToString(self._highs.getModelStatus())
                raise SolverError(
                    f"HiGHS failed, with the status {status!r}. "
                    "Check any options that you gave it, and forbid moves with math.inf and not with a huge cost."
                )
        if deadline is not None and self._highs.getModelStatus() == _Status.kTimeLimit:
            deadline.was_hit = True

    def _ran(self, integer: bool, deadline: Deadline | None) -> bool:
        """Run HiGHS, and say whether that worked."""
        seconds = np.inf if deadline is None else min(deadline.remaining, self._own_limit)
        self._highs.setOptionValue("time_limit", seconds + (0.0 if integer else self._highs.getRunTime()))
        is_quick = self._size <= (_QUICK_MILP if integer else _QUICK_LP)
        with own_threads(self._options):
            status = self._highs.run() if is_quick else self._run_interruptibly()
        return status != highspy.HighsStatus.kError and self._highs.getModelStatus() in _ANSWERS + _LIMITS

    def _run_interruptibly(self) -> highspy.HighsStatus:
        """Python hears Ctrl-C only in its own code, so wait here while a thread runs HiGHS."""
        stop = threading.Event()
        outcome: Future[highspy.HighsStatus] = Future()

        def poll(event: Any) -> None:
            event.interrupt(stop.is_set())

        def work() -> None:
            try:
                status = self._highs.run()
                highspy.Highs.resetThreadScheduler(False)
                outcome.set_result(status)
            except Exception as error:
                outcome.set_exception(error)

        hooks = (self._highs.cbMipInterrupt, self._highs.cbSimplexInterrupt)
        for hook in hooks:
            hook.subscribe(poll)
        threading.Thread(target=work, daemon=True).start()
        try:
            return outcome.result()
        finally:
            stop.set()
            if wait([outcome], timeout=1.0).done:
                for hook in hooks:
                    hook.unsubscribe(poll)
