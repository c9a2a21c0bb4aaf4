"""Work that is shared out, with results that do not depend on how.

A call from Python goes through joblib. A command owns its process, so it forks where it can, which costs far less.
"""

import logging
import numbers
import os
import pickle
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

import joblib
from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import ThreadpoolController

from lpgame.model.errors import LpgameError
from lpgame.runtime import forks

Progress: TypeAlias = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many
Task = TypeVar("Task")
Returned = TypeVar("Returned")

_log = logging.getLogger(__name__)

_BATCHES_PER_WORKER = 8  # several each, so that a slow batch does not leave the other workers idle
_LARGEST_BATCH = 20  # tasks; progress is reported only between batches
_FEW_TASKS = 12  # so few are shared out at once, since to time one of them first would leave the cores idle too long
_SECONDS_FOR_A_FORK = 0.1  # of work, for each copy of the process that is made
_SECONDS_BEFORE_JOBLIB = 10.0  # that a command works alone where it cannot fork: a new process takes seconds to start

_in_command = ContextVar("in_command", default=False)


@contextmanager
def as_command() -> Iterator[None]:
    """Say that lpgame owns this process. Workers are then started in the cheapest way, and only where they pay."""
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


@dataclass(frozen=True)
class Workers:
    """How to run many tasks, and whom to tell of the progress.

    `n_jobs` is joblib's: -1 uses every core, and None defers to `joblib.parallel_config`.
    """

    n_jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, numbers.Integral) or self.n_jobs == 0):
            raise LpgameError(f"n_jobs is {self.n_jobs!r}. Give a number of workers, or -1 for one on each core.")
        if self.n_jobs is not None:
            object.__setattr__(self, "n_jobs", int(self.n_jobs))  # sums with a narrow numpy integer would overflow
        if self.progress is not None and not callable(self.progress):
            raise LpgameError(f"progress is {self.progress!r}. Give ProgressBar(), or a function of your own.")

    def map(self, label: str, function: Callable[[Task], Returned], tasks: Sequence[Task]) -> list[Returned]:
        """Apply `function` to each task, and return the outcomes in order. `label` names the work in reports.

        A batch of tasks goes to a worker with one copy of `function`, and so shares whatever that caches.
        """
        workers = joblib.effective_n_jobs(self.n_jobs)
        _log.info("%s: %d tasks on %d workers", label, len(tasks), workers)
        report = partial(self._report, label, total=len(tasks))
        report(0)
        with one_thread():
            if self._can_fork:
                return _in_forks(function, tasks, workers, report)
            outcomes: list[Returned] = []
            while len(outcomes) < len(tasks) and _works_alone(workers):
                outcomes.append(function(tasks[len(outcomes)]))
                report(len(outcomes))
            if batches := _batches(function, tasks[len(outcomes) :], _batch_size(len(tasks), workers)):
                if _in_command.get():
                    _start_deaf_workers(self.n_jobs)
                with worker_pool(self.n_jobs) as pool:
                    for batch in pool(joblib.delayed(each)() for each in batches):
                        outcomes += batch
                        report(len(outcomes))
            return outcomes

    @contextmanager
    def beside(self, work: Callable[["Workers"], Returned]) -> Iterator[Callable[[], Returned]]:
        """Give a function, to be called once, that returns the outcome of `work`.

        A command starts the work at once, in a worker that reports no progress. Otherwise that call does it.
        Work that is not asked for within the block is given up.
        """
        if self._can_fork:
            with closing(forks.Copy(partial(work, replace(self, progress=None)))) as copy:
                yield copy.outcome
        else:
            yield partial(work, self)

    @property
    def _can_fork(self) -> bool:
        return forks.CAN_FORK and _in_command.get() and joblib.effective_n_jobs(self.n_jobs) > 1

    def _report(self, label: str, done: int, total: int) -> None:
        if self.progress is not None and total:
            self.progress(label, done, total)


def one_thread() -> Any:
    """A context in which linear algebra takes one thread. Our matrices are small, so more would only spin."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()  # it searches the loaded libraries, which takes longer than many a task


def _works_alone(workers: int) -> bool:
    """Whether the next task is done here, without joblib."""
    return workers == 1 or (_in_command.get() and time.process_time() < _SECONDS_BEFORE_JOBLIB)


def _in_forks(
    function: Callable[[Task], Returned], tasks: Sequence[Task], workers: int, report: Callable[[int], None]
) -> list[Returned]:
    """Share the tasks with copies of this process. Of many, the first is timed to see how many copies pay."""
    first: list[Returned] = []
    if len(tasks) > _FEW_TASKS:
        start = time.perf_counter()
        first.append(function(tasks[0]))
        workers = min(workers, 1 + int((time.perf_counter() - start) * len(tasks) / _SECONDS_FOR_A_FORK))
    jobs = [partial(function, task) for task in tasks[len(first) :]]
    outcomes = first + forks.share_out(jobs, workers, lambda position: report(max(position, 1)))
    report(len(tasks))
    return outcomes


def _batches(
    function: Callable[[Task], Returned], tasks: Sequence[Task], size: int
) -> list[Callable[[], list[Returned]]]:
    return [partial(_run_batch, function, tasks[start : start + size]) for start in range(0, len(tasks), size)]


def _batch_size(tasks: int, workers: int) -> int:
    """How many tasks to send to a worker at a time."""
    even_size = tasks // (_BATCHES_PER_WORKER * workers)
    return max(1, min(_LARGEST_BATCH, even_size))


@contextmanager
def worker_pool(n_jobs: int | None) -> Iterator[Any]:
    """A `joblib.Parallel` whose workers end with this process, and whose own failures are our errors."""
    backend, _ = get_active_backend()
    if not backend.supports_return_generator:
        raise LpgameError(
            f"joblib's {type(backend).__name__} cannot hand back results as they come. "
            "Give parallel_config the backend 'loky', which is its default, or use n_jobs=1."
        )
    setup: dict[str, Any] = {}
    if isinstance(backend, LokyBackend) and "initializer" not in backend.backend_kwargs:  # else the caller's to set up
        setup = {"initializer": forks.set_up_worker, "initargs": (os.getpid(),)}
    try:
        yield joblib.Parallel(n_jobs, return_as="generator", batch_size=1, **setup)
    except BrokenExecutor as error:
        raise LpgameError(forks.LOST_WORKER) from error
    except pickle.PicklingError as error:
        # joblib keeps the cause only as the text of a traceback, to which Python 3.14 adds notes.
        lines = str(error.__cause__ or error).strip('"\n').splitlines()
        cause = next(line for line in reversed(lines) if not line.startswith("when serializing"))
        raise LpgameError(
            f"The work could not be sent to the workers ({cause}). "
            "Run with one job or, if a disk is full, set JOBLIB_TEMP_FOLDER to a folder with room."
        ) from error


def _start_deaf_workers(n_jobs: int | None) -> None:
    """Start joblib's workers with Ctrl-C ignored, which would else break into their imports with a traceback."""
    with worker_pool(n_jobs) as pool:
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            starting = pool([joblib.delayed(int)()])
        finally:
            signal.signal(signal.SIGINT, handler)
        list(starting)


def _run_batch(function: Callable[[Task], Returned], tasks: Sequence[Task]) -> list[Returned]:
    return [function(task) for task in tasks]
