"""Compiling with numba. It is slow to import, so import this module, and any that uses it, only when it is needed."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)


def compiled(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code on disk for later runs, if any place allows."""
    # No kernel is passed as a C callback, and the wrapper for that takes a fifth of the time to compile.
    try:
        return cast(Function, numba.njit(cache=True, no_cfunc_wrapper=True)(function))
    except RuntimeError:  # numba can write neither beside the source nor in the home folder
        _explain_the_wait()
        return cast(Function, numba.njit(no_cfunc_wrapper=True)(function))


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
