"""Compiling with numba. It is slow to import, so import this module, and any that uses it, only when it is needed."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)


def compiled(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code on disk for later runs, if any place allows."""
    try:
        return cast(Function, numba.njit(cache=True)(function))
    except RuntimeError:  # numba can write neither beside the source nor in the home folder
        _Notice.how_often = "in every run until NUMBA_CACHE_DIR names a folder that can be written"
        return cast(Function, numba.njit(function))


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once. numba reports no event for a function that it finds on disk."""

    was_given = False
    how_often = "and only the first time"

    def on_start(self, compiling: Any) -> None:
        if not self.was_given and compiling.data["dispatcher"].py_func.__module__.startswith("lpgame."):
            self.was_given = True
            logger.warning("lpgame is compiling its inner loops. This takes some seconds, %s.", self.how_often)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
