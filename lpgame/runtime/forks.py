"""Workers that are copies of this process. They start in milliseconds, with its modules, kernels and tables.

A copy has only the thread that made it, so a lock or a thread pool of the caller's could hang it. Only lpgame's
commands, which own their process, work in this way, and only on Linux, where the system's libraries allow it.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from lpgame.model.errors import LpgameError

Outcome = TypeVar("Outcome")

CAN_FORK = sys.platform == "linux"
LOST_WORKER = "A worker was killed or crashed, most often for lack of memory. Run again with fewer jobs."

_TICKET_BYTES = 4
MOST_JOBS = 4096 // _TICKET_BYTES  # so many tickets fit the smallest pipe
_WATCH_SECONDS = 0.25  # how long a worker may outlive the process that started it
_ENDINGS = {signal.SIGINT, signal.SIGTERM}


def set_up_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, which then ends its workers, and end by itself if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # only there does an orphan get a new parent
        threading.Thread(target=watch, daemon=True).start()


def share_out(jobs: Sequence[Callable[[], Outcome]], workers: int, on_done: Callable[[int, Outcome], None]) -> None:
    """Do at most `MOST_JOBS` jobs, and give `on_done` the position and the outcome of each as it ends.

    This process is one of the workers, so whatever the jobs load is there for the copies that are made later.
    """
    with ExitStack() as stack:
        tickets = stack.enter_context(_tickets(len(jobs)))
        copies = [stack.enter_context(closing(_Copy(jobs, tickets))) for _ in range(min(workers, len(jobs)) - 1)]
        at_work = {copy.pipe: copy for copy in copies}

        def collect(timeout: float | None) -> None:
            while at_work and (ready := wait(list(at_work), timeout)):
                for pipe in [each for each in at_work if each in ready]:
                    if (done := at_work[pipe].receive()) is None:
                        del at_work[pipe]
                    else:
                        on_done(*done)

        for position in tickets:
            on_done(position, jobs[position]())
            collect(timeout=0)
        collect(timeout=None)


@contextmanager
def in_a_copy(job: Callable[[], Outcome]) -> Iterator[Callable[[], Outcome]]:
    """Start a job beside this process. Yield a function, to be called once, that waits for its outcome."""

    def outcome() -> Outcome:
        done = copy.receive()
        assert done is not None
        return done[1]

    with closing(_Copy([job], [0])) as copy:
        yield outcome


@contextmanager
def _tickets(count: int) -> Iterator[Iterator[int]]:
    """The numbers below `count`, of which each goes to one process. A pipe needs no lock that a lost one could hold."""
    reading, writing = os.pipe()
    try:
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(b"".join(number.to_bytes(_TICKET_BYTES) for number in range(count)))
        yield map(int.from_bytes, iter(lambda: os.read(reading, _TICKET_BYTES), b""))
    finally:
        os.close(reading)


class _Copy(Generic[Outcome]):
    """A process that does the jobs at some positions, and sends back their outcomes."""

    def __init__(self, jobs: Sequence[Callable[[], Outcome]], positions: Iterable[int]) -> None:
        _prepare_to_fork()
        self._jobs = jobs
        self.pipe, sending = multiprocessing.Pipe(duplex=False)
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=_serve, args=(jobs, positions, sending, os.getpid()))
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)  # until the copy has its own handlers
        try:
            self._process.start()
        finally:
            sending.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def receive(self) -> tuple[int, Outcome] | None:
        """The position and the outcome of its next job, or None if it has done them all."""
        try:
            position, outcomes = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            if self._process.exitcode:
                raise LpgameError(LOST_WORKER) from None
            return None
        # A job that failed there is done again here, where its error keeps its type, its cause and its traceback.
        return position, outcomes[0] if outcomes else self._jobs[position]()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _prepare_to_fork() -> None:
    from lpgame.runtime.compiled import load_compiler  # slow, so it is done once here and not in each copy

    load_compiler()
    if highspy := sys.modules.get("highspy"):  # a copy would wait for the threads that HiGHS keeps between solves
        highspy.Highs.resetThreadScheduler(True)


def _serve(jobs: Sequence[Callable[[], Any]], positions: Iterable[int], pipe: Connection, parent: int) -> None:
    set_up_worker(parent)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
    sys.stderr = sys.__stderr__  # the progress bar stands in for it, and is the parent's to draw
    with ThreadPoolExecutor(1) as sender:  # the parent reads only between its own jobs, and the work must not wait
        for position in positions:
            try:
                message = pickle.dumps((position, [jobs[position]()]), pickle.HIGHEST_PROTOCOL)
            except Exception:
                message = pickle.dumps((position, []))
            sender.submit(pipe.send_bytes, message)
