"""Compiling with numba. It is slow to import, so import this module, and any that uses it, only when it is needed."""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)


def compiled(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code on disk for later runs, if any place allows."""
    # No kernel is passed as a C callback, and the wrapper for that takes a fifth of the time to compile.
    kernel = numba.njit(no_cfunc_wrapper=True)(function)
    try:
        kernel._cache = _disk_cache(function)  # where cache=True would put numba's own
    except RuntimeError:  # numba can write neither beside the source nor in the home folder
        _explain_the_wait()
    return cast(Function, kernel)


def _disk_cache(function: Callable[..., Any]) -> FunctionCache:
    """numba's cache for a kernel, made to expire when any source file of the kernel's package changes.

    numba watches only the kernel's own file, though the machine code holds other files' kernels, constants and tuples.
    """
    disk_cache = FunctionCache(function)
    # numba compares its version before it unpickles the rest of an index, which may name classes that have moved.
    disk_cache._cache_file._version += _source_digest(function.__module__.partition(".")[0])
    return disk_cache


@cache
def _source_digest(package: str) -> str:
    folder = Path(inspect.getfile(sys.modules[package])).parent
    sources = sorted(path for path in folder.rglob("*.py") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@cache
def load_compiler() -> None:
    """Load the parts of numba that the first call of any kernel would."""
    cpu_target.target_context.refresh()


@cache
def _explain_the_wait() -> None:
    logger.warning("lpgame compiles its inner loops in every run until NUMBA_CACHE_DIR names a writable folder.")


def inlined(function: Function) -> Function:
    """Compile a step of a kernel into its caller.

    A call, or an error that it could raise, would make numba count the references to its arrays, which is slow.
    """
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
