"""A linear model in HiGHS, through highspy, and the options of HiGHS by whichever library it is reached."""

from __future__ import annotations

import importlib
import itertools
import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lpgame.model.errors import SolverError, suggestion
from lpgame.model.quantities import Floats, Integers
from lpgame.runtime.deadline import Deadline
from lpgame.solvers.linear_model import LinearModel


class _ImportedOnUse:
    """Stands for highspy, so that a command which solves nothing does not load it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("highspy"), name)


if TYPE_CHECKING:
    import highspy
else:
    highspy = _ImportedOnUse()

logger = logging.getLogger(__name__)
_shows_log = ContextVar("shows_log", default=False)

# Programs of up to so many variables end within moments, so Ctrl-C can wait for them.
_QUICK_MILP = 200
_QUICK_LP = 5_000
_SECONDS_TO_STOP = 1.0  # how long Ctrl-C waits for HiGHS to stop before its thread is left behind

# A run that worked ends with an answer, or at a limit that it was given.
_PROPER_ENDS = (
    "kOptimal",
    "kInfeasible",
    "kTimeLimit",
    "kIterationLimit",
    "kSolutionLimit",
    "kObjectiveBound",
    "kObjectiveTarget",
    "kInterrupt",
)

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

# What a program of thousands of moves needs besides.
LARGE_PROGRAM = {
    "presolve": "on",  # halves the rows, and is about three times faster
    "mip_allow_restart": True,  # a good start settles many binaries, and the rest make a smaller program
    "mip_pool_soft_limit": 100,  # keeps few of the cuts, which are slow to search
    "mip_find_analytic_centre": False,  # takes seconds in a thread of its own, and finds nothing
    "parallel": "off",  # the nodes that are searched must not depend on the number of cores
}

# Options that start like this steer the search. Others may loosen a tolerance or change the program.
_STEERING = ("mip_", "log_", "output_flag", "threads", "parallel", "presolve", "random_seed", "time_limit")


@dataclass(frozen=True, eq=False)
class Solution:
    """The value of each variable, and the objective that they reach."""

    values: Floats
    objective: float


class Highs:
    """One model in HiGHS. It may be changed and solved again, from the last basis."""

    def __init__(self, model: LinearModel, options: Mapping[str, Any] | None = None) -> None:
        model.refuse_products("HiGHS")
        self._highs = highspy.Highs()
        self._size = len(model.objective)
        self._binaries = np.flatnonzero(model.binary)
        self._integers = np.flatnonzero(model.whole)
        self._is_integer = False  # whether HiGHS now treats them as such
        self._max_rounds: float = np.inf
        self._options = {**DEFAULTS, **(options or {})}
        set_options(self._highs, self._options)
        if _shows_log.get():  # through Python, or a notebook would not show it
            set_options(self._highs, {"log_to_console": False, "output_flag": True})
            self._highs.cbLogging.subscribe(_show_line)
        self._seconds_per_run = float(self._options.get("time_limit", np.inf))
        _pass_relaxation(self._highs, model)

    def set_bounds(self, variables: Integers, lower: Floats, upper: Floats) -> None:
        _check_change(self._highs.changeColsBounds(len(variables), variables.astype(np.int32), lower, upper))

    def set_objective(self, objective: Floats) -> None:
        _check_change(self._highs.changeColsCost(self._size, np.arange(self._size, dtype=np.int32), objective))

    def add_columns(self, gains: Floats, rows: Integers, coefficients: Floats) -> None:
        """Add variables of 0 or more. Each has a line of `rows` in which it stands, with these `coefficients`."""
        count, terms = rows.shape
        starts, bounds = terms * np.arange(count, dtype=np.int32), (np.zeros(count), np.full(count, np.inf))
        entries = rows.ravel().astype(np.int32), coefficients.ravel()
        _check_change(self._highs.addCols(count, gains, *bounds, rows.size, starts, *entries))
        self._size += count

    def set_options(self, options: Mapping[str, Any]) -> None:
        set_options(self._highs, options)

    @property
    def pivots(self) -> int:
        """Those of the last linear program."""
        return int(self._highs.getInfo().simplex_iteration_count)

    def limit_rounds(self, rounds: int) -> None:
        """Stop a MILP that is still at its first node after so many rounds of cuts.

        HiGHS has no option for this, and in the largest programs those rounds take minutes. But it asks once a round
        whether to stop, and its questions can be counted.
        """
        self._max_rounds = rounds

    def exclude(self, pattern: Floats) -> None:
        """Rule out this one assignment of the binaries, by a row that makes at least one of them differ."""
        coefficients = 1 - 2 * pattern
        least = 1 - pattern.sum()
        _check_change(self._highs.addRow(least, np.inf, len(pattern), self._binaries.astype(np.int32), coefficients))

    def solve_relaxation(self, deadline: Deadline | None = None) -> Solution | None:
        """The optimum with the binaries relaxed, or None if it is infeasible or a limit was reached."""
        self._set_integer(False)
        status = self._run(deadline)
        return self._solution() if status == highspy.HighsModelStatus.kOptimal else None

    def solve_with_pattern(self, pattern: Floats, deadline: Deadline | None = None) -> Solution | None:
        """The optimum with the binaries held at `pattern`. It is free of the slack that a MILP's solution has."""
        self.set_bounds(self._binaries, pattern, pattern)
        try:
            return self.solve_relaxation(deadline)
        finally:
            self.set_bounds(self._binaries, np.zeros_like(pattern), np.ones_like(pattern))

    def solve(self, deadline: Deadline | None = None, start: Floats | None = None) -> tuple[Solution | None, float]:
        """The best solution found, if any, and an upper bound on the objective. `start` is a solution to improve on."""
        self._set_integer(True)
        if start is not None:
            _check_change(self._highs.setSolution(self._size, np.arange(self._size, dtype=np.int32), start))
        status = self._run(deadline)
        if status == highspy.HighsModelStatus.kInfeasible:
            return None, -np.inf
        info = self._highs.getInfo()
        if info.primal_solution_status != int(highspy.SolutionStatus.kSolutionStatusFeasible):
            return None, np.inf
        solution = self._solution()
        if len(self._integers) > 0:
            return solution, info.mip_dual_bound
        # Without binaries HiGHS solves a linear program, and reports no bound.
        bound = solution.objective if status == highspy.HighsModelStatus.kOptimal else np.inf
        return solution, bound

    def duals(self) -> Floats:
        """After a linear program's optimum: how fast the objective rises with each row's limit."""
        return np.array(self._highs.getSolution().row_dual)

    def _solution(self) -> Solution:
        return Solution(np.array(self._highs.getSolution().col_value), self._highs.getObjectiveValue())

    def _set_integer(self, is_integer: bool) -> None:
        """Make the whole variables integer, or relax them."""
        if is_integer == self._is_integer:
            return
        kinds = np.full(len(self._integers), is_integer, dtype=np.uint8)
        _check_change(self._highs.changeColsIntegrality(len(kinds), self._integers.astype(np.int32), kinds))
        self._highs.clearSolver()  # else HiGHS spends a sub-MIP on repairing the relaxed solution
        self._is_integer = is_integer

    def _run(self, deadline: Deadline | None) -> highspy.HighsModelStatus:
        """Run HiGHS, a second time if it fails, and return how it ended."""
        worked = self._run_once(deadline)
        if not worked:
            # The trouble is often an earlier solve's basis, or rows that presolve would remove.
            logger.debug("HiGHS failed; starting afresh, with presolve")
            self._highs.clearSolver()
            set_options(self._highs, {"presolve": "on"})
            worked = self._run_once(deadline)
            set_options(self._highs, {"presolve": self._options["presolve"]})
        status = self._highs.getModelStatus()
        if not worked:
            raise SolverError(
                f"HiGHS failed, with the status {self._highs.modelStatusToString(status)!r}. "
                "Check any options that you gave it, and forbid moves with math.inf and not with a huge cost."
            )
        if logger.isEnabledFor(logging.DEBUG):
            kind = "a MILP" if self._is_integer else "an LP"
            logger.debug("HiGHS on %s of %d variables: %s", kind, self._size, self._highs.modelStatusToString(status))
        if deadline is not None and status == highspy.HighsModelStatus.kTimeLimit:
            deadline.was_hit = True
        return status

    def _run_once(self, deadline: Deadline | None) -> bool:
        """Run HiGHS, and say whether that worked."""
        seconds = np.inf if deadline is None else min(deadline.remaining, self._seconds_per_run)
        if not self._is_integer:
            seconds += self._highs.getRunTime()  # the clock of a linear program includes all earlier runs
        self._highs.setOptionValue("time_limit", seconds)
        quick_size = _QUICK_MILP if self._is_integer else _QUICK_LP
        max_rounds = self._max_rounds if self._is_integer else np.inf
        with own_threads(self._options):
            status = self._highs.run() if self._size <= quick_size else _run_interruptibly(self._highs, max_rounds)
        return status != highspy.HighsStatus.kError and self._highs.getModelStatus().name in _PROPER_ENDS


