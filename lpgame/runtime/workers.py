"""Work that is shared out through joblib, with results that do not depend on how."""

import logging
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import joblib
from joblib.parallel import LokyBackend, get_active_backend

from lpgame.model.errors import LpgameError
from lpgame.runtime.stages import stage_of

Progress: TypeAlias = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_log = logging.getLogger(__name__)

_BATCHES_PER_WORKER = 8  # several each, so that a slow batch does not leave the other workers idle
_LARGEST_BATCH = 20  # tasks; progress is reported only between batches
_WATCH_SECONDS = 0.25  # how long a worker may outlive the process that started it


@dataclass(frozen=True)
class Workers:
    """How to run many tasks, and whom to tell of the progress.

    `n_jobs` is joblib's: -1 uses every core, and None defers to `joblib.parallel_config`.
    """

    n_jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, int) or self.n_jobs == 0):
            raise LpgameError(f"n_jobs is {self.n_jobs!r}. Give a number of workers, or -1 for one on each core.")
        if self.progress is not None and not callable(self.progress):
            raise LpgameError(f"progress is {self.progress!r}. Give ProgressBar(), or a function of your own.")

    def map(self, label: str, function: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
        """Apply `function` to each task, and return the outcomes in order. `label` names the work in reports.

        A batch of tasks goes to a worker with one copy of `function`, and so shares whatever that caches.
        """
        workers = joblib.effective_n_jobs(self.n_jobs)
        size = _batch_size(len(tasks), workers)
        _log.info("%s: %d tasks on %d workers", label, len(tasks), workers)
        starts = range(0, len(tasks), size)
        batches = (joblib.delayed(_run_batch)(function, tasks[start : start + size]) for start in starts)
        outcomes: list[Outcome] = []
        self._report(label, 0, len(tasks))
        with worker_pool(self.n_jobs) as pool:
            for batch in pool(batches):
                outcomes += batch
                self._report(label, len(outcomes), len(tasks))
        return outcomes

    def stage(self, label: str, *, work: float = 1, size: float = 1) -> AbstractContextManager[None]:
        """Mark a stage for the progress bar. The outermost one is the whole run.

        It counts as `work` units of the stage around it, and expects about `size` units itself, of which a task is one.
        """
        return stage_of(self.progress, label, work, size)

    def _report(self, label: str, done: int, total: int) -> None:
        if self.progress is not None and total:
            self.progress(label, done, total)


def _batch_size(tasks: int, workers: int) -> int:
    """How many tasks to send to a worker at a time."""
    if workers == 1:  # nothing is sent, so there is nothing to save
        return 1
    even_size = tasks // (_BATCHES_PER_WORKER * workers)
    return max(1, min(_LARGEST_BATCH, even_size))


@contextmanager
def worker_pool(n_jobs: int | None) -> Iterator[Any]:
    """A `joblib.Parallel` whose workers end with this process, and whose own failures are our errors."""
    backend, _ = get_active_backend()
    setup: dict[str, Any] = {}
    if isinstance(backend, LokyBackend) and "initializer" not in backend.backend_kwargs:  # else the caller's to set up
        setup = {"initializer": _set_up_worker, "initargs": (os.getpid(),)}
    try:
        yield joblib.Parallel(n_jobs, return_as="generator", batch_size=1, **setup)
    except BrokenExecutor as error:
        raise LpgameError(
            "A worker was killed or crashed, most often for lack of memory. Run again with fewer jobs."
        ) from error
    except pickle.PicklingError as error:
        # joblib keeps the cause only as the text of a traceback.
        cause = str(error.__cause__ or error).strip('"\n').splitlines()[-1]
        raise LpgameError(
            f"The work could not be sent to the workers ({cause}). "
            "Run with one job or, if a disk is full, set JOBLIB_TEMP_FOLDER to a folder with room."
        ) from error


def _set_up_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, which then ends its workers, and end by itself if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # only there does an orphan get a new parent
        threading.Thread(target=watch, daemon=True).start()


def _run_batch(function: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    return [function(task) for task in tasks]
