"""Starts the `lpgame` command. It imports nothing slow before Ctrl-C is taken care of."""

import os
import signal


def main() -> None:
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:  # a background job ignores Ctrl-C, and should go on doing so
        # There is nothing to clean up yet, and a library may catch or reword an exception during its import.
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    from lpgame.cli import commands

    signal.signal(signal.SIGINT, handler)
    commands.main()


if __name__ == "__main__":
    main()
