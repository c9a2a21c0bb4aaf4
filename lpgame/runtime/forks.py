"""Workers that are copies of this process. They start in milliseconds, with its modules, kernels and tables.

A copy has only the thread that made it, so a lock or a thread pool of the caller's could hang it. Only lpgame's
commands, which own their process, work in this way, and only on Linux, where the system's libraries allow it.

The standard library's pools would not do: their workers may have none of their own, or they start threads here.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar, cast

from lpgame.model.errors import LpgameError

Returned = TypeVar("Returned")

CAN_FORK = sys.platform == "linux"
LOST_WORKER = "A worker was killed or crashed, most often for lack of memory. Run again with fewer jobs."

_WATCH_SECONDS = 0.25  # how long a worker may outlive the process that started it


def set_up_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, which then ends its workers, and end by itself if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # only there does an orphan get a new parent
        threading.Thread(target=watch, daemon=True).start()


def share_out(jobs: Sequence[Callable[[], Returned]], workers: int, report: Callable[[int], None]) -> list[Returned]:
    """Do the jobs, and `report` now and then how many have been taken on.

    This process is one of the workers, so whatever the jobs load is there for the copies that are made later.
    """
    taken = multiprocessing.get_context("fork").Value("i", 0)

    def positions() -> Iterator[int]:
        while True:
            with taken.get_lock():
                position, taken.value = taken.value, taken.value + 1
            if position >= len(jobs):
                return
            yield position

    def work() -> dict[int, Returned]:
        return {position: jobs[position]() for position in positions()}

    outcomes: dict[int, Returned] = {}
    with ExitStack() as stack:
        copies = [stack.enter_context(closing(Copy(work))) for _ in range(min(workers, len(jobs)) - 1)]
        for position in positions():
            outcomes[position] = jobs[position]()
            report(position)
            for copy in copies:
                copy.check_not_lost()
        for copy in copies:
            outcomes |= copy.outcome()
    # The jobs of a copy that failed are missing. Done here, an error keeps its type, its cause and its traceback.
    return [outcomes[position] if position in outcomes else jobs[position]() for position in range(len(jobs))]


class Copy(Generic[Returned]):
    """A process that starts on a job at once."""

    def __init__(self, job: Callable[[], Returned]) -> None:
        _prepare_to_fork()
        self._job = job
        self._pipe, sending = multiprocessing.Pipe(duplex=False)
        self._process = multiprocessing.get_context("fork").Process(target=_serve, args=(job, sending, os.getpid()))
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # until the copy has its handlers
        try:
            self._process.start()
        finally:
            sending.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def check_not_lost(self) -> None:
        if self._process.exitcode:
            raise LpgameError(LOST_WORKER)

    def outcome(self) -> Returned:
        """Wait for the job's outcome. If it failed there, it is done again here."""
        try:
            return cast(Returned, self._pipe.recv())
        except (EOFError, OSError):
            self._process.join()
        self.check_not_lost()
        return self._job()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _prepare_to_fork() -> None:
    from lpgame.runtime.compiled import load_compiler  # slow, so it is done once here and not in each copy

    load_compiler()
    if highspy := sys.modules.get("highspy"):  # a copy would wait for the threads that HiGHS keeps between solves
        highspy.Highs.resetThreadScheduler(True)


def _serve(job: Callable[[], Any], pipe: Connection, parent: int) -> None:
    set_up_worker(parent)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # like Ctrl-C, it reaches the parent too
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signal.valid_signals())
    sys.stderr = sys.__stderr__  # the progress bar stands in for it, and is the parent's to draw
    with suppress(Exception):
        pipe.send(job())
