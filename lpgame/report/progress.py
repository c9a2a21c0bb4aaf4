"""A progress bar on standard error."""

import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_QUIET_SECONDS = 10.0  # between the lines of a log


class ProgressBar:
    """A progress bar on standard error, to give as `progress=` to any long call.

    It shows the present step, how much of that is done, and its time left. Where standard error is no terminal, it
    writes a line now and then instead, and nothing on a short run.

    Examples
    --------
    >>> import lpgame as lg
    >>> game = lg.Game([lg.Attribute("home", good=[20, 80], bad=[70, 30])], profit=100)
    >>> subsets = lg.select(game, progress=lg.ProgressBar())
    """

    def __init__(self) -> None:
        label = TextColumn("{task.description}", markup=False)
        self._bar = Progress(
            *(label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            auto_refresh=False,  # a worker that is forked meanwhile would inherit the locks of a thread that redraws
        )
        self._task = self._bar.add_task("")
        self._last_line = time.monotonic()

    def __call__(self, label: str, done: int, total: int) -> None:
        console = self._bar.console
        if console.is_terminal or console.is_jupyter:
            if done == 0:
                self._bar.reset(self._task, description=label, total=total)
                self._bar.start()
            self._bar.update(self._task, completed=done, refresh=True)
            if done == total:
                self.close()
        elif time.monotonic() - self._last_line > _QUIET_SECONDS:
            console.out(f"{label}: {done} of {total}", highlight=False)
            self._last_line = time.monotonic()

    def close(self) -> None:
        """Take the bar off the screen, as after a run that was interrupted."""
        if self._bar.live.is_started:
            self._bar.stop()