def _show_line(event: Any) -> None:
    sys.stdout.write(event.message)


def _pass_relaxation(highs: highspy.Highs, model: LinearModel) -> None:
    """Give HiGHS the model with all its variables continuous."""
    matrix = model.matrix()
    size = len(model.objective)
    row_lower, row_upper = model.row_bounds()
    # This form of passModel copies whole arrays, and takes no keywords.
    status = highs.passModel(
        size,
        len(model.limits),
        len(matrix.coefficients),
        int(highspy.MatrixFormat.kRowwise),
        int(highspy.ObjSense.kMaximize),
        0.0,  # the objective's constant
        model.objective,
        model.lower,
        model.upper,
        row_lower,
        row_upper,
        matrix.starts.astype(np.int32),
        matrix.variables.astype(np.int32),
        matrix.coefficients,
        np.zeros(size, np.int32),  # no variable is integer
    )
    _check_change(status)


def _check_change(status: highspy.HighsStatus) -> None:
    if status == highspy.HighsStatus.kError:
        raise SolverError("HiGHS refused the program: its numbers are too large. Forbid moves with math.inf.")


def _run_interruptibly(highs: highspy.Highs, max_rounds: float) -> highspy.HighsStatus:
    """Run HiGHS in another thread and wait for it, because Python hears Ctrl-C only in its own code."""
    stop = threading.Event()
    outcome: Future[highspy.HighsStatus] = Future()
    rounds = itertools.count(1)

    def poll(event: Any) -> None:
        is_stuck_at_first_node = next(rounds) > max_rounds and event.data_out.mip_node_count == 0
        event.interrupt(stop.is_set() or is_stuck_at_first_node)

    def work() -> None:
        try:
            status = highs.run()
            highspy.Highs.resetThreadScheduler(False)
            outcome.set_result(status)
        except Exception as error:
            outcome.set_exception(error)

    hooks = (highs.cbMipInterrupt, highs.cbSimplexInterrupt)
    for hook in hooks:
        hook.subscribe(poll)
    threading.Thread(target=work, daemon=True).start()
    try:
        return outcome.result()
    finally:
        stop.set()
        if wait([outcome], timeout=_SECONDS_TO_STOP).done:
            for hook in hooks:
                hook.unsubscribe(poll)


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
def showing_log(is_shown: bool) -> Iterator[None]:
    """Let every model that is given to HiGHS meanwhile show its log, or none."""
    token = _shows_log.set(is_shown)
    try:
        yield
    finally:
        _shows_log.reset(token)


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
