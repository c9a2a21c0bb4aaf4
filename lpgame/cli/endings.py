"""How a command ends when it is stopped or fails: with one line, no traceback and no worker left."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NoReturn

import lpgame as lg
from lpgame.report.wording import printable
from lpgame.runtime.workers import as_command

_SIGNALLED = 128  # shells report an end by a signal as this plus the signal's number
_ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]  # Windows has no SIGHUP


@contextmanager
def long_run(jobs: int) -> Iterator[dict[str, Any]]:
    """The `n_jobs` and `progress` arguments of a long call."""
    with closing(lg.ProgressBar()) as progress, as_command():
        yield {"n_jobs": jobs, "progress": progress}


@contextmanager
def clean_ending() -> Iterator[None]:
    """Run a whole command in this."""
    if sys.stdout is None:
        _fail("Cannot write the output: it is closed. Send it to a file.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a scenario that is piped to a file must be UTF-8
    try:
        try:
            with _ending_on_signals():
                yield
        finally:
            _flush_output()
    except lg.LpgameError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"Cannot use {error.filename or 'the output'}: {error.strerror or error}.")
    except MemoryError:
        _fail("Out of memory. Use fewer jobs, attributes or levels.")


@contextmanager
def _ending_on_signals() -> Iterator[None]:
    """Unwind on Ctrl-C, SIGTERM or SIGHUP, which ends the workers and removes half-written files.

    A library that is stopped during its import may raise any error in place of the `KeyboardInterrupt`.
    """
    received = 0

    def interrupt(number: int, _: object) -> None:
        nonlocal received
        if received and number != signal.SIGINT:  # a closed terminal signals twice, which must not stop the cleaning up
            return
        received = number
        raise KeyboardInterrupt

    for ending in _ENDINGS:
        if signal.getsignal(ending) is not signal.SIG_IGN:  # as nohup sets SIGHUP, and a background job Ctrl-C
            signal.signal(ending, interrupt)
    try:
        yield
    except (KeyboardInterrupt, Exception):
        if not received:
            raise
    finally:
        if received:  # typer has by now made its own exit of the interrupt
            sys.exit(_SIGNALLED + received)


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes again as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _fail(message: str) -> NoReturn:
    lines = str(lg.LpgameError(message)).split("\n")  # which caps its length
    sys.exit("Error: " + "\n".join(map(printable, lines)))
