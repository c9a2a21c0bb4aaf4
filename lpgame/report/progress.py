"""A progress bar on standard error."""

import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_QUIET_SECONDS = 10.0  # between the lines of a log


class ProgressBar:
    """A progress bar on standard error, to give as `progress=` to any long call.

    Where standard error is no terminal, it writes a line now and then instead, and nothing on a short run.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30])], profit=100)
    >>> subsets = lg.select(game, progress=lg.ProgressBar())
    """

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._bar: Progress | None = None
        self._last_line = time.monotonic()

    def __call__(self, label: str, done: int, total: int) -> None:
        if not (self._console.is_terminal or self._console.is_jupyter):
            if time.monotonic() - self._last_line > _QUIET_SECONDS:
                self._console.out(f"{label}: {done} of {total}", highlight=False)
                self._last_line = time.monotonic()
            return
        if self._bar is None or done == 0:
            self.close()
            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                MofNCompleteColumn(),
                TimeElapsedColumn(),
            )
            self._bar = Progress(*columns, console=self._console, transient=True, redirect_stdout=False)
            self._bar.add_task(label, total=total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done)
        if done == total:
            self.close()

    def close(self) -> None:
        """Take the bar off the screen, as after a run that was interrupted."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
