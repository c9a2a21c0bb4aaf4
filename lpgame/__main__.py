"""Starts the `lpgame` command. It imports nothing slow before Ctrl-C is taken care of."""

import gc
import os
import signal

# The matrices are small, so these libraries' threads would only spin beside the workers.
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's default has it search the libraries' objects again and again


def main() -> None:
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:  # a background job ignores Ctrl-C, and should go on doing so
        # There is nothing to clean up yet, and a library may catch or reword an exception during its import.
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    for name in _BLAS_THREADS:
        os.environ.setdefault(name, "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from lpgame.cli import commands

    signal.signal(signal.SIGINT, handler)
    try:
        commands.main()
    finally:
        gc.freeze()  # which spares a last search of all objects


if __name__ == "__main__":
    main()
