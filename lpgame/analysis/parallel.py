"""Work that is shared out through joblib, with results that do not depend on how."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import joblib

from lpgame.model.errors import LpgameError

Progress: TypeAlias = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_LARGEST_BATCH = 20


@dataclass(frozen=True)
class Workers:
    """`n_jobs` is joblib's: -1 uses every core, and None defers to `joblib.parallel_config`."""

    n_jobs: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, int) or self.n_jobs == 0):
            raise LpgameError(f"n_jobs is {self.n_jobs!r}. Give a number of workers, or -1 for one on each core.")
        if self.progress is not None and not callable(self.progress):
            raise LpgameError(f"progress is {self.progress!r}. Give ProgressBar(), or a function of your own.")

    def map(self, label: str, function: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
        """A batch of tasks goes to a worker with one copy of `function`, and so shares what that keeps."""
        workers = joblib.effective_n_jobs(self.n_jobs)
        size = 1 if workers == 1 else max(1, min(_LARGEST_BATCH, math.floor(len(tasks) / (8 * workers))))
        batches = (joblib.delayed(_each)(function, tasks[start : start + size]) for start in range(0, len(tasks), size))
        outcomes: list[Outcome] = []
        self._report(label, 0, len(tasks))
        for batch in joblib.Parallel(self.n_jobs, return_as="generator", batch_size=1)(batches):
            outcomes += batch
            self._report(label, len(outcomes), len(tasks))
        return outcomes

    def _report(self, label: str, done: int, total: int) -> None:
        if self.progress is not None and total:
            self.progress(label, done, total)


def _each(function: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    return [function(task) for task in tasks]
