"""Compiling with numba. It is slow to import, so import this module, and any that uses it, only when it is needed."""

import inspect
import logging
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)

_LONGEST_WAIT = 60.0  # seconds, for another process that compiles: it may have been suspended
_POLL_SECONDS = 0.01

_this_thread = threading.local()


def compiled(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code on disk for later runs, if any place allows."""
    # No kernel is passed as a C callback, and the wrapper for that takes a fifth of the time to compile.
    try:
        kernel = numba.njit(cache=True, no_cfunc_wrapper=True)(function)
    except RuntimeError:  # numba can write neither beside the source nor in the home folder
        _Notice.how_often = "in every run until NUMBA_CACHE_DIR names a folder that can be written"
        return cast(Function, numba.njit(no_cfunc_wrapper=True)(function))
    if hasattr(kernel, "compile"):  # under NUMBA_DISABLE_JIT, it is the plain function
        kernel.compile = _in_turn(Path(inspect.getfile(function)))(kernel.compile)
    return cast(Function, kernel)


@cache
def load_compiler() -> None:
    """Load the parts of numba that the first call of any kernel would."""
    cpu_target.target_context.refresh()


@contextmanager
def _in_turn(source: Path) -> Iterator[None]:
    """Let one process at a time compile a file's kernels. The others wait, and then find the machine code on disk."""
    if getattr(_this_thread, "has_turn", False):  # a kernel is compiled inside the one that calls it
        yield
        return
    with ExitStack() as stack:
        with suppress(OSError):  # not every file system has locks
            _lock(stack.enter_context(source.open("rb")))
        _this_thread.has_turn = True
        stack.callback(setattr, _this_thread, "has_turn", False)
        yield


def _lock(file: IO[bytes]) -> None:
    """Wait for a lock on the file, which holds until it is closed. Windows has no such locks."""
    if sys.platform != "win32":
        import fcntl

        end = time.monotonic() + _LONGEST_WAIT
        while time.monotonic() < end:
            with suppress(BlockingIOError):
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(_POLL_SECONDS)


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, and not in workers. numba reports no event for a function that it finds on disk."""

    was_given = False
    how_often = "and only the first time"

    def on_start(self, compiling: Any) -> None:
        is_ours = compiling.data["dispatcher"].py_func.__module__.startswith("lpgame.")
        if is_ours and not self.was_given and multiprocessing.parent_process() is None:
            self.was_given = True
            logger.warning("lpgame is compiling its inner loops. This takes some seconds, %s.", self.how_often)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
