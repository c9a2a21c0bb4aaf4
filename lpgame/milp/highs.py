"""HiGHS, through highspy."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np

from lpgame.milp.deadline import Deadline
from lpgame.milp.linear import LinearModel
from lpgame.model.arrays import Floats, Integers
from lpgame.model.errors import SolverError, suggestion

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


class Highs:
    """One model in HiGHS. It may be changed and solved again, from the last basis."""

    def __init__(self, model: LinearModel, options: Mapping[str, Any] | None = None) -> None:
        self._highs = highspy.Highs()
        self._size = len(model.objective)
        self._binaries = np.flatnonzero(model.binary).astype(np.int32)
        self._integer = False
        set_options(self._highs, {**_DEFAULTS, **(options or {})})
        self._own_limit = float((options or {}).get("time_limit", np.inf))
        starts, variables, coefficients = model.matrix()
        status = self._highs.passModel(
            self._size, len(model.limits), len(coefficients),
            int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMaximize), 0.0,
            model.objective, np.zeros(self._size), model.upper, *model.row_bounds(),
            starts.astype(np.int32), variables.astype(np.int32), coefficients, np.zeros(self._size, np.int32),
        )  # fmt: skip
        if status == highspy.HighsStatus.kError:
            raise SolverError("HiGHS refused the program: its numbers are too large. Forbid moves with math.inf.")

    def set_bounds(self, variables: Integers, lower: Floats, upper: Floats) -> None:
        self._highs.changeColsBounds(len(variables), variables.astype(np.int32), lower, upper)

    def set_objective(self, objective: Floats) -> None:
        self._highs.changeColsCost(self._size, np.arange(self._size, dtype=np.int32), objective)

    def exclude(self, pattern: Floats) -> None:
        """Rule out this one assignment of the binaries."""
        self._highs.addRow(1 - pattern.sum(), np.inf, len(pattern), self._binaries, 1 - 2 * pattern)

    def solve_relaxation(self, deadline: Deadline | None = None) -> Solution | None:
        """The optimum with the binaries relaxed, or None if it is infeasible or time ran out."""
        self._run(False, deadline)
        return self._solution() if self._highs.getModelStatus() == highspy.HighsModelStatus.kOptimal else None

    def solve(self, deadline: Deadline | None = None) -> tuple[Solution | None, float]:
        """The best solution found, if any, and an upper bound on the objective."""
        self._run(True, deadline)
        if self._highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
            return None, -np.inf
        info = self._highs.getInfo()
        if info.primal_solution_status != int(highspy.SolutionStatus.kSolutionStatusFeasible):
            return None, np.inf
        solution = self._solution()
        return solution, info.mip_dual_bound if len(self._binaries) else solution.objective

    def _solution(self) -> Solution:
        return Solution(np.array(self._highs.getSolution().col_value), self._highs.getObjectiveValue())

    def _run(self, integer: bool, deadline: Deadline | None) -> None:
        if integer != self._integer:
            kinds = np.full(len(self._binaries), integer, dtype=np.uint8)
            self._highs.changeColsIntegrality(len(kinds), self._binaries, kinds)
            self._highs.clearSolver()  # else HiGHS spends a sub-MIP on repairing the relaxed solution
            self._integer = integer
        seconds = np.inf if deadline is None else min(deadline.remaining, self._own_limit)
        self._highs.setOptionValue("time_limit", seconds + (0.0 if integer else self._highs.getRunTime()))
        if self._size <= (_QUICK_MILP if integer else _QUICK_LP):
            self._highs.run()
        else:
            self._run_interruptibly()
        if deadline is not None and self._highs.getModelStatus() == highspy.HighsModelStatus.kTimeLimit:
            deadline.was_hit = True

    def _run_interruptibly(self) -> None:
        """Python hears Ctrl-C only in its own code, so wait here while a thread runs HiGHS."""
        stop, done = threading.Event(), threading.Event()

        def poll(event: Any) -> None:
            event.interrupt(stop.is_set())

        def work() -> None:
            try:
                self._highs.run()
                highspy.Highs.resetThreadScheduler(False)
            finally:
                done.set()

        hooks = (self._highs.cbMipInterrupt, self._highs.cbSimplexInterrupt)
        for hook in hooks:
            hook.subscribe(poll)
        threading.Thread(target=work, daemon=True).start()
        try:
            done.wait()
        finally:
            stop.set()
            if done.wait(1.0):
                for hook in hooks:
                    hook.unsubscribe(poll)
